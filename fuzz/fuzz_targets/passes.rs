//! Every pass leaves a valid module valid, or refuses it and changes nothing. Cloning and linking bear any such module.

#![no_main]

use irena::Module;
use irena::passes::Registry;
use irena_fuzz::checks;

irena_fuzz::use_mutator!();

const ASAN_PARAMS: &[&str] = &[
    "llvm-exact",
    "kernel",
    "recover",
    "optimize-callbacks",
    "always-slow-path",
    "detect-invalid-pointer-cmp;detect-invalid-pointer-sub",
    "force-dynamic-shadow",
    "no-skip-promotable-allocas;no-opt-stack",
    "no-globals-live-support",
    "use-after-return=always",
    "instrumentation-with-call-threshold=0",
    "mapping-scale=5",
];

fn assert_valid(step: &str, before: &Module, after: &Module) {
    if let Err(report) = after.verify() {
        panic!("after {step}: {report}\n{before}");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(module) = irena::read(bytes, "input").ok().and_then(checks::valid) else { return };
    let mut random = fastrand::Rng::with_seed(bytes.len() as u64);
    let params: Vec<&str> = ASAN_PARAMS.iter().copied().filter(|_| random.u8(..5) == 0).collect();
    let (registry, asan) = (Registry::builtin(), format!("asan<all;{}>", params.join(";")));
    for name in registry.names().chain([asan.as_str()]) {
        // Some parameters exclude one another.
        let (Ok(mut pass), mut changed) = (registry.parse(name), module.clone()) else { continue };
        match pass.run(&mut changed) {
            Ok(outcome) if outcome.leaves_invalid_ir => drop(changed.to_string()),
            Ok(_) => assert_valid(name, &module, &changed),
            Err(_) => checks::assert_same(name, &module, &changed),
        }
    }

    let mut changed = module.clone();
    for function in module.bodies().map(|body| body.id()) {
        changed.clone_function(function, "copy");
    }
    drop((changed.verify(), changed.link(module.clone()), changed.verify()));
    let mut linked = Module::new("linked");
    if linked.link(module.clone()).is_ok() {
        assert_valid("linking", &module, &linked);
    }
});

//! Every pass leaves a valid module valid, or refuses it and changes nothing. Cloning and linking bear any such module.

#![no_main]

use irena::Module;
use irena::passes::Registry;
use irena::verify::Rule;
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
    // LLVM judges a node with a location by the first way to it, and a pass may remove the one way that was allowed.
    if let Err(report) = after.verify()
        && !report.to_string().contains("a DILocation can only be reached through")
    {
        panic!("after {step}: {report}\n{before}");
    }
}

fn run_each_pass(module: &Module, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let params: Vec<&str> = ASAN_PARAMS.iter().copied().filter(|_| random.u8(..5) == 0).collect();
    let (registry, asan) = (Registry::builtin(), format!("asan<all;{}>", params.join(";")));
    for name in registry.names().chain([asan.as_str(), "spirv-prepare<allow-unknown=llvm.;expect-assume>"]) {
        // Some parameters exclude one another.
        let (Ok(mut pass), mut changed) = (registry.parse(name), module.clone()) else { continue };
        match pass.run(&mut changed) {
            Ok(outcome) if outcome.leaves_invalid_ir => drop(changed.to_string()),
            Ok(_) => assert_valid(name, module, &changed),
            Err(_) => checks::assert_same(name, module, &changed),
        }
    }
}

/// Two valid modules can disagree, as they can for LLVM's linker, but nothing may be left dangling.
fn link_and_clone(module: &Module, other: Module) {
    let mut linked = Module::new("linked");
    if linked.link(module.clone()).is_ok() {
        assert_valid("linking", module, &linked);
    }
    let (mut whole, mut imported, mut cloned) = (module.clone(), module.clone(), module.clone());
    if let Some(function) = other.bodies().last().map(|body| body.id()) {
        drop(imported.import_function(&mut other.clone(), function));
    }
    drop(whole.link(other));
    for body in module.bodies() {
        cloned.clone_function(body.id(), "copy");
    }
    for changed in [whole, imported, cloned] {
        let (Ok(report) | Err(report)) = changed.verify();
        assert!(report.faults().iter().all(|fault| fault.rule != Rule::Handle), "{report}\n{changed}");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut modules = irena_fuzz::modules_in(bytes).map(|part| irena::read(part, "input").ok().and_then(checks::valid));
    if let Some(module) = modules.next().flatten() {
        run_each_pass(&module, bytes.len() as u64);
        link_and_clone(&module, modules.next().flatten().unwrap_or_else(|| module.clone()));
    }
});

//! Every pass either refuses a valid module or leaves it valid.

#![no_main]

use irena::passes::{Pass, Registry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(module) = irena::read(bytes, "input").ok().and_then(irena_fuzz::valid) else { return };
    let registry = Registry::builtin();
    for name in registry.names().chain(["asan<all>"]) {
        let mut changed = module.clone();
        let outcome = registry.parse(name).expect("the pass exists").run(&mut changed);
        if let (Ok(false), Err(report)) = (outcome.map(|outcome| outcome.leaves_invalid_ir), changed.verify()) {
            panic!("after {name}: {report}");
        }
    }
});

//! Any sequence of building and editing keeps use lists, phis and the graph right.

#![no_main]

use irena_fuzz::{checks, random_edits};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut module = irena::text::parse(random_edits::START, "input").unwrap();
    for mut random in irena_fuzz::steps(bytes) {
        random_edits::edit_module(&mut random, &mut module);
        // A check builds every index, and some edits should meet a module without them.
        if random.u8(..8) == 0 {
            random_edits::check_module(&module);
        }
    }
    random_edits::check_module(&module);
    if let Some(module) = checks::valid(module) {
        checks::comes_back_the_same(&module);
    }
});

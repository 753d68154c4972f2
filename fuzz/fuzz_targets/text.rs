//! Any bytes are a module or an error to the text reader.

#![no_main]

use irena_fuzz::checks;

irena_fuzz::use_mutator!();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(module) = irena::text::parse(bytes, "input").ok().and_then(checks::valid) {
        checks::comes_back_and_settles(&module);
    }
});

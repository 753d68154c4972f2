//! Any bytes are a module or an error to the text reader.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(module) = irena::text::parse(bytes, "input").ok().and_then(irena_fuzz::valid) {
        irena_fuzz::round_trips(&module);
    }
});

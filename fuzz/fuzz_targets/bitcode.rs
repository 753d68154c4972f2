//! Any bytes are a module or an error to the bitcode reader.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    irena::bitcode::read(bytes, "input").ok().and_then(irena_fuzz::valid);
});

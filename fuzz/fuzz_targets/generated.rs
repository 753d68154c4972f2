//! A valid module that was made through the API comes back the same from text and from bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    irena_fuzz::checks::comes_back_the_same(&irena_fuzz::generate::module(bytes));
});

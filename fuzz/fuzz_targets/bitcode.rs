//! Any bytes are a module or an error to the bitcode reader, and the same one if the bodies are loaded later.

#![no_main]

use irena::Module;
use irena_fuzz::checks;

irena_fuzz::use_mutator!();

fn read_backwards(bytes: &[u8]) -> Result<Module, Box<dyn std::error::Error>> {
    let mut module = irena::bitcode::read_lazy(bytes.to_vec(), "input")?;
    module.to_string();
    for function in module.functions().collect::<Vec<_>>().into_iter().rev() {
        if module.contains_global(function) {
            module.load(function)?;
        }
    }
    Ok(module)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lazy = read_backwards(bytes);
    if let Some(module) = irena::bitcode::read(bytes, "input").ok().and_then(checks::valid) {
        checks::comes_back_and_settles(&module);
        let lazy = lazy.unwrap_or_else(|error| panic!("only lazy reading fails: {error}"));
        checks::valid(lazy).expect("it is as valid when read lazily");
    }
});

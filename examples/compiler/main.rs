//! A compiler for a small language: `compiler SOURCE OUT.bc [TRIPLE]`. `sample.toy` shows all of the language.
//!
//! ```sh
//! cargo run --example compiler examples/compiler/sample.toy sample.bc
//! clang-22 sample.bc -o sample && ./sample
//! ```

mod lower;
mod syntax;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let host = match std::env::consts::OS {
        "macos" => "apple-macosx",
        "windows" => "pc-windows-msvc",
        _ => "pc-linux-gnu",
    };
    let result = match &args[..] {
        [source, output] => compile(source, output, &format!("{}-{host}", std::env::consts::ARCH)),
        [source, output, triple] => compile(source, output, triple),
        _ => Err("usage: compiler SOURCE OUT.bc [TRIPLE]".into()),
    };
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Compiles the file `source` into the bitcode file `output`.
pub fn compile(source: &str, output: &str, triple: &str) -> Result<(), Box<dyn Error>> {
    let text = std::fs::read_to_string(source).map_err(|cause| format!("{source}: {cause}"))?;
    let mut module = irena::Module::for_target(source, triple)?;
    syntax::parse(&text)
        .and_then(|program| lower::lower(&program, &mut module, Path::new(source)))
        .map_err(|(place, cause)| format!("{source}:{}:{}: {cause}", place.line, place.column))?;
    module.verify()?;
    Ok(std::fs::write(output, irena::bitcode::write(&module)?)?)
}

//! The workloads on one module.

use std::process::Command;

use irena::Module;
use irena::passes::asan::{Options, instrument};

/// The text of the file that `IRENA_BENCH_FILE` names, or else of Lua at `-O2 -g`, which `perf/make-inputs` makes.
pub fn text() -> Vec<u8> {
    let path = std::env::var("IRENA_BENCH_FILE").unwrap_or_else(|_| {
        let made = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/perf/make-inputs")).output();
        let folder = made.ok().filter(|made| made.status.success()).expect("perf/make-inputs needs clang-22").stdout;
        format!("{}/ir/lua-O2-g.ll", String::from_utf8_lossy(&folder).trim())
    });
    std::fs::read(&path).unwrap_or_else(|cause| panic!("{path}: {cause}"))
}

pub fn module() -> Module {
    read(&text())
}

pub fn bitcode() -> Vec<u8> {
    write_bitcode(&module())
}

pub fn read(input: &[u8]) -> Module {
    irena::read(input, "input").expect("the input is a module")
}

pub fn print(module: &Module) -> Vec<u8> {
    let mut text = Vec::new();
    irena::text::write(module, &mut text).expect("a vector takes any text");
    text
}

pub fn write_bitcode(module: &Module) -> Vec<u8> {
    irena::bitcode::write(module).expect("the module is valid")
}

pub fn verify(module: &Module) {
    assert!(module.verify().is_ok());
}

pub fn asan(mut module: Module) -> Module {
    instrument(&mut module, &Options::llvm_exact()).expect("the module can be instrumented");
    module
}

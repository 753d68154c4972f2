//! Instruction counts, with iai-callgrind: `cargo bench --bench counts`. `.ci/counts` holds them to `counts.json`.

#![allow(missing_docs, reason = "iai-callgrind's macros make public items")]

mod workloads;

use std::hint::black_box;

use iai_callgrind::{Callgrind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main};
use irena::Module;
use workloads::{file, micro};

#[library_benchmark]
fn build_and_drop() {
    black_box(micro::build_module(200));
}

#[library_benchmark]
fn build_and_erase() {
    micro::build_and_erase(&mut Module::new("m"), 200);
}

#[library_benchmark]
fn tiny_module() {
    micro::tiny_modules(200);
}

#[library_benchmark]
fn intrinsic_hit() {
    micro::intrinsic_hits(&mut Module::new("m"), 100_000);
}

#[library_benchmark]
fn function_hit() {
    micro::function_hits(&mut Module::new("m"), 100_000);
}

// Each of these returns its input, so that dropping it is not counted.

#[library_benchmark]
#[bench::text(file::text())]
#[bench::bitcode(file::bitcode())]
fn read(input: Vec<u8>) -> (Module, Vec<u8>) {
    (file::read(&input), input)
}

#[library_benchmark]
#[bench::text(file::module(), file::print)]
#[bench::bitcode(file::module(), file::write_bitcode)]
fn write(module: Module, write: fn(&Module) -> Vec<u8>) -> (Vec<u8>, Module) {
    (write(&module), module)
}

#[library_benchmark]
#[bench::module(file::module())]
fn verify(module: Module) -> Module {
    file::verify(&module);
    module
}

#[library_benchmark]
#[bench::module(file::module())]
fn clone(module: Module) -> (Module, Module) {
    (module.clone(), module)
}

#[library_benchmark]
#[bench::module(file::module())]
fn asan(module: Module) -> Module {
    file::asan(module)
}

library_benchmark_group!(
    name = all;
    benchmarks = build_and_drop, build_and_erase, tiny_module, intrinsic_hit, function_hit, read, write, verify, clone, asan
);

main!(
    config = LibraryBenchmarkConfig::default()
        .env_clear(false)
        .env("RAYON_NUM_THREADS", "1")
        .tool(Callgrind::with_args(["--cache-sim=no", "--trace-children=no"]));
    library_benchmark_groups = all
);

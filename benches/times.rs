//! Wall times, with criterion: `cargo bench --bench times`.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

mod workloads;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use irena::Module;
use workloads::{file, micro};

fn building(c: &mut Criterion) {
    let mut module = Module::new("m");
    c.bench_function("build+drop, 5000 functions", |b| b.iter(|| micro::build_module(5000)));
    c.bench_function("build+erase", |b| b.iter(|| micro::build_and_erase(&mut module, 1)));
    c.bench_function("tiny-module", |b| b.iter(|| micro::tiny_modules(1)));
    c.bench_function("intrinsic-hit, 1000 calls", |b| b.iter(|| micro::intrinsic_hits(&mut module, 1000)));
    c.bench_function("function-hit, 1000 calls", |b| b.iter(|| micro::function_hits(&mut module, 1000)));
}

fn files(c: &mut Criterion) {
    let (text, module, bitcode) = (file::text(), file::module(), file::bitcode());
    c.bench_function("parse-text", |b| b.iter_with_large_drop(|| file::read(&text)));
    c.bench_function("print-text", |b| b.iter(|| file::print(&module)));
    c.bench_function("read-bitcode", |b| b.iter_with_large_drop(|| file::read(&bitcode)));
    c.bench_function("write-bitcode", |b| b.iter(|| file::write_bitcode(&module)));
    c.bench_function("verify", |b| b.iter(|| file::verify(&module)));
    c.bench_function("clone-module", |b| b.iter_batched(|| (), |()| module.clone(), BatchSize::PerIteration));
    c.bench_function("asan", |b| b.iter_batched(|| module.clone(), file::asan, BatchSize::PerIteration));
}

criterion_group!(benches, building, files);
criterion_main!(benches);

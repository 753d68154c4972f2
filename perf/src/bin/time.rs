//! Times irena in process, with the system allocator. Prints "name value unit" rows, as `llvm_peer.cpp` does.

#[path = "../../../benches/workloads/mod.rs"]
mod workloads;

use std::hint::black_box;
use std::time::Instant;

use irena::Module;

/// The best of several runs, in nanoseconds.
fn best<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let result = black_box(work());
        let elapsed = start.elapsed();
        drop(result);
        elapsed.as_secs_f64() * 1e9
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

fn row(name: &str, value: f64, unit: &str) {
    println!("{name:<22} {value:10.3} {unit}");
}

fn micro() {
    let (functions, calls) = (5000, 2_000_000);
    let insts = (functions * 202) as f64;
    let mut module = Module::new("m");
    row("build+drop", best(7, || drop(workloads::build_module(functions))) / insts, "ns/inst");
    row("build+erase", best(7, || workloads::build_and_erase(&mut module, functions)) / insts, "ns/inst");
    row("tiny-module", best(7, || workloads::tiny_modules(20_000)) / 20_000.0, "ns/module");
    row("intrinsic-hit", best(7, || workloads::intrinsic_hits(&mut module, calls)) / calls as f64, "ns/call");
    row("function-hit", best(7, || workloads::function_hits(&mut module, calls)) / calls as f64, "ns/call");
}

fn main() {
    micro();
}

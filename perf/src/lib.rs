//! irena's side of `perf/compare`. Its programs print "name value unit" rows, as `llvm_peer.cpp` does.

pub mod axes;
pub mod editing;
pub mod initialisers;
#[cfg(feature = "jit")]
pub mod jit;
#[path = "../../benches/workloads/mod.rs"]
pub mod workloads;

use std::hint::black_box;
use std::time::Instant;

/// How many functions the building workloads make, and how many instructions that is.
pub const FUNCTIONS: usize = 5000;
pub const INSTS: f64 = FUNCTIONS as f64 * 202.0;

/// The best of several runs, in seconds. Neither `prepare` nor dropping the result is timed.
pub fn best_with<I, O>(runs: usize, mut prepare: impl FnMut() -> I, mut work: impl FnMut(I) -> O) -> f64 {
    let time = |_| {
        let input = prepare();
        let start = Instant::now();
        let _result = black_box(work(input));
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

/// The best of several runs, in seconds. Dropping the result is not timed.
pub fn best<O>(runs: usize, mut work: impl FnMut() -> O) -> f64 {
    best_with(runs, || (), |()| work())
}

/// Prints a row for a time that is given in seconds.
pub fn milliseconds(name: &str, seconds: f64) {
    row(name, seconds * 1e3, "ms");
}

pub fn row(name: &str, value: f64, unit: &str) {
    println!("{name:<22} {value:12.6} {unit}");
}

//! The work that the benchmarks and `perf/compare` measure.

pub mod file;
pub mod micro;

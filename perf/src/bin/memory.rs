//! Measures what a module holds on the heap: `memory micro` or `memory file FILE`.
//!
//! It is a program of its own because the counting allocator would slow the timed ones.

use irena::Module;
use irena_perf::{FUNCTIONS, INSTS, row, workloads::micro};

/// LLVM's side asks glibc, which counts each block's header and rounding. This is their mean.
const BYTES_PER_BLOCK: i64 = 16;

fn heap_bytes(
    make: impl FnOnce() -> Result<Module, Box<dyn std::error::Error>>,
) -> Result<f64, Box<dyn std::error::Error>> {
    let mut module = None;
    let held = allocation_counter::measure(|| module = Some(make()));
    module.transpose()?;
    Ok((held.bytes_current + BYTES_PER_BLOCK * held.count_current) as f64 + size_of::<Module>() as f64)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match std::env::args().nth(2) {
        None => row("build-memory", heap_bytes(|| Ok(micro::build_module(FUNCTIONS)))? / INSTS, "bytes/inst"),
        Some(path) => {
            let text = std::fs::read(&path)?;
            row("memory", heap_bytes(|| Ok(irena::text::parse(&text, &path)?))? / 1e6, "MB");
        }
    }
    Ok(())
}

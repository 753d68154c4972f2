//! What the fuzz targets share. `.ci/fuzz` runs them.

pub mod checks;
pub mod generate;
pub mod mutate;
#[path = "../../tests/support/naive_graph.rs"]
mod naive_graph;
#[path = "../../tests/support/random_edits.rs"]
pub mod random_edits;
#[path = "../../tests/support/random_functions.rs"]
pub mod random_functions;
mod records;

use fastrand::Rng;

/// A source of choices for each four bytes, so that a small change of the input changes one step and keeps the others.
pub fn steps(bytes: &[u8]) -> impl Iterator<Item = Rng> {
    bytes.as_chunks().0.iter().map(|&word| Rng::with_seed(u32::from_le_bytes(word).into()))
}

/// The input, or its two parts if it has a line `--`.
pub fn modules_in(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let cut = bytes.array_windows().position(|window| window == b"\n--\n");
    [Some(&bytes[..cut.unwrap_or(bytes.len())]), cut.map(|cut| &bytes[cut + 4..])].into_iter().flatten()
}

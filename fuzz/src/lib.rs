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

use fastrand::Rng;

/// A source of choices for each four bytes, so that a small change of the input changes one step and keeps the others.
pub fn steps(bytes: &[u8]) -> impl Iterator<Item = Rng> {
    bytes.as_chunks().0.iter().map(|&word| Rng::with_seed(u32::from_le_bytes(word).into()))
}

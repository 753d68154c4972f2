//! Seeded sequences of edits.

use super::parse;
use crate::support::random_edits::{START, check_module, edit_module};

#[test]
fn random_edits_keep_use_lists_and_the_graph_right() {
    for seed in 0..40 {
        println!("seed {seed}");
        let (mut random, mut module) = (fastrand::Rng::with_seed(seed), parse(START));
        for _ in 0..150 {
            edit_module(&mut random, &mut module);
            check_module(&module);
        }
    }
}

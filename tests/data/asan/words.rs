//! Collections, boxed closures and a panic that unwinds through instrumented frames.

use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    let shorten: Box<dyn Fn(&str) -> String> = Box::new(|word| word.chars().take(3).collect());
    for word in "the theory of these things is thin".split(' ') {
        *counts.entry(shorten(word)).or_insert(0) += 1;
    }
    let unwound = std::panic::catch_unwind(|| counts["missing"]).is_err();
    println!("{counts:?} {unwound}");
}

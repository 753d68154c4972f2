//! Facts about a control-flow graph, straight from their definitions.

use std::collections::HashSet;

use irena::Block;
use irena::analysis::{Cfg, Dominators};

/// What `starts` lead to on paths that do not touch `avoided`.
pub fn reached<'a>(starts: &[Block], avoided: Option<Block>, edges: impl Fn(Block) -> &'a [Block]) -> HashSet<Block> {
    let (mut seen, mut pending) = (HashSet::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && seen.insert(block) {
            pending.extend(edges(block));
        }
    }
    seen
}

pub fn check_dominators(cfg: &Cfg, dominators: &Dominators) {
    let all = reached(&cfg.blocks()[..1], None, |block| cfg.successors(block));
    assert_eq!(all, cfg.reverse_post_order().iter().copied().collect());
    for &upper in cfg.blocks() {
        let without = reached(&cfg.blocks()[..1], Some(upper), |block| cfg.successors(block));
        for &lower in cfg.blocks() {
            assert_eq!(dominators.dominates(upper, lower), !without.contains(&lower));
            let is_child = dominators.children(upper).any(|child| child == lower);
            assert_eq!(is_child, dominators.immediate(lower) == Some(upper));
        }
        let is_strictly_above =
            |&&other: &&Block| other != upper && all.contains(&upper) && dominators.dominates(other, upper);
        let nearest = cfg.reverse_post_order().iter().rfind(is_strictly_above);
        assert_eq!(dominators.immediate(upper), nearest.copied());
    }
}

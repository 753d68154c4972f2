//! Dominance frontiers.

use super::lists::{Lists, reset};
use super::{Cfg, Dominators};
use crate::Block;

/// For each block, where its dominance ends. Computing them takes time in their total size, which nested
/// cycles can make quadratic: for placing phis, use [`IteratedFrontier`](super::IteratedFrontier).
#[doc(alias = "DominanceFrontier")]
#[derive(Clone, Debug, Default)]
pub struct Frontiers {
    lists: Lists,
    pairs: Vec<(Block, Block)>,
    /// By [`Block::index`]: the last block that was added to its frontier.
    latest: Vec<Option<Block>>,
}

impl Frontiers {
    /// The frontiers of a graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut frontiers = Self::default();
        frontiers.compute(cfg, dominators);
        frontiers
    }

    /// Makes it the frontiers of this graph, in the memory that it has.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.compute_up_to(cfg, dominators, usize::MAX);
    }

    /// Gives up, and returns `false`, once they have more blocks in all than `limit`.
    pub(super) fn compute_up_to(&mut self, cfg: &Cfg, dominators: &Dominators, limit: usize) -> bool {
        let Self { lists, pairs, latest } = self;
        pairs.clear();
        reset(latest, cfg.successors.bound(), None);
        for &join in cfg.reverse_post_order() {
            if pairs.len() > limit {
                return false;
            }
            let end = dominators.immediate(join);
            for &source in cfg.predecessors(join).iter().filter(|&&source| cfg.is_reachable(source)) {
                let mut cursor = Some(source);
                while let Some(block) = cursor.filter(|&block| cursor != end && latest[block.index()] != Some(join)) {
                    latest[block.index()] = Some(join);
                    pairs.push((block, join));
                    cursor = dominators.immediate(block);
                }
            }
        }
        lists.group(latest.len(), pairs.iter().copied());
        true
    }

    /// The blocks that it does not strictly dominate, but a predecessor of which it dominates, in reverse post-order.
    #[inline]
    pub fn of(&self, block: Block) -> &[Block] {
        self.lists.get(block)
    }
}

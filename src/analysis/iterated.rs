//! Iterated dominance frontiers: where phis may be needed.

use std::collections::BinaryHeap;

use super::lists::reset;
use super::{Cfg, Dominators, Frontiers};
use crate::Block;

/// Finds the iterated dominance frontiers of many sets of blocks of one function.
///
/// It works from the [`Frontiers`] while those are small. Nested cycles can make them quadratic; then it walks the
/// dominator tree instead, as Sreedhar and Gao do. Either way a question costs at most the size of the graph.
#[doc(alias = "IDFCalculator")]
#[derive(Clone, Debug, Default)]
pub struct IteratedFrontier {
    frontiers: Frontiers,
    has_frontiers: bool,
    /// By [`Block::index`].
    marks: Vec<Marks>,
    /// Counts the questions, so that their marks need no clearing.
    question: u64,
    /// The depth and place in the tree's preorder of each block whose frontier is yet to be added.
    pending: BinaryHeap<(u32, usize)>,
    found: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    /// In the dominator tree. This and `highest_target` are set only for walking it.
    depth: u32,
    /// The least depth that an edge from its subtree leads to.
    highest_target: u32,
    /// The last question for which it was queued, found, and walked.
    queued: u64,
    found: u64,
    walked: u64,
}

/// How large the frontiers may be, for each block.
const FRONTIER_ALLOWANCE: usize = 16;

impl IteratedFrontier {
    /// One that is ready for questions about a graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut frontier = Self::default();
        frontier.compute(cfg, dominators);
        frontier
    }

    /// Makes it ready for questions about this graph, in the memory that it has.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.has_frontiers = self.frontiers.compute_up_to(cfg, dominators, FRONTIER_ALLOWANCE * cfg.blocks().len());
        let marks = &mut self.marks;
        reset(marks, cfg.successors.bound(), Marks { highest_target: u32::MAX, ..Marks::default() });
        if self.has_frontiers {
            return;
        }
        for &block in dominators.preorder() {
            marks[block.index()].depth =
                dominators.immediate(block).map_or(0, |parent| marks[parent.index()].depth + 1);
        }
        for &block in dominators.preorder().iter().rev() {
            let own = cfg.successors(block).iter().map(|target| marks[target.index()].depth);
            let below = dominators.children(block).map(|child| marks[child.index()].highest_target);
            marks[block.index()].highest_target = own.chain(below).min().unwrap_or(u32::MAX);
        }
    }

    /// The iterated frontier of some blocks of the graph, in no particular order.
    ///
    /// A block that is not `wanted` is left out, and so is what only its frontier leads to.
    pub fn of(
        &mut self,
        cfg: &Cfg,
        dominators: &Dominators,
        blocks: impl IntoIterator<Item = Block>,
        wanted: impl Fn(Block) -> bool,
    ) -> &[Block] {
        self.question += 1;
        self.found.clear();
        blocks.into_iter().filter(|&block| cfg.is_reachable(block)).for_each(|block| self.queue(dominators, block));
        while let Some((depth, mut place)) = self.pending.pop() {
            let root = dominators.preorder()[place];
            if self.has_frontiers {
                for position in 0..self.frontiers.of(root).len() {
                    self.add(dominators, self.frontiers.of(root)[position], &wanted);
                }
                continue;
            }
            // The deepest root goes first, so a subtree that has been walked has nothing more to give.
            while place < dominators.subtree(root).end {
                let block = dominators.preorder()[place];
                let marks = &mut self.marks[block.index()];
                if marks.highest_target > depth || std::mem::replace(&mut marks.walked, self.question) == self.question
                {
                    place = dominators.subtree(block).end;
                    continue;
                }
                for &target in cfg.successors(block) {
                    if self.marks[target.index()].depth <= depth {
                        self.add(dominators, target, &wanted);
                    }
                }
                place += 1;
            }
        }
        &self.found
    }

    #[inline]
    fn add(&mut self, dominators: &Dominators, block: Block, wanted: impl Fn(Block) -> bool) {
        if std::mem::replace(&mut self.marks[block.index()].found, self.question) != self.question && wanted(block) {
            self.found.push(block);
            self.queue(dominators, block);
        }
    }

    fn queue(&mut self, dominators: &Dominators, block: Block) {
        let marks = &mut self.marks[block.index()];
        if std::mem::replace(&mut marks.queued, self.question) != self.question {
            self.pending.push((marks.depth, dominators.subtree(block).start));
        }
    }
}

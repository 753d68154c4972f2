//! The control-flow graph.

use super::lists::Lists;
use super::search::Search;
use crate::Block;
use crate::ir::FunctionRef;

/// The edges between a function's blocks, and their reverse post-order.
///
/// A block without a terminator has no successors, and an edge to an erased block is left out. A block that was not in
/// the function at the time has no edges and is unreachable.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    blocks: Vec<Block>,
    pub(super) successors: Lists,
    /// The source of each edge in `successors`.
    sources: Vec<Block>,
    pub(super) predecessors: Lists,
    /// From the entry. Its `postorder` has been reversed.
    pub(super) search: Search,
}

impl Cfg {
    /// The graph of a function.
    pub fn new(function: FunctionRef<'_>) -> Self {
        let mut cfg = Self::default();
        cfg.compute(function);
        cfg
    }

    /// Makes it the graph of this function, in the memory that it has.
    pub fn compute(&mut self, function: FunctionRef<'_>) {
        let Self { blocks, successors, sources, predecessors, search } = self;
        let bound = function.block_bound();
        blocks.clear();
        sources.clear();
        successors.clear(bound);
        for block in function.blocks() {
            blocks.push(block);
            if let Some(targets) = function.branch_targets(block) {
                successors.push_marked(block, targets);
                sources.extend([block; 2]);
                sources.truncate(successors.items().len());
            } else {
                successors.push(block, function.successors(block).filter(|&target| function.contains(target)));
                sources.resize(successors.items().len(), block);
            }
        }
        predecessors.group(bound, successors.items().iter().copied().zip(sources.iter().copied()));
        search.clear(bound);
        if let Some(&entry) = blocks.first() {
            search.run(entry, successors);
        }
        search.postorder.reverse();
    }

    /// All blocks, reachable or not, in the function's order.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The target of each edge from a block, in the order of its terminator's operands.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.get(block)
    }

    /// The source of each edge to a block, reachable or not, in the function's order. Two edges give it twice.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block)
    }

    /// The reachable blocks, each ahead of its successors as far as cycles allow.
    #[doc(alias = "ReversePostOrderTraversal", alias = "rpo")]
    #[inline]
    pub fn reverse_post_order(&self) -> &[Block] {
        &self.search.postorder
    }

    /// Whether a path leads from the entry to the block.
    #[doc(alias = "isReachableFromEntry")]
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.search.has_reached(block)
    }
}

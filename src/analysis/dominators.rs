//! Dominators and post-dominators.

use std::ops::Range;

use super::Cfg;
use super::search::Search;
use super::tree::Tree;
use crate::ir::{FunctionRef, Op, Use};
use crate::{Block, Inst};

/// Which blocks lie on every path from the entry to which. Questions about blocks take constant time.
#[doc(alias = "DominatorTree")]
#[derive(Clone, Debug, Default)]
pub struct Dominators(Tree);

impl Dominators {
    /// The dominators of a graph.
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    /// Makes it the dominators of this graph, in the memory that it has.
    #[doc(alias = "recalculate")]
    pub fn compute(&mut self, cfg: &Cfg) {
        self.0.compute(&cfg.search, &cfg.predecessors);
    }

    /// Whether every path from the entry to `block` has `dominator` on it.
    ///
    /// So a block dominates itself, and any block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.0.is_above(dominator, block)
    }

    /// Whether every path from the entry to `block` takes the edge. It is not so if the two have several edges.
    ///
    /// It takes time in the number of edges to `target`.
    #[doc(alias = "BasicBlockEdge")]
    pub fn edge_dominates(&self, cfg: &Cfg, (source, target): (Block, Block), block: Block) -> bool {
        let mut ways_in =
            cfg.predecessors(target).iter().filter(|&&from| from == source || !self.dominates(target, from));
        !cfg.is_reachable(block)
            || (self.dominates(target, block) && ways_in.next() == Some(&source) && ways_in.next().is_none())
    }

    /// Whether an instruction's result is at hand for an operand. Within one block, it walks the instructions.
    ///
    /// A `phi` uses its value at the end of the block that it comes from, and an `invoke` gives its result on its
    /// normal edge.
    #[track_caller]
    pub fn dominates_use(&self, cfg: &Cfg, function: FunctionRef<'_>, definition: Inst, operand: Use) -> bool {
        let (definition, user) = (function.inst(definition), function.inst(operand.user));
        let incoming = user.operands().get(operand.index | 1).filter(|_| matches!(user.op(), Op::Phi(_)));
        let incoming = incoming.and_then(|block| block.as_block());
        let (home, place) = (definition.block(), incoming.unwrap_or(user.block()));
        if !cfg.is_reachable(place) {
            true
        } else if let (Op::Invoke(_), Some(&normal)) = (definition.op(), cfg.successors(home).first()) {
            (incoming == Some(home) && user.block() == normal) || self.edge_dominates(cfg, (home, normal), place)
        } else if home != place || incoming.is_some() {
            self.dominates(home, place)
        } else {
            std::iter::successors(definition.next(), |inst| inst.next()).any(|inst| inst.id() == operand.user)
        }
    }

    /// A block's nearest dominator but itself. The entry and unreachable blocks have none.
    #[doc(alias = "getIDom")]
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.0.parent(block)
    }

    /// The blocks whose immediate dominator it is.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.0.children(block)
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        self.0.preorder()
    }

    /// The places in [`preorder`](Self::preorder) of a block and all that it dominates; empty if it is unreachable.
    #[doc(alias = "getDFSNumIn", alias = "getDescendants")]
    #[inline]
    pub fn subtree(&self, block: Block) -> Range<usize> {
        self.0.subtree(block)
    }

    /// The nearest block that dominates both, if both are reachable.
    #[doc(alias = "findNearestCommonDominator")]
    pub fn common(&self, left: Block, right: Block) -> Option<Block> {
        self.0.common_ancestor(left, right)
    }
}

/// Which blocks lie on every path from which to an exit.
///
/// The exits are the blocks without successors, and one block of each cycle that nothing leaves.
#[doc(alias = "PostDominatorTree")]
#[derive(Clone, Debug, Default)]
pub struct PostDominators {
    tree: Tree,
    exits: Vec<Block>,
    search: Search,
}

impl PostDominators {
    /// The post-dominators of a graph.
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    /// Makes it the post-dominators of this graph, in the memory that it has.
    pub fn compute(&mut self, cfg: &Cfg) {
        let Self { tree, exits, search } = self;
        exits.clear();
        exits.extend(cfg.blocks().iter().filter(|&&block| cfg.successors(block).is_empty()));
        search.clear(cfg.successors.bound());
        exits.iter().for_each(|&exit| search.run(exit, &cfg.predecessors));
        if search.preorder.len() < cfg.blocks().len() {
            // Of the blocks not yet reached, the last that a backward search finishes is in a cycle that nothing leaves.
            let mut trial = search.clone();
            cfg.blocks().iter().rev().for_each(|&block| trial.run(block, &cfg.predecessors));
            for &block in trial.postorder.iter().rev() {
                if search.vertex(block) == 0 {
                    exits.push(block);
                    search.run(block, &cfg.predecessors);
                }
            }
        }
        tree.compute(search, &cfg.successors);
    }

    /// The blocks that count as exits.
    #[doc(alias = "roots")]
    pub fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// Whether every path from `block` to an exit has `dominator` on it.
    #[inline]
    pub fn post_dominates(&self, dominator: Block, block: Block) -> bool {
        self.tree.is_above(dominator, block)
    }

    /// A block's nearest post-dominator but itself. It has none if it is an exit, or its paths to exits never meet.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.tree.parent(block)
    }

    /// The blocks whose immediate post-dominator it is.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.tree.children(block)
    }

    /// The nearest block that post-dominates both.
    pub fn common(&self, left: Block, right: Block) -> Option<Block> {
        self.tree.common_ancestor(left, right)
    }
}

//! The cycles of the control flow, as the rules of convergence see them.

use super::flow::Flow;
use crate::analysis::Loops;
use crate::ir::Block;
use crate::ir::storage::{HashMap, HashSet};

/// Where a block is in the cycles that do not go through one of its dominators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Outside,
    /// It dominates all of those that it is in.
    Header,
    Inside,
}

pub(super) enum Cycles {
    /// Each cycle has one way in.
    Natural(Loops),
    /// Some cycle has several, so it takes a search to find them.
    Irreducible {
        /// Each reachable block's place in reverse post-order.
        ranks: HashMap<Block, usize>,
        /// By rank: the highest rank, not above it, that an edge from it or from a later block goes back to.
        innermost_header: Vec<Option<usize>>,
    },
}

impl Cycles {
    pub fn new(Flow { cfg, dominators, .. }: &Flow) -> Self {
        let order = cfg.reverse_post_order();
        let ranks: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let (mut open, mut innermost_header, mut are_natural) = (Vec::new(), Vec::new(), true);
        for (rank, &block) in order.iter().enumerate() {
            let sources = || cfg.predecessors(block).iter().filter_map(|source| ranks.get(source).copied());
            are_natural &= sources().all(|source| source < rank || dominators.dominates(block, order[source]));
            open.extend(sources().max().map(|last| (rank, last)));
            while open.pop_if(|&mut (_, last)| last < rank).is_some() {}
            innermost_header.push(open.last().map(|&(header, _)| header));
        }
        if are_natural {
            Self::Natural(Loops::new(cfg, dominators))
        } else {
            Self::Irreducible { ranks, innermost_header }
        }
    }

    /// `home` dominates `block`, which is reachable.
    pub fn standing(&self, flow: &Flow, block: Block, home: Block) -> Standing {
        match self {
            Self::Natural(loops) => match loops.innermost(block).filter(|inner| !inner.contains(home)) {
                None => Standing::Outside,
                Some(inner) if inner.header() == block && inner.parent().is_none_or(|outer| outer.contains(home)) => {
                    Standing::Header
                }
                Some(_) => Standing::Inside,
            },
            Self::Irreducible { ranks, innermost_header } => {
                let may_be_inside = block != home && innermost_header[ranks[&block]] > ranks.get(&home).copied();
                if may_be_inside { search(flow, block, home) } else { Standing::Outside }
            }
        }
    }
}

/// Tries each way from `block` back to itself that avoids `home`.
fn search(flow: &Flow, block: Block, home: Block) -> Standing {
    let mut standing = Standing::Outside;
    let (mut pending, mut seen) = (vec![block], HashSet::from_iter([block, home]));
    while let Some(source) = pending.pop() {
        let successors = flow.cfg.successors(source);
        if successors.contains(&block) {
            if !flow.dominators.dominates(block, source) {
                return Standing::Inside;
            }
            standing = Standing::Header;
        }
        pending.extend(successors.iter().filter(|&&next| seen.insert(next)));
    }
    standing
}

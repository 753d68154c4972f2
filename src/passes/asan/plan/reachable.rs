//! Which blocks can run. That is all that most functions need of their graph, and far cheaper than a `Cfg`.

use crate::Block;
use crate::ir::FunctionRef;

#[derive(Default)]
pub(super) struct Reachable {
    /// By [`Block::index`].
    reached: Vec<bool>,
    pending: Vec<Block>,
}

impl Reachable {
    pub fn compute(&mut self, function: FunctionRef<'_>) {
        let Self { reached, pending } = self;
        reached.clear();
        reached.resize(function.block_bound(), false);
        let mut is_new = |block: &Block| !std::mem::replace(&mut reached[block.index()], true);
        pending.extend(function.entry().filter(&mut is_new));
        while let Some(block) = pending.pop() {
            pending.extend(function.successors(block).filter(&mut is_new));
        }
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.reached[block.index()]
    }
}

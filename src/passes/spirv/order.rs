//! Putting blocks in reverse post-order. A [`Cfg`](crate::analysis::Cfg) would cost several times as much, for
//! predecessors that are not needed here.

use crate::Block;
use crate::ir::FunctionMut;

/// Memory that is reused from function to function.
#[derive(Default)]
pub(super) struct BlockOrder {
    /// By [`Block::index`].
    entered: Vec<bool>,
    pending: Vec<Step>,
    postorder: Vec<Block>,
}

enum Step {
    Enter(Block),
    Leave(Block),
}

impl BlockOrder {
    /// Unreachable blocks end up last, in the order that they had.
    pub(super) fn sort(&mut self, mut body: FunctionMut<'_>) {
        let (Self { entered, pending, postorder }, view) = (self, body.view());
        if view.block_count() <= 2 {
            return;
        }
        entered.clear();
        entered.resize(view.block_bound(), false);
        pending.extend(view.entry().map(Step::Enter));
        while let Some(step) = pending.pop() {
            match step {
                Step::Enter(block) if std::mem::replace(&mut entered[block.index()], true) => {}
                Step::Enter(block) => {
                    pending.push(Step::Leave(block));
                    for target in view.successors(block).rev().filter(|target| !entered[target.index()]) {
                        pending.push(Step::Enter(target));
                    }
                }
                Step::Leave(block) => postorder.push(block),
            }
        }
        let mut place = view.entry();
        for block in postorder.drain(..).rev() {
            if place == Some(block) {
                place = body.view().next_block(block);
            } else {
                body.move_block(block, place);
            }
        }
    }
}

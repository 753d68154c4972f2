//! Changing the graph of blocks, with phis kept right.

use smallvec::SmallVec;

use crate::ir::{Error, Flags, FunctionMut, Op, Position, Use, ensure, invalid};
use crate::{Block, Inst, Value};

impl FunctionMut<'_> {
    /// As [`split_block`](Self::split_block), and the old block branches to the new one, so the function stays valid.
    ///
    /// It is an error if `first` is a phi or a pad, which belong to the edges into the old block.
    #[doc(alias = "SplitBlock", alias = "splitBasicBlock")]
    #[track_caller]
    pub fn split_before(&mut self, first: Inst) -> Result<Block, Error> {
        let view = self.view().inst(first);
        let (op, head, location) = (view.op(), view.block(), view.location());
        ensure!(!op.is_pad() && !matches!(op, Op::Phi(_)), "a block cannot be split before a {}", op.keyword());
        let tail = self.split_block(first);
        let branch = self.insert(Position::End(head), Op::Br, Flags::empty(), &[tail.into()]);
        self.set_location(branch, location);
        Ok(tail)
    }

    /// Puts a new block, which only branches on, into the edge to one of a block's
    /// [`successors`](crate::ir::FunctionRef::successors), given by its position among them.
    ///
    /// It is an error if there is no such edge, or if it unwinds or leaves an `indirectbr`.
    #[doc(alias = "SplitEdge", alias = "SplitCriticalEdge")]
    #[track_caller]
    pub fn split_edge(&mut self, source: Block, successor: usize) -> Result<Block, Error> {
        let (edge, target) = self.edge(source, successor)?;
        let (view, terminator) = (self.view(), self.view().inst(edge.user));
        ensure!(terminator.op() != Op::IndirectBr, "an edge of an indirectbr cannot be split");
        ensure!(
            !view.first_non_phi(target).is_some_and(|first| first.op().is_pad()),
            "an edge to a pad cannot be split"
        );
        let (location, entries) = (terminator.location(), self.phi_entries(source, target));
        let middle = self.add_block_after(source);
        let branch = self.insert(Position::End(middle), Op::Br, Flags::empty(), &[target.into()]);
        self.set_location(branch, location);
        for used in entries.into_iter().chain([edge]) {
            self.set_operand_unchecked(used.user, used.index, middle);
        }
        Ok(middle)
    }

    /// Points one of a block's edges at another target, and takes it out of the old target's phis.
    ///
    /// The new target's phis are the caller's to extend. It is an error if there is no such edge.
    #[doc(alias = "setSuccessor")]
    #[track_caller]
    pub fn set_successor(&mut self, source: Block, successor: usize, target: Block) -> Result<(), Error> {
        let (edge, old) = self.edge(source, successor)?;
        self.set_operand(edge.user, edge.index, target);
        if old != target {
            self.remove_incoming(old, source);
        }
        Ok(())
    }

    /// Takes one edge from `source` out of the phis of `block`. The other edges keep their order.
    #[doc(alias = "removePredecessor", alias = "removeIncomingValue")]
    #[track_caller]
    pub fn remove_incoming(&mut self, block: Block, source: Block) {
        for Use { user, index } in self.phi_entries(source, block) {
            self.remove_operands_unchecked(user, index - 1..index + 1);
        }
    }

    /// Takes the edges that fail the test out of a phi. Panics on any other instruction.
    #[doc(alias = "removeIncomingValueIf")]
    #[track_caller]
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let view = self.view().inst(phi);
        assert!(matches!(view.op(), Op::Phi(_)), "expected a phi, found {}", view.op().keyword());
        let (len, kept) = (view.operands().len(), view.incoming().filter(|&(value, source)| keep(value, source)));
        let kept: SmallVec<[Value; 16]> = kept.flat_map(|(value, source)| [value, source.into()]).collect();
        kept.iter().enumerate().for_each(|(index, &operand)| self.set_operand_unchecked(phi, index, operand));
        self.remove_operands_unchecked(phi, kept.len()..len);
    }

    /// Moves these blocks to the front, in this order. The first becomes the entry.
    #[track_caller]
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        for &block in order.iter().rev() {
            self.move_block(block, self.view().entry());
        }
    }

    #[track_caller]
    fn edge(&self, source: Block, successor: usize) -> Result<(Use, Block), Error> {
        let missing = || invalid!("the block has no successor {successor}");
        let terminator = self.view().terminator(source).ok_or_else(missing)?;
        let (operands, is_switch) = (terminator.operands(), terminator.op() == Op::Switch);
        let first = operands.clone().position(|operand| operand.as_block().is_some()).ok_or_else(missing)?;
        let index = first.saturating_add(successor.saturating_mul(if is_switch { 2 } else { 1 }));
        let target = operands.get(index).and_then(Value::as_block).ok_or_else(missing)?;
        Ok((Use { user: terminator.id(), index }, target))
    }

    /// In each phi of `target`, one operand that is `source`.
    ///
    /// It searches the phis or the uses of `source`, whichever is less, so that neither a block with very many
    /// predecessors nor one with very many successors makes each edge dear.
    fn phi_entries(&self, source: Block, target: Block) -> SmallVec<[Use; 8]> {
        const FEW_OPERANDS: usize = 64;
        let view = self.view();
        let operands: usize = view.phis(target).map(|phi| phi.operands().len()).sum();
        if operands <= FEW_OPERANDS || view.uses(source).nth(operands).is_some() {
            let entry = |phi: crate::ir::InstRef<'_>| {
                Some(Use { user: phi.id(), index: phi.operands().position(|operand| operand == source.into())? })
            };
            return view.phis(target).filter_map(entry).collect();
        }
        let is_entry = |used: &Use| {
            let user = view.inst(used.user);
            user.block() == target && matches!(user.op(), Op::Phi(_))
        };
        let mut entries: SmallVec<[Use; 8]> = view.uses(source).filter(is_entry).collect();
        entries.sort_unstable_by_key(|used| (used.user.index(), used.index));
        entries.dedup_by_key(|used| used.user);
        entries
    }
}

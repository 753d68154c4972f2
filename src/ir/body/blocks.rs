//! Adding, ordering, splitting and removing blocks.

use super::{BlockData, Body, FunctionMut};
use crate::ir::inst::Code;
use crate::ir::storage::{List, Ref, RefKind};
use crate::ir::{Block, Inst};

/// How many times over phis may be scanned, in sizes of the body, before use lists are the cheaper way.
const SCAN_ALLOWANCE: usize = 16;

impl FunctionMut<'_> {
    /// Adds an empty block at the end of the function.
    #[doc(alias = "BasicBlock::Create", alias = "append_basic_block")]
    #[inline]
    pub fn add_block(&mut self) -> Block {
        let body = &mut *self.body;
        let raw = body.blocks.push(&mut body.order, BlockData { insts: List::default(), label: Ref::NONE });
        body.blocks[raw].label = raw;
        Block { raw, tag: body.tag }
    }

    /// Adds an empty block directly after another.
    #[inline]
    #[track_caller]
    pub fn add_block_after(&mut self, after: Block) -> Block {
        let next = self.view().next_block(after);
        let block = self.reserve_block();
        self.place_block(block, next);
        block
    }

    /// Holds a slot for a block that a reader meets before its definition.
    #[inline]
    pub(crate) fn reserve_block(&mut self) -> Block {
        let raw = self.body.blocks.insert(BlockData { insts: List::default(), label: Ref::NONE });
        self.body.blocks[raw].label = raw;
        Block { raw, tag: self.body.tag }
    }

    /// The block that was added after this many others to a body that had lost none, unless it has been erased.
    pub(crate) fn nth_added_block(&self, earlier: usize) -> Option<Block> {
        let raw = Ref::new(RefKind::Block, earlier.min(self.body.blocks.bound()) as u32 + 1);
        self.body.blocks.get(raw).map(|_| Block { raw, tag: self.body.tag })
    }

    /// Puts a reserved block ahead of another, or at the end.
    #[inline]
    pub(crate) fn place_block(&mut self, block: Block, before: Option<Block>) {
        self.body.blocks.link(&mut self.body.order, block.raw, before.map_or(Ref::NONE, |before| before.raw));
    }

    /// Moves a block ahead of another, or to the end.
    #[track_caller]
    pub fn move_block(&mut self, block: Block, before: Option<Block>) {
        self.view().block_data(block);
        if let Some(before) = before {
            self.view().block_data(before);
        }
        if before != Some(block) {
            self.body.blocks.unlink(&mut self.body.order, block.raw);
            self.place_block(block, before);
        }
    }

    /// Erases a block and its instructions without looking for uses. One that remains is a fault that the verifier
    /// reports.
    #[track_caller]
    pub fn erase_block_unchecked(&mut self, block: Block) {
        while let Some(last) = self.view().last_inst(block) {
            self.erase_unchecked(last.id());
        }
        let body = &mut *self.body;
        if let Some(side) = &mut body.side {
            side.names.remove(block.raw);
            side.records.drop_trailing(block.raw);
        }
        body.blocks.unlink(&mut body.order, block.raw);
        body.blocks.remove(block.raw);
    }

    /// Moves `first` and all that follows it into a new block, directly after its own, and returns that.
    ///
    /// The old block is left without a terminator, and keeps the debug records that stood before `first`. Phis in the
    /// successors name the new block. The cost is that of the shorter half, so splitting at every instruction of a
    /// block is linear in either direction.
    #[doc(alias = "splitBasicBlock")]
    #[track_caller]
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.view().inst(first).block();
        let tail = self.add_block_after(head);
        self.body.split(head.raw, first.raw, tail.raw);
        self.replace_phi_block(tail, head);
        tail
    }

    /// Makes the phis in the successors of `block` name it wherever they name `old`.
    ///
    /// For when `block` has taken over the terminator of `old`, and with it all of its edges.
    #[doc(alias = "replaceSuccessorsPhiUsesWith")]
    #[track_caller]
    pub fn replace_phi_block(&mut self, block: Block, old: Block) {
        self.view().block_data(old);
        let Some(terminator) = self.view().terminator(block) else { return };
        let (terminator, body) = (terminator.raw, &mut *self.body);
        if body.uses.get().is_some() || body.scanned as usize > SCAN_ALLOWANCE * (body.insts.len() + body.pool.len()) {
            return body.replace_uses_where(old.raw, block.raw, |user| user.code == Code::Phi);
        }
        let count = body.insts[terminator].operands(&body.pool).len();
        body.scanned = body.scanned.saturating_add(count as u32);
        for index in 0..count {
            let target = body.insts[terminator].operands(&body.pool)[index];
            if !target.is(RefKind::Block) {
                continue;
            }
            let mut cursor = body.blocks.get(target).map_or(Ref::NONE, |successor| successor.insts.first);
            while let Some(phi) = body.insts.get_mut(cursor).filter(|inst| inst.code == Code::Phi) {
                let operands = phi.operands_mut(&mut body.pool);
                body.scanned = body.scanned.saturating_add(operands.len() as u32);
                operands
                    .iter_mut()
                    .for_each(|operand| *operand = if *operand == old.raw { block.raw } else { *operand });
                cursor = body.insts.next(cursor);
            }
        }
    }
}

impl Body {
    fn split(&mut self, head: Ref, first: Ref, tail: Ref) {
        if let Some(side) = &mut self.side {
            side.records.split(head, first, tail);
        }
        self.blocks[tail].insts = self.insts.split_from(&mut self.blocks[head].insts, first);
        let label = self.blocks[head].label;
        if !label.is(RefKind::Block) && self.is_shorter(self.blocks[head].insts, self.blocks[tail].insts) {
            self.pool[label.payload() as usize] = tail;
            self.blocks[tail].label = label;
            self.relabel(head);
        } else {
            self.relabel(tail);
        }
    }

    fn is_shorter(&self, left: List, right: List) -> bool {
        let mut left = self.insts.iter(left.first);
        self.insts.iter(right.first).any(|_| left.next().is_none())
    }

    fn relabel(&mut self, block: Ref) {
        let label = Ref::new(RefKind::Number, self.pool.len() as u32);
        self.pool.push(block);
        self.blocks[block].label = label;
        let mut cursor = self.blocks[block].insts.first;
        while let Some(inst) = self.insts.get_mut(cursor) {
            inst.block = label;
            cursor = self.insts.next(cursor);
        }
    }
}

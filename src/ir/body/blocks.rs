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
        Block { raw: self.body.add_block_before(Ref::NONE), tag: self.body.tag }
    }

    /// Adds an empty block directly after another.
    #[inline]
    #[track_caller]
    pub fn add_block_after(&mut self, after: Block) -> Block {
        let next = self.view().next_block(after).map_or(Ref::NONE, |next| next.raw);
        Block { raw: self.body.add_block_before(next), tag: self.body.tag }
    }

    /// Holds a slot for a block that a reader meets before its definition.
    #[inline]
    pub(crate) fn reserve_block(&mut self) -> Block {
        let raw = self.body.blocks.insert(BlockData::default());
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
    #[track_caller]
    pub fn split_block(&mut self, first: Inst) -> Block {
        let head = self.view().inst(first).block().raw;
        let tail = self.body.add_block_before(self.body.blocks.next(head));
        self.body.split(head, first.raw, tail);
        Block { raw: tail, tag: self.body.tag }
    }

    /// Makes the phis in the successors of `block` name it wherever they name `old`.
    ///
    /// For when `block` has taken over the terminator of `old`, and with it all of its edges.
    #[doc(alias = "replaceSuccessorsPhiUsesWith")]
    #[track_caller]
    pub fn replace_phi_block(&mut self, block: Block, old: Block) {
        self.view().block_data(old);
        self.view().block_data(block);
        self.body.replace_phi_block(block.raw, old.raw);
    }
}

impl Body {
    /// Adds an empty block ahead of `next`, or last if that is none.
    #[inline(always)]
    pub(super) fn add_block_before(&mut self, next: Ref) -> Ref {
        let block = self.blocks.insert_before(&mut self.order, next, BlockData::default());
        self.blocks[block].label = block;
        block
    }

    #[inline(always)]
    fn replace_phi_block(&mut self, block: Ref, old: Ref) {
        let last = self.insts.get(self.blocks[block].insts.last);
        let Some(terminator) = last.filter(|last| last.op(self.tag).is_terminator()) else { return };
        let begins_with_phi = |target: &Ref| {
            let first = self.blocks.get(*target).and_then(|successor| self.insts.get(successor.insts.first));
            first.is_some_and(|first| first.code == Code::Phi)
        };
        // Splitting a block again and again must not look at all the cases of its switch each time.
        let targets = terminator.operands(&self.pool);
        if targets.len() > 3 || targets.iter().filter(|target| target.is(RefKind::Block)).any(begins_with_phi) {
            self.replace_in_phis(block, old);
        }
    }

    #[inline(never)]
    fn replace_in_phis(&mut self, block: Ref, old: Ref) {
        if self.uses.get().is_some() || self.scanned as usize > SCAN_ALLOWANCE * (self.insts.len() + self.pool.len()) {
            return self.replace_uses_where(old, block, |user| user.code == Code::Phi);
        }
        let terminator = self.insts[self.blocks[block].insts.last];
        let count = terminator.operands(&self.pool).len();
        self.scanned = self.scanned.saturating_add(count as u32);
        for index in 0..count {
            let target = terminator.operands(&self.pool)[index];
            if !target.is(RefKind::Block) {
                continue;
            }
            let mut cursor = self.blocks.get(target).map_or(Ref::NONE, |successor| successor.insts.first);
            while let Some(phi) = self.insts.get_mut(cursor).filter(|inst| inst.code == Code::Phi) {
                let operands = phi.operands_mut(&mut self.pool);
                self.scanned = self.scanned.saturating_add(operands.len() as u32);
                operands.iter_mut().for_each(|operand| *operand = if *operand == old { block } else { *operand });
                cursor = self.insts.next(cursor);
            }
        }
    }

    #[inline(always)]
    fn split(&mut self, head: Ref, first: Ref, tail: Ref) {
        self.is_scattered = true;
        if let Some(side) = self.side.as_mut().filter(|side| !side.records.is_empty()) {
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
        self.replace_phi_block(tail, head);
    }

    fn is_shorter(&self, left: List, right: List) -> bool {
        let mut left = self.insts.iter(left.first);
        self.insts.iter(right.first).any(|_| left.next().is_none())
    }

    fn relabel(&mut self, block: Ref) {
        let label = Ref::new(RefKind::Number, self.pool.len() as u32);
        self.pool.push(block);
        self.blocks[block].label = label;
        self.insts.for_each_mut(self.blocks[block].insts.first, |inst| inst.block = label);
    }
}

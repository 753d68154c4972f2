//! Reading a body.

use std::ops::Deref;

use super::{BlockData, Body, InstRef, Operands};
use crate::ir::inst::{Code, InstData};
use crate::ir::storage::{Ref, RefKind, Tags, bad_handle};
use crate::ir::{AttachmentKind, Block, Function, Inst, Node, RawType, Tables, Type, Value};

/// One function's body, to read, together with the module's [`Tables`], which it dereferences to.
#[derive(Clone, Copy)]
pub struct FunctionRef<'m> {
    pub(crate) tables: &'m Tables,
    pub(crate) body: &'m Body,
}

impl<'m> FunctionRef<'m> {
    #[inline(always)]
    pub(crate) fn new(tables: &'m Tables, body: &'m Body) -> Self {
        Self { tables, body }
    }

    /// The function whose body it is.
    #[inline]
    pub fn id(self) -> Function {
        self.body.function
    }

    /// The module's tables, for as long as the body is borrowed.
    #[inline(always)]
    pub fn tables(self) -> &'m Tables {
        self.tables
    }

    #[inline(always)]
    pub(crate) fn tags(self) -> Tags {
        Tags { module: self.tables.tag, body: self.body.tag }
    }

    #[inline(always)]
    pub(super) fn as_block(self, raw: Ref) -> Option<Block> {
        raw.some().map(|raw| Block { raw, tag: self.body.tag })
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn inst_data(self, inst: Inst) -> &'m InstData {
        match self.body.insts.get(inst.raw) {
            Some(data) if inst.tag == self.body.tag => data,
            _ => bad_handle("instruction", inst.tag == self.body.tag),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn block_data(self, block: Block) -> &'m BlockData {
        match self.body.blocks.get(block.raw) {
            Some(data) if block.tag == self.body.tag => data,
            _ => bad_handle("block", block.tag == self.body.tag),
        }
    }

    /// The type of any value of this function or its module.
    #[doc(alias = "getType")]
    #[inline(always)]
    #[track_caller]
    pub fn type_of(self, value: impl Into<Value>) -> Type {
        let value = value.into();
        match self.common_type_of(value) {
            RawType::NONE => self.rarer_type_of(value),
            ty => ty.tagged(self.tables.tag),
        }
    }

    /// The type of a live instruction, small constant, block or argument, or else `RawType::NONE`.
    #[inline(always)]
    pub(super) fn common_type_of(self, value: Value) -> RawType {
        let (Value { raw, tag }, body) = (value, self.body);
        if tag != body.tag {
            if raw.is(RefKind::Immediate) { value.immediate_type().raw } else { RawType::NONE }
        } else if raw.is(RefKind::Inst) {
            body.insts.get(raw).map_or(RawType::NONE, |data| data.ty)
        } else if raw.is(RefKind::Block) {
            body.blocks.get(raw).map_or(RawType::NONE, |_| Type::LABEL.raw)
        } else {
            body.params.get(raw.payload() as usize).copied().filter(|_| raw.is(RefKind::Arg)).unwrap_or(RawType::NONE)
        }
    }

    #[inline(never)]
    #[track_caller]
    fn rarer_type_of(self, value: Value) -> Type {
        let own = value.tag == self.body.tag;
        match value.raw.kind() {
            RefKind::Inst => bad_handle("instruction", own),
            RefKind::Block => bad_handle("block", own),
            RefKind::Wrapped if own => Type::METADATA,
            RefKind::Arg | RefKind::Wrapped => bad_handle("value", own),
            _ => self.tables.type_of(value),
        }
    }

    /// Whether the value is of this function or its module, and has not been erased. Other methods panic if not.
    #[inline]
    pub fn contains(self, value: impl Into<Value>) -> bool {
        let Value { raw, tag } = value.into();
        tag == self.tags().of(raw)
            && match raw.kind() {
                RefKind::Inst => self.body.insts.get(raw).is_some_and(|data| data.code != Code::Reserved),
                RefKind::Block => self.body.blocks.get(raw).is_some(),
                RefKind::Global => self.tables.globals.arena.get(raw).is_some(),
                _ => true,
            }
    }

    /// The type that its `ret` instructions must give.
    #[inline(always)]
    pub fn return_type(self) -> Type {
        self.body.returns.tagged(self.tables.tag)
    }

    /// The argument at this position. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn arg(self, index: usize) -> Value {
        assert!(index < self.body.params.len(), "no argument {index}: the function has {}", self.body.params.len());
        Value { raw: Ref::new(RefKind::Arg, index as u32), tag: self.body.tag }
    }

    /// The arguments.
    pub fn args(self) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        let tag = self.body.tag;
        (0..self.body.params.len() as u32).map(move |index| Value { raw: Ref::new(RefKind::Arg, index), tag })
    }

    /// The blocks, in order.
    #[inline]
    pub fn blocks(self) -> impl Iterator<Item = Block> + Clone + use<'m> {
        let tag = self.body.tag;
        self.body.blocks.iter(self.body.order.first).map(move |(raw, _)| Block { raw, tag })
    }

    /// The first block.
    #[doc(alias = "getEntryBlock")]
    #[inline]
    pub fn entry(self) -> Option<Block> {
        self.as_block(self.body.order.first)
    }

    /// The last block.
    #[inline]
    pub fn last_block(self) -> Option<Block> {
        self.as_block(self.body.order.last)
    }

    /// The block after this one in the function's order.
    #[inline]
    #[track_caller]
    pub fn next_block(self, block: Block) -> Option<Block> {
        self.block_data(block);
        self.as_block(self.body.blocks.next(block.raw))
    }

    /// The block before this one in the function's order.
    #[inline]
    #[track_caller]
    pub fn previous_block(self, block: Block) -> Option<Block> {
        self.block_data(block);
        self.as_block(self.body.blocks.previous(block.raw))
    }

    /// Ahead of a walk over all of a body whose order the processor cannot foresee, brings it into the cache.
    #[inline(never)]
    pub(crate) fn prefetch(self) {
        if self.body.is_scattered {
            self.body.blocks.prefetch();
            self.body.insts.prefetch();
        }
    }

    /// How many blocks there are.
    pub fn block_count(self) -> usize {
        self.body.blocks.len()
    }

    /// How many instructions there are.
    pub fn inst_count(self) -> usize {
        self.body.insts.len()
    }

    /// The words of the operand lists that are too long for their instruction, and of the values in metadata.
    pub(crate) fn listed_operands(self) -> usize {
        self.body.pool.len() + self.body.side.as_ref().map_or(0, |side| side.wrapped.len())
    }

    /// Every [`Block::index`] is below this.
    pub fn block_bound(self) -> usize {
        self.body.blocks.bound()
    }

    /// Every [`Inst::index`] is below this.
    pub fn inst_bound(self) -> usize {
        self.body.insts.bound()
    }

    /// An instruction, to read it.
    #[inline(always)]
    #[track_caller]
    pub fn inst(self, inst: Inst) -> InstRef<'m> {
        InstRef { function: self, raw: inst.raw, data: self.inst_data(inst) }
    }

    /// The instruction whose result a value is, if any.
    #[inline(always)]
    #[track_caller]
    pub fn definition(self, value: Value) -> Option<InstRef<'m>> {
        Some(self.inst(value.as_inst()?))
    }

    #[inline(always)]
    pub(super) fn inst_at(self, raw: Ref) -> Option<InstRef<'m>> {
        self.body.insts.get(raw).map(|data| InstRef { function: self, raw, data })
    }

    /// The instructions of a block, in order.
    #[inline(always)]
    #[track_caller]
    pub fn insts(self, block: Block) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        let first = self.block_data(block).insts.first;
        self.body.insts.iter(first).map(move |(raw, data)| InstRef { function: self, raw, data })
    }

    /// The instructions of all blocks, in order.
    #[inline]
    pub fn all_insts(self) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.blocks().flat_map(move |block| self.insts(block))
    }

    /// The phis that a block begins with.
    #[inline]
    #[track_caller]
    pub fn phis(self, block: Block) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.insts(block).take_while(|inst| inst.data.code == Code::Phi)
    }

    /// A block's first instruction.
    #[inline]
    #[track_caller]
    pub fn first_inst(self, block: Block) -> Option<InstRef<'m>> {
        self.inst_at(self.block_data(block).insts.first)
    }

    /// A block's first instruction that is not a phi.
    #[doc(alias = "getFirstNonPHI")]
    #[track_caller]
    pub fn first_non_phi(self, block: Block) -> Option<InstRef<'m>> {
        self.insts(block).find(|inst| inst.data.code != Code::Phi)
    }

    /// A block's last instruction.
    #[inline]
    #[track_caller]
    pub fn last_inst(self, block: Block) -> Option<InstRef<'m>> {
        self.inst_at(self.block_data(block).insts.last)
    }

    /// A block's last instruction, if that is a terminator.
    #[inline]
    #[track_caller]
    pub fn terminator(self, block: Block) -> Option<InstRef<'m>> {
        self.last_inst(block).filter(|last| last.op().is_terminator())
    }

    /// The targets of a block's terminator, once for each edge, in the order of the operands.
    #[inline]
    #[track_caller]
    pub fn successors(self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone + use<'m> {
        let refs = self.terminator(block).map_or(&[][..], |terminator| terminator.operands().refs);
        Operands { refs, tags: self.tags() }.filter_map(Value::as_block)
    }

    /// If a block ends in a `br` to live blocks: two targets, and whether each counts. Nothing branches on how many do.
    #[inline(always)]
    pub(crate) fn branch_targets(self, block: Block) -> Option<[(Block, bool); 2]> {
        let last = self.last_inst(block).filter(|last| matches!(last.data.code, Code::Br | Code::CondBr))?;
        let refs = last.operands().refs;
        let (first, second) = (*refs.get(refs.len() / 2)?, *refs.last()?);
        let is_live = |target: Ref| target.is(RefKind::Block) && self.body.blocks.get(target).is_some();
        let is_conditional = refs.len() == 3;
        let is_plain = (refs.len() == 1) | (is_conditional & !refs[0].is(RefKind::Block));
        let target = |raw| Block { raw, tag: self.body.tag };
        (is_plain && is_live(first) && is_live(second))
            .then(|| [(target(first), true), (target(second), is_conditional)])
    }

    /// The function's `!dbg` attachment, if that is a `DISubprogram`.
    #[doc(alias = "getSubprogram")]
    pub fn subprogram(self) -> Option<Node> {
        let attached = self.global_attachment(self.id(), AttachmentKind::DBG);
        attached.filter(|&node| self.node(node).kind() == crate::ir::NodeKind::Subprogram)
    }
}

impl Deref for FunctionRef<'_> {
    type Target = Tables;

    #[inline(always)]
    fn deref(&self) -> &Tables {
        self.tables
    }
}

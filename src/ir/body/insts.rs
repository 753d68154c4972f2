//! Adding, changing and removing instructions.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Body, FunctionMut};
use crate::ir::inst::{Code, InstData};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    AttachmentKind, Attachments, Block, CallSite, Described, Error, Flags, Inst, Node, Op, OrPanic, Tables, Type,
    Typed, Value, ValueKind, ensure,
};

/// A place between instructions.
///
/// Debug records stand before an instruction. `Before` and `End` are behind the records that are there, and `After`
/// and `Start` are ahead of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Directly before this instruction.
    Before(Inst),
    /// Directly after this instruction.
    After(Inst),
    /// Ahead of all in this block, phis included.
    Start(Block),
    /// Behind all in this block.
    End(Block),
}

/// A checked [`Position`].
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub block: Ref,
    /// None at the end of the block.
    pub next: Ref,
    pub behind_records: bool,
}

type Types = SmallVec<[Type; 16]>;

#[inline(always)]
#[track_caller]
fn pack(tables: &Tables, pool: &mut Vec<Ref>, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> InstData {
    InstData::new(op, flags, tables.check_type(ty), operands.iter().map(|operand| operand.raw), pool, tables.tag)
}

impl FunctionMut<'_> {
    #[inline(always)]
    #[track_caller]
    pub(super) fn gap(&self, position: Position) -> Gap {
        if let Position::End(block) = position {
            self.view().block_data(block);
            return Gap { block: block.raw, next: Ref::NONE, behind_records: true };
        }
        let (block, next) = self.inner_gap(position);
        Gap { block, next, behind_records: matches!(position, Position::Before(_)) }
    }

    #[inline(never)]
    #[track_caller]
    fn inner_gap(&self, position: Position) -> (Ref, Ref) {
        let view = self.view();
        match position {
            Position::Before(inst) => (view.inst(inst).block().raw, inst.raw),
            Position::After(inst) => (view.inst(inst).block().raw, self.body.insts.next(inst.raw)),
            Position::Start(block) => (block.raw, view.block_data(block).insts.first),
            Position::End(block) => (block.raw, Ref::NONE),
        }
    }

    #[inline]
    #[track_caller]
    fn types_of(&self, values: &[Value]) -> Types {
        let mut types = Types::with_capacity(values.len());
        for &value in values {
            types.push(self.type_of(value));
        }
        types
    }

    /// The type that an instruction of this function would have, if it is well typed.
    #[track_caller]
    pub fn try_result_type(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Result<Type, Error> {
        let typed = Typed { values: operands, types: &self.types_of(operands) };
        self.tables.result_type_of_any(op, flags, typed, self.view().return_type())?.make(self.tables)
    }

    /// [`try_result_type`](Self::try_result_type) for callers that know the operation at compile time.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn try_fixed_result_type<const N: usize>(
        &mut self,
        op: Op,
        flags: Flags,
        operands: &[Value; N],
    ) -> Result<Type, Error> {
        let mut types = [Type::VOID; N];
        for index in 0..N {
            types[index] = self.type_of(operands[index]);
        }
        let typed = Typed { values: operands, types: &types };
        self.tables.result_type(op, flags, typed, self.view().return_type())?.make(self.tables)
    }

    /// The types of live values of this function or small constants, unless one is in the type table.
    ///
    /// This and the next two make the quick way of adding an instruction: one straight run of code, in which the
    /// compiler can drop a rule's other cases. `None` means that nothing was done, and to go the general way.
    #[inline(always)]
    pub(crate) fn scalar_types<const N: usize>(&self, values: &[Value; N]) -> Option<[Type; N]> {
        let mut types = [Type::VOID; N];
        for index in 0..N {
            types[index] = self.view().common_type_of(values[index]).builtin()?;
        }
        Some(types)
    }

    /// The result type, if the operands have [`scalar_types`](Self::scalar_types). Panics if it is ill typed.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn scalar_result_type<const N: usize>(
        &self,
        op: Op,
        flags: Flags,
        operands: &[Value; N],
    ) -> Option<Type> {
        let typed = Typed { values: operands, types: &self.scalar_types(operands)? };
        match self.tables.result_type(op, flags, typed, self.view().return_type()).or_panic() {
            Described::Known(ty) => Some(ty),
            _ => None,
        }
    }

    /// [`place`](Self::place), if that is at the end of a block and nothing else needs to hear of it.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn append_quickly(
        &mut self,
        position: Position,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        location: Option<Node>,
    ) -> Option<Inst> {
        let Position::End(block) = position else { return None };
        let (tables, body) = (&*self.tables, &mut *self.body);
        if block.tag != body.tag || body.has_bookkeeping() {
            return None;
        }
        let owner = body.blocks.get_mut(block.raw)?;
        let data = pack(tables, &mut body.pool, op, flags, ty, operands).located(location).inside(owner.label);
        Some(Inst { raw: body.insts.push(&mut owner.insts, data), tag: block.tag })
    }

    /// Adds an instruction. Panics where [`try_insert`](Self::try_insert) fails.
    #[track_caller]
    pub fn insert(&mut self, position: Position, op: Op, flags: Flags, operands: &[Value]) -> Inst {
        self.try_insert(position, op, flags, operands).or_panic()
    }

    /// Adds an instruction, if it is well typed.
    #[track_caller]
    pub fn try_insert(&mut self, position: Position, op: Op, flags: Flags, operands: &[Value]) -> Result<Inst, Error> {
        let ty = self.try_result_type(op, flags, operands)?;
        Ok(self.place_any(position, op, flags, ty, operands, None))
    }

    /// Adds an instruction with a result of type `ty`, well typed or not.
    #[track_caller]
    pub fn insert_unchecked(&mut self, position: Position, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        operands.iter().for_each(|&operand| _ = self.type_of(operand));
        self.place_any(position, op, flags, ty, operands, None)
    }

    /// [`place`](Self::place), compiled once.
    #[inline(never)]
    #[track_caller]
    pub(crate) fn place_any(
        &mut self,
        position: Position,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        location: Option<Node>,
    ) -> Inst {
        self.place(position, op, flags, ty, operands, location)
    }

    /// Adds an instruction whose operands and location are known to be of this function and module.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn place(
        &mut self,
        position: Position,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        location: Option<Node>,
    ) -> Inst {
        let data = pack(self.tables, &mut self.body.pool, op, flags, ty, operands).located(location);
        let gap = self.gap(position);
        let body = &mut *self.body;
        let owner = &mut body.blocks[gap.block];
        let raw = body.insts.insert_before(&mut owner.insts, gap.next, data.inside(owner.label));
        if body.has_bookkeeping() {
            body.note_added(raw, gap.block, gap.next, gap.behind_records);
        }
        Inst { raw, tag: self.body.tag }
    }

    /// Holds a slot for a value that a reader meets before its definition.
    #[inline]
    pub(crate) fn reserve_inst(&mut self, ty: Type) -> Inst {
        Inst { raw: self.body.insts.insert(InstData::reserved(ty.raw)), tag: self.body.tag }
    }

    /// Puts an instruction of the reserved type into a reserved slot, and that at the end of `block`.
    pub(crate) fn define_reserved(&mut self, inst: Inst, block: Block, op: Op, flags: Flags, operands: &[Value]) {
        debug_assert!(self.view().inst_data(inst).code == Code::Reserved);
        let gap = self.gap(Position::End(block));
        let ty = self.type_of(inst);
        self.body.insts[inst.raw] = pack(self.tables, &mut self.body.pool, op, flags, ty, operands);
        self.body.link_inst(inst.raw, gap);
        self.body.note_added(inst.raw, gap.block, gap.next, gap.behind_records);
    }

    /// Whether one more instruction or block would pass `limits::ARENA_LEN`. Readers ask, since that panics.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.body.insts.is_full() || self.body.blocks.is_full()
    }

    /// Moves an instruction. The debug records before it stay where they are.
    #[doc(alias = "moveBefore")]
    #[track_caller]
    pub fn move_inst(&mut self, inst: Inst, position: Position) {
        self.view().inst_data(inst);
        self.gap(position);
        if position != Position::Before(inst) && position != Position::After(inst) {
            self.body.unlink_inst(inst.raw);
            let gap = self.gap(position);
            self.body.link_inst(inst.raw, gap);
            self.body.adopt_records(inst.raw, gap);
        }
    }

    /// Erases an instruction without looking for uses. One that remains is a fault that the verifier reports.
    ///
    /// The debug records before it stay where they are.
    #[track_caller]
    pub fn erase_unchecked(&mut self, inst: Inst) {
        self.view().inst_data(inst);
        let body = &mut *self.body;
        body.drop_uses(inst.raw);
        body.unlink_inst(inst.raw);
        if let Some(side) = &mut body.side {
            side.names.remove(inst.raw);
            side.attachments.take(inst.raw.slot());
        }
        body.insts.remove(inst.raw);
    }

    /// Replaces an operand by a value of the same type. Panics if the type differs or there is no such operand.
    #[track_caller]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let (value, view) = (value.into(), self.view());
        let old = view.inst(inst).operand(index);
        if view.contains(old) {
            let (found, expected) = (view.type_of(value), view.type_of(old));
            let name = view.inst(inst).op().keyword();
            let show = |ty| view.show_type(ty);
            assert!(found == expected, "{name}: operand {index} has type {}, expected {}", show(found), show(expected));
        }
        self.set_operand_unchecked(inst, index, value);
    }

    /// Replaces an operand by a value of any type.
    #[track_caller]
    pub fn set_operand_unchecked(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let value = value.into();
        self.view().inst(inst).operand(index);
        self.type_of(value);
        self.body.set_operand(inst.raw, index, value.raw);
    }

    /// Adds an edge to a `phi`, a case to a `switch`, targets to an `indirectbr` or `catchswitch`, or clauses to a
    /// `landingpad`, if they are well typed.
    #[track_caller]
    pub fn try_add_operands(&mut self, inst: Inst, added: &[Value]) -> Result<(), Error> {
        let user = self.view().inst(inst);
        let first = user.operands().get(0).filter(|_| user.op() == Op::Switch).map(|value| self.type_of(value));
        self.check_added_operands(user.op(), first, Typed { values: added, types: &self.types_of(added) })?;
        let count = user.operands().len();
        self.body.resize_operands(inst.raw, count + added.len());
        for (offset, value) in added.iter().enumerate() {
            self.body.set_operand(inst.raw, count + offset, value.raw);
        }
        Ok(())
    }

    /// Removes some operands, such as an edge of a `phi`, and keeps the order of the rest. Panics if the range is
    /// out of bounds.
    #[track_caller]
    pub fn remove_operands_unchecked(&mut self, inst: Inst, range: Range<usize>) {
        assert!(range.start <= range.end, "the range {range:?} runs backwards");
        let later: SmallVec<[Ref; 16]> = self.view().inst(inst).operands().slice(range.end..).refs.into();
        for (offset, &operand) in later.iter().enumerate() {
            self.body.set_operand(inst.raw, range.start + offset, operand);
        }
        self.body.resize_operands(inst.raw, range.start + later.len());
    }

    /// Changes what an instruction does, and its operands, if that leaves it well typed with the type it has.
    #[track_caller]
    pub fn try_rewrite(&mut self, inst: Inst, op: Op, flags: Flags, operands: &[Value]) -> Result<(), Error> {
        let (old, new) = (self.type_of(inst), self.try_result_type(op, flags, operands)?);
        let show = |ty| self.show_type(ty);
        ensure!(old == new, "{}: the result has type {}, expected {}", op.keyword(), show(new), show(old));
        self.rewrite_unchecked(inst, op, flags, new, operands);
        Ok(())
    }

    /// Changes what an instruction does, its type and its operands. Its uses, name and metadata stay.
    #[track_caller]
    pub fn rewrite_unchecked(&mut self, inst: Inst, op: Op, flags: Flags, ty: Type, operands: &[Value]) {
        let (block, location) = (self.view().inst_data(inst).block, self.view().inst(inst).location());
        operands.iter().for_each(|&operand| _ = self.type_of(operand));
        let data = pack(self.tables, &mut self.body.pool, op, flags, ty, operands).located(location).inside(block);
        self.body.drop_uses(inst.raw);
        self.body.insts[inst.raw] = data;
        self.body.add_uses(inst.raw);
    }

    /// Changes what an instruction does, such as its alignment or call site, and keeps its operands and flags. Panics
    /// unless it stays well typed, with the type it has.
    #[track_caller]
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.set_op_and_flags(inst, op, self.view().inst(inst).flags());
    }

    /// Gives a call a site that differs from its own in attributes and convention only.
    pub(crate) fn set_call_attributes(&mut self, call: Inst, site: CallSite) {
        let op = self.view().inst(call).op().with_call_site(site);
        self.body.insts[call.raw].set_op(op, &mut self.body.pool, self.tables.tag);
    }

    /// Replaces an instruction's flags. Panics on one that it cannot have.
    #[track_caller]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.set_op_and_flags(inst, self.view().inst(inst).op(), flags);
    }

    #[track_caller]
    fn set_op_and_flags(&mut self, inst: Inst, op: Op, flags: Flags) {
        let operands: SmallVec<[Value; 16]> = self.view().inst(inst).operands().collect();
        let (old, new) = (self.type_of(inst), self.try_result_type(op, flags, &operands).or_panic());
        let show = |ty| self.show_type(ty);
        assert!(old == new, "{}: the result has type {}, expected {}", op.keyword(), show(new), show(old));
        let body = &mut *self.body;
        body.drop_uses(inst.raw);
        let data = &mut body.insts[inst.raw];
        data.set_op(op, &mut body.pool, self.tables.tag);
        data.set_flags(flags);
        body.add_uses(inst.raw);
    }

    /// Gives an instruction's result or an argument another type, whatever that does to its users. Panics on any other
    /// value.
    #[doc(alias = "mutateType")]
    #[track_caller]
    pub fn retype_unchecked(&mut self, value: impl Into<Value>, ty: Type) {
        let (value, ty) = (value.into(), self.check_type(ty));
        self.type_of(value);
        match value.kind() {
            ValueKind::Inst(inst) => self.body.insts[inst.raw].ty = ty,
            ValueKind::Arg(index) => self.body.params[index] = ty,
            _ => panic!("only an instruction or an argument can be retyped"),
        }
    }

    /// Changes the type that `ret` must give, whatever the function's own type says.
    #[track_caller]
    pub fn retype_return_unchecked(&mut self, ty: Type) {
        self.body.returns = self.check_type(ty);
    }

    /// Sets or removes an instruction's debug location.
    #[doc(alias = "setDebugLoc")]
    #[inline]
    #[track_caller]
    pub fn set_location(&mut self, inst: Inst, location: Option<Node>) {
        self.view().inst_data(inst);
        self.body.insts[inst.raw].location = self.check_optional_node(location);
    }

    /// Replaces all of an instruction's metadata but the location.
    #[inline]
    #[track_caller]
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        self.view().inst_data(inst);
        if attachments.entry(self.tables.tag).is_some() || self.body.side.is_some() {
            self.body.side_mut().attachments.set(inst.raw.slot(), attachments.id);
        }
    }

    /// Sets or removes an instruction's metadata of one kind.
    #[doc(alias = "setMetadata")]
    #[track_caller]
    pub fn set_attachment(&mut self, inst: Inst, kind: AttachmentKind, node: Option<Node>) {
        if kind == AttachmentKind::DBG {
            return self.set_location(inst, node);
        }
        let old = self.view().inst(inst).attachments();
        let new = self.with_attachment(old, kind, node);
        self.set_attachments(inst, new);
    }
}

impl Body {
    /// Whether adding an instruction takes more than linking it.
    #[inline(always)]
    fn has_bookkeeping(&mut self) -> bool {
        self.side.as_ref().is_some_and(|side| !side.records.is_empty()) || self.uses.get_mut().is_some()
    }

    #[inline(never)]
    fn note_added(&mut self, inst: Ref, block: Ref, next: Ref, behind_records: bool) {
        self.adopt_records(inst, Gap { block, next, behind_records });
        self.add_uses(inst);
    }

    #[inline(always)]
    fn link_inst(&mut self, inst: Ref, gap: Gap) {
        debug_assert!(inst.is(RefKind::Inst));
        let owner = &mut self.blocks[gap.block];
        self.insts[inst].block = owner.label;
        self.insts.link(&mut owner.insts, inst, gap.next);
    }

    fn unlink_inst(&mut self, inst: Ref) {
        let (block, next) = (self.block_of(&self.insts[inst]), self.insts.next(inst));
        self.pass_records_on(inst, Gap { block, next, behind_records: false });
        self.insts.unlink(&mut self.blocks[block].insts, inst);
    }
}

//! Taking operands from a record, and adding the instruction that has them.

use super::BodyReader;
use crate::bitcode::read::expressions::expect_type;
use crate::bitcode::read::stream::Words;
use crate::bitcode::read::types::Origin;
use crate::bitcode::read::values::Operand;
use crate::bitcode::read::{numbered, undefined};
use crate::ir::{Block, Error, Flags, Inst, Op, Position, Type, Typed, Value, ensure, invalid, limits};

/// Any number of operands.
#[derive(Clone, Default)]
pub struct List {
    pub values: Vec<Value>,
    pub types: Vec<Type>,
}

impl List {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.values.clear();
        self.types.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, operand: Operand) {
        self.values.push(operand.value);
        self.types.push(operand.ty);
    }
}

impl BodyReader<'_> {
    /// The number of the value that lies this far before the next one. Later ones are reached by wrapping at 32 bits.
    #[inline(always)]
    pub(super) fn relative(&self, distance: u64) -> usize {
        (self.ids.values.len() as u32).wrapping_sub(distance as u32) as usize
    }

    /// A value that its record follows with a type if it comes later.
    #[inline(always)]
    pub(super) fn typed(&mut self, words: &mut Words<'_>) -> Result<Operand, Error> {
        let id = self.relative(words.next()?);
        match self.ids.values.get(id) {
            Some(operand) if operand.expression().is_none() => Ok(*operand),
            Some(_) => self.expanded(id, None),
            None => {
                let type_id = words.next()?;
                Ok(Operand { origin: Origin::of(type_id), ..self.early(id, self.ids.types.get(type_id)?)? })
            }
        }
    }

    /// A value whose record gives no type, since it must have this one.
    #[inline(always)]
    pub(super) fn of_type(&mut self, words: &mut Words<'_>, ty: Type) -> Result<Operand, Error> {
        self.value(self.relative(words.next()?), ty)
    }

    /// The value with this number, which has type `ty` if it comes later.
    #[inline(always)]
    pub(super) fn value(&mut self, id: usize, ty: Type) -> Result<Operand, Error> {
        match self.ids.values.get(id) {
            Some(operand) if operand.expression().is_none() => Ok(*operand),
            Some(_) => self.expanded(id, None),
            None => self.early(id, ty),
        }
    }

    /// A value whose record is still to come.
    #[inline(never)]
    fn early(&mut self, id: usize, ty: Type) -> Result<Operand, Error> {
        if id as u64 >= self.ids.scratch.value_bound {
            return Err(undefined("value", id as u64));
        }
        let place = id - self.ids.scratch.first_local;
        if let Some(inst) = self.ids.scratch.early.get(place) {
            return expect_type(&self.body, self.body.type_of(inst), ty).map(|()| Operand::plain(inst, ty));
        }
        let is_result = ty.is_first_class() && ty != Type::LABEL && ty != Type::METADATA;
        ensure!(is_result, "value {id} cannot have type {}", self.body.show_type(ty));
        self.expect_room()?;
        let inst = self.body.reserve_inst(ty);
        self.ids.scratch.early.set(place, Some(inst));
        self.ids.scratch.early_count += 1;
        Ok(Operand::plain(inst, ty))
    }

    #[inline(always)]
    pub(super) fn block(&self, number: u64) -> Result<Block, Error> {
        numbered(&self.ids.scratch.blocks, number, "block").copied()
    }

    #[inline(always)]
    pub(super) fn target(&self, number: u64) -> Result<Operand, Error> {
        Ok(Operand::plain(self.block(number)?, Type::LABEL))
    }

    #[inline(always)]
    pub(super) fn current_block(&self) -> Result<Block, Error> {
        let block = self.ids.scratch.blocks.get(self.ids.scratch.current).copied();
        block.ok_or_else(|| invalid!("an instruction is in no block"))
    }

    #[inline(always)]
    pub(super) fn last_inst(&self) -> Result<Inst, Error> {
        self.ids.scratch.insts.last().copied().ok_or_else(|| invalid!("debug information is for no instruction"))
    }

    /// A type that the record names.
    #[inline(always)]
    pub(super) fn named_type(&self, words: &mut Words<'_>) -> Result<(Type, Origin), Error> {
        let id = words.next()?;
        Ok((self.ids.types.get(id)?, Origin::of(id)))
    }

    #[inline(always)]
    pub(super) fn expect_room(&self) -> Result<(), Error> {
        ensure!(!self.body.is_full(), "a function has more than {} instructions or blocks", limits::ARENA_LEN);
        Ok(())
    }

    /// Adds an operand to those for [`add_listed`](Self::add_listed).
    #[inline(always)]
    pub(super) fn list(&mut self, operand: Operand) {
        self.ids.scratch.list.push(operand);
    }

    /// Lists all the values that are left in the record.
    #[inline(always)]
    pub(super) fn list_typed(&mut self, words: &mut Words<'_>) -> Result<(), Error> {
        while !words.is_empty() {
            let operand = self.typed(words)?;
            self.list(operand);
        }
        Ok(())
    }

    pub(super) fn list_targets(&mut self, numbers: &[u64]) -> Result<(), Error> {
        numbers.iter().try_for_each(|&number| self.target(number).map(|target| self.list(target)))
    }

    /// Adds the record's instruction. Only the typing rule of `op` is compiled in, so this is for the common ones.
    #[inline(always)]
    pub(super) fn add<const N: usize>(
        &mut self,
        op: Op,
        flags: Flags,
        operands: [Operand; N],
        origin: Origin,
    ) -> Result<(), Error> {
        let (mut values, mut types) = ([Value::NULL; N], [Type::VOID; N]);
        for index in 0..N {
            (values[index], types[index]) = (operands[index].value, operands[index].ty);
        }
        self.add_typed(op, flags, Typed { values: &values, types: &types }, origin)
    }

    /// As [`add`](Self::add), with the operands that have been listed.
    #[inline(always)]
    pub(super) fn add_listed(&mut self, op: Op, flags: Flags, origin: Origin) -> Result<(), Error> {
        let list = std::mem::take(&mut self.ids.scratch.list);
        let result = self.add_typed(op, flags, Typed { values: &list.values, types: &list.types }, origin);
        self.ids.scratch.list = list;
        self.ids.scratch.list.clear();
        result
    }

    /// [`add_listed`](Self::add_listed), compiled once. `last` follows the operands that have been listed.
    #[inline(never)]
    pub(super) fn add_any(&mut self, op: Op, flags: Flags, last: &[Operand], origin: Origin) -> Result<(), Error> {
        last.iter().for_each(|&operand| self.list(operand));
        self.add_listed(op, flags, origin)
    }

    #[inline(always)]
    fn add_typed(&mut self, op: Op, flags: Flags, operands: Typed<'_>, origin: Origin) -> Result<(), Error> {
        let block = self.current_block()?;
        let ty = self.body.result_type(op, flags, operands, self.body.view().return_type())?.make(&mut self.body)?;
        let (scratch, has_value) = (&mut self.ids.scratch, !ty.is_void());
        let inst = match scratch.early.get(self.ids.values.len() - scratch.first_local).filter(|_| has_value) {
            Some(inst) => self.define_early(inst, block, op, flags, ty, operands.values).map(|()| inst)?,
            None => {
                self.expect_room()?;
                self.body.place(Position::End(block), op, flags, ty, operands.values, None)
            }
        };
        self.ids.scratch.insts.push(inst);
        self.ids.scratch.current += usize::from(op.is_terminator());
        if has_value {
            self.ids.values.push(Operand { value: inst.into(), ty, origin });
        }
        Ok(())
    }

    #[inline(never)]
    fn define_early(
        &mut self,
        inst: Inst,
        block: Block,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
    ) -> Result<(), Error> {
        expect_type(&self.body, ty, self.body.type_of(inst))?;
        self.body.define_reserved(inst, block, op, flags, operands);
        self.ids.scratch.early.take(self.ids.values.len() - self.ids.scratch.first_local);
        self.ids.scratch.early_count -= 1;
        Ok(())
    }
}

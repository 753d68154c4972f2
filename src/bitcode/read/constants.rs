//! The records of constants.

use super::decode::{binary_op, comparison, flags, read_range, unary_op, wide_int};
use super::expressions::Recipe;
use super::stream::{Extent, Words, unknown_record};
use super::types::Origin;
use super::values::Operand;
use super::{Numbering, Reader, known};
use crate::bitcode::codes::{constant, decode_signed};
use crate::ir::{
    AsmFlags, BodyState, CastOp, Constant, Error, Flags, FloatKind, Global, InlineAsm, Module, Op, Type, Value, ensure,
    invalid, limits,
};

struct ConstantReader<'a> {
    module: &'a mut Module,
    ids: &'a mut Numbering,
    /// The type of the constants that follow.
    ty: Type,
    origin: Origin,
    bytes: Vec<u8>,
}

impl Reader<'_> {
    pub(super) fn read_constants(&mut self, extent: Extent) -> Result<(), Error> {
        let first = self.ids.expressions.len();
        let (module, ids) = (&mut *self.module, &mut *self.ids);
        let mut reader = ConstantReader { module, ids, ty: Type::I32, origin: Origin::UNKNOWN, bytes: Vec::new() };
        let mut allowance = super::Allowance::default();
        self.stream.enter(extent);
        while let Some(code) = self.stream.next_record(&mut self.record)? {
            let mut words = self.record.words();
            // A long record is one constant, whose bytes are checked when they are known.
            allowance.spend(reader.module, words.len().min(limits::ABBREVIATED_OPERANDS))?;
            if code == constant::SET_TYPE {
                let id = words.next()?;
                (reader.ty, reader.origin) = (reader.ids.types.get(id)?, Origin::of(id));
            } else if let Some(value) = reader.leaf(code, &mut words)? {
                reader.ids.values.push(Operand { value, ty: reader.ty, origin: reader.origin });
            } else {
                let recipe = reader.recipe(code, &mut words)?;
                let Numbering { expressions, values, .. } = reader.ids;
                let expression = expressions.add(recipe, values.len(), self.stream.place)?;
                values.push(Operand::unmade(expression, reader.ty, reader.origin));
            }
            words.end()?;
        }
        self.ids.expressions.make_constants(first, self.module, &mut self.ids.values, &mut self.stream.place)
    }
}

impl ConstantReader<'_> {
    /// A constant that has no operands, or only a global. `None` for other records.
    #[inline]
    fn leaf(&mut self, code: u32, words: &mut Words<'_>) -> Result<Option<Value>, Error> {
        let ty = self.ty;
        let constant = match code {
            constant::INT if ty.is_int() => return Ok(Some(self.module.const_int(ty, decode_signed(words.next()?)))),
            constant::INT | constant::WIDE_INT | constant::FLOAT => return self.number(code, words).map(Some),
            constant::NULL => Constant::Null,
            constant::UNDEF => Constant::Undef,
            constant::POISON => Constant::Poison,
            constant::STRING | constant::C_STRING => {
                words.text_in(&mut self.bytes)?;
                self.bytes.extend((code == constant::C_STRING).then_some(0));
                self.module.check_room(0, self.bytes.len())?;
                Constant::Data(&self.bytes)
            }
            constant::DATA => {
                let bits = self.module.member_type(ty, 0).and_then(Type::scalar_bits).unwrap_or(0).min(64);
                self.bytes.clear();
                for element in words.rest() {
                    self.bytes.extend_from_slice(&element.to_le_bytes()[..bits as usize / 8]);
                }
                self.module.check_room(0, self.bytes.len())?;
                Constant::Data(&self.bytes)
            }
            constant::BLOCK_ADDRESS => self.block_address(words)?,
            constant::DSO_LOCAL_EQUIVALENT => Constant::DsoLocalEquivalent(self.global(words)?),
            constant::NO_CFI => Constant::NoCfi(self.global(words)?),
            constant::INLINE_ASM | constant::OLD_INLINE_ASM | constant::OLDER_INLINE_ASM => {
                return self.inline_asm(code, words).map(Some);
            }
            _ => return Ok(None),
        };
        self.module.try_constant(ty, constant).map(Some)
    }

    /// An integer or a floating-point number, or a vector with it in every lane.
    fn number(&mut self, code: u32, words: &mut Words<'_>) -> Result<Value, Error> {
        let ty = self.module.scalar_type(self.ty);
        let scalar = match code {
            constant::INT => self.module.try_constant(ty, Constant::Int(decode_signed(words.next()?)))?,
            constant::WIDE_INT => wide_int(self.module, ty, words.rest())?,
            _ => {
                let first = u128::from(words.next()?);
                let bits = match ty.float_kind() {
                    Some(FloatKind::X86Fp80) => first << 16 | u128::from(words.next()? & 0xffff),
                    Some(FloatKind::Fp128 | FloatKind::PpcFp128) => u128::from(words.next()?) << 64 | first,
                    _ => first,
                };
                self.module.try_constant(ty, Constant::Float(bits))?
            }
        };
        if self.ty.is_vector() {
            // A splat is stored lane by lane, so few bits can make much.
            self.module.check_room(0, 0)?;
        }
        self.module.try_const_splat(self.ty, scalar)
    }

    fn global(&self, words: &mut Words<'_>) -> Result<Global, Error> {
        let [_, id] = words.take()?;
        self.ids.values.global(id)
    }

    /// A body that is still to be read gets its blocks, up to this one, ahead of time.
    fn block_address(&mut self, words: &mut Words<'_>) -> Result<Constant<'static>, Error> {
        let (function, number) = (self.module.as_function(self.global(words)?), words.next()?);
        let stored = function.and_then(|function| Some((function, self.ids.bodies.get(&function)?)));
        let (function, stored) = stored.ok_or_else(|| invalid!("a blockaddress must name a defined function"))?;
        let no_block = || invalid!("a blockaddress names block {number}, which its function does not have");
        if number >= stored.most_blocks() {
            return Err(no_block());
        }
        if self.module.body_state(function) == BodyState::Declaration {
            self.module.add_unloaded_body(function);
        }
        let is_unloaded = self.module.body_state(function) == BodyState::Unloaded;
        let mut body = self.module.body_mut_in_any_state(function);
        while is_unloaded && body.view().block_count() as u64 <= number {
            body.add_block();
        }
        Ok(Constant::BlockAddress(function, body.nth_added_block(number as usize).ok_or_else(no_block)?))
    }

    fn inline_asm(&mut self, code: u32, words: &mut Words<'_>) -> Result<Value, Error> {
        let types = &self.ids.types;
        let ty = if code == constant::INLINE_ASM { types.get(words.next()?) } else { types.pointee(self.origin) }?;
        ensure!(ty.is_function(), "inline assembly needs a function type");
        let flags = known("inline assembly flags", words.next()?, |bits| AsmFlags::from_bits(bits.try_into().ok()?))?;
        let mut counted_text = || words.next().and_then(|len| words.run(len)?.text());
        let (text, constraints) = (counted_text()?, counted_text()?);
        let asm = InlineAsm { ty, text: &text, constraints: &constraints, flags };
        self.module.try_constant(self.ty, Constant::InlineAsm(asm))
    }

    /// How to make a constant from its operands, whose numbers are handed to the table of expressions.
    fn recipe(&mut self, code: u32, words: &mut Words<'_>) -> Result<Recipe, Error> {
        let mut operands = |ids: &[u64]| self.ids.expressions.add_operands(ids);
        let op = match code {
            constant::AGGREGATE => return operands(words.rest()).map(|()| Recipe::Aggregate),
            constant::OLD_PTR_AUTH => return operands(&words.take::<4>()?).map(|()| Recipe::PtrAuth),
            constant::PTR_AUTH => return operands(&words.take::<5>()?).map(|()| Recipe::PtrAuth),
            constant::GEP
            | constant::IN_RANGE_GEP
            | constant::OLD_GEP
            | constant::OLD_INBOUNDS_GEP
            | constant::OLD_IN_RANGE_GEP => {
                return self.gep(code, words);
            }
            constant::UNARY => {
                let op = unary_op(words.next()?)?;
                operands(&words.take::<1>()?).map(|()| op)?
            }
            constant::BINARY => {
                let [opcode, left, right] = words.take()?;
                operands(&[left, right])?;
                let op = binary_op(self.module, opcode, self.ty)?;
                return Ok(Recipe::Op { op, flags: flags(op, words.or_zero())?, in_range: None });
            }
            constant::CAST => {
                let [opcode, _, value] = words.take()?;
                operands(&[value])?;
                Op::Cast(known("cast", opcode, CastOp::from_code)?, self.ty)
            }
            constant::SELECT => operands(&words.take::<3>()?).map(|()| Op::Select)?,
            constant::EXTRACT_ELEMENT => {
                let [_, vector, _, index] = words.take()?;
                operands(&[vector, index]).map(|()| Op::ExtractElement)?
            }
            constant::INSERT_ELEMENT => {
                let [vector, element, _, index] = words.take()?;
                operands(&[vector, element, index]).map(|()| Op::InsertElement)?
            }
            constant::SHUFFLE => operands(&words.take::<3>()?).map(|()| Op::ShuffleVector)?,
            constant::RESIZING_SHUFFLE => operands(&words.take::<4>()?[1..]).map(|()| Op::ShuffleVector)?,
            constant::COMPARE => {
                let [_, left, right, predicate] = words.take()?;
                operands(&[left, right])?;
                comparison(predicate)?
            }
            _ => return Err(unknown_record(code)),
        };
        Ok(Recipe::Op { op, flags: Flags::empty(), in_range: None })
    }

    fn gep(&mut self, code: u32, words: &mut Words<'_>) -> Result<Recipe, Error> {
        let op = Op::Gep(self.ids.types.get(words.next()?)?);
        let flag_bits = match code {
            constant::OLD_GEP => 0,
            constant::OLD_INBOUNDS_GEP => 1,
            // The other bits named the index that was `inrange`, a promise that LLVM no longer keeps in this form.
            constant::OLD_IN_RANGE_GEP => words.next()? & 1,
            _ => words.next()?,
        };
        let in_range = (code == constant::IN_RANGE_GEP).then(|| read_range(words, self.module)).transpose()?;
        for &[_, id] in words.pairs()? {
            self.ids.expressions.add_operands(&[id])?;
        }
        Ok(Recipe::Op { op, flags: flags(op, flag_bits)?, in_range })
    }
}

//! Instructions that compute a value from others.

use super::BodyReader;
use crate::bitcode::codes::{decode_signed, function};
use crate::bitcode::read::decode::{binary_op, comparison, flags, is_bitcast_between_spaces, unary_op};
use crate::bitcode::read::known;
use crate::bitcode::read::stream::{Words, unknown_record};
use crate::bitcode::read::types::Origin;
use crate::bitcode::read::values::Operand;
use crate::ir::{CastOp, Error, Flags, Op, Position, Type};

/// The flags that end a record, unless there are none.
#[inline(always)]
fn final_flags(op: Op, mut words: Words<'_>) -> Result<Flags, Error> {
    let flags = flags(op, words.or_zero())?;
    words.end().map(|()| flags)
}

impl BodyReader<'_> {
    #[inline(never)]
    pub(super) fn binary(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let left = self.typed(&mut words)?;
        let right = self.of_type(&mut words, left.ty)?;
        let op = binary_op(&self.body, words.next()?, left.ty)?;
        self.add(op, final_flags(op, words)?, [left, right], Origin::UNKNOWN)
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let value = self.typed(&mut words)?;
        let (ty, origin) = self.named_type(&mut words)?;
        let op = Op::Cast(known("cast", words.next()?, CastOp::from_code)?, ty);
        let flags = final_flags(op, words)?;
        if is_bitcast_between_spaces(op, value.ty) {
            return self.cast_by_way_of_integer(value, ty, origin);
        }
        self.add(op, flags, [value], origin)
    }

    /// The file has no number for the first of the two instructions.
    #[cold]
    fn cast_by_way_of_integer(&mut self, pointer: Operand, ty: Type, origin: Origin) -> Result<(), Error> {
        let (end, op) = (Position::End(self.current_block()?), Op::Cast(CastOp::PtrToInt, Type::I64));
        self.expect_room()?;
        let bits = self.body.place(end, op, Flags::empty(), Type::I64, &[pointer.value], None);
        self.add_any(Op::Cast(CastOp::IntToPtr, ty), Flags::empty(), &[Operand::plain(bits, Type::I64)], origin)
    }

    #[inline(never)]
    pub(super) fn compare(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let left = self.typed(&mut words)?;
        let right = self.of_type(&mut words, left.ty)?;
        let op = comparison(words.next()?)?;
        self.add(op, final_flags(op, words)?, [left, right], Origin::UNKNOWN)
    }

    pub(super) fn select(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let yes = self.typed(&mut words)?;
        let no = self.of_type(&mut words, yes.ty)?;
        let condition = self.typed(&mut words)?;
        self.add_any(Op::Select, final_flags(Op::Select, words)?, &[condition, yes, no], yes.origin)
    }

    #[inline(never)]
    pub(super) fn phi(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let (ty, origin) = self.named_type(&mut words)?;
        let (edges, flag_bits) = words.rest().as_chunks();
        for (position, &[distance, block]) in edges.iter().enumerate() {
            let (id, block) = (self.relative(decode_signed(distance) as u64), self.block(block)?);
            let is_expression = self.ids.values.get(id).is_some_and(|value| value.expression().is_some());
            if is_expression || self.ids.scratch.expansion.has_edge_blocks() {
                self.list_edges_with_expressions(&edges[position..], ty)?;
                break;
            }
            let value = self.value(id, ty)?;
            self.list(value);
            self.list(Operand::plain(block, Type::LABEL));
        }
        self.add_listed(Op::Phi(ty), final_flags(Op::Phi(ty), Words(flag_bits))?, origin)
    }

    /// `extractvalue` and `insertvalue`.
    pub(super) fn member(&mut self, code: u32, mut words: Words<'_>) -> Result<(), Error> {
        let aggregate = self.typed(&mut words)?;
        self.list(aggregate);
        if code == function::INSERT_VALUE {
            let member = self.typed(&mut words)?;
            self.list(member);
        }
        let mut reached = aggregate.origin;
        for &index in words.rest() {
            reached = self.ids.types.member(reached, index);
            let index =
                self.body.const_int(Type::I32, known("index", index, |index| u32::try_from(index).ok())?.into());
            self.list(Operand::plain(index, Type::I32));
        }
        let (op, origin) = if code == function::INSERT_VALUE {
            (Op::InsertValue, aggregate.origin)
        } else {
            (Op::ExtractValue, reached)
        };
        self.add_any(op, Flags::empty(), &[], origin)
    }

    /// The instructions that have little but their operands. Any other code is unknown.
    pub(super) fn plain(&mut self, code: u32, mut words: Words<'_>) -> Result<(), Error> {
        let (op, origin) = match code {
            function::UNREACHABLE => (Op::Unreachable, Origin::UNKNOWN),
            function::RESUME => (Op::Resume, self.list_one(&mut words)?.origin),
            function::FREEZE => (Op::Freeze, self.list_one(&mut words)?.origin),
            function::UNARY => {
                self.list_one(&mut words)?;
                (unary_op(words.next()?)?, Origin::UNKNOWN)
            }
            function::VA_ARG => {
                let list_type = self.named_type(&mut words)?.0;
                self.list_of_type(&mut words, list_type)?;
                let (ty, origin) = self.named_type(&mut words)?;
                (Op::VaArg(ty), origin)
            }
            function::EXTRACT_ELEMENT => {
                let vector = self.list_one(&mut words)?;
                self.list_one(&mut words)?;
                (Op::ExtractElement, self.ids.types.member(vector.origin, 0))
            }
            function::INSERT_ELEMENT | function::SHUFFLE => {
                let vector = self.list_one(&mut words)?;
                let (op, second) = match code {
                    function::SHUFFLE => (Op::ShuffleVector, vector.ty),
                    _ => (Op::InsertElement, self.body.scalar_type(vector.ty)),
                };
                self.list_of_type(&mut words, second)?;
                self.list_one(&mut words)?;
                (op, vector.origin)
            }
            _ => return Err(unknown_record(code)),
        };
        self.add_any(op, final_flags(op, words)?, &[], origin)
    }

    /// Lists the next value, which is [`typed`](Self::typed).
    pub(super) fn list_one(&mut self, words: &mut Words<'_>) -> Result<Operand, Error> {
        self.typed(words).inspect(|&operand| self.list(operand))
    }

    pub(super) fn list_of_type(&mut self, words: &mut Words<'_>, ty: Type) -> Result<(), Error> {
        self.of_type(words, ty).map(|operand| self.list(operand))
    }
}

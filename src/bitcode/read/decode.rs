//! What operands stand for that records of several blocks have.

use smallvec::SmallVec;

use super::known;
use super::stream::Words;
use crate::bitcode::codes::{decode_align, decode_flags, decode_signed};
use crate::ir::{
    AddressSpace, Align, BinaryOp, CastOp, Constant, Error, Flags, FloatPredicate, IntPredicate, Op, Tables, Type,
    Value, invalid,
};

#[inline(always)]
pub fn align(word: u64) -> Result<Option<Align>, Error> {
    known("alignment", word, decode_align)
}

pub fn address_space(number: u64) -> Result<AddressSpace, Error> {
    AddressSpace::try_new(number).ok_or_else(|| invalid!("address space {number} has more than 24 bits"))
}

pub fn unary_op(code: u64) -> Result<Op, Error> {
    known("unary operation", code, |code| (code == 0).then_some(Op::FNeg))
}

/// The operation that `code` means for operands of this type.
#[inline(always)]
pub fn binary_op(tables: &Tables, code: u64, ty: Type) -> Result<Op, Error> {
    let first = if tables.scalar_type(ty).is_float() { BinaryOp::FLOAT_CODES } else { 0 };
    known("binary operation", code, |code| BinaryOp::from_code(code.checked_add(first)?).map(Op::Binary))
}

#[inline(always)]
pub fn comparison(predicate: u64) -> Result<Op, Error> {
    known("predicate", predicate, |code| {
        IntPredicate::from_code(code).map(Op::ICmp).or_else(|| FloatPredicate::from_code(code).map(Op::FCmp))
    })
}

#[inline(always)]
pub fn flags(op: Op, bits: u64) -> Result<Flags, Error> {
    if bits == 0 { Ok(Flags::empty()) } else { known("flags", bits, |bits| decode_flags(op, bits)) }
}

/// An integer from the words of its unsigned value.
pub fn wide_int(tables: &mut Tables, ty: Type, words: &[u64]) -> Result<Value, Error> {
    let bytes = words.iter().flat_map(|&word| decode_signed(word).to_le_bytes());
    tables.try_constant(ty, Constant::WideInt(&bytes.chain([0]).collect::<SmallVec<[u8; 40]>>()))
}

pub fn int_type(width: u64) -> Result<Type, Error> {
    known("integer width", width, Type::try_int)
}

/// A width, then the bounds of a range of integers of that width.
pub fn read_range(words: &mut Words<'_>, tables: &mut Tables) -> Result<[Value; 2], Error> {
    let width = words.next()?;
    let ty = int_type(width)?;
    if width <= 64 {
        return Ok(words.take()?.map(|bound| tables.const_int(ty, decode_signed(bound))));
    }
    let counts = words.next()?;
    let mut bound = |count: u64| wide_int(tables, ty, words.run(count)?.0);
    Ok([bound(counts & 0xffff_ffff)?, bound(counts >> 32)?])
}

/// No such cast is valid, but clang has written them for AVR and GPUs. It is read as two casts, by way of `i64`.
#[inline(always)]
pub fn is_bitcast_between_spaces(op: Op, from: Type) -> bool {
    matches!(op, Op::Cast(CastOp::BitCast, to) if to != from && to.is_pointer() && from.is_pointer())
}

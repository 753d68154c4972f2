//! Integer arithmetic at any width. Up to 64 bits it allocates nothing.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};

use num_bigint::BigInt;

use crate::ir::{BinaryOp, Constant, Tables, Type, Value};

/// A signed integer with room for the product of two constants.
pub(super) trait Exact:
    Clone
    + Ord
    + From<i64>
    + TryInto<u32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// The signed value of an integer constant.
    fn read(tables: &Tables, value: Value) -> Option<Self>;

    /// The constant with its low bits.
    fn write(self, tables: &mut Tables, ty: Type) -> Option<Value>;

    /// The same `width` bits, read as unsigned.
    fn unsigned(self, width: u32) -> Self {
        if self < 0.into() { self + (Self::from(1) << width) } else { self }
    }
}

impl Exact for i128 {
    fn read(tables: &Tables, value: Value) -> Option<Self> {
        tables.as_i64(value).map(Self::from)
    }

    fn write(self, tables: &mut Tables, ty: Type) -> Option<Value> {
        tables.try_constant(ty, Constant::WideInt(&self.to_le_bytes())).ok()
    }
}

impl Exact for BigInt {
    fn read(tables: &Tables, value: Value) -> Option<Self> {
        match tables.constant(value)? {
            Constant::Int(number) => Some(number.into()),
            Constant::WideInt(bytes) => Some(Self::from_signed_bytes_le(bytes)),
            _ => None,
        }
    }

    fn write(self, tables: &mut Tables, ty: Type) -> Option<Value> {
        tables.try_constant(ty, Constant::WideInt(&self.to_signed_bytes_le())).ok()
    }
}

/// Calls a function that is generic over [`Exact`], with the type that suits the width.
macro_rules! at_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        if $width <= 64 { $function::<i128>($($argument),*) } else { $function::<BigInt>($($argument),*) }
    };
}

/// The result, or `None` for poison.
fn arithmetic<N: Exact>(op: BinaryOp, left: N, right: N, width: u32) -> Option<N> {
    use BinaryOp::*;
    let overflows = || right == (-1).into() && left == N::from(-1) << (width - 1);
    let amount = |right: N| right.try_into().ok().filter(|&amount| amount < width);
    Some(match op {
        UDiv | SDiv | URem | SRem if right == 0.into() => return None,
        SDiv | SRem if overflows() => return None,
        Add => left + right,
        Sub => left - right,
        Mul => left * right,
        UDiv => left.unsigned(width) / right.unsigned(width),
        URem => left.unsigned(width) % right.unsigned(width),
        SDiv => left / right,
        SRem => left % right,
        Shl => left << amount(right)?,
        LShr => left.unsigned(width) >> amount(right)?,
        AShr => left >> amount(right)?,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

impl Tables {
    /// `None` unless both are plain integers.
    pub(super) fn int_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        fn apply<N: Exact>(tables: &mut Tables, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
            let ty = tables.type_of(left);
            match arithmetic(op, N::read(tables, left)?, N::read(tables, right)?, ty.int_width()?) {
                Some(result) => result.write(tables, ty),
                None => Some(tables.const_poison(ty)),
            }
        }
        at_width!(self.type_of(left).int_width()?, apply(self, op, left, right))
    }

    /// `None` unless both are plain integers.
    pub(super) fn int_order(&self, left: Value, right: Value, signed: bool) -> Option<Ordering> {
        fn order<N: Exact>(tables: &Tables, left: Value, right: Value, signed: bool) -> Option<Ordering> {
            let (left, right) = (N::read(tables, left)?, N::read(tables, right)?);
            let reversed = !signed && (left < 0.into()) != (right < 0.into());
            Some(if reversed { right.cmp(&left) } else { left.cmp(&right) })
        }
        at_width!(self.type_of(left).int_width()?, order(self, left, right, signed))
    }

    /// A plain integer, cut or extended.
    pub(super) fn int_resized(&mut self, value: Value, to: Type, signed: bool) -> Option<Value> {
        fn resize<N: Exact>(tables: &mut Tables, value: Value, to: Type, signed: bool) -> Option<Value> {
            let (number, width) = (N::read(tables, value)?, tables.type_of(value).int_width()?);
            (if signed { number } else { number.unsigned(width) }).write(tables, to)
        }
        at_width!(self.type_of(value).int_width()?, resize(self, value, to, signed))
    }
}

//! Folding conversions.

use num_bigint::BigInt;

use super::int::Exact;
use crate::ir::CastOp::{self, *};
use crate::ir::{Constant, Flags, Lanes, Op, Tables, Type, Value};

/// The one cast that does the work of two, whatever the width of pointers.
fn combined(first: CastOp, second: CastOp, [from, between, to]: [Type; 3]) -> Option<CastOp> {
    let reshapes = |op, from: Type, to: Type| op == BitCast && from.is_vector() != to.is_vector();
    match (first, second) {
        (BitCast, BitCast) => Some(BitCast),
        _ if reshapes(first, from, between) || reshapes(second, between, to) => None,
        (Trunc | PtrToInt, Trunc) | (IntToPtr | AddrSpaceCast, BitCast) => Some(first),
        (Trunc | PtrToInt | PtrToAddr, BitCast) => (!from.is_vector() && to.is_int()).then_some(first),
        (BitCast, Trunc | ZExt | SExt | UiToFp | SiToFp | IntToPtr) => from.is_int().then_some(second),
        (BitCast, PtrToInt | PtrToAddr | AddrSpaceCast) => Some(second),
        (AddrSpaceCast, AddrSpaceCast) => Some(if from == to { BitCast } else { AddrSpaceCast }),
        _ => None,
    }
}

impl Tables {
    pub(super) fn fold_cast(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        self.simplify_cast(op, value, to).or_else(|| self.unfolded(Op::Cast(op, to), Flags::empty(), &[value]))
    }

    fn simplify_cast(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let from = self.type_of(value);
        match self.constant(value)? {
            _ if from == to => return Some(value),
            Constant::Poison => return self.try_constant(to, Constant::Poison).ok(),
            // These cannot give every value of the type.
            Constant::Undef if matches!(op, ZExt | SExt | UiToFp | SiToFp) => return Some(self.const_zero(to)),
            Constant::Undef => return self.try_constant(to, Constant::Undef).ok(),
            _ if self.is_zero(value) && op != AddrSpaceCast && to != Type::X86_AMX => {
                return self.try_constant(to, Constant::Null).ok();
            }
            Constant::Expr(inner) => {
                if let (Op::Cast(first, _), &[source]) = (inner.op, inner.operands)
                    && let Some(both) = combined(first, op, [self.type_of(source), from, to])
                {
                    return self.fold_cast(both, source, to);
                }
            }
            _ => {}
        }
        if from.is_vector() && self.lanes(from) == self.lanes(to) {
            let element = self.scalar_type(to);
            return self.lanewise(to, [value], |tables, [lane]| tables.fold_cast(op, lane, element));
        }
        match op {
            Trunc | ZExt | SExt => self.int_resized(value, to, op != ZExt),
            FpTrunc | FpExt => self.float_resized(value, to),
            FpToUi | FpToSi => self.float_to_int(value, to, op == FpToSi),
            UiToFp | SiToFp => self.int_to_float(value, to, op == SiToFp),
            BitCast => self.simplify_bitcast(value, from, to),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => None,
        }
    }

    /// What depends on byte order stays: casts between vectors of different lengths, and those of `ppc_fp128`.
    fn simplify_bitcast(&mut self, value: Value, from: Type, to: Type) -> Option<Value> {
        if self.is_all_ones(value) {
            let element = self.scalar_type(to);
            let ones = if element.is_int() { Constant::Int(-1) } else { Constant::Float(u128::MAX) };
            let ones = self.try_constant(element, ones).ok()?;
            return self.splat(to, ones);
        }
        let float = self.float_parts(value);
        if to.is_vector() && (float.is_some() || self.is_plain_int(value)) {
            let single = self.try_vector_type(from, Lanes::fixed(1)).ok()?;
            let vector = self.splat(single, value)?;
            return self.fold_cast(BitCast, vector, to);
        }
        match float {
            _ if from == Type::PPC_FP128 || to == Type::PPC_FP128 => None,
            Some((_, bits)) => to.int_width().and_then(|_| (bits as i128).write(self, to)),
            None => {
                let bits = to.float_kind().and_then(|_| {
                    i128::read(self, value).or_else(|| i128::try_from(BigInt::read(self, value)?).ok())
                })?;
                self.float_of_bits(to, bits as u128)
            }
        }
    }
}

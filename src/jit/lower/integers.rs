//! Operations on one integer of any width up to 128.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};

use super::Lowering;
use super::shape::{fills_holder, holder, width};
use crate::Type;
use crate::ir::{BinaryOp, IntPredicate};
use crate::jit::constants::mask;
use crate::jit::host;

/// How an integer's bits are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

use Sign::{Signed, Unsigned};

impl Sign {
    /// The bits of the least and the greatest number of this width, extended to 128.
    pub(super) fn bounds(self, width: u32) -> [u128; 2] {
        if self == Signed { [!(mask(width) >> 1), mask(width) >> 1] } else { [0, mask(width)] }
    }

    pub(super) fn less(self) -> IntPredicate {
        if self == Signed { IntPredicate::Slt } else { IntPredicate::Ult }
    }
}

/// How many bits of the type's holder are above its width.
#[inline]
fn spare_bits(ty: Type) -> i64 {
    if fills_holder(ty) { 0 } else { (holder(ty).bits() - width(ty)).into() }
}

impl Lowering<'_, '_, '_> {
    /// Cuts or zero-extends a value to another of Cranelift's integer types.
    pub(super) fn resize(&mut self, value: Value, to: clif::Type) -> Value {
        match self.type_of(value) {
            from if from == to => value,
            from if from.bits() < to.bits() => self.b.ins().uextend(to, value),
            _ => self.b.ins().ireduce(to, value),
        }
    }

    /// The integer of type `ty` that has the low bits of any value.
    pub(super) fn cut(&mut self, ty: Type, value: Value) -> Value {
        let value = self.resize(value, holder(ty));
        if spare_bits(ty) == 0 {
            return value;
        }
        let ones = self.number(ty, u128::MAX);
        self.b.ins().band(value, ones)
    }

    /// An integer of type `ty`, extended or cut to fill `to`.
    pub(super) fn extend(&mut self, sign: Sign, ty: Type, mut value: Value, to: clif::Type) -> Value {
        if sign == Signed && spare_bits(ty) > 0 {
            let raised = self.shift_left(value, spare_bits(ty));
            let amount = self.b.ins().iconst(types::I32, spare_bits(ty));
            value = self.b.ins().sshr(raised, amount);
        }
        if sign == Signed && holder(ty).bits() < to.bits() {
            self.b.ins().sextend(to, value)
        } else {
            self.resize(value, to)
        }
    }

    pub(super) fn shift_left(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 {
            return value;
        }
        let amount = self.b.ins().iconst(types::I32, amount);
        self.b.ins().ishl(value, amount)
    }

    pub(super) fn shift_right(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 {
            return value;
        }
        let amount = self.b.ins().iconst(types::I32, amount);
        self.b.ins().ushr(value, amount)
    }

    fn shift_amount(&mut self, amount: Value) -> Value {
        if self.type_of(amount) == types::I128 { self.b.ins().ireduce(types::I64, amount) } else { amount }
    }

    pub(super) fn int_binary(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Value {
        let result = match op {
            BinaryOp::And => return self.b.ins().band(left, right),
            BinaryOp::Or => return self.b.ins().bor(left, right),
            BinaryOp::Xor => return self.b.ins().bxor(left, right),
            BinaryOp::Add => self.b.ins().iadd(left, right),
            BinaryOp::Sub => self.b.ins().isub(left, right),
            BinaryOp::Mul => self.b.ins().imul(left, right),
            BinaryOp::Shl => {
                let amount = self.shift_amount(right);
                self.b.ins().ishl(left, amount)
            }
            BinaryOp::LShr => {
                let amount = self.shift_amount(right);
                return self.b.ins().ushr(left, amount);
            }
            BinaryOp::AShr => {
                let (left, amount) = (self.extend(Signed, ty, left, holder(ty)), self.shift_amount(right));
                self.b.ins().sshr(left, amount)
            }
            _ => self.divide(op, ty, left, right),
        };
        self.cut(ty, result)
    }

    fn divide(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Value {
        let sign = if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) { Signed } else { Unsigned };
        let [left, right] = [left, right].map(|value| self.extend(sign, ty, value, holder(ty)));
        let helper = match (op, holder(ty)) {
            (BinaryOp::UDiv, types::I128) => host::unsigned_quotient(),
            (BinaryOp::SDiv, types::I128) => host::signed_quotient(),
            (BinaryOp::URem, types::I128) => host::unsigned_remainder(),
            (_, types::I128) => host::signed_remainder(),
            (BinaryOp::UDiv, _) => return self.b.ins().udiv(left, right),
            (BinaryOp::SDiv, _) => return self.b.ins().sdiv(left, right),
            (BinaryOp::URem, _) => return self.b.ins().urem(left, right),
            _ => return self.b.ins().srem(left, right),
        };
        self.call_helper(helper, &[left, right], types::I128)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, ty: Type, left: Value, right: Value) -> Value {
        let (condition, sign) = match predicate {
            IntPredicate::Eq => (IntCC::Equal, Unsigned),
            IntPredicate::Ne => (IntCC::NotEqual, Unsigned),
            IntPredicate::Ugt => (IntCC::UnsignedGreaterThan, Unsigned),
            IntPredicate::Uge => (IntCC::UnsignedGreaterThanOrEqual, Unsigned),
            IntPredicate::Ult => (IntCC::UnsignedLessThan, Unsigned),
            IntPredicate::Ule => (IntCC::UnsignedLessThanOrEqual, Unsigned),
            IntPredicate::Sgt => (IntCC::SignedGreaterThan, Signed),
            IntPredicate::Sge => (IntCC::SignedGreaterThanOrEqual, Signed),
            IntPredicate::Slt => (IntCC::SignedLessThan, Signed),
            IntPredicate::Sle => (IntCC::SignedLessThanOrEqual, Signed),
        };
        let [left, right] = [left, right].map(|value| self.extend(sign, ty, value, holder(ty)));
        self.b.ins().icmp(condition, left, right)
    }

    pub(super) fn compare_with(&mut self, predicate: IntPredicate, ty: Type, left: Value, right: u128) -> Value {
        let right = self.number(ty, right);
        self.compare(predicate, ty, left, right)
    }

    pub(super) fn is_negative(&mut self, ty: Type, value: Value) -> Value {
        self.compare_with(IntPredicate::Slt, ty, value, 0)
    }

    /// `left` if it compares so with `right`, or else `right`: a minimum or a maximum.
    pub(super) fn choose(&mut self, predicate: IntPredicate, ty: Type, left: Value, right: Value) -> Value {
        match predicate {
            IntPredicate::Ult if width(ty) <= 64 => self.b.ins().umin(left, right),
            IntPredicate::Ugt if width(ty) <= 64 => self.b.ins().umax(left, right),
            IntPredicate::Slt if width(ty) <= 64 && spare_bits(ty) == 0 => self.b.ins().smin(left, right),
            IntPredicate::Sgt if width(ty) <= 64 && spare_bits(ty) == 0 => self.b.ins().smax(left, right),
            _ => {
                let holds = self.compare(predicate, ty, left, right);
                self.b.ins().select(holds, left, right)
            }
        }
    }

    pub(super) fn absolute(&mut self, ty: Type, value: Value) -> Value {
        let zero = self.number(ty, 0);
        let negated = self.int_binary(BinaryOp::Sub, ty, zero, value);
        self.choose(IntPredicate::Sgt, ty, value, negated)
    }

    /// -1, 0 or 1, of type `to`.
    pub(super) fn order(&mut self, sign: Sign, ty: Type, to: Type, left: Value, right: Value) -> Value {
        let [less, greater] = [(left, right), (right, left)].map(|(left, right)| {
            let holds = self.compare(sign.less(), ty, left, right);
            self.resize(holds, holder(to))
        });
        self.int_binary(BinaryOp::Sub, to, greater, less)
    }

    /// The result of `add`, `sub`, `mul` or `shl`, and whether it has wrapped.
    pub(super) fn checked(&mut self, op: BinaryOp, sign: Sign, ty: Type, left: Value, right: Value) -> [Value; 2] {
        let result = self.int_binary(op, ty, left, right);
        let wrapped = match (op, sign) {
            (BinaryOp::Mul, _) => self.product_overflows(sign, ty, left, right, result),
            (BinaryOp::Shl, _) => {
                let back = if sign == Signed { BinaryOp::AShr } else { BinaryOp::LShr };
                let restored = self.int_binary(back, ty, result, right);
                self.compare(IntPredicate::Ne, ty, restored, left)
            }
            (BinaryOp::Add, Unsigned) => self.compare(IntPredicate::Ult, ty, result, left),
            (_, Unsigned) => self.compare(IntPredicate::Ult, ty, left, right),
            // It has wrapped if it moved the other way than the right operand's sign says.
            (_, Signed) => {
                let direction = if op == BinaryOp::Add { IntPredicate::Slt } else { IntPredicate::Sgt };
                let (moved, negative) = (self.compare(direction, ty, result, left), self.is_negative(ty, right));
                self.b.ins().bxor(moved, negative)
            }
        };
        [result, wrapped]
    }

    fn product_overflows(&mut self, sign: Sign, ty: Type, left: Value, right: Value, result: Value) -> Value {
        let wide = if width(ty) <= 32 { types::I64 } else { types::I128 };
        let [left, right, result] = [left, right, result].map(|value| self.extend(sign, ty, value, wide));
        let product = self.b.ins().imul(left, right);
        let differs = self.b.ins().icmp(IntCC::NotEqual, product, result);
        if width(ty) <= 64 {
            return differs;
        }
        let helper = if sign == Signed { host::signed_product_overflows() } else { host::unsigned_product_overflows() };
        let beyond = self.call_helper(helper, &[left, right], types::I8);
        self.b.ins().bor(differs, beyond)
    }

    pub(super) fn saturating(&mut self, op: BinaryOp, sign: Sign, ty: Type, left: Value, right: Value) -> Value {
        let [result, wrapped] = self.checked(op, sign, ty, left, right);
        let [least, greatest] = sign.bounds(width(ty)).map(|bound| self.number(ty, bound));
        let limit = match (sign, op) {
            (Unsigned, BinaryOp::Sub) => least,
            (Unsigned, _) => greatest,
            (Signed, _) => {
                let negative = self.is_negative(ty, left);
                self.b.ins().select(negative, least, greatest)
            }
        };
        self.b.ins().select(wrapped, limit, result)
    }

    pub(super) fn leading_zeros(&mut self, ty: Type, value: Value) -> Value {
        let count = self.b.ins().clz(value);
        if spare_bits(ty) == 0 {
            return count;
        }
        let spare = self.number(Type::int(holder(ty).bits()), spare_bits(ty) as u128);
        self.b.ins().isub(count, spare)
    }

    pub(super) fn trailing_zeros(&mut self, ty: Type, mut value: Value) -> Value {
        if spare_bits(ty) > 0 {
            let stop = self.number(Type::int(holder(ty).bits()), 1 << width(ty));
            value = self.b.ins().bor(value, stop);
        }
        self.b.ins().ctz(value)
    }

    pub(super) fn reverse_bytes(&mut self, ty: Type, value: Value) -> Value {
        let reversed = self.b.ins().bswap(value);
        self.shift_right(reversed, spare_bits(ty))
    }

    pub(super) fn reverse_bits(&mut self, ty: Type, value: Value) -> Value {
        let reversed = self.b.ins().bitrev(value);
        self.shift_right(reversed, spare_bits(ty))
    }

    /// `fshl` for `Shl`, `fshr` for `LShr`.
    pub(super) fn funnel_shift(&mut self, op: BinaryOp, ty: Type, [high, low, amount]: [Value; 3]) -> Value {
        if high == low && spare_bits(ty) == 0 && width(ty) <= 64 {
            return if op == BinaryOp::Shl { self.b.ins().rotl(high, amount) } else { self.b.ins().rotr(high, amount) };
        }
        let last = self.number(ty, (width(ty) - 1).into());
        let amount = if width(ty).is_power_of_two() {
            self.b.ins().band(amount, last)
        } else {
            let modulus = self.number(ty, width(ty).into());
            self.int_binary(BinaryOp::URem, ty, amount, modulus)
        };
        // The other half moves in two steps, so that it may move by the whole width.
        let rest = self.b.ins().isub(last, amount);
        let (high, up, low, down) = match op {
            BinaryOp::Shl => (high, amount, self.shift_right(low, 1), rest),
            _ => (self.shift_left(high, 1), rest, low, amount),
        };
        let (high, low) =
            (self.int_binary(BinaryOp::Shl, ty, high, up), self.int_binary(BinaryOp::LShr, ty, low, down));
        self.b.ins().bor(high, low)
    }
}

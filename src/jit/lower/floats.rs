//! Operations on one `float` or `double`.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};

use super::Lowering;
use super::shape::width;
use crate::Type;
use crate::ir::{BinaryOp, FloatPredicate, IntPredicate};
use crate::jit::error::{Outcome, Refusal, show_name};
use crate::jit::host;

/// Which of two numbers is wanted.
#[derive(Clone, Copy)]
pub(super) enum Extreme {
    Least,
    Greatest,
}

impl Lowering<'_, '_, '_> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Outcome<Value> {
        Ok(match op {
            BinaryOp::FAdd => self.b.ins().fadd(left, right),
            BinaryOp::FSub => self.b.ins().fsub(left, right),
            BinaryOp::FMul => self.b.ins().fmul(left, right),
            BinaryOp::FDiv => self.b.ins().fdiv(left, right),
            _ => self.call_libm("fmod", &[left, right], self.type_of(left))?,
        })
    }

    /// Calls the variant of a libm function that suits the first argument.
    pub(super) fn call_libm(&mut self, name: &str, args: &[Value], result: clif::Type) -> Outcome<Value> {
        let name = [name, if self.type_of(args[0]) == types::F32 { "f" } else { "" }].concat();
        let address = host::symbol(name.as_bytes()).ok_or_else(|| Refusal::Missing(show_name(name.as_bytes())))?;
        Ok(self.call_helper(address, args, result))
    }

    pub(super) fn float_compare(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let condition = match predicate {
            FloatPredicate::False => return self.number(Type::I1, 0),
            FloatPredicate::True => return self.number(Type::I1, 1),
            FloatPredicate::Oeq => FloatCC::Equal,
            FloatPredicate::Ogt => FloatCC::GreaterThan,
            FloatPredicate::Oge => FloatCC::GreaterThanOrEqual,
            FloatPredicate::Olt => FloatCC::LessThan,
            FloatPredicate::Ole => FloatCC::LessThanOrEqual,
            FloatPredicate::One => FloatCC::OrderedNotEqual,
            FloatPredicate::Ord => FloatCC::Ordered,
            FloatPredicate::Uno => FloatCC::Unordered,
            FloatPredicate::Ueq => FloatCC::UnorderedOrEqual,
            FloatPredicate::Ugt => FloatCC::UnorderedOrGreaterThan,
            FloatPredicate::Uge => FloatCC::UnorderedOrGreaterThanOrEqual,
            FloatPredicate::Ult => FloatCC::UnorderedOrLessThan,
            FloatPredicate::Ule => FloatCC::UnorderedOrLessThanOrEqual,
            FloatPredicate::Une => FloatCC::NotEqual,
        };
        self.b.ins().fcmp(condition, left, right)
    }

    /// `minimum` or `maximum`: NaN if either is.
    pub(super) fn extreme(&mut self, which: Extreme, left: Value, right: Value) -> Value {
        match which {
            Extreme::Least => self.b.ins().fmin(left, right),
            Extreme::Greatest => self.b.ins().fmax(left, right),
        }
    }

    /// `minnum` or `maxnum`: NaN only if both are.
    pub(super) fn extreme_number(&mut self, which: Extreme, left: Value, right: Value) -> Value {
        let [left, right] = [(left, right), (right, left)].map(|(this, other)| {
            let is_nan = self.b.ins().fcmp(FloatCC::Unordered, this, this);
            self.b.ins().select(is_nan, other, this)
        });
        self.extreme(which, left, right)
    }

    /// Whether a number is in one of the classes that `llvm.is.fpclass` has bits for.
    pub(super) fn is_in_class(&mut self, ty: Type, value: Value, classes: u64) -> Value {
        let (int, bits) = (Type::int(width(ty)), self.to_bits(value));
        let (sign, normal) = (1_u128 << (width(ty) - 1), 1_u128 << if ty == Type::FLOAT { 23 } else { 52 });
        let (infinite, quiet) = (sign - normal, sign - normal / 2);
        // Each class is a range of bit patterns: zero, subnormal, normal, infinite, signalling and quiet NaN.
        let starts = [0, 1, normal, infinite, infinite + 1, quiet, sign];
        let mut found = self.number(Type::I1, 0);
        for (base, class_bits) in [(0, [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (range, _) in starts.windows(2).zip(class_bits).filter(|(_, bit)| classes >> bit & 1 != 0) {
                let start = self.number(int, base + range[0]);
                let distance = self.b.ins().isub(bits, start);
                let inside = self.compare_with(IntPredicate::Ult, int, distance, range[1] - range[0]);
                found = self.b.ins().bor(found, inside);
            }
        }
        found
    }
}

//! Folding comparisons.

use std::cmp::Ordering;

use crate::ir::IntPredicate::{self, *};
use crate::ir::{
    BinaryOp, Constant, Flags, FloatPredicate, Global, GlobalKind, Linkage, Op, Tables, Type, UnnamedAddr, Value,
};

/// Sets of outcomes, with the bits of [`FloatPredicate::code`].
type Outcomes = u64;

const EQUAL: Outcomes = 1;
const GREATER: Outcomes = 2;
const LESS: Outcomes = 4;
const UNORDERED: Outcomes = 8;
const ORDERED: Outcomes = EQUAL | GREATER | LESS;

fn outcome(order: Option<Ordering>) -> Outcomes {
    match order {
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        Some(Ordering::Less) => LESS,
        None => UNORDERED,
    }
}

fn accepted(predicate: IntPredicate) -> Outcomes {
    match predicate {
        Eq => EQUAL,
        Ne => GREATER | LESS,
        Ugt | Sgt => GREATER,
        Uge | Sge => GREATER | EQUAL,
        Ult | Slt => LESS,
        Ule | Sle => LESS | EQUAL,
    }
}

/// The answer, if it is the same for all outcomes that are possible.
fn decide(accepted: Outcomes, possible: Outcomes) -> Option<bool> {
    (possible & !accepted == 0 || possible & accepted == 0).then_some(possible & accepted != 0)
}

impl Tables {
    /// `op` is a comparison, and `ty` the type of its result.
    pub(super) fn fold_compare(&mut self, op: Op, left: Value, right: Value, ty: Type) -> Option<Value> {
        let has_undef = self.is_undef(left) || self.is_undef(right);
        let answer = match op {
            Op::FCmp(FloatPredicate::False) => false,
            Op::FCmp(FloatPredicate::True) => true,
            _ if self.is_poison(left) || self.is_poison(right) => return Some(self.const_poison(ty)),
            Op::ICmp(predicate) if has_undef && (matches!(predicate, Eq | Ne) || left == right) => {
                return Some(self.const_undef(ty));
            }
            // `undef` is taken to be the other integer, or a NaN.
            Op::ICmp(predicate) if has_undef => accepted(predicate) & EQUAL != 0,
            Op::FCmp(predicate) if has_undef => predicate.code() & UNORDERED != 0,
            Op::ICmp(predicate @ (Uge | Ult)) if self.is_zero(right) => predicate == Uge,
            Op::ICmp(predicate @ (Eq | Ne)) if self.type_of(left) == ty => {
                return self.compare_bools(predicate, left, right);
            }
            _ if ty.is_vector() => {
                let rule =
                    |tables: &mut Self, [left, right]: [Value; 2]| tables.fold_compare(op, left, right, Type::I1);
                return self.lanewise(ty, [left, right], rule);
            }
            Op::ICmp(predicate) => self.compare_ints(predicate, left, right)?,
            Op::FCmp(predicate) => match self.float_order(left, right) {
                Some(order) => predicate.code() & outcome(order) != 0,
                None if left == right && matches!(predicate, FloatPredicate::One | FloatPredicate::Ueq) => {
                    predicate == FloatPredicate::Ueq
                }
                None => return None,
            },
            _ => return None,
        };
        self.splat(ty, Value::bool(answer))
    }

    fn compare_bools(&mut self, predicate: IntPredicate, mut left: Value, mut right: Value) -> Option<Value> {
        if predicate == Eq {
            let ones = self.splat(self.type_of(left), Value::TRUE)?;
            let inverted = if self.as_expr(left).is_some() { &mut right } else { &mut left };
            *inverted = self.binary_constant(BinaryOp::Xor, *inverted, ones)?;
        }
        self.binary_constant(BinaryOp::Xor, left, right)
    }

    fn compare_ints(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let signed = matches!(predicate, Sgt | Sge | Slt | Sle);
        let possible = if let Some(order) = self.int_order(left, right, signed) {
            outcome(Some(order))
        } else if left == right {
            EQUAL
        } else if signed {
            ORDERED
        } else {
            let differ = self.addresses_differ(left, right) || self.addresses_differ(right, left);
            let unless = |ruled_out: bool, outcome| if ruled_out { 0 } else { outcome };
            unless(differ, EQUAL) | unless(self.is_zero(left), GREATER) | unless(self.is_zero(right), LESS)
        };
        decide(accepted(predicate), possible)
    }

    /// Whether two different constants are known to be different addresses. It is asked both ways round.
    fn addresses_differ(&self, left: Value, right: Value) -> bool {
        let is_null = self.is_zero(right);
        let exists = |global| self.global(global).linkage != Linkage::ExternWeak;
        match (self.constant(left), self.constant(right)) {
            (Some(Constant::BlockAddress(function, _)), Some(Constant::BlockAddress(other, _))) => function != other,
            (Some(Constant::BlockAddress(..)), other) => is_null || matches!(other, Some(Constant::Global(_))),
            (Some(Constant::Global(global)), _) if is_null => {
                exists(global) && right == Value::NULL && !matches!(self.global(global).kind, GlobalKind::Alias(_))
            }
            (Some(Constant::Expr(expr)), _) if is_null => {
                expr.flags.contains(Flags::INBOUNDS) && expr.operands[0].as_global().is_some_and(exists)
            }
            _ => match (self.start_of_global(left), self.start_of_global(right)) {
                (Some(left), Some(right)) => left != right && self.has_own_address(left) && self.has_own_address(right),
                _ => false,
            },
        }
    }

    fn start_of_global(&self, value: Value) -> Option<Global> {
        match self.as_expr(value).map(|expr| (expr.op, expr.operands)) {
            Some((Op::Gep(_), [base, indices @ ..])) if indices.iter().all(|&index| self.is_zero(index)) => {
                base.as_global()
            }
            _ => value.as_global(),
        }
    }

    fn has_own_address(&self, global: Global) -> bool {
        let data = self.global(global);
        let occupies_memory = match data.kind {
            GlobalKind::Alias(_) => false,
            GlobalKind::Variable(_) => self.is_sized(data.value_type) && self.store_size(data.value_type).min != 0,
            GlobalKind::Function(_) | GlobalKind::IFunc(_) => true,
        };
        occupies_memory && !data.linkage.is_interposable() && data.unnamed_addr != Some(UnnamedAddr::Global)
    }
}

//! Arithmetic, comparisons and choices.

use super::{Builder, Operand};
use crate::ir::{BinaryOp, Flags, FloatPredicate, IntPredicate, Op, Type, Value};

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident = $op:ident, [$($flag:ident)?], $($alias:literal)*;)*) => {
        impl Builder<'_> {
            $($(#[$doc])*
            #[doc($(alias = $alias),*)]
            #[inline]
            #[track_caller]
            pub fn $name(&mut self, left: impl Operand, right: impl Operand) -> Value {
                self.binary_with(BinaryOp::$op, Flags::empty()$(.union(Flags::$flag))?, left, right)
            })*
        }
    };
}

binary_methods! {
    /// `add`
    add = Add, [], "CreateAdd" "build_int_add";
    /// `add nsw`
    add_nsw = Add, [NSW], "CreateNSWAdd" "build_int_nsw_add";
    /// `add nuw`
    add_nuw = Add, [NUW], "CreateNUWAdd" "build_int_nuw_add";
    /// `sub`
    sub = Sub, [], "CreateSub" "build_int_sub";
    /// `sub nsw`
    sub_nsw = Sub, [NSW], "CreateNSWSub" "build_int_nsw_sub";
    /// `sub nuw`
    sub_nuw = Sub, [NUW], "CreateNUWSub" "build_int_nuw_sub";
    /// `mul`
    mul = Mul, [], "CreateMul" "build_int_mul";
    /// `mul nsw`
    mul_nsw = Mul, [NSW], "CreateNSWMul" "build_int_nsw_mul";
    /// `mul nuw`
    mul_nuw = Mul, [NUW], "CreateNUWMul" "build_int_nuw_mul";
    /// `udiv`
    udiv = UDiv, [], "CreateUDiv" "build_int_unsigned_div";
    /// `udiv exact`
    udiv_exact = UDiv, [EXACT], "CreateExactUDiv";
    /// `sdiv`
    sdiv = SDiv, [], "CreateSDiv" "build_int_signed_div";
    /// `sdiv exact`
    sdiv_exact = SDiv, [EXACT], "CreateExactSDiv";
    /// `lshr`
    lshr = LShr, [], "CreateLShr" "build_right_shift";
    /// `lshr exact`
    lshr_exact = LShr, [EXACT], "CreateExactLShr";
    /// `ashr`
    ashr = AShr, [], "CreateAShr" "build_right_shift";
    /// `ashr exact`
    ashr_exact = AShr, [EXACT], "CreateExactAShr";
    /// `urem`
    urem = URem, [], "CreateURem" "build_int_unsigned_rem";
    /// `srem`
    srem = SRem, [], "CreateSRem" "build_int_signed_rem";
    /// `shl`
    shl = Shl, [], "CreateShl" "build_left_shift";
    /// `and`
    and = And, [], "CreateAnd" "build_and";
    /// `or`
    or = Or, [], "CreateOr" "build_or";
    /// `or disjoint`
    or_disjoint = Or, [DISJOINT], "CreateDisjoint";
    /// `xor`
    xor = Xor, [], "CreateXor" "build_xor";
    /// `fadd`
    fadd = FAdd, [], "CreateFAdd" "build_float_add";
    /// `fsub`
    fsub = FSub, [], "CreateFSub" "build_float_sub";
    /// `fmul`
    fmul = FMul, [], "CreateFMul" "build_float_mul";
    /// `fdiv`
    fdiv = FDiv, [], "CreateFDiv" "build_float_div";
    /// `frem`
    frem = FRem, [], "CreateFRem" "build_float_rem";
}

impl Builder<'_> {
    /// Any operation on two numbers.
    #[doc(alias = "CreateBinOp", alias = "build_binop")]
    #[inline]
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: impl Operand, right: impl Operand) -> Value {
        self.binary_with(op, Flags::empty(), left, right)
    }

    /// Any operation on two numbers, with flags. Fast-math flags are added to the builder's.
    #[doc(alias = "CreateBinOpFMF")]
    #[inline(always)]
    #[track_caller]
    pub fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: impl Operand, right: impl Operand) -> Value {
        let [left, right] = self.alike(left, right);
        if flags.is_empty() { self.plain_binary(op, left, right) } else { self.flagged_binary(op, flags, left, right) }
    }

    #[inline]
    #[track_caller]
    fn plain_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.folded(Op::Binary(op), Flags::empty(), [left, right])
    }

    #[track_caller]
    fn flagged_binary(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Value {
        self.folded(Op::Binary(op), flags, [left, right])
    }

    /// `sub 0, value`
    #[doc(alias = "CreateNeg", alias = "build_int_neg")]
    #[track_caller]
    pub fn neg(&mut self, value: Value) -> Value {
        self.sub(0, value)
    }

    /// `sub nsw 0, value`
    #[doc(alias = "CreateNSWNeg", alias = "build_int_nsw_neg")]
    #[track_caller]
    pub fn neg_nsw(&mut self, value: Value) -> Value {
        self.sub_nsw(0, value)
    }

    /// `xor value, -1`
    #[doc(alias = "CreateNot", alias = "build_not")]
    #[track_caller]
    pub fn not(&mut self, value: Value) -> Value {
        self.xor(value, -1)
    }

    /// `fneg`
    #[doc(alias = "CreateFNeg", alias = "build_float_neg")]
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.folded(Op::FNeg, Flags::empty(), [value])
    }

    /// `icmp`
    #[doc(alias = "CreateICmp", alias = "build_int_compare")]
    #[inline]
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: impl Operand, right: impl Operand) -> Value {
        let [left, right] = self.alike(left, right);
        self.icmp_values(predicate, left, right)
    }

    #[track_caller]
    fn icmp_values(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.folded(Op::ICmp(predicate), Flags::empty(), [left, right])
    }

    /// `icmp samesign`
    #[track_caller]
    pub fn icmp_samesign(&mut self, predicate: IntPredicate, left: impl Operand, right: impl Operand) -> Value {
        let operands = self.alike(left, right);
        self.build(Op::ICmp(predicate), Flags::SAMESIGN, &operands)
    }

    /// `fcmp`
    #[doc(alias = "CreateFCmp", alias = "build_float_compare")]
    #[inline]
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: impl Operand, right: impl Operand) -> Value {
        let [left, right] = self.alike(left, right);
        self.fcmp_values(predicate, left, right)
    }

    #[track_caller]
    fn fcmp_values(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.folded(Op::FCmp(predicate), Flags::empty(), [left, right])
    }

    /// Whether an integer is zero or a pointer is null.
    #[doc(alias = "CreateIsNull", alias = "build_is_null")]
    #[track_caller]
    pub fn is_null(&mut self, value: impl Into<Value>) -> Value {
        self.compare_with_zero(IntPredicate::Eq, value.into())
    }

    /// Whether an integer is not zero or a pointer is not null.
    #[doc(alias = "CreateIsNotNull", alias = "build_is_not_null")]
    #[track_caller]
    pub fn is_not_null(&mut self, value: impl Into<Value>) -> Value {
        self.compare_with_zero(IntPredicate::Ne, value.into())
    }

    #[track_caller]
    fn compare_with_zero(&mut self, predicate: IntPredicate, value: Value) -> Value {
        let ty = self.type_of(value);
        let zero = self.const_zero(ty);
        self.icmp(predicate, value, zero)
    }

    /// `select`
    #[doc(alias = "CreateSelect", alias = "build_select")]
    #[inline]
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: impl Operand, if_false: impl Operand) -> Value {
        let [if_true, if_false] = self.alike(if_true, if_false);
        self.select_values(condition, if_true, if_false)
    }

    #[track_caller]
    fn select_values(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.folded(Op::Select, Flags::empty(), [condition, if_true, if_false])
    }

    /// `left && right` as a `select`, so that poison on the right counts only where the left is true.
    #[doc(alias = "CreateLogicalAnd")]
    #[track_caller]
    pub fn logical_and(&mut self, left: Value, right: Value) -> Value {
        self.expect_bools("logical and", right);
        self.select(left, right, 0)
    }

    /// `left || right` as a `select`, so that poison on the right counts only where the left is false.
    #[doc(alias = "CreateLogicalOr")]
    #[track_caller]
    pub fn logical_or(&mut self, left: Value, right: Value) -> Value {
        self.expect_bools("logical or", right);
        self.select(left, 1, right)
    }

    #[track_caller]
    fn expect_bools(&self, name: &str, right: Value) {
        let ty = self.type_of(right);
        assert!(
            self.scalar_type(ty) == Type::I1,
            "{name}: the right operand has type {}, expected i1",
            self.show_type(ty)
        );
    }

    /// `freeze`
    #[doc(alias = "CreateFreeze")]
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.add_any(Op::Freeze, &[value]).into()
    }
}

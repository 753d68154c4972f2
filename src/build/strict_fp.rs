//! Floating point that respects the rounding mode and the exception flags.

use super::operand::Values;
use super::{Args, Builder, Operand};
use crate::ir::{
    AttrKind, AttrPlace, BinaryOp, CastOp, Flags, FloatPredicate, Inst, Intrinsic, Op, OrPanic, Type, Value,
};

/// What constrained operations may assume. The default assumes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StrictFp {
    /// The rounding mode.
    pub rounding: Rounding,
    /// How much exceptions matter.
    pub exceptions: FpExceptions,
}

keywords! {
    /// The rounding mode that is in force.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Rounding {
        #[default]
        Dynamic = "round.dynamic";
        ToNearest = "round.tonearest";
        Downward = "round.downward";
        Upward = "round.upward";
        TowardZero = "round.towardzero";
        ToNearestAway = "round.tonearestaway";
    }
}

keywords! {
    /// How much floating-point exceptions matter.
    #[derive(Default)]
    pub enum FpExceptions {
        Ignore = "fpexcept.ignore";
        MayTrap = "fpexcept.maytrap";
        #[default]
        Strict = "fpexcept.strict";
    }
}

/// The intrinsic that stands for an operation in strict mode.
pub(super) fn constrained(op: Op) -> Option<Intrinsic> {
    Some(match op {
        Op::Binary(BinaryOp::FAdd) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FADD,
        Op::Binary(BinaryOp::FSub) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FSUB,
        Op::Binary(BinaryOp::FMul) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FMUL,
        Op::Binary(BinaryOp::FDiv) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FDIV,
        Op::Binary(BinaryOp::FRem) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FREM,
        Op::Cast(CastOp::FpTrunc, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FPTRUNC,
        Op::Cast(CastOp::FpExt, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FPEXT,
        Op::Cast(CastOp::FpToUi, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FPTOUI,
        Op::Cast(CastOp::FpToSi, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FPTOSI,
        Op::Cast(CastOp::UiToFp, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_UITOFP,
        Op::Cast(CastOp::SiToFp, _) => Intrinsic::EXPERIMENTAL_CONSTRAINED_SITOFP,
        Op::FCmp(FloatPredicate::False | FloatPredicate::True) => return None,
        Op::FCmp(_) => Intrinsic::EXPERIMENTAL_CONSTRAINED_FCMP,
        _ => return None,
    })
}

impl Builder<'_> {
    /// Calls an `llvm.experimental.constrained` intrinsic. The rounding mode, if it takes one, and the exception
    /// behaviour follow `args`; they are the builder's, or else the default.
    #[doc(alias = "CreateConstrainedFPCall", alias = "CreateConstrainedFPIntrinsic")]
    #[track_caller]
    pub fn constrained_intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: impl Args) -> Value {
        self.call_constrained(intrinsic, result, &args).into()
    }

    /// An `fcmp` that in strict mode raises an exception on a quiet NaN too.
    #[doc(alias = "CreateFCmpS")]
    #[track_caller]
    pub fn fcmp_signaling(&mut self, predicate: FloatPredicate, left: impl Operand, right: impl Operand) -> Value {
        let (op, operands) = (Op::FCmp(predicate), self.alike(left, right));
        if self.settings.strict_fp.and(constrained(op)).is_none() {
            return self.build(op, Flags::empty(), &operands);
        }
        let ty = self.try_result_type(op, Flags::empty(), &operands).or_panic();
        self.put_constrained(Intrinsic::EXPERIMENTAL_CONSTRAINED_FCMPS, op, Flags::empty(), ty, &operands).into()
    }

    #[track_caller]
    pub(super) fn put_constrained(
        &mut self,
        intrinsic: Intrinsic,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
    ) -> Inst {
        let mut args = Values::from_slice(operands);
        if let Op::FCmp(predicate) = op {
            args.push(self.string_operand(predicate.keyword()));
        }
        self.with_fast_math(flags & Flags::FAST).call_constrained(intrinsic, ty, &&args[..])
    }

    #[track_caller]
    fn call_constrained(&mut self, intrinsic: Intrinsic, result: Type, args: &dyn Args) -> Inst {
        let mode = self.settings.strict_fp.unwrap_or_default();
        let callee = self.deduced(intrinsic, Some(result), args).or_panic().function;
        let ty = self.global(callee).value_type;
        let mut values = self.arguments(&[], ty, args).or_panic();
        if self.signature(ty).params.len() > values.len() + 1 {
            values.push(self.string_operand(mode.rounding.keyword()));
        }
        values.push(self.string_operand(mode.exceptions.keyword()));
        self.call_with_attrs(callee, &values, &[(AttrPlace::Function, Some(AttrKind::StrictFp.into()))])
    }

    fn string_operand(&mut self, text: &str) -> Value {
        let string = self.md_string(text);
        self.metadata_operand(string)
    }
}

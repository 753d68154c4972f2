//! Reductions, and floating-point intrinsics that have a constrained twin or a name of their own in LLVM's builder.

use crate::build::{Args, Builder, Operand};
use crate::ir::{FloatClass, Intrinsic, Value};

/// A way to make one element of a vector's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum of integers.
    Add,
    /// The product of integers.
    Mul,
    /// The bits that all lanes have.
    And,
    /// The bits that any lane has.
    Or,
    /// The bits that an odd number of lanes have.
    Xor,
    /// The greatest, signed.
    SMax,
    /// The least, signed.
    SMin,
    /// The greatest, unsigned.
    UMax,
    /// The least, unsigned.
    UMin,
    /// The greatest that is not NaN.
    FMax,
    /// The least that is not NaN.
    FMin,
    /// The greatest, or NaN if there is one.
    FMaximum,
    /// The least, or NaN if there is one.
    FMinimum,
}

macro_rules! float_pairs {
    ($($name:ident = $plain:ident, $strict:expr, $alias:literal;)*) => {
        impl Builder<'_> {
            $(#[doc = concat!("`llvm.", stringify!($name), "`")]
            #[doc(alias = $alias)]
            #[track_caller]
            pub fn $name(&mut self, left: impl Operand, right: impl Operand) -> Value {
                let [left, right] = self.alike(left, right);
                self.float_intrinsic(Intrinsic::$plain, $strict, left, [left, right])
            })*
        }
    };
}

float_pairs! {
    minnum = MINNUM, Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_MINNUM), "CreateMinNum";
    maxnum = MAXNUM, Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_MAXNUM), "CreateMaxNum";
    minimum = MINIMUM, None, "CreateMinimum";
    maximum = MAXIMUM, None, "CreateMaximum";
    minimumnum = MINIMUMNUM, None, "CreateMinimumNum";
    maximumnum = MAXIMUMNUM, None, "CreateMaximumNum";
    copysign = COPYSIGN, None, "CreateCopySign";
}

impl Builder<'_> {
    /// `llvm.vector.reduce`, of the kinds that need no start.
    #[doc(alias = "CreateAddReduce", alias = "CreateMulReduce", alias = "CreateAndReduce", alias = "CreateOrReduce")]
    #[doc(alias = "CreateXorReduce", alias = "CreateIntMaxReduce", alias = "CreateIntMinReduce")]
    #[doc(alias = "CreateFPMaxReduce", alias = "CreateFPMinReduce")]
    #[doc(alias = "CreateFPMaximumReduce", alias = "CreateFPMinimumReduce")]
    #[track_caller]
    pub fn reduce(&mut self, how: Reduction, vector: Value) -> Value {
        let intrinsic = match how {
            Reduction::Add => Intrinsic::VECTOR_REDUCE_ADD,
            Reduction::Mul => Intrinsic::VECTOR_REDUCE_MUL,
            Reduction::And => Intrinsic::VECTOR_REDUCE_AND,
            Reduction::Or => Intrinsic::VECTOR_REDUCE_OR,
            Reduction::Xor => Intrinsic::VECTOR_REDUCE_XOR,
            Reduction::SMax => Intrinsic::VECTOR_REDUCE_SMAX,
            Reduction::SMin => Intrinsic::VECTOR_REDUCE_SMIN,
            Reduction::UMax => Intrinsic::VECTOR_REDUCE_UMAX,
            Reduction::UMin => Intrinsic::VECTOR_REDUCE_UMIN,
            Reduction::FMax => Intrinsic::VECTOR_REDUCE_FMAX,
            Reduction::FMin => Intrinsic::VECTOR_REDUCE_FMIN,
            Reduction::FMaximum => Intrinsic::VECTOR_REDUCE_FMAXIMUM,
            Reduction::FMinimum => Intrinsic::VECTOR_REDUCE_FMINIMUM,
        };
        self.intrinsic(intrinsic, [vector])
    }

    /// `start` plus the lanes, in order unless the builder has the `reassoc` flag.
    #[doc(alias = "CreateFAddReduce")]
    #[track_caller]
    pub fn reduce_fadd(&mut self, start: impl Operand, vector: Value) -> Value {
        self.intrinsic(Intrinsic::VECTOR_REDUCE_FADD, (start, vector))
    }

    /// `start` times the lanes, in order unless the builder has the `reassoc` flag.
    #[doc(alias = "CreateFMulReduce")]
    #[track_caller]
    pub fn reduce_fmul(&mut self, start: impl Operand, vector: Value) -> Value {
        self.intrinsic(Intrinsic::VECTOR_REDUCE_FMUL, (start, vector))
    }

    /// `left * right + addend`, rounded once.
    #[doc(alias = "CreateFMA")]
    #[track_caller]
    pub fn fma(&mut self, left: Value, right: impl Operand, addend: impl Operand) -> Value {
        self.float_intrinsic(Intrinsic::FMA, Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_FMA), left, (left, right, addend))
    }

    /// `value` times two to this power.
    #[doc(alias = "CreateLdexp")]
    #[track_caller]
    pub fn ldexp(&mut self, value: Value, exponent: impl Operand) -> Value {
        self.float_intrinsic(
            Intrinsic::LDEXP,
            Some(Intrinsic::EXPERIMENTAL_CONSTRAINED_LDEXP),
            value,
            (value, exponent),
        )
    }

    /// The result has the type of `model`.
    #[track_caller]
    fn float_intrinsic(&mut self, plain: Intrinsic, strict: Option<Intrinsic>, model: Value, args: impl Args) -> Value {
        match self.settings.strict_fp.and(strict) {
            Some(strict) => self.constrained_intrinsic(strict, self.type_of(model), args),
            None => self.intrinsic(plain, args),
        }
    }

    /// Whether a number, or each lane of a vector, is in one of these classes.
    #[doc(alias = "createIsFPClass")]
    #[track_caller]
    pub fn is_fp_class(&mut self, value: Value, classes: FloatClass) -> Value {
        self.intrinsic(Intrinsic::IS_FPCLASS, (value, classes.bits()))
    }
}

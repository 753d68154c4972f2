//! The flags of instructions and constant expressions.

use super::{BinaryOp, CastOp, Op};

keyword_flags! {
    /// The flags of an instruction, in the order in which the text form has them.
    ///
    /// The high byte holds the fast-math flags. No operation takes flags from both bytes.
    #[doc(alias = "FastMathFlags", alias = "GEPNoWrapFlags")]
    Flags:
    INBOUNDS = "inbounds", 0x3;
    NUSW = "nusw", 0x2;
    NUW = "nuw", 0x4;
    NSW = "nsw", 0x8;
    EXACT = "exact", 0x10;
    DISJOINT = "disjoint", 0x20;
    NNEG = "nneg", 0x40;
    SAMESIGN = "samesign", 0x80;
    FAST = "fast", 0x7f00;
    REASSOC = "reassoc", 0x100;
    NNAN = "nnan", 0x200;
    NINF = "ninf", 0x400;
    NSZ = "nsz", 0x800;
    ARCP = "arcp", 0x1000;
    CONTRACT = "contract", 0x2000;
    AFN = "afn", 0x4000;
}

impl Op {
    /// The flags that the operation can have. A `phi`, `select` or `call` also needs a floating-point result.
    #[inline(always)]
    pub const fn allowed_flags(self) -> Flags {
        use BinaryOp::*;
        match self {
            Self::Binary(Add | Sub | Mul | Shl) | Self::Cast(CastOp::Trunc, _) => Flags::NUW.union(Flags::NSW),
            Self::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Self::Binary(Or) => Flags::DISJOINT,
            Self::Cast(CastOp::ZExt | CastOp::UiToFp, _) => Flags::NNEG,
            Self::ICmp(_) => Flags::SAMESIGN,
            Self::Gep(_) => Flags::INBOUNDS.union(Flags::NUW),
            Self::Binary(FAdd | FSub | FMul | FDiv | FRem)
            | Self::Cast(CastOp::FpTrunc | CastOp::FpExt, _)
            | Self::FNeg
            | Self::FCmp(_)
            | Self::Phi(_)
            | Self::Select
            | Self::Call(..) => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

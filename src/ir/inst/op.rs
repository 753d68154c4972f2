//! The operations.

use super::{Access, Alloca, AtomicOrdering, CallSite, CmpXchg, RmwOp, SyncScope, TailCall};
use crate::ir::Type;

/// An operation with all that is fixed about it. With its operands it decides the instruction's type.
///
/// Each variant gives its operands in order. Blocks, case values, shuffle masks and aggregate indices are operands too.
#[doc(alias = "Opcode")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// With a tag of its own, unpacking an operation and matching on it compile to one jump.
#[repr(u8)]
pub enum Op {
    /// The value, unless the function returns `void`.
    Ret,
    /// The target.
    Br,
    /// The condition, the target if true, the target if false.
    CondBr,
    /// The value, the default target, then a constant and a target for each case.
    Switch,
    /// The address, then the possible targets.
    IndirectBr,
    /// As `Call`, then the normal target and the unwind target.
    Invoke(CallSite),
    /// As `Call`, then the fall-through target and the indirect targets.
    CallBr(CallSite),
    /// The exception.
    Resume,
    /// None.
    Unreachable,
    /// The `cleanuppad`, then the unwind target unless that is the caller.
    CleanupRet,
    /// The `catchpad`, the target.
    CatchRet,
    /// The parent pad or `none`, the unwind target if there is one, then the handlers.
    CatchSwitch {
        /// Whether it has an unwind target.
        unwinds: bool,
    },
    /// The value.
    FNeg,
    /// Left, right.
    Binary(BinaryOp),
    /// The value, to be cast to this type.
    Cast(CastOp, Type),
    /// Left, right.
    ICmp(IntPredicate),
    /// Left, right.
    FCmp(FloatPredicate),
    /// The number of elements; `i32 1` where the text form shows none.
    Alloca(Alloca),
    /// The address of a value of this type.
    Load(Type, Access),
    /// The value, the address.
    Store(Access),
    /// None.
    Fence(AtomicOrdering, SyncScope),
    /// The address, the expected value, the new value.
    CmpXchg(CmpXchg),
    /// The address, the value.
    AtomicRmw(RmwOp, Access),
    /// The address of an array of this type, then the indices.
    #[doc(alias = "GetElementPtr")]
    Gep(Type),
    /// A value of this type and a block for each incoming edge.
    Phi(Type),
    /// The condition, the value if true, the value if false.
    Select,
    /// The value.
    Freeze,
    /// The callee, the arguments, then the operands of each bundle.
    Call(CallSite, Option<TailCall>),
    /// The argument list to take a value of this type from.
    VaArg(Type),
    /// The vector, the index.
    ExtractElement,
    /// The vector, the element, the index.
    InsertElement,
    /// Two vectors, then the mask: a constant vector of `i32`.
    ShuffleVector,
    /// The aggregate, then the indices as `i32` constants.
    ExtractValue,
    /// The aggregate, the member, then the indices as `i32` constants.
    InsertValue,
    /// The clauses. One of array type is a `filter`; any other is a `catch`.
    LandingPad {
        /// The type of the result.
        ty: Type,
        /// Whether it is entered for any exception.
        cleanup: bool,
    },
    /// The `catchswitch`, then the arguments.
    CatchPad,
    /// The parent pad or `none`, then the arguments.
    CleanupPad,
}

impl Op {
    /// The opcode as the text form spells it.
    #[inline(always)]
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Ret => "ret",
            Self::Br | Self::CondBr => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Invoke(_) => "invoke",
            Self::CallBr(_) => "callbr",
            Self::Resume => "resume",
            Self::Unreachable => "unreachable",
            Self::CleanupRet => "cleanupret",
            Self::CatchRet => "catchret",
            Self::CatchSwitch { .. } => "catchswitch",
            Self::FNeg => "fneg",
            Self::Binary(op) => op.keyword(),
            Self::Cast(op, _) => op.keyword(),
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Alloca(_) => "alloca",
            Self::Load(..) => "load",
            Self::Store(_) => "store",
            Self::Fence(..) => "fence",
            Self::CmpXchg(_) => "cmpxchg",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::Gep(_) => "getelementptr",
            Self::Phi(_) => "phi",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Call(..) => "call",
            Self::VaArg(_) => "va_arg",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue => "extractvalue",
            Self::InsertValue => "insertvalue",
            Self::LandingPad { .. } => "landingpad",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
        }
    }

    /// Whether it ends a block.
    #[inline(always)]
    pub const fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | CondBr | Switch | IndirectBr | Invoke(_) | CallBr(_) | Resume | Unreachable)
            || matches!(self, CleanupRet | CatchRet | CatchSwitch { .. })
    }

    /// Whether it is where an unwind edge lands.
    #[doc(alias = "isEHPad")]
    #[inline(always)]
    pub const fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad { .. } | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch { .. })
    }

    /// The call site of a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub const fn call_site(self) -> Option<CallSite> {
        match self {
            Self::Call(site, _) | Self::Invoke(site) | Self::CallBr(site) => Some(site),
            _ => None,
        }
    }

    /// The same kind of call with another call site. Any other operation is returned as it is.
    #[must_use]
    pub const fn with_call_site(self, site: CallSite) -> Self {
        match self {
            Self::Call(_, tail) => Self::Call(site, tail),
            Self::Invoke(_) => Self::Invoke(site),
            Self::CallBr(_) => Self::CallBr(site),
            other => other,
        }
    }

    /// The type that the operation itself names, to read or change it.
    #[inline(always)]
    pub(crate) const fn named_type_mut(&mut self) -> Option<&mut Type> {
        match self {
            Self::Cast(_, ty) | Self::Load(ty, _) | Self::Gep(ty) | Self::Phi(ty) | Self::VaArg(ty) => Some(ty),
            Self::Alloca(Alloca { ty, .. }) | Self::LandingPad { ty, .. } => Some(ty),
            _ => None,
        }
    }

    /// Whether LLVM 22 has it as a constant expression.
    pub const fn is_constant_expression(self) -> bool {
        use CastOp::*;
        matches!(self, Self::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor))
            || matches!(self, Self::Cast(Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast, _))
            || matches!(self, Self::Gep(_) | Self::ExtractElement | Self::InsertElement | Self::ShuffleVector)
    }
}

keywords! {
    /// An operation on two numbers.
    #[non_exhaustive]
    pub enum BinaryOp {
        Add = "add", 0;
        Sub = "sub", 1;
        Mul = "mul", 2;
        UDiv = "udiv", 3;
        SDiv = "sdiv", 4;
        URem = "urem", 5;
        SRem = "srem", 6;
        Shl = "shl", 7;
        LShr = "lshr", 8;
        AShr = "ashr", 9;
        And = "and", 10;
        Or = "or", 11;
        Xor = "xor", 12;
        FAdd = "fadd", 16;
        FSub = "fsub", 17;
        FMul = "fmul", 18;
        FDiv = "fdiv", 20;
        FRem = "frem", 22;
    }
}

impl BinaryOp {
    /// What the floating-point operations have added to their numbers. Bitcode tells them by their operands' type.
    pub(crate) const FLOAT_CODES: u64 = 16;

    /// Whether it works on floating-point numbers.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        self as u8 >= Self::FAdd as u8
    }
}

keywords! {
    /// A conversion.
    #[non_exhaustive]
    pub enum CastOp {
        Trunc = "trunc", 0;
        ZExt = "zext", 1;
        SExt = "sext", 2;
        FpToUi = "fptoui", 3;
        FpToSi = "fptosi", 4;
        UiToFp = "uitofp", 5;
        SiToFp = "sitofp", 6;
        FpTrunc = "fptrunc", 7;
        FpExt = "fpext", 8;
        PtrToInt = "ptrtoint", 9;
        IntToPtr = "inttoptr", 10;
        BitCast = "bitcast", 11;
        AddrSpaceCast = "addrspacecast", 12;
        PtrToAddr = "ptrtoaddr", 13;
    }
}

keywords! {
    /// A comparison of integers or pointers.
    pub enum IntPredicate {
        Eq = "eq", 32;
        Ne = "ne", 33;
        Ugt = "ugt", 34;
        Uge = "uge", 35;
        Ult = "ult", 36;
        Ule = "ule", 37;
        Sgt = "sgt", 38;
        Sge = "sge", 39;
        Slt = "slt", 40;
        Sle = "sle", 41;
    }
}

keywords! {
    /// A comparison of floating-point numbers.
    pub enum FloatPredicate {
        // A number has a bit each for equal, greater, less and unordered.
        False = "false", 0;
        Oeq = "oeq", 1;
        Ogt = "ogt", 2;
        Oge = "oge", 3;
        Olt = "olt", 4;
        Ole = "ole", 5;
        One = "one", 6;
        Ord = "ord", 7;
        Uno = "uno", 8;
        Ueq = "ueq", 9;
        Ugt = "ugt", 10;
        Uge = "uge", 11;
        Ult = "ult", 12;
        Ule = "ule", 13;
        Une = "une", 14;
        True = "true", 15;
    }
}

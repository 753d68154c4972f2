//! Conversions. Each gives back a value that already has the type.

use super::{Builder, Operand};
use crate::ir::{CastOp, Flags, Op, Type, Value};

macro_rules! cast_methods {
    ($($name:ident = $op:ident, $llvm:literal, $inkwell:literal;)*) => {
        impl Builder<'_> {
            $(#[doc = concat!("`", stringify!($name), "`")]
            #[doc(alias = $llvm, alias = $inkwell)]
            #[inline]
            #[track_caller]
            pub fn $name(&mut self, value: impl Operand, to: Type) -> Value {
                self.cast(CastOp::$op, value, to)
            })*
        }
    };
}

cast_methods! {
    trunc = Trunc, "CreateTrunc", "build_int_truncate";
    zext = ZExt, "CreateZExt", "build_int_z_extend";
    sext = SExt, "CreateSExt", "build_int_s_extend";
    fptoui = FpToUi, "CreateFPToUI", "build_float_to_unsigned_int";
    fptosi = FpToSi, "CreateFPToSI", "build_float_to_signed_int";
    uitofp = UiToFp, "CreateUIToFP", "build_unsigned_int_to_float";
    sitofp = SiToFp, "CreateSIToFP", "build_signed_int_to_float";
    fptrunc = FpTrunc, "CreateFPTrunc", "build_float_trunc";
    fpext = FpExt, "CreateFPExt", "build_float_ext";
    ptrtoint = PtrToInt, "CreatePtrToInt", "build_ptr_to_int";
    inttoptr = IntToPtr, "CreateIntToPtr", "build_int_to_ptr";
    bitcast = BitCast, "CreateBitCast", "build_bit_cast";
    addrspacecast = AddrSpaceCast, "CreateAddrSpaceCast", "build_address_space_cast";
}

impl Builder<'_> {
    /// Any conversion. A value that already has the type is returned as it is.
    #[doc(alias = "CreateCast", alias = "build_cast")]
    #[inline]
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: impl Operand, to: Type) -> Value {
        self.cast_with(op, Flags::empty(), value, to)
    }

    /// Any conversion, with flags such as `nuw` or `nneg`.
    #[inline]
    #[track_caller]
    pub fn cast_with(&mut self, op: CastOp, flags: Flags, value: impl Operand, to: Type) -> Value {
        let value = self.value(value);
        self.cast_value(op, flags, value, to)
    }

    #[track_caller]
    fn cast_value(&mut self, op: CastOp, flags: Flags, value: Value, to: Type) -> Value {
        if self.type_of(value) == to { value } else { self.folded(Op::Cast(op, to), flags, [value]) }
    }

    /// `ptrtoaddr`, to the integer type of the pointer's offsets.
    #[doc(alias = "CreatePtrToAddr")]
    #[track_caller]
    pub fn ptrtoaddr(&mut self, pointer: impl Into<Value>) -> Value {
        let pointer = pointer.into();
        let from = self.type_of(pointer);
        let address = self.index_type(self.scalar_type(from).address_space().unwrap_or_default());
        let to = self.shaped_like(from, address);
        self.build(Op::Cast(CastOp::PtrToAddr, to), Flags::empty(), &[pointer])
    }

    /// `zext` or `trunc`, whichever gives the type.
    #[doc(alias = "CreateZExtOrTrunc", alias = "CreateIntCast", alias = "build_int_cast_sign_flag")]
    #[track_caller]
    pub fn zext_or_trunc(&mut self, value: Value, to: Type) -> Value {
        self.resize(CastOp::ZExt, CastOp::Trunc, value, to)
    }

    /// `sext` or `trunc`, whichever gives the type.
    #[doc(alias = "CreateSExtOrTrunc", alias = "CreateIntCast", alias = "build_int_cast")]
    #[track_caller]
    pub fn sext_or_trunc(&mut self, value: Value, to: Type) -> Value {
        self.resize(CastOp::SExt, CastOp::Trunc, value, to)
    }

    /// `fpext` or `fptrunc`, whichever gives the type.
    #[doc(alias = "CreateFPCast", alias = "build_float_cast")]
    #[track_caller]
    pub fn fpext_or_trunc(&mut self, value: Value, to: Type) -> Value {
        self.resize(CastOp::FpExt, CastOp::FpTrunc, value, to)
    }

    #[track_caller]
    fn resize(&mut self, wider: CastOp, narrower: CastOp, value: Value, to: Type) -> Value {
        let bits = |ty| self.scalar_type(ty).scalar_bits();
        self.cast(if bits(self.type_of(value)) < bits(to) { wider } else { narrower }, value, to)
    }

    /// `ptrtoint`, `inttoptr`, `addrspacecast` or `bitcast`, whichever suits the types.
    #[doc(alias = "CreatePointerCast", alias = "CreateBitOrPointerCast", alias = "build_pointer_cast")]
    #[doc(alias = "CreatePointerBitCastOrAddrSpaceCast")]
    #[track_caller]
    pub fn bit_or_pointer_cast(&mut self, value: impl Into<Value>, to: Type) -> Value {
        let value = value.into();
        let (from, element) = (self.scalar_type(self.type_of(value)), self.scalar_type(to));
        let op = match (from.is_pointer(), element.is_pointer()) {
            (true, true) if from != element => CastOp::AddrSpaceCast,
            (true, false) => CastOp::PtrToInt,
            (false, true) => CastOp::IntToPtr,
            _ => CastOp::BitCast,
        };
        self.cast(op, value, to)
    }

    /// [`bit_or_pointer_cast`](Self::bit_or_pointer_cast) on each member of a struct or array, at any depth.
    #[doc(alias = "CreateAggregateCast")]
    #[track_caller]
    pub fn aggregate_cast(&mut self, value: Value, to: Type) -> Value {
        let from = self.type_of(value);
        let Some(count) = self.member_count(from).filter(|_| from != to && from.is_aggregate()) else {
            return self.bit_or_pointer_cast(value, to);
        };
        let alike = to.is_aggregate() && self.member_count(to) == Some(count);
        assert!(
            alike,
            "the operand has type {}, whose members are not those of {}",
            self.show_type(from),
            self.show_type(to)
        );
        let mut result = self.const_poison(to);
        for index in 0..count as u32 {
            let ty = self.member_type(to, index.into()).expect("the index is in range");
            let member = self.extract_value(value, &[index]);
            let member = self.aggregate_cast(member, ty);
            result = self.insert_value(result, member, &[index]);
        }
        result
    }

    /// `element`, or a vector of it if `model` is a vector.
    pub(super) fn shaped_like(&mut self, model: Type, element: Type) -> Type {
        self.lanes(model).map_or(element, |lanes| self.vector_type(element, lanes))
    }
}

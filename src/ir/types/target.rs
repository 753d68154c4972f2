//! What LLVM knows about target extension types, by name.

use super::{Type, TypeKind};
use crate::ir::{Error, Tables, ensure};

/// The parts of a target extension type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetType<'m> {
    /// The name, such as `spirv.Image`.
    pub name: &'m [u8],
    /// The type parameters.
    pub types: &'m [Type],
    /// The integer parameters.
    pub ints: &'m [u32],
}

bitflags::bitflags! {
    /// Where a target extension type may be used.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TargetProperties: u8 {
        /// It has a `zeroinitializer`.
        const ZERO = 1;
        /// A global variable may hold it.
        const GLOBAL = 1 << 1;
        /// An `alloca` may hold it.
        const LOCAL = 1 << 2;
        /// It may be a vector's element.
        const VECTOR_ELEMENT = 1 << 3;
        /// Like a token, it may not pass through a `phi` or `select`.
        const TOKEN_LIKE = 1 << 4;
    }
}

/// What a target extension type is laid out as.
pub(crate) enum TargetLayout {
    Unsized,
    As(Type),
    Vector {
        bits: u64,
        scalable: bool,
    },
    /// `count` integers of `bits` each.
    Array {
        bits: u32,
        count: u64,
    },
}

impl Tables {
    /// Whether it is `token`, or a target type that counts as one.
    pub(crate) fn is_token_like(&self, ty: Type) -> bool {
        let counts_as_one = |target: TargetType<'_>| target.properties().contains(TargetProperties::TOKEN_LIKE);
        ty == Type::TOKEN || (ty.is_target() && matches!(self.type_kind(ty), TypeKind::Target(it) if counts_as_one(it)))
    }

    /// Whether only an intrinsic can take or return the type: `metadata`, `x86_amx`, and tokens of any kind.
    #[track_caller]
    pub fn is_only_for_intrinsics(&self, ty: Type) -> bool {
        matches!(ty, Type::METADATA | Type::X86_AMX) || self.is_token_like(ty)
    }
}

impl TargetType<'_> {
    /// Where it may be used.
    pub fn properties(&self) -> TargetProperties {
        use TargetProperties as P;
        match self.name {
            b"spirv.Image" | b"spirv.SignedImage" => P::GLOBAL | P::LOCAL,
            b"spirv.IntegralConstant" | b"spirv.Literal" => P::empty(),
            b"spirv.Padding" | b"dx.Padding" | b"amdgcn.named.barrier" => P::GLOBAL,
            b"aarch64.svcount" | b"riscv.vector.tuple" => P::ZERO | P::LOCAL,
            b"llvm.test.vectorelement" => P::LOCAL | P::VECTOR_ELEMENT,
            name if name.starts_with(b"spirv.") => P::ZERO | P::GLOBAL | P::LOCAL,
            name if name.starts_with(b"dx.") => P::GLOBAL | P::LOCAL | P::TOKEN_LIKE,
            _ => P::empty(),
        }
    }

    pub(crate) fn layout(&self, tables: &Tables) -> TargetLayout {
        match (self.name, self.types, self.ints) {
            (b"spirv.IntegralConstant" | b"spirv.Literal", ..) => TargetLayout::Unsized,
            (b"spirv.Type", _, &[_, size @ (1..), align @ 1..=0x10_0000, ..]) => {
                TargetLayout::Array { bits: align, count: u64::from(size) * 8 / u64::from(align) }
            }
            (b"spirv.Type" | b"llvm.test.vectorelement", ..) => TargetLayout::As(Type::I32),
            (b"spirv.Padding" | b"dx.Padding", _, &[size, ..]) => TargetLayout::Array { bits: 8, count: size.into() },
            (b"aarch64.svcount", ..) => TargetLayout::Vector { bits: 16, scalable: true },
            (b"amdgcn.named.barrier", ..) => TargetLayout::Vector { bits: 128, scalable: false },
            (b"riscv.vector.tuple", &[field], &[count]) => match tables.type_kind(field) {
                TypeKind::Vector(_, lanes) => {
                    let bytes = u64::from(lanes.min.max(8)) * u64::from(count);
                    TargetLayout::Vector { bits: bytes.wrapping_mul(8), scalable: true }
                }
                _ => TargetLayout::Unsized,
            },
            (name, ..) if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => TargetLayout::As(Type::PTR),
            _ => TargetLayout::Unsized,
        }
    }

    pub(super) fn check_parameters(&self) -> Result<(), Error> {
        let (types, ints) = match self.name {
            b"aarch64.svcount" => (0, 0),
            b"riscv.vector.tuple" => (1, 1),
            b"amdgcn.named.barrier" => (0, 1),
            _ => return Ok(()),
        };
        ensure!(
            (self.types.len(), self.ints.len()) == (types, ints),
            "target extension type {} takes {types} type and {ints} integer parameters",
            self.name.escape_ascii()
        );
        Ok(())
    }
}

//! The numbers that each attribute can carry, and the types of value that it can be on.

use super::{AttrKind, Attribute, Captures, MemoryEffects};
use crate::ir::{Align, Error, Tables, Type, ensure};

impl AttrKind {
    /// Whether the number means anything for this kind.
    pub(crate) fn check_number(self, number: u64) -> Result<(), Error> {
        let is_known = match self {
            Self::Align | Self::AlignStack => Align::try_new(number).is_some(),
            Self::Memory => MemoryEffects::from_bits(number).bits() == number,
            // Of each two bits, the higher includes the lower.
            Self::Captures => Captures::from_bits(number).bits() == number && number >> 1 & !number & 0x55 == 0,
            Self::AllocKind => number & !u64::from(super::AllocKind::all().bits()) == 0,
            Self::UwTable => number <= 2,
            _ => true,
        };
        ensure!(is_known, "attribute {self} cannot have the number {number}");
        Ok(())
    }
}

impl Tables {
    /// Whether a parameter or result of this type can have the attribute, as far as the type decides that.
    #[doc(alias = "typeIncompatible")]
    #[inline]
    #[track_caller]
    pub fn attr_suits(&self, attribute: Attribute, ty: Type) -> bool {
        use AttrKind::*;
        if let Attribute::Range(start, _) = attribute {
            return self.type_of(start) == self.scalar_type(ty);
        }
        attribute.kind().is_none_or(|kind| match kind {
            AllocAlign | SignExt | ZeroExt => ty.is_int(),
            AttrKind::Align => self.scalar_type(ty).is_pointer(),
            NoFpClass => self.takes_fast_math(ty),
            NoUndef => !ty.is_void(),
            AllocatedPointer
            | ByRef
            | ByVal
            | AttrKind::Captures
            | DeadOnReturn
            | DeadOnUnwind
            | Dereferenceable
            | DereferenceableOrNull
            | ElementType
            | InAlloca
            | Initializes
            | Nest
            | NoAlias
            | NonNull
            | Preallocated
            | ReadNone
            | ReadOnly
            | StructRet
            | SwiftError
            | Writable => ty.is_pointer(),
            _ => true,
        })
    }
}

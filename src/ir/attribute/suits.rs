//! The types of value that each attribute can be on.

use super::{AttrKind, Attribute};
use crate::ir::{Tables, Type};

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
            Align => self.scalar_type(ty).is_pointer(),
            NoFpClass => self.takes_fast_math(ty),
            NoUndef => !ty.is_void(),
            AllocatedPointer
            | ByRef
            | ByVal
            | Captures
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

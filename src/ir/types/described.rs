//! A type that a rule asks for, which may not be in the module yet.

use super::{Lanes, Type, TypeKind};
use crate::ir::{Error, StructBody, Tables};

/// Lets one rule serve both those who make the type and those who, with the tables read-only, only compare.
#[derive(Clone, Copy)]
pub(crate) enum Described {
    Known(Type),
    Vector(Type, Lanes),
    /// `{ T, i1 }`
    WithFlag(Type),
}

impl Described {
    /// `element` itself, or a vector of it if there are lanes.
    #[inline(always)]
    pub(crate) fn shaped(element: Type, lanes: Option<Lanes>) -> Self {
        lanes.map_or(Self::Known(element), |lanes| Self::Vector(element, lanes))
    }

    #[inline(always)]
    pub(crate) fn make(self, tables: &mut Tables) -> Result<Type, Error> {
        match self {
            Self::Known(ty) => Ok(ty),
            Self::Vector(element, lanes) => tables.try_vector_type(element, lanes),
            Self::WithFlag(value) => tables.try_struct_type(StructBody { fields: &[value, Type::I1], packed: false }),
        }
    }

    #[inline]
    pub(crate) fn is(self, tables: &Tables, ty: Type) -> bool {
        match self {
            Self::Known(known) => known == ty,
            Self::Vector(element, lanes) => tables.type_kind(ty) == TypeKind::Vector(element, lanes),
            Self::WithFlag(value) => tables.plain_struct_fields(ty) == Some(&[value, Type::I1]),
        }
    }
}

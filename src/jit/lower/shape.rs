//! What types are made of, and which of them can be values.

use cranelift_codegen::ir::{self as clif, types};
use smallvec::{SmallVec, smallvec};

use crate::ir::{Constant, Tables, TypeKind};
use crate::jit::error::{Outcome, refuse};
use crate::{Type, Value};

/// The most scalars, vectors and aggregates in one value.
const MOST_PARTS: u64 = 4096;
/// The most levels of aggregates in one value.
const MOST_LEVELS: u32 = 64;

/// The width of a scalar type. Those that the JIT has no values of are refused.
#[inline]
pub(in crate::jit) fn scalar_width(tables: &Tables, ty: Type) -> Outcome<u32> {
    if is_scalar(ty) { Ok(width(ty)) } else { unsupported(tables, ty) }
}

/// Whether it is a scalar type that the JIT has values of.
#[inline]
pub(super) fn is_scalar(ty: Type) -> bool {
    matches!(ty.int_width(), Some(..=128)) || matches!(ty, Type::PTR | Type::FLOAT | Type::DOUBLE)
}

#[cold]
fn unsupported<T>(tables: &Tables, ty: Type) -> Outcome<T> {
    refuse(format_args!("values of type `{}`", tables.show_type(ty)))
}

/// The width of a scalar type that [`scalar_width`] has passed.
#[inline]
pub(super) fn width(ty: Type) -> u32 {
    ty.scalar_bits().unwrap_or(64)
}

/// The type that holds such a scalar.
#[inline]
pub(super) fn holder(ty: Type) -> clif::Type {
    match ty {
        Type::PTR | Type::I64 => types::I64,
        Type::I32 => types::I32,
        Type::FLOAT => types::F32,
        Type::DOUBLE => types::F64,
        _ => clif::Type::int(width(ty).next_power_of_two().max(8) as u16).expect("it has at most 128 bits"),
    }
}

/// Whether a scalar takes all of its [`holder`].
#[inline]
pub(super) fn fills_holder(ty: Type) -> bool {
    matches!(width(ty), 8 | 16 | 32 | 64 | 128)
}

/// A scalar or vector inside a value.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The type of the scalar, or of each lane.
    pub scalar: Type,
    pub lanes: u32,
    /// Where it is when the value is in memory.
    pub offset: i32,
}

pub(super) type Members = SmallVec<[Member; 4]>;

/// The scalars and vectors in a value of this type; none for `void`.
pub(super) fn members(tables: &Tables, ty: Type) -> Outcome<Members> {
    if is_scalar(ty) {
        return Ok(smallvec![Member { scalar: ty, lanes: 1, offset: 0 }]);
    }
    let mut walk = Walk { tables, members: Members::new(), parts: 0 };
    if ty.is_aggregate() && !tables.is_sized(ty) {
        return unsupported(tables, ty);
    }
    walk.visit(ty, 0, 0)?;
    Ok(walk.members)
}

/// The types of the leaves of a value of this type.
pub(super) fn leaves(tables: &Tables, ty: Type) -> Outcome<SmallVec<[Type; 4]>> {
    let lanes = |member: Member| std::iter::repeat_n(member.scalar, member.lanes as usize);
    Ok(members(tables, ty)?.into_iter().flat_map(lanes).collect())
}

struct Walk<'m> {
    tables: &'m Tables,
    members: Members,
    parts: u64,
}

impl Walk<'_> {
    fn visit(&mut self, ty: Type, offset: u64, level: u32) -> Outcome {
        let tables = self.tables;
        self.parts += tables.lanes(ty).map_or(1, |lanes| lanes.min.into());
        if self.parts > MOST_PARTS || level > MOST_LEVELS || offset > 1 << 30 {
            return refuse(format_args!("values of more than {MOST_PARTS} parts or {MOST_LEVELS} levels"));
        }
        let (scalar, lanes) = match tables.type_kind(ty) {
            TypeKind::Void => return Ok(()),
            TypeKind::Array(element, len) => {
                let stride = tables.alloc_size(element).min;
                return (0..len).try_for_each(|index| self.visit(element, offset + index * stride, level + 1));
            }
            TypeKind::Struct(body) => {
                let mut fields = body.fields.iter().zip(tables.field_offsets(ty));
                return fields.try_for_each(|(&field, &at)| self.visit(field, offset.saturating_add(at), level + 1));
            }
            TypeKind::Vector(element, lanes) if !lanes.scalable => (element, lanes.min),
            _ => (ty, 1),
        };
        scalar_width(tables, scalar)?;
        self.members.push(Member { scalar, lanes, offset: offset as i32 });
        Ok(())
    }
}

/// What one index of a `getelementptr` adds to the address.
pub(in crate::jit) enum GepStep {
    Offset(u64),
    /// The index times this.
    Scale(u64),
}

/// Steps `current`, the type reached so far, by an index. It starts as `None`.
pub(in crate::jit) fn gep_step(
    tables: &Tables,
    element: Type,
    current: &mut Option<Type>,
    index: Value,
) -> Outcome<GepStep> {
    if let Some(outer) = current.filter(|outer| outer.is_struct()) {
        let field = match tables.constant(index) {
            Some(Constant::Int(field)) => field as usize,
            Some(Constant::Data(&[a, b, c, d, ..])) => u32::from_le_bytes([a, b, c, d]) as usize,
            Some(Constant::Null) => 0,
            _ => return refuse("this form of a struct's index"),
        };
        *current = Some(tables.member_types(outer)[field]);
        return Ok(GepStep::Offset(tables.field_offsets(outer)[field]));
    }
    let inner = current.map_or(element, |outer| tables.member_types(outer)[0]);
    let in_vector = current.replace(inner).is_some_and(Type::is_vector);
    let size = if in_vector { tables.store_size(inner) } else { tables.alloc_size(inner) };
    size.fixed().map_or_else(|| unsupported(tables, inner), |stride| Ok(GepStep::Scale(stride)))
}

//! The table of types.

use super::abbreviations::in_types;
use super::catalog::Catalog;
use super::stream::Stream;
use super::valid_name;
use crate::bitcode::codes::{block, types};
use crate::ir::storage::HashMap;
use crate::ir::{Error, RawType, StructType, Tables, Type, TypeKind};

/// The tables hold one more than the number, and zero where there is none.
pub(super) struct TypeNumbers {
    /// Each type comes after those inside it.
    order: Vec<Type>,
    /// By [`RawType::dense_index`].
    dense: Vec<u32>,
    others: HashMap<RawType, u32>,
    /// Types that are being numbered, each with how many of its parts have been looked at.
    pending: Vec<(Type, usize)>,
}

impl TypeNumbers {
    pub fn new(tables: &Tables) -> Self {
        let dense = vec![0; RawType::SMALL_SCALARS + tables.type_bound()];
        Self { order: Vec::new(), dense, others: HashMap::default(), pending: Vec::new() }
    }

    #[inline(always)]
    fn entry(&self, ty: RawType) -> u32 {
        ty.dense_index().map_or_else(|| self.other_entry(ty), |index| self.dense[index])
    }

    #[inline(never)]
    fn other_entry(&self, ty: RawType) -> u32 {
        self.others.get(&ty).copied().unwrap_or(0)
    }

    /// The number of a type that has been added.
    #[inline(always)]
    pub fn of(&self, ty: Type) -> u64 {
        debug_assert_ne!(self.entry(ty.raw), 0);
        self.entry(ty.raw).wrapping_sub(1).into()
    }
}

impl Catalog<'_> {
    #[inline(always)]
    pub fn add_type(&mut self, ty: Type) {
        if self.types.entry(ty.raw) == 0 {
            self.add_new_type(ty);
        }
    }

    /// No type contains itself, but a chain of identified structs can be of any length.
    #[inline(never)]
    fn add_new_type(&mut self, ty: Type) {
        let (tables, types) = (self.tables(), &mut self.types);
        types.pending.push((ty, 0));
        while let Some((ty, looked_at)) = types.pending.pop() {
            let result = ty.is_function().then(|| tables.signature(ty).result);
            let members = tables.member_types(ty);
            match members.get(looked_at).copied().or(result.filter(|_| looked_at == members.len())) {
                Some(part) => {
                    types.pending.push((ty, looked_at + 1));
                    if types.entry(part.raw) == 0 {
                        types.pending.push((part, 0));
                    }
                }
                None => {
                    types.order.push(ty);
                    let entry = types.order.len() as u32;
                    match ty.raw.dense_index() {
                        Some(index) => types.dense[index] = entry,
                        None => drop(types.others.insert(ty.raw, entry)),
                    }
                }
            }
        }
    }

    pub fn write_types(&self, out: &mut Stream) -> Result<(), Error> {
        let block = out.enter(block::TYPES, in_types::ID_BITS);
        out.record(types::COUNT, &[self.types.order.len() as u64]);
        let mut record = Vec::new();
        for &ty in &self.types.order {
            record.clear();
            let code = self.type_record(out, ty, &mut record)?;
            out.record(code, &record);
        }
        out.leave(block);
        Ok(())
    }

    /// Fills in a type's record and returns its code. A name goes ahead, in a record of its own.
    fn type_record(&self, out: &mut Stream, ty: Type, record: &mut Vec<u64>) -> Result<u32, Error> {
        let members = self.tables().member_types(ty).iter().map(|&member| self.types.of(member));
        let mut fill = |code, before: &[u64], after: &[u64]| {
            record.extend(before.iter().copied().chain(members.clone()).chain(after.iter().copied()));
            code
        };
        Ok(match self.tables().type_kind(ty) {
            TypeKind::Void => types::VOID,
            TypeKind::Label => types::LABEL,
            TypeKind::Metadata => types::METADATA,
            TypeKind::Token => types::TOKEN,
            TypeKind::X86Amx => types::X86_AMX,
            TypeKind::Float(kind) => kind.code() as u32,
            TypeKind::Int(bits) => fill(types::INT, &[bits.into()], &[]),
            TypeKind::Pointer(space) => fill(types::POINTER, &[space.get().into()], &[]),
            TypeKind::Vector(_, lanes) => fill(types::VECTOR, &[lanes.min.into()], &[1][..lanes.scalable.into()]),
            TypeKind::Array(_, len) => fill(types::ARRAY, &[len], &[]),
            TypeKind::Function(own) => fill(types::FUNCTION, &[own.variadic.into(), self.types.of(own.result)], &[]),
            TypeKind::Struct(StructType { name: None, packed, .. }) => {
                fill(types::LITERAL_STRUCT, &[packed.into()], &[])
            }
            TypeKind::Struct(StructType { name: Some(name), packed, opaque, .. }) => {
                if !name.is_empty() {
                    out.with_text(in_types::NAME, &[], valid_name(name)?);
                }
                fill(if opaque { types::OPAQUE_STRUCT } else { types::IDENTIFIED_STRUCT }, &[packed.into()], &[])
            }
            TypeKind::Target(target) => {
                out.with_text(in_types::NAME, &[], target.name);
                let ints: Vec<u64> = target.ints.iter().map(|&int| int.into()).collect();
                fill(types::TARGET, &[target.types.len() as u64], &ints)
            }
        })
    }
}

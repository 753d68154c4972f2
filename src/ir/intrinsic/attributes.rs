//! The attributes that an intrinsic's declaration has.

use smallvec::SmallVec;

use super::{Intrinsic, generated};
use crate::ir::{AttrKind, AttrList, AttrSet, Attribute, Captures, MemoryEffects, Tables, Type};

/// An attribute of a result or parameter.
#[derive(Clone, Copy)]
pub(super) enum Property {
    Flag(AttrKind),
    NoCapture,
    Aligned(u64),
    /// To be cut to the width of the type.
    Range(i64, i64),
}

pub(super) struct Attributes {
    /// A bit for each attribute of the function that carries nothing.
    flags: u128,
    memory: MemoryEffects,
    /// In order of position: 0 is the result, and 1 the first parameter.
    values: &'static [(u8, Property)],
}

impl Attributes {
    pub(super) const fn new(mut kinds: &[AttrKind], memory: u64, values: &'static [(u8, Property)]) -> Self {
        let mut flags = 0;
        while let [kind, rest @ ..] = kinds {
            flags |= 1 << *kind as u32;
            kinds = rest;
        }
        Self { flags, memory: MemoryEffects::from_bits(memory), values }
    }
}

impl Tables {
    /// The attributes that LLVM gives the intrinsic when it has this function type.
    #[track_caller]
    pub fn intrinsic_attrs(&mut self, intrinsic: Intrinsic, ty: Type) -> AttrList {
        let table = &generated::ATTRIBUTES[usize::from(generated::ATTRIBUTES_OF[usize::from(intrinsic.0)])];
        let function = match table.memory {
            MemoryEffects::UNKNOWN => self.sorted_attr_set(table.flags, &[]),
            memory => self.sorted_attr_set(table.flags | 1 << AttrKind::Memory as u32, &[memory.into()]),
        };
        let mut sets = SmallVec::<[AttrSet; 24]>::from_slice(&[function]);
        for properties in table.values.chunk_by(|a, b| a.0 == b.0) {
            let position = usize::from(properties[0].0);
            let signature = self.signature(ty);
            let value = position.checked_sub(1).map_or(Some(signature.result), |at| signature.params.get(at).copied());
            let element = value.map_or(Type::VOID, |value| self.scalar_type(value));
            let attributes = properties.iter().filter_map(|&(_, property)| self.property_attribute(property, element));
            let attributes: SmallVec<[Attribute; 8]> = attributes.collect();
            sets.resize(position + 1, AttrSet::EMPTY);
            sets.push(self.attr_set(attributes));
        }
        self.attr_list_by_position(&sets)
    }

    fn property_attribute(&mut self, property: Property, element: Type) -> Option<Attribute> {
        Some(match property {
            Property::Flag(kind) => kind.into(),
            Property::NoCapture => Captures::default().into(),
            Property::Aligned(bytes) => Attribute::Int(AttrKind::Align, bytes),
            Property::Range(..) if !element.is_int() => return None,
            Property::Range(start, end) => {
                Attribute::Range(self.const_int(element, start), self.const_int(element, end))
            }
        })
    }
}

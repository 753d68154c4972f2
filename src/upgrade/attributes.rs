//! Attributes that were renamed, or that have become something else.

use crate::ir::{MemoryEffects, MemoryLocation, ModRef};

/// An attribute that has no [`AttrKind`](crate::ir::AttrKind), or none in this place.
#[derive(Clone, Copy)]
pub(crate) enum OldAttribute {
    /// Only on a function or call as a whole. The intersection of those in one group becomes its `memory`.
    Memory(MemoryEffects),
    /// `nocapture`, which is `captures(none)`.
    NoCapture,
}

const ARGUMENTS: MemoryEffects = MemoryEffects::NONE.with(MemoryLocation::Argument, ModRef::ReadWrite);

const fn and_inaccessible(effects: MemoryEffects) -> OldAttribute {
    OldAttribute::Memory(effects.with(MemoryLocation::Inaccessible, ModRef::ReadWrite))
}

/// Each with its keyword and its number in bitcode.
const OLD_ATTRIBUTES: [(&str, u64, OldAttribute); 7] = [
    ("nocapture", 11, OldAttribute::NoCapture),
    ("readnone", 20, OldAttribute::Memory(MemoryEffects::NONE)),
    ("readonly", 21, OldAttribute::Memory(MemoryEffects::everywhere(ModRef::Read))),
    ("writeonly", 52, OldAttribute::Memory(MemoryEffects::everywhere(ModRef::Write))),
    ("argmemonly", 45, OldAttribute::Memory(ARGUMENTS)),
    ("inaccessiblememonly", 49, and_inaccessible(MemoryEffects::NONE)),
    ("inaccessiblemem_or_argmemonly", 50, and_inaccessible(ARGUMENTS)),
];

impl OldAttribute {
    pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
        OLD_ATTRIBUTES.iter().find(|old| old.0.as_bytes() == word).map(|old| old.2)
    }

    pub(crate) fn from_code(code: u64) -> Option<Self> {
        OLD_ATTRIBUTES.iter().find(|old| old.1 == code).map(|old| old.2)
    }
}

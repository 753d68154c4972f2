//! How much memory a module takes.

use super::Module;

/// The bytes that a module's contents take, without room in reserve, use lists and small caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// Instructions and blocks, with their debug records.
    pub bodies: usize,
    /// Nodes and lists of attachments.
    pub metadata: usize,
    /// Names, metadata strings, and the data of arrays.
    pub strings: usize,
    /// Constants.
    pub constants: usize,
    /// Functions, variables, aliases and ifuncs.
    pub globals: usize,
    /// Types, attributes and call sites.
    pub types_and_attributes: usize,
}

impl MemoryUse {
    /// All of them together.
    pub fn total(&self) -> usize {
        let Self { bodies, metadata, strings, constants, globals, types_and_attributes } = self;
        bodies + metadata + strings + constants + globals + types_and_attributes
    }
}

impl Module {
    /// How much memory it takes.
    pub fn memory_use(&self) -> MemoryUse {
        let attributes = self.attributes.sets.bytes() + self.attributes.lists.bytes();
        MemoryUse {
            bodies: self.bodies.iter().flatten().map(|body| body.bytes()).sum(),
            metadata: self.metadata.nodes.bytes() + self.metadata.attachments.bytes(),
            strings: self.strings.bytes(),
            constants: self.constants.bytes(),
            globals: self.globals.bytes(),
            types_and_attributes: self.types.entries.bytes() + attributes + self.calls.bytes(),
        }
    }
}

//! Older forms of IR to LLVM 22's, once for both readers.

mod attributes;
mod layout;

pub(crate) use attributes::OldAttribute;
pub(crate) use layout::data_layout;

use crate::ir::{Error, Function, Global, Module};

/// A callee that text never declares, and why it cannot be an intrinsic.
pub(crate) struct BadCallee {
    pub callee: Global,
    pub cause: Error,
}

/// Upgrades a module that was read from text. Equal nodes must have been merged.
///
/// `undeclared` has the stand-ins, of any kind and type, for the `llvm.*` names that are called but never declared.
/// Each has its name and is used only as a callee. On success they are erased.
pub(crate) fn text_module(_module: &mut Module, _undeclared: &[Global]) -> Result<(), BadCallee> {
    Ok(())
}

/// Upgrades a module that was read from bitcode, with all its bodies. Equal nodes must have been merged.
pub(crate) fn bitcode_module(_module: &mut Module) {}

/// The upgrade of bitcode whose bodies are loaded on demand.
pub(crate) struct Lazy {}

impl Lazy {
    /// Upgrades all but the bodies. Retired declarations stay, for the bodies to refer to.
    pub(crate) fn begin(_module: &mut Module) -> Self {
        Self {}
    }

    /// Upgrades a body that was just loaded.
    pub(crate) fn body(&self, _module: &mut Module, _function: Function) {}

    /// Erases the retired declarations, once every body is loaded.
    pub(crate) fn finish(&self, _module: &mut Module) {}
}

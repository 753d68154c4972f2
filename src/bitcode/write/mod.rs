//! Writing bitcode.

use crate::ir::Module;

/// Why a module cannot be written as bitcode.
pub type WriteError = std::io::Error;

/// The module as bitcode for LLVM 22. The same module gives the same bytes.
pub fn write(_module: &Module) -> Result<Vec<u8>, WriteError> {
    Err(WriteError::other("bitcode cannot be written yet"))
}

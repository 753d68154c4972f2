//! Writing the text form.

use std::io;

use crate::ir::Module;

/// Writes a module as `llvm-dis` would, in large pieces. It is an error if a body is unloaded.
pub fn write(_module: &Module, _out: impl io::Write) -> io::Result<()> {
    Err(io::Error::other("text cannot be written yet"))
}

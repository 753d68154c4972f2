//! Reading bitcode.

use crate::ir::Module;

/// Why bitcode is not a module, and where.
pub type ReadError = std::io::Error;

/// Whether the input begins with the magic number of bitcode or of its Darwin wrapper.
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(b"BC\xc0\xde") || input.starts_with(b"\xde\xc0\x17\x0b")
}

/// Reads a whole module from bitcode. It does not verify.
pub fn read(_input: &[u8], _name: &str) -> Result<Module, ReadError> {
    Err(ReadError::other("bitcode cannot be read yet"))
}

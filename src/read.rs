//! The one entry point for input of either form.

use std::fmt;

use crate::{Module, bitcode, text};

/// Why input is not a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// It was read as text.
    Text(text::ParseError),
    /// It was read as bitcode.
    Bitcode(bitcode::ReadError),
}

/// Reads a module from text or bitcode, told apart by the magic number. It does not verify.
///
/// `name` becomes the module's identifier, and errors name it.
pub fn read(input: &[u8], name: &str) -> Result<Module, ReadError> {
    if bitcode::is_bitcode(input) {
        bitcode::read(input, name).map_err(ReadError::Bitcode)
    } else {
        text::parse(input, name).map_err(ReadError::Text)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(error) => error.fmt(f),
            Self::Bitcode(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for ReadError {}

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

#[cfg(test)]
#[test]
fn no_body_is_loaded_beyond_the_limit_of_a_table() {
    let module = text::parse("define void @f() { ret void }", "m").unwrap();
    let mut lazy = bitcode::read_lazy(bitcode::write(&module).unwrap(), "m").unwrap();
    lazy.pretend_filled(crate::ir::filled::Filled::Constants, 0);
    lazy.const_poison(crate::Type::I8);
    let message = lazy.load_all().unwrap_err().to_string();
    assert!(message.contains("at most 134217728 constants"), "{message}");
}

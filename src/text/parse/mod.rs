//! Reading the text form.

use std::fmt;
use std::ops::Range;

use crate::ir::Module;

/// Why text is not a module, and where. It displays as `name:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseError {
    /// The name that the input was given.
    pub name: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
    /// The bytes of the input that are at fault.
    pub span: Range<usize>,
    /// The cause.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.name, self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}

/// Reads a module from text. It does not verify.
pub fn parse(_source: impl AsRef<[u8]>, name: &str) -> Result<Module, ParseError> {
    Err(ParseError { name: name.into(), line: 1, column: 1, span: 0..0, message: "text cannot be read yet".into() })
}

//! The text form, `.ll`.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::{Printer, write};

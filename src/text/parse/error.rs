//! What goes wrong in reading, and where.

use std::fmt;
use std::ops::Range;

use super::scan::token_len;

/// Why text is not a module, and where. It displays as `name:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SMDiagnostic")]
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

/// An offset in the input and a cause. Boxed, so that a `Result` of a handle fits in registers.
pub(super) struct Fault(Box<(usize, String)>);

pub(super) type Parsed<T = ()> = Result<T, Fault>;

/// Makes a [`Fault`] from an offset and format arguments.
macro_rules! fault {
    ($at:expr, $($message:tt)*) => { $crate::text::parse::Fault::new($at, format_args!($($message)*)) };
}

/// Returns a [`Fault`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $at:expr, $($message:tt)*) => {
        if !$condition {
            return Err(fault!($at, $($message)*));
        }
    };
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub(super) fn new(at: usize, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((at, message.to_string())))
    }

    pub(super) fn in_source(self, source: &[u8], name: &str) -> ParseError {
        let (at, mut message) = *self.0;
        let mut at = at.min(source.len());
        if let Some(what) = other_format(source) {
            (at, message) = (0, format!("this is {what}"));
        }
        let before = &source[..at];
        ParseError {
            name: name.into(),
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            column: at - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1,
            span: at..at + token_len(&source[at..]),
            message,
        }
    }
}

/// Gives a place to an error of `ir`.
pub(super) trait Locate<T> {
    fn at(self, at: usize) -> Parsed<T>;
}

impl<T> Locate<T> for Result<T, crate::ir::Error> {
    #[inline(always)]
    fn at(self, at: usize) -> Parsed<T> {
        self.map_err(|error| fault!(at, "{error}"))
    }
}

/// What a file is, if its first bytes show that it is not IR in text.
fn other_format(source: &[u8]) -> Option<&'static str> {
    Some(match source {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=255, 0, 1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => "UTF-16 or UTF-32 text; save it as UTF-8",
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => "bitcode, not text",
        [0x7f, b'E', b'L', b'F', ..]
        | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
        | [0xca, 0xfe, 0xba, 0xbe, ..]
        | [0x64, 0x86 | 0xaa, ..]
        | [0x4c, 0x01, ..]
        | [b'M', b'Z', ..]
        | [0, b'a', b's', b'm', ..] => "an object file or a program, not LLVM IR; compile with -emit-llvm",
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => "an archive, not LLVM IR; extract its members first",
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] | [b'P', b'K', 3, 4, ..] => {
            "a compressed file, not LLVM IR; unpack it first"
        }
        _ => return None,
    })
}

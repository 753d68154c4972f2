//! Why the JIT says no.

use std::fmt;

/// Why a module was not added or an address was not given. No code has run, and the [`Jit`](super::Jit) is as before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Valid IR that the JIT cannot run.
    Unsupported {
        /// The function or variable, as `@name`, or the module.
        place: String,
        /// What it has, with the instruction if there is one.
        construct: String,
    },
    /// Nothing defines a name.
    MissingSymbol {
        /// The name, as `@name`.
        name: String,
        /// The function or variable that refers to it, unless it was asked for directly.
        needed_by: Option<String>,
    },
    /// Two modules define this name, and neither gives way.
    DuplicateSymbol(String),
    /// The module cannot be loaded or does not verify. This is the report.
    InvalidModule(String),
    /// A global is not what the method needs.
    WrongUse {
        /// Its name, as `@name`.
        name: String,
        /// What it is instead.
        problem: String,
    },
    /// This machine is not supported, or it refused memory.
    Host(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported { place, construct } => write!(f, "{place}: the JIT does not support {construct}"),
            Self::MissingSymbol { name, needed_by: None } => write!(f, "no module exports {name}"),
            Self::MissingSymbol { name, needed_by: Some(user) } => {
                write!(f, "{user} needs {name}, which is not defined")
            }
            Self::DuplicateSymbol(name) => write!(f, "{name} is already defined by another module"),
            Self::WrongUse { name, problem } => write!(f, "{name} {problem}"),
            Self::InvalidModule(text) | Self::Host(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Error {}

/// An error that does not know its place yet.
pub(super) enum Refusal {
    Unsupported(String),
    Missing(String),
}

pub(super) type Outcome<T = ()> = Result<T, Refusal>;

impl Refusal {
    pub(super) fn at(self, place: String) -> Error {
        match self {
            Self::Unsupported(construct) => Error::Unsupported { place, construct },
            Self::Missing(name) => Error::MissingSymbol { name, needed_by: Some(place) },
        }
    }
}

#[cold]
pub(super) fn refuse<T>(construct: impl fmt::Display) -> Outcome<T> {
    Err(Refusal::Unsupported(construct.to_string()))
}

/// A global's name as messages have it.
pub(super) fn show_name(name: &[u8]) -> String {
    if name.is_empty() { "an unnamed global".into() } else { format!("@{}", name.escape_ascii()) }
}

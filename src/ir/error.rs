//! The error for IR that cannot be made.

use std::fmt;

/// Why a type, constant or instruction cannot be made as asked.
///
/// Methods whose names begin with `try_` return it. Where one has a plain twin, that panics with the same message.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Message>);

/// Boxed, so that a `Result` of a handle fits in registers.
#[derive(Clone, PartialEq, Eq)]
struct Message(String);

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Message(message.to_string())))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] from format arguments.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::ir::Error::new(format_args!($($message)*)) };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::ir::invalid!($($message)*).into());
        }
    };
}

pub(crate) use {ensure, invalid};

/// Turns the fallible route into the panicking one.
pub(crate) trait OrPanic<T> {
    fn or_panic(self) -> T;
}

impl<T> OrPanic<T> for Result<T, Error> {
    #[inline(always)]
    #[track_caller]
    fn or_panic(self) -> T {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn fail(error: Error) -> ! {
            panic!("{error}")
        }
        match self {
            Ok(value) => value,
            Err(error) => fail(error),
        }
    }
}

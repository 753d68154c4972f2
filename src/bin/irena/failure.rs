//! How a command ends when it does not succeed.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

pub enum Failure {
    /// Bad input, or a file that cannot be read or written. The text is the whole report.
    Input(String),
    /// Bad usage.
    Usage(String),
    /// The reader of our output went away, which is not an error.
    ClosedPipe,
}

impl Failure {
    /// A failure of one line, about a file.
    pub fn about(name: impl Display, cause: impl Display) -> Self {
        Self::Input(format!("{name}: error: {cause}"))
    }

    pub fn report(self) -> ExitCode {
        let (text, status) = match self {
            Self::Input(text) => (text, 1),
            Self::Usage(cause) => (format!("error: {cause}"), 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        tell(text);
        ExitCode::from(status)
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{text}");
}

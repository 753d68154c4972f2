//! Reading the modules that a command is given.

use std::io::Read;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use irena::text::ParseError;
use irena::{Module, ReadError};

use crate::failure::Failure;

/// What messages call an input, and its module's identifier.
pub fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The content of a file, or for `-` of standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if path == "-" { std::io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(path) };
    read.map_err(|cause| Failure::about(name_of(path), cause))
}

/// Reads text or bitcode, without verifying it.
pub fn read_module(path: &Path) -> Result<Module, Failure> {
    let bytes = read_bytes(path)?;
    irena::read(&bytes, &name_of(path)).map_err(|error| match error {
        ReadError::Text(error) => Failure::Input(with_source_line(&error, &bytes)),
        ReadError::Bitcode(error) => Failure::Input(error.to_string()),
    })
}

/// `name:line:column: error: cause`, then the line with a caret.
fn with_source_line(error: &ParseError, source: &[u8]) -> String {
    let ParseError { name, line, column, span, message, .. } = error;
    let headline = format!("{name}:{line}:{column}: error: {message}");
    let start = span.start.min(source.len());
    let line_start = memchr::memrchr(b'\n', &source[..start]).map_or(0, |newline| newline + 1);
    let line_end = memchr::memchr(b'\n', &source[start..]).map_or(source.len(), |newline| start + newline);
    if source[line_start..line_end].contains(&0) {
        return headline;
    }
    let end = span.end.clamp(start, line_end);
    let [before, at, after] =
        [line_start..start, start..end, end..line_end].map(|part| String::from_utf8_lossy(&source[part]));
    let marked = AnnotationKind::Primary.span(before.len()..before.len() + at.len());
    let snippet = Snippet::source(format!("{before}{at}{}", after.trim_end())).line_start(*line).annotation(marked);
    let excerpt = Renderer::plain().render(&[annotate_snippets::Group::with_level(Level::ERROR).element(snippet)]);
    format!("{headline}\n{excerpt}")
}

//! Reading the modules that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use irena::ir::limits;
use irena::text::ParseError;
use irena::{Module, ReadError};

use crate::failure::Failure;

/// What messages call an input, and its module's identifier.
pub fn name_of(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The content of a file, or for `-` of standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    let read_file = |file: File| read_within_limit(&file, file.metadata()?.len());
    let read = if path == "-" { read_within_limit(io::stdin(), 0) } else { File::open(path).and_then(read_file) };
    read.map_err(|cause| Failure::about(name_of(path), cause))
}

/// A pipe or a device tells no size, and may never end.
fn read_within_limit(source: impl Read, size: u64) -> io::Result<Vec<u8>> {
    const MOST: u64 = limits::INPUT_BYTES as u64;
    let mut bytes = Vec::new();
    if size <= MOST {
        bytes.try_reserve_exact(size as usize)?;
        if source.take(MOST + 1).read_to_end(&mut bytes)? as u64 <= MOST {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("the input has more than {MOST} bytes")))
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

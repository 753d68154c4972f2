//! The name that a report gives a variable.

use std::fmt;

use msvc_demangler::DemangleFlags;

/// A symbol refers back to its own parts, so its name can double in length with every few bytes.
const LONGEST_NAME: usize = 1 << 16;

/// The demangler for Microsoft's scheme recurses without a bound. Each level takes a capital letter or a `?`.
const MOST_CAPITALS: usize = 160;

/// The name in the source language, for a symbol of C++ or Rust. As in LLVM, one of Rust's legacy scheme is read as
/// C++, and keeps its hash.
pub(super) fn demangle(symbol: &[u8]) -> Option<String> {
    // Mach-O puts an underscore before every symbol.
    let bare = if symbol.starts_with(b"__") { &symbol[1..] } else { symbol };
    match bare {
        [b'_', b'Z', ..] => with_suffix(bare, demangle_itanium),
        [b'_', b'R', ..] => with_suffix(bare, |name| Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))),
        [b'?', ..] if bare.iter().filter(|byte| matches!(byte, b'?' | b'A'..=b'Z')).count() > MOST_CAPITALS => None,
        [b'?', ..] => msvc_demangler::demangle(str::from_utf8(bare).ok()?, DemangleFlags::llvm()).ok(),
        _ => None,
    }
}

fn demangle_itanium(symbol: &str) -> Option<String> {
    struct Bounded(String);

    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            if self.0.len() + text.len() > LONGEST_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
        }
    }

    let mut name = Bounded(String::new());
    cpp_demangle::Symbol::new(symbol.as_bytes()).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

/// Optimisers append `.0` and the like, which is shown in parentheses.
fn with_suffix(symbol: &[u8], demangle: impl Fn(&str) -> Option<String>) -> Option<String> {
    let symbol = str::from_utf8(symbol).ok()?;
    demangle_before_dot(symbol, &demangle).or_else(|| demangle(symbol))
}

fn demangle_before_dot(symbol: &str, demangle: impl Fn(&str) -> Option<String>) -> Option<String> {
    // Legacy Rust names have dots inside them, but end in `E`.
    let dot = symbol.rfind("E.").map(|end| end + 1).or(symbol.find('.'))?;
    Some(format!("{} ({})", demangle(&symbol[..dot])?, &symbol[dot..]))
}

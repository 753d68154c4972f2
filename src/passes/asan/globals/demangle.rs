//! The name that a report gives a variable.

use msvc_demangler::DemangleFlags;

/// The name in the source language, for a symbol of C++ or Rust. As in LLVM, one of Rust's legacy scheme is read as
/// C++, and keeps its hash.
pub(super) fn demangle(symbol: &[u8]) -> Option<String> {
    // Mach-O puts an underscore before every symbol.
    let bare = if symbol.starts_with(b"__") { &symbol[1..] } else { symbol };
    match bare {
        [b'_', b'Z', ..] => with_suffix(bare, |name| cpp_demangle::Symbol::new(name.as_bytes()).ok()?.demangle().ok()),
        [b'_', b'R', ..] => with_suffix(bare, |name| Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))),
        [b'?', ..] => msvc_demangler::demangle(str::from_utf8(bare).ok()?, DemangleFlags::llvm()).ok(),
        _ => None,
    }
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

//! The name that a report gives a variable.

use std::fmt::{self, Write};
use std::panic::catch_unwind;

use msvc_demangler::DemangleFlags;

/// A symbol refers back to its own parts, so its name can double in length with every few bytes.
const LONGEST_NAME: usize = 1 << 16;

/// What demangling may add to the names of one module. Beyond it, reports give the symbol.
const MOST_GROWTH: usize = 1 << 26;

/// Demangles the symbols of one module.
#[derive(Default)]
pub(super) struct Demangler {
    growth: usize,
}

impl Demangler {
    /// The name in the source language, for a symbol of C++ or Rust. As in LLVM, one of Rust's legacy scheme is read
    /// as C++, and keeps its hash.
    pub(super) fn demangle(&mut self, symbol: &[u8]) -> Option<String> {
        // Mach-O puts an underscore before every symbol.
        let bare = if symbol.starts_with(b"__") { &symbol[1..] } else { symbol };
        let name = match bare {
            _ if self.growth > MOST_GROWTH => None,
            [b'_', b'Z', ..] => with_suffix(bare, demangle_itanium),
            [b'_', b'R', ..] => with_suffix(bare, demangle_rust),
            [b'?', ..] => demangle_microsoft(str::from_utf8(bare).ok()?),
            _ => None,
        }?;
        self.growth += name.len().saturating_sub(symbol.len());
        Some(name)
    }
}

/// Text of at most [`LONGEST_NAME`] bytes.
#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_NAME { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

fn demangle_itanium(symbol: &str) -> Option<String> {
    let mut name = Bounded::default();
    cpp_demangle::Symbol::new(symbol.as_bytes()).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

fn demangle_rust(symbol: &str) -> Option<String> {
    let mut name = Bounded::default();
    write!(name, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    Some(name.0)
}

/// The crate for this scheme has no bounds of its own, so they are judged from the symbol.
fn demangle_microsoft(symbol: &str) -> Option<String> {
    /// It recurses. Each level takes a capital letter, a `?` or, in the dimensions of an array, a digit or an `@`.
    const MOST_OF_EACH: usize = 160;
    const LARGEST_EXPANSION: usize = 1 << 22;
    let count = |is_counted: fn(&u8) -> bool| symbol.bytes().filter(is_counted).count();
    let is_string_literal = symbol.starts_with("??_C@_");
    let is_modest = count(|byte| matches!(byte, b'?' | b'A'..=b'Z')) <= MOST_OF_EACH
        && count(|&byte| byte == b'@') <= MOST_OF_EACH
        && (is_string_literal || expanded_len(symbol) <= LARGEST_EXPANSION);
    // In a debug build its arithmetic panics on some malformed numbers.
    let name = is_modest.then(|| catch_unwind(|| msvc_demangler::demangle(symbol, DemangleFlags::llvm()).ok()))?;
    name.ok()?.filter(|name| name.len() <= LONGEST_NAME)
}

/// At least the length of a Microsoft symbol with its back references written out.
///
/// A reference is a digit, and copies no more than all that precedes it. A digit behind a small letter is part of an
/// identifier, unless the letter ends the text of a string literal, which follows `_0` or `_1`.
fn expanded_len(symbol: &str) -> usize {
    let may_hold_literal = symbol.contains("_0") || symbol.contains("_1");
    let mut in_identifier = false;
    symbol.bytes().fold(0, |len: usize, byte| {
        in_identifier = byte != b'@' && !may_hold_literal && (in_identifier || byte.is_ascii_lowercase());
        if byte.is_ascii_digit() && !in_identifier { len.saturating_mul(2) } else { len.saturating_add(1) }
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn microsofts_back_references_and_dimensions_are_bounded() {
        let demangle = |symbol: &str| Demangler::default().demangle(symbol.as_bytes());
        let string = "V?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@";
        let map =
            format!("?utf16v2@@3V?$map@{string}HU?$less@{string}@2@V?$allocator@U?$pair@$$CB{string}H@std@@@2@@std@@A");
        let name = demangle(&map).unwrap();
        assert!(
            name.starts_with("class std::map<class std::basic_string<char") && name.ends_with(" utf16v2"),
            "{name}"
        );
        assert!(demangle("??_C@_0CA@ABCDEFGH@1?52?53?54?55?56?57?58?59?510?511?512?513?51?$AA@").is_some());

        // Each parameter is a pointer to a function of 30 of the one before.
        let params: String = (0..9).map(|at| format!("P6AX{}@Z", at.to_string().repeat(30))).collect();
        assert_eq!(demangle(&format!("?a@@3P6AXPAH{params}@ZA")), None);
        for dimension in ["0", "@"] {
            assert_eq!(demangle(&format!("?a@@3YBAAAA@{}HA", dimension.repeat(1 << 16))), None);
        }
        assert_eq!(demangle("??_C@_01A@?$00"), None);
    }

    #[test]
    fn the_names_of_a_module_grow_only_so_far() {
        let mut demangler = Demangler { growth: MOST_GROWTH };
        assert_eq!([b"_ZNSs1aE"; 2].map(|symbol| demangler.demangle(symbol).is_some()), [true, false]);
    }
}

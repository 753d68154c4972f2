//! Appending short pieces of text.
//!
//! A copy of unknown length is a call. So a short piece is copied at a fixed length, and the excess cut off.

use crate::ir::spelling;
use crate::ir::storage::Column;

/// Text of at most `N` bytes.
#[derive(Clone, Copy)]
pub(super) struct Short<const N: usize> {
    bytes: [u8; N],
    len: u8,
}

impl<const N: usize> Short<N> {
    pub const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    pub const fn then(mut self, text: &str) -> Self {
        let free = self.bytes.split_at_mut(self.len as usize).1;
        free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.len += text.len() as u8;
        self
    }
}

/// What the printer appends to its output.
pub(super) trait Buffer {
    fn prefix<const N: usize>(&mut self, bytes: &[u8; N], len: usize);

    fn text(&mut self, text: &str);

    fn number(&mut self, number: impl Into<u64>);

    fn signed(&mut self, number: i64);

    #[inline(always)]
    fn short<const N: usize>(&mut self, text: &Short<N>) {
        self.prefix(&text.bytes, text.len.into());
    }

    #[inline]
    fn text_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.text(text);
        }
    }

    /// A space, then the word.
    #[inline]
    fn word(&mut self, word: &str) {
        self.text(" ");
        self.text(word);
    }
}

impl Buffer for Vec<u8> {
    #[inline(always)]
    fn prefix<const N: usize>(&mut self, bytes: &[u8; N], len: usize) {
        let end = self.len() + len;
        self.extend_from_slice(bytes);
        self.truncate(end);
    }

    #[inline(always)]
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn number(&mut self, number: impl Into<u64>) {
        let number = number.into();
        if number >= 100_000_000 {
            return long_number(self, number);
        }
        let digits = eight_digits(number);
        let zero_bits = (digits | 1 << 56).trailing_zeros() & !7;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> zero_bits;
        self.prefix(&text.to_le_bytes(), 8 - zero_bits as usize / 8);
    }

    #[inline]
    fn signed(&mut self, number: i64) {
        self.prefix(b"-", usize::from(number < 0));
        self.number(number.unsigned_abs());
    }
}

#[inline(never)]
fn long_number(out: &mut Vec<u8>, number: u64) {
    spelling::write_number(out, number);
}

/// The decimal digits of a number below 10^8, a byte each, the first one lowest. Each step halves all lanes at once,
/// dividing by a multiplication and a shift.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}

/// Spellings that were written once, by a small number. None of them is empty.
#[derive(Default)]
pub(super) struct Spellings {
    /// Start and length in `bytes`.
    spans: Column<(u32, u32)>,
    bytes: Vec<u8>,
}

impl Spellings {
    /// Appends a spelling, if it is known.
    #[inline(always)]
    pub fn recall(&self, key: usize, out: &mut Vec<u8>) -> bool {
        let (start, len) = self.spans.get(key);
        let (rest, len) = (&self.bytes[start as usize..], len as usize);
        match rest.first_chunk::<32>() {
            Some(chunk) if len <= chunk.len() => out.prefix(chunk, len),
            _ => out.extend_from_slice(&rest[..len]),
        }
        len != 0
    }

    pub fn remember(&mut self, key: usize, text: &[u8]) {
        if u32::try_from(self.bytes.len() + text.len()).is_ok() {
            self.spans.set(key, (self.bytes.len() as u32, text.len() as u32));
            self.bytes.reserve(text.len().max(256));
            self.bytes.extend_from_slice(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_decimal() {
        let edges = (0..19).flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power), -(10_i64.pow(power))]);
        for number in (0..10_000).flat_map(|n| [n, n * 10_000 + 9_999 - n]).chain(edges).chain([i64::MIN]) {
            let mut out = Vec::new();
            out.signed(number);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}

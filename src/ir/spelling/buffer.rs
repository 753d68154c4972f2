//! Appending short pieces of text.
//!
//! A copy of unknown length is a call. So a short piece is copied at a fixed length, and only its own length counted.

use std::{fmt, ops};

/// Text of at most `N` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Short<const N: usize> {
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

/// Text that is being written. It dereferences to what has been written so far.
#[derive(Default)]
pub(crate) struct Buffer {
    /// The text, and then room.
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Cuts it down to `len`, which is at most its length.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        debug_assert!(len <= self.len);
        self.len = len;
    }

    /// Makes room for this many more bytes.
    pub fn reserve(&mut self, more: usize) {
        if self.bytes.len() < self.len + more {
            self.bytes.resize(self.len + more + self.len.clamp(256, 1 << 16), 0);
        }
    }

    #[cold]
    #[inline(never)]
    fn store_in_new_room(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Appends the first `len` of these bytes.
    #[inline(always)]
    pub fn prefix<const N: usize>(&mut self, bytes: &[u8; N], len: usize) {
        // The mask changes nothing, but spares the test for overflow.
        let start = self.len & isize::MAX as usize;
        match self.bytes.get_mut(start..start + N) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.store_in_new_room(&{ *bytes }),
        }
        self.len = start + len;
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        let start = self.len;
        match self.bytes.get_mut(start) {
            Some(room) => *room = byte,
            None => self.store_in_new_room(&[byte]),
        }
        self.len = start + 1;
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        let start = self.len & isize::MAX as usize;
        let end = start + bytes.len();
        match self.bytes.get_mut(start..end) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.store_in_new_room(bytes),
        }
        self.len = end;
    }

    /// Appends the first `len` bytes of `source`, at a fixed length if `source` goes on far enough.
    #[inline(always)]
    pub fn start_of<const N: usize>(&mut self, source: &[u8], len: usize) {
        match source.first_chunk::<N>() {
            Some(chunk) if len <= N => self.prefix(chunk, len),
            _ => self.bytes(&source[..len]),
        }
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    #[inline(always)]
    pub fn text_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.text(text);
        }
    }

    /// Appends a space, then the word.
    #[inline]
    pub fn word(&mut self, word: &str) {
        self.push(b' ');
        self.text(word);
    }

    #[inline(always)]
    pub fn short<const N: usize>(&mut self, text: &Short<N>) {
        self.prefix(&text.bytes, text.len.into());
    }

    #[inline(always)]
    pub fn number(&mut self, number: impl Into<u64>) {
        let number = number.into();
        if number >= 1_000_000 {
            return self.long_number(number);
        }
        let (high, low) = (number as u32 / 1000, number as u32 % 1000);
        let digits = u64::from(THREE_DIGITS[high as usize]) | u64::from(THREE_DIGITS[low as usize]) << 24;
        let zero_bits = (digits | 1 << 40).trailing_zeros() & !7;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> zero_bits;
        self.prefix(&text.to_le_bytes(), 6 - zero_bits as usize / 8);
    }

    #[inline(never)]
    fn long_number(&mut self, number: u64) {
        self.text(itoa::Buffer::new().format(number));
    }

    #[inline(always)]
    pub fn signed(&mut self, number: i64) {
        self.prefix(b"-", usize::from(number < 0));
        self.number(number.unsigned_abs());
    }

    /// Appends a value by way of `fmt`, which is slow.
    pub fn display(&mut self, value: impl fmt::Display) {
        fmt::write(self, format_args!("{value}")).expect("a buffer takes any text");
    }

    /// The text from `start` on, and the room behind it.
    #[inline(always)]
    pub fn source_from(&self, start: usize) -> &[u8] {
        &self.bytes[start..]
    }
}

impl ops::Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl fmt::Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text(text);
        Ok(())
    }
}

/// The decimal digits of a number, a byte each, the first one lowest.
static THREE_DIGITS: [u32; 1000] = {
    let (mut table, mut number) = ([0; 1000], 0);
    while number < 1000 {
        table[number as usize] = (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
        number += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_decimal() {
        let edges = (0..19).flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power), -(10_i64.pow(power))]);
        for number in
            (0..10_000).flat_map(|n| [n, n * 100 + n % 97, n * 10_000 + 9_999 - n]).chain(edges).chain([i64::MIN])
        {
            let mut out = Buffer::default();
            out.signed(number);
            assert_eq!(&out[..], number.to_string().as_bytes());
        }
    }
}

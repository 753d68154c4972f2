//! A record's operands, and taking them one by one.

use std::ops::Range;

use crate::ir::{Error, ensure, invalid};

/// The operands of the last record read. One is reused for many records.
#[derive(Clone, Default)]
pub struct Record {
    /// Never shortened, so that filling it checks no capacity.
    words: Vec<u64>,
    len: usize,
    /// Where the stream's bytes have the blob, until someone takes it.
    pub blob: Range<usize>,
}

impl Record {
    /// Keeps the first `start` words, and gives the places of `count` more.
    #[inline(always)]
    pub(super) fn places(&mut self, start: usize, count: usize) -> &mut [u64] {
        self.len = start + count;
        if self.words.len() < self.len {
            self.grow();
        }
        &mut self.words[start..self.len]
    }

    /// The first places, whatever the record's length is. For more words than these, `places` must follow.
    #[inline(always)]
    pub(super) fn first_pairs<const N: usize>(&mut self, len: usize) -> &mut [[u64; 2]; N] {
        if self.words.len() < 2 * N {
            self.grow();
        }
        self.len = len;
        self.words.as_chunks_mut().0.first_chunk_mut().expect("it has grown")
    }

    /// Takes the last word away.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> u64 {
        self.len -= 1;
        self.words[self.len]
    }

    #[cold]
    fn grow(&mut self) {
        self.words.resize(self.len.max(128), 0);
    }

    #[inline(always)]
    pub fn words(&self) -> Words<'_> {
        Words(&self.words[..self.len])
    }
}

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Words<'r>(pub &'r [u64]);

#[cold]
#[inline(never)]
fn too_few() -> Error {
    invalid!("the record has too few operands")
}

impl<'r> Words<'r> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u64, Error> {
        self.optional().ok_or_else(too_few)
    }

    /// An operand that older records lack.
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// An operand that records leave out when it is zero.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn take<const N: usize>(&mut self) -> Result<[u64; N], Error> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_few)?;
        self.0 = rest;
        Ok(*first)
    }

    /// As many operands as the input says.
    #[inline]
    pub fn run(&mut self, count: u64) -> Result<Self, Error> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).map(Self).ok_or_else(too_few)
    }

    /// All that are left.
    #[inline(always)]
    pub fn rest(&mut self) -> &'r [u64] {
        std::mem::take(&mut self.0)
    }

    /// All that are left, two at a time.
    #[inline(always)]
    pub fn pairs(&mut self) -> Result<&'r [[u64; 2]], Error> {
        let (pairs, odd) = self.rest().as_chunks();
        if odd.is_empty() { Ok(pairs) } else { Err(too_few()) }
    }

    /// All that are left, as bytes, which replace those in `buffer`.
    #[inline]
    pub fn text_in<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<&'b [u8], Error> {
        let (characters, mut all_bits) = (self.rest(), 0);
        buffer.clear();
        buffer.extend(characters.iter().map(|&character| {
            all_bits |= character;
            character as u8
        }));
        // A writer whose `char` is signed extends the sign.
        let is_byte = |&character: &u64| {
            character < 0x100
                || (-0x80..0).contains(&(character as i64))
                || (0xffff_ff80..=0xffff_ffff).contains(&character)
        };
        ensure!(all_bits < 0x100 || characters.iter().all(is_byte), "a character does not fit a byte");
        Ok(buffer)
    }

    /// All that are left, as bytes.
    pub fn text(&mut self) -> Result<Vec<u8>, Error> {
        let mut text = Vec::new();
        self.text_in(&mut text)?;
        Ok(text)
    }

    /// An operand that we do not know may change the meaning of the rest.
    #[inline(always)]
    pub fn end(self) -> Result<(), Error> {
        ensure!(self.is_empty(), "the record has more operands than LLVM 22 knows");
        Ok(())
    }
}

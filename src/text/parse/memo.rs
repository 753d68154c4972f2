//! Memory of what pieces of text meant, since compilers write the same ones again and again.

use super::{Parsed, Parser};
use crate::ir::storage::HashMap;
use crate::ir::{Attachments, AttrSet, Node, Str, Type};

pub(super) type Memo<'s, T> = HashMap<&'s [u8], T>;

pub(super) struct Memos<'s> {
    names: RecentNames,
    pub types: Memo<'s, Type>,
    pub param_attributes: Memo<'s, AttrSet>,
    /// An instruction's location and other attachments.
    pub attachments: Memo<'s, (Option<Node>, Attachments)>,
    pub expressions: Memo<'s, Node>,
}

impl Memos<'_> {
    pub(super) fn new(input_len: usize) -> Self {
        Self {
            names: RecentNames::new(input_len),
            types: Memo::default(),
            param_attributes: Memo::default(),
            attachments: Memo::default(),
            expressions: Memo::default(),
        }
    }
}

impl<'s> Parser<'s> {
    /// The name that is next, between this many other bytes, if it was read lately; and the length of it all.
    #[inline(always)]
    pub(super) fn recent_name(&mut self, before: usize, after: usize) -> Option<(Str, usize)> {
        let (spelling, len) = Spelling::of(&self.scan.rest()[before..], after)?;
        let &mut (recent, name) = self.memos.names.slot(spelling);
        (recent == spelling).then_some((name, before + len))
    }

    /// Reads a name after its sigil, and remembers it.
    #[inline(never)]
    pub(super) fn new_name(&mut self) -> Parsed<Str> {
        let text = &self.scan.rest()[1..];
        let bytes = self.scan.name_after_sigil()?;
        let name = self.module.intern(&bytes);
        if let Some((spelling, len @ 1..)) = Spelling::of(text, 0)
            && len == bytes.len()
        {
            *self.memos.names.slot(spelling) = (spelling, name);
        }
        Ok(name)
    }

    /// Runs `read`, unless it has read the same text before.
    ///
    /// `len` guesses how long the text is. It must end where nothing that follows can change what `read` makes of it.
    #[inline(always)]
    pub(super) fn memoised<T: Copy>(
        &mut self,
        memo: impl for<'m> Fn(&'m mut Memos<'s>) -> &'m mut Memo<'s, T>,
        len: impl FnOnce(&[u8]) -> Option<usize>,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        const LONGEST: usize = 128;
        /// It then stays in the processor's cache, whatever is added that never comes again.
        const MOST_ENTRIES: usize = 3000;
        let rest = self.scan.rest();
        let text = &rest[..len(&rest[..rest.len().min(LONGEST)]).unwrap_or(0)];
        let mut after = self.scan;
        after.advance(text.len());
        if let Some(&meaning) = memo(&mut self.memos).get(text) {
            self.scan = after;
            return Ok(meaning);
        }
        let meaning = read(self)?;
        if self.scan.at() == after.at() && !text.is_empty() {
            let memo = memo(&mut self.memos);
            if memo.len() == MOST_ENTRIES {
                memo.clear();
            }
            memo.insert(text, meaning);
        }
        Ok(meaning)
    }
}

/// Short names that were read lately. Finding one takes no loop, and no branch that depends on its length.
struct RecentNames(Vec<(Spelling, Str)>);

/// The bytes before the next space, comma, parenthesis or end of line, padded with zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Spelling([u64; 3]);

const SPELLING_BYTES: usize = size_of::<Spelling>();

impl Spelling {
    /// Equal to that of no text, since that has a zero at its end.
    const NONE: Self = Self([u64::MAX; 3]);

    /// The spelling that `text` begins with, less `trim` bytes at its end, and its whole length, if that is short enough.
    #[inline(always)]
    fn of(text: &[u8], trim: usize) -> Option<(Self, usize)> {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        static MASKS: [[u8; SPELLING_BYTES]; 2] = [[0xff; SPELLING_BYTES], [0; SPELLING_BYTES]];
        let words = |bytes: &[u8]| {
            let words = bytes.first_chunk::<SPELLING_BYTES>()?.as_chunks().0;
            Some([u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]), u64::from_le_bytes(words[2])])
        };
        let [a, b, c] = words(text)?;
        // All that can be in a name, but for `$`, is from `-` up.
        let len_of = |word: u64| (word.wrapping_sub(EACH * u64::from(b'-')) & !word & (EACH << 7)).trailing_zeros() / 8;
        let then = |first: u32, rest: u32| first + first / 8 * rest;
        let len = then(len_of(a), then(len_of(b), len_of(c))) as usize;
        if *text[..SPELLING_BYTES].get(len)? == b'$' {
            return None;
        }
        let masks = words(&MASKS.as_flattened()[SPELLING_BYTES - len.checked_sub(trim)?..])?;
        Some((Self([a & masks[0], b & masks[1], c & masks[2]]), len))
    }
}

impl RecentNames {
    fn new(input_len: usize) -> Self {
        const MOST: usize = 1024;
        Self(vec![(Spelling::NONE, Str::EMPTY); (input_len / 128).clamp(1, MOST).next_power_of_two()])
    }

    /// Where the name with this spelling is, if it is here.
    #[inline(always)]
    fn slot(&mut self, Spelling([a, b, c]): Spelling) -> &mut (Spelling, Str) {
        let hash = (a ^ b.rotate_left(21) ^ c.rotate_left(42)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = (hash >> 54) as usize & (self.0.len() - 1);
        &mut self.0[index]
    }
}

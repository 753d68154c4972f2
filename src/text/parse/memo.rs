//! Memory of what pieces of text meant, since compilers write the same ones again and again.

use std::ops::Range;

use super::scan::is_in_name;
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
    /// Reads the name after a sigil, which is not a number.
    #[inline(always)]
    pub(super) fn spelled_name(&mut self) -> Parsed<Str> {
        let Some((spelling, len)) = Spelling::of(&self.scan.rest()[1..], 0) else { return self.unusual_name() };
        let name = self.recent_name(spelling).or_else(|| self.remember_name(spelling, 1..1 + len));
        let Some(name) = name else { return self.unusual_name() };
        self.scan.advance(1 + len);
        Ok(name)
    }

    /// Passes a label that is a short name, if one is next.
    #[inline(always)]
    pub(super) fn eat_short_label(&mut self) -> Option<Str> {
        let (spelling, len) =
            Spelling::of(self.scan.rest(), 1).filter(|&(_, len)| self.scan.peek_ahead(len) == b':')?;
        let name = self.recent_name(spelling).or_else(|| self.remember_name(spelling, 0..len))?;
        self.scan.advance(len + 1);
        Some(name)
    }

    #[inline(always)]
    fn recent_name(&mut self, spelling: Spelling) -> Option<Str> {
        let &mut Recent(recent, name) = self.memos.names.slot(spelling);
        recent.is(spelling).then_some(name)
    }

    /// Interns what is at this place ahead, if that is a whole name.
    #[inline(never)]
    fn remember_name(&mut self, spelling: Spelling, place: Range<usize>) -> Option<Str> {
        let window = self.scan.rest()[place.start..].first_chunk()?;
        let bytes = &self.scan.rest()[place];
        if bytes.first()?.is_ascii_digit() || !begins_with_name(window, bytes.len() as u8) {
            return None;
        }
        let name = self.module.intern(bytes);
        *self.memos.names.slot(spelling) = Recent(spelling, name);
        Some(name)
    }

    #[inline(never)]
    fn unusual_name(&mut self) -> Parsed<Str> {
        Ok(self.module.intern(self.scan.name_after_sigil()?))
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
struct RecentNames(Vec<Recent>);

/// Aligned, so that it is in one line of the cache.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Recent(Spelling, Str);

/// The bytes before the next space, comma, parenthesis or end of line, padded with zeros.
#[derive(Clone, Copy)]
struct Spelling([u64; 3]);

const SPELLING_BYTES: usize = size_of::<Spelling>();

impl Spelling {
    /// Equal to that of no text, since that has a zero at its end.
    const NONE: Self = Self([u64::MAX; 3]);

    /// The spelling that `text` begins with, less `trim` bytes at its end, and its length, if it is short enough.
    #[inline(always)]
    fn of(text: &[u8], trim: usize) -> Option<(Self, usize)> {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        let text = text.first_chunk::<SPELLING_BYTES>()?;
        let word = |at: usize| u64::from_le_bytes(text[at..at + 8].try_into().expect("eight bytes"));
        // All that can be in a name, but for `$`, is from `-` up.
        let ends = |word: u64| word.wrapping_sub(EACH * u64::from(b'-')) & !word & (EACH << 7);
        let (a, b, c) = (word(0), word(8), word(16));
        let early = u128::from(ends(b)) << 64 | u128::from(ends(a));
        let end = if early != 0 { early.trailing_zeros() / 8 } else { 16 + ends(c).trailing_zeros() / 8 } as usize;
        if end == SPELLING_BYTES || text[end] == b'$' {
            return None;
        }
        let len = end.checked_sub(trim)?;
        let [a_mask, b_mask, c_mask] = MASKS[len];
        Some((Self([a & a_mask, b & b_mask, c & c_mask]), len))
    }

    /// Word by word, since `==` would go through memory.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) | (self.0[2] ^ other.0[2]) == 0
    }
}

/// Whether the first `len` bytes can all be in a name. It reads the input: a spelling that was just stored word by
/// word would stall a wider load.
#[inline(always)]
fn begins_with_name(text: &[u8; 32], len: u8) -> bool {
    let mut all = true;
    for index in 0..32 {
        all &= is_in_name(text[usize::from(index)]) | (index >= len);
    }
    all
}

/// By length: the bits of a spelling that it fills.
static MASKS: [[u64; 3]; SPELLING_BYTES] = {
    let mut masks = [[0; 3]; SPELLING_BYTES];
    let mut last = 0;
    while last + 1 < SPELLING_BYTES {
        masks[last + 1] = masks[last];
        masks[last + 1][last / 8] |= 0xff << (last % 8 * 8);
        last += 1;
    }
    masks
};

impl RecentNames {
    fn new(input_len: usize) -> Self {
        const MOST: usize = 8192;
        Self(vec![Recent(Spelling::NONE, Str::EMPTY); (input_len / 128).clamp(1, MOST).next_power_of_two()])
    }

    /// Where the name with this spelling is, if it is here.
    #[inline(always)]
    fn slot(&mut self, Spelling([a, b, c]): Spelling) -> &mut Recent {
        let hash = (a ^ b.rotate_left(21) ^ c.rotate_left(42)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = (hash >> 47) as usize & (self.0.len() - 1);
        &mut self.0[index]
    }
}

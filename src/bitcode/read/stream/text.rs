//! The text of a record that names something.

use std::hash::{Hash, Hasher};

use super::bits::Bits;
use crate::bitcode::codes::is_char6;

/// The characters of a name.
#[derive(Clone)]
pub enum Text {
    Short(ShortText),
    /// They have been appended to the caller's buffer.
    Other,
}

/// 1 to 24 characters of six bits as the file has them, eight to a word, and the length in the last byte.
///
/// It is read, hashed and compared without a branch. Most names have come before, and so need no decoding.
#[derive(Clone, Copy, Default, Eq)]
pub struct ShortText([u64; 3]);

impl ShortText {
    pub const MOST: usize = 24;

    /// By length: the bits that the characters take.
    const MASKS: [[u64; 3]; Self::MOST + 1] = {
        let (mut masks, mut len) = ([[0; 3]; _], 1);
        while len <= Self::MOST {
            masks[len] = masks[len - 1];
            masks[len][(len - 1) / 8] |= 0x3f << ((len - 1) % 8 * 6);
            len += 1;
        }
        masks
    };

    #[inline(always)]
    pub(super) fn read(bits: Bits<'_>, len: usize) -> Self {
        let word = |at: usize| Bits { position: bits.position + 48 * at as u64, ..bits }.peek() & Self::MASKS[len][at];
        Self([word(0), word(1), word(2) | (len as u64) << 56])
    }

    /// Whether this text is short wherever it is written in the usual way.
    pub fn could_hold(text: &[u8]) -> bool {
        text.len() <= Self::MOST && is_char6(text)
    }

    #[inline(always)]
    pub fn bytes<'b>(&self, buffer: &'b mut [u8; Self::MOST]) -> &'b [u8] {
        for (eight, word) in buffer.as_chunks_mut().0.iter_mut().zip(self.0) {
            *eight = decode_char6(word).to_le_bytes();
        }
        &buffer[..(self.0[2] >> 56) as usize]
    }
}

impl PartialEq for ShortText {
    #[inline(always)]
    fn eq(&self, Self(other): &Self) -> bool {
        (self.0[0] ^ other[0]) | (self.0[1] ^ other[1]) | (self.0[2] ^ other[2]) == 0
    }
}

impl Hash for ShortText {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third] = self.0;
        state.write_u128(u128::from(first) | u128::from(second ^ third.rotate_left(32)) << 64);
    }
}

/// The first eight numbers of up to seven bits, each in a byte.
#[inline(always)]
pub(super) fn widen<const WIDTH: u32>(word: u64) -> u64 {
    let split =
        |word: u64, width, lane| word & spread(width, lane) | (word >> width & spread(width, lane)) << (lane / 2);
    split(split(split(word, 4 * WIDTH, 64), 2 * WIDTH, 32), WIDTH, 16)
}

/// The first eight characters of six bits. Each run of `CHAR6` lies at its own distance from its characters.
#[inline(always)]
pub(super) fn decode_char6(word: u64) -> u64 {
    const ONES: u64 = spread(1, 8);
    let codes = widen::<6>(word);
    let from = |first: u64| (codes + (0x80 - first) * ONES) >> 7 & ONES;
    codes + u64::from(b'a') * ONES + from(63) * 48 - from(26) * 58 - from(52) * 43 - from(62) * 12
}

/// A mask of the low `width` bits of each lane of a word.
#[inline(always)]
const fn spread(width: u32, lane: u32) -> u64 {
    ((1 << width) - 1) * (u64::MAX / (u64::MAX >> (64 - lane)))
}

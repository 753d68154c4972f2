//! The text of a record that names something.

use std::hash::{Hash, Hasher};

/// The characters of a name. A text that can be short always is.
#[derive(Clone)]
pub enum Text {
    Short(ShortText),
    /// They have been appended to the caller's buffer.
    Other,
}

/// 1 to 23 characters, zeros, and the length in the last byte. It is hashed and compared without a branch.
#[derive(Clone, Copy, Default, Eq)]
#[repr(align(8))]
pub struct ShortText([[u8; 8]; 3]);

impl ShortText {
    pub const MOST: usize = 23;

    /// By length: the bits that the characters take.
    const MASKS: [[u64; 3]; Self::MOST + 1] = {
        let (mut masks, mut len) = ([[0; 3]; _], 1);
        while len <= Self::MOST {
            masks[len] = masks[len - 1];
            masks[len][(len - 1) / 8] |= 0xff << ((len - 1) % 8 * 8);
            len += 1;
        }
        masks
    };

    /// The first `len` bytes of the words.
    #[inline(always)]
    pub(super) fn from_words([first, second, third]: [u64; 3], len: usize) -> Self {
        let mask = &Self::MASKS[len];
        Self([first & mask[0], second & mask[1], third & mask[2] | (len as u64) << 56].map(u64::to_le_bytes))
    }

    pub(super) fn new(text: &[u8]) -> Option<Self> {
        let mut groups = [[0; 8]; 3];
        groups.as_flattened_mut()[..Self::MOST].get_mut(..text.len())?.copy_from_slice(text);
        (!text.is_empty()).then(|| Self::from_words(groups.map(u64::from_le_bytes), text.len()))
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.0.as_flattened()[..self.0[2][7].into()]
    }

    #[inline(always)]
    fn words(&self) -> [u64; 3] {
        self.0.map(u64::from_le_bytes)
    }
}

impl PartialEq for ShortText {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let (own, other) = (self.words(), other.words());
        (own[0] ^ other[0]) | (own[1] ^ other[1]) | (own[2] ^ other[2]) == 0
    }
}

impl Hash for ShortText {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third] = self.words();
        state.write_u128(u128::from(first) | u128::from(second ^ third) << 64);
    }
}

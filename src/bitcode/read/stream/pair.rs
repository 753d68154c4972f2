//! Reading two numbers of a record from one look at the bits, with no branch on how they are stored or how long they are.

use super::bits::Bits;

/// The most bits that a lane reads. Two of them fit in [`Bits::peek`].
const WIDTH: u32 = 28;

/// One number of up to four chunks. A number of fixed width is a single chunk, and a literal is one of no bits.
#[derive(Clone, Copy)]
pub struct Lane {
    /// The bit of each chunk that says that another follows.
    more: u32,
    /// The bit behind a number of fixed width.
    stop: u32,
    /// The bits that count: of the first and third chunk, and of the second and fourth.
    even: u32,
    odd: u32,
    /// The first two chunks.
    low: u32,
    /// What is added: all of a literal.
    base: u32,
}

impl Lane {
    /// Finds every number too long.
    pub const NEVER: Self = Self { more: 0, stop: 0, even: 0, odd: 0, low: 0, base: 0 };
    pub const ZERO: Self = Self { stop: 1, ..Self::NEVER };

    pub fn fixed(width: u32, base: u64) -> Self {
        match u32::try_from(base) {
            Ok(base) if width <= WIDTH => Self { stop: 1 << width, even: !0, low: !0, base, ..Self::NEVER },
            _ => Self::NEVER,
        }
    }

    pub fn variable(width: u32) -> Self {
        let mut lane = Self::NEVER;
        for chunk in 0..(WIDTH / width).min(4) {
            let (start, top) = (1 << (chunk * width), 1 << (chunk * width + width - 1));
            lane.more |= top;
            *(if chunk % 2 == 0 { &mut lane.even } else { &mut lane.odd }) |= top - start;
            lane.low |= if chunk < 2 { 2 * top - start } else { 0 };
        }
        lane
    }

    /// The number that `word` begins with, and its width. That is 32 if it is too long.
    #[inline(always)]
    fn read(&self, word: u32) -> (u64, u32) {
        let ends = (!word & self.more) << 1 | self.stop;
        let chunks = word & !ends & ends.wrapping_sub(1);
        let pairs = chunks & self.even | (chunks & self.odd) >> 1;
        let number = pairs & self.low | (pairs & !self.low) >> 2;
        ((number | self.base).into(), ends.trailing_zeros())
    }
}

/// Two numbers that follow each other.
#[derive(Clone, Copy)]
pub struct Pair(pub [Lane; 2]);

impl Pair {
    /// Returns whether both fit their lanes. If not, the numbers and the position mean nothing.
    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>, numbers: &mut [u64; 2]) -> bool {
        let word = bits.peek();
        let (first, first_width) = self.0[0].read(word as u32);
        let (second, second_width) = self.0[1].read((word >> first_width) as u32);
        *numbers = [first, second];
        bits.position += u64::from(first_width + second_width);
        (first_width | second_width) < u32::BITS
    }
}

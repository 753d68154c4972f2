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

    pub const fn variable(width: u32) -> Self {
        let (mut lane, mut chunk) = (Self::NEVER, 0);
        while chunk < 4 && (chunk + 1) * width <= WIDTH {
            let (start, top) = (1 << (chunk * width), 1 << (chunk * width + width - 1));
            lane.more |= top;
            *(if chunk % 2 == 0 { &mut lane.even } else { &mut lane.odd }) |= top - start;
            lane.low |= if chunk < 2 { 2 * top - start } else { 0 };
            chunk += 1;
        }
        lane
    }
}

/// Two lanes that follow each other, one in each half of a word.
///
/// All but `low` and `base` apply to bits that have been moved up by one, so that even a literal has a last bit.
#[derive(Clone, Copy)]
pub struct Pair {
    more: [u32; 2],
    /// The bits that can be the last.
    last: [u32; 2],
    even: u64,
    odd: u64,
    low: u64,
    base: u64,
}

#[inline(always)]
const fn halves(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << 32
}

impl Pair {
    pub const ZEROS: Self = Self::new(Lane::ZERO, Lane::ZERO);

    #[inline(always)]
    pub const fn new(first: Lane, second: Lane) -> Self {
        Self {
            more: [first.more << 1, second.more << 1],
            last: [first.more << 1 | first.stop, second.more << 1 | second.stop],
            even: halves(first.even << 1, second.even << 1),
            odd: halves(first.odd << 1, second.odd << 1),
            low: halves(first.low, second.low),
            base: halves(first.base, second.base),
        }
    }

    /// Returns whether both numbers fit their lanes. If not, they and the position mean nothing.
    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>, numbers: &mut [u64; 2]) -> bool {
        let word = bits.peek() << 1;
        let first_ends = word as u32 & self.more[0] ^ self.last[0];
        let second = (word >> first_ends.trailing_zeros()) as u32;
        let second_ends = second & self.more[1] ^ self.last[1];
        let ends = halves(first_ends, second_ends);
        let chunks = halves(word as u32, second) & (ends ^ ends.wrapping_sub(halves(1, 1)));
        let pairs = (chunks & self.even) >> 1 | (chunks & self.odd) >> 2;
        let both = pairs & self.low | (pairs & !self.low) >> 2 | self.base;
        *numbers = [both & 0xffff_ffff, both >> 32];
        let widths = [first_ends.trailing_zeros(), second_ends.trailing_zeros()];
        bits.position += u64::from(widths[0] + widths[1]);
        (widths[0] | widths[1]) < u32::BITS
    }
}

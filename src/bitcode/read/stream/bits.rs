//! Numbers at bit offsets.

/// A place in the bits of some bytes. Beyond their end all bits are zero, so a reader checks its place once a record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: u64,
}

/// The top bit of each of eight six-bit chunks.
const VBR6_MORE: u64 = 0x8208_2082_0820;

/// The number in up to eight six-bit chunks, of which five bits each count.
#[inline(always)]
fn join_vbr6(chunks: u64) -> u64 {
    let pairs = chunks & 0x01f0_1f01_f01f | (chunks & 0x7c07_c07c_07c0) >> 1;
    let halves = pairs & 0x0003_ff00_03ff | (pairs & 0x3ff0_003f_f000) >> 2;
    halves & 0xf_ffff | halves >> 24 << 20
}

/// A number has more than 64 bits.
#[derive(Debug)]
pub struct Overlong;

impl Bits<'_> {
    /// The next 57 bits or more, lowest first.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("eight bytes")),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    /// A number of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.position += u64::from(width);
        number
    }

    /// A number in chunks of 1 to 32 bits, whose top bit says that another follows.
    #[inline]
    pub fn vbr(&mut self, width: u32) -> Result<u64, Overlong> {
        let more = 1 << (width - 1);
        let (mut number, mut shift) = (0, 0);
        for _ in 0..u64::BITS {
            let chunk = self.fixed(width);
            number |= (chunk & !more).checked_shl(shift).ok_or(Overlong)?;
            if chunk & more == 0 {
                return Ok(number);
            }
            shift += width - 1;
        }
        Err(Overlong)
    }

    /// [`vbr`](Self::vbr) of six bits. It does not branch on the length, which no processor could predict.
    #[inline(always)]
    pub fn vbr6(&mut self) -> Result<u64, Overlong> {
        let word = self.peek();
        let ends = !word & VBR6_MORE;
        if ends == 0 {
            return self.long_vbr(6);
        }
        self.position += u64::from(ends.trailing_zeros() + 1);
        Ok(join_vbr6(word & (ends ^ (ends - 1))))
    }

    /// [`vbr`](Self::vbr) that does not branch on whether there are one or two chunks.
    #[inline(always)]
    pub fn short_vbr(&mut self, width: u32) -> Result<u64, Overlong> {
        let (word, payload) = (self.peek(), (1 << (width - 1)) - 1);
        let has_second = word >> (width - 1) & 1;
        if 2 * width > 57 || has_second & word >> (2 * width - 1) != 0 {
            return self.long_vbr(width);
        }
        self.position += u64::from(width) << has_second;
        Ok(word & payload | ((word >> width & payload) * has_second) << (width - 1))
    }

    /// Works on a copy out of line, so that the original can stay in registers.
    #[inline(always)]
    fn long_vbr(&mut self, width: u32) -> Result<u64, Overlong> {
        #[cold]
        #[inline(never)]
        fn read(bytes: &[u8], position: u64, width: u32) -> Result<(u64, u64), Overlong> {
            let mut bits = Bits { bytes, position };
            // Negative numbers and hashes are common enough to take two looks instead of thirteen.
            let (low, high) = (bits.peek(), Bits { bytes, position: position + 48 }.peek());
            let ends = !high & VBR6_MORE & ((1 << 30) - 1);
            if width == 6 && !low & VBR6_MORE == 0 && ends != 0 {
                let number = join_vbr6(low) | join_vbr6(high & (ends ^ (ends - 1))) << 40;
                return Ok((number, position + 48 + u64::from(ends.trailing_zeros() + 1)));
            }
            Ok((bits.vbr(width)?, bits.position))
        }
        let (number, position) = read(self.bytes, self.position, width)?;
        self.position = position;
        Ok(number)
    }

    /// Fills `numbers` by [`vbr6`](Self::vbr6), two at a time where both lie in one look.
    #[inline(always)]
    pub fn vbr6_all(&mut self, numbers: &mut [u64]) -> Result<(), Overlong> {
        let (pairs, rest) = numbers.as_chunks_mut();
        for [first, second] in pairs {
            let word = self.peek();
            let ends = !word & VBR6_MORE;
            let later_ends = ends & ends.wrapping_sub(1);
            if later_ends == 0 {
                (*first, *second) = (self.vbr6()?, self.vbr6()?);
                continue;
            }
            *first = join_vbr6(word & (ends ^ (ends - 1)));
            *second = join_vbr6((word & (later_ends ^ (later_ends - 1))) >> (ends.trailing_zeros() + 1));
            self.position += u64::from(later_ends.trailing_zeros() + 1);
        }
        if let [last] = rest {
            *last = self.vbr6()?;
        }
        Ok(())
    }

    /// Goes on to the next multiple of 32 bits.
    #[inline]
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
#[inline(never)]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_ways_of_reading_agree_with_the_plain_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..) | random.u8(..)).take(2000).collect();
        for position in 0..bytes.len() as u64 * 8 {
            let (mut plain, mut quick, mut numbers) =
                (Bits { bytes: &bytes, position }, Bits { bytes: &bytes, position }, [0; 3]);
            let expected: Option<Vec<u64>> = (0..3).map(|_| plain.vbr(6).ok()).collect();
            let found = quick.vbr6_all(&mut numbers).ok().map(|()| (numbers.to_vec(), quick.position));
            assert_eq!(found, expected.map(|numbers| (numbers, plain.position)));

            let (width, mut plain) = (random.u32(1..=32), quick);
            let found = quick.short_vbr(width).ok().map(|number| (number, quick.position));
            assert_eq!(found, plain.vbr(width).ok().map(|number| (number, plain.position)));
        }
    }
}

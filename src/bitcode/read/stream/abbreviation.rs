//! Abbreviations: the shapes of records, compiled so that most operands take a mask and an addition.

use std::ops::Range;

use super::bits::{Bits, Overlong};
use super::text::{ShortText, Text};
use crate::bitcode::codes::{CHAR6, encoding};
use crate::ir::{Error, ensure, invalid, limits};

/// How one number is stored.
#[derive(Clone, Copy)]
pub struct Scalar {
    /// What is added to the bits: all of a literal.
    base: u64,
    mask: u32,
    pub width: u32,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Fixed,
    Vbr,
    Vbr6,
    Char6,
}

/// What follows the scalars.
#[derive(Clone, Copy)]
pub enum Tail {
    None,
    Array(Scalar),
    Blob,
}

impl Scalar {
    /// As in a record that has no abbreviation.
    pub const VBR6: Self = Self::new(Form::Vbr6, 6);

    const fn new(form: Form, width: u32) -> Self {
        Self { base: 0, mask: ((1_u64 << width) - 1) as u32, width, form }
    }

    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>) -> Result<u64, Overlong> {
        if self.form == Form::Fixed {
            let number = self.base + u64::from(bits.peek() as u32 & self.mask);
            bits.position += u64::from(self.width);
            Ok(number)
        } else if self.form == Form::Vbr6 {
            bits.vbr6()
        } else if self.form == Form::Vbr {
            bits.short_vbr(self.width)
        } else {
            Ok(CHAR6[bits.fixed(6) as usize].into())
        }
    }

    /// Fills `numbers` with the elements of an array, and returns the position behind them.
    #[inline(never)]
    pub fn read_all(&self, mut bits: Bits<'_>, numbers: &mut [u64]) -> Result<u64, Overlong> {
        match self.form {
            Form::Vbr6 => bits.vbr6_all(numbers)?,
            Form::Vbr => {
                for number in numbers {
                    *number = bits.short_vbr(self.width)?;
                }
            }
            Form::Fixed => numbers.fill_with(|| bits.fixed(self.width)),
            Form::Char6 => numbers.fill_with(|| CHAR6[bits.fixed(6) as usize].into()),
        }
        Ok(bits.position)
    }
}

impl Scalar {
    /// Whether [`read_text`](Self::read_text) can read an array of it.
    #[inline(always)]
    pub fn is_character(&self) -> bool {
        matches!((self.form, self.width), (Form::Char6, _) | (Form::Fixed, 7 | 8))
    }

    /// Reads an array of one or more characters. It may look beyond them, so that short names take no branch.
    #[inline(always)]
    pub fn read_text(&self, mut bits: Bits<'_>, len: usize, buffer: &mut Vec<u8>) -> Text {
        if len <= ShortText::MOST {
            let (first, second) = (self.eight_characters(&mut bits), self.eight_characters(&mut bits));
            let third = if len > 16 { self.eight_characters(&mut bits) } else { 0 };
            return Text::Short(ShortText::from_words([first, second, third], len));
        }
        let end = buffer.len() + len;
        while buffer.len() < end {
            buffer.extend_from_slice(&self.eight_characters(&mut bits).to_le_bytes());
        }
        buffer.truncate(end);
        Text::Other
    }

    #[inline(always)]
    fn eight_characters(&self, bits: &mut Bits<'_>) -> u64 {
        if self.form == Form::Char6 {
            decode_char6(widen::<6>(bits))
        } else if self.width == 7 {
            widen::<7>(bits)
        } else {
            bits.fixed(32) | bits.fixed(32) << 32
        }
    }
}

/// Reads eight numbers of up to seven bits, each into a byte.
#[inline(always)]
fn widen<const WIDTH: u32>(bits: &mut Bits<'_>) -> u64 {
    let split =
        |word: u64, width, lane| word & spread(width, lane) | (word >> width & spread(width, lane)) << (lane / 2);
    let word = bits.peek();
    bits.position += u64::from(8 * WIDTH);
    split(split(split(word, 4 * WIDTH, 64), 2 * WIDTH, 32), WIDTH, 16)
}

/// [`CHAR6`] of each byte: each run of that table lies at its own distance from its characters.
#[inline(always)]
fn decode_char6(codes: u64) -> u64 {
    const ONES: u64 = spread(1, 8);
    let from = |first: u64| (codes + (0x80 - first) * ONES) >> 7 & ONES;
    codes + u64::from(b'a') * ONES + from(63) * 48 - from(26) * 58 - from(52) * 43 - from(62) * 12
}

/// A mask of the low `width` bits of each lane of a word.
#[inline(always)]
const fn spread(width: u32, lane: u32) -> u64 {
    ((1 << width) - 1) * (u64::MAX / (u64::MAX >> (64 - lane)))
}

/// Abbreviations in the order of their definition.
#[derive(Clone, Default)]
pub struct Abbreviations {
    shapes: Vec<(Range<usize>, Tail)>,
    scalars: Vec<Scalar>,
}

enum Operand {
    Scalar(Scalar),
    Array,
    Blob,
}

impl Abbreviations {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    /// The scalars, of which the first is the record's code, and what follows them.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<(&[Scalar], &Tail)> {
        self.shapes.get(index).map(|(scalars, tail)| (&self.scalars[scalars.clone()], tail))
    }

    pub fn truncate(&mut self, len: usize) {
        if let Some((scalars, _)) = self.shapes.get(len) {
            self.scalars.truncate(scalars.start);
            self.shapes.truncate(len);
        }
    }

    /// Reads a definition that must end before `end`.
    pub fn define(&mut self, bits: &mut Bits<'_>, end: u64) -> Result<(), Error> {
        let (start, mut tail) = (self.scalars.len(), Tail::None);
        let (count, most) = (bits.vbr(5)?, limits::ABBREVIATED_OPERANDS);
        ensure!(count <= most as u64, "an abbreviation has more than {most} operands");
        for remaining in (0..count).rev() {
            ensure!(bits.position < end, "an abbreviation runs past the end of its block");
            match (read_operand(bits)?, remaining) {
                (Operand::Scalar(scalar), _) => self.scalars.push(scalar),
                (Operand::Blob, 0) => tail = Tail::Blob,
                (Operand::Array, 1) => match read_operand(bits)? {
                    Operand::Scalar(element) if element.width > 0 => {
                        tail = Tail::Array(element);
                        break;
                    }
                    _ => return Err(invalid!("the elements of an abbreviated array must be numbers that take bits")),
                },
                _ => return Err(invalid!("an array or blob must come last in an abbreviation")),
            }
        }
        ensure!(self.scalars.len() > start, "an abbreviation must begin with the record's code");
        self.shapes.push((start..self.scalars.len(), tail));
        Ok(())
    }
}

fn read_operand(bits: &mut Bits<'_>) -> Result<Operand, Error> {
    if bits.fixed(1) == 1 {
        return Ok(Operand::Scalar(Scalar { base: bits.vbr(8)?, ..Scalar::new(Form::Fixed, 0) }));
    }
    let form = match bits.fixed(3) {
        encoding::FIXED => Form::Fixed,
        encoding::VBR => Form::Vbr,
        encoding::CHAR6 => return Ok(Operand::Scalar(Scalar::new(Form::Char6, 6))),
        encoding::ARRAY => return Ok(Operand::Array),
        encoding::BLOB => return Ok(Operand::Blob),
        other => return Err(invalid!("an abbreviation has the unknown encoding {other}")),
    };
    let width = bits.vbr(5)?;
    ensure!(width <= 32, "an abbreviation has an operand of {width} bits; the most is 32");
    let form = match (form, width) {
        (_, 0) => Form::Fixed,
        (Form::Vbr, 6) => Form::Vbr6,
        _ => form,
    };
    Ok(Operand::Scalar(Scalar::new(form, width as u32)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_read_eight_at_a_time_are_those_read_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(2000).collect();
        for (form, width) in [(Form::Char6, 6), (Form::Fixed, 7), (Form::Fixed, 8)] {
            for (len, position) in (1..50).cycle().zip(0..1000) {
                let (scalar, bits) = (Scalar::new(form, width), Bits { bytes: &bytes, position });
                let (mut numbers, mut buffer) = (vec![0; len], Vec::new());
                assert!(scalar.read_all(bits, &mut numbers).is_ok());
                let expected: Vec<u8> = numbers.iter().map(|&number| number as u8).collect();
                match scalar.read_text(bits, len, &mut buffer) {
                    Text::Short(text) => assert!(text.bytes() == expected && ShortText::new(&expected) == Some(text)),
                    Text::Other => assert!(buffer == expected && ShortText::new(&expected).is_none()),
                }
            }
        }
    }
}

//! Abbreviations: the shapes of records, compiled so that most operands take no branch.

use super::bits::{Bits, Overlong};
use super::pair::{Lane, Pair};
use super::record::Record;
use super::text::{ShortText, Text, decode_char6, widen};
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

    #[inline]
    fn read(&self, bits: &mut Bits<'_>) -> Result<u64, Overlong> {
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

    fn lane(&self) -> Lane {
        match self.form {
            Form::Fixed => Lane::fixed(self.width, self.base),
            Form::Vbr6 => const { Lane::variable(6) },
            Form::Vbr => Lane::variable(self.width),
            Form::Char6 => Lane::NEVER,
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
    pub fn read_text(&self, bits: Bits<'_>, len: usize, buffer: &mut Vec<u8>) -> Text {
        if self.form == Form::Char6 && len <= ShortText::MOST {
            return Text::Short(ShortText::read(bits, len));
        }
        self.append_text(bits, len, buffer);
        Text::Other
    }

    #[inline(never)]
    fn append_text(&self, mut bits: Bits<'_>, len: usize, buffer: &mut Vec<u8>) {
        let end = buffer.len() + len;
        while buffer.len() < end {
            let eight = match (self.form, self.width) {
                (Form::Char6, _) => decode_char6(bits.peek()),
                (_, 7) => widen::<7>(bits.peek()),
                _ => bits.peek() & 0xffff_ffff | Bits { position: bits.position + 32, ..bits }.peek() << 32,
            };
            bits.position += u64::from(8 * self.width);
            buffer.extend_from_slice(&eight.to_le_bytes());
        }
        buffer.truncate(end);
    }
}

/// How many scalars can be read in pairs.
const PAIRED: usize = 8;

/// The shape of a record: its code, scalars, and a tail. If there is one, the last scalar is its length.
#[derive(Clone)]
pub struct Abbreviation {
    code: Scalar,
    pub tail: Tail,
    /// Where the [`Abbreviations`] have the scalars.
    first: usize,
    len: u32,
    /// The scalars again, and then zeros.
    pairs: [Pair; PAIRED / 2],
    /// Whether the later half of the pairs is more than zeros.
    is_long: bool,
}

impl Abbreviation {
    fn new(code: Scalar, all: &[Scalar], first: usize, tail: Tail) -> Self {
        let scalars = &all[first..];
        let lane = |place| scalars.get(place).map_or(Lane::ZERO, Scalar::lane);
        let mut pairs = [Pair::ZEROS; _];
        for (pair, first) in pairs.iter_mut().zip((0..scalars.len()).step_by(2)) {
            *pair = Pair::new(lane(first), lane(first + 1));
        }
        if scalars.len() > PAIRED {
            pairs[0] = Pair::new(Lane::NEVER, Lane::NEVER);
        }
        let is_long = scalars.iter().skip(PAIRED / 2).any(|scalar| scalar.width != 0 || scalar.base != 0);
        Self { code, tail, first, len: scalars.len() as u32, pairs, is_long }
    }

    #[inline(always)]
    pub fn read_code(&self, bits: &mut Bits<'_>) -> Result<u64, Overlong> {
        if self.code.width == 0 {
            return Ok(self.code.base);
        }
        // On a copy, so that the original can stay in registers.
        let mut ahead = *bits;
        let code = self.code.read(&mut ahead);
        bits.position = ahead.position;
        code
    }

    /// The scalars, if there are just two and they are short.
    #[inline(always)]
    pub fn read_only_pair(&self, bits: &mut Bits<'_>) -> Option<[u64; 2]> {
        let mut numbers = [0; 2];
        (self.len == 2 && self.pairs[0].read(bits, &mut numbers)).then_some(numbers)
    }

    /// Makes the scalars the record's operands. `owner` must have this abbreviation.
    #[inline(always)]
    pub fn read_scalars(
        &self,
        owner: &Abbreviations,
        bits: &mut Bits<'_>,
        record: &mut Record,
    ) -> Result<(), Overlong> {
        let start = bits.position;
        let [a, b, c, d] = record.first_pairs(self.len as usize);
        let mut fit = self.pairs[0].read(bits, a) & self.pairs[1].read(bits, b);
        (*c, *d) = ([0; 2], [0; 2]);
        if self.is_long {
            fit &= self.pairs[2].read(bits, c) & self.pairs[3].read(bits, d);
        }
        if !fit {
            let numbers = record.places(0, self.len as usize);
            bits.position = read_one_by_one(&owner.scalars[self.first..], bits.bytes, start, numbers)?;
        }
        Ok(())
    }
}

/// Returns the position behind them.
#[inline(never)]
fn read_one_by_one(scalars: &[Scalar], bytes: &[u8], position: u64, numbers: &mut [u64]) -> Result<u64, Overlong> {
    let mut bits = Bits { bytes, position };
    for (number, scalar) in numbers.iter_mut().zip(scalars) {
        *number = scalar.read(&mut bits)?;
    }
    Ok(bits.position)
}

/// Abbreviations in the order of their definition.
#[derive(Clone, Default)]
pub struct Abbreviations {
    shapes: Vec<Abbreviation>,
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

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<(&Abbreviation, &Self)> {
        Some((self.shapes.get(index)?, self))
    }

    pub fn truncate(&mut self, len: usize) {
        if let Some(first_gone) = self.shapes.get(len) {
            self.scalars.truncate(first_gone.first);
            self.shapes.truncate(len);
        }
    }

    /// Reads a definition that must end before `end`.
    pub fn define(&mut self, bits: &mut Bits<'_>, end: u64) -> Result<(), Error> {
        let (start, mut code, mut tail) = (self.scalars.len(), None, Tail::None);
        let (count, most) = (bits.vbr(5)?, limits::ABBREVIATED_OPERANDS);
        ensure!(count <= most as u64, "an abbreviation has more than {most} operands");
        for remaining in (0..count).rev() {
            ensure!(bits.position < end, "an abbreviation runs past the end of its block");
            match (read_operand(bits)?, remaining) {
                (Operand::Scalar(scalar), _) if code.is_none() => code = Some(scalar),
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
        let code = code.ok_or_else(|| invalid!("an abbreviation must begin with the record's code"))?;
        if self.shapes.capacity() == 0 {
            self.scalars.reserve(32);
            self.shapes.reserve(8);
        }
        self.scalars.extend((!matches!(tail, Tail::None)).then_some(Scalar::VBR6));
        self.shapes.push(Abbreviation::new(code, &self.scalars, start, tail));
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
    fn scalars_read_in_pairs_are_those_read_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(3000).collect();
        for position in 0..20_000 {
            let (count, widest) = (random.usize(..=10), [8, 32][random.usize(..2)]);
            let scalar = || match random.u8(..16) {
                0 => Scalar::new(Form::Char6, 6),
                1..=4 => Scalar { base: random.u64(..) >> random.u32(20..64) >> 20, ..Scalar::new(Form::Fixed, 0) },
                5..=9 => Scalar::new(Form::Fixed, random.u32(0..=widest)),
                _ => Scalar::new(Form::Vbr, random.u32(1..=widest)),
            };
            let owner =
                Abbreviations { scalars: std::iter::repeat_with(scalar).take(count).collect(), shapes: Vec::new() };
            let (mut bits, mut record, mut numbers) =
                (Bits { bytes: &bytes, position }, Record::default(), vec![0; count]);
            let expected =
                read_one_by_one(&owner.scalars, &bytes, position, &mut numbers).ok().map(|end| (&numbers[..], end));
            let found = Abbreviation::new(Scalar::VBR6, &owner.scalars, 0, Tail::None).read_scalars(
                &owner,
                &mut bits,
                &mut record,
            );
            assert_eq!(found.ok().map(|()| (record.words().0, bits.position)), expected);
        }
    }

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
                    Text::Short(text) => {
                        assert!(text.bytes(&mut [0; _]) == expected && ShortText::could_hold(&expected))
                    }
                    Text::Other => assert!(buffer == expected),
                }
            }
        }
    }
}

//! Numbers: integers of any size, and every floating-point format bit for bit.

use num_bigint::{BigInt, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::{Parsed, Scanner};
use crate::ir::{Constant, Error, FloatKind, Tables, Type, Value, limits};

/// An integer as written.
pub(super) struct Integer {
    pub value: BigInt,
    /// Whether it has a minus sign or begins with `s0x`.
    pub signed: bool,
    /// How many bits LLVM reads it into.
    pub width: u64,
}

impl Integer {
    /// The constant of an integer type, cut to its width.
    pub(super) fn constant(&self, tables: &mut Tables, ty: Type) -> Result<Value, Error> {
        tables.try_constant(ty, Constant::WideInt(&self.value.to_signed_bytes_le()))
    }
}

/// A floating-point number as written: decimal ones are `double`.
#[derive(Clone, Copy)]
pub(super) struct FloatLiteral {
    kind: FloatKind,
    bits: u128,
}

impl FloatLiteral {
    /// Its bits in a format that holds it exactly. Only a `double` converts, and only to a narrower format.
    pub(super) fn bits_as(self, kind: FloatKind) -> Result<u128, &'static str> {
        let exact = match (self.kind, kind) {
            (FloatKind::X86Fp80, FloatKind::X86Fp80) => Some(X87DoubleExtended::from_bits(self.bits).to_bits()),
            _ if self.kind == kind => Some(self.bits),
            (FloatKind::Double, FloatKind::Float) => narrow::<Single>(self.bits),
            (FloatKind::Double, FloatKind::Half) => narrow::<Half>(self.bits),
            (FloatKind::Double, FloatKind::BFloat) => narrow::<BFloat>(self.bits),
            (FloatKind::Double, _) => return Err("the wide formats are written 0xK, 0xL or 0xM, and their bits"),
            _ => return Err("the letter after 0x is that of another format"),
        };
        exact.ok_or("it would have to be rounded")
    }
}

fn narrow<F: Float>(bits: u128) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits);
    if double.is_nan() {
        // Conversion would make a signalling NaN quiet.
        let dropped = Double::PRECISION - F::PRECISION;
        let payload = bits & ((1 << (Double::PRECISION - 1)) - 1);
        let infinity = if double.is_negative() { -F::INFINITY } else { F::INFINITY };
        return (payload.trailing_zeros() as usize >= dropped).then(|| infinity.to_bits() | payload >> dropped);
    }
    let mut inexact = false;
    let narrowed = double.convert(&mut inexact).value;
    (!inexact).then(|| narrowed.to_bits())
}

fn count(text: &[u8], test: fn(&u8) -> bool) -> usize {
    text.iter().take_while(|&byte| test(byte)).count()
}

/// Digit by digit, the time for a decimal number grows with the square of its length, so a long one is halved.
fn digits_value(digits: &[u8], radix: u32) -> Option<BigInt> {
    if radix != 10 || digits.len() < 4096 {
        return BigInt::parse_bytes(digits, radix);
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    Some(digits_value(high, radix)? * BigInt::from(radix).pow(low.len() as u32) + digits_value(low, radix)?)
}

fn hex_value(digits: &[u8]) -> u128 {
    digits.iter().fold(0, |value, &digit| value << 4 | u128::from(char::from(digit).to_digit(16).unwrap_or(0)))
}

impl Scanner<'_> {
    /// Passes a decimal integer of up to 19 digits without a sign: the quick way for nearly all.
    #[inline(always)]
    pub(super) fn eat_small_unsigned(&mut self) -> Option<u64> {
        let (value, len) = self.digits_ahead(0).filter(|&(_, len)| !matches!(self.peek_ahead(len), b'.' | b'x'))?;
        self.advance(len);
        Some(value)
    }

    /// As [`eat_small_unsigned`](Self::eat_small_unsigned), for one that fits an `i64`, negative or not.
    #[inline(always)]
    pub(super) fn eat_small_signed(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (value, len) = self.digits_ahead(negative.into())?;
        let value = i64::try_from(value).ok().filter(|_| !matches!(self.peek_ahead(len), b'.' | b'x'))?;
        self.advance(len);
        Some(if negative { -value } else { value })
    }

    #[inline(always)]
    pub(super) fn sees_integer(&self) -> bool {
        match self.peek() {
            b'0'..=b'9' | b'-' => true,
            b's' | b'u' => self.peek_ahead(1) == b'0' && self.peek_ahead(2) == b'x',
            _ => false,
        }
    }

    /// Passes any integer.
    #[inline(never)]
    pub(super) fn integer(&mut self) -> Parsed<Integer> {
        let text = self.rest();
        let (start, radix, len) = match text {
            [b's' | b'u', b'0', b'x', digits @ ..] => (3, 16, count(digits, u8::is_ascii_hexdigit)),
            [b'0', b'x', ..] => (0, 10, 0),
            [b'-', digits @ ..] => (1, 10, count(digits, u8::is_ascii_digit)),
            digits => (0, 10, count(digits, u8::is_ascii_digit)),
        };
        // A digit holds more than three bits.
        require!(len <= limits::INT_WIDTH as usize / 3, self.at(), "an integer has at most {} bits", limits::INT_WIDTH);
        let value = digits_value(&text[start..start + len], radix);
        let Some(mut value) = value.filter(|_| self.peek_ahead(start + len) != b'.') else {
            return Err(self.expected("an integer"));
        };
        let mut width = value.bits().max(1);
        match text[0] {
            b'-' if value.sign() == Sign::Plus => {
                width = (&value - 1_u8).bits() + 1;
                value = -value;
            }
            // The highest bit that is set is the sign.
            b's' if value.sign() == Sign::Plus => value -= BigInt::from(1) << width,
            b's' | b'u' if value.sign() == Sign::NoSign => width = 4 * len as u64,
            _ => {}
        }
        self.advance(start + len);
        Ok(Integer { value, signed: matches!(text[0], b'-' | b's'), width })
    }

    /// Passes an integer from 0 to `most`.
    #[inline(always)]
    pub(super) fn unsigned_up_to(&mut self, most: u64) -> Parsed<u64> {
        let start = self.at();
        let value = match self.eat_small_unsigned() {
            Some(value) => Some(value),
            None => self.unusual_unsigned()?,
        };
        value.filter(|&value| value <= most).ok_or_else(|| too_large(start, most))
    }

    #[inline(never)]
    fn unusual_unsigned(&mut self) -> Parsed<Option<u64>> {
        let before = *self;
        let integer = self.integer()?;
        if integer.signed { Err(before.expected("an unsigned integer")) } else { Ok(integer.value.try_into().ok()) }
    }

    #[inline]
    pub(super) fn u64(&mut self) -> Parsed<u64> {
        self.unsigned_up_to(u64::MAX)
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Parsed<u32> {
        self.unsigned_up_to(u32::MAX.into()).map(|value| value as u32)
    }

    /// Passes an integer from `least` to `most`.
    pub(super) fn signed_within(&mut self, least: i64, most: i64) -> Parsed<i64> {
        let at = self.at();
        let value = match self.eat_small_signed() {
            Some(value) => Some(value),
            None => self.integer()?.value.try_into().ok(),
        };
        let fitting = value.filter(|value| (least..=most).contains(value));
        fitting.ok_or_else(|| fault!(at, "this number must be from {least} to {most}"))
    }

    /// Passes a floating-point number, if one is next.
    pub(super) fn eat_float(&mut self) -> Parsed<Option<FloatLiteral>> {
        let text = self.rest();
        if text.starts_with(b"0x") {
            return self.hex_float().map(Some);
        }
        let sign_at = |at: usize| usize::from(matches!(text.get(at), Some(b'-' | b'+')));
        let digits_end = |at: usize| at + count(&text[at..], u8::is_ascii_digit);
        let point = digits_end(sign_at(0));
        if point == sign_at(0) || text.get(point) != Some(&b'.') {
            return Ok(None);
        }
        let mut len = digits_end(point + 1);
        if matches!(text.get(len), Some(b'e' | b'E')) {
            let exponent = len + 1 + sign_at(len + 1);
            len = if digits_end(exponent) > exponent { digits_end(exponent) } else { len };
        }
        let value = str::from_utf8(&text[..len]).ok().and_then(|text| text.parse::<f64>().ok());
        let value = value.ok_or_else(|| self.expected("a number"))?;
        self.advance(len);
        Ok(Some(FloatLiteral { kind: FloatKind::Double, bits: value.to_bits().into() }))
    }

    fn hex_float(&mut self) -> Parsed<FloatLiteral> {
        let kind = match self.peek_ahead(2) {
            b'H' => FloatKind::Half,
            b'R' => FloatKind::BFloat,
            b'K' => FloatKind::X86Fp80,
            b'L' => FloatKind::Fp128,
            b'M' => FloatKind::PpcFp128,
            _ => FloatKind::Double,
        };
        let text = &self.rest()[if kind == FloatKind::Double { 2 } else { 3 }..];
        let digits = &text[..count(text, u8::is_ascii_hexdigit)];
        if digits.is_empty() {
            return Err(self.expected("hexadecimal digits"));
        }
        let padding = if kind.bits() <= 64 { count(digits, |&digit| digit == b'0') } else { 0 };
        let fits = digits.len() - padding <= kind.bits() as usize / 4;
        require!(fits, self.at(), "this number has more than the {} bits of {kind}", kind.bits());
        let bits = match kind {
            FloatKind::X86Fp80 => {
                let (high, low) = digits.split_at(digits.len().min(4));
                hex_value(high) << 64 | hex_value(low)
            }
            // The low half is written first.
            FloatKind::Fp128 | FloatKind::PpcFp128 => {
                let (low, high) = digits.split_at_checked(16).unwrap_or((&[], digits));
                hex_value(high) << 64 | hex_value(low)
            }
            _ => hex_value(digits),
        };
        self.advance(self.rest().len() - text.len() + digits.len());
        Ok(FloatLiteral { kind, bits })
    }
}

#[cold]
#[inline(never)]
fn too_large(at: usize, most: u64) -> super::Fault {
    fault!(at, "this number can be at most {most}")
}

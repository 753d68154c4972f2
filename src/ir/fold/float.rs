//! Floating-point arithmetic and conversions in every format.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, IeeeFloat, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::{DoubleDouble, FallbackS};
use rustc_apfloat::{Float, FloatConvert};

use super::int::Exact;
use crate::ir::{BinaryOp, Constant, FloatKind, Tables, Type, Value};

/// Evaluates an expression with `$format` standing for a kind's type. `ppc_fp128` may have its own expression.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        in_format!($kind, $format => $body, pair => { type $format = DoubleDouble; $body })
    };
    ($kind:expr, $format:ident => $body:expr, pair => $pair:expr) => {
        match $kind {
            FloatKind::Half => { type $format = Half; $body }
            FloatKind::BFloat => { type $format = BFloat; $body }
            FloatKind::Float => { type $format = Single; $body }
            FloatKind::Double => { type $format = Double; $body }
            FloatKind::X86Fp80 => { type $format = X87DoubleExtended; $body }
            FloatKind::Fp128 => { type $format = Quad; $body }
            FloatKind::PpcFp128 => $pair,
        }
    };
}

/// More bits than any format's significand has, and few enough for an `i128`.
const SIGNIFICANT_BITS: u32 = 120;

fn convert<From: FloatConvert<To>, To: Float>(number: From) -> To {
    number.convert(&mut false).value
}

/// Rounds once, since `fp128` holds every other format exactly. As in LLVM, a `ppc_fp128` loses its second half.
fn converted(bits: u128, from: FloatKind, to: FloatKind) -> u128 {
    let leading = || Double::from_bits(u128::from(bits as u64));
    let exact: Quad = in_format!(from, F => convert(F::from_bits(bits)), pair => convert(leading()));
    let pair = || DoubleDouble::from(convert::<_, IeeeFloat<FallbackS<Double>>>(exact));
    in_format!(to, F => convert::<_, F>(exact).to_bits(), pair => pair().to_bits())
}

fn negated(kind: FloatKind, bits: u128) -> u128 {
    bits ^ if kind == FloatKind::PpcFp128 { 1 << 127 | 1 << 63 } else { 1 << (kind.bits() - 1) }
}

fn nearest<F: Float>(number: &BigInt) -> F {
    let shift = number.bits().saturating_sub(SIGNIFICANT_BITS.into());
    // What is shifted out still decides ties.
    let sticky = number.trailing_zeros().is_some_and(|zeros| zeros < shift);
    let kept = u128::try_from(number.magnitude() >> shift).expect("few bits are left") | u128::from(sticky);
    let magnitude = F::from_u128(kept).value.scalbn(shift as i32);
    if number.sign() == Sign::Minus { -magnitude } else { magnitude }
}

/// The nearest `double`, and the one nearest to what that leaves.
fn nearest_pair(number: &BigInt) -> u128 {
    if number.sign() == Sign::Minus {
        return negated(FloatKind::PpcFp128, nearest_pair(&-number));
    }
    let leading = nearest::<Double>(number).to_bits();
    let rest = whole_part::<Double>(leading).map(|(significand, shift)| number - (BigInt::from(significand) << shift));
    rest.map_or(0, |rest| nearest::<Double>(&rest).to_bits()) << 64 | leading
}

fn arithmetic<F: Float>(op: BinaryOp, left: u128, right: u128) -> u128 {
    let (left, right) = (F::from_bits(left), F::from_bits(right));
    let result = match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        BinaryOp::FDiv => left / right,
        _ => left.c_fmod(right),
    };
    result.value.to_bits()
}

/// The whole part of a finite number, as a significand and how far to shift it left.
fn whole_part<F: Float>(bits: u128) -> Option<(i128, u32)> {
    let number = Some(F::from_bits(bits)).filter(|number| number.is_finite())?;
    let shift = u32::try_from(number.ilogb()).unwrap_or(0).saturating_sub(SIGNIFICANT_BITS);
    Some((number.scalbn(-(shift as i32)).to_i128(128).value, shift))
}

impl Tables {
    /// The nearest floating-point number of this type; for a vector type, its splat. Panics on other types.
    #[doc(alias = "ConstantFP")]
    #[track_caller]
    pub fn const_float(&mut self, ty: Type, number: f64) -> Value {
        let element = self.scalar_type(ty);
        let Some(kind) = element.float_kind() else {
            panic!("a floating-point constant cannot have type {}", self.show_type(ty))
        };
        let bits = number.to_bits().into();
        let bits = if kind == FloatKind::Double { bits } else { converted(bits, FloatKind::Double, kind) };
        let scalar = self.float_of_bits(element, bits).expect("the type is floating point");
        self.const_splat(ty, scalar)
    }

    /// The `f64` nearest to a floating-point constant.
    #[track_caller]
    pub fn as_f64(&self, value: Value) -> Option<f64> {
        let (kind, bits) = self.float_parts(value)?;
        let bits = if kind == FloatKind::Double { bits } else { converted(bits, kind, FloatKind::Double) };
        Some(f64::from_bits(bits as u64))
    }

    pub(super) fn float_parts(&self, value: Value) -> Option<(FloatKind, u128)> {
        let Constant::Float(bits) = self.constant(value)? else { return None };
        Some((self.type_of(value).float_kind()?, bits))
    }

    pub(super) fn float_of_bits(&mut self, ty: Type, bits: u128) -> Option<Value> {
        self.try_constant(ty, Constant::Float(bits)).ok()
    }

    pub(super) fn float_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let ((kind, left), (_, right)) = (self.float_parts(left)?, self.float_parts(right)?);
        let bits = if (kind, op) == (FloatKind::PpcFp128, BinaryOp::FSub) {
            // This decides the signs of zeros as LLVM does.
            negated(kind, arithmetic::<DoubleDouble>(BinaryOp::FAdd, negated(kind, left), right))
        } else {
            in_format!(kind, F => arithmetic::<F>(op, left, right))
        };
        self.float_of_bits(Type::float(kind), bits)
    }

    /// The inner `None` is for numbers that are unordered.
    pub(super) fn float_order(&self, left: Value, right: Value) -> Option<Option<Ordering>> {
        let ((kind, left), (_, right)) = (self.float_parts(left)?, self.float_parts(right)?);
        Some(in_format!(kind, F => F::from_bits(left).partial_cmp(&F::from_bits(right))))
    }

    pub(super) fn fold_fneg(&mut self, value: Value) -> Option<Value> {
        let ty = self.type_of(value);
        if self.is_undef(value) {
            return Some(value);
        }
        if ty.is_vector() {
            return self.lanewise(ty, [value], |tables, [lane]| tables.fold_fneg(lane));
        }
        let (kind, bits) = self.float_parts(value)?;
        self.float_of_bits(ty, negated(kind, bits))
    }

    pub(super) fn float_resized(&mut self, value: Value, to: Type) -> Option<Value> {
        let (kind, bits) = self.float_parts(value)?;
        self.float_of_bits(to, converted(bits, kind, to.float_kind()?))
    }

    pub(super) fn float_to_int(&mut self, value: Value, to: Type, signed: bool) -> Option<Value> {
        let ((kind, bits), width) = (self.float_parts(value)?, to.int_width()?);
        let fits = |&(significand, shift): &(i128, u32)| {
            let magnitude = if significand < 0 { !significand } else { significand };
            let length = 128 - magnitude.leading_zeros() + shift;
            if signed { length < width } else { significand >= 0 && length <= width }
        };
        match in_format!(kind, F => whole_part::<F>(bits)).filter(fits) {
            None => Some(self.const_poison(to)),
            Some((significand, 0)) => significand.write(self, to),
            Some((significand, shift)) => (BigInt::from(significand) << shift).write(self, to),
        }
    }

    pub(super) fn int_to_float(&mut self, value: Value, to: Type, signed: bool) -> Option<Value> {
        let (width, kind) = (self.type_of(value).int_width()?, to.float_kind()?);
        let wide = || BigInt::read(self, value).map(|number| if signed { number } else { number.unsigned(width) });
        let small = i128::read(self, value).filter(|&number| signed || number >= 0);
        let bits = in_format!(
            kind,
            F => if let Some(small) = small { F::from_i128(small).value } else { nearest::<F>(&wide()?) }.to_bits(),
            pair => nearest_pair(&wide()?)
        );
        self.float_of_bits(to, bits)
    }
}

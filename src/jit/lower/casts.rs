//! Conversions.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, Value, types};

use super::integers::Sign;
use super::shape::{self, holder, width};
use super::{Leaves, Lowering};
use crate::Type;
use crate::ir::{CastOp, InstRef};
use crate::jit::error::Outcome;
use crate::jit::host;

impl Lowering<'_, '_, '_> {
    pub(super) fn cast(&mut self, inst: InstRef<'_>, op: CastOp, to: Type) -> Outcome<Leaves> {
        let shape::Member { scalar: to, lanes, .. } = shape::members(&self.f, to)?[0];
        if op == CastOp::BitCast {
            let (from, leaves) = (self.f.type_of(inst.operand(0)), self.value(inst.operand(0))?);
            return Ok(self.repack(&leaves, self.f.scalar_type(from), to, lanes));
        }
        self.lanewise(inst, |this, from, [value]| {
            Ok(match op {
                CastOp::FpTrunc => this.b.ins().fdemote(types::F32, value),
                CastOp::FpExt => this.b.ins().fpromote(types::F64, value),
                CastOp::UiToFp => this.int_to_float(Sign::Unsigned, from, to, value),
                CastOp::SiToFp => this.int_to_float(Sign::Signed, from, to, value),
                CastOp::FpToUi | CastOp::FpToSi => {
                    let sign = if op == CastOp::FpToSi { Sign::Signed } else { Sign::Unsigned };
                    let whole = this.float_to_wide_int(sign, to, value);
                    this.cut(to, whole)
                }
                CastOp::SExt => {
                    let extended = this.extend(Sign::Signed, from, value, holder(to));
                    this.cut(to, extended)
                }
                _ if width(to) < width(from) => this.cut(to, value),
                _ => this.resize(value, holder(to)),
            })
        })
    }

    fn int_to_float(&mut self, sign: Sign, from: Type, to: Type, value: Value) -> Value {
        let value = self.extend(sign, from, value, if width(from) > 64 { types::I128 } else { types::I64 });
        let helper = match (sign, width(from), to) {
            (Sign::Unsigned, 64, _) => return self.b.ins().fcvt_from_uint(holder(to), value),
            (_, ..=64, _) => return self.b.ins().fcvt_from_sint(holder(to), value),
            (Sign::Unsigned, _, Type::FLOAT) => host::unsigned_to_float(),
            (Sign::Unsigned, ..) => host::unsigned_to_double(),
            (Sign::Signed, _, Type::FLOAT) => host::signed_to_float(),
            (Sign::Signed, ..) => host::signed_to_double(),
        };
        self.call_helper(helper, &[value], holder(to))
    }

    /// Converts to `i64`, or `i128` if `to` needs it. It saturates, since a number out of range must not trap.
    fn float_to_wide_int(&mut self, sign: Sign, to: Type, value: Value) -> Value {
        let helper = match (sign, width(to)) {
            (Sign::Unsigned, ..=64) => return self.b.ins().fcvt_to_uint_sat(types::I64, value),
            (Sign::Signed, ..=64) => return self.b.ins().fcvt_to_sint_sat(types::I64, value),
            (Sign::Unsigned, _) => host::double_to_unsigned(),
            (Sign::Signed, _) => host::double_to_signed(),
        };
        let value = if self.type_of(value) == types::F32 { self.b.ins().fpromote(types::F64, value) } else { value };
        self.call_helper(helper, &[value], types::I128)
    }

    pub(super) fn float_to_int_saturating(&mut self, sign: Sign, to: Type, value: Value) -> Value {
        let whole = self.float_to_wide_int(sign, to, value);
        let clamped = self.clamp(sign, Type::int(self.type_of(whole).bits()), whole, width(to));
        self.cut(to, clamped)
    }

    /// The nearest number of type `ty` that would fit `bits` bits.
    pub(super) fn clamp(&mut self, sign: Sign, ty: Type, value: Value, bits: u32) -> Value {
        let [least, greatest] = sign.bounds(bits).map(|bound| self.number(ty, bound));
        let too_low = self.compare(sign.less(), ty, value, least);
        let raised = self.b.ins().select(too_low, least, value);
        self.choose(sign.less(), ty, raised, greatest)
    }

    pub(super) fn reinterpret(&mut self, value: Value, to: clif::Type) -> Value {
        let order = MemFlagsData::new().with_endianness(clif::Endianness::Little);
        if self.type_of(value) == to { value } else { self.b.ins().bitcast(to, order, value) }
    }

    /// A scalar as an integer.
    #[expect(clippy::wrong_self_convention, reason = "it converts its argument")]
    pub(super) fn to_bits(&mut self, value: Value) -> Value {
        self.reinterpret(value, self.type_of(value).as_int())
    }

    /// Lays lanes end to end, the first lowest, and cuts that into `count` lanes of another type. Past the end are zeros.
    pub(super) fn repack(&mut self, lanes: &[Value], from: Type, to: Type, count: u32) -> Leaves {
        let (from_width, to_width) = (width(from), width(to));
        let int = Type::int(to_width);
        let lane = |index: u32| {
            let (start, mut bits) = (index * to_width, None);
            for source in start / from_width..(start + to_width).div_ceil(from_width).min(lanes.len() as u32) {
                let piece = self.to_bits(lanes[source as usize]);
                let piece = self.shift_right(piece, start.saturating_sub(source * from_width).into());
                let piece = self.resize(piece, holder(int));
                let piece = self.shift_left(piece, (source * from_width).saturating_sub(start).into());
                bits = Some(bits.map_or(piece, |lower| self.b.ins().bor(lower, piece)));
            }
            let bits = bits.unwrap_or_else(|| self.number(int, 0));
            let bits = self.cut(int, bits);
            self.reinterpret(bits, holder(to))
        };
        (0..count).map(lane).collect()
    }
}

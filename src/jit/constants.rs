//! The bits of constants.

use super::batch::{Callee, Linker, Referent};
use super::error::{Outcome, refuse};
use super::lower::{GepStep, gep_step, scalar_width};
use super::program::{HashMap, Symbol, UnitKey};
use crate::ir::{BinaryOp, CastOp, ConstExpr, Constant, Op, TypeKind, limits};
use crate::{Block, Type, Value};

/// The low `width` bits, from 1 to 128.
pub(super) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub(super) fn sign_extend(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// What a `blockaddress` is: a number that only `indirectbr` understands.
pub(super) fn block_number(block: Block) -> u128 {
    block.index() as u128 + 1
}

/// Fills `bytes` with a two's complement number that has its least significant byte first.
fn extend_into(number: &[u8], bytes: &mut [u8]) {
    let sign = number.last().map_or(0, |&top| (top as i8 >> 7) as u8);
    bytes.iter_mut().zip(number.iter().chain(std::iter::repeat(&sign))).for_each(|(to, from)| *to = *from);
}

/// One evaluation of a scalar.
#[derive(Default)]
struct Walk {
    /// Expressions share their operands, and a tree walk could take exponential time.
    known: HashMap<(UnitKey, Value), u128>,
    depth: u16,
}

impl Linker<'_> {
    /// A scalar constant of the user's module, zero-extended. `undef` and `poison` are zero.
    pub(super) fn evaluate(&mut self, value: Value) -> Outcome<u128> {
        self.scalar(self.user.unit, value, &mut Walk::default())
    }

    fn scalar(&mut self, unit: UnitKey, value: Value, walk: &mut Walk) -> Outcome<u128> {
        let module = self.program.module(unit);
        let ty = module.type_of(value);
        if ty.is_vector() {
            return refuse("constant expressions on vectors");
        }
        let width = scalar_width(module, ty)?;
        let bits = match module.constant(value) {
            Some(Constant::Int(number)) => number as u128,
            Some(Constant::WideInt(number)) => {
                let mut bytes = [0; 16];
                extend_into(number, &mut bytes);
                u128::from_le_bytes(bytes)
            }
            Some(Constant::Float(bits)) => bits,
            Some(Constant::Null | Constant::Undef | Constant::Poison) => 0,
            Some(Constant::BlockAddress(_, block)) => block_number(block),
            Some(Constant::Global(global) | Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global)) => {
                match self.referent(Symbol { unit, global })? {
                    Referent::Address(address)
                    | Referent::Function(Callee::Host(address) | Callee::Compiled(address)) => address.into(),
                    Referent::Function(Callee::Pending(_)) => {
                        self.provisional = true;
                        0
                    }
                    Referent::Alias(unit, target) => self.inner(unit, target, walk)?,
                }
            }
            Some(Constant::Expr(expr)) => self.expression(unit, expr, walk)?,
            Some(Constant::InlineAsm(_)) => return refuse("inline assembly"),
            _ => return refuse("`ptrauth` constants"),
        };
        Ok(bits & mask(width))
    }

    fn inner(&mut self, unit: UnitKey, value: Value, walk: &mut Walk) -> Outcome<u128> {
        if let Some(&bits) = walk.known.get(&(unit, value)) {
            return Ok(bits);
        }
        if walk.depth > limits::NESTING {
            return refuse(format_args!("aliases and constants nested more than {} deep", limits::NESTING));
        }
        walk.depth += 1;
        let bits = self.scalar(unit, value, walk)?;
        walk.depth -= 1;
        walk.known.insert((unit, value), bits);
        Ok(bits)
    }

    fn expression(&mut self, unit: UnitKey, expr: ConstExpr<'_>, walk: &mut Walk) -> Outcome<u128> {
        let module = self.program.module(unit);
        let first = self.inner(unit, expr.operands[0], walk)?;
        Ok(match expr.op {
            Op::Binary(BinaryOp::Add) => first.wrapping_add(self.inner(unit, expr.operands[1], walk)?),
            Op::Binary(BinaryOp::Sub) => first.wrapping_sub(self.inner(unit, expr.operands[1], walk)?),
            Op::Binary(BinaryOp::Xor) => first ^ self.inner(unit, expr.operands[1], walk)?,
            Op::Cast(CastOp::Trunc, to) => {
                // A relative pointer. A linker would report it if it were out of range.
                let inner = module.constant(expr.operands[0]);
                let is_distance =
                    matches!(inner, Some(Constant::Expr(ConstExpr { op: Op::Binary(BinaryOp::Sub), .. })));
                let whole = sign_extend(first, scalar_width(module, module.type_of(expr.operands[0]))?);
                if is_distance && !self.provisional && sign_extend(first, scalar_width(module, to)?) != whole {
                    return refuse("a relative pointer to something that is too far away");
                }
                first
            }
            Op::Cast(..) => first,
            Op::Gep(element) => {
                let (mut address, mut current) = (first, None);
                for &index in &expr.operands[1..] {
                    address = address.wrapping_add(match gep_step(module, element, &mut current, index)? {
                        GepStep::Offset(offset) => offset.into(),
                        GepStep::Scale(stride) => {
                            let width = scalar_width(module, module.type_of(index))?;
                            (sign_extend(self.inner(unit, index, walk)?, width) as u128).wrapping_mul(stride.into())
                        }
                    });
                }
                address
            }
            op => return refuse(format_args!("`{}` as a constant expression", op.keyword())),
        })
    }

    /// Writes any constant of the user's module over zeros.
    pub(super) fn write(&mut self, value: Value, bytes: &mut [u8]) -> Outcome {
        let module = self.program.module(self.user.unit);
        let ty = module.type_of(value);
        let size = module.store_size(ty).min as usize;
        let Some(bytes) = bytes.get_mut(..size) else { return refuse("a type whose size overflows") };
        match module.constant(value) {
            _ if size == 0 => {}
            Some(Constant::Null | Constant::Undef | Constant::Poison) => {}
            Some(Constant::Data(data)) => {
                let element = module.member_types(ty)[0];
                let width = module.store_size(element).min as usize;
                let stride = if ty.is_vector() { width } else { module.alloc_size(element).min as usize };
                bytes
                    .chunks_mut(stride)
                    .zip(data.chunks(width))
                    .for_each(|(to, from)| to[..width].copy_from_slice(from));
            }
            Some(Constant::Aggregate(members)) => self.write_members(ty, members, bytes)?,
            Some(Constant::Int(number)) if size > 16 => extend_into(&number.to_le_bytes(), bytes),
            Some(Constant::WideInt(number)) if size > 16 => extend_into(number, bytes),
            Some(Constant::Float(bits)) => extend_into(&bits.to_le_bytes(), bytes),
            _ => extend_into(&self.evaluate(value)?.to_le_bytes(), bytes),
        }
        Ok(())
    }

    fn write_members(&mut self, ty: Type, members: &[Value], bytes: &mut [u8]) -> Outcome {
        let module = self.program.module(self.user.unit);
        for (index, &member) in members.iter().enumerate() {
            let offset = match module.type_kind(ty) {
                TypeKind::Array(element, _) => module.alloc_size(element).min.saturating_mul(index as u64),
                TypeKind::Vector(element, _) => {
                    let (width, bits) = (scalar_width(module, element)? as usize, self.evaluate(member)?);
                    for (bit, at) in (index * width..).take(width).enumerate() {
                        bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | ((bits >> bit & 1) as u8) << (at % 8);
                    }
                    continue;
                }
                _ => module.field_offsets(ty)[index],
            };
            self.write(member, bytes.get_mut(offset as usize..).unwrap_or_default())?;
        }
        Ok(())
    }
}

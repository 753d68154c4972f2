//! Addresses, loads, stores and atomic operations.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, Value, types};
use smallvec::{SmallVec, smallvec};

use super::floats::Extreme;
use super::integers::Sign;
use super::shape::{self, GepStep, Member, holder, width};
use super::{Leaves, Lowering, lane_of};
use crate::Type;
use crate::ir::{Access, BinaryOp, InstRef, IntPredicate, Operands, RmwOp};
use crate::jit::error::{Outcome, refuse};

pub(super) const PLAIN: MemFlagsData = MemFlagsData::new().with_notrap();

/// Copies and fills of up to this many bytes are done in line.
const MOST_IN_LINE: u64 = 64;

/// A place in memory.
#[derive(Clone, Copy)]
pub(super) struct Address {
    base: Value,
    offset: i32,
    /// Cranelift has no volatile accesses, but it neither merges nor drops atomic ones.
    volatile: bool,
}

impl Address {
    pub(super) fn new(base: Value) -> Self {
        Self { base, offset: 0, volatile: false }
    }

    pub(super) fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// Whether one access moves a scalar, as it is held.
fn is_one_piece(ty: Type) -> bool {
    matches!(width(ty), 8 | 16 | 32 | 64)
}

/// The offsets and types of the fewest integers of up to eight bytes that cover `size` bytes.
fn pieces(size: u32) -> impl Iterator<Item = (i32, clif::Type)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let bytes = 1 << (size - done).checked_ilog2()?.min(3);
        done += bytes;
        Some(((done - bytes) as i32, clif::Type::int_with_byte_size(bytes as u16)?))
    })
}

impl Lowering<'_, '_, '_> {
    pub(super) fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 { base } else { self.b.ins().iadd_imm_s(base, bytes) }
    }

    pub(super) fn gep(&mut self, inst: InstRef<'_>, element: Type) -> Outcome<Leaves> {
        let lanes = shape::members(&self.f, inst.ty())?[0].lanes as usize;
        let base = self.value(inst.operand(0))?;
        let mut addresses: Leaves = (0..lanes).map(|lane| lane_of(&base, lane)).collect();
        let (mut fixed, mut current) = (0_u64, None);
        for index in inst.operands().slice(1..) {
            match (shape::gep_step(&self.f, element, &mut current, index)?, self.f.as_i64(index)) {
                (GepStep::Offset(offset), _) => fixed = fixed.wrapping_add(offset),
                (GepStep::Scale(stride), Some(index)) => fixed = fixed.wrapping_add(stride.wrapping_mul(index as u64)),
                (GepStep::Scale(stride), None) => {
                    let (ty, indices) = (self.f.scalar_type(self.f.type_of(index)), self.value(index)?);
                    for (lane, address) in addresses.iter_mut().enumerate() {
                        let index = self.extend(Sign::Signed, ty, lane_of(&indices, lane), types::I64);
                        let scaled = match stride.is_power_of_two() {
                            true => self.shift_left(index, stride.ilog2().into()),
                            false => self.b.ins().imul_imm_s(index, stride as i64),
                        };
                        *address = self.b.ins().iadd(*address, scaled);
                    }
                }
            }
        }
        Ok(addresses.into_iter().map(|address| self.offset(address, fixed as i64)).collect())
    }

    fn load_piece(&mut self, ty: clif::Type, at: Address) -> Value {
        if !at.volatile {
            return self.b.ins().load(ty, PLAIN, at.base, at.offset);
        }
        let address = self.offset(at.base, at.offset.into());
        let bits = self.b.ins().atomic_load(ty.as_int(), PLAIN, address);
        self.reinterpret(bits, ty)
    }

    fn store_piece(&mut self, value: Value, at: Address) {
        if at.volatile {
            let (bits, address) = (self.to_bits(value), self.offset(at.base, at.offset.into()));
            self.b.ins().atomic_store(PLAIN, bits, address);
        } else {
            self.b.ins().store(PLAIN, value, at.base, at.offset);
        }
    }

    /// Reads no byte beyond the scalar's.
    pub(super) fn load_scalar(&mut self, ty: Type, at: Address) -> Value {
        if is_one_piece(ty) {
            return self.load_piece(holder(ty), at);
        }
        let mut whole = None;
        for (offset, piece) in pieces(width(ty).div_ceil(8)) {
            let piece = self.load_piece(piece, at.plus(offset));
            let piece = self.resize(piece, holder(ty));
            let piece = self.shift_left(piece, (offset * 8).into());
            whole = Some(whole.map_or(piece, |lower| self.b.ins().bor(lower, piece)));
        }
        let whole = whole.expect("a scalar has a byte");
        if width(ty).is_multiple_of(8) { whole } else { self.cut(ty, whole) }
    }

    pub(super) fn store_scalar(&mut self, ty: Type, value: Value, at: Address) {
        if is_one_piece(ty) {
            return self.store_piece(value, at);
        }
        for (offset, piece) in pieces(width(ty).div_ceil(8)) {
            let rest = self.shift_right(value, (offset * 8).into());
            let piece = self.resize(rest, piece);
            self.store_piece(piece, at.plus(offset));
        }
    }

    /// The type and number of the units in which a member is moved. Lanes that are not whole bytes are packed.
    fn units(member: Member) -> (Type, u32) {
        let Member { scalar, lanes, .. } = member;
        let is_packed = lanes > 1 && !width(scalar).is_multiple_of(8);
        if is_packed { (Type::I8, (lanes * width(scalar)).div_ceil(8)) } else { (scalar, lanes) }
    }

    pub(super) fn load(&mut self, ty: Type, at: Address) -> Outcome<Leaves> {
        if shape::is_scalar(ty) {
            return Ok(smallvec![self.load_scalar(ty, at)]);
        }
        let mut leaves = Leaves::new();
        for member in shape::members(&self.f, ty)? {
            let (unit, count) = Self::units(member);
            let place = |index: u32| at.plus(member.offset + (index * width(unit) / 8) as i32);
            let units: Leaves = (0..count).map(|index| self.load_scalar(unit, place(index))).collect();
            leaves.extend(if unit == member.scalar {
                units
            } else {
                self.repack(&units, unit, member.scalar, member.lanes)
            });
        }
        Ok(leaves)
    }

    pub(super) fn store(&mut self, ty: Type, mut leaves: &[Value], at: Address) -> Outcome {
        if shape::is_scalar(ty) {
            self.store_scalar(ty, leaves[0], at);
            return Ok(());
        }
        for member in shape::members(&self.f, ty)? {
            let (unit, count) = Self::units(member);
            let lanes = leaves.split_off(..member.lanes as usize).expect("the value has this type");
            let units =
                if unit == member.scalar { lanes.into() } else { self.repack(lanes, member.scalar, unit, count) };
            for (value, index) in units.into_iter().zip(0..) {
                self.store_scalar(unit, value, at.plus(member.offset + (index * width(unit) / 8) as i32));
            }
        }
        Ok(())
    }

    pub(super) fn load_inst(&mut self, inst: InstRef<'_>, access: Access) -> Outcome<Leaves> {
        let (ty, base) = (inst.ty(), self.scalar(inst.operand(0))?);
        if access.ordering.is_none() {
            return self.load(ty, Address { base, offset: 0, volatile: access.volatile });
        }
        let bits = self.atomic_type(ty, access)?;
        let bits = self.b.ins().atomic_load(bits, PLAIN, base);
        Ok(smallvec![self.reinterpret(bits, holder(ty))])
    }

    pub(super) fn store_inst(&mut self, inst: InstRef<'_>, access: Access) -> Outcome {
        let ty = self.f.type_of(inst.operand(0));
        let (leaves, base) = (self.value(inst.operand(0))?, self.scalar(inst.operand(1))?);
        if access.ordering.is_none() {
            return self.store(ty, &leaves, Address { base, offset: 0, volatile: access.volatile });
        }
        self.atomic_type(ty, access)?;
        self.store_piece(leaves[0], Address { base, offset: 0, volatile: true });
        Ok(())
    }

    /// The integer type of an atomic access. All are sequentially consistent.
    fn atomic_type(&self, ty: Type, access: Access) -> Outcome<clif::Type> {
        if ty.is_vector() {
            return refuse("atomic operations on vectors");
        }
        let bits = shape::scalar_width(&self.f, ty)?;
        if bits != holder(ty).bits() || access.align.bytes() < u64::from(bits / 8) {
            return refuse("atomic operations that are not aligned to their size");
        }
        Ok(holder(ty).as_int())
    }

    pub(super) fn compare_exchange(&mut self, inst: InstRef<'_>, access: Access) -> Outcome<Leaves> {
        self.atomic_type(self.f.type_of(inst.operand(1)), access)?;
        let (address, expected) = (self.scalar(inst.operand(0))?, self.scalar(inst.operand(1))?);
        let new = self.scalar(inst.operand(2))?;
        let old = self.b.ins().atomic_cas(PLAIN, address, expected, new);
        Ok(smallvec![old, self.b.ins().icmp(IntCC::Equal, old, expected)])
    }

    pub(super) fn read_modify_write(&mut self, inst: InstRef<'_>, op: RmwOp, access: Access) -> Outcome<Value> {
        let (ty, int) = (inst.ty(), self.atomic_type(inst.ty(), access)?);
        let (address, value) = (self.scalar(inst.operand(0))?, self.scalar(inst.operand(1))?);
        let native = match op {
            RmwOp::Xchg => AtomicRmwOp::Xchg,
            RmwOp::Add => AtomicRmwOp::Add,
            RmwOp::Sub => AtomicRmwOp::Sub,
            RmwOp::And => AtomicRmwOp::And,
            RmwOp::Nand => AtomicRmwOp::Nand,
            RmwOp::Or => AtomicRmwOp::Or,
            RmwOp::Xor => AtomicRmwOp::Xor,
            RmwOp::Max => AtomicRmwOp::Smax,
            RmwOp::Min => AtomicRmwOp::Smin,
            RmwOp::UMax => AtomicRmwOp::Umax,
            RmwOp::UMin => AtomicRmwOp::Umin,
            _ => return self.update_in_loop(op, ty, address, value),
        };
        let bits = self.to_bits(value);
        let old = self.b.ins().atomic_rmw(int, PLAIN, native, address, bits);
        Ok(self.reinterpret(old, holder(ty)))
    }

    fn update_in_loop(&mut self, op: RmwOp, ty: Type, address: Value, value: Value) -> Outcome<Value> {
        let (int, attempt, done) = (holder(ty).as_int(), self.b.create_block(), self.b.create_block());
        let expected = self.b.append_block_param(attempt, int);
        let first = self.b.ins().atomic_load(int, PLAIN, address);
        self.b.ins().jump(attempt, &[BlockArg::Value(first)]);
        self.b.switch_to_block(attempt);
        let old = self.reinterpret(expected, holder(ty));
        let new = self.updated(op, ty, old, value)?;
        let new = self.to_bits(new);
        let found = self.b.ins().atomic_cas(PLAIN, address, expected, new);
        let succeeded = self.b.ins().icmp(IntCC::Equal, found, expected);
        self.b.ins().brif(succeeded, done, &[], attempt, &[BlockArg::Value(found)]);
        self.b.switch_to_block(done);
        Ok(old)
    }

    fn updated(&mut self, op: RmwOp, ty: Type, old: Value, value: Value) -> Outcome<Value> {
        Ok(match op {
            RmwOp::FAdd => self.b.ins().fadd(old, value),
            RmwOp::FSub => self.b.ins().fsub(old, value),
            RmwOp::FMax => self.extreme_number(Extreme::Greatest, old, value),
            RmwOp::FMin => self.extreme_number(Extreme::Least, old, value),
            RmwOp::FMaximum => self.extreme(Extreme::Greatest, old, value),
            RmwOp::FMinimum => self.extreme(Extreme::Least, old, value),
            RmwOp::USubSat => self.saturating(BinaryOp::Sub, Sign::Unsigned, ty, old, value),
            RmwOp::USubCond => {
                let [difference, wrapped] = self.checked(BinaryOp::Sub, Sign::Unsigned, ty, old, value);
                self.b.ins().select(wrapped, old, difference)
            }
            RmwOp::UIncWrap => {
                let [zero, one] = [0, 1].map(|number| self.number(ty, number));
                let (below, next) = (self.compare(IntPredicate::Ult, ty, old, value), self.b.ins().iadd(old, one));
                self.b.ins().select(below, next, zero)
            }
            RmwOp::UDecWrap => {
                let one = self.number(ty, 1);
                let previous = self.b.ins().isub(old, one);
                self.choose(IntPredicate::Ult, ty, previous, value)
            }
            _ => return refuse(format_args!("`atomicrmw {op}`")),
        })
    }

    /// The length of a `memcpy`, `memmove` or `memset`, if it is to be done in line.
    fn short_length(&self, args: &[crate::Value]) -> Option<u32> {
        self.f
            .as_u64(args[2])
            .filter(|&length| length <= MOST_IN_LINE && args[3] == crate::Value::FALSE)
            .map(|length| length as u32)
    }

    /// Calls `memmove` or `memset`.
    fn call_memory_function(&mut self, function: *const u8, to: Value, second: Value, length: crate::Value) -> Outcome {
        let length = self.scalar(length)?;
        let args = [to, second, length].map(|value| self.resize(value, types::I64));
        self.call_helper(function.expose_provenance() as u64, &args, types::I64);
        Ok(())
    }

    /// `memcpy` and `memmove` alike, since IR lets the former copy onto itself.
    pub(super) fn copy_memory(&mut self, args: Operands<'_>) -> Outcome {
        let args: SmallVec<[_; 4]> = args.collect();
        let (to, from) = (self.scalar(args[0])?, self.scalar(args[1])?);
        match self.short_length(&args) {
            Some(length) => self.copy_in_line(to, from, length),
            None => self.call_memory_function(libc::memmove as *const u8, to, from, args[2])?,
        }
        Ok(())
    }

    pub(super) fn copy_in_line(&mut self, to: Value, from: Value, length: u32) {
        let values: Leaves = pieces(length).map(|(offset, ty)| self.b.ins().load(ty, PLAIN, from, offset)).collect();
        for ((offset, _), value) in pieces(length).zip(values) {
            self.b.ins().store(PLAIN, value, to, offset);
        }
    }

    pub(super) fn fill_memory(&mut self, args: Operands<'_>) -> Outcome {
        let args: SmallVec<[_; 4]> = args.collect();
        let to = self.scalar(args[0])?;
        let Some((length, byte)) = self.short_length(&args).zip(self.f.as_u64(args[1])) else {
            let byte = self.scalar(args[1])?;
            return self.call_memory_function(libc::memset as *const u8, to, byte, args[2]);
        };
        for (offset, ty) in pieces(length) {
            let value = self.number(Type::int(ty.bits()), u128::from_le_bytes([byte as u8; 16]));
            self.b.ins().store(PLAIN, value, to, offset);
        }
        Ok(())
    }

    /// The address of each lane of a masked access, given one pointer or one for each. A lane that is switched off gets
    /// a stack slot instead, which saves branches.
    pub(super) fn masked_addresses(&mut self, ty: Type, pointers: crate::Value, mask: &[Value]) -> Outcome<Leaves> {
        if !width(ty).is_multiple_of(8) {
            return refuse("masked accesses to lanes that are not whole bytes");
        }
        let (spare, pointers) = (self.stack_slot(16, 16)?, self.value(pointers)?);
        let address = |(lane, &enabled): (usize, &Value)| {
            let step = if pointers.len() == 1 { lane as i64 * i64::from(width(ty) / 8) } else { 0 };
            let address = self.offset(lane_of(&pointers, lane), step);
            self.b.ins().select(enabled, address, spare)
        };
        Ok(mask.iter().enumerate().map(address).collect())
    }
}

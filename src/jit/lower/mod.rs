//! Lowering one function to Cranelift's IR.
//!
//! Every value becomes its *leaves*: the scalars in it, in order, with vectors taken apart into lanes. An integer is
//! held in the narrowest of Cranelift's types that it fits, and the bits above its width are always zero.

mod abi;
mod assembly;
mod calls;
mod casts;
mod control;
mod floats;
mod frame;
mod integers;
mod intrinsics;
mod members;
mod memory;
mod shape;

use std::ops::Range;

pub(super) use abi::{PRIVATE, has_private_signature};
pub(super) use calls::variadic_stub;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_frontend::FunctionBuilder;
pub(super) use shape::{GepStep, gep_step, scalar_width};
use smallvec::{SmallVec, smallvec};

use super::batch::{Callee, Linker, Referent};
use super::error::{Outcome, Refusal, refuse};
use super::program::Symbol;
use crate::analysis::Cfg;
use crate::ir::{Constant, FunctionRef, InstRef, Op, ValueKind};
use crate::{Type, Value};

type Leaves = SmallVec<[clif::Value; 4]>;

/// Memory that is reused from function to function.
#[derive(Default)]
pub(super) struct Scratch {
    cfg: Cfg,
    /// By [`Block::index`](crate::Block::index), for those that are reachable.
    blocks: Vec<Option<clif::Block>>,
    /// The parts of `leaves` that are each instruction's result, then each argument.
    spans: Vec<Range<u32>>,
    leaves: Vec<clif::Value>,
    inputs: Vec<control::PhiInput>,
}

struct Lowering<'a, 'b, 'l> {
    f: FunctionRef<'a>,
    b: &'a mut FunctionBuilder<'b>,
    linker: Linker<'l>,
    scratch: &'a mut Scratch,
    frame: frame::Frame,
}

/// Fills in an empty Cranelift function from a valid body.
pub(super) fn function(
    f: FunctionRef<'_>,
    b: &mut FunctionBuilder<'_>,
    linker: Linker<'_>,
    scratch: &mut Scratch,
) -> Outcome {
    scratch.cfg.compute(f);
    scratch.leaves.clear();
    scratch.spans.resize(f.inst_bound() + f.args().len(), 0..0);
    let mut lowering = Lowering { f, b, linker, scratch, frame: frame::Frame::default() };
    lowering.create_blocks()?;
    // In this order every definition comes before its uses, apart from those of phis.
    for position in 0..lowering.scratch.cfg.reverse_post_order().len() {
        let block = lowering.scratch.cfg.reverse_post_order()[position];
        lowering.b.switch_to_block(lowering.block(block));
        if position == 0 {
            lowering.enter()?;
        }
        for inst in f.insts(block) {
            lowering.inst(inst).map_err(|refusal| with_inst(refusal, inst))?;
        }
    }
    Ok(())
}

#[cold]
fn with_inst(refusal: Refusal, inst: InstRef<'_>) -> Refusal {
    let Refusal::Unsupported(construct) = refusal else { return refusal };
    Refusal::Unsupported(format!("{construct}, in `{}`", inst.to_string().lines().next().unwrap_or("").trim()))
}

impl Lowering<'_, '_, '_> {
    fn inst(&mut self, inst: InstRef<'_>) -> Outcome {
        let ty = inst.ty();
        let result = match inst.op() {
            Op::Phi(_) => return Ok(()),
            Op::Invoke(_) | Op::Resume | Op::CleanupRet | Op::CatchRet => return refuse("exceptions"),
            op if op.is_pad() => return refuse("exceptions"),
            Op::CallBr(_) => return refuse("inline assembly"),
            op if op.is_terminator() => return self.terminator(inst),
            Op::Binary(op) if op.is_float() => {
                self.lanewise(inst, |this, _, [left, right]| this.float_binary(op, left, right))?
            }
            Op::Binary(op) => {
                self.lanewise(inst, |this, ty, [left, right]| Ok(this.int_binary(op, ty, left, right)))?
            }
            Op::FNeg => self.lanewise(inst, |this, _, [value]| Ok(this.b.ins().fneg(value)))?,
            Op::ICmp(predicate) => {
                self.lanewise(inst, |this, ty, [left, right]| Ok(this.compare(predicate, ty, left, right)))?
            }
            Op::FCmp(predicate) => {
                self.lanewise(inst, |this, _, [left, right]| Ok(this.float_compare(predicate, left, right)))?
            }
            Op::Cast(op, to) => self.cast(inst, op, to)?,
            Op::Select => {
                self.lanewise(inst, |this, _, [condition, yes, no]| Ok(this.b.ins().select(condition, yes, no)))?
            }
            Op::Freeze => self.value(inst.operand(0))?,
            Op::Alloca(slot) => smallvec![self.alloca(inst, slot)?],
            Op::Gep(element) => self.gep(inst, element)?,
            Op::Load(_, access) => self.load_inst(inst, access)?,
            Op::Store(access) => return self.store_inst(inst, access),
            Op::Fence(..) => {
                self.b.ins().fence();
                return Ok(());
            }
            Op::CmpXchg(exchange) => self.compare_exchange(inst, exchange.access)?,
            Op::AtomicRmw(op, access) => smallvec![self.read_modify_write(inst, op, access)?],
            Op::Call(_, tail) => self.call(inst, tail)?,
            Op::VaArg(_) => self.va_arg(inst.operand(0), ty)?,
            Op::ExtractElement => smallvec![self.extract_element(inst)?],
            Op::InsertElement => self.insert_element(inst)?,
            Op::ShuffleVector => self.shuffle(inst)?,
            Op::ExtractValue => self.extract_value(inst)?,
            Op::InsertValue => self.insert_value(inst)?,
            op => return refuse(format_args!("`{}`", op.keyword())),
        };
        self.define(inst.id().index(), &result);
        Ok(())
    }

    #[inline]
    fn define(&mut self, span: usize, leaves: &[clif::Value]) {
        let start = self.scratch.leaves.len() as u32;
        match *leaves {
            [leaf] => self.scratch.leaves.push(leaf),
            _ => self.scratch.leaves.extend_from_slice(leaves),
        }
        self.scratch.spans[span] = start..start + leaves.len() as u32;
    }

    /// The leaves of an instruction's result or an argument.
    #[inline]
    fn defined(&self, value: Value) -> Option<&[clif::Value]> {
        let Range { start, end } = self.scratch.spans[match value.kind() {
            ValueKind::Inst(inst) => inst.index(),
            ValueKind::Arg(index) => self.f.inst_bound() + index,
            _ => return None,
        }];
        Some(&self.scratch.leaves[start as usize..end as usize])
    }

    /// The leaves of any value.
    fn value(&mut self, value: Value) -> Outcome<Leaves> {
        match self.defined(value) {
            Some([_]) => Ok(smallvec![self.scalar(value)?]),
            Some(leaves) => Ok(Leaves::from_slice(leaves)),
            None => self.constant(value),
        }
    }

    /// A constant or a slot's address is made anew at each use, to keep it out of registers in between.
    #[inline(always)]
    fn scalar(&mut self, value: Value) -> Outcome<clif::Value> {
        let Some(&[leaf]) = self.defined(value) else { return self.scalar_constant(value, self.f.type_of(value)) };
        Ok(self.slot_at(leaf).map_or(leaf, |slot| self.b.ins().stack_addr(types::I64, slot, 0)))
    }

    fn constant(&mut self, value: Value) -> Outcome<Leaves> {
        let (tables, ty) = (self.f.tables(), self.f.type_of(value));
        if !ty.is_vector() && !ty.is_aggregate() {
            return Ok(smallvec![self.scalar_constant(value, ty)?]);
        }
        let types = shape::leaves(tables, ty)?;
        Ok(match tables.constant(value) {
            Some(Constant::Null | Constant::Undef | Constant::Poison) => {
                types.iter().map(|&leaf| self.number(leaf, 0)).collect()
            }
            Some(Constant::Data(bytes)) => {
                let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                bytes.chunks(bytes.len() / types.len()).map(|bytes| self.number(types[0], bits(bytes))).collect()
            }
            Some(Constant::Aggregate(members)) => {
                let mut leaves = Leaves::new();
                for &member in members {
                    leaves.extend(self.constant(member)?);
                }
                leaves
            }
            _ => return refuse("constant expressions on vectors"),
        })
    }

    fn scalar_constant(&mut self, value: Value, ty: Type) -> Outcome<clif::Value> {
        scalar_width(&self.f, ty)?;
        if let Some(number) = self.f.as_i64(value) {
            return Ok(self.number(ty, number as u128));
        }
        if let Some(global) = value.as_global()
            && let symbol = (Symbol { unit: self.linker.user.unit, global })
            && let Referent::Function(callee @ Callee::Pending(_)) = self.linker.referent(symbol)?
        {
            return Ok(self.callee_address(callee));
        }
        self.linker.provisional = false;
        let bits = self.linker.evaluate(value)?;
        if !self.linker.provisional {
            return Ok(self.number(ty, bits));
        }
        let cell = self.linker.cell(value)?;
        let cell = self.number(Type::PTR, cell.into());
        Ok(self.b.ins().load(shape::holder(ty), memory::PLAIN, cell, 0))
    }

    /// The scalar with these bits, cut to its width.
    fn number(&mut self, ty: Type, bits: u128) -> clif::Value {
        let bits = bits & super::constants::mask(shape::width(ty));
        match shape::holder(ty) {
            types::F32 => self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            types::F64 => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits as u64)),
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|half| self.b.ins().iconst(types::I64, half as i64));
                self.b.ins().iconcat(low, high)
            }
            holder => self.b.ins().iconst(holder, bits as i64),
        }
    }

    /// Applies a scalar operation to each lane of the first `N` operands or arguments. It is given the type of the
    /// first one's lanes. One that has a single leaf serves all lanes.
    fn lanewise<const N: usize>(
        &mut self,
        inst: InstRef<'_>,
        mut operation: impl FnMut(&mut Self, Type, [clif::Value; N]) -> Outcome<clif::Value>,
    ) -> Outcome<Leaves> {
        let values = if matches!(inst.op(), Op::Call(..)) { inst.args() } else { inst.operands() };
        let ty = self.f.type_of(values.get(0).expect("it has an operand"));
        if shape::is_scalar(ty) && shape::is_scalar(inst.ty()) {
            let mut scalars = [clif::Value::from_u32(0); N];
            for (scalar, value) in scalars.iter_mut().zip(values) {
                *scalar = self.scalar(value)?;
            }
            return Ok(smallvec![operation(self, ty, scalars)?]);
        }
        let ty = self.f.scalar_type(ty);
        let mut operands: [Leaves; N] = std::array::from_fn(|_| Leaves::new());
        for (leaves, value) in operands.iter_mut().zip(values) {
            *leaves = self.value(value)?;
        }
        let counts = operands.iter().map(|leaves| leaves.len());
        let lanes = if counts.clone().any(|count| count == 0) { 0 } else { counts.max().unwrap_or(0) };
        let mut result = Leaves::new();
        for lane in 0..lanes {
            result.push(operation(self, ty, operands.each_ref().map(|leaves| lane_of(leaves, lane)))?);
        }
        Ok(result)
    }

    #[inline]
    fn type_of(&self, value: clif::Value) -> clif::Type {
        self.b.func.dfg.value_type(value)
    }
}

fn lane_of(leaves: &[clif::Value], lane: usize) -> clif::Value {
    leaves[if leaves.len() == 1 { 0 } else { lane }]
}

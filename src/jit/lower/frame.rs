//! The called side: arguments, results, stack slots and variable argument lists.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, StackSlotData, StackSlotKind, Value, types};
use cranelift_codegen::isa::CallConv;

use super::abi::{Abi, FOR_ARGUMENTS, Param, Pieces, Registers};
use super::memory::{Address, PLAIN};
use super::{Leaves, Lowering, shape};
use crate::Type;
use crate::ir::{Alloca, AttrKind, AttrPlace, InstRef, IntPredicate};
use crate::jit::error::{Outcome, refuse};

/// The saved frame pointer and the return address lie between the frame pointer and the arguments.
const ARGUMENTS_OFFSET: u32 = 16;

/// The offsets of the fields of a `va_list`, and its size.
mod va_list {
    pub const NEXT_GENERAL: i32 = 0;
    pub const NEXT_SSE: i32 = 4;
    pub const NEXT_ON_STACK: i32 = 8;
    pub const SAVED_REGISTERS: i32 = 16;
    pub const SIZE: u32 = 24;
}

/// Where the first register of each class past these is saved.
const fn saved_offsets(used: Registers) -> [u32; 2] {
    [used.general * 8, FOR_ARGUMENTS.general * 8 + used.sse * 16]
}

#[derive(Default)]
pub(super) struct Frame {
    /// As [`Abi::result`].
    result: Option<Pieces>,
    /// The address that the result goes to, or the `sret` argument. The function returns it.
    result_address: Option<Value>,
    /// In a variadic function, the fields that a `va_list` starts with.
    first_list: Option<[(i32, Value); 4]>,
    slot_bytes: u64,
}

impl Lowering<'_, '_, '_> {
    /// Sets the signature and defines the arguments, in the entry block.
    pub(super) fn enter(&mut self) -> Outcome {
        let (f, data) = (self.f, self.f.tables().function(self.f.id()));
        if f.has_attr(f.attrs_at(data.attributes, AttrPlace::Function), AttrKind::Naked) {
            return refuse("`naked` functions");
        }
        if data.prefix.is_some() || data.prologue.is_some() || !data.gc.is_empty() {
            return refuse("functions with `prefix`, `prologue` or `gc`");
        }
        let abi = Abi::of_function(&f, f.id())?;
        let variadic = f.signature(f.global(f.id()).value_type).variadic;
        let params = self.declare_params(&abi, variadic);
        let mut registers = &params[..];
        if abi.result.is_none() {
            self.frame.result_address = registers.split_off_first().copied();
        }
        for (index, param) in abi.params.iter().enumerate() {
            let leaves = self.receive(param, &mut registers);
            if abi.struct_return == Some(index) {
                self.frame.result_address = Some(leaves[0]);
            }
            self.define(f.inst_bound() + index, &leaves);
        }
        if variadic {
            self.save_registers(&abi, registers)?;
        }
        self.b.func.signature.returns =
            if self.frame.result_address.is_some() { vec![AbiParam::new(types::I64)] } else { abi.result_registers() };
        self.frame.result = abi.result;
        Ok(())
    }

    /// A parameter for each register that holds an argument, or in a variadic function may hold one.
    fn declare_params(&mut self, abi: &Abi, variadic: bool) -> Leaves {
        let pieces =
            abi.params.iter().filter_map(|param| if let Param::Pieces(pieces) = param { Some(pieces) } else { None });
        let fixed = abi
            .result
            .is_none()
            .then_some(types::I64)
            .into_iter()
            .chain(pieces.flatten().flat_map(|piece| piece.registers()));
        let general = (abi.used.general..FOR_ARGUMENTS.general).map(|_| types::I64);
        let sse = (abi.used.sse..FOR_ARGUMENTS.sse).map(|_| types::I64X2);
        let signature = &mut self.b.func.signature;
        signature.call_conv = CallConv::SystemV;
        signature.params.extend(fixed.chain(general.chain(sse).filter(|_| variadic)).map(AbiParam::new));
        let entry = self.b.current_block().expect("the entry block is current");
        self.b.append_block_params_for_function_params(entry);
        Leaves::from_slice(self.b.block_params(entry))
    }

    fn on_stack(&mut self, offset: u32) -> Value {
        let frame = self.b.ins().get_frame_pointer(types::I64);
        self.offset(frame, (ARGUMENTS_OFFSET + offset).into())
    }

    fn receive(&mut self, param: &Param, registers: &mut &[Value]) -> Leaves {
        let pieces = match param {
            Param::Copy { offset, .. } => return Leaves::from_elem(self.on_stack(*offset), 1),
            Param::Pieces(pieces) => pieces,
        };
        let mut leaves = Leaves::new();
        for &piece in pieces {
            leaves.extend(match piece.on_stack {
                None => self.take_from_registers(piece, registers),
                Some(offset) => {
                    let address = self.on_stack(offset);
                    let mut carrier = self.b.ins().load(
                        if piece.straddles { types::I64 } else { piece.carrier() },
                        PLAIN,
                        address,
                        0,
                    );
                    if piece.straddles {
                        let low = registers.split_off_first().expect("the signature has it");
                        carrier = self.b.ins().iconcat(*low, carrier);
                    }
                    self.unpack(piece, carrier)
                }
            });
        }
        leaves
    }

    fn save_registers(&mut self, abi: &Abi, unused: &[Value]) -> Outcome {
        let area = self.stack_slot(saved_offsets(FOR_ARGUMENTS)[1].into(), 16)?;
        let starts = saved_offsets(abi.used);
        let mut next = starts;
        for &register in unused {
            let ty = self.type_of(register);
            let offset = &mut next[usize::from(ty.is_vector())];
            self.b.ins().store(PLAIN, register, area, *offset as i32);
            *offset += ty.bytes();
        }
        let [general, sse] = starts.map(|offset| self.number(Type::I32, offset.into()));
        self.frame.first_list = Some([
            (va_list::NEXT_GENERAL, general),
            (va_list::NEXT_SSE, sse),
            (va_list::NEXT_ON_STACK, self.on_stack(abi.stack_bytes)),
            (va_list::SAVED_REGISTERS, area),
        ]);
        Ok(())
    }

    pub(super) fn leave(&mut self, value: Option<crate::Value>) -> Outcome {
        let leaves = value.map(|value| self.value(value)).transpose()?.unwrap_or_default();
        let mut registers = Leaves::new();
        if let Some(address) = self.frame.result_address {
            self.store(self.f.return_type(), &leaves, Address::new(address))?;
            registers.push(address);
        }
        let mut rest = &leaves[..];
        for piece in self.frame.result.clone().unwrap_or_default() {
            let carrier = self.pack(piece, &mut rest);
            self.put_in_registers(piece, carrier, &mut registers);
        }
        self.b.ins().return_(&registers);
        Ok(())
    }

    /// The address of new room in the frame.
    pub(super) fn stack_slot(&mut self, size: u64, align: u64) -> Outcome<Value> {
        // The frame is aligned to 16 bytes. More than that is found inside a larger slot.
        let padded = size.max(1).saturating_add(align.saturating_sub(16));
        self.frame.slot_bytes = self.frame.slot_bytes.saturating_add(padded).saturating_add(16);
        if self.frame.slot_bytes > 1 << 30 {
            return refuse("frames of more than 1 GiB");
        }
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, padded as u32, align.min(16).ilog2() as u8);
        let slot = self.b.create_sized_stack_slot(slot);
        let start = self.b.ins().stack_addr(types::I64, slot, 0);
        if align <= 16 {
            return Ok(start);
        }
        let beyond = self.offset(start, align as i64 - 1);
        Ok(self.b.ins().band_imm_s(beyond, -(align as i64)))
    }

    /// The slot that a value is the address of, if it is just that.
    pub(super) fn slot_at(&self, address: Value) -> Option<clif::StackSlot> {
        let dfg = (self.frame.slot_bytes > 0).then_some(&self.b.func.dfg)?;
        dfg.insts[dfg.value_def(address).inst()?].stack_slot()
    }

    pub(super) fn alloca(&mut self, inst: InstRef<'_>, slot: Alloca) -> Outcome<Value> {
        shape::scalar_width(&self.f, inst.ty())?;
        if Some(inst.block()) != self.f.entry() {
            return refuse("dynamic allocas (this one is outside the entry block)");
        }
        let Some((size, count)) = self.f.alloc_size(slot.ty).fixed().zip(self.f.as_u64(inst.operand(0))) else {
            return refuse("dynamic allocas");
        };
        self.stack_slot(size.saturating_mul(count), slot.align.bytes())
    }

    pub(super) fn va_start(&mut self, list: Value) -> Outcome {
        let Some(fields) = self.frame.first_list else {
            return refuse("`va_start` in a function that is not variadic");
        };
        for (offset, value) in fields {
            self.b.ins().store(PLAIN, value, list, offset);
        }
        Ok(())
    }

    pub(super) fn va_copy(&mut self, to: Value, from: Value) {
        self.copy_in_line(to, from, va_list::SIZE);
    }

    pub(super) fn va_arg(&mut self, list: crate::Value, ty: Type) -> Outcome<Leaves> {
        if ty.is_vector() || ty.is_aggregate() || shape::scalar_width(&self.f, ty)? > 64 {
            return refuse("`va_arg` of anything but a number or pointer of up to 64 bits");
        }
        let list = self.scalar(list)?;
        let [general_end, sse_end] = saved_offsets(FOR_ARGUMENTS);
        let (field, end, step) =
            if ty.is_float() { (va_list::NEXT_SSE, sse_end, 16) } else { (va_list::NEXT_GENERAL, general_end, 8) };
        let offset = self.b.ins().load(types::I32, PLAIN, list, field);
        let [on_stack, area] =
            [va_list::NEXT_ON_STACK, va_list::SAVED_REGISTERS].map(|at| self.b.ins().load(types::I64, PLAIN, list, at));
        let in_register = self.compare_with(IntPredicate::Ult, Type::I32, offset, end.into());
        let (next_offset, next_on_stack) = (self.offset(offset, step), self.offset(on_stack, 8));
        for (at, yes, no) in [(field, next_offset, offset), (va_list::NEXT_ON_STACK, on_stack, next_on_stack)] {
            let next = self.b.ins().select(in_register, yes, no);
            self.b.ins().store(PLAIN, next, list, at);
        }
        let offset = self.resize(offset, types::I64);
        let saved = self.b.ins().iadd(area, offset);
        let address = self.b.ins().select(in_register, saved, on_stack);
        self.load(ty, Address::new(address))
    }
}

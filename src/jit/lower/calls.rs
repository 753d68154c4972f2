//! The calling side.

use cranelift_codegen::ir::{
    self as clif, AbiParam, ArgumentPurpose, ExtFuncData, ExternalName, InstBuilder, Signature, UserExternalName,
    Value, types,
};
use cranelift_codegen::isa::CallConv;

use super::abi::{Abi, FOR_ARGUMENTS, PRIVATE, Param};
use super::memory::Address;
use super::{Leaves, Lowering};
use crate::Type;
use crate::ir::{AttrKind, AttrList, AttrPlace, Constant, InstRef, TailCall};
use crate::jit::batch::Callee;
use crate::jit::error::{Outcome, refuse};
use crate::jit::memory::MachineCode;

/// What a variadic call goes through, because Cranelift cannot set `al`, which bounds the number of SSE registers in
/// use. The real target is an extra word at this offset among the arguments on the stack, past all that it reads.
pub(in crate::jit) fn variadic_stub(offset: u32) -> MachineCode {
    let set_al = [0xb0, FOR_ARGUMENTS.sse as u8];
    let jump_through_stack = [0xff, 0xa4, 0x24];
    let past_return_address = (offset + 8).to_le_bytes();
    MachineCode {
        bytes: [&set_al[..], &jump_through_stack, &past_return_address].concat(),
        align: 16,
        relocations: vec![],
    }
}

#[derive(Clone, Copy)]
enum Target {
    Direct(Callee),
    Computed(Value),
}

/// The arguments of a call, as Cranelift is to pass them.
#[derive(Default)]
struct Outgoing {
    registers: Leaves,
    stack: Vec<(AbiParam, Value)>,
    stack_bytes: u32,
}

impl Lowering<'_, '_, '_> {
    pub(super) fn call(&mut self, inst: InstRef<'_>, tail: Option<TailCall>) -> Outcome<Leaves> {
        if let Some(intrinsic) = inst.intrinsic() {
            return self.intrinsic(inst, intrinsic);
        }
        if let Some(Constant::InlineAsm(asm)) = self.f.tables().constant(inst.operand(0)) {
            return self.assembly(inst, asm);
        }
        let abi = self.call_abi(inst, tail)?;
        let direct = inst.operand(0).as_global().map(|global| self.linker.callee(global)).transpose()?.flatten();
        if abi.private && !matches!(direct, Some(Callee::Pending(_) | Callee::Compiled(_))) {
            return refuse(format_args!("calls through a pointer or to the host with {PRIVATE}"));
        }
        let mut target = match direct {
            Some(callee) => Target::Direct(callee),
            None => Target::Computed(self.scalar(inst.operand(0))?),
        };
        let mut outgoing = Outgoing::default();
        if abi.result.is_none() {
            outgoing.registers.push(self.stack_slot(self.f.alloc_size(inst.ty()).min, 16)?);
        }
        for (arg, param) in inst.args().zip(&abi.params) {
            let leaves = self.value(arg)?;
            self.pass(param, &leaves, &mut outgoing);
        }
        if inst.call_info().is_some_and(|info| self.f.signature(info.ty).variadic) {
            let address = self.target_address(target);
            self.push_word(address, abi.stack_bytes, &mut outgoing);
            target = Target::Direct(self.linker.variadic_stub(abi.stack_bytes));
        }
        let results = self.emit_with_stack(target, &abi, &outgoing);
        let Some(pieces) = abi.result else { return self.load(inst.ty(), Address::new(outgoing.registers[0])) };
        let mut registers = &results[..];
        Ok(pieces.into_iter().flat_map(|piece| self.take_from_registers(piece, &mut registers)).collect())
    }

    fn call_abi(&self, inst: InstRef<'_>, tail: Option<TailCall>) -> Outcome<Abi> {
        let (f, info) = (self.f, inst.call_info().expect("it is a call"));
        if inst.call_attr(AttrPlace::Function, AttrKind::ReturnsTwice).is_some() {
            return refuse("calls to `returns_twice` functions");
        }
        if tail == Some(TailCall::MustTail) {
            return refuse("`musttail` calls");
        }
        if !info.bundles.is_empty() {
            return refuse("operand bundles");
        }
        let declared = inst.called_function().map_or(AttrList::EMPTY, |callee| f.function(callee).attributes);
        let attributes = |place| [info.attributes, declared].map(|list| f.attrs_at(list, place));
        Abi::new(&f, info.convention, inst.ty(), inst.args().map(|arg| f.type_of(arg)), attributes)
    }

    fn pass(&mut self, param: &Param, mut leaves: &[Value], outgoing: &mut Outgoing) {
        let pieces = match *param {
            Param::Copy { offset, size } => return self.push_copy(leaves[0], offset, size, outgoing),
            Param::Pieces(ref pieces) => pieces,
        };
        for &piece in pieces {
            let carrier = self.pack(piece, &mut leaves);
            let Some(offset) = piece.on_stack else {
                self.put_in_registers(piece, carrier, &mut outgoing.registers);
                continue;
            };
            let (bits, count) = (Type::int(piece.carrier().bits()), piece.carrier().bytes().div_ceil(8));
            let mut words = self.repack(&[carrier], bits, Type::I64, count).into_iter();
            outgoing.registers.extend(words.by_ref().take(piece.straddles.into()));
            for (word, index) in words.zip(0..) {
                self.push_word(word, offset + index * 8, outgoing);
            }
        }
    }

    /// Cranelift copies whole words. The rest is read here, so that nothing past the end is.
    fn push_copy(&mut self, source: Value, offset: u32, size: u32, outgoing: &mut Outgoing) {
        let (whole, rest) = (size - size % 8, size % 8);
        if whole > 0 {
            self.pad_stack(offset, outgoing);
            outgoing.stack.push((AbiParam::special(types::I64, ArgumentPurpose::StructArgument(whole)), source));
            outgoing.stack_bytes += whole;
        }
        if rest > 0 {
            let last = self.load_scalar(Type::int(rest * 8), Address::new(source).plus(whole as i32));
            let last = self.resize(last, types::I64);
            self.push_word(last, offset + whole, outgoing);
        }
    }

    fn pad_stack(&mut self, offset: u32, outgoing: &mut Outgoing) {
        while outgoing.stack_bytes < offset {
            outgoing.stack.push((AbiParam::new(types::I64), self.number(Type::I64, 0)));
            outgoing.stack_bytes += 8;
        }
    }

    fn push_word(&mut self, word: Value, offset: u32, outgoing: &mut Outgoing) {
        self.pad_stack(offset, outgoing);
        outgoing.stack.push((AbiParam::new(types::I64), word));
        outgoing.stack_bytes += 8;
    }

    fn emit_with_stack(&mut self, target: Target, abi: &Abi, outgoing: &Outgoing) -> Leaves {
        let mut args = outgoing.registers.clone();
        if !outgoing.stack.is_empty() {
            // A word goes on the stack only once no register is left for it.
            args.extend((abi.used.general..FOR_ARGUMENTS.general).map(|_| self.number(Type::I64, 0)));
        }
        let mut signature = self.signature(&args, abi.result_registers());
        for &(param, value) in &outgoing.stack {
            signature.params.push(param);
            args.push(value);
        }
        self.emit(target, signature, &args)
    }

    fn signature(&self, args: &[Value], returns: Vec<AbiParam>) -> Signature {
        let params = args.iter().map(|&arg| AbiParam::new(self.type_of(arg))).collect();
        Signature { params, returns, call_conv: CallConv::SystemV }
    }

    fn emit(&mut self, target: Target, signature: Signature, args: &[Value]) -> Leaves {
        let call = if let Target::Direct(Callee::Pending(position)) = target {
            let callee = self.import(position, signature);
            self.b.ins().call(callee, args)
        } else {
            let (signature, address) = (self.b.import_signature(signature), self.target_address(target));
            self.b.ins().call_indirect(signature, address, args)
        };
        Leaves::from_slice(self.b.inst_results(call))
    }

    fn import(&mut self, position: u32, signature: Signature) -> clif::FuncRef {
        let name = ExternalName::user(self.b.func.declare_imported_user_function(UserExternalName::new(0, position)));
        let signature = self.b.import_signature(signature);
        self.b.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
    }

    fn target_address(&mut self, target: Target) -> Value {
        match target {
            Target::Direct(callee) => self.callee_address(callee),
            Target::Computed(address) => address,
        }
    }

    pub(super) fn callee_address(&mut self, callee: Callee) -> Value {
        match callee {
            Callee::Host(address) | Callee::Compiled(address) => self.number(Type::PTR, address.into()),
            Callee::Pending(position) => {
                let function = self.import(position, Signature::new(CallConv::SystemV));
                self.b.ins().func_addr(types::I64, function)
            }
        }
    }

    /// Calls a C function of the host whose arguments are all in registers.
    pub(super) fn call_helper(&mut self, address: u64, args: &[Value], result: clif::Type) -> Value {
        let signature = self.signature(args, vec![AbiParam::new(result)]);
        self.emit(Target::Direct(Callee::Host(address)), signature, args)[0]
    }
}

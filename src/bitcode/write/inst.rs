//! The records of instructions.
//!
//! A record leaves out every type that a reader can work out. So each instruction is first put to its typing rule:
//! one that breaks it would be read as something else.

use super::abbreviations::in_function;
use super::constants::Numbered;
use super::function::FunctionWriter;
use crate::bitcode::codes::{alloca_bits, call_bits, encode_align, encode_flags, encode_signed, function};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    Access, Alloca, BinaryOp, CallSite, CmpXchg, Described, Error, FunctionRef, Inst, InstRef, Op, TailCall, Type,
    Typed, Value, ensure, invalid,
};

type Checked<T = ()> = Result<T, Error>;

/// An instruction's operands, as its record and as its typing rule want them.
#[derive(Default)]
pub(super) struct Resolved {
    numbered: Vec<Numbered>,
    values: Vec<Value>,
    types: Vec<Type>,
}

impl<'m> FunctionWriter<'_, 'm> {
    /// Any operand. A block has its own count for a number, and metadata has none.
    #[inline(always)]
    fn operand(&self, raw: Ref) -> Checked<Numbered> {
        match self.locals.get(raw) {
            Some(local) => Ok(local),
            None if matches!(raw.kind(), RefKind::Wrapped | RefKind::Node | RefKind::String) => {
                Ok(Numbered { ty: Type::METADATA.raw, ..Numbered::NONE })
            }
            None => self.catalog.values.get(raw),
        }
    }

    /// An operand that is neither a block nor metadata.
    #[inline(always)]
    pub fn value(&self, raw: Ref) -> Checked<Numbered> {
        plain(self.operand(raw)?)
    }

    #[inline(always)]
    fn ty(&self, operand: Numbered) -> Type {
        operand.ty.tagged(self.catalog.tables().tag)
    }

    #[inline(always)]
    pub fn type_number(&self, operand: Numbered) -> u64 {
        self.catalog.types.of(self.ty(operand))
    }

    /// How far back a value is. One that is still to come wraps around.
    #[inline(always)]
    fn distance(&self, value: Numbered) -> u64 {
        self.next_value.wrapping_sub(value.number).into()
    }

    #[inline(always)]
    fn push(&mut self, value: Numbered) {
        self.record.push(self.distance(value));
    }

    #[inline(always)]
    fn push_numbers<const N: usize>(&mut self, numbers: [u64; N]) {
        for number in numbers {
            self.record.push(number);
        }
    }

    /// Adds a value, and its type if a reader cannot know that yet.
    #[inline(always)]
    fn push_typed(&mut self, value: Numbered) {
        self.push(value);
        if value.number >= self.next_value {
            self.record.push(self.type_number(value));
        }
    }

    fn push_all_typed(&mut self, values: &[Numbered]) -> Checked {
        values.iter().try_for_each(|&value| plain(value).map(|value| self.push_typed(value)))
    }

    fn push_blocks(&mut self, blocks: &[Numbered]) {
        self.record.extend(blocks.iter().map(|block| u64::from(block.number)));
    }

    /// Adds the flags, if there are any, and says so.
    #[inline(always)]
    fn push_flags(&mut self, inst: InstRef<'_>, op: Op) -> bool {
        let flags = inst.flags();
        if !flags.is_empty() {
            self.record.push(encode_flags(op, flags));
        }
        !flags.is_empty()
    }

    #[inline(always)]
    fn check_result(&self, inst: InstRef<'_>, result: Described) -> Checked {
        ensure!(result.is(self.catalog.tables(), inst.ty()), "its result has another type than its operands give");
        Ok(())
    }

    /// The operands of a well-typed instruction. With `op` known at compile time, only its own rule is left.
    #[inline(always)]
    fn fixed<const N: usize>(&self, inst: InstRef<'_>, op: Op, refs: [Ref; N]) -> Checked<[Numbered; N]> {
        let (body, mut operands, mut types) = (inst.function(), [Numbered::NONE; N], [Type::VOID; N]);
        let mut values = [Value::NULL; N];
        for position in 0..N {
            values[position] = Value::from_ref(refs[position], body.tags());
            operands[position] = self.operand(refs[position])?;
            types[position] = self.ty(operands[position]);
        }
        let typed = Typed { values: &values, types: &types };
        self.check_result(inst, body.result_type(op, inst.flags(), typed, body.return_type())?)?;
        Ok(operands)
    }

    #[inline(always)]
    pub fn inst(&mut self, inst: InstRef<'m>) -> Checked {
        self.record.clear();
        let refs = inst.operands().refs;
        match (inst.op(), refs) {
            (Op::Load(ty, access), &[address]) => {
                let [address] = self.fixed(inst, Op::Load(ty, access), [address])?;
                self.push_typed(address);
                self.record.push(self.catalog.types.of(ty));
                match self.push_access(access) {
                    true => self.out.record(function::ATOMIC_LOAD, &self.record),
                    false => self.out.abbreviated(in_function::LOAD, &self.record),
                }
            }
            (Op::Store(access), &[value, address]) => {
                let [value, address] = self.fixed(inst, Op::Store(access), [value, address])?;
                self.push_typed(address);
                self.push_typed(value);
                match self.push_access(access) {
                    true => self.out.record(function::ATOMIC_STORE, &self.record),
                    false => self.out.abbreviated(in_function::STORE, &self.record),
                }
            }
            (Op::Gep(source), &[address, index]) => {
                let operands = self.fixed(inst, Op::Gep(source), [address, index])?;
                self.gep(inst, source, &operands);
            }
            (Op::Gep(source), &[address, index, member]) => {
                let operands = self.fixed(inst, Op::Gep(source), [address, index, member])?;
                self.gep(inst, source, &operands);
            }
            (Op::Br, &[target]) => {
                let [target] = self.fixed(inst, Op::Br, [target])?;
                self.out.abbreviated(in_function::BR, &[target.number.into()]);
                self.blocks_ended += 1;
            }
            (Op::CondBr, &[condition, yes, no]) => {
                let [condition, yes, no] = self.fixed(inst, Op::CondBr, [condition, yes, no])?;
                let record = [yes.number.into(), no.number.into(), self.distance(condition)];
                self.out.abbreviated(in_function::COND_BR, &record);
                self.blocks_ended += 1;
            }
            (Op::Binary(op), &[left, right]) => {
                let operands = self.fixed(inst, Op::Binary(op), [left, right])?;
                self.push_pair(operands, op.code() % BinaryOp::FLOAT_CODES);
                match self.push_flags(inst, Op::Binary(op)) {
                    true => self.out.abbreviated(in_function::FLAGGED_BINARY, &self.record),
                    false => self.out.abbreviated(in_function::BINARY, &self.record),
                }
            }
            (Op::ICmp(predicate), &[left, right]) => {
                let operands = self.fixed(inst, Op::ICmp(predicate), [left, right])?;
                self.push_pair(operands, predicate.code());
                self.push_flags(inst, Op::ICmp(predicate));
                self.out.abbreviated(in_function::COMPARE, &self.record);
            }
            (Op::Cast(op, ty), &[value]) => {
                let [value] = self.fixed(inst, Op::Cast(op, ty), [value])?;
                self.push_typed(plain(value)?);
                self.push_numbers([self.catalog.types.of(ty), op.code()]);
                self.push_flags(inst, Op::Cast(op, ty));
                self.out.abbreviated(in_function::CAST, &self.record);
            }
            (Op::Alloca(alloca), &[count]) => {
                let [count] = self.fixed(inst, Op::Alloca(alloca), [count])?;
                self.alloca(alloca, count);
            }
            (Op::Call(site, tail), &[callee, argument]) => {
                let operands = self.fixed(inst, Op::Call(site, tail), [callee, argument])?;
                self.call(inst, site, &operands)?;
            }
            (Op::Unreachable, &[]) => {
                self.fixed(inst, Op::Unreachable, [])?;
                self.out.abbreviated(in_function::UNREACHABLE, &[]);
                self.blocks_ended += 1;
            }
            _ => self.any_inst(inst.function(), inst.id())?,
        }
        Ok(())
    }

    #[inline(always)]
    fn push_pair(&mut self, [left, right]: [Numbered; 2], operation: u64) {
        self.push_typed(left);
        self.push_numbers([self.distance(right), operation]);
    }

    /// Adds how a `load` or `store` reaches memory, and says whether that is atomic.
    #[inline(always)]
    fn push_access(&mut self, access: Access) -> bool {
        self.push_numbers([encode_align(Some(access.align)), access.volatile.into()]);
        access.ordering.inspect(|ordering| self.push_numbers([ordering.code(), access.scope.id.into()])).is_some()
    }

    #[inline(always)]
    fn gep(&mut self, inst: InstRef<'_>, source: Type, operands: &[Numbered]) {
        self.push_numbers([encode_flags(Op::Gep(source), inst.flags()), self.catalog.types.of(source)]);
        for &operand in operands {
            self.push_typed(operand);
        }
        self.out.abbreviated(in_function::GEP, &self.record);
    }

    fn alloca(&mut self, alloca: Alloca, count: Numbered) {
        let align = encode_align(Some(alloca.align));
        let bits = align & alloca_bits::LOW_ALIGN
            | (align / (alloca_bits::LOW_ALIGN + 1)) << alloca_bits::HIGH_ALIGN_SHIFT
            | alloca_bits::EXPLICIT_TYPE
            | if alloca.inalloca { alloca_bits::INALLOCA } else { 0 }
            | if alloca.swifterror { alloca_bits::SWIFTERROR } else { 0 };
        self.push_numbers([self.catalog.types.of(alloca.ty), self.type_number(count), count.number.into(), bits]);
        if alloca.address_space != self.catalog.tables().data_layout().alloca_space() {
            self.record.push(alloca.address_space.get().into());
        }
        self.out.abbreviated(in_function::ALLOCA, &self.record);
    }

    /// Writes an instruction with any number of operands.
    #[inline(never)]
    fn any_inst(&mut self, body: FunctionRef<'m>, inst: Inst) -> Checked {
        let inst = body.inst(inst);
        let mut resolved = std::mem::take(&mut self.operands);
        self.resolve(inst, &mut resolved)?;
        self.resolved_inst(inst, &resolved.numbered)?;
        self.operands = resolved;
        Ok(())
    }

    /// As [`fixed`](Self::fixed).
    #[inline(always)]
    fn resolve(&self, inst: InstRef<'m>, Resolved { numbered, values, types }: &mut Resolved) -> Checked {
        let (body, op) = (inst.function(), inst.op());
        numbered.clear();
        values.clear();
        types.clear();
        for value in inst.operands() {
            let operand = self.operand(value.raw)?;
            numbered.push(operand);
            values.push(value);
            types.push(self.ty(operand));
        }
        self.check_result(inst, body.result_type_of_any(op, inst.flags(), Typed { values, types }, body.return_type())?)
    }

    #[inline(always)]
    fn resolved_inst(&mut self, inst: InstRef<'m>, operands: &[Numbered]) -> Checked {
        let op = inst.op();
        ensure!(!matches!(inst.ty(), Type::LABEL | Type::METADATA), "no result can have its type");
        match op {
            Op::Gep(source) => self.gep(inst, source, operands),
            Op::Phi(ty) => {
                self.record.push(self.catalog.types.of(ty));
                for [value, block] in operands.as_chunks().0 {
                    let distance = i64::from(self.next_value) - i64::from(value.number);
                    self.push_numbers([encode_signed(distance), block.number.into()]);
                }
                self.push_flags(inst, op);
                self.out.abbreviated(in_function::PHI, &self.record);
            }
            Op::Call(site, _) | Op::Invoke(site) | Op::CallBr(site) => self.call(inst, site, operands)?,
            _ => {
                let code = self.rare_record(inst, op, operands)?;
                self.out.record(code, &self.record);
            }
        }
        self.blocks_ended += u32::from(op.is_terminator());
        Ok(())
    }

    /// Fills in the record of a well-typed instruction and returns its code.
    fn rare_record(&mut self, inst: InstRef<'_>, op: Op, operands: &[Numbered]) -> Checked<u32> {
        let types = &self.catalog.types;
        Ok(match (op, operands) {
            (Op::Ret, _) => self.push_all_typed(operands).map(|()| function::RET)?,
            (Op::Resume, _) => self.push_all_typed(operands).map(|()| function::RESUME)?,
            (Op::Freeze, _) => self.push_all_typed(operands).map(|()| function::FREEZE)?,
            (Op::ExtractElement, _) => self.push_all_typed(operands).map(|()| function::EXTRACT_ELEMENT)?,
            (Op::Switch | Op::IndirectBr, &[value, ref rest @ ..]) => {
                self.push_numbers([self.type_number(value), self.distance(value)]);
                // The value of a case goes by its plain number, as a block does.
                self.push_blocks(rest);
                if op == Op::Switch { function::SWITCH } else { function::INDIRECT_BR }
            }
            (Op::CleanupRet | Op::CatchRet, &[pad, ref target @ ..]) => {
                self.push(pad);
                self.push_blocks(target);
                if op == Op::CatchRet { function::CATCH_RET } else { function::CLEANUP_RET }
            }
            (Op::CatchSwitch { unwinds }, &[parent, ref targets @ ..]) => {
                let (unwind, handlers) = targets.split_at(unwinds.into());
                self.push_numbers([self.distance(parent), handlers.len() as u64]);
                self.push_blocks(handlers);
                self.push_blocks(unwind);
                function::CATCH_SWITCH
            }
            (Op::CatchPad | Op::CleanupPad, &[parent, ref args @ ..]) => {
                self.push_numbers([self.distance(parent), args.len() as u64]);
                self.push_all_typed(args)?;
                if op == Op::CatchPad { function::CATCH_PAD } else { function::CLEANUP_PAD }
            }
            (Op::LandingPad { ty, cleanup }, clauses) => {
                self.push_numbers([types.of(ty), cleanup.into(), clauses.len() as u64]);
                for &clause in clauses {
                    self.record.push(self.ty(clause).is_array().into());
                    self.push_typed(clause);
                }
                function::LANDING_PAD
            }
            (Op::FNeg, &[value]) => {
                self.push_typed(value);
                self.record.push(0);
                self.push_flags(inst, op);
                function::UNARY
            }
            (Op::FCmp(predicate), &[left, right]) => {
                self.push_pair([left, right], predicate.code());
                self.push_flags(inst, op);
                function::COMPARE
            }
            (Op::Select, &[condition, yes, no]) => {
                self.push_pair([yes, no], self.distance(condition));
                self.record.extend((condition.number >= self.next_value).then(|| self.type_number(condition)));
                self.push_flags(inst, op);
                function::SELECT
            }
            (Op::InsertElement | Op::ShuffleVector, &[vector, second, third]) => {
                self.push_typed(vector);
                self.push(second);
                self.push_typed(third);
                if op == Op::InsertElement { function::INSERT_ELEMENT } else { function::SHUFFLE }
            }
            (Op::ExtractValue | Op::InsertValue, _) => {
                let count = if op == Op::InsertValue { 2 } else { 1 };
                self.push_all_typed(&operands[..count])?;
                self.record.extend(inst.operands().skip(count).filter_map(|index| inst.function().as_u64(index)));
                if op == Op::InsertValue { function::INSERT_VALUE } else { function::EXTRACT_VALUE }
            }
            (Op::VaArg(ty), &[list]) => {
                self.push_numbers([self.type_number(plain(list)?), self.distance(list), types.of(ty)]);
                function::VA_ARG
            }
            (Op::Fence(ordering, scope), _) => {
                self.push_numbers([ordering.code(), scope.id.into()]);
                function::FENCE
            }
            (Op::CmpXchg(CmpXchg { access, failure, weak }), &[address, expected, new]) => {
                self.push_typed(address);
                self.push_typed(plain(expected)?);
                self.push(new);
                self.push_numbers(atomic_words(access));
                self.push_numbers([failure.code(), weak.into(), encode_align(Some(access.align))]);
                function::CMPXCHG
            }
            (Op::AtomicRmw(operation, access), _) => {
                self.push_all_typed(operands)?;
                self.record.push(operation.code());
                self.push_numbers(atomic_words(access));
                self.record.push(encode_align(Some(access.align)));
                function::ATOMIC_RMW
            }
            _ => return Err(invalid!("it has the wrong number of operands")),
        })
    }

    fn call(&mut self, inst: InstRef<'m>, site: CallSite, operands: &[Numbered]) -> Checked {
        let (catalog, op, refs) = (self.catalog, inst.op(), inst.operands().refs);
        let (info, args_end) = (catalog.tables().call_info(site), 1 + inst.args().len());
        let mut end = args_end;
        for bundle in info.bundles {
            let start = end;
            end += bundle.len as usize;
            self.record.push(catalog.bundle_tag_numbers[&bundle.tag]);
            for (&operand, &raw) in operands[start..end].iter().zip(&refs[start..end]) {
                if operand.ty == Type::METADATA.raw {
                    self.record.push(call_bits::BUNDLE_METADATA);
                    self.push_metadata(inst, raw)?;
                } else {
                    self.push_typed(plain(operand)?);
                }
            }
            self.out.record(function::BUNDLE, &self.record);
            self.record.clear();
        }
        let targets = &operands[end..];
        let convention = info.convention.code() << call_bits::CONVENTION_SHIFT | call_bits::EXPLICIT_TYPE;
        self.record.push(catalog.attributes.of(info.attributes));
        match op {
            Op::Call(_, tail) => {
                let tail = match tail {
                    None => 0,
                    Some(TailCall::Tail) => call_bits::TAIL,
                    Some(TailCall::MustTail) => call_bits::TAIL | call_bits::MUST_TAIL,
                    Some(TailCall::NoTail) => call_bits::NO_TAIL,
                };
                self.record.push(convention | tail | if inst.flags().is_empty() { 0 } else { call_bits::FAST_MATH });
                self.push_flags(inst, op);
            }
            Op::Invoke(_) => {
                self.record.push(info.convention.code() | call_bits::INVOKE_EXPLICIT_TYPE);
                self.push_blocks(targets);
            }
            _ => {
                self.push_numbers([convention, targets[0].number.into(), targets.len() as u64 - 1]);
                self.push_blocks(&targets[1..]);
            }
        }
        self.record.push(catalog.types.of(info.ty));
        self.push_typed(operands[0]);
        let fixed_end = 1 + catalog.tables().signature(info.ty).params.len();
        for (&arg, &raw) in operands[1..fixed_end].iter().zip(&refs[1..]) {
            if arg.ty == Type::METADATA.raw { self.push_metadata(inst, raw)? } else { self.push(arg) }
        }
        self.push_all_typed(&operands[fixed_end..args_end])?;
        match op {
            Op::Call(..) => self.out.abbreviated(in_function::CALL, &self.record),
            Op::Invoke(_) => self.out.record(function::INVOKE, &self.record),
            _ => self.out.record(function::CALL_BR, &self.record),
        }
        Ok(())
    }

    /// Metadata goes by its own number, but as a distance like any operand.
    fn push_metadata(&mut self, inst: InstRef<'m>, raw: Ref) -> Checked {
        ensure!(self.locals.get(raw).is_none(), "it passes on an argument of type metadata");
        let number = self.metadata_number(inst.function(), raw)? as u32;
        self.push(Numbered { number, ..Numbered::NONE });
        Ok(())
    }
}

#[inline(always)]
fn plain(operand: Numbered) -> Checked<Numbered> {
    let is_plain = ![Type::VOID.raw, Type::LABEL.raw, Type::METADATA.raw].contains(&operand.ty);
    ensure!(is_plain, "it has a block, metadata or `void` where only other values can be");
    Ok(operand)
}

fn atomic_words(access: Access) -> [u64; 3] {
    [access.volatile.into(), access.ordering.map_or(0, |ordering| ordering.code()), access.scope.id.into()]
}

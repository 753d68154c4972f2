//! What single instructions ask beyond their types, and values that only some instructions may use.

use super::attributes::Kinds;
use super::body::Traits;
use super::checker::{Checked, Checker};
use super::lookup::{self, PassedTypes};
use super::{Rule, constants};
use crate::ir::{
    Access, Alloca, AttrKind, AttrPlace, FunctionRef, InstRef, Op, Tables, Type, TypeKind, Value, ValueKind, ensure,
    invalid,
};

impl<'m> Checker<'m> {
    /// The instruction is well typed, and its body is sound.
    pub(super) fn special_instruction(&mut self, inst: InstRef<'m>) {
        let (body, op) = (inst.function(), inst.op());
        let tables = body.tables();
        if op.is_pad() || matches!(op, Op::Invoke(_) | Op::Resume | Op::CleanupRet | Op::CatchRet) {
            self.scratch.traits |= Traits::EXCEPTIONS;
        }
        let outcome = match op {
            Op::Call(site, _) | Op::Invoke(site) | Op::CallBr(site) => return self.call(inst, site),
            Op::Alloca(alloca) => self.check_alloca(inst, alloca),
            Op::Switch => self.check_switch(inst),
            Op::Load(ty, access) => check_atomic(tables, ty, access),
            Op::Store(access) => check_atomic(tables, body.type_of(inst.operand(0)), access),
            Op::AtomicRmw(_, access) => check_atomic(tables, inst.ty(), access),
            Op::CmpXchg(exchange) => check_atomic(tables, body.type_of(inst.operand(1)), exchange.access),
            Op::Cast(_, to) => constants::check_address_width(tables, body.type_of(inst.operand(0)), to),
            Op::Phi(ty) if tables.is_token_like(ty) => Err(invalid!("a phi cannot choose between tokens")),
            Op::Gep(source) if holds_scalable(tables, source, &mut self.scratch.indexed_types) => {
                Err(invalid!("getelementptr cannot index {}, which has no fixed size", tables.show_type(source)))
            }
            _ => Ok(()),
        };
        self.note(Rule::Instruction, outcome);
    }

    fn check_alloca(&mut self, inst: InstRef<'_>, alloca: Alloca) -> Checked {
        let tables: &Tables = self.module;
        let is_local = lookup::is_storable_locally(tables, alloca.ty, &mut self.scratch.stack_types);
        ensure!(is_local && alloca.ty != Type::X86_AMX, "{} cannot be put on the stack", tables.show_type(alloca.ty));
        if let Some(space) = self.stack_space {
            ensure!(alloca.address_space == space, "on this target, an alloca must be in address space {space}");
        }
        if alloca.swifterror {
            self.scratch.traits |= Traits::SWIFT_ERROR;
            let is_one_pointer = alloca.ty.is_pointer() && tables.as_u64(inst.operand(0)) == Some(1);
            ensure!(is_one_pointer, "a swifterror alloca must hold exactly one pointer");
        }
        Ok(())
    }

    fn check_switch(&mut self, inst: InstRef<'_>) -> Checked {
        let values = &mut self.scratch.case_values;
        values.clear();
        values.extend(inst.cases().map(|(value, _)| value.raw));
        values.sort_unstable();
        ensure!(values.is_sorted_by(|a, b| a < b), "two cases of the switch have the same value");
        Ok(())
    }

    /// The uses of `swifterror` values, and of the arguments of a `naked` function.
    pub(super) fn restricted_values(&mut self, body: FunctionRef<'m>) {
        let list = body.function(body.id()).attributes;
        let is_naked = Kinds::at(&body, list, AttrPlace::Function).has(AttrKind::Naked);
        let has_swift_error = self.scratch.traits.contains(Traits::SWIFT_ERROR)
            || Kinds::of_params(&body, list).has(AttrKind::SwiftError);
        if !is_naked && !has_swift_error {
            return;
        }
        for inst in body.all_insts() {
            self.inst = Some(inst.id());
            for (index, value) in inst.operands().enumerate() {
                if is_naked && matches!(value.kind(), ValueKind::Arg(_)) {
                    self.fault(Rule::Instruction, None, "a naked function cannot use its arguments");
                }
                if is_swift_error(body, value) && !takes_swift_error(inst, index) {
                    let message = "a swifterror value can only be loaded from, stored to, or passed as swifterror";
                    self.fault(Rule::Instruction, None, message);
                }
            }
        }
    }
}

pub(super) fn is_swift_error(body: FunctionRef<'_>, value: Value) -> bool {
    match value.kind() {
        ValueKind::Arg(index) => lookup::param_has(body, index, AttrKind::SwiftError),
        ValueKind::Inst(inst) => matches!(body.inst(inst).op(), Op::Alloca(Alloca { swifterror: true, .. })),
        _ => false,
    }
}

fn takes_swift_error(user: InstRef<'_>, index: usize) -> bool {
    match user.op() {
        Op::Load(..) => true,
        Op::Store(_) => user.operands().get(1) == user.operands().get(index),
        Op::Call(..) | Op::Invoke(_) => {
            !(1..=user.args().len()).contains(&index)
                || user.call_attr(AttrPlace::Param(index - 1), AttrKind::SwiftError).is_some()
        }
        _ => false,
    }
}

fn holds_scalable(tables: &Tables, ty: Type, passed: &mut PassedTypes) -> bool {
    let is_scalable = |part| match tables.type_kind(part) {
        TypeKind::Vector(_, lanes) => lanes.scalable,
        TypeKind::Target(_) => tables.is_scalable(part),
        _ => false,
    };
    !passed.all(tables, ty, |part| !is_scalable(part))
}

fn check_atomic(tables: &Tables, ty: Type, access: Access) -> Checked {
    ensure!(access.ordering.is_some(), "only an atomic access can have a syncscope");
    let element = tables.scalar_type(ty);
    let is_number = element.is_int() || element.is_float() || element.is_pointer();
    ensure!(is_number, "an atomic access cannot have type {}", tables.show_type(ty));
    let bits = tables.size_in_bits(ty).min;
    ensure!(bits >= 8 && bits.is_power_of_two(), "an atomic access needs a power of two bytes, not {bits} bits");
    Ok(())
}

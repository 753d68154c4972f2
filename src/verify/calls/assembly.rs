//! Calls of inline assembly, and `callbr`.

use super::Call;
use crate::ir::asm::{Role, check_constraints};
use crate::ir::{AsmFlags, AttrKind, Block, InlineAsm, Intrinsic, Op, Value, ensure};
use crate::verify::checker::Checked;
use crate::verify::intrinsics;

pub(super) fn check(call: &Call<'_>, asm: InlineAsm<'_>) -> Checked {
    let body = call.body;
    let (found, expected) = (call.info.ty, asm.ty);
    ensure!(found == expected, "assembly of type {} is called as {}", body.show_type(expected), body.show_type(found));
    let roles = check_constraints(&body, asm.constraints, asm.ty)?;
    for (index, role) in roles.iter().filter(|role| role.takes_argument()).enumerate() {
        if role.is_indirect() {
            let fits = call.arg_type(index).is_pointer() && call.has(index, AttrKind::ElementType);
            ensure!(fits, "argument {index} has an indirect constraint, so it must be a pointer with elementtype");
        } else {
            ensure!(
                !call.has(index, AttrKind::ElementType),
                "argument {index} has elementtype but a direct constraint"
            );
        }
    }
    let labels = roles.iter().filter(|&&role| role == Role::Label).count();
    if matches!(call.inst.op(), Op::CallBr(_)) {
        ensure!(!asm.flags.contains(AsmFlags::UNWIND), "the assembly of a callbr cannot unwind");
        let targets = indirect_targets(call).count();
        ensure!(labels == targets, "there are {labels} label constraints for {targets} indirect targets");
    } else {
        ensure!(labels == 0, "only a callbr can have label constraints");
    }
    Ok(())
}

fn indirect_targets(call: &Call<'_>) -> impl Iterator<Item = Block> {
    call.inst.operands().skip(2 + call.args.len() + call.info.bundle_operand_count()).filter_map(Value::as_block)
}

pub(super) fn check_intrinsic_callbr(call: &Call<'_>) -> Checked {
    let is_kill = call.intrinsic().map(Intrinsic::name) == Some("llvm.amdgcn.kill");
    ensure!(is_kill, "callbr can only call inline assembly or llvm.amdgcn.kill");
    ensure!(call.info.bundles.is_empty(), "a callbr of an intrinsic cannot have operand bundles");
    let is_dead_end = |target| call.body.first_inst(target).is_some_and(intrinsics::is_dead_end);
    let fits = indirect_targets(call).count() == 1 && indirect_targets(call).all(is_dead_end);
    ensure!(fits, "a callbr of llvm.amdgcn.kill needs one indirect target, which must begin with unreachable");
    Ok(())
}

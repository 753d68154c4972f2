//! Leads every exception that would leave a region to one block. A region is a block and all that follow it.

use crate::ir::{AsmFlags, AttrKind, AttrPlace, Constant, FunctionRef, InstRef, Op};
use crate::{Block, Builder, Inst, Type, Value};

/// Where an exception goes on in the function around a static.
pub(super) struct Handler<'a> {
    pub clauses: &'a [Value],
    pub unwind: &'a mut dyn FnMut(&mut Builder<'_>, Value),
}

pub(super) fn has_pads(function: FunctionRef<'_>) -> bool {
    function.blocks().skip(1).filter_map(|block| function.first_non_phi(block)).any(|inst| inst.op().is_pad())
}

fn find(function: FunctionRef<'_>, first: Block, test: impl Fn(InstRef<'_>) -> bool) -> Vec<Inst> {
    let blocks = std::iter::successors(Some(first), |&block| function.next_block(block));
    blocks.flat_map(|block| function.insts(block)).filter(|&inst| test(inst)).map(InstRef::id).collect()
}

fn is_throwing_call(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), Op::Call(..))
        && inst.intrinsic().is_none()
        && inst.call_attr(AttrPlace::Function, AttrKind::NoUnwind).is_none()
        && match inst.function().tables().constant(inst.operand(0)) {
            Some(Constant::InlineAsm(asm)) => asm.flags.contains(AsmFlags::UNWIND),
            _ => true,
        }
}

/// Gives an instruction another operation and more operands, from `index` on.
fn rewrite(b: &mut Builder<'_>, inst: Inst, op: Op, index: Option<usize>, added: &[Value]) {
    let old = b.view().inst(inst);
    let (flags, mut operands) = (old.flags() & op.allowed_flags(), old.operands().collect::<Vec<_>>());
    let index = index.unwrap_or(operands.len());
    operands.splice(index..index, added.iter().copied());
    b.try_rewrite(inst, op, flags, &operands).expect("an unwind edge leaves an instruction well typed");
}

fn invoke_all(b: &mut Builder<'_>, calls: &[Inst], pad: Block) {
    for &call in calls {
        let inst = b.view().inst(call);
        let site = inst.op().call_site().expect("it is a call");
        let next = inst.next().expect("the initialiser has left a block without a terminator").id();
        let normal = b.split_block(next);
        rewrite(b, call, Op::Invoke(site), None, &[normal.into(), pad.into()]);
    }
}

/// Returns the exception, with the builder in the block that it reaches; nothing if there can be none.
pub(super) fn to_landing_pad(b: &mut Builder<'_>, first: Block, clauses: &[Value]) -> Option<Value> {
    let calls = find(b.view(), first, is_throwing_call);
    let resumes = find(b.view(), first, |inst| inst.op() == Op::Resume);
    if !resumes.is_empty() {
        // The initialiser's own pads must now stop for all that the outer one would.
        for pad in find(b.view(), first, |inst| matches!(inst.op(), Op::LandingPad { .. })) {
            let ty = b.type_of(pad);
            rewrite(b, pad, Op::LandingPad { ty, cleanup: true }, None, clauses);
        }
    }
    let resumed = resumes.first().map(|&resume| b.type_of(b.view().inst(resume).operand(0)));
    let ty = resumed.unwrap_or_else(|| b.struct_type(&[Type::PTR, Type::I32]));
    let mut edges = Vec::new();
    if !calls.is_empty() {
        let pad = b.add_named_block("lpad");
        invoke_all(b, &calls, pad);
        b.switch_to(pad);
        edges.push((b.cleanup_landing_pad(ty, clauses), pad));
    }
    if resumes.is_empty() {
        return edges.first().map(|&(exception, _)| exception);
    }
    for resume in resumes {
        let inst = b.view().inst(resume);
        edges.push((inst.operand(0), inst.block()));
        b.erase_unchecked(resume);
    }
    let join = b.add_named_block("ehcleanup");
    for &(_, block) in &edges {
        b.switch_to(block);
        b.br(join);
    }
    b.switch_to(join);
    Some(b.phi(ty, &edges))
}

/// As [`to_landing_pad`], for funclets. Returns the pad.
pub(super) fn to_cleanup_pad(b: &mut Builder<'_>, first: Block) -> Option<Value> {
    let calls = find(b.view(), first, is_throwing_call);
    let exits = find(b.view(), first, |inst| match inst.op() {
        Op::CleanupRet => inst.operands().len() == 1,
        Op::CatchSwitch { unwinds } => !unwinds,
        _ => false,
    });
    if calls.is_empty() && exits.is_empty() {
        return None;
    }
    let pad = b.add_named_block("ehcleanup");
    invoke_all(b, &calls, pad);
    for exit in exits {
        let op =
            if b.view().inst(exit).op() == Op::CleanupRet { Op::CleanupRet } else { Op::CatchSwitch { unwinds: true } };
        rewrite(b, exit, op, Some(1), &[pad.into()]);
    }
    b.switch_to(pad);
    Some(b.cleanup_pad(None, ()))
}

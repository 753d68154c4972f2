//! Landing pads and funclets. The body is sound and well typed.

use super::Rule;
use super::calls::Call;
use super::checker::{Checked, Checker};
use super::lookup::{self, Through};
use super::nesting::Nesting;
use crate::analysis::Cfg;
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{AttrKind, Block, Constant, FunctionRef, Inst, InstRef, Intrinsic, Op, Type, Value, ensure, invalid};

/// A pad, or `None` for what is outside all funclets: `none` as a parent, the caller as an unwind target.
type Pad = Option<Inst>;

/// The personalities whose handlers are funclets.
const SCOPED_PERSONALITIES: [&[u8]; 6] = [
    b"_except_handler3",
    b"_except_handler4",
    b"__C_specific_handler",
    b"__CxxFrameHandler3",
    b"ProcessCLRException",
    b"__gxx_wasm_personality_v0",
];

impl<'m> Checker<'m> {
    /// `insts` has every instruction that takes part in exception handling, among others.
    pub(super) fn exceptions(&mut self, body: FunctionRef<'m>, insts: &[Inst]) {
        self.scratch.flow.graph_of(body);
        let nesting = nesting_of(insts.iter().map(|&inst| body.inst(inst)));
        let (mut exception_type, mut has_funclets, mut is_valid) = (None, false, true);
        for inst in insts.iter().map(|&inst| body.inst(inst)) {
            self.inst = Some(inst.id());
            has_funclets |= is_scope(inst);
            let outcome = check_instruction(inst, &mut exception_type).and_then(|()| {
                if inst.op().is_pad() { check_ways_in(&self.scratch.flow.cfg, &nesting, inst) } else { Ok(()) }
            });
            is_valid &= self.note(Rule::Exception, outcome);
        }
        if has_funclets && is_valid {
            self.funclets(body);
        }
    }

    fn funclets(&mut self, body: FunctionRef<'m>) {
        let scopes = || body.all_insts().filter(|&inst| is_scope(inst));
        if let Some(pad) = on_a_cycle(scopes().map(InstRef::id), |pad| parent(body.inst(pad))) {
            self.inst = Some(pad);
            return self.fault(Rule::Exception, None, "a pad cannot be nested in itself");
        }
        let mut exits = HashMap::default();
        for inst in body.all_insts() {
            self.inst = Some(inst.id());
            self.note(Rule::Exception, check_uses_of_pads(inst, &mut exits));
        }
        let sibling = |pad: Inst| {
            let pad = body.inst(pad);
            let target = if pad.op() == Op::CleanupPad { *exits.get(&pad.id())? } else { unwinds_to(pad)? };
            target.filter(|&target| parent(body.inst(target)) == parent(pad))
        };
        if let Some(pad) = on_a_cycle(scopes().map(InstRef::id), sibling) {
            self.inst = Some(pad);
            self.fault(Rule::Exception, None, "pads cannot handle each other's exceptions");
        }
        self.runtime_calls_in_funclets(body);
    }

    /// An intrinsic that becomes a call must say which funclet it is in.
    fn runtime_calls_in_funclets(&mut self, body: FunctionRef<'m>) {
        let personality =
            body.function(body.id()).personality.map(|value| Through::Casts.constant(&body, &self.memos, value));
        let name = personality.and_then(Value::as_global).map(|global| body.global_name(global));
        if !name.is_some_and(|name| SCOPED_PERSONALITIES.contains(&name)) {
            return;
        }
        let cfg = &self.scratch.flow.cfg;
        let resumes_in_funclet = |block| {
            let left = body.terminator(block).filter(|last| last.op() == Op::CatchRet).map(parent);
            left.map(|pad| {
                pad.and_then(|pad| parent(body.inst(pad))).and_then(|switch| parent(body.inst(switch))).is_some()
            })
        };
        let mut pending = Vec::new();
        for &block in cfg.reverse_post_order() {
            pending.extend(pad_of(body, block).filter(|&pad| is_funclet(pad)).map(|_| block));
            pending.extend(cfg.successors(block).iter().filter(|_| resumes_in_funclet(block) == Some(true)));
        }
        let mut inside = HashSet::default();
        while let Some(block) = pending.pop() {
            if inside.insert(block) && resumes_in_funclet(block).is_none() {
                pending.extend(cfg.successors(block).iter().filter(|&&next| pad_of(body, next).is_none()));
            }
        }
        for call in body.all_insts().filter(|inst| inside.contains(&inst.block())).filter_map(Call::of) {
            if call.intrinsic().is_some_and(becomes_a_call) && call.bundles("funclet").next().is_none() {
                self.inst = Some(call.inst.id());
                self.fault(Rule::Exception, None, "in a funclet, this intrinsic needs a \"funclet\" bundle");
            }
        }
    }
}

fn becomes_a_call(intrinsic: Intrinsic) -> bool {
    intrinsic.name().strip_prefix("llvm.objc.").is_some_and(|rest| !rest.contains("arc."))
}

fn is_funclet(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), Op::CatchPad | Op::CleanupPad)
}

/// Whether it is a pad that others can be nested in.
fn is_scope(inst: InstRef<'_>) -> bool {
    is_funclet(inst) || matches!(inst.op(), Op::CatchSwitch { .. })
}

fn pad_of(body: FunctionRef<'_>, block: Block) -> Option<InstRef<'_>> {
    body.first_non_phi(block).filter(|first| first.op().is_pad())
}

/// The pad that a pad is nested in, or that a `catchret` or `cleanupret` leaves.
fn parent(inst: InstRef<'_>) -> Pad {
    inst.operands().get(0)?.as_inst()
}

/// The pads among these instructions, but for those that are nested in a cycle or in what is no pad.
fn nesting_of<'m>(insts: impl Iterator<Item = InstRef<'m>>) -> Nesting {
    let (mut nesting, mut seen, mut path) = (Nesting::default(), HashSet::default(), Vec::new());
    for inst in insts.filter(|&inst| is_scope(inst)) {
        let outwards = std::iter::successors(Some(inst), |&pad| Some(pad.function().inst(parent(pad)?)));
        path.extend(outwards.take_while(|&pad| is_scope(pad) && seen.insert(pad.id())));
        for pad in path.drain(..).rev() {
            if nesting.has(parent(pad)) {
                nesting.add(pad.id(), parent(pad));
            }
        }
    }
    nesting
}

/// The operand that names where an instruction unwinds to; `Some(None)` for the caller.
fn unwind_operand(inst: InstRef<'_>) -> Option<Option<Value>> {
    match inst.op() {
        Op::Invoke(_) => Some(inst.operands().next_back()),
        Op::CleanupRet | Op::CatchSwitch { unwinds: true } => Some(inst.operands().get(1)),
        Op::CatchSwitch { unwinds: false } => Some(None),
        _ => None,
    }
}

fn unwinds_to(inst: InstRef<'_>) -> Option<Pad> {
    let Some(target) = unwind_operand(inst)? else { return Some(None) };
    Some(Some(pad_of(inst.function(), target.as_block()?)?.id()))
}

/// Some member of a cycle, in a graph where each has at most one successor.
fn on_a_cycle(starts: impl Iterator<Item = Inst>, next: impl Fn(Inst) -> Pad) -> Option<Inst> {
    let mut first_walk = HashMap::default();
    starts.enumerate().find_map(|(walk, start)| {
        let mut path = std::iter::successors(Some(start), |&pad| next(pad));
        let known = path.find(|&pad| first_walk.try_insert(pad, walk).is_err())?;
        (first_walk[&known] == walk).then_some(known)
    })
}

fn check_instruction(inst: InstRef<'_>, exception_type: &mut Option<Type>) -> Checked {
    let (body, op) = (inst.function(), inst.op());
    let name = op.keyword();
    if op.is_pad() || op == Op::Resume {
        ensure!(body.function(body.id()).personality.is_some(), "a function with a {name} needs a personality");
    }
    if op.is_pad() {
        let is_first = inst.previous().is_none_or(|previous| matches!(previous.op(), Op::Phi(_)));
        ensure!(is_first, "only phis can come before a {name} in its block");
        ensure!(Some(inst.block()) != body.entry(), "a {name} cannot be in the entry block");
    }
    if let Some(Some(target)) = unwind_operand(inst) {
        let pad = target.as_block().and_then(|target| pad_of(body, target));
        let pad = pad.ok_or_else(|| invalid!("the unwind target does not begin with a pad"))?;
        ensure!(is_scope(pad) || matches!(op, Op::Invoke(_)), "a {name} cannot unwind to a landingpad");
    }
    let first = || parent(inst).map(|pad| body.inst(pad).op());
    match op {
        Op::LandingPad { .. } | Op::Resume => {
            let ty = if op == Op::Resume { body.type_of(inst.operand(0)) } else { inst.ty() };
            let earlier = *exception_type.get_or_insert(ty);
            ensure!(earlier == ty, "elsewhere in this function an exception has type {}", body.show_type(earlier));
            if let Op::LandingPad { cleanup, .. } = op {
                check_clauses(inst, cleanup)?;
            }
        }
        Op::CatchRet => ensure!(first() == Some(Op::CatchPad), "a catchret must leave a catchpad"),
        Op::CleanupRet => ensure!(first() == Some(Op::CleanupPad), "a cleanupret must leave a cleanuppad"),
        Op::CatchPad => {
            ensure!(matches!(first(), Some(Op::CatchSwitch { .. })), "a catchpad must be within a catchswitch")
        }
        Op::CleanupPad | Op::CatchSwitch { .. } => {
            let fits = body.is_zero(inst.operand(0)) || matches!(first(), Some(Op::CatchPad | Op::CleanupPad));
            ensure!(fits, "a {name} must be within none, a catchpad or a cleanuppad");
        }
        _ => {}
    }
    if let Op::CatchSwitch { unwinds } = op {
        let mut handlers = inst.operands().slice(1 + usize::from(unwinds)..);
        ensure!(!handlers.is_empty(), "a catchswitch needs a handler");
        let is_catch = |block| pad_of(body, block).is_some_and(|pad| pad.op() == Op::CatchPad);
        ensure!(
            handlers.all(|handler| handler.as_block().is_some_and(is_catch)),
            "a handler must begin with a catchpad"
        );
    }
    Ok(())
}

fn check_clauses(pad: InstRef<'_>, cleanup: bool) -> Checked {
    let body = pad.function();
    ensure!(cleanup || !pad.operands().is_empty(), "a landingpad needs a clause or cleanup");
    for clause in pad.operands() {
        let ty = body.type_of(clause);
        let is_filter = ty.is_array() && matches!(body.constant(clause), Some(Constant::Aggregate(_) | Constant::Null));
        ensure!(ty.is_pointer() || is_filter, "a clause must catch a pointer or filter by an array of constants");
    }
    Ok(())
}

fn check_ways_in(cfg: &Cfg, nesting: &Nesting, pad: InstRef<'_>) -> Checked {
    let (body, block) = (pad.function(), pad.block());
    for source in cfg.predecessors(block).iter().filter_map(|&source| body.terminator(source)) {
        let unwinds_here = unwind_operand(source) == Some(Some(block.into()));
        if pad.op() == Op::CatchPad {
            ensure!(
                parent(pad) == Some(source.id()) && !unwinds_here,
                "a catchpad can only be entered as a handler of its catchswitch"
            );
            continue;
        }
        let call = Call::of(source);
        let also_returns_here = call.is_some() && source.operands().rev().nth(1) == Some(block.into());
        ensure!(unwinds_here && !also_returns_here, "a {} can only be entered by unwinding", pad.op().keyword());
        if is_scope(pad) {
            check_unwind_edge(nesting, source, call, pad)?;
        }
    }
    Ok(())
}

/// An edge leaves any number of pads and enters exactly one.
fn check_unwind_edge(nesting: &Nesting, source: InstRef<'_>, call: Option<Call<'_>>, pad: InstRef<'_>) -> Checked {
    let body = pad.function();
    let from = match call {
        Some(call) => {
            let is_inline =
                |callee| lookup::has_reserved_name(&body, callee) && !call.intrinsic().is_some_and(becomes_a_call);
            if call.callee.is_some_and(is_inline) && call.is(AttrKind::NoUnwind) {
                return Ok(());
            }
            call.bundles("funclet").flatten().next().and_then(Value::as_inst)
        }
        None if source.op() == Op::CleanupRet => {
            ensure!(parent(source) != parent(pad), "a cleanupret must unwind to a pad outside its own");
            parent(source)
        }
        None => Some(source.id()),
    };
    // Other rules report a pad that has no place in the nesting.
    if nesting.has(from) && nesting.has(Some(pad.id())) {
        ensure!(!nesting.holds(Some(pad.id()), from), "a pad cannot handle an exception that is raised inside it");
        ensure!(nesting.holds(parent(pad), from), "an unwind edge to this pad does not come from inside its parent");
    }
    Ok(())
}

/// `exits` has, for each funclet, where the first edge that leaves it goes.
fn check_uses_of_pads(inst: InstRef<'_>, exits: &mut HashMap<Inst, Pad>) -> Checked {
    let body = inst.function();
    for funclet in inst.operands().filter_map(|value| body.definition(value)).filter(|&pad| is_funclet(pad)) {
        match inst.op() {
            Op::Call(..) | Op::CatchRet | Op::CleanupPad | Op::CatchSwitch { unwinds: false } => {}
            Op::Invoke(_) | Op::CleanupRet | Op::CatchSwitch { .. } => {
                unwinds_to(inst).map_or(Ok(()), |target| note_exit(funclet, target, exits))?;
            }
            other => return Err(invalid!("a {} cannot use a {}", other.keyword(), funclet.op().keyword())),
        }
    }
    Ok(())
}

/// Records an edge to `target` for `funclet` and for the cleanups around it that the edge leaves too.
fn note_exit(mut funclet: InstRef<'_>, target: Pad, exits: &mut HashMap<Inst, Pad>) -> Checked {
    let body = funclet.function();
    let stays_in = target.and_then(|target| parent(body.inst(target)));
    while stays_in != Some(funclet.id()) {
        if let Some(earlier) = exits.insert(funclet.id(), target) {
            ensure!(earlier == target, "all edges that unwind out of a funclet must have the same target");
            break;
        }
        let Some(outer) = parent(funclet).map(|outer| body.inst(outer)) else { break };
        if funclet.op() == Op::CatchPad {
            ensure!(unwinds_to(outer) == Some(target), "a catchpad must unwind to where its catchswitch does");
            break;
        }
        funclet = outer;
    }
    Ok(())
}

//! Deciding what to do to a function, without changing it. Every error is found here, before any body changes.

mod accesses;
mod lanes;
mod pointers;
mod reachable;
mod safety;
mod scopes;
mod stack;
mod survey;

pub(super) use accesses::{Call, Check};
pub(super) use lanes::{LaneCheck, Length};
pub(super) use safety::Params;
use smallvec::SmallVec;
pub(super) use stack::{Frame, MarkerEdit, ParamCopy, Stack};
pub(super) use survey::last_chance;

use super::funclets::{Funclet, Funclets};
use super::runtime::{Direction, Width};
use super::{Construct, Context, Functions};
use crate::ir::{Arch, AttrKind, AttrPlace, FunctionRef, Linkage, limits};
use crate::{Block, Inst, Intrinsic};

/// All that is to be done to one function.
#[derive(Default)]
pub(super) struct Plan {
    /// Whether it runs before the module's constructor, and so must start the runtime itself.
    pub starts_runtime: bool,
    pub sanitized: bool,
    /// Whether checks are calls of the runtime.
    pub by_calls: bool,
    pub has_funclets: bool,
    /// In the order of the body.
    pub checks: Vec<Check>,
    /// The kinds of access that the checks are of, each once, in their order.
    pub kinds: SmallVec<[(Direction, Width); 8]>,
    pub lanes: Vec<LaneCheck>,
    pub calls: Vec<(Inst, Call)>,
    pub stack: Option<Box<Stack>>,
    /// Calls that are only valid in the block where they are now, however it is split.
    pub rooted: Vec<(Inst, Block)>,
    pub checks_added: usize,
    pub checks_saved: usize,
    pub room: Room,
}

/// At least as much as the rewrite will add.
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    pub insts: usize,
    pub blocks: usize,
    pub operands: usize,
}

impl Room {
    fn add(&mut self, times: usize, [insts, blocks, operands]: [usize; 3]) {
        self.insts += times * insts;
        self.blocks += times * blocks;
        self.operands += times * operands;
    }
}

/// What planning reuses from function to function.
#[derive(Default)]
pub(super) struct Planner {
    survey: survey::Survey,
    stack: stack::Scratch,
    scopes: scopes::Scopes,
    selection: accesses::Scratch,
}

impl Planner {
    pub fn plan(&mut self, context: &Context<'_>, function: FunctionRef<'_>) -> Result<Plan, Construct> {
        let (options, name) = (context.options, function.global_name(function.id()));
        let attributes = function.function_attrs(function.id(), AttrPlace::Function);
        let has = |kind| function.has_attr(attributes, kind);
        let mut plan = Plan::default();
        if function.global(function.id()).linkage == Linkage::AvailableExternally
            || has(AttrKind::Naked)
            || has(AttrKind::PresplitCoroutine)
            || name.starts_with(b"__asan_")
            || options.skip_function.as_ref().is_some_and(|skipped| skipped.as_bytes() == name)
        {
            return Ok(plan);
        }
        // An Objective-C `+load` method.
        plan.starts_runtime = memchr::memchr_iter(b' ', name).any(|at| name[at..].starts_with(b" load]"));
        plan.sanitized = (has(AttrKind::SanitizeAddress) || options.functions == Functions::All)
            && !has(AttrKind::DisableSanitizerInstrumentation);
        if !plan.sanitized {
            return Ok(plan);
        }

        let Self { survey, stack, scopes, selection } = self;
        survey.take(context, function);
        scopes.compute(context, function, survey);
        if let Some(params) = &context.params {
            params.exempt_safe_slots(function, survey, scopes);
        }
        if selection.select(context, function, survey, scopes, &mut plan).is_continue() {
            plan.stack = stack::plan(context, function, survey, stack, &plan)?;
        }
        if !survey.convergence_controls.is_empty() {
            plan.keep_convergence(context, function, &survey.convergence_controls)?;
        }
        plan.room = plan.room(context);
        if function.inst_bound() + plan.room.insts > limits::ARENA_LEN {
            return Err(Construct::TooManyChecks);
        }
        let funclets = Funclets::of(function);
        plan.has_funclets = funclets.is_some();
        if let Some(funclets) = funclets
            && plan.sites().any(|site| funclets.at(function.inst(site).block()) == Funclet::Several)
        {
            return Err(Construct::SharedFuncletBlock);
        }
        Ok(plan)
    }
}

impl Plan {
    #[cold]
    fn keep_convergence(
        &mut self,
        context: &Context<'_>,
        function: FunctionRef<'_>,
        controls: &[Inst],
    ) -> Result<(), Construct> {
        let checks_vote = context.target.arch == Arch::AmdGcn && !context.options.recover && !self.by_calls;
        if checks_vote && !(self.checks.is_empty() && self.lanes.is_empty()) {
            return Err(Construct::ConvergenceTokens);
        }
        let calls = controls.iter().map(|&call| function.inst(call));
        let rooted = calls.filter(|call| call.intrinsic() != Some(Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR));
        self.rooted.extend(rooted.map(|call| (call.id(), call.block())));
        Ok(())
    }

    /// The instructions before which the runtime may be called.
    fn sites(&self) -> impl Iterator<Item = Inst> {
        let calls = self.calls.iter().filter(|(_, call)| *call != Call::Library).map(|&(inst, _)| inst);
        let checks = self.checks.iter().map(|check| check.inst).chain(self.lanes.iter().map(|check| check.inst));
        checks.chain(calls).chain(self.stack.iter().flat_map(|stack| stack.sites()))
    }

    fn room(&self, context: &Context<'_>) -> Room {
        let options = context.options;
        let (recover, experiment) = (usize::from(options.recover), usize::from(options.experiment != 0));
        let of_check = |width| match width {
            _ if context.target.arch.is_amdgpu() => [64, 12, 8],
            Width::Regular(_) if self.by_calls => [2, 0, 3 * (experiment | usize::from(options.optimize_callbacks))],
            Width::Odd if self.by_calls => [5, 0, 4],
            Width::Regular(log2) if context.has_slow_path(log2) => [14 + recover, 3 + recover, 3 * experiment],
            Width::Regular(_) => [9, 2, 3 * experiment],
            Width::Odd => [33 + 2 * recover, 6 + 2 * recover, 8],
        };
        let mut room = Room { insts: 2, ..Room::default() };
        for check in &self.checks {
            room.add(1, of_check(check.width));
        }
        for check in &self.lanes {
            let copies = if check.is_unrolled() { check.lanes.min as usize } else { 1 };
            room.add(copies, of_check(check.width));
            room.add(copies, [5, 2, 3]);
            room.add(1, [16, 4, 16]);
        }
        room.add(self.calls.len(), [4, 0, 4]);
        if let Some(stack) = &self.stack {
            stack.add_room(&mut room);
        }
        room
    }
}

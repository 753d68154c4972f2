//! Choosing the accesses that get a check, and the calls that get something else.

use std::ops::ControlFlow;

use super::scopes::Scopes;
use super::survey::{Survey, is_inline_asm};
use super::{LaneCheck, Length, Plan, pointers};
use crate::ir::{
    Align, AttachmentKind, Attachments, AttrKind, AttrPlace, Attribute, BinaryOp, CallSite, CastOp, FunctionRef,
    InstRef, IntPredicate, Op, Size, ValueKind,
};
use crate::passes::asan::Context;
use crate::passes::asan::calls::Traits;
use crate::passes::asan::runtime::{Direction, Routine, Width};
use crate::{Block, Function, Inst, Intrinsic, Type, Value};

/// A check of an access to consecutive bytes.
#[derive(Clone, Copy)]
pub(in crate::passes::asan) struct Check {
    pub inst: Inst,
    /// The type that is read or written.
    pub ty: Type,
    /// The position of the address among the operands.
    pub operand: u32,
    pub direction: Direction,
    pub width: Width,
    /// `None` if the access is taken to be aligned well enough.
    pub align: Option<Align>,
}

/// What happens at an instruction that is not an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::passes::asan) enum Call {
    /// A memory intrinsic becomes this routine.
    Replace(Routine),
    /// This routine is called first, with the instruction's operands if it takes any.
    Before(Routine),
    /// The call is marked `nobuiltin`.
    Library,
}

/// How many bytes from a pointer were checked, and in which stretch of code.
#[derive(Clone, Copy, Default)]
struct Coverage {
    stretch: u64,
    bytes: u32,
    scalable: bool,
}

#[derive(Default)]
pub(super) struct Scratch {
    checks: Vec<Check>,
    calls: Vec<(Inst, Call)>,
    /// Counts the runs of instructions within which no memory is freed. It only grows, so no table needs clearing.
    stretch: u64,
    of_insts: Vec<Coverage>,
    of_args: Vec<Coverage>,
    of_constants: hashbrown::HashMap<Value, Coverage, foldhash::fast::FixedState>,
}

struct Selection<'a> {
    context: &'a Context<'a>,
    function: FunctionRef<'a>,
    survey: &'a mut Survey,
    scopes: &'a mut Scopes,
    scratch: &'a mut Scratch,
    plan: &'a mut Plan,
    swifterror: Option<Value>,
    block: Block,
    /// Accesses that are no repeats, whether or not they are then proved safe.
    accepted: usize,
    memory_intrinsics: usize,
}

impl Scratch {
    /// Fills in the plan's checks and calls. Breaks if the function must be left without checks and frame.
    pub fn select(
        &mut self,
        context: &Context<'_>,
        function: FunctionRef<'_>,
        survey: &mut Survey,
        scopes: &mut Scopes,
        plan: &mut Plan,
    ) -> ControlFlow<()> {
        let Some(block) = function.entry() else { return ControlFlow::Break(()) };
        self.checks.clear();
        self.checks.reserve(function.inst_count());
        self.calls.clear();
        for (table, len) in [(&mut self.of_insts, function.inst_bound()), (&mut self.of_args, function.args().len())] {
            table.resize(len.max(table.len()), Coverage::default());
        }
        let swifterror = function.attr_sets(function.function(function.id()).attributes).find_map(|set| match set {
            (AttrPlace::Param(index), set) if function.has_attr(set, AttrKind::SwiftError) => Some(function.arg(index)),
            _ => None,
        });
        let (scratch, accepted, memory_intrinsics) = (self, 0, 0);
        let mut selection = Selection {
            context,
            function,
            survey,
            scopes,
            scratch,
            plan,
            swifterror,
            block,
            accepted,
            memory_intrinsics,
        };
        let flow = function.blocks().try_for_each(|block| selection.visit_block(block));
        selection.finish(flow.is_continue());
        flow
    }
}

impl Selection<'_> {
    fn visit_block(&mut self, block: Block) -> ControlFlow<()> {
        let options = self.context.options;
        self.block = block;
        self.scratch.stretch += 1;
        let limit = options.block_limit.map_or(usize::MAX, |limit| limit.saturating_add(self.counted()));
        for inst in self.function.insts(block) {
            let operand_type = |index| inst.function().type_of(inst.operand(index));
            match inst.op() {
                Op::Load(ty, access) if options.reads => self.access(inst, 0, Direction::Read, ty, Some(access.align)),
                Op::Store(access) if options.writes => {
                    self.access(inst, 1, Direction::Write, operand_type(0), Some(access.align))
                }
                Op::AtomicRmw(..) | Op::CmpXchg(_) if options.atomics => {
                    self.access(inst, 0, Direction::Write, operand_type(1), None)
                }
                Op::Call(site, _) | Op::Invoke(site) | Op::CallBr(site) => {
                    self.call(inst, site)?;
                    true
                }
                Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) => continue,
                Op::ICmp(_) if options.pointer_comparisons => self.pair(inst, Routine::PointerCompare),
                Op::Binary(BinaryOp::Sub) if options.pointer_differences => self.pair(inst, Routine::PointerSubtract),
                _ => continue,
            };
            if self.counted() >= limit {
                self.scopes.leave_block(self.survey, block);
                break;
            }
        }
        ControlFlow::Continue(())
    }

    fn counted(&self) -> usize {
        self.accepted + self.memory_intrinsics
    }

    fn finish(self, keeps_checks: bool) {
        let (options, counted) = (self.context.options, self.counted());
        let Self { scratch: Scratch { checks, calls, .. }, plan, mut accepted, .. } = self;
        if !keeps_checks {
            checks.clear();
            plan.lanes.iter_mut().for_each(|check| check.needed = false);
            calls.retain(|(_, call)| *call == Call::Library);
        }
        if let Some(only) = &options.only_accesses {
            let mut is_next_wanted = || (only.contains(&accepted), accepted += 1).0;
            calls.retain(|(_, call)| !matches!(call, Call::Replace(_)) || is_next_wanted());
        }
        plan.by_calls = options.call_threshold.is_some_and(|threshold| counted > threshold);
        plan.checks_added = checks.len()
            + plan.lanes.iter().filter(|check| check.needed).count()
            + calls.iter().filter(|(_, call)| matches!(call, Call::Replace(_))).count();
        let mut is_met = [false; Routine::ACCESS_KINDS];
        for &Check { direction, width, .. } in &*checks {
            if !std::mem::replace(&mut is_met[Routine::access_kind(direction, width)], true) {
                plan.kinds.push((direction, width));
            }
        }
        (plan.checks, plan.calls) = (checks.clone(), calls.clone());
    }

    /// Returns whether the operand is one that can have a check at all.
    #[inline]
    fn access(
        &mut self,
        inst: InstRef<'_>,
        operand: usize,
        direction: Direction,
        ty: Type,
        align: Option<Align>,
    ) -> bool {
        let pointer = inst.operand(operand);
        if self.is_ignored(pointer) || is_exempt(inst) {
            return false;
        }
        let size = self.function.store_size(ty);
        if self.is_repeat(pointer, size) {
            self.plan.checks_saved += 1;
            return true;
        }
        let stretch = self.scratch.stretch;
        *self.coverage(pointer) =
            Coverage { stretch, bytes: size.min.try_into().unwrap_or(u32::MAX), scalable: size.scalable };
        if self.accept(pointer, Some(size)) {
            let width = self.context.width(size, align);
            self.scratch.checks.push(Check { inst: inst.id(), ty, operand: operand as u32, direction, width, align });
        }
        true
    }

    #[inline(always)]
    fn is_ignored(&mut self, pointer: Value) -> bool {
        let (function, options) = (self.function, self.context.options);
        if let Some(slot) = self.survey.slot_of(pointer) {
            let slot = &mut self.survey.slots[slot];
            slot.accessed = true;
            if slot.alloca.swifterror || (options.skip_promotable && !slot.interesting) {
                return true;
            }
        }
        let space = function.scalar_type(function.type_of(pointer)).address_space().unwrap_or_default();
        !self.context.checks_space(space) || Some(pointer) == self.swifterror
    }

    #[inline(always)]
    fn coverage(&mut self, pointer: Value) -> &mut Coverage {
        match pointer.kind() {
            ValueKind::Inst(inst) => &mut self.scratch.of_insts[inst.index()],
            ValueKind::Arg(index) => &mut self.scratch.of_args[index],
            _ => self.scratch.of_constants.entry(pointer).or_default(),
        }
    }

    #[inline(always)]
    fn is_repeat(&mut self, pointer: Value, size: Size) -> bool {
        let (options, earlier) = (self.context.options, *self.coverage(pointer));
        let is_covered = u64::from(earlier.bytes) >= size.min && (earlier.scalable || !size.scalable);
        options.skip_repeats && earlier.stretch == self.scratch.stretch && (is_covered || options.llvm_exact)
    }

    /// Counts an access to `extent` bytes from the pointer, and says whether it needs its check.
    #[inline(always)]
    fn accept(&mut self, pointer: Value, extent: Option<Size>) -> bool {
        self.accepted += 1;
        let is_safe = !pointers::has_unknown_origin(self.function, pointer)
            && extent.and_then(Size::fixed).is_some_and(|bytes| self.is_in_bounds(pointer, bytes));
        self.plan.checks_saved += usize::from(is_safe);
        !is_safe && self.context.options.only_accesses.as_ref().is_none_or(|only| only.contains(&(self.accepted - 1)))
    }

    fn is_in_bounds(&self, pointer: Value, bytes: u64) -> bool {
        let options = self.context.options;
        let (base, offset) = pointers::origin(self.context, self.function, pointer);
        let size = match (base.as_global(), self.survey.slot_of(base)) {
            (Some(global), _) if options.skip_safe_globals => {
                pointers::settled_size(self.context, self.function, global)
            }
            (_, Some(number)) if options.skip_safe_stack => {
                let slot = &self.survey.slots[number];
                slot.size
                    .filter(|_| options.llvm_exact || (slot.is_static && self.scopes.is_in_scope(number, self.block)))
            }
            _ => None,
        };
        size.zip(u64::try_from(offset).ok()).is_some_and(|(size, offset)| offset <= size && bytes <= size - offset)
    }

    fn call(&mut self, call: InstRef<'_>, site: CallSite) -> ControlFlow<()> {
        let is_plain_call = matches!(call.op(), Op::Call(..));
        // On 32-bit x86 such assembly needs every register, and a frame would take one.
        if self.context.target.word_bytes == 4 && is_plain_call && is_inline_asm(call) && call.args().len() > 5 {
            return ControlFlow::Break(());
        }
        self.scopes.pass_call(self.survey, call.id());
        let exact = self.context.options.llvm_exact;
        if is_exempt(call) {
            self.scratch.stretch += u64::from(!exact);
            return ControlFlow::Continue(());
        }
        let traits = self.survey.sites.of(&self.context.callees, call, site);
        let is_done = is_plain_call
            && match self.function.intrinsic_of(call.operand(0)) {
                Some(intrinsic) => self.intrinsic(call, intrinsic),
                // LLVM forgets that a call with a `byval` argument can free memory too.
                None => traits.contains(Traits::BY_VALUE) && self.byval_args(call) && exact,
            };
        if !is_done {
            self.scratch.stretch += 1;
            if traits.contains(Traits::NO_RETURN) {
                self.scratch.calls.push((call.id(), Call::Before(Routine::NoReturn)));
            }
            if is_plain_call
                && traits.contains(Traits::EXPANDABLE)
                && call.called_function().is_some_and(|callee| self.allows_expansion(callee))
            {
                self.scratch.calls.push((call.id(), Call::Library));
            }
        }
        ControlFlow::Continue(())
    }

    /// Returns whether the call is an access.
    fn intrinsic(&mut self, call: InstRef<'_>, intrinsic: Intrinsic) -> bool {
        let routine = match intrinsic {
            Intrinsic::MEMCPY | Intrinsic::MEMCPY_INLINE => Routine::Memcpy,
            Intrinsic::MEMMOVE => Routine::Memmove,
            Intrinsic::MEMSET | Intrinsic::MEMSET_INLINE => Routine::Memset,
            _ => return LaneCheck::of(self.context, call, intrinsic).is_some_and(|check| self.lanes(check, intrinsic)),
        };
        self.scratch.calls.push((call.id(), Call::Replace(routine)));
        self.memory_intrinsics += 1;
        true
    }

    fn lanes(&mut self, mut check: LaneCheck, intrinsic: Intrinsic) -> bool {
        let options = self.context.options;
        let is_wanted = if check.direction == Direction::Read { options.reads } else { options.writes };
        // LLVM applies neither filter to a target's intrinsics, and only the first to those with a length.
        let is_unfiltered = options.llvm_exact && matches!(check.length, Length::AtMost(_));
        if !(is_wanted || is_unfiltered && intrinsic.name().starts_with("llvm.riscv."))
            || (!is_unfiltered && self.is_ignored(check.pointer))
        {
            return false;
        }
        let extent = (options.llvm_exact || check.is_contiguous()).then(|| check.size(self.function));
        let is_repeat = extent.is_some_and(|size| self.is_repeat(check.pointer, size));
        self.plan.checks_saved += usize::from(is_repeat);
        check.needed = !is_repeat && self.accept(check.pointer, extent);
        if check.needed || options.llvm_exact {
            self.plan.lanes.push(check);
        }
        true
    }

    /// Returns whether there is one that can have a check.
    fn byval_args(&mut self, call: InstRef<'_>) -> bool {
        let mut found = false;
        for (index, arg) in call.args().enumerate().filter(|_| self.context.options.byval) {
            if self.function.type_of(arg).is_pointer()
                && let Some(Attribute::Type(_, ty)) = call.call_attr(AttrPlace::Param(index), AttrKind::ByVal)
            {
                found |= self.access(call, 1 + index, Direction::Read, ty, Some(Align::ONE));
            }
        }
        found
    }

    fn allows_expansion(&self, callee: Function) -> bool {
        let function = self.function;
        let attributes = function.function_attrs(function.id(), AttrPlace::Function);
        !function.attributes(attributes).any(|attribute| {
            let Attribute::String(key, _) = attribute else { return false };
            let key = function.bytes(key);
            key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(function.global_name(callee))
        })
    }

    fn pair(&mut self, inst: InstRef<'_>, routine: Routine) -> bool {
        let is_address = |operand| {
            let is_converted = |op| matches!(op, Op::Cast(CastOp::PtrToInt, to) if to.is_int());
            self.function.type_of(operand).is_pointer()
                || self.function.definition(operand).is_some_and(|operand| is_converted(operand.op()))
        };
        let is_pair = inst.operands().all(is_address) && !is_exempt(inst);
        if is_pair {
            self.scratch.calls.push((inst.id(), Call::Before(routine)));
        }
        is_pair
    }
}

#[inline(always)]
fn is_exempt(inst: InstRef<'_>) -> bool {
    inst.attachments() != Attachments::EMPTY && inst.attachment(AttachmentKind::NOSANITIZE).is_some()
}

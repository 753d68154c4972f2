//! The check of one access.

use super::Rewriter;
use crate::ir::{Align, Arch, IntPredicate, Node, Position, Size, Snippet};
use crate::passes::asan::plan::Check;
use crate::passes::asan::runtime::{Direction, Routine, Width};
use crate::{Block, Inst, Intrinsic, Type, Value};

/// What a check is of.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub pointer: Value,
    pub ty: Type,
    pub direction: Direction,
    pub width: Width,
    pub align: Option<Align>,
    /// What a report names.
    pub location: Option<Node>,
}

/// One look at the shadow.
#[derive(Clone, Copy)]
struct Probe {
    pointer: Value,
    /// It covers two to this power of bytes.
    log2: u8,
    align: Option<Align>,
    /// The size of the access, if the probe is of one end of it.
    size: Option<Value>,
}

/// For an inline check: that of the instruction after it; that or else line zero; that without its atom; and the one
/// that a report names.
type Locations = [Option<Node>; 4];

/// The inline checks that have come up often, by [`kind`](Self::kind).
pub(super) struct Snippets {
    made: [Option<Box<Snippet<4>>>; Self::KINDS],
    uses: [u8; Self::KINDS],
}

impl Default for Snippets {
    fn default() -> Self {
        Self { made: [const { None }; Self::KINDS], uses: [0; Self::KINDS] }
    }
}

impl Snippets {
    const ALIGNMENTS: usize = 4;
    const KINDS: usize = Routine::ACCESS_KINDS * Self::ALIGNMENTS;
    /// Making a snippet costs about as much as building this many checks.
    const WORTH_IT: u8 = 6;

    #[inline]
    fn kind(access: &Access, shadow_align: Align) -> Option<usize> {
        let align = Some(usize::from(shadow_align.log2())).filter(|&log2| log2 < Self::ALIGNMENTS)?;
        Some(Routine::access_kind(access.direction, access.width) * Self::ALIGNMENTS + align)
    }
}

impl Rewriter<'_, '_> {
    /// Each block is split from its end backwards, so that only its last split moves the edges to its successors.
    pub(super) fn check_accesses(&mut self, mut checks: &[Check]) {
        while let [first, later @ ..] = checks {
            let block_of = |check: &Check| self.b.view().inst(check.inst).block();
            let block = block_of(first);
            let (in_block, rest) = checks.split_at(1 + later.iter().take_while(|it| block_of(it) == block).count());
            for of_inst in in_block.chunk_by(|a, b| a.inst == b.inst).rev() {
                for &Check { inst, ty, operand, direction, width, align } in of_inst {
                    let view = self.b.view().inst(inst);
                    let (pointer, location) = (view.operand(operand as usize), view.location());
                    self.check(inst, &Access { pointer, ty, direction, width, align, location });
                }
            }
            checks = rest;
        }
    }

    #[inline]
    pub(super) fn check(&mut self, before: Inst, access: &Access) {
        match access.width {
            Width::Regular(log2) => {
                self.probe(before, access, Probe { pointer: access.pointer, log2, align: access.align, size: None })
            }
            Width::Odd => self.check_both_ends(before, access),
        }
    }

    fn check_both_ends(&mut self, before: Inst, access: &Access) {
        self.go_before_with_location(before);
        let bytes = self.b.store_size(access.ty);
        let bits = self.b.type_size(self.word, Size { min: bytes.min.wrapping_mul(8), ..bytes });
        let size = self.b.lshr(bits, 3);
        let address = self.address(access.pointer);
        if self.by_calls {
            return self.call_about(Routine::Check(access.direction, Width::Odd), address, Some(size));
        }
        let last_offset = self.b.sub(size, 1);
        let (last, ty) = (self.b.add(address, last_offset), self.b.type_of(access.pointer));
        for pointer in [access.pointer, self.b.inttoptr(last, ty)] {
            self.probe(before, access, Probe { pointer, log2: 0, align: None, size: Some(size) });
        }
    }

    fn probe(&mut self, mut before: Inst, access: &Access, probe: Probe) {
        let arch = self.context.target.arch;
        if arch.is_amdgpu() {
            let space = self.b.type_of(probe.pointer).address_space().unwrap_or_default();
            if !self.context.target.has_shadow(space) {
                return;
            }
            if space.get() == 0 {
                before = self.if_global_memory(before, probe.pointer);
            }
        }
        if self.by_calls {
            self.probe_by_call(before, access, probe);
        } else if arch == Arch::AmdGcn {
            self.probe_in_step(before, access, probe);
        } else {
            self.probe_inline(before, access, probe);
        }
    }

    #[inline]
    fn probe_inline(&mut self, before: Inst, access: &Access, probe: Probe) {
        let own = self.location_of(before);
        let locations = [own, self.or_line_zero(own), self.without_atom(own), self.or_line_zero(access.location)];
        // What a snippet cannot do is fold, and name the funclet of its call.
        let is_usual = !probe.pointer.is_constant() && !self.has_funclets && self.b.type_of(probe.pointer) == Type::PTR;
        let Some(kind) = Snippets::kind(access, self.shadow_align(probe)).filter(|_| is_usual) else {
            return self.build_probe_before(before, access, probe, locations);
        };
        let loaded_shadow = self.shadow.filter(|shadow| !shadow.is_constant());
        let (mut args, mut count) = ([probe.pointer; 3], 1);
        for arg in [probe.size, loaded_shadow].into_iter().flatten() {
            args[count] = arg;
            count += 1;
        }
        if self.scratch.snippets.made[kind].is_none() {
            self.scratch.snippets.uses[kind] += 1;
            if self.scratch.snippets.uses[kind] < Snippets::WORTH_IT {
                return self.build_probe_before(before, access, probe, locations);
            }
            self.scratch.snippets.made[kind] = Some(self.record_probe(access, probe, count));
        }
        if let Some(snippet) = &self.scratch.snippets.made[kind] {
            self.b.insert_snippet(Position::Before(before), snippet, &args[..count], locations);
        }
    }

    /// The parameters are the pointer, any size, and the shadow's offset if that is no constant.
    #[cold]
    fn record_probe(&mut self, access: &Access, probe: Probe, param_count: usize) -> Box<Snippet<4>> {
        self.record(&[Type::PTR, self.word, self.word][..param_count], |this, locations| {
            let (tail, b) = (this.b.add_block(), &this.b);
            let probe = Probe { pointer: b.arg(0), size: probe.size.map(|_| b.arg(1)), ..probe };
            this.shadow = this.shadow.map(|shadow| if shadow.is_constant() { shadow } else { b.arg(param_count - 1) });
            this.build_probe(tail, access, probe, locations);
        })
    }

    #[inline(never)]
    fn build_probe_before(&mut self, before: Inst, access: &Access, probe: Probe, locations: Locations) {
        let tail = self.cut(before);
        self.build_probe(tail, access, probe, locations);
    }

    /// Ends the current block with the test, which goes on to `tail`.
    fn build_probe(
        &mut self,
        tail: Block,
        access: &Access,
        probe: Probe,
        [location, known, quiet, reported]: Locations,
    ) {
        let (head, recovers) = (self.b.current_block(), self.context.options.recover);
        self.b.set_current_location(known);
        let (address, shadow, is_poisoned) = self.load_shadow(probe);
        let mut block = self.b.add_block_after(head);
        self.b.set_current_location(quiet);
        let branch = self.b.cond_br(is_poisoned, block, tail);
        let (mut onward, mut end_location) = (tail, location);
        if self.context.has_slow_path(probe.log2) {
            self.mark_unlikely(branch);
            self.b.switch_to(block);
            self.b.set_current_location(location);
            let is_beyond = self.reaches_poison(address, shadow, probe.log2);
            block = self.b.add_block_after(block);
            if recovers {
                onward = self.b.add_block_after(block);
                self.b.set_current_location(quiet);
                self.b.cond_br(is_beyond, block, onward);
                self.b.switch_to(onward);
                self.b.set_current_location(location);
                self.b.br(tail);
            } else {
                self.b.cond_br(is_beyond, block, tail);
                end_location = None;
            }
        }
        self.b.switch_to(block);
        self.report(access, address, probe, reported);
        self.b.set_current_location(end_location);
        if recovers {
            self.b.br(onward);
        } else {
            self.b.unreachable();
        }
    }

    #[inline]
    fn shadow_align(&self, probe: Probe) -> Align {
        Align::new(1 << probe.align.map_or(0, Align::log2).saturating_sub(self.context.target.granule.log2()))
    }

    /// The address, its shadow, and whether that is other than zero.
    fn load_shadow(&mut self, probe: Probe) -> (Value, Value, Value) {
        let scale = self.context.target.granule.log2();
        let ty = if probe.log2 > scale { Type::I16 } else { Type::I8 };
        let align = self.shadow_align(probe);
        let address = self.address(probe.pointer);
        let shadow_address = self.shadow_of(address);
        let shadow_pointer = self.b.inttoptr(shadow_address, Type::pointer(self.context.options.shadow_space));
        let (shadow, zero) = (self.b.load_with(ty, shadow_pointer, align), self.b.const_int(ty, 0));
        (address, shadow, self.b.icmp(IntPredicate::Ne, shadow, zero))
    }

    /// A shadow byte that is not zero is the count of valid bytes in its granule, or negative for none.
    fn reaches_poison(&mut self, address: Value, shadow: Value, log2: u8) -> Value {
        let mask = self.number(self.context.target.granule.bytes() - 1);
        let first = self.b.and(address, mask);
        let last = if log2 == 0 { first } else { self.add(first, (1 << log2) - 1) };
        let ty = self.b.type_of(shadow);
        let last = self.b.trunc(last, ty);
        self.b.icmp(IntPredicate::Sge, last, shadow)
    }

    fn report(&mut self, access: &Access, address: Value, probe: Probe, location: Option<Node>) {
        self.b.set_current_location(location);
        self.call_about(Routine::Report(access.direction, access.width), address, probe.size);
    }

    fn call_about(&mut self, routine: Routine, address: Value, size: Option<Value>) {
        match (size, self.context.options.experiment) {
            (None, 0) => self.call(routine, &[address]),
            (Some(size), 0) => self.call(routine, &[address, size]),
            (_, experiment) => {
                let experiment = self.b.const_int(Type::I32, experiment.into());
                let args: smallvec::SmallVec<[Value; 3]> =
                    [address].into_iter().chain(size).chain([experiment]).collect();
                self.call(routine, &args)
            }
        };
    }

    fn probe_by_call(&mut self, before: Inst, access: &Access, probe: Probe) {
        self.go_before_with_location(before);
        if self.context.options.optimize_callbacks {
            let is_write = access.direction == Direction::Write;
            let info = i64::from(self.context.options.kernel) | i64::from(probe.log2) << 1 | i64::from(is_write) << 5;
            let args = [self.in_default_space(probe.pointer), self.b.const_int(Type::I32, info)];
            self.b.intrinsic(Intrinsic::ASAN_CHECK_MEMACCESS, args);
        } else {
            let address = self.address(probe.pointer);
            self.call_about(Routine::Check(access.direction, access.width), address, None);
        }
    }

    /// A flat pointer of AMDGPU may point into memory that has no shadow. Returns the place where it does not.
    fn if_global_memory(&mut self, before: Inst, pointer: Value) -> Inst {
        self.b.position_before(before);
        let [is_shared, is_private] =
            ["llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"].map(|name| self.call_amdgcn(name, &[], &[pointer]));
        let is_either = self.b.or(is_shared, is_private);
        let is_global = self.b.not(is_either);
        self.if_then(is_global, before).then_end
    }

    /// The threads of a wavefront take branches together, so the test has none, and all enter the report's block.
    fn probe_in_step(&mut self, before: Inst, access: &Access, probe: Probe) {
        self.go_before_with_location(before);
        let (address, shadow, mut is_bad) = self.load_shadow(probe);
        if self.context.has_slow_path(probe.log2) {
            let is_beyond = self.reaches_poison(address, shadow, probe.log2);
            is_bad = self.b.and(is_bad, is_beyond);
        }
        let recovers = self.context.options.recover;
        let mut enters = is_bad;
        if !recovers {
            let votes = self.call_amdgcn("llvm.amdgcn.ballot", &[Type::I64], &[is_bad]);
            enters = self.b.is_not_null(votes);
        }
        let split = self.if_then(enters, before);
        self.mark_unlikely(split.branch);
        if !recovers {
            self.if_then(is_bad, split.then_end);
            let end = self.call_amdgcn("llvm.amdgcn.unreachable", &[], &[]);
            self.b.position_before(end.as_inst().expect("a call does not fold"));
        }
        let location = self.or_line_zero(access.location);
        self.report(access, address, probe, location);
    }

    fn call_amdgcn(&mut self, name: &str, overloads: &[Type], args: &[Value]) -> Value {
        self.b.overloaded_intrinsic(Intrinsic::from_name(name).expect("LLVM 22 has it"), overloads, args)
    }
}

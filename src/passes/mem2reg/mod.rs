//! `mem2reg`: stack slots that are only loaded and stored become values and phis.
//!
//! One scan finds the slots' accesses, `ssa` finds what each load reads, and one sweep rewrites the body. None of it
//! needs use lists.

mod debug;
mod promotable;
mod ssa;

use std::ops::Range;

use promotable::Touch;
pub use promotable::is_promotable;
pub(super) use promotable::is_promotable_use;

use super::{Outcome, Params, Pass, PassError, PipelineError};
use crate::ir::{AttrKind, AttrPlace, BundleShape, CallInfo, Flags, FunctionMut, FunctionRef, InstRef, Op, Position};
use crate::{Block, Inst, Intrinsic, Module, Type, Value};

/// Promotes the [promotable](is_promotable) `alloca`s of entry blocks to values, and keeps variables' debug
/// information.
#[doc(alias = "PromotePass", alias = "PromoteMemToReg")]
#[derive(Default)]
pub struct Mem2Reg {
    include_optnone: bool,
    slots: Vec<Slot>,
    /// By [`Inst::index`]: a slot's place in `slots`.
    slot_numbers: Vec<Option<u32>>,
    /// By slot, then in the order of `Ssa::blocks`, or of the function if only its entry has stores.
    accesses: Vec<Access>,
    unsorted: Vec<Access>,
    /// By [`Block::index`]: its part of `unsorted`.
    block_accesses: Vec<Range<usize>>,
    ssa: ssa::Ssa,
    variables: debug::Variables,
    operands: Vec<Value>,
    name: Vec<u8>,
}

struct Slot {
    alloca: Inst,
    ty: Type,
    promotable: bool,
    /// While scanning, how many accesses it has; then where they end.
    end: usize,
    is_stored: bool,
}

#[derive(Clone, Copy)]
struct Access {
    slot: u32,
    touch: Touch,
    inst: Inst,
    block: Block,
}

impl Mem2Reg {
    pub(super) fn from_params(params: &mut Params<'_>) -> Result<Self, PipelineError> {
        Ok(Self { include_optnone: params.flag("optnone").unwrap_or(false), ..Self::default() })
    }

    /// Promotes the slots of one valid function, even an `optnone` one, and returns how many there were.
    ///
    /// Its memory is reused by the next call.
    pub fn run_on(&mut self, function: &mut FunctionMut<'_>) -> usize {
        let mut promoted = 0;
        while self.find_slots(function.view())
            && let count @ 1.. = self.scan(function.view())
        {
            promoted += count;
            self.find_values(function);
            if !self.promote(function) {
                break;
            }
        }
        promoted
    }

    /// Finds the slots of the entry block, and returns whether one of them may be promotable.
    ///
    /// In optimised code none is, and a quick sweep shows that. The first load is a sign of other code, and ends it.
    fn find_slots(&mut self, function: FunctionRef<'_>) -> bool {
        let Self { slots, slot_numbers, .. } = self;
        slots.drain(..).for_each(|slot| slot_numbers[slot.alloca.index()] = None);
        let Some(entry) = function.entry() else { return false };
        let (mut least, mut bound) = (usize::MAX, 0);
        for inst in function.insts(entry) {
            if let Op::Alloca(alloca) = inst.op() {
                let index = inst.id().index();
                (least, bound) = (least.min(index), bound.max(index + 1));
                slots.push(Slot { alloca: inst.id(), ty: alloca.ty, promotable: true, end: 0, is_stored: false });
            }
        }
        let mut count = slots.len();
        if count == 0 {
            return false;
        }
        slot_numbers.resize(slot_numbers.len().max(bound), None);
        slots.iter().zip(0..).for_each(|(slot, number)| slot_numbers[slot.alloca.index()] = Some(number));
        for inst in function.users_in(least..bound) {
            let mut is_load = false;
            for_each_touch(inst, slots, slot_numbers, |_, _, touch| {
                count -= usize::from(touch.is_none());
                is_load = touch == Some(Touch::Load);
            });
            if is_load || count == 0 {
                break;
            }
        }
        count > 0
    }

    /// Finds the slots' accesses, and returns how many slots are promotable.
    fn scan(&mut self, function: FunctionRef<'_>) -> usize {
        let Self { slots, slot_numbers, unsorted, block_accesses, variables, .. } = self;
        unsorted.clear();
        block_accesses.resize(block_accesses.len().max(function.block_bound()), 0..0);
        let mut count = slots.iter().filter(|slot| slot.promotable).count();
        for block in function.blocks() {
            let start = unsorted.len();
            for inst in function.insts(block) {
                for_each_touch(inst, slots, slot_numbers, |number, slot, touch| {
                    let Some(touch) = touch else {
                        (slot.end, count) = (0, count - 1);
                        return;
                    };
                    unsorted.push(Access { slot: number, touch, inst: inst.id(), block });
                    slot.end += 1;
                    slot.is_stored |= touch == Touch::Store;
                });
            }
            if count == 0 {
                return 0;
            }
            block_accesses[block.index()] = start..unsorted.len();
        }
        variables.note_records(function, |value| promoted_number(slots, slot_numbers, value));
        count
    }

    /// Sorts the accesses, and has `ssa` find what each load reads.
    fn find_values(&mut self, function: &mut FunctionMut<'_>) {
        let Self { slots, accesses, unsorted, block_accesses, ssa, .. } = self;
        let entry = function.view().entry().expect("it has slots");
        let is_promoted_store =
            |access: &Access| access.touch == Touch::Store && slots[access.slot as usize].promotable;
        let needs_graph = unsorted[block_accesses[entry.index()].end..].iter().any(is_promoted_store);

        let total = slots.iter_mut().fold(0, |start, slot| start + std::mem::replace(&mut slot.end, start));
        accesses.clear();
        accesses.extend_from_slice(&unsorted[..total]);
        let mut place = |access: &Access| {
            if let Slot { promotable: true, end, .. } = &mut slots[access.slot as usize] {
                accesses[*end] = *access;
                *end += 1;
            }
        };
        ssa.begin(function.view());
        if needs_graph {
            ssa.compute_graph(function.view());
            ssa.blocks().for_each(|block| unsorted[block_accesses[block.index()].clone()].iter().for_each(&mut place));
        } else {
            unsorted.iter().for_each(place);
        }
        for (number, slot, accesses) in Self::promotable(slots, accesses) {
            if needs_graph {
                ssa.add_slot(function, number, slot, accesses);
            } else {
                ssa.add_slot_set_on_entry(function, slot, accesses);
            }
        }
        ssa.simplify(function);
    }

    /// Each promotable slot with its number and its accesses.
    fn promotable<'a>(
        slots: &'a [Slot],
        accesses: &'a [Access],
    ) -> impl Iterator<Item = (u32, &'a Slot, &'a [Access])> {
        let starts = [0].into_iter().chain(slots.iter().map(|slot| slot.end));
        let all = slots.iter().zip(starts).zip(0..);
        all.filter(|((slot, _), _)| slot.promotable)
            .map(|((slot, start), number)| (number, slot, &accesses[start..slot.end]))
    }

    /// Returns whether one of the slots held the address of another, which may be promotable now.
    fn promote(&mut self, function: &mut FunctionMut<'_>) -> bool {
        // The phis take the room that this leaves.
        let held_a_slot = self.erase_all_but_loads(function);
        self.add_phis(function);
        let Self { slots, accesses, ssa, variables, .. } = self;
        variables.describe_joins(function, ssa);

        let promoted = || slots.iter().filter(|slot| slot.promotable).map(|slot| slot.alloca);
        let poison = function.const_poison(Type::PTR);
        for alloca in promoted() {
            let address = function.type_of(alloca);
            ssa.set_replacement(alloca, if address == Type::PTR { poison } else { function.const_poison(address) });
        }
        accesses.retain(|access| access.touch == Touch::Load);
        let going = || accesses.iter().map(|load| load.inst).chain(promoted());
        function.replace_results(going().map(|old| (old, ssa.replacement(old))));
        going().for_each(|inst| function.erase_unchecked(inst));
        held_a_slot
    }

    /// Returns whether one of the stores was of a slot's address.
    fn erase_all_but_loads(&mut self, function: &mut FunctionMut<'_>) -> bool {
        let Self { slots, slot_numbers, accesses, variables, .. } = self;
        variables.describe_stores(function, slots, accesses);
        let mut held_a_slot = false;
        for &Access { touch, inst, .. } in accesses.iter() {
            match touch {
                Touch::Load => {}
                Touch::Store => {
                    held_a_slot |= slot_number(slot_numbers, function.view().inst(inst).operand(0)).is_some();
                    function.erase_unchecked(inst);
                }
                Touch::Remark => {
                    withdraw_remark(function, inst, |value| promoted_number(slots, slot_numbers, value).is_some());
                }
            }
        }
        held_a_slot
    }

    fn add_phis(&mut self, function: &mut FunctionMut<'_>) {
        let Self { slots, ssa, operands, name, .. } = self;
        // Last to first, since each goes to the start of its block.
        for phi in ssa.phi_numbers().rev() {
            let Some((number, block)) = ssa.needed_phi(phi) else { continue };
            let slot = &slots[number as usize];
            operands.clear();
            operands.extend(ssa.predecessors(block).iter().flat_map(|&source| [Value::NULL, source.into()]));
            let inst =
                function.insert_unchecked(Position::Start(block), Op::Phi(slot.ty), Flags::empty(), slot.ty, operands);
            ssa.set_phi_inst(phi, inst);
            if let stem @ [_, ..] = function.view().name(slot.alloca) {
                stem.clone_into(name);
                name.push(b'.');
                name.extend_from_slice(itoa::Buffer::new().format(ssa.phi_version(phi)).as_bytes());
                function.set_name(inst, &name);
            }
        }
        ssa.fill_phis(function);
    }
}

/// Shows `visit` each operand that is a slot still in the running. `None` means that it has just been ruled out.
#[inline(always)]
fn for_each_touch(
    inst: InstRef<'_>,
    slots: &mut [Slot],
    slot_numbers: &[Option<u32>],
    mut visit: impl FnMut(u32, &mut Slot, Option<Touch>),
) {
    for (index, operand) in inst.operands().enumerate() {
        if let Some(number) = slot_number(slot_numbers, operand)
            && let slot @ Slot { promotable: true, .. } = &mut slots[number as usize]
        {
            let touch = promotable::touch(inst, index, slot.ty);
            slot.promotable = touch.is_some();
            visit(number, slot, touch);
        }
    }
}

#[inline]
fn slot_number(slot_numbers: &[Option<u32>], value: Value) -> Option<u32> {
    *slot_numbers.get(value.as_inst()?.index())?
}

#[inline]
fn promoted_number(slots: &[Slot], slot_numbers: &[Option<u32>], value: Value) -> Option<u32> {
    slot_number(slot_numbers, value).filter(|&number| slots[number as usize].promotable)
}

/// Erases a [`Touch::Remark`]; of an assumption, only the bundles that hold an address which is going away.
fn withdraw_remark(function: &mut FunctionMut<'_>, remark: Inst, is_going: impl Fn(Value) -> bool) {
    let view = function.view();
    if !view.contains(remark) {
        return;
    }
    match view.inst(remark).intrinsic() {
        Some(Intrinsic::ASSUME) => drop_bundles(function, remark, is_going),
        Some(_) => function.erase_unchecked(remark),
        None => {
            while let Some(user) = { function.view().uses(remark).next() }.map(|used| used.user) {
                match function.view().inst(user).intrinsic() {
                    Some(Intrinsic::ASSUME) => drop_bundles(function, user, |value| value == remark.into()),
                    _ => function.erase_unchecked(user),
                }
            }
            function.erase(remark).expect("its users are gone");
        }
    }
}

fn drop_bundles(function: &mut FunctionMut<'_>, call: Inst, is_going: impl Fn(Value) -> bool) {
    let view = function.view().inst(call);
    let (op, Some(CallInfo { ty, attributes, convention, .. })) = (view.op(), view.call_info()) else { return };
    let mut operands: Vec<Value> = view.operands().take(1 + view.args().len()).collect();
    let mut bundles = Vec::new();
    for bundle in view.bundles().filter(|bundle| !bundle.operands.clone().any(&is_going)) {
        bundles.push(BundleShape { tag: bundle.tag, len: bundle.operands.len() as u32 });
        operands.extend(bundle.operands);
    }
    let site = function.call_site(CallInfo { ty, attributes, convention, bundles: &bundles });
    function.rewrite_unchecked(call, op.with_call_site(site), Flags::empty(), Type::VOID, &operands);
}

impl Pass for Mem2Reg {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        let include_optnone = self.include_optnone;
        let skipped = module.for_each_body_with(Self::default, |scratch, mut function| {
            let attributes = function.function_attrs(function.view().id(), AttrPlace::Function);
            let skip = !include_optnone && function.has_attr(attributes, AttrKind::OptimizeNone);
            if !skip {
                scratch.run_on(&mut function);
            }
            skip
        });
        let mut outcome = Outcome::default();
        if !skipped.is_empty() && skipped.iter().all(|&skip| skip) {
            outcome.warnings.push("every function is optnone, so none was changed; use mem2reg<optnone>".into());
        }
        Ok(outcome)
    }
}

impl std::fmt::Debug for Mem2Reg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mem2Reg").field("include_optnone", &self.include_optnone).finish_non_exhaustive()
    }
}

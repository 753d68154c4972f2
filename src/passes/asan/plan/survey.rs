//! One walk over a body for all that concerns its stack: the slots, their markers, and the ways out.

use crate::ir::{Alloca, CallSite, Constant, FunctionRef, InstRef, Op, Os, TailCall};
use crate::passes::asan::Context;
use crate::passes::asan::calls::{SiteTraits, Traits};
use crate::passes::{is_promotable, is_promotable_use};
use crate::{Block, Inst, Intrinsic, Value};

/// An `alloca`.
pub(super) struct Slot {
    pub inst: Inst,
    pub alloca: Alloca,
    /// In bytes, if that is a constant.
    pub size: Option<u64>,
    /// Whether it is allocated once, with a constant count, in the entry block.
    pub is_static: bool,
    /// Whether a bug can reach it, so that its accesses need checks and it needs redzones.
    pub interesting: bool,
    /// As `interesting`, but for its being empty.
    pub exposed: bool,
    /// Whether it is itself the address of an access.
    pub accessed: bool,
    promotable: bool,
}

pub(super) struct Marker {
    pub inst: Inst,
    pub block: Block,
    pub slot: usize,
    pub starts: bool,
}

/// What an instruction's result has to do with a slot.
#[derive(Clone, Copy)]
enum Address {
    Unrelated,
    Of(u32),
    /// A cast of it or an offset into it.
    DerivedFrom(u32),
}

/// All lists are in the order of the body, and include what is unreachable.
#[derive(Default)]
pub(super) struct Survey {
    pub slots: Vec<Slot>,
    pub markers: Vec<Marker>,
    /// Where the frame must be gone.
    pub exits: Vec<Inst>,
    pub stack_restores: Vec<Inst>,
    pub local_escape: Option<Inst>,
    /// The calls that make convergence tokens.
    pub convergence_controls: Vec<Inst>,
    /// Calls that do not let the frame move: of inline assembly, or of what returns twice.
    pub pinning_calls: Vec<Inst>,
    /// It holds for all functions.
    pub sites: SiteTraits,
    /// By [`Inst::index`]. Empty until there is a slot.
    addresses: Vec<Address>,
    derived: Vec<(u32, Inst)>,
    /// Markers and operands that name a slot which may not have been met yet.
    early_markers: Vec<(Inst, bool)>,
    taken_by_others: Vec<Value>,
}

impl Survey {
    #[inline]
    pub fn slot_of(&self, address: Value) -> Option<usize> {
        if let Address::Of(slot) = *self.addresses.get(address.as_inst()?.index())? {
            Some(slot as usize)
        } else {
            None
        }
    }

    pub fn take(&mut self, context: &Context<'_>, function: FunctionRef<'_>) {
        self.clear();
        let mut still_promotable = 0;
        for block in function.blocks() {
            for inst in function.insts(block) {
                if still_promotable > 0 {
                    still_promotable -= self.note_uses(inst);
                }
                match inst.op() {
                    Op::Alloca(alloca) => {
                        self.add_slot(inst, alloca, Some(block) == function.entry());
                        still_promotable += 1;
                    }
                    Op::Call(site, _) => self.note_call(context, inst, site),
                    Op::Ret => self.exits.push(last_chance(inst)),
                    Op::Resume | Op::CleanupRet => self.exits.push(inst.id()),
                    Op::CatchPad if context.target.os == Os::Windows => self.taken_by_others.extend(inst.operands()),
                    _ => {}
                }
            }
        }
        self.settle(context, function);
    }

    fn clear(&mut self) {
        let Self {
            slots,
            markers,
            exits,
            stack_restores,
            local_escape,
            convergence_controls,
            pinning_calls,
            sites: _,
            addresses,
            derived,
            early_markers,
            taken_by_others,
        } = self;
        slots.clear();
        markers.clear();
        exits.clear();
        stack_restores.clear();
        *local_escape = None;
        convergence_controls.clear();
        pinning_calls.clear();
        addresses.clear();
        derived.clear();
        early_markers.clear();
        taken_by_others.clear();
    }

    fn add_slot(&mut self, inst: InstRef<'_>, alloca: Alloca, in_entry: bool) {
        let function = inst.function();
        let count = function.as_u64(inst.operand(0));
        let size = count.zip(function.alloc_size(alloca.ty).fixed()).map(|(count, each)| count.saturating_mul(each));
        self.addresses.resize(function.inst_bound(), Address::Unrelated);
        self.addresses[inst.id().index()] = Address::Of(self.slots.len() as u32);
        self.slots.push(Slot {
            inst: inst.id(),
            alloca,
            size,
            is_static: in_entry && count.is_some() && !alloca.inalloca,
            interesting: false,
            exposed: !alloca.inalloca && !alloca.swifterror,
            accessed: false,
            promotable: true,
        });
    }

    /// Returns how many slots the instruction shows not to be promotable.
    #[inline]
    fn note_uses(&mut self, user: InstRef<'_>) -> usize {
        let mut settled = 0;
        for (index, operand) in user.operands().enumerate() {
            let address = operand.as_inst().map_or(Address::Unrelated, |inst| self.addresses[inst.index()]);
            let (Address::Of(number) | Address::DerivedFrom(number)) = address else { continue };
            let slot = &mut self.slots[number as usize];
            if !slot.promotable {
                continue;
            }
            slot.promotable = match (address, user.op()) {
                // Whether these count depends on their own users. Most have one that settles it without use lists.
                (Address::Of(_), Op::Gep(_) | Op::Cast(..)) => {
                    self.addresses[user.id().index()] = Address::DerivedFrom(number);
                    self.derived.push((number, user.id()));
                    true
                }
                (Address::Of(_), _) => is_promotable_use(user, index, slot.alloca.ty),
                _ => matches!(
                    user.intrinsic(),
                    Some(Intrinsic::ASSUME | Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END)
                ),
            };
            settled += usize::from(!slot.promotable);
        }
        settled
    }

    fn note_call(&mut self, context: &Context<'_>, call: InstRef<'_>, site: CallSite) {
        match call.function().intrinsic_of(call.operand(0)) {
            Some(Intrinsic::LIFETIME_START) => self.early_markers.push((call.id(), true)),
            Some(Intrinsic::LIFETIME_END) => self.early_markers.push((call.id(), false)),
            Some(Intrinsic::STACKRESTORE) => self.stack_restores.push(call.id()),
            Some(Intrinsic::LOCALESCAPE) => {
                self.local_escape = Some(call.id());
                call.args().for_each(|arg| self.leave_slot_behind(call.function(), arg));
            }
            Some(Intrinsic::GCROOT) => self.leave_slot_behind(call.function(), call.operand(1)),
            Some(Intrinsic::STACKPROTECTOR) => self.leave_slot_behind(call.function(), call.operand(2)),
            Some(
                Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY
                | Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR
                | Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP,
            ) => self.convergence_controls.push(call.id()),
            Some(_) => {}
            None => {
                if is_inline_asm(call) || self.sites.of(&context.callees, call, site).contains(Traits::RETURNS_TWICE) {
                    self.pinning_calls.push(call.id());
                }
            }
        }
    }

    /// For an intrinsic that needs the `alloca` itself, perhaps behind casts.
    #[cold]
    fn leave_slot_behind(&mut self, function: FunctionRef<'_>, address: Value) {
        let source = |&address: &Value| {
            let inst = function.definition(address)?;
            matches!(inst.op(), Op::Gep(_) | Op::Cast(..)).then(|| inst.operand(0))
        };
        let chain = std::iter::successors(Some(address), source).take(crate::ir::limits::NESTING.into());
        self.taken_by_others.extend(chain.last());
    }

    /// Decides what the walk left open.
    fn settle(&mut self, context: &Context<'_>, function: FunctionRef<'_>) {
        for &(slot, user) in &self.derived {
            let slot = &mut self.slots[slot as usize];
            slot.promotable = slot.promotable && is_promotable_use(function.inst(user), 0, slot.alloca.ty);
        }
        for index in 0..self.taken_by_others.len() {
            if let Some(slot) = self.slot_of(self.taken_by_others[index]) {
                self.slots[slot].exposed = false;
            }
        }
        for slot in &mut self.slots {
            // Only the entry block is sure to stand before all uses.
            let met_every_use = || slot.is_static || Some(function.inst(slot.inst).block()) == function.entry();
            let promotable = slot.promotable && (met_every_use() || is_promotable(function, slot.inst));
            slot.exposed &= !(promotable && context.options.skip_promotable);
            slot.interesting = slot.exposed && !(slot.is_static && slot.size == Some(0));
        }
        for index in 0..self.early_markers.len() {
            let (inst, starts) = self.early_markers[index];
            let call = function.inst(inst);
            if let Some(slot) = self.slot_of(call.operand(1)).filter(|&slot| self.slots[slot].exposed) {
                self.markers.push(Marker { inst, block: call.block(), slot, starts });
            }
        }
    }
}

pub(super) fn is_inline_asm(call: InstRef<'_>) -> bool {
    let callee = call.operand(0);
    callee.as_global().is_none() && matches!(call.function().constant(callee), Some(Constant::InlineAsm(_)))
}

/// The last instruction that code can be put before on the way to a `ret`: a `musttail` call, or else the `ret`.
pub(in crate::passes::asan) fn last_chance(ret: InstRef<'_>) -> Inst {
    let call = ret.previous().and_then(|last| if let Op::Cast(..) = last.op() { last.previous() } else { Some(last) });
    call.filter(|call| matches!(call.op(), Op::Call(_, Some(TailCall::MustTail)))).unwrap_or(ret).id()
}

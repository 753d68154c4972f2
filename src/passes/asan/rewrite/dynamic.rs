//! Redzones for slots that are allocated as the function runs.

use super::Rewriter;
use crate::ir::{Align, CastOp, IntPredicate, Op};
use crate::passes::asan::plan::{MarkerEdit, Stack};
use crate::passes::asan::runtime::Routine;
use crate::{Inst, Intrinsic, Type, Value};

/// The least size of each redzone, and what the runtime wants all of it aligned to.
const REDZONE: Align = Align::new(32);

impl Rewriter<'_, '_> {
    pub(super) fn protect_dynamic_slots(&mut self, stack: &Stack) {
        for (marker, edit) in &stack.markers {
            if let MarkerEdit::Call { starts, size } = *edit {
                self.b.position_before(*marker);
                let args = [self.address(self.b.view().inst(*marker).operand(1)), self.number(size)];
                self.call(if starts { Routine::UnpoisonStack } else { Routine::PoisonStack }, &args);
            }
        }
        // It holds the address of the latest slot, from which the runtime clears the shadow up to a given one.
        self.b.position_before(self.first_inst());
        let (latest, zero) = (self.alloca(self.word, None, REDZONE), self.number(0));
        self.b.store(zero, latest);
        for &slot in &stack.dynamic {
            self.add_redzones(slot, latest);
        }
        for &exit in &stack.exits {
            self.release_slots(exit, latest, latest);
        }
        for &restore in &stack.restores {
            self.release_slots(restore, latest, self.b.view().inst(restore).operand(1));
        }
    }

    fn add_redzones(&mut self, slot: Inst, latest: Value) {
        let view = self.b.view().inst(slot);
        let (Op::Alloca(old), count) = (view.op(), view.operand(0)) else { unreachable!("a slot is an alloca") };
        let align = old.align.max(REDZONE);
        let [zero, mask, unit, each, both_redzones] =
            [0, REDZONE.bytes() - 1, REDZONE.bytes(), self.b.alloc_size(old.ty).min, align.bytes() + REDZONE.bytes()]
                .map(|number| self.number(number));
        self.b.position_before(slot);
        let count = self.b.zext_or_trunc(count, self.word);
        let size = self.b.mul(count, each);
        let in_last_unit = self.b.and(size, mask);
        let missing = self.b.sub(unit, in_last_unit);
        let is_partial = self.b.icmp(IntPredicate::Ne, missing, unit);
        let padding = self.b.select(is_partial, missing, zero);
        let extra = self.b.add(both_redzones, padding);
        let total = self.b.add(size, extra);
        let whole = self.alloca(Type::I8, Some(total), align);
        let start = self.address(whole);
        let usable = self.add(start, align.bytes());
        self.call(Routine::PoisonAlloca, &[usable, size]);
        let start = self.address(whole);
        self.b.store(start, latest);
        self.turn_slot_into(slot, Op::Cast(CastOp::IntToPtr, Type::PTR), &[usable]);
    }

    /// Clears the shadow of all slots below `bottom`.
    fn release_slots(&mut self, before: Inst, latest: Value, bottom: Value) {
        self.b.position_before(before);
        let is_return = self.b.view().inst(before).op() == Op::Ret;
        if !is_return && self.context.options.llvm_exact {
            self.address(bottom);
        }
        let area_offset =
            (!is_return).then(|| self.b.overloaded_intrinsic(Intrinsic::GET_DYNAMIC_AREA_OFFSET, &[self.word], ()));
        let bottom = self.address(bottom);
        let bottom = area_offset.map_or(bottom, |offset| self.b.add(bottom, offset));
        let top = self.b.load(self.word, latest);
        self.call(Routine::UnpoisonAllocas, &[top, bottom]);
    }
}

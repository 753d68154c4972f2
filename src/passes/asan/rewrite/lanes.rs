//! Checks for each lane of a masked or predicated access.

use super::Rewriter;
use super::checks::Access;
use crate::ir::{BinaryOp, Flags, IntPredicate};
use crate::passes::asan::plan::{LaneCheck, Length};
use crate::{Inst, Intrinsic, Type, Value};

/// What the lanes of one access share.
struct Lanes<'a> {
    check: &'a LaneCheck,
    pointer: Value,
    mask: Value,
    stride: Option<Value>,
}

impl Rewriter<'_, '_> {
    pub(super) fn check_lanes(&mut self, check: &LaneCheck) {
        self.b.position_before(check.inst);
        let words = self.b.vector_type(self.word, check.lanes);
        let length = match check.length {
            Length::All => None,
            Length::AtMost(length) => Some(length),
            Length::OnesOf(mask) => {
                let ones = self.b.zext_or_trunc(mask, words);
                Some(self.b.intrinsic(Intrinsic::VECTOR_REDUCE_ADD, [ones]))
            }
        };
        if !check.needed {
            return;
        }
        let pointer = check.offsets.map_or(check.pointer, |mut offsets| {
            if self.b.scalar_type(self.b.type_of(offsets)).int_width() < self.word.int_width() {
                offsets = self.b.zext_or_trunc(offsets, words);
            }
            self.b.ptr_add(check.pointer, offsets)
        });
        let (before, count) = self.count_lanes(check, length);
        let bits = self.b.vector_type(Type::I1, check.lanes);
        let mask = check.mask.unwrap_or_else(|| self.b.const_int(bits, 1));
        let lanes =
            Lanes { check, pointer, mask, stride: check.stride.map(|stride| self.b.zext_or_trunc(stride, self.word)) };
        if check.is_unrolled() {
            for lane in 0..check.lanes.min {
                let lane = self.number(lane.into());
                self.check_lane(before, &lanes, lane);
            }
        } else {
            let (before, lane) = self.repeat(before, count);
            self.check_lane(before, &lanes, lane);
        }
    }

    /// How many lanes to look at, and the place where that is not zero.
    fn count_lanes(&mut self, check: &LaneCheck, length: Option<Value>) -> (Inst, Value) {
        let mut before = check.inst;
        let length = length.map(|length| {
            let has_lanes = self.b.is_not_null(length);
            before = self.if_then(has_lanes, before).then_end;
            self.b.zext_or_trunc(length, self.word)
        });
        let all = self.b.element_count(self.word, check.lanes);
        (before, length.map_or(all, |length| self.b.intrinsic(Intrinsic::UMIN, [length, all])))
    }

    /// Adds a loop from zero to `count`, which must not be zero. Returns the place in it and its counter.
    fn repeat(&mut self, before: Inst, count: Value) -> (Inst, Value) {
        let (location, exit) = (self.location_of(before), self.cut(before));
        let (head, location) = (self.b.current_block(), self.without_atom(location));
        let body = self.b.add_block_after(head);
        self.b.set_current_location(location);
        self.b.br(body);
        self.b.switch_to(body);
        let zero = self.number(0);
        let lane = self.b.phi(self.word, &[(zero, head)]);
        let next = self.b.binary_with(BinaryOp::Add, Flags::NUW | Flags::NSW, lane, 1);
        let is_done = self.b.icmp(IntPredicate::Eq, next, count);
        self.b.cond_br(is_done, exit, body);
        self.b.add_incoming(lane, next, body);
        (next.as_inst().expect("it is not constant"), lane)
    }

    fn check_lane(&mut self, mut before: Inst, lanes: &Lanes<'_>, lane: Value) {
        let &LaneCheck { inst, element, direction, width, align, .. } = lanes.check;
        self.b.position_before(before);
        match self.b.extract_element(lanes.mask, lane) {
            Value::FALSE => return,
            Value::TRUE => {}
            is_on => before = self.if_then(is_on, before).then_end,
        }
        let pointer = if self.b.type_of(lanes.pointer).is_vector() {
            self.b.extract_element(lanes.pointer, lane)
        } else if let Some(stride) = lanes.stride {
            let offset = self.b.mul(lane, stride);
            self.b.ptr_add(lanes.pointer, offset)
        } else {
            let (vector, zero) = (self.b.vector_type(element, lanes.check.lanes), self.number(0));
            self.b.gep(vector, lanes.pointer, [zero, lane])
        };
        self.check(before, &Access { pointer, ty: element, direction, width, align, location: self.location_of(inst) });
    }
}

//! Which slots are sure to be in scope at a point: those whose last marker on every path there is a start.

use super::survey::{Marker, Survey, is_inline_asm};
use crate::analysis::Cfg;
use crate::ir::FunctionRef;
use crate::passes::asan::Context;
use crate::{Block, Inst};

/// How many slots are followed from block to block, which keeps the work linear. Others are known within a block.
const FOLLOWED_SLOTS: usize = 2048;

#[derive(Clone, Copy)]
enum Knowledge {
    /// Nothing poisons it.
    AlwaysInScope,
    /// It has this bit in `maybe_ended`.
    Followed(usize),
    Unknown,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// By slot.
    knowledge: Vec<Knowledge>,
    /// By slot: the block of the last marker that the walk has passed, and whether that was a start.
    passed: Vec<Option<(Block, bool)>>,
    next_marker: usize,
    /// For each 64 followed slots and each block, those that may be out of scope where the block begins.
    maybe_ended: Vec<u64>,
    block_bound: usize,
    /// By block, for the 64 slots at hand: those that its markers leave started, and ended.
    effects: Vec<(u64, u64)>,
    pending: Vec<Block>,
    cfg: Cfg,
}

impl Scopes {
    pub fn compute(&mut self, context: &Context<'_>, function: FunctionRef<'_>, survey: &Survey) {
        let options = context.options;
        self.knowledge.clear();
        self.knowledge.resize(survey.slots.len(), Knowledge::AlwaysInScope);
        self.rewind();
        if !options.proves_stack_safety() || !options.use_after_scope {
            return;
        }
        // A second return from a call is an edge that the graph does not show.
        let limit = if survey.pinning_calls.iter().any(|&call| !is_inline_asm(function.inst(call))) {
            0
        } else {
            FOLLOWED_SLOTS
        };
        let mut followed = 0;
        for marker in survey.markers.iter().filter(|marker| survey.slots[marker.slot].interesting) {
            if let knowledge @ Knowledge::AlwaysInScope = &mut self.knowledge[marker.slot] {
                *knowledge = if followed < limit { Knowledge::Followed(followed) } else { Knowledge::Unknown };
                followed = limit.min(followed + 1);
            }
        }
        self.block_bound = function.block_bound();
        self.maybe_ended.clear();
        self.maybe_ended.resize(followed.div_ceil(64) * self.block_bound, 0);
        if followed > 0 {
            self.cfg.compute(function);
        }
        for word in 0..followed.div_ceil(64) {
            self.spread(word, &survey.markers);
        }
    }

    /// Carries "may be out of scope" forward, for 64 slots. A block is visited again only when it gains a bit.
    fn spread(&mut self, word: usize, markers: &[Marker]) {
        self.effects.clear();
        self.effects.resize(self.block_bound, (0, 0));
        for marker in markers {
            if let Knowledge::Followed(bit) = self.knowledge[marker.slot]
                && bit / 64 == word
            {
                let ((started, ended), bit) = (&mut self.effects[marker.block.index()], 1 << (bit % 64));
                (*started, *ended) =
                    if marker.starts { (*started | bit, *ended & !bit) } else { (*started, *ended | bit) };
            }
        }
        let maybe_ended = &mut self.maybe_ended[word * self.block_bound..][..self.block_bound];
        let order = self.cfg.reverse_post_order();
        maybe_ended[order[0].index()] = u64::MAX;
        let mut sweep = order.iter().copied();
        while let Some(block) = sweep.next().or_else(|| self.pending.pop()) {
            let (started, ended) = self.effects[block.index()];
            let at_end = maybe_ended[block.index()] & !started | ended;
            for &successor in self.cfg.successors(block) {
                if at_end & !maybe_ended[successor.index()] != 0 {
                    maybe_ended[successor.index()] |= at_end;
                    self.pending.push(successor);
                }
            }
        }
    }

    /// Begins the walk anew.
    pub fn rewind(&mut self) {
        self.passed.clear();
        self.passed.resize(self.knowledge.len(), None);
        self.next_marker = 0;
    }

    /// To be called for each call of the body, in order.
    #[inline]
    pub fn pass_call(&mut self, survey: &Survey, call: Inst) {
        if let Some(marker) = survey.markers.get(self.next_marker).filter(|marker| marker.inst == call) {
            self.passed[marker.slot] = Some((marker.block, marker.starts));
            self.next_marker += 1;
        }
    }

    /// To be called when the walk skips the rest of a block.
    pub fn leave_block(&mut self, survey: &Survey, block: Block) {
        self.next_marker +=
            survey.markers[self.next_marker..].iter().take_while(|marker| marker.block == block).count();
    }

    /// Whether the slot is sure to be in scope where the walk is, which is in `block`.
    pub fn is_in_scope(&self, slot: usize, block: Block) -> bool {
        match (self.knowledge[slot], self.passed[slot]) {
            (Knowledge::AlwaysInScope, _) => true,
            (_, Some((marker_block, started))) if marker_block == block => started,
            (Knowledge::Followed(bit), _) => {
                self.maybe_ended[bit / 64 * self.block_bound + block.index()] >> (bit % 64) & 1 == 0
            }
            (Knowledge::Unknown, _) => false,
        }
    }
}

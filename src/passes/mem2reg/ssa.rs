//! What each load of a slot reads, with the phis that takes.
//!
//! A phi may be needed on the iterated dominance frontier of the stores. It is made only when a load, or a phi that
//! was made, turns out to read it. That gives pruned form without computing liveness.

use std::ops::Range;

use super::{Access, Slot, Touch};
use crate::analysis::{Cfg, Dominators, IteratedFrontier};
use crate::ir::{Constant, FunctionMut, FunctionRef};
use crate::{Block, Inst, Value};

/// A place in `Ssa::phis`.
pub(super) type PhiNumber = u32;

/// What a slot holds somewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    /// It may itself be a load that is going away.
    Value(Value),
    Phi(PhiNumber),
}

struct Phi {
    slot: u32,
    /// How many phis the slot got before this one.
    version: u32,
    block: Block,
    /// In `Ssa::incoming`, in the order of the block's predecessors.
    incoming: Range<usize>,
    /// Its instruction, or what it was simplified to.
    becomes: Option<Held>,
}

/// A block that sets the current slot, by a store or because a phi may be needed there.
struct Definition {
    block: Block,
    subtree: Range<usize>,
    last_stored: Option<Value>,
    is_join: bool,
    phi: Option<PhiNumber>,
}

#[derive(Default)]
pub(super) struct Ssa {
    cfg: Cfg,
    dominators: Dominators,
    frontiers: IteratedFrontier,
    has_frontiers: bool,
    /// By [`Inst::index`]: what an instruction that is going away becomes.
    replacements: Vec<Option<Held>>,
    phis: Vec<Phi>,
    incoming: Vec<Held>,
    /// By [`Block::index`]: its place in reverse post-order.
    ranks: Vec<u32>,
    order: Vec<PhiNumber>,

    // These are for the current slot.
    definitions: Vec<Definition>,
    /// By [`Block::index`]: its place in `definitions`.
    definition_numbers: Vec<Option<u32>>,
    /// From each of these places in the tree's preorder on, the nearest dominating definition.
    spans: Vec<(usize, Option<u32>)>,
    open: Vec<u32>,
    /// The loads that come before any store of their block.
    exposed: Vec<(Inst, Block)>,
}

impl Ssa {
    pub(super) fn begin(&mut self, function: FunctionRef<'_>) {
        self.replacements.clear();
        self.replacements.resize(function.inst_bound(), None);
        self.phis.clear();
        self.incoming.clear();
    }

    /// Finds what each load reads of a slot that only the entry block sets, which takes no graph.
    pub(super) fn add_slot_set_on_entry(&mut self, function: &mut FunctionMut<'_>, slot: &Slot, accesses: &[Access]) {
        let mut stored = None;
        for &Access { touch, inst, .. } in accesses {
            match touch {
                Touch::Store => stored = Some(function.view().inst(inst).operand(0)),
                Touch::Load => self.set_replacement(inst, stored.unwrap_or_else(|| function.const_undef(slot.ty))),
                Touch::Remark => {}
            }
        }
    }

    /// All but `add_slot_set_on_entry` need this.
    pub(super) fn compute_graph(&mut self, function: FunctionRef<'_>) {
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        self.has_frontiers = false;
        self.definition_numbers.resize(function.block_bound(), None);
    }

    /// All blocks, in the order in which a slot's accesses must come.
    pub(super) fn blocks(&self) -> impl Iterator<Item = Block> {
        let unreachable = self.cfg.blocks().iter().filter(|&&block| !self.cfg.is_reachable(block));
        self.dominators.preorder().iter().chain(unreachable).copied()
    }

    pub(super) fn predecessors(&self, block: Block) -> &[Block] {
        self.cfg.predecessors(block)
    }

    /// Finds what each load of a slot reads.
    pub(super) fn add_slot(&mut self, function: &mut FunctionMut<'_>, number: u32, slot: &Slot, accesses: &[Access]) {
        self.definitions.clear();
        self.exposed.clear();
        for run in accesses.chunk_by(|left, right| left.block == right.block) {
            let (block, subtree) = (run[0].block, self.dominators.subtree(run[0].block));
            let mut stored = subtree.is_empty().then(|| function.const_poison(slot.ty));
            for &Access { touch, inst, .. } in run {
                match (touch, stored) {
                    (Touch::Store, _) if !subtree.is_empty() => stored = Some(function.view().inst(inst).operand(0)),
                    (Touch::Load, Some(value)) => self.set_replacement(inst, value),
                    (Touch::Load, None) => self.exposed.push((inst, block)),
                    _ => {}
                }
            }
            if stored.is_some() && !subtree.is_empty() {
                self.definitions.push(Definition { block, subtree, last_stored: stored, is_join: false, phi: None });
            }
        }
        if self.exposed.is_empty() {
            return;
        }
        let place = |&(_, block): &(Inst, Block)| self.dominators.subtree(block).start;
        let (first, last) = (place(&self.exposed[0]), place(&self.exposed[self.exposed.len() - 1]));
        // If the first store dominates all those loads, nothing outside its subtree reaches them.
        let region = self.definitions.first().map(|top| top.subtree.start + 1..top.subtree.end);
        let region = region.filter(|region| region.contains(&first) && region.contains(&last));
        if let (Some(_), [Definition { last_stored: Some(value), .. }]) = (&region, &self.definitions[..]) {
            return self
                .exposed
                .iter()
                .for_each(|(load, _)| self.replacements[load.index()] = Some(Held::Value(*value)));
        }
        self.add_joins(region.unwrap_or(0..usize::MAX));
        self.index_definitions();
        self.connect(function, number, slot);
    }

    /// Adds the part of the iterated dominance frontier that is in a region of the tree's preorder.
    fn add_joins(&mut self, region: Range<usize>) {
        let Self { cfg, dominators, frontiers, definitions, definition_numbers, .. } = self;
        if !std::mem::replace(&mut self.has_frontiers, true) {
            frontiers.compute(cfg, dominators);
        }
        definitions.iter().zip(0..).for_each(|(found, number)| definition_numbers[found.block.index()] = Some(number));
        let stores = definitions.iter().map(|definition| definition.block);
        for &block in frontiers.of(cfg, dominators, stores, |block| region.contains(&dominators.subtree(block).start)) {
            match definition_numbers[block.index()] {
                Some(number) => definitions[number as usize].is_join = true,
                None => definitions.push(Definition {
                    block,
                    subtree: dominators.subtree(block),
                    last_stored: None,
                    is_join: true,
                    phi: None,
                }),
            }
        }
        definitions.iter().for_each(|definition| definition_numbers[definition.block.index()] = None);
    }

    fn index_definitions(&mut self) {
        let Self { definitions, spans, open, .. } = self;
        definitions.sort_unstable_by_key(|definition| definition.subtree.start);
        spans.clear();
        spans.push((0, None));
        for (start, number) in definitions.iter().map(|found| found.subtree.start).chain([usize::MAX]).zip(0..) {
            while let Some(ended) = open.pop_if(|&mut inner| definitions[inner as usize].subtree.end <= start) {
                spans.push((definitions[ended as usize].subtree.end, open.last().copied()));
            }
            spans.push((start, Some(number)));
            open.push(number);
        }
        open.clear();
    }

    /// Answers the exposed loads, and then the phis that their answers call for.
    fn connect(&mut self, function: &mut FunctionMut<'_>, number: u32, slot: &Slot) {
        let first_phi = self.phis.len();
        let mut unset = || Held::Value(function.const_undef(slot.ty));
        for position in 0..self.exposed.len() {
            let (load, block) = self.exposed[position];
            self.replacements[load.index()] = Some(self.held_at_start(block, number).unwrap_or_else(&mut unset));
        }
        let mut next = first_phi;
        while let Some(&Phi { block, .. }) = self.phis.get(next) {
            let start = self.incoming.len();
            for position in 0..self.cfg.predecessors(block).len() {
                let source = self.cfg.predecessors(block)[position];
                let held = if self.cfg.is_reachable(source) {
                    self.held_at_end(source, number).unwrap_or_else(|| Held::Value(function.const_undef(slot.ty)))
                } else {
                    Held::Value(function.const_poison(slot.ty))
                };
                self.incoming.push(held);
            }
            self.phis[next].incoming = start..self.incoming.len();
            next += 1;
        }
        for (phi, version) in self.definitions.iter().filter_map(|definition| definition.phi).zip(0..) {
            self.phis[phi as usize].version = version;
        }
    }

    fn nearest_definition(&self, block: Block) -> Option<usize> {
        let place = self.dominators.subtree(block).start;
        self.spans[self.spans.partition_point(|&(start, _)| start <= place) - 1].1.map(|number| number as usize)
    }

    fn held_at_end(&mut self, block: Block, slot: u32) -> Option<Held> {
        let nearest = self.nearest_definition(block)?;
        Some(self.definitions[nearest].last_stored.map_or_else(|| self.phi_of(nearest, slot), Held::Value))
    }

    fn held_at_start(&mut self, block: Block, slot: u32) -> Option<Held> {
        let nearest = self.nearest_definition(block)?;
        match &self.definitions[nearest] {
            above if above.block != block => {
                Some(above.last_stored.map_or_else(|| self.phi_of(nearest, slot), Held::Value))
            }
            own if own.is_join => Some(self.phi_of(nearest, slot)),
            _ => self.held_at_end(self.dominators.immediate(block)?, slot),
        }
    }

    fn phi_of(&mut self, definition: usize, slot: u32) -> Held {
        let Definition { block, phi, .. } = &mut self.definitions[definition];
        Held::Phi(*phi.get_or_insert_with(|| {
            self.phis.push(Phi { slot, version: 0, block: *block, incoming: 0..0, becomes: None });
            self.phis.len() as PhiNumber - 1
        }))
    }

    #[inline]
    fn link(&mut self, held: Held) -> Option<&mut Held> {
        match held {
            Held::Value(value) => self.replacements.get_mut(value.as_inst()?.index())?.as_mut(),
            Held::Phi(phi) => self.phis[phi as usize].becomes.as_mut(),
        }
    }

    /// Follows replacements to their end, and shortens the way for the next time.
    #[inline]
    fn resolve(&mut self, mut held: Held) -> Held {
        let mut end = held;
        while let Some(&mut next) = self.link(end) {
            end = next;
        }
        while let Some(next) = self.link(held) {
            held = std::mem::replace(next, end);
        }
        end
    }

    /// Drops the phis that have only one thing to choose.
    pub(super) fn simplify(&mut self, function: &FunctionMut<'_>) {
        if self.phis.is_empty() {
            return;
        }
        self.ranks.resize(function.view().block_bound(), 0);
        self.cfg.reverse_post_order().iter().zip(0..).for_each(|(block, rank)| self.ranks[block.index()] = rank);
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend(self.phi_numbers());
        order.sort_unstable_by_key(|&phi| self.ranks[self.phis[phi as usize].block.index()]);
        loop {
            let before = order.len();
            order.retain(|&phi| {
                self.phis[phi as usize].becomes = self.only_choice(function.view(), phi);
                self.phis[phi as usize].becomes.is_none()
            });
            if order.len() == before {
                break;
            }
            // What is left is decided by inner loops, which the next round takes first.
            order.reverse();
        }
        self.order = order;
    }

    /// An edge that gives `undef` or `poison` may give a plain number as well.
    fn only_choice(&mut self, function: FunctionRef<'_>, phi: PhiNumber) -> Option<Held> {
        let constant = |held| if let Held::Value(value) = held { function.constant(value) } else { None };
        let (block, incoming) = (self.phis[phi as usize].block, self.phis[phi as usize].incoming.clone());
        let (mut choice, mut unset) = (None, None);
        for (edge, place) in incoming.enumerate() {
            let held = self.resolve(self.incoming[place]);
            match constant(held) {
                _ if held == Held::Phi(phi) => {}
                Some(Constant::Poison) if !self.cfg.is_reachable(self.cfg.predecessors(block)[edge]) => {}
                Some(Constant::Poison) => unset = unset.or(Some(held)),
                Some(Constant::Undef) => unset = Some(held),
                _ if *choice.get_or_insert(held) != held => return None,
                _ => {}
            }
        }
        let is_plain = |&held: &Held| {
            matches!(constant(held), Some(Constant::Int(_) | Constant::Float(_) | Constant::Null | Constant::Global(_)))
        };
        if choice.is_some() && unset.is_some() { choice.filter(is_plain) } else { choice.or(unset) }
    }

    /// The phis of each slot are together, in the order of the slots.
    pub(super) fn phi_numbers(&self) -> Range<PhiNumber> {
        0..self.phis.len() as PhiNumber
    }

    /// The slot and block of a phi that needs an instruction and has none yet.
    pub(super) fn needed_phi(&self, phi: PhiNumber) -> Option<(u32, Block)> {
        let Phi { slot, block, becomes, .. } = &self.phis[phi as usize];
        becomes.is_none().then_some((*slot, *block))
    }

    pub(super) fn phi_version(&self, phi: PhiNumber) -> u32 {
        self.phis[phi as usize].version
    }

    pub(super) fn set_phi_inst(&mut self, phi: PhiNumber, inst: Inst) {
        self.phis[phi as usize].becomes = Some(Held::Value(inst.into()));
    }

    /// Once all needed phis have their instructions, gives those their values.
    pub(super) fn fill_phis(&mut self, function: &mut FunctionMut<'_>) {
        while let Some(phi) = self.order.pop() {
            let inst = self.value(Held::Phi(phi)).as_inst().expect("the phi has an instruction");
            for (edge, place) in self.phis[phi as usize].incoming.clone().enumerate() {
                function.set_operand_unchecked(inst, 2 * edge, self.value(self.incoming[place]));
            }
        }
    }

    /// The slot, block and value of any phi, once all that are needed have their instructions.
    pub(super) fn phi_value(&mut self, phi: PhiNumber) -> (u32, Block, Value) {
        (self.phis[phi as usize].slot, self.phis[phi as usize].block, self.value(Held::Phi(phi)))
    }

    #[inline]
    fn value(&mut self, held: Held) -> Value {
        match self.resolve(held) {
            Held::Value(value) => value,
            Held::Phi(_) => unreachable!("every phi has been simplified or made"),
        }
    }

    #[inline]
    pub(super) fn set_replacement(&mut self, inst: Inst, value: Value) {
        self.replacements[inst.index()] = Some(Held::Value(value));
    }

    /// What an instruction that is going away becomes.
    #[inline]
    pub(super) fn replacement(&mut self, inst: Inst) -> Value {
        self.value(Held::Value(inst.into()))
    }
}

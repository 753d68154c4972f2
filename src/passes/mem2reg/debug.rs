//! The variables that live in promoted slots: where the slot was set, a `#dbg_value` says what they now are.

use std::cmp::Reverse;
use std::ops::Range;

use super::ssa::Ssa;
use super::{Access, Slot, Touch};
use crate::ir::{
    AttachmentKind, DebugRecord, Field, FunctionMut, FunctionRef, InstRef, Metadata, NodeKind, Op, Position, Record,
    RecordKind, dwarf, limits,
};
use crate::{Block, Inst, Value};

#[derive(Default)]
pub(super) struct Variables {
    /// In the order of the function.
    mentions: Vec<Mention>,
    /// With the number of its slot, by which they are sorted.
    templates: Vec<(u32, Template)>,
    /// The block of a phi, a place in `templates`, and the phi's value.
    joins: Vec<(Block, usize, Value)>,
}

/// A debug record that has a slot's address.
struct Mention {
    slot: u32,
    record: Record,
    before: Inst,
}

/// A `#dbg_value` that lacks only its value.
struct Template {
    record: DebugRecord,
    /// If not, the slot says too little, and the variable is marked as lost.
    is_whole: bool,
    /// Whether stores with a `!DIAssignID` have records of their own.
    is_tracked: bool,
}

impl Variables {
    /// Finds the records that have the address of a slot, which `slot_of` gives the number of.
    pub(super) fn note_records(&mut self, function: FunctionRef<'_>, slot_of: impl Fn(Value) -> Option<u32>) {
        self.mentions.clear();
        let slot_in = |fields: &DebugRecord| {
            slot_of(fields.assignment.map_or(fields.value, |assignment| assignment.address).as_value()?)
        };
        let count = function.all_records().filter(|(_, fields)| slot_in(fields).is_some()).count();
        for block in function.blocks() {
            if self.mentions.len() == count {
                break;
            }
            for inst in function.insts(block).filter(|inst| inst.has_records()) {
                for (record, fields) in inst.records() {
                    if let Some(slot) = slot_in(&fields) {
                        self.mentions.push(Mention { slot, record, before: inst.id() });
                    }
                }
            }
        }
    }

    /// The values may be loads that are yet to be replaced.
    pub(super) fn describe_stores(&mut self, function: &mut FunctionMut<'_>, slots: &[Slot], accesses: &[Access]) {
        self.take_templates(function, slots);
        let templates = &self.templates;
        if templates.is_empty() {
            return;
        }
        let stores = accesses.iter().filter(|access| access.touch == Touch::Store);
        let mut places = 0..0;
        for store in stores {
            places = places_of(templates, store.slot, places.start);
            for (_, template) in &templates[places.clone()] {
                let view = function.view().inst(store.inst);
                if !template.is_tracked || view.attachment(AttachmentKind::ASSIGN_ID).is_none() {
                    template.add(function, Position::Before(store.inst), view.operand(0));
                }
            }
        }
    }

    /// To be called after `describe_stores`, once the phis are there.
    pub(super) fn describe_joins(&mut self, function: &mut FunctionMut<'_>, ssa: &mut Ssa) {
        let Self { templates, joins, .. } = self;
        if templates.is_empty() {
            return;
        }
        joins.clear();
        let mut places = 0..0;
        for phi in ssa.phi_numbers() {
            let (slot, block, value) = ssa.phi_value(phi);
            places = places_of(templates, slot, places.start);
            joins.extend(places.clone().map(|place| (block, place, value)));
        }
        joins.sort_unstable_by_key(|&(block, place, _)| (block.index(), Reverse(templates[place].0), place));
        for run in joins.chunk_by(|left, right| left.0 == right.0) {
            let position = match function.view().first_non_phi(run[0].0) {
                Some(first) if matches!(first.op(), Op::CatchSwitch { .. }) => continue,
                Some(first) if first.op().is_pad() => Position::After(first.id()),
                first => {
                    first.and_then(InstRef::previous).map_or(Position::Start(run[0].0), |phi| Position::After(phi.id()))
                }
            };
            run.iter().for_each(|&(_, place, value)| templates[place].1.add(function, position, value));
        }
    }

    /// Erases the records that say that a variable lives in a slot, and keeps what is to take their place.
    fn take_templates(&mut self, function: &mut FunctionMut<'_>, slots: &[Slot]) {
        let Self { mentions, templates, .. } = self;
        templates.clear();
        mentions.retain(|&Mention { slot: number, record, .. }| {
            let (slot, fields) = (&slots[number as usize], function.view().record(record));
            let Some(template) = Template::new(function, slot, fields) else {
                if fields.assignment.is_some() {
                    function.set_record(record, DebugRecord { kind: RecordKind::Value, assignment: None, ..fields });
                }
                return false;
            };
            // A variable that is never set keeps its record, so that a debugger still knows of it.
            templates.extend(slot.is_stored.then_some((number, template)));
            slot.is_stored
        });
        for mut run in mentions.chunk_by(|left, right| left.before == right.before) {
            function.retain_records(Position::Before(run[0].before), |record, _| {
                run.first().is_none_or(|next| next.record != record) || run.split_off_first().is_none()
            });
        }
        templates.sort_by_key(|&(slot, _)| slot);
    }
}

/// The places of a slot's templates, which are at `start` or behind it.
fn places_of(templates: &[(u32, Template)], slot: u32, start: usize) -> Range<usize> {
    let start = start + templates[start..].iter().take_while(|&&(other, _)| other < slot).count();
    start..start + templates[start..].iter().take_while(|&&(other, _)| other == slot).count()
}

impl Template {
    /// `None` unless the record says that its variable lives in the slot.
    fn new(function: &mut FunctionMut<'_>, slot: &Slot, fields: DebugRecord) -> Option<Self> {
        let view = function.view();
        let (expression, location) = (view.as_node(fields.expression)?, view.as_node(fields.location)?);
        let starts_with_deref = expression.elements().next() == Some(dwarf::DW_OP_deref);
        let mut rest = fields.expression;
        let is_whole = match (fields.kind, fields.assignment) {
            (RecordKind::Declare, _) if starts_with_deref => expression.len() == 1,
            (RecordKind::Declare, _) => covers(view, slot, &fields),
            (RecordKind::Value, _) if starts_with_deref => {
                rest = Metadata::NULL;
                covers(view, slot, &fields)
            }
            (_, Some(assignment))
                if assignment.id == view.inst(slot.alloca).attachment(AttachmentKind::ASSIGN_ID).into() =>
            {
                covers(view, slot, &fields)
            }
            _ => return None,
        };
        let (scope, inlined_at) = (location.get(Field::Scope).as_node()?, location.get(Field::InlinedAt).as_node());
        if rest.is_null() {
            let elements: Vec<u64> = expression.elements().skip(1).collect();
            rest = function.di_expression(&elements).into();
        }
        // Line 0: the declaration's line has nothing to do with where the variable is set.
        let location = function.di_location(0, 0, scope, inlined_at).into();
        let record = DebugRecord { kind: RecordKind::Value, expression: rest, location, assignment: None, ..fields };
        Some(Self { record, is_whole, is_tracked: fields.assignment.is_some() })
    }

    fn add(&self, function: &mut FunctionMut<'_>, position: Position, value: Value) {
        let ty = function.type_of(value);
        let value = if self.is_whole { value } else { function.const_poison(ty) };
        function.add_record(position, DebugRecord { value: value.into(), ..self.record });
    }
}

/// Whether one value of the slot's type is all of the variable, or of the fragment that the record is about.
fn covers(function: FunctionRef<'_>, slot: &Slot, record: &DebugRecord) -> bool {
    let fragment = function.as_node(record.expression).and_then(|expression| {
        let mut last = expression.elements().rev();
        last.next().filter(|_| last.nth(1) == Some(dwarf::DW_OP_LLVM_fragment))
    });
    let ty = function.as_node(record.variable).and_then(|variable| variable.child(Field::Type));
    let base_types =
        std::iter::successors(ty, |ty| ty.child(Field::BaseType).filter(|_| ty.kind() == NodeKind::DerivedType));
    let declared = || base_types.take(limits::NESTING.into()).map(|ty| ty.number(Field::Size)).find(|&bits| bits != 0);
    match fragment.or_else(declared) {
        Some(bits) => function.alloc_size(slot.ty).min.saturating_mul(8) >= bits,
        None => function.as_i64(function.inst(slot.alloca).operand(0)) == Some(1),
    }
}

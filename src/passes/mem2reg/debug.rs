//! The variables that live in promoted slots: where the slot was set, a `#dbg_value` says what they now are.

use super::ssa::Ssa;
use super::{Access, Slot, Touch};
use crate::ir::{
    AttachmentKind, DebugRecord, Field, FunctionMut, FunctionRef, InstRef, Metadata, NodeKind, Op, Position, Record,
    RecordKind, dwarf, limits,
};
use crate::{Inst, Value};

/// In the order of the function.
#[derive(Default)]
pub(super) struct Variables(Vec<Mention>);

/// A debug record that has a slot's address.
struct Mention {
    slot: u32,
    record: Record,
    fields: DebugRecord,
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
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn note_records(&mut self, inst: InstRef<'_>, slot_of: impl Fn(Value) -> Option<u32>) {
        for (record, fields) in inst.records() {
            let address = fields.assignment.map_or(fields.value, |assignment| assignment.address);
            if let Some(slot) = address.as_value().and_then(&slot_of) {
                self.0.push(Mention { slot, record, fields, before: inst.id() });
            }
        }
    }

    /// To be called while the stores are still there. The values may be loads that are yet to be replaced.
    pub(super) fn describe(
        &mut self,
        function: &mut FunctionMut<'_>,
        slots: &[Slot],
        accesses: &[Access],
        ssa: &mut Ssa,
    ) {
        self.0.retain(|mention| slots[mention.slot as usize].promotable);
        let (mut templates, mut obsolete) = (Vec::with_capacity(self.0.len()), Vec::with_capacity(self.0.len()));
        for mention in &self.0 {
            let slot = &slots[mention.slot as usize];
            if let Some(template) = Template::new(function, slot, mention.fields) {
                // A variable that is never set keeps its record, so that a debugger still knows of it.
                let start = mention.slot.checked_sub(1).map_or(0, |previous| slots[previous as usize].end);
                if accesses[start..slot.end].iter().any(|access| access.touch == Touch::Store) {
                    templates.push((mention.slot, template));
                    obsolete.push((mention.before, mention.record));
                }
            } else if mention.fields.assignment.is_some() {
                function.set_record(
                    mention.record,
                    DebugRecord { kind: RecordKind::Value, assignment: None, ..mention.fields },
                );
            }
        }
        for mut run in obsolete.chunk_by(|left, right| left.0 == right.0) {
            function.retain_records(Position::Before(run[0].0), |record, _| {
                run.first().is_none_or(|&(_, next)| next != record) || run.split_off_first().is_none()
            });
        }
        templates.sort_by_key(|&(slot, _)| slot);

        let of_slot = |slot: u32| {
            let start = templates.partition_point(|&(other, _)| other < slot);
            templates[start..].iter().take_while(move |&&(other, _)| other == slot).map(|(_, template)| template)
        };
        for store in accesses.iter().filter(|access| access.touch == Touch::Store) {
            for template in of_slot(store.slot) {
                let view = function.view().inst(store.inst);
                if !template.is_tracked || view.attachment(AttachmentKind::ASSIGN_ID).is_none() {
                    template.add(function, Position::Before(store.inst), view.operand(0));
                }
            }
        }
        let mut joins = Vec::new();
        for phi in ssa.phi_numbers().rev() {
            let (slot, block, value) = ssa.phi_value(phi);
            joins.extend(of_slot(slot).map(|template| (block, template, value)));
        }
        joins.sort_by_key(|(block, ..)| block.index());
        for run in joins.chunk_by(|left, right| left.0 == right.0) {
            let position = match function.view().first_non_phi(run[0].0) {
                Some(first) if matches!(first.op(), Op::CatchSwitch { .. }) => continue,
                Some(first) if first.op().is_pad() => Position::After(first.id()),
                first => {
                    first.and_then(InstRef::previous).map_or(Position::Start(run[0].0), |phi| Position::After(phi.id()))
                }
            };
            run.iter().for_each(|&(_, template, value)| template.add(function, position, value));
        }
    }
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

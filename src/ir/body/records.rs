//! Debug records, which stand between instructions.

use super::insts::Gap;
use super::uses::DebugUse;
use super::{Body, FunctionMut, FunctionRef, InstRef, Position};
use crate::ir::storage::{Column, Ref, Tags, ThinVec, bad_handle};
use crate::ir::{Block, Metadata};

keywords! {
    /// What a debug record says.
    #[non_exhaustive]
    pub enum RecordKind {
        Value = "dbg_value", 61;
        Declare = "dbg_declare", 62;
        Assign = "dbg_assign", 63;
        Label = "dbg_label", 65;
        DeclareValue = "dbg_declare_value", 66;
    }
}

table_handle! {
    /// A debug record of some function.
    Record
}

/// A debug record's fields. What kind of metadata each has is for the verifier to check.
#[doc(alias = "DbgVariableRecord", alias = "DbgLabelRecord")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    /// What it says.
    pub kind: RecordKind,
    /// A value, an argument list, or an empty node for a lost value. `NULL` for a label.
    pub value: Metadata,
    /// The `DILocalVariable` or `DILabel`.
    pub variable: Metadata,
    /// The `DIExpression`. `NULL` for a label.
    pub expression: Metadata,
    /// The `DILocation`.
    pub location: Metadata,
    /// What only a `#dbg_assign` has.
    pub assignment: Option<Assignment>,
}

/// What only a `#dbg_assign` has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The `DIAssignID` of the store.
    pub id: Metadata,
    /// Where the store goes.
    pub address: Metadata,
    /// The `DIExpression` of the address.
    pub address_expression: Metadata,
}

#[derive(Clone, Copy)]
pub(super) struct RecordData {
    /// `None` once it is erased. Slots are not reused.
    pub kind: Option<RecordKind>,
    next: Link,
    /// Value, variable, expression, location.
    pub fields: [Ref; 4],
    /// One more than its place in `Records::assignments`, or zero.
    assignment: u32,
}

const _: () = assert!(size_of::<RecordData>() == 28);

/// One more than a record's place, or zero.
type Link = u32;

/// The records at one place form a ring, known by its last record, so that rings join in constant time.
#[derive(Clone, Default)]
pub(super) struct Records {
    pub all: Vec<RecordData>,
    /// ID, address, address expression.
    pub assignments: ThinVec<[Ref; 3]>,
    before_inst: Column<Link>,
    /// Those at the end of a block that is still being built.
    trailing: Option<Box<Column<Link>>>,
}

impl Records {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline(always)]
    fn column(&mut self, gap: Gap) -> (&mut Column<Link>, usize) {
        if gap.next.is_none() {
            (self.trailing.get_or_insert_default(), gap.block.slot())
        } else {
            (&mut self.before_inst, gap.next.slot())
        }
    }

    #[inline(always)]
    fn take_trailing(&mut self, block: Ref) -> Link {
        self.trailing.as_mut().map_or(0, |trailing| trailing.take(block.slot()))
    }

    #[inline(always)]
    fn take_ring(&mut self, gap: Gap) -> Link {
        if gap.next.is_none() { self.take_trailing(gap.block) } else { self.before_inst.take(gap.next.slot()) }
    }

    /// Adds a ring behind or ahead of the records in a gap.
    #[inline]
    fn add_ring(&mut self, gap: Gap, ring: Link) {
        let (column, slot) = self.column(gap);
        let there = column.get(slot);
        if there == 0 || gap.behind_records {
            column.set(slot, ring);
        }
        if there != 0 {
            let first = self.all[ring as usize - 1].next;
            self.all[ring as usize - 1].next = std::mem::replace(&mut self.all[there as usize - 1].next, first);
        }
    }

    #[inline(always)]
    fn ring(&self, last: Link) -> impl Iterator<Item = u32> + Clone {
        let after = |link: Link| self.all[link as usize - 1].next;
        let first = (last != 0).then(|| after(last));
        std::iter::successors(first, move |&link| (link != last).then(|| after(link))).map(|link| link - 1)
    }

    pub(super) fn split(&mut self, head: Ref, first: Ref, tail: Ref) {
        for (block, ring) in [(tail, self.take_trailing(head)), (head, self.before_inst.take(first.slot()))] {
            if ring != 0 {
                self.trailing.get_or_insert_default().set(block.slot(), ring);
            }
        }
    }

    pub(super) fn drop_trailing(&mut self, block: Ref) {
        let ring = self.take_trailing(block);
        for place in self.ring(ring).collect::<Vec<_>>() {
            self.all[place as usize].kind = None;
        }
    }

    pub(super) fn reserve(&mut self, insts: usize, blocks: usize) {
        if !self.is_empty() {
            self.before_inst.reserve(insts);
            self.trailing.get_or_insert_default().reserve(blocks);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.all[..]) + size_of_val(&self.assignments[..]) + size_of_val(self.before_inst.cells())
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.all.shrink_to_fit();
        self.assignments.shrink_to_fit();
        self.before_inst.shrink_to_fit();
        self.trailing.take_if(|trailing| trailing.cells().iter().all(|&ring| ring == 0));
    }

    /// The place of a `#dbg_assign`'s extra fields.
    pub(super) fn assignment_of(&self, place: usize) -> Option<usize> {
        (self.all[place].assignment as usize).checked_sub(1)
    }

    #[inline(always)]
    fn read(&self, place: u32, tags: Tags) -> Option<DebugRecord> {
        let data = &self.all[place as usize];
        let read = |raw| Metadata::from_ref(raw, tags);
        let [value, variable, expression, location] = data.fields;
        let (value, variable, expression, location) = (read(value), read(variable), read(expression), read(location));
        let assignment = self.assignment_of(place as usize).map(|at| {
            let [id, address, address_expression] = self.assignments[at].map(read);
            Assignment { id, address, address_expression }
        });
        Some(DebugRecord { kind: data.kind?, value, variable, expression, location, assignment })
    }
}

impl Body {
    /// Gives an instruction that was just put in `gap` the records that are now before it.
    #[inline]
    pub(super) fn adopt_records(&mut self, inst: Ref, gap: Gap) {
        let Some(side) = self.side.as_mut().filter(|side| !side.records.is_empty()) else { return };
        // Nothing may trail a terminator, however it got to the end.
        if gap.behind_records || (gap.next.is_none() && self.insts[inst].op(self.tag).is_terminator()) {
            let ring = side.records.take_ring(gap);
            side.records.before_inst.set(inst.slot(), ring);
        }
    }

    /// Leaves the records before an instruction in the gap that follows it.
    pub(super) fn pass_records_on(&mut self, inst: Ref, gap: Gap) {
        if let Some(side) = &mut self.side
            && let ring @ 1.. = side.records.before_inst.take(inst.slot())
        {
            side.records.add_ring(gap, ring);
        }
    }
}

impl<'m> InstRef<'m> {
    /// The debug records that stand directly before it, in order.
    #[doc(alias = "getDbgRecordRange")]
    #[inline(always)]
    pub fn records(self) -> impl Iterator<Item = (Record, DebugRecord)> + Clone + use<'m> {
        self.function.records_in(|records| records.before_inst.get(self.raw.slot()))
    }

    /// Whether debug records stand directly before it.
    #[inline(always)]
    pub fn has_records(self) -> bool {
        self.function.body.side.as_ref().is_some_and(|side| side.records.before_inst.get(self.raw.slot()) != 0)
    }
}

impl<'m> FunctionRef<'m> {
    #[inline(always)]
    fn records_in<F: FnOnce(&Records) -> Link>(self, ring: F) -> RecordRing<'m> {
        let records = self.body.side.as_ref().map(|side| &side.records);
        let last = records.map_or(0, ring);
        RecordRing { records: records.filter(|_| last != 0), tags: self.tags(), previous: last, last }
    }

    /// The debug records behind a block's last instruction. A finished block has none.
    #[track_caller]
    pub fn trailing_records(self, block: Block) -> impl Iterator<Item = (Record, DebugRecord)> + Clone + use<'m> {
        self.block_data(block);
        self.records_in(|records| records.trailing.as_ref().map_or(0, |trailing| trailing.get(block.index())))
    }

    /// All debug records of the function, in the order in which they were added.
    pub fn all_records(self) -> impl Iterator<Item = (Record, DebugRecord)> + Clone + use<'m> {
        let tags = self.tags();
        self.body.side.iter().flat_map(move |side| {
            let places = 0..side.records.all.len() as u32;
            places.filter_map(move |id| Some((Record { id, tag: tags.body }, side.records.read(id, tags)?)))
        })
    }

    /// A debug record's fields.
    #[track_caller]
    pub fn record(self, record: Record) -> DebugRecord {
        let side = self.body.side.as_ref().filter(|_| record.tag == self.body.tag);
        match side.and_then(|side| side.records.read(record.id, self.tags())) {
            Some(fields) => fields,
            None => bad_handle("debug record", record.tag == self.body.tag),
        }
    }
}

#[derive(Clone)]
struct RecordRing<'m> {
    /// `None` once the ring has been gone round.
    records: Option<&'m Records>,
    tags: Tags,
    previous: Link,
    last: Link,
}

impl Iterator for RecordRing<'_> {
    type Item = (Record, DebugRecord);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let records = self.records?;
        self.previous = records.all[self.previous as usize - 1].next;
        if self.previous == self.last {
            self.records = None;
        }
        let id = self.previous - 1;
        Some((Record { id, tag: self.tags.body }, records.read(id, self.tags)?))
    }
}

impl FunctionMut<'_> {
    /// Adds a debug record. Panics if a `#dbg_assign` has no `assignment`, or another kind has one.
    #[inline]
    #[track_caller]
    pub fn add_record(&mut self, position: Position, record: DebugRecord) -> Record {
        let gap = self.gap(position);
        self.check_record(&record);
        let records = &mut self.body.side_mut().records;
        let id = records.all.len() as u32;
        records.all.push(RecordData { kind: None, next: id + 1, fields: [Ref::NONE; 4], assignment: 0 });
        records.add_ring(gap, id + 1);
        self.write_record(id, &record);
        Record { id, tag: self.body.tag }
    }

    /// Replaces a debug record's fields. Panics as [`add_record`](Self::add_record) does.
    #[track_caller]
    pub fn set_record(&mut self, record: Record, fields: DebugRecord) {
        self.view().record(record);
        self.check_record(&fields);
        self.write_record(record.id, &fields);
    }

    /// Erases those debug records at a position that fail the test, on both sides of it.
    #[track_caller]
    pub fn retain_records(&mut self, position: Position, mut keep: impl FnMut(Record, &DebugRecord) -> bool) {
        let (gap, tags) = (Gap { behind_records: true, ..self.gap(position) }, self.view().tags());
        let Some(side) = &mut self.body.side else { return };
        let records = &mut side.records;
        let ring = records.take_ring(gap);
        for id in records.ring(ring).collect::<smallvec::SmallVec<[u32; 16]>>() {
            if records.read(id, tags).is_some_and(|fields| keep(Record { id, tag: tags.body }, &fields)) {
                records.all[id as usize].next = id + 1;
                records.add_ring(gap, id + 1);
            } else {
                records.all[id as usize].kind = None;
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn check_record(&self, record: &DebugRecord) {
        assert!(
            record.assignment.is_some() == (record.kind == RecordKind::Assign),
            "only #dbg_assign has an assignment"
        );
        let tags = self.view().tags();
        for field in [record.value, record.variable, record.expression, record.location] {
            field.tag.check(tags.of(field.raw), "metadata");
        }
        for field in record.assignment.iter().flat_map(|extra| [extra.id, extra.address, extra.address_expression]) {
            field.tag.check(tags.of(field.raw), "metadata");
        }
    }

    #[inline]
    fn write_record(&mut self, id: u32, record: &DebugRecord) {
        let records = &mut self.body.side_mut().records;
        let data = &mut records.all[id as usize];
        data.kind = Some(record.kind);
        data.fields = [record.value, record.variable, record.expression, record.location].map(|field| field.raw);
        data.assignment = 0;
        if let Some(Assignment { id: assign_id, address, address_expression }) = record.assignment {
            records.assignments.growable().push([assign_id.raw, address.raw, address_expression.raw]);
            data.assignment = records.assignments.len() as u32;
            self.body.add_debug_use(address.raw, DebugUse::Address(id));
        }
        self.body.add_debug_use(record.value.raw, DebugUse::Value(id));
    }
}

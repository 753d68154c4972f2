//! Attribute groups, and the lists that are made of them.

use super::abbreviations::PLAIN_ID_BITS;
use super::catalog::Catalog;
use super::stream::Stream;
use crate::bitcode::codes::{FUNCTION_ATTRIBUTES, MEMORY_VERSION, attribute, block, encode_signed, sole};
use crate::ir::storage::{Column, HashMap};
use crate::ir::{AttrKind, AttrList, AttrPlace, AttrSet, Attribute, Error, ensure};

/// A group is a set at one place. Groups and lists count from one.
#[derive(Default)]
pub(super) struct AttributeNumbers {
    groups: Vec<(AttrPlace, AttrSet)>,
    group_numbers: HashMap<(AttrPlace, AttrSet), u64>,
    /// The groups of all lists, and where each list ends.
    members: Vec<u64>,
    ends: Vec<usize>,
    lists: Column<u32>,
    /// A variable's set is written as a list.
    variable_sets: Column<u32>,
}

impl AttributeNumbers {
    /// The number of a list that has been added; zero for the empty one.
    #[inline]
    pub fn of(&self, list: AttrList) -> u64 {
        self.lists.get(list.id as usize).into()
    }

    pub fn of_variable(&self, set: AttrSet) -> u64 {
        self.variable_sets.get(set.id as usize).into()
    }
}

impl Catalog<'_> {
    pub fn add_attributes(&mut self, list: AttrList) {
        if list != AttrList::EMPTY && self.attributes.of(list) == 0 {
            let number = self.add_groups(self.tables().attr_sets(list));
            self.attributes.lists.set(list.id as usize, number);
        }
    }

    pub fn add_variable_attributes(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && self.attributes.of_variable(set) == 0 {
            let number = self.add_groups([(AttrPlace::Function, set)]);
            self.attributes.variable_sets.set(set.id as usize, number);
        }
    }

    fn add_groups(&mut self, groups: impl IntoIterator<Item = (AttrPlace, AttrSet)>) -> u32 {
        for group in groups {
            let next = self.attributes.groups.len() as u64 + 1;
            let number = *self.attributes.group_numbers.entry(group).or_insert(next);
            self.attributes.members.push(number);
            if number == next {
                self.attributes.groups.push(group);
                for attribute in self.tables().attributes(group.1) {
                    if let Attribute::Type(_, ty) = attribute {
                        self.add_type(ty);
                    }
                }
            }
        }
        self.attributes.ends.push(self.attributes.members.len());
        self.attributes.ends.len() as u32
    }

    pub fn write_attributes(&self, out: &mut Stream) -> Result<(), Error> {
        let AttributeNumbers { groups, members, ends, .. } = &self.attributes;
        if groups.is_empty() {
            return Ok(());
        }
        let block = out.enter(block::ATTRIBUTE_GROUPS, PLAIN_ID_BITS);
        let mut record = Vec::with_capacity(256);
        for (&(place, set), number) in groups.iter().zip(1..) {
            let place = match place {
                AttrPlace::Function => FUNCTION_ATTRIBUTES,
                AttrPlace::Return => 0,
                AttrPlace::Param(position) => position as u64 + 1,
            };
            record.clear();
            record.extend([number, place]);
            self.tables().attributes(set).try_for_each(|attribute| self.push_attribute(&mut record, attribute))?;
            out.record(sole::ATTRIBUTE_GROUP, &record);
        }
        out.leave(block);
        let block = out.enter(block::ATTRIBUTE_LISTS, PLAIN_ID_BITS);
        let mut start = 0;
        for &end in ends {
            out.record(sole::ATTRIBUTE_LIST, &members[std::mem::replace(&mut start, end)..end]);
        }
        out.leave(block);
        Ok(())
    }

    fn push_attribute(&self, record: &mut Vec<u64>, attribute: Attribute) -> Result<(), Error> {
        let tables = self.tables();
        match attribute {
            Attribute::Flag(kind) => record.extend([attribute::FLAG, kind.code()]),
            Attribute::Type(kind, ty) => record.extend([attribute::TYPE, kind.code(), self.types.of(ty)]),
            Attribute::Int(kind, number) => {
                let version = if kind == AttrKind::Memory { MEMORY_VERSION } else { 0 };
                record.extend([attribute::INT, kind.code(), number | version]);
            }
            Attribute::Range(start, end) => {
                record.extend([attribute::RANGE, AttrKind::Range.code()]);
                self.push_range(record, [start, end])?;
            }
            Attribute::Initializes(ranges) => {
                let ranges = tables.initialized_ranges(ranges);
                record.extend([attribute::RANGE_LIST, AttrKind::Initializes.code(), ranges.len() as u64, 64]);
                record.extend(ranges.flat_map(|range| [range.start, range.end]).map(encode_signed));
            }
            Attribute::String(key, value) => {
                record.push(if value.is_empty() { attribute::KEY } else { attribute::KEY_AND_VALUE });
                for text in
                    [key, value].map(|text| tables.bytes(text)).iter().take(if value.is_empty() { 1 } else { 2 })
                {
                    ensure!(!text.contains(&0), "the attribute text \"{}\" has a zero byte", text.escape_ascii());
                    record.extend(text.iter().map(|&byte| u64::from(byte)));
                    record.push(0);
                }
            }
        }
        Ok(())
    }
}

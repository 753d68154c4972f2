//! Attribute groups, and the lists that functions and calls make of them.

use smallvec::SmallVec;

use super::decode::read_range;
use super::stream::{Words, unknown_record};
use super::types::Types;
use super::{known, numbered, undefined};
use crate::bitcode::codes::{FUNCTION_ATTRIBUTES, MEMORY_VERSION, attribute, decode_signed, sole};
use crate::ir::storage::HashMap;
use crate::ir::{
    AttrKind, AttrList, AttrPlace, AttrSet, AttrShape, Attribute, Captures, Error, MemoryEffects, MemoryLocation,
    Tables, Type, ensure, invalid, limits,
};
use crate::upgrade::{OldAttribute, with_attributes};

/// The attributes that had no type of their own while pointers had one.
const ONCE_UNTYPED: [AttrKind; 3] = [AttrKind::ByVal, AttrKind::StructRet, AttrKind::InAlloca];

/// What such an attribute carries until the pointer is known.
const NO_TYPE_YET: Type = Type::VOID;

/// The number of `uwtable` without an argument.
const DEFAULT_UNWIND_TABLE: u64 = 2;

#[derive(Clone, Default)]
pub struct Attributes {
    groups: HashMap<u64, Group>,
    lists: Vec<List>,
    /// What the lists have used of `limits::ATTRIBUTE_PLACES`.
    places: usize,
    text: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Group {
    /// The function, the result, then the parameters.
    position: usize,
    set: AttrSet,
    lacks_types: bool,
}

#[derive(Clone, Copy)]
pub struct List {
    pub list: AttrList,
    lacks_types: bool,
}

impl List {
    /// The list, with the types that were left to the parameters' pointers to say.
    #[inline(always)]
    pub fn completed(
        self,
        tables: &mut Tables,
        pointee: impl Fn(usize) -> Result<Type, Error>,
    ) -> Result<AttrList, Error> {
        if self.lacks_types { add_types(tables, self.list, &pointee) } else { Ok(self.list) }
    }
}

#[cold]
fn add_types(
    tables: &mut Tables,
    list: AttrList,
    pointee: &dyn Fn(usize) -> Result<Type, Error>,
) -> Result<AttrList, Error> {
    let mut typed = Vec::new();
    for (place, set) in tables.attr_sets(list) {
        for kind in ONCE_UNTYPED {
            if tables.type_attr(set, kind) == Some(NO_TYPE_YET) {
                let AttrPlace::Param(index) = place else { return Err(invalid!("only a parameter can be {kind}")) };
                typed.push((place, Attribute::Type(kind, pointee(index)?)));
            }
        }
    }
    Ok(with_attributes(tables, list, &typed))
}

impl Attributes {
    /// The list that a function or call names by one more than its number, or by zero for none.
    #[inline(always)]
    pub fn list(&self, word: u64) -> Result<List, Error> {
        match word.checked_sub(1) {
            Some(id) => numbered(&self.lists, id, "attribute list").copied(),
            None => Ok(List { list: AttrList::EMPTY, lacks_types: false }),
        }
    }

    pub fn read(&mut self, code: u32, words: &mut Words<'_>, tables: &mut Tables, types: &Types) -> Result<(), Error> {
        match code {
            sole::ATTRIBUTE_GROUP => self.read_group(words, tables, types),
            sole::ATTRIBUTE_LIST => self.read_list(words.rest(), tables),
            _ => Err(unknown_record(code)),
        }
    }

    fn read_list(&mut self, groups: &[u64], tables: &mut Tables) -> Result<(), Error> {
        let (mut sets, mut lacks_types) = (SmallVec::<[AttrSet; 16]>::new(), false);
        for &id in groups {
            let group = *self.groups.get(&id).ok_or_else(|| undefined("attribute group", id))?;
            sets.resize(sets.len().max(group.position + 1), AttrSet::EMPTY);
            sets[group.position] = match sets[group.position] {
                AttrSet::EMPTY => group.set,
                earlier => {
                    let both: Vec<_> = tables.attributes(earlier).chain(tables.attributes(group.set)).collect();
                    self.count_places(both.len())?;
                    tables.attr_set(both)
                }
            };
            lacks_types |= group.lacks_types;
        }
        self.count_places(sets.len())?;
        self.lists.push(List { list: tables.attr_list_by_position(&sets), lacks_types });
        Ok(())
    }

    /// One operand of a list can stand for many places, or for a large group.
    fn count_places(&mut self, count: usize) -> Result<(), Error> {
        self.places += count;
        let most = limits::ATTRIBUTE_PLACES;
        ensure!(self.places <= most, "the attribute lists have more than {most} places");
        Ok(())
    }

    fn read_group(&mut self, words: &mut Words<'_>, tables: &mut Tables, types: &Types) -> Result<(), Error> {
        let [id, place] = words.take()?;
        let position = if place == FUNCTION_ATTRIBUTES { 0 } else { place.saturating_add(1) };
        let most = limits::ATTRIBUTED_PARAMS;
        ensure!(position < most + 2, "only the first {most} parameters can have attributes");
        let mut attributes = SmallVec::<[Attribute; 32]>::new();
        let mut memory = MemoryEffects::UNKNOWN;
        while let Some(form) = words.optional() {
            if let attribute::KEY | attribute::KEY_AND_VALUE = form {
                let key = tables.intern(terminated(words)?.text_in(&mut self.text)?);
                let mut value = if form == attribute::KEY { Words(&[]) } else { terminated(words)? };
                attributes.push(Attribute::String(key, tables.intern(value.text_in(&mut self.text)?)));
                continue;
            }
            let code = words.next()?;
            match OldAttribute::from_code(code).filter(|_| form == attribute::FLAG) {
                Some(OldAttribute::Memory(effects)) if position == 0 => memory = memory.intersection(effects),
                Some(OldAttribute::NoCapture) => attributes.push(Captures::default().into()),
                _ => {
                    let kind = known("attribute", code, AttrKind::from_code)?;
                    attributes.extend(read_attribute(kind, form, words, tables, types)?);
                }
            }
        }
        attributes.extend((memory != MemoryEffects::UNKNOWN).then(|| memory.into()));
        let lacks_types = attributes.iter().any(|attribute| matches!(*attribute, Attribute::Type(_, NO_TYPE_YET)));
        self.groups.insert(id, Group { position: position as usize, set: tables.attr_set(attributes), lacks_types });
        Ok(())
    }
}

/// The characters up to the next zero.
fn terminated<'r>(words: &mut Words<'r>) -> Result<Words<'r>, Error> {
    let text = words.run(words.0.iter().take_while(|&&character| character != 0).count() as u64)?;
    words.next().map(|_| text)
}

/// `None` for an attribute that says nothing, such as `dereferenceable(0)`.
fn read_attribute(
    kind: AttrKind,
    form: u64,
    words: &mut Words<'_>,
    tables: &mut Tables,
    types: &Types,
) -> Result<Option<Attribute>, Error> {
    Ok(Some(match (form, kind.shape()) {
        (attribute::FLAG, AttrShape::Flag) => Attribute::Flag(kind),
        (attribute::FLAG, _) if kind == AttrKind::UwTable => Attribute::Int(kind, DEFAULT_UNWIND_TABLE),
        (attribute::FLAG | attribute::WITHOUT_TYPE, _) if ONCE_UNTYPED.contains(&kind) => {
            Attribute::Type(kind, NO_TYPE_YET)
        }
        (attribute::TYPE, AttrShape::Type) => Attribute::Type(kind, types.get(words.next()?)?),
        (attribute::INT, AttrShape::Int) => return int_attribute(kind, words.next()?),
        (attribute::RANGE, AttrShape::Range) => {
            let [start, end] = read_range(words, tables)?;
            if start == end && tables.as_i64(start) == Some(-1) {
                return Ok(None);
            }
            Attribute::Range(start, end)
        }
        (attribute::RANGE_LIST, AttrShape::RangeList) => {
            let [count, width] = words.take()?;
            ensure!(width == 64, "the offsets of {kind} have {width} bits, expected 64");
            let bounds = words.run(count.saturating_mul(2))?.pairs()?;
            let ranges: Vec<_> = bounds.iter().map(|&[start, end]| decode_signed(start)..decode_signed(end)).collect();
            tables.initializes(&ranges)
        }
        _ => return Err(invalid!("attribute {kind} cannot have form {form}")),
    }))
}

fn int_attribute(kind: AttrKind, number: u64) -> Result<Option<Attribute>, Error> {
    let number = match kind {
        AttrKind::Memory if number < MEMORY_VERSION => {
            // What is now the place of `errnomem` was that of all other memory.
            let old = MemoryEffects::from_bits(number & 0x3f);
            old.with(MemoryLocation::Other, old.at(MemoryLocation::Errno)).bits()
        }
        AttrKind::Memory => number - MEMORY_VERSION,
        AttrKind::Captures | AttrKind::AllocSize | AttrKind::AllocKind => number,
        _ if number == 0 => return Ok(None),
        _ => number,
    };
    kind.check_number(number)?;
    Ok(Some(Attribute::Int(kind, number)))
}

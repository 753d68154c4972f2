//! The records of metadata nodes, read by the layouts that the writer shares.

use smallvec::SmallVec;

use super::decode::{int_type, wide_int};
use super::metadata::MetadataIds;
use super::stream::Words;
use crate::bitcode::codes::encode_signed;
use crate::bitcode::node_layout::{NAMED_LANGUAGE, NodeLayout, PTR_AUTH, Slot};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Error, Field, FieldType, Metadata, NodeKind, SubprogramFlags, Tables, Type, ensure, invalid};

/// More than any kind has fields or slots.
const MOST_FIELDS: usize = 32;

/// Where `DISPFlagMainSubprogram` was among a subprogram's other flags.
const OLD_MAIN_SUBPROGRAM: u64 = 1 << 21;

type Fields = [Ref; MOST_FIELDS];

/// From a slot of the record to a field of the node.
#[derive(Clone, Copy)]
struct Move {
    slot: u8,
    field: u8,
    /// For a number, how many bits it may have.
    width: u8,
}

/// A layout with its slots sorted by what they hold, so that reading a field takes no decision.
#[derive(Clone, Copy)]
struct Plan {
    moves: [Move; MOST_FIELDS],
    /// Where each [`Group`] ends in `moves`.
    ends: [u8; 4],
}

#[derive(Clone, Copy)]
enum Group {
    Number,
    String,
    Ref,
    Irregular,
}

static PLANS: [Plan; NodeKind::ALL.len()] = {
    let empty = Plan { moves: [Move { slot: 0, field: 0, width: 0 }; MOST_FIELDS], ends: [0; 4] };
    let (mut plans, mut kind) = ([empty; NodeKind::ALL.len()], 0);
    while kind < plans.len() {
        plans[kind].fill(NodeKind::ALL[kind]);
        kind += 1;
    }
    plans
};

impl Plan {
    const fn fill(&mut self, kind: NodeKind) {
        let slots = NodeLayout::of(kind).slots;
        let (mut group, mut count) = (0, 0);
        while group < self.ends.len() {
            let mut slot = 0;
            while slot < slots.len() {
                let (found, field, width) = classify(kind, slots[slot]);
                if found as usize == group {
                    self.moves[count] = Move { slot: slot as u8, field: field as u8, width: width as u8 };
                    count += 1;
                }
                slot += 1;
            }
            self.ends[group] = count as u8;
            group += 1;
        }
    }

    #[inline(always)]
    fn group(&self, group: Group) -> &[Move] {
        let start = (group as usize).checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.moves[start.into()..self.ends[group as usize].into()]
    }
}

/// A slot's group, the position of its field, and for a number its width.
const fn classify(kind: NodeKind, slot: Slot) -> (Group, usize, u32) {
    let (Slot::Number(field) | Slot::Ref(field)) = slot else { return (Group::Irregular, 0, 0) };
    let position = kind.position(field).expect("the kind has the field");
    let (group, most) = match kind.fields()[position].ty {
        FieldType::String | FieldType::OptionalString => (Group::String, 0),
        FieldType::Unsigned(most) | FieldType::Named(_, most) => (Group::Number, most),
        FieldType::Flags | FieldType::SubprogramFlags => (Group::Number, u32::MAX as u64),
        FieldType::Bool => (Group::Number, 1),
        FieldType::Signed => (Group::Irregular, 0),
        _ => (Group::Ref, 0),
    };
    (group, position, u64::BITS - most.leading_zeros())
}

/// The node that is being read.
struct Draft<'a> {
    ids: &'a mut MetadataIds,
    tables: &'a mut Tables,
    kind: NodeKind,
    header: u64,
    fields: Fields,
}

impl MetadataIds {
    /// The only node whose record says by its code that it is `distinct`.
    pub fn read_distinct_tuple(&mut self, words: &mut Words<'_>, tables: &mut Tables) -> Result<(), Error> {
        self.read_variadic(NodeKind::Tuple, true, &[], words, tables)
    }

    /// A node whose named fields are followed by any number of others.
    fn read_variadic(
        &mut self,
        kind: NodeKind,
        distinct: bool,
        named: &[Ref],
        words: &mut Words<'_>,
        tables: &mut Tables,
    ) -> Result<(), Error> {
        let mut fields = SmallVec::<[Ref; 64]>::from_slice(named);
        fields.resize(named.len() + words.len(), Ref::NONE);
        for (field, &word) in fields[named.len()..].iter_mut().zip(words.rest()) {
            *field = if kind == NodeKind::Expression { tables.md_number(word).raw } else { self.field(word, tables)? };
        }
        self.define_node(tables, kind, distinct, &fields)
    }

    #[inline]
    pub fn read_node(&mut self, kind: NodeKind, words: &mut Words<'_>, tables: &mut Tables) -> Result<(), Error> {
        if kind == NodeKind::Tuple {
            return self.read_variadic(kind, false, &[], words, tables);
        }
        let mut draft = Draft { header: words.next()?, ids: self, tables, kind, fields: [Ref::NONE; MOST_FIELDS] };
        if !draft.read_older_form(words)? {
            draft.read_slots(words)?;
        }
        let distinct = draft.finish();
        let fields = &draft.fields[..kind.fields().len()];
        if kind.is_variadic() {
            return draft.ids.read_variadic(kind, distinct, fields, words, draft.tables);
        }
        draft.ids.define_node(draft.tables, kind, distinct, fields)
    }
}

impl Draft<'_> {
    fn place(&mut self, field: Field) -> &mut Ref {
        &mut self.fields[self.kind.position(field).expect("the kind has the field")]
    }

    fn set(&mut self, field: Field, content: impl Into<Metadata>) {
        *self.place(field) = content.into().raw;
    }

    fn set_number(&mut self, field: Field, number: u64) {
        *self.place(field) = self.tables.md_number(number).raw;
    }

    fn number(&mut self, field: Field) -> u64 {
        let content = Metadata::from_ref(*self.place(field), self.tables.tags());
        self.tables.as_number(content).unwrap_or(0)
    }

    #[cold]
    fn bad_field(&self, position: u8, fault: &str) -> Error {
        invalid!("the {} of a {} is {fault}", self.kind.fields()[usize::from(position)].field, self.kind)
    }

    /// Takes the words that the layout has slots for.
    #[inline(always)]
    fn read_slots(&mut self, words: &mut Words<'_>) -> Result<(), Error> {
        let (layout, plan) = (NodeLayout::of(self.kind), &PLANS[self.kind as usize]);
        let own_bits = 1 | layout.size_bit | if layout.header_field.is_some() { 2 } else { 0 };
        ensure!(self.header & !own_bits == layout.version, "unknown version of a {} record", self.kind);
        let all = words.0;
        let slots = words.run(words.len().min(layout.slots.len()).max(layout.fewest) as u64)?.0;
        let word = |step: &Move| slots.get(usize::from(step.slot)).copied().unwrap_or(0);
        for step in plan.group(Group::Number) {
            if word(step) >> (step.width - 1) > 1 {
                return Err(self.bad_field(step.field, "too large"));
            }
            self.fields[usize::from(step.field) % MOST_FIELDS] = self.tables.md_number(word(step)).raw;
        }
        for step in plan.group(Group::String) {
            let string = self.ids.field(word(step), self.tables)?;
            if !(string.is(RefKind::String) | string.is_none()) {
                return Err(self.bad_field(step.field, "not a string"));
            }
            self.fields[usize::from(step.field) % MOST_FIELDS] = string;
        }
        for step in plan.group(Group::Ref) {
            self.fields[usize::from(step.field) % MOST_FIELDS] = self.ids.field(word(step), self.tables)?;
        }
        for step in plan.group(Group::Irregular).iter().take_while(|step| usize::from(step.slot) < slots.len()) {
            match layout.slots[usize::from(step.slot)] {
                Slot::RequiredRef(field) => {
                    *self.place(field) = self.ids.field(word(step).saturating_add(1), self.tables)?
                }
                Slot::Width(field) => {
                    let value = wide_int(self.tables, int_type(word(step))?, &all[layout.slots.len() - 1..])?;
                    self.set(field, value);
                    words.rest();
                }
                Slot::CountedWords(_) => {
                    return self.read_counted(&layout.slots[step.slot.into()..], &all[step.slot.into()..], words);
                }
                slot => self.read_irregular(slot, word(step), self.header & layout.size_bit != 0)?,
            }
        }
        if let Some(field) = layout.header_field {
            self.set_number(field, self.header >> 1 & 1);
        }
        Ok(())
    }

    fn read_irregular(&mut self, slot: Slot, word: u64, sizes_are_metadata: bool) -> Result<(), Error> {
        match slot {
            Slot::Number(signed) => self.set_number(signed, i64::from(word as i32) as u64),
            Slot::Size(field) if sizes_are_metadata => {
                let size = Metadata::from_ref(self.ids.field(word, self.tables)?, self.tables.tags());
                match size.as_value().and_then(|value| self.tables.as_u64(value)) {
                    Some(bits) => self.set_number(field, bits),
                    None => self.set(field, size),
                }
            }
            Slot::Size(field) => self.set_number(field, word),
            Slot::Optional { field, bias, absent } if word != absent => {
                let number = self.tables.const_int(Type::I32, word.wrapping_sub(bias) as i64);
                self.set(field, number);
            }
            Slot::Language => {
                let field = if word & NAMED_LANGUAGE == 0 { Field::Language } else { Field::SourceLanguageName };
                let is_versioned = self.number(Field::SourceLanguageVersion) != 0;
                ensure!(!is_versioned || field != Field::Language, "only a language's name can have a version");
                self.set_number(field, word & 0xffff);
            }
            Slot::PtrAuth if word != 0 => {
                for (field, shift, width) in PTR_AUTH {
                    self.set_number(field, word >> shift & ((1 << width) - 1));
                }
            }
            Slot::Unused => ensure!(word == 0, "a {} record has an operand that LLVM no longer knows", self.kind),
            _ => {}
        }
        Ok(())
    }

    /// Integers of any length end the record. `words` is left behind them.
    fn read_counted<'r>(&mut self, slots: &[Slot], rest: &'r [u64], words: &mut Words<'r>) -> Result<(), Error> {
        *words = Words(rest);
        for slot in slots {
            let (Slot::CountedWords(field), shape) = (*slot, words.next()?) else { continue };
            let value = wide_int(self.tables, int_type(shape & 0xffff_ffff)?, words.run(shape >> 32)?.0)?;
            self.set(field, (!self.tables.is_zero(value)).then_some(value));
        }
        Ok(())
    }

    /// Reads a record that differs from today's by more than its end, and says whether this is one.
    #[inline(always)]
    fn read_older_form(&mut self, words: &mut Words<'_>) -> Result<bool, Error> {
        // Not `decode_signed`: here the other bits of a negative number are inverted.
        let signed = |word: u64| (word >> 1) as i64 ^ -((word & 1) as i64);
        let missing_slot = match (self.kind, words.len()) {
            (NodeKind::Subrange, 2) if self.header >> 1 == 1 => {
                let [count, lower_bound] = words.take()?;
                *self.place(Field::Count) = self.ids.field(count, self.tables)?;
                let lower_bound = self.tables.const_int(Type::I64, signed(lower_bound));
                self.set(Field::LowerBound, lower_bound);
                return Ok(true);
            }
            (NodeKind::Enumerator, 2) if self.header < 4 => {
                let [value, name] = words.take()?;
                self.header |= NodeLayout::of(self.kind).version;
                self.read_rewritten(&[64, name, encode_signed(signed(value))])?;
                return Ok(true);
            }
            // The thirteenth operand has meant two things, so LLVM reads it only if there is a fourteenth.
            (NodeKind::DerivedType, 13) => return self.read_rewritten(&words.rest()[..12]).map(|()| true),
            (NodeKind::Module, 4..=6) => 0,
            (NodeKind::TemplateValueParameter, 4) => 3,
            (NodeKind::StringType, 7) => 4,
            _ => return Ok(false),
        };
        let mut slots = SmallVec::<[u64; 16]>::from_slice(words.rest());
        slots.insert(missing_slot, 0);
        slots.resize(NodeLayout::of(self.kind).slots.len(), 0);
        self.read_rewritten(&slots).map(|()| true)
    }

    #[inline(never)]
    fn read_rewritten(&mut self, slots: &[u64]) -> Result<(), Error> {
        self.read_slots(&mut Words(slots))
    }

    /// Settles the fields that depend on others, and says whether the node is `distinct`.
    #[inline(always)]
    fn finish(&mut self) -> bool {
        let (kind, mut distinct) = (self.kind, self.header & 1 != 0);
        match kind {
            NodeKind::CompileUnit => distinct = true,
            NodeKind::Subprogram => {
                let (flags, own_flags) = (self.number(Field::Flags), self.number(Field::SpFlags));
                if flags & OLD_MAIN_SUBPROGRAM != 0 {
                    self.set_number(Field::Flags, flags & !OLD_MAIN_SUBPROGRAM);
                    self.set_number(Field::SpFlags, own_flags | u64::from(SubprogramFlags::MAIN_SUBPROGRAM.bits()));
                }
                distinct |= own_flags & u64::from(SubprogramFlags::DEFINITION.bits()) != 0;
            }
            NodeKind::File if self.place(Field::ChecksumKind).is_none() || self.place(Field::Checksum).is_none() => {
                self.set(Field::ChecksumKind, Metadata::NULL);
                self.set(Field::Checksum, Metadata::NULL);
            }
            NodeKind::GlobalVariableExpression if self.place(Field::Expr).is_none() => {
                let empty = self.tables.di_expression(&[]);
                self.set(Field::Expr, empty);
            }
            _ => {}
        }
        distinct
    }
}

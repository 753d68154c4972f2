//! The record of a metadata node.

use super::abbreviations::in_metadata;
use super::catalog::Catalog;
use super::metadata::has_sizes_as_metadata;
use super::stream::Stream;
use crate::bitcode::codes::metadata;
use crate::bitcode::node_layout::{NAMED_LANGUAGE, NodeLayout, PTR_AUTH, Slot};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Error, Field, FieldType, Metadata, NodeKind, NodeRef, Value, ensure, invalid};

/// What a `DILocation` says, as both its own record and that of an instruction's location have it.
pub(super) struct Location {
    pub line: u64,
    pub column: u64,
    /// One more than the number, as for `inlined_at`.
    pub scope: u64,
    pub inlined_at: u64,
    /// Whether it is implicit, its atom group and its atom rank.
    pub rest: [u64; 3],
}

impl Catalog<'_> {
    /// `record` is empty scratch.
    #[inline]
    pub fn write_node(&self, out: &mut Stream, node: NodeRef<'_>, record: &mut Vec<u64>) -> Result<(), Error> {
        let (kind, distinct) = (node.kind(), u64::from(node.is_distinct()));
        if kind == NodeKind::Location {
            let Location { line, column, scope, inlined_at, rest: [implicit, group, rank] } = self.location(node)?;
            let record = [distinct, line, column, scope - 1, inlined_at, implicit, group, rank];
            out.abbreviated(in_metadata::LOCATION, &record);
            return Ok(());
        }
        if kind == NodeKind::CompileUnit {
            // LLVM's reader looks into each import unchecked.
            let is_import =
                |item| self.tables().as_node(item).is_some_and(|item| item.kind() == NodeKind::ImportedEntity);
            let are_imports = node.child(Field::Imports).is_some_and(|list| list.fields().all(is_import));
            ensure!(
                are_imports || node.get(Field::Imports).is_null(),
                "its imports are not a list of DIImportedEntity"
            );
        }
        if kind != NodeKind::Tuple {
            self.push_named_fields(node, record)?;
        }
        for &raw in node.stored.get(kind.fields().len()..).unwrap_or_default() {
            record.push(if kind == NodeKind::Expression { self.number(raw)? } else { self.metadata.reference(raw)? });
        }
        match kind {
            NodeKind::Tuple if node.is_reserved() => return Err(invalid!("it was reserved and never defined")),
            NodeKind::Tuple if node.is_distinct() => out.record(metadata::DISTINCT_TUPLE, record),
            NodeKind::Tuple => out.abbreviated(in_metadata::TUPLE, record),
            _ => out.record(kind.code() as u32, record),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn location(&self, node: NodeRef<'_>) -> Result<Location, Error> {
        ensure!(node.kind() == NodeKind::Location, "its location is not a DILocation");
        let ([line, column, scope], rest) = match node.stored.split_first_chunk() {
            Some((&first, rest)) => (first, rest),
            None => return Err(invalid!("a location has no scope")),
        };
        let is_plain = line.is(RefKind::Number) && column.bits() <= u16::MAX.into();
        Ok(Location {
            line: if is_plain { line.bits().into() } else { self.rare_number(node, Field::Line)? },
            column: if is_plain { column.bits().into() } else { self.rare_number(node, Field::Column)? },
            scope: self.metadata.node(scope)? + 1,
            inlined_at: match rest.first() {
                Some(&at) if !at.is_none() => self.metadata.node(at)? + 1,
                _ => 0,
            },
            rest: match rest.len() {
                0 | 1 => [0; 3],
                _ => [
                    self.field_number(node, Field::IsImplicitCode)?,
                    self.field_number(node, Field::AtomGroup)?,
                    self.field_number(node, Field::AtomRank)?,
                ],
            },
        })
    }

    #[cold]
    fn rare_number(&self, node: NodeRef<'_>, field: Field) -> Result<u64, Error> {
        self.field_number(node, field)
    }

    #[inline(always)]
    fn number(&self, raw: Ref) -> Result<u64, Error> {
        if raw.is(RefKind::Number) { Ok(raw.bits().into()) } else { self.large_number(raw) }
    }

    #[inline(never)]
    fn large_number(&self, raw: Ref) -> Result<u64, Error> {
        let number = self.tables().as_number(Metadata::from_ref(raw, self.tables().tags()));
        number.ok_or_else(|| invalid!("it has metadata where a plain number belongs"))
    }

    /// The number in a field, unless a reader would cut it short.
    #[inline(always)]
    fn field_number(&self, node: NodeRef<'_>, field: Field) -> Result<u64, Error> {
        let Some((raw, ty)) = stored_field(node, field) else { return Ok(0) };
        let number = self.number(raw)?;
        let fits = match *ty {
            FieldType::Unsigned(most) | FieldType::Named(_, most) => number <= most,
            FieldType::Bool => number <= 1,
            FieldType::Signed => i32::try_from(number as i64).is_ok(),
            FieldType::Flags | FieldType::SubprogramFlags => number >> 32 == 0,
            _ => true,
        };
        ensure!(fits, "its {field} is too large");
        Ok(number)
    }

    #[inline(always)]
    fn field_reference(&self, node: NodeRef<'_>, field: Field) -> Result<u64, Error> {
        let Some((raw, ty)) = stored_field(node, field) else { return Ok(0) };
        if raw.is(RefKind::String) {
            return Ok(self.metadata.string_reference(raw));
        }
        ensure!(!matches!(ty, FieldType::String | FieldType::OptionalString), "its {field} is not a string");
        self.metadata.reference(raw)
    }

    fn push_named_fields(&self, node: NodeRef<'_>, record: &mut Vec<u64>) -> Result<(), Error> {
        let layout = NodeLayout::of(node.kind());
        let sizes_as_metadata = layout.size_bit != 0 && has_sizes_as_metadata(node);
        let flag = layout.header_field.map_or(Ok(0), |field| self.rare_number(node, field))?;
        let size_bit = if sizes_as_metadata { layout.size_bit } else { 0 };
        record.push(u64::from(node.is_distinct()) | flag << 1 | layout.version | size_bit);
        for slot in layout.slots {
            match *slot {
                Slot::Ref(field) => record.push(self.field_reference(node, field)?),
                Slot::Number(field) => record.push(self.field_number(node, field)?),
                Slot::Size(field) if !sizes_as_metadata => record.push(self.number(node.get(field).raw)?),
                _ => self.push_rare_slot(node, *slot, record)?,
            }
        }
        // A file's record says by its length that there is no source.
        if node.kind() == NodeKind::File && node.get(Field::Source).is_null() {
            record.pop();
        }
        Ok(())
    }

    #[inline(never)]
    fn push_rare_slot(&self, node: NodeRef<'_>, slot: Slot, record: &mut Vec<u64>) -> Result<(), Error> {
        let value = |field| Value::from_ref(node.get(field).raw, self.tables().tags());
        let word = match slot {
            Slot::Ref(field) => self.field_reference(node, field)?,
            Slot::Number(field) => self.rare_number(node, field)?,
            Slot::RequiredRef(field) => self.metadata.node(node.get(field).raw)?,
            Slot::Size(field) => match node.get(field).raw {
                raw if raw.is_none() || raw.is(RefKind::Node) || raw.is(RefKind::String) => {
                    self.metadata.reference(raw)?
                }
                raw => self.metadata.constant_reference(raw)?,
            },
            Slot::Optional { field, absent, .. } if node.get(field).is_null() => absent,
            Slot::Optional { field, bias, .. } => match self.tables().as_u64(value(field)).map(u32::try_from) {
                Some(Ok(number)) => u64::from(number) + bias,
                _ => return Err(invalid!("its {field} is not an i32 constant")),
            },
            Slot::Unused => 0,
            Slot::Language => match self.rare_number(node, Field::SourceLanguageName)? {
                0 => self.rare_number(node, Field::Language)?,
                name => name | NAMED_LANGUAGE,
            },
            Slot::PtrAuth if node.stored.len() <= node.kind().position(Field::PtrAuthKey).unwrap_or(0) => 0,
            Slot::PtrAuth => PTR_AUTH.iter().try_fold(0, |word, &(field, shift, _)| {
                Ok::<_, Error>(word | self.rare_number(node, field)? << shift)
            })?,
            Slot::Width(field) => self.int_width(value(field))?.into(),
            Slot::Words(field) => return self.push_words(record, value(field)).map(drop),
            Slot::CountedWords(field) => {
                let (int, place) = (if node.get(field).is_null() { Value::FALSE } else { value(field) }, record.len());
                record.push(self.int_width(int)?.into());
                record[place] |= self.push_words(record, int)? << 32;
                return Ok(());
            }
        };
        record.push(word);
        Ok(())
    }
}

/// What a field holds and should hold, unless it is `NULL`.
#[inline(always)]
fn stored_field(node: NodeRef<'_>, field: Field) -> Option<(Ref, &'static FieldType)> {
    let position = node.kind().position(field)?;
    Some((node.stored.get(position)?.some()?, &node.kind().fields()[position].ty))
}

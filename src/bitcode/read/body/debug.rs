//! Debug locations and debug records, which follow their instruction, and metadata that holds values.

use smallvec::SmallVec;

use super::BodyReader;
use crate::bitcode::read::metadata::{Local, Numbered};
use crate::bitcode::read::stream::Words;
use crate::bitcode::read::values::Operand;
use crate::ir::storage::Ref;
use crate::ir::{Assignment, DebugRecord, Error, Metadata, NodeKind, Position, RecordKind, Type, Value, invalid};

impl BodyReader<'_> {
    #[inline(never)]
    pub(super) fn location(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let [line, column, scope, inlined_at] = words.take()?;
        let (is_implicit, atom_group, atom_rank) = (words.or_zero() != 0, words.or_zero(), words.or_zero());
        let node = |word: u64| self.ids.metadata.node(word.wrapping_sub(1), &self.body).map(|node| node.raw);
        let (scope, inlined_at) = (node(scope)?, if inlined_at == 0 { Ref::NONE } else { node(inlined_at)? });
        // As in LLVM, a column beyond 16 bits is unknown.
        let column = if column > u16::MAX.into() { 0 } else { column };
        let mut number = |number: u64| self.body.md_number(number).raw;
        let (line, atom_rank) = (number(line & 0xffff_ffff), number(atom_rank & 0xff));
        let fields =
            [line, number(column), scope, inlined_at, number(is_implicit.into()), number(atom_group), atom_rank];
        self.ids.scratch.location =
            Some(self.ids.metadata.store(&mut self.body, None, NodeKind::Location, false, &fields));
        self.same_location(words)
    }

    #[inline(always)]
    pub(super) fn same_location(&mut self, words: Words<'_>) -> Result<(), Error> {
        self.body.set_location(self.last_inst()?, self.ids.scratch.location);
        words.end()
    }

    #[inline(never)]
    pub(super) fn simple_debug_value(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let [location, variable, expression] = self.nodes(&mut words)?;
        let id = self.relative(words.next()?);
        let ty = if id < self.ids.values.len() { Type::VOID } else { self.named_type(&mut words)?.0 };
        let value = self.held_value(id as u64, ty)?.into();
        let record = DebugRecord { kind: RecordKind::Value, value, variable, expression, location, assignment: None };
        self.add_record(record, words)
    }

    pub(super) fn debug_record(&mut self, kind: RecordKind, mut words: Words<'_>) -> Result<(), Error> {
        let [location, variable] = self.nodes(&mut words)?;
        let (value, expression) = (Metadata::NULL, Metadata::NULL);
        let mut record = DebugRecord { kind, value, variable, expression, location, assignment: None };
        if kind != RecordKind::Label {
            [record.expression] = self.nodes(&mut words)?;
            record.value = self.metadata(words.next()?)?;
        }
        if kind == RecordKind::Assign {
            let [id, address_expression] = self.nodes(&mut words)?;
            record.assignment = Some(Assignment { id, address: self.metadata(words.next()?)?, address_expression });
        }
        self.add_record(record, words)
    }

    #[inline(always)]
    fn add_record(&mut self, record: DebugRecord, words: Words<'_>) -> Result<(), Error> {
        self.body.add_record(Position::Before(self.last_inst()?), record);
        words.end()
    }

    #[inline(always)]
    fn nodes<const N: usize>(&self, words: &mut Words<'_>) -> Result<[Metadata; N], Error> {
        let mut nodes = [Metadata::NULL; N];
        for (node, id) in nodes.iter_mut().zip(words.take::<N>()?) {
            *node = self.ids.metadata.node(id, &self.body)?.into();
        }
        Ok(nodes)
    }

    /// Metadata as the operand of a call.
    pub(super) fn metadata_operand(&mut self, id: u64) -> Result<Operand, Error> {
        let metadata = self.metadata(id)?;
        Ok(Operand::plain(self.body.metadata_operand(metadata), Type::METADATA))
    }

    /// Any metadata, values of this function included.
    #[inline]
    fn metadata(&mut self, id: u64) -> Result<Metadata, Error> {
        Ok(match self.ids.metadata.get(id, &self.body)? {
            Numbered::Shared(metadata) => metadata,
            Numbered::Local(Local::Value { id, ty }) => self.held_value(id, ty)?.into(),
            Numbered::Local(Local::List(places)) => {
                self.ids.scratch.count_operands(places.len())?;
                let values = places.map(|place| self.list_member(self.ids.metadata.list_items[place]));
                let values = values.collect::<Result<SmallVec<[Value; 8]>, _>>()?;
                self.body.add_arg_list(&values).into()
            }
        })
    }

    fn list_member(&mut self, id: u64) -> Result<Value, Error> {
        let value = match self.ids.metadata.get(id, &self.body)? {
            Numbered::Shared(metadata) => metadata.as_value(),
            Numbered::Local(Local::Value { id, ty }) => Some(self.held_value(id, ty)?),
            Numbered::Local(Local::List(_)) => None,
        };
        value.ok_or_else(|| invalid!("a DIArgList can hold only values"))
    }

    /// The value with this number, which has type `ty` if it comes later.
    #[inline]
    fn held_value(&mut self, id: u64, ty: Type) -> Result<Value, Error> {
        let id = id.try_into().unwrap_or(usize::MAX);
        match self.ids.values.get(id) {
            Some(operand) => operand.or_poison(&mut self.body),
            None => Ok(self.value(id, ty)?.value),
        }
    }
}

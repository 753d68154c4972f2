//! Metadata that holds a function's values: `metadata i32 %x` as an argument, and `!DIArgList`.
//!
//! Each is a run in the body's side table: a header word, with the count and whether it is a list, then the values.

use super::uses::DebugUse;
use super::{FunctionMut, FunctionRef, Operands, Side};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{ArgList, Metadata, MetadataKind, Value};

impl Side {
    /// The places of a run's values, and whether it is a list.
    pub(super) fn run(&self, start: usize) -> (std::ops::Range<usize>, bool) {
        let header = self.wrapped[start].bits() as usize;
        (start + 1..start + 1 + (header >> 1), header & 1 != 0)
    }

    /// The places of the values of all runs.
    pub(super) fn wrapped_places(&self) -> Vec<usize> {
        let mut places = Vec::new();
        let mut start = 0;
        while start < self.wrapped.len() {
            let run = self.run(start).0;
            start = run.end;
            places.extend(run);
        }
        places
    }
}

impl<'m> FunctionRef<'m> {
    /// The values in a `!DIArgList` of this function.
    #[track_caller]
    pub fn arg_list(self, list: ArgList) -> Operands<'m> {
        self.wrapped(Value { raw: list.raw, tag: list.tag }).0
    }

    /// Whether any operand or record may hold values as metadata.
    pub(crate) fn has_wrapped_values(self) -> bool {
        self.body.side.as_ref().is_some_and(|side| !side.wrapped.is_empty())
    }

    #[track_caller]
    fn wrapped(self, value: Value) -> (Operands<'m>, bool) {
        self.type_of(value);
        let side = self.body.side.as_ref().expect("the body holds the run");
        let (places, is_list) = side.run(value.raw.index());
        (Operands { refs: &side.wrapped[places], tags: self.tags() }, is_list)
    }

    /// The metadata that an operand of type `metadata` stands for, unless it is an argument of the function.
    #[inline]
    #[track_caller]
    pub fn as_metadata(self, operand: Value) -> Option<Metadata> {
        let itself = Metadata { raw: operand.raw, tag: operand.tag };
        match operand.raw.kind() {
            RefKind::Node | RefKind::String => Some(itself),
            RefKind::Wrapped => match self.wrapped(operand) {
                (_, true) => Some(itself),
                (mut values, false) => values.next().map(Metadata::from),
            },
            _ => None,
        }
    }
}

impl FunctionMut<'_> {
    /// Makes metadata into an operand of type `metadata`. Panics on `null` and on a plain number.
    #[doc(alias = "MetadataAsValue")]
    #[track_caller]
    pub fn metadata_operand(&mut self, metadata: impl Into<Metadata>) -> Value {
        let metadata = metadata.into();
        match self.metadata_kind(metadata) {
            MetadataKind::Null | MetadataKind::Number(_) => panic!("an operand must be a node, a string or a value"),
            MetadataKind::Value(value) => self.wrap(&[value], false),
            _ => Value { raw: metadata.raw, tag: metadata.tag },
        }
    }

    /// A new `!DIArgList` of these values.
    #[track_caller]
    pub fn add_arg_list(&mut self, values: &[Value]) -> ArgList {
        let Value { raw, tag } = self.wrap(values, true);
        ArgList { raw, tag }
    }

    #[track_caller]
    fn wrap(&mut self, values: &[Value], is_list: bool) -> Value {
        for &value in values {
            self.type_of(value);
        }
        let wrapped = self.body.side_mut().wrapped.growable();
        let start = wrapped.len();
        wrapped.push(Ref::from_bits((values.len() as u32) << 1 | u32::from(is_list)));
        wrapped.extend(values.iter().map(|value| value.raw));
        for (offset, value) in values.iter().enumerate() {
            self.body.add_debug_use(value.raw, DebugUse::Wrapped((start + 1 + offset) as u32));
        }
        Value { raw: Ref::new(RefKind::Wrapped, start as u32), tag: self.body.tag }
    }
}

//! A run of stored references, read as values.

use std::fmt;
use std::ops::{Bound, RangeBounds};

use crate::ir::Value;
use crate::ir::storage::{Ref, Tags};

/// Some operands of an instruction: an iterator that can also be indexed and sliced.
#[derive(Clone)]
pub struct Operands<'m> {
    pub(crate) refs: &'m [Ref],
    pub(crate) tags: Tags,
}

impl Operands<'_> {
    /// The operand at this position.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.refs.get(index).map(|&raw| Value::from_ref(raw, self.tags))
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.refs.is_empty()
    }

    /// Those in a range of positions. Panics if it is out of bounds.
    #[inline(always)]
    #[must_use]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let bounds: (Bound<usize>, Bound<usize>) = (range.start_bound().cloned(), range.end_bound().cloned());
        Self { refs: &self.refs[bounds], tags: self.tags }
    }

    /// Two at a time. An odd one at the end is left out.
    #[inline]
    pub fn pairs(self) -> impl ExactSizeIterator<Item = (Value, Value)> + DoubleEndedIterator + Clone {
        let Self { refs, tags } = self;
        refs.as_chunks().0.iter().map(move |&[a, b]| (Value::from_ref(a, tags), Value::from_ref(b, tags)))
    }
}

impl Iterator for Operands<'_> {
    type Item = Value;

    #[inline(always)]
    fn next(&mut self) -> Option<Value> {
        self.refs.split_off_first().map(|&raw| Value::from_ref(raw, self.tags))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.refs.len(), Some(self.refs.len()))
    }
}

impl DoubleEndedIterator for Operands<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Value> {
        self.refs.split_off_last().map(|&raw| Value::from_ref(raw, self.tags))
    }
}

impl ExactSizeIterator for Operands<'_> {}

impl fmt::Debug for Operands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.refs.fmt(f)
    }
}

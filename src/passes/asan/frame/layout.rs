//! Where each variable lies in the frame.

use super::{Poison, Run};
use crate::ir::Align;

/// A variable of a frame. `T` is what the caller knows it by.
pub(in crate::passes::asan) struct Variable<T> {
    pub id: T,
    pub size: u64,
    pub align: Align,
    /// Whether it has lifetime markers, and so begins out of scope.
    pub scoped: bool,
    /// Set by [`Layout::new`].
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub(in crate::passes::asan) struct Layout {
    pub size: u64,
    pub align: Align,
    granule: Align,
}

const LEAST_ALIGN: Align = Align::new(16);

/// The size of a variable together with the redzone behind it.
fn with_redzone(size: u64) -> u64 {
    match size {
        0..=4 => 16,
        5..=16 => 32,
        17..=128 => size + 32,
        129..=512 => size + 64,
        513..=4096 => size + 128,
        _ => size.saturating_add(256),
    }
}

impl Layout {
    /// Sorts and places the variables, of which there must be one. `None` if they take more than `limit` bytes.
    pub fn new<T>(variables: &mut [Variable<T>], granule: Align, header: Align, limit: u64) -> Option<Self> {
        for variable in variables.iter_mut() {
            variable.align = variable.align.max(LEAST_ALIGN);
        }
        variables.sort_by_key(|variable| std::cmp::Reverse(variable.align));
        let mut offset = header.max(variables[0].align).bytes();
        for index in 0..variables.len() {
            let next_align = variables.get(index + 1).map_or(granule, |next| next.align.max(granule));
            let room = with_redzone(variables[index].size).max(2 * granule.bytes());
            variables[index].offset = offset;
            offset = offset.checked_add(room.checked_next_multiple_of(next_align.bytes())?)?;
        }
        let size = offset.checked_next_multiple_of(header.bytes()).filter(|&size| size <= limit)?;
        Some(Self { size, align: granule.max(variables[0].align), granule })
    }

    /// The least size class of the fake stack that holds the frame.
    pub fn size_class(self) -> Option<u8> {
        (0..=10).find(|&class| self.size <= Self::class_bytes(class))
    }

    pub fn class_bytes(class: u8) -> u64 {
        64 << class
    }

    /// How many shadow bytes cover this many bytes.
    pub fn granules(self, bytes: u64) -> u64 {
        bytes.div_ceil(self.granule.bytes())
    }

    /// The shadow of a variable while it is in scope. Either run may be empty.
    pub fn in_scope<T>(self, variable: &Variable<T>) -> [Run; 2] {
        let (whole, rest) = (variable.size / self.granule.bytes(), variable.size % self.granule.bytes());
        let start = self.granules(variable.offset);
        let partial = Run { start: start + whole, end: start + self.granules(variable.size), byte: rest as u8 };
        [Run { start, end: partial.start, byte: 0 }, partial]
    }

    pub fn out_of_scope<T>(self, variable: &Variable<T>) -> Run {
        let start = self.granules(variable.offset);
        Run { start, end: start + self.granules(variable.size), byte: Poison::OutOfScope as u8 }
    }

    /// The shadow bytes that are not zero when the function begins.
    pub fn at_entry<T>(self, variables: &[Variable<T>]) -> impl Iterator<Item = Run> + Clone {
        let ends = move |variable: &Variable<T>| self.out_of_scope(variable).end;
        let gaps = std::iter::once((0, Poison::Left)).chain(variables.iter().map(move |v| (ends(v), Poison::Between)));
        let body = variables.iter().zip(gaps).flat_map(move |(variable, (start, poison))| {
            let own = self.out_of_scope(variable);
            let redzone = Run { start, end: own.start, byte: poison as u8 };
            [redzone, if variable.scoped { own } else { self.in_scope(variable)[1] }]
        });
        let start = variables.last().map_or(0, ends);
        body.chain([Run { start, end: self.granules(self.size), byte: Poison::Right as u8 }])
    }
}

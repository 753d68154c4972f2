//! The names of instructions, blocks and arguments. Within a function they are all different.

use super::{FunctionMut, FunctionRef};
use crate::ir::storage::{Column, HashSet, Ref, RefKind};
use crate::ir::{Str, Value};

#[derive(Clone, Default)]
pub(super) struct Names {
    /// `Str::id`s of instructions, blocks and arguments.
    columns: [Column<u32>; 3],
    /// Built when a name is first asked for. Readers, whose names are known to differ, do without.
    taken: Option<Box<HashSet<u32>>>,
    last_suffix: u64,
}

#[inline(always)]
fn column_of(value: Ref) -> Option<usize> {
    match value.kind() {
        RefKind::Inst => Some(0),
        RefKind::Block => Some(1),
        RefKind::Arg => Some(2),
        _ => None,
    }
}

impl Names {
    #[inline]
    fn set(&mut self, value: Ref, name: u32) {
        self.columns[column_of(value).expect("the value can have a name")].set(value.index(), name);
        if let Some(taken) = self.taken.as_mut().filter(|_| name != 0) {
            taken.insert(name);
        }
    }

    pub(super) fn remove(&mut self, value: Ref) {
        let old = column_of(value).map_or(0, |column| self.columns[column].take(value.index()));
        if let Some(taken) = self.taken.as_mut().filter(|_| old != 0) {
            taken.remove(&old);
        }
    }

    fn is_taken(&mut self, name: u32) -> bool {
        let all = || self.columns.iter().flat_map(Column::cells).copied().filter(|&name| name != 0).collect();
        self.taken.get_or_insert_with(|| Box::new(all())).contains(&name)
    }

    pub(super) fn remap(&mut self, mut map: impl FnMut(u32) -> u32) {
        self.taken = None;
        for name in self.columns.iter_mut().flat_map(Column::cells_mut).filter(|name| **name != 0) {
            *name = map(*name);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.columns.iter().map(|column| size_of_val(column.cells())).sum()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.taken = None;
        self.columns.iter_mut().for_each(Column::shrink_to_fit);
    }
}

impl<'m> FunctionRef<'m> {
    /// The name of an instruction, block, argument or global; empty if it has none.
    #[doc(alias = "getName")]
    #[inline]
    #[track_caller]
    pub fn name(self, value: impl Into<Value>) -> &'m [u8] {
        let value = value.into();
        self.type_of(value);
        match value.as_global() {
            Some(global) => self.tables.global_name(global),
            None => self.tables.bytes(self.local_name(value)),
        }
    }

    /// The name of a value that is known to be of this function.
    #[inline(always)]
    pub(crate) fn local_name(self, value: Value) -> Str {
        let side = self.body.side.as_ref().zip(column_of(value.raw));
        Str::new(side.map_or(0, |(side, column)| side.names.columns[column].get(value.raw.index())), self.tables.tag)
    }

    /// Whether any instruction, block or argument may have a name.
    pub(crate) fn has_names(self) -> bool {
        self.body.side.as_ref().is_some_and(|side| side.names.columns.iter().any(|column| !column.cells().is_empty()))
    }
}

impl FunctionMut<'_> {
    /// Names an instruction's result, a block or an argument; with an empty name, takes its name away.
    ///
    /// As in LLVM, a name that is taken gets a number appended. What cannot have a name, such as the constant that a
    /// builder folded an instruction to, or a `void` call, is left as it is.
    #[track_caller]
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let (value, wanted) = (value.into(), name.as_ref());
        if self.type_of(value).is_void()
            || column_of(value.raw).is_none()
            || (wanted.is_empty() && self.body.side.is_none())
        {
            return;
        }
        let names = &mut self.body.side_mut().names;
        names.remove(value.raw);
        let mut name = self.tables.intern(wanted);
        while !name.is_empty() && names.is_taken(name.id) {
            names.last_suffix += 1;
            name = self.tables.intern_with_suffix(wanted, b"", names.last_suffix);
        }
        names.set(value.raw, name.id);
    }

    /// Moves the name of `from` to `to`.
    #[track_caller]
    pub fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        let (to, from) = (to.into(), from.into());
        self.type_of(from);
        let name = self.view().local_name(from);
        self.set_name(from, "");
        self.set_name(to, "");
        if !name.is_empty() && column_of(to.raw).is_some() && !self.type_of(to).is_void() {
            self.set_unique_name(to, name);
        }
    }

    /// Makes room for a name on each instruction and block that there is.
    pub(crate) fn reserve_names(&mut self) {
        let bounds = [self.body.insts.bound(), self.body.blocks.bound()];
        self.body.side_mut().names.columns.iter_mut().zip(bounds).for_each(|(column, bound)| column.reserve(bound));
    }

    /// Names an unnamed value of this function, when the caller knows that no other has the name.
    #[inline]
    pub(crate) fn set_unique_name(&mut self, value: Value, name: Str) {
        self.body.side_mut().names.set(value.raw, name.id);
    }
}

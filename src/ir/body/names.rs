//! The names of instructions, blocks and arguments. Within a function they are all different.

use super::{FunctionMut, FunctionRef};
use crate::ir::storage::{Columns, HashSet, Ref, RefKind};
use crate::ir::{Str, Value};

/// In bytes. LLVM cannot read the text of a longer one.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Default)]
pub(super) struct Names {
    /// `Str::id`s of instructions, blocks and arguments.
    columns: Columns,
    /// Readers, whose names are known to differ, do without.
    given: Option<Box<Given>>,
}

/// What keeps apart the names that are asked for.
#[derive(Clone, Default)]
struct Given {
    /// Built when a name is first asked for.
    taken: Option<HashSet<u32>>,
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
    #[inline(always)]
    fn taken(&mut self) -> Option<&mut HashSet<u32>> {
        self.given.as_mut()?.taken.as_mut()
    }

    fn forget_taken(&mut self) {
        self.given.take_if(|given| {
            given.taken = None;
            given.last_suffix == 0
        });
    }

    #[inline(always)]
    fn set(&mut self, value: Ref, name: u32) {
        self.columns.set(column_of(value).expect("the value can have a name"), value.slot(), name);
        if self.given.is_some() {
            self.note_taken(name);
        }
    }

    #[inline(never)]
    fn note_taken(&mut self, name: u32) {
        if let Some(taken) = self.taken().filter(|_| name != 0) {
            taken.insert(name);
        }
    }

    pub(super) fn remove(&mut self, value: Ref) {
        let old = column_of(value).map_or(0, |column| self.columns.take(column, value.slot()));
        if let Some(taken) = self.taken().filter(|_| old != 0) {
            taken.remove(&old);
        }
    }

    /// If the name is taken, the next number to append to it.
    fn suffix_for(&mut self, name: u32) -> Option<u64> {
        let Given { taken, last_suffix } = &mut **self.given.get_or_insert_default();
        let all = || {
            let names = self.columns.cells().iter().copied().filter(|&name| name != 0);
            let mut all = HashSet::with_capacity_and_hasher(names.clone().count() * 5 / 4, Default::default());
            all.extend(names);
            all
        };
        taken.get_or_insert_with(all).contains(&name).then(|| {
            *last_suffix += 1;
            *last_suffix
        })
    }

    pub(super) fn remap(&mut self, mut map: impl FnMut(u32) -> u32) {
        self.forget_taken();
        for name in self.columns.cells_mut().iter_mut().filter(|name| **name != 0) {
            *name = map(*name);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.columns.cells())
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.forget_taken();
        self.columns.shrink_to_fit();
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
        Str::new(side.map_or(0, |(side, column)| side.names.columns.get(column, value.raw.slot())), self.tables.tag)
    }

    /// Whether any instruction, block or argument may have a name.
    pub(crate) fn has_names(self) -> bool {
        self.body.side.as_ref().is_some_and(|side| !side.names.columns.cells().is_empty())
    }
}

impl FunctionMut<'_> {
    /// Names an instruction's result, a block or an argument; with an empty name, takes its name away.
    ///
    /// As in LLVM, a name is cut to 1,024 bytes, and gets a number appended if it is taken. What cannot have a name,
    /// such as the constant that a builder folded an instruction to, or a `void` call, is left as it is.
    #[track_caller]
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let cut = |len: usize| name.as_ref().get(..len).unwrap_or(name.as_ref());
        let (value, wanted) = (value.into(), cut(LONGEST_NAME));
        if self.type_of(value).is_void()
            || column_of(value.raw).is_none()
            || (wanted.is_empty() && self.body.side.is_none())
        {
            return;
        }
        let names = &mut self.body.side_mut().names;
        names.remove(value.raw);
        if self.tables.has_loose_names && !wanted.is_empty() && names.taken().is_none() {
            // From here on, names are told apart by their handles.
            names.remap(|id| self.tables.intern_name(Str::new(id, self.tables.tag)).id);
        }
        let mut name = self.tables.intern(wanted);
        while !name.is_empty()
            && let Some(suffix) = names.suffix_for(name.id)
        {
            name = self.tables.intern_with_suffix(cut(LONGEST_NAME - 1 - suffix.ilog10() as usize), b"", suffix);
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

    /// Makes room for a name on each instruction, block and argument that there is.
    pub(crate) fn reserve_names(&mut self) {
        let bounds = [self.body.insts.bound(), self.body.blocks.bound(), self.body.params.len()];
        self.body.side_mut().names.columns.reserve(bounds);
    }

    /// Names an unnamed value of this function, when the caller knows that no other has the name.
    #[inline(always)]
    pub(crate) fn set_unique_name(&mut self, value: Value, name: Str) {
        self.body.side_mut().names.set(value.raw, name.id);
    }
}

//! Use lists. A body has none until someone asks; from then on every change keeps them current.

use std::ops::Range;

use smallvec::SmallVec;

use super::use_lists::{FEW_OPERANDS, UseLists};
use super::{Body, FunctionMut, FunctionRef, InstRef, Side};
use crate::ir::inst::InstData;
use crate::ir::storage::{Ref, RefKind, Tag};
use crate::ir::{Inst, Record, Tables, Type, Value};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// The operand's position.
    pub index: usize,
}

/// A place in metadata that held a value at some time. It is checked when read, and never unlisted.
#[derive(Clone, Copy)]
pub(super) enum DebugUse {
    Value(u32),
    Address(u32),
    Wrapped(u32),
}

impl Side {
    /// Where a value is, unless its record has been erased or has changed its kind.
    fn debug_place(&mut self, place: DebugUse) -> Option<&mut Ref> {
        let records = &mut self.records;
        match place {
            DebugUse::Wrapped(at) => Some(&mut self.wrapped[at as usize]),
            DebugUse::Value(at) | DebugUse::Address(at) if records.all[at as usize].kind.is_none() => None,
            DebugUse::Value(at) => Some(&mut records.all[at as usize].fields[0]),
            DebugUse::Address(at) => records.assignment_of(at as usize).map(|at| &mut records.assignments[at][1]),
        }
    }
}

impl Body {
    #[inline]
    fn use_lists(&self) -> &UseLists {
        self.uses.get_or_init(|| UseLists::build(self))
    }

    #[inline]
    pub(super) fn add_uses(&mut self, inst: Ref) {
        if let Some(lists) = self.uses.get_mut() {
            lists.add(inst, &self.insts[inst], &self.pool);
        }
    }

    #[inline]
    pub(super) fn drop_uses(&mut self, inst: Ref) {
        if let Some(lists) = self.uses.get_mut() {
            for (index, &operand) in self.insts[inst].operands(&self.pool).iter().enumerate() {
                lists.unlink(inst, index, operand);
            }
        }
    }

    #[inline]
    pub(super) fn add_debug_use(&mut self, value: Ref, place: DebugUse) {
        if let Some(lists) = self.uses.get_mut() {
            lists.add_debug(value, place);
        }
    }

    #[inline]
    pub(super) fn set_operand(&mut self, inst: Ref, index: usize, value: Ref) {
        let old = std::mem::replace(&mut self.insts[inst].operands_mut(&mut self.pool)[index], value);
        if let Some(lists) = self.uses.get_mut() {
            lists.unlink(inst, index, old);
            lists.link(inst, index, value);
        }
    }

    /// New operands are `Ref::NONE`, and are listed as uses of that until they are set.
    pub(super) fn resize_operands(&mut self, inst: Ref, count: usize) {
        let old_count = self.insts[inst].operands(&self.pool).len();
        let room = self.insts[inst].operand_room();
        if count > room || (count > old_count && room <= FEW_OPERANDS) {
            self.drop_uses(inst);
            self.insts[inst].resize_operands(count, &mut self.pool);
            return self.add_uses(inst);
        }
        if let Some(lists) = self.uses.get_mut() {
            for (index, &operand) in self.insts[inst].operands(&self.pool).iter().enumerate().skip(count) {
                lists.unlink(inst, index, operand);
            }
            (old_count..count).for_each(|index| lists.link(inst, index, Ref::NONE));
        }
        self.insts[inst].resize_operands(count, &mut self.pool);
    }

    pub(super) fn replace_uses_where(&mut self, old: Ref, new: Ref, test: impl Fn(&InstData) -> bool) {
        let uses: SmallVec<[_; 8]> = self.use_lists().uses(old).filter(|&(user, _)| test(&self.insts[user])).collect();
        uses.into_iter().for_each(|(user, index)| self.set_operand(user, index, new));
    }

    #[inline(always)]
    fn replace_all_uses(&mut self, old: Ref, new: Ref) {
        if self.uses.get_mut().is_none() {
            self.use_lists();
        }
        let Self { uses, insts, pool, .. } = self;
        let lists = uses.get_mut().expect("they were just built");
        if old != new && lists.move_uses(old, new, |user, index| insts[user].operands_mut(pool)[index] = new) {
            self.replace_debug_uses(old, new);
        }
    }

    /// What is at the place now.
    #[inline]
    pub(super) fn debug_value(&self, place: DebugUse) -> Ref {
        let side = self.side.as_ref().expect("the body holds the place");
        let records = &side.records;
        match place {
            DebugUse::Wrapped(at) => side.wrapped[at as usize],
            DebugUse::Value(at) | DebugUse::Address(at) if records.all[at as usize].kind.is_none() => Ref::NONE,
            DebugUse::Value(at) => records.all[at as usize].fields[0],
            DebugUse::Address(at) => {
                records.assignment_of(at as usize).map_or(Ref::NONE, |at| records.assignments[at][1])
            }
        }
    }

    fn replace_debug_uses(&mut self, old: Ref, new: Ref) {
        self.use_lists();
        if let (Some(lists), Some(side)) = (self.uses.get_mut(), &mut self.side) {
            let rewrite =
                |place| side.debug_place(place).filter(|held| **held == old).map(|held| *held = new).is_some();
            lists.move_debug_uses(old, new, rewrite);
        }
    }
}

impl<'m> FunctionRef<'m> {
    /// The operands in this function that are `value`, in no particular order. Metadata does not count.
    ///
    /// The first call builds the body's use lists, in time linear in its size.
    #[doc(alias = "users")]
    #[track_caller]
    pub fn uses(self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone + 'm {
        let value = value.into();
        self.type_of(value);
        let tag = self.body.tag;
        self.body.use_lists().uses(value.raw).map(move |(raw, index)| Use { user: Inst { raw, tag }, index })
    }

    /// The users of all instructions whose [`index`](Inst::index) is in a range, in no particular order.
    ///
    /// It sweeps the body as it goes and builds no use lists, which is quicker for one question about a few values.
    #[inline(always)]
    pub fn users_in(self, indices: Range<usize>) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
        let indices = indices.start.min(self.inst_bound())..indices.end.min(self.inst_bound());
        let (first, len) = (Ref::new(RefKind::Inst, indices.start as u32).bits(), indices.len() as u32);
        let is_in = move |operand: Ref| operand.without_generation().bits().wrapping_sub(first) < len;
        let Body { insts, pool, tag, .. } = self.body;
        let users = insts.unordered_where(move |data| data.any_operand(pool, is_in));
        users.map(move |raw| self.inst(Inst { raw, tag: *tag }))
    }

    /// Whether a debug record or a metadata operand has the value.
    pub(crate) fn has_debug_uses(self, value: Value) -> bool {
        self.body.use_lists().debug_uses(value.raw).any(|place| self.body.debug_value(place) == value.raw)
    }

    /// All that is not local and has been used since the use lists, which the tag stands for, were built.
    pub(in crate::ir) fn shared_values(self) -> (Tag, &'m [Ref]) {
        let lists = self.body.use_lists();
        (lists.serial, &lists.shared)
    }

    /// The debug records whose value or address is `value` itself, in the order in which they were added.
    #[doc(alias = "findDbgUsers")]
    #[track_caller]
    pub fn records_of(self, value: impl Into<Value>) -> Vec<Record> {
        let value = value.into();
        self.type_of(value);
        let places = self.body.use_lists().debug_uses(value.raw);
        let current = places.filter(|&place| self.body.debug_value(place) == value.raw);
        let mut ids: Vec<u32> = current
            .filter_map(|place| if let DebugUse::Value(id) | DebugUse::Address(id) = place { Some(id) } else { None })
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().map(|id| Record { id, tag: self.body.tag }).collect()
    }
}

impl FunctionMut<'_> {
    /// Puts `new` wherever this function has `old`, debug records and metadata operands included.
    ///
    /// Panics if their types differ.
    #[doc(alias = "replaceAllUsesWith", alias = "RAUW")]
    #[inline]
    #[track_caller]
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        self.body.replace_all_uses(old.raw, new.raw);
    }

    /// As [`replace_all_uses`](Self::replace_all_uses), whatever the types.
    #[track_caller]
    pub fn replace_all_uses_unchecked(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.type_of(old);
        self.type_of(new);
        self.body.replace_all_uses(old.raw, new.raw);
    }

    /// Puts `new` wherever debug records and metadata operands have `old`. Panics if their types differ.
    #[track_caller]
    pub fn replace_debug_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        self.body.replace_debug_uses(old.raw, new.raw);
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn expect_replacement(&self, old: Value, new: Value) {
        let (found, expected) = (self.type_of(new), self.type_of(old));
        if found != expected {
            self.tables.bad_replacement(found, expected);
        }
    }
}

impl Tables {
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub(crate) fn bad_replacement(&self, found: Type, expected: Type) -> ! {
        panic!("the replacement has type {}, expected {}", self.show_type(found), self.show_type(expected))
    }
}

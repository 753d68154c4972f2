//! Use lists. A body has none until someone asks; from then on every change keeps them current.

use smallvec::SmallVec;

use super::{Body, FunctionMut, FunctionRef};
use crate::ir::inst::InstData;
use crate::ir::storage::{Column, HashMap, Ref, RefKind, Tag};
use crate::ir::{Inst, Record, Value};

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

/// A place in `UseLists::links`. Zero is none.
type LinkId = u32;

#[derive(Clone, Copy, Default)]
struct Link {
    previous: LinkId,
    next: LinkId,
    user: Ref,
}

#[derive(Clone)]
pub(super) struct UseLists {
    /// Each instruction has a run here, with a link for every operand that it has room for.
    links: Vec<Link>,
    first_link: Column<LinkId>,
    /// Heads by slot, with the reference that they are for: a slot may be reused while a dangling use remains.
    inst_heads: Column<(Ref, LinkId)>,
    block_heads: Column<(Ref, LinkId)>,
    other_heads: HashMap<Ref, LinkId>,
    debug: HashMap<Ref, SmallVec<[DebugUse; 2]>>,
    /// The globals, constants and metadata that have had a use, as they came, for the module's index of holders.
    shared: Vec<Ref>,
    /// Tells these lists from others that the body has had.
    serial: Tag,
}

impl UseLists {
    fn build(body: &Body) -> Box<Self> {
        let mut lists = Self {
            links: Vec::with_capacity(3 * body.insts.len() + body.pool.len() + 1),
            first_link: Column::default(),
            inst_heads: Column::default(),
            block_heads: Column::default(),
            other_heads: HashMap::default(),
            debug: HashMap::default(),
            shared: Vec::new(),
            serial: Tag::fresh(),
        };
        lists.links.push(Link::default());
        for (_, block) in body.blocks.iter(body.order.first) {
            for (inst, data) in body.insts.iter(block.insts.first) {
                lists.add(inst, data, &body.pool);
            }
        }
        if let Some(side) = &body.side {
            let places = 0..side.records.all.len() as u32;
            let records = places.flat_map(|place| [DebugUse::Value(place), DebugUse::Address(place)]);
            for place in records.chain(side.wrapped_places().into_iter().map(|place| DebugUse::Wrapped(place as u32))) {
                lists.add_debug(body.debug_value(place), place);
            }
        }
        Box::new(lists)
    }

    #[inline]
    fn head(&self, value: Ref) -> LinkId {
        let (owner, head) = match value.kind() {
            RefKind::Inst => self.inst_heads.get(value.slot()),
            RefKind::Block => self.block_heads.get(value.slot()),
            _ => (value, self.other_heads.get(&value).copied().unwrap_or(0)),
        };
        if owner == value { head } else { 0 }
    }

    #[inline]
    fn set_head(&mut self, value: Ref, head: LinkId) {
        match value.kind() {
            RefKind::Inst => self.inst_heads.set(value.slot(), (value, head)),
            RefKind::Block => self.block_heads.set(value.slot(), (value, head)),
            _ => {
                if self.other_heads.insert(value, head).is_none() && value.is_shared() {
                    self.shared.push(value);
                }
            }
        }
    }

    #[inline]
    fn link(&mut self, user: Ref, index: usize, value: Ref) {
        let (id, next) = (self.first_link.get(user.slot()) + index as LinkId, self.head(value));
        self.links[id as usize] = Link { previous: 0, next, user };
        self.links[next as usize].previous = id;
        self.set_head(value, id);
    }

    #[inline]
    fn unlink(&mut self, user: Ref, index: usize, value: Ref) {
        let id = self.first_link.get(user.slot()) + index as LinkId;
        let Link { previous, next, .. } = self.links[id as usize];
        self.links[next as usize].previous = previous;
        if previous != 0 {
            self.links[previous as usize].next = next;
        } else if self.head(value) == id {
            self.set_head(value, next);
        }
    }

    fn add(&mut self, user: Ref, data: &InstData, pool: &[Ref]) {
        self.first_link.set(user.slot(), self.links.len() as LinkId);
        self.links.resize(self.links.len() + data.operand_room(), Link::default());
        for (index, &operand) in data.operands(pool).iter().enumerate() {
            self.link(user, index, operand);
        }
    }

    fn add_debug(&mut self, value: Ref, place: DebugUse) {
        if !value.is_none() {
            let places = self.debug.entry(value).or_default();
            if places.is_empty() && value.is_shared() {
                self.shared.push(value);
            }
            places.push(place);
        }
    }

    /// The user and operand position of a link.
    #[inline]
    fn describe(&self, id: LinkId) -> (Ref, usize) {
        let user = self.links[id as usize].user;
        (user, (id - self.first_link.get(user.slot())) as usize)
    }
}

impl Body {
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
        if count > self.insts[inst].operand_room() {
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
        let mut id = self.use_lists().head(old);
        while id != 0 {
            let lists = self.use_lists();
            let (user, index) = lists.describe(id);
            id = lists.links[id as usize].next;
            if test(&self.insts[user]) {
                self.set_operand(user, index, new);
            }
        }
    }

    /// What is at the place now.
    fn debug_value(&self, place: DebugUse) -> Ref {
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
        for place in self.uses.get_mut().and_then(|lists| lists.debug.remove(&old)).unwrap_or_default() {
            if self.debug_value(place) == old {
                let side = self.side_mut();
                match place {
                    DebugUse::Wrapped(at) => side.wrapped[at as usize] = new,
                    DebugUse::Value(at) => side.records.all[at as usize].fields[0] = new,
                    DebugUse::Address(at) => {
                        let at = side.records.assignment_of(at as usize).expect("the record has an address");
                        side.records.assignments[at][1] = new;
                    }
                }
                self.add_debug_use(new, place);
            }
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
        let (lists, tag) = (self.body.use_lists(), self.body.tag);
        let some = |id: LinkId| (id != 0).then_some(id);
        std::iter::successors(some(lists.head(value.raw)), move |&id| some(lists.links[id as usize].next)).map(
            move |id| {
                let (raw, index) = lists.describe(id);
                Use { user: Inst { raw, tag }, index }
            },
        )
    }

    /// Whether a debug record or a metadata operand has the value.
    pub(crate) fn has_debug_uses(self, value: Value) -> bool {
        let mut places = self.body.use_lists().debug.get(&value.raw).into_iter().flatten();
        places.any(|&place| self.body.debug_value(place) == value.raw)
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
        let places = self.body.use_lists().debug.get(&value.raw).into_iter().flatten();
        let current = places.filter(|&&place| self.body.debug_value(place) == value.raw);
        let mut ids: Vec<u32> = current
            .filter_map(|place| if let DebugUse::Value(id) | DebugUse::Address(id) = *place { Some(id) } else { None })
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
    #[track_caller]
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        self.replace_all_uses_unchecked(old, new);
    }

    /// As [`replace_all_uses`](Self::replace_all_uses), whatever the types.
    #[track_caller]
    pub fn replace_all_uses_unchecked(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.type_of(old);
        self.type_of(new);
        if old != new {
            self.body.replace_uses_where(old.raw, new.raw, |_| true);
            self.body.replace_debug_uses(old.raw, new.raw);
        }
    }

    /// Puts `new` wherever debug records and metadata operands have `old`. Panics if their types differ.
    #[track_caller]
    pub fn replace_debug_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        self.body.replace_debug_uses(old.raw, new.raw);
    }

    #[track_caller]
    pub(crate) fn expect_replacement(&self, old: Value, new: Value) {
        let (found, expected) = (self.type_of(new), self.type_of(old));
        let show = |ty| self.show_type(ty);
        assert!(found == expected, "the replacement has type {}, expected {}", show(found), show(expected));
    }
}

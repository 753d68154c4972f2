//! A typed slot map whose items are addressed by [`Ref`] and chained into ordered lists.

use std::ops::{Index, IndexMut};

use slotmap::{Key, KeyData, SlotMap};

use super::{Ref, RefKind};
use crate::ir::limits;

pub(crate) trait ArenaKey: Key {
    const KIND: RefKind;
}

/// The ends of one doubly linked list in an [`Arena`].
#[derive(Clone, Copy, Default)]
pub(crate) struct List {
    pub first: Ref,
    pub last: Ref,
}

#[derive(Clone, Copy)]
struct Linked<T> {
    previous: Ref,
    next: Ref,
    item: T,
}

#[derive(Clone)]
pub(crate) struct Arena<K: Key, T> {
    slots: SlotMap<K, Linked<T>>,
    /// Slots whose generations ran out. They stay occupied, under a version that no `Ref` can name.
    retired: u32,
    /// The most slots that were occupied before any removal. Free slots are used first, so none above it ever was.
    peak: u32,
}

/// A slot map's versions are odd while the slot is occupied.
#[inline(always)]
fn key<K: Key>(reference: Ref) -> K {
    KeyData::from_ffi(u64::from(reference.generation() << 1 | 1) << 32 | reference.slot() as u64).into()
}

fn generation(key: impl Key) -> u32 {
    (key.data().as_ffi() >> 33) as u32
}

#[inline(always)]
fn reference<K: ArenaKey>(key: K) -> Ref {
    Ref::to_slot(K::KIND, key.data().as_ffi() as u32, generation(key))
}

impl<K: ArenaKey, T: Copy> Arena<K, T> {
    pub(crate) const SLOT_BYTES: usize = size_of::<Linked<T>>() + size_of::<u32>();

    #[inline]
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { slots: SlotMap::with_capacity_and_key(capacity), retired: 0, peak: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.retired as usize
    }

    /// Every live item's slot is below this.
    pub(crate) fn bound(&self) -> usize {
        self.slots.len().max(self.peak as usize) + 1
    }

    /// How many items fit without growing.
    pub(crate) fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bound() * Self::SLOT_BYTES
    }

    /// Retired slots count, so an arena also fills after 2^28 items have come and gone.
    pub(crate) fn is_full(&self) -> bool {
        self.slots.len() >= limits::ARENA_LEN
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        self.slots.reserve(additional);
    }

    /// Gives back unused room, if there is enough to pay for the copy.
    pub(crate) fn shrink(&mut self) {
        if self.slots.capacity() > self.bound() + self.bound() / 16 {
            self.slots = self.tight_copy();
        }
    }

    #[inline(never)]
    fn tight_copy(&self) -> SlotMap<K, Linked<T>> {
        if self.peak > 0 {
            return self.slots.clone();
        }
        // Nothing was ever removed, so inserting gives the same keys. `clone` stalls the processor at each slot.
        let mut copy = SlotMap::with_capacity_and_key(self.slots.len());
        self.slots.values().for_each(|&linked| _ = copy.insert(linked));
        copy
    }

    #[inline(always)]
    pub(crate) fn get(&self, reference: Ref) -> Option<&T> {
        self.slots.get(key(reference)).map(|linked| &linked.item)
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, reference: Ref) -> Option<&mut T> {
        self.slots.get_mut(key(reference)).map(|linked| &mut linked.item)
    }

    /// Adds an item that is in no list yet.
    #[inline(always)]
    pub(crate) fn insert(&mut self, item: T) -> Ref {
        self.insert_linked(Linked { previous: Ref::NONE, next: Ref::NONE, item })
    }

    #[inline(always)]
    fn insert_linked(&mut self, linked: Linked<T>) -> Ref {
        assert!(!self.is_full(), "more than 16,777,215 instructions, blocks or globals");
        reference(self.slots.insert(linked))
    }

    /// Adds an item at the end of `list`.
    #[inline(always)]
    pub(crate) fn push(&mut self, list: &mut List, item: T) -> Ref {
        self.insert_before(list, Ref::NONE, item)
    }

    /// Adds an item to `list` ahead of `next`, or last if that is none.
    #[inline(always)]
    pub(crate) fn insert_before(&mut self, list: &mut List, next: Ref, item: T) -> Ref {
        let previous = *self.link_before(list, next);
        let new = self.insert_linked(Linked { previous, next, item });
        *self.link_after(list, previous) = new;
        *self.link_before(list, next) = new;
        new
    }

    /// Begins to add several items to `list` ahead of `next`, which is quicker than one by one.
    #[inline(always)]
    pub(crate) fn begin_run<'a>(&'a mut self, list: &'a mut List, next: Ref) -> Run<'a, K, T> {
        Run { last: *self.link_before(list, next), expected: Ref::NONE, next, arena: self, list }
    }

    /// Frees the slot of an item that is in no list.
    pub(crate) fn remove(&mut self, reference: Ref) {
        self.peak = self.peak.max(self.slots.len() as u32);
        let removed = self.slots.remove(key(reference)).expect("the item is live");
        if reference.generation() + 1 == Ref::GENERATIONS {
            // The slot just freed is the next one handed out.
            self.slots.insert(removed);
            self.retired += 1;
        }
    }

    #[inline(always)]
    fn link_after<'a>(&'a mut self, list: &'a mut List, previous: Ref) -> &'a mut Ref {
        if previous.is_none() { &mut list.first } else { &mut self.slots[key::<K>(previous)].next }
    }

    #[inline(always)]
    fn link_before<'a>(&'a mut self, list: &'a mut List, next: Ref) -> &'a mut Ref {
        if next.is_none() { &mut list.last } else { &mut self.slots[key::<K>(next)].previous }
    }

    /// Puts an item that is in no list ahead of `next`, or last if that is none.
    #[inline]
    pub(crate) fn link(&mut self, list: &mut List, item: Ref, next: Ref) {
        let previous = std::mem::replace(self.link_before(list, next), item);
        *self.link_after(list, previous) = item;
        let linked = &mut self.slots[key::<K>(item)];
        (linked.previous, linked.next) = (previous, next);
    }

    pub(crate) fn unlink(&mut self, list: &mut List, item: Ref) {
        let Linked { previous, next, .. } = self.slots[key::<K>(item)];
        *self.link_after(list, previous) = next;
        *self.link_before(list, next) = previous;
    }

    /// Cuts `list` in two and returns the part that begins with `first`.
    #[inline]
    pub(crate) fn split_from(&mut self, list: &mut List, first: Ref) -> List {
        let previous = std::mem::take(&mut self.slots[key::<K>(first)].previous);
        *self.link_after(list, previous) = Ref::NONE;
        List { first, last: std::mem::replace(&mut list.last, previous) }
    }

    #[inline(always)]
    pub(crate) fn next(&self, item: Ref) -> Ref {
        self.slots[key::<K>(item)].next
    }

    #[inline(always)]
    pub(crate) fn previous(&self, item: Ref) -> Ref {
        self.slots[key::<K>(item)].previous
    }

    /// The items of a list, from `first` on.
    #[inline(always)]
    pub(crate) fn iter(&self, first: Ref) -> impl Iterator<Item = (Ref, &T)> + Clone {
        let mut cursor = first;
        // No slot answers to `Ref::NONE`, so one look-up also finds the end.
        std::iter::from_fn(move || {
            let linked = self.slots.get(key(cursor))?;
            Some((std::mem::replace(&mut cursor, linked.next).known_to_be(K::KIND), &linked.item))
        })
    }

    /// As [`iter`](Self::iter), to change the items.
    #[inline(always)]
    pub(crate) fn for_each_mut(&mut self, mut cursor: Ref, mut change: impl FnMut(&mut T)) {
        while let Some(linked) = self.slots.get_mut(key(cursor)) {
            change(&mut linked.item);
            cursor = linked.next;
        }
    }

    /// Brings all slots into the processor's cache.
    #[inline]
    pub(crate) fn prefetch(&self) {
        std::hint::black_box(self.slots.values().fold(0, |sum, linked| sum ^ linked.next.bits()));
    }

    /// The live items that pass a test, in slot order, which must not reach any output.
    #[inline(always)]
    pub(crate) fn unordered_where(&self, test: impl Fn(&T) -> bool) -> impl Iterator<Item = Ref> {
        let passed =
            self.slots.iter().filter(move |(key, linked)| test(&linked.item) && generation(*key) < Ref::GENERATIONS);
        passed.map(|(key, _)| reference(key))
    }

    /// Every live item, in slot order, which must not reach any output.
    #[inline]
    pub(crate) fn unordered_mut(&mut self) -> impl Iterator<Item = (Ref, &mut T)> {
        let live = self.slots.iter_mut().filter(|(key, _)| generation(*key) < Ref::GENERATIONS);
        live.map(|(key, linked)| (reference(key), &mut linked.item))
    }
}

/// Items being added one behind the other. The list is whole again only after [`finish`](Self::finish).
pub(crate) struct Run<'a, K: Key, T> {
    arena: &'a mut Arena<K, T>,
    list: &'a mut List,
    last: Ref,
    /// What `last` has been linked to beforehand: the next new slot, which is right unless free ones are reused.
    expected: Ref,
    next: Ref,
}

impl<K: ArenaKey, T: Copy> Run<'_, K, T> {
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) -> Ref {
        let following = Ref::to_slot(K::KIND, self.arena.slots.len() as u32 + 2, 0);
        let new = self.arena.insert_linked(Linked { previous: self.last, next: following, item });
        if new != self.expected {
            *self.arena.link_after(self.list, self.last) = new;
        }
        (self.last, self.expected) = (new, following);
        new
    }

    #[inline(always)]
    pub(crate) fn finish(self) {
        *self.arena.link_after(self.list, self.last) = self.next;
        *self.arena.link_before(self.list, self.next) = self.last;
    }
}

impl<K: ArenaKey, T> Index<Ref> for Arena<K, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, reference: Ref) -> &T {
        &self.slots[key::<K>(reference)].item
    }
}

impl<K: ArenaKey, T> IndexMut<Ref> for Arena<K, T> {
    #[inline(always)]
    fn index_mut(&mut self, reference: Ref) -> &mut T {
        &mut self.slots[key::<K>(reference)].item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    slotmap::new_key_type! { struct TestKey; }

    impl ArenaKey for TestKey {
        const KIND: RefKind = RefKind::Inst;
    }

    #[test]
    fn a_reference_never_names_a_later_item() {
        let mut arena = Arena::<TestKey, u32>::with_capacity(0);
        let mut stale = Vec::new();
        for round in 0..100 {
            let item = arena.insert(round);
            assert!(stale.iter().all(|&old| arena.get(old).is_none()));
            assert_eq!((arena[item], arena.len()), (round, 1));
            arena.remove(item);
            stale.push(item);
        }
        assert_eq!(arena.unordered_mut().count(), 0);
    }
}

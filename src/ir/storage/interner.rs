//! The one table behind strings, types, constants, attributes, call sites and metadata.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;

use super::ThinVec;
use super::item::{Item, hash_run};
use super::store::{Heap, Storage, Store};

/// Numbered entries, each a head `H` and a run of items `T`, that can be found again by content.
///
/// [`freeze`](Self::freeze) moves the entries into a shared layer. Clones then cost nothing, see those entries under
/// the same numbers, and add their own on top. This is how bodies are worked on in several threads.
#[derive(Clone)]
pub(crate) struct Interner<H: Copy, T: Copy, S: Storage = Heap> {
    frozen: Option<Arc<Self>>,
    /// The number of `entries[0]`.
    first: u32,
    entries: S::Of<Entry<H>>,
    items: S::Of<T>,
    long: LongRuns,
    /// Positions in `entries`. An entry that has an identity of its own is not here.
    by_content: HashTable<u32>,
    /// Stands in for `by_content` while only the first few entries are findable: a bit for each that is.
    few: u8,
}

/// How many entries are searched one by one.
const FEW: u32 = 4;

/// Fewer entries than this are likely to be in the processor's cache.
const CACHED: usize = 4096;

#[derive(Clone, Copy)]
struct Entry<H> {
    head: H,
    run: Run,
}

/// Where an entry's items are. It is packed so that a head of two bytes needs no padding.
#[derive(Clone, Copy)]
#[repr(C, packed(2))]
struct Run {
    /// For a long run, its place in [`LongRuns`].
    start: u32,
    len: u16,
}

/// The places of the runs that have [`Run::LONG`] items or more.
type LongRuns = ThinVec<Range<usize>>;

impl Run {
    const LONG: u16 = u16::MAX;

    #[inline(always)]
    fn new(places: Range<usize>, long: &mut LongRuns) -> Self {
        match u16::try_from(places.len()) {
            Ok(len) if len != Self::LONG => Self { start: places.start as u32, len },
            _ => Self::new_long(places, long),
        }
    }

    #[cold]
    fn new_long(places: Range<usize>, long: &mut LongRuns) -> Self {
        long.growable().push(places);
        Self { start: long.len() as u32 - 1, len: Self::LONG }
    }

    #[inline(always)]
    fn places(self, long: &LongRuns) -> Range<usize> {
        let start = self.start as usize;
        if self.len == Self::LONG { long_places(long, start) } else { start..start + usize::from(self.len) }
    }
}

#[cold]
#[inline(never)]
fn long_places(long: &LongRuns, place: usize) -> Range<usize> {
    long[place].clone()
}

impl<H: Eq> Entry<H> {
    #[inline(always)]
    fn has<T: Item>(&self, all_items: &[T], long: &LongRuns, head: &H, items: &[T]) -> bool {
        usize::from(self.run.len) == items.len().min(Run::LONG.into())
            && self.head == *head
            && T::same_run(self.content(all_items, long).1, items)
    }

    #[inline(always)]
    fn content<'a, T>(&'a self, items: &'a [T], long: &LongRuns) -> (&'a H, &'a [T]) {
        (&self.head, &items[self.run.places(long)])
    }
}

impl<H: Copy, T: Copy, S: Storage> Default for Interner<H, T, S> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            frozen: None,
            first: 0,
            entries: Store::new(),
            items: Store::new(),
            long: LongRuns::default(),
            by_content: HashTable::new(),
            few: 0,
        }
    }
}

impl<H: Copy + Eq + Hash, T: Item, S: Storage> Interner<H, T, S> {
    pub(crate) fn len(&self) -> usize {
        self.first as usize + self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: u32) -> (&H, &[T]) {
        match self.entries.get(number.wrapping_sub(self.first) as usize) {
            Some(entry) => entry.content(&self.items, &self.long),
            None => self.get_frozen(number),
        }
    }

    /// `N` items that begin with those of an entry, and how many are its own, if it is short and they are at hand.
    #[inline(always)]
    pub(crate) fn get_short<const N: usize>(&self, number: u32) -> Option<(&[T; N], usize)> {
        let entry = self.entries.get(number.wrapping_sub(self.first) as usize)?;
        let items = self.items.get(entry.run.start as usize..)?.first_chunk()?;
        if entry.run.len as usize <= N { Some((items, entry.run.len as usize)) } else { None }
    }

    #[inline(always)]
    pub(crate) fn head(&self, number: u32) -> &H {
        match self.entries.get(number.wrapping_sub(self.first) as usize) {
            Some(entry) => &entry.head,
            None => self.get_frozen(number).0,
        }
    }

    #[inline(never)]
    fn get_frozen(&self, number: u32) -> (&H, &[T]) {
        self.frozen.as_ref().expect("foreign handle: it was made in a clone of this module").get(number)
    }

    #[inline(always)]
    pub(crate) fn find(&self, head: H, items: &[T]) -> Option<u32> {
        self.search(&head, items).ok()
    }

    /// The entry's number, or else the content's hash if the search needed one.
    #[inline(always)]
    fn search(&self, head: &H, items: &[T]) -> Result<u32, Option<u64>> {
        let (entries, all_items) = (&self.entries[..], &self.items[..]);
        let mut hash = None;
        if self.by_content.is_empty() {
            let mut few = self.few;
            while few != 0 {
                if entries[few.trailing_zeros() as usize].has(all_items, &self.long, head, items) {
                    return Ok(self.first + few.trailing_zeros());
                }
                few &= few - 1;
            }
        } else {
            for at in self.by_content.iter_hash(*hash.insert(hash_run((head, items)))) {
                if entries[*at as usize].has(all_items, &self.long, head, items) {
                    return Ok(self.first + at);
                }
            }
        }
        self.frozen.as_ref().and_then(|frozen| frozen.find_frozen(head, items)).ok_or(hash)
    }

    #[inline(never)]
    fn find_frozen(&self, head: &H, items: &[T]) -> Option<u32> {
        self.search(head, items).ok()
    }

    /// The number of the entry with this content, which is added if need be.
    #[inline(always)]
    pub(crate) fn intern(&mut self, head: H, items: &[T]) -> u32 {
        match self.search(&head, items) {
            Ok(number) => number,
            Err(None) if S::IS_INLINE && self.entries.len() < FEW as usize => {
                self.few |= 1 << self.entries.len();
                self.add(head, items)
            }
            Err(hash) => self.add_findable(hash, head, items),
        }
    }

    #[inline(never)]
    fn add_findable(&mut self, hash: Option<u64>, head: H, items: &[T]) -> u32 {
        let number = self.add(head, items);
        self.list(hash, number - self.first);
        number
    }

    #[inline(always)]
    fn list(&mut self, hash: Option<u64>, at: u32) {
        match hash {
            Some(hash) => self.list_hashed(hash, at),
            None if at < FEW => self.few |= 1 << at,
            None => self.start_hashing(at),
        }
    }

    #[inline]
    fn list_hashed(&mut self, hash: u64, at: u32) {
        if self.by_content.len() == self.by_content.capacity() {
            self.reserve_findable(1);
        }
        let Self { entries, items, long, by_content, .. } = self;
        by_content.insert_unique(hash, at, |&at| hash_run(entries[at as usize].content(items, long)));
    }

    #[cold]
    fn start_hashing(&mut self, newest: u32) {
        self.reserve(4 * FEW as usize, 0);
        for at in self.few_findable().chain([newest]) {
            self.list_hashed(hash_run(self.entries[at as usize].content(&self.items, &self.long)), at);
        }
        self.few = 0;
    }

    /// Adds an entry that has an identity: no search by content finds it.
    #[inline(always)]
    pub(crate) fn add(&mut self, head: H, items: &[T]) -> u32 {
        let entry = self.store(head, items);
        self.entries.push(entry);
        self.first + (self.entries.len() - 1) as u32
    }

    #[inline(always)]
    fn store(&mut self, head: H, items: &[T]) -> Entry<H> {
        let start = self.items.len();
        assert!(start + items.len() <= u32::MAX as usize, "a table of the module is full");
        self.items.push_all(items);
        Entry { head, run: Run::new(start..start + items.len(), &mut self.long) }
    }

    fn position(&self, number: u32) -> usize {
        number.checked_sub(self.first).expect("the shared tables are frozen while bodies are worked on") as usize
    }

    /// Gives new content to an entry that is not findable.
    #[inline]
    pub(crate) fn replace(&mut self, number: u32, head: H, items: &[T]) {
        let at = self.position(number);
        let old = self.entries[at].run.places(&self.long);
        self.entries[at] = if items.len() <= old.len() {
            let places = old.start..old.start + items.len();
            self.items[places.clone()].copy_from_slice(items);
            Entry { head, run: Run::new(places, &mut self.long) }
        } else {
            self.store(head, items)
        };
    }

    /// As [`replace`](Self::replace), for an entry that has no items to reuse.
    #[inline(always)]
    pub(crate) fn fill(&mut self, number: u32, head: H, items: &[T]) {
        let at = self.position(number);
        self.entries[at] = self.store(head, items);
    }

    /// The content of an entry that is not findable, to change in place.
    pub(crate) fn get_mut(&mut self, number: u32) -> (&mut H, &mut [T]) {
        let at = self.position(number);
        let Entry { head, run } = &mut self.entries[at];
        (head, &mut self.items[run.places(&self.long)])
    }

    /// Lets searches find the entry, unless they find an equal one. Returns the one that they find.
    #[inline]
    pub(crate) fn make_findable(&mut self, number: u32) -> u32 {
        let (head, items) = self.get(number);
        self.search(head, items).unwrap_or_else(|hash| {
            self.list(hash, number - self.first);
            number
        })
    }

    pub(crate) fn make_unfindable(&mut self, number: u32) {
        let at = self.position(number) as u32;
        self.few &= !(1 << at.min(FEW));
        if let Ok(listed) = self.by_content.find_entry(hash_run(self.get(number)), |&other| other == at) {
            listed.remove();
        }
    }

    /// Makes no entry findable, gives back the table for that, and tells which were.
    pub(crate) fn take_findable(&mut self) -> impl Iterator<Item = u32> + use<H, T, S> {
        let (first, few) = (self.first, self.few_findable());
        self.few = 0;
        few.chain(std::mem::take(&mut self.by_content)).map(move |at| first + at)
    }

    pub(crate) fn reserve(&mut self, more_entries: usize, more_items: usize) {
        self.reserve_unfindable(more_entries, more_items);
        self.reserve_findable(more_entries);
    }

    /// Makes room for entries that no search is to find.
    pub(crate) fn reserve_unfindable(&mut self, more_entries: usize, more_items: usize) {
        self.entries.reserve(more_entries);
        self.items.reserve(more_items);
    }

    /// Makes room for searches to find this many more entries.
    #[inline(never)]
    pub(crate) fn reserve_findable(&mut self, more: usize) {
        let Self { entries, items, long, by_content, .. } = self;
        let (len, hash) = (by_content.len(), |&at: &u32| hash_run(entries[at as usize].content(items, long)));
        if len + more <= by_content.capacity() || len < CACHED.max(entries.len() / 8) {
            return by_content.reserve(more, hash);
        }
        // The table would grow in its own order, and miss the cache for each entry and again for its items.
        let mut is_findable = vec![false; entries.len()];
        by_content.drain().for_each(|at| is_findable[at as usize] = true);
        *by_content = HashTable::with_capacity(len + more.max(len));
        for at in (0..entries.len() as u32).filter(|&at| is_findable[at as usize]) {
            by_content.insert_unique(hash(&at), at, hash);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of_val(&self.items[..]) + self.by_content.allocation_size()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.items.shrink_to_fit();
    }

    pub(crate) fn freeze(&mut self) {
        let first = self.len() as u32;
        let frozen = Some(Arc::new(std::mem::take(self)));
        *self = Self { frozen, first, ..Self::default() };
    }

    /// Undoes [`freeze`](Self::freeze), and keeps what was added since. It is quick once no clone is left.
    pub(crate) fn thaw(&mut self) {
        let base = Arc::unwrap_or_clone(self.frozen.take().expect("the table is frozen"));
        let top = std::mem::replace(self, base);
        for entry in top.entries.iter() {
            self.add(entry.head, entry.content(&top.items, &top.long).1);
        }
        for at in top.few_findable().chain(top.by_content.iter().copied()) {
            self.make_findable(top.first + at);
        }
    }

    /// The numbers of the entries above the frozen layer.
    pub(crate) fn unfrozen(&self) -> Range<u32> {
        self.first..self.len() as u32
    }

    fn few_findable(&self) -> impl Iterator<Item = u32> + use<H, T, S> {
        let few = self.few;
        (0..FEW).filter(move |at| few >> at & 1 != 0)
    }
}

#[cfg(test)]
impl<H: Copy + Eq + Hash, T: Item, S: Storage> Interner<H, T, S> {
    /// Gives the next entry this number. Those that are skipped cannot be read.
    pub(crate) fn skip_to(&mut self, number: usize) {
        self.freeze();
        self.first = number as u32;
    }
}

#[cfg(test)]
impl Interner<(), u8> {
    /// Makes an empty table hold this many bytes, in pages that are never touched, with room for a few more.
    pub(crate) fn pretend_bytes(&mut self, len: usize) {
        self.items = vec![0; len + (1 << 20)];
        self.items.truncate(len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_runs_are_kept_found_and_replaced() {
        let mut table = Interner::<(), u8>::default();
        let runs = [3, 65_534, 65_535, 65_536, 70_000, 4].map(|len| vec![len as u8; len]);
        for (number, run) in (0..).zip(&runs).chain((0..).zip(&runs)) {
            assert_eq!(table.intern((), run), number);
            assert!(table.get(number).1 == run);
        }
        let changing = table.add((), &runs[3]);
        for run in [&runs[2], &runs[0], &runs[4]] {
            table.replace(changing, (), run);
            assert!(table.get(changing).1 == run);
        }
    }
}

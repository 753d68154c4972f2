//! A table by the numbers that the input gives things.

use crate::ir::storage::HashMap;

/// Dense for the numbers that an input of its length could use up, so that `%4000000000` costs nothing.
pub(super) struct Numbered<T> {
    dense: Vec<T>,
    dense_limit: usize,
    sparse: HashMap<u32, T>,
}

/// No definition of a numbered value or node is shorter.
const SHORTEST_DEFINITION: usize = "!0=!{}".len();

/// How many cells are added at a time.
const STEP: usize = 256;

impl<T: Copy + Default> Numbered<T> {
    pub(super) fn new(input_len: usize) -> Self {
        Self { dense: Vec::new(), dense_limit: input_len / SHORTEST_DEFINITION, sparse: HashMap::default() }
    }

    /// Makes room for the numbers below `bound`.
    pub(super) fn reserve(&mut self, bound: usize) {
        self.dense.reserve_exact((bound + STEP).min(self.dense_limit));
    }

    /// The default where nothing was set.
    #[inline(always)]
    pub(super) fn get(&self, number: u32) -> T {
        match self.dense.get(number as usize) {
            Some(&item) => item,
            None if self.sparse.is_empty() => T::default(),
            None => self.get_sparse(number),
        }
    }

    #[inline(never)]
    fn get_sparse(&self, number: u32) -> T {
        self.sparse.get(&number).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn set(&mut self, number: u32, item: T) {
        match self.dense.get_mut(number as usize) {
            Some(cell) => *cell = item,
            None => self.set_beyond(number, item),
        }
    }

    /// All that was set, among defaults.
    pub(super) fn into_items(self) -> impl Iterator<Item = (u32, T)> {
        (0..).zip(self.dense).chain(self.sparse)
    }

    #[inline(never)]
    fn set_beyond(&mut self, number: u32, item: T) {
        let index = number as usize;
        if index < self.dense_limit {
            self.dense.resize((index + STEP).min(self.dense_limit), T::default());
            self.dense[index] = item;
        } else {
            self.sparse.insert(number, item);
        }
    }
}

/// The next number of a sequence that may skip but not go back.
#[derive(Clone, Copy, Default)]
pub(super) struct Counter(u64);

impl Counter {
    /// Gives out `wanted`, or else the next number.
    #[inline(always)]
    pub(super) fn take(&mut self, wanted: Option<u32>, at: usize) -> super::Parsed<u32> {
        let next = self.0;
        let number = wanted.map_or(next, u64::from);
        require!(number >= next, at, "numbers must go up: expected {next} or more, found {number}");
        self.0 = number + 1;
        u32::try_from(number).map_err(|_| fault!(at, "the numbers for what has no name have run out"))
    }
}

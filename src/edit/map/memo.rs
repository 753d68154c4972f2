//! What a mapper remembers about one of the source's tables.

use crate::ir::storage::HashMap;

/// Answers by number. Dense where a whole module is mapped, and hashed where the cost must be that of a small part.
pub(crate) struct Memo<T> {
    dense: Vec<Option<T>>,
    /// For the numbers beyond `dense`.
    sparse: HashMap<usize, T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: HashMap::default() }
    }
}

impl<T: Copy> Memo<T> {
    pub(crate) fn dense(bound: usize) -> Self {
        Self { dense: vec![None; bound], sparse: HashMap::default() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: usize) -> Option<T> {
        match self.dense.get(number) {
            Some(&answer) => answer,
            None => self.get_sparse(number),
        }
    }

    #[inline(never)]
    fn get_sparse(&self, number: usize) -> Option<T> {
        self.sparse.get(&number).copied()
    }

    /// Returns the answer.
    #[inline]
    pub(crate) fn set(&mut self, number: usize, answer: T) -> T {
        match self.dense.get_mut(number) {
            Some(place) => *place = Some(answer),
            None => drop(self.sparse.insert(number, answer)),
        }
        answer
    }
}

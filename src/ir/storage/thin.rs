//! A vector for what most bodies have none of.

use std::ops::{Deref, DerefMut};

/// A vector that takes one word until something is added.
#[derive(Clone, Default)]
#[expect(clippy::box_collection, reason = "the box is what makes it one word")]
pub(crate) struct ThinVec<T>(Option<Box<Vec<T>>>);

impl<T> ThinVec<T> {
    /// The vector, to add to it.
    #[inline]
    pub(crate) fn growable(&mut self) -> &mut Vec<T> {
        self.0.get_or_insert_default()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        if let Some(items) = &mut self.0 {
            items.shrink_to_fit();
        }
    }
}

impl<T> Deref for ThinVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0.as_ref().map_or(&[], |items| items)
    }
}

impl<T> DerefMut for ThinVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.as_mut().map_or(&mut [], |items| items)
    }
}

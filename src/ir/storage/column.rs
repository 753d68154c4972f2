//! A side table for facts that many bodies or modules lack altogether.

/// A dense table that reads as the default wherever nothing was set, and takes no memory until something is.
#[derive(Clone, Default)]
pub(crate) struct Column<T>(Vec<T>);

const FIRST_ROOM: usize = 16;

impl<T: Copy + Default + PartialEq> Column<T> {
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> T {
        self.0.get(index).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, value: T) {
        if let Some(cell) = self.0.get_mut(index) {
            *cell = value;
        } else if value != T::default() {
            self.set_beyond(index, value);
        }
    }

    /// Fills some of the room beyond too, since cells are mostly set in order.
    #[inline(never)]
    fn set_beyond(&mut self, index: usize, value: T) {
        self.0.reserve((index + 1).max(FIRST_ROOM) - self.0.len());
        self.0.resize(self.0.capacity().min(index + 4 * FIRST_ROOM), T::default());
        self.0[index] = value;
    }

    #[inline]
    pub(crate) fn take(&mut self, index: usize) -> T {
        self.0.get_mut(index).map(std::mem::take).unwrap_or_default()
    }

    /// Empties it and keeps its room.
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn cells_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    pub(crate) fn cells(&self) -> &[T] {
        &self.0
    }

    /// Makes room for indices below `len`, if the column is in use.
    pub(crate) fn reserve_if_used(&mut self, len: usize) {
        if !self.0.is_empty() {
            self.reserve(len);
        }
    }

    /// Makes room for indices below `len`. It grows by an eighth at least, so that asking again and again stays linear.
    pub(crate) fn reserve(&mut self, len: usize) {
        if len > self.0.capacity() || self.0.capacity() < FIRST_ROOM {
            let len = len.max(FIRST_ROOM).max(self.0.capacity() + self.0.capacity() / 8);
            self.0.reserve_exact(len - self.0.len());
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.truncate(self.0.iter().rposition(|cell| *cell != T::default()).map_or(0, |last| last + 1));
        self.0.shrink_to_fit();
    }
}

//! Three side tables in one allocation.

/// Columns of numbers, each of which reads as zero wherever nothing was set.
#[derive(Clone, Default)]
pub(crate) struct Columns {
    cells: Box<[u32]>,
    /// Where each column begins, and where the last one ends.
    starts: [u32; 4],
}

impl Columns {
    /// The least that each column is given when one has to grow.
    const FIRST_ROOM: [usize; 3] = [64, 16, 8];

    #[inline(always)]
    fn place(&self, column: usize, index: usize) -> Option<usize> {
        let place = self.starts[column] as usize + index;
        (place < self.starts[column + 1] as usize).then_some(place)
    }

    #[inline(always)]
    pub(crate) fn get(&self, column: usize, index: usize) -> u32 {
        self.place(column, index).map_or(0, |place| self.cells[place])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, column: usize, index: usize, value: u32) {
        match self.place(column, index) {
            Some(place) => self.cells[place] = value,
            None if value != 0 => self.set_beyond(column, index, value),
            None => {}
        }
    }

    #[inline(never)]
    fn set_beyond(&mut self, column: usize, index: usize, value: u32) {
        let mut lens = Self::FIRST_ROOM;
        lens[column] = lens[column].max(2 * self.column(column).len()).max(index + 1);
        self.reserve(lens);
        self.set(column, index, value);
    }

    #[inline]
    pub(crate) fn take(&mut self, column: usize, index: usize) -> u32 {
        self.place(column, index).map_or(0, |place| std::mem::take(&mut self.cells[place]))
    }

    /// All that was set in one column, among zeros.
    #[inline]
    pub(crate) fn column(&self, column: usize) -> &[u32] {
        &self.cells[self.starts[column] as usize..self.starts[column + 1] as usize]
    }

    pub(crate) fn cells(&self) -> &[u32] {
        &self.cells
    }

    pub(crate) fn cells_mut(&mut self) -> &mut [u32] {
        &mut self.cells
    }

    /// Makes room in each column for indices below its length.
    pub(crate) fn reserve(&mut self, lens: [usize; 3]) {
        self.resize(std::array::from_fn(|column| lens[column].max(self.column(column).len())));
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        let used = |column| self.column(column).iter().rposition(|&cell| cell != 0).map_or(0, |last| last + 1);
        self.resize(std::array::from_fn(used));
    }

    fn resize(&mut self, [first, second, third]: [usize; 3]) {
        let starts = [0, first, first + second, first + second + third].map(|start| start as u32);
        if starts == self.starts {
            return;
        }
        let mut cells = Vec::with_capacity(starts[3] as usize);
        for (column, &end) in starts[1..].iter().enumerate() {
            let old = self.column(column);
            cells.extend_from_slice(&old[..old.len().min(end as usize - cells.len())]);
            cells.resize(end as usize, 0);
        }
        *self = Self { cells: cells.into(), starts };
    }
}

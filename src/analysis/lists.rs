//! A list of blocks for each block, in two allocations.

use std::ops::Range;

use crate::Block;

/// Makes a reused table `len` copies of `value`.
#[inline]
pub(super) fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lists {
    /// By [`Block::index`].
    spans: Vec<Span>,
    items: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Span {
    /// Tells the block from a stale or foreign one with the same index.
    owner: Option<Block>,
    start: u32,
    end: u32,
}

impl Lists {
    pub(super) fn clear(&mut self, bound: usize) {
        reset(&mut self.spans, bound, Span::default());
        self.items.clear();
    }

    pub(super) fn bound(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub(super) fn push(&mut self, owner: Block, items: impl Iterator<Item = Block>) {
        let start = self.items.len() as u32;
        items.for_each(|item| self.items.push(item));
        self.spans[owner.index()] = Span { owner: Some(owner), start, end: self.items.len() as u32 };
    }

    /// As [`push`](Self::push), of those that are marked. It takes no branch on which they are.
    #[inline(always)]
    pub(super) fn push_marked<const N: usize>(&mut self, owner: Block, candidates: [(Block, bool); N]) {
        let (start, mut end) = (self.items.len(), self.items.len());
        self.items.extend([owner; N]);
        for (item, is_marked) in candidates {
            self.items[end] = item;
            end += usize::from(is_marked);
        }
        self.items.truncate(end);
        self.spans[owner.index()] = Span { owner: Some(owner), start: start as u32, end: end as u32 };
    }

    /// All lists, in the order in which they were pushed.
    #[inline]
    pub(super) fn items(&self) -> &[Block] {
        &self.items
    }

    /// Where a block's list is in [`items`](Self::items). The block must be one of the function's.
    #[inline(always)]
    pub(super) fn places(&self, owner: Block) -> Range<u32> {
        let Span { start, end, .. } = self.spans[owner.index()];
        start..end
    }

    /// Fills the lists from pairs of an owner and an item. Each list keeps the order of its pairs.
    pub(super) fn group(&mut self, bound: usize, pairs: impl Iterator<Item = (Block, Block)> + Clone) {
        self.clear(bound);
        let Some((filler, _)) = pairs.clone().next() else { return };
        pairs.clone().for_each(|(owner, _)| self.spans[owner.index()].end += 1);
        let mut total = 0;
        for span in &mut self.spans {
            (span.start, span.end, total) = (total, total, total + span.end);
        }
        self.items.resize(total as usize, filler);
        pairs.for_each(|(owner, item)| {
            let span = &mut self.spans[owner.index()];
            self.items[span.end as usize] = item;
            (span.owner, span.end) = (Some(owner), span.end + 1);
        });
    }

    #[inline]
    pub(super) fn get(&self, owner: Block) -> &[Block] {
        match self.spans.get(owner.index()) {
            Some(span) if span.owner == Some(owner) => &self.items[span.start as usize..span.end as usize],
            _ => &[],
        }
    }
}

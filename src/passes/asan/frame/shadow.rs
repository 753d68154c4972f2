//! Turning an image of shadow bytes into stores and calls. Images are runs, since a frame can be gigabytes long.

use std::ops::Range;

use crate::ir::limits;

/// Why the bytes under a shadow byte may not be touched. The runtime names the bug by it.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(in crate::passes::asan) enum Poison {
    Left = 0xf1,
    Between = 0xf2,
    Right = 0xf3,
    Returned = 0xf5,
    OutOfScope = 0xf8,
}

/// The bytes that the runtime has an `__asan_set_shadow_XX` for.
pub(in crate::passes::asan) const FILL_BYTES: [u8; 13] = [0, 1, 2, 3, 4, 5, 6, 7, 0xf1, 0xf2, 0xf3, 0xf5, 0xf8];

/// Shadow bytes of one value, counted from the frame's first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::passes::asan) struct Run {
    pub start: u64,
    pub end: u64,
    pub byte: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::passes::asan) enum Write {
    /// The first `width` of `bytes`, in the order of their addresses.
    Store { start: u64, width: u8, bytes: [u8; 8] },
    /// By the runtime.
    Fill(Run),
}

/// The writes of all images of one frame.
#[derive(Default)]
pub(in crate::passes::asan) struct Writes {
    pub all: Vec<Write>,
    /// Whether an image was left out, since it takes more stores than a function can have.
    pub is_overfull: bool,
    runs: Vec<Run>,
}

impl Writes {
    /// Adds the writes that put the runs, which rise, in place, and says where they are in [`all`](Self::all).
    ///
    /// Bytes between the runs may be written as zero, but none from `end` on. No store is wider than `widest`, and
    /// `fill_from` equal bytes are left to the runtime.
    pub fn add(&mut self, image: impl IntoIterator<Item = Run>, end: u64, widest: u64, fill_from: u64) -> Range<u32> {
        let Self { all, is_overfull, runs } = self;
        runs.clear();
        image.into_iter().filter(|run| run.start < run.end).for_each(|run| match runs.last_mut() {
            Some(last) if last.end == run.start && last.byte == run.byte => last.end = run.end,
            _ => runs.push(run),
        });
        let first = all.len() as u32;
        let is_fill = |run: &Run| run.end - run.start >= fill_from && FILL_BYTES.contains(&run.byte);
        let stored: u64 = runs.iter().filter(|run| !is_fill(run)).map(|run| run.end - run.start).sum();
        if stored > widest * limits::ARENA_LEN.saturating_sub(all.len()) as u64 {
            *is_overfull = true;
            return first..first;
        }
        for stretch in runs.split_inclusive(is_fill) {
            match stretch.split_last() {
                Some((fill, short)) if is_fill(fill) => {
                    add_stores(all, short, fill.start, widest);
                    all.push(Write::Fill(*fill));
                }
                _ => add_stores(all, stretch, end, widest),
            }
        }
        first..all.len() as u32
    }
}

fn add_stores(writes: &mut Vec<Write>, mut runs: &[Run], end: u64, widest: u64) {
    let mut start = 0;
    while let [first, rest @ ..] = runs {
        if first.end <= start {
            runs = rest;
            continue;
        }
        start = start.max(first.start);
        let window_end = start + (1 << (end - start).min(widest).ilog2());
        let (mut bytes, mut reach) = (0, 0);
        for run in runs.iter().take_while(|run| run.start < window_end) {
            reach = run.end.min(window_end) - start;
            let covered = (u64::MAX >> (64 - 8 * reach)) & (u64::MAX << (8 * run.start.saturating_sub(start)));
            bytes |= u64::from_le_bytes([run.byte; 8]) & covered;
        }
        let width = reach.next_power_of_two() as u8;
        writes.push(Write::Store { start, width, bytes: bytes.to_le_bytes() });
        start += u64::from(width);
    }
}

//! A side table for the values of one function.

use super::{Ref, RefKind};

/// Facts about instructions, blocks and arguments, by slot. A reference that dangles finds nothing.
pub(crate) struct LocalMap<T> {
    /// Instructions, then blocks, then arguments, each with the reference that the slot is for.
    slots: Vec<(Ref, T)>,
    /// Where each of those three begins.
    starts: [usize; 3],
}

impl<T> Default for LocalMap<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), starts: [0; 3] }
    }
}

impl<T: Copy> LocalMap<T> {
    /// Empties it, for a function with these bounds. The filler is never handed out.
    pub(crate) fn reset(&mut self, insts: usize, blocks: usize, args: usize, filler: T) {
        self.starts = [0, insts, insts + blocks];
        self.slots.clear();
        self.slots.resize(insts + blocks + args, (Ref::NONE, filler));
    }

    #[inline(always)]
    fn place(&self, value: Ref) -> Option<usize> {
        Some(self.starts.get(value.kinds_past(RefKind::Inst))? + value.slot())
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, value: Ref, fact: T) {
        let place = self.place(value).expect("the value is an instruction, a block or an argument");
        self.slots[place] = (value, fact);
    }

    #[inline(always)]
    pub(crate) fn get(&self, value: Ref) -> Option<T> {
        self.slots.get(self.place(value)?).filter(|slot| slot.0 == value).map(|slot| slot.1)
    }
}

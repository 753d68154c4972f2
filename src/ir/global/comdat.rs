//! Comdats.

use super::GlobalTable;
use crate::ir::{ComdatKind, Str, Tables};

table_handle! {
    /// A group of globals that the linker keeps or drops together.
    Comdat
}

/// What a [`Comdat`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComdatData {
    /// Its name.
    pub name: Str,
    /// How the linker chooses.
    pub kind: ComdatKind,
}

impl Tables {
    /// The comdat with this name. If there is none, one of this kind is added.
    #[doc(alias = "getOrInsertComdat")]
    pub fn declare_comdat(&mut self, name: impl AsRef<[u8]>, kind: ComdatKind) -> Comdat {
        let name = self.intern(name);
        let GlobalTable { comdats, comdats_by_name, .. } = &mut self.globals;
        let id = *comdats_by_name.entry(name).or_insert_with(|| {
            comdats.push(ComdatData { name, kind });
            comdats.len() as u32 - 1
        });
        Comdat { id, tag: self.tag }
    }

    /// The comdat with this name.
    pub fn find_comdat(&self, name: impl AsRef<[u8]>) -> Option<Comdat> {
        self.globals.comdats_by_name.get(&self.find_str(name.as_ref())?).map(|&id| Comdat { id, tag: self.tag })
    }

    /// What a comdat is.
    #[track_caller]
    pub fn comdat(&self, comdat: Comdat) -> ComdatData {
        comdat.tag.check(self.tag, "comdat");
        self.globals.comdats[comdat.id as usize]
    }

    /// All comdats. Writers leave out those that no global is in.
    pub fn comdats(&self) -> impl ExactSizeIterator<Item = Comdat> + use<> {
        let tag = self.tag;
        (0..self.globals.comdats.len() as u32).map(move |id| Comdat { id, tag })
    }
}

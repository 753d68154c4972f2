//! Forks of a module's tables: copies that share all that is there, and keep what they add to themselves.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::body::{Body, BodySize};
use super::storage::{HashMap, HashSet, Tag};
use super::{Function, FunctionMut, Global, Module, Str, Tables};

/// Does the same to every interner.
macro_rules! each_interner {
    ($tables:ident.$method:ident()) => {
        $tables.strings.$method();
        $tables.types.entries.$method();
        $tables.types.ints.$method();
        $tables.constants.$method();
        $tables.attributes.sets.$method();
        $tables.attributes.lists.$method();
        $tables.calls.$method();
        $tables.sync_scopes.$method();
        $tables.metadata.nodes.$method();
        $tables.metadata.attachments.$method();
        $tables.metadata.attachment_kinds.$method();
    };
}

/// The entries that a fork has added to each table that bodies refer to.
#[derive(Clone)]
pub(crate) struct Additions {
    pub strings: Range<u32>,
    pub types: Range<u32>,
    pub constants: Range<u32>,
    pub call_sites: Range<u32>,
    pub sync_scopes: Range<u32>,
    pub nodes: Range<u32>,
    pub attachments: Range<u32>,
}

/// What merging a fork must know about its names, to give what one thread would have.
#[derive(Clone, Default)]
pub(super) struct ForkNotes {
    /// For each name that got a suffix, the name that was asked for.
    wanted: HashMap<Str, Str>,
    /// The names that were looked up in vain. Behind a lock, since looking up only borrows the tables.
    missed: Arc<Mutex<HashSet<MissedName>>>,
}

type MissedName = (Namespace, Box<[u8]>);

impl ForkNotes {
    fn missed(&self) -> MutexGuard<'_, HashSet<MissedName>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    fn add_missed(&self, space: Namespace, name: &[u8]) {
        self.missed().insert((space, name.into()));
    }
}

/// Globals and structs are named apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Globals,
    Structs,
}

impl Tables {
    /// Until [`thaw`](Self::thaw), the entries that are there cannot change, and a fork does not copy them.
    pub(crate) fn freeze(&mut self) {
        each_interner!(self.freeze());
    }

    pub(crate) fn thaw(&mut self) {
        each_interner!(self.thaw());
    }

    pub(crate) fn fork(&self) -> Self {
        Self { fork_notes: Some(Box::default()), ..self.clone() }
    }

    pub(crate) fn additions(&self) -> Additions {
        Additions {
            strings: self.strings.unfrozen(),
            types: self.types.entries.unfrozen(),
            constants: self.constants.unfrozen(),
            call_sites: self.calls.unfrozen(),
            sync_scopes: self.sync_scopes.unfrozen(),
            nodes: self.metadata.nodes.unfrozen(),
            attachments: self.metadata.attachments.unfrozen(),
        }
    }

    /// What has been added to a clone of tables that had these additions.
    pub(crate) fn additions_since(&self, before: &Additions) -> Additions {
        let now = self.additions();
        Additions {
            strings: before.strings.end..now.strings.end,
            types: before.types.end..now.types.end,
            constants: before.constants.end..now.constants.end,
            call_sites: before.call_sites.end..now.call_sites.end,
            sync_scopes: before.sync_scopes.end..now.sync_scopes.end,
            nodes: before.nodes.end..now.nodes.end,
            attachments: before.attachments.end..now.attachments.end,
        }
    }

    /// Adds these strings of a clone, which is left unable to find any. A loose name stays loose.
    pub(crate) fn take_strings(&mut self, clone: &mut Self, entries: Range<u32>) -> Vec<Str> {
        let mut is_interned = vec![false; entries.end as usize];
        clone.strings.take_findable().for_each(|entry| is_interned[entry as usize] = true);
        let take = |entry: u32| match clone.strings.get(entry).1 {
            bytes if is_interned[entry as usize] => self.intern(bytes),
            bytes => self.add_loose_name(bytes),
        };
        entries.map(take).collect()
    }

    pub(super) fn note_wanted_name(&mut self, given: Str, wanted: Str) {
        if let Some(notes) = &mut self.fork_notes {
            notes.wanted.insert(given, wanted);
        }
    }

    /// Passes on the answer of a look-up by name.
    #[inline]
    pub(super) fn noting_miss<T>(&self, space: Namespace, name: &[u8], found: Option<T>) -> Option<T> {
        if let (None, Some(notes)) = (&found, &self.fork_notes) {
            notes.add_missed(space, name);
        }
        found
    }

    /// Whether this fork looked for the name in vain. One thread would have found what an earlier fork added under it.
    pub(crate) fn has_missed(&self, space: Namespace, name: &[u8]) -> bool {
        let notes = self.fork_notes.as_ref();
        notes.is_some_and(|notes| notes.missed().contains(&(space, name.into())))
    }

    /// The name that was asked for when something in this fork got this one. Its suffix depends on the other forks.
    pub(crate) fn wanted_name<'m>(&'m self, given: &'m [u8]) -> &'m [u8] {
        let wanted = self.fork_notes.as_ref().and_then(|notes| notes.wanted.get(&self.find_str(given)?));
        wanted.map_or(given, |&wanted| self.bytes(wanted))
    }

    /// Runs `work` on a body of the module that these tables are of, or are a fork of.
    pub(crate) fn with_body<R>(&mut self, body: &mut Body, work: impl FnOnce(FunctionMut<'_>) -> R) -> R {
        work(FunctionMut::new(self, body, &mut BodySize::default()))
    }
}

impl Module {
    /// The tag of a global's body, loaded or not.
    pub(crate) fn body_tag(&self, global: Global) -> Option<Tag> {
        self.bodies.get(global.index())?.as_ref().map(|body| body.tag)
    }

    /// The tables, and the bodies of these different defined functions, all to be changed at once.
    pub(crate) fn tables_and_bodies(&mut self, functions: &[Function]) -> (&mut Tables, Vec<&mut Body>) {
        let mut bodies: Vec<Option<&mut Body>> = self.bodies.iter_mut().map(Option::as_deref_mut).collect();
        functions.iter().for_each(|function| self.tables.holders.note_change(function.raw));
        let take = |function: &Function| bodies[function.index()].take().expect("each function has a body of its own");
        (&mut self.tables, functions.iter().map(take).collect())
    }
}

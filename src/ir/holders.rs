//! What may hold a global's address. The index is built by the first query; from then on changes leave it a note.

use std::sync::{Mutex, OnceLock, PoisonError};

use smallvec::SmallVec;

use super::storage::{HashMap, HashSet, Ref, RefKind, Tag};
use super::{Global, Metadata, Module, Value};

/// A clone starts without one.
#[derive(Default)]
pub(super) struct LazyHolders(OnceLock<Box<Mutex<Holders>>>);

#[derive(Default)]
struct Holders {
    /// For a global or a constant: the globals, constants and nodes that held it directly at some time.
    of: HashMap<Ref, SmallVec<[Ref; 2]>>,
    /// The globals and nodes to look at again.
    changed: HashSet<Ref>,
    constants_seen: usize,
    nodes_seen: usize,
    /// For a function that has changed: which use lists it had, and how many of their values have been seen.
    values_seen: HashMap<Ref, (Tag, usize)>,
}

impl Clone for LazyHolders {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl LazyHolders {
    /// To be called when a global, its body or a node may come to hold something new.
    #[inline(always)]
    pub(super) fn note_change(&mut self, holder: Ref) {
        #[cold]
        fn note(holders: &mut Mutex<Holders>, holder: Ref) {
            holders.get_mut().unwrap_or_else(PoisonError::into_inner).changed.insert(holder);
        }
        if let Some(holders) = self.0.get_mut() {
            note(holders, holder);
        }
    }
}

impl Holders {
    fn new(module: &Module) -> Self {
        let mut holders = Self::default();
        for global in module.globals() {
            module.global(global).operands().for_each(|operand| holders.add(module, operand.raw, global.raw));
            if let Some(body) = module.as_function(global).and_then(|function| module.body(function)) {
                body.for_each_reference(|held| holders.add(module, held, global.raw));
            }
        }
        holders
    }

    #[inline]
    fn add(&mut self, module: &Module, held: Ref, holder: Ref) {
        let has_operands = || !module.constant_operands(Value { raw: held, tag: module.tag }).is_empty();
        if held.is(RefKind::Global) || (held.is(RefKind::Constant) && has_operands()) {
            let holders = self.of.entry(held).or_default();
            if holders.last() != Some(&holder) {
                holders.push(holder);
            }
        }
    }

    fn catch_up(&mut self, module: &Module) {
        let tag = module.tag;
        for number in std::mem::replace(&mut self.constants_seen, module.constant_bound())..module.constant_bound() {
            let raw = Ref::new(RefKind::Constant, number as u32);
            module.constant_operands(Value { raw, tag }).iter().for_each(|held| self.add(module, held.raw, raw));
        }
        let new_nodes = std::mem::replace(&mut self.nodes_seen, module.node_bound())..module.node_bound();
        let new_nodes = new_nodes.map(|number| Ref::new(RefKind::Node, number as u32));
        for raw in new_nodes.chain(std::mem::take(&mut self.changed)) {
            if let Some(node) = module.as_node(Metadata { raw, tag }) {
                node.stored.iter().for_each(|&held| self.add(module, held, raw));
            } else if module.contains_global(Global { raw, tag }) {
                self.revisit(module, Global { raw, tag });
            }
        }
    }

    /// A body's use lists log each value that is new to it, so a small change to a large body stays cheap.
    fn revisit(&mut self, module: &Module, global: Global) {
        module.global(global).operands().for_each(|operand| self.add(module, operand.raw, global.raw));
        if let Some(body) = module.as_function(global).and_then(|function| module.body(function)) {
            let (lists, values) = body.shared_values();
            let seen = self.values_seen.insert(global.raw, (lists, values.len()));
            let start = seen.filter(|seen| seen.0 == lists).map_or(0, |seen| seen.1);
            values.iter().skip(start).for_each(|&held| self.add(module, held, global.raw));
        }
    }
}

impl Module {
    /// Pairs of a value, which is `inner` or a constant around it, and a global or node that may hold that value.
    ///
    /// No pair is missing or given twice, but a holder may have let go since. Panics if a body is unloaded.
    #[track_caller]
    pub(crate) fn possible_holders(&self, inner: Value) -> Vec<(Value, Metadata)> {
        self.type_of(inner);
        let holders = self.holders.0.get_or_init(|| Box::new(Mutex::new(Holders::new(self))));
        let mut holders = holders.lock().unwrap_or_else(PoisonError::into_inner);
        holders.catch_up(self);
        let (tag, mut found, mut seen) = (self.tag, Vec::new(), HashSet::default());
        let mut pending = SmallVec::<[Ref; 8]>::from_slice(&[inner.raw]);
        while let Some(held) = pending.pop() {
            let Some(list) = holders.of.get_mut(&held) else { continue };
            list.retain(|&mut raw| !raw.is(RefKind::Global) || self.contains_global(Global { raw, tag }));
            list.sort_unstable();
            list.dedup();
            for &raw in list.iter() {
                if !raw.is(RefKind::Constant) {
                    found.push((Value { raw: held, tag }, Metadata { raw, tag }));
                } else if seen.insert(raw) {
                    pending.push(raw);
                }
            }
        }
        found
    }
}

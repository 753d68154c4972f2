//! Nodes that are not indexed by content until one of their kind is asked for.
//!
//! Most modules that were read never get another type or variable, and the table to find those is large.

use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;

use super::{Head, MetadataTable, NodeKind};
use crate::ir::storage::{Interner, Ref, RefKind, hash_run};

/// With fewer nodes, the table that finds them is too small to be worth giving back.
pub(super) const FEWEST_NODES: usize = 4096;

/// Clones and forks share it, and with it each index that one of them builds, until they change one of its nodes.
#[derive(Clone)]
pub(super) struct Dormant {
    /// A bit for each node that is to be found. One that has changed loses its bit, and stays in its index.
    findable: Vec<u64>,
    /// By [`group`].
    indices: [OnceLock<HashTable<u32>>; NodeKind::ALL.len()],
}

/// The nodes that are indexed together. Equal nodes are in the same group.
#[inline(always)]
fn group(kind: NodeKind, fields: &[Ref]) -> NodeKind {
    // What passes make is one group, so that one sweep finds it. It is a small part of what compilers make.
    let is_made_by_passes = match kind {
        NodeKind::Location => fields.first().is_none_or(|line| line.is_none()),
        NodeKind::Tuple => !fields.first().is_some_and(|first| first.is(RefKind::Node)),
        _ => false,
    };
    if is_made_by_passes { NodeKind::Expression } else { kind }
}

impl Dormant {
    fn has(&self, number: u32) -> bool {
        self.findable.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(u32)) {
        for (&(mut word), first) in self.findable.iter().zip((0..).step_by(64)) {
            while word != 0 {
                each(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
    }

    #[cold]
    fn index_of(&self, nodes: &Interner<Head, Ref>, wanted: NodeKind) -> HashTable<u32> {
        let mut members = Vec::new();
        self.for_each(|number| {
            let (head, fields) = nodes.get(number);
            if group(head.kind, fields) == wanted {
                members.push(number);
            }
        });
        let (mut index, hash) = (HashTable::with_capacity(members.len()), |&number: &u32| hash_run(nodes.get(number)));
        for number in members {
            index.insert_unique(hash(&number), number, hash);
        }
        index
    }
}

impl MetadataTable {
    pub(in crate::ir) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.attachments.shrink_to_fit();
        if self.nodes.len() >= FEWEST_NODES {
            let mut findable = self.dormant.take().map_or_else(Vec::new, |it| Arc::unwrap_or_clone(it).findable);
            findable.resize(self.nodes.len().div_ceil(64), 0);
            self.nodes.take_findable().for_each(|number| findable[number as usize / 64] |= 1 << (number % 64));
            self.make_dormant(findable);
        }
    }

    /// `findable` has a bit for each node that searches are to find.
    pub(super) fn make_dormant(&mut self, findable: Vec<u64>) {
        self.dormant = Some(Arc::new(Dormant { findable, indices: [const { OnceLock::new() }; _] }));
    }

    /// The node with this content, if there are dormant nodes and any node has it.
    #[inline(always)]
    pub(super) fn find_with_dormant(&self, head: Head, fields: &[Ref]) -> Option<u32> {
        self.search_both(self.dormant.as_ref()?, head, fields)
    }

    /// The table's own index comes first: of equal nodes that a reader has left, it has the one that is to be found.
    #[inline(never)]
    fn search_both(&self, dormant: &Dormant, head: Head, fields: &[Ref]) -> Option<u32> {
        self.nodes.find(head, fields).or_else(|| {
            let (group, node) = (group(head.kind, fields), (&head, fields));
            let index = dormant.indices[group as usize].get_or_init(|| dormant.index_of(&self.nodes, group));
            index.find(hash_run(node), |&number| self.nodes.get(number) == node && dormant.has(number)).copied()
        })
    }

    /// Puts all dormant nodes into the table's own index.
    pub(super) fn wake_all(&mut self) {
        let Some(dormant) = self.dormant.take() else { return };
        self.nodes.reserve_findable(dormant.findable.iter().map(|word| word.count_ones() as usize).sum());
        dormant.for_each(|number| _ = self.nodes.make_findable(number));
    }

    /// Keeps searches from finding a node. That must come before any change to it.
    pub(super) fn make_unfindable(&mut self, number: u32) {
        self.nodes.make_unfindable(number);
        if let Some(dormant) = self.dormant.as_mut().filter(|dormant| dormant.has(number)) {
            Arc::make_mut(dormant).findable[number as usize / 64] &= !(1 << (number % 64));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;
    use crate::ir::NodeContent;

    #[test]
    fn shrinking_leaves_equal_nodes_equal() {
        let mut module = Module::new("m");
        let scope = module.md_tuple(&[]);
        let all = |module: &mut Module| -> Vec<_> {
            (0..FEWEST_NODES as u32).map(|line| module.di_location(line, 1, scope, None)).collect()
        };
        let (locations, duplicate) = (all(&mut module), module.reserve_node());
        let (survivor, changed) = (module.md_tuple(&[scope.into()]), module.di_expression(&[1]));
        module
            .try_define_node(duplicate, NodeContent { kind: NodeKind::Tuple, distinct: false, fields: &[scope.into()] })
            .unwrap();
        module.merge_equal_nodes();
        for _ in 0..2 {
            module.shrink_to_fit();
        }
        module.try_set_node(changed, NodeContent { kind: NodeKind::Expression, distinct: true, fields: &[] }).unwrap();
        assert_eq!(module.md_tuple(&[scope.into()]), survivor);
        assert_eq!(all(&mut module), locations);
        assert_ne!(module.di_expression(&[1]), changed);
        assert_ne!(module.di_expression(&[]), changed);
    }

    #[test]
    fn a_change_to_a_node_does_not_reach_a_clone() {
        let mut module = Module::new("m");
        let nodes: Vec<_> = (0..FEWEST_NODES as u64).map(|number| module.di_expression(&[number])).collect();
        module.shrink_to_fit();
        let (mut copy, fields) = (module.clone(), [module.md_number(1 << 20)]);
        module
            .try_set_node(nodes[7], NodeContent { kind: NodeKind::Expression, distinct: false, fields: &fields })
            .unwrap();
        assert_eq!(module.di_expression(&[1 << 20]), nodes[7]);
        assert_ne!(module.di_expression(&[7]), nodes[7]);
        assert_eq!(copy.di_expression(&[7]), nodes[7]);
    }
}

//! Many nodes at once: they are stored first, and made unique in one sweep afterwards.

use hashbrown::HashTable;

use super::{Head, Identity, Node, NodeKind, stored_fields};
use crate::ir::Tables;
use crate::ir::storage::{Ref, RefKind, hash_run};

/// For a reader whose input has each node once. One that comes twice costs a [`Module::merge_equal_nodes`].
///
/// Searching the module's table for each node, and growing it, would miss the cache several times a node.
///
/// [`Module::merge_equal_nodes`]: crate::Module::merge_equal_nodes
#[derive(Default)]
pub(crate) struct NodeBatch {
    /// Locations do come again, but only within a function. These are the current one's.
    locations: HashTable<u32>,
    /// Those that came before any function; `None` until one begins.
    shared_locations: Option<HashTable<u32>>,
    uniqued: usize,
}

impl NodeBatch {
    pub(crate) fn begin_function(&mut self) {
        if self.shared_locations.is_none() {
            self.shared_locations = Some(std::mem::take(&mut self.locations));
        } else if self.locations.capacity() > 4096.max(16 * self.locations.len()) {
            // Clearing takes time for the room, which one large function must not cost all the small ones.
            self.locations = HashTable::new();
        }
        self.locations.clear();
    }

    /// As [`Tables::store_node`].
    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        tables: &mut Tables,
        reserved: Option<Ref>,
        kind: NodeKind,
        distinct: bool,
        fields: &[Ref],
    ) -> Node {
        let (fields, nodes) = (stored_fields(kind, fields), &mut tables.metadata.nodes);
        let distinct = distinct || reserved.is_some_and(|itself| fields.contains(&itself));
        let head = Head { kind, identity: if distinct { Identity::Distinct } else { Identity::Uniqued } };
        let node = |number| Node { raw: Ref::new(RefKind::Node, number), tag: tables.tag };
        let location_hash = (kind == NodeKind::Location && !distinct).then(|| hash_run((&(), fields)));
        if let Some(hash) = location_hash.filter(|_| reserved.is_none()) {
            let find = |table: &HashTable<u32>| table.find(hash, |&number| nodes.get(number).1 == fields).copied();
            if let Some(number) = find(&self.locations).or_else(|| find(self.shared_locations.as_ref()?)) {
                return node(number);
            }
        }
        let number = match reserved {
            Some(raw) => {
                nodes.replace(raw.payload(), head, fields);
                raw.payload()
            }
            None => nodes.add(head, fields),
        };
        if let Some(hash) = location_hash {
            self.locations.insert_unique(hash, number, |&number| hash_run((&(), nodes.get(number).1)));
        }
        self.uniqued += usize::from(!distinct);
        node(number)
    }

    /// Lets searches find the nodes.
    pub(crate) fn finish(self, tables: &mut Tables) {
        let table = &mut tables.metadata;
        table.wake_all();
        table.nodes.reserve_findable(self.uniqued);
        for number in 0..table.nodes.len() as u32 {
            if table.nodes.head(number).identity == Identity::Uniqued {
                table.has_duplicates |= table.nodes.make_findable(number) != number;
            }
        }
    }
}

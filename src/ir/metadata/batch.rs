//! Many nodes at once, for readers: they are stored first, and checked for equal ones in one sweep afterwards.
//!
//! Searching the module's table for each node, and growing it, would miss the cache several times a node. Compilers
//! write each node once. One that comes twice costs a [`Module::merge_equal_nodes`](crate::Module::merge_equal_nodes).

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::dormant::FEWEST_NODES;
use super::{Head, Identity, MetadataTable, Node, NodeKind, stored_fields};
use crate::ir::storage::{Interner, Ref, RefKind, hash_run};
use crate::ir::{Tables, threads};

/// Hashing this many nodes takes as long as an instruction's work.
const NODES_PER_INST: usize = 4;

impl Tables {
    /// Makes room for this many more nodes of a batch, with this many fields in all.
    pub(crate) fn reserve_batch(&mut self, count: usize, fields: usize) {
        self.metadata.nodes.reserve_unfindable(count, fields);
    }

    /// As [`store_node`](Self::store_node), but no search finds the node before [`finish_batch`](Self::finish_batch).
    #[inline(always)]
    pub(crate) fn store_in_batch(
        &mut self,
        reserved: Option<Ref>,
        kind: NodeKind,
        distinct: bool,
        fields: &[Ref],
    ) -> Node {
        let holds = |itself| fields.iter().fold(false, |any, &field| any | (field == itself));
        let distinct = distinct || reserved.is_some_and(holds);
        let (fields, nodes) = (stored_fields(kind, fields), &mut self.metadata.nodes);
        let head = Head { kind, identity: if distinct { Identity::Distinct } else { Identity::Uniqued } };
        let raw = match reserved {
            Some(raw) => {
                nodes.fill(raw.payload(), head, fields);
                raw
            }
            None => Ref::new(RefKind::Node, nodes.add(head, fields)),
        };
        Node { raw, tag: self.tag }
    }

    /// Notes whether any nodes are equal, and lets searches find all. In a large module they start out dormant.
    pub(crate) fn finish_batch(&mut self) {
        let table = &mut self.metadata;
        let count = table.nodes.len();
        if count < FEWEST_NODES {
            return table.index(0..count as u32);
        }
        let hashes = hashes_of_uniqued(&table.nodes);
        let word = |hashes: &[u32]| hashes.iter().rfold(0, |word, &hash| word << 1 | u64::from(hash != 0));
        table.make_dormant(hashes.chunks(64).map(word).collect());
        table.index(possibly_repeated(&hashes).into_iter());
    }
}

impl MetadataTable {
    fn index(&mut self, numbers: impl ExactSizeIterator<Item = u32>) {
        self.nodes.reserve_findable(numbers.len());
        for number in numbers {
            if self.nodes.head(number).identity == Identity::Uniqued {
                self.has_duplicates |= self.nodes.make_findable(number) != number;
            }
        }
    }
}

/// For each node, an odd hash if it is uniqued, and otherwise zero.
fn hashes_of_uniqued(nodes: &Interner<Head, Ref>) -> Vec<u32> {
    let mut hashes = vec![0; nodes.len()];
    let share = nodes.len().div_ceil(threads::count_for(nodes.len() / NODES_PER_INST));
    threads::map(hashes.chunks_mut(share).zip((0..).step_by(share)).collect(), |(hashes, first)| {
        for (hash, number) in hashes.iter_mut().zip(first..) {
            let node @ (head, _) = nodes.get(number);
            *hash = if head.identity == Identity::Uniqued { hash_run(node) as u32 | 1 } else { 0 };
        }
    });
    hashes
}

/// The places of all hashes but zero that come more than once, and of a few in a hundred of the others.
fn possibly_repeated(hashes: &[u32]) -> Vec<u32> {
    // A Bloom filter, at a byte for each hash.
    let mut filter = vec![0_u64; hashes.len().div_ceil(8)];
    let len = filter.len() as u64;
    let bits_of = |hash: u32| (((u64::from(hash) * len) >> 32) as usize, 1 << (hash >> 1 & 63) | 1 << (hash >> 7 & 63));
    let mut seen_before = Vec::new();
    for &hash in hashes {
        let (word, bits) = bits_of(hash);
        if (filter[word] & bits == bits) & (hash != 0) {
            seen_before.push(hash);
        }
        filter[word] |= bits;
    }
    filter.fill(0);
    seen_before.into_iter().map(bits_of).for_each(|(word, bits)| filter[word] |= bits);
    let is_suspect = |&(&hash, _): &(&u32, u32)| {
        let (word, bits) = bits_of(hash);
        (filter[word] & bits == bits) & (hash != 0)
    };
    hashes.iter().zip(0..).filter(is_suspect).map(|(_, place)| place).collect()
}

/// A batch from bitcode, where locations do come again, but only within a function.
#[derive(Clone, Default)]
pub(crate) struct NodeBatch {
    /// The current function's.
    locations: HashTable<Location>,
    /// Those that came before any function; `None` until one begins.
    shared_locations: Option<HashTable<Location>>,
    /// The number of the current function's first node.
    first_local: u32,
}

#[derive(Clone, Copy)]
struct Location {
    /// Kept, so that the table grows without looking at nodes.
    hash: u32,
    number: u32,
}

/// Field by field: they have just been written so, and a wider load would stall.
#[inline(always)]
fn location_hash(fields: &[Ref; NodeKind::Location.fields().len()]) -> u32 {
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    let term = |(field, power): (&Ref, u32)| u64::from(field.bits()).wrapping_mul(FACTOR.wrapping_pow(power));
    (fields.iter().zip(1..).map(term).fold(0, u64::wrapping_add) >> 32) as u32
}

/// The table wants good bits at both ends.
#[inline(always)]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl NodeBatch {
    pub(crate) fn begin_function(&mut self, tables: &Tables) {
        if self.shared_locations.is_none() {
            self.shared_locations = Some(std::mem::take(&mut self.locations));
        } else if self.locations.capacity() > 4096.max(16 * self.locations.len()) {
            // Clearing takes time for the room, which one large function must not cost all the small ones.
            self.locations = HashTable::with_capacity(1024);
        }
        self.locations.clear();
        self.first_local = tables.node_bound() as u32;
    }

    /// As [`Tables::store_in_batch`]. A location must come with all of its fields.
    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        tables: &mut Tables,
        reserved: Option<Ref>,
        kind: NodeKind,
        distinct: bool,
        fields: &[Ref],
    ) -> Node {
        if kind != NodeKind::Location || distinct {
            return tables.store_in_batch(reserved, kind, distinct, fields);
        }
        let fields = fields.try_into().expect("a location has all of its fields");
        let hash = location_hash(fields);
        let is_local = |any, field: &Ref| any | (field.is(RefKind::Node) & (field.payload() >= self.first_local));
        let (is_local, fields) = (fields.iter().fold(false, is_local), stored_fields(kind, fields));
        let is_same =
            |known: &Location| known.hash == hash && tables.metadata.nodes.get(known.number).1.iter().eq(fields);
        let entry = self.locations.entry(widened(hash), is_same, |known| widened(known.hash));
        let known = match &entry {
            _ if reserved.is_some() => None,
            Entry::Occupied(known) => Some(known.get()),
            Entry::Vacant(_) if is_local => None,
            Entry::Vacant(_) => self.shared_locations.as_ref().and_then(|shared| shared.find(widened(hash), is_same)),
        };
        if let Some(known) = known {
            return Node { raw: Ref::new(RefKind::Node, known.number), tag: tables.tag };
        }
        let node = tables.store_in_batch(reserved, kind, false, fields);
        entry.or_insert(Location { hash, number: node.raw.payload() });
        node
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;

    #[test]
    fn a_batch_of_any_size_tells_whether_nodes_are_equal() {
        for (count, repeated) in
            [(100, None), (100, Some(7)), (20_000, None), (20_000, Some(0)), (20_000, Some(19_999))]
        {
            let mut module = Module::new("m");
            let mut nodes = Vec::new();
            for number in (0..count).chain(repeated) {
                let fields = [module.md_number(number).raw];
                nodes.push(module.store_in_batch(None, NodeKind::Expression, false, &fields));
                module.store_in_batch(None, NodeKind::Expression, true, &fields);
            }
            module.finish_batch();
            assert_eq!(module.metadata.has_duplicates, repeated.is_some());
            assert!((0..count).all(|number| module.di_expression(&[number]) == nodes[number as usize]));
        }
    }
}

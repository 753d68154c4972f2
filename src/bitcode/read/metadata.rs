//! Metadata blocks, and metadata by its numbers.

use smallvec::SmallVec;

use super::stream::{Bits, Extent, Words, unknown_record};
use super::{Numbering, Reader, undefined};
use crate::bitcode::codes::metadata;
use crate::ir::metadata::NodeBatch;
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    Attachment, Attachments, Error, Global, Metadata, Module, Node, NodeKind, Tables, Type, ensure, invalid,
};

/// Metadata that holds a function's values. The block that has it comes before the instructions, so it is made
/// only where it is used.
#[derive(Clone)]
pub enum Local {
    Value {
        id: u64,
        ty: Type,
    },
    /// Where `MetadataIds::list_items` has the numbers of its members, which are not lists.
    List(std::ops::Range<usize>),
}

/// What a number stands for.
pub enum Numbered {
    Shared(Metadata),
    Local(Local),
}

#[derive(Clone)]
pub struct MetadataIds {
    /// By number plus one, as nodes refer to it, so the first is `NULL`. A `Wrapped` reference is a place in `locals`.
    /// Those from `defined` on are reserved nodes, or `UNSEEN`.
    table: Vec<Ref>,
    defined: usize,
    locals: Vec<Local>,
    pub list_items: Vec<u64>,
    /// No number reaches this, as each takes some of the bits that are left.
    bound: u64,
    /// Only while a whole module is read.
    pub batch: Option<NodeBatch>,
}

const UNSEEN: Ref = Ref::new(RefKind::Wrapped, Ref::PAYLOAD_LIMIT - 1);

/// The fewest bits that a record takes.
const RECORD_BITS: u64 = 2;

/// How much a [`MetadataIds`] holds.
#[derive(Clone, Copy)]
pub struct MetadataMark {
    defined: usize,
    locals: usize,
    list_items: usize,
}

impl Default for MetadataIds {
    fn default() -> Self {
        Self { table: vec![Ref::NONE], defined: 1, locals: Vec::new(), list_items: Vec::new(), bound: 0, batch: None }
    }
}

impl MetadataIds {
    pub fn mark(&self) -> MetadataMark {
        MetadataMark { defined: self.defined, locals: self.locals.len(), list_items: self.list_items.len() }
    }

    /// Forgets what came after the mark.
    pub fn rewind(&mut self, MetadataMark { defined, locals, list_items }: MetadataMark) {
        self.defined = defined;
        self.table.truncate(defined);
        self.locals.truncate(locals);
        self.list_items.truncate(list_items);
    }

    /// Any metadata that has been defined.
    #[inline(always)]
    pub fn get(&self, id: u64, tables: &Tables) -> Result<Numbered, Error> {
        match self.table[1..self.defined].get(id.try_into().unwrap_or(usize::MAX)) {
            Some(raw) if raw.is(RefKind::Wrapped) => Ok(Numbered::Local(self.locals[raw.index()].clone())),
            Some(&raw) => Ok(Numbered::Shared(Metadata::from_ref(raw, tables.tags()))),
            None => Err(undefined("metadata", id)),
        }
    }

    /// Metadata that must be a node, defined or reserved.
    #[inline(always)]
    pub fn node(&self, id: u64, tables: &Tables) -> Result<Node, Error> {
        match self.table.get(id.wrapping_add(1).try_into().unwrap_or(0)) {
            Some(&raw) if raw.is(RefKind::Node) => Ok(Node { raw, tag: tables.tag }),
            _ => Err(not_a_node(id)),
        }
    }

    /// What a node's field refers to by one more than its number. What is not defined yet is taken to be a node.
    #[inline(always)]
    pub fn field(&mut self, word: u64, tables: &mut Tables) -> Result<Ref, Error> {
        match self.table.get(word.try_into().unwrap_or(usize::MAX)) {
            Some(&raw) if !raw.is(RefKind::Wrapped) => Ok(raw),
            _ => self.reserve(word, tables),
        }
    }

    #[inline(never)]
    fn reserve(&mut self, word: u64, tables: &mut Tables) -> Result<Ref, Error> {
        ensure!(word >= self.defined as u64, "a metadata node cannot hold a value of a function");
        if word >= self.bound {
            return Err(undefined("metadata", word - 1));
        }
        self.table.resize(self.table.len().max(word as usize + 1), UNSEEN);
        self.table[word as usize] = tables.reserve_node().raw;
        Ok(self.table[word as usize])
    }

    /// Makes a node, or defines a reserved one.
    #[inline(always)]
    pub fn store(
        &mut self,
        tables: &mut Tables,
        reserved: Option<Ref>,
        kind: NodeKind,
        distinct: bool,
        fields: &[Ref],
    ) -> Node {
        match &mut self.batch {
            Some(batch) => batch.store(tables, reserved, kind, distinct, fields),
            None => tables.store_node(reserved, kind, distinct, fields),
        }
    }

    /// Makes the next number a node.
    pub fn define_node(
        &mut self,
        tables: &mut Tables,
        kind: NodeKind,
        distinct: bool,
        fields: &[Ref],
    ) -> Result<(), Error> {
        let reserved = self.table.get(self.defined).copied().filter(|&raw| raw != UNSEEN);
        let node = self.store(tables, reserved, kind, distinct, fields);
        self.define(node.raw)
    }

    /// Gives the next number its meaning.
    #[inline(always)]
    fn define(&mut self, raw: Ref) -> Result<(), Error> {
        match self.table.get_mut(self.defined) {
            None => self.table.push(raw),
            Some(place) if *place == UNSEEN || *place == raw => *place = raw,
            Some(_) => return Err(invalid!("metadata {} is used early, as only a node may be", self.defined - 1)),
        }
        self.defined += 1;
        Ok(())
    }

    fn define_local(&mut self, local: Local) -> Result<(), Error> {
        ensure!(self.locals.len() < UNSEEN.index(), "a function has too much metadata");
        self.locals.push(local);
        self.define(Ref::new(RefKind::Wrapped, self.locals.len() as u32 - 1))
    }
}

#[cold]
#[inline(never)]
fn not_a_node(id: u64) -> Error {
    invalid!("metadata {id} is not a node")
}

impl Reader<'_> {
    pub(super) fn read_metadata(&mut self, extent: Extent) -> Result<(), Error> {
        let Self { stream, record, module, ids, .. } = self;
        let (mut name, mut allowance) = (None, super::Allowance::default());
        stream.enter(extent);
        while let Some(code) = stream.next_record(record)? {
            ids.metadata.bound = ids.metadata.defined as u64 + 1 + stream.remaining() / RECORD_BITS;
            let blob = if code == metadata::STRINGS { stream.take_blob(record) } else { &[] };
            let mut words = record.words();
            allowance.spend(module, words.len())?;
            match code {
                metadata::VALUE => ids.read_metadata_value(&mut words, module)?,
                metadata::DISTINCT_TUPLE => ids.metadata.read_distinct_tuple(&mut words, module)?,
                metadata::STRINGS => ids.metadata.read_strings(&mut words, blob, module)?,
                metadata::ARG_LIST => {
                    let start = ids.metadata.list_items.len();
                    ids.metadata.list_items.extend_from_slice(words.rest());
                    ids.metadata.define_local(Local::List(start..ids.metadata.list_items.len()))?;
                }
                metadata::NAMED | metadata::GLOBAL_ATTACHMENT if ids.is_part => {
                    return Err(invalid!("a body that changes the rest of the module must be read in order"));
                }
                metadata::NAME => name = Some(words.text()?),
                metadata::NAMED => {
                    let name = name.take().ok_or_else(|| invalid!("named metadata has no name"))?;
                    let nodes = words.rest().iter().map(|&id| ids.metadata.node(id, module));
                    let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
                    module.named_metadata_mut(name).extend(nodes);
                }
                metadata::GLOBAL_ATTACHMENT => {
                    let global = ids.values.global(words.next()?)?;
                    let is_first = module.global(global).attachments == Attachments::EMPTY;
                    ensure!(is_first, "a global has a second record of attachments");
                    ids.attach_to_global(global, &mut words, module)?;
                }
                metadata::INDEX_OFFSET | metadata::INDEX => _ = words.rest(),
                _ => {
                    let kind = NodeKind::from_code(code.into()).ok_or_else(|| unknown_record(code))?;
                    ids.metadata.read_node(kind, &mut words, module)?;
                }
            }
            words.end()?;
        }
        if ids.metadata.table.len() > ids.metadata.defined {
            return Err(undefined("metadata", ids.metadata.table.len() as u64 - 2));
        }
        Ok(())
    }
}

impl MetadataIds {
    /// The blob has the lengths as a bitstream of its own, and then the characters.
    fn read_strings(&mut self, words: &mut Words<'_>, blob: &[u8], tables: &mut Tables) -> Result<(), Error> {
        let [count, offset] = words.take()?;
        let too_short = || invalid!("the metadata strings are longer than their blob");
        let parts = usize::try_from(offset).ok().and_then(|offset| blob.split_at_checked(offset));
        let (lengths, mut text) = parts.filter(|_| count <= offset * 8 / 6).ok_or_else(too_short)?;
        let mut lengths = Bits { bytes: lengths, position: 0 };
        tables.check_room(count as usize, text.len())?;
        tables.reserve_strings(count as usize, text.len());
        for _ in 0..count {
            let len = lengths.vbr6()?.try_into().unwrap_or(usize::MAX);
            self.define(tables.md_string(text.split_off(..len).ok_or_else(too_short)?).raw)?;
        }
        Ok(())
    }
}

impl Numbering {
    #[inline]
    fn read_metadata_value(&mut self, words: &mut Words<'_>, tables: &mut Tables) -> Result<(), Error> {
        let [ty, id] = words.take()?;
        let ty = self.types.get(ty)?;
        match self.values.get(id.try_into().unwrap_or(usize::MAX)) {
            Some(operand) if !operand.value.is_local() => self.metadata.define(operand.or_poison(tables)?.raw),
            _ => self.metadata.define_local(Local::Value { id, ty }),
        }
    }

    /// A pair of a kind and a node.
    #[inline(always)]
    pub(super) fn attachment(&self, [kind, node]: [u64; 2], tables: &Tables) -> Result<Attachment, Error> {
        Ok(Attachment { kind: self.attachment_kinds.get(kind)?, node: self.metadata.node(node, tables)? })
    }

    /// Adds to those that a function was given while its body was unloaded. This copies the list, so callers allow
    /// one record for each global, as LLVM writes it.
    pub(super) fn attach_to_global(
        &self,
        global: Global,
        words: &mut Words<'_>,
        module: &mut Module,
    ) -> Result<(), Error> {
        let mut all = SmallVec::<[Attachment; 8]>::from_slice(module.attachments(module.global(global).attachments));
        for &pair in words.pairs()? {
            all.push(self.attachment(pair, module)?);
        }
        module.global_mut(global).attachments = module.attachment_list(&all);
        Ok(())
    }
}

//! The numbers of metadata, and the module's block of it. Only what holds a function's values is left to functions.

use super::abbreviations::{PLAIN_ID_BITS, in_metadata};
use super::catalog::Catalog;
use super::stream::Stream;
use crate::bitcode::codes::{block, metadata, sole};
use crate::ir::storage::{Column, HashMap, Ref, RefKind};
use crate::ir::{Attachments, Error, Field, FieldType, Node, NodeKind, NodeRef, Str, Tables, Value, ensure, invalid};

/// The entry of a node whose operands are being numbered.
const OPEN: u32 = u32::MAX;

/// Strings come first, then constants, then nodes. Each table holds one more than the place among its own kind.
pub(super) struct MetadataNumbers {
    strings: Vec<Str>,
    constants: Vec<Ref>,
    /// A uniqued node comes after its operands, cycles aside, since a reader cannot finish it before them.
    nodes: Vec<Node>,
    string_places: Vec<u32>,
    constant_places: HashMap<Ref, u32>,
    node_places: Vec<u32>,
    seen_lists: Vec<bool>,
    used_kinds: Column<bool>,
    /// Open nodes, each with how many of its fields have been looked at.
    open: Vec<(Node, u32)>,
    /// Distinct nodes whose operands have yet to be numbered.
    postponed: Vec<Node>,
}

impl MetadataNumbers {
    pub fn new(tables: &Tables) -> Self {
        Self {
            strings: Vec::new(),
            constants: Vec::new(),
            nodes: Vec::with_capacity(tables.node_bound()),
            string_places: vec![0; tables.str_bound()],
            constant_places: HashMap::default(),
            node_places: vec![0; tables.node_bound()],
            seen_lists: vec![false; tables.attachments_bound()],
            used_kinds: Column::default(),
            open: Vec::new(),
            postponed: Vec::new(),
        }
    }

    /// The number of a function's first own metadata.
    pub fn count(&self) -> u64 {
        (self.strings.len() + self.constants.len() + self.nodes.len()) as u64
    }

    /// One more than the number of a node that has been added.
    #[inline(always)]
    fn node_reference(&self, node: Ref) -> u64 {
        (self.strings.len() + self.constants.len()) as u64 + u64::from(self.node_places[node.payload() as usize])
    }

    /// One more than the number of a string that has been added.
    #[inline(always)]
    pub fn string_reference(&self, string: Ref) -> u64 {
        self.string_places[string.payload() as usize].into()
    }

    /// One more than the number of metadata that has been added, or zero for `null`.
    #[inline(always)]
    pub fn reference(&self, raw: Ref) -> Result<u64, Error> {
        if raw.is(RefKind::Node) {
            Ok(self.node_reference(raw))
        } else if raw.is_none() {
            Ok(0)
        } else {
            self.other_reference(raw)
        }
    }

    #[inline(never)]
    fn other_reference(&self, raw: Ref) -> Result<u64, Error> {
        match raw.kind() {
            RefKind::String => Ok(self.string_reference(raw)),
            RefKind::Number | RefKind::LargeNumber => Err(invalid!("it has a plain number where metadata belongs")),
            _ => self.constant_reference(raw),
        }
    }

    /// As [`reference`](Self::reference), for a constant or for the plain number that a size is.
    pub fn constant_reference(&self, raw: Ref) -> Result<u64, Error> {
        let place = self.constant_places.get(&raw);
        let place = place.ok_or_else(|| invalid!("it has a value of a function where only shared metadata can be"))?;
        Ok(self.strings.len() as u64 + u64::from(*place))
    }

    /// The number of a node that has been added.
    #[inline(always)]
    pub fn of(&self, node: Node) -> u64 {
        self.node_reference(node.raw) - 1
    }

    /// The number of what must be a node.
    #[inline(always)]
    pub fn node(&self, raw: Ref) -> Result<u64, Error> {
        ensure!(raw.is(RefKind::Node), "it has something else where a node belongs");
        Ok(self.node_reference(raw) - 1)
    }
}

/// Whether a size or offset of the node is metadata. Its record then has all of them as metadata.
#[inline]
pub(super) fn has_sizes_as_metadata(node: NodeRef<'_>) -> bool {
    let is_number = |raw: Ref| raw.is(RefKind::Number) || raw.is(RefKind::LargeNumber);
    !is_number(node.get(Field::Size).raw) || !is_number(node.get(Field::Offset).raw)
}

impl Catalog<'_> {
    #[inline(always)]
    pub fn add_attachments(&mut self, list: Attachments) {
        if !std::mem::replace(&mut self.metadata.seen_lists[list.id as usize], true) {
            for attachment in self.tables().attachments(list) {
                self.metadata.used_kinds.set(attachment.kind.id as usize, true);
                self.add_metadata(attachment.node.raw);
            }
        }
    }

    /// Numbers a node with all that it leads to, a string or a constant. Anything else is left alone.
    #[inline(always)]
    pub fn add_metadata(&mut self, raw: Ref) {
        if raw.is(RefKind::Node) {
            if self.metadata.node_places[raw.payload() as usize] == 0 {
                self.add_nodes_from(Node { raw, tag: self.tables().tag });
            }
        } else if !raw.is_none() && !raw.is_local() {
            self.add_leaf(raw);
        }
    }

    #[inline]
    fn add_leaf(&mut self, raw: Ref) {
        match raw.kind() {
            RefKind::String => {
                let (tag, numbers) = (self.tables().tag, &mut self.metadata);
                if numbers.string_places[raw.payload() as usize] == 0 {
                    numbers.strings.push(Str::new(raw.payload(), tag));
                    numbers.string_places[raw.payload() as usize] = numbers.strings.len() as u32;
                }
            }
            RefKind::Immediate | RefKind::Constant | RefKind::Global => self.add_metadata_constant(raw),
            _ => {}
        }
    }

    #[inline(never)]
    fn add_metadata_constant(&mut self, raw: Ref) {
        let next = self.metadata.constants.len() as u32 + 1;
        if *self.metadata.constant_places.entry(raw).or_insert(next) == next {
            self.metadata.constants.push(raw);
            self.add_value(raw);
        }
    }

    #[inline(always)]
    fn place_node(&mut self, node: Node) {
        self.metadata.nodes.push(node);
        self.metadata.node_places[node.index()] = self.metadata.nodes.len() as u32;
    }

    /// A distinct node is placed at first sight and looked into later, so it never keeps a uniqued one open.
    #[inline(never)]
    fn add_nodes_from(&mut self, root: Node) {
        let tables = self.tables();
        let (mut node, mut position) = (tables.node(root), 0);
        if node.is_distinct() {
            self.place_node(root);
        } else {
            self.metadata.node_places[root.index()] = OPEN;
        }
        loop {
            while let Some(&raw) = node.stored.get(position) {
                position += 1;
                if raw.is(RefKind::Number) {
                    continue;
                }
                if !raw.is(RefKind::Node) {
                    self.add_field(node, position - 1, raw);
                } else if self.metadata.node_places[raw.payload() as usize] == 0 {
                    let operand = tables.node(Node { raw, ..root });
                    if operand.is_distinct() {
                        self.place_node(operand.id());
                        self.metadata.postponed.push(operand.id());
                    } else {
                        self.metadata.node_places[raw.payload() as usize] = OPEN;
                        self.metadata.open.push((node.id(), position as u32));
                        (node, position) = (operand, 0);
                    }
                }
            }
            if has_sizes_as_metadata(node) {
                self.add_plain_sizes(node);
            }
            if !node.is_distinct() {
                self.place_node(node.id());
            }
            let numbers = &mut self.metadata;
            let Some((next, from)) = numbers.open.pop().or_else(|| Some((numbers.postponed.pop()?, 0))) else { return };
            (node, position) = (tables.node(next), from as usize);
        }
    }

    #[inline]
    fn add_field(&mut self, node: NodeRef<'_>, position: usize, raw: Ref) {
        let is_inline = |ty| matches!(ty, FieldType::Integer | FieldType::Optional | FieldType::OptionalEnumKind);
        if raw.is(RefKind::String) || !node.kind().fields().get(position).is_some_and(|spec| is_inline(spec.ty)) {
            self.add_leaf(raw);
        }
    }

    #[cold]
    fn add_plain_sizes(&mut self, node: NodeRef<'_>) {
        for (spec, &raw) in node.kind().fields().iter().zip(node.stored) {
            if spec.ty == FieldType::Size
                && !raw.is_none()
                && matches!(raw.kind(), RefKind::Number | RefKind::LargeNumber)
            {
                self.add_number(raw);
                self.add_metadata_constant(raw);
            }
        }
    }

    /// Writes the names of the kinds of attachment that are in use. Their order decides how LLVM prints them.
    pub fn write_attachment_kinds(&self, out: &mut Stream) -> Result<(), Error> {
        let tables = self.tables();
        let block = out.enter(block::ATTACHMENT_KINDS, PLAIN_ID_BITS);
        for kind in tables.attachment_kinds().filter(|kind| self.metadata.used_kinds.get(kind.id as usize)) {
            let name = tables.attachment_kind_name(kind);
            ensure!(!name.is_empty(), "a kind of attachment has no name");
            out.text_record(sole::ATTACHMENT_KIND, &[kind.id.into()], name);
        }
        out.leave(block);
        Ok(())
    }

    /// Adds a kind and a node for each attachment.
    #[inline]
    pub fn push_attachments(&self, record: &mut Vec<u64>, list: Attachments) {
        for attachment in self.tables().attachments(list) {
            record.extend([attachment.kind.id.into(), self.metadata.of(attachment.node)]);
        }
    }

    pub fn write_metadata(&self, out: &mut Stream) -> Result<(), Error> {
        let (module, numbers) = (self.module, &self.metadata);
        if numbers.count() == 0 && module.all_named_metadata().len() == 0 {
            return Ok(());
        }
        let block = out.enter(block::METADATA, in_metadata::ID_BITS);
        self.write_strings(out);
        let mut record = Vec::with_capacity(32);
        for &raw in &numbers.constants {
            record.clear();
            let pushed = self.push_typed(&mut record, &[Value::from_ref(raw, module.tags())]);
            pushed.map_err(|cause| invalid!("metadata is broken: {cause}"))?;
            out.abbreviated(in_metadata::VALUE, &record);
        }
        for node in numbers.nodes.iter().map(|&node| module.node(node)) {
            record.clear();
            self.write_node(out, node, &mut record).map_err(|cause| {
                let kind = if node.kind() == NodeKind::Tuple { "tuple" } else { node.kind().keyword() };
                invalid!("a metadata {kind} is broken: {cause}")
            })?;
        }
        for (name, nodes) in module.all_named_metadata() {
            out.text_record(metadata::NAME, &[], name);
            record.clear();
            record.extend(nodes.iter().map(|&node| numbers.of(node)));
            out.record(metadata::NAMED, &record);
        }
        for (&global, number) in self.values.globals.iter().zip(0..) {
            let list = module.global(global).attachments;
            if list != Attachments::EMPTY && (module.as_function(global).is_none() || module.is_declaration(global)) {
                record.clear();
                record.push(number);
                self.push_attachments(&mut record, list);
                out.record(metadata::GLOBAL_ATTACHMENT, &record);
            }
        }
        out.leave(block);
        Ok(())
    }

    /// One blob holds all lengths, as a bitstream of its own, and then all bytes.
    fn write_strings(&self, out: &mut Stream) {
        let strings = self.metadata.strings.iter().map(|&string| self.tables().bytes(string));
        if strings.len() == 0 {
            return;
        }
        let (mut lengths, mut total) = (Stream::new(0, 0), 0);
        for string in strings.clone() {
            lengths.variable(string.len() as u64);
            total += string.len();
        }
        let lengths = lengths.finish();
        out.with_blob(
            in_metadata::STRINGS,
            &[strings.len() as u64, lengths.len() as u64],
            lengths.len() + total,
            |out| {
                out.raw(&lengths);
                strings.for_each(|string| out.raw(string));
            },
        );
    }
}

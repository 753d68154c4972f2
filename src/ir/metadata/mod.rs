//! Metadata. Every node, a tuple or any of the specialised kinds, is a kind, a `distinct` flag and a run of fields.

mod attachments;
mod batch;
mod dormant;
pub mod dwarf;
mod flags;
mod merge;
mod schema;
mod view;

use std::sync::Arc;

pub use attachments::{Attachment, AttachmentKind, Attachments};
pub(crate) use batch::NodeBatch;
pub use flags::{DebugFlags, SubprogramFlags};
pub use schema::{Field, NodeKind};
pub(crate) use schema::{FieldSpec, FieldType};
use smallvec::SmallVec;
pub use view::NodeRef;

use super::storage::{Interner, Ref, RefKind, Tag, Tags, bad_handle};
use super::{Error, Module, OrPanic, Str, Tables, Value, ensure};

ref_handle! {
    /// What a node's field or a debug record can hold: see [`MetadataKind`]. Nodes and values convert into it.
    Metadata
}

ref_handle! {
    /// A metadata node. Equal nodes that are not `distinct` have equal handles.
    #[doc(alias = "MDNode")]
    Node: Metadata; by entry
}

ref_handle! {
    /// A `!DIArgList`. It holds a function's values, so it belongs to that function.
    #[doc(alias = "DIArgList")]
    ArgList: Metadata; by entry
}

/// [`Metadata`] taken apart by [`Tables::metadata_kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetadataKind<'m> {
    /// `null`, or a field that is left out. In a field that holds a number, it is zero.
    Null,
    /// A number other than zero, in a specialised node: a line, a tag, flags, an element of an expression.
    Number(u64),
    /// A string.
    String(&'m [u8]),
    /// A node.
    Node(Node),
    /// A constant; in debug records and operands, also a value of the function.
    Value(Value),
    /// A list of a function's values.
    ArgList(ArgList),
}

/// What any node is made of.
///
/// ```
/// # use irena::ir::{Module, NodeContent, NodeKind};
/// # let mut module = Module::new("demo");
/// // An `!llvm.loop` begins with itself.
/// let id = module.reserve_node();
/// module.try_define_node(id, NodeContent { kind: NodeKind::Tuple, distinct: true, fields: &[id.into()] })?;
/// assert_eq!(module.node(id).field(0), id.into());
/// # Ok::<(), irena::ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeContent<'a> {
    /// Its kind.
    pub kind: NodeKind,
    /// Whether it stays apart from equal nodes.
    pub distinct: bool,
    /// In the order of [`NodeKind::field_names`]. A specialised node may leave out `NULL` ones at the end.
    pub fields: &'a [Metadata],
}

impl Metadata {
    /// `null`, a field that is left out, or the number zero.
    pub const NULL: Self = Self { raw: Ref::NONE, tag: Tag::UNIVERSAL };

    #[inline(always)]
    pub(crate) fn from_ref(raw: Ref, tags: Tags) -> Self {
        Self { raw, tag: tags.of(raw) }
    }

    /// Whether it is [`NULL`](Self::NULL).
    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.raw.is_none()
    }

    /// The node, if it is one.
    #[inline(always)]
    pub fn as_node(self) -> Option<Node> {
        self.raw.is(RefKind::Node).then_some(Node { raw: self.raw, tag: self.tag })
    }

    /// The value, if it is one.
    #[inline(always)]
    pub fn as_value(self) -> Option<Value> {
        use RefKind::*;
        let is_value = matches!(self.raw.kind(), Immediate | Inst | Block | Arg | Global | Constant);
        is_value.then_some(Value { raw: self.raw, tag: self.tag })
    }
}

impl From<Value> for Metadata {
    #[inline(always)]
    fn from(value: Value) -> Self {
        Self { raw: value.raw, tag: value.tag }
    }
}

impl<T: Into<Metadata>> From<Option<T>> for Metadata {
    #[inline(always)]
    fn from(optional: Option<T>) -> Self {
        optional.map_or(Self::NULL, Into::into)
    }
}

#[derive(Clone, Default)]
pub(super) struct MetadataTable {
    /// A specialised node of fixed shape does not store the `NULL` fields at its end.
    pub nodes: Interner<Head, Ref>,
    pub attachments: Interner<(), Attachment>,
    /// Beyond the fixed ones.
    pub attachment_kinds: Interner<Str, ()>,
    /// Whether a node that was defined after it was reserved, or changed, came out equal to another.
    has_duplicates: bool,
    dormant: Option<Arc<dormant::Dormant>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Head {
    kind: NodeKind,
    identity: Identity,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Uniqued,
    Distinct,
    Reserved,
}

impl Identity {
    #[inline(always)]
    fn defined(distinct: bool) -> Self {
        if distinct { Self::Distinct } else { Self::Uniqued }
    }
}

type Fields = SmallVec<[Ref; 32]>;

/// Without the `NULL` fields at the end, if the kind has a fixed shape.
#[inline(always)]
fn stored_fields(kind: NodeKind, fields: &[Ref]) -> &[Ref] {
    let unset = if kind.is_variadic() { 0 } else { fields.iter().rev().take_while(|field| field.is_none()).count() };
    &fields[..fields.len() - unset]
}

impl Tables {
    /// Takes metadata apart.
    #[inline(always)]
    #[track_caller]
    pub fn metadata_kind(&self, metadata: Metadata) -> MetadataKind<'_> {
        let Metadata { raw, tag } = metadata;
        let bytes = || self.bytes(Str { id: raw.payload(), tag });
        match raw.kind() {
            RefKind::Number if raw.is_none() => MetadataKind::Null,
            RefKind::Number => MetadataKind::Number(raw.payload().into()),
            RefKind::LargeNumber => MetadataKind::Number(u64::from_le_bytes(bytes().try_into().expect("eight bytes"))),
            RefKind::String => MetadataKind::String(bytes()),
            RefKind::Node => MetadataKind::Node(Node { raw, tag }),
            RefKind::Wrapped => MetadataKind::ArgList(ArgList { raw, tag }),
            _ => MetadataKind::Value(Value { raw, tag }),
        }
    }

    /// The bytes of a metadata string.
    #[inline]
    #[track_caller]
    pub fn as_string(&self, metadata: Metadata) -> Option<&[u8]> {
        if let MetadataKind::String(bytes) = self.metadata_kind(metadata) { Some(bytes) } else { None }
    }

    /// The number in a field of a specialised node. `NULL` is zero.
    #[inline(always)]
    #[track_caller]
    pub fn as_number(&self, metadata: Metadata) -> Option<u64> {
        match self.metadata_kind(metadata) {
            MetadataKind::Null => Some(0),
            MetadataKind::Number(number) => Some(number),
            _ => None,
        }
    }

    /// A metadata string. Even the empty one is not `NULL`.
    #[doc(alias = "MDString")]
    #[inline]
    pub fn md_string(&mut self, bytes: impl AsRef<[u8]>) -> Metadata {
        let string = self.intern(bytes);
        Metadata { raw: Ref::new(RefKind::String, string.id), tag: self.tag }
    }

    /// A number for a field of a specialised node. A tuple takes integer constants instead.
    #[inline(always)]
    pub fn md_number(&mut self, number: u64) -> Metadata {
        if number < Ref::PAYLOAD_LIMIT.into() {
            Metadata { raw: Ref::new(RefKind::Number, number as u32), tag: Tag::UNIVERSAL }
        } else {
            self.large_number(number)
        }
    }

    #[inline(never)]
    fn large_number(&mut self, number: u64) -> Metadata {
        Metadata { raw: Ref::new(RefKind::LargeNumber, self.intern(number.to_le_bytes()).id), tag: self.tag }
    }

    /// The tuple `!{fields}`. Panics where [`try_node`](Self::try_node) fails.
    #[doc(alias = "MDTuple")]
    #[track_caller]
    pub fn md_tuple(&mut self, fields: &[Metadata]) -> Node {
        self.try_node(NodeContent { kind: NodeKind::Tuple, distinct: false, fields }).or_panic()
    }

    /// The tuple `distinct !{fields}`. Panics where [`try_node`](Self::try_node) fails.
    #[doc(alias = "getDistinct")]
    #[track_caller]
    pub fn md_distinct_tuple(&mut self, fields: &[Metadata]) -> Node {
        self.try_node(NodeContent { kind: NodeKind::Tuple, distinct: true, fields }).or_panic()
    }

    /// The `!DIExpression` of these elements.
    pub fn di_expression(&mut self, elements: &[u64]) -> Node {
        let fields: Fields = elements.iter().map(|&element| self.md_number(element).raw).collect();
        self.make_node(Head { kind: NodeKind::Expression, identity: Identity::Uniqued }, &fields)
    }

    /// A `!DILocation`. As in LLVM, a column beyond 16 bits becomes 0, which means unknown.
    #[inline]
    #[track_caller]
    pub fn di_location(&mut self, line: u32, column: u32, scope: Node, inlined_at: Option<Node>) -> Node {
        let column = u16::try_from(column).unwrap_or(0);
        let (line, column) = (self.md_number(line.into()).raw, self.md_number(column.into()).raw);
        let fields = [line, column, self.check_optional_node(Some(scope)), self.check_optional_node(inlined_at)];
        let head = Head { kind: NodeKind::Location, identity: Identity::Uniqued };
        self.make_node(head, &fields[..if inlined_at.is_some() { 4 } else { 3 }])
    }

    /// Makes any node.
    ///
    /// It is an error for a field to belong to a function, or for there to be too many.
    #[inline]
    #[track_caller]
    pub fn try_node(&mut self, content: NodeContent<'_>) -> Result<Node, Error> {
        let NodeContent { kind, distinct, fields } = content;
        let mut stored = Fields::new();
        self.store_fields(kind, fields, &mut stored)?;
        Ok(self.make_node(Head { kind, identity: Identity::defined(distinct) }, &stored))
    }

    #[inline(always)]
    #[track_caller]
    fn store_fields(&self, kind: NodeKind, mut fields: &[Metadata], stored: &mut Fields) -> Result<(), Error> {
        if !kind.is_variadic() {
            ensure!(fields.len() <= kind.fields().len(), "{kind} has only {} fields", kind.fields().len());
            while let [rest @ .., Metadata::NULL] = fields {
                fields = rest;
            }
        }
        for field in fields {
            ensure!(!field.raw.is_local(), "a metadata node cannot hold a value of a function");
            field.tag.check(self.tag, "metadata");
        }
        stored.resize(fields.len(), Ref::NONE);
        stored.iter_mut().zip(fields).for_each(|(place, field)| *place = field.raw);
        Ok(())
    }

    #[inline]
    fn make_node(&mut self, head: Head, fields: &[Ref]) -> Node {
        let table = &mut self.metadata;
        let number = if head.identity == Identity::Uniqued {
            table.find_with_dormant(head, fields).unwrap_or_else(|| table.nodes.intern(head, fields))
        } else {
            table.nodes.add(head, fields)
        };
        Node { raw: Ref::new(RefKind::Node, number), tag: self.tag }
    }

    /// Makes a node, or defines a reserved one, for a reader that knows the fields to be of this module and to fit.
    #[inline]
    pub(crate) fn store_node(&mut self, reserved: Option<Ref>, kind: NodeKind, distinct: bool, fields: &[Ref]) -> Node {
        let fields = stored_fields(kind, fields);
        let Some(raw) = reserved else {
            return self.make_node(Head { kind, identity: Identity::defined(distinct) }, fields);
        };
        self.fill_node(raw, kind, distinct, fields);
        Node { raw, tag: self.tag }
    }

    /// A node that others can refer to before [`try_define_node`](Self::try_define_node) gives it its content.
    #[doc(alias = "getTemporary")]
    #[inline]
    pub fn reserve_node(&mut self) -> Node {
        self.make_node(Head { kind: NodeKind::Tuple, identity: Identity::Reserved }, &[])
    }

    /// Takes a node's content away, so that it can be defined anew.
    pub(crate) fn reserve_again(&mut self, node: Node) {
        let (number, table) = (node.raw.payload(), &mut self.metadata);
        table.make_unfindable(number);
        table.nodes.replace(number, Head { kind: NodeKind::Tuple, identity: Identity::Reserved }, &[]);
    }

    /// Gives a reserved node its content, as for [`try_node`](Self::try_node). Panics if it is not reserved.
    ///
    /// A node that holds itself becomes `distinct`, as in LLVM. One that comes out equal to another stays apart
    /// from it until [`Module::merge_equal_nodes`].
    #[inline]
    #[track_caller]
    pub fn try_define_node(&mut self, node: Node, content: NodeContent<'_>) -> Result<(), Error> {
        let NodeContent { kind, distinct, fields } = content;
        assert!(self.node(node).is_reserved(), "the node is already defined");
        let mut stored = Fields::new();
        self.store_fields(kind, fields, &mut stored)?;
        self.fill_node(node.raw, kind, distinct, &stored);
        Ok(())
    }

    /// The node must not be findable.
    #[inline]
    fn fill_node(&mut self, node: Ref, kind: NodeKind, distinct: bool, fields: &[Ref]) {
        self.holders.note_change(node);
        let table = &mut self.metadata;
        let identity = Identity::defined(distinct || fields.contains(&node));
        table.nodes.replace(node.payload(), Head { kind, identity }, fields);
        if identity == Identity::Uniqued {
            let known = table.find_with_dormant(Head { kind, identity }, fields);
            table.has_duplicates |=
                known.unwrap_or_else(|| table.nodes.make_findable(node.payload())) != node.payload();
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn check_optional_node(&self, node: Option<Node>) -> Ref {
        match node {
            Some(node) if node.tag != self.tag => bad_handle("node", false),
            _ => node.map_or(Ref::NONE, |node| node.raw),
        }
    }

    /// Every node that was ever made, whether or not anything refers to it, by [`Node::index`].
    pub fn all_nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        let tag = self.tag;
        (0..self.node_bound() as u32).map(move |number| Node { raw: Ref::new(RefKind::Node, number), tag })
    }

    /// Every [`Node::index`] is below this.
    pub fn node_bound(&self) -> usize {
        self.metadata.nodes.len()
    }

    /// Makes room for this many more nodes, with this many fields in all.
    pub(crate) fn reserve_nodes(&mut self, count: usize, fields: usize) {
        self.metadata.nodes.reserve(count, fields);
    }
}

impl Module {
    /// Replaces a node's content, for all that refer to it. Otherwise as [`Tables::try_define_node`].
    #[track_caller]
    pub fn try_set_node(&mut self, node: Node, content: NodeContent<'_>) -> Result<(), Error> {
        let NodeContent { kind, distinct, fields } = content;
        let mut stored = Fields::new();
        self.store_fields(kind, fields, &mut stored)?;
        if !self.node(node).is_distinct() {
            self.tables.metadata.make_unfindable(node.raw.payload());
        }
        self.fill_node(node.raw, kind, distinct, &stored);
        Ok(())
    }

    /// Replaces one field of a specialised node, for all that refer to it. Panics on a field that the kind lacks.
    #[doc(alias = "replaceOperandWith")]
    #[track_caller]
    pub fn set_node_field(&mut self, node: Node, field: Field, value: impl Into<Metadata>) {
        let old = self.node(node);
        let (kind, distinct) = (old.kind(), old.is_distinct());
        let Some(position) = kind.position(field) else { panic!("{kind} has no field {field}") };
        let mut fields: SmallVec<[Metadata; 32]> = (0..old.len()).map(|position| old.field(position)).collect();
        fields[position] = value.into();
        self.try_set_node(node, NodeContent { kind, distinct, fields: &fields }).or_panic();
    }
}

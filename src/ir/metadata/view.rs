//! Reading a node.

use super::{Field, Head, Identity, Metadata, Node, NodeKind};
use crate::ir::Tables;
use crate::ir::storage::Ref;

/// A metadata node, to read.
#[derive(Clone, Copy)]
pub struct NodeRef<'m> {
    tables: &'m Tables,
    raw: Ref,
    head: Head,
    /// Without the `NULL` fields at the end, if the kind has a fixed shape.
    pub(crate) stored: &'m [Ref],
}

impl Tables {
    /// A node, to read it.
    #[inline(always)]
    #[track_caller]
    pub fn node(&self, node: Node) -> NodeRef<'_> {
        let raw = self.check_optional_node(Some(node));
        let (&head, stored) = self.metadata.nodes.get(raw.payload());
        NodeRef { tables: self, raw, head, stored }
    }

    /// The node that metadata is, if it is one, to read it.
    #[inline(always)]
    #[track_caller]
    pub fn as_node(&self, metadata: Metadata) -> Option<NodeRef<'_>> {
        Some(self.node(metadata.as_node()?))
    }
}

impl<'m> NodeRef<'m> {
    /// Its handle.
    #[inline(always)]
    pub fn id(self) -> Node {
        Node { raw: self.raw, tag: self.tables.tag }
    }

    /// Its kind.
    #[inline(always)]
    pub fn kind(self) -> NodeKind {
        self.head.kind
    }

    /// Whether it is `distinct`.
    #[inline(always)]
    pub fn is_distinct(self) -> bool {
        self.head.identity == Identity::Distinct
    }

    /// Whether it is reserved and not yet defined. Until then it reads as an empty tuple.
    #[inline(always)]
    pub fn is_reserved(self) -> bool {
        self.head.identity == Identity::Reserved
    }

    /// How many fields it has.
    #[inline]
    pub fn len(self) -> usize {
        self.stored.len().max(self.kind().fields().len())
    }

    /// Whether it has no fields.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The field at this position; `NULL` if there is none.
    #[doc(alias = "getOperand")]
    #[inline(always)]
    pub fn field(self, position: usize) -> Metadata {
        Metadata::from_ref(self.stored.get(position).copied().unwrap_or(Ref::NONE), self.tables.tags())
    }

    /// All fields. Those of a specialised node come in the order of [`NodeKind::field_names`].
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = Metadata> + DoubleEndedIterator + Clone + use<'m> {
        (0..self.len()).map(move |position| self.field(position))
    }

    /// The field with this name; `NULL` if it is left out or the kind has no such field.
    #[inline(always)]
    pub fn get(self, field: Field) -> Metadata {
        self.kind().position(field).map_or(Metadata::NULL, |position| self.field(position))
    }

    /// The node in the field with this name, if it holds one.
    #[inline(always)]
    pub fn child(self, field: Field) -> Option<Self> {
        self.tables.as_node(self.get(field))
    }

    /// The number in the field with this name; zero if it holds none.
    #[inline(always)]
    pub fn number(self, field: Field) -> u64 {
        self.tables.as_number(self.get(field)).unwrap_or(0)
    }

    /// The string in the field with this name; empty if it holds none.
    #[inline]
    pub fn string(self, field: Field) -> &'m [u8] {
        self.tables.as_string(self.get(field)).unwrap_or_default()
    }

    /// Gives the fields that LLVM keeps as operands, from its last to its first. Some `NULL` ones are left out.
    #[inline(always)]
    pub(crate) fn for_each_operand_backwards(self, mut each: impl FnMut(Ref)) {
        let kind = self.kind();
        if kind.is_variadic() {
            return self.stored.iter().rev().copied().for_each(each);
        }
        for &field in kind.operand_order().iter().rev() {
            if let Some(&operand) = kind.position(field).and_then(|position| self.stored.get(position)) {
                each(operand);
            }
        }
    }

    /// The elements of a `!DIExpression`.
    #[inline]
    pub fn elements(self) -> impl ExactSizeIterator<Item = u64> + DoubleEndedIterator + Clone + use<'m> {
        self.fields().map(move |element| self.tables.as_number(element).unwrap_or(0))
    }
}

impl std::fmt::Debug for NodeRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} = {:?} {:?}", self.raw, self.kind(), self.stored)
    }
}

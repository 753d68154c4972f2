//! Any specialised node, field by field.

use smallvec::SmallVec;

use super::Site;
use crate::ir::{Field, Metadata, Node, NodeContent, NodeKind, OrPanic, Tables};

/// A specialised node in the making. Fields that are not given have their defaults; one that the kind lacks is a panic.
///
/// ```
/// # use irena::ir::{Field, Module, NodeKind, dwarf};
/// # let mut module = Module::new("demo");
/// let node = module.debug_node(NodeKind::Macro).number(Field::Type, dwarf::DW_MACINFO_define);
/// let node = node.string(Field::Name, "NDEBUG").finish();
/// assert_eq!(module.node(node).string(Field::Name), b"NDEBUG");
/// ```
#[must_use = "it makes no node until `finish`"]
pub struct DebugNode<'t> {
    tables: &'t mut Tables,
    kind: NodeKind,
    distinct: bool,
    fields: SmallVec<[Metadata; 32]>,
}

impl Tables {
    /// Begins a specialised node of any kind.
    pub fn debug_node(&mut self, kind: NodeKind) -> DebugNode<'_> {
        let fields = kind.fields().iter().map(|spec| self.md_number(spec.default)).collect();
        DebugNode { tables: self, kind, distinct: false, fields }
    }
}

impl DebugNode<'_> {
    /// Makes it `distinct`.
    pub fn distinct(self) -> Self {
        Self { distinct: true, ..self }
    }

    /// Sets a field to a node, a constant, or `None`.
    #[track_caller]
    pub fn node(mut self, field: Field, value: impl Into<Metadata>) -> Self {
        let Some(position) = self.kind.position(field) else { panic!("{} has no field {field}", self.kind) };
        self.fields[position] = value.into();
        self
    }

    /// Sets a field to a number, a truth value or the bits of flags.
    #[track_caller]
    pub fn number(self, field: Field, number: impl Into<u64>) -> Self {
        let number = self.tables.md_number(number.into());
        self.node(field, number)
    }

    /// Sets a field to a string. An empty one is left out.
    #[track_caller]
    pub fn string(self, field: Field, text: impl AsRef<[u8]>) -> Self {
        let text = (!text.as_ref().is_empty()).then(|| self.tables.md_string(text));
        self.node(field, text)
    }

    /// Sets a field to the tuple of these members.
    #[track_caller]
    pub fn list(self, field: Field, members: impl IntoIterator<Item = impl Into<Metadata>>) -> Self {
        let members: SmallVec<[Metadata; 16]> = members.into_iter().map(Into::into).collect();
        let tuple = self.tables.md_tuple(&members);
        self.node(field, tuple)
    }

    /// Sets the scope, file and line.
    #[track_caller]
    pub fn site(self, site: Site) -> Self {
        self.node(Field::Scope, site.scope).node(Field::File, site.file).number(Field::Line, site.line)
    }

    /// The node.
    #[track_caller]
    pub fn finish(self) -> Node {
        self.tables.try_node(NodeContent { kind: self.kind, distinct: self.distinct, fields: &self.fields }).or_panic()
    }

    /// Makes it the content of a node from [`Tables::reserve_node`], which others may already refer to. Panics if that
    /// is not reserved.
    #[doc(alias = "replaceTemporary")]
    #[track_caller]
    pub fn finish_as(self, reserved: Node) -> Node {
        self.tables
            .try_define_node(reserved, NodeContent { kind: self.kind, distinct: self.distinct, fields: &self.fields })
            .or_panic();
        reserved
    }
}

impl std::fmt::Debug for DebugNode<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DebugNode").field("kind", &self.kind).field("fields", &self.fields).finish_non_exhaustive()
    }
}

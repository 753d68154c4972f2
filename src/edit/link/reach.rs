//! Finding the globals that something leads to, through constants and metadata.

use crate::edit::map::{Extent, Memo};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Field, Node, NodeKind, Tables};
use crate::{Global, Module, Value};

pub(super) struct Reach {
    globals: Memo<()>,
    constants: Memo<()>,
    nodes: Memo<()>,
    pending: Vec<Ref>,
    /// Whether to leave out the fields that are [`is_unit_list`].
    skips_unit_lists: bool,
}

/// Whether a field lists all that a compile unit has of some kind. An import would bring in far too much by it.
#[inline]
pub(super) fn is_unit_list(kind: NodeKind, position: usize) -> bool {
    use Field::*;
    kind == NodeKind::CompileUnit
        && matches!(kind.fields()[position].field, Enums | RetainedTypes | Globals | Imports | Macros)
}

impl Reach {
    pub(super) fn new(tables: &Tables, extent: Extent, skips_unit_lists: bool) -> Self {
        Self {
            globals: extent.memo(tables.global_bound()),
            constants: extent.memo(tables.constant_bound()),
            nodes: extent.memo(tables.node_bound()),
            pending: Vec::new(),
            skips_unit_lists,
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, reference: Ref) {
        let seen = match reference.kind() {
            RefKind::Node => &mut self.nodes,
            RefKind::Global => &mut self.globals,
            RefKind::Constant => &mut self.constants,
            _ => return,
        };
        if seen.get(reference.index()).is_none() {
            seen.set(reference.index(), ());
            self.pending.push(reference);
        }
    }

    /// Adds all that a global holds, with its body, which must be loaded.
    pub(super) fn add_contents(&mut self, module: &Module, global: Global) {
        let data = module.global(global);
        data.operands().for_each(|operand| self.add(operand.raw));
        module.attachments(data.attachments).iter().for_each(|attachment| self.add(attachment.node.raw));
        if let Some(body) = module.as_function(global).and_then(|function| module.body(function)) {
            body.for_each_reference(|held| self.add(held));
        }
    }

    /// Another global that what was added leads to. Its own contents are not added.
    pub(super) fn next_global(&mut self, tables: &Tables) -> Option<Global> {
        let tag = tables.tag;
        while let Some(raw) = self.pending.pop() {
            if raw.is(RefKind::Node) {
                let node = tables.node(Node { raw, tag });
                for (position, &field) in node.stored.iter().enumerate() {
                    if !(self.skips_unit_lists && is_unit_list(node.kind(), position)) {
                        self.add(field);
                    }
                }
            } else if raw.is(RefKind::Constant) {
                tables.constant_operands(Value { raw, tag }).iter().for_each(|operand| self.add(operand.raw));
            } else if tables.contains_global(Global { raw, tag }) {
                return Some(Global { raw, tag });
            }
        }
        None
    }

    pub(super) fn has_reached(&self, node: Node) -> bool {
        self.nodes.get(node.index()).is_some()
    }
}

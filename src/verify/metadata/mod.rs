//! Metadata: the walk that reaches each node once, and the rules of all but debug information.

mod attachments;
mod named;
mod profile;
mod ranges;
mod scopes;
mod tbaa;

pub(super) use attachments::check_kind_has_name;
pub(super) use profile::check_entry_count;
pub(super) use ranges::check_absolute_symbol;
pub(super) use tbaa::SPARE_STEPS_FOR_EACH_NODE;

use super::checker::Checker;
use super::debug::Sorts;
use super::{Rule, lookup};
use crate::ir::storage::RefKind;
use crate::ir::{FunctionRef, Metadata, MetadataKind, Node, NodeKind, NodeRef, Value};

/// Whether a node's fields may be `DILocation`s. As in LLVM, the first way to a node decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Locations {
    Allowed,
    Forbidden,
}

impl<'m> Checker<'m> {
    /// Checks a node and all that it refers to, unless that has been done.
    #[inline(always)]
    pub(super) fn walk(&mut self, root: Node, locations: Locations) {
        if self.reached[root.raw.payload() as usize] == 0 {
            self.walk_unreached(root, locations);
        }
    }

    fn walk_unreached(&mut self, root: Node, locations: Locations) {
        self.reach(root);
        while let Some(node) = self.pending.pop() {
            let node = self.module.node(node);
            match node.kind() {
                NodeKind::Tuple | NodeKind::Generic => self.list(node, locations),
                _ => self.specialised_node(node, locations),
            }
        }
    }

    /// Has the walk go on to a node, and gives its sort. Only the first time touches the node itself.
    #[inline(always)]
    pub(super) fn reach(&mut self, node: Node) -> Sorts {
        let known = &mut self.reached[node.raw.payload() as usize];
        if *known == 0 {
            *known = Sorts::code_of(self.module.node(node));
            self.pending.push(node);
        }
        Sorts::from_code(*known)
    }

    #[cold]
    pub(super) fn misplaced_location(&mut self, holder: Node) {
        self.fault(Rule::DebugInfo, Some(holder), "a DILocation can only be reached through !dbg or !llvm.loop");
    }

    fn list(&mut self, list: NodeRef<'m>, locations: Locations) {
        let module = self.module;
        if list.is_reserved() {
            return self.fault(Rule::Handle, Some(list.id()), "a node was reserved and never defined");
        }
        let is_tuple = list.kind() == NodeKind::Tuple;
        for field in list.fields().skip(usize::from(!is_tuple)) {
            if let Some(node) = field.as_node() {
                if self.reach(node) == Sorts::LOCATION && locations == Locations::Forbidden {
                    self.misplaced_location(list.id());
                }
            } else if let Some(value) = field.as_value() {
                self.is_live(value);
            } else if !field.is_null() && !field.raw.is(RefKind::String) {
                self.fault(
                    Rule::Metadata,
                    Some(list.id()),
                    "a list cannot hold a bare number: use an integer constant",
                );
            }
        }
        if !is_tuple && list.field(0).is_null() {
            self.fault(Rule::DebugInfo, Some(list.id()), "a GenericDINode needs a tag");
        } else if module.as_string(list.field(0)) == Some(b"llvm.loop.estimated_trip_count") {
            let width = lookup::integer_in(module, list.field(1)).and_then(|count| module.type_of(count).int_width());
            if list.len() != 2 || !matches!(width, Some(..=32)) {
                self.fault(Rule::Metadata, Some(list.id()), "a trip count must be one integer of at most 32 bits");
            }
        }
    }

    /// Checks metadata that is an operand or in a debug record, and says whether it is safe to look at.
    #[inline]
    pub(super) fn local_metadata(&mut self, body: FunctionRef<'m>, metadata: Metadata) -> bool {
        match body.metadata_kind(metadata) {
            MetadataKind::Value(value) => self.is_present(body, value),
            MetadataKind::ArgList(list) => body.arg_list(list).all(|value| self.is_present(body, value)),
            MetadataKind::Node(node) => {
                self.walk(node, Locations::Forbidden);
                true
            }
            _ => true,
        }
    }

    #[inline]
    fn is_present(&mut self, body: FunctionRef<'m>, value: Value) -> bool {
        if !value.is_local() {
            return self.is_live(value);
        }
        let is_present = body.contains(value);
        if !is_present {
            self.fault(Rule::Handle, None, "metadata refers to a value that was erased");
        }
        is_present
    }

    /// Where LLVM does not look, only what cannot be written or read back is a fault.
    pub(super) fn unverified_nodes(&mut self) {
        let earlier = std::mem::take(&mut self.found.faults);
        for (global, inst, node) in std::mem::take(&mut self.found.unverified) {
            (self.global, self.inst) = (Some(global), inst);
            self.walk(node, Locations::Allowed);
        }
        let found = std::mem::replace(&mut self.found.faults, earlier);
        self.found.faults.extend(found.into_iter().filter(|fault| fault.rule != Rule::DebugInfo));
    }
}

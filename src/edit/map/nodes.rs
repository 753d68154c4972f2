//! Mapping graphs of metadata, cycles included, without recursion.

use super::{Mapper, Memo, NodeFate, Policy};
use crate::Value;
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Node, NodeKind, Str};

pub(super) struct Nodes {
    /// `Ref::NONE` for a node on `path` that no cycle has led back to.
    copies: Memo<Ref>,
    /// Nodes whose copy is reserved, and has yet to get its fields.
    unfilled: Vec<Node>,
    /// The nodes that wait for a field, each with the start of its part of `fields`.
    path: Vec<(Node, usize)>,
    fields: Vec<Ref>,
}

impl Nodes {
    pub(super) fn new(copies: Memo<Ref>) -> Self {
        Self { copies, unfilled: Vec::new(), path: Vec::new(), fields: Vec::new() }
    }
}

impl<P: Policy> Mapper<'_, P> {
    /// A node's copy, with all that it leads to.
    #[inline(always)]
    pub(crate) fn node(&mut self, node: Node) -> Node {
        let raw = self.nodes.copies.get(node.index()).unwrap_or_else(|| self.new_graph(node));
        Node { raw, tag: self.ends.target.tag }
    }

    /// Anything but a node. A lost global leaves `null`.
    #[inline(always)]
    pub(super) fn leaf(&mut self, field: Ref) -> Ref {
        let tag = self.ends.source().tag;
        match field.kind() {
            kind @ (RefKind::String | RefKind::LargeNumber) => {
                Ref::new(kind, self.ends.string(Str::new(field.payload(), tag)).id)
            }
            RefKind::Global | RefKind::Constant => {
                self.constant(Value { raw: field, tag }).map_or(Ref::NONE, |value| value.raw)
            }
            _ => field,
        }
    }

    #[inline(never)]
    fn new_graph(&mut self, root: Node) -> Ref {
        let at_once = self.meet(root);
        loop {
            while let Some(&(node, start)) = self.nodes.path.last() {
                self.advance(node, start);
            }
            let Some(node) = self.nodes.unfilled.pop() else { break };
            self.nodes.path.push((node, 0));
        }
        at_once.or_else(|| self.nodes.copies.get(root.index())).expect("the root has been mapped")
    }

    /// The copy of a node that is new to the mapper, unless that must wait for its fields. Then it is on the path.
    #[inline]
    fn meet(&mut self, node: Node) -> Option<Ref> {
        let view = self.ends.source().node(node);
        let (kind, distinct) = (view.kind(), view.is_distinct());
        let copy = match self.policy.node(&mut self.ends, node) {
            NodeFate::Is(other) => other,
            NodeFate::Overwrite(other) => {
                self.nodes.unfilled.push(node);
                self.ends.target.reserve_again(other);
                other
            }
            NodeFate::Copy if distinct => {
                self.nodes.unfilled.push(node);
                let copy = self.ends.target.reserve_node();
                self.policy.copied(&mut self.ends, node, kind, copy);
                copy
            }
            NodeFate::Copy => {
                self.nodes.copies.set(node.index(), Ref::NONE);
                self.nodes.path.push((node, self.nodes.fields.len()));
                return None;
            }
        };
        Some(self.nodes.copies.set(node.index(), copy.raw))
    }

    /// Maps further fields of the last node on the path, until one has to wait or the node is done.
    fn advance(&mut self, node: Node, start: usize) {
        let view = self.ends.source().node(node);
        let (kind, distinct, len) = (view.kind(), view.is_distinct(), view.stored.len());
        let mut position = self.nodes.fields.len() - start;
        while position < len {
            let field = self.ends.source().node(node).stored[position];
            let mapped = if self.policy.drops_field(kind, position) {
                Ref::NONE
            } else if !field.is(RefKind::Node) {
                self.leaf(field)
            } else {
                match self.nodes.copies.get(field.index()) {
                    Some(Ref::NONE) => self.nodes.copies.set(field.index(), self.ends.target.reserve_node().raw),
                    Some(copy) => copy,
                    None => match self.meet(Node { raw: field, tag: node.tag }) {
                        Some(copy) => copy,
                        None => return,
                    },
                }
            };
            self.nodes.fields.push(mapped);
            position += 1;
        }
        self.complete(node, kind, distinct, start);
    }

    fn complete(&mut self, node: Node, kind: NodeKind, distinct: bool, start: usize) {
        let reserved = self.nodes.copies.get(node.index()).and_then(Ref::some);
        let copy = self.ends.target.store_node(reserved, kind, distinct, &self.nodes.fields[start..]);
        self.nodes.copies.set(node.index(), copy.raw);
        if !distinct {
            self.policy.copied(&mut self.ends, node, kind, copy);
        }
        self.nodes.fields.truncate(start);
        self.nodes.path.pop();
    }
}

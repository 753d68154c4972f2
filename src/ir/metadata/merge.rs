//! Making equal nodes one, after they were defined out of order.

use super::{Attachments, Identity, Metadata, Node};
use crate::ir::body::Remap;
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Module, Tables, Value};

/// For each node, the one that stands for it.
struct Survivors<'m> {
    tables: &'m mut Tables,
    of: Vec<u32>,
}

impl Survivors<'_> {
    fn resolve(&self, mut field: Ref) -> Ref {
        while field.is(RefKind::Node) && self.of[field.index()] != field.payload() {
            field = Ref::new(RefKind::Node, self.of[field.index()]);
        }
        field
    }

    fn node(&self, node: Node) -> Node {
        Node { raw: self.resolve(node.raw), tag: node.tag }
    }

    /// Fields before the nodes that hold them, as far as cycles allow, so that most graphs settle in one round.
    fn post_order(&self) -> Vec<u32> {
        let nodes = &self.tables.metadata.nodes;
        let mut seen = vec![false; nodes.len()];
        let (mut order, mut path) = (Vec::with_capacity(nodes.len()), Vec::new());
        for root in 0..nodes.len() as u32 {
            if !std::mem::replace(&mut seen[root as usize], true) {
                path.push((root, nodes.get(root).1.iter()));
            }
            while let Some((number, fields)) = path.last_mut() {
                let is_new = |field: &&Ref| {
                    field.is(RefKind::Node)
                        && !seen[field.index()]
                        && nodes.head(field.payload()).identity == Identity::Uniqued
                };
                if let Some(&field) = fields.find(is_new) {
                    seen[field.index()] = true;
                    path.push((field.payload(), nodes.get(field.payload()).1.iter()));
                } else {
                    order.push(*number);
                    path.pop();
                }
            }
        }
        order
    }

    /// Points a node's fields at survivors. Returns whether that leaves it equal to another node.
    fn settle(&mut self, number: u32, fields: &mut Vec<Ref>) -> bool {
        let (&head, old) = self.tables.metadata.nodes.get(number);
        fields.clear();
        fields.extend(old.iter().map(|&field| self.resolve(field)));
        let (changed, uniqued) = (fields != old, head.identity == Identity::Uniqued);
        let nodes = &mut self.tables.metadata.nodes;
        if changed {
            nodes.make_unfindable(number);
            nodes.replace(number, head, fields);
        }
        if uniqued {
            self.of[number as usize] = nodes.make_findable(number);
        }
        self.of[number as usize] != number
    }
}

impl Remap for Survivors<'_> {
    const TRANSLATES: bool = false;

    fn value(&mut self, value: Value) -> Value {
        value
    }

    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        Metadata { raw: self.resolve(metadata.raw), tag: metadata.tag }
    }

    fn attachments(&mut self, attachments: Attachments) -> Attachments {
        let mut all = smallvec::SmallVec::<[_; 8]>::from_slice(self.tables.attachments(attachments));
        all.iter_mut().for_each(|attachment| attachment.node = self.node(attachment.node));
        self.tables.attachment_list(&all)
    }
}

impl Module {
    /// Makes all references to equal nodes that are not `distinct` refer to one of them, as LLVM does at once.
    ///
    /// Nodes can be equal only after [`Tables::try_define_node`] or [`Module::try_set_node`]. If none are, this is free.
    pub fn merge_equal_nodes(&mut self) {
        if !std::mem::take(&mut self.tables.metadata.has_duplicates) {
            return;
        }
        self.tables.metadata.wake_all();
        let tag = self.tag;
        let mut survivors = Survivors { of: (0..self.node_bound() as u32).collect(), tables: &mut self.tables };
        let (mut order, mut fields) = (survivors.post_order(), Vec::new());
        loop {
            let before = order.len();
            order.retain(|&number| !survivors.settle(number, &mut fields));
            if order.len() == before {
                break;
            }
        }
        for body in self.bodies.iter_mut().flatten() {
            body.remap(tag, tag, &mut survivors);
        }
        for node in self.named_metadata.iter_mut().flat_map(|(_, nodes)| nodes) {
            *node = survivors.node(*node);
        }
        for global in survivors.tables.globals().collect::<Vec<_>>() {
            let attachments = survivors.attachments(survivors.tables.global(global).attachments);
            survivors.tables.global_slot_mut(global).data.attachments = attachments;
        }
    }
}

//! The subprogram that a scope or a location is in.

use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Field, Metadata, Node, NodeKind, NodeRef};
use crate::verify::Rule;
use crate::verify::checker::Checker;

/// Each chain of scopes is followed once.
pub(in crate::verify) struct Owners {
    /// By `Node::index`: the bits of the subprogram, or one of the three constants.
    known: Vec<u32>,
    path: Vec<Node>,
}

const UNKNOWN: u32 = 0;
const ON_PATH: u32 = 1;
const NONE: u32 = 2;

impl Owners {
    pub fn new(node_bound: usize) -> Self {
        Self { known: vec![UNKNOWN; node_bound], path: Vec::new() }
    }
}

/// The next step from a location towards the function that it ended up in.
#[inline]
pub(super) fn outwards(location: NodeRef<'_>) -> Metadata {
    let call = location.get(Field::InlinedAt);
    if call.is_null() { location.get(Field::Scope) } else { call }
}

impl Checker<'_> {
    /// The subprogram around a local scope, or that a location was inlined into, unless the way there is broken.
    #[inline(always)]
    pub(super) fn owner(&mut self, start: Metadata) -> Option<Node> {
        let start = start.as_node()?;
        let bits = match self.owners.known[start.index()] {
            UNKNOWN => self.find_owner(start),
            bits => bits,
        };
        Some(Ref::from_bits(bits)).filter(|raw| raw.is(RefKind::Node)).map(|raw| Node { raw, tag: start.tag })
    }

    #[inline(never)]
    fn find_owner(&mut self, start: Node) -> u32 {
        let (module, Owners { known, path }) = (self.module, &mut self.owners);
        let mut next = Some(start);
        let owner = loop {
            let Some(node) = next else { break NONE };
            if known[node.index()] != UNKNOWN {
                break known[node.index()];
            }
            known[node.index()] = ON_PATH;
            path.push(node);
            let node = module.node(node);
            next = match node.kind() {
                NodeKind::Subprogram => break node.id().raw.bits(),
                NodeKind::Location => outwards(node).as_node(),
                NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => node.get(Field::Scope).as_node(),
                _ => None,
            };
        };
        path.drain(..).for_each(|node| known[node.index()] = if owner == ON_PATH { NONE } else { owner });
        if owner == ON_PATH {
            self.fault(Rule::DebugForm, Some(start), "scopes or inlined calls form a cycle");
        }
        owner
    }
}

//! What becomes one across modules although it has an identity: struct types, and debug types with an `identifier:`.

use super::reach::{Reach, is_unit_list};
use super::rules::allow_callbacks;
use crate::edit::map::{Ends, Extent, NodeFate, Policy};
use crate::ir::storage::HashMap;
use crate::ir::{
    AttrList, DebugFlags, Field, Node, NodeKind, NodeRef, OrPanic, Str, StructBody, StructType, SubprogramFlags,
    Tables, TypeKind,
};
use crate::{Module, Type};

/// What the destination has.
pub(super) struct Identities {
    /// By whether they are packed, and their fields.
    structs: [HashMap<Box<[Type]>, Type>; 2],
    /// `None` until a source has debug information.
    nodes: Option<HashMap<NodeKey, Node>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NodeKey {
    Type {
        identifier: Str,
        tag: u64,
    },
    /// The declaration of a member function of such a type.
    Method {
        identifier: Str,
        linkage_name: Str,
    },
}

impl NodeKey {
    #[inline]
    fn of(tables: &Tables, node: NodeRef<'_>) -> Option<Self> {
        let string = |node: NodeRef<'_>, field| {
            (!node.string(field).is_empty()).then(|| Str::new(node.get(field).raw.payload(), tables.tag))
        };
        match node.kind() {
            NodeKind::CompositeType => {
                Some(Self::Type { identifier: string(node, Field::Identifier)?, tag: node.number(Field::Tag) })
            }
            NodeKind::Subprogram
                if node.number(Field::SpFlags) & u64::from(SubprogramFlags::DEFINITION.bits()) == 0 =>
            {
                let identifier = string(node.child(Field::Scope)?, Field::Identifier)?;
                Some(Self::Method { identifier, linkage_name: string(node, Field::LinkageName)? })
            }
            _ => None,
        }
    }

    /// The key that a node of the source has in the target.
    #[inline]
    fn in_target(ends: &mut Ends<'_>, node: Node) -> Option<Self> {
        Some(match Self::of(ends.source(), ends.source().node(node))? {
            Self::Type { identifier, tag } => Self::Type { identifier: ends.string(identifier), tag },
            Self::Method { identifier, linkage_name } => {
                Self::Method { identifier: ends.string(identifier), linkage_name: ends.string(linkage_name) }
            }
        })
    }
}

fn is_forward_declaration(node: NodeRef<'_>) -> bool {
    node.kind() == NodeKind::CompositeType && node.number(Field::Flags) & u64::from(DebugFlags::FWD_DECL.bits()) != 0
}

fn struct_parts(tables: &Tables, ty: Type) -> StructType<'_> {
    let TypeKind::Struct(parts) = tables.type_kind(ty) else { unreachable!("it is an identified struct") };
    parts
}

impl Identities {
    pub(super) fn new(destination: &Tables) -> Self {
        let mut identities = Self { structs: Default::default(), nodes: None };
        for ty in destination.identified_structs() {
            let parts = struct_parts(destination, ty);
            if !parts.opaque {
                identities.structs[usize::from(parts.packed)].entry(parts.fields.into()).or_insert(ty);
            }
        }
        identities
    }

    /// Nodes that nothing leads to are left out: they may be of debug information that was stripped.
    pub(super) fn index_debug_types(&mut self, destination: &Module) {
        if self.nodes.is_some() {
            return;
        }
        let mut reach = Reach::new(destination, Extent::Whole, false);
        destination.globals().for_each(|global| reach.add_contents(destination, global));
        destination.all_named_metadata().flat_map(|(_, nodes)| nodes).for_each(|node| reach.add(node.raw));
        while reach.next_global(destination).is_some() {}
        let nodes = self.nodes.insert(HashMap::default());
        for node in destination.all_nodes().filter(|&node| reach.has_reached(node)) {
            if let Some(key) = NodeKey::of(destination, destination.node(node)) {
                let known = nodes.entry(key).or_insert(node);
                if is_forward_declaration(destination.node(*known)) {
                    *known = node;
                }
            }
        }
    }
}

/// The mapper's policy between two modules.
pub(super) struct Merging<'a> {
    identities: &'a mut Identities,
    drops_unit_lists: bool,
    /// The compile units that were copied.
    pub units: Vec<Node>,
}

impl<'a> Merging<'a> {
    pub(super) fn new(identities: &'a mut Identities, drops_unit_lists: bool) -> Self {
        Self { identities, drops_unit_lists, units: Vec::new() }
    }
}

impl Policy for Merging<'_> {
    const TRANSLATES: bool = true;

    #[inline]
    fn node(&mut self, ends: &mut Ends<'_>, node: Node) -> NodeFate {
        let known = self.identities.nodes.as_ref().and_then(|nodes| nodes.get(&NodeKey::in_target(ends, node)?));
        match known {
            None => NodeFate::Copy,
            Some(&known)
                if is_forward_declaration(ends.target.node(known))
                    && !is_forward_declaration(ends.source().node(node)) =>
            {
                NodeFate::Overwrite(known)
            }
            Some(&known) => NodeFate::Is(known),
        }
    }

    #[inline]
    fn drops_field(&self, kind: NodeKind, position: usize) -> bool {
        self.drops_unit_lists && is_unit_list(kind, position)
    }

    #[inline]
    fn copied(&mut self, ends: &mut Ends<'_>, node: Node, kind: NodeKind, copy: Node) {
        match (kind, &mut self.identities.nodes) {
            (NodeKind::CompileUnit, _) => self.units.push(copy),
            (NodeKind::CompositeType | NodeKind::Subprogram, Some(nodes)) => {
                if let Some(key) = NodeKey::in_target(ends, node) {
                    nodes.entry(key).or_insert(copy);
                }
            }
            _ => {}
        }
    }

    fn call_attributes(&self, target: &mut Tables, list: AttrList) -> AttrList {
        allow_callbacks(target, list)
    }

    /// Its namesake if that has the same body, else any with the same fields, else a new one.
    fn identified_struct(&mut self, ends: &mut Ends<'_>, ty: Type, fields: &[Type]) -> Type {
        let parts = struct_parts(ends.source(), ty);
        let namesake = parts.name.and_then(|name| ends.target.find_struct(name));
        if let Some(same) = namesake.filter(|&other| struct_parts(ends.target, other) == StructType { fields, ..parts })
        {
            return same;
        }
        let (name, packed) = (parts.name.unwrap_or_default().to_vec(), parts.packed);
        if parts.opaque {
            return ends.target.add_struct(name);
        }
        *self.identities.structs[usize::from(packed)].entry(fields.into()).or_insert_with(|| {
            let new = ends.target.add_struct(name);
            ends.target.try_set_struct_body(new, StructBody { fields, packed }).or_panic();
            new
        })
    }
}

//! Older forms of alias, profile and debug metadata.

use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{
    AttachmentKind, Attachments, Field, FunctionMut, Inst, InstRef, Metadata, Module, Node, NodeKind, NodeRef, Op,
    Tables, Type,
};

const BRANCH_WEIGHTS: &str = "branch_weights";

/// Attaches an empty node, which says all by its name.
pub(super) fn mark(body: &mut FunctionMut<'_>, inst: Inst, name: &str) {
    let (kind, empty) = (body.attachment_kind(name), body.md_tuple(&[]));
    body.set_attachment(inst, kind, Some(empty));
}

/// Whether a `!tbaa` node is a scalar type, where an access tag now stands.
pub(super) fn is_old_tbaa(tables: &Tables, tag: Node) -> bool {
    let tag = tables.node(tag);
    tag.kind() == NodeKind::Tuple && !tag.is_empty() && (tag.len() < 3 || tag.field(0).as_node().is_none())
}

pub(super) fn has_old_tbaa(tables: &Tables) -> bool {
    let lists = (0..tables.attachments_bound() as u32).map(|id| Attachments::new(id, tables.tag));
    lists.filter_map(|list| tables.find_attachment(list, AttachmentKind::TBAA)).any(|tag| is_old_tbaa(tables, tag))
}

/// The tag for an access to a scalar type. A third field of the type says that the memory is constant.
pub(super) fn tbaa_tag(tables: &mut Tables, old: Node) -> Node {
    let offset = tables.const_int(Type::I64, 0).into();
    match tables.node(old).fields().take(4).collect::<Vec<_>>()[..] {
        [name, parent, constant] => {
            let scalar = tables.md_tuple(&[name, parent]).into();
            tables.md_tuple(&[scalar, scalar, offset, constant])
        }
        _ => tables.md_tuple(&[old.into(), old.into(), offset]),
    }
}

/// Whether it has branch weights, but not one for each way that it can go. The bitcode reader drops those.
pub(crate) fn has_faulty_weights(inst: InstRef<'_>) -> bool {
    let tables = inst.function().tables();
    let ways = match inst.op() {
        Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => inst.operands().filter_map(|to| to.as_block()).count(),
        Op::Select => 2,
        Op::Call(..) => 1,
        _ => return false,
    };
    let Some(profile) = inst.attachment(AttachmentKind::PROF).map(|node| tables.node(node)) else { return false };
    let labels = profile.fields().take(2).filter(|&field| tables.as_string(field).is_some()).count();
    tables.as_string(profile.field(0)) == Some(BRANCH_WEIGHTS.as_bytes()) && profile.len() != labels + ways
}

/// Moves each `using` inside a function from its compile unit's imports to its subprogram's retained nodes.
pub(super) fn move_local_imports(module: &mut Module) {
    let mut owners = HashMap::default();
    for unit in module.named_metadata("llvm.dbg.cu").to_vec() {
        let Some(imports) = module.node(unit).child(Field::Imports) else { continue };
        let (local, global): (Vec<Metadata>, Vec<Metadata>) =
            imports.fields().partition(|&import| local_scope_of(module, import).is_some());
        if local.is_empty() || imports.kind() != NodeKind::Tuple {
            continue;
        }
        let mut retained: HashMap<Node, Vec<Metadata>> = HashMap::default();
        let (mut subprograms, mut seen) = (Vec::new(), HashSet::default());
        for import in local.into_iter().filter(|&import| seen.insert(import)) {
            let Some(owner) = local_scope_of(module, import).and_then(|scope| subprogram_of(scope, &mut owners)) else {
                continue;
            };
            let list = retained.entry(owner).or_insert_with(|| {
                subprograms.push(owner);
                let old = module.node(owner).child(Field::RetainedNodes).filter(|old| old.kind() == NodeKind::Tuple);
                old.into_iter().flat_map(NodeRef::fields).collect()
            });
            list.push(import);
        }
        for subprogram in subprograms {
            let list = module.md_tuple(&retained[&subprogram]);
            module.set_node_field(subprogram, Field::RetainedNodes, list);
        }
        let global = module.md_tuple(&global);
        module.set_node_field(unit, Field::Imports, global);
    }
    module.merge_equal_nodes();
}

fn is_block(scope: NodeRef<'_>) -> bool {
    matches!(scope.kind(), NodeKind::LexicalBlock | NodeKind::LexicalBlockFile)
}

fn local_scope_of(tables: &Tables, import: Metadata) -> Option<NodeRef<'_>> {
    let import = tables.as_node(import).filter(|import| import.kind() == NodeKind::ImportedEntity)?;
    import.child(Field::Scope).filter(|&scope| is_block(scope) || scope.kind() == NodeKind::Subprogram)
}

/// The subprogram around a scope. `known` has the answer for each block met so far, which also ends a cycle.
fn subprogram_of(scope: NodeRef<'_>, known: &mut HashMap<Node, Option<Node>>) -> Option<Node> {
    let (mut path, mut cursor) = (Vec::new(), Some(scope));
    let found = loop {
        match cursor {
            Some(block) if is_block(block) => match known.try_insert(block.id(), None) {
                Ok(_) => {
                    path.push(block.id());
                    cursor = block.child(Field::Scope);
                }
                Err(occupied) => break *occupied.entry.get(),
            },
            outer => break outer.filter(|outer| outer.kind() == NodeKind::Subprogram).map(NodeRef::id),
        }
    };
    known.extend(path.into_iter().map(|block| (block, found)));
    found
}

//! Putting together a module that a reader has read in parts, on several threads.
//!
//! Each part is read into a clone of the module, taken once what all parts need is there. Unlike the forks of
//! [`Module::for_each_body`], clones are not frozen: every look-up is as quick as on one thread.

use smallvec::SmallVec;

use super::renumbering::{Moved, Renumbering, renumber_bodies};
use crate::ir::body::{Body, Remap};
use crate::ir::fork::Additions;
use crate::ir::storage::{HashMap, Ref, RefKind};
use crate::ir::{Attachment, Attachments, Error, Node, ensure, limits, threads};
use crate::{Function, Global, Module, Value};

/// How many parts to read this much input in. A part must be worth its clone of what `shared` bytes made.
pub(crate) fn count_for(bytes: usize, bytes_per_inst: usize, shared: usize) -> usize {
    threads::count_for(bytes / bytes_per_inst).min(1 + bytes / shared.max(1))
}

/// A clone that a part has been read into. It has added no identified struct and no comdat.
pub(crate) struct Part {
    pub clone: Module,
    /// What the globals that it has added are in the module.
    pub globals: HashMap<Ref, Value>,
    /// For each node that it has added, the module's: one that is reserved, unless the part has only reserved it too.
    /// `Ref::NONE` for one that is found by its content, which has only nodes that are given here or come before it.
    pub nodes: Vec<Ref>,
    /// The globals that get their properties and bodies from it.
    pub defined: Vec<Global>,
}

type Bodies = Vec<(Function, Box<Body>)>;

/// Merges parts, which must come in the order of the input.
pub(crate) struct Assembly {
    /// The tables when the clones were taken.
    shared: Additions,
    /// The bodies of each part, which still refer to its tables.
    waiting: Vec<(Renumbering, Bodies)>,
}

impl Assembly {
    /// To be called when the clones are taken.
    pub(crate) fn new(module: &Module) -> Self {
        Self { shared: module.additions(), waiting: Vec::new() }
    }

    /// Adds all but the bodies. Its nodes join the module's batch. After an error the module is of no use.
    pub(crate) fn add(&mut self, module: &mut Module, part: Part) -> Result<(), Error> {
        let Part { mut clone, globals, nodes, defined } = part;
        let added = clone.additions_since(&self.shared);
        ensure!(module.type_bound() + added.types.len() < limits::TYPES, "more than {} types", limits::TYPES);
        let strings = module.take_strings(&mut clone, added.strings.clone());
        let target = |global: Global| globals.get(&global.raw).and_then(|value| value.as_global()).unwrap_or(global);

        let (mut renumbering, mut mapper) = Renumbering::begin(&clone, module, &added);
        for global in clone.globals() {
            mapper.set_global(global, Some(target(global).into()));
            if let Some(body) = clone.body_tag(global) {
                mapper.set_moved_blocks(global, target(global), body);
            }
        }
        renumbering.add_operands(&mut mapper, &added);
        let bare: Vec<_> = defined.iter().map(|&global| mapper.bare_global(*clone.global(global))).collect();
        mapper.finish()?;

        let targets: Vec<Global> = defined.iter().map(|&global| target(global)).collect();
        renumbering.globals = globals;
        renumbering.strings = Moved::listed(added.strings.start, strings);
        add_nodes(module, &clone, &mut renumbering, added.nodes.start, &nodes)?;
        renumbering.attachments = Moved::new(added.attachments, |entry| {
            let mut all =
                SmallVec::<[Attachment; 8]>::from_slice(clone.attachments(Attachments::from_entry(entry, clone.tag)));
            for Attachment { kind, node } in &mut all {
                node.raw = renumbering.field(node.raw);
                if kind.entry(clone.tag).is_some() {
                    *kind = module.attachment_kind(clone.attachment_kind_name(*kind));
                }
            }
            module.attachment_list(&all)
        });

        let (mut map, mut bodies) = (&renumbering, Vec::new());
        for ((global, target), mut data) in defined.into_iter().zip(targets).zip(bare) {
            let original = clone.global(global);
            data.operands_mut().zip(original.operands()).for_each(|(place, operand)| *place = map.value(operand));
            data.attachments = map.attachments(original.attachments);
            *module.global_mut(target) = data;
            bodies.extend(clone.take_body(global).map(|body| (Function::from_global(target), body)));
        }
        self.waiting.push((renumbering, bodies));
        Ok(())
    }

    /// Gives the module the bodies.
    pub(crate) fn finish(mut self, module: &mut Module) {
        let borrowed = self
            .waiting
            .iter_mut()
            .map(|(map, bodies)| (&*map, bodies.iter_mut().map(|(_, body)| &mut **body).collect()));
        let mut borrowed: Vec<(_, Vec<_>)> = borrowed.collect();
        renumber_bodies(borrowed.iter_mut().map(|(map, bodies)| (*map, &mut bodies[..])));
        for (function, body) in self.waiting.into_iter().flat_map(|(_, bodies)| bodies) {
            module.put_body(function, body);
        }
    }
}

fn add_nodes(
    module: &mut Module,
    clone: &Module,
    renumbering: &mut Renumbering,
    first: u32,
    targets: &[Ref],
) -> Result<(), Error> {
    let (tag, mut fields) = (clone.tag, Vec::new());
    renumbering.nodes = Moved::listed(first, targets.iter().map(|&raw| Node { raw, tag }).collect());
    // Those that have no number yet go first, since any of the others may hold them.
    let numbered = || targets.iter().zip(first..);
    for (target, number) in numbered().filter(|it| it.0.is_none()).chain(numbered().filter(|it| !it.0.is_none())) {
        let node = clone.node(Node { raw: Ref::new(RefKind::Node, number), tag });
        if node.is_reserved() {
            continue;
        }
        fields.clear();
        fields.extend(node.stored.iter().map(|&field| renumbering.field(field)));
        if let Some(raw) = target.some() {
            ensure!(module.node(Node { raw, tag }).is_reserved(), "a node is defined twice");
            module.store_in_batch(Some(raw), node.kind(), node.is_distinct(), &fields);
        } else {
            renumbering.nodes.set(number, module.store_node(None, node.kind(), node.is_distinct(), &fields));
        }
    }
    Ok(())
}

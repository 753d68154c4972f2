//! Removing debug information.

use smallvec::SmallVec;

use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{
    Attachment, AttachmentKind, Attachments, BodyState, Metadata, Node, NodeContent, NodeKind, OrPanic, Position,
    Tables,
};
use crate::{Function, Global, Module};

const UNITS: &str = "llvm.dbg.cu";

impl Module {
    /// Removes locations, debug records, `!dbg` attachments, `!llvm.dbg.*` and `!llvm.gcov`, and what else points into
    /// debug information. As in LLVM, the module flags stay. An unloaded body is stripped when it is loaded.
    ///
    /// A compile unit that other metadata still leads to stays listed in `!llvm.dbg.cu`, as a valid module needs.
    ///
    /// Returns whether anything was removed.
    #[doc(alias = "StripDebugInfo")]
    pub fn strip_debug_info(&mut self) -> bool {
        let (lists, units) = (self.all_named_metadata().len(), self.named_metadata(UNITS).len());
        let stripper = Stripper::default().module(self);
        self.list_units_within(stripper.kept);
        self.after_load = Some(Self::strip_function_debug_info);
        stripper.changed || self.all_named_metadata().len() < lists || self.named_metadata(UNITS).len() < units
    }

    /// As [`strip_debug_info`](Self::strip_debug_info), for one function, which should be loaded.
    #[doc(alias = "stripDebugInfo")]
    #[track_caller]
    pub fn strip_function_debug_info(&mut self, function: Function) -> bool {
        let mut stripper = Stripper::default();
        stripper.global(self, function.into());
        self.list_units_within(stripper.kept);
        stripper.changed
    }

    /// LLVM's own stripping, which lists no compile unit again, even if that leaves the module invalid.
    pub(crate) fn strip_debug_info_and_all_units(&mut self) {
        Stripper { only_in_loops: true, ..Stripper::default() }.module(self);
    }

    fn list_units_within(&mut self, mut pending: Vec<Node>) {
        let (mut seen, mut units) = (HashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                let node = self.node(node);
                units.extend((node.kind() == NodeKind::CompileUnit).then(|| node.id()));
                pending.extend(node.fields().filter_map(Metadata::as_node));
            }
        }
        if !units.is_empty() {
            let listed: HashSet<Node> = self.named_metadata(UNITS).iter().copied().collect();
            self.named_metadata_mut(UNITS).extend(units.into_iter().filter(|unit| !listed.contains(unit)));
        }
    }
}

#[derive(Default)]
struct Stripper {
    /// Whether a global or a body lost something.
    changed: bool,
    /// Whether locations stay in the tuples of other attachments than `!llvm.loop`, as they do in LLVM.
    only_in_loops: bool,
    /// The nodes that are still named, attached or passed to a call.
    kept: Vec<Node>,
    lists: HashMap<Attachments, Attachments>,
    /// Attached tuples and their parts without their locations; `None` if nothing else was in one.
    tuple_parts: HashMap<Node, Option<Node>>,
}

impl Stripper {
    fn module(mut self, module: &mut Module) -> Self {
        module.retain_named_metadata(|name| !name.starts_with(b"llvm.dbg.") && name != b"llvm.gcov");
        self.kept.extend(module.all_named_metadata().flat_map(|(_, nodes)| nodes));
        for global in module.globals().collect::<Vec<_>>() {
            self.global(module, global);
        }
        self
    }

    fn global(&mut self, module: &mut Module, global: Global) {
        let attachments = module.global(global).attachments;
        if module.find_attachment(attachments, AttachmentKind::DBG).is_some() {
            module.global_mut(global).attachments = module.with_attachment(attachments, AttachmentKind::DBG, None);
            self.changed = true;
        }
        self.kept.extend(module.attachments(module.global(global).attachments).iter().map(|kept| kept.node));
        let Some(function) = module.as_function(global).filter(|&f| module.body_state(f) == BodyState::Loaded) else {
            return;
        };
        let mut body = module.body_mut(function);
        for block in body.view().blocks().collect::<Vec<_>>() {
            let mut cursor = body.view().first_inst(block).map(|inst| inst.id());
            while let Some(inst) = cursor {
                let view = body.view().inst(inst);
                let (has_records, attachments) = (view.has_records(), view.attachments());
                self.changed |= has_records || view.location().is_some();
                self.kept.extend(view.operands().filter_map(|operand| body.view().as_metadata(operand)?.as_node()));
                cursor = view.next().map(|next| next.id());
                body.set_location(inst, None);
                if has_records {
                    body.retain_records(Position::Before(inst), |_, _| false);
                }
                if attachments != Attachments::EMPTY {
                    let stripped = self.list(&mut body, attachments);
                    self.changed |= stripped != attachments;
                    body.set_attachments(inst, stripped);
                }
            }
            body.retain_records(Position::End(block), |_, _| false);
        }
    }

    fn list(&mut self, tables: &mut Tables, list: Attachments) -> Attachments {
        if let Some(&known) = self.lists.get(&list) {
            return known;
        }
        let mut all: SmallVec<[Attachment; 8]> = tables.attachments(list).into();
        all.retain(|Attachment { kind, node }| match *kind {
            AttachmentKind::ASSIGN_ID => false,
            other if tables.attachment_kind_name(other) == b"heapallocsite" => false,
            other
                if other != AttachmentKind::LOOP
                    && (self.only_in_loops || tables.node(*node).kind() != NodeKind::Tuple) =>
            {
                true
            }
            _ => self.without_locations(tables, *node).inspect(|&rest| *node = rest).is_some(),
        });
        self.kept.extend(all.iter().map(|kept| kept.node));
        *self.lists.entry(list).or_insert(tables.attachment_list(&all))
    }

    fn without_locations(&mut self, tables: &mut Tables, root: Node) -> Option<Node> {
        let mut pending = vec![(root, false)];
        while let Some((node, fields_are_done)) = pending.pop() {
            let view = tables.node(node);
            if fields_are_done {
                let rest = self.rebuild(tables, node);
                self.tuple_parts.insert(node, rest);
            } else if !self.tuple_parts.contains_key(&node) {
                // Until it is done, a cycle sees the node as it is.
                self.tuple_parts.insert(node, (view.kind() != NodeKind::Location).then_some(node));
                if view.kind() == NodeKind::Tuple {
                    pending.push((node, true));
                    pending.extend(view.fields().filter_map(Metadata::as_node).map(|field| (field, false)));
                }
            }
        }
        self.tuple_parts[&root]
    }

    fn rebuild(&self, tables: &mut Tables, node: Node) -> Option<Node> {
        let view = tables.node(node);
        let rest =
            |field: Metadata| field.as_node().map_or(Some(field), |part| self.tuple_parts[&part].map(Into::into));
        let mut fields: SmallVec<[Metadata; 8]> = view.fields().filter_map(rest).collect();
        if view.fields().eq(fields.iter().copied()) {
            return Some(node);
        }
        if fields.iter().all(|&field| field == node.into()) {
            return None;
        }
        if !view.is_distinct() {
            return Some(tables.md_tuple(&fields));
        }
        let new = tables.reserve_node();
        fields.iter_mut().filter(|field| **field == node.into()).for_each(|field| *field = new.into());
        tables.try_define_node(new, NodeContent { kind: NodeKind::Tuple, distinct: true, fields: &fields }).or_panic();
        Some(new)
    }
}

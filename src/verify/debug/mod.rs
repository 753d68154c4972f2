//! Debug information as functions and variables use it: subprograms, locations and records.

mod expression;
mod fields;
mod nodes;
mod owners;

pub(super) use expression::Summary as ExpressionSummary;
pub(super) use fields::Sorts;
pub(super) use owners::Owners;

use super::checker::{Checked, Checker};
use super::memo::Memo;
use super::metadata::Locations;
use super::{Rule, lookup};
use crate::ir::storage::{Column, HashMap, HashSet};
use crate::ir::{
    Assignment, AttachmentKind, Attachments, AttrKind, DebugRecord, Field, Function, FunctionRef, Inst, InstRef,
    Intrinsic, Metadata, MetadataKind, Node, NodeKind, NodeRef, Op, RecordKind, Tables, Value, ValueKind, ensure,
    invalid,
};

/// Parameters are numbered from 1, in 16 bits.
const LAST_PARAMETER: usize = u16::MAX as usize;

/// What is known of the current function's debug information.
#[derive(Default)]
pub(super) struct FunctionDebugInfo {
    pub subprogram: Option<Node>,
    /// The last location that was checked. Neighbours often share one.
    location: Option<Node>,
    /// By a parameter's number: the variable that last described one, in this function or an earlier one.
    parameters: Column<Option<(Function, Node)>>,
    /// For the properties of a loop: its first location, and the first that is in another subprogram than that.
    loops: Memo<Node, [Option<Node>; 2]>,
}

impl FunctionDebugInfo {
    pub fn begin(&mut self, body: FunctionRef<'_>) {
        self.subprogram = body.subprogram();
        self.location = None;
    }
}

/// A `DIAssignID` on an instruction, or in a record before it.
pub(super) struct AssignmentUse {
    id: Node,
    function: Function,
    inst: Inst,
    in_record: bool,
}

#[inline(always)]
fn node_of_kind(tables: &Tables, metadata: Metadata, kind: NodeKind) -> Option<NodeRef<'_>> {
    tables.as_node(metadata).filter(|node| node.kind() == kind)
}

fn debug_attachments(tables: &Tables, list: Attachments) -> impl Iterator<Item = NodeRef<'_>> {
    tables.attachments(list).iter().filter(|it| it.kind == AttachmentKind::DBG).map(|it| tables.node(it.node))
}

impl<'m> Checker<'m> {
    pub(super) fn function_debug_info(&mut self, function: Function) {
        let module = self.module;
        for (index, node) in debug_attachments(module, module.global(function).attachments).enumerate() {
            self.found.has_debug_info = true;
            self.note_node(Rule::DebugInfo, node.id(), check_subprogram(node, index, module.is_declaration(function)));
        }
    }

    pub(super) fn variable_debug_info(&mut self, list: Attachments) {
        for node in debug_attachments(self.module, list) {
            self.found.has_debug_info = true;
            if node.kind() != NodeKind::GlobalVariableExpression {
                self.fault(Rule::DebugInfo, Some(node.id()), "a variable's !dbg must be a DIGlobalVariableExpression");
            }
            self.walk(node.id(), Locations::Allowed);
        }
    }

    /// Checks the location of an instruction or a record.
    #[inline(always)]
    pub(super) fn location(&mut self, location: Node) {
        if self.scratch.debug.location.replace(location) != Some(location) {
            self.other_location(location);
        }
    }

    fn other_location(&mut self, id: Node) {
        self.found.has_debug_info = true;
        self.walk(id, Locations::Allowed);
        let location = self.module.node(id);
        if location.kind() != NodeKind::Location {
            return self.fault(Rule::DebugForm, Some(id), "a location must be a DILocation");
        }
        self.location_belongs_here(location);
        if !location.get(Field::AtomGroup).is_null()
            && let Some(subprogram) = self.owner(location.get(Field::Scope))
            && self.module.node(subprogram).number(Field::KeyInstructions) == 0
        {
            self.fault(Rule::DebugInfo, Some(id), "atomGroup needs a subprogram with keyInstructions");
        }
    }

    #[inline]
    fn location_belongs_here(&mut self, location: NodeRef<'m>) {
        let (ours, owner) = (self.scratch.debug.subprogram, self.owner(owners::outwards(location)));
        if ours.is_some() && owner.is_some() && owner != ours {
            self.fault(Rule::DebugInfo, Some(location.id()), "the location is in the subprogram of another function");
        }
    }

    pub(super) fn loop_locations(&mut self, properties: NodeRef<'m>) {
        let (module, loops) = (self.module, std::mem::take(&mut self.scratch.debug.loops));
        let telling = loops.answer(properties.id(), properties.len(), || {
            // The first field is for the node itself.
            let locations =
                properties.fields().skip(1).filter_map(|field| node_of_kind(module, field, NodeKind::Location));
            let mut owned = locations.filter_map(|location| {
                self.found.has_debug_info = true;
                Some((location.id(), self.owner(owners::outwards(location))?))
            });
            let Some((first, owner)) = owned.next() else { return [None; 2] };
            [Some(first), owned.find(|&(_, other)| other != owner).map(|(location, _)| location)]
        });
        self.scratch.debug.loops = loops;
        telling.into_iter().flatten().for_each(|location| self.location_belongs_here(module.node(location)));
    }

    pub(super) fn assignment_attachment(&mut self, inst: InstRef<'m>, id: Node) {
        self.found.has_debug_info = true;
        let stores =
            matches!(inst.op(), Op::Alloca(_) | Op::Store(_)) || inst.intrinsic().is_some_and(writes_a_variable);
        if !stores {
            self.fault(Rule::DebugInfo, Some(id), "!DIAssignID is only for an alloca, a store or a memory intrinsic");
        } else if self.module.node(id).kind() != NodeKind::AssignId {
            self.fault(Rule::DebugForm, Some(id), "!DIAssignID must be a DIAssignID");
        }
        self.found.assignments.push(AssignmentUse {
            id,
            function: inst.function().id(),
            inst: inst.id(),
            in_record: false,
        });
    }

    /// Checks the records before an instruction.
    pub(super) fn records(&mut self, inst: InstRef<'m>) {
        self.found.has_debug_info = true;
        if matches!(inst.op(), Op::Phi(_)) {
            self.fault(Rule::DebugInfo, None, "debug records cannot come before a phi");
        }
        for (_, record) in inst.records() {
            let body = inst.function();
            let mut is_safe = self.local_metadata(body, record.value);
            if let Some(Assignment { id, address, address_expression }) = record.assignment {
                is_safe &= [id, address, address_expression].into_iter().all(|part| self.local_metadata(body, part));
                let used = |id| AssignmentUse { id, function: body.id(), inst: inst.id(), in_record: true };
                self.found.assignments.extend(id.as_node().map(used));
            }
            for node in [record.variable, record.expression].into_iter().filter_map(Metadata::as_node) {
                self.walk(node, Locations::Forbidden);
            }
            match Parts::of(body, &record) {
                Ok(parts) if is_safe => {
                    self.location(parts.location.id());
                    let outcome = self.check_record(body, &record, parts);
                    self.note_node(Rule::DebugInfo, parts.variable.id(), outcome);
                }
                Ok(_) => {}
                Err(cause) => self.fault(Rule::DebugForm, None, format_args!("#{}: {cause}", record.kind)),
            }
        }
    }

    #[inline]
    fn check_record(&mut self, body: FunctionRef<'m>, record: &DebugRecord, parts: Parts<'m>) -> Checked {
        let Parts { variable, expression, location } = parts;
        let (its_scope, our_scope) = (variable.get(Field::Scope), location.get(Field::Scope));
        let agree =
            its_scope == our_scope || self.owner(its_scope).zip(self.owner(our_scope)).is_none_or(|(a, b)| a == b);
        ensure!(agree, "#{}: its location is in another subprogram than this", record.kind);
        let Some(expression) = expression else { return Ok(()) };
        let value = record.value.as_value();
        if let (RecordKind::Declare, Some(ty)) = (record.kind, value.map(|value| body.type_of(value))) {
            ensure!(ty.is_pointer() || ty.is_int(), "#dbg_declare needs a pointer or an integer for this variable");
        }
        let debug = &mut self.scratch.debug;
        if let number @ 1..=LAST_PARAMETER = variable.number(Field::Arg) as usize
            && debug.subprogram.is_some()
            && location.get(Field::InlinedAt).is_null()
        {
            let earlier = debug.parameters.get(number).filter(|&(function, _)| function == body.id());
            debug.parameters.set(number, Some((body.id(), variable.id())));
            ensure!(
                earlier.is_none_or(|(_, earlier)| earlier == variable.id()),
                "another variable is also argument {number}"
            );
        }
        if expression.is_empty() {
            return Ok(());
        }
        let Some(summary) = expression::summary(&self.memos, expression) else { return Ok(()) };
        let may_be_entry_value = |value: Value| match value.kind() {
            ValueKind::Arg(index) => lookup::param_has(body, index, AttrKind::SwiftAsync),
            _ => lookup::is_undefined(&body, value),
        };
        let fits = !summary.is_entry_value || value.is_some_and(may_be_entry_value);
        ensure!(fits, "DW_OP_LLVM_entry_value needs a swiftasync argument for this variable");
        expression::check_fragment(&body, variable, summary)
    }

    /// The rules that need all functions to have been checked.
    pub(super) fn debug_info_across_functions(&mut self) {
        let module = self.module;
        let mut described = HashSet::default();
        for function in module.functions().filter(|&function| !module.is_declaration(function)) {
            let attachments = lookup::global(module, function.into()).map(|(_, data)| data.attachments);
            let subprogram = attachments.and_then(|list| module.find_attachment(list, AttachmentKind::DBG));
            if subprogram.is_some_and(|subprogram| !described.insert(subprogram)) {
                self.enter(Some(function.into()));
                self.fault(Rule::DebugInfo, subprogram, "another function has the same subprogram");
            }
        }
        self.assignments_across_functions();
        self.enter(None);
        let mut listed: HashSet<_> = module.named_metadata("llvm.dbg.cu").iter().copied().collect();
        for unit in std::mem::take(&mut self.found.units).into_iter().filter(|unit| listed.insert(*unit)) {
            self.fault(Rule::DebugInfo, Some(unit), "the compile unit is not listed in !llvm.dbg.cu");
        }
    }

    fn assignments_across_functions(&mut self) {
        let uses = std::mem::take(&mut self.found.assignments);
        let mut stores = HashMap::default();
        stores.reserve(uses.len() / 2);
        for store in uses.iter().filter(|it| !it.in_record) {
            // `None` stands for several functions.
            let function = stores.entry(store.id.raw).or_insert(Some(store.function.raw));
            *function = function.filter(|&function| function == store.function.raw);
        }
        for record in uses.iter().filter(|it| it.in_record) {
            if stores.get(&record.id.raw).is_some_and(|&function| function != Some(record.function.raw)) {
                (self.global, self.inst) = (Some(record.function.into()), Some(record.inst));
                self.fault(Rule::DebugInfo, Some(record.id), "#dbg_assign: its store is in another function");
            }
        }
    }
}

fn check_subprogram(node: NodeRef<'_>, index: usize, is_declaration: bool) -> Checked {
    if is_declaration {
        ensure!(!node.is_distinct(), "a declaration's !dbg cannot be distinct");
    } else {
        ensure!(index == 0, "a function can have only one !dbg");
        ensure!(
            node.kind() == NodeKind::Subprogram && node.is_distinct(),
            "a definition's !dbg must be a distinct DISubprogram"
        );
    }
    Ok(())
}

fn writes_a_variable(intrinsic: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(intrinsic, I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE | I::MEMSET | I::MEMSET_INLINE)
        || matches!(intrinsic, I::MASKED_STORE | I::MASKED_SCATTER | I::MASKED_COMPRESSSTORE)
        || matches!(intrinsic, I::VP_STORE | I::VP_SCATTER | I::EXPERIMENTAL_VP_STRIDED_STORE)
}

/// The nodes of a debug record, each of the right kind.
#[derive(Clone, Copy)]
struct Parts<'m> {
    /// Or the label.
    variable: NodeRef<'m>,
    /// A label has none.
    expression: Option<NodeRef<'m>>,
    location: NodeRef<'m>,
}

impl<'m> Parts<'m> {
    #[inline]
    fn of(body: FunctionRef<'m>, record: &DebugRecord) -> Checked<Self> {
        let tables = body.tables();
        let part = |metadata, kind| node_of_kind(tables, metadata, kind).ok_or_else(|| invalid!("it needs a {kind}"));
        let location = part(record.location, NodeKind::Location)?;
        if record.kind == RecordKind::Label {
            return Ok(Self { variable: part(record.variable, NodeKind::Label)?, expression: None, location });
        }
        let is_place = |metadata, may_be_list| match tables.metadata_kind(metadata) {
            MetadataKind::Value(_) => true,
            MetadataKind::ArgList(_) => may_be_list,
            MetadataKind::Node(node) => tables.node(node).is_empty(),
            _ => false,
        };
        ensure!(is_place(record.value, true), "it needs a value, a DIArgList or an empty node");
        if let Some(Assignment { id, address, address_expression }) = record.assignment {
            part(id, NodeKind::AssignId)?;
            part(address_expression, NodeKind::Expression)?;
            ensure!(is_place(address, false), "its address must be a value or an empty node");
        }
        let expression = Some(part(record.expression, NodeKind::Expression)?);
        Ok(Self { variable: part(record.variable, NodeKind::LocalVariable)?, expression, location })
    }
}

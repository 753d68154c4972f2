//! The numbers that hold for a whole module: of unnamed globals and structs, attribute groups and metadata nodes.

use super::loaded_body;
use super::structs::{StructFinder, first_sight};
use crate::ir::storage::{Column, Ref, RefKind};
use crate::ir::{
    Attachments, AttrList, AttrPlace, AttrSet, DebugRecord, FunctionRef, Global, InstRef, Metadata, Module, Node,
    NodeKind, Tables, Type,
};

/// What is written where a node is mentioned.
pub(super) enum NodeLabel {
    /// `!N`
    Numbered(u32),
    /// The expression itself. Expressions are counted apart, so that their spellings can be kept.
    Expression(usize),
    Unknown,
}

/// Set in the number of a node that is an expression.
const EXPRESSION: u32 = 1 << 31;

/// Each table holds one more than the number, and zero where there is none.
#[derive(Default)]
pub(super) struct Numbering {
    globals: Column<u32>,
    struct_numbers: Column<u32>,
    group_numbers: Column<u32>,
    node_numbers: Vec<u32>,
    expression_count: u32,
    /// The identified structs in use: the unnamed ones by number, then the named ones.
    pub structs: Vec<Type>,
    pub groups: Vec<AttrSet>,
    pub nodes: Vec<Node>,
    /// Whether a node holds a constant that may mention a struct.
    nodes_hold_types: bool,
    seen_attachments: Vec<bool>,
    pending: Vec<Ref>,
}

impl Numbering {
    /// LLVM's numbers. Bodies that are unloaded count as empty.
    pub fn of_module(module: &Module) -> Self {
        let body = |function| loaded_body(module, function);
        let mut numbering = Self::of_globals(module);
        numbering.nodes.reserve(module.node_bound());
        for global in module.variables().chain(module.aliases()).chain(module.ifuncs()) {
            let data = module.global(global);
            numbering.add_attachments(module, data.attachments);
            if let Some(variable) = data.as_variable() {
                numbering.add_group(variable.attributes);
            }
        }
        for &node in module.all_named_metadata().flat_map(|(_, nodes)| nodes) {
            numbering.add_metadata(module, node.into());
        }
        for function in module.functions() {
            numbering.add_group_of(module, module.function(function).attributes);
        }
        let mut finder = StructFinder::new(module);
        finder.add_globals();
        for function in module.functions() {
            numbering.add_attachments(module, module.global(function).attachments);
            finder.add_function(function, body(function), |inst| numbering.add_inst(inst));
            body(function).inspect(|&body| numbering.add_trailing_records(body));
        }
        // Metadata seldom mentions a struct, and only then is it worth a second walk.
        if numbering.nodes_hold_types {
            finder = StructFinder::looking_into_nodes(module);
            finder.add_globals();
            module.functions().for_each(|function| finder.add_function(function, body(function), |_| {}));
            let named = module.all_named_metadata().flat_map(|(_, nodes)| nodes);
            named.chain(&numbering.nodes).for_each(|&node| finder.add_node(node));
        }
        numbering.set_structs(finder);
        numbering
    }

    /// Numbers for one function, as if no other had metadata or attributes.
    pub fn of_function(function: FunctionRef<'_>) -> Self {
        let (tables, data) = (function.tables(), function.global(function.id()));
        let mut numbering = Self::of_globals(tables);
        if let Some(own) = data.as_function() {
            numbering.add_group_of(tables, own.attributes);
        }
        numbering.add_attachments(tables, data.attachments);
        let mut finder = StructFinder::new(tables);
        finder.add_function(function.id(), Some(function), |inst| numbering.add_inst(inst));
        numbering.add_trailing_records(function);
        numbering.set_structs(finder);
        numbering
    }

    fn of_globals(tables: &Tables) -> Self {
        let mut globals = Column::default();
        if tables.globals().any(|global| tables.global_name(global).is_empty()) {
            let all = tables.variables().chain(tables.aliases()).chain(tables.ifuncs());
            let all = all.chain(tables.functions().map(Global::from));
            for (global, number) in all.filter(|&global| tables.global_name(global).is_empty()).zip(1..) {
                globals.set(global.index(), number);
            }
        }
        Self {
            globals,
            seen_attachments: vec![false; tables.attachments_bound()],
            node_numbers: vec![0; tables.node_bound()],
            ..Self::default()
        }
    }

    fn set_structs(&mut self, finder: StructFinder<'_>) {
        let (mut unnamed, named) = finder.finish();
        for (index, number) in unnamed.iter().filter_map(|ty| ty.index()).zip(1..) {
            self.struct_numbers.set(index, number);
        }
        unnamed.extend(named);
        self.structs = unnamed;
    }

    #[inline(always)]
    fn add_inst(&mut self, inst: InstRef<'_>) {
        let tables = inst.function().tables();
        for (_, record) in inst.records() {
            self.add_record(tables, &record);
        }
        if let Some(call) = inst.call_info() {
            self.add_group_of(tables, call.attributes);
        }
        if inst.has_operand_of([RefKind::Node]) {
            inst.operands().for_each(|operand| self.add_field(tables, operand.raw));
        }
        if let Some(location) = inst.location() {
            self.add_field(tables, location.raw);
        }
        self.add_attachments(tables, inst.attachments());
    }

    /// Only an unfinished function has any.
    fn add_trailing_records(&mut self, function: FunctionRef<'_>) {
        if function.all_records().next().is_some() {
            for (_, record) in function.blocks().flat_map(|block| function.trailing_records(block)) {
                self.add_record(function.tables(), &record);
            }
        }
    }

    #[inline]
    fn add_record(&mut self, tables: &Tables, record: &DebugRecord) {
        for field in [record.value, record.variable, record.expression] {
            self.add_field(tables, field.raw);
        }
        if let Some(extra) = record.assignment {
            for field in [extra.id, extra.address, extra.address_expression] {
                self.add_field(tables, field.raw);
            }
        }
        self.add_field(tables, record.location.raw);
    }

    #[inline]
    fn add_group_of(&mut self, tables: &Tables, list: AttrList) {
        self.add_group(tables.attrs_at(list, AttrPlace::Function));
    }

    #[inline]
    fn add_group(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && self.group_numbers.get(set.id as usize) == 0 {
            self.groups.push(set);
            self.group_numbers.set(set.id as usize, self.groups.len() as u32);
        }
    }

    #[inline(always)]
    fn add_attachments(&mut self, tables: &Tables, list: Attachments) {
        if first_sight(&mut self.seen_attachments, list.id as usize) {
            tables.attachments(list).iter().for_each(|attachment| self.add_field(tables, attachment.node.raw));
        }
    }

    /// Numbers the nodes that can be reached from `metadata` and have no number yet.
    pub fn add_metadata(&mut self, tables: &Tables, metadata: Metadata) {
        self.add_field(tables, metadata.raw);
    }

    #[inline(always)]
    fn is_new_node(&self, field: Ref) -> bool {
        field.is(RefKind::Node) && self.node_numbers[field.payload() as usize] == 0
    }

    #[inline(always)]
    fn add_field(&mut self, tables: &Tables, field: Ref) {
        if self.is_new_node(field) {
            self.add_nodes_from(tables, field);
        }
    }

    /// Depth first, each node ahead of its operands.
    fn add_nodes_from(&mut self, tables: &Tables, mut raw: Ref) {
        loop {
            let node = tables.node(Node { raw, tag: tables.tag });
            self.node_numbers[raw.payload() as usize] = if node.kind() == NodeKind::Expression {
                self.expression_count += 1;
                EXPRESSION | (self.expression_count - 1)
            } else {
                self.nodes.push(node.id());
                self.nodes.len() as u32
            };
            node.for_each_operand_backwards(|operand| {
                if self.is_new_node(operand) {
                    self.pending.push(operand);
                } else if operand.is(RefKind::Constant) {
                    self.nodes_hold_types |= StructFinder::may_find_in(tables, operand);
                }
            });
            raw = loop {
                match self.pending.pop() {
                    Some(next) if self.is_new_node(next) => break next,
                    Some(_) => {}
                    None => return,
                }
            };
        }
    }

    pub fn global(&self, global: Global) -> Option<u32> {
        self.globals.get(global.index()).checked_sub(1)
    }

    /// An unnamed struct that is not in use gets a number beyond those that are.
    pub fn unnamed_struct(&self, ty: Type) -> u64 {
        let index = ty.index().unwrap_or(0);
        self.struct_numbers.get(index).checked_sub(1).map_or((self.structs.len() + index) as u64, u64::from)
    }

    #[inline]
    pub fn group(&self, set: AttrSet) -> Option<u32> {
        self.group_numbers.get(set.id as usize).checked_sub(1)
    }

    #[inline(always)]
    pub fn node(&self, node: Ref) -> NodeLabel {
        match self.node_numbers[node.payload() as usize] {
            number @ 1..EXPRESSION => NodeLabel::Numbered(number - 1),
            0 => NodeLabel::Unknown,
            counted => NodeLabel::Expression((counted - EXPRESSION) as usize),
        }
    }
}

//! Finding the identified structs that a module uses, in the order in which LLVM defines them.

use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    AttrList, AttrSet, Attribute, ConstExpr, Constant, Function, FunctionRef, InstRef, Metadata, MetadataKind, Node,
    Op, StructType, Tables, Type, TypeKind, Value,
};

pub(super) struct StructFinder<'m> {
    tables: &'m Tables,
    unnamed: Vec<Type>,
    named: Vec<Type>,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_lists: Vec<bool>,
    /// Empty if nodes are not looked into.
    seen_nodes: Vec<bool>,
    pending_types: Vec<Type>,
}

/// Marks an entry, and says whether that is news. One beyond the table never is.
#[inline(always)]
pub(super) fn first_sight(seen: &mut [bool], index: usize) -> bool {
    seen.get_mut(index).is_some_and(|seen| !std::mem::replace(seen, true))
}

impl<'m> StructFinder<'m> {
    /// One that does not look into nodes.
    pub fn new(tables: &'m Tables) -> Self {
        Self {
            tables,
            unnamed: Vec::new(),
            named: Vec::new(),
            seen_types: vec![false; tables.type_bound()],
            seen_constants: vec![false; tables.constant_bound()],
            seen_lists: vec![false; tables.attr_list_bound()],
            seen_nodes: Vec::new(),
            pending_types: Vec::new(),
        }
    }

    pub fn looking_into_nodes(tables: &'m Tables) -> Self {
        Self { seen_nodes: vec![false; tables.node_bound()], ..Self::new(tables) }
    }

    /// Whether an interned constant is more than a plain scalar.
    pub fn may_find_in(tables: &Tables, constant: Ref) -> bool {
        let value = Value::from_ref(constant, tables.tags());
        tables.type_of(value).index().is_some() || !tables.constant_operands(value).is_empty()
    }

    /// The unnamed structs and the named ones.
    pub fn finish(mut self) -> (Vec<Type>, Vec<Type>) {
        // LLVM does not look here, and then prints a use of a struct that it has not defined.
        let tables = self.tables;
        for global in tables.ifuncs() {
            tables.global(global).operands().for_each(|resolver| self.add_value(resolver.raw));
        }
        for variable in tables.variables().filter_map(|global| tables.global(global).as_variable()) {
            self.add_attribute_set(variable.attributes);
        }
        (self.unnamed, self.named)
    }

    /// Looks at the globals that are not functions.
    pub fn add_globals(&mut self) {
        let tables = self.tables;
        for data in tables.variables().chain(tables.aliases()).map(|global| tables.global(global)) {
            self.add_type(data.value_type);
            data.operands().for_each(|operand| self.add_value(operand.raw));
        }
        tables.ifuncs().for_each(|global| self.add_type(tables.global(global).value_type));
    }

    /// Also shows each instruction to `also`, which saves that a walk of its own.
    pub fn add_function(
        &mut self,
        function: Function,
        body: Option<FunctionRef<'_>>,
        mut also: impl FnMut(InstRef<'_>),
    ) {
        let data = self.tables.global(function);
        self.add_type(data.value_type);
        if let Some(own) = data.as_function() {
            self.add_attributes(own.attributes);
        }
        data.operands().for_each(|operand| self.add_value(operand.raw));
        let Some(body) = body else { return };
        body.prefetch();
        body.args().for_each(|arg| self.add_type(body.type_of(arg)));
        for block in body.blocks() {
            for inst in body.insts(block) {
                self.add_inst(inst);
                also(inst);
            }
        }
    }

    #[inline(always)]
    fn add_inst(&mut self, inst: InstRef<'_>) {
        let body = inst.function();
        self.add_type(inst.ty());
        if inst.has_operand_of([RefKind::Constant, RefKind::Wrapped, RefKind::Node]) {
            // To LLVM the callee is the last operand.
            let (callee, rest) = inst.operands().refs.split_at(inst.call_site().is_some().into());
            rest.iter().chain(callee).for_each(|&operand| self.add_operand(body, operand));
        }
        self.add_type(inst.element_type());
        if let Some(call) = inst.call_info() {
            self.add_attributes(call.attributes);
        }
        if !self.seen_nodes.is_empty() {
            body.attachments(inst.attachments()).iter().for_each(|attachment| self.add_node(attachment.node));
        }
        for (_, record) in inst.records() {
            self.add_operand(body, record.value.raw);
            if let Some(extra) = record.assignment {
                self.add_operand(body, extra.address.raw);
            }
        }
    }

    #[inline(always)]
    fn add_operand(&mut self, body: FunctionRef<'_>, operand: Ref) {
        if operand.is(RefKind::Constant) {
            self.add_value(operand);
        } else if operand.is(RefKind::Wrapped) || operand.is(RefKind::Node) {
            self.add_metadata_operand(body, operand);
        }
    }

    fn add_metadata_operand(&mut self, body: FunctionRef<'_>, operand: Ref) {
        match body.metadata_kind(Metadata::from_ref(operand, body.tags())) {
            MetadataKind::ArgList(list) => body.arg_list(list).for_each(|value| self.add_value(value.raw)),
            MetadataKind::Node(node) => self.add_node(node),
            _ => {}
        }
    }

    pub fn add_node(&mut self, root: Node) {
        if self.seen_nodes.get(root.index()) != Some(&false) {
            return;
        }
        let mut pending = vec![root.raw];
        while let Some(raw) = pending.pop() {
            if !raw.is(RefKind::Node) {
                self.add_value(raw);
            } else if first_sight(&mut self.seen_nodes, raw.index()) {
                self.tables.node(Node { raw, ..root }).for_each_operand_backwards(|operand| pending.push(operand));
            }
        }
    }

    #[inline]
    fn add_value(&mut self, raw: Ref) {
        if raw.is(RefKind::Constant) && first_sight(&mut self.seen_constants, raw.payload() as usize) {
            self.add_new_constant(Value::from_ref(raw, self.tables.tags()));
        }
    }

    fn add_new_constant(&mut self, value: Value) {
        let tables = self.tables;
        self.add_type(tables.type_of(value));
        if let Some(Constant::Expr(ConstExpr { op: Op::Gep(source), .. })) = tables.constant(value) {
            self.add_type(source);
        }
        for operand in tables.constant_operands(value) {
            self.add_value(operand.raw);
        }
    }

    #[inline]
    fn add_attributes(&mut self, list: AttrList) {
        if first_sight(&mut self.seen_lists, list.id as usize) {
            self.tables.attr_sets(list).for_each(|(_, set)| self.add_attribute_set(set));
        }
    }

    fn add_attribute_set(&mut self, set: AttrSet) {
        // Those with a keyword come first. Many lists can share a set that has any number of others.
        for &attribute in self.tables.attribute_payloads(set).iter().take_while(|attribute| attribute.kind().is_some())
        {
            if let Attribute::Type(_, ty) = attribute {
                self.add_type(ty);
            }
        }
    }

    #[inline(always)]
    fn is_new(&mut self, ty: Type) -> bool {
        ty.index().is_some_and(|index| first_sight(&mut self.seen_types, index))
    }

    #[inline(always)]
    fn add_type(&mut self, ty: Type) {
        if self.is_new(ty) {
            self.add_new_type(ty);
        }
    }

    /// A type counts as seen once it is pending, which makes the order differ from plain depth first.
    fn add_new_type(&mut self, ty: Type) {
        let tables = self.tables;
        let mut next = Some(ty);
        while let Some(ty) = next {
            let mut result = None;
            match tables.type_kind(ty) {
                TypeKind::Struct(StructType { name: Some([]), .. }) => self.unnamed.push(ty),
                TypeKind::Struct(StructType { name: Some(_), .. }) => self.named.push(ty),
                TypeKind::Function(signature) => result = Some(signature.result),
                _ => {}
            }
            for inner in tables.member_types(ty).iter().copied().rev().chain(result) {
                if self.is_new(inner) {
                    self.pending_types.push(inner);
                }
            }
            next = self.pending_types.pop();
        }
    }
}

//! The numbers that a file gives to all that functions share. They follow first use, never the order of a table.

use super::attributes::AttributeNumbers;
use super::block_addresses::BlockAddresses;
use super::constants::ValueNumbers;
use super::metadata::MetadataNumbers;
use super::types::TypeNumbers;
use crate::ir::storage::{Column, HashMap, Ref, RefKind};
use crate::ir::{ArgList, CallSite, DebugRecord, FunctionRef, Global, InstRef, Module, Str, Tables, Value};

/// Made in one walk, and only read from then on. What is broken gets no number, and is reported when it is written.
pub(super) struct Catalog<'m> {
    pub module: &'m Module,
    pub types: TypeNumbers,
    pub attributes: AttributeNumbers,
    pub values: ValueNumbers,
    pub metadata: MetadataNumbers,
    pub block_addresses: BlockAddresses,
    pub bundle_tags: Vec<Str>,
    pub bundle_tag_numbers: HashMap<Str, u64>,
    seen_sites: Column<bool>,
}

impl<'m> Catalog<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut catalog = Self {
            module,
            types: TypeNumbers::new(module),
            attributes: AttributeNumbers::default(),
            values: ValueNumbers::new(module),
            metadata: MetadataNumbers::new(module),
            block_addresses: BlockAddresses::default(),
            bundle_tags: Vec::new(),
            bundle_tag_numbers: HashMap::default(),
            seen_sites: Column::default(),
        };
        let others = module.functions().map(Global::from).chain(module.aliases()).chain(module.ifuncs());
        let globals: Vec<_> = module.variables().chain(others).collect();
        globals.iter().for_each(|&global| catalog.add_global(global));
        for data in globals.iter().map(|&global| module.global(global)) {
            data.operands().for_each(|operand| catalog.add_value(operand.raw));
            if let Some(function) = data.as_function() {
                catalog.add_attributes(function.attributes);
            } else if let Some(variable) = data.as_variable() {
                catalog.add_variable_attributes(variable.attributes);
            }
        }
        for node in module.all_named_metadata().flat_map(|(_, nodes)| nodes) {
            catalog.add_metadata(node.raw);
        }
        for &global in &globals {
            catalog.add_attachments(module.global(global).attachments);
            if let Some(body) = module.as_function(global).and_then(|function| module.body(function)) {
                catalog.add_body(body);
            }
        }
        catalog.add_noted_values();
        catalog.values.globals = globals;
        catalog
    }

    #[inline(always)]
    pub fn tables(&self) -> &'m Tables {
        self.module
    }

    fn add_body(&mut self, body: FunctionRef<'_>) {
        body.global(body.id()).operands().for_each(|operand| self.note_constant_use(body.id(), operand));
        body.prefetch();
        let mut last_location = None;
        for block in body.blocks() {
            for inst in body.insts(block) {
                self.add_inst(inst);
                if let Some(location) = inst.location().filter(|&location| Some(location) != last_location) {
                    // The location itself is a record of the function, and no node.
                    if let [_, _, places @ ..] = body.node(location).stored {
                        places.iter().take(2).for_each(|&scope_or_call| self.add_metadata(scope_or_call));
                    }
                    last_location = Some(location);
                }
                self.add_attachments(inst.attachments());
                for (_, record) in inst.records() {
                    self.add_record(body, &record);
                }
            }
        }
    }

    #[inline(always)]
    fn add_inst(&mut self, inst: InstRef<'_>) {
        self.add_type(inst.ty());
        self.add_type(inst.element_type());
        if let Some(site) = inst.call_site().filter(|site| !self.seen_sites.get(site.id as usize)) {
            self.add_site(site);
        }
        let kinds = inst.fold_operands(
            0,
            #[inline(always)]
            |kinds, operand| {
                kinds | std::hint::select_unpredictable(self.values.note_if_tiny(operand), 0, operand.kind_bit())
            },
        );
        let needs_nothing = [RefKind::Number, RefKind::Inst, RefKind::Block, RefKind::Arg, RefKind::Global];
        if needs_nothing.iter().fold(kinds, |kinds, &kind| kinds & !(1 << kind as u32)) != 0 {
            self.add_operands(inst.function(), inst.operands().refs);
        }
    }

    fn add_operands(&mut self, body: FunctionRef<'_>, operands: &[Ref]) {
        for &operand in operands {
            match operand.kind() {
                RefKind::Immediate if !self.values.note_if_tiny(operand) => self.add_value(operand),
                RefKind::Constant => {
                    self.add_value(operand);
                    self.note_constant_use(body.id(), Value::from_ref(operand, self.tables().tags()));
                }
                RefKind::Wrapped | RefKind::Node | RefKind::String => self.add_local_metadata(body, operand),
                _ => {}
            }
        }
    }

    fn add_site(&mut self, site: CallSite) {
        self.seen_sites.set(site.id as usize, true);
        let info = self.tables().call_info(site);
        self.add_type(info.ty);
        self.add_attributes(info.attributes);
        for bundle in info.bundles {
            self.bundle_tag_numbers.entry(bundle.tag).or_insert_with(|| {
                self.bundle_tags.push(bundle.tag);
                self.bundle_tags.len() as u64 - 1
            });
        }
    }

    #[inline]
    fn add_record(&mut self, body: FunctionRef<'_>, record: &DebugRecord) {
        self.add_local_metadata(body, record.value.raw);
        self.add_metadata(record.variable.raw);
        self.add_metadata(record.expression.raw);
        self.add_metadata(record.location.raw);
        if let Some(extra) = record.assignment {
            self.add_metadata(extra.id.raw);
            self.add_local_metadata(body, extra.address.raw);
            self.add_metadata(extra.address_expression.raw);
        }
    }

    /// Numbers the shared part of metadata that may hold values of the function.
    #[inline]
    fn add_local_metadata(&mut self, body: FunctionRef<'_>, raw: Ref) {
        if raw.is(RefKind::Wrapped) {
            body.arg_list(ArgList { raw, tag: body.tags().body }).for_each(|value| self.add_metadata(value.raw));
        } else {
            self.add_metadata(raw);
        }
    }
}

//! What all globals must obey, and variables, aliases, ifuncs and comdats in particular.

use super::checker::{Checked, Checker, Mark, Marks};
use super::lookup::{self, PassedTypes, Through};
use super::memo::Memos;
use super::metadata::Locations;
use super::{Rule, attributes, metadata};
use crate::ir::storage::HashSet;
use crate::ir::{
    Attachment, AttachmentKind, Constant, DllStorage, Global, GlobalData, GlobalKind, Linkage, Module, ObjectFormat,
    Tables, TargetProperties, Type, TypeKind, Value, VariableData, Visibility, ensure, invalid,
};

/// The variables that the linker and the loader read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SpecialList {
    Structors,
    Used,
}

pub(super) fn special_list(name: &[u8]) -> Option<SpecialList> {
    match name {
        b"llvm.global_ctors" | b"llvm.global_dtors" => Some(SpecialList::Structors),
        b"llvm.used" | b"llvm.compiler.used" => Some(SpecialList::Used),
        _ => None,
    }
}

impl Checker<'_> {
    /// Checks what every kind of global has, and says whether its own rules can safely follow.
    pub(super) fn global_header(&mut self, global: Global) -> bool {
        let module = self.module;
        self.enter(Some(global));
        if self.address(global).is_none() {
            return false;
        }
        let data = module.global(global);
        self.note(Rule::Global, check_linkage(module, global, data).and(data.check_fields()));
        let mut live = true;
        for operand in data.operands() {
            live &= self.constant(operand);
        }
        let mut previous = None;
        for &attachment in module.attachments(data.attachments) {
            // Of these LLVM looks only at the first.
            let is_single = matches!(attachment.kind, AttachmentKind::ASSOCIATED | AttachmentKind::ABSOLUTE_SYMBOL);
            if previous.replace(attachment.kind) == Some(attachment.kind) && is_single {
                continue;
            }
            let outcome = check_attachment(module, &self.memos, &mut self.nodes, global, attachment);
            self.note_node(Rule::Metadata, attachment.node, outcome);
        }
        live
    }

    /// Checks every global that is not a function.
    pub(super) fn data_globals(&mut self) {
        let module = self.module;
        let mut storable = PassedTypes::default();
        let mut aliases = Vec::new();
        for global in module.globals() {
            let data = module.global(global);
            if data.as_function().is_some() || !self.global_header(global) {
                continue;
            }
            if data.as_variable().is_none() && data.value_type.is_void() {
                self.fault(Rule::Type, None, "an alias or ifunc cannot have type void");
            }
            match data.kind {
                GlobalKind::Variable(variable) => {
                    self.note(Rule::Type, check_variable_type(module, data, variable, &mut storable));
                    self.note(Rule::Global, check_variable(module, &self.memos, global, variable));
                    self.note(Rule::Attribute, attributes::check_form(module, variable.attributes));
                    self.variable_debug_info(data.attachments);
                    let attached = module.attachments(data.attachments).iter();
                    self.found.unverified.extend(attached.map(|attachment| (global, None, attachment.node)));
                }
                GlobalKind::Alias(aliasee) => {
                    let outcome = check_alias(module, &self.memos, &mut self.constants, global, aliasee);
                    self.note(Rule::Global, outcome);
                    aliases.push(global);
                }
                GlobalKind::IFunc(resolver) => {
                    self.note(Rule::Global, check_ifunc(module, &self.memos, global, resolver));
                    for attachment in module.attachments(data.attachments) {
                        self.walk(attachment.node, Locations::Forbidden);
                    }
                }
                GlobalKind::Function(_) => {}
            }
        }
        self.alias_cycles(&aliases);
        self.comdats();
    }

    fn alias_cycles(&mut self, aliases: &[Global]) {
        let module = self.module;
        let (mut entered, mut left) = (HashSet::default(), HashSet::default());
        for &alias in aliases {
            let mut path = vec![(Value::from(alias), 0)];
            while let Some((value, next)) = path.pop() {
                if next == 0 && !entered.insert(value) {
                    if !left.contains(&value) {
                        self.enter(Some(alias));
                        self.fault(Rule::Global, None, "aliases form a cycle");
                    }
                    continue;
                }
                let part = match lookup::global(module, value).map(|(_, data)| data.kind) {
                    Some(GlobalKind::Alias(aliasee)) => Some(aliasee).filter(|_| next == 0),
                    _ => module.constant_operands(value).get(next).copied(),
                };
                match part {
                    Some(part) => path.extend([(value, next + 1), (part, 0)]),
                    None => drop(left.insert(value)),
                }
            }
        }
    }

    fn comdats(&mut self) {
        let module = self.module;
        if module.comdats().len() == 0 || module.target().object_format != ObjectFormat::Coff {
            return;
        }
        for key in module.comdats().filter_map(|comdat| module.global_named(module.comdat(comdat).name)) {
            if module.global(key).linkage == Linkage::Private {
                self.enter(Some(key));
                self.fault(Rule::Global, None, "in COFF, the global that a comdat is named after cannot be private");
            }
        }
    }
}

fn check_linkage(tables: &Tables, global: Global, data: &GlobalData) -> Checked {
    let linkage = data.linkage;
    let is_declaration = tables.is_declaration(global);
    let external = matches!(linkage, Linkage::External | Linkage::ExternWeak);
    ensure!(!is_declaration || external, "a declaration cannot have {linkage} linkage");
    ensure!(is_declaration || linkage != Linkage::ExternWeak, "a definition cannot have {linkage} linkage");
    let is_array = data.as_variable().is_some() && data.value_type.is_array();
    ensure!(linkage != Linkage::Appending || is_array, "only a variable of array type can have appending linkage");
    let elsewhere = lookup::is_declaration_for_linker(tables, global);
    ensure!(!elsewhere || data.comdat.is_none(), "a global that is defined elsewhere cannot be in a comdat");
    if linkage.is_local() {
        ensure!(
            data.visibility == Visibility::Default,
            "a global with {linkage} linkage cannot be {}",
            data.visibility
        );
        ensure!(data.dll_storage.is_none(), "a global with {linkage} linkage cannot have a DLL storage class");
    }
    match data.dll_storage {
        Some(DllStorage::Export) => ensure!(data.visibility != Visibility::Hidden, "dllexport cannot be hidden"),
        Some(DllStorage::Import) => {
            ensure!(data.visibility == Visibility::Default, "dllimport cannot be {}", data.visibility);
            ensure!(!data.dso_local, "dllimport cannot be dso_local");
            ensure!(elsewhere, "dllimport needs a declaration or available_externally linkage");
        }
        None => {}
    }
    Ok(())
}

fn check_attachment(
    tables: &Tables,
    memos: &Memos,
    nodes: &mut Marks,
    global: Global,
    Attachment { kind, node }: Attachment,
) -> Checked {
    let node = tables.node(node);
    if kind == AttachmentKind::ABSOLUTE_SYMBOL {
        let ty = tables.pointer_int_type(tables.global(global).address_space);
        return metadata::check_absolute_symbol(tables, nodes, node, ty);
    }
    if kind != AttachmentKind::ASSOCIATED && kind != AttachmentKind::IMPLICIT_REF {
        return metadata::check_kind_has_name(tables, kind);
    }
    let name = tables.attachment_kind_name(kind).escape_ascii();
    ensure!(kind == AttachmentKind::ASSOCIATED || !tables.is_declaration(global), "a declaration cannot have !{name}");
    let is_pointer = |&value: &Value| value.as_global().is_some() || tables.type_of(value).is_pointer();
    let target = node.field(0).as_value().filter(|_| node.len() == 1).filter(is_pointer);
    let target = target.ok_or_else(|| invalid!("!{name} must hold exactly one pointer"))?;
    let base = Through::CastsAndAliases.constant(tables, memos, target);
    ensure!(base != global.into(), "!{name} cannot name its own global");
    Ok(())
}

fn check_variable_type(
    tables: &Tables,
    data: &GlobalData,
    variable: VariableData,
    storable: &mut PassedTypes,
) -> Checked {
    let ty = data.value_type;
    let shown = |ty| tables.show_type(ty);
    if let Some(found) = variable.initializer.map(|initializer| tables.type_of(initializer)) {
        ensure!(found == ty, "the initialiser has type {}, expected {}", shown(found), shown(ty));
        ensure!(tables.is_sized(ty), "a variable with an initialiser needs a sized type, not {}", shown(ty));
    }
    let fits = |part| match tables.type_kind(part) {
        TypeKind::Vector(_, lanes) => !lanes.scalable,
        TypeKind::Target(target) => target.properties().contains(TargetProperties::GLOBAL),
        _ => true,
    };
    let has_values = ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
    ensure!(has_values && storable.all(tables, ty, fits), "a global variable cannot hold {}", shown(ty));
    Ok(())
}

fn check_variable(tables: &Tables, memos: &Memos, global: Global, variable: VariableData) -> Checked {
    let data = tables.global(global);
    if let (Linkage::Common, Some(initializer)) = (data.linkage, variable.initializer) {
        ensure!(tables.is_zero(initializer), "a common variable must start as zero");
        ensure!(!variable.constant, "a common variable cannot be constant");
        ensure!(data.comdat.is_none(), "a common variable cannot be in a comdat");
    }
    let Some(list) = special_list(tables.global_name(global)) else { return Ok(()) };
    ensure!(variable.initializer.is_none() || data.linkage == Linkage::Appending, "it needs appending linkage");
    let TypeKind::Array(element, _) = tables.type_kind(data.value_type) else { return Ok(()) };
    if list == SpecialList::Structors {
        let code = Type::pointer(tables.data_layout().program_space());
        let fits =
            matches!(tables.member_types(element), &[Type::I32, function, key] if function == code && key.is_pointer());
        ensure!(element.is_struct() && fits, "its elements must be {{ i32, {}, ptr }}", tables.show_type(code));
        return Ok(());
    }
    ensure!(element.is_pointer(), "its elements must be pointers");
    let Some(initializer) = variable.initializer else { return Ok(()) };
    let Some(Constant::Aggregate(members)) = tables.constant(initializer) else {
        return Err(invalid!("its initialiser must list globals"));
    };
    for (index, &member) in members.iter().enumerate() {
        let member = lookup::global(tables, Through::Casts.constant(tables, memos, member));
        let member = member.filter(|(_, data)| !matches!(data.kind, GlobalKind::IFunc(_)));
        let (member, _) = member.ok_or_else(|| invalid!("element {index} is not a variable, function or alias"))?;
        ensure!(!tables.global_name(member).is_empty(), "element {index} has no name");
    }
    Ok(())
}

fn can_name_a_definition(linkage: Linkage) -> bool {
    !matches!(linkage, Linkage::Appending | Linkage::ExternWeak | Linkage::Common | Linkage::AvailableExternally)
}

fn check_alias(module: &Module, memos: &Memos, constants: &mut Marks, alias: Global, aliasee: Value) -> Checked {
    let linkage = module.global(alias).linkage;
    let borrowed = linkage == Linkage::AvailableExternally;
    ensure!(borrowed || can_name_a_definition(linkage), "an alias cannot have {linkage} linkage");
    let (found, expected) = (module.type_of(aliasee), module.type_of(alias));
    ensure!(
        found == expected,
        "the aliasee has type {}, expected {}",
        module.show_type(found),
        module.show_type(expected)
    );
    let is_address = matches!(module.constant(aliasee), Some(Constant::Global(_) | Constant::Expr(_)));
    ensure!(is_address, "the aliasee must be a global or a constant expression");
    let target = lookup::global(module, aliasee).map(|(_, data)| data);
    if let Some(data @ GlobalData { kind: GlobalKind::Alias(_), .. }) = target {
        ensure!(!memos.is_interposable(module, data), "the aliasee is an alias that the linker may replace");
    }
    if borrowed {
        let alike = target.is_some_and(|data| data.linkage == linkage);
        ensure!(alike, "an available_externally alias must name an available_externally global");
        return Ok(());
    }
    check_defined(module, constants, aliasee)
}

/// For an aliasee or a part of one. Constants nest no deeper than `limits::NESTING`.
fn check_defined(tables: &Tables, constants: &mut Marks, value: Value) -> Checked {
    if let Some(global) = value.as_global() {
        let name = tables.global_name(global).escape_ascii();
        ensure!(!lookup::is_declaration_for_linker(tables, global), "the aliasee @{name} is not defined here");
    }
    match tables.constant_operands(value) {
        [] => Ok(()),
        parts => constants.once(value.raw.index(), Mark::DEFINED, |constants| {
            parts.iter().try_for_each(|&part| check_defined(tables, constants, part))
        }),
    }
}

fn check_ifunc(tables: &Tables, memos: &Memos, ifunc: Global, resolver: Value) -> Checked {
    let data = tables.global(ifunc);
    ensure!(can_name_a_definition(data.linkage), "an ifunc cannot have {} linkage", data.linkage);
    let has = |kind| tables.find_attachment(data.attachments, kind).is_some();
    ensure!(!has(AttachmentKind::DBG) && !has(AttachmentKind::PROF), "an ifunc cannot have !dbg or !prof");
    let function = lookup::function(tables, Through::CastsAndAliases.constant(tables, memos, resolver));
    let function = function.ok_or_else(|| invalid!("the resolver must be a function"))?;
    ensure!(!lookup::is_declaration_for_linker(tables, function.into()), "the resolver is not defined here");
    ensure!(
        tables.signature(tables.global(function).value_type).result.is_pointer(),
        "the resolver must return a pointer"
    );
    ensure!(tables.type_of(resolver) == tables.type_of(ifunc), "the resolver must be in the ifunc's address space");
    Ok(())
}

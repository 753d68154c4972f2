//! What stands at the top level of a module, apart from bodies and metadata nodes.

use super::writer::{Writer, keywords};
use crate::ir::spelling::{write_address_space, write_name, write_quoted};
use crate::ir::{
    AddressSpace, AttrPlace, CallingConvention, Constant, FunctionData, FunctionRef, FunctionType, Global, GlobalData,
    GlobalKind, Linkage, Module, Sanitizers, ThreadLocal, TypeKind, Value, VariableData, Visibility,
};

impl Writer<'_> {
    /// Writes all that comes before the globals.
    pub fn preamble(&mut self, module: &Module) {
        // Either of these would end the comment, and the rest of the name would be read as IR.
        if !module.name().is_empty() && memchr::memchr2(b'\n', b'\r', module.name()).is_none() {
            self.out.text("; ModuleID = '");
            self.out.bytes(module.name());
            self.out.text("'\n");
        }
        let settings = [
            ("source_filename = ", module.source_filename()),
            ("target datalayout = ", module.data_layout().as_str().as_bytes()),
            ("target triple = ", module.triple()),
        ];
        for (lead, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.quoted_line(lead, value);
        }
        if let Some(lines) = module.assembly().strip_suffix(b"\n") {
            self.out.push(b'\n');
            lines.split(|&byte| byte == b'\n').for_each(|line| self.quoted_line("module asm ", line));
        }
        self.struct_definitions();
        self.comdats();
    }

    fn quoted_line(&mut self, lead: &str, value: &[u8]) {
        self.out.text(lead);
        write_quoted(&mut self.out, value);
        self.out.push(b'\n');
    }

    fn struct_definitions(&mut self) {
        let numbering = self.numbering;
        self.out.text_if(!numbering.structs.is_empty(), "\n");
        for &ty in &numbering.structs {
            let TypeKind::Struct(body) = self.tables.type_kind(ty) else { continue };
            self.ty(ty);
            self.out.text(" = type ");
            self.tables.write_struct_body(&mut self.out, body, &|ty| numbering.unnamed_struct(ty));
            self.out.push(b'\n');
        }
    }

    fn comdats(&mut self) {
        let tables = self.tables;
        let mut written = vec![false; tables.comdats().len()];
        let members = tables.functions().map(Global::from).chain(tables.variables());
        for comdat in members.filter_map(|global| tables.global(global).comdat) {
            let data = tables.comdat(comdat);
            if !std::mem::replace(&mut written[comdat.id as usize], true) {
                self.out.text("\n$");
                write_name(&mut self.out, tables.bytes(data.name));
                self.out.text(" = comdat ");
                self.out.text(data.kind.keyword());
                self.out.push(b'\n');
            }
        }
    }

    /// Writes a variable, an alias or an ifunc, or a function up to its body, without the newline.
    pub fn global(&mut self, global: Global, body: Option<FunctionRef<'_>>) {
        let data = self.tables.global(global);
        match &data.kind {
            GlobalKind::Function(function) => self.function_head(global, data, function, body),
            GlobalKind::Variable(variable) => self.variable(global, data, variable),
            GlobalKind::Alias(target) => self.indirect_symbol(global, data, " alias ", *target),
            GlobalKind::IFunc(resolver) => self.indirect_symbol(global, data, " ifunc ", *resolver),
        }
    }

    fn linkage(&mut self, data: &GlobalData) {
        if data.linkage != Linkage::External {
            self.out.word(data.linkage.keyword());
        }
        self.out.text_if(data.dso_local && !data.implies_dso_local(), " dso_local");
        if data.visibility != Visibility::Default {
            self.out.word(data.visibility.keyword());
        }
        if let Some(storage) = data.dll_storage {
            self.out.word(storage.keyword());
        }
    }

    fn thread_local_and_address(&mut self, data: &GlobalData) {
        self.out.text_if(data.thread_local.is_some(), " thread_local");
        if let Some(model) = data.thread_local.filter(|&model| model != ThreadLocal::GeneralDynamic) {
            self.out.push(b'(');
            self.out.text(model.keyword());
            self.out.push(b')');
        }
        if let Some(unnamed) = data.unnamed_addr {
            self.out.word(unnamed.keyword());
        }
    }

    fn comdat_and_align(&mut self, global: Global, data: &GlobalData, separator: &str) {
        if let Some(comdat) = data.comdat {
            self.out.text(separator);
            self.out.text("comdat");
            let name = self.tables.bytes(self.tables.comdat(comdat).name);
            if name != self.tables.global_name(global) {
                self.out.text("($");
                write_name(&mut self.out, name);
                self.out.push(b')');
            }
        }
        if let Some(align) = data.align {
            self.out.text(separator);
            self.out.text("align ");
            self.out.number(align.bytes());
        }
    }

    fn variable(&mut self, global: Global, data: &GlobalData, variable: &VariableData) {
        self.global_name(global);
        self.out.text(" =");
        self.out.text_if(variable.initializer.is_none() && data.linkage == Linkage::External, " external");
        self.linkage(data);
        self.thread_local_and_address(data);
        if data.address_space != AddressSpace::DEFAULT {
            write_address_space(&mut self.out, data.address_space);
        }
        self.out.text_if(variable.externally_initialized, " externally_initialized");
        self.out.text(if variable.constant { " constant " } else { " global " });
        self.ty(data.value_type);
        if let Some(initializer) = variable.initializer {
            self.out.push(b' ');
            self.value(initializer.raw);
        }
        self.optional_string(", section ", data.section);
        self.optional_string(", partition ", data.partition);
        if let Some(model) = variable.code_model {
            self.out.text(", code_model ");
            write_quoted(&mut self.out, model.keyword().as_bytes());
        }
        keywords(Sanitizers::KEYWORDS, variable.sanitizers, |word| {
            self.out.push(b',');
            self.out.word(word);
        });
        self.comdat_and_align(global, data, ", ");
        self.attachments(data.attachments, ", !");
        self.group_number(variable.attributes);
    }

    fn indirect_symbol(&mut self, global: Global, data: &GlobalData, keyword: &str, target: Value) {
        self.global_name(global);
        self.out.text(" =");
        self.linkage(data);
        if matches!(data.kind, GlobalKind::Alias(_)) {
            self.thread_local_and_address(data);
        }
        self.out.text(keyword);
        self.ty(data.value_type);
        self.out.text(", ");
        match self.tables.constant(target) {
            Some(Constant::Expr(_)) => self.value(target.raw),
            _ => self.typed(target.raw),
        }
        self.optional_string(", partition ", data.partition);
        self.attachments(data.attachments, ", !");
    }

    /// Writes a space and the convention, unless it is C's.
    #[inline]
    pub fn convention(&mut self, convention: CallingConvention) {
        if convention == CallingConvention::C {
            return;
        }
        self.out.word(convention.keyword().unwrap_or("cc"));
        if convention.keyword().is_none() {
            self.out.number(convention.code());
        }
        // LLVM puts a stray space behind these two.
        self.out.text_if(matches!(convention, CallingConvention::AVR_INTR | CallingConvention::AVR_SIGNAL), " ");
    }

    /// Writes the address space of a function or callee, unless a reader would assume it.
    #[inline]
    pub fn code_address_space(&mut self, space: AddressSpace) {
        if space != AddressSpace::DEFAULT || self.tables.data_layout().program_space() != AddressSpace::DEFAULT {
            write_address_space(&mut self.out, space);
        }
    }

    fn function_head(&mut self, global: Global, data: &GlobalData, own: &FunctionData, body: Option<FunctionRef<'_>>) {
        let tables = self.tables;
        let attributes = |place| tables.attrs_at(own.attributes, place);
        let is_declaration = tables.is_declaration(global);
        let signature = match tables.type_kind(data.value_type) {
            TypeKind::Function(signature) => signature,
            _ => FunctionType { result: data.value_type, params: &[], variadic: false },
        };
        if is_declaration {
            self.out.text("declare");
            self.attachments(data.attachments, " !");
        } else {
            self.out.text("define");
        }
        self.linkage(data);
        self.convention(own.convention);
        self.attributes(attributes(AttrPlace::Return));
        self.out.push(b' ');
        self.ty(signature.result);
        self.out.push(b' ');
        self.global_name(global);
        self.out.push(b'(');
        match body {
            Some(body) => self.list(body.args().enumerate(), |this, (position, arg)| {
                this.typed_with(arg.raw, |this| this.attributes(attributes(AttrPlace::Param(position))));
            }),
            None => self.list(signature.params.iter().enumerate(), |this, (position, &ty)| {
                this.ty(ty);
                this.attributes(attributes(AttrPlace::Param(position)));
            }),
        }
        self.out.text_if(signature.variadic, if signature.params.is_empty() { "..." } else { ", ..." });
        self.out.push(b')');
        if let Some(unnamed) = data.unnamed_addr {
            self.out.word(unnamed.keyword());
        }
        self.code_address_space(data.address_space);
        self.group_number(attributes(AttrPlace::Function));
        self.optional_string(" section ", data.section);
        self.optional_string(" partition ", data.partition);
        self.comdat_and_align(global, data, " ");
        self.optional_string(" gc ", own.gc);
        for (lead, value) in
            [(" prefix ", own.prefix), (" prologue ", own.prologue), (" personality ", own.personality)]
        {
            if let Some(value) = value {
                self.out.text(lead);
                self.typed(value.raw);
            }
        }
        if !is_declaration {
            self.attachments(data.attachments, " !");
        }
    }
}

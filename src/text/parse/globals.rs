//! Variables, aliases and ifuncs, and what functions share with them.

use smallvec::SmallVec;

use super::attributes::{GroupNumbers, GroupUser};
use super::{Name, Parsed, Parser};
use crate::ir::{
    AddressSpace, Attachment, CodeModel, Comdat, DllStorage, GlobalData, GlobalKind, Linkage, Sanitizers, ThreadLocal,
    Type, UnnamedAddr, Value, Visibility,
};

pub(super) type AttachmentList = SmallVec<[Attachment; 4]>;

impl Parser<'_> {
    /// Reads linkage, preemption, visibility and DLL storage into `data`. Returns whether a linkage was given.
    pub(super) fn linkage(&mut self, data: &mut GlobalData) -> Parsed<bool> {
        let at = self.scan.at();
        let linkage = self.scan.eat_keyword(Linkage::from_keyword);
        data.linkage = linkage.unwrap_or_default();
        data.dso_local = !self.scan.eat_word("dso_preemptable") && self.scan.eat_word("dso_local");
        data.visibility = self.scan.eat_keyword(Visibility::from_keyword).unwrap_or_default();
        data.dll_storage = self.scan.eat_keyword(DllStorage::from_keyword);
        require!(!data.dso_local || data.dll_storage != Some(DllStorage::Import), at, "dllimport cannot be dso_local");
        if data.linkage.is_local() {
            let GlobalData { linkage, visibility, .. } = *data;
            require!(visibility == Visibility::Default, at, "what is {linkage} cannot be {visibility}");
            require!(data.dll_storage.is_none(), at, "what is {linkage} cannot be dllimport or dllexport");
        }
        Ok(linkage.is_some())
    }

    fn thread_local(&mut self) -> Parsed<Option<ThreadLocal>> {
        if !self.scan.eat_word("thread_local") {
            return Ok(None);
        }
        if self.scan.peek() != b'(' {
            return Ok(Some(ThreadLocal::GeneralDynamic));
        }
        let model = |word: &[u8]| ThreadLocal::from_keyword(word).filter(|&it| it != ThreadLocal::GeneralDynamic);
        self.parenthesised(|parser| parser.scan.keyword("`localdynamic`, `initialexec` or `localexec`", model))
            .map(Some)
    }

    /// Reads `comdat` or `comdat($name)`, if that is next.
    pub(super) fn comdat_of(&mut self, owner: Name) -> Parsed<Option<Comdat>> {
        let at = self.scan.at();
        if !self.scan.eat_word("comdat") {
            return Ok(None);
        }
        let name = if self.scan.peek() == b'(' {
            self.parenthesised(|parser| parser.name_with(b'$', "the name of a comdat"))?
        } else {
            owner
        };
        let Name::Named(name) = name else { return Err(fault!(self.scan.at(), "a comdat needs a name")) };
        let name = SmallVec::<[u8; 256]>::from_slice(self.module.bytes(name));
        Ok(Some(self.comdat_named(&name, at)))
    }

    /// `@name = ...`
    pub(super) fn global_definition(&mut self) -> Parsed {
        let at = self.scan.at();
        let name = self.new_global_name()?;
        self.scan.expect(b'=')?;
        let mut data = GlobalData::variable(Type::VOID, None);
        let is_declaration =
            self.linkage(&mut data)? && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        data.thread_local = self.thread_local()?;
        data.unnamed_addr = self.scan.eat_keyword(UnnamedAddr::from_keyword);
        if self.scan.eat_word("alias") {
            let lasts = !matches!(data.linkage, Linkage::Appending | Linkage::ExternWeak | Linkage::Common);
            require!(lasts, at, "an alias cannot be {}", data.linkage);
            data.kind = GlobalKind::Alias(self.indirect_target(&mut data)?);
        } else if self.scan.eat_word("ifunc") {
            data.kind = GlobalKind::IFunc(self.indirect_target(&mut data)?);
        } else {
            self.variable(&mut data, is_declaration)?;
        }
        let mut attachments = AttachmentList::new();
        while self.scan.eat(b',') {
            if self.scan.sees_metadata_name() && !matches!(data.kind, GlobalKind::Alias(_)) {
                attachments.push(self.attachment()?);
            } else if self.scan.eat_word("partition") {
                data.partition = self.string()?;
            } else {
                self.variable_property(name, &mut data)?;
            }
        }
        data.attachments = self.module.attachment_list(&attachments);
        let mut groups = GroupNumbers::new();
        if let Some(variable) = data.as_variable_mut() {
            variable.attributes = self.function_attributes(&mut groups)?;
        }
        let global = self.define_global(name, data, at)?;
        self.attributes.note_user(GroupUser::Global(global), &groups);
        Ok(())
    }

    /// Reads the type of an alias or ifunc into `data`, and returns the aliasee or resolver.
    fn indirect_target(&mut self, data: &mut GlobalData) -> Parsed<Value> {
        data.value_type = self.ty()?;
        self.scan.expect(b',')?;
        let at = self.scan.at();
        let target = match self.scan.peek_word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => self.constant_expression()?,
            _ => self.typed_constant()?,
        };
        let space = self.module.type_of(target).address_space();
        data.address_space = space.ok_or_else(|| fault!(at, "an alias or ifunc needs a pointer"))?;
        Ok(target)
    }

    fn variable(&mut self, data: &mut GlobalData, is_declaration: bool) -> Parsed {
        data.address_space = self.address_space_or(AddressSpace::DEFAULT)?;
        let externally_initialized = self.scan.eat_word("externally_initialized");
        let constant =
            self.scan.one_of("`global`, `constant`, `alias` or `ifunc`", &[(true, "constant"), (false, "global")])?;
        let at = self.scan.at();
        let ty = self.ty()?;
        let storable = !ty.is_function() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
        require!(storable, at, "a variable cannot have type {}", self.module.show_type(ty));
        data.value_type = ty;
        let variable = data.as_variable_mut().expect("every global begins as a variable");
        variable.initializer = (!is_declaration).then(|| self.constant(ty)).transpose()?;
        (variable.constant, variable.externally_initialized) = (constant, externally_initialized);
        Ok(())
    }

    fn variable_property(&mut self, name: Name, data: &mut GlobalData) -> Parsed {
        let GlobalKind::Variable(variable) = &mut data.kind else { return Err(self.scan.expected("`partition`")) };
        if self.scan.eat_word("align") {
            data.align = Some(self.alignment()?);
        } else if self.scan.eat_word("section") {
            data.section = self.string()?;
        } else if self.scan.eat_word("code_model") {
            let before = self.scan;
            let model = CodeModel::from_keyword(&self.scan.string()?);
            variable.code_model = Some(model.ok_or_else(|| before.expected("a code model such as \"small\""))?);
        } else if let Some(sanitizer) = self.scan.eat_keyword(Sanitizers::from_keyword) {
            variable.sanitizers |= sanitizer;
        } else {
            let comdat = self.comdat_of(name)?;
            data.comdat = Some(comdat.ok_or_else(|| self.scan.expected("a property of a variable such as `align`"))?);
        }
        Ok(())
    }
}

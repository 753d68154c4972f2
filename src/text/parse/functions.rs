//! Function headers and bodies.

use smallvec::SmallVec;

use super::attributes::{GroupNumbers, GroupUser};
use super::error::Locate;
use super::globals::AttachmentList;
use super::numbered::Counter;
use super::scan::Label;
use super::types::Types;
use super::{Name, Parsed, Parser};
use crate::ir::body::BodySize;
use crate::ir::storage::HashSet;
use crate::ir::{
    Attachments, AttrKind, AttrPlaces, AttrSet, BodyState, CallingConvention, Function, FunctionType, GlobalData,
    GlobalKind, Linkage, Str, Type, UnnamedAddr, Value,
};

/// The name of each parameter, and where it stands.
type ParamNames = SmallVec<[(Option<Name>, usize); 8]>;

/// Few bodies outgrow this. The same memory then serves one after the other, and each is copied only once, to fit.
const AMPLE_ROOM: BodySize = BodySize { insts: 1024, blocks: 256, pool: 1024 };
/// With less input left, that is more room than it is worth.
const LONG_INPUT: usize = 1 << 16;

impl Parser<'_> {
    pub(super) fn function_declaration(&mut self) -> Parsed {
        let attachments = self.function_attachments()?;
        let (function, params) = self.function_header(false)?;
        self.module.global_mut(function).attachments = attachments;
        // A declaration does not keep these names, but they must be in order.
        let (mut counter, mut seen) = (Counter::default(), HashSet::default());
        for (name, at) in params {
            match name {
                None | Some(Name::Named(Str::EMPTY)) => drop(counter.take(None, at)?),
                Some(Name::Numbered(number)) => drop(counter.take(Some(number), at)?),
                Some(name) => require!(seen.insert(name), at, "{} is defined twice", self.show('%', name)),
            }
        }
        Ok(())
    }

    pub(super) fn function_definition(&mut self) -> Parsed {
        let (function, params) = self.function_header(true)?;
        self.module.global_mut(function).attachments = self.function_attachments()?;
        if self.module.body_state(function) == BodyState::Declaration {
            if self.scan.rest().len() > LONG_INPUT {
                self.module.add_body_with_room(function, AMPLE_ROOM);
            } else {
                self.module.add_body(function);
            }
        } else {
            self.module.body_mut(function).adopt_signature();
        }
        self.begin_locals(function, &params)?;
        self.scan.expect(b'{')?;
        let is_past_blocks = |parser: &Self| {
            parser.scan.peek() == b'}' || (parser.scan.sees_word("uselistorder") && !parser.scan.sees_label())
        };
        require!(!is_past_blocks(self), self.scan.at(), "a function's body needs at least one block");
        while !is_past_blocks(self) {
            self.block()?;
        }
        while !self.scan.eat(b'}') {
            let at = self.scan.at();
            if !self.scan.eat_word("uselistorder") {
                return Err(self.scan.expected("`uselistorder` or `}`"));
            }
            self.use_list_order(at)?;
        }
        self.body().shrink_to_fit();
        self.end_locals()
    }

    fn block(&mut self) -> Parsed {
        let at = self.scan.at();
        let name = match self.eat_short_label() {
            Some(name) => Some(Name::Named(name)),

            None => self.scan.label()?.map(|label| match label {
                Label::Named(name) => Name::Named(self.module.intern(name)),
                Label::Numbered(number) => Name::Numbered(number),
            }),
        };

        let block = self.define_block(name, at)?;
        while !self.instruction(block)? {
            self.check_tables_if_due()?;
        }
        Ok(())
    }

    fn function_attachments(&mut self) -> Parsed<Attachments> {
        let mut attachments = AttachmentList::new();
        while self.scan.sees_metadata_name() {
            attachments.push(self.attachment()?);
        }
        Ok(self.module.attachment_list(&attachments))
    }

    #[inline]
    pub(super) fn calling_convention(&mut self) -> Parsed<CallingConvention> {
        if self.scan.sees_plain_type() {
            return Ok(CallingConvention::C);
        }
        let (at, word) = (self.scan.at(), self.scan.peek_word());
        if let Some(convention) = CallingConvention::from_keyword(word) {
            self.scan.advance(word.len());
            return Ok(convention);
        }
        match word {
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.scan.advance(2);
                let convention = CallingConvention::from_code(self.scan.u64()?);
                convention.ok_or_else(|| fault!(at, "a calling convention's number can be at most 1023"))
            }
            b"riscv_vls_cc" => {
                self.scan.advance(word.len());
                let bits = self.parenthesised(|parser| parser.scan.u32())?;
                let convention = CallingConvention::from_keyword(format!("riscv_vls_cc({bits})").as_bytes());
                convention.ok_or_else(|| fault!(at, "riscv_vls_cc needs a power of two from 32 to 65536"))
            }
            _ => Ok(CallingConvention::C),
        }
    }

    fn function_header(&mut self, has_body: bool) -> Parsed<(Function, ParamNames)> {
        let start = self.scan.at();
        let mut data = GlobalData::function(Type::VOID);
        self.linkage(&mut data)?;
        let suits = match data.linkage {
            Linkage::External => true,
            Linkage::ExternWeak => !has_body,
            Linkage::Appending | Linkage::Common => false,
            _ => has_body,
        };
        let what = if has_body { "definition" } else { "declaration" };
        require!(suits, start, "a function {what} cannot be {}", data.linkage);
        let convention = self.calling_convention()?;
        let result_attributes = self.value_attributes(AttrPlaces::RETURN)?;
        let result = self.type_or_void()?;
        let at = self.scan.at();
        let name = self.new_global_name()?;

        let (mut types, mut sets, mut names) = (Types::new(), SmallVec::<[AttrSet; 16]>::new(), ParamNames::new());
        let variadic = self.parameter_list(|parser| {
            let at = parser.scan.at();
            types.push(parser.value_type()?);
            sets.push(parser.value_attributes(AttrPlaces::PARAM)?);
            names.push(((parser.scan.peek() == b'%').then(|| parser.name()).transpose()?, at));
            Ok(())
        })?;
        data.value_type = self.module.try_function_type(FunctionType { params: &types, result, variadic }).at(at)?;
        let returns_in_memory = sets.first().is_some_and(|&set| self.module.has_attr(set, AttrKind::StructRet));
        require!(!returns_in_memory || result.is_void(), start, "a function with an `sret` parameter must return void");

        data.unnamed_addr = self.scan.eat_keyword(UnnamedAddr::from_keyword);
        data.address_space = self.address_space_or(self.module.data_layout().program_space())?;
        let (attributes_at, mut groups) = (self.scan.at(), GroupNumbers::new());
        let attributes = self.function_attributes(&mut groups)?;
        let is_builtin = self.module.has_attr(attributes, AttrKind::Builtin);
        require!(!is_builtin, attributes_at, "`builtin` is an attribute of calls, not of functions");
        data.section = self.string_after("section")?;
        data.partition = self.string_after("partition")?;
        data.comdat = self.comdat_of(name)?;
        data.align = self.scan.eat_word("align").then(|| self.alignment()).transpose()?;
        let GlobalKind::Function(function) = &mut data.kind else { unreachable!("it was made as a function") };
        function.convention = convention;
        function.attributes = self.module.attr_list(attributes, result_attributes, &sets);
        function.gc = self.string_after("gc")?;
        function.prefix = self.constant_after("prefix")?;
        function.prologue = self.constant_after("prologue")?;
        function.personality = self.constant_after("personality")?;

        let global = self.define_global(name, data, at)?;
        self.attributes.note_user(GroupUser::Global(global), &groups);
        Ok((Function::from_global(global), names))
    }

    #[inline]
    fn string_after(&mut self, keyword: &str) -> Parsed<Str> {
        if self.scan.eat_word(keyword) { self.string() } else { Ok(Str::EMPTY) }
    }

    #[inline]
    fn constant_after(&mut self, keyword: &str) -> Parsed<Option<Value>> {
        self.scan.eat_word(keyword).then(|| self.typed_constant()).transpose()
    }
}

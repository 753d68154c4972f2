//! `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use super::error::Locate;
use super::{Parsed, Parser};
use crate::ir::asm;
use crate::ir::storage::Column;
use crate::ir::{
    AddressSpace, AsmFlags, AttrPlaces, AttrSet, BundleShape, CallInfo, CallSite, CallingConvention, Constant,
    FunctionType, InlineAsm, Intrinsic, Op, TailCall, Type, Value,
};

#[derive(Default)]
pub(super) struct Calls {
    /// The attributes of the call being read, of its result, and of each argument.
    sets: Vec<AttrSet>,
    /// By `Global::index`: how each was last called.
    last_sites: Column<Option<CallSite>>,
    bundles: Vec<BundleShape>,
    pub debug_form: Option<DebugForm>,
}

/// How a module says where variables are. It cannot mix the two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DebugForm {
    Records,
    Intrinsics,
}

/// Inline assembly, which gets its type from the arguments that follow it.
struct UntypedAsm<'s> {
    flags: AsmFlags,
    text: Cow<'s, [u8]>,
    constraints: Cow<'s, [u8]>,
}

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn note_debug_form(&mut self, form: DebugForm, at: usize) -> Parsed {
        let consistent = *self.calls.debug_form.get_or_insert(form) == form;
        require!(consistent, at, "a module cannot have both debug records and calls of llvm.dbg intrinsics");
        Ok(())
    }

    #[inline(always)]
    pub(super) fn call(&mut self, tail: Option<TailCall>) -> Parsed<Op> {
        let at = self.scan.at();
        self.draft.flags = self.fast_math_flags();
        let site = self.call_site(self.module.data_layout().program_space(), tail)?;
        if let Some(Intrinsic::DBG_DECLARE | Intrinsic::DBG_VALUE | Intrinsic::DBG_ASSIGN) =
            self.module.intrinsic_of(self.draft.values[0])
        {
            self.note_debug_form(DebugForm::Intrinsics, at)?;
        }
        Ok(Op::Call(site, tail))
    }

    pub(super) fn invoke(&mut self) -> Parsed<Op> {
        let site = self.call_site(self.module.data_layout().program_space(), None)?;
        self.scan.expect_word("to")?;
        self.target()?;
        self.scan.expect_word("unwind")?;
        self.target().map(|()| Op::Invoke(site))
    }

    pub(super) fn call_branch(&mut self) -> Parsed<Op> {
        let site = self.call_site(AddressSpace::DEFAULT, None)?;
        self.scan.expect_word("to")?;
        self.target()?;
        self.targets().map(|()| Op::CallBr(site))
    }

    /// Reads from the calling convention to the operand bundles.
    #[inline(never)]
    fn call_site(&mut self, default_space: AddressSpace, tail: Option<TailCall>) -> Parsed<CallSite> {
        let convention = self.calling_convention()?;
        let result_attributes = self.value_attributes(AttrPlaces::RETURN)?;
        let pointer = Type::pointer(self.address_space_or(default_space)?);
        let given = self.type_or_void()?;
        let at = self.scan.at();
        let mut assembly = None;
        let callee = if self.scan.peek() == b'@' {
            self.callee_global(pointer)?.into()
        } else if self.scan.eat_word("asm") {
            assembly = Some(self.untyped_asm()?);
            Value::NULL
        } else {
            self.value(pointer)?
        };
        self.draft.push(callee, pointer);
        self.arguments(tail)?;
        let mut groups = std::mem::take(&mut self.draft.groups);
        let attributes = self.function_attributes(&mut groups)?;
        self.draft.groups = groups;
        self.calls.sets[..2].copy_from_slice(&[attributes, result_attributes]);
        self.calls.bundles.clear();
        let arguments = 1..self.draft.types.len();
        if self.scan.peek() == b'[' {
            self.bundles()?;
        }
        let last = callee.as_global().and_then(|global| self.calls.last_sites.get(global.index()));
        if let Some(site) = last.filter(|&site| self.is_same_call(site, given, convention)) {
            return Ok(site);
        }
        let ty = match given.is_function() {
            true => given,
            false => self
                .module
                .try_function_type(FunctionType {
                    params: &self.draft.types[arguments],
                    result: given,
                    variadic: false,
                })
                .at(at)?,
        };
        if let Some(UntypedAsm { flags, text, constraints }) = assembly {
            asm::check_constraints(&self.module, &constraints, ty).at(at)?;
            let asm = Constant::InlineAsm(InlineAsm { ty, text: &text, constraints: &constraints, flags });
            self.draft.values[0] = self.module.try_constant(Type::PTR, asm).at(at)?;
        }
        let attributes = self.module.attr_list_by_position(&self.calls.sets);
        let site = self.module.call_site(CallInfo { ty, attributes, convention, bundles: &self.calls.bundles });
        if let Some(global) = callee.as_global() {
            self.calls.last_sites.set(global.index(), Some(site));
        }
        Ok(site)
    }

    /// Whether the call being read has this site. That saves interning its parts.
    #[inline]
    fn is_same_call(&self, site: CallSite, given: Type, convention: CallingConvention) -> bool {
        let info = self.module.call_info(site);
        let signature = FunctionType { result: given, params: &self.draft.types[1..], variadic: false };
        let sets = self.module.list_entry(info.attributes);
        (info.ty == given || self.module.signature(info.ty) == signature)
            && (info.convention == convention && info.bundles.is_empty() && self.calls.bundles.is_empty())
            && self.calls.sets.strip_prefix(sets).is_some_and(|rest| rest.iter().all(|&set| set == AttrSet::EMPTY))
    }

    #[inline]
    fn arguments(&mut self, tail: Option<TailCall>) -> Parsed {
        let at = self.scan.at();
        self.calls.sets.clear();
        self.calls.sets.extend([AttrSet::EMPTY; 2]);
        let forwards = self.parameter_list(|parser| {
            let ty = parser.ty()?;
            if ty == Type::METADATA {
                parser.calls.sets.push(AttrSet::EMPTY);
                return parser.metadata_operand();
            }
            let set = parser.value_attributes(AttrPlaces::PARAM)?;
            parser.calls.sets.push(set);
            parser.operand(ty)
        })?;
        let must_forward = tail == Some(TailCall::MustTail) && {
            let caller = self.body().view().id();
            self.module.signature(self.module.global(caller).value_type).variadic
        };
        require!(
            forwards == must_forward,
            at,
            "a musttail call in a variadic function ends in `...`, and no other does"
        );
        Ok(())
    }

    fn bundles(&mut self) -> Parsed {
        let at = self.scan.at();
        self.scan.expect(b'[')?;
        self.list(b']', |parser| {
            let (tag, first) = (parser.string()?, parser.draft.values.len());
            parser.scan.expect(b'(')?;
            parser.list(b')', Self::value_or_metadata_operand)?;
            parser.calls.bundles.push(BundleShape { tag, len: (parser.draft.values.len() - first) as u32 });
            Ok(())
        })?;
        require!(!self.calls.bundles.is_empty(), at, "a list of operand bundles cannot be empty");
        Ok(())
    }

    /// Reads a type and a value, or `metadata` and metadata, as the next operand.
    pub(super) fn value_or_metadata_operand(&mut self) -> Parsed {
        match self.ty()? {
            Type::METADATA => self.metadata_operand(),
            ty => self.operand(ty),
        }
    }

    fn untyped_asm(&mut self) -> Parsed<UntypedAsm<'s>> {
        const KEYWORDS: [(AsmFlags, &str); 4] = [
            (AsmFlags::SIDE_EFFECT, "sideeffect"),
            (AsmFlags::ALIGN_STACK, "alignstack"),
            (AsmFlags::INTEL_DIALECT, "inteldialect"),
            (AsmFlags::UNWIND, "unwind"),
        ];
        let flags = KEYWORDS.iter().filter(|(_, keyword)| self.scan.eat_word(keyword)).map(|&(flag, _)| flag).collect();
        let text = self.scan.string()?;
        self.scan.expect(b',')?;
        Ok(UntypedAsm { flags, text, constraints: self.scan.string()? })
    }
}

//! `call`, `invoke` and `callbr`.

mod assembly;
mod bundles;
mod musttail;

pub(super) use bundles::is_attached_call;
pub(super) use musttail::AbiAttributes;

use super::attributes::{self, Bearer, Kinds};
use super::checker::{Checked, Checker, Mark};
use super::lookup::{self, PassedTypes, Through};
use super::memo::Memos;
use super::{Rule, instructions};
use crate::ir::{
    Align, AttachmentKind, AttrKind, AttrKind::*, AttrList, AttrPlace, AttrSet, Attribute, Bundle, CallInfo, CallSite,
    CallingConvention, Constant, Function, FunctionRef, FunctionType, Global, InstRef, Intrinsic, Op, Operands, Tables,
    TailCall, Type, Value, ensure, invalid,
};

/// On a call or its callee, these ask something of an argument.
const ABOUT_ARGUMENTS: Kinds = Kinds::new(&[ImmArg, InAlloca, Preallocated, SwiftError]);
/// On a call, these ask something of the callee.
const ABOUT_CALLEE: Kinds = Kinds::new(&[JumpTable, Preallocated, Speculatable]);

/// A well-typed call, taken apart.
#[derive(Clone)]
pub(super) struct Call<'m> {
    pub body: FunctionRef<'m>,
    pub inst: InstRef<'m>,
    pub info: CallInfo<'m>,
    pub signature: FunctionType<'m>,
    pub args: Operands<'m>,
    /// The function that is named directly, whatever its type.
    pub callee: Option<Function>,
}

impl<'m> Call<'m> {
    /// `None` unless the instruction is a call with a callee.
    pub fn of(inst: InstRef<'m>) -> Option<Self> {
        let (body, info) = (inst.function(), inst.call_info()?);
        let (signature, callee) = (body.tables().signature(info.ty), body.as_function(inst.operands().get(0)?));
        Some(Self { body, inst, info, signature, args: inst.args(), callee })
    }

    /// The call that gives this value, if it is one of this intrinsic.
    pub fn producing(body: FunctionRef<'m>, value: Value, intrinsic: Intrinsic) -> Option<Self> {
        Self::of(body.definition(value)?).filter(|call| call.intrinsic() == Some(intrinsic))
    }

    /// The callee, if it is called with its own type.
    pub fn function(&self) -> Option<Function> {
        self.callee.filter(|&callee| self.body.global(callee).value_type == self.info.ty)
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.body.intrinsic_of(self.function()?)
    }

    /// Panics if there is no such argument.
    pub fn arg(&self, index: usize) -> Value {
        self.args.get(index).expect("the signature has been checked")
    }

    pub fn arg_type(&self, index: usize) -> Type {
        self.body.type_of(self.arg(index))
    }

    /// The unsigned value of an argument that is an integer constant.
    pub fn number(&self, index: usize) -> Option<u64> {
        self.body.as_u64(self.args.get(index)?)
    }

    /// An argument that is a metadata string.
    pub fn string(&self, index: usize) -> Option<&'m [u8]> {
        self.body.tables().as_string(self.body.as_metadata(self.args.get(index)?)?)
    }

    /// Whether an argument has the attribute, on the call or on the callee.
    pub fn has(&self, index: usize, kind: AttrKind) -> bool {
        self.inst.call_attr(AttrPlace::Param(index), kind).is_some()
    }

    /// Whether the call or the callee has the attribute.
    pub fn is(&self, kind: AttrKind) -> bool {
        self.inst.call_attr(AttrPlace::Function, kind).is_some()
    }

    pub fn is_musttail(&self) -> bool {
        matches!(self.inst.op(), Op::Call(_, Some(TailCall::MustTail)))
    }

    pub fn bundles(&self, tag: &'static str) -> impl Iterator<Item = Operands<'m>> + use<'m> {
        let tables = self.body.tables();
        let is_it = move |bundle: &Bundle<'_>| tables.bytes(bundle.tag) == tag.as_bytes();
        self.inst.bundles().filter(is_it).map(|bundle| bundle.operands)
    }

    fn callee_attributes(&self) -> AttrList {
        self.callee.map_or(AttrList::EMPTY, |callee| self.body.function(callee).attributes)
    }
}

/// Whether a global that is no intrinsic asks nothing of those who call it.
pub(super) fn is_plain_callee(tables: &Tables, global: Global) -> bool {
    let function = tables.global(global).as_function();
    function.is_none_or(|function| !Kinds::of_params(tables, function.attributes).intersects(ABOUT_ARGUMENTS))
}

impl<'m> Checker<'m> {
    /// Whether a well-typed `call` or `invoke` is known to be valid from its site and its callee alone.
    #[inline]
    pub(super) fn is_plain_call(&self, inst: InstRef<'m>, op: Op) -> bool {
        let (Op::Call(site, None | Some(TailCall::Tail | TailCall::NoTail)) | Op::Invoke(site)) = op else {
            return false;
        };
        let callee = inst.operand(0);
        let plain_address = |global: Global| self.addresses[global.index()].is_some_and(|known| known.plain_callee);
        self.call_sites.has(site.id as usize, Mark::PLAIN)
            && callee.as_global().map_or(callee.is_local(), plain_address)
            && (inst.location().is_some() || self.scratch.debug.subprogram.is_none())
    }

    pub(super) fn call(&mut self, inst: InstRef<'m>, site: CallSite) {
        if self.is_plain_call(inst, inst.op()) {
            return;
        }
        let Some(call) = Call::of(inst) else { return };
        let module = self.module;
        let bearer = match (call.callee, module.constant(inst.operand(0))) {
            (Some(callee), _) if lookup::has_reserved_name(module, callee) => Bearer::Intrinsic,
            (_, Some(Constant::InlineAsm(asm))) => {
                self.note(Rule::InlineAsm, assembly::check(&call, asm));
                Bearer::Assembly
            }
            _ => Bearer::Function,
        };
        // LLVM applies none of the rules of other calls to a callbr.
        let is_valid = if matches!(inst.op(), Op::CallBr(_)) {
            bearer == Bearer::Assembly || self.note(Rule::Call, assembly::check_intrinsic_callbr(&call))
        } else {
            self.ordinary_call(&call, site, bearer)
        };
        if bearer == Bearer::Intrinsic {
            self.intrinsic_call(&call, is_valid);
        }
    }

    /// Says whether the arguments are as the attributes demand.
    fn ordinary_call(&mut self, call: &Call<'m>, site: CallSite, bearer: Bearer) -> bool {
        self.call_site(call, site, bearer);
        let outcome = check_against_callee(call, &self.memos)
            .and_then(|()| check_variadic_attributes(call, &mut self.scratch.stack_types));
        self.note(Rule::Attribute, outcome);
        if !call.info.bundles.is_empty() {
            self.bundles(call);
        }
        if call.is_musttail() {
            self.note(Rule::Call, musttail::check(call, &self.memos, bearer));
        }
        if self.scratch.debug.subprogram.is_some() && call.inst.location().is_none() && self.can_inline(call) {
            self.fault(Rule::DebugInfo, None, "a call that can be inlined needs a location, as its function has one");
        }
        self.note(Rule::Call, check_arguments(call, &self.memos))
    }

    fn can_inline(&self, call: &Call<'_>) -> bool {
        let module = self.module;
        call.function().is_some_and(|callee| {
            let data = module.global(callee);
            !module.is_declaration(callee)
                && module.find_attachment(data.attachments, AttachmentKind::DBG).is_some()
                && !self.memos.is_interposable(module, data)
        })
    }

    /// The rules that give the same answer for every call of one site.
    fn call_site(&mut self, call: &Call<'m>, site: CallSite, bearer: Bearer) {
        let (tables, list, index) = (call.body.tables(), call.info.attributes, site.id as usize);
        let mark = if bearer == Bearer::Intrinsic { Mark::VALID_FOR_INTRINSIC } else { Mark::VALID };
        if self.call_sites.has(index, mark) {
            return;
        }
        let outcome = self.check_attributes(list, call.info.ty, bearer);
        let signature = check_signature(call, bearer, &mut self.passable_types);
        if self.note(Rule::Attribute, outcome) & self.note(Rule::Call, signature) && bearer != Bearer::Assembly {
            self.call_sites.set(index, mark);
            if bearer == Bearer::Function
                && !Kinds::of_params(tables, list).intersects(ABOUT_ARGUMENTS)
                && !Kinds::at(tables, list, AttrPlace::Function).intersects(ABOUT_CALLEE)
                && call.info.bundles.is_empty()
                && !needs_direct_callee(tables, call.signature.result)
                && attributes::check_count(tables, list, call.signature.params.len()).is_ok()
            {
                self.call_sites.set(index, Mark::PLAIN);
            }
        }
    }
}

fn check_signature(call: &Call<'_>, bearer: Bearer, passed: &mut PassedTypes) -> Checked {
    use CallingConvention as C;
    let (tables, convention) = (call.body.tables(), call.info.convention);
    let is_entry_point = matches!(convention, C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_GFX_WHOLE_WAVE)
        || matches!(convention, C::AMDGPU_CS | C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE | C::AMDGPU_ES)
        || matches!(convention, C::AMDGPU_GS | C::AMDGPU_HS | C::AMDGPU_LS | C::AMDGPU_PS | C::AMDGPU_VS);
    ensure!(!is_entry_point, "no call can have convention {}", convention.keyword().unwrap_or_default());
    if bearer == Bearer::Intrinsic {
        let mut params = call.signature.params.iter().zip(tables.param_attr_sets(call.info.attributes));
        return params.try_for_each(|(&ty, &set)| check_metadata_is_bare(ty, set));
    }
    for &ty in call.signature.params {
        let reserved = ty == Type::METADATA || tables.is_token_like(ty);
        ensure!(!reserved, "only an intrinsic can take {}", tables.show_type(ty));
    }
    for &ty in call.signature.params.iter().chain([&call.signature.result]) {
        // A vector is aligned to its size.
        let fits = |part: Type| !part.is_vector() || tables.store_size(part).min <= Align::MAX.bytes();
        let fits = passed.all(tables, ty, fits);
        ensure!(fits, "{} is aligned too strictly to be passed or returned", tables.show_type(ty));
    }
    Ok(())
}

/// The text form has no place for them.
fn check_metadata_is_bare(argument: Type, set: AttrSet) -> Checked {
    ensure!(argument != Type::METADATA || set == AttrSet::EMPTY, "a metadata argument cannot have attributes");
    Ok(())
}

fn needs_direct_callee(tables: &Tables, result: Type) -> bool {
    result == Type::X86_AMX || tables.is_token_like(result)
}

fn check_against_callee(call: &Call<'_>, memos: &Memos) -> Checked {
    let tables = call.body.tables();
    attributes::check_count(tables, call.info.attributes, call.args.len())?;
    let kinds = Kinds::at(tables, call.info.attributes, AttrPlace::Function);
    if !kinds.intersects(ABOUT_CALLEE) {
        return Ok(());
    }
    attributes::check_jump_table(kinds, None)?;
    let callee = lookup::function(tables, Through::Casts.value(call.body, memos, call.inst.operand(0)));
    let promises =
        |callee| Kinds::at(tables, tables.function(callee).attributes, AttrPlace::Function).has(Speculatable);
    ensure!(!kinds.has(Speculatable) || callee.is_some_and(promises), "a call is speculatable only if its callee is");
    let is_argument_slot = call.intrinsic() == Some(Intrinsic::CALL_PREALLOCATED_ARG);
    ensure!(!kinds.has(Preallocated) || is_argument_slot, "preallocated is only for llvm.call.preallocated.arg");
    Ok(())
}

fn check_variadic_attributes(call: &Call<'_>, stack_types: &mut PassedTypes) -> Checked {
    let (tables, fixed) = (call.body.tables(), call.signature.params.len());
    if !call.signature.variadic {
        return Ok(());
    }
    let mut earlier = Kinds::default();
    for (index, arg) in call.args.clone().enumerate() {
        let set = tables.attrs_at(call.info.attributes, AttrPlace::Param(index));
        let kinds = Kinds::of(tables, set);
        if index >= fixed {
            let taken = earlier.and(Kinds::new(&[Nest, Returned]));
            attributes::check_argument(tables, set, call.body.type_of(arg), call.signature.result, taken)
                .and_then(|()| attributes::check_by_value(tables, set, stack_types))
                .and_then(|()| check_metadata_is_bare(call.body.type_of(arg), set))
                .map_err(|cause| invalid!("argument {index}: {cause}"))?;
            let forwards = || call.intrinsic() == Some(Intrinsic::EXPERIMENTAL_GC_STATEPOINT);
            ensure!(!kinds.has(StructRet) || forwards(), "a variadic argument cannot be sret");
            ensure!(!kinds.has(InAlloca) || index + 1 == call.args.len(), "inalloca must be on the last argument");
        }
        earlier = earlier.or(kinds);
    }
    Ok(())
}

fn check_arguments(call: &Call<'_>, memos: &Memos) -> Checked {
    let (body, result) = (call.body, call.signature.result);
    let is_direct = !needs_direct_callee(&body, result) || call.function().is_some();
    ensure!(is_direct, "an indirect call cannot return {}", body.show_type(result));
    for list in [call.info.attributes, call.callee_attributes()] {
        for (index, &set) in body.param_attr_sets(list).iter().take(call.args.len()).enumerate() {
            for kind in Kinds::of(&body, set).and(ABOUT_ARGUMENTS).iter() {
                let count = if kind == InAlloca { call.args.len() } else { call.signature.params.len() };
                if index < count {
                    check_argument(call, memos, index, kind)
                        .map_err(|cause| invalid!("argument {index} is {kind}, so {cause}"))?;
                }
            }
        }
    }
    Ok(())
}

fn check_argument(call: &Call<'_>, memos: &Memos, index: usize, kind: AttrKind) -> Checked {
    let (body, arg) = (call.body, call.arg(index));
    let base = || Through::CastsAndInBoundsOffsets.value(body, memos, arg);
    let alloca =
        || body.definition(base()).and_then(|base| if let Op::Alloca(it) = base.op() { Some(it) } else { None });
    match kind {
        InAlloca if index + 1 == call.args.len() => {
            ensure!(alloca().is_none_or(|alloca| alloca.inalloca), "its alloca must be inalloca too");
        }
        SwiftError => {
            let source = if alloca().is_some() { base() } else { arg };
            ensure!(instructions::is_swift_error(body, source), "it must be a swifterror alloca or parameter");
        }
        Preallocated => {
            let has_bundle = call.bundles("preallocated").next().is_some();
            ensure!(has_bundle != call.is_musttail(), "the call needs either a \"preallocated\" bundle or musttail");
        }
        ImmArg => check_immediate(call, index)?,
        _ => {}
    }
    Ok(())
}

fn check_immediate(call: &Call<'_>, index: usize) -> Checked {
    let (tables, arg, place) = (call.body.tables(), call.arg(index), AttrPlace::Param(index));
    ensure!(Kinds::at(tables, call.callee_attributes(), place).has(ImmArg), "the callee must say so too");
    let is_number = matches!(tables.constant(arg), Some(Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_)));
    ensure!(is_number, "it must be a plain integer or floating-point constant");
    if let Some(Attribute::Range(start, end)) = call.inst.call_attr(place, Range)
        && let [Some(start), Some(end), Some(number)] = [start, end, arg].map(|value| lookup::integer(tables, value))
    {
        let inside = if start <= end { start <= number && number < end } else { start <= number || number < end };
        ensure!(inside, "it must be in the range [{start}, {end}), which {number} is not");
    }
    Ok(())
}

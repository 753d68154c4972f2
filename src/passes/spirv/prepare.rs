//! Lowering the intrinsics that SPIR-V lacks.

use std::fmt;

use super::annotation;
use super::helpers::Helper;
use super::order::BlockOrder;
use crate::ir::{
    AttachmentKind, Attachments, AttrKind, AttrList, AttrPlace, CallInfo, CallSite, Flags, FloatPredicate, FunctionMut,
    InstRef, Op, Os, Position, TailCall, Triple,
};
use crate::{Builder, Function, Inst, Intrinsic, Module, Type, Value};

/// What the back end can take. Whether the module is a shader, and whether it is for AMD, follows from its triple.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether `SPV_KHR_expect_assume` is available. If not given, it is for `spirv64-amd-amdhsa` alone.
    pub expect_assume: Option<bool>,
    /// Intrinsics without a rule whose names begin so become calls of declared functions.
    pub unknown_prefixes: Vec<String>,
}

/// Why a module cannot be prepared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The widest `llvm.bswap` that gets a helper. Its size is quadratic in the width.
const WIDEST_BSWAP: u32 = 4096;

/// What becomes of the calls of one intrinsic.
#[derive(Clone, Copy)]
enum Lowering {
    Helper(Helper),
    /// `llvm.spv.assume` or `llvm.spv.expect`
    Hint(Intrinsic),
    /// `llvm.spv.lifetime.*`, or in a shader nothing.
    Lifetime(Option<Intrinsic>),
    Compare,
    Annotation,
}

/// The lowering of one declaration's calls, with what the first of them has declared.
#[derive(Clone, Copy)]
struct Rule {
    intrinsic: Intrinsic,
    declaration: Function,
    ty: Type,
    lowering: Lowering,
    /// For plain and for volatile calls.
    helpers: [Option<Function>; 2],
    marker: Option<(Function, CallSite)>,
}

pub(super) fn spv(name: &str) -> Intrinsic {
    Intrinsic::from_name(format!("llvm.spv.{name}")).expect("LLVM 22 has the intrinsic")
}

impl Options {
    fn lowering(&self, target: &Triple<'_>, intrinsic: Intrinsic, name: &[u8]) -> Option<Lowering> {
        let is_amd = target.vendor == b"amd";
        let hints = self.expect_assume.unwrap_or(is_amd && target.os == Os::AmdHsa);
        let lifetime = |name| Lowering::Lifetime((target.os != Os::Vulkan).then(|| spv(name)));
        Some(match intrinsic {
            Intrinsic::MEMSET => Lowering::Helper(Helper::Memset),
            Intrinsic::BSWAP => Lowering::Helper(Helper::ByteSwap),
            Intrinsic::FSHL => Lowering::Helper(Helper::FunnelLeft),
            Intrinsic::FSHR => Lowering::Helper(Helper::FunnelRight),
            Intrinsic::ASSUME => Lowering::Hint(hints.then(|| spv("assume"))?),
            Intrinsic::EXPECT => Lowering::Hint(hints.then(|| spv("expect"))?),
            Intrinsic::LIFETIME_START => lifetime("lifetime.start"),
            Intrinsic::LIFETIME_END => lifetime("lifetime.end"),
            Intrinsic::EXPERIMENTAL_CONSTRAINED_FCMP | Intrinsic::EXPERIMENTAL_CONSTRAINED_FCMPS => Lowering::Compare,
            Intrinsic::PTR_ANNOTATION => Lowering::Annotation,
            _ => {
                let mut prefixes = self.unknown_prefixes.iter().filter(|prefix| !prefix.is_empty());
                let listed = prefixes.any(|prefix| name.starts_with(prefix.as_bytes()));
                (is_amd || listed).then_some(Lowering::Helper(Helper::Declared))?
            }
        })
    }
}

/// `spirv-prepare`: lowers intrinsics, and puts blocks in reverse post-order. A valid module stays valid.
///
/// After an error nothing has changed. Panics if a body is unloaded.
pub fn prepare(module: &mut Module, options: &Options) -> Result<(), Error> {
    let mut rules = choose_rules(module, options)?;
    let defined: Vec<Function> = module.bodies().map(|body| body.id()).collect();
    let (mut calls, mut order) = (Vec::new(), BlockOrder::default());
    for function in defined {
        let body = module.body(function).expect("it is defined");
        for block in body.blocks() {
            for inst in body.insts(block) {
                if let Some(callee) = inst.operands().get(0).and_then(Value::as_global)
                    && let Some(rule) = &rules[callee.index()]
                    && matches!(inst.op(), Op::Call(site, _) if body.call_info(site).ty == rule.ty)
                {
                    let volatile =
                        if let Lowering::Helper(_) = rule.lowering { rule.needs_helper(inst) } else { Some(false) };
                    calls.extend(volatile.map(|volatile| (inst.id(), callee, volatile)));
                }
            }
        }
        for (call, callee, volatile) in calls.drain(..) {
            rules[callee.index()].as_mut().expect("it has a rule").apply(module, function, call, volatile);
        }
        order.sort(module.body_mut(function));
    }
    Ok(())
}

/// By the index of each intrinsic's declaration.
fn choose_rules(module: &Module, options: &Options) -> Result<Vec<Option<Rule>>, Error> {
    let (target, mut rules) = (module.target(), vec![None; module.global_bound()]);
    for function in module.functions() {
        let Some(intrinsic) = module.intrinsic_of(function) else { continue };
        let (name, ty) = (module.global_name(function), module.global(function).value_type);
        let result = module.scalar_type(module.signature(ty).result);
        if intrinsic == Intrinsic::BSWAP && result.int_width() > Some(WIDEST_BSWAP) {
            return Err(Error(format!("@{} is wider than {WIDEST_BSWAP} bits", name.escape_ascii())));
        }
        let rule = |lowering| Rule { intrinsic, declaration: function, ty, lowering, helpers: [None; 2], marker: None };
        let is_possible = |lowering: &_| !matches!(lowering, Lowering::Helper(_)) || suits_a_function(module, ty);
        rules[function.index()] = options.lowering(&target, intrinsic, name).filter(is_possible).map(rule);
    }
    Ok(rules)
}

fn suits_a_function(module: &Module, ty: Type) -> bool {
    let signature = module.signature(ty);
    !signature.params.iter().chain([&signature.result]).any(|&ty| module.is_only_for_intrinsics(ty))
}

impl Rule {
    /// Whether the call is of a volatile memory operation, unless it is one that the back end expands itself.
    fn needs_helper(&self, call: InstRef<'_>) -> Option<bool> {
        use Intrinsic as I;
        let args = call.operands().slice(1..);
        // Only with an intrinsic may the types of such a call differ from its caller's.
        if matches!(call.op(), Op::Call(_, Some(TailCall::MustTail))) {
            return None;
        }
        let is_fill = matches!(self.intrinsic, I::MEMSET | I::MEMSET_INLINE);
        if is_fill && args.get(1)?.is_constant() && call.function().as_i64(args.get(2)?).is_some() {
            return None;
        }
        let can_be_volatile = is_fill || matches!(self.intrinsic, I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE);
        Some(can_be_volatile && args.get(3) == Some(Value::TRUE))
    }

    fn apply(&mut self, module: &mut Module, function: Function, call: Inst, volatile: bool) {
        match self.lowering {
            Lowering::Helper(helper) => {
                let provide = || helper.provide(module, self.declaration, volatile);
                let helper = *self.helpers[usize::from(volatile)].get_or_insert_with(provide);
                call_helper(module.body_mut(function), call, helper);
            }
            Lowering::Hint(hint) => {
                let mut body = module.body_mut(function);
                let ty = body.type_of(body.view().inst(call).operand(1));
                let callee = body.declare_intrinsic(hint, &[ty][..hint.overload_count()]);
                body.set_operand(call, 0, callee);
            }
            Lowering::Lifetime(marker) => self.replace_marker(module.body_mut(function), call, marker),
            Lowering::Compare => lower_compare(&mut builder_at(module.body_mut(function), call), call),
            Lowering::Annotation => annotation::lower(&mut builder_at(module.body_mut(function), call), call),
        }
    }

    /// Of the old call, only the location stays.
    fn replace_marker(&mut self, mut body: FunctionMut<'_>, call: Inst, marker: Option<Intrinsic>) {
        let address = body.view().inst(call).operand(1);
        let (Some(marker), Some(slot)) = (marker, body.view().definition(address)) else {
            return body.erase_unchecked(call);
        };
        let (pointer, size) = (slot.ty(), slot_size(slot).map_or(-1, |bytes| bytes as i64));
        let (callee, site) = *self.marker.get_or_insert_with(|| {
            let callee = body.declare_intrinsic(marker, &[pointer]);
            let ty = body.global(callee).value_type;
            (callee, body.call_site(CallInfo::new(ty)))
        });
        let operands = [callee.into(), body.const_int(Type::I64, size), address];
        body.rewrite_unchecked(call, Op::Call(site, None), Flags::empty(), Type::VOID, &operands);
        body.set_attachments(call, Attachments::EMPTY);
    }
}

/// The call loses what was only valid with the intrinsic.
fn call_helper(mut body: FunctionMut<'_>, call: Inst, helper: Function) {
    body.set_callee(call, helper).expect("a helper has its intrinsic's type");
    if body.view().inst(call).attachment(AttachmentKind::ASSIGN_ID).is_some() {
        body.set_attachment(call, AttachmentKind::ASSIGN_ID, None);
    }
    let list = body.view().inst(call).call_info().expect("it is a call").attributes;
    if list == AttrList::EMPTY {
        return;
    }
    let of_param = |index| [AttrKind::ImmArg, AttrKind::ElementType].map(|kind| (AttrPlace::Param(index), kind));
    let of_params = (0..body.view().inst(call).args().len()).flat_map(of_param);
    for (place, kind) in of_params.chain([(AttrPlace::Function, AttrKind::Speculatable)]) {
        if body.has_attr(body.attrs_at(list, place), kind) {
            body.remove_call_attr(call, place, kind);
        }
    }
}

fn builder_at(body: FunctionMut<'_>, call: Inst) -> Builder<'_> {
    let mut b = Builder::new(body, Position::Before(call));
    b.position_before(call);
    b
}

fn lower_compare(b: &mut Builder<'_>, call: Inst) {
    let view = b.view();
    let [left, right, name] = [1, 2, 3].map(|index| view.inst(call).operand(index));
    let name = view.as_metadata(name).and_then(|name| view.tables().as_string(name));
    if let Some(predicate) = name.and_then(FloatPredicate::from_keyword) {
        let plain = b.fcmp(predicate, left, right);
        b.replace_and_erase(call, plain);
    }
}

fn slot_size(slot: InstRef<'_>) -> Option<u64> {
    let Op::Alloca(alloca) = slot.op() else { return None };
    let tables = slot.function().tables();
    tables.alloc_size(alloca.ty).fixed()?.checked_mul(tables.as_u64(slot.operand(0))?)
}

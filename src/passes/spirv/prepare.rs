//! Lowering the intrinsics that SPIR-V lacks, and ordering blocks.

use std::collections::HashMap;

use super::annotation;
use super::helpers::Helper;
use crate::analysis::Cfg;
use crate::ir::{FloatPredicate, FunctionMut, InstRef, Op, Os, Position, Triple};
use crate::passes::PassError;
use crate::{Builder, Function, Inst, Intrinsic, Module, Value};

/// What the back end can take. Whether the module is a shader, and whether it is for AMD, follows from its triple.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether `SPV_KHR_expect_assume` is available. If not given, it is for `spirv64-amd-amdhsa` alone.
    pub expect_assume: Option<bool>,
    /// Intrinsics without a rule whose names begin so become calls of declared functions.
    pub unknown_prefixes: Vec<String>,
}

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
pub fn prepare(module: &mut Module, options: &Options) -> Result<(), PassError> {
    let lowerings = choose_lowerings(module, options)?;
    let defined: Vec<Function> = module.bodies().map(|body| body.id()).collect();
    let (mut helpers, mut calls, mut cfg) = (HashMap::new(), Vec::new(), Cfg::default());
    for function in defined {
        let body = module.body(function).expect("it is defined");
        calls.extend(body.all_insts().filter_map(|inst| {
            let Op::Call(..) = inst.op() else { return None };
            let callee = inst.operand(0).as_global()?;
            Some((inst.id(), lowerings[callee.index()]?, inst.called_function()?))
        }));
        for (call, lowering, callee) in calls.drain(..) {
            let Lowering::Helper(helper) = lowering else {
                rewrite_in_place(module.body_mut(function), call, lowering);
                continue;
            };
            let Some(volatile) = needs_helper(module.body(function).expect("it is defined").inst(call)) else {
                continue;
            };
            let helper = *helpers.entry((callee, volatile)).or_insert_with(|| helper.provide(module, callee, volatile));
            module.body_mut(function).set_callee(call, helper).expect("a helper has its intrinsic's type");
        }
        sort_blocks(module.body_mut(function), &mut cfg);
    }
    Ok(())
}

/// By the index of each intrinsic's declaration.
fn choose_lowerings(module: &Module, options: &Options) -> Result<Vec<Option<Lowering>>, PassError> {
    let (target, mut lowerings) = (module.target(), vec![None; module.global_bound()]);
    for function in module.functions() {
        let Some(intrinsic) = module.intrinsic_of(function) else { continue };
        let name = module.global_name(function);
        let result = module.scalar_type(module.signature(module.global(function).value_type).result);
        if intrinsic == Intrinsic::BSWAP && result.int_width() > Some(WIDEST_BSWAP) {
            return Err(format!("@{} is wider than {WIDEST_BSWAP} bits", name.escape_ascii()).into());
        }
        lowerings[function.index()] = options.lowering(&target, intrinsic, name);
    }
    Ok(lowerings)
}

/// Whether the call is of a volatile memory operation, unless it is one that the back end expands itself.
fn needs_helper(call: InstRef<'_>) -> Option<bool> {
    use Intrinsic as I;
    let (intrinsic, args) = (call.intrinsic()?, call.args());
    let is_fill = matches!(intrinsic, I::MEMSET | I::MEMSET_INLINE);
    if is_fill && args.get(1)?.is_constant() && call.function().as_i64(args.get(2)?).is_some() {
        return None;
    }
    let can_be_volatile = is_fill || matches!(intrinsic, I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE);
    Some(can_be_volatile && args.get(3) == Some(Value::TRUE))
}

fn rewrite_in_place(body: FunctionMut<'_>, call: Inst, lowering: Lowering) {
    let mut b = Builder::new(body, Position::Before(call));
    b.position_before(call);
    let first = b.view().inst(call).operand(1);
    match lowering {
        Lowering::Hint(hint) => {
            let ty = b.type_of(first);
            let callee = b.declare_intrinsic(hint, &[ty][..hint.overload_count()]);
            b.set_operand(call, 0, callee);
        }
        Lowering::Lifetime(marker) => {
            if let (Some(marker), Some(slot)) = (marker, b.view().definition(first)) {
                let size = slot_size(slot).map_or(-1, |bytes| bytes as i64);
                b.intrinsic(marker, (size, first));
            }
            b.erase_unchecked(call);
        }
        Lowering::Compare => {
            let (view, second) = (b.view(), b.view().inst(call).operand(2));
            let name = view.as_metadata(view.inst(call).operand(3)).and_then(|name| view.tables().as_string(name));
            if let Some(predicate) = name.and_then(FloatPredicate::from_keyword) {
                let plain = b.fcmp(predicate, first, second);
                b.replace_and_erase(call, plain);
            }
        }
        Lowering::Annotation => annotation::lower(&mut b, call),
        Lowering::Helper(_) => unreachable!("a helper needs the whole module"),
    }
}

fn slot_size(slot: InstRef<'_>) -> Option<u64> {
    let Op::Alloca(alloca) = slot.op() else { return None };
    let tables = slot.function().tables();
    tables.alloc_size(alloca.ty).fixed()?.checked_mul(tables.as_u64(slot.operand(0))?)
}

/// Unreachable blocks end up last, in the order that they had.
fn sort_blocks(mut body: FunctionMut<'_>, cfg: &mut Cfg) {
    if body.view().block_count() > 2 {
        cfg.compute(body.view());
        for &block in cfg.reverse_post_order().iter().rev() {
            let first = body.view().entry();
            body.move_block(block, first);
        }
    }
}

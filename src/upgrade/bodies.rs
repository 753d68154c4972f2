//! Upgrades of single instructions, other than calls of retired intrinsics.

use smallvec::SmallVec;

use super::attributes::{self, function_string, mentions, set_function_string};
use super::{Source, loaded_functions, metadata, objc};
use crate::ir::storage::HashMap;
use crate::ir::{
    AttachmentKind, AttrKind, AttrPlace, AttrSet, CallInfo, CallSite, Function, FunctionMut, Inst, InstRef, Module, Op,
    Tables, Type,
};

const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";

bitflags::bitflags! {
    /// What to look for in instructions.
    #[derive(Clone, Copy)]
    struct Concerns: u8 {
        const OLD_STRINGS = 1;
        /// `strictfp` on a call, in a function that lacks it.
        const STRAY_STRICT_FP = 1 << 1;
        const OLD_TBAA = 1 << 2;
        const ARC_MARKER = 1 << 3;
        const UNSAFE_ATOMICS = 1 << 4;
        /// Attributes that do not suit their type, and an `attachedcall` bundle without an operand.
        const FAULTY_CALLS = 1 << 5;
    }
}

impl Concerns {
    /// What the module's tables leave possible. For most modules that is nothing, and no body is looked at.
    fn of(tables: &Tables, source: Source) -> Self {
        let mut sets = (0..tables.attr_set_bound() as u32).map(|id| AttrSet::new(id, tables.tag));
        let mut concerns = Self::empty();
        concerns.set(Self::STRAY_STRICT_FP, sets.any(|set| tables.has_attr(set, AttrKind::StrictFp)));
        concerns.set(Self::OLD_TBAA, metadata::has_old_tbaa(tables));
        concerns.set(Self::ARC_MARKER, objc::has_old_marker(tables));
        concerns.set(Self::UNSAFE_ATOMICS, mentions(tables, &[UNSAFE_ATOMICS]));
        if source == Source::Bitcode {
            concerns.set(Self::OLD_STRINGS, attributes::may_have_old_strings(tables));
            let mut sites = (0..tables.call_site_bound() as u32).map(|id| CallSite { id, tag: tables.tag });
            concerns.set(Self::FAULTY_CALLS, sites.any(|site| is_faulty(tables, site)));
        }
        concerns
    }
}

/// Whether the calls at this site are faulty. A site does not tell the types of variadic arguments, so the reader
/// has seen to those.
fn is_faulty(tables: &Tables, site: CallSite) -> bool {
    let info = tables.call_info(site);
    let signature = tables.signature(info.ty);
    attributes::misfits(tables, info.attributes, signature.result, signature.params).next().is_some()
        || info.bundles.iter().any(|&bundle| objc::is_empty_attached_call(tables, bundle))
}

/// Upgrades every body of a module that is all loaded.
pub(super) fn upgrade_all(module: &mut Module, source: Source) {
    let mut sweep = Sweep::new(Concerns::of(module, source));
    if !sweep.concerns.is_empty() {
        loaded_functions(module).into_iter().for_each(|function| sweep.function(module, function));
    }
}

/// Replaces the old string attributes of calls.
pub(super) fn upgrade_strings(module: &mut Module) {
    let mut sweep = Sweep::new(Concerns::OLD_STRINGS);
    loaded_functions(module).into_iter().for_each(|function| sweep.function(module, function));
}

/// Upgrades one body from bitcode, in time that does not depend on the size of the module.
pub(super) fn upgrade_one(module: &mut Module, function: Function) {
    let mut concerns = Concerns::all();
    concerns.set(Concerns::OLD_STRINGS, attributes::may_have_old_strings(module));
    Sweep::new(concerns).function(module, function);
}

struct Sweep {
    concerns: Concerns,
    /// The answers of [`is_faulty`].
    faulty_sites: HashMap<CallSite, bool>,
}

impl Sweep {
    fn new(concerns: Concerns) -> Self {
        Self { concerns, faulty_sites: HashMap::default() }
    }

    fn function(&mut self, module: &mut Module, function: Function) {
        let mut concerns = self.concerns;
        let own = module.function_attrs(function, AttrPlace::Function);
        if module.has_attr(own, AttrKind::StrictFp) {
            concerns -= Concerns::STRAY_STRICT_FP;
        }
        let unsafe_atomics = function_string(module, function, UNSAFE_ATOMICS).map(|value| value == b"true");
        concerns.set(Concerns::UNSAFE_ATOMICS, unsafe_atomics == Some(true));
        if unsafe_atomics.is_some() {
            set_function_string(module, function, UNSAFE_ATOMICS, None);
        }
        let mut body = module.body_mut(function);
        let found = body.view().all_insts().map(|inst| (inst.id(), self.found_in(inst, concerns)));
        for (inst, found) in found.filter(|(_, found)| !found.is_empty()).collect::<Vec<_>>() {
            upgrade(&mut body, inst, found);
        }
    }

    /// Those of `concerns` that the instruction gives cause for.
    #[inline]
    fn found_in(&mut self, inst: InstRef<'_>, concerns: Concerns) -> Concerns {
        let tables = inst.function().tables();
        let mut found = Concerns::empty();
        let mut check =
            |concern, test: &mut dyn FnMut() -> bool| found.set(concern, concerns.contains(concern) && test());
        let op = inst.op();
        if let Some(site) = op.call_site() {
            check(Concerns::OLD_STRINGS, &mut || true);
            check(Concerns::STRAY_STRICT_FP, &mut || has_stray_strict_fp(inst));
            check(Concerns::ARC_MARKER, &mut || objc::old_marker_at(tables, inst.operand(0)).is_some());
            check(Concerns::FAULTY_CALLS, &mut || {
                *self.faulty_sites.entry(site).or_insert_with(|| is_faulty(tables, site))
            });
        }
        check(Concerns::UNSAFE_ATOMICS, &mut || matches!(op, Op::AtomicRmw(op, _) if op.is_float()));
        check(Concerns::OLD_TBAA, &mut || {
            inst.attachment(AttachmentKind::TBAA).is_some_and(|tag| metadata::is_old_tbaa(tables, tag))
        });
        found
    }
}

fn has_stray_strict_fp(call: InstRef<'_>) -> bool {
    call.call_attr(AttrPlace::Function, AttrKind::StrictFp).is_some()
        && !call.intrinsic().is_some_and(|intrinsic| intrinsic.name().starts_with("llvm.experimental.constrained."))
}

fn upgrade(body: &mut FunctionMut<'_>, inst: Inst, found: Concerns) {
    if found.contains(Concerns::ARC_MARKER) {
        objc::upgrade_marker(body, inst);
    }
    if found.intersects(Concerns::OLD_STRINGS | Concerns::STRAY_STRICT_FP | Concerns::FAULTY_CALLS) {
        upgrade_call_site(body, inst, found);
    }
    if found.contains(Concerns::OLD_TBAA) {
        let tag = body.view().inst(inst).attachment(AttachmentKind::TBAA).map(|tag| metadata::tbaa_tag(body, tag));
        body.set_attachment(inst, AttachmentKind::TBAA, tag);
    }
    if found.contains(Concerns::UNSAFE_ATOMICS) {
        for promise in
            ["amdgpu.no.fine.grained.host.memory", "amdgpu.no.remote.memory.access", "amdgpu.ignore.denormal.mode"]
        {
            metadata::mark(body, inst, promise);
        }
    }
}

fn upgrade_call_site(body: &mut FunctionMut<'_>, inst: Inst, found: Concerns) {
    let call = body.view().inst(inst);
    let (op, flags, result) = (call.op(), call.flags(), call.ty());
    let Some(old_site) = op.call_site() else { return };
    let args: SmallVec<[Type; 8]> = call.args().map(|arg| body.type_of(arg)).collect();
    let info = body.call_info(old_site);
    let mut bundles = info.bundles.to_vec();
    let (ty, convention, mut list) = (info.ty, info.convention, info.attributes);
    if found.contains(Concerns::OLD_STRINGS) {
        list = attributes::list_with_new_strings(body, list);
    }
    if found.contains(Concerns::STRAY_STRICT_FP) {
        list = body.without_attr(list, AttrPlace::Function, AttrKind::StrictFp);
        list = body.with_attr(list, AttrPlace::Function, AttrKind::NoBuiltin);
    }
    if found.contains(Concerns::FAULTY_CALLS) {
        list = attributes::without_misfits(body, list, result, &args);
        bundles.retain(|&bundle| !objc::is_empty_attached_call(body, bundle));
    }
    let site = body.call_site(CallInfo { ty, attributes: list, convention, bundles: &bundles });
    if site != old_site {
        let operands: Vec<_> = body.view().inst(inst).operands().collect();
        body.rewrite_unchecked(inst, op.with_call_site(site), flags, result, &operands);
    }
}

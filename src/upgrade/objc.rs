//! Objective-C: the runtime calls and the marker of automatic reference counting, and section names.

use memchr::memmem;

use super::intrinsics::Plan;
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    BundleShape, Constant, FlagBehavior, FunctionMut, InlineAsm, Inst, Intrinsic, Module, Tables, Type, Value,
};

const MARKER: &str = "clang.arc.retainAutoreleasedReturnValueMarker";

/// Each is the function `objc_NAME` and, with dots for its underscores, the intrinsic `llvm.objc.NAME`.
const RUNTIME: &str = "autorelease autoreleasePoolPop autoreleasePoolPush autoreleaseReturnValue copyWeak destroyWeak \
    initWeak loadWeak loadWeakRetained moveWeak release retain retainAutorelease retainAutoreleaseReturnValue \
    retainAutoreleasedReturnValue retainBlock storeStrong storeWeak unsafeClaimAutoreleasedReturnValue retainedObject \
    unretainedObject unretainedPointer retain_autorelease sync_enter sync_exit arc_annotation_topdown_bbstart \
    arc_annotation_topdown_bbend arc_annotation_bottomup_bbstart arc_annotation_bottomup_bbend";

/// Plans to call intrinsics in place of the runtime, if the module is from before there were any.
pub(super) fn runtime_calls(module: &mut Module, plan: &mut Plan) {
    plan.replace_runtime_function(module, "clang.arc.use", Intrinsic::OBJC_CLANG_ARC_USE);
    // Such a module has its marker as named metadata, not as a flag.
    let first = module.named_metadata(MARKER).first();
    let Some(mut marker) = first.and_then(|&node| module.as_string(module.node(node).field(0))).map(<[u8]>::to_vec)
    else {
        return;
    };
    if let [comment] = memchr::memchr_iter(b'#', &marker).collect::<Vec<_>>()[..] {
        marker[comment] = b';';
    }
    let marker = module.md_string(marker);
    module.add_flag(FlagBehavior::Error, MARKER, marker);
    module.retain_named_metadata(|name| name != MARKER.as_bytes());
    for name in RUNTIME.split(' ') {
        if let Some(intrinsic) = Intrinsic::from_name(format!("llvm.objc.{}", name.replace('_', "."))) {
            plan.replace_runtime_function(module, &format!("objc_{name}"), intrinsic);
        }
    }
}

/// If the value is the marker as inline assembly, with a `#` for its comment: that assembly, and where the `#` is.
#[inline]
pub(super) fn old_marker_at(tables: &Tables, callee: Value) -> Option<(InlineAsm<'_>, usize)> {
    let Constant::InlineAsm(asm) = tables.constant(callee)? else { return None };
    let is_marker =
        asm.text.starts_with(b"mov\tfp") && memmem::find(asm.text, b"objc_retainAutoreleaseReturnValue").is_some();
    Some((asm, memmem::find(asm.text, b"# marker").filter(|_| is_marker)?))
}

pub(super) fn has_old_marker(tables: &Tables) -> bool {
    let constant = |index| Value::from_ref(Ref::new(RefKind::Constant, index), tables.tags());
    (0..tables.constant_bound() as u32).any(|index| old_marker_at(tables, constant(index)).is_some())
}

pub(super) fn upgrade_marker(body: &mut FunctionMut<'_>, call: Inst) {
    let Some((asm, comment)) = old_marker_at(body, body.view().inst(call).operand(0)) else { return };
    let (mut text, constraints) = (asm.text.to_vec(), asm.constraints.to_vec());
    text[comment] = b';';
    let asm = InlineAsm { ty: asm.ty, text: &text, constraints: &constraints, flags: asm.flags };
    if let Ok(callee) = body.try_constant(Type::PTR, Constant::InlineAsm(asm)) {
        body.set_operand_unchecked(call, 0, callee);
    }
}

/// Whether it is a bundle that once served only as a mark, and now needs the function to call.
pub(super) fn is_empty_attached_call(tables: &Tables, bundle: BundleShape) -> bool {
    bundle.len == 0 && tables.bytes(bundle.tag) == b"clang.arc.attachedcall"
}

/// Takes the spaces out of the section of category lists.
pub(super) fn category_sections(module: &mut Module) {
    let section = |variable| module.bytes(module.global(variable).section);
    let spaced = module.variables().filter(|&variable| section(variable).starts_with(b"__DATA, __objc_catlist"));
    let trimmed = |variable| Vec::from_iter(section(variable).split(|&byte| byte == b',').map(<[u8]>::trim_ascii));
    for (variable, name) in spaced.map(|variable| (variable, trimmed(variable).join(&b','))).collect::<Vec<_>>() {
        module.global_mut(variable).section = module.intern(name);
    }
}

//! Older intrinsics of AMD's GPUs.

use super::rewrite::Rewrite;
use super::rule::Arg::{All, False};
use super::rule::{Rule, bfloats_like, expand, lower, rename};
use crate::ir::{Access, AddressSpace, Align, AtomicOrdering, AttachmentKind, CastOp, Metadata, RmwOp, Type, Value};
use crate::upgrade::metadata::mark;

pub(super) const RULES: &[Rule] = &[
    rename("amdgcn.alignbit", "fshr"),
    rename("amdgcn.ldexp.*", "ldexp"),
    lower("amdgcn.wmma.i32.16x16x64.iu8.*", "", &[All, False]).arity(7).built_by(without_clamp),
    lower("amdgcn.swmmac.i32.16x16x128.iu8.*", "", &[All, False]).arity(8).built_by(without_clamp),
    expand("amdgcn.atomic.inc.*", |call| atomic(call, RmwOp::UIncWrap)),
    expand("amdgcn.atomic.dec.*", |call| atomic(call, RmwOp::UDecWrap)),
    expand("amdgcn.atomic.cond.sub.*", |call| atomic(call, RmwOp::USubCond)),
    expand("amdgcn.atomic.csub.*", |call| atomic(call, RmwOp::USubSat)),
    expand("amdgcn.{ds,global.atomic,flat.atomic}.fadd.*", |call| atomic(call, RmwOp::FAdd)),
    expand("amdgcn.{ds,global.atomic,flat.atomic}.fmin.*", |call| atomic(call, RmwOp::FMin)),
    expand("amdgcn.{ds,global.atomic,flat.atomic}.fmax.*", |call| atomic(call, RmwOp::FMax)),
];

const LOCAL: AddressSpace = AddressSpace::new(3);
const PRIVATE: AddressSpace = AddressSpace::new(5);

fn without_clamp(call: &mut Rewrite<'_>) -> Option<Value> {
    let (new, attachments) = (call.listed_call()?, call.old().attachments());
    let inst = call.dress(new, call.old().call_info()?.attributes, true)?;
    call.set_attachments(inst, attachments);
    Some(new)
}

/// The arguments are the address and the value, then perhaps an ordering, a scope that never worked, and `volatile`.
fn atomic(call: &mut Rewrite<'_>, op: RmwOp) -> Option<Value> {
    let ordering = match call.number(2) {
        Some(2) => AtomicOrdering::Monotonic,
        Some(4) => AtomicOrdering::Acquire,
        Some(5) => AtomicOrdering::Release,
        Some(6) => AtomicOrdering::AcqRel,
        _ => AtomicOrdering::SeqCst,
    };
    let volatile = call.arg(4).is_some_and(|volatile| !call.is_zero(volatile));
    let access =
        Access { align: Align::ONE, volatile, ordering: Some(ordering), scope: call.try_sync_scope(b"agent").ok()? };
    let (space, mut value, ty) = (call.type_of(call.arg(0)?).address_space()?, call.arg(1)?, call.ty());
    if ty.is_vector() && call.scalar_type(ty) == Type::I16 {
        let bfloats = bfloats_like(call, ty)?;
        value = call.cast(CastOp::BitCast, value, bfloats)?;
    }
    let old = call.atomic(op, value, access)?;
    let inst = old.as_inst()?;
    if space != LOCAL {
        mark(call, inst, "amdgpu.no.fine.grained.memory");
        if op == RmwOp::FAdd && ty == Type::FLOAT {
            mark(call, inst, "amdgpu.ignore.denormal.mode");
        }
    }
    if space == AddressSpace::DEFAULT {
        let bounds = [0, 1].map(|end| Metadata::from(call.const_int(Type::I32, i64::from(PRIVATE.get()) + end)));
        let excluded = call.md_tuple(&bounds);
        call.set_attachment(inst, AttachmentKind::NOALIAS_ADDRSPACE, Some(excluded));
    }
    call.cast(CastOp::BitCast, old, ty)
}

//! Older intrinsics of NVIDIA's GPUs.

use super::rewrite::Rewrite;
use super::rule::Arg::{self, All, At, Bfloats, False, Int};
use super::rule::{Rule, adapt, convert, expand, lower, rename};
use crate::ir::{
    Access, AddressSpace, Align, AtomicOrdering, BinaryOp, CastOp, Constant, IntPredicate, Op, RmwOp, Type, Value,
};
use crate::upgrade::metadata::mark;

const ZERO: Arg = Int(Type::I32, 0);

pub(super) const RULES: &[Rule] = &[
    adapt("nvvm.{brev32,brev64}", "bitreverse", &[All]),
    adapt("nvvm.clz.i", "ctlz", &[All, False]),
    adapt("nvvm.popc.i", "ctpop", &[All]),
    lower("nvvm.clz.ll", "ctlz", &[All, False]).built_by(|call| narrow_count(call, "ctlz")),
    lower("nvvm.popc.ll", "ctpop", &[All]).built_by(|call| narrow_count(call, "ctpop")),
    lower("nvvm.h2f", "convert.from.fp16", &[All])
        .built_by(|call| call.listed_call().map(|new| call.named(new, "h2f"))),
    rename("nvvm.max.{s,i,ll}", "smax"),
    rename("nvvm.max.{us,ui,ull}", "umax"),
    rename("nvvm.min.{s,i,ll}", "smin"),
    rename("nvvm.min.{us,ui,ull}", "umin"),
    expand("nvvm.abs.{i,ll}", absolute),
    lower("nvvm.abs.{bf16,bf16x2}", "nvvm.fabs", &[Bfloats(0)]),
    lower("nvvm.fabs.{f,d}", "nvvm.fabs", &[All]),
    lower("nvvm.fabs.ftz.f", "nvvm.fabs.ftz", &[All]),
    lower("nvvm.ex2.approx.{f,d,f16x2}", "nvvm.ex2.approx", &[All]),
    lower("nvvm.ex2.approx.ftz.f", "nvvm.ex2.approx.ftz", &[All]),
    lower("nvvm.{neg,fma.rn,fma.rn.relu}.{bf16,bf16x2}", "", &[All]),
    lower("nvvm.{fmax,fmin}{,.ftz}{,.nan}{,.xorsign.abs}.{bf16,bf16x2}", "", &[All]),
    expand("nvvm.bitcast.{f2i,i2f,ll2d,d2ll}", |call| call.cast(CastOp::BitCast, call.arg(0)?, call.ty())),
    lower("nvvm.rotate.{b32,b64}", "fshl", &[At(0), At(0), At(1)]),
    lower("nvvm.rotate.right.b64", "fshr", &[At(0), At(0), At(1)]),
    lower("nvvm.swap.lo.hi.b64", "fshl", &[At(0), At(0), Int(Type::I64, 32)]),
    expand("nvvm.ptr.gen.to.{local,shared,global,constant,param}.*", change_space),
    expand("nvvm.ptr.{local,shared,global,constant,param}.to.gen.*", change_space),
    expand("nvvm.ldg.global.{i,f,p}.*", load_global),
    expand("nvvm.atomic.load.add.{f32,f64}.*", |call| atomic(call, RmwOp::FAdd)),
    expand("nvvm.atomic.load.inc.32.*", |call| atomic(call, RmwOp::UIncWrap)),
    expand("nvvm.atomic.load.dec.32.*", |call| atomic(call, RmwOp::UDecWrap)),
    lower("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all", &[ZERO]),
    lower("nvvm.{barrier.n,bar.sync}", "nvvm.barrier.cta.sync.aligned.all", &[All]),
    lower("nvvm.barrier", "nvvm.barrier.cta.sync.aligned.count", &[All]),
    lower("nvvm.barrier.sync", "nvvm.barrier.cta.sync.all", &[All]),
    lower("nvvm.barrier.sync.cnt", "nvvm.barrier.cta.sync.count", &[All]),
    lower("nvvm.barrier0.and", "nvvm.barrier.cta.red.and.aligned.all", &[ZERO]).built_by(reducing_barrier),
    lower("nvvm.barrier0.or", "nvvm.barrier.cta.red.or.aligned.all", &[ZERO]).built_by(reducing_barrier),
    lower("nvvm.barrier0.popc", "nvvm.barrier.cta.red.popc.aligned.all", &[ZERO]).built_by(reducing_barrier),
    // Shared memory of a cluster got an address space of its own.
    convert("nvvm.mapa.shared.cluster", "", &[All]),
    convert("nvvm.cp.async.bulk.{global.to.shared.cluster,shared.cta.to.cluster}", "", &[All]),
    convert("nvvm.cp.async.bulk.tensor.g2s.{tile,im2col}.{1d,2d,3d,4d,5d}", "", &[All]),
    convert("nvvm.cp.async.bulk.tensor.g2s.{tile,im2col}.{1d,2d,3d,4d,5d}", "", &[All, ZERO]),
];

fn narrow_count(call: &mut Rewrite<'_>, name: &str) -> Option<Value> {
    let wide = call.listed_call()?;
    call.named(wide, name);
    let narrow = call.cast(CastOp::Trunc, wide, call.ty())?;
    Some(call.named(narrow, format!("{name}.trunc")))
}

fn zero_like(call: &mut Rewrite<'_>, value: Value) -> Option<Value> {
    call.constant_of(call.type_of(value), Constant::Null)
}

fn absolute(call: &mut Rewrite<'_>) -> Option<Value> {
    let value = call.arg(0)?;
    let zero = zero_like(call, value)?;
    let negated = call.emit(Op::Binary(BinaryOp::Sub), &[zero, value])?;
    let is_positive = call.emit(Op::ICmp(IntPredicate::Sge), &[value, zero])?;
    let result = call.emit(Op::Select, &[is_positive, value, negated])?;
    call.named(negated, "neg");
    call.named(is_positive, "abs.cond");
    Some(call.named(result, "abs"))
}

fn change_space(call: &mut Rewrite<'_>) -> Option<Value> {
    call.cast(CastOp::AddrSpaceCast, call.arg(0)?, call.ty())
}

fn load_global(call: &mut Rewrite<'_>) -> Option<Value> {
    let align = Align::try_new(call.number(1)?)?;
    let address = call.cast(CastOp::AddrSpaceCast, call.arg(0)?, Type::pointer(AddressSpace::new(1)))?;
    let load = call.emit(Op::Load(call.ty(), align.into()), &[address])?;
    mark(call, load.as_inst()?, "invariant.load");
    Some(load)
}

fn atomic(call: &mut Rewrite<'_>, op: RmwOp) -> Option<Value> {
    call.atomic(op, call.arg(1)?, Access { ordering: Some(AtomicOrdering::SeqCst), ..Align::ONE.into() })
}

/// The vote was an integer, and is now an `i1`.
fn reducing_barrier(call: &mut Rewrite<'_>) -> Option<Value> {
    let (mut args, vote) = (call.listed_args()?, call.arg(0)?);
    let zero = zero_like(call, vote)?;
    args.push(call.emit(Op::ICmp(IntPredicate::Ne), &[vote, zero])?);
    let callee = call.callee(&args)?;
    let outcome = call.call(callee, &args)?;
    call.result(outcome, CastOp::ZExt)
}

//! Older intrinsics of x86. Most that went before LLVM 9 are kept as written.

use super::rewrite::{Rewrite, Values};
use super::rule::Arg::{All, At, False};
use super::rule::{Rule, adapt, convert, expand, lower, rename};
use crate::ir::{Align, CastOp, Constant, Intrinsic, Lanes, Op, Type, Value};

pub(super) const RULES: &[Rule] = &[
    // Only the types of operands changed.
    convert("x86.avx512.{vpdpbusd,vpdpbusds,vpdpwssd,vpdpwssds}.{128,256,512}", "", &[All]),
    convert("x86.{avx2,avx10}.vpdp{bss,bsu,buu,wsu,wus,wuu}{d,ds}.{128,256,512}", "", &[All]),
    convert("x86.avx512bf16.{cvtne2ps2bf16,cvtneps2bf16,mask.cvtneps2bf16,dpbf16ps}.{128,256,512}", "", &[All]),
    convert("x86.sse41.{insertps,dppd,dpps,mpsadbw}", "", &[All]),
    convert("x86.{avx.dp.ps.256,avx2.mpsadbw}", "", &[All]),
    convert("x86.xop.vpermil2{pd,ps}{,.256}", "", &[All]),
    convert("x86.sse41.ptest{c,z,nzc}", "", &[All]).built_by(test_bits),
    convert("x86.avx512.mask.cmp.{ps,pd}.{128,256,512}", "", &[All]).built_by(compare_with_mask),
    lower("x86.avx512.mask.expand.load.*", "masked.expandload", &[At(0), At(2), At(1)]).built_by(with_mask_vector),
    lower("x86.avx512.mask.compress.store.*", "masked.compressstore", &[At(1), At(0), At(2)])
        .built_by(with_mask_vector),
    lower("x86.avx512.mask.expand.{b,w,d,q,ps,pd}.*", "x86.avx512.mask.expand", &[All]).built_by(with_mask_vector),
    lower("x86.avx512.mask.compress.{b,w,d,q,ps,pd}.*", "x86.avx512.mask.compress", &[All]).built_by(with_mask_vector),
    convert("x86.rdtscp", "", &[]).arity(1).built_by(time_stamp),
    adapt("x86.xop.vfrcz.{ss,sd}", "", &[At(1)]).arity(2),
    rename("x86.seh.recoverfp", "eh.recoverfp"),
    lower("x86.sse42.crc32.64.8", "x86.sse42.crc32.32.8", &[All]),
    lower("x86.{sse.sqrt.ps,sse2.sqrt.pd,avx.sqrt.ps.256,avx.sqrt.pd.256}", "sqrt", &[All]),
    expand("x86.{sse.sqrt.ss,sse2.sqrt.sd}", root_of_first_lane),
    lower("x86.fma.vfmadd.{ps,pd}{,.256}", "fma", &[All]),
    lower("x86.{sse2,avx2,avx512}.padds.*", "sadd.sat", &[All]),
    lower("x86.{sse2,avx2,avx512}.psubs.*", "ssub.sat", &[All]),
    lower("x86.{sse2,avx2}.paddus.*", "uadd.sat", &[All]),
    lower("x86.{sse2,avx2}.psubus.*", "usub.sat", &[All]),
    lower("x86.{sse2.pmaxs,sse41.pmaxsb,sse41.pmaxsd,avx2.pmaxs}.*", "smax", &[All]),
    lower("x86.{sse2.pmaxu,sse41.pmaxuw,sse41.pmaxud,avx2.pmaxu}.*", "umax", &[All]),
    lower("x86.{sse2.pmins,sse41.pminsb,sse41.pminsd,avx2.pmins}.*", "smin", &[All]),
    lower("x86.{sse2.pminu,sse41.pminuw,sse41.pminud,avx2.pminu}.*", "umin", &[All]),
    lower("x86.{ssse3.pabs.b.128,ssse3.pabs.w.128,ssse3.pabs.d.128,avx2.pabs}.*", "abs", &[All, False]),
    expand("x86.vcvtph2ps.{128,256}", widen_halves),
];

fn test_bits(call: &mut Rewrite<'_>) -> Option<Value> {
    let (mut args, callee) = (Values::new(), call.callee(&[])?);
    for index in 0..2 {
        let bits = call.cast(CastOp::BitCast, call.arg(index)?, call.param_type(callee, index)?)?;
        args.push(call.named(bits, "cast"));
    }
    let result = call.call(callee, &args)?;
    Some(call.take_name(result))
}

/// A mask was an integer of at least eight bits, and is now a vector of `i1`.
fn mask_vector(call: &mut Rewrite<'_>, mask: Value, lanes: u32) -> Option<Value> {
    let padded = call.try_vector_type(Type::I1, Lanes::fixed(lanes.max(8))).ok()?;
    let bits = call.cast(CastOp::BitCast, mask, padded)?;
    if lanes >= 8 {
        return Some(bits);
    }
    let used = call.shuffle(bits, bits, 0..lanes)?;
    Some(call.named(used, "extract"))
}

/// The listed call, in which the old third argument is the mask for the lanes of the second.
fn with_mask_vector(call: &mut Rewrite<'_>) -> Option<Value> {
    let (mut args, lanes) = (call.listed_args()?, call.lanes(call.type_of(call.arg(1)?))?.min);
    let place = args.iter().rposition(|&arg| Some(arg) == call.arg(2))?;
    args[place] = mask_vector(call, args[place], lanes)?;
    let callee = call.callee(&args)?;
    call.call(callee, &args)
}

/// The result, too, was an integer.
fn compare_with_mask(call: &mut Rewrite<'_>) -> Option<Value> {
    let (mut args, callee) = (call.listed_args()?, call.callee(&[])?);
    let lanes = call.lanes(call.param_type(callee, 3)?)?.min;
    args[3] = mask_vector(call, *args.get(3)?, lanes)?;
    let compared = call.call(callee, &args)?;
    let mut bits = compared;
    if lanes < 8 {
        let zeros = call.constant_of(call.type_of(compared), Constant::Null)?;
        bits =
            call.shuffle(compared, zeros, (0..8).map(|lane| if lane < lanes { lane } else { lanes + lane % lanes }))?;
    }
    let result = call.cast(CastOp::BitCast, bits, call.ty())?;
    call.take_name(compared);
    Some(result)
}

/// The processor's number was stored through a pointer, and is now a second result.
fn time_stamp(call: &mut Rewrite<'_>) -> Option<Value> {
    let results = call.listed_call()?;
    let processor = call.extract(results, 1)?;
    call.emit(Op::Store(Align::ONE.into()), &[processor, call.arg(0)?])?;
    call.take_name(results);
    call.extract(results, 0)
}

fn root_of_first_lane(call: &mut Rewrite<'_>) -> Option<Value> {
    let (vector, lane) = (call.arg(0)?, call.const_int(Type::I64, 0));
    let first = call.emit(Op::ExtractElement, &[vector, lane])?;
    let root = call.call_intrinsic(Intrinsic::SQRT, None, &[first])?;
    call.emit(Op::InsertElement, &[vector, root, lane])
}

fn widen_halves(call: &mut Rewrite<'_>) -> Option<Value> {
    let (mut bits, lanes) = (call.arg(0)?, call.lanes(call.ty())?);
    if lanes.min == 4 {
        bits = call.shuffle(bits, bits, 0..4)?;
    }
    let halves = call.try_vector_type(Type::HALF, lanes).ok()?;
    let halves = call.cast(CastOp::BitCast, bits, halves)?;
    let floats = call.cast(CastOp::FpExt, halves, call.ty())?;
    Some(call.named(floats, "cvtph2ps"))
}

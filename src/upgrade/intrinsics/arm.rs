//! Older intrinsics of Arm and AArch64.

use super::rewrite::Rewrite;
use super::rule::Arg::{All, At, Bfloats, False};
use super::rule::{Quirk, Rule, adapt, convert, expand, lower, rename};
use crate::ir::{CastOp, Constant, Intrinsic, Lanes, StructBody, Type, Value};

pub(super) const RULES: &[Rule] = &[
    adapt("{arm,aarch64}.thread.pointer", "thread.pointer", &[]),
    adapt("{arm,aarch64,aarch64.neon}.rbit.*", "bitreverse", &[All]),
    adapt("{arm,aarch64}.neon.bfdot.{v2f32.v8i8,v4f32.v16i8}", "", &[At(0), Bfloats(1), Bfloats(2)]),
    convert("{arm,aarch64}.neon.{bfmmla,bfmlalb,bfmlalt}.*", "", &[All]),
    adapt("arm.neon.vclz.*", "ctlz", &[All, False]),
    adapt("arm.neon.vcnt.*", "ctpop", &[All]),
    adapt("arm.neon.{vst1,vst2,vst3,vst4,vst2lane,vst3lane,vst4lane}.*", "", &[All]),
    rename("arm.neon.vqadds.*", "sadd.sat"),
    rename("arm.neon.vqaddu.*", "uadd.sat"),
    rename("arm.neon.vqsubs.*", "ssub.sat"),
    rename("arm.neon.vqsubu.*", "usub.sat"),
    rename("arm.neon.vrinta.*", "round"),
    rename("arm.neon.vrintm.*", "floor"),
    rename("{arm.neon.vrintn,arm.mve.vrintn,aarch64.neon.frintn}.*", "roundeven"),
    rename("arm.neon.vrintp.*", "ceil"),
    rename("arm.neon.vrintx.*", "rint"),
    rename("arm.neon.vrintz.*", "trunc"),
    lower("arm.mve.vctp64", "", &[All]).built_by(four_lane_predicate),
    rename("aarch64.neon.addp.{v4f16,v8f16,v2f32,v4f32,v2f64}", "aarch64.neon.faddp"),
    expand("aarch64.neon.bfcvt", |call| call.cast(CastOp::FpTrunc, call.arg(0)?, call.ty())),
    expand("aarch64.neon.bfcvtn", |call| narrow_to_bfloats(call, None, call.arg(0)?)),
    expand("aarch64.neon.bfcvtn2", |call| narrow_to_bfloats(call, call.arg(0), call.arg(1)?)),
    rename("aarch64.sve.addqv.{v8f16,v4f32,v2f64}.*", "aarch64.sve.faddqv"),
    rename("aarch64.sve.rev.*", "vector.reverse").arity(1),
    convert("aarch64.sve.bfdot.lane", "aarch64.sve.bfdot.lane.v2", &[All]),
    convert("aarch64.sve.bfmlalb.lane", "aarch64.sve.bfmlalb.lane.v2", &[All]),
    convert("aarch64.sve.bfmlalt.lane", "aarch64.sve.bfmlalt.lane.v2", &[All]),
    lower("aarch64.sve.fcvt.bf16f32", "aarch64.sve.fcvt.bf16f32.v2", &[All]).built_by(narrower_predicate),
    lower("aarch64.sve.fcvtnt.bf16f32", "aarch64.sve.fcvtnt.bf16f32.v2", &[All]).built_by(narrower_predicate),
    expand("aarch64.sve.ld2.*", |call| load_tuple(call, 2)),
    expand("aarch64.sve.ld3.*", |call| load_tuple(call, 3)),
    expand("aarch64.sve.ld4.*", |call| load_tuple(call, 4)),
    expand("aarch64.sve.tuple.{create2,create3,create4}.*", create_tuple),
    expand("aarch64.sve.tuple.get.*", get_part),
    expand("aarch64.sve.tuple.set.*", replace_part).with(Quirk::DeclaredLate),
];

/// A predicate of 64-bit lanes had four elements, and now has two.
fn four_lane_predicate(call: &mut Rewrite<'_>) -> Option<Value> {
    let predicate = call.listed_call()?;
    call.share_name(predicate);
    let bits = call.call_named("llvm.arm.mve.pred.v2i", None, &[predicate])?;
    call.call_named("llvm.arm.mve.pred.i2v", Some(call.ty()), &[bits])
}

/// Four floats as one half of eight `bfloat`s: behind the low half of `kept`, or else ahead of zeros.
fn narrow_to_bfloats(call: &mut Rewrite<'_>, kept: Option<Value>, floats: Value) -> Option<Value> {
    let half = call.try_vector_type(Type::BFLOAT, Lanes::fixed(4)).ok()?;
    let halves = match kept {
        Some(kept) => {
            let poison = call.constant_of(call.type_of(kept), Constant::Poison)?;
            [call.shuffle(kept, poison, 0..4)?, call.cast(CastOp::FpTrunc, floats, half)?]
        }
        None => [call.cast(CastOp::FpTrunc, floats, half)?, call.constant_of(half, Constant::Null)?],
    };
    call.shuffle(halves[0], halves[1], 0..8)
}

/// The predicate had the lanes of the result, and now has those of the source.
fn narrower_predicate(call: &mut Rewrite<'_>) -> Option<Value> {
    let mut args = call.listed_args()?;
    let narrow = call.try_vector_type(Type::I1, Lanes::scalable(4)).ok()?;
    let wide = call.call_named("llvm.aarch64.sve.convert.to.svbool", None, &[*args.get(1)?])?;
    args[1] = call.call_named("llvm.aarch64.sve.convert.from.svbool", Some(narrow), &[wide])?;
    let callee = call.callee(&args)?;
    let result = call.call(callee, &args)?;
    Some(call.share_name(result))
}

/// Where a part of this type begins in a tuple, which is one long vector.
fn first_lane(call: &mut Rewrite<'_>, part: Type, index: u64) -> Option<Value> {
    let lane = index.checked_mul(call.lanes(part)?.min.into())?;
    Some(call.const_int(Type::I64, lane as i64))
}

fn get_part(call: &mut Rewrite<'_>) -> Option<Value> {
    let lane = first_lane(call, call.ty(), call.number(1)?)?;
    let part = call.call_intrinsic(Intrinsic::VECTOR_EXTRACT, Some(call.ty()), &[call.arg(0)?, lane])?;
    call.declared_in_turn(part)?;
    Some(call.take_name(part))
}

fn set_part(call: &mut Rewrite<'_>, tuple: Value, index: u64, part: Value) -> Option<Value> {
    let lane = first_lane(call, call.type_of(part), index)?;
    call.call_intrinsic(Intrinsic::VECTOR_INSERT, None, &[tuple, part, lane])
}

fn replace_part(call: &mut Rewrite<'_>) -> Option<Value> {
    let tuple = set_part(call, call.arg(0)?, call.number(1)?, call.arg(2)?)?;
    Some(call.take_name(tuple))
}

fn join_parts(
    call: &mut Rewrite<'_>,
    count: usize,
    part: impl Fn(&mut Rewrite<'_>, usize) -> Option<Value>,
) -> Option<Value> {
    let mut tuple = call.constant_of(call.ty(), Constant::Poison)?;
    for index in 0..count {
        let part = part(call, index)?;
        tuple = set_part(call, tuple, index as u64, part)?;
    }
    Some(call.take_name(tuple))
}

fn create_tuple(call: &mut Rewrite<'_>) -> Option<Value> {
    join_parts(call, call.old().args().len(), |call, index| call.arg(index))
        .and_then(|tuple| call.declared_in_turn(tuple))
}

fn load_tuple(call: &mut Rewrite<'_>, count: u32) -> Option<Value> {
    let (element, lanes) = (call.scalar_type(call.ty()), call.lanes(call.ty())?);
    let part = call.try_vector_type(element, Lanes { min: lanes.min / count, ..lanes }).ok()?;
    let results = call.try_struct_type(StructBody { fields: &vec![part; count as usize], packed: false }).ok()?;
    let name = format!("llvm.aarch64.sve.ld{count}.sret");
    let parts = call.call_named(&name, Some(results), &[call.arg(0)?, call.arg(1)?])?;
    call.declared_in_turn(parts)?;
    join_parts(call, count as usize, |call, index| call.extract(parts, index))
}

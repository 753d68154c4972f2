//! Older intrinsics of no particular target, and of targets that have only a few.

use super::rewrite::{NO_RESULT, Rewrite};
use super::rule::Arg::{All, At, False, NoToken, NullLike};
use super::rule::{Quirk, Rule, adapt, convert, expand, lower, rename};
use crate::ir::{
    Align, AttrKind, AttrList, AttrPlace, AttrSet, CastOp, Constant, DebugRecord, FunctionRef, Intrinsic, Metadata,
    NodeKind, Op, Position, RecordKind, Type, Value, dwarf, limits,
};

pub(super) const RULES: &[Rule] = &[
    lower("lifetime.{start,end}.*", "", &[]).arity(2).built_by(lifetime).with(Quirk::SizeOverload),
    adapt("{memcpy,memmove,memset}.*", "", &[At(0), At(1), At(2), At(4)]).arity(5).built_by(aligned_memory),
    adapt("masked.{load,gather}.*", "", &[At(0), At(2), At(3)]).arity(4).built_by(|call| aligned_masked(call, 0)),
    adapt("masked.{store,scatter}.*", "", &[At(0), At(1), At(3)]).arity(4).built_by(|call| aligned_masked(call, 1)),
    adapt("{ctlz,cttz}.*", "", &[All, False]),
    adapt("objectsize.*", "", &[All, False, False]),
    adapt("objectsize.*", "", &[All, False]),
    // Unlike others, a call of these is made anew when only the suffixes change.
    adapt("{objectsize,ctpop,bitreverse,thread.pointer,convert.from.fp16}.*", "", &[All]),
    adapt("{var,ptr}.annotation.*", "", &[All, NullLike(1)]),
    convert("coro.end", "", &[All, NoToken]).built_by(without_result),
    rename("flt.rounds", "get.rounding"),
    rename("invariant.group.barrier.*", "launder.invariant.group"),
    rename("experimental.stepvector.*", "stepvector"),
    rename("experimental.vector.extract.*", "vector.extract"),
    rename("experimental.vector.insert.*", "vector.insert"),
    rename("experimental.vector.reverse.*", "vector.reverse"),
    rename("experimental.vector.interleave2.*", "vector.interleave2"),
    rename("experimental.vector.deinterleave2.*", "vector.deinterleave2"),
    rename("experimental.vector.partial.reduce.add.*", "vector.partial.reduce.add"),
    rename("experimental.vector.reduce.v2.*", "vector.reduce.*").arity(2),
    rename("experimental.vector.reduce.*", "vector.reduce.*").arity(1),
    expand("{experimental.,}vector.splice.*", splice).arity(3),
    expand("stackprotectorcheck", |_| NO_RESULT),
    expand("dbg.addr", debug_address).arity(3),
    lower("dbg.value", "", &[]).arity(4).built_by(debug_value_at_offset),
    convert("riscv.{aes32dsi,aes32dsmi,aes32esi,aes32esmi,sm4ks,sm4ed}.*", "", &[All]),
    convert("riscv.sha256sig0.i64", "riscv.sha256sig0", &[All]),
    convert("riscv.sha256sig1.i64", "riscv.sha256sig1", &[All]),
    convert("riscv.sha256sum0.i64", "riscv.sha256sum0", &[All]),
    convert("riscv.sha256sum1.i64", "riscv.sha256sum1", &[All]),
    convert("riscv.sm3p0.i64", "riscv.sm3p0", &[All]),
    convert("riscv.sm3p1.i64", "riscv.sm3p1", &[All]),
    rename("wasm.fma.*", "wasm.relaxed.madd"),
    rename("wasm.fms.*", "wasm.relaxed.nmadd"),
    rename("wasm.laneselect.*", "wasm.relaxed.laneselect"),
    rename("wasm.dot.i8x16.i7x16.*", "wasm.relaxed.dot.i8x16.i7x16.*"),
];

/// A marker without its size, on the `alloca` itself. One on anything else goes.
fn lifetime(call: &mut Rewrite<'_>) -> Option<Value> {
    let view = call.view();
    // The bound ends a cycle in unreachable code. Losing a marker is always safe.
    let bases = std::iter::successors(call.arg(1), |&pointer| same_address(view, pointer));
    let base = bases.take(limits::NESTING.into()).last()?;
    if view.definition(base).is_some_and(|slot| matches!(slot.op(), Op::Alloca(_))) {
        call.call_intrinsic(call.intrinsic()?, None, &[base])?;
    }
    NO_RESULT
}

/// The pointer that this one is merely a cast or copy of.
fn same_address(body: FunctionRef<'_>, pointer: Value) -> Option<Value> {
    let inst = body.definition(pointer)?;
    match inst.op() {
        Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast, _) => inst.operands().next(),
        Op::Gep(_) if inst.operands().skip(1).all(|index| body.as_i64(index) == Some(0)) => inst.operands().next(),
        _ => {
            let is_returned = |&index: &usize| inst.call_attr(AttrPlace::Param(index), AttrKind::Returned).is_some();
            inst.args().get((0..inst.args().len()).find(is_returned)?)
        }
    }
}

/// The alignment, which was the fourth argument, goes on each pointer. Zero says nothing.
fn aligned_memory(call: &mut Rewrite<'_>) -> Option<Value> {
    let align = match call.number(3)? {
        0 => None,
        bytes => Some(Align::try_new(bytes)?),
    };
    let mut list = call.old().call_info()?.attributes;
    let volatile = call.attrs_at(list, AttrPlace::Param(4));
    list = call.with_attr_set(list, AttrPlace::Param(3), volatile);
    list = call.with_attr_set(list, AttrPlace::Param(4), AttrSet::EMPTY);
    let pointers = if call.intrinsic() == Some(Intrinsic::MEMSET) { 1 } else { 2 };
    for place in (0..pointers).map(AttrPlace::Param) {
        list = match align {
            Some(align) => call.with_attr(list, place, align),
            None => call.without_attr(list, place, AttrKind::Align),
        };
    }
    let new = call.listed_call()?;
    call.dress(new, list, false).and(NO_RESULT)
}

/// The alignment, which followed the argument at `pointer`, goes on it.
fn aligned_masked(call: &mut Rewrite<'_>, pointer: usize) -> Option<Value> {
    let is_scattered = call.type_of(call.arg(pointer)?).is_vector();
    let align = match call.number(pointer + 1)? {
        0 if is_scattered => {
            let data = if pointer == 0 { call.ty() } else { call.type_of(call.arg(0)?) };
            call.default_align(call.scalar_type(data))
        }
        bytes => Align::try_new(bytes)?,
    };
    let (new, attachments) = (call.listed_call()?, call.old().attachments());
    let list = call.with_attr(AttrList::EMPTY, AttrPlace::Param(pointer), align);
    let inst = call.dress(new, list, true)?;
    call.set_attachments(inst, attachments);
    Some(call.take_name(new))
}

/// The new intrinsic gives nothing, so the old result must be unused.
fn without_result(call: &mut Rewrite<'_>) -> Option<Value> {
    let is_unused = call.view().uses(call.old().value()).next().is_none();
    call.listed_call().filter(|_| is_unused)?;
    if call.ty().is_void() { NO_RESULT } else { call.constant_of(call.ty(), Constant::Poison) }
}

fn splice(call: &mut Rewrite<'_>) -> Option<Value> {
    let offset = call.as_i64(call.arg(2)?)?;
    let intrinsic = if offset < 0 { Intrinsic::VECTOR_SPLICE_RIGHT } else { Intrinsic::VECTOR_SPLICE_LEFT };
    let distance = call.const_int(Type::I32, offset.wrapping_abs());
    call.call_intrinsic(intrinsic, None, &[call.arg(0)?, call.arg(1)?, distance])
}

fn metadata_arg(call: &Rewrite<'_>, index: usize) -> Option<Metadata> {
    call.view().as_metadata(call.arg(index)?)
}

fn add_value_record(call: &mut Rewrite<'_>, variable: Metadata, expression: Metadata) -> Option<Value> {
    let (value, location) = (metadata_arg(call, 0)?, call.old().location().into());
    let record = DebugRecord { kind: RecordKind::Value, value, variable, expression, location, assignment: None };
    let position = Position::Before(call.ty().is_void().then_some(call.old().id())?);
    call.add_record(position, record);
    NO_RESULT
}

/// The value of a variable at an offset other than zero can no longer be stated.
fn debug_value_at_offset(call: &mut Rewrite<'_>) -> Option<Value> {
    if !call.is_zero(call.arg(1)?) {
        return NO_RESULT;
    }
    add_value_record(call, metadata_arg(call, 2)?, metadata_arg(call, 3)?)
}

/// The variable's value is what is at the address.
fn debug_address(call: &mut Rewrite<'_>) -> Option<Value> {
    let old = call.as_node(metadata_arg(call, 2)?).filter(|old| old.kind() == NodeKind::Expression)?;
    let old: Vec<u64> = old.elements().collect();
    let (mut steps, mut rest) = (Vec::new(), &old[..]);
    while let Some(&operation) = rest.first()
        && !matches!(operation, dwarf::DW_OP_stack_value | dwarf::DW_OP_LLVM_fragment)
    {
        let step = rest.split_off(..1 + dwarf::argument_count(operation))?;
        if step != [dwarf::DW_OP_plus_uconst, 0] {
            steps.extend_from_slice(step);
        }
    }
    let expression = call.di_expression(&[&steps[..], &[dwarf::DW_OP_deref], rest].concat());
    add_value_record(call, metadata_arg(call, 1)?, expression.into())
}

/// Moves the results from the literal struct that the intrinsic gives into the struct that the call expects.
pub(super) fn repack_results(call: &mut Rewrite<'_>) -> Option<Value> {
    let (results, ty) = (call.listed_call()?, call.ty());
    call.dress(results, call.old().call_info()?.attributes, false)?;
    let mut packed = call.constant_of(ty, Constant::Poison)?;
    for index in 0..call.member_types(ty).len() {
        let operands = [packed, call.extract(results, index)?, call.const_int(Type::I32, index as i64)];
        packed = call.emit(Op::InsertValue, &operands)?;
    }
    Some(packed)
}

/// The same call of an intrinsic in place of a runtime function, if no cast is needed.
pub(super) fn runtime_call(call: &mut Rewrite<'_>) -> Option<Value> {
    call.old().called_function()?;
    let args: Vec<Value> = call.old().args().collect();
    let callee = call.callee(&args)?;
    let signature = call.signature(call.global(callee).value_type);
    let fits = signature.params.iter().zip(&args).all(|(&param, &arg)| param == call.type_of(arg));
    let new = (fits && signature.result == call.ty()).then(|| call.call(callee, &args))??;
    call.dress(new, AttrList::EMPTY, true)?;
    Some(call.take_name(new))
}

//! What a `musttail` call must share with its caller.

use super::Call;
use crate::ir::{
    AttrKind, AttrKind::*, AttrList, AttrPlace, Attribute, CallingConvention, CastOp, Op, Tables, ensure, invalid,
};
use crate::verify::attributes::{Bearer, Kinds};
use crate::verify::checker::Checked;
use crate::verify::lookup;

/// The attributes that decide how an argument is passed.
const ABI: Kinds = Kinds::new(&[
    StructRet,
    ByVal,
    InAlloca,
    InReg,
    AlignStack,
    SwiftSelf,
    SwiftAsync,
    SwiftError,
    Preallocated,
    ByRef,
]);
const NOT_IN_TAIL_CONVENTIONS: Kinds = Kinds::new(&[InAlloca, InReg, SwiftError, Preallocated, ByRef]);

pub(super) fn check(call: &Call<'_>, bearer: Bearer) -> Checked {
    let (tables, convention) = (call.body.tables(), call.info.convention);
    let caller = tables.function(call.body.id());
    let (ours, theirs) = (tables.signature(tables.global(call.body.id()).value_type), call.signature);
    let differs = |what| format!("a musttail call cannot differ from its caller in {what}");
    ensure!(bearer != Bearer::Assembly, "a call of inline assembly cannot be musttail");
    ensure!(ours.variadic == theirs.variadic, "{}", differs("being variadic"));
    ensure!(ours.result == theirs.result, "{}", differs("its result type"));
    ensure!(caller.convention == convention, "{}", differs("its calling convention"));
    check_return(call)?;

    if matches!(convention, CallingConvention::TAIL | CallingConvention::SWIFTTAIL) {
        let name = convention.keyword().unwrap_or_default();
        ensure!(!ours.variadic, "a musttail call of convention {name} cannot be variadic");
        let used = Kinds::of_params(tables, caller.attributes).or(Kinds::of_params(tables, call.info.attributes));
        return match used.and(NOT_IN_TAIL_CONVENTIONS).first() {
            Some(kind) => {
                Err(invalid!("with convention {name}, neither a musttail call nor its caller can use {kind}"))
            }
            None => Ok(()),
        };
    }
    let is_intrinsic = bearer == Bearer::Intrinsic && call.function().is_some();
    ensure!(is_intrinsic || ours.params == theirs.params, "{}", differs("its parameter types"));
    for index in 0..ours.params.len() {
        let same = passing(tables, caller.attributes, index).eq(passing(tables, call.info.attributes, index));
        ensure!(same, "{} {index}", differs("how it passes parameter"));
    }
    Ok(())
}

fn passing(tables: &Tables, list: AttrList, index: usize) -> impl Iterator<Item = Attribute> {
    let set = tables.attrs_at(list, AttrPlace::Param(index));
    let in_memory = tables.has_attr(set, ByVal) || tables.has_attr(set, ByRef);
    let matters = move |kind| ABI.has(kind) || (kind == AttrKind::Align && in_memory);
    tables.attributes(set).filter(move |attribute| attribute.kind().is_some_and(matters))
}

fn check_return(call: &Call<'_>) -> Checked {
    let (mut result, mut next) = (call.inst.value(), call.inst.next());
    if let Some(cast) = next.filter(|next| matches!(next.op(), Op::Cast(CastOp::BitCast, _))) {
        ensure!(cast.operands().get(0) == Some(result), "a bitcast after a musttail call must cast its result");
        (result, next) = (cast.value(), cast.next());
    }
    let ret = next.filter(|next| next.op() == Op::Ret).ok_or_else(|| invalid!("a ret must follow a musttail call"))?;
    let returns_it = ret.operands().all(|value| value == result || lookup::is_undefined(&call.body, value));
    ensure!(returns_it, "the ret after a musttail call must return its result");
    Ok(())
}

//! What a `musttail` call must share with its caller.

use super::Call;
use crate::ir::{
    AttrKind, AttrKind::*, AttrList, AttrPlace, Attribute, CallingConvention, CastOp, Op, Tables, ensure, invalid,
};
use crate::verify::attributes::{Bearer, Kinds};
use crate::verify::checker::Checked;
use crate::verify::lookup;
use crate::verify::memo::Memos;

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

/// What the parameters in one list have of [`ABI`].
#[derive(Clone, Copy)]
pub(in crate::verify) struct AbiAttributes {
    kinds: Kinds,
    /// No parameter from this one on has any.
    end: usize,
}

impl AbiAttributes {
    fn of(tables: &Tables, memos: &Memos, list: AttrList) -> Self {
        let sets = tables.param_attr_sets(list);
        memos.abi_attributes.answer(list, sets.len(), || {
            let last = sets.iter().rposition(|&set| Kinds::of(tables, set).intersects(ABI));
            Self { kinds: Kinds::of_params(tables, list).and(ABI), end: last.map_or(0, |last| last + 1) }
        })
    }
}

pub(super) fn check(call: &Call<'_>, memos: &Memos, bearer: Bearer) -> Checked {
    let (tables, convention) = (call.body.tables(), call.info.convention);
    let caller = tables.function(call.body.id());
    let (ours, theirs) = (tables.signature(tables.global(call.body.id()).value_type), call.signature);
    let differs = |what| format!("a musttail call cannot differ from its caller in {what}");
    ensure!(bearer != Bearer::Assembly, "a call of inline assembly cannot be musttail");
    ensure!(ours.variadic == theirs.variadic, "{}", differs("being variadic"));
    ensure!(ours.result == theirs.result, "{}", differs("its result type"));
    ensure!(caller.convention == convention, "{}", differs("its calling convention"));
    check_return(call)?;

    let [our_abi, their_abi] =
        [caller.attributes, call.info.attributes].map(|list| AbiAttributes::of(tables, memos, list));
    if matches!(convention, CallingConvention::TAIL | CallingConvention::SWIFTTAIL) {
        let name = convention.keyword().unwrap_or_default();
        ensure!(!ours.variadic, "a musttail call of convention {name} cannot be variadic");
        return match our_abi.kinds.or(their_abi.kinds).and(NOT_IN_TAIL_CONVENTIONS).first() {
            Some(kind) => {
                Err(invalid!("with convention {name}, neither a musttail call nor its caller can use {kind}"))
            }
            None => Ok(()),
        };
    }
    let is_intrinsic = bearer == Bearer::Intrinsic && call.function().is_some();
    ensure!(is_intrinsic || ours.params == theirs.params, "{}", differs("its parameter types"));
    // From the end, so that a call of an intrinsic takes no longer than it has arguments.
    for index in (0..ours.params.len().min(our_abi.end.max(their_abi.end))).rev() {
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

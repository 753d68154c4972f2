//! Intrinsics for garbage collectors.

use crate::ir::{
    AddressSpace, AttrKind, AttrPlace, Attribute, Function, FunctionType, Intrinsic, Intrinsic as I, MemoryLocation,
    ModRef, Op, Tables, Type, Value, ensure, invalid,
};
use crate::verify::attributes::memory_effects;
use crate::verify::calls::Call;
use crate::verify::checker::{Checked, Checker};
use crate::verify::lookup::{self, Through};
use crate::verify::memo::Memos;

/// A statepoint's arguments are an ID, a patch size, the target, its argument count, flags, then its arguments.
const TARGET: usize = 2;
const FIRST_ARGUMENT: usize = 5;

/// These are checked where they are declared.
pub(in crate::verify) fn check_pointer_queries(
    tables: &Tables,
    function: Function,
    signature: FunctionType<'_>,
) -> Checked {
    let result_fits = match tables.intrinsic_of(function) {
        Some(I::EXPERIMENTAL_GC_GET_POINTER_BASE) => signature.params == [signature.result],
        Some(I::EXPERIMENTAL_GC_GET_POINTER_OFFSET) => signature.result.is_int(),
        _ => return Ok(()),
    };
    let fits = result_fits && matches!(signature.params, [pointer] if pointer.is_pointer());
    ensure!(fits, "the intrinsic cannot have type {}", tables.show_type(tables.global(function).value_type));
    Ok(())
}

pub(super) fn check(call: &Call<'_>, memos: &Memos, intrinsic: Intrinsic) -> Checked {
    let body = call.body;
    match intrinsic {
        I::GCREAD | I::GCWRITE => {}
        I::GCROOT => {
            let slot = body.definition(Through::Casts.value(body, memos, call.arg(0))).map(|slot| slot.op());
            let Some(Op::Alloca(slot)) = slot else { return Err(invalid!("the first argument must be an alloca")) };
            ensure!(call.arg(1).is_constant(), "the second argument must be a constant");
            ensure!(
                slot.ty.is_pointer() || !body.is_zero(call.arg(1)),
                "a root that is not a pointer needs a descriptor"
            );
        }
        I::EXPERIMENTAL_GC_STATEPOINT => check_statepoint(call)?,
        I::EXPERIMENTAL_GC_RESULT => {
            if let Some(statepoint) = statepoint(call, call.arg(0))? {
                let expected = target_type(&statepoint)?.result;
                ensure!(call.signature.result == expected, "the result must be {}", body.show_type(expected));
            }
        }
        _ => return Ok(()),
    }
    check_collector(call)
}

fn check_collector(call: &Call<'_>) -> Checked {
    ensure!(!call.body.function(call.body.id()).gc.is_empty(), "its caller must name a gc");
    Ok(())
}

/// The statepoint that gives a token, unless that is undefined.
fn statepoint<'m>(user: &Call<'m>, token: Value) -> Checked<Option<Call<'m>>> {
    let statepoint = Call::producing(user.body, token, I::EXPERIMENTAL_GC_STATEPOINT);
    ensure!(statepoint.is_some() || lookup::is_undefined(&user.body, token), "the token must come from a statepoint");
    Ok(statepoint)
}

fn target_type<'m>(statepoint: &Call<'m>) -> Checked<FunctionType<'m>> {
    match statepoint.inst.call_attr(AttrPlace::Param(TARGET), AttrKind::ElementType) {
        Some(Attribute::Type(_, ty)) if ty.is_function() => Ok(statepoint.body.tables().signature(ty)),
        _ => Err(invalid!("the statepoint's target needs an elementtype that is a function type")),
    }
}

fn check_statepoint(call: &Call<'_>) -> Checked {
    let body = call.body;
    let effects = memory_effects(&body, call.info.attributes);
    let beyond_arguments = effects.with(MemoryLocation::Argument, ModRef::None).anywhere();
    let is_barrier =
        matches!(effects.anywhere(), ModRef::Write | ModRef::ReadWrite) && beyond_arguments != ModRef::None;
    ensure!(is_barrier, "it must be free to write any memory");
    ensure!(body.as_i64(call.arg(1)) >= Some(0), "the patch size cannot be negative");
    ensure!(call.number(4).is_some_and(|flags| flags < 4), "unknown flags");

    let target = target_type(call)?;
    let count = call.number(3).unwrap_or(0) as usize;
    let counts_agree = count == target.params.len() || (target.variadic && count > target.params.len());
    ensure!(counts_agree, "it passes {count} arguments to a target that takes {}", target.params.len());
    ensure!(!target.variadic || target.result.is_void(), "a variadic target must return void");
    let ends_well = call.args.len().checked_sub(count) == Some(FIRST_ARGUMENT + 2)
        && call.args.clone().rev().take(2).all(|arg| body.as_i64(arg) == Some(0));
    ensure!(ends_well, "exactly two zeros must follow the target's arguments");
    for (index, &expected) in (FIRST_ARGUMENT..).zip(target.params) {
        ensure!(call.arg_type(index) == expected, "argument {index} must be {}", body.show_type(expected));
        ensure!(!target.variadic || !call.has(index, AttrKind::StructRet), "a variadic target cannot take sret");
    }
    for token in body.uses(call.inst.value()) {
        let user = Call::of(body.inst(token.user)).and_then(|user| user.intrinsic());
        let is_projection = matches!(user, Some(I::EXPERIMENTAL_GC_RESULT | I::EXPERIMENTAL_GC_RELOCATE));
        ensure!(is_projection && token.index == 1, "only gc.result and gc.relocate can use its token");
    }
    Ok(())
}

impl Checker<'_> {
    pub(super) fn check_relocation(&mut self, call: &Call<'_>) -> Checked {
        let (body, result) = (call.body, call.signature.result);
        let pointer = body.scalar_type(result);
        ensure!(pointer.is_pointer(), "the result must be a pointer or a vector of them");
        let mut token = call.arg(0);
        if let Some(pad) = body.definition(token).filter(|pad| matches!(pad.op(), Op::LandingPad { .. })) {
            let invoke = match self.scratch.flow.graph_of(body).predecessors(pad.block()) {
                &[source] => body.terminator(source),
                _ => None,
            };
            token = invoke.ok_or_else(|| invalid!("the landingpad must belong to one statepoint"))?.value();
        }
        let Some(statepoint) = statepoint(call, token)? else { return Ok(()) };
        let bundle = statepoint.bundles("gc-live").next();
        let live = |index| bundle.as_ref().unwrap_or(&statepoint.args).get(call.number(index)? as usize);
        let derived = live(2).filter(|_| bundle.is_none() || live(1).is_some());
        let derived: Type =
            body.type_of(derived.ok_or_else(|| invalid!("an index is beyond the statepoint's live values"))?);
        let alike = body.scalar_type(derived) == pointer && derived.is_vector() == result.is_vector();
        ensure!(alike, "it cannot turn {} into {}", body.show_type(derived), body.show_type(result));
        check_collector(call)?;
        let manages_one_space = matches!(body.bytes(body.function(body.id()).gc), b"statepoint-example" | b"coreclr");
        ensure!(
            !manages_one_space || pointer == Type::pointer(AddressSpace::new(1)),
            "this gc manages only address space 1"
        );
        Ok(())
    }
}

//! Intrinsics about the stack frame: escaped slots, preallocated arguments, the stack protector.

use super::is_alloca;
use crate::ir::{
    AttrKind, BodyState, Function, FunctionRef, Intrinsic, Intrinsic as I, Module, Op, Value, ensure, invalid,
};
use crate::verify::body::Traits;
use crate::verify::calls::Call;
use crate::verify::checker::{Checked, Checker};
use crate::verify::lookup::{self, Through};
use crate::verify::memo::Memos;

impl Checker<'_> {
    pub(super) fn check_local_escape(&mut self, call: &Call<'_>) -> Checked {
        let body = call.body;
        ensure!(Some(call.inst.block()) == body.entry(), "it must be in the entry block");
        ensure!(!self.scratch.traits.contains(Traits::LOCAL_ESCAPE), "a function can call it only once");
        self.scratch.traits |= Traits::LOCAL_ESCAPE;
        let fits =
            |arg| (body.type_of(arg).is_pointer() && body.is_zero(arg)) || is_static_slot(body, &self.memos, arg);
        ensure!(call.args.clone().all(fits), "each argument must be an alloca of fixed size in the entry block");
        Ok(())
    }

    pub(super) fn check_local_recover(&mut self, call: &Call<'_>) -> Checked {
        let module = self.module;
        let parent = lookup::function(module, Through::Casts.value(call.body, &self.memos, call.arg(0)));
        let parent = parent.filter(|&parent| !module.is_declaration(parent));
        let parent = parent.ok_or_else(|| invalid!("the first argument must be a function that is defined here"))?;
        if module.body_state(parent) == BodyState::Loaded {
            let count = *self.escaped.entry(parent).or_insert_with(|| escaped_slots(module, parent));
            let exists = call.number(2).is_some_and(|index| index < count as u64);
            ensure!(exists, "that function hands only {count} slots to llvm.localescape");
        }
        Ok(())
    }
}

fn is_static_slot(body: FunctionRef<'_>, memos: &Memos, value: Value) -> bool {
    body.definition(Through::Casts.value(body, memos, value)).is_some_and(|slot| {
        matches!(slot.op(), Op::Alloca(alloca) if !alloca.inalloca)
            && Some(slot.block()) == body.entry()
            && slot.operands().all(|count| lookup::is_integer(&body, count))
    })
}

/// That body may not have been checked yet.
fn escaped_slots(module: &Module, function: Function) -> usize {
    let mut insts = module.body(function).into_iter().flat_map(|body| body.all_insts());
    let escape = insts.find(|inst| {
        let callee =
            inst.op().call_site().and(inst.operands().get(0)).and_then(|callee| lookup::function(module, callee));
        callee.and_then(|callee| module.intrinsic_of(callee)) == Some(I::LOCALESCAPE)
    });
    escape.map_or(0, |escape| escape.args().len())
}

pub(super) fn check(call: &Call<'_>, memos: &Memos, intrinsic: Intrinsic) -> Checked {
    let body = call.body;
    match intrinsic {
        I::STACKPROTECTOR => {
            let slot = Through::Casts.value(body, memos, call.arg(1));
            ensure!(is_alloca(body, slot), "the second argument must be an alloca");
        }
        I::VA_START => {
            ensure!(body.signature(body.global(body.id()).value_type).variadic, "its caller must be variadic")
        }
        I::GET_DYNAMIC_AREA_OFFSET => {
            let expected = body.pointer_int_type(body.data_layout().alloca_space());
            ensure!(call.signature.result == expected, "the result must be {}", body.show_type(expected));
        }
        I::CALL_PREALLOCATED_SETUP => check_setup(call)?,
        I::CALL_PREALLOCATED_ARG | I::CALL_PREALLOCATED_TEARDOWN => {
            let setup = Call::producing(body, call.arg(0), I::CALL_PREALLOCATED_SETUP);
            let setup = setup.ok_or_else(|| invalid!("the token must come from llvm.call.preallocated.setup"))?;
            if intrinsic == I::CALL_PREALLOCATED_ARG {
                ensure!(call.is(AttrKind::Preallocated), "the call needs the preallocated attribute");
                let exists = call.number(1).is_some_and(|index| Some(index) < setup.number(0));
                ensure!(exists, "the index must be a constant below the count that was set up");
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_setup(setup: &Call<'_>) -> Checked {
    let (body, token) = (setup.body, setup.inst.value());
    let count = setup.number(0).ok_or_else(|| invalid!("the count must be a constant"))?;
    let mut is_consumed = false;
    for user in body.uses(token) {
        let call = Call::of(body.inst(user.user)).ok_or_else(|| invalid!("only calls can use its token"))?;
        if matches!(call.intrinsic(), Some(I::CALL_PREALLOCATED_ARG | I::CALL_PREALLOCATED_TEARDOWN)) {
            continue;
        }
        ensure!(!std::mem::replace(&mut is_consumed, true), "only one call can take the arguments");
        let found = (0..call.args.len()).filter(|&index| call.has(index, AttrKind::Preallocated)).count() as u64;
        ensure!(found != 0 && found == count, "it sets up {count} arguments for a call that has {found} preallocated");
        let is_bundled = call.bundles("preallocated").flatten().next() == Some(token);
        ensure!(is_bundled, "the call must have its token in a \"preallocated\" bundle");
    }
    Ok(())
}

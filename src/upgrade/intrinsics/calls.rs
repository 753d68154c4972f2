//! The sweep that rewrites the calls of retired declarations. It builds no use lists.

use super::order::Declarations;
use super::rewrite::Rewrite;
use super::{Plan, Recipe, Retired};
use crate::ir::storage::HashMap;
use crate::ir::{
    Assignment, DebugRecord, Function, FunctionMut, Inst, Metadata, Module, Op, Position, RecordKind, Type, Value,
};
use crate::upgrade::loaded_functions;

impl Plan {
    /// Rewrites the calls in all bodies, and puts the new declarations in order.
    pub(in crate::upgrade) fn rewrite_all_calls(&mut self, module: &mut Module) {
        let mut declarations = std::mem::take(&mut self.declarations);
        if !self.retired.is_empty() {
            let mut functions = loaded_functions(module);
            if self.by_declaration {
                functions.reverse();
            }
            functions.into_iter().for_each(|function| self.sweep(module.body_mut(function), &mut declarations));
        }
        declarations.arrange(module);
    }

    /// Rewrites the calls in one body.
    pub(in crate::upgrade) fn rewrite_calls(&self, module: &mut Module, function: Function) {
        if !self.retired.is_empty() {
            self.sweep(module.body_mut(function), &mut Declarations::default());
        }
    }

    fn sweep(&self, mut body: FunctionMut<'_>, declarations: &mut Declarations) {
        let calls = body.view().all_insts().filter(|inst| inst.op().call_site().is_some());
        let calls: Vec<_> = calls.filter_map(|call| Some((call.id(), self.retired(call.operand(0))?))).collect();
        let mut rebuilt: Vec<(Inst, &Retired)> = Vec::new();
        for (call, retired) in calls {
            match retired.recipe {
                Recipe::Redirect(callee) if body.contains_global(callee) => body.set_operand_unchecked(call, 0, callee),
                Recipe::Record(kind) if is_plain_call(&body, call) => to_record(&mut body, call, kind),
                Recipe::Rebuild(_) => rebuilt.push((call, retired)),
                _ => {}
            }
        }
        // The order shows in the suffixes of names, and in the order of declarations.
        rebuilt.reverse();
        rebuilt.sort_by_key(|(_, retired)| retired.rank);
        let mut results = HashMap::default();
        rebuilt.retain(|&(call, retired)| {
            let result = rebuild(&mut body, declarations, call, retired);
            results.extend(result.filter(|_| !body.type_of(call).is_void()).map(|new| (Value::from(call), new)));
            result.is_some()
        });
        if !results.is_empty() {
            body.replace_values(|old| old.as_inst().and_then(|_| results.get(&old).copied()));
        }
        rebuilt.into_iter().for_each(|(call, _)| body.erase_unchecked(call));
    }
}

/// Whether it is a `call` with the type of its callee.
fn is_plain_call(body: &FunctionMut<'_>, call: Inst) -> bool {
    let call = body.view().inst(call);
    matches!(call.op(), Op::Call(..)) && call.called_function().is_some()
}

/// Builds what replaces a call, ahead of it, and returns the new result. A malformed call stays, for the verifier.
fn rebuild(
    body: &mut FunctionMut<'_>,
    declarations: &mut Declarations,
    call: Inst,
    retired: &Retired,
) -> Option<Value> {
    let Recipe::Rebuild(mut how) = retired.recipe else { return None };
    how.callee = how.callee.filter(|&callee| body.contains_global(callee));
    let result =
        is_plain_call(body, call).then(|| Rewrite::run(body.reborrow(), declarations, call, how, retired.rank));
    if let (None, Some(callee), Some(_)) = (result.flatten(), how.callee, how.intrinsic) {
        // Under a name that no intrinsic has, its fault would go unseen.
        body.set_operand_unchecked(call, 0, callee);
    }
    result.flatten()
}

fn to_record(body: &mut FunctionMut<'_>, call: Inst, kind: RecordKind) {
    let view = body.view();
    let (args, location) = (view.inst(call).args(), view.inst(call).location().into());
    let field = |index| args.get(index).and_then(|arg| view.as_metadata(arg)).unwrap_or(Metadata::NULL);
    let null = Metadata::NULL;
    let [value, variable, expression] =
        if kind == RecordKind::Label { [null, field(0), null] } else { [0, 1, 2].map(field) };
    let assignment = (kind == RecordKind::Assign).then(|| Assignment {
        id: field(3),
        address: field(4),
        address_expression: field(5),
    });
    debug_assert!(view.type_of(call) == Type::VOID, "the plan admits only debug intrinsics without a result");
    body.add_record(Position::Before(call), DebugRecord { kind, value, variable, expression, location, assignment });
    body.erase_unchecked(call);
}

//! The sweep that rewrites the calls of retired declarations. It builds no use lists.

use super::order::{Declarations, Rank};
use super::rewrite::Rewrite;
use super::{Plan, Rebuilding, Recipe};
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{
    Assignment, BodyState, DebugRecord, Function, FunctionMut, Inst, Metadata, Module, Op, Position, RecordKind, Value,
};

/// What a sweep carries from one body to the next.
#[derive(Default)]
struct Sweep {
    declarations: Declarations,
    /// The retired declarations that stand behind the current body.
    still_ahead: HashSet<Function>,
    call_count: i64,
    calls: Vec<(Inst, Recipe, Rank)>,
}

impl Plan {
    /// Rewrites the calls in all bodies, and puts the new declarations in order.
    pub(in crate::upgrade) fn rewrite_all_calls(&mut self, module: &mut Module) {
        let mut sweep = Sweep { declarations: std::mem::take(&mut self.declarations), ..Sweep::default() };
        if !self.retired.is_empty() {
            // Bitcode has all declarations ahead of the bodies.
            if sweep.declarations.rank_of_bodies.is_none() {
                sweep.still_ahead.clone_from(&sweep.declarations.existing);
            }
            for function in module.functions().collect::<Vec<_>>() {
                match module.body_state(function) {
                    BodyState::Loaded => sweep.body(self, module.body_mut(function)),
                    _ => drop(sweep.still_ahead.remove(&function)),
                }
            }
        }
        sweep.declarations.arrange(module);
    }

    /// Rewrites the calls in one body.
    pub(in crate::upgrade) fn rewrite_calls(&self, module: &mut Module, function: Function) {
        if !self.retired.is_empty() {
            Sweep::default().body(self, module.body_mut(function));
        }
    }
}

impl Sweep {
    fn body(&mut self, plan: &Plan, mut body: FunctionMut<'_>) {
        let Self { declarations, still_ahead, call_count, calls } = self;
        for call in body.view().all_insts().filter(|inst| inst.op().call_site().is_some()) {
            if let Some(retired) = plan.retired(call.operand(0)) {
                *call_count += 1;
                let is_ahead = matches!(retired.recipe, Recipe::Rebuild(_)) && still_ahead.contains(&retired.function);
                calls.push((call.id(), retired.recipe, retired.rank.of_call(*call_count, !is_ahead)));
            }
        }
        calls.retain(|&(call, recipe, _)| {
            match recipe {
                Recipe::Redirect(callee) if body.contains_global(callee) => body.set_operand_unchecked(call, 0, callee),
                Recipe::Record(kind) => to_record(&mut body, call, kind),
                _ => {}
            }
            matches!(recipe, Recipe::Rebuild(_))
        });
        // The order shows in the suffixes of names.
        calls.sort_unstable_by_key(|&(_, _, rank)| rank);
        let mut results = HashMap::default();
        calls.retain(|&(call, recipe, rank)| {
            let Recipe::Rebuild(how) = recipe else { return false };
            let result = rebuild(&mut body, declarations, call, how, rank);
            results.extend(result.filter(|_| !body.type_of(call).is_void()).map(|new| (Value::from(call), new)));
            result.is_some()
        });
        if !results.is_empty() {
            body.replace_values(|old| old.as_inst().and_then(|_| results.get(&old).copied()));
        }
        calls.drain(..).for_each(|(call, ..)| body.erase_unchecked(call));
    }
}

/// Builds what replaces a call, ahead of it, and returns the new result. A malformed call stays, for the verifier.
fn rebuild(
    body: &mut FunctionMut<'_>,
    declarations: &mut Declarations,
    call: Inst,
    mut how: Rebuilding,
    rank: Rank,
) -> Option<Value> {
    how.callee = how.callee.filter(|&callee| body.contains_global(callee));
    let result = match body.view().inst(call).op() {
        Op::Call(..) => Rewrite::run(body.reborrow(), declarations, call, how, rank),
        _ => None,
    };
    if let (None, Some(callee), Some(_)) = (result, how.callee, how.intrinsic) {
        // Under a name that no intrinsic has, its fault would go unseen.
        body.set_operand_unchecked(call, 0, callee);
    }
    result
}

/// An argument that is missing or is not metadata leaves its field `NULL`, which makes the debug information invalid.
fn to_record(body: &mut FunctionMut<'_>, call: Inst, kind: RecordKind) {
    let (view, old) = (body.view(), body.view().inst(call));
    if !matches!(old.op(), Op::Call(..)) || !old.ty().is_void() {
        return;
    }
    let (args, location) = (old.args(), old.location().into());
    let field = |index| args.get(index).and_then(|arg| view.as_metadata(arg)).unwrap_or(Metadata::NULL);
    let [value, variable, expression] = match kind {
        RecordKind::Label => [Metadata::NULL, field(0), Metadata::NULL],
        _ => [field(0), field(1), field(2)],
    };
    let assignment = (kind == RecordKind::Assign).then(|| Assignment {
        id: field(3),
        address: field(4),
        address_expression: field(5),
    });
    body.add_record(Position::Before(call), DebugRecord { kind, value, variable, expression, location, assignment });
    body.erase_unchecked(call);
}

//! The editing workloads. `llvm_editing.h` does the same work with LLVM's API.

use std::hint::black_box;

use irena::analysis::{Cfg, Dominators};
use irena::ir::Position;
use irena::passes::Mem2Reg;
use irena::{Function, Inst, Module, Value};

use crate::{best, best_with, milliseconds};

/// Prints a row for each workload.
pub fn time_all(module: &Module, runs: usize) {
    milliseconds("dominators", best(runs, || dominators(module)));
    milliseconds("link", best_with(runs, || module.clone(), link));
    let promoting = best_in_place(runs, || module.clone(), mem2reg);
    // LLVM has a quicker way than its pass; here they are one.
    ["mem2reg", "mem2reg-pass"].into_iter().for_each(|name| milliseconds(name, promoting));
    let mut doubled = module.clone();
    let copies = copy_results(&mut doubled);
    milliseconds("replace-uses", best_in_place(runs, || doubled.clone(), |module| replace_uses(module, &copies)));
    let singly = |module: &mut Module| replace_singly(module, &copies);
    milliseconds("replace-uses-singly", best_in_place(runs, || with_use_lists(doubled.clone()), singly));
    milliseconds("replace-uses-indexing", best_in_place(runs, || doubled.clone(), singly));
}

/// The box keeps a copy of the module's own bytes out of the time.
fn best_in_place(runs: usize, prepare: impl Fn() -> Module, work: impl Fn(&mut Module)) -> f64 {
    let work_and_keep = |mut module: Box<Module>| {
        work(&mut module);
        module
    };
    best_with(runs, || Box::new(prepare()), work_and_keep)
}

fn dominators(module: &Module) {
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    for body in module.bodies() {
        cfg.compute(body);
        dominators.compute(&cfg);
        black_box(&dominators);
    }
}

fn link(module: Module) -> Module {
    let mut linked = Module::new("linked");
    linked.link(module).expect("an empty module is in nobody's way");
    linked
}

#[inline(never)]
fn mem2reg(module: &mut Module) {
    module.for_each_body_with(Mem2Reg::default, |pass, mut body| pass.run_on(&mut body));
}

/// For each function, its instructions that have a result, with a copy of each.
type Copies = Vec<(Function, Vec<(Inst, Inst)>)>;

fn copy_results(module: &mut Module) -> Copies {
    module.for_each_body(|mut body| {
        let results = body.view().all_insts().filter(|inst| !inst.ty().is_void() && !inst.op().is_terminator());
        let results: Vec<Inst> = results.map(|inst| inst.id()).collect();
        let pairs = results.into_iter().map(|inst| (inst, body.clone_inst(inst, Position::Before(inst)))).collect();
        (body.view().id(), pairs)
    })
}

#[inline(never)]
fn replace_uses(module: &mut Module, copies: &Copies) {
    for (function, pairs) in copies {
        module.body_mut(*function).replace_results(pairs.iter().map(|&(old, copy)| (old, copy.into())));
    }
}

/// LLVM builds its use lists while it parses, and irena when it is first asked for a use.
fn with_use_lists(module: Module) -> Module {
    module.bodies().for_each(|body| _ = black_box(body.uses(Value::NULL).next()));
    module
}

#[inline(never)]
fn replace_singly(module: &mut Module, copies: &Copies) {
    for (function, pairs) in copies {
        let mut body = module.body_mut(*function);
        pairs.iter().for_each(|&(old, copy)| body.replace_all_uses(old, copy));
    }
}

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
    let promoting = best_with(runs, || module.clone(), mem2reg);
    // LLVM has a quicker way than its pass; here they are one.
    ["mem2reg", "mem2reg-pass"].into_iter().for_each(|name| milliseconds(name, promoting));
    let mut doubled = module.clone();
    let copies = copy_results(&mut doubled);
    milliseconds("replace-uses", best_with(runs, || doubled.clone(), |module| replace_uses(module, &copies)));
    let singly = |module| replace_singly(module, &copies);
    milliseconds("replace-uses-singly", best_with(runs, || with_use_lists(doubled.clone()), singly));
    milliseconds("replace-uses-indexing", best_with(runs, || doubled.clone(), singly));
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

fn mem2reg(mut module: Module) -> Module {
    module.for_each_body_with(Mem2Reg::default, |pass, mut body| pass.run_on(&mut body));
    module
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

fn replace_uses(mut module: Module, copies: &Copies) -> Module {
    let mut table = Vec::new();
    for (function, pairs) in copies {
        let mut body = module.body_mut(*function);
        table.clear();
        table.resize(body.view().inst_bound(), None);
        pairs.iter().for_each(|&(old, copy)| table[old.index()] = Some(copy.into()));
        body.replace_values(|value| table[value.as_inst()?.index()]);
    }
    module
}

/// LLVM builds its use lists while it parses, and irena when it is first asked for a use.
fn with_use_lists(module: Module) -> Module {
    module.bodies().for_each(|body| _ = black_box(body.uses(Value::NULL).next()));
    module
}

fn replace_singly(mut module: Module, copies: &Copies) -> Module {
    for (function, pairs) in copies {
        let mut body = module.body_mut(*function);
        pairs.iter().for_each(|&(old, copy)| body.replace_all_uses(old, copy));
    }
    module
}

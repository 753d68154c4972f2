//! Times irena in process, on one thread, with the system allocator. `main` lists the workloads.

use irena::Module;
use irena::passes::spirv;
use irena_perf::workloads::{file, micro};
use irena_perf::{FUNCTIONS, INSTS, best, best_with, editing, initialisers, milliseconds, row};

fn micro() {
    let (modules, calls) = (20_000, 2_000_000);
    let mut module = Module::new("m");
    let each = |seconds: f64, count: usize| seconds * 1e9 / count as f64;
    row("build+drop", best(7, || drop(micro::build_module(FUNCTIONS))) * 1e9 / INSTS, "ns/inst");
    row("build+erase", best(7, || micro::build_and_erase(&mut module, FUNCTIONS)) * 1e9 / INSTS, "ns/inst");
    row("tiny-module", each(best(7, || micro::tiny_modules(modules)), modules), "ns/module");
    row("intrinsic-hit", each(best(7, || micro::intrinsic_hits(&mut module, calls)), calls), "ns/call");
    row("function-hit", each(best(7, || micro::function_hits(&mut module, calls)), calls), "ns/call");
    #[cfg(feature = "jit")]
    irena_perf::jit::time_all();
}

/// A small input is cheap to repeat, and its times are noisy.
fn runs_for(text: &[u8]) -> usize {
    if text.len() < 100_000 { 300 } else { 4 }
}

fn file(text: &[u8]) {
    let runs = runs_for(text);
    let count = |module: &Module| module.bodies().map(|body| body.inst_count()).sum::<usize>() as f64;

    milliseconds("parse-text", best(runs, || file::read(text)));
    let module = file::read(text);
    row("instructions", count(&module), "insts");
    milliseconds("verify", best(runs, || file::verify(&module)));
    milliseconds("print-text", best(runs, || file::print(&module)));
    milliseconds("write-bitcode", best(runs, || file::write_bitcode(&module)));
    let bitcode = file::write_bitcode(&module);
    milliseconds("read-bitcode", best(runs, || file::read(&bitcode)));
    milliseconds("clone-module", best(runs, || module.clone()));
    milliseconds("asan", best_with(runs, || module.clone(), file::asan));
    editing::time_all(&module, runs);
    row("after-asan", count(&file::asan(module)), "insts");
}

fn edit(text: &[u8]) {
    editing::time_all(&file::read(text), runs_for(text));
}

fn prepare_for_spirv(text: &[u8]) {
    let both_passes = |mut module: Module| {
        spirv::prepare(&mut module, &spirv::Options::default()).expect("the module can be prepared");
        spirv::replace_aggregates(&mut module);
        module
    };
    milliseconds("spirv", best_with(3, || file::read(text), both_passes));
    row("functions", both_passes(file::read(text)).functions().count() as f64, "functions");
}

fn initialise(count: usize) {
    milliseconds("initialisers", best(3, || initialisers::build(count)));
    row("functions", initialisers::build(count).bodies().count() as f64, "functions");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["micro"] => micro(),
        #[cfg(feature = "jit")]
        ["jit"] => irena_perf::jit::time_all(),
        #[cfg(feature = "jit")]
        ["jit-once"] => irena_perf::jit::once(),
        #[cfg(feature = "jit")]
        ["jit-churn"] => irena_perf::jit::churn()?,
        ["show"] => irena::text::write(&micro::build_module(2), std::io::stdout())?,
        ["file", path] => file(&std::fs::read(path)?),
        ["edit", path] => edit(&std::fs::read(path)?),
        ["spirv", path] => prepare_for_spirv(&std::fs::read(path)?),
        ["initialisers", count] => initialise(count.parse()?),
        _ => {
            return Err(
                "usage: time micro | show | file FILE | edit FILE | spirv FILE | initialisers N | jit | jit-once | jit-churn"
                    .into(),
            );
        }
    }
    Ok(())
}

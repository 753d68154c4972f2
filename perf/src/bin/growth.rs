//! Puts one input through every operation, for `perf/growth`: `growth AXIS SIZE`. With no arguments, lists the axes.

use std::hint::black_box;

use irena::ir::{GlobalData, Position};
use irena::passes::Registry;
use irena::{Builder, Module, Type};
use irena_perf::axes::AXES;
use irena_perf::workloads::{file, micro};

/// Callgrind dumps its counts on entering this. The name is that of what has run since the last time.
#[inline(never)]
fn boundary(name: &str) {
    println!("{name}");
}

fn counted<T>(name: &str, work: impl FnOnce() -> T) -> T {
    boundary("-");
    let result = black_box(work());
    boundary(name);
    result
}

fn every_operation(text: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module = counted("parse", || file::read(text.as_bytes()));
    counted("verify", || file::verify(&module));
    counted("print", || file::print(&module));
    let bitcode = counted("write", || file::write_bitcode(&module));
    counted("read", || file::read(&bitcode));
    let copy = counted("clone", || module.clone());
    let mut linked = Module::new("linked");
    counted("link", || linked.link(copy))?;
    for name in ["asan<marked>", "mem2reg", "strip-debug", "internalize,globaldce"] {
        let (mut passes, mut copy) = (Registry::builtin().parse(name)?, module.clone());
        counted(name, || passes.run(&mut copy))?;
    }
    Ok(())
}

/// The axes that only a program can grow along.
fn through_the_api(size: usize) -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new("m");
    let function = counted("build", || micro::build_function(&mut module, 0, size));
    let results: Vec<_> = module.bodies().flat_map(|body| body.all_insts()).map(|inst| inst.id()).collect();
    counted("same-name", || results.iter().for_each(|&inst| module.body_mut(function).set_name(inst, "value")));
    let add = |_| module.add_global("global", GlobalData::variable(Type::I8, None));
    let globals: Vec<_> = counted("same-global-name", || (0..size).map(add).collect());
    let mut b = Builder::new(module.body_mut(function), Position::Before(results[0]));
    let loads: Vec<_> = globals.iter().filter_map(|&global| b.load(Type::I8, global).as_inst()).collect();
    counted("erase-globals", || {
        loads.iter().zip(&globals).try_for_each(|(&load, &global)| {
            module.body_mut(function).erase(load)?;
            module.erase_global(global)
        })
    })?;
    counted("initialisers", || irena_perf::initialisers::build(size));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [axis, size] = &arguments[..] else {
        AXES.iter().map(|(name, _)| *name).chain(["api"]).for_each(|name| println!("{name}"));
        return Ok(());
    };
    match AXES.iter().find(|(name, _)| name == axis) {
        Some((_, make)) => every_operation(&make(size.parse()?)),
        None if axis == "api" => through_the_api(size.parse()?),
        None => Err(format!("no axis is called {axis}").into()),
    }
}

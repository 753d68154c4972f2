//! `irena verify`, and the checks that the other subcommands make.

use std::path::PathBuf;

use irena::Module;
use irena::verify::{Fault, Report};

use crate::failure::{Failure, tell};
use crate::input;

/// Check modules against LLVM's rules
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irena verify a.ll b.bc")]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", default_value = "-")]
    inputs: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut reports = Vec::new();
    for path in &arguments.inputs {
        let checked = input::read_module(path).and_then(|mut module| check_input(&mut module, &input::name_of(path)));
        match checked {
            Err(Failure::Input(report)) => reports.push(report),
            other => other?,
        }
    }
    if reports.is_empty() { Ok(()) } else { Err(Failure::Input(reports.join("\n"))) }
}

/// Verifies a module that was just read, prints its warnings, and strips debug information that LLVM could not read.
pub fn check_input(module: &mut Module, name: &str) -> Result<(), Failure> {
    let failure = |report: Report| Failure::Input(listed(name, report.errors().chain(report.warnings())));
    let report = module.verify_or_strip().map_err(failure)?;
    if !report.faults().is_empty() {
        tell(listed(name, report.warnings()));
    }
    Ok(())
}

/// Verifies a module that we changed. Its warnings were printed when it was read.
pub fn check_output(module: &Module, name: &str) -> Result<(), Failure> {
    let headline = "error: the result is not valid IR";
    module
        .verify()
        .map(drop)
        .map_err(|report| Failure::Input(format!("{name}: {headline}\n{}", listed(name, report.errors()))))
}

fn listed<'r>(name: &str, faults: impl Iterator<Item = &'r Fault>) -> String {
    faults.map(|fault| format!("{name}: {fault}")).collect::<Vec<_>>().join("\n")
}

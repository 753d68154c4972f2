//! `irena link`

use std::path::PathBuf;

use irena::Module;
use irena::edit::Linker;

use crate::failure::{Failure, tell};
use crate::output::Output;
use crate::{input, verify};

/// Link modules into one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irena link main.bc util.ll -o prog.bc")]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

const NAME: &str = "irena-link";

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    arguments.output.check()?;
    let mut linked = Module::new(NAME);
    let mut linker = Linker::new(&mut linked);
    for path in &arguments.inputs {
        let (name, mut module) = (input::name_of(path), input::read_module(path)?);
        verify::check_input(&mut module, &name)?;
        linker.link(module).map_err(|cause| Failure::about(&name, cause))?;
        for warning in linker.take_warnings() {
            tell(format_args!("{name}: warning: {warning}"));
        }
    }
    verify::check_output(&linked, NAME)?;
    arguments.output.write(&linked)?;
    // The process is about to end, and that frees memory faster.
    std::mem::forget(linked);
    Ok(())
}

//! `irena opt`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use irena::passes::Registry;

use crate::failure::{Failure, tell};
use crate::output::Output;
use crate::{input, verify};

/// More gain nothing, and take seconds to start.
const MOST_THREADS: usize = 256;

/// Read a module, run passes on it, and write it
#[derive(clap::Args)]
#[command(after_help = examples())]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// The passes, in LLVM's syntax: a,b<x;y=1>
    #[arg(short, long, default_value = "", hide_default_value = true)]
    passes: String,
    #[command(flatten)]
    output: Output,
    /// How many threads to use [default: one for each core]
    #[arg(short = 'j', value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Verify neither the input nor the output
    #[arg(long)]
    no_verify: bool,
    /// Print the time of each phase to standard error
    #[arg(long)]
    time: bool,
}

fn examples() -> String {
    let passes = Registry::builtin().names().collect::<Vec<_>>().join(", ");
    format!(
        "Passes: {passes}

Examples:
  irena opt prog.bc -S                          show bitcode as text
  irena opt -p asan prog.ll -o checked.ll       check the functions marked sanitize_address
  irena opt -p 'mem2reg,asan<all>' a.ll -o a.bc promote stack slots, then check every function"
    )
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut pipeline =
        Registry::builtin().parse(&arguments.passes).map_err(|cause| Failure::Usage(cause.to_string()))?;
    arguments.output.check()?;
    if let Some(threads) = arguments.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(MOST_THREADS)).use_current_thread();
        pool.build_global().map_err(|cause| Failure::Usage(format!("cannot start {threads} threads: {cause}")))?;
    }
    let name = input::name_of(&arguments.input);
    let mut phase_start = Instant::now();
    let mut end_phase = |phase: &str| {
        if arguments.time {
            tell(format_args!("{phase:<16} {:9.2} ms", phase_start.elapsed().as_secs_f64() * 1e3));
            phase_start = Instant::now();
        }
    };

    let mut module = input::read_module(&arguments.input)?;
    // A plain conversion gives what `llvm-as | llvm-dis` does. Passes see text as `opt` and `llc` do.
    if pipeline.is_empty() {
        module.upgrade_string_attributes();
    }
    end_phase("read");
    if !arguments.no_verify {
        verify::check_input(&mut module, &name)?;
        end_phase("verify input");
    }
    let outcome = pipeline.run_with(&mut module, &mut end_phase).map_err(|cause| Failure::about(&name, cause))?;
    for note in &outcome.notes {
        tell(format_args!("{name}: {note}"));
    }
    for warning in &outcome.warnings {
        tell(format_args!("{name}: warning: {warning}"));
    }
    if outcome.leaves_invalid_ir && !arguments.output.is_text() {
        return Err(Failure::Usage(
            "the output of these passes is not valid IR, so it can only be text: use -S".into(),
        ));
    }
    if !(arguments.no_verify || outcome.leaves_invalid_ir || pipeline.is_empty()) {
        verify::check_output(&module, &name)?;
        end_phase("verify output");
    }
    arguments.output.write(&module)?;
    end_phase("write");
    // The process is about to end, and that frees memory faster.
    std::mem::forget(module);
    Ok(())
}

//! The `irena` command.

mod cfg;
mod failure;
mod input;
mod link;
mod opt;
mod output;
#[cfg(feature = "jit")]
mod run;
mod stats;
mod verify;
mod wrap;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Reads, checks, instruments and writes LLVM 22 IR, as text or bitcode, with no LLVM installed.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "Examples:
  irena opt prog.ll -o prog.bc             text to bitcode
  irena opt -p asan prog.bc -o checked.ll  add AddressSanitizer's checks
  irena verify *.ll                        check files against LLVM's rules

Exit status: 0 success, 1 bad input, 2 bad usage.";

#[derive(Subcommand)]
enum Command {
    Opt(opt::Arguments),
    Verify(verify::Arguments),
    Link(link::Arguments),
    Wrap(wrap::Arguments),
    #[cfg(feature = "jit")]
    Run(run::Arguments),
    #[cfg(not(feature = "jit"))]
    #[command(hide = true, disable_help_flag = true)]
    Run {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<OsString>,
    },
    Stats(stats::Arguments),
    Cfg(cfg::Arguments),
}

/// LLVM's tools take a long option after one dash.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text == "-passes" || text.starts_with("-passes=") => format!("-{text}").into(),
        _ => argument,
    }
}

fn main() -> ExitCode {
    let is_opt = std::env::args_os().nth(1).is_some_and(|command| command == "opt");
    let arguments = std::env::args_os().map(|argument| if is_opt { with_two_dashes(argument) } else { argument });
    let result = match Arguments::parse_from(arguments).command {
        Command::Opt(arguments) => opt::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Link(arguments) => link::run(arguments),
        Command::Wrap(arguments) => wrap::run(arguments),
        #[cfg(feature = "jit")]
        Command::Run(arguments) => run::run(arguments),
        #[cfg(not(feature = "jit"))]
        Command::Run { .. } => {
            Err(failure::Failure::Usage("this irena has no JIT: install it with --features jit".into()))
        }
        Command::Stats(arguments) => stats::run(arguments),
        Command::Cfg(arguments) => cfg::run(arguments),
    };
    result.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

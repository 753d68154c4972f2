//! Running programs from tests.

#![allow(dead_code, reason = "each test binary uses a part")]

pub mod naive_graph;
pub mod old_intrinsics;
pub mod random_edits;
pub mod samples;

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// The `irena` command.
pub const IRENA: &str = env!("CARGO_BIN_EXE_irena");

/// Runs a program on `input`. Panics if the program is missing.
#[track_caller]
pub fn run(program: impl AsRef<OsStr>, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let (program, input) = (program.as_ref(), input.as_ref());
    let spawned =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|cause| panic!("cannot run {}: {cause}", program.display()));
    let mut stdin = child.stdin.take().expect("it is piped");
    std::thread::scope(|scope| {
        // A program may end without reading its input.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the program ends")
    })
}

/// The standard output of a program that must succeed.
#[track_caller]
pub fn output(program: impl AsRef<OsStr>, args: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let Output { status, stdout, stderr } = run(&program, args, input);
    assert!(
        status.success(),
        "{} {args:?}: {status}\n{}",
        program.as_ref().display(),
        String::from_utf8_lossy(&stderr)
    );
    stdout
}

/// As [`output`], for text.
#[track_caller]
pub fn output_text(program: impl AsRef<OsStr>, args: &[&str], input: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(&output(program, args, input)).into_owned()
}

/// What LLVM makes of text: `llvm-as | llvm-dis`.
#[track_caller]
pub fn llvm_reprint(text: impl AsRef<[u8]>) -> String {
    output_text("llvm-dis-22", &["-o", "-"], output("llvm-as-22", &["-o", "-"], text))
}

/// Compiles `tests/data/AREA/oracle.cpp`, links it to LLVM's library, and returns the program's path.
pub fn llvm_program(area: &str) -> String {
    let program = format!("{}/{area}-oracle", env!("CARGO_TARGET_TMPDIR"));
    let source = repository(&format!("tests/data/{area}/oracle.cpp"));
    let flags = output_text("llvm-config-22", &["--cxxflags", "--ldflags", "--libs"], "");
    let args = ["-w", source.to_str().unwrap(), "-o", &program].into_iter().chain(flags.split_whitespace());
    output("clang++-22", &args.collect::<Vec<_>>(), "");
    program
}

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the folder of real programs that `perf/make-inputs` makes.
pub fn real_input(path: &str) -> PathBuf {
    static FOLDER: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    Path::new(FOLDER.get_or_init(|| output_text(repository("perf/make-inputs"), &[], "")).trim()).join(path)
}

/// The same module with every body unloaded.
pub fn unloaded(module: &irena::Module) -> irena::Module {
    irena::bitcode::read_lazy(irena::bitcode::write(module).unwrap(), "").unwrap()
}

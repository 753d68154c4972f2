//! Reading and printing text, against `llvm-as | llvm-dis`.

use irena::text::parse;

use crate::support::samples::{cases_in, files_in};
use crate::support::{llvm_reprint, output, repository, run};

#[track_caller]
fn assert_prints_as_llvm(name: &str, source: impl AsRef<[u8]>) {
    let ours = parse(&source, "<stdin>").unwrap_or_else(|error| panic!("{name}: {error}")).to_string();
    let theirs = llvm_reprint(source);
    let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
    assert!(ours == theirs, "{name}: ours and LLVM's differ, first in {difference:#?}");
}

#[test]
fn samples_print_as_in_llvm() {
    for (name, source) in files_in("tests/data/parse/exact") {
        assert_prints_as_llvm(&name, source);
    }
}

#[test]
fn unusual_spellings_mean_what_they_do_in_llvm() {
    for case in cases_in("tests/data/parse/unusual.txt") {
        assert_prints_as_llvm(&case, &case);
    }
}

#[test]
fn llvm_refuses_on_the_same_line() {
    for case in cases_in("tests/data/parse/refused.txt") {
        let source = case.split("\n; error").next().unwrap();
        let line = parse(source, "<stdin>").unwrap_err().line;
        let theirs = String::from_utf8_lossy(&run("llvm-as-22", &["--disable-output"], source).stderr).into_owned();
        assert!(theirs.contains(&format!("<stdin>:{line}:")), "{case}\n{theirs}");
    }
}

#[test]
fn llvm_refuses_the_unsound_samples() {
    for (name, source) in files_in("tests/data/parse/unsound") {
        assert!(!run("llvm-as-22", &["--disable-output"], source).status.success(), "{name}");
    }
}

#[test]
fn random_modules_print_as_in_llvm() {
    for seed in 0..40 {
        let seed = format!("--seed={seed}");
        assert_prints_as_llvm(&seed, output("llvm-stress-22", &[&seed, "--size=200"], ""));
    }
}

#[test]
fn clang_output_for_other_targets_prints_as_in_llvm() {
    let program = repository("tests/data/parse/portable.cpp");
    for target in [
        "aarch64-linux-gnu",
        "arm64e-apple-macos14",
        "x86_64-pc-windows-msvc",
        "i686-pc-windows-msvc",
        "wasm32-unknown-unknown",
        "riscv64-linux-gnu",
        "nvptx64-nvidia-cuda",
        "amdgcn-amd-amdhsa",
    ] {
        for level in ["-O0", "-O2"] {
            let args = [
                "-target",
                target,
                level,
                "-g",
                "-nogpulib",
                "-w",
                "-S",
                "-emit-llvm",
                "-o-",
                program.to_str().unwrap(),
            ];
            assert_prints_as_llvm(&format!("{target} {level}"), output("clang-22", &args, ""));
        }
    }
}

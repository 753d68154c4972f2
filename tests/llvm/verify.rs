//! The verifier: LLVM gives each case the verdict that the table has.

#[path = "../data/verify/mod.rs"]
mod cases;

use crate::support::{IRENA, output, real_input, run};

#[test]
fn llvm_agrees_with_the_table() {
    let mut wrong = Vec::new();
    for case in cases::all() {
        // Some faults make LLVM abort, and a symbolised backtrace takes a second.
        let result = run("env", &["LLVM_DISABLE_SYMBOLIZATION=1", "llvm-as-22", "-o", "-"], &case.source);
        let said = String::from_utf8_lossy(&result.stderr);
        let verdict = match result.status.success() {
            true if said.contains("warning: ignoring") => "warning",
            true => "valid",
            false if said.contains("does not verify") || said.contains("Broken module") => "error",
            false => "unreadable",
        };
        if !case.verdict.starts_with(verdict) {
            wrong.push(format!("{}\n  expected {}, LLVM: {verdict}: {said:.200}", case.line, case.verdict));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn llvm_reads_back_what_has_only_warnings() {
    for case in cases::all().iter().filter(|case| case.verdict.starts_with("warning")) {
        output("llvm-as-22", &["-o", "-"], output(IRENA, &["opt", "-S"], &case.source));
        output("llvm-dis-22", &["-o", "-"], output(IRENA, &["opt", "-o", "-"], &case.source));
    }
}

#[test]
fn optimised_cpp_with_debug_information_has_no_fault() {
    let result = run(IRENA, &["verify", real_input("ir/ledger-O2-g.ll").to_str().unwrap()], "");
    assert_eq!((result.status.code(), String::from_utf8_lossy(&result.stderr)), (Some(0), "".into()));
}

//! LLVM's tools on our bitcode.

use std::fs;

use crate::support::samples::files_in;
use crate::support::{llvm_reprint, output, output_text, real_input};

fn bitcode(text: impl AsRef<[u8]>) -> Vec<u8> {
    let module = irena::text::parse(text, "<stdin>").unwrap_or_else(|error| panic!("{error}"));
    irena::bitcode::write(&module).unwrap_or_else(|error| panic!("{error}"))
}

/// The order of predecessors is that of use lists, which we do not write.
#[track_caller]
fn assert_llvm_reads_the_same(name: &str, text: &[u8]) {
    let (ours, theirs) = (output_text("llvm-dis-22", &["-o", "-"], bitcode(text)), llvm_reprint(text));
    let [ours, theirs] =
        [&ours, &theirs].map(|text| text.lines().map(|line| line.split("; preds = ").next()).collect::<Vec<_>>());
    let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
    assert!(ours == theirs, "{name}: ours and LLVM's differ, first in {difference:#?}");
}

#[test]
fn irregular_samples_print_as_in_llvm() {
    for (name, source) in files_in("tests/data/print") {
        assert_eq!(irena::text::parse(&source, "<stdin>").unwrap().to_string(), llvm_reprint(&source), "{name}");
    }
}

#[test]
fn samples_are_the_same_to_llvm() {
    for (name, source) in ["tests/data/print", "tests/data/parse/exact"].into_iter().flat_map(files_in) {
        assert_llvm_reads_the_same(&name, source.as_bytes());
    }
}

#[test]
fn random_modules_are_the_same_to_llvm() {
    for seed in (0..20).map(|seed| format!("-seed={seed}")) {
        assert_llvm_reads_the_same(&seed, &output("llvm-stress-22", &[&seed, "-size=300"], ""));
    }
}

#[test]
fn lua_is_the_same_to_llvm_and_hardly_larger() {
    let text = fs::read(real_input("ir/lua-O2.ll")).unwrap();
    assert_llvm_reads_the_same("Lua", &text);
    assert!(bitcode(&text).len() * 10 <= output("llvm-as-22", &["-o", "-"], &text).len() * 11);
}

#[test]
fn clang_compiles_it_and_lld_links_it() {
    const MAIN: &str = "int printf(const char *, ...); int pick(int); int main(void) { printf(\"%d\", pick(1)); }";
    const PICK: &str = "int pick(int n) { static void *to[] = {&&a, &&b}; goto *to[n]; a: return 7; b: return 42; }";
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let (main, pick, program) = (path("main.bc"), path("pick.bc"), path("program"));
    for (file, source) in [(&main, MAIN), (&pick, PICK)] {
        let text = output("clang-22", &["-O1", "-g", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-"], source);
        fs::write(file, bitcode(text)).unwrap();
    }
    // Under another suffix, clang hands the files to the linker as they are.
    let (main_object, pick_object) = (path("main.o"), path("pick.o"));
    fs::copy(&main, &main_object).and_then(|_| fs::copy(&pick, &pick_object)).unwrap();
    for inputs in [&[&*main, &pick][..], &["-flto", "--ld-path=ld.lld-22", &main_object, &pick_object]] {
        output("clang-22", &[&["-O2", "-o", &program], inputs].concat(), "");
        assert_eq!(output_text(&program, &[], ""), "42");
    }
}

#[test]
fn llvm_links_a_block_address_that_a_later_function_takes() {
    let text = "define void @owner() { br label %b\nb: ret void }
        define ptr @user() { ret ptr getelementptr (i8, ptr blockaddress(@owner, %b), i64 1) }";
    let linked = output_text("llvm-link-22", &["-S", "-"], bitcode(text));
    assert!(linked.contains("blockaddress(@owner, %b)"), "{linked}");
}

//! Reading what LLVM's tools and compilers write.

use std::fs;

use crate::support::{llvm_reprint, output, output_text, repository};

fn data(name: &str) -> Vec<u8> {
    fs::read(repository(&format!("tests/data/bitcode_read/{name}"))).unwrap()
}

fn disassembled(bitcode: &[u8]) -> String {
    output_text("llvm-dis-22", &["-o", "-"], bitcode)
}

/// The lines without the summary and without comments, which show the order of LLVM's use lists.
fn lines(text: &str) -> Vec<&str> {
    let kept = text.lines().map(|line| line.split("; ").next().unwrap().trim_end());
    kept.filter(|line| !line.is_empty() && !line.starts_with('^')).collect()
}

#[track_caller]
fn assert_reads_as_llvm_does(bitcode: &[u8], what: &str) {
    let expected = disassembled(bitcode);
    let mut lazy = irena::bitcode::read_lazy(bitcode.to_vec(), what).unwrap();
    lazy.load_all().unwrap();
    for module in [irena::bitcode::read(bitcode, what).unwrap(), lazy] {
        let found = module.to_string();
        let (found, expected) = (lines(&found), lines(&expected));
        assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None, "{what}");
        assert_eq!(found.len(), expected.len(), "{what}");
    }
}

#[test]
fn the_samples_are_what_llvm_makes_of_their_sources() {
    for (sample, assembler) in [("current", "llvm-as-22"), ("typed", "llvm-as-14")] {
        let [source, bitcode, text] = ["ll", "bc", "read.ll"].map(|end| data(&format!("{sample}.{end}")));
        assert_eq!(disassembled(&bitcode).as_bytes(), text);
        assert_eq!(disassembled(&output(assembler, &["-o", "-"], source)).as_bytes(), text);
    }
}

#[test]
fn every_release_of_clang_is_read() {
    let source = data("program.cpp");
    for clang in ["clang-14", "clang-15", "clang-16", "clang-19", "clang-22"] {
        for options in [
            &["-O0", "-g", "-fno-discard-value-names", "--target=x86_64-linux-gnu"][..],
            &["-O2", "-g", "-flto=thin", "--target=aarch64-linux-gnu"],
            &["-O1", "-g", "--target=arm64-apple-macos11"],
            &["-O1", "--target=i686-windows-msvc"],
        ] {
            let arguments = [options, &["-xc++", "-std=c++17", "-emit-llvm", "-c", "-o", "-", "-"]].concat();
            assert_reads_as_llvm_does(&output(clang, &arguments, &source), &format!("{clang} {options:?}"));
        }
    }
}

#[test]
fn a_bitcast_between_address_spaces_goes_by_way_of_an_integer() {
    let source = "void *f(void (*code)(void)) { static void *label = &&end; goto *label; end: return (void *)code; }";
    for clang in ["clang-14", "clang-16"] {
        let bitcode = output(clang, &["-xc", "--target=avr", "-w", "-emit-llvm", "-c", "-o", "-", "-"], source);
        let text = disassembled(&bitcode);
        assert!(text.contains("= inttoptr i64") && text.contains("inttoptr (i64"), "{text}");
        assert_reads_as_llvm_does(&bitcode, clang);
    }
}

/// Unlike irena, LLVM puts nodes and the addresses of other functions' blocks inside the bodies that use them.
#[test]
fn large_bodies_are_read_on_threads() {
    // Names make the bodies large. LLVM takes none of over 1,024 bytes.
    let long = "n".repeat(1000);
    let slots: String = (0..20).map(|n| format!("%{long}{n} = alloca i8\n")).collect();
    for distance in [0, 25] {
        let function = |n: usize| {
            let other = (n + distance) % 50;
            format!(
                "define ptr @f{n}() {{ {slots} br label %{long}\n{long}: ret ptr blockaddress(@f{other}, %{long}), !note !{n} }}
                 !{n} = !{{!{n}, !{{!\"text{n}\", i64 {n}0000000000}}, !50}}\n"
            )
        };
        let bitcode = output("llvm-as-22", &["-o", "-"], (0..50).map(function).collect::<String>() + "!50 = !{}");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(|| assert_reads_as_llvm_does(&bitcode, "large"));
    }
}

#[test]
fn rustc_is_read() {
    let source = "pub fn longest(words: &[&str]) -> Option<String> { words.iter().max_by_key(|word| word.len()).map(|word| word.to_uppercase()) }";
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        let arguments = ["-", "--crate-type=lib", "-g", level, "-Ccodegen-units=1", "--emit=llvm-bc=-"];
        assert_reads_as_llvm_does(&output("rustc", &arguments, source), level);
    }
}

#[test]
fn every_kind_of_node_is_read() {
    let source = data("nodes.ll");
    assert_reads_as_llvm_does(&output("llvm-as-22", &["-disable-verify", "-o", "-"], source), "nodes");
}

#[test]
fn a_summary_is_skipped() {
    let source = "define void @f() {\n  ret void\n}";
    let bitcode = output("opt-22", &["-module-summary", "-module-hash", "-o", "-"], source);
    assert_eq!(lines(&irena::bitcode::read(&bitcode, "<stdin>").unwrap().to_string()), lines(&llvm_reprint(source)));
}

#[test]
fn several_modules_are_refused() {
    let paths = ["current.bc", "typed.bc"].map(|name| repository(&format!("tests/data/bitcode_read/{name}")));
    let both = output("llvm-cat-22", &["-b", "-o", "-", paths[0].to_str().unwrap(), paths[1].to_str().unwrap()], "");
    let error = irena::bitcode::read(&both, "both.bc").unwrap_err();
    assert!(error.message.contains("several modules") && error.producer.is_some(), "{error}");
}

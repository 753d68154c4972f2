//! Older IR reads as it does in LLVM 22.

use std::fs;

use irena::Module;

use crate::support::old_intrinsics::{Signature, signatures};
use crate::support::{llvm_reprint, output, output_text, repository};

/// But for the comments that list predecessors, whose order is not stored.
#[track_caller]
fn assert_identical(module: &Module, expected: &str, what: &str) {
    let lines = |text: &str| Vec::from_iter(text.lines().map(|line| line.split("; preds").next().unwrap().to_owned()));
    let (found, expected) = (lines(&module.to_string()), lines(expected));
    assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None, "{what}");
    assert_eq!(found.len(), expected.len(), "{what}");
}

#[track_caller]
fn check_text(text: &str, what: &str) {
    let mut module = irena::text::parse(text, "<stdin>").unwrap_or_else(|error| panic!("{what}: {error}"));
    module.upgrade_string_attributes();
    assert_identical(&module, &llvm_reprint(text), what);
    module.verify().unwrap_or_else(|report| panic!("{what}: {report}"));
}

#[track_caller]
fn check_bitcode(bitcode: &[u8], what: &str) {
    let module = irena::read(bitcode, "<stdin>").unwrap_or_else(|error| panic!("{what}: {error}"));
    let expected = output_text("llvm-dis-22", &["-o", "-"], bitcode);
    assert_identical(&module, &expected, what);
    let mut lazy = irena::bitcode::read_lazy(bitcode.to_vec(), "<stdin>").unwrap();
    lazy.load_all().unwrap();
    assert_identical(&lazy, &expected, &format!("{what}, lazily"));
}

fn data(name: &str) -> String {
    fs::read_to_string(repository("tests/data/upgrade").join(name)).unwrap()
}

#[test]
fn each_older_intrinsic() {
    let declarations: String = signatures().iter().map(Signature::declaration).collect();
    let callers: String = signatures().iter().map(Signature::caller).collect();
    check_text(&format!("{declarations}{callers}"), "declared first");
    check_text(&format!("{callers}{declarations}"), "declared last");
}

#[test]
fn each_kind_of_upgrade() {
    let files: Vec<_> = fs::read_dir(repository("tests/data/upgrade/text")).unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|entry| entry.unwrap().path()) {
        check_text(&fs::read_to_string(&path).unwrap(), &path.display().to_string());
    }
}

#[test]
fn branch_protection_depends_on_target_and_flags() {
    let text = data("text/flags-and-attributes.ll");
    for (old, new) in [
        ("aarch64-unknown", "thumbv7-unknown"),
        ("aarch64-unknown", "x86_64-unknown"),
        ("enforcement\", i32 1", "enforcement\", i32 2"),
        ("address\", i32 1", "address\", i32 0"),
        ("all\", i32 0", "all\", i32 1"),
    ] {
        assert!(text.contains(old));
        check_text(&text.replace(old, new), new);
    }
}

#[test]
fn data_layouts() {
    let triples = "x86_64-pc-linux i686-pc-windows-msvc i686-pc-windows-gnu i386-pc-elfiamcu arm64-apple-ios armv7 \
        amdgcn r600 spir64 spirv spirv32 riscv64 loongarch64 ppc64le powerpc-ibm-aix mips64el sparcv9 wasm32 nvptx64";
    let layouts = ["", "e-m:e-p:32:32-i64:64-f80:32-n64-S128", "E-m:m-p8:128:128-i64:64-G2-ni:7"];
    for (triple, layout) in triples.split(' ').flat_map(|triple| layouts.map(|layout| (triple, layout))) {
        // The load's alignment follows from the layout as written.
        let text = format!(
            "target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"
             define void @f(ptr %p) {{ load i128, ptr %p\n ret void }}"
        );
        check_text(&text, &format!("{triple} {layout}"));
    }
}

#[test]
fn output_of_older_clangs() {
    let source = data("program.c");
    let targets = [
        ["--target=x86_64-linux-gnu", "-mavx2"],
        ["--target=i686-pc-windows-msvc", "-O0"],
        ["--target=aarch64-linux-gnu", "-mbranch-protection=standard"],
        ["--target=riscv64-linux-gnu", "-fPIC"],
    ];
    for version in [14, 15, 16, 19] {
        for target in targets {
            let args = [&["-xc", "-", "-O2", "-g", "-c", "-emit-llvm", "-o", "-"], &target[..]].concat();
            let bitcode = output(format!("clang-{version}"), &args, &source);
            let what = format!("clang {version} {target:?}");
            check_text(&output_text(format!("llvm-dis-{version}"), &["-o", "-"], &bitcode), &what);
            check_bitcode(&bitcode, &what);
        }
    }
}

#[test]
fn scalable_vectors_of_older_clangs() {
    let source = "#include <arm_sve.h>
        svint32_t f(svbool_t p, int *q, svint32_t a) {
          svint32x2_t pair = svset2(svld2(p, q), 1, svrev(a));
          svst3(p, q, svcreate3(a, svget2(pair, 1), svget2(pair, 0)));
          return svld1(svrev_b32(p), q);
        }";
    let args = "-xc - --target=aarch64 -march=armv8-a+sve -ffreestanding -c -emit-llvm -o -";
    for clang in ["clang-14", "clang-16"] {
        let bitcode = output(clang, &Vec::from_iter(args.split(' ')), source);
        assert_identical(
            &irena::read(&bitcode, "<stdin>").unwrap(),
            &output_text("llvm-dis-22", &["-o", "-"], &bitcode),
            clang,
        );
    }
}

#[test]
fn faults_are_dropped_from_bitcode() {
    check_bitcode(&output("llvm-as-14", &["-disable-verify", "-o", "-"], data("faulty-for-llvm-14.ll")), "faults");
}

#[test]
fn what_is_kept_as_written_llvm_still_upgrades() {
    let text = "declare <4 x i32> @llvm.x86.avx512.mask.padd.d.128(<4 x i32>, <4 x i32>, <4 x i32>, i8)
        define <4 x i32> @f(<4 x i32> %a, i8 %mask) {
          %sum = call <4 x i32> @llvm.x86.avx512.mask.padd.d.128(<4 x i32> %a, <4 x i32> %a, <4 x i32> %a, i8 %mask)
          ret <4 x i32> %sum
        }";
    let module = irena::text::parse(text, "<stdin>").unwrap();
    module.verify().unwrap();
    assert!(module.find_function("llvm.x86.avx512.mask.padd.d.128").is_some());
    assert_eq!(llvm_reprint(module.to_string()), llvm_reprint(text));
}

//! The builder against LLVM's own, and what it builds in LLVM's hands.

#[path = "../../../examples/compiler/main.rs"]
#[allow(dead_code, reason = "its `main`")]
mod compiler;
mod fold;
#[path = "../../support/helpers.rs"]
mod helpers;
#[path = "../../../examples/instrument.rs"]
#[allow(dead_code, reason = "its `main`")]
mod instrument;
#[path = "../../support/random_functions.rs"]
mod random_functions;

use std::path::Path;
use std::sync::OnceLock;

use irena::ir::{DataLayout, Triple};
use irena::{Intrinsic, Module, Type};
use random_functions::Storage;

use crate::support::{llvm_program, output, output_text, repository, run};

/// Runs `tests/data/build/oracle.cpp`, which is linked to LLVM's library.
fn oracle(mode: &str, input: impl AsRef<[u8]>) -> String {
    static PROGRAM: OnceLock<String> = OnceLock::new();
    let program = PROGRAM.get_or_init(|| llvm_program("build"));
    output_text(program, &[mode], input)
}

/// Shows the first pieces that differ, where whole texts would be too long to read.
#[track_caller]
fn assert_same(ours: &str, theirs: &str, separator: &str) {
    let differing: Vec<_> = ours.split(separator).zip(theirs.split(separator)).filter(|(a, b)| a != b).collect();
    let shown: String =
        differing.iter().take(20).map(|(ours, theirs)| format!("ours: {ours}\nLLVM: {theirs}\n")).collect();
    assert!(ours == theirs, "{} differences:\n{shown}", differing.len());
}

#[test]
fn the_expected_text_of_the_helpers_is_llvms() {
    let theirs = oracle("helpers", helpers::SKELETON);
    expect_test::expect_file!["../../data/build/helpers.ll"].assert_eq(&theirs);
    assert_same(&helpers::module_after(|calls| calls()).to_string(), &theirs, "\n");
}

#[test]
fn every_intrinsic_is_declared_as_llvm_declares_it() {
    let mut module = Module::new("");
    // Interleaving needs lanes that divide by 2 to 8.
    let [ints, floats, pointers] = [Type::I32, Type::FLOAT, Type::PTR].map(|element| module.vector_type(element, 840));
    let candidates = [ints, Type::PTR, floats, pointers];
    for intrinsic in Intrinsic::all() {
        let count = intrinsic.overload_count();
        let overloads = |choice: usize| (0..count).map(|slot| candidates[choice >> (2 * slot) & 3]).collect::<Vec<_>>();
        let mut choices = 0..1 << (2 * count);
        assert!(
            choices.any(|choice| module.try_declare_intrinsic(intrinsic, &overloads(choice)).is_ok()),
            "{intrinsic}"
        );
    }
    assert_eq!(module.functions().count(), 16_123);
    let ours = module.to_string();
    assert_same(&ours, &oracle("redeclare", ours.replace("@llvm.", "@_llvm.")), "\n");
}

#[test]
fn triples_have_llvms_layouts() {
    let architectures = "arm armv7 armv7k armv6m armv8m.main armebv7 thumbv7 thumbv7em thumbeb aarch64 arm64e aarch64_be \
        arm64_32 arc avr bpfel bpfeb csky dxil hexagon loongarch32 loongarch64 m68k mips mipsel mips64 mips64el msp430 \
        powerpc ppcle ppc64 powerpc64le r600 amdgcn riscv32 riscv64 riscv64be sparc sparcv9 sparcel s390x i686 x86_64 \
        xcore xtensa nvptx nvptx64 spir spir64 spirv spirv32 spirv64v1.5 lanai wasm32 wasm64 ve";
    let systems = "unknown-linux-gnu unknown-unknown unknown-none-eabi unknown-linux-gnueabihf unknown-linux-android29 \
        apple-macosx14 apple-ios apple-watchos pc-windows-msvc pc-windows-gnu pc-windows-elf unknown-uefi \
        unknown-freebsd unknown-freebsd12 unknown-netbsd unknown-netbsd-eabi unknown-openbsd unknown-linux-musl \
        unknown-linux-gnux32 unknown-linux-gnu_ilp32 unknown-linux-gnuabin32 ibm-aix ibm-zos unknown-emscripten \
        amd-amdhsa nvidia-cuda unknown-vulkan pc-elfiamcu scei-lv2 unknown-wasip1 unknown-linux-ohos linux-gnu";
    let (mut triples, mut ours) = (String::new(), String::new());
    for (arch, system) in architectures.split(' ').flat_map(|arch| systems.split(' ').map(move |system| (arch, system)))
    {
        let text = format!("{arch}-{system}");
        let triple = Triple::new(&text);
        let layout = DataLayout::for_triple(&triple).unwrap();
        ours += &format!("{text} {} {} {}\n", triple.arch, triple.object_format, layout.as_str());
        triples += &format!("{text}\n");
    }
    assert_same(&ours, &oracle("triples", triples), "\n");
}

#[test]
fn random_functions_are_valid_and_variables_behave_like_slots() {
    let mut module = Module::new("random");
    let main = module.add_function("main", &[], Type::I32);
    let both =
        |seed| [Storage::Variables, Storage::Slots].map(|storage| random_functions::add(&mut module, seed, storage));
    let pairs: Vec<_> = (1..=150).map(both).collect();
    let mut b = module.define(main);
    for (pair, seed) in pairs.into_iter().zip(1..) {
        let [with_variables, with_slots] = pair.map(|function| b.call(function, [seed * 0x0123_4567_89ab_i64]));
        let differ = b.icmp(irena::ir::IntPredicate::Ne, with_variables, with_slots);
        b.if_then(differ, |b| _ = b.ret(seed));
    }
    b.ret(0);
    b.finish();
    module.verify().unwrap();
    let bitcode = irena::bitcode::write(&module).unwrap();
    output("opt-22", &["-passes=verify", "-disable-output"], &bitcode);
    assert_eq!(run("lli-22", &["-O0"], &bitcode).status.code(), Some(0), "the status is the seed that failed");
}

fn path_in(folder: &Path, name: &str) -> String {
    folder.join(name).to_str().unwrap().to_owned()
}

#[test]
fn the_example_compilers_program_runs_and_can_be_debugged() {
    let folder = tempfile::tempdir().unwrap();
    let [bitcode, program] = ["sample.bc", "sample"].map(|name| path_in(folder.path(), name));
    let source = path_in(&repository("examples/compiler"), "sample.toy");
    compiler::compile(&source, &bitcode, output_text("clang-22", &["-dumpmachine"], "").trim()).unwrap();
    for level in ["-O2", "-O0"] {
        output("clang-22", &["-Werror", level, &bitcode, "-o", &program], "");
        assert_eq!(output_text(&program, &[], ""), "squares: 185\ngcd: 21, fib: 6765\n");
    }
    let commands = [
        "break sample.toy:7",
        "break sample.toy:37",
        "run",
        "print answer",
        "print *list.next",
        "continue",
        "print rest",
    ];
    let args = commands.iter().flat_map(|command| ["-ex", command]).chain(["-batch", "-nx", &program]);
    let session = output_text("gdb", &args.collect::<Vec<_>>(), "");
    for expected in ["$1 = 185", "$2 = {value = 81, next = 0x", "gcd (a=1071, b=462)", "a = b;", "$3 = 147"] {
        assert!(session.contains(expected), "no `{expected}` in:\n{session}");
    }
}

#[test]
fn the_example_instrumentation_catches_a_division_by_zero() {
    let source = r#"int puts(const char *); void exit(int);
        void on_division_by_zero(const char *function) { puts(function); exit(0); }
        int share(int total, int among) { return total / among; }
        int main(void) { return share(6, 3) + share(1, 0); }"#;
    let bitcode = output("clang-22", &["-g", "-xc", "-c", "-emit-llvm", "-o", "-", "-"], source);
    let mut module = irena::read(&bitcode, "share").unwrap();
    assert_eq!(instrument::check_divisions(&mut module).unwrap(), 1);
    assert_eq!(output_text("lli-22", &[], module.to_string()), "share\n");
}

#[test]
fn the_expected_debug_information_is_valid_for_llvm() {
    let expected = include_str!("../../data/build/debug.ll");
    assert_same(
        expected.split_once('\n').unwrap().1,
        crate::support::llvm_reprint(expected).split_once('\n').unwrap().1,
        "\n",
    );
}

//! `irena run` against `lli` and native builds.

mod random;

use std::ops::Range;

use crate::support::{IRENA, output, output_text, real_input, repository};
use random::Writer;

const EFFORTS: [&str; 3] = ["-O0", "-O1", "-O2"];

/// The seeds in `IRENA_JIT_SEEDS`, as `FIRST..END`, or else the first few.
fn seeds(quick: u64) -> Range<u64> {
    let Ok(range) = std::env::var("IRENA_JIT_SEEDS") else { return 0..quick };
    let (first, end) = range.split_once("..").expect("IRENA_JIT_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_functions_agree_with_lli() {
    let mut differences = Vec::new();
    for seeds in seeds(150).collect::<Vec<_>>().chunks(250) {
        let mut writer = Writer::new();
        seeds.iter().for_each(|&seed| writer.function(seed));
        let inputs = [0, -1, 0x1234_5678_9abc_def1_i64];
        writer.main(seeds.iter().flat_map(|&seed| inputs.map(|input| (seed, format!("@f{seed}(i64 {input})")))));
        let expected = output_text("lli-22", &["-O0", "-mcpu=x86-64"], &writer.text);
        assert_eq!(expected.lines().count(), seeds.len() * inputs.len());
        for effort in EFFORTS {
            let found = output_text(IRENA, &["run", effort], &writer.text);
            assert_eq!(found.lines().count(), expected.lines().count());
            let different = expected.lines().zip(found.lines()).filter(|(expected, found)| expected != found);
            differences.extend(different.map(|(line, _)| format!("{} {effort}", line.split(' ').next().unwrap())));
        }
    }
    differences.dedup();
    assert!(differences.is_empty(), "these seeds differ: {differences:?}");
}

#[test]
fn random_signatures_agree_with_native_code_both_ways() {
    let (seeds, folder) = (seeds(60), tempfile::tempdir().unwrap());
    let (mut native, mut jitted) = (Writer::new(), Writer::new());
    for seed in seeds.clone() {
        native.caller_and_callee("native_", seed);
        jitted.caller_and_callee("", seed);
        jitted.text += &format!("declare void @native_callee{seed}()\ndeclare i64 @native_caller{seed}(ptr)\n");
    }
    let sides = [("native_", "native_"), ("native_", ""), ("", "native_"), ("", "")];
    let calls =
        |seed| sides.map(|(caller, callee)| (seed, format!("@{caller}caller{seed}(ptr @{callee}callee{seed})")));
    jitted.main(seeds.clone().flat_map(calls));
    let library = folder.path().join("native.so").display().to_string();
    output("clang-22", &["-w", "-shared", "-fPIC", "-x", "ir", "-", "-o", &library], &native.text);
    let printed = output_text("env", &[&format!("LD_PRELOAD={library}"), IRENA, "run"], &jitted.text);
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines.len(), seeds.count() * sides.len());
    let different: Vec<_> =
        lines.chunks(sides.len()).filter(|results| results.iter().any(|line| *line != results[0])).collect();
    assert!(different.is_empty(), "caller and callee native or not, as {sides:?}: {different:#?}");
}

/// Builds C to IR, and demands the same output from `irena run` as from a native build of that IR.
fn agrees_with_native_build(source: &str, flags: &[&str], efforts: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let [bitcode, program] = ["program.bc", "program"].map(|name| folder.path().join(name).display().to_string());
    output("clang-22", &[&["-w", "-c", "-emit-llvm", "-x", "c", "-", "-o", &bitcode], flags].concat(), source);
    output("clang-22", &[&bitcode, "-o", &program, "-lm"], "");
    let expected = output_text(&program, &["2"], "");
    assert!(!expected.is_empty());
    for effort in efforts {
        assert_eq!(output_text(IRENA, &["run", effort, &bitcode, "--", "2"], ""), expected, "{flags:?}, run {effort}");
    }
}

#[test]
fn c_features_agree_with_native_builds() {
    for flags in [&["-O0", "-g"][..], &["-O2"], &["-O3", "-march=x86-64-v2", "-fno-math-errno"]] {
        agrees_with_native_build(include_str!("../../data/jit/features.c"), flags, &EFFORTS);
    }
}

fn real_program(name: &str, flags: &[&str]) {
    let [library, driver] =
        [real_input(&format!("sources/{name}.c")), repository(&format!("tests/data/asan/{name}.c"))];
    let source = format!("#include {library:?}\n#include {driver:?}\n");
    let headers = format!("-I{}", real_input("sources").display());
    agrees_with_native_build(&source, &[flags, &[&headers]].concat(), &["-O1"]);
}

/// These keep out all inline assembly but `cpuid`.
const ZSTD: [&str; 3] = ["-DZSTD_NO_INTRINSICS", "-DDYNAMIC_BMI2=0", "-fgnuc-version=0"];

#[test]
fn sqlite_unoptimised() {
    real_program("sqlite", &["-O0"]);
}

#[test]
fn zstd_unoptimised() {
    real_program("zstd", &[&["-O0"][..], &ZSTD].concat());
}

#[test]
#[ignore = "clang takes a minute"]
fn sqlite_optimised() {
    real_program("sqlite", &["-O2"]);
}

#[test]
#[ignore = "clang takes a minute"]
fn zstd_optimised() {
    real_program("zstd", &[&["-O2"][..], &ZSTD].concat());
}

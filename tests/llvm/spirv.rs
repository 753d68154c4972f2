//! SPIR-V preparation beside `llc`'s pass, through `spirv-val`, and run on the host.

use std::fmt::Write;

use crate::support::{IRENA, output, output_text, run};

const KERNEL: &str = r#"
@list = private constant [45 x i8] c"{25}{44:4}{5635:\22abc\22}{1:9999999999}{2,\227\22}\00\00"
@word = private constant [6 x i8] c"hello\00"
@numbers = private constant { i32, i1, i8 } { i32 3, i1 true, i8 -1 }

define spir_kernel void @k(ptr addrspace(1) %p, i32 %n, i8 %byte, <2 x i16> %v, i64 %wide, float %x) strictfp {
entry:
  %slot = alloca [3 x i32]
  call void @llvm.lifetime.start(ptr %slot)
  call void @llvm.memset(ptr addrspace(1) %p, i8 %byte, i32 %n, i1 true)
  call void @llvm.memset(ptr addrspace(1) %p, i8 0, i32 4, i1 false)
  %less = call i1 @llvm.experimental.constrained.fcmp(float %x, float 1.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  call void @llvm.assume(i1 %less)
  %likely = call i32 @llvm.expect(i32 %n, i32 1)
  switch i32 %likely, label %done [ i32 0, label %narrow  i32 1, label %broad ]
done:
  call void @llvm.lifetime.end(ptr %slot)
  ret void
narrow:
  %a = call <2 x i16> @llvm.bswap(<2 x i16> %v)
  %b = call i32 @llvm.bswap(i32 %n)
  store <2 x i16> %a, ptr addrspace(1) %p
  store i32 %b, ptr %slot
  br label %done
broad:
  %c = call i64 @llvm.bswap(i64 %wide)
  %d = call i64 @llvm.ctpop(i64 %c)
  store i64 %d, ptr addrspace(1) %p
  br label %done
}
"#;

const BACK_END_ONLY: &str = r#"
%S = type { i32, float }
declare %S @make([2 x i32])

define void @annotated(ptr %p, ptr %callback, %S %s) {
  %a = call ptr @llvm.ptr.annotation(ptr %p, ptr @list, ptr null, i32 0, ptr null)
  %b = call ptr @llvm.ptr.annotation(ptr %a, ptr @word, ptr null, i32 0, ptr @numbers)
  %made = call %S @make([2 x i32] [i32 1, i32 2])
  %field = extractvalue %S %made, 0
  call void %callback(%S %s)
  call void %callback(%S %s)
  %named = call %S %callback(ptr %b)
  ret void
unreached:
  ret void
}
"#;

/// Without the module's name and the comments on predecessors.
fn comparable(text: &str) -> Vec<&str> {
    let lines = text.lines().skip_while(|line| !line.starts_with("source_filename"));
    lines.map(|line| line.split("; preds").next().unwrap().trim_end()).filter(|line| !line.is_empty()).collect()
}

#[test]
fn both_passes_together_are_llvms() {
    let settings = [
        ("spirv64-unknown-unknown", "", "-O0"),
        ("spirv32-unknown-unknown", "expect-assume", "--spirv-ext=+SPV_KHR_expect_assume"),
        ("spirv64-unknown-unknown", "allow-unknown=llvm.ctp", "--spv-allow-unknown-intrinsics=llvm.ctp"),
        ("spirv-unknown-vulkan1.3-compute", "", "-O0"),
        ("spirv64-amd-amdhsa", "", "-O0"),
    ];
    for (triple, params, flag) in settings {
        let dump = |when: &str, text: &str| {
            let only = ["-start-before=prepare-functions", "-stop-after=prepare-functions", "-o", "/dev/null", flag];
            let done = run("llc-22", &[&only[..], &[&format!("-print-{when}=prepare-functions")]].concat(), text);
            let report = String::from_utf8(done.stderr).unwrap();
            assert!(done.status.success(), "{report}");
            report[report.find("; ModuleID").unwrap()..].to_owned()
        };
        // AMD's functions are in another address space than these callbacks.
        let rest = if triple.contains("amd") { "" } else { BACK_END_ONLY };
        let before = dump("before", &format!("target triple = \"{triple}\"\n{KERNEL}{rest}"));
        let ours =
            output_text(IRENA, &["opt", "-S", "-p", &format!("spirv-prepare<{params}>,spirv-aggregates")], &before);
        let theirs = dump("after", &before);
        let (ours, theirs) = (comparable(&ours), comparable(&theirs));
        assert_eq!(ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs), None, "{triple} {params}");
        assert_eq!(ours.len(), theirs.len());
    }
}

#[test]
fn prepared_kernels_compile_and_validate() {
    let bodies = [
        "%r = call i32 @llvm.bswap(i32 %n)",
        "%r = call i32 @llvm.fshl(i32 %n, i32 7, i32 %n)",
        "%r = call i32 @llvm.fshr(i32 %n, i32 7, i32 %n)",
        "call void @llvm.memset(ptr addrspace(1) %p, i8 1, i32 %n, i1 false)\n%r = add i32 %n, 1",
        "%s = alloca i32\ncall void @llvm.lifetime.start(ptr %s)\nstore i32 %n, ptr %s\n%r = load i32, ptr %s",
    ];
    for body in bodies {
        let kernel = format!(
            "target triple = \"spirv64-unknown-unknown\"\n\
             define spir_kernel void @k(ptr addrspace(1) %p, i32 %n) {{\n{body}\nstore i32 %r, ptr addrspace(1) %p\nret void\n}}"
        );
        let prepared = output(IRENA, &["opt", "-p", "spirv-prepare"], kernel);
        output("spirv-val", &["-"], output("llc-22", &["-O0", "-filetype=obj", "-o", "-"], prepared));
    }
}

/// The calls in `@lowered` go to helpers, and `main` counts where they disagree with the intrinsics.
#[test]
fn helpers_agree_with_their_intrinsics() {
    let mut random = fastrand::Rng::with_seed(8);
    let (mut lowered, mut declared, mut checks, mut count) = (String::new(), String::new(), String::new(), 0);
    let swaps = [16_u32, 32, 48, 64, 128].map(|bits| ("bswap", bits, 1));
    let shifts = [1, 8, 13, 32, 64, 128].into_iter().flat_map(|bits| [("fshl", bits, 3), ("fshr", bits, 3)]);
    for (name, bits, arity) in swaps.into_iter().chain(shifts) {
        for lanes in [None, Some(2)] {
            let ty = lanes.map_or(format!("i{bits}"), |lanes| format!("<{lanes} x i{bits}>"));
            let (function, all) =
                (format!("@{name}.{bits}.{}", lanes.is_some()), format!("i{}", bits * lanes.unwrap_or(1)));
            let params = (0..arity).map(|at| format!("{ty} %p{at}")).collect::<Vec<_>>().join(", ");
            writeln!(
                lowered,
                "define {ty} {function}({params}) {{ %r = call {ty} @llvm.{name}({params}) ret {ty} %r }}"
            )
            .unwrap();
            writeln!(declared, "declare {ty} {function}({params})").unwrap();
            let edges = [0, 1, u128::from(bits) - 1, bits.into(), 2 * u128::from(bits), 1 << (bits - 1), u128::MAX];
            for last in edges.into_iter().chain([(); 8].map(|()| random.fork().u128(..))) {
                let args = (1..=arity).map(|at| {
                    let number = if at == arity { last } else { random.u128(..) } & u128::MAX >> (128 - bits);
                    lanes.map_or(format!("{ty} {number}"), |_| format!("{ty} splat (i{bits} {number})"))
                });
                let (args, n) = (args.collect::<Vec<_>>().join(", "), count);
                writeln!(checks, "%a{n} = call {ty} {function}({args})\n%b{n} = call {ty} @llvm.{name}({args})")
                    .unwrap();
                writeln!(checks, "%c{n} = bitcast {ty} %a{n} to {all}\n%d{n} = bitcast {ty} %b{n} to {all}").unwrap();
                writeln!(checks, "%e{n} = icmp ne {all} %c{n}, %d{n}\n%w{} = or i1 %w{n}, %e{n}", n + 1).unwrap();
                count += 1;
            }
        }
    }
    lowered +=
        "define void @fill(ptr %p, i8 %v, i64 %n) { call void @llvm.memset(ptr %p, i8 %v, i64 %n, i1 false) ret void }";
    let fills = "%m = alloca i64\nstore i64 0, ptr %m\ncall void @fill(ptr %m, i8 -1, i64 0)\ncall void @fill(ptr %m, i8 2, i64 3)\n\
                 %filled = load i64, ptr %m\n%w0 = icmp ne i64 %filled, u0x020202";
    let main = format!(
        "{declared}declare void @fill(ptr, i8, i64)\ndefine i32 @main() {{\n{fills}\n{checks}%s = zext i1 %w{count} to i32\nret i32 %s\n}}"
    );

    let folder = tempfile::tempdir().unwrap();
    let helpers = folder.path().join("helpers.ll");
    let prepared = output_text(IRENA, &["opt", "-S", "-p", "spirv-prepare"], lowered);
    assert!(!prepared.lines().any(|line| line.contains("call ") && line.contains("@llvm.")));
    std::fs::write(&helpers, prepared.replace("spir_func ", "")).unwrap();
    // Folding every call shows poison, which a processor's shift would hide.
    let linked = output("llvm-link-22", &["-", helpers.to_str().unwrap()], main);
    output("lli-22", &["-O0"], &linked);
    let folded =
        output_text("opt-22", &["-S", "-passes=internalize,default<O2>", "-internalize-public-api-list=main"], linked);
    assert!(folded.contains("ret i32 0"), "{folded}");
}

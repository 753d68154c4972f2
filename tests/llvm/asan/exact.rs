//! `asan<llvm-exact>` gives what LLVM's pass does, under each option and for each target.

use std::collections::HashMap;

use irena::passes::Registry;
use irena::{Module, Value};

use crate::support::output_text;

const EVERYTHING: &str = include_str!("../../data/asan/everything.ll");
const LINUX: &str = "x86_64-unknown-linux-gnu";

const DIFFERENCE: &str = "define i64 @difference(ptr %p, ptr %q) sanitize_address {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %c = sub i64 %a, %b
  ret i64 %c
}";

fn parse(text: &str) -> Module {
    irena::text::parse(text, "<stdin>").unwrap_or_else(|error| panic!("{error}"))
}

/// The module's parts in sorted order, without value names, numbers of attribute groups, and unused declarations.
fn canonical(module: &Module) -> Vec<String> {
    let mut module = parse(&module.to_string());
    module.for_each_body(|mut f| {
        let view = f.view();
        let named: Vec<Value> =
            view.blocks().map(Value::from).chain(view.all_insts().map(|inst| inst.value())).collect();
        named.into_iter().for_each(|value| f.set_name(value, ""));
    });
    let text = module.to_string();
    let groups: HashMap<&str, &str> =
        text.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = ")).collect();
    let mut parts: Vec<String> = Vec::new();
    let mut in_body = false;
    for line in text.lines().filter(|line| !line.starts_with("attributes ")) {
        let code = line.split("; ").next().unwrap().trim_end();
        let words = code.split(' ').map(|word| groups.get(word.trim_end_matches(',')).copied().unwrap_or(word));
        let code = words.collect::<Vec<_>>().join(" ");
        let declared =
            code.strip_prefix("declare ").and_then(|rest| rest[rest.find('@')?..].split_inclusive('(').next());
        if in_body {
            *parts.last_mut().unwrap() += &format!("\n{code}");
        } else if !code.is_empty() && declared.is_none_or(|name| text.matches(name).count() > 1) {
            parts.push(code);
        }
        in_body = line.starts_with("define ") || (in_body && line != "}");
    }
    parts.sort();
    parts
}

fn ours(text: &str, params: &str) -> Vec<String> {
    let mut module = parse(text);
    Registry::builtin().parse(&format!("asan<llvm-exact;{params}>")).unwrap().run(&mut module).unwrap();
    assert!(module.verify().is_ok(), "{params}: the output is not valid");
    canonical(&module)
}

/// LLVM's flag for one of our parameters.
fn flag_for(param: &str) -> String {
    match (param, param.strip_prefix("no-")) {
        (_, Some(structor @ ("constructor" | "destructor"))) => format!("-asan-{structor}-kind=none"),
        (_, Some(switch)) => format!("-asan-{switch}=0"),
        _ => format!("-asan-{param}"),
    }
}

/// The first difference from LLVM, if there is one.
fn difference(text: &str, params: &str) -> Option<String> {
    let (scopes, others): (Vec<&str>, Vec<&str>) =
        params.split_terminator(';').partition(|&param| param == "no-use-after-scope");
    let flags: Vec<String> = others.into_iter().map(flag_for).collect();
    let pass = if scopes.is_empty() { "-passes=asan<use-after-scope>" } else { "-passes=asan" };
    let args: Vec<&str> =
        [pass, "-asan-use-stack-safety=0", "-S"].into_iter().chain(flags.iter().map(String::as_str)).collect();
    let [expected, found] = [canonical(&parse(&output_text("opt-22", &args, text))), ours(text, params)]
        .map(|parts| parts.join("\n") + "\nend");
    let (llvm, irena) = expected.lines().zip(found.lines()).find(|(llvm, irena)| llvm != irena)?;
    Some(format!("{} <{params}>\n   LLVM: {llvm}\n  irena: {irena}\n", text.lines().next().unwrap()))
}

fn for_target(triple: &str, text: &str) -> String {
    format!("target triple = \"{triple}\"\n{text}")
}

#[track_caller]
fn assert_none(differences: impl Iterator<Item = String>) {
    let all: String = differences.collect();
    assert!(all.is_empty(), "{all}");
}

/// Each list of parameters must agree with LLVM, and its last one must make a difference.
#[track_caller]
fn assert_options_agree(text: &str, lists: &str) {
    assert_none(lists.split_whitespace().filter_map(|params| {
        let others = params.rsplit_once(';').map_or("", |(others, _)| others);
        let is_idle = ours(text, params) == ours(text, others);
        difference(text, params).or(is_idle.then(|| format!("{params} changes nothing\n")))
    }));
}

#[test]
fn each_option_for_accesses() {
    assert_options_agree(
        &for_target(LINUX, &format!("{EVERYTHING}{DIFFERENCE}")),
        "kernel recover no-instrument-reads no-instrument-writes no-instrument-atomics no-instrument-byval
        instrument-address-spaces=1 shadow-addr-space=2 instrumentation-with-call-threshold=3
        instrumentation-with-call-threshold=0;optimize-callbacks instrumentation-with-call-threshold=0;recover
        instrumentation-with-call-threshold=0;force-experiment=5 force-experiment=7
        instrumentation-with-call-threshold=0;memory-access-callback-prefix=check_ kernel;kernel-mem-intrinsic-prefix
        always-slow-path max-ins-per-bb=2 no-opt no-opt-same-temp no-opt-globals opt-stack no-skip-promotable-allocas
        detect-invalid-pointer-cmp detect-invalid-pointer-sub detect-invalid-pointer-pair mapping-scale=5 mapping-scale=7
        mapping-offset=0 mapping-offset=0x10000 force-dynamic-shadow debug-func=stack debug-max=3;debug-min=2",
    );
}

#[test]
fn each_option_for_the_stack_and_globals() {
    assert_options_agree(
        &for_target(LINUX, EVERYTHING),
        "no-use-after-scope use-after-return=never use-after-return=always no-stack no-instrument-dynamic-allocas
        no-redzone-byval-args no-stack-dynamic-alloca realign-stack=128 max-inline-poisoning-size=0
        max-inline-poisoning-size=8 no-globals no-initialization-order no-use-odr-indicator no-use-private-alias
        no-globals-live-support no-with-comdat no-constructor no-destructor no-guard-against-version-mismatch",
    );
    let android = for_target("armv7-unknown-linux-android22", EVERYTHING);
    assert_options_agree(&android, "no-with-ifunc no-with-ifunc-suppress-remat");
}

#[test]
fn each_row_of_the_mapping_table() {
    let triples = "i686-unknown-linux-android armv7-unknown-linux-android mips64-unknown-linux-gnuabin32
        mips-unknown-linux-gnu i386-unknown-freebsd i386-unknown-netbsd armv7-apple-ios9 armv7k-apple-watchos2
        i686-pc-windows-msvc wasm32-unknown-emscripten i386-unknown-linux-gnu x86_64-unknown-linux-gnux32
        riscv32-unknown-linux-gnu powerpc-ibm-aix x86_64-unknown-fuchsia powerpc64-unknown-linux-gnu
        s390x-unknown-linux-gnu aarch64-unknown-freebsd x86_64-unknown-freebsd mips64-unknown-freebsd
        x86_64-unknown-netbsd x86_64-scei-ps4 x86_64-sie-ps5 x86_64-unknown-linux-gnu x86_64-unknown-linux-android
        x86_64-pc-windows-msvc x86_64-w64-windows-gnu mips64el-unknown-linux-gnuabi64 arm64-apple-ios12
        x86_64-apple-ios13-simulator arm64-apple-tvos12 arm64-apple-driverkit arm64-apple-macosx13
        aarch64-unknown-linux-gnu aarch64-pc-windows-msvc arm64-apple-xros1 loongarch64-unknown-linux-gnu
        riscv64-unknown-linux-gnu bpfel x86_64-unknown-haiku x86_64-apple-macosx10.10 x86_64-apple-darwin20
        x86_64-unknown-openbsd sparcv9-sun-solaris wasm64-unknown-unknown nvptx64-nvidia-cuda";
    let user = triples.split_whitespace().map(|triple| (triple, ""));
    let kernel = ["x86_64-unknown-freebsd", "x86_64-unknown-netbsd", LINUX].map(|triple| (triple, "kernel"));
    assert_none(user.chain(kernel).filter_map(|(triple, params)| difference(&for_target(triple, EVERYTHING), params)));
}

#[test]
fn amdgpu() {
    let without_stack = &EVERYTHING[..EVERYTHING.find("define i32 @stack").unwrap()];
    let metadata = &EVERYTHING[EVERYTHING.find("!llvm.dbg.cu").unwrap()..];
    let text = for_target("amdgcn-amd-amdhsa", &format!("{without_stack}{metadata}"));
    assert_options_agree(&text, "recover instrumentation-with-call-threshold=0");
    assert_none(difference(&text, "").into_iter());
}

#[test]
fn riscv_vector_intrinsics() {
    let tuple = "target(\"riscv.vector.tuple\", <vscale x 8 x i8>, 3)";
    let text = format!(
        "define void @f(ptr align 8 %p, <vscale x 2 x i1> %m, <vscale x 2 x i16> %at, i64 %n) sanitize_address {{
          %a = call <vscale x 2 x i32> @llvm.riscv.vle(<vscale x 2 x i32> poison, ptr %p, i64 %n)
          call void @llvm.riscv.vsse.mask(<vscale x 2 x i32> %a, ptr %p, i64 12, <vscale x 2 x i1> %m, i64 %n)
          call void @llvm.riscv.vsuxei(<vscale x 2 x i32> %a, ptr %p, <vscale x 2 x i16> %at, i64 %n)
          %b = call {tuple} @llvm.riscv.vlseg3.mask({tuple} poison, ptr %p, <vscale x 2 x i1> %m, i64 %n, i64 1, i64 5)
          ret void
        }}"
    );
    assert_none(difference(&for_target("riscv64-unknown-linux-gnu", &text), "").into_iter());
}

#[test]
fn frames_of_random_shapes() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = String::from("declare void @use(ptr)\n");
    for function in 0..60 {
        let (mut slots, mut uses) = (String::new(), String::new());
        for slot in 0..random.u32(1..6) {
            let largest = 1 << random.u32(2..14);
            let (size, align) = (random.u32(0..largest), 1 << random.u32(0..9));
            slots += &format!("%s{slot} = alloca [{size} x i8], align {align}\n");
            let call = |callee| format!("call void @{callee}(ptr %s{slot})\n");
            let scoped = [call("llvm.lifetime.start.p0"), call("use"), call("llvm.lifetime.end.p0")];
            uses += &if random.bool() { scoped.concat() } else { call("use") };
        }
        text += &format!("define void @f{function}() sanitize_address {{\n{slots}{uses}ret void\n}}\n");
    }
    let cases = [(LINUX, ""), (LINUX, "mapping-scale=5"), ("mips-unknown-linux-gnu", "")];
    assert_none(cases.into_iter().filter_map(|(triple, params)| difference(&for_target(triple, &text), params)));
}

#[test]
fn the_constructor_follows_module_flags() {
    let lists = ["kcfi", "kcfi cfi-normalize-integers kcfi-offset", "uwtable frame-pointer sign-return-address"];
    assert_none(lists.into_iter().filter_map(|keys| {
        let flags: Vec<String> = keys.split(' ').map(|key| format!("!{{i32 1, !\"{key}\", i32 1}}")).collect();
        let numbered: String = flags.iter().enumerate().map(|(number, flag)| format!("!{number} = {flag}\n")).collect();
        let list: Vec<String> = (0..flags.len()).map(|number| format!("!{number}")).collect();
        difference(&for_target(LINUX, &format!("!llvm.module.flags = !{{{}}}\n{numbered}", list.join(", "))), "")
    }));
}

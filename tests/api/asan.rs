//! AddressSanitizer's own decisions, its report and its errors.

use irena::Module;
use irena::passes::Registry;
use irena::passes::asan::{Construct, Error, Functions, Options, Report, instrument};

const LINUX: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

fn parse(text: &str) -> Module {
    irena::text::parse(text, "m").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn run(text: &str, options: &Options) -> (Report, String) {
    let mut module = parse(&format!("{LINUX}{text}"));
    let report = instrument(&mut module, options).unwrap();
    assert!(module.verify().is_ok(), "{module}");
    (report, module.to_string())
}

fn function(body: &str) -> String {
    format!("declare void @use(ptr)\ndefine void @f(ptr %p, i1 %c, i64 %n) sanitize_address {{\n{body}\nret void\n}}")
}

/// How many checks a body gets by default, and as LLVM decides.
#[track_caller]
fn checks(body: &str) -> [usize; 2] {
    [Options::default(), Options::llvm_exact()].map(|options| run(&function(body), &options).0.checks_added)
}

/// The error, which must leave the module as it was.
#[track_caller]
fn refusal(text: &str) -> Error {
    let mut module = parse(text);
    let before = module.to_string();
    let error = instrument(&mut module, &Options::default()).unwrap_err();
    assert_eq!(module.to_string(), before);
    error
}

#[test]
fn a_repeat_is_skipped_only_if_it_is_covered() {
    assert_eq!(checks("load i64, ptr %p\nstore i8 0, ptr %p\nstore i64 0, ptr %p"), [1, 1]);
    assert_eq!(checks("load i8, ptr %p\nstore i64 0, ptr %p\nload i32, ptr %p"), [2, 1]);
    assert_eq!(checks("load i128, ptr %p\nload <vscale x 1 x i8>, ptr %p"), [2, 1]);
    assert_eq!(checks("load i8, ptr %p\ncall void @use(ptr %p)\nload i8, ptr %p"), [2, 2]);
    assert_eq!(checks("load i8, ptr %p\ncall void @use(ptr byval(i8) %p)\nload i8, ptr %p"), [2, 1]);
}

#[test]
fn a_long_block_is_checked_to_its_end() {
    let body: String = (0..10_050)
        .map(|at| format!("%p{at} = getelementptr i8, ptr %p, i32 {at}\nstore i8 0, ptr %p{at}\n"))
        .collect();
    assert_eq!(checks(&body), [10_050, 10_000]);
}

#[test]
fn a_masked_store_honours_its_alignment() {
    let text = function("call void @llvm.masked.store.v1i32.p0(<1 x i32> poison, ptr align 1 %p, <1 x i1> <i1 true>)");
    assert!(run(&text, &Options::default()).1.contains("call void @__asan_report_store_n("));
    assert!(run(&text, &Options::llvm_exact()).1.contains("call void @__asan_report_store4("));
}

#[test]
fn a_stack_access_is_unchecked_only_in_range_and_in_scope() {
    let count = |offset: &str, steps: &str| {
        let steps = steps
            .replace("START", "call void @llvm.lifetime.start.p0(ptr %s)\n")
            .replace("END", "call void @llvm.lifetime.end.p0(ptr %s)\n")
            .replace("STORE", "store i32 0, ptr %at\n");
        checks(&format!("%s = alloca [8 x i8]\n%at = getelementptr i8, ptr %s, i64 {offset}\n{steps}"))[0]
    };
    assert_eq!(["4", "5", "-1", "%n"].map(|offset| count(offset, "STORE")), [0, 1, 1, 1]);
    for (steps, expected) in [
        ("START STORE END", 0),
        ("STORE START END", 1),
        ("START END STORE", 1),
        ("START br label %a a: STORE br i1 %c, label %a, label %b b: END", 0),
        ("START br label %a a: STORE END br i1 %c, label %a, label %b b:", 1),
        ("START br i1 %c, label %a, label %b a: END br label %b b: STORE", 1),
        ("br i1 %c, label %a, label %b a: START br label %b b: STORE", 1),
        ("START call void @use(ptr %p) returns_twice\nbr label %a a: STORE END", 1),
    ] {
        assert_eq!(count("4", steps), expected, "{steps}");
    }
}

#[test]
fn a_slot_is_left_out_of_the_frame_only_if_no_bug_can_reach_it() {
    let callees = "
        define internal void @set(ptr %p) { store i32 0, ptr %p ret void }
        define internal void @set_next(ptr %p) { %q = getelementptr i32, ptr %p, i64 1 call void @set(ptr %q) ret void }
        define internal void @climb(ptr %p) { %q = getelementptr i8, ptr %p, i64 1 call void @climb(ptr %q) ret void }
        define internal ptr @give(ptr %p) { ret ptr %p }
        define weak dso_local void @weak(ptr %p) { ret void }";
    for (uses, frames) in [
        ("call void @set_next(ptr %s)", 0),
        ("call void @set(ptr %half)", 0),
        ("call void @llvm.memset.p0.i64(ptr %half, i8 0, i64 4, i1 false)", 0),
        ("call void @llvm.memset.p0.i64(ptr %half, i8 0, i64 5, i1 false)", 1),
        ("call void @set_next(ptr %half)", 1),
        ("call void @climb(ptr %s)", 1),
        ("call ptr @give(ptr %s)", 1),
        ("call void @weak(ptr %s)", 1),
        ("call void @use(ptr %s)", 1),
        ("store ptr %half, ptr %p", 1),
        ("%at = getelementptr i8, ptr %s, i64 %n store i8 0, ptr %at", 1),
        ("call void @llvm.lifetime.end.p0(ptr %s) call void @set(ptr %s)", 1),
    ] {
        let slot = "%s = alloca [2 x i32] call void @llvm.lifetime.start.p0(ptr %s)";
        let text = function(&format!("{slot} %half = getelementptr i8, ptr %s, i64 4 {uses}"));
        assert_eq!(run(&format!("{text}{callees}"), &Options::default()).0.frames, frames, "{uses}");
    }
}

#[test]
fn the_report_counts_and_a_second_run_changes_nothing() {
    let body = "%s = alloca i32\ncall void @use(ptr %s)\nstore i32 0, ptr @g\nstore i32 0, ptr %p";
    let mut module =
        parse(&format!("{LINUX}@g = global i32 0\ndefine void @other() {{ ret void }}\n{}", function(body)));
    let report = instrument(&mut module, &Options::default()).unwrap();
    assert_eq!(report.to_string(), "functions: 1 checked, 1 skipped; checks: 1 added, 1 saved; frames: 1; globals: 1");
    assert!(module.data_layout().as_str().starts_with("e-m:e-"));
    let once = module.to_string();
    assert!(instrument(&mut module, &Options::default()).unwrap().already_instrumented);
    assert_eq!(module.to_string(), once);
}

#[test]
fn a_module_without_marks_or_triple_is_refused() {
    let unmarked = "define void @f(ptr %p) { store i8 0, ptr %p ret void }";
    let message = refusal(&format!("{LINUX}{unmarked}")).to_string();
    assert!(message.contains("asan<all>") && message.contains("asan<marked>"), "{message}");
    for (functions, expected) in [(Functions::All, 1), (Functions::Marked, 0)] {
        let mut options = Options::default();
        options.functions = functions;
        let (report, text) = run(unmarked, &options);
        assert_eq!((report.checks_added, text.contains("{ sanitize_address }")), (expected, expected == 1));
    }
    let mut module = parse(&function("store i8 0, ptr %p"));
    assert!(matches!(refusal(&module.to_string()), Error::NoTriple));
    instrument(&mut module, &Options::llvm_exact()).unwrap();
    assert!(module.to_string().contains(&format!(", {}\n", 1_u64 << 44)));
}

#[test]
fn what_cannot_be_instrumented_is_refused_before_any_change() {
    let construct = |text: &str| {
        let fine = "define void @fine(ptr %p) sanitize_address { store i8 0, ptr %p ret void }";
        let Error::Unsupported { construct, .. } = refusal(&format!("{LINUX}{fine}\n{text}")) else { panic!() };
        construct
    };
    let in_space = function("%s = alloca i32, addrspace(3)\nstore ptr addrspace(3) %s, ptr %p");
    assert!(matches!(construct(&in_space), Construct::AllocaInSpace(space) if space.get() == 3));
    assert_eq!(construct(&function("%s = alloca i8, i64 -1\ncall void @use(ptr %s)")), Construct::HugeFrame);
    let wide = "%m = freeze <9000000 x i1> poison
        call void @llvm.masked.store(<9000000 x i8> poison, ptr %p, <9000000 x i1> %m)";
    assert_eq!(construct(&function(wide)), Construct::TooManyChecks);
    assert_eq!(construct("@g = global [18446744073709551615 x i8] zeroinitializer"), Construct::UnpaddableType);
    let shared = "declare void @g() declare i32 @__CxxFrameHandler3(...)
        define void @f(ptr %p) sanitize_address personality ptr @__CxxFrameHandler3 {
          invoke void @g() to label %shared unwind label %pad
        pad: %c = cleanuppad within none [] br label %shared
        shared: store i8 0, ptr %p unreachable }";
    assert_eq!(construct(shared), Construct::SharedFuncletBlock);
}

#[test]
fn a_frame_of_a_terabyte_takes_a_few_instructions() {
    let body = "%s = alloca i8, i64 1099511627776\ncall void @llvm.lifetime.start.p0(ptr %s)\ncall void @use(ptr %s)";
    assert!(run(&function(body), &Options::default()).1.contains("i64 137438953472)"));
}

#[test]
fn variables_are_described_by_their_source_names() {
    for (symbol, name) in [
        ("_ZN1n1xE", "n::x"),
        ("_ZZ1fvE1x.0", "f()::x (.0)"),
        ("_RNvC1a1X", "a::X"),
        ("?x@@3HA", "int x"),
        ("_ZN1a1X17h0123456789abcdefE", "a::X::h0123456789abcdef"),
        ("_Z9short", "_Z9short"),
    ] {
        let text = run(&format!("@\"{symbol}\" = global i32 0"), &Options::default()).1;
        assert!(text.contains(&format!("c\"{name}\\00\"")), "{text}");
    }
}

#[test]
fn bad_parameters_are_refused() {
    for params in ["all;marked", "mapping-scale=2", "realign-stack=3", "use-after-return=maybe", "recovery"] {
        assert!(Registry::builtin().parse(&format!("asan<{params}>")).is_err(), "{params}");
    }
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let mut text = include_str!("../data/asan/everything.ll").to_owned();
    for number in 0..400 {
        let stores: String =
            (0..50).map(|at| format!("%p{at} = load ptr, ptr %p\nstore i32 {at}, ptr %p{at}\n")).collect();
        text += &format!(
            "define void @g{number}(ptr %p) sanitize_address {{\n%s = alloca [{number} x i32]\n\
             call void @llvm.lifetime.start.p0(ptr %s)\ncall void @use(ptr %s)\n{stores}ret void\n}}\n"
        );
    }
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| run(&text, &Options::default()))
    };
    assert!(on(1) == on(4));
}

#[test]
fn a_copied_frame_is_the_same_as_a_built_one() {
    let body = "%a = alloca [20 x i8]\n%b = alloca i32\ncall void @llvm.lifetime.start.p0(ptr %a)\n\
                call void @use(ptr %a, ptr %b)\nstore i32 0, ptr %p\nret void";
    let functions = (10..30).map(|number| format!("define void @f{number}(ptr %p) sanitize_address {{\n{body}\n}}\n"));
    let (_, text) =
        run(&format!("declare void @use(ptr, ptr)\n{}", functions.collect::<String>()), &Options::default());
    let code = |name: &str| {
        let lines = text.lines().skip_while(|line| !line.starts_with(&format!("define void @{name}("))).skip(1);
        let is_own = |line: &str| line.contains(name) || line.contains("@___asan_gen_stack");
        lines.take_while(|&line| line != "}").filter(|line| !is_own(line)).collect::<Vec<_>>()
    };
    assert!(code("f10").iter().any(|line| line.contains("@__asan_stack_malloc_1")));
    assert_eq!(code("f10"), code("f29"));
}

#[test]
fn a_variable_must_fit_the_address_space_with_its_redzone() {
    let text = |size: u64| format!("target triple = \"i386-linux-gnu\"\n@g = global [{size} x i8] zeroinitializer");
    assert_eq!(instrument(&mut parse(&text(1 << 31)), &Options::default()).unwrap().globals, 1);
    for size in [(1 << 32) - 1, 5 << 30] {
        assert!(matches!(refusal(&text(size)), Error::Unsupported { construct: Construct::UnpaddableType, .. }));
    }
}

#[test]
fn a_huge_frame_is_not_poisoned_store_by_store() {
    let body = "%s = alloca i8, i64 30000000000\ncall void @llvm.lifetime.start.p0(ptr %s)\ncall void @use(ptr %s)";
    let mut options = Options::default();
    options.inline_poisoning_limit = u32::MAX;
    let error = instrument(&mut parse(&format!("{LINUX}{}", function(body))), &options).unwrap_err();
    assert!(matches!(error, Error::Unsupported { construct: Construct::TooManyChecks, .. }));
}

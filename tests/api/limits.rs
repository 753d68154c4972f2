//! Input that is deep, long or huge. What is within the limits works on a 2 MB stack, and the rest is refused.

use irena::ir::{ConstExpr, Flags, Op, limits};
use irena::passes::Registry;
use irena::{Module, Type, Value};

const TRIPLE: &str = "target triple = \"x86_64-linux-gnu\"\n";

fn on_small_stack(work: impl FnOnce() + Send) {
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

#[track_caller]
fn parse(text: &str) -> Module {
    irena::text::parse(format!("{TRIPLE}{text}"), "in").unwrap_or_else(|error| panic!("{error}: {text:.80}"))
}

#[track_caller]
fn refusal(text: &str) -> String {
    irena::text::parse(text, "in").expect_err("it is beyond a limit").to_string()
}

/// Verifies, writes, reads, clones, links, edits and drops a valid module.
fn do_all_but_print(module: &Module) {
    module.verify().unwrap();
    let bitcode = irena::bitcode::write(module).unwrap();
    let read = irena::bitcode::read(&bitcode, "in").unwrap();
    let mut linked = Module::new("linked");
    linked.link(read).unwrap();
    linked.verify().unwrap();

    let mut copy = module.clone();
    if let Some(function) = copy.find_function("f") {
        Module::new("importer").import_function(&mut copy, function).unwrap();
        let twin = copy.clone_function(function, "twin");
        copy.replace_all_uses(function, twin);
    }
    let passes = "asan<all>,mem2reg,strip-debug,internalize,globaldce";
    Registry::builtin().parse(passes).unwrap().run(&mut copy).unwrap();
}

fn do_everything(text: &str) {
    let module = parse(text);
    assert!(module.to_string().len() > text.len() / 2);
    do_all_but_print(&module);
}

fn nestings(depth: usize) -> Vec<String> {
    let nest = |before: &str, open: &str, inside: &str, close: &str| {
        format!("{before}{}{inside}{}", open.repeat(depth), close.repeat(depth))
    };
    vec![
        nest("@a = external global ", "[1 x ", "i8", "]"),
        nest("@a = external global ", "{", "i8", "}"),
        nest("@a = external global ", "void(", "i8", ")*"),
        nest("@a = external global ", "target(\"t\", ", "i8", ")"),
        nest("@a = global ptr ", "getelementptr (i8, ptr ", "@a", ", i8 1)"),
        nest("@a = global ptr ", "ptrauth (ptr ", "@a", ", i32 1)"),
        nest("!n = !{!0} !0 = ", "!{", "null", "}"),
        nest("!n = !{!0} !0 = ", "!DINamespace(scope: ", "null", ")"),
        nest("!n = !{!0} !0 = ", "!DILocation(line: 1, scope: ", "!0", ")"),
        nest("!n = !{!0} !0 = ", "!DISubrange(count: ", "1", ")"),
        nest("!n = !{!0} !0 = ", "!GenericDINode(tag: 1, operands: {", "", "})"),
        nest("@a = global ptr ", "bitcast (ptr ", "@a", " to ptr)"),
        nest("^0 = gv: ", "(", "0", ")"),
    ]
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_beyond() {
    on_small_stack(|| {
        for source in nestings(usize::from(limits::NESTING) - 1) {
            let module = parse(&source);
            module.to_string();
            if module.verify().is_ok() {
                do_all_but_print(&module);
            }
        }
        for source in nestings(1_000_000) {
            assert!(refusal(&source).contains("more than 256 deep"), "{source:.60}");
        }
    });
}

/// A line for each link, by its number and that of the next, and a line for the end.
fn chain(len: usize, link: impl Fn(usize, usize) -> String, end: impl Fn(usize) -> String) -> String {
    (0..len).map(|at| link(at, at + 1)).chain([end(len)]).collect::<Vec<_>>().join("\n")
}

/// At 100 bytes of stack for each link, a recursion would overflow.
const LONG: usize = 20_000;

#[test]
fn long_chains_of_nodes_need_no_stack() {
    let users = r#"define void @f() !dbg !3 { ret void, !dbg !4, !llvm.loop !5 }
        !n = !{!5} !llvm.dbg.cu = !{!0} !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)"#;
    let in_tuples = "!4 = !DILocation(scope: !3) !5 = !{!10}";
    for (start, link, end) in [
        (in_tuples, "!{NEXT}", "!{ptr @f}"),
        (in_tuples, "!{NEXT}", "!{!10, ptr @f}"),
        (in_tuples, "distinct !{NEXT}", "!{}"),
        (
            "!4 = !DILocation(scope: !10) !5 = !{}",
            "distinct !DILexicalBlock(scope: NEXT)",
            "!DILexicalBlock(scope: !3)",
        ),
        (
            "!4 = !DILocation(scope: !3, inlinedAt: !10) !5 = !{}",
            "!DILocation(scope: !3, inlinedAt: NEXT)",
            "!DILocation(scope: !3)",
        ),
    ] {
        let link =
            |at: usize, next: usize| format!("!{} = {}", at + 10, link.replace("NEXT", &format!("!{}", next + 10)));
        let nodes = chain(LONG, link, |at| format!("!{} = {end}", at + 10));
        on_small_stack(|| do_everything(&format!("{users}\n{start}\n{nodes}")));
    }
}

#[test]
fn long_chains_of_types_globals_and_code_need_no_stack() {
    let structs =
        chain(LONG, |at, next| format!("%t{at} = type {{ %t{next} }}"), |at| format!("%t{at} = type {{ i8 }}"));
    let struct_users = "@g = global %t0 zeroinitializer
        define void @f() { %p = alloca %t0  %v = load %t0, ptr @g  store volatile %t0 %v, ptr %p  ret void }";
    let global_user = "define void @f() { load i8, ptr @g0  ret void }";
    let last_global = |at| format!("@g{at} = global i8 0 {global_user}");
    let blocks = chain(LONG, |at, next| format!("b{at}: br label %b{next}"), |at| format!("b{at}: load i8, ptr %p0"));
    let steps = |at, next| format!("%p{next} = getelementptr i8, ptr %p{at}, i64 0");
    let in_function = |code| format!("define void @f() {{ %p0 = alloca i8  br label %b0 {code} ret void }}");
    for text in [
        structs + struct_users,
        chain(LONG, |at, next| format!("@g{at} = alias i8, ptr @g{next}"), last_global),
        chain(LONG, |at, next| format!("@g{at} = internal global ptr @g{next}"), last_global),
        in_function(blocks),
        in_function(format!("b0: {}", chain(LONG, steps, |at| format!("load i8, ptr %p{at}")))),
    ] {
        on_small_stack(|| do_everything(&text));
    }
}

#[test]
fn shared_parts_are_visited_once() {
    let doubling = |open: &str, close: &str| {
        let link = |at, next| format!("%t{next} = type {open} %t{at}, %t{at} {close}");
        format!("%t0 = type {{}} {}", chain(100, link, |at| format!("@g = global %t{at} zeroinitializer")))
    };
    do_everything(&doubling("{", "}"));
    assert!(refusal(&doubling("[1 x {", "}]")).contains("more than 16777216 parts"));

    let mut module = parse("@g = global i64 0 define void @f() { ret void }");
    let (global, function) = (module.find_global("g").unwrap(), module.find_function("f").unwrap());
    let mut expression = |op, operands: &[Value]| {
        module.try_const_expr(ConstExpr { op, flags: Flags::empty(), operands, in_range: None }).unwrap()
    };
    let address = expression(Op::Cast(irena::ir::CastOp::PtrToInt, Type::I64), &[function.into()]);
    let double = |&sum: &Value| Some(expression(Op::Binary(irena::ir::BinaryOp::Add), &[sum, sum]));
    let sums: Vec<_> = std::iter::successors(Some(address), double).take(200).collect();
    module.set_initializer(global, sums[26]);
    on_small_stack(|| do_all_but_print(&module));

    // Only readers refuse what is too long to print.
    module.set_initializer(global, sums[199]);
    module.verify().unwrap();
    assert!(bitcode_refusal(&module).contains(TOO_MANY_PARTS));
    Module::new("linked").link(module.clone()).unwrap();
    Registry::builtin().parse("asan<all>,internalize,globaldce").unwrap().run(&mut module).unwrap();
}

const TOO_MANY_PARTS: &str = "a constant, written out, has more than 268435456 parts";

#[track_caller]
fn bitcode_refusal(module: &Module) -> String {
    let bitcode = irena::bitcode::write(module).unwrap();
    irena::bitcode::read(&bitcode, "in").map(drop).expect_err("it is beyond a limit").to_string()
}

#[test]
fn data_and_types_count_among_the_parts_of_a_constant() {
    let mut module = Module::new("m");
    let data = module.const_bytes(vec![1; 1 << 20]);
    let ty = module.type_of(data);
    let table = module.const_array(ty, &[data; 1 << 12]);
    module.add_global_variable("table", table);
    assert!(bitcode_refusal(&module).contains(TOO_MANY_PARTS));

    let types = chain(20, |at, next| format!("%t{next} = type [1 x {{ %t{at}, %t{at} }}]"), |_| String::new());
    let table = |len: usize| {
        format!("%t0 = type i8 {types} @g = global [{len} x %t20] [{}%t20 poison]", "%t20 undef, ".repeat(len - 1))
    };
    do_all_but_print(&parse(&table(80)));
    assert!(refusal(&table(90)).contains(TOO_MANY_PARTS));
}

#[test]
fn deep_and_doubling_symbols_are_not_demangled() {
    let doubling: String = (0..36).map(|at| format!("S_IS{0}_S{0}_E", char::from_digit(at, 36).unwrap())).collect();
    let mut symbols = vec![format!("_Z1f1aIiE{}", doubling.to_uppercase()), format!("_Z1f{}i", "P".repeat(LONG))];
    for depth in [30, 70, 150, LONG] {
        symbols.extend(["PA", "?$a@V", "P6A", "Y0"].map(|level| format!("?a@@3{}HA", level.repeat(depth))));
    }
    let text: String = symbols.iter().map(|symbol| format!("@\"{symbol}\" = global i8 0\n")).collect();
    on_small_stack(|| do_everything(&text));
}

#[test]
fn huge_numbers_cost_nothing() {
    let text = "@4000000000 = global [4000000000000 x i8] zeroinitializer, !a !4000000000
        define i8 @f(i8 %4000000000) #4000000000 { ret i8 %4000000000 }
        !4000000000 = !{}";
    let printed = parse(text).to_string();
    assert!(printed.contains("@0 = global [4000000000000 x i8] zeroinitializer, !a !0"), "{printed}");
    assert!(printed.contains("ret i8 %0"), "{printed}");
    do_everything(text);

    for (name, element) in [("llvm.global_ctors", "{ i32, ptr, ptr }"), ("list", "i8")] {
        let list = parse(&format!("@{name} = appending global [4000000000000 x {element}] zeroinitializer"));
        assert!(list.clone().link(list).unwrap_err().to_string().contains("more than 65536 elements"));
    }
}

#[test]
fn a_long_decimal_number_keeps_its_digits() {
    let digits = "1203000000456".repeat(1500);
    assert!(parse(&format!("@g = global i70000 {digits}")).to_string().contains(&format!(" {digits}\n")));
}

/// The caps are on the address space and on processor time, which other work on the machine does not use up.
#[cfg(target_os = "linux")]
#[test]
fn the_command_needs_under_4_gb_and_10_s_for_a_million_of_anything() {
    use crate::support::{IRENA, run};
    const MILLION: usize = 1_000_000;
    let capped = |command: &str, text: &str| {
        let script = format!("ulimit -v 4000000 -t 10 -s 2048; exec \"$0\" {command}");
        run("bash", &["-c", &script, IRENA], text).status.code()
    };
    nestings(MILLION).iter().for_each(|text| assert_eq!(capped("verify", text), Some(1), "{text:.60}"));
    let nodes = chain(MILLION, |at, next| format!("!{at} = !{{!{next}}}"), |at| format!("!{at} = !{{}} !n = !{{!0}}"));
    assert_eq!(capped("verify", &nodes), Some(0));
    for text in ["@g = global [4000000000000 x i8] zeroinitializer", "define void @f(i8 %4000000000) { ret void }"] {
        assert_eq!([capped("opt -S", text), capped("opt", text)], [Some(0); 2], "{text}");
    }
}

#[test]
fn a_refusal_names_the_limit() {
    let fences = |count| (0..count).map(|scope| format!("fence syncscope(\"{scope}\") acquire\n")).collect::<String>();
    let scopes = |count| format!("define void @f() {{ {} ret void }}", fences(count - 2));
    let cases: [(u64, &dyn Fn(u64) -> String); 4] = [
        (limits::INT_WIDTH.into(), &|bits| format!("@g = global i{bits} -1")),
        (limits::ADDRESS_SPACE.into(), &|space| format!("@g = addrspace({space}) global i8 0")),
        (limits::SPLAT_LANES.into(), &|lanes| format!("@g = global <{lanes} x i8> splat (i8 1)")),
        (limits::SYNC_SCOPES as u64, &scopes),
    ];
    for (limit, text) in cases {
        parse(&text(limit)).verify().unwrap();
        let message = refusal(&text(limit + 1));
        assert!(message.contains(&limit.to_string()), "{message}");
    }

    let last_param = parse(&format!("declare void @f({}i8 inreg)", "i8, ".repeat(limits::ATTRIBUTED_PARAMS as usize)));
    assert!(bitcode_refusal(&last_param).contains(&limits::ATTRIBUTED_PARAMS.to_string()));
}

#[test]
fn the_manual_has_every_limit() {
    let manual = include_str!("../../docs/compatibility.md");
    let declarations = include_str!("../../src/ir/limits.rs").split("pub const ").skip(1);
    let missing: Vec<_> = declarations
        .filter_map(|rest| rest.split(':').next())
        .filter(|name| !manual.contains(&format!("| `{name}` |")))
        .collect();
    assert_eq!(missing, [""; 0]);
}

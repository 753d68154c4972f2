//! Inputs that grow along one axis each.

use std::fmt::Write;

/// Makes the text of a module of a given size.
type Generator = fn(usize) -> String;

/// Each axis by name.
pub const AXES: &[(&str, Generator)] = &[
    ("functions", functions),
    ("blocks", blocks),
    ("accesses", accesses),
    ("predecessors", predecessors),
    ("cases", cases),
    ("uses", uses),
    ("stack-slots", stack_slots),
    ("globals", globals),
    ("structs", structs),
    ("nodes", nodes),
    ("node-chain", node_chain),
    ("scope-chain", scope_chain),
];

const TARGET: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

fn repeat(count: usize, mut line: impl FnMut(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).expect("a string takes any text");
        text
    })
}

fn function(body: &str) -> String {
    format!("{TARGET}define i32 @f(ptr %p, i32 %x) sanitize_address {{\nentry:\n{body}}}\n")
}

fn functions(count: usize) -> String {
    let definition = |at: usize| {
        let call = format!("call i32 @f{}(ptr %p)", (at + 1) % count);
        format!("define i32 @f{at}(ptr %p) sanitize_address {{\n%v = {call}\nstore i32 %v, ptr %p\nret i32 %v\n}}")
    };
    TARGET.to_owned() + &repeat(count, definition)
}

fn blocks(count: usize) -> String {
    let block = |at: usize| {
        let test = format!("%v{at} = load i32, ptr %s\nstore i32 %v{at}, ptr %p\n%c{at} = icmp eq i32 %v{at}, %x");
        format!("b{at}:\n{test}\nstore i32 {at}, ptr %s\nbr i1 %c{at}, label %b{}, label %b{}", at + 1, at / 2)
    };
    function(&format!("%s = alloca i32\nbr label %b0\n{}b{count}:\nret i32 0\n", repeat(count, block)))
}

fn accesses(count: usize) -> String {
    let access = |at: usize| format!("%a{at} = getelementptr i32, ptr %p, i64 {at}\nstore i32 %x, ptr %a{at}");
    function(&(repeat(count, access) + "ret i32 0\n"))
}

fn predecessors(count: usize) -> String {
    let block = |at: usize| {
        format!(
            "b{at}:\n%c{at} = load i1, ptr %p\nstore i32 {at}, ptr %s\nbr i1 %c{at}, label %join, label %b{}",
            at + 1
        )
    };
    let edges = repeat(count, |at| format!("[{at}, %b{at}],"));
    let join =
        format!("join:\n%r = phi i32 {edges} [0, %b{count}]\n%t = load i32, ptr %s\n%u = add i32 %r, %t\nret i32 %u\n");
    function(&format!("%s = alloca i32\nbr label %b0\n{}b{count}:\nbr label %join\n{join}", repeat(count, block)))
}

fn cases(count: usize) -> String {
    let cases = repeat(count, |at| format!("i32 {at}, label %b{}", at % 4));
    let targets = repeat(4, |at| format!("b{at}:\nret i32 {at}"));
    function(&format!("store i32 0, ptr %p\nswitch i32 %x, label %b0 [\n{cases}]\n{targets}"))
}

fn uses(count: usize) -> String {
    let uses = repeat(count, |at| format!("%l{at} = load i32, ptr %s\n%u{at} = add i32 %v, %l{at}"));
    function(&format!("%s = alloca i32\n%v = load i32, ptr %p\nstore i32 %v, ptr %s\n{uses}ret i32 %v\n"))
}

fn stack_slots(count: usize) -> String {
    let slots = repeat(count, |at| format!("%s{at} = alloca i32\n%t{at} = alloca i32"));
    let stores = repeat(count, |at| format!("store volatile i32 %x, ptr %s{at}\nstore i32 %x, ptr %t{at}"));
    function(&format!("{slots}{stores}ret i32 0\n"))
}

fn globals(count: usize) -> String {
    TARGET.to_owned()
        + &repeat(count, |at| format!("@g{at} = global ptr @g{}", at + 1))
        + &format!("@g{count} = global ptr null\n")
}

fn structs(count: usize) -> String {
    let types = repeat(count, |at| format!("%t{} = type {{ i32, %t{at} }}", at + 1));
    format!("{TARGET}%t0 = type {{ i32 }}\n{types}@g = global %t{count} zeroinitializer\n")
}

fn nodes(count: usize) -> String {
    let all = repeat(count, |at| format!("!{at},"));
    format!("{TARGET}!all = !{{{all} !0}}\n") + &repeat(count, |at| format!("!{at} = !{{i32 {at}, !\"n{at}\"}}"))
}

fn node_chain(count: usize) -> String {
    format!("{TARGET}!chain = !{{!0}}\n!{count} = !{{}}\n") + &repeat(count, |at| format!("!{at} = !{{!{}}}", at + 1))
}

fn scope_chain(count: usize) -> String {
    let stores =
        repeat(count, |at| format!("store i32 {at}, ptr %p, !dbg !DILocation(line: {at}, scope: !{})", at + 5));
    let scopes = repeat(count, |at| format!("!{} = distinct !DILexicalBlock(scope: !{}, file: !2)", at + 5, at + 4));
    format!(
        "{TARGET}define void @f(ptr %p) sanitize_address !dbg !4 {{\n{stores}ret void\n}}\n\
         !llvm.module.flags = !{{!0}}\n!llvm.dbg.cu = !{{!1}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n\
         !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)\n\
         !2 = !DIFile(filename: \"a.c\", directory: \"\")\n!3 = !DISubroutineType(types: !{{null}})\n\
         !4 = distinct !DISubprogram(name: \"f\", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)\n{scopes}"
    )
}

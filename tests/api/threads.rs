//! Output does not depend on the number of threads.

use std::fmt::Write;

use irena::ir::{
    Access, Align, AtomicOrdering, CallInfo, Constant, Flags, FunctionMut, GlobalData, Linkage, NodeContent, NodeKind,
    Op, Position,
};
use irena::{Intrinsic, Module, Type};

/// Large enough to be spread over five threads.
fn large_module() -> Module {
    let mut text =
        String::from("target triple = \"x86_64-unknown-linux-gnu\"\n@taken = global i8 0\n%record = type { i8 }\n");
    for function in 0..500 {
        writeln!(
            text,
            "define i32 @f{function}(ptr %p) sanitize_address {{\n%v0 = load i32, ptr %p, !note !{{i32 {function}}}"
        )
        .unwrap();
        (1..100).for_each(|at| writeln!(text, "%v{at} = add i32 %v{}, {function}", at - 1).unwrap());
        text += "br label %end\nend:\nret i32 %v99\n}\n";
    }
    irena::text::parse(text, "large").unwrap_or_else(|error| panic!("{error}"))
}

fn on_threads<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
}

#[track_caller]
fn assert_same_for_any_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) {
    let on = |threads| on_threads(threads, &work);
    let alone = on(1);
    for threads in [2, 5] {
        assert!(on(threads) == alone, "{threads} threads give another result");
    }
}

/// Adds to every table, in ways that depend on the function.
fn add_everything(mut f: FunctionMut<'_>) -> usize {
    let number = f.view().id().index();
    let (id, end) = (f.view().id(), f.view().last_block().unwrap());
    let here = Position::Before(f.view().terminator(end).unwrap().id());

    let array = f.array_type(Type::I8, number as u64 % 37 + 1);
    let record = f.add_struct("record");
    f.set_struct_body(record, &[array, Type::PTR]);
    let members = [f.const_zero(array), f.try_constant(Type::PTR, Constant::BlockAddress(id, end)).unwrap()];
    let mut data = GlobalData::variable(record, Some(f.const_aggregate(record, &members)));
    data.linkage = Linkage::Private;
    let own = f.add_global("taken", data);
    let shared =
        f.find_global("counter").unwrap_or_else(|| f.add_global("counter", GlobalData::variable(Type::I64, None)));

    let ty = f.function_type(&[Type::PTR], Type::VOID);
    let hook = f.declare_function(format!("hook{}", number % 7 + number / 100), ty).unwrap();
    let site = f.call_site(CallInfo::new(ty));
    let call = f.insert(here, Op::Call(site, None), Flags::empty(), &[hook.into(), own.into()]);
    f.declare_intrinsic(Intrinsic::CTPOP, &[Type::int(number as u32 / 40 + 1)]);
    let (kind, text) = (f.attachment_kind(format!("kind{}", number / 90)), f.md_string(format!("text{}", number % 11)));
    let node = f
        .try_node(NodeContent {
            kind: NodeKind::Tuple,
            distinct: number.is_multiple_of(3),
            fields: &[text, irena::Value::from(own).into()],
        })
        .unwrap();
    f.set_attachment(call, kind, Some(node));

    let scope = f.sync_scope(format!("scope{}", number / 70));
    let access = Access { ordering: Some(AtomicOrdering::SeqCst), scope, ..Align::new(8).into() };
    let loaded = f.insert(here, Op::Load(Type::I64, access), Flags::empty(), &[shared.into()]);
    f.set_name(loaded, format!("loaded{number}"));
    let wide = f.const_int(Type::I64, (number as i64) << 40);
    f.insert(here, Op::Store(access), Flags::empty(), &[wide, shared.into()]);
    number
}

#[test]
fn work_on_bodies_gives_one_module() {
    let module = large_module();
    assert_same_for_any_threads(|| {
        let mut module = module.clone();
        let results = module.for_each_body(add_everything);
        assert!(module.find_global("taken.500").is_some() && module.find_global("counter.1").is_none());
        (results, module.to_string())
    });
}

#[test]
fn writers_give_the_same_bytes() {
    let mut module = large_module();
    module.for_each_body(add_everything);
    let strings: Vec<_> = (0..50_000).map(|number| module.md_string(number.to_string())).collect();
    let nodes: Vec<_> = strings.into_iter().map(|string| module.md_tuple(&[string])).collect();
    *module.named_metadata_mut("many") = nodes;
    assert_same_for_any_threads(|| (module.to_string(), irena::bitcode::write(&module).unwrap()));
}

/// Text that is long enough for five threads, in either form, with `extra(n)` before function `n` and then `last`.
///
/// Each function adds to every table and refers to others before and after it. About half of it is nodes.
fn text_with(extra: impl Fn(usize) -> &'static str, last: &str) -> String {
    const COUNT: usize = 100;
    let (long, longer) = ("n".repeat(10_000), "s".repeat(20_000));
    let mut text = format!(
        "%pair = type {{ i8, ptr }}\n$shared = comdat any\n@0 = global i8 0, !note !1\n\
         @table = global [2 x ptr] [ptr blockaddress(@f0, %end), ptr blockaddress(@f{}, %end)]\n",
        COUNT - 1
    );
    for n in 0..COUNT {
        let (other, node, group, class) = ((n * 37 + 11) % COUNT, n + 1, n % 3, n / 15);
        text += extra(n);
        writeln!(
            text,
            r#"define i32 @f{n}(ptr byval([{node} x i8]) %p) #{group} comdat($shared) personality ptr @f{other} !own !{node} {{
  %{long} = call i32 @f{other}(ptr align 8 %p) #{group} [ "tag{class}"(ptr @0) ], !kind{class} !{{!{node}, !"in place"}}
  %v{n} = load atomic i64, ptr getelementptr (%pair, ptr @late, i64 {node}) syncscope("scope{class}") acquire, align 8
  store <2 x i64> <i64 {n}, i64 9999999999>, ptr blockaddress(@f{n}, %end), !dbg !DILocation(line: {node}, scope: !0)
  %count = call i{node} @llvm.ctpop.i{node}(i{node} 1), !note !{}
  call void @sink(metadata !"text{class}", metadata i64 %v{n}, metadata !{{i8 {class}}}, ptr dso_local_equivalent @f{other})
    #dbg_value(i64 %v{n}, !{node}, !DIExpression(DW_OP_constu, {n}000000000), !DILocation(line: 1, scope: !0))
  br label %end
end:
  ret i32 0
}}
@v{n} = global ptr @f{other}, !note !{node}"#,
            other + 1
        )
        .unwrap();
    }
    text += "declare void @sink(...)\n@late = global %pair zeroinitializer\n";
    text += "attributes #0 = { nounwind }\nattributes #1 = { \"key\" }\n!named = !{!1, !101}\n";
    text += last;
    text += "\n!0 = distinct !DISubprogram(name: \"s\")\n";
    for n in 1..=COUNT {
        // Nodes that lie far apart are equal, and some hold each other.
        let (class, other) = (n % 40, if n % 40 < 20 { 0 } else { COUNT + 1 - n });
        writeln!(text, "!{n} = !{{!\"{longer}{class}\", ptr @f{class}, !{other}, !{{i64 {class}}}}}").unwrap();
        writeln!(text, "!{} = !{{!{}, !{{i32 {n}}}}}", COUNT + n, COUNT + n % COUNT + 1).unwrap();
    }
    text
}

/// Both forms of what was read, or the error.
fn outcome(input: &[u8]) -> Result<(String, Option<Vec<u8>>), String> {
    let module = irena::read(input, "large").map_err(|error| error.to_string())?;
    Ok((module.to_string(), irena::bitcode::write(&module).ok()))
}

/// Handles are not promised to be the same, so they show that threads were at work.
#[track_caller]
fn assert_is_read_on_threads(input: &[u8]) {
    let kinds = || {
        let module = irena::read(input, "large").unwrap_or_else(|error| panic!("{error}"));
        module.all_nodes().map(|node| module.node(node).kind()).collect::<Vec<_>>()
    };
    assert!(on_threads(1, kinds) != on_threads(2, kinds), "only one thread has read it");
}

#[test]
fn text_is_read_the_same() {
    let plain = text_with(|_| "", "");
    assert_is_read_on_threads(plain.as_bytes());
    assert_same_for_any_threads(|| outcome(plain.as_bytes()).unwrap());
    let without_nodes_last = plain + "^0 = gv: (name: \"f70\")\n";
    assert_same_for_any_threads(|| outcome(without_nodes_last.as_bytes()).unwrap());
}

#[test]
fn text_in_an_unusual_order_is_read_the_same() {
    for middle in [
        "module asm \"nop\"\n",
        "@1 = global i8 0\ndefine void @2() { ret void }\n",
        "@far = global ptr blockaddress(@f3, %end)\n",
        "@typed = external global %later\n%later = type { i8 }\n",
        "@grouped = global i8 0, comdat\n$grouped = comdat largest\n",
        "@twice = global [2 x ptr] [ptr @v1, ptr @late]\n@user = global ptr @v1\nuselistorder ptr @v1, { 1, 0 }\n",
    ] {
        let text = text_with(|n| if n == 70 { middle } else { "" }, "");
        assert_same_for_any_threads(|| outcome(text.as_bytes()).unwrap());
    }
    let commented = text_with(|n| if n == 5 { "/*\n" } else { ["", "*/\n"][usize::from(n == 95)] }, "");
    assert_same_for_any_threads(|| outcome(commented.as_bytes()).unwrap_err());
}

#[test]
fn bad_text_gets_the_same_error() {
    let in_two_places = |line: &'static str| text_with(|n| if n == 2 || n == 98 { line } else { "" }, "");
    for text in [
        in_two_places("@twice = global i8 0\n"),
        in_two_places("define void @bad() { ret i8 }\n"),
        text_with(|n| if n == 98 { "@a = global ptr @never\n" } else { "" }, ""),
        text_with(|n| if n == 98 { "@a = global i8 0, !note !7777\n" } else { "" }, ""),
        text_with(|n| if n == 98 { "@a = global ptr addrspace(1) @f40\n" } else { "" }, ""),
        text_with(|n| if n == 98 { "@a = global ptr @llvm.ctpop.i1\n" } else { "" }, ""),
        text_with(|_| "", "!99 = !{}\n!separator = !{}"),
        text_with(|_| "", "") + "!1 = !{}\n",
        text_with(|_| "", "").replace("blockaddress(@f99, %end)]", "blockaddress(@sink, %end)]"),
    ] {
        assert_same_for_any_threads(|| outcome(text.as_bytes()).unwrap_err());
    }
}

fn bitcode_of(text: &str) -> Vec<u8> {
    irena::bitcode::write(&irena::text::parse(text, "large").unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

#[test]
fn bitcode_is_read_the_same() {
    let far = "define ptr @far() { ret ptr blockaddress(@f3, %end) }\n";
    for middle in ["", far] {
        let bitcode = bitcode_of(&text_with(|n| if n == 70 { middle } else { "" }, "").replace("ssssssssss", "s"));
        assert_same_for_any_threads(|| outcome(&bitcode).unwrap());
    }
}

#[test]
fn bad_bitcode_gets_the_same_error() {
    let mut bitcode = irena::bitcode::write(&large_module()).unwrap();
    for tenths in [8, 2] {
        let start = bitcode.len() * tenths / 10;
        bitcode[start..start + 1000].fill(0xff);
        assert_same_for_any_threads(|| outcome(&bitcode).unwrap_err());
    }
}

#[test]
fn what_is_added_is_shared_only_if_it_was_looked_for() {
    assert_same_for_any_threads(|| {
        let mut module = large_module();
        module.for_each_body(|mut f| {
            let pair = f.find_struct("pair").unwrap_or_else(|| f.named_struct_type("pair", &[Type::I8; 2]));
            let zero = f.const_zero(pair);
            f.add_global_variable("own", zero);
            f.find_global("shared").unwrap_or_else(|| f.add_global_string("shared", "text"));
        });
        assert_eq!(module.variables().count(), 1 + 500 + 1);
        module.to_string()
    });
}

//! Printing what LLVM never sees: broken IR, parts of a module, and modules of extreme shape.

use std::fmt::Write as _;
use std::io;

use expect_test::expect;
use irena::ir::{BinaryOp, Flags, GlobalData, Op, Position, limits};
use irena::text::{self, Printer};
use irena::{Module, Type};

fn parse(source: &str) -> Module {
    text::parse(source, "").unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_name_of_a_module_cannot_end_its_comment() {
    for name in ["a\n@g = global i8 0 ;", "a\r@g = global i8 0 ;"] {
        assert!(!Module::new(name).to_string().contains(name));
    }
}

#[test]
fn broken_ir_prints() {
    let mut module = parse(
        "@g = global i8 0
        define i32 @f(i32 %x) {
          %gone = add i32 %x, 1
          %user = mul i32 %gone, %x
          store i32 %user, ptr @g
          br label %erased
        erased:
          ret i32 %user
        }",
    );
    let (f, g) = (module.find_function("f").unwrap(), module.find_global("g").unwrap());
    let mut body = module.body_mut(f);
    let (gone, x) = (body.view().all_insts().next().unwrap().id(), body.view().arg(0));
    let (erased, unfinished) = (body.view().last_block().unwrap(), body.add_block());
    body.erase_unchecked(gone);
    body.erase_block_unchecked(erased);
    let wide = body.const_int(Type::I64, 7);
    let mut add =
        |op, ty, operands: &[_]| body.insert_unchecked(Position::End(unfinished), op, Flags::empty(), ty, operands);
    add(Op::Binary(BinaryOp::Add), Type::I32, &[x, wide]);
    add(Op::Binary(BinaryOp::Sub), Type::I32, &[x, x, x]);
    add(Op::Phi(Type::I32), Type::I32, &[x]);
    add(Op::Switch, Type::VOID, &[x]);
    add(Op::CatchPad, Type::TOKEN, &[]);
    module.erase_global_unchecked(g);
    let reserved = module.reserve_node();
    module.named_metadata_mut("list").push(reserved);
    expect![[r#"

        define i32 @f(i32 %x) {
          %user = mul <badref>, i32 %x
          store i32 %user, <badref>, align 4
          br <badref>

        1:                                                ; No predecessors!
          %2 = add i32 %x, i64 7
          %3 = sub i32 %x, i32 %x, i32 %x
          %4 = phi i32 %x
          switch i32 %x
          %5 = catchpad
        }

        !list = !{!0}

        !0 = <temporary!> !{}
    "#]]
    .assert_eq(&module.to_string());
}

#[test]
fn parts_have_the_numbers_of_the_whole() {
    let mut module = parse(
        "@0 = global i8 0, !a !{}
        define void @f() nounwind { ret void }
        define i8 @g(ptr) { %2 = load i8, ptr @0, !b !{i8 1} call void @f() cold ret i8 %2 }",
    );
    let text = module.md_string("unused");
    let unused = module.md_tuple(&[text]);
    let [f, g] = [0, 1].map(|position| module.bodies().nth(position).unwrap());
    let [load, call] = [0, 1].map(|position| g.all_insts().nth(position).unwrap());
    let mut printer = Printer::new(&module);
    assert_eq!(printer.inst(load), "%2 = load i8, ptr @0, align 1, !b !1");
    assert_eq!(printer.global(f.id()), "define void @f() #0");
    assert_eq!(printer.inst(call), "call void @f() #1");
    assert_eq!(printer.typed_value(Some(g), load.value()), "i8 %2");
    assert_eq!(printer.value(Some(f), load.value()), "<badref>");
    assert_eq!(printer.value(None, load.operand(0)), "@0");
    assert_eq!(printer.node(unused), "!2 = !{!\"unused\"}");
    assert_eq!(load.to_string(), "%2 = load i8, ptr @0, align 1, !b !0");
    assert_eq!(f.to_string(), "; Function Attrs: nounwind\ndefine void @f() #0 {\n  ret void\n}\n");
}

#[test]
fn required_fields_print_even_when_empty() {
    let label = r#"!0 = !DILabel(scope: !1, name: "", file: null, line: 0)"#;
    assert!(parse(&format!("!list = !{{!0}}\n{label}\n!1 = !{{}}")).to_string().contains(label));
}

#[test]
fn an_unloaded_body_is_an_error() {
    let module = crate::support::unloaded(&parse("define void @lazy() { ret void }"));
    let error = text::write(&module, io::sink()).unwrap_err();
    assert_eq!(error.to_string(), "the body of @lazy is unloaded: call Module::load_all first");
    assert!(module.to_string().ends_with("\ndefine void @lazy()\n"));
}

#[test]
fn a_failure_to_write_is_passed_on() {
    let error = text::write(&parse("@g = global i8 0"), &mut [0_u8; 4][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn long_chains_and_deep_constants_fit_the_stack() {
    const LENGTH: usize = 30_000;
    let mut source = String::from("%s0 = type { i8 }\n!0 = !{}\n");
    for link in 1..LENGTH {
        writeln!(source, "%s{link} = type {{ %s{0} }}\n!{link} = !{{!{0}}}", link - 1).unwrap();
    }
    writeln!(source, "@chain = external global %s{0}, !chain !{0}", LENGTH - 1).unwrap();
    let mut module = parse(&source);
    let mut deep = module.const_int(Type::I1, 1);
    for _ in 0..limits::NESTING {
        let inner = module.type_of(deep);
        let ty = module.struct_type(&[inner]);
        deep = module.const_aggregate(ty, &[deep]);
    }
    let data = GlobalData::variable(module.type_of(deep), Some(deep));
    module.add_global("deep", data);
    let text = module.to_string();
    assert!(text.contains("\n%s0 = type { i8 }\n\n") && text.contains("{ i1 true }"));
    assert!(text.ends_with(&format!("!{} = !{{}}\n", LENGTH - 1)));
    let bitcode = irena::bitcode::write(&module).unwrap();
    assert!(irena::read(&bitcode, "").unwrap().to_string() == text);
}

//! The verifier.

#[path = "../data/verify/mod.rs"]
mod cases;

use irena::ir::{
    Align, Alloca, Attachment, Attachments, AttrKind, AttrPlace, Attribute, Flags, GlobalData, Metadata, Op, Position,
    ThreadLocal,
};
use irena::verify::{Report, Rule};
use irena::{Function, Inst, Module, Type, Value};

use crate::support::{IRENA, repository, run};

fn parse(text: &str) -> Module {
    irena::read(text.as_bytes(), "test").unwrap_or_else(|error| panic!("{error}"))
}

fn rules(outcome: Result<Report, Report>) -> Vec<Rule> {
    outcome.unwrap_err().faults().iter().map(|fault| fault.rule).collect()
}

#[test]
fn each_case_has_its_verdict() {
    let mut wrong = Vec::new();
    for case in cases::all() {
        let found = irena::read(case.source.as_bytes(), "test").map(|mut module| module.verify_or_strip());
        let fits = match &found {
            Ok(Ok(report)) if case.verdict == "valid" => report.faults().is_empty(),
            Ok(outcome @ (Ok(report) | Err(report))) => {
                outcome.is_err() == case.verdict.starts_with("error")
                    && report.faults().iter().any(|fault| format!("{} {}", fault.severity, fault.rule) == case.verdict)
            }
            Err(_) => false,
        };
        if !fits {
            wrong.push(format!("{}\n  expected {}, found {found:?}", case.line, case.verdict));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_command_shows_the_offending_instruction() {
    let read = |name: &str| std::fs::read(repository("tests/data/verify").join(name)).unwrap();
    let result = run(IRENA, &["verify"], read("phi-duplicate-edge.ll"));
    assert_eq!(result.status.code(), Some(1));
    expect_test::expect![[r#"
        <stdin>: error: in @vowel: the phi has 2 entries, but 3 edges lead to its block [phi]
            %r = phi i8 [ 1, %entry ], [ 0, %other ]
    "#]]
    .assert_eq(&String::from_utf8_lossy(&result.stderr));

    let result = run(IRENA, &["verify"], read("switch-case-constexpr.ll"));
    assert_eq!(result.status.code(), Some(1));
    assert!(result.stderr.starts_with(b"<stdin>:6:"));
}

/// A valid module, with `@f` and its instructions.
fn sample() -> (Module, Function, Vec<Inst>) {
    let module = parse(
        "@g = global i32 0
        @table = global [1 x ptr] [ptr @g]
        define void @other() { ret void }
        define i32 @f(i32 %x) {
            %a = load i32, ptr @g
            %b = add i32 %a, %x
            switch i32 %b, label %end [ i32 1, label %end  i32 2, label %end ]
        end:
            ret i32 %b
        }",
    );
    module.verify().unwrap();
    let function = module.find_function("f").unwrap();
    let insts = module.body(function).unwrap().all_insts().map(|inst| inst.id()).collect();
    (module, function, insts)
}

#[test]
fn faults_of_the_api_are_reported() {
    type Change = fn(&mut Module, Function, &[Inst]);
    let changes: [(Change, &[Rule]); 15] = [
        (
            |m, f, _| m.add_function_attr(f, AttrPlace::Function, Attribute::Int(AttrKind::AlignStack, 3)),
            &[Rule::Attribute],
        ),
        (|m, f, _| m.global_mut(f).thread_local = Some(ThreadLocal::LocalExec), &[Rule::Global]),
        (
            |m, f, _| {
                let alias = m.add_alias("alias", f);
                m.global_mut(alias).section = m.intern("text");
            },
            &[Rule::Global],
        ),
        (|m, f, i| m.body_mut(f).erase_unchecked(i[1]), &[Rule::Handle, Rule::Handle]),
        (|m, f, i| m.body_mut(f).erase_unchecked(i[3]), &[Rule::Structure]),
        (|m, _, _| m.erase_global_unchecked(m.find_global("g").unwrap()), &[Rule::Handle, Rule::Handle]),
        (|m, f, i| m.body_mut(f).set_operand_unchecked(i[1], 1, Value::TRUE), &[Rule::Type]),
        (|m, f, i| m.body_mut(f).retype_unchecked(i[1], Type::I8), &[Rule::Type, Rule::Type, Rule::Type]),
        (|m, f, _| m.body_mut(f).retype_return_unchecked(Type::I8), &[Rule::Type, Rule::Type]),
        (|m, f, _| m.global_mut(f).value_type = Type::I8, &[Rule::Handle]),
        (|m, f, _| m.global_mut(f).section = Module::new("foreign").intern("text"), &[Rule::Handle]),
        (|m, _, _| _ = m.add_global("wrong", GlobalData::variable(Type::I8, Some(Value::NULL))), &[Rule::Type]),
        (
            |m, f, i| {
                let one = m.const_int(Type::I32, 1);
                m.body_mut(f).set_operand(i[2], 4, one);
            },
            &[Rule::Instruction],
        ),
        (
            |m, _, _| {
                let node = m.reserve_node();
                m.named_metadata_mut("list").push(node);
            },
            &[Rule::Handle],
        ),
        (
            |m, _, _| {
                *m = crate::support::unloaded(m);
                m.load(m.find_function("other").unwrap()).unwrap();
            },
            &[Rule::Unloaded],
        ),
    ];
    for (number, (change, expected)) in changes.into_iter().enumerate() {
        let (mut module, function, insts) = sample();
        change(&mut module, function, &insts);
        assert_eq!(rules(module.verify()), expected, "change {number}");
    }
}

/// Bitcode and the API can make these. LLVM's verifier lets them through, but their text could not be read.
#[test]
fn what_text_cannot_give_is_reported() {
    fn give_variable(module: &mut Module, attribute: Attribute) {
        let (variable, set) = (module.find_global("g").unwrap(), module.attr_set([attribute]));
        module.global_mut(variable).as_variable_mut().unwrap().attributes = set;
    }
    fn nameless(module: &mut Module) -> Attachments {
        let attachment = Attachment { kind: module.attachment_kind(""), node: module.md_tuple(&[]) };
        module.attachment_list(&[attachment])
    }
    type Change = fn(&mut Module, Function, &[Inst]);
    let changes: [(Change, Rule); 10] = [
        (|m, _, _| give_variable(m, AttrKind::NonNull.into()), Rule::Attribute),
        (|m, _, _| give_variable(m, Attribute::Int(AttrKind::AlignStack, 3)), Rule::Attribute),
        (|m, _, _| give_variable(m, Attribute::Int(AttrKind::AllocSize, 0)), Rule::Attribute),
        (|m, _, _| give_variable(m, Attribute::Type(AttrKind::Preallocated, Type::VOID)), Rule::Attribute),
        (
            |m, _, _| {
                let function = m.add_function("takes", &[Type::PTR], Type::VOID);
                m.add_function_attr(function, AttrPlace::Param(0), Attribute::Type(AttrKind::StructRet, Type::VOID));
            },
            Rule::Attribute,
        ),
        (
            |m, f, _| {
                let alias = m.add_alias("alias", f);
                m.global_mut(alias).value_type = Type::VOID;
            },
            Rule::Type,
        ),
        (|m, _, _| _ = m.named_metadata_mut(""), Rule::Metadata),
        (|m, f, _| m.global_mut(f).attachments = nameless(m), Rule::Metadata),
        (
            |m, f, i| {
                let list = nameless(m);
                m.body_mut(f).set_attachments(i[0], list);
            },
            Rule::Metadata,
        ),
        (
            |m, f, i| {
                let (op, one) =
                    (Op::Alloca(Alloca::new(Type::X86_AMX, Align::ONE, Default::default())), m.const_int(Type::I32, 1));
                m.body_mut(f).insert_unchecked(Position::Before(i[0]), op, Flags::empty(), Type::PTR, &[one]);
            },
            Rule::Instruction,
        ),
    ];
    for (number, (change, expected)) in changes.into_iter().enumerate() {
        let (mut module, function, insts) = sample();
        change(&mut module, function, &insts);
        assert_eq!(rules(module.verify()), [expected], "change {number}");
    }

    let label_argument =
        "declare void @g(...) define void @f() { call void (...) @g(label %a) br label %a a: ret void }";
    assert!(irena::read(label_argument.as_bytes(), "test").unwrap_err().to_string().contains("cannot be a label"));
    assert_eq!(rules(parse("!n = !{!0} !0 = !DISubrange(count: ptr null)").verify())[0], Rule::DebugForm);
}

#[test]
fn a_flag_of_another_module_is_reported() {
    let (mut module, ..) = sample();
    let foreign = Module::new("foreign").md_tuple(&[]);
    module.named_metadata_mut("llvm.module.flags").push(foreign);
    assert_eq!(rules(module.verify()), [Rule::Handle]);
}

#[test]
fn a_long_excerpt_is_abridged() {
    let text = format!("!llvm.ident = !{{!0}} !0 = !{{{}null}}", "null, ".repeat(1000));
    let report = parse(&text).verify().unwrap_err().to_string();
    assert!(report.len() < 1200 && report.ends_with(" ..."), "{report}");
}

#[test]
fn one_function_is_verified_alone() {
    let (mut module, function, insts) = sample();
    module.body_mut(function).set_operand(insts[1], 0, insts[1]);
    module.verify_function(module.find_function("other").unwrap()).unwrap();
    let report = module.verify_function(function).unwrap_err();
    let [fault] = report.faults() else { panic!("{report}") };
    assert_eq!((fault.rule, fault.function, fault.inst), (Rule::Dominance, Some(function), Some(insts[1])));
    assert!(fault.to_string().ends_with("%b = add i32 %b, %x"));
}

#[test]
fn only_unreadable_debug_information_is_stripped() {
    let case = |line: &str| parse(&cases::all().into_iter().find(|case| case.line == line).unwrap().source);
    let mut invalid = case("ret void, !dbg !DILocation(scope: !4) }");
    assert_eq!(invalid.verify_or_strip().unwrap().warnings().count(), 1);
    assert!(invalid.to_string().contains("!dbg"));

    let mut unreadable = case("ret void, !dbg !{} }");
    assert_eq!(rules(unreadable.verify()), [Rule::DebugForm]);
    assert!(unreadable.verify_or_strip().unwrap().to_string().contains("was removed"));
    assert!(!unreadable.to_string().contains("!dbg"));
    assert_eq!(unreadable.verify().unwrap().faults(), []);
}

#[test]
fn long_chains_and_cycles_need_no_stack() {
    let mut module = parse(
        "define void @f() { ret void, !dbg !DILocation(scope: !0) }
        !0 = distinct !DILexicalBlock(scope: !1)
        !1 = distinct !DILexicalBlock(scope: !0)",
    );
    let chain = (0..100_000).fold(Metadata::NULL, |next, _| module.md_tuple(&[next]).into());
    module.named_metadata_mut("chain").extend(chain.as_node());
    assert_eq!(rules(module.verify()), [Rule::DebugForm, Rule::DebugVersion]);
}

#[test]
fn threads_do_not_change_the_report() {
    let function = |number| {
        let operand = if number % 1000 == 999 { "%a" } else { "1" };
        format!("define void @f{number}() {{ %a = add i8 {operand}, 1 {} ret void }}\n", "freeze i8 0 ".repeat(8))
    };
    let text: String = (0..3000).map(function).collect();
    let [one, two] = ["1", "2"].map(|threads| run(IRENA, &["opt", "-S", "-j", threads], &text).stderr);
    assert_eq!(String::from_utf8_lossy(&one).matches("[dominance]").count(), 3);
    assert_eq!(one, two);
}

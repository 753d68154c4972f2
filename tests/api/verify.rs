//! The verifier.

#[path = "../data/verify/mod.rs"]
mod cases;

use irena::ir::{AttrKind, AttrPlace, Attribute, GlobalData, Metadata, ThreadLocal};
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

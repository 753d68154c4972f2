//! The pipeline parser, and the small passes.

use expect_test::expect;
use irena::Module;
use irena::passes::{Outcome, Registry, is_promotable};

use crate::edit::{DEBUG_INFO, checked_text, parse};

#[track_caller]
fn after(pipeline: &str, text: &str) -> String {
    let mut module = parse(text);
    Registry::builtin().parse(pipeline).unwrap().run(&mut module).unwrap();
    checked_text(&module)
}

/// `note<text=...;[no-]fail;[no-]break>` warns of its text.
fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add("note", |params| {
        let (text, fails, breaks) = (params.value::<u8>("text")?, params.flag("fail"), params.flag("break"));
        Ok(move |_: &mut Module| {
            let mut outcome = Outcome::default();
            outcome.warnings.extend(text.map(|text| text.to_string()));
            outcome.leaves_invalid_ir = breaks == Some(true);
            if fails == Some(true) { Err("it failed".into()) } else { Ok(outcome) }
        })
    });
    registry
}

#[test]
fn pipelines_have_llvms_syntax() {
    let run = |text: &str| match registry().parse(text) {
        Ok(mut pipeline) => match pipeline.run(&mut Module::new("m")) {
            Ok(outcome) => outcome.warnings.join(" | "),
            Err(error) => format!("failure: {error}"),
        },
        Err(error) => format!("usage: {error}"),
    };
    let pipelines = [
        "",
        " note<text=1> , note<text=2;text=3;fail;no-fail>",
        "module(note<text=1>,function(note<text=2>)),note<text=3>",
        "note<fail>",
        "note<break>,note",
        "other",
        "note<typo>",
        "note<text=256>",
        "note<text=1",
        "note<>x",
        "module(note",
        "note)",
        "note,,note",
    ];
    expect![[r#"
        : 
         note<text=1> , note<text=2;text=3;fail;no-fail>: note: 1 | note: 3
        module(note<text=1>,function(note<text=2>)),note<text=3>: note: 1 | note: 2 | note: 3
        note<fail>: failure: note: it failed
        note<break>,note: failure: note: it cannot follow a pass whose output is not valid IR
        other: usage: unknown pass 'other'; the passes are: note
        note<typo>: usage: note: unknown parameter 'typo'; it takes: text=..., [no-]fail, [no-]break
        note<text=256>: usage: note: bad value in 'text=256': number too large to fit in target type
        note<text=1: usage: 'note<' has no '>'
        note<>x: usage: expected ',' before 'x'
        module(note: usage: a '(' has no ')'
        note): usage: expected ',' before ')'
        note,,note: usage: unknown pass ''; the passes are: note
    "#]]
    .assert_eq(&pipelines.map(|text| format!("{text}: {}\n", run(text))).concat());
}

#[test]
fn mem2reg_makes_phis_only_where_a_load_needs_them() {
    let text = "define i32 @f(i1 %c, i32 %n) {
        entry:
          %sum = alloca i32
          %unread = alloca i32
          %same = alloca i32
          %pointer = alloca ptr
          %unset = alloca i32
          store i32 0, ptr %sum
          store i32 %n, ptr %same
          store ptr %sum, ptr %pointer
          br label %loop
        loop:
          %address = load ptr, ptr %pointer
          %old = load i32, ptr %address
          %step = load i32, ptr %same
          store i32 %step, ptr %same
          %new = add i32 %old, %step
          store i32 %new, ptr %sum
          store i32 %new, ptr %unread
          br i1 %c, label %loop, label %exit
        dead:
          %never = load i32, ptr %sum
          store i32 %never, ptr %sum
          br label %loop
        exit:
          %junk = load i32, ptr %unset
          %r = add i32 %new, %junk
          ret i32 %r
        }";
    expect![[r#"
        define i32 @f(i1 %c, i32 %n) {
        entry:
          br label %loop
        loop:
          %sum.0 = phi i32 [ 0, %entry ], [ %new, %loop ], [ poison, %dead ]
          %new = add i32 %sum.0, %n
          br i1 %c, label %loop, label %exit
        dead:
          br label %loop
        exit:
          %r = add i32 %new, undef
          ret i32 %r
        }
    "#]]
    .assert_eq(&after("mem2reg", text));
}

#[test]
fn only_whole_plain_accesses_are_promotable() {
    let text = r#"declare void @use(ptr)
        define void @f() {
          %yes = alloca i32
          %volatile = alloca i32
          %part = alloca i32
          %escapes = alloca i32
          %itself = alloca ptr
          call void @llvm.lifetime.start.p0(ptr %yes)
          %same = getelementptr i8, ptr %yes, i64 0
          call void @llvm.assume(i1 true) [ "nonnull"(ptr %yes), "nonnull"(ptr %part), "align"(ptr %same, i64 4) ]
          store atomic i32 0, ptr %yes seq_cst, align 4
          store volatile i32 0, ptr %volatile
          store i8 0, ptr %part
          call void @use(ptr %escapes)
          store ptr %itself, ptr %itself
          ret void
        }"#;
    let module = parse(text);
    let f = module.bodies().next().unwrap();
    assert_eq!(
        f.all_insts().filter(|inst| is_promotable(f, inst.id())).map(|inst| inst.name()).collect::<Vec<_>>(),
        [b"yes"]
    );
    let promoted = after("mem2reg", text);
    assert!(!promoted.contains("%yes") && promoted.contains(r#"(i1 true) [ "nonnull"(ptr %part) ]"#), "{promoted}");
}

#[test]
fn mem2reg_keeps_track_of_variables() {
    let text = "define i32 @f(i1 %c) !dbg !3 {
        entry:
          %v = alloca i32
          #dbg_declare(ptr %v, !4, !DIExpression(), !5)
          %half = alloca i16
          #dbg_declare(ptr %half, !4, !DIExpression(), !5)
          %tracked = alloca i32, !DIAssignID !10
          #dbg_assign(i32 poison, !4, !DIExpression(), !10, ptr %tracked, !DIExpression(), !5)
          store i32 1, ptr %v
          br i1 %c, label %then, label %exit
        then:
          store i32 2, ptr %v
          store i16 3, ptr %half
          store i32 4, ptr %tracked, !DIAssignID !11
          #dbg_assign(i32 4, !4, !DIExpression(), !11, ptr %tracked, !DIExpression(), !5)
          br label %exit
        exit:
          %r = load i32, ptr %v
          ret i32 %r
        }
        !10 = distinct !DIAssignID()
        !11 = distinct !DIAssignID()";
    let promoted = after("mem2reg", &format!("{text}{DEBUG_INFO}"));
    expect![[r#"
        define i32 @f(i1 %c) !dbg !3 {
        entry:
            #dbg_value(i32 1, !6, !DIExpression(), !9)
          br i1 %c, label %then, label %exit
        then:
            #dbg_value(i32 2, !6, !DIExpression(), !9)
            #dbg_value(i16 poison, !6, !DIExpression(), !9)
            #dbg_value(i32 4, !6, !DIExpression(), !10)
          br label %exit
        exit:
          %v.0 = phi i32 [ 1, %entry ], [ 2, %then ]
            #dbg_value(i32 %v.0, !6, !DIExpression(), !9)
          ret i32 %v.0
        }
    "#]]
    .assert_eq(&promoted[..promoted.find("!llvm.dbg.cu").unwrap()]);
}

#[test]
fn mem2reg_leaves_optnone_functions_unless_told() {
    let text = "define void @f() noinline optnone { %a = alloca i8  ret void }";
    let outcome = Registry::builtin().parse("mem2reg").unwrap().run(&mut parse(text)).unwrap();
    assert_eq!(outcome.warnings, ["mem2reg: every function is optnone, so none was changed; use mem2reg<optnone>"]);
    assert!(after("mem2reg", text).contains("alloca") && !after("mem2reg<optnone>", text).contains("alloca"));
}

#[test]
fn internalize_and_globaldce_leave_what_is_needed() {
    let text = after("internalize<preserve-gv=main>,globaldce", include_str!("../data/edit/program.ll"));
    expect![[r#"
        $pair = comdat nodeduplicate
        $kept = comdat any
        @used = global i8 0
        @llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"
        @exported = dllexport global i8 0, comdat($kept)
        @with_exported = linkonce_odr global i8 0, comdat($kept)
        @guard = internal global i8 0, comdat($pair)
        @alone = internal global ptr getelementptr (i8, ptr @alias, i64 1)
        @target = internal global i16 0
        @alias = internal alias i16, ptr @target
        define internal void @pair() comdat {
          ret void
        }
        define ptr @main() {
          call void @pair()
          ret ptr @alone
        }
        !list = !{!0}
        !0 = distinct !{null}
    "#]]
    .assert_eq(&text);
}

#[test]
fn globaldce_keeps_what_a_global_is_associated_with() {
    let text = after("globaldce", "@a = internal global i8 0\n@b = global i8 0, !associated !0\n!0 = !{ptr @a}");
    assert!(text.contains("!0 = !{ptr @a}"), "{text}");
}

#[test]
fn stripping_keeps_a_unit_listed_while_other_metadata_leads_to_it() {
    let rest = r#"!llvm.dbg.cu = !{!0, !4}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = !{!0}
        !4 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)"#;
    for holder in [
        "!kept = !{!3}",
        "@g = global i8 0, !kept !3",
        "declare !kept !3 void @f()",
        "define void @f() !kept !3 { ret void }",
        "define void @f() { ret void, !kept !3 }",
        "define void @f() { ret void, !llvm.loop !9 } !9 = distinct !{!9, !3}",
        "define void @f() { call i1 @llvm.type.test(ptr null, metadata !3) ret void }",
    ] {
        let whole = irena::text::parse(format!("{holder}\n{rest}"), "test").unwrap();
        let lazy = irena::bitcode::read_lazy(irena::bitcode::write(&whole).unwrap(), "test").unwrap();
        for mut module in [whole, lazy] {
            assert!(module.strip_debug_info());
            module.load_all().unwrap();
            assert_eq!(module.named_metadata("llvm.dbg.cu").len(), 1, "{holder}");
            assert_eq!(module.verify().unwrap().warnings().count(), 0, "{holder}");
            assert!(!module.strip_debug_info(), "{holder}");
        }
    }
}

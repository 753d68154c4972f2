//! Edits within one function.

use expect_test::expect;
use irena::edit::User;
use irena::ir::InstKind;
use irena::ir::{Op, Use};

use super::{DEBUG_INFO, checked_text, local, parse};

#[test]
fn erasing_what_is_used_names_a_user() {
    let mut module = parse(
        "@address = global ptr blockaddress(@f, %taken)
        define i32 @f(i32 %x) {
        entry:
          %sum = add i32 %x, 1
          br label %exit
        taken:
          unreachable
        exit:
          ret i32 %sum
        }",
    );
    let (before, function) = (module.to_string(), module.find_function("f").unwrap());
    let mut f = module.body_mut(function);
    let [taken, exit] = ["taken", "exit"].map(|name| local(f.view(), name).as_block().unwrap());
    let error = f.erase(local(f.view(), "sum").as_inst().unwrap()).unwrap_err();
    assert_eq!(error.user, User::Inst(function, Use { user: f.view().terminator(exit).unwrap().id(), index: 0 }));
    assert_eq!(error.to_string(), "cannot erase %sum: it is still used by the ret at position 0 in %exit of @f");
    let message = f.erase_block(exit).unwrap_err().to_string();
    assert_eq!(message, "cannot erase %exit: it is still used by the br at position 1 in %entry of @f");
    assert_eq!(f.erase_block(taken).unwrap_err().to_string(), "cannot erase %taken: it is still used by @address");
    assert_eq!(module.to_string(), before);
}

#[test]
fn debug_records_follow_a_replacement_and_outlive_their_value() {
    let body = "define void @f(i32 %x) !dbg !3 {
          %a = add i32 %x, 1
          %b = add i32 %x, 2
          #dbg_value(i32 %a, !4, !DIExpression(), !5)
          #dbg_value(!DIArgList(i32 %a, i32 %b), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
          ret void
        }";
    let mut module = parse(&format!("{body}{DEBUG_INFO}"));
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let [a, b] = ["a", "b"].map(|name| local(f.view(), name).as_inst().unwrap());
    f.replace_and_erase(a, f.view().arg(0));
    f.erase(b).unwrap();
    let text = checked_text(&module);
    assert!(text.contains("#dbg_value(i32 %x, ") && text.contains("!DIArgList(i32 %x, i32 poison)"), "{text}");
}

#[test]
fn blocks_are_split_and_erased_with_their_phis() {
    let mut module = parse(
        "define i32 @f(i32 %x) {
        entry:
          %sum = add i32 %x, 1
          switch i32 %x, label %exit [ i32 1, label %exit ]
        dead:
          %loops = phi i32 [ %loops, %dead ]
          br i1 true, label %dead, label %exit
        exit:
          %r = phi i32 [ %sum, %entry ], [ %loops, %dead ], [ %sum, %entry ]
          ret i32 %r
        }",
    );
    let mut f = module.body_mut(module.find_function("f").unwrap());
    assert!(f.split_before(local(f.view(), "r").as_inst().unwrap()).is_err());
    let tail = f.split_before(local(f.view(), "sum").as_inst().unwrap()).unwrap();
    f.split_edge(tail, 1).unwrap();
    assert_eq!(f.erase_unreachable_blocks(), Ok(1));
    expect![[r#"
        define i32 @f(i32 %x) {
        entry:
          br label %0
        0:
          %sum = add i32 %x, 1
          switch i32 %x, label %exit [
            i32 1, label %1
          ]
        1:
          br label %exit
        exit:
          %r = phi i32 [ %sum, %1 ], [ %sum, %0 ]
          ret i32 %r
        }
    "#]]
    .assert_eq(&checked_text(&module));
}

#[test]
fn every_edge_into_a_wide_phi_can_be_split() {
    let cases: String = (0..100).map(|n| format!("i32 {n}, label %b{n} ")).collect();
    let blocks: String = (0..100).map(|n| format!("b{n}: br label %exit\n")).collect();
    let incoming: String = (0..100).map(|n| format!(", [ {n}, %b{n} ]")).collect();
    let mut module = parse(&format!(
        "define i32 @f(i32 %x) {{ entry: switch i32 %x, label %exit [ {cases}]
        {blocks} exit: %r = phi i32 [ -1, %entry ]{incoming}  ret i32 %r }}"
    ));
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let sources: Vec<_> = f.view().blocks().take(101).collect();
    let middles: Vec<_> = sources.into_iter().map(|source| f.split_edge(source, 0).unwrap()).collect();
    let phi = f.view().definition(local(f.view(), "r")).unwrap();
    assert_eq!(phi.incoming().map(|(_, source)| source).collect::<Vec<_>>(), middles);
    module.verify().unwrap();
}

#[test]
fn one_user_is_changed_through_constants_and_callees() {
    let mut module = parse(
        "@a = global i64 0
        @b = global i64 0
        declare i32 @old(ptr)
        declare cc 200 i32 @new(ptr, ...)
        declare i64 @unfit(ptr)
        define void @f() {
          %first = call i32 @old(ptr getelementptr (i8, ptr @a, i64 4))
          %second = call i32 @old(ptr getelementptr (i8, ptr @a, i64 4))
          ret void
        }",
    );
    let [a, b] = ["a", "b"].map(|name| module.find_global(name).unwrap());
    let [new, unfit, function] = ["new", "unfit", "f"].map(|name| module.find_function(name).unwrap());
    let mut f = module.body_mut(function);
    let first = local(f.view(), "first").as_inst().unwrap();
    f.replace_uses_in(first, a, b);
    assert!(f.set_callee(first, unfit).is_err());
    f.set_callee(first, new).unwrap();
    expect![[r#"
        define void @f() {
          %first = call cc200 i32 (ptr, ...) @new(ptr getelementptr (i8, ptr @b, i64 4))
          %second = call i32 @old(ptr getelementptr (i8, ptr @a, i64 4))
          ret void
        }
    "#]]
    .assert_eq(&f.view().to_string());
}

#[test]
fn the_typed_view_names_operands() {
    let module = parse(
        r#"declare i32 @g(i32, i32)
        define i32 @f(i32 %x, i1 %c) personality ptr @g {
          %r = invoke i32 @g(i32 %x, i32 2) [ "deopt"(i32 3) ] to label %next unwind label %pad
        next:
          %s = select i1 %c, i32 %r, i32 %x
          ret i32 %s
        pad:
          %l = landingpad i32 catch ptr null
          resume i32 %l
        }"#,
    );
    let f = module.bodies().next().unwrap();
    let kind = |name| f.definition(local(f, name)).unwrap().kind();
    let InstKind::Invoke { call, normal, unwind } = kind("r") else { panic!() };
    assert_eq!(
        (f.name(call.callee), call.args.len(), f.name(normal), f.name(unwind)),
        (&b"g"[..], 2, &b"next"[..], &b"pad"[..])
    );
    let InstKind::Select { condition, if_true, if_false } = kind("s") else { panic!() };
    assert_eq!([condition, if_true, if_false], [f.arg(1), local(f, "r"), f.arg(0)]);
    assert!(matches!(kind("l"), InstKind::LandingPad { cleanup: false, clauses } if clauses.len() == 1));
}

#[test]
fn a_cursor_visits_each_instruction_once_while_blocks_are_split() {
    let mut module = parse("define void @f(i8 %x) { %a = add i8 %x, 1  br label %b\n b: %c = add i8 %x, 2  ret void }");
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let (mut cursor, mut seen) = (f.view().cursor(), Vec::new());
    while let Some(inst) = cursor.next(&f) {
        let op = f.view().inst(inst).op();
        seen.push(op.keyword());
        f.split_before(inst).unwrap();
        if matches!(op, Op::Binary(_)) {
            f.erase(inst).unwrap();
        }
    }
    assert_eq!(seen, ["add", "br", "add", "ret"]);
    module.verify().unwrap();
}

const ADDRESSED_ELSEWHERE: &str = "define void @f() {
    entry:
      ret void
    taken:
      store ptr blockaddress(@f, %taken), ptr null
      unreachable
    }
    define i64 @g() {
      ret i64 ptrtoint (ptr blockaddress(@f, %taken) to i64)
    }
    !note = !{!0}
    !0 = !{ptr blockaddress(@f, %taken)}";

#[test]
fn a_block_whose_address_another_function_has_is_not_erased() {
    let mut module = parse(ADDRESSED_ELSEWHERE);
    let (before, [f, g]) = (module.to_string(), ["f", "g"].map(|name| module.find_function(name).unwrap()));
    let taken = module.body(f).unwrap().last_block().unwrap();
    let error = module.body_mut(f).erase_unreachable_blocks().unwrap_err();
    assert_eq!(error.user, User::Unseen(g));
    expect!["cannot erase %taken: @g may use it, and only Module::erase_blocks can look there for its address"]
        .assert_eq(&error.to_string());
    let error = module.erase_blocks(f, &[taken]).unwrap_err();
    assert!(matches!(error.user, User::Inst(user, _) if user == g));
    assert_eq!(error.to_string(), "cannot erase %taken: its address is still used by @g");
    assert_eq!(module.to_string(), before);

    let zero = module.const_zero(irena::Type::I64);
    let ret = module.body(g).unwrap().all_insts().next().unwrap().id();
    module.body_mut(g).set_operand(ret, 0, zero);
    module.erase_blocks(f, &[taken]).unwrap();
    let text = checked_text(&module);
    assert!(!text.contains("taken") && text.contains("!{null}"), "{text}");
}

#[test]
fn an_unloaded_body_keeps_a_block_whose_address_it_has() {
    let without_note = ADDRESSED_ELSEWHERE.split("!note").next().unwrap();
    let mut module = crate::support::unloaded(&parse(without_note));
    let f = module.find_function("f").unwrap();
    module.load(f).unwrap();
    let taken = module.body(f).unwrap().last_block().unwrap();
    let message = module.erase_blocks(f, &[taken]).unwrap_err().to_string();
    assert_eq!(message, "cannot erase %taken: its address is still used by @g");
}

#[test]
fn results_are_replaced_at_once_wherever_they_are() {
    let body = "define i32 @f(i32 %x) !dbg !3 {
          %a = add i32 %x, 1
          %b = add i32 %x, 2
          #dbg_value(i32 %a, !4, !DIExpression(), !5)
          #dbg_value(!DIArgList(i32 %a, i32 %b), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
          %c = select i1 true, i32 %a, i32 %b
          %d = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %c)
          ret i32 %a
        }";
    let mut module = parse(&format!("{body}{DEBUG_INFO}"));
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let ([a, b], x) = (["a", "b"].map(|name| local(f.view(), name).as_inst().unwrap()), f.view().arg(0));
    assert_eq!(f.view().uses(a).count(), 3);
    f.replace_results([(a, b.into()), (b, x)]);
    assert_eq!([a, b].map(|old| f.view().uses(old).count()), [0, 3]);
    let text = checked_text(&module);
    for part in ["(i32 %b, !", "(i32 %b, i32 %x)", "true, i32 %b, i32 %x", "(i32 %b, i32 %x, i32 %c)", "ret i32 %b"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
#[should_panic = "the replacement has type i1, expected i32"]
fn a_result_keeps_its_type() {
    let mut module = parse("define void @f() {\n%a = add i32 1, 1\nret void\n}");
    let mut f = module.body_mut(module.find_function("f").unwrap());
    f.replace_results([(local(f.view(), "a").as_inst().unwrap(), irena::Value::TRUE)]);
}

#[test]
fn users_are_found_by_a_range_of_indices() {
    let mut module = parse(
        "define i32 @f(i32 %x) {
          %a = add i32 %x, 1
          %b = add i32 %a, %a
          %c = select i1 true, i32 2, i32 %b
          %d = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %a)
          ret i32 %d
        }",
    );
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let [a, b, c] = ["a", "b", "c"].map(|name| local(f.view(), name).as_inst().unwrap());
    let users = |f: irena::ir::FunctionRef<'_>, indices| -> Vec<u8> {
        let mut names: Vec<u8> = f.users_in(indices).map(|user| *user.name().first().unwrap_or(&b'r')).collect();
        names.sort_unstable();
        names
    };
    assert_eq!(users(f.view(), a.index()..a.index() + 1), b"bd");
    assert_eq!(users(f.view(), b.index()..c.index() + 1), b"c");
    assert_eq!(users(f.view(), 0..usize::MAX), b"bcdr");
    assert_eq!(users(f.view(), 0..0), b"");

    f.erase(c).unwrap();
    let in_old_slot = f.clone_inst(a, irena::ir::Position::After(a));
    f.set_operand(b, 1, in_old_slot);
    assert_eq!(users(f.view(), in_old_slot.index()..in_old_slot.index() + 1), b"b");
}

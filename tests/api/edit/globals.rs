//! Replacing and erasing globals, and stripping debug information.

use expect_test::expect;
use irena::ir::{AttrKind, AttrPlace, AttrSet, Attribute, GlobalData};
use irena::{Module, Type, Value};

use super::{DEBUG_INFO, checked_text, parse};

fn module_that_uses_a_everywhere() -> Module {
    let text = "@a = global i32 0
        @b = global i32 0
        @table = global { ptr, i64 } { ptr @a, i64 ptrtoint (ptr @a to i64) }
        @alias = alias i32, ptr @a
        define void @f() prefix ptr @a !dbg !3 {
          #dbg_value(ptr @a, !4, !DIExpression(), !5)
          store ptr @a, ptr getelementptr (i8, ptr @a, i64 1), !note !10
          ret void
        }
        !list = !{!10, !11}
        !10 = !{ptr @a}
        !11 = !{ptr @b}";
    parse(&format!("{text}{DEBUG_INFO}"))
}

#[test]
fn both_ways_of_replacing_a_global_reach_everything() {
    let mut swept = module_that_uses_a_everywhere();
    let mut indexed = swept.clone();
    let [a, b] = ["a", "b"].map(|name| swept.find_global(name).unwrap());
    assert_eq!(swept.users(a).len(), 7);
    swept.replace_globals(&[(a, b.into())]);
    indexed.replace_all_uses(a, b);
    assert_eq!(checked_text(&swept), checked_text(&indexed));
    indexed.take_global_name(b, a);
    indexed.erase_global(a).unwrap();
    let text = checked_text(&indexed);
    assert_eq!(text.matches("@a").count(), 10, "{text}");
    let [first, second] = indexed.named_metadata("list") else { panic!() };
    assert_eq!(first, second, "nodes that became equal are one");
}

#[test]
fn a_replacement_is_folded_into_constants() {
    let mut module =
        parse("@a = external global i8\n@b = global { ptr, i64 } { ptr @a, i64 ptrtoint (ptr @a to i64) }");
    module.replace_all_uses(module.find_global("a").unwrap(), Value::NULL);
    assert!(checked_text(&module).ends_with("@b = global { ptr, i64 } zeroinitializer\n"));
}

#[test]
#[should_panic = "the replacement has type i1, expected ptr"]
fn a_replacement_must_have_the_type() {
    let mut module = parse("@a = external global i8");
    module.replace_globals(&[(module.find_global("a").unwrap(), Value::TRUE)]);
}

#[test]
fn only_metadata_may_still_have_an_erased_global() {
    let mut module = module_that_uses_a_everywhere();
    let [a, table, alias, f] = ["a", "table", "alias", "f"].map(|name| module.find_global(name).unwrap());
    let before = module.to_string();
    let error = module.erase_globals(&[a, table, f]).unwrap_err();
    assert_eq!((error.to_string(), module.to_string()), ("cannot erase @a: it is still used by @alias".into(), before));

    let function = module.as_function(f).unwrap();
    module.function_mut(function).prefix = None;
    let mut body = module.body_mut(function);
    let store = body.view().all_insts().next().unwrap().id();
    body.erase(store).unwrap();
    module.erase_globals(&[a, table, alias]).unwrap();
    let text = checked_text(&module);
    assert!(text.contains("#dbg_value(ptr poison, ") && text.contains("distinct !{null}"), "{text}");
}

/// A sweep for each would take hours.
#[test]
fn many_globals_are_erased_one_by_one_between_edits_of_one_body() {
    let mut module = Module::new("m");
    let globals: Vec<_> = (0..50_000).map(|_| module.add_global("", GlobalData::variable(Type::I8, None))).collect();
    let function = module.add_function("f", &[], Type::VOID);
    let mut b = module.define(function);
    let loads: Vec<Value> = globals.iter().map(|&global| b.load(Type::I8, global)).collect();
    b.unreachable();
    b.finish();
    for (global, load) in globals.into_iter().zip(loads) {
        assert_eq!(module.users(global).len(), 1);
        module.body_mut(function).erase(load.as_inst().unwrap()).unwrap();
        module.erase_global(global).unwrap();
    }
    assert_eq!(module.globals().count(), 1);
}

#[test]
fn stripping_keeps_the_hints_of_a_loop() {
    let text = r#"define void @f(i1 %c) !dbg !3 {
          br label %loop, !dbg !5, !llvm.loop !11
        loop:
          #dbg_value(i32 0, !4, !DIExpression(), !5)
          br label %loop, !llvm.loop !10
        }
        !10 = distinct !{!10, !5, !{!"llvm.loop.mustprogress"}}
        !11 = distinct !{!11, !5, !{!5}}"#;
    let mut module = parse(&format!("{text}{DEBUG_INFO}"));
    assert!(module.strip_debug_info() && !module.strip_debug_info());
    expect![[r#"
        define void @f(i1 %c) {
          br label %loop
        loop:
          br label %loop, !llvm.loop !1
        }
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !{!1, !2}
        !2 = !{!"llvm.loop.mustprogress"}
    "#]]
    .assert_eq(&checked_text(&module));
}

const USED_IN_A_BODY: &str = "@used = global i32 0
    @spare = global i32 0
    define ptr @f() {
      ret ptr @used
    }";

#[test]
fn an_unloaded_body_keeps_the_globals_that_it_uses() {
    let mut module = crate::support::unloaded(&parse(USED_IN_A_BODY));
    let [used, spare] = ["used", "spare"].map(|name| module.find_global(name).unwrap());
    let message = module.clone().erase_global(used).unwrap_err().to_string();
    assert!(message.starts_with("cannot erase @used: it is still used by the ret"), "{message}");
    module.erase_global(spare).unwrap();
    assert!(!checked_text(&module).contains("spare"));
}

#[test]
fn a_definition_becomes_a_valid_declaration() {
    let text = "$f = comdat any
        @v = internal constant ptr blockaddress(@f, %end)
        @kept = global ptr blockaddress(@f, %end)
        @alias = alias void (), ptr @f
        define linkonce_odr void @f() comdat personality ptr @f !dbg !3 {
          br label %end
        end:
          ret void
        }";
    let mut module = parse(&format!("{text}{DEBUG_INFO}"));
    for name in ["v", "alias", "f"] {
        module.make_declaration(module.find_global(name).unwrap());
    }
    module.retain_named_metadata(|_| false);
    expect![[r#"
        @v = external dso_local constant ptr
        @kept = global ptr inttoptr (i32 1 to ptr)
        declare void @alias()
        declare void @f()
    "#]]
    .assert_eq(&checked_text(&module));
}

#[test]
fn attributes_are_added_and_removed() {
    let mut module = parse(r#"declare void @f() noinline optnone "target-cpu"="znver4" "kept""#);
    let (f, place) = (module.find_function("f").unwrap(), AttrPlace::Function);
    module.remove_function_attr(f, place, AttrKind::OptimizeNone);
    module.add_function_attr(f, place, AttrKind::UwTable);
    module.add_function_attr(f, AttrPlace::Return, Attribute::Int(AttrKind::Dereferenceable, 0));
    assert_eq!(module.function_attrs(f, AttrPlace::Return), AttrSet::EMPTY);
    let list = module.function(f).attributes;
    module.function_mut(f).attributes = module.without_string_attr(list, place, "target-cpu");
    assert!(module.has_attr(module.function_attrs(f, place), AttrKind::NoInline));
    assert!(checked_text(&module).ends_with("attributes #0 = { noinline uwtable \"kept\" }\n"));
}

//! Cloning functions and bodies.

use expect_test::expect;
use irena::Type;
use irena::edit::ValueMap;
use irena::ir::{Field, Flags, NodeKind, Op, Position};

use super::{DEBUG_INFO, checked_text, local, parse};

const LOOP: &str = "@g = global i32 0
    @h = global i32 0
    define i32 @f(i32 %start, i32 %step) !dbg !3 {
    entry:
      store ptr blockaddress(@f, %loop), ptr @g
      br label %loop
    loop:
      %i = phi i32 [ %start, %entry ], [ %next, %loop ]
      #dbg_value(!DIArgList(i32 %i, i32 %step), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
      %next = add nsw i32 %i, %step, !dbg !5
      switch i32 %next, label %loop [ i32 9, label %exit ], !llvm.loop !10
    exit:
      ret i32 %i
    }
    !10 = distinct !{!10, !5}";

#[test]
fn a_cloned_function_has_its_own_scopes_and_block_addresses() {
    let mut module = parse(&format!("{LOOP}{DEBUG_INFO}"));
    let original = module.find_function("f").unwrap();
    let copy = module.clone_function(original, "f");
    assert!(checked_text(&module).contains("blockaddress(@f.1, %loop)"));
    let count = |kind| module.all_nodes().filter(|&node| module.node(node).kind() == kind).count();
    let kinds = [
        NodeKind::Subprogram,
        NodeKind::LexicalBlock,
        NodeKind::LocalVariable,
        NodeKind::CompileUnit,
        NodeKind::BasicType,
    ];
    assert_eq!(kinds.map(count), [2, 2, 2, 1, 1]);
    let (old, new) = (module.body(original).unwrap(), module.body(copy).unwrap());
    assert!(!new.contains(local(old, "next")), "the copy has handles of its own");
    let location = module.node(new.definition(local(new, "next")).unwrap().location().unwrap());
    assert_eq!(location.child(Field::Scope).unwrap().get(Field::Scope), new.subprogram().into());
}

#[test]
fn a_body_is_cloned_into_another_signature() {
    let mut module = parse(&format!("{LOOP}{DEBUG_INFO}"));
    let source = module.find_function("f").unwrap();
    let target = module.add_function("by_two", &[Type::PTR], Type::VOID);
    let [start, step] = [0, 1].map(|position| module.body(source).unwrap().arg(position));
    let mut map = ValueMap::from_iter([(step, module.const_int(Type::I32, 2))]);
    let error = module.clone_body_into(source, target, &mut map).unwrap_err();
    assert_eq!(error.to_string(), "argument 0 is used, but is not in the map");
    assert!(module.is_declaration(target));

    let mut body = module.add_body(target);
    let prologue = body.add_block();
    let load = Op::Load(Type::I32, irena::ir::Align::new(4).into());
    map.insert(start, body.insert(Position::End(prologue), load, Flags::empty(), &[body.view().arg(0)]));
    map.insert(module.find_global("g").unwrap(), module.find_global("h").unwrap());
    let returns = module.clone_body_into(source, target, &mut map).unwrap();
    let entry = map.get(module.body(source).unwrap().entry().unwrap()).unwrap();
    let mut body = module.body_mut(target);
    body.insert(Position::End(prologue), Op::Br, Flags::empty(), &[entry]);
    returns.into_iter().for_each(|ret| body.try_rewrite(ret, Op::Ret, Flags::empty(), &[]).unwrap());
    let text = checked_text(&module);
    expect![[r#"
        define void @by_two(ptr %0) !dbg !11 {
          %start = load i32, ptr %0, align 4
          br label %entry
        entry:
          store ptr blockaddress(@by_two, %loop), ptr @h, align 8
          br label %loop
        loop:
          %i = phi i32 [ %start, %entry ], [ %next, %loop ]
            #dbg_value(!DIArgList(i32 %i, i32 2), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !14)
          %next = add nsw i32 %i, 2, !dbg !14
          switch i32 %next, label %loop [
            i32 9, label %exit
          ], !llvm.loop !15
        exit:
          ret void
        }
    "#]].assert_eq(&text[text.find("define void").unwrap()..text.find("!llvm.dbg.cu").unwrap()]);
}

#[test]
fn a_cloned_module_is_on_its_own() {
    let module = parse(&format!("{LOOP}{DEBUG_INFO}"));
    let (before, [g, h]) = (module.to_string(), ["g", "h"].map(|name| module.find_global(name).unwrap()));
    assert_eq!(module.users(g).len(), 1);
    let mut copy = module.clone();
    copy.replace_all_uses(g, h);
    copy.erase_global(g).unwrap();
    assert_eq!((module.to_string(), module.users(g).len(), copy.users(h).len()), (before, 1, 1));
}

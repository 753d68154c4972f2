//! Linking and importing. `tests/llvm` compares the same cases with `llvm-link`.

use expect_test::expect;
use irena::edit::Linker;
use irena::ir::{BodyState, Field, NodeContent, NodeKind};
use irena::{Module, Type};

use crate::edit::{checked_text, parse};

#[test]
fn a_conflict_names_the_symbol_and_changes_nothing() {
    for case in include_str!("../data/edit/links.txt").split("\n== ").skip(1) {
        let (title, modules) = case.split_once('\n').unwrap();
        let (first, second) = modules.split_once("\n--\n").unwrap();
        let mut destination = parse(first);
        let before = (destination.to_string(), destination.memory_use());
        let symbol =
            destination.link(parse(second)).err().map(|error| String::from_utf8_lossy(error.symbol()).into_owned());
        assert_eq!(symbol.as_deref(), title.split_once(" ! ").map(|(_, symbol)| symbol), "{title}");
        assert!(symbol.is_none() || (destination.to_string(), destination.memory_use()) == before, "{title}");
        destination.verify().unwrap();
    }
}

#[test]
fn an_alias_keeps_the_definition_that_did_not_prevail() {
    let mut module = parse("define i32 @f() { ret i32 1 }");
    module.link(parse("define weak i32 @f() { ret i32 2 }\n@a = alias i32 (), ptr @f")).unwrap();
    expect![[r#"
        @a = alias i32 (), ptr @0
        define i32 @f() {
          ret i32 1
        }
        define private i32 @0() {
          ret i32 2
        }
    "#]]
    .assert_eq(&checked_text(&module));
}

#[test]
fn a_used_member_of_a_smaller_comdat_becomes_a_declaration() {
    let mut module =
        parse("$v = comdat largest\n@v = global i8 1, comdat\n@w = global i8 1, comdat($v)\n@p = global ptr @w");
    module.link(parse("$v = comdat largest\n@v = global i16 2, comdat")).unwrap();
    expect![[r#"
        $v = comdat largest
        @w = external global i8
        @p = global ptr @w
        @v = global i16 2, comdat
    "#]]
    .assert_eq(&checked_text(&module));
}

#[test]
fn targets_that_differ_give_warnings() {
    let mut module = parse("target triple = \"x86_64-unknown-linux-gnu\"");
    let warnings = module.link(parse("target triple = \"aarch64-unknown-linux-gnu\"")).unwrap();
    assert_eq!(
        warnings,
        ["the target triple \"aarch64-unknown-linux-gnu\" differs from \"x86_64-unknown-linux-gnu\", which is kept"]
    );
}

/// A function whose debug type is `S`, which is declared or defined, in a file of the function's name.
fn with_debug_type(name: &str, is_defined: bool) -> Module {
    let rest = if is_defined { "size: 8, elements: !{!6}" } else { "flags: DIFlagFwdDecl" };
    parse(&format!(
        r#"define void @{name}() !dbg !3 {{ ret void }}
        !llvm.dbg.cu = !{{!0}}
        !llvm.module.flags = !{{!2}}
        !0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, retainedTypes: !{{!DIBasicType(name: "kept")}})
        !1 = !DIFile(filename: "{name}", directory: "")
        !2 = !{{i32 2, !"Debug Info Version", i32 3}}
        !3 = distinct !DISubprogram(type: !4, spFlags: DISPFlagDefinition, unit: !0, declaration: !6)
        !4 = !DISubroutineType(types: !{{!5}})
        !5 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", file: !1, identifier: "_ZTS1S", {rest})
        !6 = !DISubprogram(linkageName: "_ZN1S1mEv", scope: !5, file: !1, type: !4, spFlags: 0)"#
    ))
}

#[test]
fn debug_types_are_merged_by_identifier() {
    let mut module = with_debug_type("a", false);
    let mut linker = Linker::new(&mut module);
    for (name, is_defined) in [("b", true), ("c", true), ("d", false)] {
        linker.link(with_debug_type(name, is_defined)).unwrap();
    }
    let text = checked_text(&module);
    let counts =
        ["!DICompositeType", "DIFlagFwdDecl", "_ZN1S1mEv", "!DICompileUnit"].map(|part| text.matches(part).count());
    assert_eq!(counts, [1, 0, 1, 4], "{text}");
}

#[test]
fn an_import_loads_and_brings_only_what_it_needs() {
    let library = parse(
        "@state = internal global i32 1
        @unrelated = global i32 2
        declare void @external()
        define void @wanted() { call void @helper()  call void @present()  ret void }
        define void @helper() { store i32 0, ptr @state  call void @external()  ret void }
        define void @present() { store i32 0, ptr @unrelated  ret void }
        define void @other() { ret void }",
    );
    let mut lazy = irena::bitcode::read_lazy(irena::bitcode::write(&library).unwrap(), "library").unwrap();
    let mut module = parse("declare void @wanted()\ndefine void @present() { ret void }");
    let [wanted, present, other] = ["wanted", "present", "other"].map(|name| lazy.find_function(name).unwrap());
    let declared = module.find_global("wanted");
    assert_eq!(module.import_function(&mut lazy, wanted).ok(), declared);
    expect![[r#"
        @state = internal global i32 1
        define void @present() {
          ret void
        }
        declare void @external()
        define void @wanted() {
          call void @helper()
          call void @present()
          ret void
        }
        define void @helper() {
          store i32 0, ptr @state, align 4
          call void @external()
          ret void
        }
    "#]]
    .assert_eq(&checked_text(&module));
    assert_eq!([present, other].map(|function| lazy.body_state(function)), [BodyState::Unloaded; 2]);
    assert_eq!(module.import_function(&mut lazy, present).unwrap_err().symbol(), b"present");
    lazy.load_all().unwrap();
    assert_eq!(checked_text(&lazy), checked_text(&library));
}

#[test]
fn an_import_brings_its_compile_unit_without_the_lists() {
    let (mut library, mut module) = (with_debug_type("a", true), Module::new("m"));
    let function = library.find_function("a").unwrap();
    module.import_function(&mut library, function).unwrap();
    module.verify().unwrap();
    let &[unit] = module.named_metadata("llvm.dbg.cu") else { panic!() };
    assert!(module.node(unit).get(Field::RetainedTypes).is_null());
}

#[test]
fn long_chains_of_structs_and_nodes_need_no_stack() {
    const LENGTH: usize = 100_000;
    let mut source = Module::new("source");
    let (mut ty, mut node) = (Type::I8, source.md_tuple(&[]));
    for link in 0..LENGTH {
        let outer = source.add_struct("");
        source.set_struct_body(outer, &[ty]);
        (ty, node) = (
            outer,
            source
                .try_node(NodeContent { kind: NodeKind::Tuple, distinct: link % 1000 == 0, fields: &[node.into()] })
                .unwrap(),
        );
    }
    let zero = source.const_zero(ty);
    source.add_global("deep", irena::ir::GlobalData::variable(ty, Some(zero)));
    source.named_metadata_mut("chain").push(node);
    let mut module = Module::new("m");
    module.link(source).unwrap();
    let head = module.node(module.named_metadata("chain")[0]);
    assert_eq!(std::iter::successors(Some(head), |node| module.as_node(node.field(0))).count(), LENGTH + 1);
    assert_eq!(module.type_bound(), LENGTH);
}

//! Older IR, and malformed imitations of it.

use expect_test::{Expect, expect};
use irena::Module;

use crate::support::old_intrinsics::signatures;

#[track_caller]
fn read(text: &str) -> Module {
    irena::text::parse(text, "old").unwrap_or_else(|error| panic!("{error}"))
}

/// Compares all that is printed but comments, blank lines and the file's name.
#[track_caller]
fn check(text: &str, expected: Expect) {
    let mut module = read(text);
    module.upgrade_string_attributes();
    let printed = module.to_string();
    let lines = printed.lines().filter(|line| !line.is_empty() && !line.starts_with([';', 's']));
    expected.assert_eq(&lines.map(|line| format!("{line}\n")).collect::<String>());
}

#[test]
fn intrinsics_are_renamed_remangled_and_given_their_attributes() {
    check(
        "declare i32 @llvm.flt.rounds()
         declare i32 @llvm.bswap.i64(i32)
         declare void @llvm.trap() hot
         declare void @llvm.x86.sse2.storeu.dq(ptr, <16 x i8>) cold",
        expect![[r#"
            declare void @llvm.trap() #0
            declare void @llvm.x86.sse2.storeu.dq(ptr, <16 x i8>) #1
            declare i32 @llvm.get.rounding() #2
            declare i32 @llvm.bswap.i32(i32) #3
            attributes #0 = { cold noreturn nounwind memory(inaccessiblemem: write) }
            attributes #1 = { cold }
            attributes #2 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
            attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
        "#]],
    );
}

#[test]
fn calls_get_the_arguments_of_today() {
    check(
        "define <2 x i8> @f(ptr %p, <2 x i1> %mask) {
           %slot = alloca i32
           %cast = bitcast ptr %slot to ptr
           call void @llvm.lifetime.start.p0(i64 4, ptr %cast)
           call void @llvm.lifetime.start.p0(i64 4, ptr %p)
           %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 4, <2 x i1> %mask, <2 x i8> poison)
           ret <2 x i8> %v
         }",
        expect![[r#"
            define <2 x i8> @f(ptr %p, <2 x i1> %mask) {
              %slot = alloca i32, align 4
              %cast = bitcast ptr %slot to ptr
              call void @llvm.lifetime.start.p0(ptr %slot)
              %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i8> poison)
              ret <2 x i8> %v
            }
            declare void @llvm.lifetime.start.i64(i64)
            declare void @llvm.lifetime.start.p0(ptr captures(none)) #0
            declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr captures(none), <2 x i1>, <2 x i8>) #1
            attributes #0 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
            attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
        "#]],
    );
}

#[test]
fn debug_intrinsics_become_records_in_order() {
    let module = read(include_str!("../data/upgrade/text/debug.ll"));
    let body = module.bodies().next().unwrap();
    let before = |inst: irena::ir::InstRef| inst.records().map(|(_, record)| record.kind.keyword()).collect::<Vec<_>>();
    let expected: [&[&str]; 3] = [
        &[],
        &["dbg_assign", "dbg_declare", "dbg_value"],
        &["dbg_value", "dbg_value", "dbg_value", "dbg_label", "dbg_value"],
    ];
    assert_eq!(body.all_insts().map(before).collect::<Vec<_>>(), expected);
    assert_eq!(module.functions().count(), 2);
    module.verify().unwrap();
}

#[test]
fn attributes_flags_and_alias_metadata() {
    check(
        r#"define i8 @f(ptr nocapture %p) argmemonly readonly "no-frame-pointer-elim"="true" {
             %x = load i8, ptr %p, !tbaa !{!"char", !{!"root"}}
             ret i8 %x
           }
           !llvm.module.flags = !{!0}
           !0 = !{i32 7, !"PIC Level", i32 2}"#,
        expect![[r#"
            define i8 @f(ptr captures(none) %p) #0 {
              %x = load i8, ptr %p, align 1, !tbaa !1
              ret i8 %x
            }
            attributes #0 = { memory(argmem: read) "frame-pointer"="all" }
            !llvm.module.flags = !{!0}
            !0 = !{i32 8, !"PIC Level", i32 2}
            !1 = !{!2, !2, i64 0}
            !2 = !{!"char", !3}
            !3 = !{!"root"}
        "#]],
    );
}

#[test]
fn a_layout_is_completed_but_never_inferred() {
    let layout = |triple: &str, layout: &str| {
        let module = read(&format!("target triple = \"{triple}\" target datalayout = \"{layout}\""));
        module.data_layout().as_str().to_owned()
    };
    assert_eq!(layout("x86_64-pc-linux", ""), "");
    assert_eq!(layout("spirv64", ""), "G1");
    assert_eq!(layout("wasm32", "e-i64:64-n32"), "e-i64:64-i128:128-n32");
    assert_eq!(layout("x86_64", "e-m:e-n8"), "e-m:e-p270:32:32-p271:32:32-p272:64:64-i128:128-n8");
}

#[test]
fn an_undeclared_callee_must_be_an_intrinsic_of_its_type() {
    let error =
        |call: &str| irena::text::parse(format!("define void @f() {{\n{call}\nret void }}"), "old").unwrap_err();
    expect!["old:2:11: @llvm.nosuch is not declared, and no intrinsic has that name"]
        .assert_eq(&error("call void @llvm.nosuch()").to_string());
    expect!["old:2:11: intrinsic llvm.trap cannot be called as void (i8)"]
        .assert_eq(&error("call void @llvm.trap(i8 0)").to_string());
}

#[test]
fn a_call_that_cannot_be_upgraded_does_not_verify() {
    for (declaration, inst) in [
        (
            "void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>)",
            "call void @llvm.masked.store.v2i8.p0(<2 x i8> poison, ptr %p, i32 3, <2 x i1> poison)",
        ),
        ("i32 @llvm.ctlz.i32(i32)", "call i32 @llvm.ctlz.i32(ptr %p)"),
        ("i32 @llvm.flt.rounds()", "store ptr @llvm.flt.rounds, ptr %p"),
    ] {
        let module = read(&format!("declare {declaration}\ndefine void @f(ptr %p) {{\n{inst}\nret void }}"));
        assert!(module.verify().is_err(), "{module}");
    }
}

#[test]
fn cycles_end() {
    let module = read(
        "define void @f() {
           ret void
         dead:
           %p = getelementptr i8, ptr %p, i32 0
           call void @llvm.lifetime.end.p0(i64 1, ptr %p)
           br label %dead
         }
         !llvm.dbg.cu = !{!0}
         !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: \"\", directory: \"\"), imports: !{!1})
         !1 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !2)
         !2 = distinct !DILexicalBlock(scope: !2)",
    );
    assert_eq!(module.bodies().next().unwrap().inst_count(), 3);
}

/// Whatever the types, what is read can be printed and read again, and has no dangling reference.
#[test]
fn mistyped_intrinsics_never_panic() {
    let types = ["i1", "i64", "i200", "float", "ptr", "<3 x ptr>", "<vscale x 1 x i16>", "{}", "{i8,i8}", "[2 x i8]"];
    let mut random = fastrand::Rng::with_seed(1);
    for signature in signatures() {
        for _ in 0..12 {
            let mut changed = signature.clone();
            let (ty, place) = (random.choice(types).unwrap(), random.usize(..=changed.params.len()));
            match (random.u8(..4), changed.params.get_mut(place)) {
                (0, _) => changed.params.truncate(place),
                (1, Some(param)) => {
                    *param = (ty, random.choice([None, Some("poison"), Some("zeroinitializer")]).unwrap())
                }
                (2, _) => changed.params.insert(place, (ty, None)),
                _ => changed.result = random.choice([ty, ty, "void"]).unwrap(),
            }
            let declared = if random.bool() { &signature } else { &changed };
            let module = read(&(declared.declaration() + &changed.caller()));
            let reread = read(&module.to_string());
            assert_eq!(module.verify().is_ok(), reread.verify().is_ok(), "{module}");
        }
    }
}

#[test]
fn no_rule_takes_a_current_intrinsic_for_an_older_one() {
    let mut module = Module::new("all");
    for intrinsic in irena::ir::Intrinsic::all().filter(|intrinsic| !intrinsic.is_overloaded()) {
        module.declare_intrinsic(intrinsic, &[]);
    }
    let back = irena::read(&irena::bitcode::write(&module).unwrap(), "all").unwrap();
    let names = module.functions().map(|function| str::from_utf8(module.global_name(function)).unwrap());
    let lost: Vec<_> = names.filter(|name| back.find_function(name).is_none()).collect();
    // Their calls become debug records.
    assert_eq!(lost, ["llvm.dbg.assign", "llvm.dbg.declare", "llvm.dbg.label", "llvm.dbg.value"]);
}

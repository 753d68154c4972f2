//! Modules, globals and constants.

use expect_test::expect;
use irena::build::{Structor, StructorList, UsedList};
use irena::ir::{AttrKind, AttrPlace, ComdatKind, FlagBehavior, FloatKind};
use irena::{Global, Module, Type};

#[test]
fn a_target_brings_its_layout() {
    for (given, triple, start) in [
        ("wasm32-wasip1", "wasm32-unknown-wasip1", "e-m:e-p:32:32-p10:8:8"),
        ("thumbv7em-none-eabihf", "thumbv7em-unknown-none-eabihf", "e-m:e-p:32:32-Fi8"),
        ("arm64-apple-macosx14", "arm64-apple-macosx14", "e-m:o-"),
    ] {
        let module = Module::for_target("m", given).unwrap();
        assert_eq!(module.triple(), triple.as_bytes());
        assert!(module.data_layout().as_str().starts_with(start), "{given}");
    }
    let error = Module::for_target("m", "z80-unknown-none").unwrap_err();
    assert_eq!(error.to_string(), "the triple `z80-unknown-none` names no known architecture");
}

#[test]
fn globals_hold_constants_of_every_kind() {
    let mut module = Module::new("m");
    let text = module.add_global_string("", "hi\n");
    let list = module.named_struct_type("List", &[Type::PTR, Type::PTR]);
    let ring = module.declare_global_variable("ring", list).unwrap();
    assert_eq!(module.declare_global_variable("ring", Type::I8).unwrap_err().by, ring);
    let value = module.const_aggregate(list, &[text.into(), ring.into()]);
    module.set_initializer(ring, value);
    module.put_in_own_comdat(ring, ComdatKind::Any);
    module.add_alias("same", ring);

    let wide = Type::int(200);
    let ints = [
        module.const_i128(wide, -2),
        module.const_wide_int(wide, &[0, u64::MAX]),
        module.try_parse_int(wide, "-ff", 16).unwrap(),
    ];
    let ints = module.const_array(wide, &ints);
    module.add_global_constant("ints", ints);
    assert!(module.try_parse_int(Type::I8, "-129", 10).is_err() && module.try_parse_int(Type::I8, "255", 10).is_ok());
    let tenths: Vec<_> = FloatKind::ALL.iter().map(|&kind| module.const_float(Type::float(kind), 0.1)).collect();
    assert!(tenths[3..].iter().all(|&tenth| module.as_f64(tenth) == Some(0.1)));
    let floats = module.const_struct(&tenths);
    module.add_global_variable("floats", floats);

    let start = module.add_function("start", &[], Type::VOID);
    module.add_function_attr(start, AttrPlace::Function, AttrKind::Cold);
    let early = Structor { priority: 1, function: start, key: Some(ring) };
    module.add_structors(StructorList::Constructors, [start]).unwrap();
    module.add_structors(StructorList::Constructors, [early]).unwrap();
    assert!(module.structors(StructorList::Constructors).eq([start.into(), early]));
    module.add_used(UsedList::Compiler, [ring]).unwrap();
    module.add_used(UsedList::Compiler, [start.into(), ring]).unwrap();
    assert!(module.used_globals(UsedList::Compiler).eq([ring, Global::from(start)]));
    module.set_int_flag(FlagBehavior::Max, "PIC Level", 1);
    module.set_int_flag(FlagBehavior::Min, "PIC Level", 2);
    assert_eq!(module.int_flag("PIC Level"), Some(2));
    module.verify().unwrap();
    expect![[r#"
        ; ModuleID = 'm'
        source_filename = "m"

        %List = type { ptr, ptr }

        $ring = comdat any

        @0 = private unnamed_addr constant [4 x i8] c"hi\0A\00", align 1
        @ring = global %List { ptr @0, ptr @ring }, comdat
        @ints = constant [3 x i200] [i200 -2, i200 340282366920938463444927863358058659840, i200 -255]
        @floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH2E66, bfloat 0xR3DCD, float 0x3FB99999A0000000, double 1.000000e-01, x86_fp80 0xK3FFBCCCCCCCCCCCCD000, fp128 0xLA0000000000000003FFB999999999999, ppc_fp128 0xM3FB999999999999A0000000000000000 }
        @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }, { i32, ptr, ptr } { i32 1, ptr @start, ptr @ring }]
        @llvm.compiler.used = appending global [2 x ptr] [ptr @ring, ptr @start], section "llvm.metadata"

        @same = alias %List, ptr @ring

        ; Function Attrs: cold
        declare void @start() #0

        attributes #0 = { cold }

        !llvm.module.flags = !{!0}

        !0 = !{i32 8, !"PIC Level", i32 2}
    "#]].assert_eq(&module.to_string());
}

//! Modules that no compiler writes. Most of these were found by the fuzz targets.

use irena::ir::{
    AsmFlags, AttrKind, AttrPlace, Attribute, ConstExpr, Constant, Field, Flags, InlineAsm, Lanes, Linkage, Op,
};
use irena::passes::{asan, spirv};
use irena::{Module, Type, Value};

#[track_caller]
fn parse(text: &str) -> Module {
    irena::text::parse(text, "test").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_invalid(module: &Module, cause: &str) {
    let report = module.verify().expect_err(cause).to_string();
    assert!(report.contains(cause), "{report}");
}

#[test]
fn a_name_with_a_zero_byte_is_refused_in_bitcode() {
    for text in [
        r#"@"\01" = global i8 0"#,
        r#"$"\01" = comdat any @g = global i8 0, comdat($"\01")"#,
        r#"%"\01" = type {} @g = external global %"\01""#,
        r#"define void @f(i8 %"a short one\01") { ret void }"#,
        r#"define void @f(i8 %"a name that is too long for the cache \01") { ret void }"#,
    ] {
        let bitcode = irena::bitcode::write(&parse(text)).unwrap();
        let clears_the_name = |bit: usize| {
            let mut changed = bitcode.clone();
            changed[bit / 8] &= !(1 << (bit % 8));
            let is_refused = |error: irena::ReadError| error.to_string().contains("a name has a zero byte");
            changed != bitcode && irena::read(&changed, "test").is_err_and(is_refused)
        };
        assert!((0..bitcode.len() * 8).rev().any(clears_the_name), "{text}");
    }
}

#[test]
fn what_text_cannot_say_is_not_valid() {
    let mut module = parse("@g = global ptr null");
    let global = module.find_global("g").unwrap();
    module.global_mut(global).linkage = Linkage::ExternWeak;
    assert_invalid(&module, "a definition cannot have extern_weak linkage");

    module.global_mut(global).linkage = Linkage::External;
    let (op, operands) = (Op::Gep(module.vector_type(Type::I8, Lanes::scalable(1))), &[global.into(), Value::TRUE]);
    let over_void =
        ConstExpr { op: Op::Gep(Type::VOID), flags: Flags::empty(), operands: &operands[..1], in_range: None };
    assert!(module.try_constant(Type::PTR, Constant::Expr(over_void)).unwrap_err().to_string().contains("be void"));
    let step = Constant::Expr(ConstExpr { op, flags: Flags::empty(), operands, in_range: None });
    let step = module.try_constant(Type::PTR, step).unwrap();
    module.set_initializer(global, step);
    assert_invalid(&module, "cannot step over <vscale x 1 x i8>");

    let mut module = parse("!n = !{!0} !0 = distinct !DICompositeType(tag: DW_TAG_enumeration_type, enumKind: 1)");
    let (node, unknown) = (module.named_metadata("n")[0], module.const_int(Type::I32, 2));
    module.verify().unwrap();
    module.set_node_field(node, Field::EnumKind, unknown);
    assert_invalid(&module, "the enumKind of a DICompositeType cannot be this number");
}

#[test]
fn what_text_cannot_say_is_not_valid_in_metadata_or_attributes_either() {
    let mut module = parse("@g = global i8 0 declare void @f(i32)");
    let (global, function) = (module.find_global("g").unwrap(), module.find_function("f").unwrap());
    let asm =
        InlineAsm { ty: module.function_type(&[], Type::VOID), text: b"", constraints: b"", flags: AsmFlags::empty() };
    let (operands, in_range) = (&[global.into(), Value::TRUE], Some([module.const_int(Type::I64, 8); 2]));
    let empty_range = ConstExpr { op: Op::Gep(Type::I8), flags: Flags::empty(), operands, in_range };
    for (constant, cause) in [
        (Constant::InlineAsm(asm), "can only be called"),
        (Constant::Expr(empty_range), "the end of inrange"),
        (Constant::DsoLocalEquivalent(global), "needs a function"),
    ] {
        let mut module = module.clone();
        let constant = module.try_constant(Type::PTR, constant).unwrap();
        let node = module.md_tuple(&[constant.into()]);
        module.named_metadata_mut("n").push(node);
        assert_invalid(&module, cause);
    }
    module.add_function_attr(function, AttrPlace::Function, Attribute::Int(AttrKind::AllocSize, 0));
    assert_invalid(&module, "one parameter twice");
}

#[test]
fn a_language_version_without_a_name_and_a_comdat_without_one_are_refused_in_bitcode() {
    let mut module =
        parse(r#"!n = !{!0} !0 = distinct !DICompileUnit(language: 1, file: !DIFile(filename: "", directory: ""))"#);
    let (unit, version) = (module.named_metadata("n")[0], module.md_number(20));
    module.set_node_field(unit, Field::SourceLanguageVersion, version);
    let refusal =
        |module: &Module| irena::read(&irena::bitcode::write(module).unwrap(), "test").unwrap_err().to_string();
    assert!(refusal(&module).contains("only a language's name can have a version"));

    let mut module = parse("@0 = global i8 0");
    let global = module.globals().next().unwrap();
    module.global_mut(global).comdat = Some(module.declare_comdat("", Default::default()));
    assert!(refusal(&module).contains("a comdat needs a name"));
}

#[test]
fn unwritable_imports_are_stripped_whatever_else_is_wrong() {
    for fields in [r#"file: !DIFile(filename: "a", directory: ""), imports: !"text""#, "file: !0, imports: !{!0}"] {
        let mut module = parse(&format!(
            r#"!llvm.dbg.cu = !{{!0}} !llvm.module.flags = !{{!1}} !1 = !{{i32 2, !"Debug Info Version", i32 3}}
            !0 = distinct !DICompileUnit(language: 1, {fields})"#
        ));
        module.verify_or_strip().unwrap();
        irena::bitcode::write(&module).unwrap();
    }
}

#[test]
fn no_parameter_or_constant_is_of_an_opaque_struct() {
    let mut module = Module::new("test");
    let opaque = module.add_struct("opaque");
    let mut with_constant = module.clone();
    module.add_function("f", &[opaque], Type::VOID);
    assert_invalid(&module, "has no body");

    let undef = with_constant.const_undef(opaque);
    let node = with_constant.md_tuple(&[undef.into()]);
    with_constant.named_metadata_mut("n").push(node);
    assert_invalid(&with_constant, "has no body");
}

#[test]
fn asan_takes_no_scope_from_a_dbg_that_is_no_subprogram() {
    let mut module = parse(
        r#"target triple = "x86_64-linux-gnu"
        define void @f(ptr %p) sanitize_address !dbg !{} { store i8 0, ptr %p  ret void }
        !llvm.module.flags = !{!0} !0 = !{i32 2, !"Debug Info Version", i32 3}"#,
    );
    asan::instrument(&mut module, &Default::default()).unwrap();
    module.verify().unwrap();
}

#[test]
fn asan_leaves_appending_arrays_whole_and_what_refers_to_its_lists_valid() {
    let mut module = parse(
        r#"target triple = "x86_64-linux-gnu"
        @list = appending global [1 x i8] c"\01"
        @llvm.used = appending global [1 x ptr] [ptr @list], section "llvm.metadata"
        !n = !{!0} !0 = !{ptr @llvm.used}"#,
    );
    asan::instrument(&mut module, &Default::default()).unwrap();
    module.verify().unwrap();
    assert!(module.to_string().contains(r#"@list = appending global [1 x i8] c"\01""#));
}

#[test]
fn asan_leaves_the_slots_that_an_intrinsic_needs_as_they_are() {
    let mut module = parse(
        r#"target triple = "x86_64-linux-gnu"
        define void @f() sanitize_address gc "shadow-stack" {
          %guard = alloca ptr  %root = alloca ptr  %cast = bitcast ptr %root to ptr
          call void @llvm.stackprotector(ptr null, ptr %guard)
          call void @llvm.gcroot(ptr %cast, ptr null)
          ret void
        }"#,
    );
    asan::instrument(&mut module, &Default::default()).unwrap();
    module.verify().unwrap();
}

#[test]
fn no_bit_of_an_attribute_is_read_that_could_not_be_printed() {
    let text = r#"declare ptr @f(ptr captures(address, ret: provenance)) allockind("alloc")"#;
    let bitcode = irena::bitcode::write(&parse(text)).unwrap();
    let mut refusals = 0;
    // The attributes come early in the file.
    for bit in 0..bitcode.len().min(400) * 8 {
        let mut changed = bitcode.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        match irena::read(&changed, "test") {
            Ok(module) if module.verify().is_ok() => drop(parse(&module.to_string())),
            Ok(_) => {}
            Err(error) => refusals += usize::from(error.to_string().contains("captures cannot have the number")),
        }
    }
    assert!(refusals > 0);
}

#[test]
fn a_bound_or_size_that_is_no_bare_number_keeps_its_type() {
    for node in [
        "!DISubrange(count: i64 -7)",
        "!DISubrange(upperBound: i128 18446744073709551616)",
        "!DIBasicType(size: i128 18446744073709551616)",
    ] {
        let printed = parse(&format!("!n = !{{!0}} !0 = {node}")).to_string();
        assert!(printed.contains(node), "{printed}");
    }
}

#[test]
fn debug_information_of_no_version_is_stripped_if_it_holds_an_unreadable_constant() {
    let mut module = parse(
        "define void @f() !dbg !0 { ret void }
        !0 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !1)
        !1 = distinct !DICompileUnit(language: 1, file: !DIFile(filename: \"a\", directory: \"\"))",
    );
    let (opaque, subprogram) = (module.add_struct("opaque"), module.bodies().next().unwrap().subprogram().unwrap());
    let undef = module.const_undef(opaque);
    let holder = module.md_tuple(&[undef.into()]);
    module.set_node_field(subprogram, Field::Annotations, holder);
    assert_invalid(&module, "has no body");
    module.verify_or_strip().unwrap();
    parse(&module.to_string());
}

#[test]
fn an_empty_name_that_text_cannot_give_is_left_out() {
    let mut module = parse(r#"!n = !{!0} !0 = distinct !DIGlobalVariable(name: "x")"#);
    let (variable, empty) = (module.named_metadata("n")[0], module.md_string(""));
    module.set_node_field(variable, Field::Name, empty);
    assert!(!parse(&module.to_string()).to_string().contains("name:"));
}

#[test]
fn no_instruction_makes_a_label() {
    for operation in
        ["freeze label %b", "select i1 true, label %b, label %b", "va_arg ptr null, label", "landingpad label cleanup"]
    {
        let text = format!("define void @f() {{ br label %b  b: %x = {operation}  ret void }}");
        let error = irena::text::parse(&text, "test").unwrap_err().to_string();
        assert!(error.contains("other than label") || error.contains("tokens or labels"), "{error}");
    }
}

#[test]
fn asan_gives_its_functions_a_known_kind_of_unwind_table() {
    let mut module = parse(
        r#"target triple = "x86_64-linux-gnu"
        !llvm.module.flags = !{!0} !0 = !{i32 7, !"uwtable", i32 64}"#,
    );
    asan::instrument(&mut module, &Default::default()).unwrap();
    module.verify().unwrap();
    assert!(module.to_string().contains("{ nounwind uwtable }"));
}

#[test]
fn asan_keeps_convergence_tokens_in_their_blocks_or_says_why_not() {
    let for_target = |triple: &str| {
        parse(&format!(
            r#"target triple = "{triple}"
            define void @f(ptr %p, i1 %again) convergent sanitize_address {{
              store i8 0, ptr %p
              %entry = call token @llvm.experimental.convergence.entry()
              br label %head
            head:
              store i32 0, ptr %p
              %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %entry) ]
              br i1 %again, label %head, label %done
            done:
              ret void
            }}"#
        ))
    };
    let mut recovering = asan::Options::default();
    recovering.recover = true;
    for (triple, options) in [("x86_64-linux-gnu", &Default::default()), ("amdgcn-amd-amdhsa", &recovering)] {
        let mut module = for_target(triple);
        assert_eq!(asan::instrument(&mut module, options).unwrap().checks_added, 2);
        module.verify().unwrap();
    }
    let refusal = asan::instrument(&mut for_target("amdgcn-amd-amdhsa"), &Default::default()).unwrap_err();
    assert!(refusal.to_string().contains("@f has convergence tokens"), "{refusal}");
}

#[test]
fn a_spirv_helper_gets_nothing_that_is_only_for_intrinsics() {
    let mut module = parse(
        r#"target triple = "spirv64-amd-amdhsa"
        define void @f(i16 %x, ptr %p) {
          call i16 @llvm.bswap.i16(i16 %x) speculatable cold
          call ptr @llvm.preserve.array.access.index.p0.p0(ptr elementtype(i8) %p, i32 immarg 0, i32 noundef 0)
          call i1 @llvm.type.test(ptr %p, metadata !"a")
          call void @llvm.memset.p0.i16(ptr %p, i8 0, i16 %x, i1 false), !DIAssignID !0
          musttail call void @llvm.donothing()
          ret void
        }
        !0 = distinct !DIAssignID()"#,
    );
    spirv::prepare(&mut module, &Default::default()).unwrap();
    assert!(module.verify().unwrap().faults().is_empty());
    let text = module.to_string();
    for part in ["= { cold }", "index_p0_p0(ptr %p, i32 0, i32 noundef 0)", "call i1 @llvm.type.test"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn stripping_takes_the_locations_from_a_loop_that_is_attached_twice() {
    let mut module = parse(
        r#"define void @f() !dbg !1 { br label %b, !llvm.loop !3  b: br label %b, !other !3 }
        !llvm.dbg.cu = !{!2} !llvm.module.flags = !{!0} !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !2)
        !2 = distinct !DICompileUnit(language: 1, file: !DIFile(filename: "a", directory: ""))
        !3 = distinct !{!3, !DILocation(scope: !1), !{!"kept"}}"#,
    );
    assert!(module.verify().unwrap().faults().is_empty());
    module.strip_debug_info();
    assert!(module.verify().unwrap().faults().is_empty());
    assert_eq!(module.to_string().matches("distinct").count(), 1);
}

#[test]
fn a_metadata_argument_has_no_attributes() {
    for params in ["metadata", "..."] {
        let mut module = parse(&format!(
            "declare void @llvm.x({params})  define void @f() {{ call void ({params}) @llvm.x(metadata !{{}})  ret void }}"
        ));
        module.verify().unwrap();
        let body = module.bodies().next().unwrap();
        let (function, call) = (body.id(), body.all_insts().next().unwrap().id());
        let mut b = irena::Builder::new(module.body_mut(function), irena::ir::Position::Before(call));
        b.add_call_attr(call, AttrPlace::Param(0), AttrKind::NoUndef);
        drop(b);
        assert_invalid(&module, "a metadata argument cannot have attributes");
    }
}

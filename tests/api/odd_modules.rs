//! Modules that no compiler writes. Most of these were found by the fuzz targets.

use irena::ir::{ConstExpr, Constant, Field, Flags, Lanes, Linkage, Op};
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

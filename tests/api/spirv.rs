//! SPIR-V preparation, where it differs from LLVM's on purpose. `tests/llvm/spirv.rs` compares the rest.

use irena::Module;
use irena::passes::spirv::{Options, Site, prepare, replace_aggregates};

use crate::support::{IRENA, run};

fn parse(text: &str) -> Module {
    irena::text::parse(format!("target triple = \"spirv64-unknown-unknown\"\n{text}"), "test").unwrap()
}

fn prepared(text: &str) -> String {
    let mut module = parse(text);
    prepare(&mut module, &Options::default()).unwrap();
    module.verify().unwrap();
    module.to_string()
}

#[test]
fn a_call_has_its_helpers_convention() {
    let text = prepared("define i8 @f(i8 %a) { %r = call i8 @llvm.fshl(i8 %a, i8 %a, i8 %a) ret i8 %r }");
    assert!(
        text.contains("call spir_func i8 @spirv.llvm_fshl_i8(") && text.contains("define spir_func i8 @spirv."),
        "{text}"
    );
}

#[test]
fn a_name_of_another_type_gets_one_fresh_helper() {
    let calls = "%b = call i16 @llvm.bswap(i16 %a) %c = call i16 @llvm.bswap(i16 %b)";
    let text =
        prepared(&format!("declare void @spirv.llvm_bswap_i16()\ndefine i16 @f(i16 %a) {{ {calls} ret i16 %c }}"));
    assert_eq!(text.matches("i16 @spirv.llvm_bswap_i16.1(").count(), 3, "{text}");
}

#[test]
fn every_argument_of_an_annotation_is_kept() {
    let text = prepared(
        r#"@text = constant [26 x i8] c"{41:1,2,3,4}{5,\227,8,9\22}\00\00\00"
           define ptr @f(ptr %p) { %r = call ptr @llvm.ptr.annotation(ptr %p, ptr @text, ptr null, i32 0, ptr null) ret ptr %r }"#,
    );
    assert!(
        text.contains("!{i32 41, i32 1, i32 2, i32 3, i32 4}") && text.contains("!{i32 5, i32 7, i32 8, i32 9}"),
        "{text}"
    );
    assert!(text.contains("ret ptr %p"), "{text}");
}

#[test]
fn too_wide_a_swap_is_refused_before_anything_changes() {
    let calls = "%b = call i16 @llvm.bswap(i16 %a) %c = call i8192 @llvm.bswap(i8192 %w)";
    let mut module = parse(&format!("define void @f(i16 %a, i8192 %w) {{ {calls} ret void }}"));
    let before = module.to_string();
    assert!(prepare(&mut module, &Options::default()).unwrap_err().to_string().contains("@llvm.bswap.i8192"));
    assert_eq!(module.to_string(), before);
}

const AGGREGATES: &str = "$h = comdat any
    @table = global ptr @h
    define {i8, i8} @h(ptr %callback, [2 x i32] %pair) comdat {
      %r = call {i8, i8} %callback([2 x i32] %pair)
      ret {i8, i8} %r
    }";

#[test]
fn a_retyped_function_keeps_its_comdat_and_its_place_in_initialisers() {
    let mut module = parse(AGGREGATES);
    let table = replace_aggregates(&mut module);
    let types: Vec<String> = table.iter().map(|row| module.show_type(row.original).to_string()).collect();
    assert_eq!(types, ["{ i8, i8 } ([2 x i32])", "{ i8, i8 } (ptr, [2 x i32])"]);
    assert_eq!(table[1].site, Site::Function(module.find_function("h").unwrap()));
    let text = module.to_string();
    assert!(
        text.contains("define i32 @h(ptr %callback, i32 %pair) comdat {") && text.contains("@table = global ptr @h")
    );
}

#[test]
fn retyped_ir_is_printed_but_not_written_as_bitcode() {
    assert!(run(IRENA, &["opt", "-S", "-p", "spirv-aggregates"], AGGREGATES).status.success());
    let refused = run(IRENA, &["opt", "-p", "spirv-aggregates"], AGGREGATES);
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
}

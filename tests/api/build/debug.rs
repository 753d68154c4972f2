//! Debug information.

use expect_test::expect_file;
use irena::build::{Composite, DebugBuilder, Member, Subprogram};
use irena::ir::{DebugFlags, dwarf};
use irena::{Module, Type};

#[test]
fn every_kind_of_description_is_valid() {
    let mut module = Module::for_target("m", "x86_64-unknown-linux-gnu").unwrap();
    let m = &mut module;
    let mut di = DebugBuilder::new(m, dwarf::DW_LANG_C_plus_plus, "a.cpp", "/src", "test").optimized();
    let int = di.basic_type(m, "int", 32, dwarf::DW_ATE_signed);
    let space = di.namespace(m, "space", None);
    let site = di.site(1).inside(space);
    di.import(m, space, di.site(2));
    let constant = di.qualified_type(m, dwarf::DW_TAG_const_type, int);
    let alias = di.typedef(m, "number", site, constant);
    let (grid, lanes) = (di.array_type(m, alias, &[2, 3]), di.vector_type(m, int, 4));
    let sign = di.enum_type(m, "Sign", site, int, &[("Minus", -1), ("Plus", 1)]);
    let (base, class) = (di.opaque_struct_type(m, "Base", site), m.reserve_node());
    let (this, reference) = (di.pointer_type(m, class), di.reference_type(m, lanes));
    let ty = di.function_type(m, &[this, reference], Some(int));
    let method = Subprogram::new("pick", site.inside(class), ty);
    let extras = [di.inheritance(m, class, base, 0, DebugFlags::PUBLIC), di.declare_function(m, method, "_Z4pick")];
    let (mut whole, mut bit_field) = (Composite::new("List", site, 128), Member::new("sign", sign, 65, 2));
    (whole.tag, whole.reserved, whole.extras, bit_field.storage_offset_bits) =
        (dwarf::DW_TAG_class_type, Some(class), &extras, Some(64));
    di.composite_type(m, whole, &[Member::new("next", this, 0, 64), bit_field]);
    di.retain_type(class);
    let cells = m.const_bytes([0; 24]);
    let cells = m.add_global_variable("cells", cells);
    di.global_variable(m, cells, "cells", site, grid);

    let function = m.add_function("_Z4pick", &[Type::PTR, Type::I1], Type::I32);
    let mut definition = method;
    definition.declaration = Some(extras[1]);
    let scope = di.define_function(m, function, definition);
    let mut b = m.define(function);
    let header = b.di_file("a.h", "/src");
    let inner = di.lexical_block(&mut b, site.inside(scope), 3);
    let inner = di.scope_in_file(&mut b, inner, header);
    b.set_line(4, 5, inner);
    let (object, condition, slot) = (b.arg(0), b.arg(1), b.alloca(Type::PTR));
    let (parameter, store) = (di.parameter(&mut b, "this", 1, site.inside(scope), this), b.store(object, slot));
    b.dbg_assign(store, object, parameter, slot);
    let (local, variable) = (di.local(&mut b, "x", site.inside(inner), int), b.variable(Type::I32));
    b.describe_variable(variable, local);
    b.set(variable, 1);
    b.if_then(condition, |b| b.set(variable, 2));
    let label = di.label(&mut b, "end", site.inside(scope));
    b.dbg_label(label);
    let result = b.get(variable);
    b.ret(result);
    b.finish();
    di.finish(m);
    assert_eq!(module.verify().unwrap().faults().len(), 0);
    expect_file!["../../data/build/debug.ll"].assert_eq(&module.to_string());
}

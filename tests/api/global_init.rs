//! `emit::global_init`: what clang cannot be asked about.

use irena::build::StructorList;
use irena::emit::global_init::{Error, GlobalInit, Variable};
use irena::ir::{Linkage, Op, ThreadLocal};
use irena::{Builder, Function, Global, Module, Type};

const LINUX: &str = "x86_64-unknown-linux-gnu";
const MSVC: &str = "x86_64-pc-windows-msvc";

/// With a function that may throw.
fn start(triple: &str) -> (Module, GlobalInit, Function) {
    let mut module = Module::for_target("unit.cpp", triple).unwrap();
    let (unit, f) = (GlobalInit::new(&mut module), module.add_function("f", &[], Type::VOID));
    (module, unit, f)
}

fn add(module: &mut Module, name: &str, linkage: Linkage) -> Global {
    let zero = module.const_zero(Type::I32);
    let global = module.add_global_variable(name, zero);
    module.global_mut(global).linkage = linkage;
    global
}

fn finish(unit: GlobalInit, module: &mut Module) {
    unit.finish(module).unwrap();
    module.verify().unwrap();
}

fn callees(module: &Module, name: &str) -> Vec<Function> {
    let body = module.body(module.find_function(name).unwrap()).unwrap();
    body.all_insts().filter_map(|inst| inst.called_function()).collect()
}

fn count(module: &Module, function: Function, text: &str) -> usize {
    module.body(function).unwrap().to_string().matches(text).count()
}

#[test]
fn a_variable_gets_one_function_at_its_position() {
    let (mut module, mut unit, _) = start(LINUX);
    let [a, b, c] = ["a", "b", "c"].map(|name| add(&mut module, name, Linkage::External));
    let second = unit.initialize(&mut module, Variable::new(b).position(20), |_, _| {});
    let first = unit.initialize(&mut module, Variable::new(a).position(10), |_, _| {});
    let third = unit.initialize(&mut module, c, |_, _| {});
    assert_eq!(unit.initialize(&mut module, a, |_, _| unreachable!()), first);
    finish(unit, &mut module);
    assert_eq!(callees(&module, "_GLOBAL__sub_I_unit.cpp"), [first, second, third]);
}

#[test]
fn entries_that_were_there_stay_first() {
    let (mut module, mut unit, f) = start(LINUX);
    module.add_structors(StructorList::Constructors, [f]).unwrap();
    let a = add(&mut module, "a", Linkage::External);
    unit.initialize(&mut module, a, |_, _| {});
    finish(unit, &mut module);
    let listed: Vec<_> = module.structors(StructorList::Constructors).map(|entry| entry.function).collect();
    assert_eq!(listed, [f, module.find_function("_GLOBAL__sub_I_unit.cpp").unwrap()]);
}

#[test]
fn an_initialiser_reads_a_thread_local_variable() {
    let (mut module, mut unit, _) = start(LINUX);
    let (a, t) = (add(&mut module, "a", Linkage::External), module.declare_global_variable("t", Type::I32).unwrap());
    module.global_mut(t).thread_local = Some(ThreadLocal::GeneralDynamic);
    unit.initialize(&mut module, a, |b, context| {
        let address = context.unit.thread_local_address(b, t);
        let value = b.load(Type::I32, address);
        b.store(value, a);
    });
    finish(unit, &mut module);
    assert_eq!(callees(&module, "__cxx_global_var_init"), [module.find_function("_ZTW1t").unwrap()]);
}

/// A call with a clean-up of its own, then a plain one.
fn throw_twice(b: &mut Builder<'_>, f: Function) {
    let (normal, unwind) = (b.add_block(), b.add_block());
    b.invoke(f, (), normal, unwind);
    b.switch_to(unwind);
    if b.target().is_msvc() {
        let pad = b.cleanup_pad(None, ());
        b.cleanup_ret(pad, None);
    } else {
        let ty = b.struct_type(&[Type::PTR, Type::I32]);
        let exception = b.cleanup_landing_pad(ty, &[]);
        b.resume(exception);
    }
    b.switch_to(normal);
    b.call(f, ());
}

#[test]
fn every_way_out_of_a_locked_guard_aborts_it() {
    for (triple, abort, exit) in [(LINUX, "__cxa_guard_abort", "resume"), (MSVC, "_Init_thread_abort", "to caller")] {
        let (mut module, mut unit, f) = start(triple);
        let (local, user) = (add(&mut module, "l", Linkage::Internal), module.add_function("user", &[], Type::VOID));
        let mut b = module.define(user);
        unit.local_static(&mut b, local, |b, _| throw_twice(b, f));
        b.ret_void();
        b.finish();
        finish(unit, &mut module);
        assert_eq!(["invoke", abort, exit].map(|text| count(&module, user, text)), [2, 1, 1], "{module}");
        let body = module.body(user).unwrap();
        let aborts = body.all_insts().find(|inst| inst.called_function() == module.find_function(abort)).unwrap();
        assert!(matches!(aborts.next().unwrap().op(), Op::Resume | Op::CleanupRet));
    }
}

#[test]
fn a_static_within_try_unwinds_to_the_handler() {
    let (mut module, mut unit, f) = start(LINUX);
    let (local, user) = (add(&mut module, "l", Linkage::Internal), module.add_function("user", &[], Type::I32));
    let mut b = module.define(user);
    let (anything, handler) = (b.const_zero(Type::PTR), b.add_named_block("handler"));
    unit.local_static_in_try(&mut b, local, |b, _| throw_twice(b, f), &[anything], |b, _| _ = b.br(handler));
    b.ret(0);
    b.switch_to(handler);
    b.ret(1);
    b.finish();
    finish(unit, &mut module);
    let counts = ["catch ptr null", "__cxa_guard_abort", "br label %handler", "resume"];
    assert_eq!(counts.map(|text| count(&module, user, text)), [2, 1, 1, 0], "{module}");
}

#[test]
fn an_initialiser_may_never_return() {
    let (mut module, mut unit, f) = start(LINUX);
    let inline = add(&mut module, "i", Linkage::LinkOnceOdr);
    let function = unit.initialize(&mut module, inline, |b, _| {
        b.call(f, ());
        b.unreachable();
    });
    finish(unit, &mut module);
    assert_eq!(count(&module, function, "__cxa_guard_abort"), 1);
}

#[test]
fn two_variants_of_a_function_share_a_guard() {
    let (mut module, mut unit, _) = start(LINUX);
    let local = add(&mut module, "_ZZ1fvE1l", Linkage::Internal);
    for name in ["base", "complete"] {
        let function = module.add_function(name, &[], Type::VOID);
        let mut b = module.define(function);
        unit.local_static(&mut b, local, |_, _| {});
        b.ret_void();
        b.finish();
    }
    finish(unit, &mut module);
    assert_eq!(module.variables().collect::<Vec<_>>(), [local, module.find_global("_ZGVZ1fvE1l").unwrap()]);
}

#[test]
fn microsoft_names_come_from_the_symbol() {
    for (symbol, name) in
        [("?a@n@@3US@@A", "??__Ea@n@@YAXXZ"), ("q", "??__Eq@@YAXXZ"), ("?m@X@@2HA", "??__E?m@X@@2HA@@YAXXZ")]
    {
        let (mut module, mut unit, _) = start(MSVC);
        let global = add(&mut module, symbol, Linkage::External);
        let function = unit.initialize(&mut module, global, |_, _| {});
        assert_eq!(module.global_name(function), name.as_bytes());
    }
}

#[test]
fn a_name_of_the_abi_that_is_taken_is_an_error() {
    let (mut module, mut unit, _) = start(LINUX);
    module.add_function("_ZGV1w", &[], Type::VOID);
    let weak = add(&mut module, "w", Linkage::Weak);
    unit.initialize(&mut module, weak, |_, _| {});
    assert_eq!(unit.finish(&mut module), Err(Error::NameTaken("_ZGV1w".to_owned())));
}

#[test]
#[should_panic(expected = "@x is not the definition of a variable")]
fn a_declaration_has_no_initialiser() {
    let (mut module, mut unit, _) = start(LINUX);
    let external = module.declare_global_variable("x", Type::I32).unwrap();
    unit.initialize(&mut module, external, |_, _| {});
}

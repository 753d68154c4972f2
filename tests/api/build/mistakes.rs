//! A caller's mistakes.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use expect_test::expect;
use irena::build::{MemoryForm, Statepoint};
use irena::ir::{BinaryOp, Flags, IntPredicate, Op};
use irena::{Builder, Intrinsic, Module, Type, Value};

thread_local!(static PANIC_FILE: RefCell<String> = RefCell::default());

/// Gives a builder its function's arguments: an `i8`, an `i64`, a `float` and a `ptr`.
fn with_builder<R>(work: impl FnOnce(&mut Builder<'_>, [Value; 4]) -> R) -> R {
    let mut module = Module::new("m");
    let function = module.add_function("f", &[Type::I8, Type::I64, Type::FLOAT, Type::PTR], Type::I32);
    let mut b = module.define(function);
    let args = std::array::from_fn(|index| b.arg(index));
    work(&mut b, args)
}

/// The message of a panic that must be blamed on this file.
fn message_of(mistake: fn(&mut Builder<'_>, [Value; 4])) -> String {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANIC_FILE.set(info.location().map_or("", |location| location.file()).to_owned());
            usual(info);
        }));
    });
    let payload = panic::catch_unwind(AssertUnwindSafe(|| with_builder(mistake))).unwrap_err();
    let message = payload.downcast_ref::<&str>().map(ToString::to_string).or(payload.downcast_ref().cloned()).unwrap();
    assert_eq!(PANIC_FILE.take(), file!(), "{message}");
    message + "\n"
}

#[test]
fn a_mistake_is_a_panic_at_the_callers_line() {
    let mistakes: &[fn(&mut Builder<'_>, [Value; 4])] = &[
        |b, [byte, long, ..]| _ = b.add(byte, long),
        |b, [byte, ..]| _ = b.add(byte, 256),
        |b, [byte, ..]| _ = b.add(byte, 0.5),
        |b, _| _ = b.add(Value::TRUE, Value::NULL),
        |b, [.., float, _]| _ = b.icmp(IntPredicate::Eq, float, float),
        |b, [byte, ..]| _ = b.trunc(byte, Type::I64),
        |b, [_, long, ..]| _ = b.load(Type::I8, long),
        |b, [.., pointer]| _ = b.struct_gep(Type::I8, pointer, 1),
        |b, [byte, ..]| _ = b.ret(byte),
        |b, [byte, ..]| b.if_then(byte, |_| {}),
        |b, [byte, ..]| {
            let itself = b.view().id();
            b.call(itself, [byte]);
        },
        |b, [byte, long, ..]| _ = b.intrinsic(Intrinsic::UMAX, [byte, long]),
        |b, [.., float, _]| _ = b.intrinsic(Intrinsic::FPTOSI_SAT, [float]),
        |b, [_, long, _, pointer]| _ = b.memset(pointer, long, 1),
        |b, [.., pointer]| _ = b.memcpy_with(MemoryForm::ElementAtomic(4), pointer, pointer, 8),
        |b, [.., pointer]| _ = b.lifetime_start(pointer),
        |b, [byte, ..]| _ = b.reverse(byte),
        |b, [_, long, ..]| {
            let itself = b.view().id();
            b.gc_statepoint_call(Statepoint::default(), itself, [long]);
        },
        |b, [byte, ..]| {
            let variable = b.variable(Type::I64);
            b.set(variable, byte);
        },
        |b, _| _ = b.get(with_builder(|other, _| other.variable(Type::I8))),
        |b, _| _ = b.not(with_builder(|_, args| args[0])),
    ];
    expect![[r#"
        add: the right operand has type i64, expected i8
        the operand 256 does not fit type i8
        add: the right operand has type double, expected i8
        add: the right operand has type ptr, expected i1
        icmp: the left operand has type float, expected integers or pointers
        trunc: the operand has type i8, which it cannot convert to i64
        load: the address has type i64, expected a pointer
        getelementptr: index 1 names no member of i8
        ret: the value has type i8, expected i32
        br: the condition has type i8, expected i1
        call: 1 arguments were given to i32 (i8, i64, float, ptr)
        llvm.umax: argument 1 has type i64, expected i8
        the arguments do not decide the types of llvm.fptosi.sat
        llvm.memset: argument 1 has type i64, expected i8
        llvm.memcpy.element.unordered.atomic: the addresses must be aligned to the element size, 4
        llvm.lifetime.start: the operand must be an alloca
        reverse: the operand has type i8, expected a vector
        statepoint: argument 0 has type i64, expected i8
        set: the value has type i8, expected i64
        foreign handle: this variable belongs to another module or function
        foreign handle: this value belongs to another module or function
    "#]]
    .assert_eq(&mistakes.iter().map(|&mistake| message_of(mistake)).collect::<String>());
}

#[test]
fn the_fallible_route_adds_nothing() {
    with_builder(|b, [byte, long, float, _]| {
        let itself = b.view().id();
        let errors = [
            b.try_build(Op::Binary(BinaryOp::FAdd), Flags::empty(), &[byte, byte]),
            b.try_call(itself, (byte, float)),
            b.try_intrinsic(Intrinsic::SQRT, None, [long]),
            b.try_intrinsic(Intrinsic::CTPOP, Some(Type::I8), [long]),
            b.try_call(itself, [300]),
            b.try_intrinsic(Intrinsic::UMAX, None, (byte, -129)),
        ];
        expect![[r#"
            fadd: the left operand has type i8, expected floating point
            call: argument 1 has type float, expected i64
            llvm.sqrt cannot be overloaded on i64
            llvm.ctpop: argument 0 has type i64, expected i8
            the operand 300 does not fit type i8
            the operand -129 does not fit type i8"#]]
        .assert_eq(&errors.map(|error| error.unwrap_err().to_string()).join("\n"));
        assert_eq!((b.view().inst_count(), b.functions().count()), (0, 1));
    });
}

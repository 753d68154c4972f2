//! Declaration look-ups and reserved room.

use allocation_counter::measure;
use irena::ir::{BinaryOp, Flags, Op, Position};
use irena::{Intrinsic, Module, Type};

#[test]
fn a_million_declaration_hits_allocate_nothing() {
    let mut module = Module::new("m");
    let floats = module.vector_type(Type::FLOAT, 4);
    let ty = module.function_type(&[Type::I64], Type::VOID);
    let ask = |module: &mut Module| {
        module.declare_intrinsic(Intrinsic::MEMCPY, &[Type::PTR, Type::PTR, Type::I64]);
        module.declare_intrinsic(Intrinsic::MASKED_LOAD, &[floats, Type::PTR]);
        module.declare_intrinsic(Intrinsic::ASSUME, &[]);
        module.declare_function("__asan_report_load4", ty).unwrap();
    };
    ask(&mut module);
    assert_eq!(measure(|| (0..250_000).for_each(|_| ask(&mut module))).count_total, 0);
    assert_eq!(module.functions().count(), 4);
}

#[test]
fn inserting_and_splitting_allocate_nothing_once_room_is_reserved() {
    let mut module = Module::new("m");
    let function = module.add_function("f", &[Type::I32], Type::I32);
    let mut f = module.add_body(function);
    let (entry, arg) = (f.add_block(), f.view().arg(0));
    f.set_name(entry, "entry");
    let end = f.insert(Position::End(entry), Op::Ret, Flags::empty(), &[arg]);
    f.reserve(20_000, 10_000, 0);
    let counted = measure(|| {
        for _ in 0..10_000 {
            let head = f.view().inst(end).block();
            f.insert(Position::Before(end), Op::Binary(BinaryOp::Add), Flags::NSW, &[arg, arg]);
            let tail = f.split_block(end);
            f.insert(Position::End(head), Op::Br, Flags::empty(), &[tail.into()]);
        }
    });
    assert_eq!((counted.count_total, f.view().inst_count()), (0, 20_001));
}

#[test]
fn going_back_into_a_body_for_each_instruction_does_not_copy_it_each_time() {
    let bytes = |rounds: usize| {
        let mut module = Module::new("m");
        let function = module.add_function("f", &[Type::I32; 4], Type::VOID);
        let end = module.define(function).ret_void();
        let go_back = |_| {
            let mut b = irena::Builder::new(module.body_mut(function), Position::Before(end));
            b.reserve(1, 0, 5);
            b.reserve_attachments(1);
            b.call(function, [b.arg(0); 4]);
            b.finish();
        };
        measure(|| (0..rounds).for_each(go_back)).bytes_total
    };
    let (few, many) = (bytes(500), bytes(5000));
    assert!(many < 15 * few, "{few} bytes, then {many}");
}

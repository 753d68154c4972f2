//! The building and look-up workloads. `perf/llvm_peer.cpp` does the same work with LLVM's C++ API.

use std::hint::black_box;

use irena::ir::IntPredicate;
use irena::{Function, Intrinsic, Module, Type};

/// A function of `blocks` blocks of ten instructions, and two returns.
pub fn build_function(module: &mut Module, index: usize, blocks: usize) -> Function {
    let mut name = [b'f'; 21];
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(index).as_bytes();
    name[1..=digits.len()].copy_from_slice(digits);
    let function = module.add_function(&name[..=digits.len()], &[Type::PTR, Type::I64], Type::I64);
    let mut b = module.define(function);
    let exit = b.add_block();
    let (base, mut state) = (b.arg(0), b.arg(1));
    for round in 0..blocks {
        let address = b.inbounds_gep(Type::I64, base, [state]);
        let value = b.load(Type::I64, address);
        let sum = b.add(value, round as i64 + 1);
        let product = b.mul(sum, state);
        let mixed = b.xor(product, value);
        let larger = b.intrinsic(Intrinsic::UMAX, [mixed, sum]);
        b.store(larger, address);
        state = b.and(larger, 255);
        let next = b.add_block();
        let below = b.icmp(IntPredicate::Ult, state, value);
        b.cond_br(below, next, exit);
        b.switch_to(next);
    }
    b.ret(state);
    b.switch_to(exit);
    b.ret(b.arg(1));
    b.finish();
    function
}

/// A module of `functions` functions of 202 instructions.
pub fn build_module(functions: usize) -> Module {
    let mut module = Module::new("m");
    for index in 0..functions {
        build_function(&mut module, index, 20);
    }
    module
}

/// Builds one function of 202 instructions and erases it, again and again.
pub fn build_and_erase(module: &mut Module, rounds: usize) {
    for _ in 0..rounds {
        build_function(module, 0, 20);
        let function = module.find_function("f0").expect("it was just built");
        module.erase_global_unchecked(function);
    }
}

/// Creates a module of 32 instructions and drops it, again and again.
pub fn tiny_modules(rounds: usize) {
    for _ in 0..rounds {
        let mut module = Module::new("m");
        build_function(&mut module, 0, 3);
        black_box(&module);
    }
}

/// Asks for eight intrinsics in turn.
pub fn intrinsic_hits(module: &mut Module, calls: usize) {
    let floats = module.vector_type(Type::FLOAT, 4);
    let keys: [(Intrinsic, &[Type]); 8] = [
        (Intrinsic::MEMCPY, &[Type::PTR, Type::PTR, Type::I64]),
        (Intrinsic::MEMSET, &[Type::PTR, Type::I64]),
        (Intrinsic::UMAX, &[Type::I32]),
        (Intrinsic::UMAX, &[Type::I64]),
        (Intrinsic::FMA, &[floats]),
        (Intrinsic::LIFETIME_START, &[Type::PTR]),
        (Intrinsic::ASSUME, &[]),
        (Intrinsic::MASKED_LOAD, &[floats, Type::PTR]),
    ];
    let keys = black_box(&keys);
    for call in 0..calls {
        let (intrinsic, overloads) = keys[call % 8];
        black_box(module.declare_intrinsic(intrinsic, overloads));
    }
}

/// Asks for eight runtime functions by name in turn.
pub fn function_hits(module: &mut Module, calls: usize) {
    let names = black_box(&[
        "__asan_report_load1",
        "__asan_report_load2",
        "__asan_report_load4",
        "__asan_report_load8",
        "__asan_report_store1",
        "__asan_report_store2",
        "__asan_report_store4",
        "__asan_report_store8",
    ]);
    let ty = module.function_type(&[Type::I64], Type::VOID);
    for call in 0..calls {
        black_box(module.declare_function(names[call % 8], ty).expect("the name is free or has this type"));
    }
}

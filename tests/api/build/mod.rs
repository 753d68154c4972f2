//! Building.

mod debug;
mod globals;
#[path = "../../support/helpers.rs"]
mod helpers;
mod mistakes;
#[path = "../../support/random_functions.rs"]
mod random_functions;
mod variants;

use expect_test::{Expect, expect};
use irena::build::{ArmEnd, Call};
use irena::ir::{
    Access, Align, AsmFlags, AtomicOrdering, AttrKind, AttrPlace, CallingConvention, CastOp, Flags, InlineAsm,
    IntPredicate, Op, Position, SyncScope, TailCall,
};
use irena::{Builder, Module, Type};

/// Builds a function in a module that has `@g(i64)`, and expects it to be valid and to print so.
#[track_caller]
fn check(params: &[Type], result: Type, build: impl FnOnce(&mut Builder<'_>), expected: Expect) {
    let mut module = Module::for_target("m", "x86_64-unknown-linux-gnu").unwrap();
    let other = module.add_function("g", &[Type::I64], Type::I32);
    module.function_mut(other).convention = CallingConvention::FAST;
    let function = module.add_function("f", params, result);
    module.function_mut(function).personality = Some(other.into());
    let mut b = module.define(function);
    build(&mut b);
    b.finish();
    module.verify().unwrap();
    expected.assert_eq(&module.body(function).unwrap().to_string());
}

#[test]
fn helpers_give_what_llvms_builder_gives() {
    let module = helpers::module_after(|calls| calls());
    assert_eq!(module.to_string(), include_str!("../../data/build/helpers.ll"));
    module.verify().unwrap();
}

#[test]
fn random_functions_are_valid() {
    let mut module = Module::new("random");
    for seed in 0..500 {
        random_functions::add(&mut module, seed, random_functions::Storage::Variables);
    }
    module.verify().unwrap();
}

#[test]
fn numbers_take_the_type_of_their_place_and_constants_fold() {
    let build = |b: &mut Builder<'_>| {
        let (byte, half) = (b.arg(0), b.arg(1));
        b.named("difference").sub_nuw(255, byte);
        b.fmul(half, 2);
        let folded = b.named("lost").mul(6, 7);
        b.named("lost").zext(byte, Type::I8);
        b.set_folding(false);
        b.add(folded, 1);
        let lanes = b.splat(2, byte);
        b.shl(lanes, 3);
        b.cast_with(CastOp::ZExt, Flags::NNEG, byte, Type::I64);
        b.ret(u64::MAX);
    };
    check(
        &[Type::I8, Type::HALF],
        Type::I128,
        build,
        expect![[r#"
        define i128 @f(i8 %0, half %1) personality ptr @g {
          %difference = sub nuw i8 -1, %0
          %3 = fmul half %1, 0xH4000
          %4 = add i32 42, 1
          %5 = insertelement <2 x i8> poison, i8 %0, i64 0
          %6 = shufflevector <2 x i8> %5, <2 x i8> poison, <2 x i32> zeroinitializer
          %7 = shl <2 x i8> %6, splat (i8 3)
          %8 = zext nneg i8 %0 to i64
          ret i128 18446744073709551615
        }
    "#]],
    );
}

#[test]
fn calls_and_accesses_carry_all_their_parts() {
    let build = |b: &mut Builder<'_>| {
        let (pointer, g) = (b.arg(0), b.find_function("g").unwrap());
        let result = b.call(Call::direct(g).tail(TailCall::Tail).bundles(&[("deopt", &[pointer])]), [1]);
        b.add_call_attr(result, AttrPlace::Param(0), AttrKind::NoUndef);
        let variadic = b.variadic_function_type(&[Type::I8], Type::VOID);
        b.call(Call::indirect(variadic, pointer), (1, 2, 3.5, true, 4_usize));
        b.store_with(result, pointer, Access::volatile(Align::ONE));
        b.load_with(Type::I64, pointer, Access::atomic(Align::new(8), AtomicOrdering::Acquire));
        b.fence(AtomicOrdering::SeqCst, SyncScope::SINGLE_THREAD);
        let heap = b.malloc(Type::I64, result);
        b.ptr_diff(Type::I32, heap, pointer);
        b.free(heap);
        b.entry_alloca(Type::I16);
        let [next, far] = ["next", "far"].map(|name| b.add_named_block(name));
        let ty = b.function_type(&[], Type::VOID);
        let jump = b.inline_asm(InlineAsm { ty, text: b"jmp $0", constraints: b"!i", flags: AsmFlags::SIDE_EFFECT });
        b.call_br(jump, (), &[next, far]);
        b.at(Position::End(far)).ret_void();
        b.switch_to(next);
        let address = b.view().id();
        let address = b.block_address(address, far);
        b.indirect_br(address, &[far]);
    };
    check(
        &[Type::PTR],
        Type::VOID,
        build,
        expect![[r#"
        define void @f(ptr %0) personality ptr @g {
          %2 = alloca i16, align 2
          %3 = tail call fastcc i32 @g(i64 noundef 1) [ "deopt"(ptr %0) ]
          call void (i8, ...) %0(i8 1, i32 2, double 3.500000e+00, i1 true, i64 4)
          store volatile i32 %3, ptr %0, align 1
          %4 = load atomic i64, ptr %0 acquire, align 8
          fence syncscope("singlethread") seq_cst
          %5 = zext i32 %3 to i64
          %6 = mul i64 %5, 8
          %7 = call noalias ptr @malloc(i64 %6)
          %8 = ptrtoint ptr %7 to i64
          %9 = ptrtoint ptr %0 to i64
          %10 = sub i64 %8, %9
          %11 = sdiv exact i64 %10, 4
          call void @free(ptr %7)
          callbr void asm sideeffect "jmp $0", "!i"()
                  to label %next [label %far]

        next:                                             ; preds = %1
          indirectbr ptr blockaddress(@f, %far), [label %far]

        far:                                              ; preds = %next, %1
          ret void
        }
    "#]],
    );
}

#[test]
fn exceptions_are_caught_in_both_styles() {
    let invoke = |b: &mut Builder<'_>| {
        let [done, pad] = ["done", "pad"].map(|name| b.add_named_block(name));
        let g = b.find_function("g").unwrap();
        b.invoke(g, [0], done, pad);
        b.at(Position::End(done)).ret_void();
        b.switch_to(pad);
        done
    };
    let itanium = |b: &mut Builder<'_>| {
        invoke(b);
        let ty = b.struct_type(&[Type::PTR, Type::I32]);
        let exception = b.cleanup_landing_pad(ty, &[irena::Value::NULL]);
        b.resume(exception);
    };
    check(
        &[],
        Type::VOID,
        itanium,
        expect![[r#"
        define void @f() personality ptr @g {
          %1 = invoke fastcc i32 @g(i64 0)
                  to label %done unwind label %pad

        done:                                             ; preds = %0
          ret void

        pad:                                              ; preds = %0
          %2 = landingpad { ptr, i32 }
                  cleanup
                  catch ptr null
          resume { ptr, i32 } %2
        }
    "#]],
    );
    let funclets = |b: &mut Builder<'_>| {
        let (done, [handler, cleanup]) = (invoke(b), ["handler", "cleanup"].map(|name| b.add_named_block(name)));
        let switch = b.catch_switch(None, &[handler], Some(cleanup));
        b.switch_to(handler);
        let pad = b.catch_pad(switch, [64]);
        b.catch_ret(pad, done);
        b.switch_to(cleanup);
        let pad = b.cleanup_pad(None, ());
        b.cleanup_ret(pad, None);
    };
    check(
        &[],
        Type::VOID,
        funclets,
        expect![[r#"
        define void @f() personality ptr @g {
          %1 = invoke fastcc i32 @g(i64 0)
                  to label %done unwind label %pad

        done:                                             ; preds = %handler, %0
          ret void

        pad:                                              ; preds = %0
          %2 = catchswitch within none [label %handler] unwind label %cleanup

        handler:                                          ; preds = %pad
          %3 = catchpad within %2 [i32 64]
          catchret from %3 to label %done

        cleanup:                                          ; preds = %pad
          %4 = cleanuppad within none []
          cleanupret from %4 unwind to caller
        }
    "#]],
    );
}

#[test]
fn a_split_keeps_the_phis_of_successors_right() {
    let build = |b: &mut Builder<'_>| {
        let (entry, exit, condition) = (b.current_block(), b.add_named_block("exit"), b.arg(0));
        let jump = b.br(exit);
        b.switch_to(exit);
        let phi = b.phi(Type::I32, &[]);
        b.add_incoming(phi, 7, entry);
        b.ret(phi);
        b.position_before(jump);
        let split = b.split_if_else(condition, None);
        b.named("then").not(condition);
        b.position_before(split.else_end.unwrap());
        b.named("else").freeze(condition);
        b.set_position(split.resume);
        b.split_if(condition, ArmEnd::Unreachable, None);
    };
    check(
        &[Type::I1],
        Type::I32,
        build,
        expect![[r#"
        define i32 @f(i1 %0) personality ptr @g {
          br i1 %0, label %2, label %3

        2:                                                ; preds = %1
          %then = xor i1 %0, true
          br label %4

        3:                                                ; preds = %1
          %else = freeze i1 %0
          br label %4

        4:                                                ; preds = %3, %2
          br i1 %0, label %5, label %6

        5:                                                ; preds = %4
          unreachable

        6:                                                ; preds = %4
          br label %exit

        exit:                                             ; preds = %6
          %7 = phi i32 [ 7, %6 ]
          ret i32 %7
        }
    "#]],
    );
}

#[test]
fn variables_get_only_the_phis_that_are_read() {
    let build = |b: &mut Builder<'_>| {
        let [count, sum, limit, unread] = [(); 4].map(|()| b.variable(Type::I32));
        [count, sum].into_iter().for_each(|variable| b.set(variable, 0));
        let bound = b.arg(0);
        b.set(limit, bound);
        b.while_loop(
            |b| {
                let (count, limit) = (b.get(count), b.get(limit));
                b.icmp(IntPredicate::Slt, count, limit)
            },
            |b| {
                let (step, so_far) = (b.get(count), b.get(sum));
                let (next, more) = (b.add(step, 1), b.add(so_far, step));
                [(count, next), (sum, more), (unread, more)].into_iter().for_each(|(to, value)| b.set(to, value));
            },
        );
        let result = b.get(sum);
        b.ret(result);
    };
    check(
        &[Type::I32],
        Type::I32,
        build,
        expect![[r#"
        define i32 @f(i32 %0) personality ptr @g {
          br label %2

        2:                                                ; preds = %6, %1
          %3 = phi i32 [ 0, %1 ], [ %8, %6 ]
          %4 = phi i32 [ 0, %1 ], [ %7, %6 ]
          %5 = icmp slt i32 %4, %0
          br i1 %5, label %6, label %9

        6:                                                ; preds = %2
          %7 = add i32 %4, 1
          %8 = add i32 %3, %4
          br label %2

        9:                                                ; preds = %2
          ret i32 %3
        }
    "#]],
    );
}

#[test]
fn a_long_chain_of_joins_needs_no_deep_stack() {
    const JOINS: usize = 50_000;
    let mut module = Module::new("m");
    let function = module.add_function("f", &[Type::I1], Type::I64);
    let mut b = module.define(function);
    let (condition, variable) = (b.arg(0), b.variable(Type::I64));
    for join in 0..JOINS {
        b.if_then(condition, |b| b.set(variable, join));
    }
    let result = b.get(variable);
    b.ret(result);
    b.finish();
    module.verify().unwrap();
    assert_eq!(
        module.body(function).unwrap().all_insts().filter(|inst| matches!(inst.op(), Op::Phi(_))).count(),
        JOINS
    );
}

#[test]
fn a_huge_constant_vector_is_not_written_out() {
    let mut module = Module::new("m");
    let ty = module.vector_type(Type::I8, u32::MAX);
    let operands = [module.const_zero(ty), module.const_int(Type::I8, 1), module.const_int(Type::I32, 0)];
    let result = module.try_fold(Op::InsertElement, Flags::empty(), &operands).unwrap().unwrap();
    assert_eq!(module.constant_operands(result), operands);
}

#[test]
fn of_two_numbers_a_bare_literal_gives_way() {
    let build = |b: &mut Builder<'_>| {
        b.select(b.arg(0), 0, 1_i64);
        b.select(b.arg(0), 0_u8, 1);
        b.select(b.arg(0), 1, 2.5);
        b.select(b.arg(0), 1.0, 2.5_f32);
        b.ret_void();
    };
    check(
        &[Type::I1],
        Type::VOID,
        build,
        expect![[r#"
        define void @f(i1 %0) personality ptr @g {
          %2 = select i1 %0, i64 0, i64 1
          %3 = select i1 %0, i8 0, i8 1
          %4 = select i1 %0, double 1.000000e+00, double 2.500000e+00
          %5 = select i1 %0, float 1.000000e+00, float 2.500000e+00
          ret void
        }
    "#]],
    );
}

#[test]
fn an_entry_slot_takes_a_name_and_is_ahead_of_the_builder() {
    let build = |b: &mut Builder<'_>| {
        let (entry, later) = (b.current_block(), b.add_named_block("later"));
        b.named("old").alloca(Type::I8);
        b.br(later);
        b.switch_to(later);
        b.named("from_later").entry_alloca(Type::I16);
        b.ret_void();
        b.set_position(Position::Start(entry));
        let slot = b.named("from_start").entry_alloca(Type::I32);
        b.store(0, slot);
    };
    check(
        &[],
        Type::VOID,
        build,
        expect![[r#"
        define void @f() personality ptr @g {
          %from_start = alloca i32, align 4
          store i32 0, ptr %from_start, align 4
          %old = alloca i8, align 1
          %from_later = alloca i16, align 2
          br label %later

        later:                                            ; preds = %0
          ret void
        }
    "#]],
    );
}

#[test]
fn a_long_name_is_cut_to_what_llvm_reads() {
    let mut module = Module::new("m");
    let function = module.add_function("f", &[], Type::VOID);
    let mut b = module.define(function);
    let slots = [(); 2].map(|()| b.named("a".repeat(2000)).alloca(Type::I8));
    let expected = ["a".repeat(1024), "a".repeat(1023) + "1"];
    assert_eq!(slots.map(|slot| b.view().name(slot)), expected.each_ref().map(String::as_bytes));
}

//! One use of each of the builder's helpers. `tests/data/build/oracle.cpp` makes the same calls with LLVM's.

use irena::build::{FpExceptions, MemoryForm, Reduction, Rounding, Statepoint, StrictFp};
use irena::ir::{
    Align, AtomicOrdering, AttachmentKind, Flags, FloatClass, FloatPredicate, Lanes, Position, RmwOp, Size,
};
use irena::{Builder, Intrinsic, Module, Type, Value};

/// The module that the calls go into, in place of the first terminator.
pub const SKELETON: &str = r#"
@tls = thread_local global i32 0, align 16
declare i32 @callee(i64)
define void @f(ptr %p, ptr %q, i64 %n, float %x, <4 x i32> %ints, <4 x float> %floats, <4 x i1> %mask,
    <4 x ptr> %ptrs, <vscale x 4 x float> %scalable, ptr addrspace(1) %managed, i1 %cond) gc "statepoint-example"
    personality ptr @callee {
  unreachable
normal:
  ret void
unwind:
  %pad = landingpad token cleanup
  ret void
}
!note = !{!0}
!accuracy = !{!3}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{float 2.5}
"#;

/// The skeleton, with room made in it and then handed to `run` together with the calls.
pub fn module_after(run: impl FnOnce(&mut dyn FnMut())) -> Module {
    let mut module = irena::text::parse(SKELETON, "<stdin>").unwrap();
    let notes = ["note", "accuracy"].map(|name| module.named_metadata(name)[0]);
    let mut function = module.body_mut(module.find_function("f").unwrap());
    let entry = function.view().entry().unwrap();
    function.erase_unchecked(function.view().last_inst(entry).unwrap().id());
    function.reserve(1000, 0, 4000);
    function.reserve_attachments(1000);
    let mut b = Builder::new(function, Position::End(entry));
    run(&mut || call_each(&mut b, notes));
    module
}

fn call_each(b: &mut Builder<'_>, [note, accuracy]: [irena::ir::Node; 2]) {
    let [p, q, n, x, ints, floats, mask, ptrs, scalable, managed, cond] = std::array::from_fn(|index| b.arg(index));
    let (v4f, pair, align) = (b.type_of(floats), b.struct_type(&[Type::I32, Type::PTR]), Align::new);
    let callee = b.find_function("callee").unwrap();

    b.vscale(Type::I64);
    for lanes in [Lanes::fixed(4), Lanes::scalable(0), Lanes::scalable(1), Lanes::scalable(4)] {
        let count = b.element_count(Type::I32, lanes);
        b.freeze(count);
    }
    b.type_size(Type::I64, Size { min: 16, scalable: true });
    for (element, lanes) in [(Type::I32, 4.into()), (Type::I32, Lanes::scalable(2)), (Type::I1, Lanes::scalable(4))] {
        let ty = b.vector_type(element, lanes);
        let steps = b.step_vector(ty);
        b.freeze(steps);
    }

    b.memset(p, 0, 64);
    b.with_metadata(AttachmentKind::NOALIAS, note).memset_with(MemoryForm::Volatile, (p, align(1)), 255, n);
    b.memset_with(MemoryForm::Inline, (p, align(8)), 1, n);
    b.memset_with(MemoryForm::ElementAtomic(4), (p, align(8)), 1, 32);
    b.memcpy((p, align(4)), q, 16);
    b.memcpy_with(MemoryForm::InlineVolatile, p, (q, align(2)), n);
    b.memcpy_with(MemoryForm::ElementAtomic(4), (p, align(4)), (q, align(8)), n);
    b.memmove(p, managed, n);
    b.memmove_with(MemoryForm::ElementAtomic(2), (p, align(4)), (q, align(8)), n);

    use Reduction::*;
    for how in [Add, Mul, And, Or, Xor, SMax, SMin, UMax, UMin] {
        b.reduce(how, ints);
    }
    for how in [FMax, FMin, FMaximum, FMinimum] {
        b.reduce(how, floats);
    }
    b.reduce_fadd(x, floats);
    b.reduce_fmul(1.0, floats);

    let slot = b.alloca(pair);
    b.lifetime_start(slot);
    b.lifetime_end(slot);
    b.invariant_start(p, None);
    b.invariant_start(p, Some(8));
    b.thread_local_address(b.find_global("tls").unwrap());
    b.assume(cond);
    b.assume_with(Value::TRUE, &[("nonnull", &[p])]);
    b.assume_aligned(p, 16, None);
    b.assume_aligned(p, n, Some(n));
    b.assume_dereferenceable(p, 8);
    b.declare_noalias_scope(note);

    b.masked_load(v4f, (p, align(4)), mask, None);
    b.masked_load(v4f, (p, align(1)), mask, Some(floats));
    b.masked_store(ints, (p, align(16)), mask);
    b.masked_gather(v4f, (ptrs, align(4)), None, None);
    b.masked_gather(v4f, (ptrs, align(4)), Some(mask), Some(floats));
    b.masked_scatter(ints, (ptrs, align(4)), None);
    b.masked_scatter(ints, (ptrs, align(4)), Some(mask));
    b.masked_expand_load(v4f, p, mask, None);
    b.masked_expand_load(v4f, (p, align(8)), mask, Some(floats));
    b.masked_compress_store(ints, p, mask);
    b.masked_compress_store(ints, (p, align(8)), mask);

    let plain = Statepoint::default();
    let token = b.gc_statepoint_call(Statepoint { id: 7, deopt: Some(&[]), live: &[managed], ..plain }, callee, [n]);
    b.gc_result(Type::I32, token);
    b.gc_relocate(b.type_of(managed), token, 0, 0);
    b.gc_statepoint_call(
        Statepoint { id: 8, patch_bytes: 4, leaves_managed_code: true, transition: Some(&[]), ..plain },
        callee,
        [n],
    );
    b.gc_pointer_base(managed);
    b.gc_pointer_offset(managed);

    b.intrinsic(Intrinsic::CTPOP, [3]);
    b.intrinsic(Intrinsic::SMAX, (1, n));
    b.overloaded_intrinsic(Intrinsic::CTLZ, &[Type::I64], (n, false));
    b.intrinsic_returning(Intrinsic::FPTOSI_SAT, Type::I32, [x]);
    b.minnum(x, x);
    b.maxnum(x, x);
    b.minimum(x, x);
    b.maximum(x, x);
    b.minimumnum(x, x);
    b.maximumnum(x, x);
    b.copysign(x, x);
    b.fma(x, x, x);
    b.ldexp(x, 2);
    b.launder_invariant_group(p);
    b.strip_invariant_group(managed);
    let saved = b.stack_save();
    b.stack_restore(saved);

    for vector in [ints, scalable] {
        b.reverse(vector);
        b.splice(vector, vector, 1);
        b.splice(vector, vector, -1);
        b.interleave(&[vector; 2]);
        b.interleave(&[vector; 7]);
    }
    b.splat(4, x);
    b.splat(Lanes::scalable(2), n);
    let part = b.extract_vector(v4f, scalable, 0);
    b.insert_vector(scalable, part, 4);
    b.shuffle(ints, None, &[3, -1]);
    let array = b.array_type(Type::I32, 4);
    b.preserve_array_access(array, p, 1, 2, Some(note));
    b.preserve_union_access(p, 1, Some(note));
    b.preserve_struct_access(pair, p, 1, 2, None);
    b.is_fp_class(floats, FloatClass::NAN);

    let field = b.struct_gep(pair, slot, 1);
    b.load(Type::I64, field);
    let further = b.ptr_add(p, 8);
    b.store(floats, further);
    b.atomic_rmw(RmwOp::Add, p, n, AtomicOrdering::Acquire);
    b.cmpxchg(p, n, 0, AtomicOrdering::SeqCst, AtomicOrdering::Monotonic);
    b.neg_nsw(n);
    b.not(ints);
    b.is_null(p);
    b.ptrtoaddr(ptrs);
    b.logical_and(cond, cond);
    b.logical_or(mask, mask);
    b.zext_or_trunc(n, Type::I32);
    b.sext_or_trunc(cond, Type::I32);
    b.fpext_or_trunc(x, Type::DOUBLE);
    b.bit_or_pointer_cast(p, b.type_of(managed));

    b.set_fast_math(Flags::NNAN);
    b.set_fpmath(Some(accuracy));
    b.fdiv(x, x);
    b.fneg(x);
    b.select(cond, x, x);
    b.fpext(x, Type::DOUBLE);
    b.add(n, n);
    b.with_fast_math(Flags::NINF).intrinsic(Intrinsic::SQRT, [x]);
    b.masked_load(v4f, (p, align(4)), mask, None);
    b.reverse(scalable);
    b.is_fp_class(x, FloatClass::INFINITY);
    b.set_fpmath(None);
    b.fcmp(FloatPredicate::Olt, x, x);

    b.set_strict_fp(Some(StrictFp::default()));
    b.fadd(x, x);
    b.fptosi(x, Type::I32);
    b.sitofp(1, Type::FLOAT);
    b.set_fast_math(Flags::empty());
    b.set_strict_fp(Some(StrictFp { rounding: Rounding::TowardZero, exceptions: FpExceptions::Ignore }));
    b.fcmp(FloatPredicate::Olt, x, x);
    b.fcmp_signaling(FloatPredicate::Uge, x, x);
    b.minnum(x, x);
    b.fma(x, x, x);
    b.memset((p, align(2)), 0, 1);
    b.call(callee, [n]);
    b.set_strict_fp(None);

    let normal = b.view().next_block(b.current_block()).unwrap();
    let unwind = b.view().next_block(normal).unwrap();
    b.gc_statepoint_invoke(Statepoint { id: 9, deopt: Some(&[n]), ..plain }, callee, [n], normal, unwind);
}

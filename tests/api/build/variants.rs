//! The builder's less usual methods, and its settings.

use expect_test::expect;
use irena::build::StrictFp;
use irena::ir::{
    Access, Align, AtomicOrdering, AttachmentKind, CmpXchg, Flags, IntPredicate, Linkage, RmwOp, SyncScope,
};
use irena::{Builder, Module, Type};

use super::check;

#[test]
fn methods_give_the_flags_in_their_names() {
    let build = |b: &mut Builder<'_>| {
        let (x, p) = (b.arg(0), b.arg(1));
        b.add_nuw(x, 1);
        b.sub_nsw(x, 1);
        b.mul_nsw(x, 3);
        b.mul_nuw(x, 3);
        b.udiv_exact(x, 4);
        b.lshr_exact(x, 2);
        b.ashr_exact(x, 2);
        b.or_disjoint(x, 1);
        b.icmp_samesign(IntPredicate::Ult, x, 9);
        b.ptr_add_with(Flags::INBOUNDS, p, 8);
        let access = Access { volatile: true, ..Access::atomic(Align::new(8), AtomicOrdering::AcqRel) };
        b.atomic_rmw_with(RmwOp::Xor, p, x, Access { scope: SyncScope::SINGLE_THREAD, ..access });
        b.cmpxchg_with(p, x, 0, CmpXchg { access, failure: AtomicOrdering::Monotonic, weak: true });
        let start = b.invariant_start(p, Some(4));
        b.invariant_end(start);
        b.ret_void();
    };
    check(
        &[Type::I32, Type::PTR],
        Type::VOID,
        build,
        expect![[r#"
        define void @f(i32 %0, ptr %1) personality ptr @g {
          %3 = add nuw i32 %0, 1
          %4 = sub nsw i32 %0, 1
          %5 = mul nsw i32 %0, 3
          %6 = mul nuw i32 %0, 3
          %7 = udiv exact i32 %0, 4
          %8 = lshr exact i32 %0, 2
          %9 = ashr exact i32 %0, 2
          %10 = or disjoint i32 %0, 1
          %11 = icmp samesign ult i32 %0, 9
          %12 = getelementptr inbounds i8, ptr %1, i64 8
          %13 = atomicrmw volatile xor ptr %1, i32 %0 syncscope("singlethread") acq_rel, align 8
          %14 = cmpxchg weak volatile ptr %1, i32 %0, i32 0 acq_rel monotonic, align 8
          %15 = call ptr @llvm.invariant.start.p0(i64 4, ptr %1)
          call void @llvm.invariant.end.p0(ptr %15, i64 4, ptr %1)
          ret void
        }
    "#]],
    );
}

#[test]
fn aggregates_are_cast_and_returned_member_by_member() {
    let mut module = Module::new("m");
    let inner = [Type::PTR, Type::I64].map(|element| module.array_type(element, 1));
    let (from, to) = (module.struct_type(&[Type::FLOAT, inner[0]]), module.struct_type(&[Type::I32, inner[1]]));
    let result = module.struct_type(&[to, Type::I8]);
    let function = module.add_function("f", &[from], result);
    let mut b = module.define(function);
    let cast = b.aggregate_cast(b.arg(0), to);
    b.ret_aggregate((cast, 7));
    b.finish();
    module.verify().unwrap();
    expect![[r#"
        define { { i32, [1 x i64] }, i8 } @f({ float, [1 x ptr] } %0) {
          %2 = extractvalue { float, [1 x ptr] } %0, 0
          %3 = bitcast float %2 to i32
          %4 = insertvalue { i32, [1 x i64] } poison, i32 %3, 0
          %5 = extractvalue { float, [1 x ptr] } %0, 1
          %6 = extractvalue [1 x ptr] %5, 0
          %7 = ptrtoint ptr %6 to i64
          %8 = insertvalue [1 x i64] poison, i64 %7, 0
          %9 = insertvalue { i32, [1 x i64] } %4, [1 x i64] %8, 1
          %10 = insertvalue { { i32, [1 x i64] }, i8 } poison, { i32, [1 x i64] } %9, 0
          %11 = insertvalue { { i32, [1 x i64] }, i8 } %10, i8 7, 1
          ret { { i32, [1 x i64] }, i8 } %11
        }
    "#]]
    .assert_eq(&module.body(function).unwrap().to_string());
}

#[test]
fn instructions_put_after_one_keep_their_order() {
    let build = |b: &mut Builder<'_>| {
        let x = b.arg(0);
        let first = b.named("first").add(x, 1);
        b.ret(first);
        b.position_after(first.as_inst().unwrap());
        b.named("second").add(first, 2);
        b.named("third").add(first, 3);
    };
    check(
        &[Type::I32],
        Type::I32,
        build,
        expect![[r#"
        define i32 @f(i32 %0) personality ptr @g {
          %first = add i32 %0, 1
          %second = add i32 %first, 2
          %third = add i32 %first, 3
          ret i32 %first
        }
    "#]],
    );
}

#[test]
fn settings_read_back_and_end_with_their_scope() {
    let mut module = Module::new("m");
    let function = module.add_function("f", &[], Type::VOID);
    let mut b = module.define(function);
    let (node, kind) = (Some(b.md_tuple(&[])), AttachmentKind::NOSANITIZE);
    let settings = |b: &Builder<'_>| (b.folding(), b.fpmath(), b.strict_fp(), b.default_attachment(kind));
    let mut scoped = b.scoped();
    scoped.set_folding(false);
    scoped.set_fpmath(node);
    scoped.set_strict_fp(Some(StrictFp::default()));
    scoped.set_default_attachment(kind, node);
    assert_eq!(settings(&scoped), (false, node, Some(StrictFp::default()), node));
    drop(scoped);
    assert_eq!(settings(&b), (true, None, None, None));
}

#[test]
fn what_is_set_on_a_global_reads_back() {
    let mut module = Module::new("m");
    let ring = module.declare_global_variable("ring", Type::PTR).unwrap();
    assert_eq!(module.initializer(ring), None);
    module.set_initializer(ring, ring);
    assert_eq!(module.initializer(ring), Some(ring.into()));

    assert_eq!(module.find_attachment_kind("mine"), None);
    let (kind, node) = (module.attachment_kind("mine"), module.md_tuple(&[]));
    assert_eq!(module.find_attachment_kind("mine"), Some(kind));
    module.set_global_attachment(ring, kind, Some(node));
    assert_eq!([kind, AttachmentKind::DBG].map(|kind| module.global_attachment(ring, kind)), [Some(node), None]);

    module.global_mut(ring).linkage = Linkage::from_keyword("weak").unwrap();
    assert!(module.to_string().contains("@ring = weak global ptr @ring, !mine !0"));
}

; What the writers cannot take from a table: irregular syntax, irregular records, and orders.
source_filename = "irregular.c"
target datalayout = "e-P1-A5-i128:128"
target triple = "x86_64-unknown-linux-gnu"

module asm "first"
module asm ""
module asm "\09\22last\22"

%0 = type { %inner, %1 }
%1 = type opaque
%inner = type <{ i8, [3 x %leaf] }>
%leaf = type { ptr addrspace(300), i200 }
%"only in metadata" = type { i8 }
%empty = type {}

$shared = comdat largest
$"own name" = comdat nodeduplicate

@0 = external global %0
@"own name" = weak_odr hidden thread_local(initialexec) local_unnamed_addr addrspace(2) externally_initialized global i1 true, section "a", partition "p", code_model "large", no_sanitize_address, sanitize_address_dyninit, comdat, align 4294967296, !type !0, !type !1 "key"="value"
@wide = constant [4 x i200] [i200 -1, i200 18446744073709551616, i200 -9223372036854775809, i200 9223372036854775808], comdat($shared)
@least = constant { i64, i65, i7, %empty } { i64 -9223372036854775808, i65 -1, i7 -64, %empty zeroinitializer }
@floats = constant { x86_fp80, fp128, ppc_fp128, half, bfloat } { x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL0123456789ABCDEF4000921FB54442D1, ppc_fp128 0xM400921FB54442D183CA1A62633145C07, half 0xH0001, bfloat 0xR7FC1 }
@doubles = constant [7 x double] [double 1.0e-1, double 1.234567e+0, double -0.0, double 0x1, double 0x7FF0000000000001, double 1.0e+100, double 9.99999e+5]
@singles = constant <3 x float> <float 0x7FF0000020000000, float 0x36A0000000000000, float 1.5>
@splats = constant { <2 x i8>, <2 x i1>, <2 x ptr>, <2 x i200> } { <2 x i8> splat (i8 -3), <2 x i1> splat (i1 true), <2 x ptr> <ptr @0, ptr @0>, <2 x i200> splat (i200 5) }
@strings = constant { [3 x i8], [2 x i8], [3 x i8] } { [3 x i8] c"a\00\00", [2 x i8] c"\FF\00", [3 x i8] c"\\\22z" }
@ranged = constant ptr getelementptr nusw nuw inrange(-8, 16) ([4 x i200], ptr @wide, i32 0, i32 1)
@sum = constant i64 add nuw nsw (i64 ptrtoint (ptr @wide to i64), i64 1)
@signed = constant ptr ptrauth (ptr @wide, i32 2, i64 0, ptr @least)
@labels = constant [2 x ptr addrspace(1)] [ptr addrspace(1) blockaddress(@flow, %2), ptr addrspace(1) no_cfi @flow]

@1 = internal alias i8, getelementptr (i8, ptr @wide, i64 1)
@chosen = ifunc void (), ptr addrspace(1) @resolver, partition "q"

declare !type !0 avr_intrcc void @declared(ptr byval(%leaf) align 8, ...) addrspace(0) alignstack(16) uwtable(sync) vscale_range(1,0)
declare cc500 range(i128 -5, 18446744073709551616) i128 @attributes(ptr captures(address, ret: provenance) initializes((-4, 0), (8, 12)), float nofpclass(nan ninf zero), i32, i32) allockind("alloc,zeroed") allocsize(2,3) memory(read, argmem: none, errnomem: write, target_mem1: readwrite)
declare void @llvm.not.an.intrinsic(metadata)
declare i32 @personality(...)
declare token @llvm.experimental.gc.statepoint.p1(i64, i32, ptr addrspace(1), i32, i32, ...)
declare ptr @llvm.experimental.gc.relocate.p0(token, i32, i32)

define ptr addrspace(1) @resolver() {
  ret ptr addrspace(1) blockaddress(@flow, %"a label that is so long that it passes the column of comments")
}

define i32 @flow(i32, ptr addrspace(1) %target) section "b" comdat($shared) align 2 prefix i32 1 prologue i8 2 {
  switch i32 %0, label %2 [ i32 1, label %2  i32 -100000000, label %late ]
2:
  %merged = phi i32 [ 0, %1 ], [ 0, %1 ], [ %later, %late ], [ 1, %"a label that is so long that it passes the column of comments" ]
  ret i32 %merged
"a label that is so long that it passes the column of comments":
  %"é$" = add nuw i32 %later, %later
  %pick = select i1 %flag, i32 %later, i32 %"é$"
  %cast = zext nneg i32 %later to i64
  %a.name.of.more.than.thirty.two.plain.characters = getelementptr inbounds i8, ptr addrspace(5) %slot, i32 %later
  store volatile i32 %later, ptr addrspace(5) %slot, align 65536
  callbr void asm sideeffect alignstack inteldialect "", "!i"() to label %2 [label %dead]
late:
  %later = mul i32 %0, 3
  %flag = icmp samesign ult i32 %later, 254
  %slot = alloca inalloca i32, i32 %0, align 4294967296, addrspace(5)
  indirectbr ptr addrspace(1) %target, [label %2, label %"a label that is so long that it passes the column of comments"]
dead:
  unreachable
}

define <4 x float> @values(ptr %p, <2 x float> %v, <vscale x 2 x i64> %s, ...) {
  %1 = cmpxchg weak volatile ptr %p, i8 1, i8 2 syncscope("agent") acq_rel acquire, align 2
  %2 = atomicrmw volatile uinc_wrap ptr %p, i64 255 syncscope("singlethread") release, align 8
  %3 = load atomic volatile i8, ptr %p syncscope("agent") unordered, align 1
  store atomic i8 %3, ptr %p seq_cst, align 1
  fence syncscope("other") acquire
  %4 = insertvalue { i8, [2 x i64] } poison, i64 %2, 1, 1
  %5 = extractvalue { i8, i1 } %1, 1
  %6 = va_arg ptr %p, float
  %7 = fneg nnan afn float %6
  %8 = fcmp fast uno float %6, %7
  %9 = insertelement <2 x float> %v, float %7, i8 %3
  %10 = add <vscale x 2 x i64> %s, splat (i64 7)
  %11 = shufflevector <2 x float> %9, <2 x float> %v, <2 x i32> <i32 1, i32 1>
  %12 = shufflevector <2 x float> %11, <2 x float> %v, <4 x i32> <i32 3, i32 undef, i32 poison, i32 0>
  call void @llvm.not.an.intrinsic(metadata float %7) [ "tag"(metadata !"text", i8 %3), "empty"() ], !custom !2, !another !0
  %13 = musttail call reassoc <4 x float> (ptr, <2 x float>, <vscale x 2 x i64>, ...) @values(ptr %p, <2 x float> %v, <vscale x 2 x i64> %10, ...)
  ret <4 x float> %13
}

define void @funclets() personality ptr addrspace(1) @personality {
  invoke void @funclets() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64]
  catchret from %pad to label %done
cleanup:
  %outer = cleanuppad within none []
  cleanupret from %outer unwind to caller
done:
  ret void
}

define ptr @collected(ptr %base, ptr %derived) gc "erlang" personality ptr addrspace(1) @personality {
  %token = invoke token (i64, i32, ptr addrspace(1), i32, i32, ...) @llvm.experimental.gc.statepoint.p1(i64 0, i32 0, ptr addrspace(1) elementtype(void ()) @funclets, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %base, ptr %derived) ] to label %normal unwind label %failed
normal:
  %moved = call ptr @llvm.experimental.gc.relocate.p0(token %token, i32 0, i32 1)
  ret ptr %moved
failed:
  %landed = landingpad token cleanup catch ptr null filter [0 x ptr] zeroinitializer
  %also = call ptr @llvm.experimental.gc.relocate.p0(token %landed, i32 1, i32 0)
  ret ptr %also
}

!\30named\20list = !{!3, !4, !5, !6, !7, !8, !9, !10, !11, !12}
!none = !{}

!0 = !{i64 0, !""}
!1 = !{i64 8, !"b"}
!2 = distinct !{!2, null, %"only in metadata" poison}
!3 = !DIDerivedType(tag: DW_TAG_member, baseType: null, size: !DIExpression(DW_OP_constu, 8), offset: 5000000000, flags: DIFlagPublic | DIFlagVirtualInheritance | DIFlagIndirectVirtualBase | DIFlagThunk | 2097152)
!4 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: null, ptrAuthKey: 1, ptrAuthExtraDiscriminator: 7, ptrAuthIsaPointer: true)
!5 = !DIEnumerator(name: "", value: 340282366920938463463374607431768211455, isUnsigned: true)
!6 = !DIFixedPointType(name: "f", size: 32, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -1, denominator: 3)
!7 = !DISubrangeType(name: "r", lowerBound: i64 -7, upperBound: 0)
!8 = !GenericDINode(tag: 20000, header: "h", operands: {null, !"s", !9})
!9 = !DIGenericSubrange(count: 3, lowerBound: -1, stride: !DIExpression(DW_OP_push_object_address, DW_OP_LLVM_convert, 8, DW_ATE_signed))
!10 = !DIFile(filename: "", directory: "", source: "")
!11 = !DISubprogram(name: "v", scope: null, thisAdjustment: -8, spFlags: DISPFlagPureVirtual)
!12 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, enumKind: DW_APPLE_ENUM_KIND_Closed, bitStride: i32 6)

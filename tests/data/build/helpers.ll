; ModuleID = '<stdin>'
source_filename = "<stdin>"

@tls = thread_local global i32 0, align 16

declare i32 @callee(i64)

define void @f(ptr %p, ptr %q, i64 %n, float %x, <4 x i32> %ints, <4 x float> %floats, <4 x i1> %mask, <4 x ptr> %ptrs, <vscale x 4 x float> %scalable, ptr addrspace(1) %managed, i1 %cond) gc "statepoint-example" personality ptr @callee {
  %1 = call i64 @llvm.vscale.i64()
  %2 = freeze i32 4
  %3 = freeze i32 0
  %4 = call i32 @llvm.vscale.i32()
  %5 = freeze i32 %4
  %6 = call i32 @llvm.vscale.i32()
  %7 = mul nuw i32 %6, 4
  %8 = freeze i32 %7
  %9 = call i64 @llvm.vscale.i64()
  %10 = mul nuw i64 %9, 16
  %11 = freeze <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %12 = call <vscale x 2 x i32> @llvm.stepvector.nxv2i32()
  %13 = freeze <vscale x 2 x i32> %12
  %14 = call <vscale x 4 x i8> @llvm.stepvector.nxv4i8()
  %15 = trunc <vscale x 4 x i8> %14 to <vscale x 4 x i1>
  %16 = freeze <vscale x 4 x i1> %15
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  call void @llvm.memset.p0.i64(ptr align 1 %p, i8 -1, i64 %n, i1 true), !noalias !0
  call void @llvm.memset.inline.p0.i64(ptr align 8 %p, i8 1, i64 %n, i1 false)
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 8 %p, i8 1, i64 32, i32 4)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 16, i1 false)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %p, ptr align 2 %q, i64 %n, i1 true)
  call void @llvm.memcpy.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 8 %q, i64 %n, i32 4)
  call void @llvm.memmove.p0.p1.i64(ptr %p, ptr addrspace(1) %managed, i64 %n, i1 false)
  call void @llvm.memmove.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 8 %q, i64 %n, i32 2)
  %17 = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %ints)
  %18 = call i32 @llvm.vector.reduce.mul.v4i32(<4 x i32> %ints)
  %19 = call i32 @llvm.vector.reduce.and.v4i32(<4 x i32> %ints)
  %20 = call i32 @llvm.vector.reduce.or.v4i32(<4 x i32> %ints)
  %21 = call i32 @llvm.vector.reduce.xor.v4i32(<4 x i32> %ints)
  %22 = call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %ints)
  %23 = call i32 @llvm.vector.reduce.smin.v4i32(<4 x i32> %ints)
  %24 = call i32 @llvm.vector.reduce.umax.v4i32(<4 x i32> %ints)
  %25 = call i32 @llvm.vector.reduce.umin.v4i32(<4 x i32> %ints)
  %26 = call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %floats)
  %27 = call float @llvm.vector.reduce.fmin.v4f32(<4 x float> %floats)
  %28 = call float @llvm.vector.reduce.fmaximum.v4f32(<4 x float> %floats)
  %29 = call float @llvm.vector.reduce.fminimum.v4f32(<4 x float> %floats)
  %30 = call float @llvm.vector.reduce.fadd.v4f32(float %x, <4 x float> %floats)
  %31 = call float @llvm.vector.reduce.fmul.v4f32(float 1.000000e+00, <4 x float> %floats)
  %32 = alloca { i32, ptr }, align 8
  call void @llvm.lifetime.start.p0(ptr %32)
  call void @llvm.lifetime.end.p0(ptr %32)
  %33 = call ptr @llvm.invariant.start.p0(i64 -1, ptr %p)
  %34 = call ptr @llvm.invariant.start.p0(i64 8, ptr %p)
  %35 = call align 16 ptr @llvm.threadlocal.address.p0(ptr align 16 @tls)
  call void @llvm.assume(i1 %cond)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ]
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 %n, i64 %n) ]
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 8) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %36 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr align 4 %p, <4 x i1> %mask, <4 x float> poison)
  %37 = call <4 x float> @llvm.masked.load.v4f32.p0(ptr align 1 %p, <4 x i1> %mask, <4 x float> %floats)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %ints, ptr align 16 %p, <4 x i1> %mask)
  %38 = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> align 4 %ptrs, <4 x i1> splat (i1 true), <4 x float> poison)
  %39 = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> align 4 %ptrs, <4 x i1> %mask, <4 x float> %floats)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %ints, <4 x ptr> align 4 %ptrs, <4 x i1> splat (i1 true))
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %ints, <4 x ptr> align 4 %ptrs, <4 x i1> %mask)
  %40 = call <4 x float> @llvm.masked.expandload.v4f32(ptr %p, <4 x i1> %mask, <4 x float> poison)
  %41 = call <4 x float> @llvm.masked.expandload.v4f32(ptr align 8 %p, <4 x i1> %mask, <4 x float> %floats)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %ints, ptr %p, <4 x i1> %mask)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %ints, ptr align 8 %p, <4 x i1> %mask)
  %42 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 7, i32 0, ptr elementtype(i32 (i64)) @callee, i32 1, i32 0, i64 %n, i32 0, i32 0) [ "deopt"(), "gc-live"(ptr addrspace(1) %managed) ]
  %43 = call i32 @llvm.experimental.gc.result.i32(token %42)
  %44 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %42, i32 0, i32 0) ; (%managed, %managed)
  %45 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 8, i32 4, ptr elementtype(i32 (i64)) @callee, i32 1, i32 1, i64 %n, i32 0, i32 0) [ "gc-transition"() ]
  %46 = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %managed)
  %47 = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %managed)
  %48 = call i32 @llvm.ctpop.i32(i32 3)
  %49 = call i64 @llvm.smax.i64(i64 1, i64 %n)
  %50 = call i64 @llvm.ctlz.i64(i64 %n, i1 false)
  %51 = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %52 = call float @llvm.minnum.f32(float %x, float %x)
  %53 = call float @llvm.maxnum.f32(float %x, float %x)
  %54 = call float @llvm.minimum.f32(float %x, float %x)
  %55 = call float @llvm.maximum.f32(float %x, float %x)
  %56 = call float @llvm.minimumnum.f32(float %x, float %x)
  %57 = call float @llvm.maximumnum.f32(float %x, float %x)
  %58 = call float @llvm.copysign.f32(float %x, float %x)
  %59 = call float @llvm.fma.f32(float %x, float %x, float %x)
  %60 = call float @llvm.ldexp.f32.i32(float %x, i32 2)
  %61 = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %62 = call ptr addrspace(1) @llvm.strip.invariant.group.p1(ptr addrspace(1) %managed)
  %63 = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %63)
  %64 = shufflevector <4 x i32> %ints, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %65 = shufflevector <4 x i32> %ints, <4 x i32> %ints, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
  %66 = shufflevector <4 x i32> %ints, <4 x i32> %ints, <4 x i32> <i32 3, i32 4, i32 5, i32 6>
  %67 = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %ints, <4 x i32> %ints)
  %68 = call <28 x i32> @llvm.vector.interleave7.v28i32(<4 x i32> %ints, <4 x i32> %ints, <4 x i32> %ints, <4 x i32> %ints, <4 x i32> %ints, <4 x i32> %ints, <4 x i32> %ints)
  %69 = call <vscale x 4 x float> @llvm.vector.reverse.nxv4f32(<vscale x 4 x float> %scalable)
  %70 = call <vscale x 4 x float> @llvm.vector.splice.left.nxv4f32(<vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, i32 1)
  %71 = call <vscale x 4 x float> @llvm.vector.splice.right.nxv4f32(<vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, i32 1)
  %72 = call <vscale x 8 x float> @llvm.vector.interleave2.nxv8f32(<vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable)
  %73 = call <vscale x 28 x float> @llvm.vector.interleave7.nxv28f32(<vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable, <vscale x 4 x float> %scalable)
  %74 = insertelement <4 x float> poison, float %x, i64 0
  %75 = shufflevector <4 x float> %74, <4 x float> poison, <4 x i32> zeroinitializer
  %76 = insertelement <vscale x 2 x i64> poison, i64 %n, i64 0
  %77 = shufflevector <vscale x 2 x i64> %76, <vscale x 2 x i64> poison, <vscale x 2 x i32> zeroinitializer
  %78 = call <4 x float> @llvm.vector.extract.v4f32.nxv4f32(<vscale x 4 x float> %scalable, i64 0)
  %79 = call <vscale x 4 x float> @llvm.vector.insert.nxv4f32.v4f32(<vscale x 4 x float> %scalable, <4 x float> %78, i64 4)
  %80 = shufflevector <4 x i32> %ints, <4 x i32> poison, <2 x i32> <i32 3, i32 poison>
  %81 = call ptr @llvm.preserve.array.access.index.p0.p0(ptr elementtype([4 x i32]) %p, i32 1, i32 2), !llvm.preserve.access.index !0
  %82 = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %p, i32 1), !llvm.preserve.access.index !0
  %83 = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32, ptr }) %p, i32 1, i32 2)
  %84 = call <4 x i1> @llvm.is.fpclass.v4f32(<4 x float> %floats, i32 3)
  %85 = getelementptr inbounds nuw { i32, ptr }, ptr %32, i32 0, i32 1
  %86 = load i64, ptr %85, align 4
  %87 = getelementptr i8, ptr %p, i64 8
  store <4 x float> %floats, ptr %87, align 16
  %88 = atomicrmw add ptr %p, i64 %n acquire, align 8
  %89 = cmpxchg ptr %p, i64 %n, i64 0 seq_cst monotonic, align 8
  %90 = sub nsw i64 0, %n
  %91 = xor <4 x i32> %ints, splat (i32 -1)
  %92 = icmp eq ptr %p, null
  %93 = ptrtoaddr <4 x ptr> %ptrs to <4 x i64>
  %94 = select i1 %cond, i1 %cond, i1 false
  %95 = select <4 x i1> %mask, <4 x i1> splat (i1 true), <4 x i1> %mask
  %96 = trunc i64 %n to i32
  %97 = sext i1 %cond to i32
  %98 = fpext float %x to double
  %99 = addrspacecast ptr %p to ptr addrspace(1)
  %100 = fdiv nnan float %x, %x, !fpmath !3
  %101 = fneg nnan float %x, !fpmath !3
  %102 = select nnan i1 %cond, float %x, float %x, !fpmath !3
  %103 = fpext nnan float %x to double, !fpmath !3
  %104 = add i64 %n, %n
  %105 = call nnan ninf float @llvm.sqrt.f32(float %x), !fpmath !3
  %106 = call nnan <4 x float> @llvm.masked.load.v4f32.p0(ptr align 4 %p, <4 x i1> %mask, <4 x float> poison), !fpmath !3
  %107 = call <vscale x 4 x float> @llvm.vector.reverse.nxv4f32(<vscale x 4 x float> %scalable)
  %108 = call i1 @llvm.is.fpclass.f32(float %x, i32 516)
  %109 = fcmp nnan olt float %x, %x
  %110 = call nnan float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") #17
  %111 = call i32 @llvm.experimental.constrained.fptosi.i32.f32(float %x, metadata !"fpexcept.strict") #17
  %112 = call nnan float @llvm.experimental.constrained.sitofp.f32.i32(i32 1, metadata !"round.dynamic", metadata !"fpexcept.strict") #17
  %113 = call i1 @llvm.experimental.constrained.fcmp.f32(float %x, float %x, metadata !"olt", metadata !"fpexcept.ignore") #17
  %114 = call i1 @llvm.experimental.constrained.fcmps.f32(float %x, float %x, metadata !"uge", metadata !"fpexcept.ignore") #17
  %115 = call float @llvm.experimental.constrained.minnum.f32(float %x, float %x, metadata !"fpexcept.ignore") #17
  %116 = call float @llvm.experimental.constrained.fma.f32(float %x, float %x, float %x, metadata !"round.towardzero", metadata !"fpexcept.ignore") #17
  call void @llvm.memset.p0.i64(ptr align 2 %p, i8 0, i64 1, i1 false) #17
  %117 = call i32 @callee(i64 %n) #17
  %118 = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 9, i32 0, ptr elementtype(i32 (i64)) @callee, i32 1, i32 0, i64 %n, i32 0, i32 0) [ "deopt"(i64 %n) ]
          to label %normal unwind label %unwind

normal:                                           ; preds = %0
  ret void

unwind:                                           ; preds = %0
  %pad = landingpad token
          cleanup
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.vscale.i64() #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vscale.i32() #0

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare <vscale x 2 x i32> @llvm.stepvector.nxv2i32() #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare <vscale x 4 x i8> @llvm.stepvector.nxv4i8() #1

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #2

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.inline.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #2

; Function Attrs: nosync nounwind willreturn memory(argmem: write)
declare void @llvm.memset.element.unordered.atomic.p0.i64(ptr writeonly captures(none), i8, i64, i32 immarg) #3

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #4

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.inline.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #4

; Function Attrs: nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.element.unordered.atomic.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i32 immarg) #5

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memmove.p0.p1.i64(ptr writeonly captures(none), ptr addrspace(1) readonly captures(none), i64, i1 immarg) #4

; Function Attrs: nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memmove.element.unordered.atomic.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i32 immarg) #5

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.mul.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.and.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.or.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.xor.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.smax.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.smin.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.umax.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.vector.reduce.umin.v4i32(<4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fmax.v4f32(<4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fmin.v4f32(<4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fmaximum.v4f32(<4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fminimum.v4f32(<4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fadd.v4f32(float, <4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.vector.reduce.fmul.v4f32(float, <4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #6

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #6

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare ptr @llvm.invariant.start.p0(i64 immarg, ptr captures(none)) #6

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare nonnull ptr @llvm.threadlocal.address.p0(ptr nonnull) #0

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #7

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #8

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <4 x float> @llvm.masked.load.v4f32.p0(ptr captures(none), <4 x i1>, <4 x float>) #9

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr captures(none), <4 x i1>) #10

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr>, <4 x i1>, <4 x float>) #11

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(write)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, <4 x i1>) #12

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <4 x float> @llvm.masked.expandload.v4f32(ptr captures(none), <4 x i1>, <4 x float>) #11

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.masked.compressstore.v4i32(<4 x i32>, ptr captures(none), <4 x i1>) #10

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i32 @llvm.experimental.gc.result.i32(token) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) readnone captures(none)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) readnone captures(none)) #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctpop.i32(i32) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #13

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.ctlz.i64(i64, i1 immarg) #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.fptosi.sat.i32.f32(float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.minnum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maxnum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.minimum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maximum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.minimumnum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maximumnum.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.copysign.f32(float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fma.f32(float, float, float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.ldexp.f32.i32(float, i32) #13

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(inaccessiblemem: readwrite)
declare ptr @llvm.launder.invariant.group.p0(ptr) #14

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare ptr addrspace(1) @llvm.strip.invariant.group.p1(ptr addrspace(1)) #0

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare ptr @llvm.stacksave.p0() #15

; Function Attrs: nocallback nofree nosync nounwind willreturn
declare void @llvm.stackrestore.p0(ptr) #15

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32>, <4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <28 x i32> @llvm.vector.interleave7.v28i32(<4 x i32>, <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32>, <4 x i32>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 4 x float> @llvm.vector.reverse.nxv4f32(<vscale x 4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 4 x float> @llvm.vector.splice.left.nxv4f32(<vscale x 4 x float>, <vscale x 4 x float>, i32 immarg) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 4 x float> @llvm.vector.splice.right.nxv4f32(<vscale x 4 x float>, <vscale x 4 x float>, i32 immarg) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 8 x float> @llvm.vector.interleave2.nxv8f32(<vscale x 4 x float>, <vscale x 4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 28 x float> @llvm.vector.interleave7.nxv28f32(<vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>, <vscale x 4 x float>) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x float> @llvm.vector.extract.v4f32.nxv4f32(<vscale x 4 x float>, i64 immarg) #0

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare <vscale x 4 x float> @llvm.vector.insert.nxv4f32.v4f32(<vscale x 4 x float>, <4 x float>, i64 immarg) #0

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.array.access.index.p0.p0(ptr, i32 immarg, i32 immarg) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.union.access.index.p0.p0(ptr, i32 immarg) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32 immarg, i32 immarg) #1

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i1> @llvm.is.fpclass.v4f32(<4 x float>, i32 immarg) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.sqrt.f32(float) #13

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.is.fpclass.f32(float, i32 immarg) #13

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare i32 @llvm.experimental.constrained.fptosi.i32.f32(float, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare float @llvm.experimental.constrained.sitofp.f32.i32(i32, metadata, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare i1 @llvm.experimental.constrained.fcmp.f32(float, float, metadata, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare i1 @llvm.experimental.constrained.fcmps.f32(float, float, metadata, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare float @llvm.experimental.constrained.minnum.f32(float, float, metadata) #16

; Function Attrs: nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite)
declare float @llvm.experimental.constrained.fma.f32(float, float, float, metadata, metadata) #16

attributes #0 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #3 = { nosync nounwind willreturn memory(argmem: write) }
attributes #4 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nosync nounwind willreturn memory(argmem: readwrite) }
attributes #6 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #8 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #9 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #10 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }
attributes #11 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #12 = { nocallback nofree nosync nounwind willreturn memory(write) }
attributes #13 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #14 = { nocallback nofree nosync nounwind speculatable willreturn memory(inaccessiblemem: readwrite) }
attributes #15 = { nocallback nofree nosync nounwind willreturn }
attributes #16 = { nocallback nofree nosync nounwind strictfp willreturn memory(inaccessiblemem: readwrite) }
attributes #17 = { strictfp }

!note = !{!0}
!accuracy = !{!3}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{float 2.500000e+00}

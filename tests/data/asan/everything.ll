; Something for each option of the pass to change. Tests put a triple before it.

%pair = type { i64, [40 x i8] }

@exported = global [100 x i32] zeroinitializer
@local = internal global i32 7
@text = private unnamed_addr constant [3 x i8] c"hi\00"
@0 = private constant i64 1
@_ZN1n1xE = global i32 0, sanitize_address_dyninit
@__special = global i8 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialise, ptr null }]

declare void @use(ptr)
declare void @take(ptr byval(%pair))
declare void @stop() noreturn
declare i32 @memcmp(ptr, ptr, i64) memory(argmem: read)
declare double @exp10(double)
declare float @cosf(float)
declare i32 @bcmp(ptr, ptr, i64)

define internal void @initialise() {
  store i32 1, ptr @_ZN1n1xE, align 4
  ret void
}

define void @accesses(ptr %p, ptr %q, ptr %r, ptr addrspace(1) %far, i32 %n) sanitize_address !dbg !3 {
  %a = load i8, ptr %p, align 1
  store i64 0, ptr %p, align 8, !dbg !5
  store i128 0, ptr %q, align 16, !dbg !5
  %b = load i32, ptr %r, align 2, !dbg !5
  store i32 0, ptr addrspace(1) %far, align 4
  store i32 0, ptr getelementptr (i8, ptr @exported, i32 396), align 4
  store i32 0, ptr getelementptr (i8, ptr @exported, i32 400), align 4
  %c = load i32, ptr @_ZN1n1xE, align 4
  store i16 0, ptr null, align 2
  call void @use(ptr %p)
  %d = atomicrmw add ptr %p, i32 1 seq_cst, align 4
  %e = cmpxchg ptr %q, i64 0, i64 1 seq_cst seq_cst, align 8
  call void @take(ptr byval(%pair) %r)
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %q, i32 %n, i1 false)
  call void @llvm.memset.p0.i32(ptr %p, i8 %a, i32 %n, i1 false), !dbg !5
  %f = call i32 @memcmp(ptr %p, ptr %q, i64 4)
  %g = call double @exp10(double 1.0)
  %h = call float @cosf(float 1.0)
  %i = call i32 @bcmp(ptr %p, ptr %q, i64 4)
  %less = icmp ult ptr %p, %q
  call void @stop()
  unreachable
}

define void @lanes(ptr %p, ptr align 8 %q, <2 x ptr> %each, <2 x i1> %mask, <vscale x 2 x i1> %all, i32 %n) sanitize_address {
  %a = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 2 %p, <2 x i1> %mask, <2 x i32> poison)
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %a, ptr align 1 %p, <2 x i1> <i1 false, i1 true>)
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %a, <2 x ptr> align 4 %each, <2 x i1> %mask)
  call void @llvm.masked.compressstore.v2i32(<2 x i32> %a, ptr %q, <2 x i1> %mask)
  %b = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %q, <vscale x 2 x i1> %all, i32 %n)
  store <vscale x 2 x i32> %b, ptr %p, align 8
  ret void
}

define i32 @stack(i32 %n, i1 %early) sanitize_address !dbg !6 {
  %small = alloca i32, align 4
  %large = alloca [1001 x i8], align 64
  %saved = alloca i32, align 4
  store i32 %n, ptr %saved, align 4
    #dbg_declare(ptr %small, !7, !DIExpression(), !8)
  call void @llvm.lifetime.start.p0(ptr %large), !dbg !8
  call void @use(ptr %large)
  call void @use(ptr %small)
  store i32 1, ptr %small, align 4
  %late = alloca i64, align 8
  call void @llvm.lifetime.start.p0(ptr %late)
  call void @use(ptr %late)
  call void @llvm.lifetime.end.p0(ptr %large), !dbg !8
  br i1 %early, label %out, label %grow
grow:
  %top = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %n, align 4
  call void @use(ptr %array)
  call void @llvm.stackrestore.p0(ptr %top)
  ret i32 1, !dbg !8
out:
  ret i32 0
}

define void @by_value(i32 %n, ptr byval(%pair) align 8 %copy) sanitize_address {
  %saved = alloca i32, align 4
  store i32 %n, ptr %saved, align 4
  call void @use(ptr %copy)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "everything.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "accesses", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition, keyInstructions: true)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 3, scope: !3, atomGroup: 1, atomRank: 1)
!6 = distinct !DISubprogram(name: "stack", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition, keyInstructions: true)
!7 = !DILocalVariable(name: "small", scope: !6, file: !1, line: 9)
!8 = !DILocation(line: 9, scope: !6, atomGroup: 2, atomRank: 1)

; ModuleID = 'overflow.c'
source_filename = "overflow.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1, !dbg !0

; Function Attrs: noinline nounwind optnone sanitize_address uwtable
define dso_local i32 @main() #0 !dbg !17 {
entry:
  %retval = alloca i32, align 4, !annotation !22
  %squares = alloca ptr, align 8, !annotation !24
  store i32 0, ptr %retval, align 4
  call void @llvm.lifetime.start.p0(ptr %squares) #5, !dbg !26
    #dbg_declare(ptr %squares, !27, !DIExpression(), !29)
  %call = call noalias ptr @malloc(i64 noundef 32) #6, !dbg !30
  store ptr %call, ptr %squares, align 8, !dbg !29
  %0 = load ptr, ptr %squares, align 8, !dbg !31
  call void @fill(ptr noundef %0, i32 noundef 8), !dbg !32
  %1 = load ptr, ptr %squares, align 8, !dbg !33
  %arrayidx = getelementptr inbounds i32, ptr %1, i64 7, !dbg !33
  %2 = load i32, ptr %arrayidx, align 4, !dbg !33
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %2), !dbg !34
  %3 = load ptr, ptr %squares, align 8, !dbg !35
  call void @free(ptr noundef %3) #5, !dbg !36
  call void @llvm.lifetime.end.p0(ptr %squares) #5, !dbg !37
  ret i32 0, !dbg !38
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nounwind allocsize(0)
declare noalias ptr @malloc(i64 noundef) #2

; Function Attrs: noinline nounwind optnone sanitize_address uwtable
define internal void @fill(ptr noundef %squares, i32 noundef %count) #0 !dbg !39 {
entry:
  %squares.addr = alloca ptr, align 8, !annotation !42
  %count.addr = alloca i32, align 4, !annotation !44
  %i = alloca i32, align 4, !annotation !46
  store ptr %squares, ptr %squares.addr, align 8
    #dbg_declare(ptr %squares.addr, !48, !DIExpression(), !49)
  store i32 %count, ptr %count.addr, align 4
    #dbg_declare(ptr %count.addr, !50, !DIExpression(), !51)
  call void @llvm.lifetime.start.p0(ptr %i) #5, !dbg !52
    #dbg_declare(ptr %i, !54, !DIExpression(), !55)
  store i32 0, ptr %i, align 4, !dbg !55
  br label %for.cond, !dbg !52

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !56
  %1 = load i32, ptr %count.addr, align 4, !dbg !58
  %cmp = icmp sle i32 %0, %1, !dbg !59
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !dbg !60

for.cond.cleanup:                                 ; preds = %for.cond
  call void @llvm.lifetime.end.p0(ptr %i) #5, !dbg !61
  br label %for.end

for.body:                                         ; preds = %for.cond
  %2 = load i32, ptr %i, align 4, !dbg !62
  %3 = load i32, ptr %i, align 4, !dbg !63
  %mul = mul nsw i32 %2, %3, !dbg !64
  %4 = load ptr, ptr %squares.addr, align 8, !dbg !65
  %5 = load i32, ptr %i, align 4, !dbg !66
  %idxprom = sext i32 %5 to i64, !dbg !65
  %arrayidx = getelementptr inbounds i32, ptr %4, i64 %idxprom, !dbg !65
  store i32 %mul, ptr %arrayidx, align 4, !dbg !67
  br label %for.inc, !dbg !65

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !68
  %inc = add nsw i32 %6, 1, !dbg !68
  store i32 %inc, ptr %i, align 4, !dbg !68
  br label %for.cond, !dbg !61, !llvm.loop !69

for.end:                                          ; preds = %for.cond.cleanup
  ret void, !dbg !72
}

declare i32 @printf(ptr noundef, ...) #3

; Function Attrs: nounwind
declare void @free(ptr noundef) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

attributes #0 = { noinline nounwind optnone sanitize_address uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind allocsize(0) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nounwind }
attributes #6 = { nounwind allocsize(0) }

!llvm.dbg.cu = !{!7}
!llvm.module.flags = !{!9, !10, !11, !12, !13, !14, !15}
!llvm.ident = !{!16}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 14, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "overflow.c", directory: ".", checksumkind: CSK_MD5, checksum: "3b16096477cc98898efb8bfcd52d00f9")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 32, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 4)
!7 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !8, splitDebugInlining: false, nameTableKind: None)
!8 = !{!0}
!9 = !{i32 7, !"Dwarf Version", i32 5}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = !{i32 1, !"wchar_size", i32 4}
!12 = !{i32 8, !"PIC Level", i32 2}
!13 = !{i32 7, !"PIE Level", i32 2}
!14 = !{i32 7, !"uwtable", i32 2}
!15 = !{i32 7, !"frame-pointer", i32 2}
!16 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!17 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 11, type: !18, scopeLine: 11, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !7, retainedNodes: !21)
!18 = !DISubroutineType(types: !19)
!19 = !{!20}
!20 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!21 = !{}
!22 = !{!23}
!23 = !{!"alloca_name_altered", !"retval"}
!24 = !{!25}
!25 = !{!"alloca_name_altered", !"squares"}
!26 = !DILocation(line: 12, column: 3, scope: !17)
!27 = !DILocalVariable(name: "squares", scope: !17, file: !2, line: 12, type: !28)
!28 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64)
!29 = !DILocation(line: 12, column: 8, scope: !17)
!30 = !DILocation(line: 12, column: 18, scope: !17)
!31 = !DILocation(line: 13, column: 8, scope: !17)
!32 = !DILocation(line: 13, column: 3, scope: !17)
!33 = !DILocation(line: 14, column: 18, scope: !17)
!34 = !DILocation(line: 14, column: 3, scope: !17)
!35 = !DILocation(line: 15, column: 8, scope: !17)
!36 = !DILocation(line: 15, column: 3, scope: !17)
!37 = !DILocation(line: 17, column: 1, scope: !17)
!38 = !DILocation(line: 16, column: 3, scope: !17)
!39 = distinct !DISubprogram(name: "fill", scope: !2, file: !2, line: 6, type: !40, scopeLine: 6, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !7, retainedNodes: !21)
!40 = !DISubroutineType(types: !41)
!41 = !{null, !28, !20}
!42 = !{!43}
!43 = !{!"alloca_name_altered", !"squares.addr"}
!44 = !{!45}
!45 = !{!"alloca_name_altered", !"count.addr"}
!46 = !{!47}
!47 = !{!"alloca_name_altered", !"i"}
!48 = !DILocalVariable(name: "squares", arg: 1, scope: !39, file: !2, line: 6, type: !28)
!49 = !DILocation(line: 6, column: 23, scope: !39)
!50 = !DILocalVariable(name: "count", arg: 2, scope: !39, file: !2, line: 6, type: !20)
!51 = !DILocation(line: 6, column: 36, scope: !39)
!52 = !DILocation(line: 7, column: 8, scope: !53)
!53 = distinct !DILexicalBlock(scope: !39, file: !2, line: 7, column: 3)
!54 = !DILocalVariable(name: "i", scope: !53, file: !2, line: 7, type: !20)
!55 = !DILocation(line: 7, column: 12, scope: !53)
!56 = !DILocation(line: 7, column: 19, scope: !57)
!57 = distinct !DILexicalBlock(scope: !53, file: !2, line: 7, column: 3)
!58 = !DILocation(line: 7, column: 24, scope: !57)
!59 = !DILocation(line: 7, column: 21, scope: !57)
!60 = !DILocation(line: 7, column: 3, scope: !53)
!61 = !DILocation(line: 7, column: 3, scope: !57)
!62 = !DILocation(line: 8, column: 18, scope: !57)
!63 = !DILocation(line: 8, column: 22, scope: !57)
!64 = !DILocation(line: 8, column: 20, scope: !57)
!65 = !DILocation(line: 8, column: 5, scope: !57)
!66 = !DILocation(line: 8, column: 13, scope: !57)
!67 = !DILocation(line: 8, column: 16, scope: !57)
!68 = !DILocation(line: 7, column: 32, scope: !57)
!69 = distinct !{!69, !60, !70, !71}
!70 = !DILocation(line: 8, column: 22, scope: !53)
!71 = !{!"llvm.loop.mustprogress"}
!72 = !DILocation(line: 9, column: 1, scope: !39)

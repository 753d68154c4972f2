; Each debug intrinsic, and imports inside a function.
define i32 @f(i32 %a) !dbg !3 {
  %slot = alloca i32, !DIAssignID !20
  call void @llvm.dbg.assign(metadata i1 undef, metadata !5, metadata !DIExpression(), metadata !20, metadata ptr %slot, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.declare(metadata ptr %slot, metadata !6, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.value(metadata i32 %count, metadata !5, metadata !DIExpression()), !dbg !9
  %count = call i32 @llvm.ctlz.i32(i32 %a), !dbg !9
  tail call void @llvm.dbg.value(metadata !DIArgList(i32 %a, i32 %count), metadata !5, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value)), !dbg !9
  call void @llvm.dbg.value(metadata !{}, metadata !5, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.addr(metadata ptr %slot, metadata !5, metadata !DIExpression(DW_OP_plus_uconst, 4, DW_OP_LLVM_fragment, 0, 8)), !dbg !9
  call void @llvm.dbg.label(metadata !8), !dbg !9
  call void @llvm.dbg.value(metadata i32 1, metadata !5, metadata !DIExpression()), !dbg !9
  ret i32 %count
}

declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.dbg.assign(metadata, metadata, metadata, metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug, imports: !{!10, !11, !12, !10}, enums: !{!15})
!1 = !DIFile(filename: "a.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition, retainedNodes: !{!5})
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "x", scope: !3, type: !7)
!6 = !DILocalVariable(name: "y", scope: !3, type: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DILabel(scope: !3, name: "here", file: !1, line: 2)
!9 = !DILocation(line: 1, scope: !3)
!10 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !13, entity: !14)
!11 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !14)
!12 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !3, entity: !14)
!13 = distinct !DILexicalBlock(scope: !3, file: !1)
!14 = !DINamespace(name: "n", scope: null)
!15 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "local", scope: !3, elements: !{})
!20 = distinct !DIAssignID()

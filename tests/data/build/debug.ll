; ModuleID = 'm'
source_filename = "m"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cells = global [24 x i8] zeroinitializer, !dbg !0

define i32 @_Z4pick(ptr %0, i1 %1) !dbg !37 {
  %3 = alloca ptr, align 8, !dbg !45
  store ptr %0, ptr %3, align 8, !dbg !45, !DIAssignID !46
    #dbg_assign(ptr %0, !39, !DIExpression(), !46, ptr %3, !DIExpression(), !45)
    #dbg_value(i32 1, !40, !DIExpression(), !45)
  br i1 %1, label %4, label %5, !dbg !45

4:                                                ; preds = %2
    #dbg_value(i32 2, !40, !DIExpression(), !45)
  br label %5, !dbg !45

5:                                                ; preds = %4, %2
  %6 = phi i32 [ 1, %2 ], [ 2, %4 ]
    #dbg_value(i32 %6, !40, !DIExpression(), !47)
    #dbg_label(!44, !45)
  ret i32 %6, !dbg !45
}

!llvm.dbg.cu = !{!11}
!llvm.module.flags = !{!35, !36}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "cells", scope: !2, file: !3, line: 1, type: !4, isLocal: false, isDefinition: true)
!2 = !DINamespace(name: "space", scope: null)
!3 = !DIFile(filename: "a.cpp", directory: "/src")
!4 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 192, elements: !8)
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "number", scope: !2, file: !3, line: 1, baseType: !6)
!6 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !7)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !{!9, !10}
!9 = !DISubrange(count: 2)
!10 = !DISubrange(count: 3)
!11 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !3, producer: "test", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !12, retainedTypes: !17, globals: !32, imports: !33, splitDebugInlining: false)
!12 = !{!13}
!13 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Sign", scope: !2, file: !3, line: 1, baseType: !7, size: 32, elements: !14)
!14 = !{!15, !16}
!15 = !DIEnumerator(name: "Minus", value: -1)
!16 = !DIEnumerator(name: "Plus", value: 1)
!17 = !{!18}
!18 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "List", scope: !2, file: !3, line: 1, size: 128, elements: !19)
!19 = !{!20, !22, !23, !25}
!20 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !18, file: !3, line: 1, baseType: !21, size: 64)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !18, size: 64)
!22 = !DIDerivedType(tag: DW_TAG_member, name: "sign", scope: !18, file: !3, line: 1, baseType: !13, size: 2, offset: 65, flags: DIFlagBitField, extraData: i64 64)
!23 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !18, baseType: !24, flags: DIFlagPublic)
!24 = !DICompositeType(tag: DW_TAG_structure_type, name: "Base", scope: !2, file: !3, line: 1, flags: DIFlagFwdDecl)
!25 = !DISubprogram(name: "pick", linkageName: "_Z4pick", scope: !18, file: !3, line: 1, type: !26, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!26 = !DISubroutineType(types: !27)
!27 = !{!7, !21, !28}
!28 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !29, size: 64)
!29 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, size: 128, flags: DIFlagVector, elements: !30)
!30 = !{!31}
!31 = !DISubrange(count: 4)
!32 = !{!0}
!33 = !{!34}
!34 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !11, entity: !2, file: !3, line: 2)
!35 = !{i32 7, !"Dwarf Version", i32 5}
!36 = !{i32 2, !"Debug Info Version", i32 3}
!37 = distinct !DISubprogram(name: "pick", linkageName: "_Z4pick", scope: !18, file: !3, line: 1, type: !26, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !11, declaration: !25, retainedNodes: !38)
!38 = !{!39, !40, !44}
!39 = !DILocalVariable(name: "this", arg: 1, scope: !37, file: !3, line: 1, type: !21)
!40 = !DILocalVariable(name: "x", scope: !41, file: !3, line: 1, type: !7)
!41 = !DILexicalBlockFile(scope: !43, file: !42, discriminator: 0)
!42 = !DIFile(filename: "a.h", directory: "/src")
!43 = distinct !DILexicalBlock(scope: !37, file: !3, line: 1, column: 3)
!44 = !DILabel(scope: !37, name: "end", file: !3, line: 1)
!45 = !DILocation(line: 4, column: 5, scope: !41)
!46 = distinct !DIAssignID()
!47 = !DILocation(line: 0, scope: !41)

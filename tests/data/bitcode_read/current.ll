; A little of everything that LLVM 22 writes.
source_filename = "current.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, [2 x ptr] }
%hidden = type opaque

$group = comdat largest

@text = private unnamed_addr constant [4 x i8] c"a\FFc\00", section "words", align 2
@numbers = global { [2 x i16], i200, x86_fp80, fp128, <2 x float> } { [2 x i16] [i16 1, i16 -2], i200 -1267650600228229401496703205376, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, <2 x float> <float 1.0, float poison> }, comdat($group)
@linked = thread_local(initialexec) global %pair { i32 7, [2 x ptr] [ptr getelementptr inbounds inrange(-1, 2) (i8, ptr @text, i64 1), ptr blockaddress(@jump, %far)] }, !dbg !6
@distance = global i64 sub (i64 ptrtoint (ptr no_cfi @jump to i64), i64 ptrtoint (ptr dso_local_equivalent @sum to i64)), partition "other", no_sanitize_address
@signed = global ptr ptrauth (ptr @text, i32 2, i64 5), code_model "large"
@outside = external addrspace(1) global %hidden #1
@second = hidden alias i8, ptr @text
@chosen = ifunc void (), ptr @before

define ptr @before() {
  ret ptr blockaddress(@jump, %near)
}

define void @jump(ptr %to, i8 %case) prefix i32 1 prologue i8 2 {
entry:
  switch i8 %case, label %near [ i8 1, label %far ]
near:
  indirectbr ptr %to, [label %near, label %far]
far:
  callbr void asm sideeffect "jmp ${0:l}", "!i"() to label %done [label %near]
done:
  ret void
}

define range(i32 0, 100) i32 @sum(ptr noundef byval(%pair) align 8 %pair, ptr initializes((0, 4)) captures(none) %out, i32 %count) #0 !dbg !9 {
entry:
  %slot = alloca i32, align 4, !DIAssignID !16
    #dbg_assign(i32 poison, !12, !DIExpression(), !16, ptr %slot, !DIExpression(), !13)
    #dbg_declare(ptr %pair, !12, !DIExpression(), !13)
  br label %loop, !dbg !13
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(i32 %next, !12, !DIExpression(), !13)
    #dbg_value(!DIArgList(i32 %index, i32 1), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !13)
    #dbg_label(!14, !13)
  %field = getelementptr inbounds nuw %pair, ptr %pair, i64 0, i32 1, i32 %index, !dbg !13
  %a.name.that.is.longer.than.sixteen = load volatile i32, ptr %field, align 4, !range !15, !noundef !{}, !dbg !17
  store atomic i32 %index, ptr %out syncscope("agent") release, align 4, !own !15
  %next = add nsw i32 %index, 1
  %"caf\C3\A9" = icmp samesign ult i32 %next, %count
  br i1 %"caf\C3\A9", label %loop, label %exit, !llvm.loop !18
exit:
  %seven-bits = zext nneg i32 %next to i64
  ret i32 %next
}

define <2 x float> @rest(ptr %p, <2 x float> %v, target("spirv.Image", i8, 1) %image, ...) gc "shadow-stack" personality ptr @before {
  %old = cmpxchg weak ptr %p, i8 0, i8 1 acq_rel monotonic, align 1
  %swapped = extractvalue { i8, i1 } %old, 1
  %again = insertvalue { i8, i1 } %old, i1 true, 1
  %max = atomicrmw umax ptr %p, i16 3 seq_cst, align 2
  fence syncscope("singlethread") acquire
  %next = va_arg ptr %p, float
  %minus = fneg nnan float %next
  %with = insertelement <2 x float> %v, float %minus, i8 1
  %lane = extractelement <2 x float> %with, i64 0
  %turned = shufflevector <2 x float> %with, <2 x float> %v, <2 x i32> <i32 1, i32 poison>
  %kept = freeze <2 x float> %turned
  %result = select fast i1 %swapped, <2 x float> %kept, <2 x float> %v
  %root = tail call afn float (i32, ...) @variadic(i32 1, float %lane) [ "deopt"(i8 1), "tag"(metadata !"text") ]
  invoke fastcc void @chosen() to label %fine unwind label %pad
fine:
  ret <2 x float> %result
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @text filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @before {
  invoke void @chosen() to label %dead unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [i32 64]
  catchret from %catch to label %dead
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
dead:
  unreachable
}

declare float @variadic(i32, ...)

attributes #0 = { nounwind memory(argmem: readwrite) uwtable "frame-pointer"="all" "bare" }
attributes #1 = { "key"="value" }

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug, enums: !{!3}, globals: !{!6})
!2 = !DIFile(filename: "current.c", directory: "/", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!3 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "kind", size: 32, elements: !{!4})
!4 = !DIEnumerator(name: "least", value: -170141183460469231731687303715884105728)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DIGlobalVariableExpression(var: !7, expr: !DIExpression())
!7 = distinct !DIGlobalVariable(name: "linked", scope: !1, file: !2, line: 1, type: !8, isLocal: false, isDefinition: true)
!8 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 192, elements: !{!10})
!9 = distinct !DISubprogram(name: "sum", scope: !2, file: !2, line: 2, type: !11, spFlags: DISPFlagDefinition, unit: !1, keyInstructions: true)
!10 = !DIDerivedType(tag: DW_TAG_member, name: "first", scope: !8, baseType: !5, size: 32)
!11 = !DISubroutineType(types: !{!5, null})
!12 = !DILocalVariable(name: "total", scope: !9, file: !2, line: 3, type: !5)
!13 = !DILocation(line: 3, column: 5, scope: !9)
!14 = !DILabel(scope: !9, name: "loop", file: !2, line: 4)
!15 = !{i32 0, i32 9}
!16 = distinct !DIAssignID()
!17 = !DILocation(line: 4, column: 1, scope: !9, atomGroup: 1, atomRank: 2)
!18 = distinct !{!18, !13}

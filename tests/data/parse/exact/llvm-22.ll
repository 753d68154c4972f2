; What is new in LLVM 22, and some of its rarer instructions.
source_filename = "llvm-22.ll"

%pair = type { i32, ptr }

@table = constant [2 x ptr] [ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %0)]
@address = global i64 ptrtoaddr (ptr @table to i64)
@signed = global ptr ptrauth (ptr @table, i32 1, i64 2, ptr @address, ptr @table)
@inner = thread_local(initialexec) global ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @table, i64 8), code_model "large", no_sanitize_address

@other = alias i8, getelementptr (i8, ptr @table, i64 1)

; Function Attrs: nocreateundeforpoison sanitize_alloc_token memory(read, target_mem0: write, target_mem1: none)
define i64 @fresh(ptr %p, ptr dead_on_return captures(address, ret: provenance) initializes((0, 4), (8, 12)) %f, <vscale x 2 x ptr> %v) #0 !dbg !3 {
    #dbg_declare_value(ptr %p, !6, !DIExpression(), !8)
    #dbg_value(!DIArgList(ptr %p, i64 %a), !9, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !8)
  %a = ptrtoaddr ptr %p to i64, !dbg !8
  %all = ptrtoaddr <vscale x 2 x ptr> %v to <vscale x 2 x i64>
  %r = call range(i8 -1, 2) i8 %f(float nofpclass(nan ninf) 1.000000e+00) [ "tag"(i64 %a) ], !callee_type !10
  %old = atomicrmw volatile fminimum ptr %p, float 5.000000e-01 syncscope("agent") acq_rel, align 4
  %pair = cmpxchg weak ptr %p, i64 %a, i64 0 seq_cst acquire, align 8
  %field = getelementptr nusw nuw %pair, ptr %p, i64 1, i32 1
  %n = call i32 asm sideeffect "nop", "=r,0,~{memory}"(i32 1)
  ret i64 %a
}

define void @jump(ptr %to) personality ptr @jump {
entry:
  indirectbr ptr %to, [label %left, label %0]

left:                                             ; preds = %entry
  invoke void @jump(ptr null)
          to label %0 unwind label %dispatch

0:                                                ; preds = %handler, %left, %entry
  ret void

dispatch:                                         ; preds = %left
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %pad = catchpad within %switch [ptr null, i32 64]
  catchret from %pad to label %0

cleanup:                                          ; preds = %dispatch
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
}

declare amdgpu_gfx_whole_wave void @wave(i1)

declare cheriot_compartmentcallcc void @call()

declare cheriot_compartmentcalleecc void @callee()

declare cheriot_librarycallcc void @library()

declare riscv_vls_cc(256) void @vls(target("riscv.vector.tuple", <vscale x 8 x i8>, 2))

attributes #0 = { nocreateundeforpoison sanitize_alloc_token memory(read, target_mem0: write, target_mem1: none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C_plus_plus, sourceLanguageVersion: 202002, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.cpp", directory: "/", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "fresh", scope: null, file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "p", scope: !3, type: !7)
!7 = !DIBasicType(name: "_BitInt(17)", size: 32, dataSize: 17, encoding: DW_ATE_signed)
!8 = !DILocation(line: 1, column: 2, scope: !3, atomGroup: 3, atomRank: 1)
!9 = !DILocalVariable(name: "q", scope: !3, type: !7)
!10 = !{!11}
!11 = !{i64 0, !"_ZTSFafE.generalized"}

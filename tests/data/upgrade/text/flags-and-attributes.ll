; Attributes, lifetime markers, alias metadata, sections and module flags.
target triple = "aarch64-unknown-linux"
@g = global i32 0, section "__DATA, __objc_catlist, regular, no_dead_strip"
@h = global i32 0, section "__DATA, __const, regular"
@llvm.used = appending global [1 x ptr] [ptr @g], section "llvm.metadata"
@v = global i32 0 #5
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p5(i64, ptr addrspace(5))
declare void @d() "no-frame-pointer-elim"="false" "no-frame-pointer-elim-non-leaf" "null-pointer-is-valid"="false" "implicit-section-name"="x" "amdgpu-unsafe-fp-atomics"="true" "nooutline" "uniform-work-group-size"="false" "denormal-fp-math"="ieee"
define void @f(ptr %p, i1 %c) "no-frame-pointer-elim"="true" "frame-pointer"="none" "null-pointer-is-valid"="true" "branch-target-enforcement"="false" "sign-return-address"="none" "guarded-control-stack"="true" "branch-protection-pauth-lr" {
  %a = alloca [4 x i8]
  %g = getelementptr [4 x i8], ptr %a, i32 0, i32 0
  %h = getelementptr [4 x i8], ptr %a, i32 0, i32 1
  %s = addrspacecast ptr %a to ptr addrspace(5)
  %sel = select i1 %c, ptr %a, ptr %a
  tail call void @llvm.lifetime.start.p0(i64 4, ptr nonnull %g) nounwind, !foo !{}
  call void @llvm.lifetime.start.p0(i64 4, ptr %h)
  call void @llvm.lifetime.start.p0(i64 4, ptr %sel)
  call void @llvm.lifetime.start.p0(i64 4, ptr poison)
  call void @llvm.lifetime.end.p5(i64 4, ptr addrspace(5) %s)
  call void @d() strictfp "no-frame-pointer-elim"="true"
  %x = load i32, ptr %p, !tbaa !{!"int", !{!"root"}, i64 1}
  %y = load i32, ptr %p, !tbaa !{!"int", !{!"root"}}
  br label %b, !llvm.loop !10
b:
  ret void
}
define void @plain() { ret void }
define void @own() "sign-return-address"="all" "branch-target-enforcement"="true" "nooutline" "uniform-work-group-size"="true" { ret void }
attributes #5 = { "no-frame-pointer-elim"="true" }
!10 = distinct !{!10, !{!"llvm.vectorizer.unroll", i32 2}, !{!"llvm.vectorizer.width", i32 2}, !{!"llvm.loop.distribute.enable", i1 true}}
!llvm.module.flags = !{!0, !1, !2, !3, !4, !5,!6,!7,!8,!9,!11,!12,!13}
!0 = !{i32 1, !"branch-target-enforcement", i32 1}
!1 = !{i32 1, !"sign-return-address", i32 1}
!2 = !{i32 1, !"sign-return-address-all", i32 0}
!3 = !{i32 1, !"sign-return-address-with-bkey", i32 1}
!4 = !{i32 1, !"guarded-control-stack", i32 1}
!5 = !{i32 8, !"branch-protection-pauth-lr", i32 1}
!6 = !{i32 7, !"PIC Level", i32 1}
!7 = !{i32 1, !"PIE Level", i32 1}
!8 = !{i32 1, !"amdgpu_code_object_version", i32 400}
!9 = !{i32 1, !"Objective-C Image Info Version", i32 0}
!11 = !{i32 1, !"Objective-C Image Info Section", !"__DATA, a, b"}
!12 = !{i32 4, !"Objective-C Garbage Collection", i32 83953408}
!13 = !{i32 1, !"behavior", i32 0}

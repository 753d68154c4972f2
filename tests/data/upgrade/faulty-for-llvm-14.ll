; What verifiers once allowed. LLVM 22 drops it from bitcode, and refuses it in text.
declare signext float @f(i32 nonnull, i8* zeroext, ...)
declare i8* @get()

define noundef void @g(i1 %c, i8* %p, i32 align 4 %n) {
  %x = call signext float (i32, i8*, ...) @f(i32 nonnull %n, i8* nonnull zeroext %p, i32 noalias 1, i8* nonnull %p)
  %y = call i8* @get() [ "clang.arc.attachedcall"() ], !prof !1
  %z = select i1 %c, i32 1, i32 2, !prof !1
  br i1 %c, label %next, label %next, !prof !0
next:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2, i32 3}
!1 = !{!"branch_weights", i32 1, i32 2}

; ModuleID = '<stdin>'
source_filename = "typed.c"
target triple = "aarch64-unknown-linux-gnu"

%list = type { i32, ptr, ptr }

@a = extern_weak global i32
@b = global %list { i32 1, ptr @b, ptr null }
@bytes = global ptr getelementptr inbounds (%list, ptr @b, i64 0, i32 1)

; Function Attrs: memory(argmem: write)
define i64 @expressions(i8 %case, ptr captures(none) %out) #0 {
entry:
  %constexpr = mul i64 ptrtoint (ptr @a to i64), ptrtoint (ptr @a to i64)
  %constexpr11 = add i64 %constexpr, 1
  %constexpr1 = icmp eq ptr @a, null
  %constexpr2 = select i1 %constexpr1, i64 1, i64 2
  store i64 %constexpr2, ptr %out, align 4
  %constexpr3 = lshr exact i64 ptrtoint (ptr @a to i64), 2
  %constexpr.ins = insertelement <2 x i64> poison, i64 2, i32 0
  %constexpr.ins4 = insertelement <2 x i64> %constexpr.ins, i64 %constexpr3, i32 1
  %constexpr.ins5 = insertvalue { i64, <2 x i64> } poison, i64 1, 0
  %constexpr.ins6 = insertvalue { i64, <2 x i64> } %constexpr.ins5, <2 x i64> %constexpr.ins4, 1
  call void @take({ i64, <2 x i64> } %constexpr.ins6)
  switch i8 %case, label %other [
    i8 1, label %phi.constexpr
    i8 2, label %phi.constexpr
  ]

other:                                            ; preds = %entry
  br label %phi.constexpr9

phi.constexpr:                                    ; preds = %entry, %entry
  %constexpr7 = udiv i64 1, ptrtoint (ptr @a to i64)
  %constexpr8 = zext i8 ptrtoint (ptr @a to i8) to i64
  br label %join

phi.constexpr9:                                   ; preds = %other
  %constexpr10 = shl i64 ptrtoint (ptr @a to i64), 3
  br label %join

join:                                             ; preds = %phi.constexpr9, %phi.constexpr
  %first = phi i64 [ %constexpr11, %phi.constexpr9 ], [ %constexpr7, %phi.constexpr ]
  %second = phi i64 [ %constexpr8, %phi.constexpr ], [ %constexpr10, %phi.constexpr9 ]
  ret i64 %first
}

define void @pointees(ptr %p, ptr sret(%list) %result) {
entry:
  %old = call i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i16) %p)
  %failed = call i32 @llvm.aarch64.stxr.p0(i64 %old, ptr elementtype(i16) %p)
  call void asm "str wzr, $0", "=*m"(ptr elementtype(i16) %p)
  %bytes = bitcast ptr %p to ptr
  call void @llvm.memset.p0.i64(ptr %bytes, i8 0, i64 2, i1 false)
  callbr void asm sideeffect "cbz $0, ${1:l}", "r,!i,~{cc}"(i32 %failed)
          to label %on [label %taken]

on:                                               ; preds = %entry
  ret void

taken:                                            ; preds = %entry
  ret void
}

declare void @take({ i64, <2 x i64> })

; Function Attrs: nofree nounwind willreturn
declare i64 @llvm.aarch64.ldxr.p0(ptr) #1

; Function Attrs: nofree nounwind willreturn
declare i32 @llvm.aarch64.stxr.p0(i64, ptr) #1

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #2

attributes #0 = { memory(argmem: write) }
attributes #1 = { nofree nounwind willreturn }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: write) }

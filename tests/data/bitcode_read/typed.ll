; For LLVM 14: typed pointers, and constant expressions that have since gone.
source_filename = "typed.c"
target triple = "aarch64-unknown-linux-gnu"

%list = type { i32, %list*, void (%list*)* }

@a = extern_weak global i32
@b = global %list { i32 1, %list* @b, void (%list*)* null }
@bytes = global i8* bitcast (%list** getelementptr (%list, %list* @b, i64 0, i32 1) to i8*)

define i64 @expressions(i8 %case, i64* nocapture %out) argmemonly writeonly {
entry:
  %constexpr = add i64 mul (i64 ptrtoint (i32* @a to i64), i64 ptrtoint (i32* @a to i64)), 1
  store i64 select (i1 icmp eq (i32* @a, i32* null), i64 1, i64 2), i64* %out
  call void @take({ i64, <2 x i64> } { i64 1, <2 x i64> <i64 2, i64 lshr exact (i64 ptrtoint (i32* @a to i64), i64 2)> })
  switch i8 %case, label %other [ i8 1, label %join
                                  i8 2, label %join ]
other:
  br label %join
join:
  %first = phi i64 [ %constexpr, %other ], [ udiv (i64 1, i64 ptrtoint (i32* @a to i64)), %entry ], [ udiv (i64 1, i64 ptrtoint (i32* @a to i64)), %entry ]
  %second = phi i64 [ zext (i8 ptrtoint (i32* @a to i8) to i64), %entry ], [ zext (i8 ptrtoint (i32* @a to i8) to i64), %entry ], [ shl (i64 ptrtoint (i32* @a to i64), i64 3), %other ]
  ret i64 %first
}

define void @pointees(i16* %p, %list* sret(%list) %result) {
entry:
  %old = call i64 @llvm.aarch64.ldxr.p0i16(i16* %p)
  %failed = call i32 @llvm.aarch64.stxr.p0i16(i64 %old, i16* %p)
  call void asm "str wzr, $0", "=*m"(i16* elementtype(i16) %p)
  %bytes = bitcast i16* %p to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 2, i1 false)
  callbr void asm sideeffect "cbz $0, ${1:l}", "r,i,~{cc}"(i32 %failed, i8* blockaddress(@pointees, %taken)) to label %on [label %taken]
on:
  ret void
taken:
  ret void
}

declare void @take({ i64, <2 x i64> })
declare i64 @llvm.aarch64.ldxr.p0i16(i16*)
declare i32 @llvm.aarch64.stxr.p0i16(i64, i16*)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)

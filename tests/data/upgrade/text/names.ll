; Declarations that want each other's names, or merge; structs as results and as overloads; names of new values.
%0 = type { i8 }
%1 = type { i16 }
%pair = type { i32, i1 }

declare i64 @llvm.bswap.i32(i64)
declare fastcc i32 @llvm.bswap.i64(i32) section "lost"
declare float @llvm.sqrt.f32(float) cold section "kept"
declare float @llvm.sqrt(float)
declare void @llvm.fabs.f32(i8) cold
declare float @llvm.fabs(float)
declare i1 @llvm.is.constant.a(%0)
declare i1 @llvm.is.constant.b(%1)
declare %pair @llvm.sadd.with.overflow.i32(i32, i32)
declare void @llvm.no.such.thing(i32) cold
declare i32 @llvm.nvvm.abs.i(i32)

define %pair @f(i32 %a, i64 %b, float %c) {
entry:
  %wide = call i64 @llvm.bswap.i32(i64 %b)
  %root = call float @llvm.sqrt(float %c)
  %size = call float @llvm.fabs(float %root)
  %x = call i1 @llvm.is.constant.a(%0 zeroinitializer)
  %y = call i1 @llvm.is.constant.b(%1 zeroinitializer)
  call void @llvm.no.such.thing(i32 1)
  br label %loop
loop:
  %carried = phi i32 [ %a, %entry ], [ %second, %loop ]
  %first = call i32 @llvm.nvvm.abs.i(i32 %carried)
  %second = call i32 @llvm.nvvm.abs.i(i32 %first)
  %folded = call i32 @llvm.nvvm.abs.i(i32 -7)
  %third = call i64 @llvm.nvvm.abs.ll(i64 %b)
  %fourth = call i64 @llvm.nvvm.abs.ll(i64 %third)
  br i1 %x, label %loop, label %done
done:
  %sum = tail call %pair @llvm.sadd.with.overflow.i32(i32 noundef %second, i32 %folded) cold
  ret %pair %sum
}

declare i64 @llvm.nvvm.abs.ll(i64)

; Calls without declarations: one name for several overloads, and older forms.
declare i32 @llvm.abs.i64(i32, i1)
declare i64 @llvm.smax.i64(i64, i64)

define i32 @f(i32 %a, i64 %b, ptr %p, <4 x i8> %v) {
  %slot = alloca i8
  call void @llvm.lifetime.start(i64 1, ptr %slot)
  %1 = tail call i32 @llvm.umax(i32 %a, i32 1)
  %2 = call i64 @llvm.umax(i64 %b, i64 1)
  %3 = call i64 @llvm.smax(i64 %b, i64 1)
  %4 = tail call i32 @llvm.ctpop(i32 noundef %a)
  %5 = call i32 @llvm.ctlz.i32(i32 %4)
  %6 = call i32 @llvm.abs.i64(i32 %5, i1 false)
  %7 = call <4 x i8> @llvm.experimental.vector.reverse.v4i8(<4 x i8> %v)
  %8 = call <4 x i8> @llvm.vector.splice.v4i8(<4 x i8> %v, <4 x i8> %7, i32 1)
  %9 = call <4 x i8> @llvm.vector.splice.v4i8(<4 x i8> %8, <4 x i8> %v, i32 -1)
  call void @llvm.memset(ptr %p, i8 0, i32 4, i1 false)
  ret i32 %6
}

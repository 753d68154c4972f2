; Reference counting from before it had intrinsics.
define ptr @f(ptr %object, ptr %place) {
  call void asm sideeffect "mov\09fp, fp\09\09# marker for objc_retainAutoreleaseReturnValue", ""()
  %held = tail call ptr @objc_retain(ptr nonnull %object) nounwind
  call void @objc_storeStrong(ptr %place, ptr %held)
  %odd = call i32 @objc_release(ptr %object)
  %locked = notail call i32 @objc_sync_enter(ptr %held)
  call void (...) @clang.arc.use(ptr %held, i32 %locked)
  ret ptr %held
}

declare void @objc_storeStrong(ptr, ptr)
declare ptr @objc_retain(ptr)
declare i32 @objc_release(ptr)
declare i32 @objc_sync_enter(ptr)
declare ptr @objc_autorelease(ptr)
declare void @clang.arc.use(...)

!clang.arc.retainAutoreleasedReturnValueMarker = !{!0}
!0 = !{!"mov\09fp, fp\09\09# marker for objc_retainAutoreleaseReturnValue"}

; Globals of each kind that internalize and globaldce treat differently.
$pair = comdat any
$alone = comdat any
$kept = comdat any

@used = global i8 0
@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"
@exported = dllexport global i8 0, comdat($kept)
@with_exported = linkonce_odr global i8 0, comdat($kept)
@guard = linkonce_odr global i8 0, comdat($pair)
@alone = linkonce_odr hidden global ptr getelementptr (i8, ptr @alias, i64 1), comdat
@target = global i16 0
@only_in_metadata = global i8 0
@alias = alias i16, ptr @target
@unused_alias = alias i16, ptr @target

declare void @unused()

define linkonce_odr void @pair() comdat {
  ret void
}

define void @ping() {
  call void @pong()
  ret void
}

define void @pong() {
  call void @ping()
  ret void
}

define ptr @main() {
  call void @pair()
  ret ptr @alone
}

!list = !{!0}
!0 = !{ptr @only_in_metadata}

; Annotations that are now attributes, and some that stay.
@t = addrspace(1) global i64 0
define void @k(ptr byval(i32) %a, ptr byval(i32) %b, {i32} %c) { ret void }
define {i32} @j({i32} %c) { ret {i32} %c }
define void @z() { ret void }
!nvvm.annotations = !{!0,!1,!2,!3,!4,!5,!0,!6,!7, !8,!4}
!0 = !{ptr @k, !"kernel", i32 1, !"maxntidy", i32 4, !"foo", i32 3}
!1 = !{ptr @k, !"maxntidx", i32 8, !"reqntidz", i32 2, !"cluster_dim_x", i32 3, !"minctasm", i32 2, !"maxnreg", i32 9, !"cluster_max_blocks", i32 5}
!2 = !{ptr @j, !"align", i32 8, !"align", i32 65552, !"maxclusterrank", i32 3}
!3 = !{ptr @k, !"grid_constant", !{i32 1, i32 2}}
!4 = !{ptr addrspace(1) @t, !"texture", i32 1}
!5 = !{ptr @z, !"kernel", i32 0}
!6 = !{null, !"align", i32 8}
!7 = !{null, !"align", i32 8, !"align", i32 65544}
!8 = !{ptr @z}

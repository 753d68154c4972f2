; Must be rejected by the verifier: one edge from %entry, two phi entries.
define i8 @f() {
entry:
  br label %join
join:
  %r = phi i8 [ 1, %entry ], [ 1, %entry ]
  ret i8 %r
}

; A phi has an entry for each edge, also where several come from one block.
define i8 @vowel(i128 %c, i1 %again) {
entry:
  switch i128 %c, label %join [
    i128 97, label %join
    i128 18446744073709551616, label %join
    i128 -1, label %other
  ]

other:                                            ; preds = %entry
  br i1 %again, label %join, label %join

join:                                             ; preds = %other, %other, %entry, %entry, %entry
  %r = phi i8 [ 1, %entry ], [ 1, %entry ], [ 0, %other ], [ 1, %entry ], [ 0, %other ]
  ret i8 %r
}

; Names and strings are bytes: not always UTF-8, and not always like identifiers.
source_filename = "caf\C3\A9\FF.c"

module asm "a\09\22b\22 \\"

%"a b" = type { i8 }
%"\FF" = type <{ %"a b" }>

$"c d" = comdat largest

@"c d" = global %"\FF" zeroinitializer, section "\80\01", comdat
@"7" = global ptr @0
@0 = global ptr @"7"
@"\01?x@@3HA" = global [3 x i8] c"\FF\22\\", !a\20b !0
@-a.b_ = global i8 0

define i8 @"\E2\82"(i8 %"x y", i8 %0, i8 %"0") {
"1":
  %"a$b" = add i8 %"x y", %0
  %a.name.of.more.than.twenty-four.bytes = add i8 %"a$b", %"0"
  br label %"quoted: label"

"quoted: label":                                  ; preds = %"1"
  br label %addrspace

addrspace:                                        ; preds = %"quoted: label"
  br label %uselistorder

uselistorder:                                     ; preds = %addrspace
  ret i8 %a.name.of.more.than.twenty-four.bytes
}

!\30n\FF = !{!0}

!0 = !{!"\00\FE", !""}

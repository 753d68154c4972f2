"""The generated inputs of perf/compare."""


def initialisers(count):
    """The unit of src/initialisers.rs, in C++."""
    special = ["Owner v{0}{{make()}};", "[[gnu::init_priority({1})]] Plain v{0}{{make()}};", "inline int v{0} = make();",
               "thread_local int v{0} = make();"]
    forms = special + ["int v{0} = make();"] * 4
    variables = (forms[index % 8].format(index, 101 + index % 100) for index in range(count))
    return "\n".join(["int make();", "struct Owner { int value; ~Owner(); };", "struct Plain { int value; };", *variables])


# Blocks out of order, and calls of four kinds of intrinsic that the pass lowers.
FUNCTION = """
define spir_func i32 @f{index}(ptr addrspace(1) %out, i32 %n, {extra} %extra) {{
entry:
  %slot = alloca [16 x i32]
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i32(ptr %slot, i8 0, i32 %n, i1 false)
  br label %head
exit:
  %before = call spir_func i32 @f{callee}(ptr addrspace(1) %out, i32 %sum, {extra} %extra)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %before
latch:
  %mixed = phi i32 [ %value, %body ], [ %turned, %odd ]
  %total = add i32 %sum, %mixed
  store i32 %total, ptr addrspace(1) %at
  %next = add i32 %i, 1
  br label %head
odd:
  %swapped = call i32 @llvm.bswap.i32(i32 %value)
  %turned = call i32 @llvm.fshl.i32(i32 %swapped, i32 %sum, i32 %i)
  br label %latch
body:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %loaded = load i32, ptr addrspace(1) %at
  %value = xor i32 %loaded, {index}
  %low = trunc i32 %value to i1
  br i1 %low, label %odd, label %latch
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %exit
}}
"""


def spirv(count, aggregates):
    """A module for SPIR-V. With `aggregates`, one function in four takes a struct."""
    def function(index):
        extra = "{ i32, float }" if aggregates and index % 4 == 0 else "float"
        return FUNCTION.format(index=index, callee=(index + 4) % count, extra=extra)

    return 'target triple = "spirv64-unknown-unknown"\n' + "".join(map(function, range(count)))

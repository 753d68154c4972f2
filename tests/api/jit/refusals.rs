//! What the JIT cannot run is refused by name.

use irena::jit::{Error, Jit};

use super::{jit_of, module};

/// `@f` has these instructions, and is reached only through `@entry`.
#[track_caller]
fn refuses(construct: &str, globals: &str, body: &str) {
    let (mut jit, _) = jit_of(&format!(
        "{globals}
         declare void @abort()
         define void @f(ptr %p, i32 %n) personality ptr @abort {{\n{body}\n ret void\n}}
         define void @entry() {{\n call void @f(ptr null, i32 0)\n ret void\n}}"
    ));
    for _again in 0..2 {
        let message = jit.function("entry").unwrap_err().to_string();
        assert!(message.starts_with(&format!("@f: the JIT does not support {construct}")), "{message}");
    }
}

#[test]
fn instructions_and_types() {
    refuses(
        "exceptions",
        "",
        "invoke void @abort() to label %a unwind label %b\nb: landingpad i8 cleanup\nunreachable\na:",
    );
    refuses("inline assembly, in `call void asm", "", "call void asm \"nop\", \"\"()");
    refuses("dynamic allocas", "", "%a = alloca i8, i32 %n\nstore ptr %a, ptr %p");
    refuses("dynamic allocas", "", "br label %next\nnext: alloca i8");
    refuses("frames of more than", "", "%a = alloca [9999999999 x i8]\nstore ptr %a, ptr %p");
    refuses("atomic operations that are not aligned", "", "load atomic i64, ptr %p seq_cst, align 4");
    refuses("values of more than", "", "load [9999999999 x {}], ptr %p");
    for ty in ["x86_fp80", "half", "fp128", "i129", "ptr addrspace(1)", "<vscale x 2 x i8>"] {
        refuses(&format!("values of type `{ty}`"), "", &format!("load {ty}, ptr %p"));
        refuses(&format!("values of type `{ty}`"), "", &format!("store {ty} zeroinitializer, ptr %p"));
    }
}

#[test]
fn calls_and_globals() {
    refuses("calls to `returns_twice`", "declare i32 @setjmp(ptr) returns_twice", "call i32 @setjmp(ptr %p)");
    refuses("`musttail`", "", "musttail call void @f(ptr %p, i32 %n)");
    refuses("operand bundles", "", "call void @abort() [ \"deopt\"() ]");
    refuses("the calling convention `win64cc`", "", "call win64cc void %p()");
    refuses("the attribute `nest`", "", "call void %p(ptr nest %p)");
    refuses("the intrinsic `llvm.x86.rdtsc`", "", "call i64 @llvm.x86.rdtsc()");
    refuses("calls through a pointer or to the host", "", "call void %p(<8 x float> zeroinitializer)");
    refuses("the address of @wide", "define void @wide(<8 x float>) { ret void }", "store ptr @wide, ptr %p");
    refuses("thread-local variables (@t)", "@t = thread_local global i8 0", "load i8, ptr @t");
    refuses("ifuncs (@i)", "@i = ifunc void (), ptr @r\ndefine ptr @r() { ret ptr null }", "call void @i()");
}

#[test]
fn whole_modules() {
    let mut jit = Jit::new().unwrap();
    for (text, construct) in [
        ("target triple = \"aarch64-unknown-linux-gnu\"", "the foreign triple `aarch64-unknown-linux-gnu`"),
        ("target triple = \"x86_64-pc-windows-msvc\"", "the foreign triple `x86_64-pc-windows-msvc`"),
        ("target datalayout = \"E\"", "the foreign data layout `E`"),
        ("module asm \"nop\"", "module-level assembly"),
        ("@c = global ptr null, section \".init_array\"", "variables in the section `.init_array` (@c)"),
    ] {
        assert_eq!(
            jit.add(module(text)),
            Err(Error::Unsupported { place: "module `test`".into(), construct: construct.into() })
        );
    }
    let invalid = module("define i8 @f() {\n %a = add i8 %a, 1\n ret i8 %a\n}");
    assert!(matches!(jit.add(invalid), Err(Error::InvalidModule(_))));
    assert!(matches!(jit.add(module("@g = global [4611686018427387904 x i64] zeroinitializer")), Err(Error::Host(_))));
}

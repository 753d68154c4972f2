//! The JIT, with nothing but Rust.

#![allow(unsafe_code, reason = "the tests call the code that they compile")]

mod refusals;

use irena::jit::{Error, Jit, ModuleId, Options};

use crate::support::{IRENA, run};

fn module(text: &str) -> irena::Module {
    irena::read(text.as_bytes(), "test").unwrap()
}

fn jit_of(text: &str) -> (Jit, ModuleId) {
    let mut jit = Jit::new().unwrap();
    let id = jit.add(module(text)).unwrap();
    (jit, id)
}

/// Calls an `i64 (i64)`.
fn call(jit: &mut Jit, name: &str, argument: i64) -> i64 {
    // SAFETY: the tests name only sound functions of this type.
    unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(jit.function(name).unwrap())(argument) }
}

/// `i64 @NAME(i64)`, which passes its argument to `callee`.
fn forwarding(name: &str, callee: &str) -> String {
    format!(
        "declare i64 @{callee}(i64)\ndefine i64 @{name}(i64 %x) {{\n %y = call i64 @{callee}(i64 %x)\n ret i64 %y\n}}"
    )
}

fn adding(linkage: &str, name: &str, number: i64) -> String {
    format!("define {linkage} i64 @{name}(i64 %x) {{\n %y = add i64 %x, {number}\n ret i64 %y\n}}")
}

#[test]
fn a_missing_symbol_is_named_and_can_be_supplied() {
    extern "C" fn triple(number: i64) -> i64 {
        number * 3
    }
    let (mut jit, _) = jit_of(&forwarding("f", "triple"));
    assert_eq!(jit.function("f").unwrap_err().to_string(), "@f needs @triple, which is not defined");
    assert_eq!(jit.function("g").unwrap_err().to_string(), "no module exports @g");
    jit.define("triple", triple as *const u8);
    assert_eq!(call(&mut jit, "f", 5), 15);
}

#[test]
fn the_process_can_be_kept_out() {
    assert_eq!(call(&mut jit_of(&forwarding("f", "labs")).0, "f", -4), 4);
    let mut options = Options::default();
    options.process_symbols = false;
    let mut jit = Jit::with_options(options).unwrap();
    jit.add(module(&forwarding("f", "labs"))).unwrap();
    assert!(matches!(jit.function("f"), Err(Error::MissingSymbol { name, .. }) if name == "@labs"));
}

#[test]
fn only_what_is_reached_is_compiled() {
    let (mut jit, _) = jit_of(&format!("{}\n{}", adding("", "f", 1), forwarding("g", "nowhere")));
    assert_eq!(call(&mut jit, "f", 1), 2);
}

#[test]
fn modules_call_each_other_in_a_cycle() {
    let half = |name: &str, other: &str, answer: i64| {
        module(&format!(
            "declare i64 @{other}(i64)
             define i64 @{name}(i64 %n) {{
               switch i64 %n, label %more [ i64 0, label %done ]
             done:
               ret i64 {answer}
             more:
               %m = sub i64 %n, 1
               %r = call i64 @{other}(i64 %m)
               ret i64 %r
             }}"
        ))
    };
    let mut jit = Jit::new().unwrap();
    jit.add(half("even", "odd", 1)).unwrap();
    jit.add(half("odd", "even", 0)).unwrap();
    assert_eq!([call(&mut jit, "even", 10), call(&mut jit, "even", 7), call(&mut jit, "odd", 7)], [1, 0, 1]);
}

#[test]
fn weak_definitions_give_way_and_strong_ones_clash() {
    let (mut jit, _) = jit_of(&adding("weak", "f", 1));
    let strong = jit.add(module(&adding("", "f", 2))).unwrap();
    jit.add(module(&adding("linkonce_odr", "f", 3))).unwrap();
    jit.add(module(&adding("internal", "f", 4))).unwrap();
    assert_eq!(jit.add(module(&adding("", "f", 5))), Err(Error::DuplicateSymbol("@f".into())));
    assert_eq!(call(&mut jit, "f", 0), 2);
    jit.remove(strong);
    assert_eq!(call(&mut jit, "f", 0), 1);
    assert!(jit.add(module(&adding("", "f", 6))).is_err(), "the weak one is in use");
}

#[test]
fn removed_code_lives_while_other_code_needs_it() {
    let text = "@step = global i64 40\ndefine i64 @f(i64 %x) {\n %s = load i64, ptr @step\n %y = add i64 %x, %s\n ret i64 %y\n}";
    let (mut jit, first) = jit_of(text);
    assert_eq!(call(&mut jit, "f", 1), 41);
    jit.add(module(&forwarding("g", "f"))).unwrap();
    assert_eq!(call(&mut jit, "g", 2), 42);
    jit.remove(first);
    assert!(jit.function("f").is_err());
    jit.add(module(&text.replace("40", "7"))).unwrap();
    assert_eq!([call(&mut jit, "f", 2), call(&mut jit, "g", 2)], [9, 42]);
}

#[test]
#[should_panic = "added to another Jit"]
fn a_module_of_another_jit_is_not_mistaken() {
    let ((_, id), (mut other, _)) = (jit_of(""), jit_of(""));
    other.remove(id);
}

#[test]
fn globals_are_read_and_written_and_constructors_run_in_order() {
    let (mut jit, id) = jit_of(
        "@n = global i32 1
         @fixed = constant { i8, <3 x i4>, i24 } { i8 1, <3 x i4> <i4 2, i4 3, i4 4>, i24 -2 }
         @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
           [{ i32, ptr, ptr } { i32 9, ptr @flip, ptr null }, { i32, ptr, ptr } { i32 1, ptr @raise, ptr null }]
         define internal void @raise() {\n atomicrmw add ptr @n, i32 1 monotonic\n ret void\n}
         define internal void @flip() {\n atomicrmw xor ptr @n, i32 1 monotonic\n ret void\n}",
    );
    assert_eq!(jit.read_global("fixed").unwrap(), [1, 0, 0x32, 0x04, 0xfe, 0xff, 0xff, 0]);
    jit.write_global("n", &5_i32.to_le_bytes()).unwrap();
    // SAFETY: they only change `@n`.
    unsafe { jit.run_constructors(id) }.unwrap();
    assert_eq!(jit.read_global("n").unwrap(), 7_i32.to_le_bytes());
    assert_eq!(jit.write_global("n", &[0]).unwrap_err().to_string(), "@n has 4 bytes, not 1");
    assert_eq!(jit.write_global("fixed", &[0; 8]).unwrap_err().to_string(), "@fixed is constant");
    assert_eq!(jit.function("n").unwrap_err().to_string(), "@n is not a function");
}

#[test]
fn va_arg_and_masked_accesses_work() {
    let (mut jit, _) = jit_of(
        "define i64 @seventh(...) {
           %list = alloca [24 x i8], align 8
           call void @llvm.va_start(ptr %list)
           br label %next
         next:
           %done = phi i32 [ 1, %0 ], [ %more, %next ]
           %n = va_arg ptr %list, i64
           %more = add i32 %done, 1
           %last = icmp eq i32 %done, 7
           br i1 %last, label %end, label %next
         end:
           %d = va_arg ptr %list, double
           %whole = fptosi double %d to i64
           %sum = add i64 %n, %whole
           ret i64 %sum
         }
         define i64 @f(i64 %x) {
           %r = call i64 (...) @seventh(i64 1, i64 2, double 100.0, i64 3, i64 4, i64 5, i64 6, i64 %x)
           ret i64 %r
         }
         @pair = global [2 x i64] [i64 10, i64 20]
         define i64 @g(i64 %x) {
           %v = insertelement <2 x i64> zeroinitializer, i64 %x, i32 1
           call void @llvm.masked.store(<2 x i64> %v, ptr @pair, <2 x i1> <i1 0, i1 1>)
           %both = call <2 x i64> @llvm.masked.load(ptr @pair, <2 x i1> splat (i1 1), <2 x i64> poison)
           %one = call <2 x i64> @llvm.masked.gather(<2 x ptr> <ptr null, ptr @pair>, <2 x i1> <i1 0, i1 1>, <2 x i64> %both)
           %all = add <2 x i64> %both, %one
           %r = call i64 @llvm.vector.reduce.add(<2 x i64> %all)
           ret i64 %r
         }",
    );
    assert_eq!([call(&mut jit, "f", 7), call(&mut jit, "g", 7)], [107, 37]);
}

#[test]
fn run_passes_arguments_and_gives_the_status() {
    let echo = "declare i32 @puts(ptr)
                define i32 @main(i32 %count, ptr %args) {
                  %place = getelementptr ptr, ptr %args, i64 2
                  %second = load ptr, ptr %place
                  call i32 @puts(ptr %second)
                  ret i32 %count
                }";
    let ended = run(IRENA, &["run", "-", "--", "one", "-two"], echo);
    assert_eq!((ended.status.code(), &ended.stdout[..]), (Some(3), &b"-two\n"[..]));
    let refused = run(IRENA, &["run"], echo.replace("ret i32", "call void asm \"nop\", \"\"()\nret i32"));
    assert_eq!((refused.status.code(), &refused.stdout[..]), (Some(1), &b""[..]));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("@main: the JIT does not support inline assembly"));
}

#[test]
fn freeing_code_spares_its_neighbours_and_none_is_writable() {
    let mut jit = Jit::new().unwrap();
    let compile = |number| {
        let id = jit.add(module(&adding("", &format!("f{number}"), number))).unwrap();
        (id, jit.function(format!("f{number}")).unwrap().addr())
    };
    let compiled: Vec<_> = (0..200).map(compile).collect();
    compiled.iter().step_by(2).for_each(|&(id, _)| jit.remove(id));
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let rights_at = |address: usize| {
        maps.lines().find_map(|line| {
            let mut fields = line.split(['-', ' ']).map(|field| usize::from_str_radix(field, 16).ok());
            (fields.next()??..fields.next()??).contains(&address).then(|| line.split(' ').nth(1))?
        })
    };
    for number in (1..200).step_by(2) {
        assert_eq!(call(&mut jit, &format!("f{number}"), 1), number + 1);
        assert_eq!(rights_at(compiled[number as usize].1), Some("r-xp"));
    }
}

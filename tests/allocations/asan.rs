//! AddressSanitizer.

use std::fmt::Write;

use allocation_counter::measure;
use irena::passes::asan::{Options, instrument};

/// The allocations that instrumenting takes, and the checks that it adds. They are counted by thread, so one is used.
fn allocations(text: &str) -> (u64, usize) {
    let mut module = irena::text::parse(text, "m").unwrap_or_else(|error| panic!("{error}"));
    let mut options = Options::default();
    options.call_threshold = None;
    let mut checks = 0;
    let work = || measure(|| checks = instrument(&mut module, &options).unwrap().checks_added).count_total;
    (rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work), checks)
}

/// Functions that each have a frame, and one block of accesses of several sizes that ends in an edge to a phi.
fn module(functions: usize, accesses: usize) -> String {
    let mut text = String::from("target triple = \"x86_64-unknown-linux-gnu\"\ndeclare void @use(ptr)\n");
    for function in 0..functions {
        writeln!(text, "define i32 @f{function}(ptr %p) sanitize_address {{\nentry:").unwrap();
        text += "%slot = alloca [20 x i8]\ncall void @llvm.lifetime.start.p0(ptr %slot)\ncall void @use(ptr %slot)\n";
        for at in 0..accesses {
            let bits = [8, 32, 64, 24][at % 4];
            writeln!(text, "%p{at} = getelementptr i64, ptr %p, i32 {at}\nstore i{bits} 0, ptr %p{at}").unwrap();
        }
        text += "br label %end\nend:\n%r = phi i32 [0, %entry]\nret i32 %r\n}\n";
    }
    text
}

#[test]
fn inserting_checks_allocates_nothing() {
    let (few, many) = (allocations(&module(1, 100)), allocations(&module(1, 100_000)));
    assert_eq!((few.1, many.1), (100, 100_000));
    assert!(many.0 <= few.0, "{} allocations for 100,000 checks, {} for 100", many.0, few.0);
}

#[test]
fn allocations_go_by_functions() {
    let (few, many) = (allocations(&module(100, 40)), allocations(&module(1100, 40)));
    assert!(many.0 - few.0 < 1000 * 24, "{} allocations for each function", (many.0 - few.0) / 1000);
}

/// It needs clang to make the input.
#[test]
#[ignore = "run with the comparisons with LLVM: cargo test --test allocations -- --ignored"]
fn sqlite_takes_a_few_allocations_for_each_function() {
    let text = std::fs::read_to_string(crate::support::real_input("ir/sqlite-O0-g.ll")).unwrap();
    let (functions, (count, checks)) = (text.matches("\ndefine ").count() as u64, allocations(&text));
    println!("{count} allocations, {functions} functions, {checks} checks");
    assert!(count < 20 * functions && checks as u64 > 8 * functions);
}

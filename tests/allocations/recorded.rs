//! How often each operation allocates on the sample. Lower a figure when the count falls; none may rise.

use irena::Module;
use irena::passes::asan::{Options, instrument};

#[track_caller]
fn at_most<T>(recorded: u64, work: impl FnOnce() -> T) -> T {
    let mut result = None;
    let count = allocation_counter::measure(|| result = Some(work())).count_total;
    assert!(count <= recorded, "{count} allocations, where {recorded} are recorded");
    result.expect("the work has run")
}

#[test]
fn no_operation_allocates_more_than_is_recorded() {
    let text = include_bytes!("../../examples/overflow/overflow.ll");
    at_most(1, || Module::new("m"));
    let mut module = at_most(192, || irena::read(text, "sample")).unwrap();
    at_most(36, || module.verify()).unwrap();
    at_most(41, || irena::text::write(&module, std::io::sink())).unwrap();
    let bitcode = at_most(74, || irena::bitcode::write(&module)).unwrap();
    at_most(258, || irena::read(&bitcode, "sample")).unwrap();
    at_most(55, || module.clone());
    at_most(115, || instrument(&mut module, &Options::default())).unwrap();
}

//! Building.

#[path = "../support/helpers.rs"]
mod helpers;

use allocation_counter::measure;
use irena::build::ArmEnd;
use irena::{Module, Type};

#[test]
fn no_helper_allocates_after_its_first_use() {
    helpers::module_after(|calls| {
        calls();
        assert_eq!(measure(calls).count_total, 0);
    });
}

#[test]
fn splitting_allocates_nothing_once_room_is_reserved() {
    const STORES: usize = 10_000;
    let mut module = Module::new("m");
    let report = module.add_function("report", &[Type::PTR, Type::I64], Type::VOID);
    let function = module.add_function("f", &[Type::PTR], Type::VOID);
    let mut b = module.define(function);
    let (pointer, rarely) = (b.arg(0), b.unlikely_weights());
    let stores: Vec<_> = (0..STORES).map(|_| b.store(1, pointer)).collect();
    b.ret_void();
    b.reserve(4 * STORES, 2 * STORES, 3 * STORES);
    b.reserve_attachments(4 * STORES);
    let mut check = |&store| {
        b.position_before(store);
        let is_null = b.is_null(pointer);
        b.split_if(is_null, ArmEnd::Unreachable, Some(rarely));
        b.call(report, (pointer, 4));
    };
    check(&stores[0]);
    assert_eq!(measure(|| stores[1..].iter().for_each(check)).count_total, 0);
    module.verify().unwrap();
}

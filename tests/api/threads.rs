//! Output does not depend on the number of threads.

use std::fmt::Write;

use irena::ir::{
    Access, Align, AtomicOrdering, CallInfo, Constant, Flags, FunctionMut, GlobalData, Linkage, NodeKind, Op, Position,
};
use irena::{Intrinsic, Module, Type};

/// Large enough to be spread over five threads.
fn large_module() -> Module {
    let mut text =
        String::from("target triple = \"x86_64-unknown-linux-gnu\"\n@taken = global i8 0\n%record = type { i8 }\n");
    for function in 0..500 {
        writeln!(
            text,
            "define i32 @f{function}(ptr %p) sanitize_address {{\n%v0 = load i32, ptr %p, !note !{{i32 {function}}}"
        )
        .unwrap();
        (1..100).for_each(|at| writeln!(text, "%v{at} = add i32 %v{}, {function}", at - 1).unwrap());
        text += "br label %end\nend:\nret i32 %v99\n}\n";
    }
    irena::text::parse(text, "large").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_same_for_any_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work);
    let alone = on(1);
    for threads in [2, 5] {
        assert!(on(threads) == alone, "{threads} threads give another result");
    }
}

/// Adds to every table, in ways that depend on the function.
fn add_everything(mut f: FunctionMut<'_>) -> usize {
    let number = f.view().id().index();
    let (id, end) = (f.view().id(), f.view().last_block().unwrap());
    let here = Position::Before(f.view().terminator(end).unwrap().id());

    let array = f.array_type(Type::I8, number as u64 % 37 + 1);
    let record = f.add_struct("record");
    f.set_struct_body(record, &[array, Type::PTR]);
    let members = [f.const_zero(array), f.try_constant(Type::PTR, Constant::BlockAddress(id, end)).unwrap()];
    let mut data = GlobalData::variable(record, Some(f.const_aggregate(record, &members)));
    data.linkage = Linkage::Private;
    let own = f.add_global("taken", data);
    let shared =
        f.find_global("counter").unwrap_or_else(|| f.add_global("counter", GlobalData::variable(Type::I64, None)));

    let ty = f.function_type(&[Type::PTR], Type::VOID);
    let hook = f.declare_function(format!("hook{}", number % 7 + number / 100), ty).unwrap();
    let site = f.call_site(CallInfo::new(ty));
    let call = f.insert(here, Op::Call(site, None), Flags::empty(), &[hook.into(), own.into()]);
    f.declare_intrinsic(Intrinsic::CTPOP, &[Type::int(number as u32 / 40 + 1)]);
    let (kind, text) = (f.attachment_kind(format!("kind{}", number / 90)), f.md_string(format!("text{}", number % 11)));
    let node = f.try_node(NodeKind::Tuple, number.is_multiple_of(3), &[text, irena::Value::from(own).into()]).unwrap();
    f.set_attachment(call, kind, Some(node));

    let scope = f.sync_scope(format!("scope{}", number / 70));
    let access = Access { ordering: Some(AtomicOrdering::SeqCst), scope, ..Align::new(8).into() };
    let loaded = f.insert(here, Op::Load(Type::I64, access), Flags::empty(), &[shared.into()]);
    f.set_name(loaded, format!("loaded{number}"));
    let wide = f.const_int(Type::I64, (number as i64) << 40);
    f.insert(here, Op::Store(access), Flags::empty(), &[wide, shared.into()]);
    number
}

#[test]
fn work_on_bodies_gives_one_module() {
    let module = large_module();
    assert_same_for_any_threads(|| {
        let mut module = module.clone();
        let results = module.for_each_body(add_everything);
        assert!(module.find_global("taken.500").is_some() && module.find_global("counter.1").is_none());
        (results, module.to_string())
    });
}

#[test]
fn writers_give_the_same_bytes() {
    let mut module = large_module();
    module.for_each_body(add_everything);
    let strings: Vec<_> = (0..50_000).map(|number| module.md_string(number.to_string())).collect();
    let nodes: Vec<_> = strings.into_iter().map(|string| module.md_tuple(&[string])).collect();
    *module.named_metadata_mut("many") = nodes;
    assert_same_for_any_threads(|| (module.to_string(), irena::bitcode::write(&module).unwrap()));
}

//! The core: handles, interning, layout, declarations and the body's own bookkeeping.

use std::panic::{AssertUnwindSafe, catch_unwind};

use irena::ir::{
    AddressSpace, AttrKind, AttrPlace, Attribute, BinaryOp, Constant, DataLayout, Flags, FunctionMut, GlobalData,
    Metadata, NodeContent, NodeKind, Op, Position, StructBody,
};
use irena::{Block, Function, Inst, Intrinsic, Module, Type, Value};

#[track_caller]
fn assert_panics<T>(expected: &str, mistake: impl FnOnce() -> T) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(mistake)) else { panic!("no panic; expected '{expected}'") };
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    assert!(message.is_some_and(|message| message.contains(expected)), "{message:?} lacks '{expected}'");
}

/// `i32 (i32)` with one empty block.
fn start_function(module: &mut Module) -> (Function, Block) {
    let function = module.add_function("f", &[Type::I32], Type::I32);
    (function, module.add_body(function).add_block())
}

fn add(f: &mut FunctionMut<'_>, block: Block, left: Value, right: Value) -> Inst {
    f.insert(Position::End(block), Op::Binary(BinaryOp::Add), Flags::empty(), &[left, right])
}

#[test]
fn a_stale_handle_never_names_a_later_instruction() {
    let mut module = Module::new("m");
    let (function, block) = start_function(&mut module);
    let mut f = module.body_mut(function);
    let arg = f.view().arg(0);
    let first = add(&mut f, block, arg, arg);
    f.erase_unchecked(first);
    for _ in 0..100 {
        let later = add(&mut f, block, arg, arg);
        assert!(!f.view().contains(first));
        f.erase_unchecked(later);
    }
    assert_panics("stale handle", || add(&mut f, block, first.into(), arg));
}

#[test]
fn foreign_handles_are_caught() {
    let (mut module, mut other) = (Module::new("m"), Module::new("other"));
    let ((function, block), (sibling, sibling_block)) = (start_function(&mut module), start_function(&mut module));
    let (foreign_function, _) = start_function(&mut other);
    let sibling_arg = module.body(sibling).unwrap().arg(0);
    let sibling_inst = add(&mut module.body_mut(sibling), sibling_block, sibling_arg, sibling_arg);
    let (foreign_type, foreign_constant) = (other.array_type(Type::I8, 4), other.const_int(Type::I32, 1 << 30));
    let foreign_node = other.md_tuple(&[]);

    let mut f = module.body_mut(function);
    let arg = f.view().arg(0);
    add(&mut f, block, arg, arg);
    for value in [sibling_arg, sibling_inst.into(), foreign_constant] {
        assert_panics("foreign handle", || add(&mut f, block, arg, value));
    }
    assert_panics("foreign handle", || add(&mut f, sibling_block, arg, arg));
    assert_panics("foreign handle", || f.array_type(foreign_type, 2));
    assert_panics("foreign handle", || f.md_tuple(&[foreign_node.into()]));
    assert_panics("foreign handle", || f.global_name(foreign_function).len());
}

#[test]
fn handles_from_before_a_clone_work_in_both_modules() {
    let mut module = Module::new("m");
    let (function, block) = start_function(&mut module);
    let mut copy = module.clone();
    let arg = module.body(function).unwrap().arg(0);
    add(&mut copy.body_mut(function), block, arg, arg);
    assert_eq!([&module, &copy].map(|module| module.body(function).unwrap().inst_count()), [0, 1]);
}

#[test]
fn a_type_error_names_the_operand_and_both_types() {
    let mut module = Module::new("m");
    let (function, block) = start_function(&mut module);
    let mut f = module.body_mut(function);
    let (arg, wide) = (f.view().arg(0), f.const_int(Type::I64, 1));
    assert_panics("add: the right operand has type i64, expected i32", || add(&mut f, block, arg, wide));
    assert_eq!(f.view().inst_count(), 0);
}

#[test]
fn equal_constants_have_equal_handles() {
    let mut module = Module::new("m");
    assert_eq!(module.const_int(Type::I8, 255), module.const_int(Type::I8, -1));
    assert_eq!(module.try_constant(Type::I128, Constant::WideInt(&[0xff; 16])), Ok(module.const_int(Type::I128, -1)));
    let top_bit = module.try_constant(Type::I128, Constant::WideInt(&[0, 0, 0, 0, 0, 0, 0, 0x80, 0, 0])).unwrap();
    assert_eq!((module.as_u64(top_bit), module.as_i64(top_bit)), (Some(1 << 63), None));

    let pair = module.array_type(Type::I16, 2);
    let [zero, one] = [0, 1].map(|number| module.const_int(Type::I16, number));
    assert_eq!(module.const_aggregate(pair, &[zero, zero]), module.const_zero(pair));
    let numbers = module.const_aggregate(pair, &[one, zero]);
    assert_eq!(module.constant(numbers), Some(Constant::Data(&[1, 0, 0, 0])));
    assert_eq!(module.const_member(numbers, 0), Some(one));
}

#[test]
fn attribute_sets_ignore_order_and_keep_the_later_value() {
    let mut module = Module::new("m");
    let [a, b, later_a] = [("a", "1"), ("b", ""), ("a", "2")].map(|(key, value)| module.string_attribute(key, value));
    let set = module.attr_set([b, a, AttrKind::NoUnwind.into(), later_a, AttrKind::Cold.into()]);
    let in_order = [AttrKind::Cold.into(), AttrKind::NoUnwind.into(), later_a, b];
    assert_eq!(module.attributes(set).collect::<Vec<_>>(), in_order);
    assert_eq!(module.attr_set(in_order), set);
    assert_panics("align", || module.attr_set([Attribute::Flag(AttrKind::Align)]));
}

#[test]
fn sizes_follow_the_data_layout() {
    let mut module = Module::new("m");
    let mixed = module.struct_type(&[Type::I8, Type::I64, Type::PTR, Type::X86_FP80]);
    let mut laid_out = |layout| {
        module.set_data_layout(DataLayout::parse(layout).unwrap());
        (module.field_offsets(mixed).to_vec(), module.alloc_size(mixed).min, module.abi_align(mixed).bytes())
    };
    assert_eq!(laid_out("e-i64:64-f80:128"), (vec![0, 8, 16, 32], 48, 16));
    assert_eq!(laid_out("e-p:32:32-f80:32"), (vec![0, 4, 12, 16], 28, 4));

    module.set_data_layout(DataLayout::parse("p:32:32-p10:8:8-ni:10:20").unwrap());
    let pointers = [10, 20].map(|space| module.data_layout().pointer(AddressSpace::new(space)));
    assert_eq!(pointers.map(|pointer| (pointer.bits, pointer.non_integral)), [(8, true), (32, true)]);
    assert!(DataLayout::parse("i64:63").unwrap_err().to_string().contains("'i64:63'"));
}

#[test]
fn a_long_chain_of_structs_has_a_size_and_none_contains_itself() {
    let mut module = Module::new("m");
    let chain: Vec<Type> = (0..100_000).map(|_| module.add_struct("link")).collect();
    for pair in chain.windows(2) {
        module.set_struct_body(pair[0], &[Type::I32, pair[1]]);
    }
    let (first, last) = (chain[0], chain[chain.len() - 1]);
    assert!(!module.is_sized(first));
    assert!(module.try_set_struct_body(last, StructBody { fields: &[first], packed: false }).is_err());
    module.set_struct_body(last, &[Type::I32]);
    assert_eq!(module.alloc_size(first).min, 400_000);
}

#[test]
fn every_intrinsic_is_found_by_its_name() {
    assert_eq!(Intrinsic::all().len(), 16_123);
    assert_eq!(Intrinsic::all().filter(|intrinsic| intrinsic.is_overloaded()).count(), 4_396);
    assert!(Intrinsic::all().all(|intrinsic| Intrinsic::from_name(intrinsic.name()) == Some(intrinsic)));
    assert_eq!(Intrinsic::from_name("llvm.nosuch"), None);
}

#[test]
fn an_intrinsic_is_declared_again_after_it_is_erased_or_renamed() {
    let mut module = Module::new("m");
    let declare = |module: &mut Module| module.declare_intrinsic(Intrinsic::UMAX, &[Type::I32]);
    let first = declare(&mut module);
    assert_eq!(declare(&mut module), first);
    module.rename_global(first, "mine");
    let second = declare(&mut module);
    assert_eq!((module.intrinsic_of(first), module.intrinsic_of(second)), (None, Some(Intrinsic::UMAX)));
    module.erase_global_unchecked(second);
    let third = declare(&mut module);
    assert_eq!(module.global_name(third), b"llvm.umax.i32");
    assert!(!module.contains_global(second));
    let attributes = module.attrs_at(module.function(third).attributes, AttrPlace::Function);
    assert!(module.has_attr(attributes, AttrKind::Speculatable));

    module.add_global("llvm.umax.i8", GlobalData::variable(Type::I8, None));
    assert!(module.try_declare_intrinsic(Intrinsic::UMAX, &[Type::I8]).is_err());
    assert!(module.try_declare_intrinsic(Intrinsic::UMAX, &[Type::FLOAT]).is_err());
}

#[test]
fn nameless_structs_get_numbered_intrinsic_names() {
    let mut module = Module::new("m");
    let structs = [(); 2].map(|()| module.add_struct(""));
    let declared = [0, 1, 0].map(|at| module.declare_intrinsic(Intrinsic::IS_CONSTANT, &[structs[at]]));
    let names = declared.map(|function| String::from_utf8_lossy(module.global_name(function)).into_owned());
    assert_eq!(names, ["llvm.is.constant.s_s.0", "llvm.is.constant.s_s.1", "llvm.is.constant.s_s.0"]);
}

#[test]
fn names_that_are_taken_get_a_suffix() {
    let mut module = Module::new("m");
    let ((_, _), (function, block)) = (start_function(&mut module), start_function(&mut module));
    assert_eq!(module.global_name(function), b"f.1");
    let mut f = module.body_mut(function);
    let arg = f.view().arg(0);
    let sum = add(&mut f, block, arg, arg);
    for value in [arg, block.into(), sum.into()] {
        f.set_name(value, "x");
    }
    assert_eq!([arg, block.into(), sum.into()].map(|value| f.view().name(value)), [&b"x"[..], b"x1", b"x2"]);
}

#[test]
fn instructions_know_their_block_after_splits_in_any_order() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut module = Module::new("m");
    let (function, block) = start_function(&mut module);
    let mut f = module.body_mut(function);
    let arg = f.view().arg(0);
    let insts: Vec<Inst> = (0..300).map(|_| add(&mut f, block, arg, arg)).collect();
    let exit = f.add_block();
    let branch = f.insert(Position::End(block), Op::Br, Flags::empty(), &[exit.into()]);
    let phi = f.insert(Position::End(exit), Op::Phi(Type::I32), Flags::empty(), &[arg, block.into()]);
    for round in 0..200 {
        f.split_block(insts[random.usize(..insts.len())]);
        let view = f.view();
        if round == 100 {
            assert_eq!(view.uses(arg).count(), 601);
        }
        assert!(view.blocks().all(|block| view.insts(block).all(|inst| inst.block() == block)));
        assert!(view.all_insts().map(|inst| inst.id()).eq(insts.iter().copied().chain([branch, phi])));
        assert_eq!(view.inst(phi).incoming().collect::<Vec<_>>(), [(arg, view.inst(branch).block())]);
    }
}

#[test]
fn nodes_that_turn_out_equal_are_merged() {
    let mut module = Module::new("m");
    let chains = [(); 2].map(|()| (0..1000).map(|_| module.reserve_node()).collect::<Vec<_>>());
    for chain in &chains {
        for (at, &node) in chain.iter().enumerate() {
            module
                .try_define_node(
                    node,
                    NodeContent {
                        kind: NodeKind::Tuple,
                        distinct: false,
                        fields: &[Metadata::from(chain.get(at + 1).copied())],
                    },
                )
                .unwrap();
        }
    }
    module.named_metadata_mut("roots").extend([chains[0][0], chains[1][0]]);
    module.merge_equal_nodes();
    let roots = module.named_metadata("roots");
    assert_eq!(roots[0], roots[1]);
}

#[test]
fn a_debug_record_takes_no_erased_value_and_a_range_does_not_run_backwards() {
    let mut module = Module::new("m");
    let ((function, block), node) = (start_function(&mut module), module.md_tuple(&[]));
    let mut f = module.body_mut(function);
    let arg = f.view().arg(0);
    let (erased, kept) = (add(&mut f, block, arg, arg), add(&mut f, block, arg, arg));
    f.erase_unchecked(erased);
    assert_panics("runs backwards", || f.remove_operands_unchecked(kept, std::ops::Range { start: 3, end: 2 }));
    let mut b = irena::Builder::new(f, Position::End(block));
    b.set_line(1, 1, node);
    assert_panics("stale handle", || b.dbg_value(erased.into(), node));
    assert_panics("stale handle", || b.dbg_assign(kept, arg, node, erased.into()));
}

#[test]
fn fallible_constants_return_their_errors() {
    let mut module = Module::new("m");
    assert_eq!(
        module.try_parse_int(Type::I8, "1", 37).unwrap_err().to_string(),
        "a radix must be from 2 to 36, not 37"
    );
    let asm = irena::ir::InlineAsm { ty: Type::I8, text: b"", constraints: b"", flags: Default::default() };
    let message = module.try_constant(Type::PTR, Constant::InlineAsm(asm)).unwrap_err().to_string();
    assert_eq!(message, "inline assembly needs a function type, not i8");
}

//! What the bitcode writer promises apart from LLVM's reading of its files.

use irena::bitcode::write;
use irena::ir::{BinaryOp, ComdatKind, Flags, FunctionMut, NodeContent, NodeKind, Op, Position};
use irena::{Inst, Module, Type};

use crate::support::samples::files_in;

fn parse(source: &str) -> Module {
    irena::text::parse(source, "").unwrap_or_else(|error| panic!("{error}"))
}

const SOURCE: &str = "@g = global i8 0
    define i32 @f(i32 %x) {
      %sum = add i32 %x, 1
      store i32 %sum, ptr @g
      ret i32 %sum
    }";

#[track_caller]
fn assert_refused(change: impl FnOnce(&mut Module), expected: &str) {
    let mut module = parse(SOURCE);
    change(&mut module);
    let message = write(&module).expect_err(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

#[track_caller]
fn assert_body_refused(change: impl FnOnce(&mut FunctionMut<'_>, [Inst; 3]), expected: &str) {
    let change = |module: &mut Module| {
        let f = module.find_function("f").unwrap();
        let insts: Vec<_> = module.body(f).unwrap().all_insts().map(|inst| inst.id()).collect();
        change(&mut module.body_mut(f), insts.try_into().unwrap());
        assert_eq!(write(module).expect_err(expected).global(), Some(f.into()));
    };
    assert_refused(change, expected);
}

#[test]
fn broken_bodies_are_refused() {
    assert_body_refused(
        |f, [sum, ..]| f.erase_unchecked(sum),
        "cannot write bitcode: @f: `store <badref>, ptr @g, align 4`: it uses a value that is not in the function",
    );
    assert_body_refused(|f, [.., ret]| f.erase_unchecked(ret), "block %0 does not end in a terminator");
    assert_body_refused(|f, [sum, _, ret]| f.move_inst(ret, Position::After(sum)), "behind a terminator");
    assert_body_refused(|f, [sum, ..]| f.retype_unchecked(sum, Type::I64), "its result has another type");
    assert_body_refused(|f, [sum, ..]| f.set_operand_unchecked(sum, 1, irena::Value::TRUE), "has type i1");
    assert_body_refused(|f, [sum, ..]| f.remove_operands_unchecked(sum, 1..2), "wrong number of operands");
    assert_body_refused(|f, _| f.retype_return_unchecked(Type::I8), "its body is for another type");
    assert_body_refused(|f, [sum, ..]| f.set_name(sum, "a\0b"), "has a zero byte");
    let tuple_for_location = |f: &mut FunctionMut<'_>, [sum, ..]: [Inst; 3]| {
        let tuple = f.md_tuple(&[]);
        f.set_location(sum, Some(tuple));
    };
    assert_body_refused(tuple_for_location, "its location is not a DILocation");
    let block_as_value = |f: &mut FunctionMut<'_>, [sum, ..]: [Inst; 3]| {
        let block = f.view().entry().unwrap();
        f.insert_unchecked(Position::After(sum), Op::Freeze, Flags::empty(), Type::LABEL, &[block.into()]);
    };
    assert_body_refused(block_as_value, "a first-class type other than label");
}

#[test]
fn broken_modules_are_refused() {
    let g = |module: &Module| module.find_global("g").unwrap();
    assert_refused(|module| module.erase_global_unchecked(g(module)), "it uses a global that was erased");
    assert_refused(
        |module| module.global_mut(g(module)).value_type = Type::I64,
        "@g: its initializer has another type",
    );
    assert_refused(
        |module| *module = crate::support::unloaded(module),
        "@f: its body is unloaded: call Module::load_all first",
    );
    let in_comdat = |module: &mut Module| {
        let (global, comdat) = (g(module), module.declare_comdat("a\0b", ComdatKind::Any));
        module.global_mut(global).comdat = Some(comdat);
    };
    assert_refused(in_comdat, "@g: the name \"a\\x00b\" has a zero byte");
    let of_struct = |module: &mut Module| {
        let ty = module.named_struct_type("a\0b", &[]);
        module.add_function("takes", &[ty], Type::VOID);
    };
    assert_refused(of_struct, "the name \"a\\x00b\" has a zero byte");
    let with_node = |make: fn(&mut Module) -> irena::ir::Node| {
        move |module: &mut Module| {
            let node = make(module);
            module.named_metadata_mut("list").push(node);
        }
    };
    assert_refused(with_node(|module| module.reserve_node()), "reserved and never defined");
    let number_in_tuple = with_node(|module| {
        let number = module.md_number(3);
        module.md_tuple(&[number])
    });
    assert_refused(number_in_tuple, "a plain number where metadata belongs");
    let node_for_name = with_node(|module| {
        let tuple = module.md_tuple(&[]);
        module.try_node(NodeContent { kind: NodeKind::File, distinct: false, fields: &[tuple.into()] }).unwrap()
    });
    assert_refused(node_for_name, "a metadata DIFile is broken: its filename is not a string");
}

#[test]
fn imports_that_would_crash_llvm_are_refused_or_stripped() {
    let mut module = parse(
        r#"!llvm.dbg.cu = !{!0}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a", directory: ""), imports: !{i32 0})"#,
    );
    assert!(write(&module).unwrap_err().to_string().contains("its imports are not a list of DIImportedEntity"));
    module.verify_or_strip().unwrap();
    assert!(write(&module).is_ok() && module.named_metadata("llvm.dbg.cu").is_empty());
}

#[test]
fn bytes_do_not_depend_on_how_the_module_came_to_be() {
    let mut module = parse(SOURCE);
    let expected = write(&module).unwrap();
    module.add_struct("unused");
    let mut f = module.body_mut(module.find_function("f").unwrap());
    let (old, x) = (f.view().all_insts().next().unwrap().id(), f.view().arg(0));
    f.const_int(Type::I64, 1 << 40);
    let one = f.const_int(Type::I32, 1);
    let new = f.insert(Position::After(old), Op::Binary(BinaryOp::Add), Flags::empty(), &[x, one]);
    f.replace_all_uses(old, new);
    f.take_name(new, old);
    f.erase_unchecked(old);
    assert_eq!(write(&module).unwrap(), expected);
}

#[test]
fn samples_come_back_as_they_were() {
    for (name, source) in files_in("tests/data/print") {
        let module = parse(&source);
        let back = irena::read(&write(&module).unwrap(), "").unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(back.to_string(), module.to_string(), "{name}");
    }
}

#[test]
fn apple_targets_get_the_wrapper() {
    let bytes = write(&parse("target triple = \"x86_64-apple-macosx13\"")).unwrap();
    let word = |place: usize| u32::from_le_bytes(bytes.as_chunks().0[place]);
    assert_eq!([word(0), word(1), word(2), word(4)], [0x0b17_c0de, 0, 20, 0x0100_0007]);
    assert_eq!((word(3) as usize + 20).next_multiple_of(16), bytes.len());
    assert!(bytes[20..].starts_with(b"BC\xc0\xde"));
}

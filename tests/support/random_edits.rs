//! Random edits, and a naive recomputation of use lists, phis and the graph to compare with after each.

use std::collections::HashMap;
use std::hash::Hash;

use fastrand::Rng;
use irena::analysis::{Cfg, Dominators};
use irena::build::ArmEnd;
use irena::edit::User;
use irena::ir::{BinaryOp, Flags, FunctionMut, FunctionRef, GlobalData, Op, Position, Use};
use irena::{Block, Builder, Global, Inst, Module, Type, Value};

use super::naive_graph::check_dominators;

/// A module to begin with. Any will do whose functions all go from `i64` to `i64`.
pub const START: &str = "
@a = global ptr @b
@b = global ptr getelementptr (i8, ptr @a, i64 8)
define i64 @f(i64 %x) {
entry:
  switch i64 %x, label %loop [ i64 1, label %exit  i64 2, label %exit ]
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, ptrtoint (ptr @a to i64)
  store i64 %next, ptr @b
  switch i64 %next, label %loop [ i64 9, label %exit ]
exit:
  %r = phi i64 [ %x, %entry ], [ %x, %entry ], [ %next, %loop ]
  ret i64 %r
}
!list = !{!0, !1}
!0 = !{ptr @a}
!1 = !{ptr @b}";

fn counts<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn operands(body: FunctionRef<'_>) -> Vec<(Value, Use)> {
    let uses = |inst: irena::ir::InstRef<'_>| {
        inst.operands().enumerate().map(|(index, value)| (value, Use { user: inst.id(), index })).collect::<Vec<_>>()
    };
    body.all_insts().flat_map(uses).collect()
}

fn check_body(body: FunctionRef<'_>) {
    let all = operands(body);
    let defined = body.all_insts().map(|inst| inst.value()).chain(body.blocks().map(Value::from)).chain(body.args());
    for value in defined.chain(all.iter().map(|&(value, _)| value)) {
        assert!(body.contains(value));
        assert_eq!(
            counts(body.uses(value)),
            counts(all.iter().filter(|(used, _)| *used == value).map(|&(_, place)| place))
        );
    }
    let cfg = Cfg::new(body);
    for block in body.blocks() {
        assert!(body.insts(block).all(|inst| inst.block() == block));
        let edges = |source| body.successors(source).filter(move |&target| target == block).map(move |_| source);
        let sources: Vec<Block> = body.blocks().flat_map(edges).collect();
        assert_eq!(cfg.predecessors(block), sources);
        assert_eq!(counts(body.predecessors(block)), counts(sources.clone()));
        for phi in body.phis(block) {
            assert_eq!(counts(phi.incoming().map(|(_, source)| source)), counts(sources.clone()));
        }
    }
    check_dominators(&cfg, &Dominators::new(&cfg));
}

fn holds(module: &Module, outer: Value, global: Global) -> bool {
    outer == global.into() || module.constant_operands(outer).iter().any(|&inner| holds(module, inner, global))
}

fn naive_users(module: &Module, global: Global) -> Vec<User> {
    let has = |value| holds(module, value, global);
    let mut users: Vec<User> =
        module.globals().filter(|&other| module.global(other).operands().any(has)).map(User::Global).collect();
    for body in module.bodies() {
        users.extend(
            operands(body).into_iter().filter(|&(value, _)| has(value)).map(|(_, used)| User::Inst(body.id(), used)),
        );
    }
    let is_user = |&node: &irena::ir::Node| module.node(node).fields().filter_map(|field| field.as_value()).any(has);
    users.into_iter().chain(module.all_nodes().filter(is_user).map(User::Node)).collect()
}

fn edit_body(random: &mut Rng, f: &mut FunctionMut<'_>, address: Value) {
    let constant = f.const_int(Type::I64, random.i64(..) >> random.u32(..64));
    let view = f.view();
    let blocks: Vec<Block> = view.blocks().collect();
    let numbers = view.all_insts().filter(|inst| inst.ty() == Type::I64).map(|inst| inst.value());
    let numbers: Vec<Value> = numbers.chain([view.arg(0), constant]).collect();
    let [old, new] = [(); 2].map(|()| *random.choice(&numbers).unwrap());
    let [block, other] = [(); 2].map(|()| *random.choice(&blocks).unwrap());
    let insts: Vec<Inst> = view.all_insts().map(|inst| inst.id()).collect();
    let inst = view.inst(*random.choice(&insts).unwrap());
    let (is_plain, is_used) = (
        !inst.op().is_terminator() && !matches!(inst.op(), Op::Phi(_)),
        view.uses(inst.id()).any(|used| used.user != inst.id()),
    );
    let (is_terminator, inst) = (inst.op().is_terminator(), inst.id());
    let place = Position::Before(view.terminator(block).unwrap().id());
    let (edge, edges) = (random.usize(..3), view.successors(block).count());
    match random.u32(..16) {
        0 => _ = f.insert(place, Op::Binary(BinaryOp::Add), Flags::empty(), &[old, new]),
        1 => _ = f.insert(place, Op::Store(irena::ir::Align::new(8).into()), Flags::empty(), &[old, address]),
        2 if !is_terminator => assert_eq!(f.erase(inst).is_err(), is_used),
        3 if !old.is_constant() => f.replace_all_uses(old, new),
        4 if !old.is_constant() => f.replace_uses_in(inst, old, new),
        5 if !old.is_constant() => f.replace_uses_if(old, new, |_, index| index % 2 == 0),
        6 => assert_eq!(f.split_before(inst).is_ok(), is_plain || is_terminator),
        7 => assert_eq!(f.split_edge(block, edge).is_ok(), edge < edges),
        8 if edge < edges && view.successors(block).nth(edge) != Some(other) => {
            f.set_successor(block, edge, other).unwrap();
            for phi in f.view().phis(other).map(|phi| phi.id()).collect::<Vec<_>>() {
                f.try_add_operands(phi, &[new, block.into()]).unwrap();
            }
        }
        9 if is_plain => f.move_inst(inst, place),
        10 if is_plain => _ = f.clone_inst(inst, place),
        11 => f.reorder_blocks(&[blocks[0], block, other]),
        12 if block != blocks[0] => _ = f.erase_block(block),
        13 => {
            let operands: Vec<Value> = view.predecessors(block).flat_map(|source| [new, source.into()]).collect();
            f.insert(Position::Start(block), Op::Phi(Type::I64), Flags::empty(), &operands);
        }
        14 => _ = f.erase_unreachable_blocks(),
        15 => f.set_name(if old.is_constant() { block.into() } else { old }, ["", "x", "x1", "1"][random.usize(..4)]),
        _ => {}
    }
}

/// Builds in the middle of a block, with control flow and a variable.
fn build(random: &mut Rng, f: FunctionMut<'_>, address: Value) {
    let places: Vec<Inst> =
        f.view().all_insts().filter(|it| !matches!(it.op(), Op::Phi(_))).map(|it| it.id()).collect();
    let mut b = Builder::new(f, Position::Before(*random.choice(&places).unwrap()));
    let (count, condition) = (b.variable(Type::I64), b.is_null(b.arg(0)));
    b.set(count, b.arg(0));
    let step = |b: &mut Builder<'_>| {
        let old = b.get(count);
        let new = b.named("x").sub(old, 1);
        b.set(count, new);
    };
    match random.u32(..5) {
        0 => b.if_then(condition, step),
        1 => b.if_then_else(condition, step, step),
        2 => b.while_loop(|_| condition, step),
        3 => b.if_then(condition, |b| _ = b.ret(0)),
        _ => {
            let split = b.split_if(condition, ArmEnd::Unreachable, None);
            b.set_position(split.resume);
        }
    }
    let result = b.get(count);
    b.store(result, address);
    b.finish();
}

pub fn edit_module(random: &mut Rng, module: &mut Module) {
    let [global, other] = [(); 2].map(|()| *random.choice(&module.globals().collect::<Vec<_>>()).unwrap());
    let function = *random.choice(&module.functions().collect::<Vec<_>>()).unwrap();
    let is_variable = module.as_function(global).is_none();
    match random.u32(..27) {
        0 => _ = module.add_global("g", GlobalData::variable(Type::PTR, Some(other.into()))),
        1 => module.global_mut(global).operands_mut().for_each(|operand| *operand = other.into()),
        2 => {
            module.replace_all_uses(global, other);
            assert!(global == other || naive_users(module, global).is_empty());
        }
        3 => module.replace_globals(&[(global, other.into()), (other, global.into())]),
        4 if is_variable || module.functions().count() > 1 => {
            let blocks_it = |&user: &User| match user {
                User::Global(owner) => owner != global,
                User::Inst(owner, _) => Global::from(owner) != global,
                _ => false,
            };
            let is_used = naive_users(module, global).iter().any(blocks_it);
            assert_eq!(module.erase_global(global).is_err(), is_used);
        }
        5 if module.functions().count() < 3 => _ = module.clone_function(function, "f"),
        6 => build(random, module.body_mut(function), global.into()),
        _ => edit_body(random, &mut module.body_mut(function), global.into()),
    }
}

pub fn check_module(module: &Module) {
    module.bodies().for_each(check_body);
    for global in module.globals() {
        assert_eq!(counts(module.users(global)), counts(naive_users(module, global)));
    }
}

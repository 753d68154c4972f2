//! The analyses against their definitions, on random graphs.

use std::collections::HashSet;

use irena::analysis::{Cfg, Dominators, Frontiers, IteratedFrontier, Loops, PostDominators};
use irena::ir::{Flags, Op, Position, Use};
use irena::{Block, Function, Module, Type, Value};

use crate::support::naive_graph::{check_dominators, reached};

/// A function whose block `n` has an edge to each of `edges[n]`.
fn graph(module: &mut Module, edges: &[Vec<usize>]) -> Function {
    let function = module.add_function("f", &[], Type::VOID);
    let mut body = module.add_body(function);
    let blocks: Vec<Block> = edges.iter().map(|_| body.add_block()).collect();
    for (&block, targets) in blocks.iter().zip(edges) {
        let operands: Vec<Value> = [Value::NULL].into_iter().chain(targets.iter().map(|&n| blocks[n].into())).collect();
        body.insert(Position::End(block), Op::IndirectBr, Flags::empty(), &operands);
    }
    function
}

#[test]
fn analyses_agree_with_their_definitions() {
    let (mut cfg, mut dominators, mut post) = (Cfg::default(), Dominators::default(), PostDominators::default());
    let (mut frontiers, mut loops) = (Frontiers::default(), Loops::default());
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(1..20);
        let edges: Vec<Vec<usize>> = (0..count)
            .map(|_| (0..[0, 1, 1, 2, 2, 2, 3][random.usize(..7)]).map(|_| random.usize(..count)).collect())
            .collect();
        let mut module = Module::new("m");
        let function = graph(&mut module, &edges);
        cfg.compute(module.body(function).unwrap());
        dominators.compute(&cfg);
        post.compute(&cfg);
        frontiers.compute(&cfg, &dominators);
        loops.compute(&cfg, &dominators);
        check_dominators(&cfg, &dominators);

        let backwards = |block| cfg.predecessors(block);
        assert_eq!(reached(post.exits(), None, backwards).len(), count);
        for &block in cfg.blocks() {
            let without = reached(post.exits(), Some(block), backwards);
            assert!(cfg.blocks().iter().all(|&other| post.post_dominates(block, other) != without.contains(&other)));
        }
        for &exit in post.exits() {
            let onwards = reached(&[exit], None, |block| cfg.successors(block));
            assert!(onwards.is_subset(&reached(&[exit], None, backwards)), "nothing leaves an exit's cycle");
        }

        for &block in cfg.reverse_post_order() {
            let is_below = |&other: &Block| cfg.is_reachable(other) && dominators.dominates(block, other);
            let is_frontier =
                |&join: &Block| cfg.predecessors(join).iter().any(is_below) && (join == block || !is_below(&join));
            let expected: Vec<Block> = cfg.reverse_post_order().iter().copied().filter(is_frontier).collect();
            assert_eq!(frontiers.of(block), expected);

            let latches: Vec<Block> = cfg.predecessors(block).iter().copied().filter(is_below).collect();
            let Some(found) = loops.iter().find(|found| found.header() == block) else {
                assert_eq!(latches, []);
                continue;
            };
            let mut members = reached(&latches, Some(block), backwards);
            members.retain(is_below);
            members.insert(block);
            assert_eq!(found.latches(&cfg).collect::<Vec<_>>(), latches);
            assert_eq!(
                (found.blocks().len(), found.blocks().iter().copied().collect()),
                (members.len(), members.clone())
            );
            assert!(cfg.blocks().iter().all(|other| found.contains(*other) == members.contains(other)));
            assert_eq!(found.depth(), loops.iter().filter(|outer| outer.contains(block)).count());
            assert_eq!(found.parent().map_or(0, |parent| parent.depth()), found.depth() - 1);
        }
    }
}

#[test]
fn a_very_deep_graph_needs_no_stack() {
    const COUNT: usize = 200_000;
    let edges: Vec<_> = (0..COUNT).map(|n| if n + 1 < COUNT { vec![n + 1, 1] } else { vec![] }).collect();
    let mut module = Module::new("m");
    let function = graph(&mut module, &edges);
    let cfg = Cfg::new(module.body(function).unwrap());
    let (blocks, dominators) = (cfg.blocks(), Dominators::new(&cfg));
    assert_eq!(dominators.immediate(blocks[COUNT - 1]), Some(blocks[COUNT - 2]));
    assert_eq!(PostDominators::new(&cfg).immediate(blocks[1]), Some(blocks[2]));
    assert_eq!(Frontiers::new(&cfg, &dominators).of(blocks[COUNT / 2]), [blocks[1]]);
    assert_eq!(Loops::new(&cfg, &dominators).innermost(blocks[1]).unwrap().blocks().len(), COUNT - 2);
}

#[test]
fn broken_functions_have_a_graph() {
    let mut module = Module::new("m");
    let function = graph(&mut module, &[vec![1, 2], vec![], vec![]]);
    let mut body = module.body_mut(function);
    let [entry, erased, open] = body.view().blocks().collect::<Vec<_>>()[..] else { unreachable!() };
    body.erase_block_unchecked(erased);
    body.erase_unchecked(body.view().terminator(open).unwrap().id());
    let reused = body.add_block();
    let cfg = Cfg::new(body.view());
    assert_eq!(
        (cfg.successors(entry), cfg.successors(open), cfg.predecessors(reused)),
        (&[open][..], &[][..], &[][..])
    );
    assert!(!cfg.is_reachable(erased) && !Dominators::new(&cfg).dominates(erased, open));

    let empty = module.add_function("empty", &[], Type::VOID);
    let cfg = Cfg::new(module.add_body(empty).view());
    assert_eq!(Dominators::new(&cfg).preorder(), []);
}

#[test]
fn an_invoke_dominates_only_beyond_its_normal_edge() {
    let text = "declare i32 @g()
        define void @f() personality ptr @g {
        entry:
          %x = invoke i32 @g() to label %next unwind label %pad
        next:
          %early = add i32 %late, %x
          %late = add i32 %early, 1
          br label %join
        pad:
          %lost = landingpad i32 cleanup
          br label %join
        join:
          %both = phi i32 [ %x, %next ], [ %x, %pad ]
          ret void
        }";
    let module = irena::read(text.as_bytes(), "test").unwrap();
    let body = module.bodies().next().unwrap();
    let cfg = Cfg::new(body);
    let named = |name: &str| body.all_insts().find(|inst| inst.name() == name.as_bytes()).unwrap().id();
    let dominates = |value, user, index| {
        Dominators::new(&cfg).dominates_use(&cfg, body, named(value), Use { user: named(user), index })
    };
    assert!(dominates("x", "early", 1) && dominates("early", "late", 0) && dominates("x", "both", 0));
    assert!(!dominates("late", "early", 0) && !dominates("x", "both", 2));
}

#[test]
fn iterated_frontiers_are_right_whether_frontiers_are_small_or_quadratic() {
    let (mut iterated, mut random) = (IteratedFrontier::default(), fastrand::Rng::with_seed(1));
    for reach in [2, 5, 300, 300] {
        let edges: Vec<_> = (0..300_usize)
            .map(|n| vec![(n + 1).min(299), random.usize(n - reach.min(n / 2)..n + 4).min(299)])
            .collect();
        let mut module = Module::new("m");
        let function = graph(&mut module, &edges);
        let cfg = Cfg::new(module.body(function).unwrap());
        let dominators = Dominators::new(&cfg);
        let frontiers = Frontiers::new(&cfg, &dominators);
        iterated.compute(&cfg, &dominators);
        for _ in 0..50 {
            let blocks = [(); 2].map(|()| *random.choice(cfg.blocks()).unwrap());
            let first: Vec<Block> = blocks.iter().flat_map(|&block| frontiers.of(block)).copied().collect();
            let found: HashSet<Block> = iterated.of(&cfg, &dominators, blocks, |_| true).iter().copied().collect();
            assert_eq!(found, reached(&first, None, |block| frontiers.of(block)));
        }
    }
}

//! Small questions and edits that no pass of ours needs.

use irena::analysis::{Cfg, Dominators, IteratedFrontier, Loops};
use irena::ir::{Align, AttrKind, AttrPlace, DataLayout, Mangling};
use irena::{Block, Module};

use super::{checked_text, local, parse};

const LOOP: &str = "
    declare void @g()
    define void @f(i1 %c) {
    entry:
      br label %head
    head:
      br i1 %c, label %latch, label %exit
    latch:
      call void @g() cold
      br i1 %c, label %head, label %exit
    exit:
      ret void
    }";

fn blocks(module: &Module) -> [Block; 4] {
    let body = module.bodies().next().unwrap();
    ["entry", "head", "latch", "exit"].map(|name| local(body, name).as_block().unwrap())
}

#[test]
fn a_loop_has_exits_and_its_edges_dominate() {
    let module = parse(LOOP);
    let (body, [entry, head, latch, exit]) = (module.bodies().next().unwrap(), blocks(&module));
    assert_eq!([entry, latch].map(|block| body.previous_block(block)), [None, Some(head)]);

    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    let exits: Vec<_> = Loops::new(&cfg, &dominators).innermost(latch).unwrap().exit_edges(&cfg).collect();
    assert_eq!(exits, [(head, exit), (latch, exit)]);
    assert!(dominators.edge_dominates(&cfg, (entry, head), exit));
    assert!(!dominators.edge_dominates(&cfg, (head, exit), exit));
    let mut frontier = IteratedFrontier::new(&cfg, &dominators);
    assert_eq!(frontier.of(&cfg, &dominators, [latch], |block| block != exit), [head]);
}

#[test]
fn a_cursor_keeps_to_its_block_and_calls_change_without_a_builder() {
    let mut module = parse(LOOP);
    let [_, _, latch, _] = blocks(&module);
    let mut body = module.body_mut(module.find_function("f").unwrap());
    let mut cursor = body.view().block_cursor(latch);
    let insts: Vec<_> = std::iter::from_fn(|| cursor.next(&body)).collect();
    assert_eq!(insts.len(), 2);
    body.add_call_attr(insts[0], AttrPlace::Function, AttrKind::NoUnwind);
    body.remove_call_attr(insts[0], AttrPlace::Function, AttrKind::Cold);
    assert!(checked_text(&module).contains("attributes #0 = { nounwind }"));
}

#[test]
fn module_assembly_can_be_taken() {
    let mut module = parse(r#"module asm "nop""#);
    module.append_assembly("ret");
    assert_eq!(module.take_assembly(), b"nop\nret\n");
    assert_eq!(checked_text(&module), "");
}

#[test]
fn a_layout_tells_its_parts() {
    let text = "e-m:o-n32:64-S128";
    let layout: DataLayout = text.parse().unwrap();
    assert_eq!(layout.to_string(), text);
    assert_eq!((layout.mangling(), layout.stack_align()), (Some(Mangling::MachO), Some(Align::new(16))));
    assert_eq!(layout.native_widths(), [32, 64]);
}

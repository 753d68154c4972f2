//! Analyses reuse their memory.

use irena::analysis::{Cfg, Dominators, Frontiers};

#[test]
fn analysing_a_function_again_allocates_nothing() {
    let text = "define void @f(i1 %c) { br label %a\n a: br i1 %c, label %b, label %d\n b: br i1 %c, label %a, label %d\n d: ret void }";
    let module = irena::read(text.as_bytes(), "test").unwrap();
    let body = module.bodies().next().unwrap();
    let (mut cfg, mut dominators, mut frontiers) = (Cfg::default(), Dominators::default(), Frontiers::default());
    let mut analyse = || {
        cfg.compute(body);
        dominators.compute(&cfg);
        frontiers.compute(&cfg, &dominators);
    };
    analyse();
    assert_eq!(allocation_counter::measure(analyse).count_total, 0);
}

//! A unit with many variables that need initialising, of every kind that has a list of its own.

use irena::emit::global_init::{GlobalInit, Variable};
use irena::ir::{ComdatKind, Linkage, ThreadLocal};
use irena::{Module, Type};

/// Of each eight variables, one has a destructor, one a priority, one is inline and one is thread-local.
///
/// `perf/units.py` has the same unit in C++.
pub fn build(count: usize) -> Module {
    let mut module = Module::for_target("unit.cpp", "x86_64-unknown-linux-gnu").expect("the target is known");
    let make = module.add_function("make", &[], Type::I32);
    let destroy = module.add_function("destroy", &[Type::PTR], Type::VOID);
    let zero = module.const_zero(Type::I32);
    let mut unit = GlobalInit::new(&mut module);
    for index in 0..count {
        let global = module.add_global_variable(format!("v{index}"), zero);
        let mut variable = Variable::new(global);
        match index % 8 {
            0 => variable = variable.destructor(destroy),
            1 => variable = variable.priority(101 + (index % 100) as u16),
            2 => {
                module.global_mut(global).linkage = Linkage::LinkOnceOdr;
                module.put_in_own_comdat(global, ComdatKind::Any);
            }
            3 => module.global_mut(global).thread_local = Some(ThreadLocal::GeneralDynamic),
            _ => {}
        }
        unit.initialize(&mut module, variable, |b, context| {
            let value = b.call(make, ());
            b.store(value, context.object);
        });
    }
    unit.finish(&mut module).expect("no name is taken");
    module
}

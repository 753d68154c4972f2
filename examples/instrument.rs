//! Custom instrumentation: `instrument IN > OUT.ll` makes every integer division check its divisor first, and call
//! `void on_division_by_zero(const char *function)` if that is zero.

use std::error::Error;

use irena::build::ArmEnd;
use irena::ir::{BinaryOp, InstRef, Op, Position};
use irena::{Builder, Module, Type};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: instrument IN")?;
    let mut module = irena::read(&std::fs::read(&path)?, &path)?;
    module.verify()?;
    let checks = check_divisions(&mut module)?;
    module.verify()?;
    eprintln!("{checks} divisions are checked");
    print!("{module}");
    Ok(())
}

fn divides(inst: &InstRef<'_>) -> bool {
    use BinaryOp::*;
    matches!(inst.op(), Op::Binary(SDiv | UDiv | SRem | URem)) && inst.ty().is_int() && !inst.operand(1).is_constant()
}

/// Returns how many checks were added.
pub fn check_divisions(module: &mut Module) -> Result<usize, Box<dyn Error>> {
    let ty = module.function_type(&[Type::PTR], Type::VOID);
    let report = module.declare_function("on_division_by_zero", ty)?;
    let rarely = module.unlikely_weights();

    // Bodies may be worked on in several threads. Each can add constants and globals as it goes.
    let counts = module.for_each_body(|function| {
        let view = function.view();
        let divisions: Vec<_> = view.all_insts().filter(divides).map(|inst| (inst.id(), inst.operand(1))).collect();
        let Some(&(first, _)) = divisions.first() else { return 0 };
        let name = view.global_name(view.id()).to_vec();

        let mut b = Builder::new(function, Position::Before(first));
        let name = b.add_global_string("", name);
        for &(division, divisor) in &divisions {
            b.position_before(division);
            let is_zero = b.is_null(divisor);
            b.split_if(is_zero, ArmEnd::Unreachable, Some(rarely));
            b.call(report, [name]);
        }
        divisions.len()
    });
    Ok(counts.iter().sum())
}

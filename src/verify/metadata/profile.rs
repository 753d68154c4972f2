//! `!prof`

use crate::ir::{InstRef, NodeRef, Op, Tables, ensure, invalid};
use crate::verify::checker::Checked;
use crate::verify::lookup;

// The kinds of value profile.
const INDIRECT_CALL_TARGET: u64 = 0;
const MEMORY_OPERATION_SIZE: u64 = 1;
const VTABLE_TARGET: u64 = 2;

fn check_unknown(tables: &Tables, node: NodeRef<'_>) -> Checked {
    let has_source = node.len() == 2 && tables.as_string(node.field(1)).is_some_and(|pass| !pass.is_empty());
    ensure!(has_source, "exactly one string, not empty, must follow \"unknown\"");
    Ok(())
}

pub(in crate::verify) fn check_entry_count(tables: &Tables, node: NodeRef<'_>) -> Checked {
    match tables.as_string(node.field(0)) {
        Some(b"unknown") => check_unknown(tables, node)?,
        Some(b"function_entry_count" | b"synthetic_function_entry_count") => {
            ensure!(node.field(1).as_value().is_some(), "an entry count must be a constant");
        }
        _ => return Err(invalid!("a function's !prof must be an entry count or \"unknown\"")),
    }
    Ok(())
}

/// How many weights the instruction may have.
fn weight_counts(inst: InstRef<'_>) -> Checked<std::ops::RangeInclusive<usize>> {
    Ok(match inst.op() {
        Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr | Op::CallBr(_) => {
            let targets = inst.operands().filter(|operand| operand.as_block().is_some()).count();
            targets..=targets
        }
        Op::Call(..) => 1..=1,
        Op::Invoke(_) => 1..=2,
        Op::Select => 2..=2,
        other => return Err(invalid!("a {} cannot have branch weights", other.keyword())),
    })
}

pub(super) fn check_instruction(inst: InstRef<'_>, node: NodeRef<'_>) -> Checked {
    let tables = inst.function().tables();
    match tables.as_string(node.field(0)) {
        Some(b"unknown") => weight_counts(inst).and_then(|_| check_unknown(tables, node))?,
        Some(b"branch_weights") => {
            let has_origin = tables.as_string(node.field(1)).is_some();
            let mut weights = node.fields().skip(1 + usize::from(has_origin));
            let counts = weight_counts(inst)?;
            let fits = node.len() >= 2 && counts.contains(&weights.len());
            ensure!(fits, "there are {} weights, expected {}", weights.len(), counts.end());
            ensure!(weights.all(|weight| lookup::integer_in(tables, weight).is_some()), "a weight must be an integer");
        }
        Some(b"VP") => {
            ensure!(
                node.len() >= 5 && node.len() % 2 == 1,
                "\"VP\" needs a kind, a total, and pairs of value and count"
            );
            match lookup::number_in(tables, node.field(1)) {
                Some(INDIRECT_CALL_TARGET | MEMORY_OPERATION_SIZE) => {
                    ensure!(inst.op().call_site().is_some(), "this kind of value profile is only for calls");
                }
                kind => ensure!(kind == Some(VTABLE_TARGET), "unknown kind of value profile"),
            }
        }
        _ => return Err(invalid!("it must begin with \"branch_weights\", \"VP\" or \"unknown\"")),
    }
    Ok(())
}

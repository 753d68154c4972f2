//! Nodes that list ranges of integers. Each range is a start and an end, and may wrap around.

use num_bigint::BigInt;

use crate::ir::{NodeRef, Tables, Type, ensure, invalid};
use crate::verify::checker::{Checked, Mark, Marks};
use crate::verify::lookup;

/// `ty` is the type that the bounds must have.
pub(super) fn check(tables: &Tables, nodes: &mut Marks, node: NodeRef<'_>, ty: Type) -> Checked {
    nodes.once(node.id().index(), Mark::RANGES, |_| check_bounds(tables, node))?;
    check_type(tables, node, ty)
}

fn check_bounds(tables: &Tables, node: NodeRef<'_>) -> Checked {
    ensure!(!node.is_empty() && node.len().is_multiple_of(2), "it must hold one or more pairs of bounds");
    let integers = node.fields().map(|bound| lookup::integer_in(tables, bound)).collect::<Option<Vec<_>>>();
    let integers = integers.ok_or_else(|| invalid!("the bounds must be integers"))?;
    let alike = integers.iter().all(|&bound| tables.type_of(bound) == tables.type_of(integers[0]));
    ensure!(alike, "the bounds must all have one type");
    let bounds: Vec<BigInt> = integers.into_iter().filter_map(|bound| lookup::integer(tables, bound)).collect();
    let ranges = bounds.as_chunks::<2>().0;
    ensure!(ranges.iter().all(|[start, end]| start != end), "a range cannot be empty or full");
    ensure!(ranges.is_sorted_by(|[a, _], [b, _]| a < b), "the ranges must be in order of their signed starts");
    // Only the last range can wrap around, and then it must stop short of the first.
    let apart = ranges.windows(2).all(|pair| pair[0][0] < pair[0][1] && pair[0][1] < pair[1][0])
        && matches!(ranges, [[first, _], .., [start, end]] if start < end || end < first) == (ranges.len() > 1);
    ensure!(apart, "the ranges cannot overlap or touch");
    Ok(())
}

/// For a node whose bounds all have one type.
fn check_type(tables: &Tables, node: NodeRef<'_>, ty: Type) -> Checked {
    let found = node.field(0).as_value().map(|bound| tables.type_of(bound));
    ensure!(found == Some(ty), "the bounds must have type {}", tables.show_type(ty));
    Ok(())
}

pub(in crate::verify) fn check_absolute_symbol(
    tables: &Tables,
    nodes: &mut Marks,
    node: NodeRef<'_>,
    ty: Type,
) -> Checked {
    let all_ones = |position| node.field(position).as_value().and_then(|bound| tables.as_i64(bound)) == Some(-1);
    let is_anywhere = node.len() == 2 && all_ones(0) && node.field(0) == node.field(1);
    let outcome = if is_anywhere { check_type(tables, node, ty) } else { check(tables, nodes, node, ty) };
    outcome.map_err(|cause| invalid!("!absolute_symbol: {cause}"))
}

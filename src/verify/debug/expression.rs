//! `DIExpression`

#![allow(non_upper_case_globals, reason = "DWARF's names")]

use crate::ir::dwarf::*;
use crate::ir::{DebugFlags, Field, NodeKind, NodeRef, Tables, ensure, limits};
use crate::verify::checker::Checked;
use crate::verify::memo::Memos;

/// What the user of a valid expression has to check.
#[derive(Clone, Copy, Default)]
pub(in crate::verify) struct Summary {
    pub is_entry_value: bool,
    /// The offset and the size in bits.
    fragment: Option<(u64, u64)>,
}

/// `None` if the expression is not valid.
#[inline]
pub(super) fn summary(memos: &Memos, expression: NodeRef<'_>) -> Option<Summary> {
    memos.expressions.answer(expression.id(), expression.len(), || summarise(expression))
}

fn summarise(expression: NodeRef<'_>) -> Option<Summary> {
    let elements: smallvec::SmallVec<[u64; 16]> = expression.elements().collect();
    let body = elements.strip_prefix(&[DW_OP_LLVM_arg, 0]).unwrap_or(&elements);
    let (mut rest, mut summary) = (body, Summary::default());
    while let [operation, after @ ..] = rest {
        let (arguments, after) = after.split_at_checked(argument_count(*operation))?;
        let fits = match *operation {
            // LLVM looks no further.
            DW_OP_reg0..=DW_OP_reg31 | DW_OP_breg0..=DW_OP_breg31 => break,
            DW_OP_LLVM_fragment => {
                summary.fragment = Some((arguments[0], arguments[1]));
                after.is_empty()
            }
            DW_OP_LLVM_entry_value => {
                summary.is_entry_value = true;
                return (rest.len() == body.len() && arguments == [1]).then_some(summary);
            }
            DW_OP_stack_value => matches!(after, [] | [DW_OP_LLVM_fragment, ..]),
            DW_OP_swap => elements.len() > 1,
            other => is_plain(other),
        };
        rest = fits.then_some(after)?;
    }
    Some(summary)
}

fn is_plain(operation: u64) -> bool {
    matches!(
        operation,
        DW_OP_LLVM_arg
            | DW_OP_LLVM_convert
            | DW_OP_LLVM_extract_bits_sext
            | DW_OP_LLVM_extract_bits_zext
            | DW_OP_LLVM_implicit_pointer
            | DW_OP_LLVM_tag_offset
            | DW_OP_deref
            | DW_OP_deref_size
            | DW_OP_constu..=DW_OP_dup
            | DW_OP_over
            | DW_OP_rot..=DW_OP_xor
            | DW_OP_eq..=DW_OP_ne
            | DW_OP_lit0
            | DW_OP_regx
            | DW_OP_bregx
            | DW_OP_push_object_address
    )
}

pub(super) fn check_fragment(tables: &Tables, variable: NodeRef<'_>, summary: Summary) -> Checked {
    let is_artificial = variable.number(Field::Flags) & u64::from(DebugFlags::ARTIFICIAL.bits()) != 0;
    let (Some((offset, bits)), Some(ty)) = (summary.fragment.filter(|_| !is_artificial), variable.child(Field::Type))
    else {
        return Ok(());
    };
    let underlying = |ty| {
        let ty = tables.node(ty);
        ty.get(Field::BaseType).as_node().filter(|_| ty.kind() == NodeKind::DerivedType && ty.number(Field::Size) == 0)
    };
    let chain = std::iter::successors(Some(ty.id()), |&ty| underlying(ty)).take(limits::NESTING.into());
    if let Some(size @ 1..) = chain.last().map(|ty| tables.node(ty).number(Field::Size)) {
        // LLVM adds in 32 bits.
        let (offset, bits) = (offset as u32, bits as u32);
        ensure!(u64::from(offset.wrapping_add(bits)) <= size, "a fragment reaches beyond this variable");
        ensure!(u64::from(bits) != size, "a fragment covers all of this variable");
    }
    Ok(())
}

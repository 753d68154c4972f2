//! Most nodes are locations, so the way that compilers write them is tried first, in a straight line.

use super::specialised::ATOM_RANK_BITS;
use super::{Parser, Scanner};
use crate::ir::NodeKind;
use crate::ir::storage::{Ref, RefKind};

/// Passes exactly this text and the digits behind it, if they are next, and no gap after them.
#[inline(always)]
fn number_after(scan: &mut Scanner<'_>, text: &str) -> Option<u64> {
    if !scan.sees_text(text) {
        return None;
    }
    let (number, len) = scan.digits_ahead(text.len())?;
    scan.skip(len);
    Some(number)
}

/// As [`number_after`], where `text` ends in the `!` of a node. Returns also where that is.
#[inline(always)]
fn node_after(scan: &mut Scanner<'_>, text: &str) -> Option<(u64, usize)> {
    let at = scan.at() + text.len() - 1;
    Some((number_after(scan, text)?, at))
}

impl Parser<'_> {
    /// Passes `!DILocation(...)` and returns its fields. `None` if anything is unusual, and then nothing has changed.
    #[inline(always)]
    pub(super) fn eat_usual_location(&mut self) -> Option<[Ref; NodeKind::Location.fields().len()]> {
        let mut scan = self.scan;
        let line = number_after(&mut scan, "!DILocation(line: ")?;
        let column = number_after(&mut scan, ", column: ").unwrap_or(0);
        let scope = node_after(&mut scan, ", scope: !")?;
        let inlined_at = node_after(&mut scan, ", inlinedAt: !");
        let (mut atom_group, mut atom_rank) = (0, 0);
        if scan.peek() != b')' {
            atom_group = number_after(&mut scan, ", atomGroup: ")?;
            atom_rank = number_after(&mut scan, ", atomRank: ")?;
        }
        let largest = line | atom_group | scope.0 | inlined_at.map_or(0, |(number, _)| number);
        if largest >= Ref::PAYLOAD_LIMIT.into()
            || column >> u16::BITS | atom_rank >> ATOM_RANK_BITS != 0
            || !scan.eat(b')')
        {
            return None;
        }
        self.scan = scan;
        let scope = self.numbered_node(scope.0 as u32, scope.1).raw;
        let inlined_at = match inlined_at {
            Some((number, at)) => self.numbered_node(number as u32, at).raw,
            None => Ref::NONE,
        };
        let number = |number| Ref::new(RefKind::Number, number as u32);
        Some([number(line), number(column), scope, inlined_at, Ref::NONE, number(atom_group), number(atom_rank)])
    }
}

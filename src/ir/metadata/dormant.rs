//! Nodes that searches by content do not find until one of their kind is asked for.
//!
//! Most modules that were read never get another type or variable, and the table to find those is large.

use super::{Head, MetadataTable, NodeKind};
use crate::ir::storage::Ref;

/// With fewer nodes, the table that finds them is too small to be worth giving back.
pub(super) const FEWEST_NODES: usize = 4096;

#[derive(Clone)]
pub(super) struct Dormant {
    /// A bit for each [`group`] that has not been woken.
    groups: u64,
    /// A bit for each node that was findable. Of equal nodes, only one was.
    findable: Vec<u64>,
}

/// The bit of the nodes that are woken together. Equal nodes are in the same group.
#[inline(always)]
fn group(kind: NodeKind, fields: &[Ref]) -> u64 {
    // Passes give what they add a location without a line, which need not wake all those that have one.
    let is_artificial = kind == NodeKind::Location && fields.first().is_none_or(|line| line.is_none());
    1 << (if is_artificial { NodeKind::Tuple } else { kind } as u32 % u64::BITS)
}

impl MetadataTable {
    pub(in crate::ir) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.attachments.shrink_to_fit();
        if self.nodes.len() >= FEWEST_NODES {
            let mut findable = self.dormant.take().map_or_else(Vec::new, |dormant| dormant.findable);
            findable.resize(self.nodes.len().div_ceil(64), 0);
            self.nodes.take_findable().for_each(|number| findable[number as usize / 64] |= 1 << (number % 64));
            self.make_dormant(findable);
        }
    }

    /// `findable` has a bit for each node that searches are to find once its group is woken.
    pub(super) fn make_dormant(&mut self, findable: Vec<u64>) {
        self.dormant = Some(Box::new(Dormant { groups: u64::MAX, findable }));
    }

    /// Lets searches find any node that is equal to this.
    #[inline(always)]
    pub(super) fn wake(&mut self, kind: NodeKind, fields: &[Ref]) {
        if self.dormant.as_ref().is_some_and(|dormant| dormant.groups & group(kind, fields) != 0) {
            self.wake_groups(group(kind, fields));
        }
    }

    /// Lets searches find all nodes.
    pub(in crate::ir) fn wake_all(&mut self) {
        self.wake_groups(u64::MAX);
        self.dormant = None;
    }

    #[cold]
    #[inline(never)]
    fn wake_groups(&mut self, groups: u64) {
        let Self { nodes, dormant: Some(dormant), .. } = self else { return };
        dormant.groups &= !groups;
        let mut woken = Vec::new();
        for (word, first) in dormant.findable.iter_mut().zip((0..).step_by(64)) {
            let mut rest = *word;
            while rest != 0 {
                let bit = rest.trailing_zeros();
                rest &= rest - 1;
                let (&Head { kind, .. }, fields) = nodes.get(first + bit);
                if group(kind, fields) & groups != 0 {
                    *word &= !(1 << bit);
                    woken.push(first + bit);
                }
            }
        }
        nodes.reserve_findable(woken.len());
        for number in woken {
            nodes.make_findable(number);
        }
    }

    /// Keeps searches from finding a node, now and when its group is woken.
    pub(super) fn make_unfindable(&mut self, number: u32) {
        self.nodes.make_unfindable(number);
        if let Some(word) = self.dormant.as_mut().and_then(|dormant| dormant.findable.get_mut(number as usize / 64)) {
            *word &= !(1 << (number % 64));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;

    #[test]
    fn shrinking_leaves_equal_nodes_equal() {
        let mut module = Module::new("m");
        let scope = module.md_tuple(&[]);
        let all = |module: &mut Module| -> Vec<_> {
            (0..FEWEST_NODES as u32).map(|line| module.di_location(line, 1, scope, None)).collect()
        };
        let (locations, duplicate) = (all(&mut module), module.reserve_node());
        let (survivor, changed) = (module.md_tuple(&[scope.into()]), module.di_expression(&[1]));
        module.try_define_node(duplicate, NodeKind::Tuple, false, &[scope.into()]).unwrap();
        module.merge_equal_nodes();
        for _ in 0..2 {
            module.shrink_to_fit();
        }
        module.try_set_node(changed, NodeKind::Expression, true, &[]).unwrap();
        assert_eq!(module.md_tuple(&[scope.into()]), survivor);
        assert_eq!(all(&mut module), locations);
        assert_ne!(module.di_expression(&[1]), changed);
        assert_ne!(module.di_expression(&[]), changed);
    }
}

//! Instructions that open regions inside each other: pads, and convergence tokens.

use crate::ir::Inst;
use crate::ir::storage::HashMap;

/// The instruction that opens a region, or `None` for the function as a whole.
pub(super) type Region = Option<Inst>;

/// A tree of regions in which going outwards any distance takes a logarithmic number of steps.
#[derive(Default)]
pub(super) struct Nesting(HashMap<Inst, Links>);

#[derive(Clone, Copy, Default)]
struct Links {
    parent: Region,
    /// Further out, by one less than a power of two: Myers's skew-binary jumps.
    jump: Region,
    depth: usize,
}

impl Nesting {
    pub fn has(&self, region: Region) -> bool {
        region.is_none_or(|inst| self.0.contains_key(&inst))
    }

    /// Here and below, the tree must have every region that it is asked about.
    fn links(&self, region: Region) -> Links {
        region.map_or(Links::default(), |inst| self.0[&inst])
    }

    pub fn add(&mut self, inst: Inst, parent: Region) {
        let near = self.links(parent);
        let middle = self.links(near.jump);
        let are_equal = near.depth - middle.depth == middle.depth - self.links(middle.jump).depth;
        let jump = if are_equal { middle.jump } else { parent };
        self.0.insert(inst, Links { parent, jump, depth: near.depth + 1 });
    }

    /// The first region from `region` outwards that passes a test which all those further out pass too.
    pub fn innermost(&self, mut region: Region, test: impl Fn(Inst) -> bool) -> Region {
        while !region.is_none_or(&test) {
            let Links { parent, jump, .. } = self.links(region);
            region = if jump.is_none_or(&test) { parent } else { jump };
        }
        region
    }

    /// Whether `inner` is `outer` or lies inside it.
    pub fn holds(&self, outer: Region, inner: Region) -> bool {
        let depth = self.links(outer).depth;
        self.innermost(inner, |inst| self.0[&inst].depth <= depth) == outer
    }

    /// The innermost region that holds both.
    pub fn around(&self, left: Region, right: Region) -> Region {
        self.innermost(left, |inst| self.holds(Some(inst), right))
    }
}

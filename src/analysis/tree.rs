//! A dominator tree of either direction, by Lengauer and Tarjan's method with path compression: O(m log n).

use std::ops::Range;

use super::lists::{Lists, reset};
use super::search::{Search, Vertex};
use crate::Block;

#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    /// By [`Block::index`].
    nodes: Vec<TreeNode>,
    /// Every subtree is a run of this.
    preorder: Vec<Block>,
    work: Vec<Work>,
    path: Vec<Vertex>,
}

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    block: Option<Block>,
    parent: Option<Block>,
    /// Its subtree in `preorder`.
    start: u32,
    len: u32,
}

/// What the method keeps for one vertex.
#[derive(Clone, Copy, Debug, Default)]
struct Work {
    semi: Vertex,
    dominator: Vertex,
    /// Some way up the search tree.
    ancestor: Vertex,
    /// The vertex with the least `semi` from this one up to, and without, `ancestor`.
    best: Vertex,
    /// The first of those that have this one as their `semi`, and the next in the list that this one is in.
    bucket: Vertex,
    next_in_bucket: Vertex,
    subtree_len: u32,
    next_child_start: u32,
}

impl Tree {
    /// `sources` are the edges that the search followed, reversed.
    pub(super) fn compute(&mut self, search: &Search, sources: &Lists) {
        self.work.clear();
        self.work.push(Work::default());
        self.work.extend(search.preorder.iter().zip(1..).map(|(&(_, parent), vertex)| Work {
            semi: parent,
            dominator: parent,
            ancestor: parent,
            best: vertex,
            subtree_len: 1,
            ..Work::default()
        }));
        self.find_dominators(search, sources);
        self.lay_out(search);
    }

    fn find_dominators(&mut self, search: &Search, sources: &Lists) {
        for (index, &(block, parent)) in search.preorder.iter().enumerate().rev() {
            let vertex = index as Vertex + 1;
            let mut waiting = self.work[vertex as usize].bucket;
            while waiting != 0 {
                let best = self.best_above(waiting, vertex);
                let dominator = if self.work[best as usize].semi < vertex { best } else { vertex };
                self.work[waiting as usize].dominator = dominator;
                waiting = self.work[waiting as usize].next_in_bucket;
            }
            let mut semi = parent;
            for source in sources.get(block).iter().map(|&source| search.vertex(source)) {
                if source > vertex {
                    let best = self.best_above(source, vertex);
                    semi = semi.min(self.work[best as usize].semi);
                } else if source != 0 {
                    semi = semi.min(source);
                }
            }
            // If `semi` is the parent or the virtual root, it is the dominator as well.
            let next_in_bucket =
                if semi == parent { 0 } else { std::mem::replace(&mut self.work[semi as usize].bucket, vertex) };
            let work = &mut self.work[vertex as usize];
            (work.semi, work.dominator, work.next_in_bucket) = (semi, semi, next_in_bucket);
        }
        for vertex in 1..self.work.len() {
            let Work { semi, dominator, .. } = self.work[vertex];
            if dominator != semi {
                self.work[vertex].dominator = self.work[dominator as usize].dominator;
            }
        }
    }

    /// The vertex with the least `semi` on the way up from `start`, among those that come after `limit`.
    fn best_above(&mut self, start: Vertex, limit: Vertex) -> Vertex {
        let Self { work, path, .. } = self;
        let mut top = start;
        while work[top as usize].ancestor > limit {
            path.push(top);
            top = work[top as usize].ancestor;
        }
        let Work { ancestor, mut best, .. } = work[top as usize];
        while let Some(below) = path.pop() {
            let own = work[below as usize].best;
            if work[own as usize].semi <= work[best as usize].semi {
                best = own;
            }
            (work[below as usize].ancestor, work[below as usize].best) = (ancestor, best);
        }
        best
    }

    /// A dominator comes ahead of its children in the search, so two plain loops number the tree.
    fn lay_out(&mut self, search: &Search) {
        let Self { nodes, preorder, work, .. } = self;
        for vertex in (1..work.len()).rev() {
            let Work { dominator, subtree_len, .. } = work[vertex];
            work[dominator as usize].subtree_len += subtree_len;
        }
        reset(nodes, search.bound(), TreeNode::default());
        preorder.clear();
        preorder.extend_from_slice(&search.postorder);
        for (&(block, _), vertex) in search.preorder.iter().zip(1..) {
            let Work { dominator, subtree_len: len, .. } = work[vertex];
            let start = work[dominator as usize].next_child_start;
            work[dominator as usize].next_child_start += len;
            work[vertex].next_child_start = start + 1;
            let parent = (dominator != 0).then(|| search.block(dominator));
            nodes[block.index()] = TreeNode { block: Some(block), parent, start, len };
            preorder[start as usize] = block;
        }
    }

    #[inline]
    fn node(&self, block: Block) -> Option<&TreeNode> {
        self.nodes.get(block.index()).filter(|node| node.block == Some(block))
    }

    #[inline]
    pub(super) fn parent(&self, block: Block) -> Option<Block> {
        self.node(block)?.parent
    }

    #[inline]
    pub(super) fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Empty for a block that is not in the tree.
    #[inline]
    pub(super) fn subtree(&self, block: Block) -> Range<usize> {
        self.node(block).map_or(0..0, |node| node.start as usize..(node.start + node.len) as usize)
    }

    /// A block that is not in the tree is below every block.
    #[inline]
    pub(super) fn is_above(&self, upper: Block, lower: Block) -> bool {
        self.node(lower)
            .is_none_or(|lower| self.node(upper).is_some_and(|upper| lower.start.wrapping_sub(upper.start) < upper.len))
    }

    pub(super) fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        let Range { start, end } = self.subtree(block);
        let at = move |place: usize| (place < end).then(|| self.preorder[place]);
        std::iter::successors(at(start + 1), move |&child| at(self.subtree(child).end))
    }

    pub(super) fn common_ancestor(&self, left: Block, right: Block) -> Option<Block> {
        self.node(left).and(self.node(right))?;
        std::iter::successors(Some(left), |&block| self.parent(block)).find(|&block| self.is_above(block, right))
    }
}

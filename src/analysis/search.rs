//! Depth-first search, along edges or against them.

use std::ops::Range;

use super::lists::{Lists, reset};
use crate::Block;

/// A block's place in preorder, from 1. Zero is a virtual root above all roots, and also means "not reached".
pub(super) type Vertex = u32;

#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    /// By [`Block::index`].
    vertices: Vec<Vertex>,
    /// Each block that was reached, with its parent in the search tree.
    pub preorder: Vec<(Block, Vertex)>,
    pub postorder: Vec<Block>,
    /// The open vertices, with the places of the edges that they have yet to follow.
    path: Vec<(Vertex, Range<u32>)>,
}

impl Search {
    pub(super) fn clear(&mut self, bound: usize) {
        let Self { vertices, preorder, postorder, path: _ } = self;
        reset(vertices, bound, 0);
        preorder.clear();
        postorder.clear();
    }

    pub(super) fn bound(&self) -> usize {
        self.vertices.len()
    }

    /// The vertex of a block of the searched function.
    #[inline]
    pub(super) fn vertex(&self, block: Block) -> Vertex {
        self.vertices[block.index()]
    }

    /// Whether any block at all is among those reached.
    #[inline]
    pub(super) fn has_reached(&self, block: Block) -> bool {
        self.vertices.get(block.index()).is_some_and(|&vertex| vertex != 0 && self.block(vertex) == block)
    }

    #[inline]
    pub(super) fn block(&self, vertex: Vertex) -> Block {
        self.preorder[vertex as usize - 1].0
    }

    /// Adds all that can be reached from `root` and has not been yet.
    pub(super) fn run(&mut self, root: Block, edges: &Lists) {
        if self.vertex(root) != 0 {
            return;
        }
        let (mut vertex, mut rest) = (self.enter(root, 0), edges.places(root));
        loop {
            let mut targets = rest.by_ref().map(|place| edges.items()[place as usize]);
            if let Some(target) = targets.find(|&target| self.vertex(target) == 0) {
                self.path.push((vertex, rest));
                (vertex, rest) = (self.enter(target, vertex), edges.places(target));
            } else {
                self.postorder.push(self.block(vertex));
                let Some(parent) = self.path.pop() else { return };
                (vertex, rest) = parent;
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, block: Block, parent: Vertex) -> Vertex {
        self.preorder.push((block, parent));
        let vertex = self.preorder.len() as Vertex;
        self.vertices[block.index()] = vertex;
        vertex
    }
}

//! Depth-first search, along edges or against them.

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
    /// The open vertices, with how many of their edges have been followed.
    path: Vec<(Vertex, u32)>,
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
        if self.vertex(root) == 0 {
            self.enter(root, 0);
        }
        while let Some(&(vertex, followed)) = self.path.last() {
            let block = self.block(vertex);
            let rest = &edges.get(block)[followed as usize..];
            if let Some(skipped) = rest.iter().position(|&target| self.vertex(target) == 0) {
                let top = self.path.len() - 1;
                self.path[top].1 += skipped as u32 + 1;
                self.enter(rest[skipped], vertex);
            } else {
                self.postorder.push(block);
                self.path.pop();
            }
        }
    }

    #[inline]
    fn enter(&mut self, block: Block, parent: Vertex) {
        self.preorder.push((block, parent));
        let vertex = self.preorder.len() as Vertex;
        self.vertices[block.index()] = vertex;
        self.path.push((vertex, 0));
    }
}

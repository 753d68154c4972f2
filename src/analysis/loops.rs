//! Natural loops.

use std::ops::Range;

use super::lists::reset;
use super::{Cfg, Dominators};
use crate::Block;

/// A function's natural loops. A cycle that can be entered at two blocks is not one.
#[doc(alias = "LoopInfo")]
#[derive(Clone, Debug, Default)]
pub struct Loops {
    /// Inner loops come ahead of those around them.
    loops: Vec<LoopData>,
    /// By [`Block::index`]: the block, and its innermost loop.
    innermost: Vec<Option<(Block, u32)>>,
    /// Every loop is a run of this: its own blocks, then its inner loops.
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
struct LoopData {
    parent: Option<u32>,
    /// A short cut towards the outermost loop around it that has been found so far.
    outer: u32,
    depth: u32,
    own_blocks: usize,
    run: Range<usize>,
    /// Where in `run` the next block or inner loop goes.
    cursor: usize,
}

/// A header, and the blocks that it dominates and that lead back to it.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    loops: &'a Loops,
    number: u32,
}

impl Loops {
    /// The loops of a graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        loops.compute(cfg, dominators);
        loops
    }

    /// Makes it the loops of this graph, in the memory that it has.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.loops.clear();
        reset(&mut self.innermost, cfg.successors.bound(), None);
        let (mut pending, mut headers) = (Vec::new(), Vec::new());
        let sources = |block| cfg.predecessors(block).iter().copied().filter(|&source| cfg.is_reachable(source));
        for &header in dominators.preorder().iter().rev() {
            pending.extend(sources(header).filter(|&source| dominators.dominates(header, source)));
            if pending.is_empty() {
                continue;
            }
            let this = self.loops.len() as u32;
            self.loops.push(LoopData { parent: None, outer: this, depth: 1, own_blocks: 1, run: 0..0, cursor: 0 });
            self.innermost[header.index()] = Some((header, this));
            headers.push(header);
            while let Some(block) = pending.pop() {
                let Some((_, inner)) = self.innermost[block.index()] else {
                    self.innermost[block.index()] = Some((block, this));
                    self.loops[this as usize].own_blocks += 1;
                    pending.extend(sources(block));
                    continue;
                };
                let inner = self.outermost(inner) as usize;
                if inner != this as usize {
                    (self.loops[inner].parent, self.loops[inner].outer) = (Some(this), this);
                    pending.extend(sources(headers[inner]));
                }
            }
        }
        self.lay_out(cfg);
    }

    fn outermost(&mut self, mut number: u32) -> u32 {
        while self.loops[number as usize].outer != number {
            let further = self.loops[self.loops[number as usize].outer as usize].outer;
            self.loops[number as usize].outer = further;
            number = further;
        }
        number
    }

    fn lay_out(&mut self, cfg: &Cfg) {
        let Self { loops, innermost, blocks } = self;
        for number in 0..loops.len() {
            loops[number].run.end += loops[number].own_blocks;
            if let Some(parent) = loops[number].parent {
                loops[parent as usize].run.end += loops[number].run.end;
            }
        }
        let mut total = 0;
        for number in (0..loops.len()).rev() {
            let len = loops[number].run.len();
            let (cursor, outer_depth) = match loops[number].parent.map(|parent| &mut loops[parent as usize]) {
                Some(parent) => (&mut parent.cursor, parent.depth),
                None => (&mut total, 0),
            };
            let start = std::mem::replace(cursor, *cursor + len);
            let data = &mut loops[number];
            (data.run, data.cursor, data.depth) = (start..start + len, start + data.own_blocks, outer_depth + 1);
        }
        blocks.clear();
        blocks.extend_from_slice(&cfg.reverse_post_order()[..total]);
        loops.iter_mut().for_each(|data| data.cursor = data.run.start);
        for (block, number) in cfg.reverse_post_order().iter().filter_map(|block| innermost[block.index()]) {
            blocks[loops[number as usize].cursor] = block;
            loops[number as usize].cursor += 1;
        }
    }

    /// All loops, each ahead of those inside it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Loop<'_>> + DoubleEndedIterator + Clone {
        (0..self.loops.len() as u32).rev().map(|number| Loop { loops: self, number })
    }

    /// The innermost loop that a block is in.
    #[doc(alias = "getLoopFor")]
    pub fn innermost(&self, block: Block) -> Option<Loop<'_>> {
        let (owner, number) = (*self.innermost.get(block.index())?)?;
        (owner == block).then_some(Loop { loops: self, number })
    }
}

impl<'a> Loop<'a> {
    fn data(self) -> &'a LoopData {
        &self.loops.loops[self.number as usize]
    }

    /// The block by which it is entered.
    pub fn header(self) -> Block {
        self.blocks()[0]
    }

    /// Its blocks, those of inner loops included. The header is the first.
    pub fn blocks(self) -> &'a [Block] {
        &self.loops.blocks[self.data().run.clone()]
    }

    /// The loop directly around it.
    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|number| Self { number, ..self })
    }

    /// One more than the number of loops around it.
    pub fn depth(self) -> usize {
        self.data().depth as usize
    }

    /// Whether a block is among its [`blocks`](Self::blocks), in constant time.
    pub fn contains(self, block: Block) -> bool {
        self.loops.innermost(block).is_some_and(|inner| self.data().run.contains(&inner.data().run.start))
    }

    /// The source of each edge back to the header.
    pub fn latches(self, cfg: &'a Cfg) -> impl Iterator<Item = Block> + Clone + 'a {
        cfg.predecessors(self.header()).iter().copied().filter(move |&source| self.contains(source))
    }

    /// The source and target of each edge that leaves it.
    pub fn exit_edges(self, cfg: &'a Cfg) -> impl Iterator<Item = (Block, Block)> + Clone + 'a {
        let edges = |&source| cfg.successors(source).iter().map(move |&target| (source, target));
        self.blocks().iter().flat_map(edges).filter(move |&(_, target)| !self.contains(target))
    }
}

impl std::fmt::Debug for Loop<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Loop").field(&self.blocks()).finish()
    }
}

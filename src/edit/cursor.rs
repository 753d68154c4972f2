//! Walking a body while it is changed.

use crate::ir::{FunctionMut, FunctionRef};
use crate::{Block, Inst};

/// A walk over instructions that borrows nothing, so the body can be changed on the way.
///
/// It looks one instruction ahead. The current one may be erased or moved, its block may be split, and what is added
/// next to it is not visited. Erasing the next one, before the walk has come to it, makes [`next`](Self::next) panic.
///
/// ```
/// let text = "define void @f(i32 %x) {\n %a = add i32 %x, 1\n %b = mul i32 %x, 2\n ret void\n}";
/// let mut module = irena::read(text.as_bytes(), "demo")?;
/// let mut f = module.body_mut(module.find_function("f").unwrap());
/// let mut cursor = f.view().cursor();
/// while let Some(inst) = cursor.next(&f) {
///     if matches!(f.view().inst(inst).op(), irena::ir::Op::Binary(_)) {
///         f.erase(inst)?;
///     }
/// }
/// assert_eq!(f.view().inst_count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "make_early_inc_range")]
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    next: Option<Inst>,
    crosses_blocks: bool,
}

impl Cursor {
    /// The next instruction.
    #[inline]
    #[track_caller]
    pub fn next(&mut self, function: &FunctionMut<'_>) -> Option<Inst> {
        let function = function.view();
        let current = function.inst(self.next?);
        self.next = match current.next() {
            Some(next) => Some(next.id()),
            None if self.crosses_blocks => first_from(function, function.next_block(current.block())),
            None => None,
        };
        Some(current.id())
    }
}

fn first_from(function: FunctionRef<'_>, block: Option<Block>) -> Option<Inst> {
    let mut blocks = std::iter::successors(block, |&block| function.next_block(block));
    blocks.find_map(|block| function.first_inst(block)).map(|first| first.id())
}

impl FunctionRef<'_> {
    /// A walk over the instructions of all blocks.
    pub fn cursor(self) -> Cursor {
        Cursor { next: first_from(self, self.entry()), crosses_blocks: true }
    }

    /// A walk over the instructions that a block has now.
    #[track_caller]
    pub fn block_cursor(self, block: Block) -> Cursor {
        Cursor { next: self.first_inst(block).map(|first| first.id()), crosses_blocks: false }
    }
}

//! The numbers of one function's values, and the predecessors of its blocks.

use crate::ir::storage::{Ref, RefKind};
use crate::ir::{Block, FunctionRef, RawType, Str, Type, Value};

/// How a value of a function is mentioned.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Number(u32),
    Name(Str),
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    /// The value that the slot is for. An operand that dangles has another generation.
    raw: Ref,
    pub ty: RawType,
    pub label: Label,
}

const VACANT: Local = Local { raw: Ref::NONE, ty: Type::VOID.raw, label: Label::Number(0) };

#[derive(Default)]
pub(super) struct Locals {
    /// Instructions by slot, then blocks by slot, then arguments.
    slots: Vec<Local>,
    /// Where each of those three begins in `slots`.
    starts: [usize; 3],
    /// By block: one more than the place of its latest edge.
    latest_edges: Vec<u32>,
    /// The block that an edge comes from, and one more than the place of the edge before.
    edges: Vec<(Ref, u32)>,
}

impl Locals {
    pub fn number(&mut self, function: FunctionRef<'_>) {
        let Self { slots, starts, latest_edges, edges } = self;
        let (blocks, args) = (function.inst_bound(), function.inst_bound() + function.block_bound());
        *starts = [0, blocks, args];
        slots.clear();
        slots.resize(args + function.args().len(), VACANT);
        let (has_names, mut count) = (function.has_names(), 0);
        let mut add = |slot: usize, value: Value, ty: Type| {
            let name = if has_names { function.local_name(value) } else { Str::EMPTY };
            let label = if name.is_empty() { Label::Number(count) } else { Label::Name(name) };
            count += u32::from(name.is_empty() && !ty.is_void());
            slots[slot] = Local { raw: if ty.is_void() { Ref::NONE } else { value.raw }, ty: ty.raw, label };
        };
        for (position, arg) in function.args().enumerate() {
            add(args + position, arg, function.type_of(arg));
        }
        latest_edges.clear();
        latest_edges.resize(function.block_bound(), 0);
        edges.clear();
        for block in function.blocks() {
            add(blocks + block.index(), block.into(), Type::LABEL);
            for inst in function.insts(block) {
                add(inst.id().raw.slot(), inst.value(), inst.ty());
            }
            for target in function.successors(block).filter(|&target| function.contains(target)) {
                edges.push((block.raw, latest_edges[target.index()]));
                latest_edges[target.index()] = edges.len() as u32;
            }
        }
    }

    /// An instruction with a result, a block or an argument, unless it is not in the function.
    #[inline(always)]
    pub fn get(&self, raw: Ref) -> Option<Local> {
        let start = self.starts.get((raw.kind() as usize).wrapping_sub(RefKind::Inst as usize))?;
        self.slots.get(start + raw.slot()).copied().filter(|local| local.raw == raw)
    }

    /// Follows the edges into a block, from the last in the text to the first, as LLVM's use lists have them.
    pub fn next_predecessor(&self, block: Block, cursor: &mut Option<u32>) -> Option<Ref> {
        let link = cursor.unwrap_or(self.latest_edges[block.index()]);
        let (from, earlier) = self.edges[link.checked_sub(1)? as usize];
        *cursor = Some(earlier);
        Some(from)
    }
}

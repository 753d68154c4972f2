//! The numbers of one function's values, and the predecessors of its blocks.

use crate::ir::storage::{LocalMap, Ref};
use crate::ir::{Block, FunctionRef, RawType, Str, Type, Value};

/// How a value of a function is mentioned.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Number(u32),
    Name(Str),
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub ty: RawType,
    pub label: Label,
}

#[derive(Default)]
pub(super) struct Locals {
    values: LocalMap<Local>,
    /// By block: one more than the place of its latest edge.
    latest_edges: Vec<u32>,
    /// The block that an edge comes from, and one more than the place of the edge before.
    edges: Vec<(Ref, u32)>,
}

impl Locals {
    pub fn number(&mut self, function: FunctionRef<'_>) {
        let Self { values, latest_edges, edges } = self;
        let filler = Local { ty: Type::VOID.raw, label: Label::Number(0) };
        values.reset(function.inst_bound(), function.block_bound(), function.args().len(), filler);
        let (has_names, mut count) = (function.has_names(), 0);
        let mut add = |value: Value, ty: Type| {
            let name = if has_names { function.local_name(value) } else { Str::EMPTY };
            let label = if name.is_empty() { Label::Number(count) } else { Label::Name(name) };
            count += u32::from(name.is_empty());
            values.insert(value.raw, Local { ty: ty.raw, label });
        };
        function.args().for_each(|arg| add(arg, function.type_of(arg)));
        latest_edges.clear();
        latest_edges.resize(function.block_bound(), 0);
        edges.clear();
        for block in function.blocks() {
            add(block.into(), Type::LABEL);
            for inst in function.insts(block).filter(|inst| !inst.ty().is_void()) {
                add(inst.value(), inst.ty());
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
        self.values.get(raw)
    }

    /// Follows the edges into a block, from the last in the text to the first, as LLVM's use lists have them.
    pub fn next_predecessor(&self, block: Block, cursor: &mut Option<u32>) -> Option<Ref> {
        let link = cursor.unwrap_or(self.latest_edges[block.index()]);
        let (from, earlier) = self.edges[link.checked_sub(1)? as usize];
        *cursor = Some(earlier);
        Some(from)
    }
}

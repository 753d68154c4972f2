//! How one function's values are spelled, and the predecessors of its blocks.

use super::writer::common_type;
use crate::ir::spelling::Buffer;
use crate::ir::storage::{LocalMap, Ref};
use crate::ir::{Block, FunctionRef, RawType, Str, Type, Value};

/// An instruction with a result, a block or an argument. Its spelling is such as `i32 %x`, or `%x` if the type is
/// not a common one.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub ty: RawType,
    /// Where the spelling begins, where its `%` is, and where it ends.
    start: u32,
    sigil: u32,
    end: u32,
}

impl Local {
    #[inline(always)]
    pub fn has_type(self) -> bool {
        self.start != self.sigil
    }
}

#[derive(Default)]
pub(super) struct Locals {
    values: LocalMap<Local>,
    spellings: Buffer,
    next_number: u32,
    /// By block: one more than the place of its latest edge.
    latest_edges: Vec<u32>,
    /// The block that an edge comes from, and one more than the place of the edge before.
    edges: Vec<(Ref, u32)>,
}

impl Locals {
    pub fn number(&mut self, function: FunctionRef<'_>) {
        function.prefetch();
        let filler = Local { ty: Type::VOID.raw, start: 0, sigil: 0, end: 0 };
        self.values.reset(function.inst_bound(), function.block_bound(), function.args().len(), filler);
        self.spellings.truncate(0);
        self.next_number = 0;
        self.latest_edges.clear();
        self.latest_edges.resize(function.block_bound(), 0);
        self.edges.clear();
        for arg in function.args() {
            self.add(function, arg, function.local_name(arg), function.type_of(arg));
        }
        for block in function.blocks() {
            self.add(function, block.into(), function.local_name(block.into()), Type::LABEL);
            for inst in function.insts(block) {
                // Only retyping leaves a name on an instruction without a result.
                if !inst.ty().is_void() || !function.local_name(inst.value()).is_empty() {
                    self.add(function, inst.value(), function.local_name(inst.value()), inst.ty());
                }
            }
            for target in function.successors(block).filter(|&target| function.contains(target)) {
                self.edges.push((block.raw, self.latest_edges[target.index()]));
                self.latest_edges[target.index()] = self.edges.len() as u32;
            }
        }
        assert!(u32::try_from(self.spellings.len()).is_ok(), "the names in one function take more than 4 GiB");
    }

    #[inline(always)]
    fn add(&mut self, function: FunctionRef<'_>, value: Value, name: Str, ty: Type) {
        let out = &mut self.spellings;
        let start = out.len() as u32;
        if let Some(name) = common_type(ty.raw) {
            out.short(name);
            out.push(b' ');
        }
        let sigil = out.len() as u32;
        out.push(b'%');
        match name {
            Str::EMPTY => {
                out.number(self.next_number);
                self.next_number += 1;
            }
            name => function.write_interned_name(out, name),
        }
        self.values.insert(value.raw, Local { ty: ty.raw, start, sigil, end: out.len() as u32 });
    }

    /// Nothing if the value is not in the function.
    #[inline(always)]
    pub fn get(&self, raw: Ref) -> Option<Local> {
        self.values.get(raw)
    }

    #[inline(always)]
    fn copy(&self, start: u32, end: u32, out: &mut Buffer) {
        out.start_of::<48>(self.spellings.source_from(start as usize), (end - start) as usize);
    }

    /// Writes the whole spelling, such as `i32 %x`.
    #[inline(always)]
    pub fn write_typed(&self, local: Local, out: &mut Buffer) {
        self.copy(local.start, local.end, out);
    }

    /// Writes such as `%x`.
    #[inline(always)]
    pub fn write(&self, local: Local, out: &mut Buffer) {
        self.copy(local.sigil, local.end, out);
    }

    /// Writes such as `x`.
    #[inline(always)]
    pub fn write_label(&self, local: Local, out: &mut Buffer) {
        self.copy(local.sigil + 1, local.end, out);
    }

    /// The blocks that lead to this one, once for each edge, from the last in the text to the first. That is how
    /// LLVM's use lists have them.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Ref> {
        let mut link = self.latest_edges[block.index()];
        std::iter::from_fn(move || {
            let (from, earlier) = self.edges[link.checked_sub(1)? as usize];
            link = earlier;
            Some(from)
        })
    }
}

//! Blocks, phis and terminators.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, TrapCode};
use cranelift_frontend::Switch;
use smallvec::SmallVec;

use super::{Leaves, Lowering, shape, with_inst};
use crate::ir::{InstRef, Op};
use crate::jit::constants::block_number;
use crate::jit::error::Outcome;
use crate::jit::program::HashMap;
use crate::{Block, Inst, Value};

/// All traps are `ud2`, and nothing reads the code.
pub(super) const TRAP: TrapCode = TrapCode::unwrap_user(1);

/// What a phi takes on one edge. Sorted by edge, they are the arguments of the branches.
pub(super) struct PhiInput {
    edge: (usize, usize),
    phi: Inst,
    value: Value,
}

impl Lowering<'_, '_, '_> {
    /// Makes a block for each reachable one, with parameters for its phis.
    pub(super) fn create_blocks(&mut self) -> Outcome {
        let f = self.f;
        self.scratch.blocks.clear();
        self.scratch.blocks.resize(f.block_bound(), None);
        self.scratch.inputs.clear();
        for position in 0..self.scratch.cfg.reverse_post_order().len() {
            let (block, lowered) = (self.scratch.cfg.reverse_post_order()[position], self.b.create_block());
            self.scratch.blocks[block.index()] = Some(lowered);
            for phi in f.phis(block) {
                let types = shape::leaves(&f, phi.ty()).map_err(|refusal| with_inst(refusal, phi))?;
                let params: Leaves =
                    types.iter().map(|&ty| self.b.append_block_param(lowered, shape::holder(ty))).collect();
                self.define(phi.id().index(), &params);
                let input =
                    |(value, from): (_, Block)| PhiInput { edge: (from.index(), block.index()), phi: phi.id(), value };
                self.scratch.inputs.extend(phi.incoming().map(input));
            }
        }
        self.scratch.inputs.sort_by_key(|input| input.edge);
        self.scratch.inputs.dedup_by_key(|input| (input.edge, input.phi));
        Ok(())
    }

    pub(super) fn block(&self, block: Block) -> clif::Block {
        self.scratch.blocks[block.index()].expect("the block is reachable")
    }

    fn edge(&mut self, from: Block, to: Block) -> Outcome<(clif::Block, SmallVec<[BlockArg; 8]>)> {
        let edge = (from.index(), to.index());
        let mut next = self.scratch.inputs.partition_point(|input| input.edge < edge);
        let mut args = SmallVec::new();
        while let Some(value) =
            self.scratch.inputs.get(next).filter(|input| input.edge == edge).map(|input| input.value)
        {
            args.extend(self.value(value)?.into_iter().map(BlockArg::Value));
            next += 1;
        }
        Ok((self.block(to), args))
    }

    fn jump(&mut self, from: Block, to: Block) -> Outcome {
        let (target, args) = self.edge(from, to)?;
        self.b.ins().jump(target, &args);
        Ok(())
    }

    pub(super) fn terminator(&mut self, inst: InstRef<'_>) -> Outcome {
        let from = inst.block();
        let target = |index| inst.operand(index).as_block().expect("the operand is a block");
        match inst.op() {
            Op::Ret => self.leave(inst.operands().get(0))?,
            Op::Br => self.jump(from, target(0))?,
            Op::CondBr => {
                let condition = self.scalar(inst.operand(0))?;
                let ((yes, yes_args), (no, no_args)) = (self.edge(from, target(1))?, self.edge(from, target(2))?);
                self.b.ins().brif(condition, yes, &yes_args, no, &no_args);
            }
            Op::Switch => {
                let cases =
                    inst.cases().map(|(case, to)| Ok((self.linker.evaluate(case)?, to))).collect::<Outcome<_>>()?;
                self.switch(inst, cases, target(1))?;
            }
            Op::IndirectBr if inst.operands().len() > 1 => {
                let cases = inst.operands().filter_map(Value::as_block).map(|to| (block_number(to), to)).collect();
                self.switch(inst, cases, target(1))?;
            }
            _ => {
                self.b.ins().trap(TRAP);
            }
        }
        Ok(())
    }

    fn switch(&mut self, inst: InstRef<'_>, cases: Vec<(u128, Block)>, default: Block) -> Outcome {
        let value = self.scalar(inst.operand(0))?;
        // A jump table passes no arguments, so a target with phis is reached through a block of its own.
        let (mut detours, mut known) = (Vec::new(), HashMap::default());
        let mut way_to = |to: Block| match self.f.phis(to).next() {
            None => self.block(to),
            Some(_) => *known.entry(to).or_insert_with(|| {
                let detour = self.b.create_block();
                detours.push((detour, to));
                detour
            }),
        };
        let mut switch = Switch::new();
        for (case, to) in cases {
            if !switch.entries().contains_key(&case) {
                switch.set_entry(case, way_to(to));
            }
        }
        let default = way_to(default);
        switch.emit(self.b, value, default);
        for (detour, to) in detours {
            self.b.switch_to_block(detour);
            self.jump(inst.block(), to)?;
        }
        Ok(())
    }
}

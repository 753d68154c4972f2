//! Use-list order directives. Uses have no order here, so a directive is checked and not kept.

use super::{Parsed, Parser};
use crate::ir::storage::{HashMap, Ref, RefKind};
use crate::ir::{Constant, Op, Value};

/// How often each value is used by what has been read. It is brought up to date only when a directive asks.
#[derive(Default)]
pub(super) struct UseCounts {
    counts: HashMap<Value, usize>,
    counted_globals: usize,
    counted_constants: usize,
}

impl Parser<'_> {
    /// `T value, { indices }`
    pub(super) fn use_list_order(&mut self, at: usize) -> Parsed {
        let ty = self.ty()?;
        let value = self.value(ty)?;
        self.check_permutation(value, at)
    }

    /// `@function, %block, { indices }`
    pub(super) fn block_use_list_order(&mut self, at: usize) -> Parsed {
        let name = self.name_with(b'@', "the name of a function")?;
        let defined = self.find_global(name).filter(|&global| !self.symbols.is_awaited(global));
        let Some(function) = defined.and_then(|global| self.module.as_function(global)) else {
            return Err(fault!(at, "{} is not a function that is defined above", self.show('@', name)));
        };
        self.scan.expect(b',')?;
        let block_at = self.scan.at();
        let name = self.name_with(b'%', "the name of a block")?;
        let block = self.finished_block(function, name, block_at)?;
        self.check_permutation(block.into(), at)
    }

    fn check_permutation(&mut self, value: Value, at: usize) -> Parsed {
        self.expect_order(at)?;
        self.scan.expect(b',')?;
        self.scan.expect(b'{')?;
        let mut indices = Vec::new();
        self.list(b'}', |parser| parser.scan.u32().map(|index| indices.push(index as usize)))?;
        let (given, changes) = (indices.len(), !indices.is_sorted());
        indices.sort_unstable();
        require!(indices.into_iter().eq(0..given), at, "uselistorder needs each index below {given} once");
        require!(changes, at, "uselistorder must change the order");
        if self.has_use_list(value) {
            self.count_uses();
            let uses = self.use_counts.counts.get(&value).copied().unwrap_or(0);
            require!(uses == given, at, "uselistorder has {given} indices for a value with {uses} uses");
        }
        Ok(())
    }

    /// LLVM does not list the uses of plain data.
    fn has_use_list(&self, value: Value) -> bool {
        use Constant::*;
        !matches!(self.module.constant(value), Some(Int(_) | WideInt(_) | Float(_) | Null | Undef | Poison | Data(_)))
    }

    /// A directive stands after the blocks of its function, so every body so far is whole.
    fn count_uses(&mut self) {
        let UseCounts { counts, counted_globals, counted_constants } = &mut self.use_counts;
        let module = &self.module;
        let mut count = |value: Value| *counts.entry(value).or_default() += 1;
        for &global in &self.symbols.defined[*counted_globals..] {
            module.global(global).operands().for_each(&mut count);
            let body = module.as_function(global).and_then(|function| module.body(function));
            for inst in body.into_iter().flat_map(|body| body.all_insts()) {
                // A phi's blocks are not uses.
                inst.operands().step_by(if matches!(inst.op(), Op::Phi(_)) { 2 } else { 1 }).for_each(&mut count);
            }
        }
        for index in *counted_constants..module.constant_bound() {
            let constant = Value::from_ref(Ref::new(RefKind::Constant, index as u32), module.tags());
            match module.constant(constant) {
                Some(Constant::BlockAddress(_, block)) => count(block.into()),
                _ => module.constant_operands(constant).iter().copied().for_each(&mut count),
            }
        }
        (*counted_globals, *counted_constants) = (self.symbols.defined.len(), module.constant_bound());
    }
}

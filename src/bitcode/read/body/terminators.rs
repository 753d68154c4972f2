//! Branches, returns, and the pads of exception handling.

use super::BodyReader;
use crate::bitcode::codes::function;
use crate::bitcode::read::stream::Words;
use crate::bitcode::read::types::Origin;
use crate::ir::{Error, Flags, Op, Type, ensure};

impl BodyReader<'_> {
    /// Adds an instruction that has the listed operands, no flags, and no pointer for a result.
    fn add_control(&mut self, op: Op, words: Words<'_>) -> Result<(), Error> {
        words.end()?;
        self.add_any(op, Flags::empty(), &[], Origin::UNKNOWN)
    }

    pub(super) fn ret(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        self.list_typed(&mut words)?;
        self.add_control(Op::Ret, words)
    }

    #[inline(never)]
    pub(super) fn br(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let yes = self.target(words.next()?)?;
        let Some(no) = words.optional() else { return self.add(Op::Br, Flags::empty(), [yes], Origin::UNKNOWN) };
        let (no, condition) = (self.target(no)?, self.of_type(&mut words, Type::I1)?);
        words.end()?;
        self.add(Op::CondBr, Flags::empty(), [condition, yes, no], Origin::UNKNOWN)
    }

    pub(super) fn switch(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let ty = self.named_type(&mut words)?.0;
        self.list_of_type(&mut words, ty)?;
        self.list_targets(&words.take::<1>()?)?;
        for &[case, target] in words.pairs()? {
            self.ids.values.constant(case)?;
            self.list(self.ids.values.operand(case)?);
            self.list(self.target(target)?);
        }
        self.add_control(Op::Switch, words)
    }

    pub(super) fn indirect_br(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let ty = self.named_type(&mut words)?.0;
        self.list_of_type(&mut words, ty)?;
        self.list_targets(words.rest())?;
        self.add_control(Op::IndirectBr, words)
    }

    /// `cleanupret` and `catchret`.
    pub(super) fn pad_ret(&mut self, code: u32, mut words: Words<'_>) -> Result<(), Error> {
        self.list_of_type(&mut words, Type::TOKEN)?;
        self.list_targets(words.rest())?;
        self.add_control(if code == function::CATCH_RET { Op::CatchRet } else { Op::CleanupRet }, words)
    }

    pub(super) fn catch_switch(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        self.list_of_type(&mut words, Type::TOKEN)?;
        let count = words.next()?;
        let (handlers, unwind) = (words.run(count)?, words.optional());
        self.list_targets(unwind.as_slice())?;
        self.list_targets(handlers.0)?;
        self.add_control(Op::CatchSwitch { unwinds: unwind.is_some() }, words)
    }

    /// `catchpad` and `cleanuppad`.
    pub(super) fn pad(&mut self, code: u32, mut words: Words<'_>) -> Result<(), Error> {
        self.list_of_type(&mut words, Type::TOKEN)?;
        for _ in 0..words.next()? {
            self.list_one(&mut words)?;
        }
        self.add_control(if code == function::CATCH_PAD { Op::CatchPad } else { Op::CleanupPad }, words)
    }

    pub(super) fn landing_pad(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let (ty, origin) = self.named_type(&mut words)?;
        let [cleanup, clauses] = words.take()?;
        for _ in 0..clauses {
            let (is_filter, clause) = (words.next()? != 0, self.list_one(&mut words)?);
            ensure!(is_filter == clause.ty.is_array(), "a filter clause must be an array, and a catch clause must not");
        }
        words.end()?;
        self.add_any(Op::LandingPad { ty, cleanup: cleanup != 0 }, Flags::empty(), &[], origin)
    }
}

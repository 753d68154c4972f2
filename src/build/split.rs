//! Conditional code in the middle of a block, or at its end.

use super::Builder;
use crate::ir::{AttachmentKind, Attachments, Block, Inst, Node, Position, Value};

/// How the conditional arm of a split ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArmEnd {
    /// With a branch to the rest of the block.
    Rejoin,
    /// With `unreachable`.
    Unreachable,
}

/// The parts of a block that was split around a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The conditional branch that now ends the original block.
    pub branch: Inst,
    /// The terminator of the arm for a true condition.
    pub then_end: Inst,
    /// The terminator of the arm for a false condition, if there is such an arm.
    pub else_end: Option<Inst>,
    /// The block with all that was behind the builder's position.
    pub tail: Block,
    /// Where the builder was, which is now at the start of `tail`.
    pub resume: Position,
}

impl Builder<'_> {
    /// Moves all that is behind the position into a new block, directly after this one, and returns that.
    /// The builder is left at the end of the old block, which has no terminator.
    #[track_caller]
    pub fn split(&mut self) -> Block {
        self.split_and_resume().0
    }

    #[inline]
    #[track_caller]
    fn split_and_resume(&mut self) -> (Block, Position) {
        let (head, first) = (self.current_block(), self.next_inst());
        self.switch_to(head);
        if let Some(first) = first {
            return (self.split_block(first), Position::Before(first));
        }
        let tail = self.add_block_after(head);
        (tail, Position::End(tail))
    }

    /// Splits the block at the position, with an arm in between that runs if the condition holds. The builder is
    /// left in the arm, before its terminator.
    ///
    /// `weights` come from [`branch_weights`](crate::ir::Tables::branch_weights). Splitting at every instruction of
    /// a block takes linear time, and allocates nothing once room is reserved.
    ///
    /// ```
    /// # use irena::{Builder, Intrinsic, Module, Type, build::ArmEnd};
    /// # let mut module = Module::new("demo");
    /// # let function = module.add_function("f", &[Type::PTR], Type::VOID);
    /// # let mut b = module.define(function);
    /// let pointer = b.arg(0);
    /// let store = b.store(1, pointer);
    /// # b.ret_void();
    /// b.position_before(store);
    /// let (is_null, rarely) = (b.is_null(pointer), b.unlikely_weights());
    /// let split = b.split_if(is_null, ArmEnd::Unreachable, Some(rarely));
    /// b.intrinsic(Intrinsic::TRAP, ());
    /// assert_eq!(b.view().inst(store).block(), split.tail);
    /// ```
    #[doc(alias = "SplitBlockAndInsertIfThen")]
    #[track_caller]
    pub fn split_if(&mut self, condition: Value, end: ArmEnd, weights: Option<Node>) -> Split {
        self.split_around(condition, end, false, weights)
    }

    /// As [`split_if`](Self::split_if), with a second arm for a false condition. Both rejoin.
    #[doc(alias = "SplitBlockAndInsertIfThenElse")]
    #[track_caller]
    pub fn split_if_else(&mut self, condition: Value, weights: Option<Node>) -> Split {
        self.split_around(condition, ArmEnd::Rejoin, true, weights)
    }

    #[track_caller]
    fn split_around(&mut self, condition: Value, end: ArmEnd, has_else: bool, weights: Option<Node>) -> Split {
        let head = self.current_block();
        let (tail, resume) = self.split_and_resume();
        let then = self.add_block_after(head);
        let otherwise = has_else.then(|| self.add_block_after(then));
        let branch = self.cond_br(condition, then, otherwise.unwrap_or(tail));
        if let Some(weights) = weights {
            self.weigh(branch, weights);
        }
        self.switch_to(then);
        let then_end = if end == ArmEnd::Rejoin { self.br(tail) } else { self.unreachable() };
        let else_end = otherwise.map(|otherwise| {
            self.switch_to(otherwise);
            self.br(tail)
        });
        self.set_position(Position::Before(then_end));
        Split { branch, then_end, else_end, tail, resume }
    }

    #[track_caller]
    fn weigh(&mut self, branch: Inst, weights: Node) {
        if !self.settings.is_plain {
            return self.set_attachment(branch, AttachmentKind::PROF, Some(weights));
        }
        let list = match self.last_weights {
            Some((last, list)) if last == weights => list,
            _ => self.with_attachment(Attachments::EMPTY, AttachmentKind::PROF, Some(weights)),
        };
        self.last_weights = Some((weights, list));
        self.set_attachments(branch, list);
    }

    /// `if condition { body }`. The body may end with a terminator of its own. The builder goes on behind it.
    #[track_caller]
    pub fn if_then(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let head = self.current_block();
        let (tail, resume) = self.split_and_resume();
        let then = self.add_block_after(head);
        self.cond_br(condition, then, tail);
        self.fill(then, body, tail);
        self.set_position(resume);
    }

    /// `if condition { then } else { otherwise }`, as [`if_then`](Self::if_then).
    #[track_caller]
    pub fn if_then_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let head = self.current_block();
        let (tail, resume) = self.split_and_resume();
        let (if_false, if_true) = (self.add_block_after(head), self.add_block_after(head));
        self.cond_br(condition, if_true, if_false);
        self.fill(if_true, then, tail);
        self.fill(if_false, otherwise, tail);
        self.set_position(resume);
    }

    /// `while condition { body }`, as [`if_then`](Self::if_then).
    #[track_caller]
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let head = self.current_block();
        let (tail, resume) = self.split_and_resume();
        let (inside, test) = (self.add_block_after(head), self.add_block_after(head));
        self.br(test);
        self.switch_to(test);
        let condition = condition(self);
        self.cond_br(condition, inside, tail);
        self.fill(inside, body, test);
        self.set_position(resume);
    }

    #[track_caller]
    fn fill(&mut self, block: Block, body: impl FnOnce(&mut Self), next: Block) {
        self.switch_to(block);
        body(self);
        if !self.is_terminated() {
            self.br(next);
        }
    }
}

//! The builder's position, and the routes by which it adds instructions.

use std::ops::{Deref, DerefMut};

use super::settings::Settings;
use super::variables::Variables;
use crate::ir::{
    Attachments, Block, Error, Flags, Function, FunctionMut, Inst, InstRef, Module, Node, Op, OrPanic, Position, Type,
    Value,
};

/// Adds well-typed instructions at a position in one function. It dereferences to that [`FunctionMut`].
///
/// Like LLVM's builder it folds operations on constants, so a method that returns a [`Value`] may add nothing.
/// A mistake in types is a panic at the caller's line; [`try_build`](Self::try_build), [`try_call`](Self::try_call)
/// and [`try_intrinsic`](Self::try_intrinsic) return it instead.
#[doc(alias = "IRBuilder")]
pub struct Builder<'m> {
    function: FunctionMut<'m>,
    position: Position,
    pub(super) settings: Settings,
    pub(super) variables: Option<Box<Variables>>,
    /// The last slot that `entry_alloca` added.
    pub(super) last_entry_alloca: Option<Inst>,
    /// The last branch weights with their list, since a pass puts the same ones on every check.
    pub(super) last_weights: Option<(Node, Attachments)>,
    /// How many instructions the body had at first.
    found_insts: usize,
}

impl Module {
    /// Gives a declaration a body with one empty block, and returns a builder at its end. Panics if it has a body.
    #[inline]
    #[track_caller]
    pub fn define(&mut self, function: Function) -> Builder<'_> {
        let mut function = self.add_body(function);
        let entry = function.add_block();
        Builder::new(function, Position::End(entry))
    }
}

impl<'m> Builder<'m> {
    /// A builder at a position in a body, with no debug location.
    #[inline]
    pub fn new(function: FunctionMut<'m>, position: Position) -> Self {
        Self {
            found_insts: function.view().inst_count(),
            function,
            position,
            settings: Settings::PLAIN,
            variables: None,
            last_entry_alloca: None,
            last_weights: None,
        }
    }

    /// Ends the building: places the phis of [variables](Self::variable), without which a body that has some is
    /// not valid. Unless little was added, it also gives back the room that the body holds in reserve.
    #[inline]
    pub fn finish(mut self) {
        if let Some(variables) = self.variables.take() {
            variables.place_phis(&mut self.function);
        }
        // Shrinking copies the body, which a small addition does not pay for.
        if self.function.view().inst_count() >= self.found_insts + self.found_insts / 8 {
            self.function.shrink_to_fit();
        }
    }

    /// Where the next instruction goes.
    #[doc(alias = "saveIP", alias = "GetInsertPoint")]
    #[inline]
    pub fn position(&self) -> Position {
        self.position
    }

    /// Sets where the next instruction goes. Later ones follow it. The debug location stays as it is.
    #[doc(alias = "restoreIP", alias = "position_at")]
    #[inline]
    pub fn set_position(&mut self, position: Position) {
        self.position = position;
    }

    /// Goes on at the end of a block.
    #[doc(alias = "SetInsertPoint", alias = "position_at_end")]
    #[inline]
    pub fn switch_to(&mut self, block: Block) {
        self.position = Position::End(block);
    }

    /// Goes on directly before an instruction, with its debug location.
    #[doc(alias = "SetInsertPoint")]
    #[inline]
    #[track_caller]
    pub fn position_before(&mut self, inst: Inst) {
        self.settings.location = self.view().inst(inst).location();
        self.position = Position::Before(inst);
    }

    /// Goes on directly after an instruction, with its debug location.
    #[inline]
    #[track_caller]
    pub fn position_after(&mut self, inst: Inst) {
        self.position_before(inst);
        self.position = Position::After(inst);
    }

    /// The block that the next instruction goes into.
    #[doc(alias = "GetInsertBlock", alias = "get_insert_block")]
    #[inline]
    #[track_caller]
    pub fn current_block(&self) -> Block {
        match self.position {
            Position::Start(block) | Position::End(block) => block,
            Position::Before(inst) | Position::After(inst) => self.view().inst(inst).block(),
        }
    }

    /// Whether the position is behind a terminator, where nothing more may go.
    #[track_caller]
    pub fn is_terminated(&self) -> bool {
        self.previous_inst().is_some_and(|inst| inst.op().is_terminator())
    }

    #[track_caller]
    pub(super) fn previous_inst(&self) -> Option<InstRef<'_>> {
        match self.position {
            Position::Start(_) => None,
            Position::End(block) => self.view().last_inst(block),
            Position::Before(inst) => self.view().inst(inst).previous(),
            Position::After(inst) => Some(self.view().inst(inst)),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn next_inst(&self) -> Option<Inst> {
        match self.position {
            Position::Start(block) => self.view().first_inst(block).map(InstRef::id),
            Position::End(_) => None,
            Position::Before(inst) => Some(inst),
            Position::After(inst) => self.view().inst(inst).next().map(InstRef::id),
        }
    }

    /// The function's argument at this position. Panics if there is none.
    #[doc(alias = "getArg", alias = "get_nth_param")]
    #[inline]
    #[track_caller]
    pub fn arg(&self, index: usize) -> Value {
        self.view().arg(index)
    }

    /// Adds an empty block with a name at the end of the function.
    #[doc(alias = "append_basic_block")]
    pub fn add_named_block(&mut self, name: impl AsRef<[u8]>) -> Block {
        let block = self.add_block();
        self.set_name(block, name);
        block
    }

    /// Adds any instruction. Panics where [`try_build`](Self::try_build) fails.
    #[doc(alias = "CreateNAryOp")]
    #[track_caller]
    pub fn build(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Value {
        self.try_build(op, flags, operands).or_panic()
    }

    /// Adds any instruction, if it is well typed. If not, nothing is added.
    ///
    /// ```
    /// # use irena::ir::{BinaryOp, Flags, Module, Op, Type};
    /// # let mut module = Module::new("demo");
    /// let function = module.add_function("f", &[Type::I32, Type::I64], Type::VOID);
    /// let mut b = module.define(function);
    /// let error = b.try_build(Op::Binary(BinaryOp::Add), Flags::empty(), &[b.arg(0), b.arg(1)]).unwrap_err();
    /// assert_eq!(error.to_string(), "add: the right operand has type i64, expected i32");
    /// ```
    #[track_caller]
    pub fn try_build(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Result<Value, Error> {
        if operands.iter().all(|operand| operand.is_constant())
            && self.settings.folds(op)
            && let Some(constant) = self.try_fold(op, flags, operands)?
        {
            return Ok(constant);
        }
        self.try_add(op, flags, operands).map(Value::from)
    }

    /// The general route, without folding.
    #[track_caller]
    pub(super) fn try_add(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Result<Inst, Error> {
        let ty = self.function.try_result_type(op, flags, operands)?;
        Ok(self.put_any(op, flags, ty, operands))
    }

    /// For operations whose operand count is known only at run time, and those too rare to have code of their own.
    #[track_caller]
    pub(super) fn add_any(&mut self, op: Op, operands: &[Value]) -> Inst {
        self.try_add(op, Flags::empty(), operands).or_panic()
    }

    /// [`fixed`](Self::fixed) for an operation that can fold.
    #[inline(always)]
    #[track_caller]
    pub(super) fn folded<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Value; N]) -> Value {
        if !operands.iter().all(|operand| operand.is_constant())
            && let Some(ty) = self.function.scalar_result_type(op, flags, &operands)
        {
            return self.put(op, flags, ty, operands).into();
        }
        self.build_aside(op, flags, operands)
    }

    /// Adds an instruction whose operation is known at compile time, which leaves only its own checks.
    #[inline(always)]
    #[track_caller]
    pub(super) fn fixed<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Inst {
        match self.function.scalar_result_type(op, Flags::empty(), &operands) {
            Some(ty) => self.put(op, Flags::empty(), ty, operands),
            None => self.add_aside(op, operands),
        }
    }

    /// Adds an instruction that is known to be well typed.
    #[inline(always)]
    #[track_caller]
    pub(super) fn put<const N: usize>(&mut self, op: Op, flags: Flags, ty: Type, operands: [Value; N]) -> Inst {
        if self.settings.is_plain
            && let Some(inst) =
                self.function.append_quickly(self.position, op, flags, ty, &operands, self.settings.location)
        {
            return inst;
        }
        self.put_aside(op, flags, ty, operands)
    }

    // These three take the operands by value, so that the quick route can keep them in registers.

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn build_aside<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Value; N]) -> Value {
        self.build(op, flags, &operands)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn add_aside<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Inst {
        self.add_any(op, &operands)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn put_aside<const N: usize>(&mut self, op: Op, flags: Flags, ty: Type, operands: [Value; N]) -> Inst {
        self.put_any(op, flags, ty, &operands)
    }

    #[inline]
    #[track_caller]
    pub(super) fn put_any(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        if self.settings.is_plain {
            self.put_as_is(op, flags, ty, operands)
        } else {
            self.put_with_settings(op, flags, ty, operands)
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn put_as_is(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.function.place_any(self.position, op, flags, ty, operands, self.settings.location);
        if let Position::After(_) | Position::Start(_) = self.position {
            self.position = Position::After(inst);
        }
        inst
    }
}

impl<'m> Deref for Builder<'m> {
    type Target = FunctionMut<'m>;

    #[inline(always)]
    fn deref(&self) -> &FunctionMut<'m> {
        &self.function
    }
}

impl DerefMut for Builder<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.function
    }
}

impl std::fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder")
            .field("function", &self.function)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

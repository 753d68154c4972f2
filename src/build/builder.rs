//! The builder's state, and the one route by which it adds instructions.

use std::ops::{Deref, DerefMut};

use crate::ir::{Block, Error, Flags, Function, FunctionMut, Inst, Module, Node, Op, OrPanic, Position, Type, Value};

/// Adds well-typed instructions at a position in one function. It dereferences to that [`FunctionMut`].
///
/// A mistake in types is a panic at the caller's line; [`try_build`](Self::try_build) returns it instead.
#[doc(alias = "IRBuilder")]
pub struct Builder<'m> {
    function: FunctionMut<'m>,
    position: Position,
    location: Option<Node>,
}

impl Module {
    /// Gives a declaration a body with one empty block, and returns a builder at its end.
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
        Self { function, position, location: None }
    }

    /// Ends the building, and gives back the room that the body holds in reserve.
    #[inline]
    pub fn finish(mut self) {
        self.function.shrink_to_fit();
    }

    /// Where the next instruction goes.
    #[inline]
    pub fn position(&self) -> Position {
        self.position
    }

    /// Sets where the next instruction goes. Later ones follow it.
    #[doc(alias = "SetInsertPoint")]
    #[inline]
    pub fn set_position(&mut self, position: Position) {
        self.position = position;
    }

    /// Goes on at the end of a block.
    #[doc(alias = "position_at_end")]
    #[inline]
    pub fn switch_to(&mut self, block: Block) {
        self.position = Position::End(block);
    }

    /// The block that the next instruction goes into.
    #[doc(alias = "GetInsertBlock")]
    #[inline]
    #[track_caller]
    pub fn current_block(&self) -> Block {
        match self.position {
            Position::Start(block) | Position::End(block) => block,
            Position::Before(inst) | Position::After(inst) => self.view().inst(inst).block(),
        }
    }

    /// The debug location that new instructions get.
    #[inline]
    pub fn current_location(&self) -> Option<Node> {
        self.location
    }

    /// Sets the debug location that new instructions get.
    #[doc(alias = "SetCurrentDebugLocation")]
    #[inline]
    #[track_caller]
    pub fn set_current_location(&mut self, location: Option<Node>) {
        self.check_optional_node(location);
        self.location = location;
    }

    /// The function's argument at this position.
    #[inline]
    #[track_caller]
    pub fn arg(&self, index: usize) -> Value {
        self.view().arg(index)
    }

    /// Adds any instruction. Panics where [`try_build`](Self::try_build) fails.
    #[track_caller]
    pub fn build(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Value {
        self.try_build(op, flags, operands).or_panic()
    }

    /// Adds any instruction, if it is well typed. If not, nothing is added.
    #[track_caller]
    pub fn try_build(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Result<Value, Error> {
        let ty = self.function.try_result_type(op, flags, operands)?;
        let inst = self.function.place_any(self.position, op, flags, ty, operands, self.location);
        Ok(self.advance(inst).into())
    }

    /// [`build`](Self::build) for an operation that is known at compile time, which leaves only its own checks.
    #[inline(always)]
    #[track_caller]
    pub(super) fn fixed<const N: usize>(&mut self, op: Op, flags: Flags, operands: [Value; N]) -> Inst {
        let ty = self.function.try_fixed_result_type(op, flags, &operands).or_panic();
        self.put(op, flags, ty, &operands)
    }

    #[inline(always)]
    #[track_caller]
    fn put(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.function.place(self.position, op, flags, ty, operands, self.location);
        self.advance(inst)
    }

    #[inline(always)]
    fn advance(&mut self, added: Inst) -> Inst {
        if let Position::After(_) | Position::Start(_) = self.position {
            self.position = Position::After(added);
        }
        added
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

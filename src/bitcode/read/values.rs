//! Values by their numbers: the globals, the module's constants, then what the current function adds.

use super::numbered;
use super::types::Origin;
use crate::ir::storage::{Ref, RefKind, Tag};
use crate::ir::{Constant, Error, Global, Tables, Type, Value, ensure, invalid};

/// A value with its type, so that the typing rules need not look that up.
#[derive(Clone, Copy)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
    pub origin: Origin,
}

impl Operand {
    /// A value whose type holds no pointer, or none whose pointee matters.
    #[inline(always)]
    pub fn plain(value: impl Into<Value>, ty: Type) -> Self {
        Self { value: value.into(), ty, origin: Origin::UNKNOWN }
    }

    /// Stands for the expression with this number, which is not a constant yet, or cannot be one.
    pub fn unmade(expression: u32, ty: Type, origin: Origin) -> Self {
        Self { value: Value { raw: Ref::new(RefKind::Number, expression), tag: Tag::UNIVERSAL }, ty, origin }
    }

    /// The value for metadata, which must not add instructions: `poison` for an expression that takes some.
    #[inline(always)]
    pub fn or_poison(&self, tables: &mut Tables) -> Result<Value, Error> {
        if self.expression().is_some() { tables.try_constant(self.ty, Constant::Poison) } else { Ok(self.value) }
    }

    /// The number of the expression that it stands for.
    #[inline(always)]
    pub fn expression(&self) -> Option<usize> {
        self.value.raw.is(RefKind::Number).then(|| self.value.raw.index())
    }
}

#[derive(Clone, Default)]
pub struct Values(Vec<Operand>);

impl std::ops::Deref for Values {
    type Target = Vec<Operand>;

    #[inline(always)]
    fn deref(&self) -> &Vec<Operand> {
        &self.0
    }
}

impl std::ops::DerefMut for Values {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<Operand> {
        &mut self.0
    }
}

impl Values {
    #[inline(always)]
    pub fn operand(&self, id: u64) -> Result<Operand, Error> {
        numbered(self, id, "value").copied()
    }

    pub fn global(&self, id: u64) -> Result<Global, Error> {
        self.operand(id)?.value.as_global().ok_or_else(|| invalid!("value {id} is not a global"))
    }

    /// A value at a place where no instructions could compute it.
    #[inline]
    pub fn constant(&self, id: u64) -> Result<Value, Error> {
        let operand = self.operand(id)?;
        ensure!(
            operand.expression().is_none(),
            "value {id} must be a constant, and LLVM 22 has no such constant expression"
        );
        ensure!(operand.value.is_constant(), "value {id} is not a constant");
        Ok(operand.value)
    }
}

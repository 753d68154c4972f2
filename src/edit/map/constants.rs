//! Mapping globals and the constants that hold them.

use smallvec::SmallVec;

use super::{Mapper, Policy};
use crate::ir::body::Remap;
use crate::ir::storage::RefKind;
use crate::ir::{ConstExpr, Constant, InlineAsm};
use crate::{Block, Function, Global, Type, Value};

impl<P: Policy> Mapper<'_, P> {
    /// `None` if it is or holds a lost global. It recurses, as deep as `limits::NESTING` lets constants be.
    #[inline(always)]
    pub(crate) fn constant(&mut self, value: Value) -> Option<Value> {
        if let Some(global) = value.as_global() {
            self.global(global)
        } else if value.raw.is(RefKind::Constant) {
            self.constants.get(value.raw.index()).unwrap_or_else(|| self.new_constant(value))
        } else {
            Some(value)
        }
    }

    #[inline]
    fn global(&self, global: Global) -> Option<Value> {
        match self.globals.get(global.index()) {
            Some((known, to)) if known == global => to,
            _ => (!P::TRANSLATES).then_some(global.into()),
        }
    }

    #[cold]
    pub(super) fn poison_for(&mut self, value: Value) -> Value {
        let source = self.ends.source();
        let is_erased = value.as_global().is_some_and(|global| !source.contains_global(global));
        let ty = if is_erased { Type::PTR } else { source.type_of(value) };
        let ty = self.ty(ty);
        self.ends.target.const_poison(ty)
    }

    #[inline(never)]
    fn new_constant(&mut self, value: Value) -> Option<Value> {
        let count = self.ends.source().constant_operands(value).len();
        let mut operands = SmallVec::<[Value; 8]>::with_capacity(count);
        for position in 0..count {
            let operand = self.ends.source().constant_operands(value)[position];
            match self.constant(operand) {
                Some(mapped) => operands.push(mapped),
                None => return self.constants.set(value.raw.index(), None),
            }
        }
        let made = self.with_operands(value, &operands);
        self.constants.set(value.raw.index(), made)
    }

    #[inline(never)]
    fn with_operands(&mut self, value: Value, operands: &[Value]) -> Option<Value> {
        let ty = self.ends.source().type_of(value);
        let ty = self.ty(ty);
        let (source, target) = (self.ends.source(), &*self.ends.target);
        let is_erased = |operand: &Value| operand.as_global().is_some_and(|global| !target.contains_global(global));
        let constant = match source.constant(value)? {
            Constant::BlockAddress(function, block) => match self.moved_blocks.get(&Global::from(function)) {
                Some(&(to, tag)) => Constant::BlockAddress(Function::from_global(to), Block { raw: block.raw, tag }),
                // A block stays with its body, whatever takes the function's place.
                None => return (!P::TRANSLATES).then_some(value),
            },
            _ if !P::TRANSLATES && operands == source.constant_operands(value) => return Some(value),
            // Only a constant that nothing uses any more can hold one.
            _ if operands.iter().any(is_erased) => return Some(value),
            Constant::Aggregate(_) => Constant::Aggregate(operands),
            Constant::Expr(ConstExpr { mut op, flags, operands: old, .. }) => {
                let (operands, bounds) = operands.split_at(old.len());
                op.named_type_mut().into_iter().for_each(|named| *named = self.ty(*named));
                let made = self.ends.target.try_const_expr(ConstExpr {
                    op,
                    flags,
                    operands,
                    in_range: bounds.try_into().ok(),
                });
                return self.made(made);
            }
            Constant::PtrAuth(_) => Constant::PtrAuth(operands.try_into().expect("ptrauth has five operands")),
            // Where the operand is no longer a global, it needs no wrapper.
            Constant::DsoLocalEquivalent(_) | Constant::NoCfi(_) if operands[0].as_global().is_none() => {
                return Some(operands[0]);
            }
            Constant::DsoLocalEquivalent(_) => Constant::DsoLocalEquivalent(operands[0].as_global()?),
            Constant::NoCfi(_) => Constant::NoCfi(operands[0].as_global()?),
            _ => match self.ends.other_source?.constant(value)? {
                Constant::InlineAsm(asm) => Constant::InlineAsm(InlineAsm { ty: self.ty(asm.ty), ..asm }),
                leaf => leaf,
            },
        };
        let made = self.ends.target.try_constant(ty, constant);
        self.made(made)
    }
}

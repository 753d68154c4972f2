//! From an address to the global that is behind it.

use crate::ir::{Comdat, Constant, Global, GlobalKind, Op, Tables, Value, limits};

impl Tables {
    /// The global whose address a constant is, but for casts and offsets.
    #[doc(alias = "stripPointerCasts")]
    #[track_caller]
    pub fn base_global(&self, mut constant: Value) -> Option<Global> {
        while let Constant::Expr(expr) = self.constant(constant)? {
            constant = *expr.operands.first().filter(|_| matches!(expr.op, Op::Cast(..) | Op::Gep(_)))?;
        }
        constant.as_global()
    }

    /// What an alias leads to, through any others; any other global itself.
    ///
    /// `None` if it leads to no global, or through [`limits::NESTING`] aliases, as a cycle does.
    #[doc(alias = "getAliaseeObject")]
    #[track_caller]
    pub fn aliased_global(&self, global: impl Into<Global>) -> Option<Global> {
        let mut global = global.into();
        for _ in 0..limits::NESTING {
            let GlobalKind::Alias(target) = self.global(global).kind else { return Some(global) };
            global = self.base_global(target)?;
        }
        None
    }

    /// The comdat that a global is in; for an alias, that of what it leads to.
    #[doc(alias = "getComdat")]
    #[track_caller]
    pub fn comdat_of(&self, global: impl Into<Global>) -> Option<Comdat> {
        self.global(self.aliased_global(global)?).comdat
    }
}

//! Changing, cloning and linking IR.
//!
//! Most of it is methods of [`Module`](crate::Module), [`FunctionMut`](crate::ir::FunctionMut) and
//! [`InstRef`](crate::ir::InstRef). This module has the types that they take and give.

mod map;
mod replace;
mod strip;

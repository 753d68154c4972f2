//! Changing, cloning and linking IR.
//!
//! Most of it is methods of [`Module`](crate::Module), [`FunctionMut`](crate::ir::FunctionMut) and
//! [`InstRef`](crate::ir::InstRef). This module has the types that they take and give.

mod blocks;
mod clone;
mod cursor;
mod each_body;
mod erase;
mod kind;
mod link;
mod map;
mod replace;
mod strip;
mod users;

pub use clone::ValueMap;
pub use cursor::Cursor;
pub use kind::{Call, InstKind};
pub use link::{LinkError, Linker};
pub use users::{StillUsed, User};

//! Changing, cloning and linking IR.
//!
//! Most of it is methods of [`Module`](crate::Module) and [`FunctionMut`](crate::ir::FunctionMut).
//! This module has the types that they take and give.

mod blocks;
mod calls;
mod clone;
mod cursor;
mod declaration;
mod each_body;
mod erase;
mod link;
mod map;
pub(crate) mod parts;
mod renumbering;
mod replace;
mod strip;
mod users;

pub use clone::ValueMap;
pub use cursor::Cursor;
pub use link::{LinkError, Linker};
pub use users::{StillUsed, User};

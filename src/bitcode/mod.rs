//! The binary form, `.bc`.

mod codes;
mod node_layout;
mod read;
mod write;

pub use read::*;
pub use write::{WriteError, write};

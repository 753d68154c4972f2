//! The binary form, `.bc`.

mod codes;
mod node_layout;
mod read;
mod write;

pub use read::{ReadError, is_bitcode, read, read_lazy};
pub use write::{WriteError, write};

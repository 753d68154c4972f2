//! The arithmetic of a frame with redzones. Nothing here touches IR.

mod layout;
mod shadow;

pub(super) use layout::{Layout, Variable};
pub(super) use shadow::{FILL_BYTES, Poison, Run, Write, Writes};

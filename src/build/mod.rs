//! Making IR.

mod builder;
mod instructions;

pub use builder::Builder;

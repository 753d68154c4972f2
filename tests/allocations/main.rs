//! What must not allocate, shown with a counting allocator.

#[path = "../support/mod.rs"]
mod support;

mod analysis;
mod asan;
mod build;
mod ir;
#[cfg(feature = "jit")]
mod jit;
mod recorded;

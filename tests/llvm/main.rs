//! Comparisons with LLVM 22. They fail if it is not installed.

#[path = "../support/mod.rs"]
mod support;

mod asan;
mod bitcode_read;
mod bitcode_write;
mod build;
mod edit;
mod global_init;
#[cfg(feature = "jit")]
mod jit;
mod manual;
mod offload;
mod spirv;
mod text;
mod upgrade;
mod verify;

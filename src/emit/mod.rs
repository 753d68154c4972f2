//! Code that compilers otherwise get from clang or LLVM's tools. It is built on the public API alone.

pub mod global_init;
pub mod offload;

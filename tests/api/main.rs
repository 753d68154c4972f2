//! Tests that need nothing but Rust.

#[path = "../support/mod.rs"]
mod support;

mod analysis;
mod asan;
mod bitcode_read;
mod bitcode_write;
mod build;
mod command;
mod edit;
mod global_init;
#[cfg(target_os = "linux")]
mod growth;
mod ir;
#[cfg(feature = "jit")]
mod jit;
mod limits;
mod link;
mod odd_modules;
mod offload;
mod parse;
mod passes;
mod print;
mod spirv;
#[cfg(feature = "parallel")]
mod threads;
mod upgrade;
mod verify;

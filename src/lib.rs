//! LLVM 22 IR in arenas: build, read, verify, edit, instrument and write it with no LLVM linked.

#[macro_use]
pub mod ir;

pub mod analysis;
pub mod bitcode;
pub mod build;
pub mod edit;
pub mod emit;
#[cfg(feature = "jit")]
pub mod jit;
pub mod passes;
mod read;
pub mod text;
mod upgrade;
pub mod verify;

pub use build::Builder;
pub use ir::{Block, Function, Global, Inst, Intrinsic, Module, Type, Value};
pub use read::{ReadError, read};

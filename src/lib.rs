//! LLVM 22 IR in arenas: build, read, verify, edit, instrument and write it with no LLVM linked.
//!
//! ```
//! use irena::{Intrinsic, Module, Type};
//!
//! let mut module = Module::for_target("demo", "x86_64-unknown-linux-gnu")?;
//! let clamp = module.add_function("clamp", &[Type::I32, Type::I32], Type::I32);
//! let mut b = module.define(clamp);
//! let low = b.intrinsic(Intrinsic::SMIN, [b.arg(0), b.arg(1)]);
//! b.ret(low);
//! b.finish();
//! module.verify()?;
//!
//! let bitcode = irena::bitcode::write(&module)?;
//! assert_eq!(irena::read(&bitcode, "demo")?.to_string(), module.to_string());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Module`], [`Builder`] and [`read()`]. Searching for one of LLVM's C++ names finds ours.
//!
//! | Holder | Has the methods for | Dereferences to |
//! |---|---|---|
//! | [`Tables`](ir::Tables) | Making and reading types, constants, attributes and metadata; adding and finding globals | |
//! | [`Module`] | Changing globals, reaching bodies, verifying, cloning and linking | `Tables` |
//! | [`FunctionRef`](ir::FunctionRef) | Reading one body | `Tables` |
//! | [`FunctionMut`](ir::FunctionMut) | Changing one body | `Tables` |
//! | [`Builder`] | Adding instructions | `FunctionMut` |
//!
//! The features are `parallel` for threads, `jit`, and the default `cli`, which a library does not need.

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

/// Runs the Rust snippets of the manual as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($(#[$condition:meta])* $page:ident = $path:literal,)*) => {
            $($(#[$condition])* #[doc = include_str!($path)] mod $page {})*
        };
    }

    pages! {
        readme = "../README.md",
        architecture = "../docs/architecture.md",
        asan = "../docs/asan.md",
        bitcode = "../docs/bitcode.md",
        building = "../docs/building.md",
        compatibility = "../docs/compatibility.md",
        editing = "../docs/editing.md",
        global_init = "../docs/global-init.md",
        #[cfg(feature = "jit")] jit = "../docs/jit.md",
        names = "../docs/names.md",
        offload = "../docs/offload.md",
        spirv = "../docs/spirv.md",
        upgrades = "../docs/upgrades.md",
        verifier = "../docs/verifier.md",
    }
}

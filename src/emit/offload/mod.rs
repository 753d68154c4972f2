//! The host code that hands device images to an OpenMP, CUDA, HIP or SYCL runtime.
//!
//! A wrapper holds the images, and a constructor that registers them together with the [`Entry`]s that pair the
//! host's kernels and variables with the device's. `docs/offload.md` is the manual.
//!
//! ```
//! use irena::emit::offload::{self, Options};
//!
//! let mut module = irena::Module::for_target("wrapper", "x86_64-unknown-linux-gnu")?;
//! offload::wrap_cuda(&mut module, b"a fat binary", &Options::default())?;
//! assert!(module.find_function("__cudaRegisterFatBinary").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod container;
mod entry;
mod fat_binary;
mod openmp;
mod parts;
mod sycl;

use std::fmt;

pub use container::{Container, ImageKind, Language};
pub use entry::{Entry, EntryFlags, EntryTable};
pub use fat_binary::{wrap_cuda, wrap_hip};
pub use openmp::wrap_openmp;
pub use sycl::{SyclOptions, wrap_sycl};

/// The choices for an OpenMP, CUDA or HIP wrapper. The defaults are those of LLVM's library.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The entries to register. By default, all that the linker gathers in [`Entry::SECTION`].
    pub entries: Option<EntryTable>,
    /// Goes on the names of the wrapper's globals, to tell several wrappers apart.
    pub suffix: &'a str,
    /// OpenMP only: puts the images in `.llvm.offloading.relocatable`, where a later link does not look for input.
    pub relocatable: bool,
    /// CUDA and HIP only: registers surfaces and textures. CUDA 12 has no functions for that.
    pub surfaces_and_textures: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { entries: None, suffix: "", relocatable: false, surfaces_and_textures: true }
    }
}

/// Why a container cannot be read, or a wrapper or entry cannot be made.
///
/// The module has no new global then, unless its own list of constructors or of used globals is malformed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    input: Option<usize>,
    message: String,
}

impl Error {
    fn new(message: impl fmt::Display) -> Self {
        Self { input: None, message: message.to_string() }
    }

    /// The index of the input that is at fault, if one is.
    pub fn input(&self) -> Option<usize> {
        self.input
    }
}

impl From<crate::ir::Error> for Error {
    fn from(cause: crate::ir::Error) -> Self {
        Self::new(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

//! What the pass answers.

use std::fmt;

use crate::ir::{AddressSpace, LoadError};

/// What the pass did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Whether the module had been instrumented before, and so was left as it was.
    pub already_instrumented: bool,
    /// Definitions that were instrumented.
    pub functions_checked: usize,
    /// Definitions that were not: unmarked ones, and those that cannot be.
    pub functions_skipped: usize,
    /// Accesses that got a check, and memory intrinsics that became checking calls.
    pub checks_added: usize,
    /// Accesses that need none: repeats, and those that are known to be in bounds.
    pub checks_saved: usize,
    /// Functions whose variables were put into a frame with redzones.
    pub frames: usize,
    /// Globals that got a redzone.
    pub globals: usize,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { already_instrumented, functions_checked, functions_skipped, checks_added, checks_saved, .. } = self;
        if *already_instrumented {
            return f.write_str("the module is already instrumented, and is left as it is");
        }
        write!(f, "functions: {functions_checked} checked, {functions_skipped} skipped; ")?;
        write!(f, "checks: {checks_added} added, {checks_saved} saved; ")?;
        write!(f, "frames: {}; globals: {}", self.frames, self.globals)
    }
}

/// Why a module cannot be instrumented. It is left as it was.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The options are out of range.
    Options(&'static str),
    /// A body could not be loaded.
    Load(LoadError),
    /// The module names no target, so the place of the shadow is unknown.
    NoTriple,
    /// The module defines functions and marks none `sanitize_address`.
    NothingMarked,
    /// Pointers have this many bits, which is neither 32 nor 64.
    PointerWidth(u32),
    /// What the pass adds could take the module past [`limits`](crate::ir::limits) on its globals or types.
    ModuleFull,
    /// A function or variable has something that cannot be instrumented.
    Unsupported {
        /// Its name.
        global: String,
        /// What it has.
        construct: Construct,
    },
}

/// What a function or variable can have that cannot be instrumented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Construct {
    /// An `alloca` that needs redzones, in an address space other than 0.
    AllocaInSpace(AddressSpace),
    /// Stack variables that do not fit the address space together.
    HugeFrame,
    /// A block that needs a call of the runtime and belongs to several funclets.
    SharedFuncletBlock,
    /// Convergence tokens on AMDGCN, where a check that does not recover makes convergent calls without one.
    ConvergenceTokens,
    /// So many accesses, vector lanes or stores to the shadow of its frame that the checks would not fit one function.
    TooManyChecks,
    /// A type that is too large, or nests too deep, to take a redzone.
    UnpaddableType,
    /// A list such as `llvm.used` whose type is not that of such a list.
    MalformedList,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Options(cause) => f.write_str(cause),
            Self::Load(cause) => cause.fmt(f),
            Self::NoTriple => f.write_str("the module has no target triple, which decides where shadow memory lies"),
            Self::NothingMarked => f.write_str(
                "no function is marked sanitize_address, so nothing would be checked: \
                 use asan<all> to check every function, or asan<marked> if that is what you want",
            ),
            Self::PointerWidth(bits) => write!(f, "pointers have {bits} bits, and only 32 and 64 are supported"),
            Self::ModuleFull => {
                f.write_str("the module has too many globals or types to take those that the pass adds")
            }
            Self::Unsupported { global, construct } => write!(f, "@{global} has {construct}"),
        }
    }
}

impl fmt::Display for Construct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllocaInSpace(space) => write!(f, "an alloca in address space {space}, which cannot have redzones"),
            Self::HugeFrame => f.write_str("stack variables that are too large for the address space"),
            Self::SharedFuncletBlock => f.write_str("a block in several funclets, where the runtime cannot be called"),
            Self::ConvergenceTokens => f.write_str("convergence tokens, which on AMDGCN need asan<recover>"),
            Self::UnpaddableType => f.write_str("a type that is too large, or nests too deep, to take a redzone"),
            Self::MalformedList => f.write_str("a type that is not that of such a list"),
            Self::TooManyChecks => {
                f.write_str("more accesses, vector lanes and stack than one function can hold checks for")
            }
        }
    }
}

impl std::error::Error for Error {}

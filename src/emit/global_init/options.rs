//! What holds for a whole unit.

use std::fmt;
use std::sync::Arc;

use crate::ir::{
    AddressSpace, Arch, AttrKind, AttrSet, CallingConvention, Environment, Node, ObjectFormat, Os, Tables, Triple,
};

/// How a unit is compiled. The C++ ABI is that of the module's triple, and the main file its `source_filename`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The attributes that the unit gives its functions. `optnone` is left out.
    pub attributes: AttrSet,
    /// The calling convention of the generated functions and of the runtime.
    pub convention: CallingConvention,
    /// The section of the generated functions; empty for the default.
    pub section: String,
    /// The address space in which constructors and destructors take their object.
    pub object_space: AddressSpace,
    /// If not, as with `-O0`, functions are `noinline` and nothing is marked invariant.
    pub optimize: bool,
    /// How exceptions travel.
    pub exceptions: Exceptions,
    /// Whether the guards of inline variables and local statics lock.
    pub thread_safe_statics: bool,
    /// How destructors come to run.
    pub destructors: Destructors,
    /// The source language, where it matters.
    pub language: Language,
    /// The sanitizers that are on.
    pub sanitizers: Vec<Sanitizer>,
    /// What they leave alone.
    pub ignore_list: Option<IgnoreList>,
    /// The `DICompileUnit`, if the generated functions are to be described.
    pub debug_unit: Option<Node>,
    /// The C++20 module or partition that this unit is the interface of: `A.B`, or `A.B:P`.
    pub module_interface: Option<String>,
}

/// How exceptions travel, with the name of the personality function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exceptions {
    /// There are none, and the generated functions are `nounwind`.
    Off,
    /// Through `landingpad` and `resume`.
    LandingPads(String),
    /// Through `cleanuppad` and its kin, as with Microsoft's ABI or `-fwasm-exceptions`.
    Funclets(String),
}

/// How destructors come to run. Those of thread-local variables always go to the target's own list, unless `Never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destructors {
    /// `__cxa_atexit`
    CxaAtExit,
    /// `atexit`, with a stub for each variable, and on AIX a finaliser.
    AtExit,
    /// One function in `llvm.global_dtors` calls them all, as in Apple's kernel extensions.
    CleanUpList,
    /// They do not, as with `-fno-c++-static-destructors`.
    Never,
}

/// The source language, where it matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C++, or anything like it.
    Cxx,
    /// Objective-C++ with ARC: initialisers run within an autorelease pool.
    ObjCxxArc,
    /// C++ for OpenCL: the unit's function is a kernel.
    OpenCl,
    /// The device side of HIP: the unit's function is a kernel marked `"device-init"`.
    HipDevice,
}

macro_rules! sanitizers {
    ($($variant:ident = $name:literal, $attribute:ident;)*) => {
        /// A sanitizer that marks the functions it instruments.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Sanitizer {
            $(#[doc = concat!("`-fsanitize=", $name, "`")] $variant,)*
        }

        impl Sanitizer {
            /// The one that `-fsanitize=` and ignore lists call so. Those that mark nothing have none.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// What it marks functions with.
            pub const fn attribute(self) -> AttrKind {
                match self { $(Self::$variant => AttrKind::$attribute,)* }
            }
        }
    };
}

sanitizers! {
    Address = "address", SanitizeAddress;
    KernelAddress = "kernel-address", SanitizeAddress;
    HwAddress = "hwaddress", SanitizeHwAddress;
    KernelHwAddress = "kernel-hwaddress", SanitizeHwAddress;
    MemTagStack = "memtag-stack", SanitizeMemTag;
    Thread = "thread", SanitizeThread;
    SafeStack = "safe-stack", SafeStack;
    Memory = "memory", SanitizeMemory;
    KernelMemory = "kernel-memory", SanitizeMemory;
    Numerical = "numerical", SanitizeNumericalStability;
    Type = "type", SanitizeType;
    AllocToken = "alloc-token", SanitizeAllocToken;
    ShadowCallStack = "shadow-call-stack", ShadowCallStack;
}

/// What an [`IgnoreList`] is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// `fun:`, with the name of a generated function.
    Function(&'a [u8]),
    /// `mainfile:`
    MainFile(&'a [u8]),
    /// `src:`
    Source(&'a [u8]),
}

type Query = dyn Fn(Sanitizer, Subject<'_>) -> bool + Send + Sync;

/// The front end's answers for `-fsanitize-ignorelist`.
#[derive(Clone)]
pub struct IgnoreList(pub(super) Arc<Query>);

impl IgnoreList {
    /// `is_listed` says whether an entry for the sanitizer matches the subject.
    pub fn new(is_listed: impl Fn(Sanitizer, Subject<'_>) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(is_listed))
    }
}

impl fmt::Debug for IgnoreList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IgnoreList").finish_non_exhaustive()
    }
}

impl Options {
    /// Clang's defaults for C++ on the module's target, when it optimises.
    pub fn new(module: &Tables) -> Self {
        let triple = module.target();
        let is_spir = triple.arch.is_spirv() || matches!(triple.arch, Arch::Spir | Arch::Spir64);
        let is_device = is_spir || triple.arch.is_amdgpu() || triple.arch.is_nvptx();
        let section = match triple.os {
            Os::Linux => ".text.startup",
            os if os.is_darwin() => "__TEXT,__StaticInit,regular,pure_instructions",
            _ => "",
        };
        let lacks_cxa_atexit =
            triple.os == Os::Aix || (triple.os == Os::Windows && triple.environment != Environment::Itanium);
        Self {
            attributes: AttrSet::EMPTY,
            convention: if is_spir { CallingConvention::SPIR_FUNC } else { CallingConvention::C },
            section: section.to_owned(),
            object_space: AddressSpace::new(if is_spir { 4 } else { 0 }),
            optimize: true,
            exceptions: if is_device { Exceptions::Off } else { Exceptions::usual(&triple) },
            thread_safe_statics: !is_device && !triple.arch.is_wasm(),
            destructors: if lacks_cxa_atexit { Destructors::AtExit } else { Destructors::CxaAtExit },
            language: Language::Cxx,
            sanitizers: Vec::new(),
            ignore_list: None,
            debug_unit: None,
            module_interface: None,
        }
    }

    /// With what `-fapple-kext` changes.
    #[must_use]
    pub fn apple_kext(self) -> Self {
        let (exceptions, destructors) = (Exceptions::Off, Destructors::CleanUpList);
        Self { section: String::new(), exceptions, destructors, thread_safe_statics: false, ..self }
    }
}

impl Exceptions {
    fn usual(triple: &Triple<'_>) -> Self {
        let personality = match triple.os {
            _ if triple.is_msvc() => return Self::Funclets("__CxxFrameHandler3".to_owned()),
            Os::Windows if triple.arch != Arch::X86 => "__gxx_personality_seh0",
            Os::Aix => "__xlcxx_personality_v1",
            Os::ZOs => "__zos_cxx_personality_v2",
            _ => "__gxx_personality_v0",
        };
        Self::LandingPads(personality.to_owned())
    }
}

/// The triple's parts, without the borrow of the module.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub arch: Arch,
    pub os: Os,
    pub format: ObjectFormat,
    pub is_microsoft: bool,
    pub has_comdats: bool,
}

impl Target {
    pub fn of(module: &Tables) -> Self {
        let triple = module.target();
        Self {
            arch: triple.arch,
            os: triple.os,
            format: triple.object_format,
            is_microsoft: triple.is_msvc(),
            has_comdats: triple.supports_comdat(),
        }
    }

    /// Whether a guard or function may be in a comdat that another global leads.
    pub fn shares_comdats(self) -> bool {
        matches!(self.format, ObjectFormat::Elf | ObjectFormat::Wasm)
    }

    /// Whether a guard is as wide as a pointer, and only its lowest bit counts.
    pub fn has_arm_guards(self) -> bool {
        (self.arch.is_arm() || self.arch.is_aarch64() || self.arch.is_wasm()) && self.os != Os::Fuchsia
    }
}

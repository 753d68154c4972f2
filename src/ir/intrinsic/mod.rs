//! LLVM's intrinsics: a generated table that is searched in place, and their declarations in a module.

mod attributes;
mod declare;
#[rustfmt::skip]
mod generated;
mod mangle;
mod signature;

use std::fmt;

pub(super) use declare::DeclarationCache;
pub(crate) use declare::Declared;
pub use signature::Overloads;

/// All names in order, each on a line.
static NAMES: &str = include_str!("names.txt");

/// One of LLVM 22's 16,123 intrinsics. Those of no particular target are constants; the rest are found by name.
///
/// ```
/// # use irena::Intrinsic;
/// assert_eq!(Intrinsic::from_name("llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MEMCPY_INLINE));
/// assert_eq!(Intrinsic::from_name("llvm.x86.rdtsc").unwrap().name(), "llvm.x86.rdtsc");
/// assert_eq!(Intrinsic::from_name("llvm.trap.i32"), None);
/// ```
#[doc(alias = "Intrinsic::ID")]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Intrinsic(u16);

impl Intrinsic {
    /// Every intrinsic, in the order of their names.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        (0..generated::SIGNATURE_OF.len() as u16).map(Self)
    }

    /// Its name, without the suffixes of overloads.
    #[inline]
    pub fn name(self) -> &'static str {
        let start = |index: usize| generated::NAME_STARTS[index] as usize;
        &NAMES[start(self.0.into())..start(usize::from(self.0) + 1) - 1]
    }

    /// The intrinsic that a function of this name is: the one with the longest name that ends at a dot. Only an
    /// overloaded one may have more after that.
    #[doc(alias = "lookupIntrinsicID")]
    #[inline]
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        let name = name.as_ref();
        if name.starts_with(b"llvm.") { Self::search(name) } else { None }
    }

    fn search(name: &[u8]) -> Option<Self> {
        let starts = &generated::NAME_STARTS[..generated::SIGNATURE_OF.len()];
        let mut stem = name;
        loop {
            // A name's newline sorts before anything that could continue it.
            let index = starts.partition_point(|&start| &NAMES.as_bytes()[start as usize..] < stem);
            if index < starts.len() && Self(index as u16).name().as_bytes() == stem {
                return Some(Self(index as u16)).filter(|found| stem.len() == name.len() || found.is_overloaded());
            }
            stem = &stem[..memchr::memrchr(b'.', stem)?];
        }
    }

    /// How many types it is overloaded on.
    #[inline]
    pub fn overload_count(self) -> usize {
        self.signature().overload_count()
    }

    /// Whether it is overloaded on any type.
    #[inline]
    pub fn is_overloaded(self) -> bool {
        self.overload_count() > 0
    }
}

impl fmt::Display for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

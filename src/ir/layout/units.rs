//! Alignments and sizes.

use std::fmt;

/// An alignment: a power of two from 1 to 2^32 bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const ONE: Self = Self(0);
    /// The largest that LLVM allows.
    pub const MAX: Self = Self(32);

    /// The alignment of this many bytes. Panics unless that is a power of two, at most 2^32.
    #[inline]
    #[track_caller]
    pub const fn new(bytes: u64) -> Self {
        Self::try_new(bytes).expect("an alignment must be a power of two, at most 2^32")
    }

    /// The alignment of this many bytes, if there is one.
    #[inline]
    pub const fn try_new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() { Self::from_log2(bytes.trailing_zeros() as u64) } else { None }
    }

    /// The alignment of two to this power, if there is one.
    #[inline]
    pub const fn from_log2(log2: u64) -> Option<Self> {
        if log2 <= Self::MAX.0 as u64 { Some(Self(log2 as u8)) } else { None }
    }

    #[inline(always)]
    pub(in crate::ir) const fn from_log2_in_range(log2: u8) -> Self {
        Self(log2)
    }

    /// The least alignment that is at least `bytes`, or the largest.
    pub(super) fn covering(bytes: u64) -> Self {
        Self::new(bytes.clamp(1, Self::MAX.bytes()).next_power_of_two())
    }

    /// In bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The power of two that it is.
    #[inline]
    pub const fn log2(self) -> u8 {
        self.0
    }

    /// The next multiple of it. Like all sizes in LLVM, it wraps at 2^64.
    #[doc(alias = "alignTo")]
    #[inline]
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.wrapping_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}

impl fmt::Debug for Align {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Align({})", self.bytes())
    }
}

/// A size in bits or bytes, which for a scalable type is a multiple of `vscale`.
#[doc(alias = "TypeSize")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// The size, or its factor if scalable.
    pub min: u64,
    /// Whether the size is `min` times `vscale`.
    pub scalable: bool,
}

impl Size {
    /// The size, unless it is scalable.
    #[inline]
    pub const fn fixed(self) -> Option<u64> {
        if self.scalable { None } else { Some(self.min) }
    }
}

//! What the numbers of `memory`, `captures`, `nofpclass` and `allockind` mean. The bits are those of bitcode.

keywords! {
    /// What may be done to memory.
    pub enum ModRef {
        None = "none", 0;
        Read = "read", 1;
        Write = "write", 2;
        ReadWrite = "readwrite", 3;
    }
}

keywords! {
    /// A kind of memory. The text form leaves `Other` unnamed.
    #[non_exhaustive]
    pub enum MemoryLocation {
        Argument = "argmem", 0;
        Inaccessible = "inaccessiblemem", 1;
        Errno = "errnomem", 2;
        Other = "other", 3;
        Target0 = "target_mem0", 4;
        Target1 = "target_mem1", 5;
    }
}

/// The content of `memory(...)`: a [`ModRef`] for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// `memory(none)`
    pub const NONE: Self = Self::everywhere(ModRef::None);
    /// What a function without the attribute may do.
    pub const UNKNOWN: Self = Self::everywhere(ModRef::ReadWrite);

    /// The same access to every kind of memory.
    pub const fn everywhere(access: ModRef) -> Self {
        Self(access.code() as u16 * 0x555)
    }

    /// With the access to one kind of memory replaced.
    #[must_use]
    pub const fn with(self, location: MemoryLocation, access: ModRef) -> Self {
        let shift = location.code() * 2;
        Self(self.0 & !(3 << shift) | (access.code() as u16) << shift)
    }

    /// The access to one kind of memory.
    pub const fn at(self, location: MemoryLocation) -> ModRef {
        ModRef::ALL[(self.0 >> (location.code() * 2) & 3) as usize]
    }

    /// The access to any memory.
    pub fn anywhere(self) -> ModRef {
        ModRef::ALL[MemoryLocation::ALL.iter().fold(0, |all, &location| all | self.at(location) as usize)]
    }

    /// What both allow.
    #[must_use]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// From the attribute's number.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits as u16 & Self::UNKNOWN.0)
    }

    /// The attribute's number.
    pub const fn bits(self) -> u64 {
        self.0 as u64
    }
}

keyword_flags! {
    /// The parts of a pointer that may be captured.
    CaptureComponents:
    ADDRESS = "address", 0b0011;
    ADDRESS_IS_NULL = "address_is_null", 0b0001;
    PROVENANCE = "provenance", 0b1100;
    READ_PROVENANCE = "read_provenance", 0b0100;
}

/// The content of `captures(...)`. The default is `captures(none)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Captures {
    /// What may escape through the result.
    pub returned: CaptureComponents,
    /// What may escape in any other way.
    pub other: CaptureComponents,
}

impl Captures {
    /// From the attribute's number.
    pub const fn from_bits(bits: u64) -> Self {
        Self {
            returned: CaptureComponents::from_bits_truncate(bits as u32),
            other: CaptureComponents::from_bits_truncate((bits >> 4) as u32),
        }
    }

    /// The attribute's number.
    pub const fn bits(self) -> u64 {
        (self.other.bits() << 4 | self.returned.bits()) as u64
    }
}

keyword_flags! {
    /// Classes of floating-point values, for `nofpclass` and `llvm.is.fpclass`.
    #[doc(alias = "FPClassTest")]
    FloatClass:
    ALL = "all", 0x3ff;
    NAN = "nan", 0x3;
    SIGNALING_NAN = "snan", 0x1;
    QUIET_NAN = "qnan", 0x2;
    INFINITY = "inf", 0x204;
    NEGATIVE_INFINITY = "ninf", 0x4;
    POSITIVE_INFINITY = "pinf", 0x200;
    ZERO = "zero", 0x60;
    NEGATIVE_ZERO = "nzero", 0x20;
    POSITIVE_ZERO = "pzero", 0x40;
    SUBNORMAL = "sub", 0x90;
    NEGATIVE_SUBNORMAL = "nsub", 0x10;
    POSITIVE_SUBNORMAL = "psub", 0x80;
    NORMAL = "norm", 0x108;
    NEGATIVE_NORMAL = "nnorm", 0x8;
    POSITIVE_NORMAL = "pnorm", 0x100;
}

keyword_flags! {
    /// The content of `allockind("...")`.
    AllocKind:
    ALLOC = "alloc", 0x1;
    REALLOC = "realloc", 0x2;
    FREE = "free", 0x4;
    UNINITIALIZED = "uninitialized", 0x8;
    ZEROED = "zeroed", 0x10;
    ALIGNED = "aligned", 0x20;
}

//! The 32-bit reference that operands and metadata fields are stored as.

use std::fmt;

/// Four bits of [`RefKind`], then 28 bits of payload.
///
/// The payload of an arena kind is four bits of generation and a 24-bit slot index.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ref(u32);

/// The order matters: immediates, then what a body owns, then what the module owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RefKind {
    /// A plain number in a metadata field. Zero is also "nothing".
    Number,
    /// A constant that needs no table: a small integer of a common width, or `ptr null`.
    Immediate,
    Inst,
    Block,
    Arg,
    /// Values seen as metadata: one value, or an argument list.
    Wrapped,
    Global,
    Constant,
    Node,
    String,
    /// A number too large for `Number`, kept as eight bytes among the strings.
    LargeNumber,
}

const PAYLOAD_BITS: u32 = 28;
const SLOT_BITS: u32 = 24;

impl Ref {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const PAYLOAD_LIMIT: u32 = 1 << PAYLOAD_BITS;
    pub(super) const GENERATIONS: u32 = 1 << (PAYLOAD_BITS - SLOT_BITS);

    #[inline(always)]
    pub(crate) const fn new(kind: RefKind, payload: u32) -> Self {
        assert!(payload < Self::PAYLOAD_LIMIT, "a table of the module is full");
        Self((kind as u32) << PAYLOAD_BITS | payload)
    }

    #[inline(always)]
    pub(super) const fn to_slot(kind: RefKind, slot: u32, generation: u32) -> Self {
        Self((kind as u32) << PAYLOAD_BITS | generation << SLOT_BITS | slot)
    }

    /// Itself, in a form that lets the compiler drop later tests of its kind.
    #[inline(always)]
    pub(super) const fn known_to_be(self, kind: RefKind) -> Self {
        Self((kind as u32) << PAYLOAD_BITS | self.payload())
    }

    /// Smuggles a plain word through a place that otherwise holds references.
    #[inline(always)]
    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub(crate) const fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub(crate) const fn kind(self) -> RefKind {
        match self.0 >> PAYLOAD_BITS {
            0 => RefKind::Number,
            1 => RefKind::Immediate,
            2 => RefKind::Inst,
            3 => RefKind::Block,
            4 => RefKind::Arg,
            5 => RefKind::Wrapped,
            6 => RefKind::Global,
            7 => RefKind::Constant,
            8 => RefKind::Node,
            9 => RefKind::String,
            _ => RefKind::LargeNumber,
        }
    }

    #[inline(always)]
    pub(crate) const fn is(self, kind: RefKind) -> bool {
        self.0 >> PAYLOAD_BITS == kind as u32
    }

    /// Its kind as one bit of a set of kinds.
    #[inline(always)]
    pub(crate) const fn kind_bit(self) -> u32 {
        1 << (self.0 >> PAYLOAD_BITS)
    }

    /// How far its kind comes after `first`. For an earlier kind it is very large.
    #[inline(always)]
    pub(super) const fn kinds_past(self, first: RefKind) -> usize {
        (self.0 >> PAYLOAD_BITS).wrapping_sub(first as u32) as usize
    }

    #[inline(always)]
    pub(crate) const fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub(crate) const fn some(self) -> Option<Self> {
        if self.is_none() { None } else { Some(self) }
    }

    #[inline(always)]
    pub(crate) const fn is_immediate(self) -> bool {
        self.0 < (RefKind::Inst as u32) << PAYLOAD_BITS
    }

    /// Whether the module's tables own the target.
    #[inline(always)]
    pub(crate) const fn is_shared(self) -> bool {
        self.0 >= (RefKind::Global as u32) << PAYLOAD_BITS
    }

    /// Whether a body owns the target.
    #[inline(always)]
    pub(crate) const fn is_local(self) -> bool {
        !self.is_immediate() && !self.is_shared()
    }

    #[inline(always)]
    pub(crate) const fn payload(self) -> u32 {
        self.0 & (Self::PAYLOAD_LIMIT - 1)
    }

    /// The place in its table of anything but an instruction, block or global.
    #[inline(always)]
    pub(crate) const fn entry(self) -> usize {
        self.payload() as usize
    }

    /// The slot of an instruction, block or global.
    #[inline(always)]
    pub(crate) const fn slot(self) -> usize {
        (self.0 & ((1 << SLOT_BITS) - 1)) as usize
    }

    #[inline(always)]
    pub(super) const fn generation(self) -> u32 {
        self.payload() >> SLOT_BITS
    }

    /// For an instruction, block or global: equal for all that have been in its slot.
    #[inline(always)]
    pub(crate) const fn without_generation(self) -> Self {
        Self(self.0 & !((Self::GENERATIONS - 1) << SLOT_BITS))
    }

    /// The target's place in its arena or table.
    #[inline(always)]
    pub(crate) const fn index(self) -> usize {
        match self.kind() {
            RefKind::Inst | RefKind::Block | RefKind::Global => self.slot(),
            _ => self.entry(),
        }
    }
}

impl fmt::Debug for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({})", self.kind(), self.index())
    }
}

//! The data layout: how a target lays types out in memory.

mod parse;
mod sizes;
mod targets;
mod units;

pub(super) use sizes::LayoutCache;
pub use units::{Align, Size};

use super::AddressSpace;

keywords! {
    /// How symbols are spelled in object files: the `m:` of a layout.
    #[non_exhaustive]
    pub enum Mangling {
        Elf = "e";
        Goff = "l";
        MachO = "o";
        Mips = "m";
        WindowsCoff = "w";
        WindowsCoffX86 = "x";
        Xcoff = "a";
    }
}

/// The `F` of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionPointerAlign {
    /// `Fi`: this alignment, whatever the function's.
    Independent(Align),
    /// `Fn`: a multiple of the function's alignment, and at least this.
    MultipleOfFunction(Align),
}

/// The pointers of one address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PointerLayout {
    /// Their width.
    pub bits: u32,
    /// The width of their offsets and addresses.
    pub index_bits: u32,
    /// The alignment that they need.
    pub abi: Align,
    /// The alignment that they get where there is a choice.
    pub preferred: Align,
    /// Whether they have no stable or complete integer form.
    pub non_integral: bool,
}

/// The alignments of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Aligns {
    abi: Align,
    preferred: Align,
}

impl Aligns {
    const fn both(align: Align) -> Self {
        Self { abi: align, preferred: align }
    }

    const fn of(abi: u64, preferred: u64) -> Self {
        Self { abi: Align::new(abi), preferred: Align::new(preferred) }
    }
}

/// The widths of the integers that every layout has an entry for.
const COMMON_INTS: [u32; 4] = [8, 16, 32, 64];

/// A parsed `target datalayout`. It keeps its string, which is what gets written.
///
/// Sizes and alignments of types are asked of the module's [`Tables`](super::Tables).
///
/// ```
/// # use irena::ir::{AddressSpace, DataLayout};
/// let layout = DataLayout::parse("e-p:32:32-i64:64").unwrap();
/// assert_eq!(layout.pointer(AddressSpace::DEFAULT).bits, 32);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    mangling: Option<Mangling>,
    stack_align: Option<Align>,
    function_pointer_align: Option<FunctionPointerAlign>,
    program_space: AddressSpace,
    globals_space: AddressSpace,
    alloca_space: AddressSpace,
    native_widths: Vec<u32>,
    aggregates: Aligns,
    default_pointer: PointerLayout,
    /// By `COMMON_INTS`, so that the default layout needs no table and the usual question no search.
    common_ints: [Aligns; 4],
    /// The rest are what the string gives, by width or address space.
    other_ints: Vec<(u32, Aligns)>,
    floats: Vec<(u32, Aligns)>,
    vectors: Vec<(u32, Aligns)>,
    other_pointers: Vec<(AddressSpace, PointerLayout)>,
}

impl Default for DataLayout {
    /// The layout of the empty string.
    #[inline]
    fn default() -> Self {
        let eight = Align::new(8);
        Self {
            text: String::new(),
            big_endian: false,
            mangling: None,
            stack_align: None,
            function_pointer_align: None,
            program_space: AddressSpace::DEFAULT,
            globals_space: AddressSpace::DEFAULT,
            alloca_space: AddressSpace::DEFAULT,
            native_widths: Vec::new(),
            aggregates: Aligns::of(1, 8),
            default_pointer: PointerLayout {
                bits: 64,
                index_bits: 64,
                abi: eight,
                preferred: eight,
                non_integral: false,
            },
            common_ints: [Aligns::of(1, 1), Aligns::of(2, 2), Aligns::of(4, 4), Aligns::of(4, 8)],
            other_ints: Vec::new(),
            floats: Vec::new(),
            vectors: Vec::new(),
            other_pointers: Vec::new(),
        }
    }
}

impl std::fmt::Display for DataLayout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

impl std::str::FromStr for DataLayout {
    type Err = super::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text)
    }
}

impl DataLayout {
    /// The string that it was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// How symbols are spelled.
    pub fn mangling(&self) -> Option<Mangling> {
        self.mangling
    }

    /// The stack's natural alignment.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack_align
    }

    /// The alignment of function pointers.
    pub fn function_pointer_align(&self) -> Option<FunctionPointerAlign> {
        self.function_pointer_align
    }

    /// The address space of functions.
    #[inline]
    pub fn program_space(&self) -> AddressSpace {
        self.program_space
    }

    /// The address space of variables that LLVM itself makes.
    pub fn globals_space(&self) -> AddressSpace {
        self.globals_space
    }

    /// The address space of the stack.
    #[inline]
    pub fn alloca_space(&self) -> AddressSpace {
        self.alloca_space
    }

    /// The integer widths that the processor has.
    pub fn native_widths(&self) -> &[u32] {
        &self.native_widths
    }

    /// The pointers of an address space. One that the string does not mention is like space 0.
    #[inline]
    pub fn pointer(&self, space: AddressSpace) -> PointerLayout {
        if space == AddressSpace::DEFAULT {
            return self.default_pointer;
        }
        self.other_pointers.iter().find(|entry| entry.0 == space).map_or(self.default_pointer, |entry| entry.1)
    }

    /// Those of the next wider integer with an entry, or else of the widest.
    #[inline(always)]
    fn int_aligns(&self, bits: u32) -> Aligns {
        match COMMON_INTS.iter().position(|&common| common == bits) {
            Some(position) => self.common_ints[position],
            None => self.uncommon_int_aligns(bits),
        }
    }

    fn uncommon_int_aligns(&self, bits: u32) -> Aligns {
        let entries = COMMON_INTS.into_iter().zip(self.common_ints).chain(self.other_ints.iter().copied());
        let nearest = entries.min_by_key(|&(width, _)| (width < bits, width.abs_diff(bits)));
        nearest.expect("the common integers have entries").1
    }

    /// Floating-point numbers and vectors without an entry are aligned to their size.
    #[inline]
    fn exact_aligns(entries: &[(u32, Aligns)], bits: u64) -> Aligns {
        let entry = entries.iter().find(|entry| u64::from(entry.0) == bits);
        entry.map_or_else(|| Aligns::both(Align::covering(bits.div_ceil(8))), |entry| entry.1)
    }
}

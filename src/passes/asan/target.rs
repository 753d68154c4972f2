//! What the pass needs to know of the target: above all, where shadow memory lies.

use super::{Error, Options};
use crate::Type;
use crate::ir::{AddressSpace, Align, Arch, AttrKind, Environment, ObjectFormat, Os, Tables, Triple};

/// How an address, shifted by the scale, becomes that of its shadow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Offset {
    None,
    Add(u64),
    Or(u64),
    /// Adds what `__asan_shadow_memory_dynamic_address` holds.
    Loaded,
    /// Adds the address of `__asan_shadow`.
    Symbol,
}

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub arch: Arch,
    pub os: Os,
    pub format: ObjectFormat,
    /// The integer type as wide as a pointer.
    pub word: Type,
    pub word_bytes: u64,
    /// How many bytes one shadow byte stands for.
    pub granule: Align,
    pub offset: Offset,
    /// What the ABI wants on a parameter of type `i32`.
    pub int_extension: Option<AttrKind>,
}

impl Target {
    pub fn new(tables: &Tables, options: &Options) -> Result<Self, Error> {
        use Arch::*;
        let (triple, bits) = (tables.target(), tables.data_layout().pointer(AddressSpace::DEFAULT).bits);
        let usual = match bits {
            32 => offset_32(&triple),
            64 => offset_64(&triple, options),
            _ => return Err(Error::PointerWidth(bits)),
        };
        let prefers_add = matches!(triple.os, Os::Ps4 | Os::Ps5)
            || matches!(triple.arch, AArch64 | AArch64Be | Ppc64 | Ppc64Le | SystemZ | RiscV64 | LoongArch64);
        let has_symbol = options.ifunc_shadow && triple.environment == Environment::Android && triple.arch.is_arm();
        let offset = match options.mapping_offset.or(usual.filter(|_| !options.dynamic_shadow)) {
            None if has_symbol => Offset::Symbol,
            None => Offset::Loaded,
            Some(0) => Offset::None,
            Some(offset) if offset.is_power_of_two() && !prefers_add => Offset::Or(offset),
            Some(offset) => Offset::Add(offset),
        };
        let int_extension = match triple.arch {
            SystemZ | Ppc64 | Ppc64Le | SparcV9 => Some(AttrKind::ZeroExt),
            RiscV64 | RiscV64Be | LoongArch32 | LoongArch64 | Mips | MipsEl | Mips64 | Mips64El => {
                Some(AttrKind::SignExt)
            }
            _ => None,
        };
        Ok(Self {
            arch: triple.arch,
            os: triple.os,
            format: triple.object_format,
            word: Type::int(bits),
            word_bytes: (bits / 8).into(),
            granule: Align::new(1 << options.mapping_scale),
            offset,
            int_extension,
        })
    }

    /// Whether memory in this address space has a shadow. AMDGPU's local and private memory has none.
    #[inline]
    pub fn has_shadow(&self, space: AddressSpace) -> bool {
        space == AddressSpace::DEFAULT || (self.arch.is_amdgpu() && !matches!(space.get(), 3 | 5))
    }

    /// The size that no object may pass.
    pub fn largest_object(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.word_bytes)
    }
}

fn is_ios_like(os: Os) -> bool {
    matches!(os, Os::Ios | Os::TvOs | Os::WatchOs | Os::DriverKit)
}

/// `None` if it is known only at run time.
fn offset_32(triple: &Triple<'_>) -> Option<u64> {
    Some(match (triple.arch, triple.os, triple.environment) {
        (_, _, Environment::Android) => return None,
        (_, _, Environment::GnuAbiN32 | Environment::MuslAbiN32) => 1 << 29,
        (Arch::Mips | Arch::MipsEl, ..) => 0x0aaa_0000,
        (_, Os::FreeBsd | Os::NetBsd, _) => 1 << 30,
        (_, os, _) if is_ios_like(os) => return None,
        (_, Os::Windows, _) => 0x3000_0000,
        (arch, ..) if arch.is_wasm() => 0,
        _ => 1 << 29,
    })
}

/// `None` if it is known only at run time.
fn offset_64(triple: &Triple<'_>, options: &Options) -> Option<u64> {
    use Arch::*;
    // It fits the immediate of an x86 instruction, and puts the shadow of a page boundary on one.
    let below_2_gib = 0x7fff_ffff & (!0xfff << options.mapping_scale);
    let user_or_kernel = |user, kernel| if options.kernel { kernel } else { user };
    Some(match (triple.arch, triple.os) {
        (_, Os::Fuchsia) => 0,
        (Ppc64 | Ppc64Le, _) => 1 << 44,
        (SystemZ, _) => 1 << 52,
        (AArch64 | AArch64Be, Os::FreeBsd) => 1 << 47,
        (arch, Os::FreeBsd) if !matches!(arch, Mips64 | Mips64El) => user_or_kernel(1 << 46, 0xdfff_f7c0_0000_0000),
        (_, Os::NetBsd) => user_or_kernel(1 << 46, 0xdfff_9000_0000_0000),
        (X86_64, Os::Ps4 | Os::Ps5) => 1 << 40,
        (X86_64, Os::Linux) => user_or_kernel(below_2_gib, 0xdfff_fc00_0000_0000),
        (X86_64, Os::Windows) => return None,
        (Mips64 | Mips64El, _) => 1 << 37,
        (_, os) if is_ios_like(os) => return None,
        (AArch64 | AArch64Be, Os::Darwin | Os::MacOs) => return None,
        (AArch64 | AArch64Be, _) => 1 << 36,
        (LoongArch64, _) => 1 << 46,
        (RiscV64 | BpfEl | BpfEb, _) => return None,
        (AmdGcn | R600, _) | (X86_64, Os::Haiku) => below_2_gib,
        _ => 1 << 44,
    })
}

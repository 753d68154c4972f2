//! The parts of a target triple. Modules keep triples as they were written; this is a view for deciding by them.

use super::Tables;

keywords! {
    /// A family of processors.
    #[non_exhaustive]
    pub enum Arch {
        Unknown = "unknown";
        AArch64 = "aarch64";
        AArch64Be = "aarch64_be";
        AArch64_32 = "aarch64_32";
        AmdGcn = "amdgcn";
        Arc = "arc";
        Arm = "arm";
        ArmEb = "armeb";
        Avr = "avr";
        BpfEb = "bpfeb";
        BpfEl = "bpfel";
        Csky = "csky";
        Dxil = "dxil";
        Hexagon = "hexagon";
        Lanai = "lanai";
        LoongArch32 = "loongarch32";
        LoongArch64 = "loongarch64";
        M68k = "m68k";
        Mips = "mips";
        MipsEl = "mipsel";
        Mips64 = "mips64";
        Mips64El = "mips64el";
        Msp430 = "msp430";
        Nvptx = "nvptx";
        Nvptx64 = "nvptx64";
        Ppc = "powerpc";
        PpcLe = "powerpcle";
        Ppc64 = "powerpc64";
        Ppc64Le = "powerpc64le";
        R600 = "r600";
        RiscV32 = "riscv32";
        RiscV32Be = "riscv32be";
        RiscV64 = "riscv64";
        RiscV64Be = "riscv64be";
        Sparc = "sparc";
        SparcEl = "sparcel";
        SparcV9 = "sparcv9";
        Spir = "spir";
        Spir64 = "spir64";
        SpirV = "spirv";
        SpirV32 = "spirv32";
        SpirV64 = "spirv64";
        SystemZ = "s390x";
        Thumb = "thumb";
        ThumbEb = "thumbeb";
        Ve = "ve";
        Wasm32 = "wasm32";
        Wasm64 = "wasm64";
        X86 = "i386";
        X86_64 = "x86_64";
        XCore = "xcore";
        Xtensa = "xtensa";
    }
}

keywords! {
    /// An operating system, or what stands in its place.
    #[non_exhaustive]
    pub enum Os {
        Unknown = "unknown";
        Aix = "aix";
        AmdHsa = "amdhsa";
        AmdPal = "amdpal";
        BridgeOs = "bridgeos";
        Cuda = "cuda";
        Darwin = "darwin";
        DragonFly = "dragonfly";
        DriverKit = "driverkit";
        ElfIamcu = "elfiamcu";
        Emscripten = "emscripten";
        FreeBsd = "freebsd";
        Fuchsia = "fuchsia";
        Haiku = "haiku";
        Hermit = "hermit";
        Hurd = "hurd";
        Ios = "ios";
        KFreeBsd = "kfreebsd";
        Linux = "linux";
        LiteOs = "liteos";
        Lv2 = "lv2";
        MacOs = "macosx";
        Managarm = "managarm";
        Mesa3d = "mesa3d";
        NetBsd = "netbsd";
        Nvcl = "nvcl";
        OpenBsd = "openbsd";
        Ps4 = "ps4";
        Ps5 = "ps5";
        Rtems = "rtems";
        Serenity = "serenity";
        ShaderModel = "shadermodel";
        Solaris = "solaris";
        TvOs = "tvos";
        Uefi = "uefi";
        Vulkan = "vulkan";
        Wasi = "wasi";
        WatchOs = "watchos";
        Windows = "windows";
        XrOs = "xros";
        ZOs = "zos";
    }
}

keywords! {
    /// A C library or ABI. Variants that differ in nothing that IR shows go by their stem: `gnuf64` is `Gnu`.
    #[non_exhaustive]
    pub enum Environment {
        Unknown = "unknown";
        Android = "android";
        Cygnus = "cygnus";
        Eabi = "eabi";
        EabiHf = "eabihf";
        Gnu = "gnu";
        GnuAbi64 = "gnuabi64";
        GnuAbiN32 = "gnuabin32";
        GnuEabi = "gnueabi";
        GnuEabiHf = "gnueabihf";
        GnuIlp32 = "gnu_ilp32";
        GnuX32 = "gnux32";
        Itanium = "itanium";
        MacAbi = "macabi";
        Msvc = "msvc";
        Musl = "musl";
        MuslAbi64 = "muslabi64";
        MuslAbiN32 = "muslabin32";
        MuslEabi = "musleabi";
        MuslEabiHf = "musleabihf";
        MuslX32 = "muslx32";
        OpenHos = "ohos";
        Simulator = "simulator";
    }
}

keywords! {
    /// A format of object files.
    #[non_exhaustive]
    pub enum ObjectFormat {
        Xcoff = "xcoff";
        Coff = "coff";
        DxContainer = "dxcontainer";
        Elf = "elf";
        Goff = "goff";
        MachO = "macho";
        SpirV = "spirv";
        Wasm = "wasm";
    }
}

/// A target triple taken apart, by position as LLVM does it: `x86_64-linux-gnu` has no known system.
///
/// ```
/// # use irena::ir::{Arch, ObjectFormat, Os, Triple};
/// let triple = Triple::new("arm64-apple-ios17.2-simulator");
/// assert_eq!((triple.arch, triple.os, triple.object_format), (Arch::AArch64, Os::Ios, ObjectFormat::MachO));
/// assert_eq!(triple.os_version(), [17, 2, 0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triple<'a> {
    /// The first part as it is written, with any sub-architecture: `armv7k`.
    pub arch_name: &'a [u8],
    /// The second part as it is written: `apple`.
    pub vendor: &'a [u8],
    /// The processor family.
    pub arch: Arch,
    /// The system.
    pub os: Os,
    /// The C library or ABI.
    pub environment: Environment,
    /// The format that the triple names, or else the usual one.
    pub object_format: ObjectFormat,
    os_name: &'a [u8],
    environment_name: &'a [u8],
}

impl Tables {
    /// The parts of the module's [`triple`](Self::triple).
    #[doc(alias = "getTargetTriple")]
    pub fn target(&self) -> Triple<'_> {
        Triple::new(self.triple())
    }
}

impl<'a> Triple<'a> {
    /// Takes a triple apart. What is missing or not known is `Unknown`.
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let mut parts = text.as_ref().splitn(4, |&byte| byte == b'-');
        let [arch_name, vendor, os_name, environment_name] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let (arch, os) = (Arch::from_name(arch_name), Os::from_name(os_name));
        let environments = Environment::ALL.iter().filter(|it| environment_name.starts_with(it.keyword().as_bytes()));
        let environment = match environments.max_by_key(|it| it.keyword().len()) {
            None if text.as_ref().starts_with(b"mipsn32") && vendor.is_empty() => Environment::GnuAbiN32,
            longest => longest.copied().unwrap_or(Environment::Unknown),
        };
        let named = ObjectFormat::ALL.iter().find(|it| environment_name.ends_with(it.keyword().as_bytes()));
        let object_format = named.copied().unwrap_or_else(|| ObjectFormat::usual(arch, os));
        Self { arch_name, vendor, arch, os, environment, object_format, os_name, environment_name }
    }

    /// The major, minor and patch numbers after the system's name; zero where there are none.
    pub fn os_version(&self) -> [u32; 3] {
        version(self.os_name.strip_prefix(self.os.keyword().as_bytes()).unwrap_or(self.os_name))
    }

    /// The numbers after the environment's name, such as Android's API level.
    pub fn environment_version(&self) -> [u32; 3] {
        version(self.environment_name.strip_prefix(self.environment.keyword().as_bytes()).unwrap_or_default())
    }

    /// Whether it is Windows with Microsoft's ABI, which is the default there.
    #[doc(alias = "isWindowsMSVCEnvironment")]
    pub fn is_msvc(&self) -> bool {
        self.os == Os::Windows && matches!(self.environment, Environment::Msvc | Environment::Unknown)
    }

    /// Whether the object format has comdats.
    pub fn supports_comdat(&self) -> bool {
        !matches!(self.object_format, ObjectFormat::MachO | ObjectFormat::Xcoff | ObjectFormat::DxContainer)
    }
}

fn version(text: &[u8]) -> [u32; 3] {
    let start = text.iter().position(u8::is_ascii_digit).unwrap_or(text.len());
    let mut numbers = text[start..].split(|byte| !byte.is_ascii_digit());
    std::array::from_fn(|_| numbers.next().and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0))
}

impl Arch {
    fn from_name(name: &[u8]) -> Self {
        let starts = |prefix: &str| name.starts_with(prefix.as_bytes());
        match name {
            [b'i', b'3'..=b'9', b'8', b'6'] => Self::X86,
            b"amd64" | b"x86_64h" => Self::X86_64,
            b"arm64" | b"arm64e" | b"arm64ec" | b"aarch64_lfi" => Self::AArch64,
            b"arm64_32" => Self::AArch64_32,
            b"xscale" => Self::Arm,
            b"xscaleeb" => Self::ArmEb,
            b"ppc" | b"ppc32" | b"powerpcspe" => Self::Ppc,
            b"ppcle" | b"ppc32le" => Self::PpcLe,
            b"ppc64" | b"ppu" => Self::Ppc64,
            b"ppc64le" => Self::Ppc64Le,
            b"mipseb" | b"mipsallegrex" | b"mipsisa32r6" | b"mipsr6" => Self::Mips,
            b"mipsallegrexel" | b"mipsisa32r6el" | b"mipsr6el" => Self::MipsEl,
            b"mips64eb" | b"mipsn32" | b"mipsisa64r6" | b"mips64r6" | b"mipsn32r6" => Self::Mips64,
            b"mipsn32el" | b"mipsisa64r6el" | b"mips64r6el" | b"mipsn32r6el" => Self::Mips64El,
            b"systemz" => Self::SystemZ,
            b"sparc64" => Self::SparcV9,
            b"bpf" | b"bpf_le" => Self::BpfEl,
            b"bpf_be" => Self::BpfEb,
            _ if starts("armebv") || (starts("armv") && name.ends_with(b"eb")) => Self::ArmEb,
            _ if starts("thumbebv") || (starts("thumbv") && name.ends_with(b"eb")) => Self::ThumbEb,
            b"armv6m" | b"armv6sm" => Self::Thumb,
            _ if starts("armv") => Self::Arm,
            _ if starts("thumbv") => Self::Thumb,
            _ if starts("spirv1.") => Self::SpirV,
            _ if starts("spirv32v1.") => Self::SpirV32,
            _ if starts("spirv64v1.") => Self::SpirV64,
            _ if starts("dxilv1.") => Self::Dxil,
            _ => Self::from_keyword(name).unwrap_or(Self::Unknown),
        }
    }

    /// Whether it is x86, of either width.
    pub const fn is_x86(self) -> bool {
        matches!(self, Self::X86 | Self::X86_64)
    }

    /// Whether it is 32-bit Arm, in either instruction set.
    pub const fn is_arm(self) -> bool {
        matches!(self, Self::Arm | Self::ArmEb | Self::Thumb | Self::ThumbEb)
    }

    /// Whether it is a kind of AArch64.
    pub const fn is_aarch64(self) -> bool {
        matches!(self, Self::AArch64 | Self::AArch64Be | Self::AArch64_32)
    }

    /// Whether it is a kind of RISC-V.
    pub const fn is_riscv(self) -> bool {
        matches!(self, Self::RiscV32 | Self::RiscV32Be | Self::RiscV64 | Self::RiscV64Be)
    }

    /// Whether it is WebAssembly.
    pub const fn is_wasm(self) -> bool {
        matches!(self, Self::Wasm32 | Self::Wasm64)
    }

    /// Whether it is a GPU of AMD's.
    pub const fn is_amdgpu(self) -> bool {
        matches!(self, Self::AmdGcn | Self::R600)
    }

    /// Whether it is a GPU of NVIDIA's.
    pub const fn is_nvptx(self) -> bool {
        matches!(self, Self::Nvptx | Self::Nvptx64)
    }

    /// Whether it is SPIR-V, logical or physical.
    pub const fn is_spirv(self) -> bool {
        matches!(self, Self::SpirV | Self::SpirV32 | Self::SpirV64)
    }

    /// Whether the most significant byte comes first.
    pub const fn is_big_endian(self) -> bool {
        use Arch::*;
        matches!(self, AArch64Be | ArmEb | BpfEb | Lanai | M68k | Mips | Mips64 | Ppc | Ppc64)
            || matches!(self, RiscV32Be | RiscV64Be | Sparc | SparcV9 | SystemZ | ThumbEb)
    }
}

impl Os {
    fn from_name(name: &[u8]) -> Self {
        let other_names = [(Self::MacOs, "macos"), (Self::Windows, "win32"), (Self::XrOs, "visionos")];
        let mut names = Self::ALL.iter().map(|&os| (os, os.keyword())).chain(other_names);
        names.find(|(_, stem)| name.starts_with(stem.as_bytes())).map_or(Self::Unknown, |(os, _)| os)
    }

    /// Whether it is one of Apple's systems.
    #[doc(alias = "isOSDarwin")]
    pub const fn is_darwin(self) -> bool {
        use Os::*;
        matches!(self, Darwin | MacOs | Ios | TvOs | WatchOs | BridgeOs | DriverKit | XrOs)
    }
}

impl ObjectFormat {
    fn usual(arch: Arch, os: Os) -> Self {
        use Arch::*;
        match (arch, os) {
            (Unknown | AArch64 | AArch64_32 | Arm | Thumb | X86 | X86_64, Os::Windows | Os::Uefi) => Self::Coff,
            (MipsEl, Os::Windows) => Self::Coff,
            (Unknown | AArch64 | AArch64_32 | Arm | Thumb | X86 | X86_64 | Ppc | Ppc64, _) if os.is_darwin() => {
                Self::MachO
            }
            (Ppc | Ppc64, Os::Aix) => Self::Xcoff,
            (SystemZ, Os::ZOs) => Self::Goff,
            (Wasm32 | Wasm64, _) => Self::Wasm,
            (SpirV | SpirV32 | SpirV64, _) => Self::SpirV,
            (Dxil, _) => Self::DxContainer,
            _ => Self::Elf,
        }
    }
}

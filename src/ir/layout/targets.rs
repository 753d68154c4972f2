//! The data layout that LLVM 22 has for each target's default ABI.

use super::{DataLayout, Mangling};
use crate::ir::{Arch, Environment, ObjectFormat, Os, Triple};

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

impl DataLayout {
    /// The layout that LLVM infers for a module of this triple. `None` if the architecture is unknown.
    #[doc(alias = "computeDataLayout")]
    pub fn for_triple(triple: &Triple<'_>) -> Option<Self> {
        let order = if triple.arch.is_big_endian() { 'E' } else { 'e' };
        let text = format!("{order}-{}", after_byte_order(triple)?);
        Some(Self::parse(&text).expect("the layouts of targets are well formed"))
    }
}

/// The text if the condition holds, and otherwise none.
fn only(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn mangling(triple: &Triple<'_>) -> Mangling {
    match triple.object_format {
        ObjectFormat::Goff => Mangling::Goff,
        ObjectFormat::MachO => Mangling::MachO,
        ObjectFormat::Xcoff => Mangling::Xcoff,
        ObjectFormat::Coff if matches!(triple.os, Os::Windows | Os::Uefi) => {
            if triple.arch == Arch::X86 {
                Mangling::WindowsCoffX86
            } else {
                Mangling::WindowsCoff
            }
        }
        _ => Mangling::Elf,
    }
}

fn after_byte_order(triple: &Triple<'_>) -> Option<String> {
    use Arch::*;
    let m = mangling(triple);
    let n32 = matches!(triple.environment, Environment::GnuAbiN32 | Environment::MuslAbiN32);
    Some(match triple.arch {
        X86 | X86_64 => format!("m:{m}{}", x86(triple)),
        Arm | ArmEb | Thumb | ThumbEb => format!("m:{m}-p:32:32-Fi8-{}", arm(triple)),
        AArch64 | AArch64Be | AArch64_32 => format!("{}-i64:64-i128:128-n32:64-S128-Fn32", aarch64(triple)),
        Ppc | PpcLe | Ppc64 | Ppc64Le => format!("m:{m}{}", powerpc(triple)),
        Mips | MipsEl if !n32 => "m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64".into(),
        Mips | MipsEl | Mips64 | Mips64El => {
            format!("m:e{}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128", only(n32, "-p:32:32"))
        }
        RiscV32 if m == Mangling::MachO => "m:o-p:32:32-i64:64-n32-S128".into(),
        RiscV32 | RiscV32Be | LoongArch32 => "m:e-p:32:32-i64:64-n32-S128".into(),
        RiscV64 | RiscV64Be | LoongArch64 | BpfEl | BpfEb => "m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        Sparc | SparcEl => "m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64".into(),
        SparcV9 => "m:e-i64:64-i128:128-n32:64-S128".into(),
        SystemZ => {
            let short_pointers = only(triple.os == Os::ZOs, "-p1:32:32");
            format!("m:{m}{short_pointers}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
        }
        Wasm32 | Wasm64 => {
            let (bits, quad) =
                (if triple.arch == Wasm32 { 32 } else { 64 }, only(triple.os == Os::Emscripten, "-f128:64"));
            format!("m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{quad}-n32:64-S128-ni:1:10:20")
        }
        Nvptx => "p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64".into(),
        Nvptx64 => "p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64".into(),
        R600 => format!("m:e-p:32:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
        AmdGcn => format!(
            "m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
             p9:192:256:256:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        SpirV => format!("{GPU_VECTORS}-n8:16:32:64-G10"),
        SpirV32 => format!("p:32:32-{GPU_VECTORS}-n8:16:32:64-G1"),
        Spir | Spir64 | SpirV64 if triple.vendor == b"amd" && triple.os == Os::AmdHsa => {
            format!("{GPU_VECTORS}-n32:64-S32-G1-P4-A0")
        }
        Spir | Spir64 | SpirV64 => format!("{GPU_VECTORS}-n8:16:32:64-G1"),
        Arc => "m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32".into(),
        Avr => "P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8".into(),
        Csky => {
            format!("m:{m}-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32")
        }
        Dxil => "m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-\
                 v192:64:64"
            .into(),
        Hexagon => "m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-\
                    v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
            .into(),
        Lanai => "m:e-p:32:32-i64:64-a:0:32-n32-S64".into(),
        M68k => format!("m:{m}-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16"),
        Msp430 => "m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16".into(),
        Ve => "m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64-\
               v4096:64:64-v8192:64:64-v16384:64:64"
            .into(),
        XCore => "m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32".into(),
        Xtensa => "m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32".into(),
        Unknown => return None,
    })
}

fn x86(triple: &Triple<'_>) -> String {
    let (wide, windows, mcu) = (triple.arch == Arch::X86_64, triple.os == Os::Windows, triple.os == Os::ElfIamcu);
    let pointers = only(!wide || matches!(triple.environment, Environment::GnuX32 | Environment::MuslX32), "-p:32:32");
    let numbers = match (wide || windows, mcu) {
        (true, _) => "i64:64-i128:128",
        (false, true) => "i64:32-f64:32",
        (false, false) => "i128:128-f64:32:64",
    };
    let long_double = match (mcu, wide || triple.os.is_darwin() || triple.is_msvc()) {
        (true, _) => "f128:32",
        (false, true) => "f80:128",
        (false, false) => "f80:32",
    };
    let stack = if mcu || (windows && !wide) { "a:0:32-S32" } else { "S128" };
    format!("{pointers}-{MIXED_POINTERS}-{numbers}-{long_double}-n8:16:32{}-{stack}", only(wide, ":64"))
}

fn arm(triple: &Triple<'_>) -> &'static str {
    use Environment::*;
    const STANDARD: &str = "i64:64-v128:64:128-a:0:32-n32-S64";
    const OLD: &str = "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32";
    let name = triple.arch_name;
    if triple.object_format == ObjectFormat::MachO {
        let microcontroller =
            name.ends_with(b"m") && name != b"arm" || name.ends_with(b".main") || name.ends_with(b".base");
        if triple.environment == Eabi || triple.os == Os::Unknown || microcontroller {
            return STANDARD;
        }
        return if name.ends_with(b"v7k") { "i64:64-a:0:32-n32-S128" } else { OLD };
    }
    let says_eabi = matches!(triple.environment, Eabi | EabiHf | GnuEabi | GnuEabiHf | MuslEabi | MuslEabiHf);
    if triple.os == Os::NetBsd && !says_eabi { OLD } else { STANDARD }
}

fn aarch64(triple: &Triple<'_>) -> String {
    let narrow = |condition| only(condition, "-p:32:32");
    match triple.object_format {
        ObjectFormat::MachO => format!("m:o{}-{MIXED_POINTERS}", narrow(triple.arch == Arch::AArch64_32)),
        ObjectFormat::Coff => format!("m:w-{MIXED_POINTERS}-p:64:64-i32:32"),
        _ => format!("m:e{}-{MIXED_POINTERS}-i8:8:32-i16:16:32", narrow(triple.environment == Environment::GnuIlp32)),
    }
}

fn powerpc(triple: &Triple<'_>) -> String {
    let (wide, aix) = (matches!(triple.arch, Arch::Ppc64 | Arch::Ppc64Le), triple.os == Os::Aix);
    let musl = triple.environment.keyword().starts_with("musl") || triple.environment == Environment::OpenHos;
    let recent_freebsd = triple.os == Os::FreeBsd && !matches!(triple.os_version()[0], 1..13);
    let has_descriptors = aix || (triple.arch == Arch::Ppc64 && !(musl || recent_freebsd || triple.os == Os::OpenBsd));
    let functions = match (has_descriptors, wide) {
        (true, true) => "Fi64",
        (true, false) => "Fi32",
        (false, _) => "Fn32",
    };
    format!(
        "{}-{functions}-i64:64-{}{}{}",
        only(!wide || triple.os == Os::Lv2, "-p:32:32"),
        if wide { "i128:128-n32:64" } else { "n32" },
        only(aix, "-f64:32:64"),
        only(wide && (aix || triple.os == Os::Linux), "-S128-v256:256:256-v512:512:512"),
    )
}

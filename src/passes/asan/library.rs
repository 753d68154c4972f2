//! The C library functions that a back end would expand in place, where the runtime could not intercept them.

use crate::ir::{Arch, Environment, Os, Triple};

/// Which of a mathematical function's three forms a name is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Float,
    Double,
    Long,
}

const MATH: [&str; 25] = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "exp2",
    "exp10",
    "fabs",
    "floor",
    "fmax",
    "fmin",
    "ldexp",
    "log2",
    "nearbyint",
    "rint",
    "round",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

/// Whether the target's C library has a function of this name that its back end knows how to expand.
pub(super) fn is_expandable(triple: &Triple<'_>, name: &[u8]) -> bool {
    use Environment::*;
    if name.len() > "__sqrtl_finite".len() || triple.arch.is_amdgpu() || triple.arch.is_nvptx() {
        return false;
    }
    let is_linux_with =
        |environments: &[Environment]| triple.os == Os::Linux && environments.contains(&triple.environment);
    let glibc = || is_linux_with(&[Gnu, GnuAbi64, GnuAbiN32, GnuEabi, GnuEabiHf, GnuX32]);
    let musl = || is_linux_with(&[Musl, MuslAbi64, MuslAbiN32, MuslEabi, MuslEabiHf, MuslX32, OpenHos]);
    let playstation = matches!(triple.os, Os::Ps4 | Os::Ps5);
    match name {
        b"memcmp" | b"memchr" | b"memcpy" | b"memmove" | b"memset" | b"strcmp" | b"strcpy" | b"strlen" => true,
        b"mempcpy" | b"strnlen" => !playstation,
        b"stpcpy" => !playstation && (triple.os != Os::Windows || triple.environment == Cygnus),
        b"bcmp" => glibc() || musl() || matches!(triple.os, Os::FreeBsd | Os::Solaris),
        b"__sqrt_finite" | b"__sqrtf_finite" | b"__sqrtl_finite" => glibc(),
        _ => MATH.iter().any(|&stem| match name.strip_prefix(stem.as_bytes()) {
            Some(b"") => has_math(triple, stem, Precision::Double),
            Some(b"f") => has_math(triple, stem, Precision::Float),
            Some(b"l") => has_math(triple, stem, Precision::Long),
            _ => false,
        }),
    }
}

fn has_math(triple: &Triple<'_>, stem: &str, precision: Precision) -> bool {
    if stem == "exp10" {
        return precision != Precision::Long && has_exp10(triple);
    }
    if triple.os != Os::Windows || triple.environment == Environment::Cygnus {
        return true;
    }
    if (stem, precision) == ("ldexp", Precision::Float) {
        return false;
    }
    if triple.environment == Environment::Gnu {
        return true;
    }
    let before_c99 = triple.is_msvc() && (1..19).contains(&triple.environment_version()[0]);
    let is_arm = matches!(triple.arch, Arch::AArch64 | Arch::Arm);
    match (stem, precision) {
        (_, Precision::Long) => false,
        ("exp2" | "fmax" | "fmin" | "log2" | "rint" | "round" | "trunc", _) => !before_c99,
        ("copysign" | "nearbyint", _) | (_, Precision::Double) => true,
        ("fabs", Precision::Float) => is_arm,
        (_, Precision::Float) => is_arm || triple.arch == Arch::X86_64,
    }
}

/// Only Apple's is trusted.
fn has_exp10(triple: &Triple<'_>) -> bool {
    match triple.os {
        Os::MacOs => triple.os_version() >= [10, 9, 0],
        Os::Ios | Os::TvOs | Os::XrOs => triple.os_version()[0] >= if triple.arch.is_x86() { 9 } else { 7 },
        os => os == Os::WatchOs,
    }
}

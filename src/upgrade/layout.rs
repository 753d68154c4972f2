//! Data layout strings that lack what their target has since been given.

use crate::ir::{Arch, Os, Triple};

/// The layout string that LLVM 22 reads from bitcode with this one and this triple.
pub(crate) fn data_layout(layout: &str, triple: &[u8]) -> String {
    let target = Triple::new(triple);
    let mut specs = Specs(if layout.is_empty() { Vec::new() } else { layout.split('-').collect() });
    match target.arch {
        Arch::Spir | Arch::Spir64 | Arch::SpirV32 | Arch::SpirV64 => specs.push_unless("G", "G1"),
        Arch::AmdGcn | Arch::R600 => amd_gpu(&mut specs, target.arch),
        Arch::RiscV64 | Arch::RiscV64Be | Arch::LoongArch64 => specs.replace_inner("n64", "n32:64"),
        arch if arch.is_aarch64() && !layout.is_empty() => {
            specs.push_unless("Fn32", "Fn32");
            add_sized_pointers(&mut specs);
        }
        Arch::Mips64 | Arch::Mips64El if !specs.has("m:m") => align_i128(&mut specs),
        Arch::Ppc64 | Arch::Ppc64Le | Arch::Wasm32 | Arch::Wasm64 => align_i128(&mut specs),
        Arch::Sparc | Arch::SparcEl | Arch::SparcV9 => align_i128(&mut specs),
        Arch::X86 | Arch::X86_64 => x86(&mut specs, &target),
        _ => {}
    }
    if target.os == Os::Aix && !layout.is_empty() && !specs.has("f64:32:64") {
        specs.0.insert(specs.position("S128").unwrap_or(specs.0.len()), "f64:32:64");
    }
    specs.0.join("-")
}

/// The parts between the dashes.
struct Specs<'l>(Vec<&'l str>);

impl<'l> Specs<'l> {
    fn position(&self, spec: &str) -> Option<usize> {
        self.0.iter().position(|&found| found == spec)
    }

    fn has(&self, prefix: &str) -> bool {
        self.0.iter().any(|spec| spec.starts_with(prefix))
    }

    fn push_unless(&mut self, prefix: &str, spec: &'l str) {
        if !self.has(prefix) {
            self.0.push(spec);
        }
    }

    /// Leaves the first and the last part alone, as LLVM does.
    fn replace_inner(&mut self, old: &str, new: &'l str) {
        if let Some(at @ 1..) = self.position(old).filter(|at| at + 1 < self.0.len()) {
            self.0[at] = new;
        }
    }
}

fn align_i128(specs: &mut Specs<'_>) {
    if let Some(at @ 1..) = specs.position("i64:64").filter(|_| !specs.has("i128:128")) {
        specs.0.insert(at + 1, "i128:128");
    }
}

fn amd_gpu(specs: &mut Specs<'_>, arch: Arch) {
    if arch == Arch::AmdGcn {
        if let Some(last @ &mut ("ni:7" | "ni:7:8")) = specs.0.last_mut() {
            *last = "ni:7:8:9";
        }
        specs.replace_inner("p8:128:128", "p8:128:128:128:48");
    }
    specs.push_unless("G", "G1");
    if arch == Arch::AmdGcn {
        specs.push_unless("ni", "ni:7:8:9");
        for buffer_pointer in ["p7:160:256:256:32", "p8:128:128:128:48", "p9:192:256:256:32"] {
            specs.push_unless(&buffer_pointer[..2], buffer_pointer);
        }
    }
    if !specs.has("m:e") {
        specs.0.insert(0, "m:e");
    }
}

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
fn add_sized_pointers(specs: &mut Specs<'_>) {
    const POINTERS: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
    if let ["e" | "E", mangling, ref rest @ ..] = specs.0[..]
        && mangling.starts_with("m:")
        && !rest.is_empty()
        && !rest.windows(POINTERS.len()).any(|run| run == POINTERS)
    {
        let at = if matches!(rest, ["p:32:32", _, ..]) { 3 } else { 2 };
        specs.0.splice(at..at, POINTERS);
    }
}

fn x86(specs: &mut Specs<'_>, target: &Triple<'_>) {
    add_sized_pointers(specs);
    if let ["e", ref rest @ ..] = specs.0[..]
        && !specs.has("i128:128")
        && target.os != Os::ElfIamcu
    {
        // It goes behind mangling, pointers and integers, if those come ahead of all else.
        let leads = |spec: &&str| spec.starts_with(['m', 'p', 'i']);
        let leading = rest.iter().copied().take_while(leads).count();
        if !rest[leading..].iter().any(leads) {
            specs.0.insert(1 + leading, "i128:128");
        }
    }
    if target.arch == Arch::X86 && target.is_msvc() {
        specs.replace_inner("f80:32", "f80:128");
    }
}

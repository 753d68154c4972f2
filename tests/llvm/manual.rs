//! The shell snippets of the manual, run as they are written.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::support::{IRENA, repository};

/// Makes the files that the snippets name. The CUDA runtime is a stand-in that does nothing.
const SETUP: &str = r#"
echo 'int main(void) { int a[2] = {0}; return a[1]; }' >prog.c
clang-22 -S -emit-llvm prog.c -o a.ll
clang-22 -c prog.c -o host.o
echo 'define void @other() { ret void }' | llvm-as-22 -o b.bc
echo 'target triple = "spirv64" define spir_kernel void @k() { ret void }' >kernel.ll
echo image >kernels.fatbin
printf 'void __cuda%s(void) {}\n' Register{FatBinary,FatBinaryEnd,Function,Var,ManagedVar} UnregisterFatBinary |
  clang-22 -c -x c - -o runtime.o
llvm-ar-22 rc libcudart.a runtime.o
"#;

fn shell(folder: &Path, script: &str) -> Output {
    let path = format!("{}:{}", Path::new(IRENA).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command.args(["-euo", "pipefail", "-c", script]).current_dir(folder).env("PATH", path).env("LIBRARY_PATH", folder);
    command.output().unwrap()
}

/// All `sh` blocks of a page. The command is already built, so of Cargo's work only running it is left.
fn script_of(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    let lines = text.split("```sh\n").skip(1).flat_map(|rest| rest.split("```").next().unwrap().lines());
    let lines = lines.map(|line| line.replace("cargo run --", "irena") + "\n");
    lines.filter(|line| !line.starts_with("cargo ")).collect()
}

#[test]
fn the_readme_finds_the_overflow() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(repository("examples"), folder.path().join("examples")).unwrap();
    let said = shell(folder.path(), &script_of(&repository("README.md"))).stderr;
    let said = String::from_utf8_lossy(&said);
    assert!(said.contains("AddressSanitizer: heap-buffer-overflow"), "{said}");
}

#[test]
fn the_commands_of_each_page_succeed() {
    let folder = tempfile::tempdir().unwrap();
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    // The benchmarks take many minutes.
    let pages = pages.filter(|page| !page.ends_with("performance.md"));
    let pages = pages.filter(|page| cfg!(feature = "jit") || !page.ends_with("jit.md"));
    let mut scripts: Vec<_> = pages.map(|page| script_of(&page)).filter(|script| !script.is_empty()).collect();
    scripts.sort();
    assert!(scripts.len() >= 5);
    for script in [SETUP].into_iter().chain(scripts.iter().map(String::as_str)) {
        // `set -e` passes over a failure ahead of `&&`.
        let Output { status, stderr, .. } = shell(folder.path(), &script.replace(" && ", "\n"));
        assert!(status.success(), "{script}{}", String::from_utf8_lossy(&stderr));
    }
}

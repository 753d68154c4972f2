//! Instrumented programs, linked with LLVM's runtime and run.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{IRENA, output, output_text, real_input, repository};

const LEVELS: [&str; 2] = ["-O0", "-O2"];

fn data(name: &str) -> PathBuf {
    repository("tests/data/asan").join(name)
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Clang's bitcode of a source file, marked but not instrumented, and optimised to the level.
fn marked(source: &Path, level: &str, flags: &[&str]) -> Vec<u8> {
    let usual = ["-w", "-g", "-fsanitize=address", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-o", "-"];
    let bitcode = output("clang-22", &[&usual, flags, &[level, text(source)]].concat(), "");
    if level == "-O0" { bitcode } else { output("opt-22", &[level, "-o", "-"], bitcode) }
}

struct Program {
    folder: TempDir,
}

impl Program {
    /// Instruments each module to bitcode, and links them.
    fn build(modules: &[&[u8]], pass: &str, link_flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut objects = Vec::new();
        for (number, module) in modules.iter().enumerate() {
            let [input, bitcode, object] = ["in", "bc", "o"].map(|kind| folder.path().join(format!("{number}.{kind}")));
            std::fs::write(&input, module).unwrap();
            output(IRENA, &["opt", "--no-verify", "-p", pass, text(&input), "-o", text(&bitcode)], "");
            output("clang-22", &["-c", "-fPIC", text(&bitcode), "-o", text(&object)], "");
            objects.push(object);
        }
        let program = folder.path().join("program");
        let objects = objects.iter().map(|object| text(object));
        let args: Vec<&str> = ["-fsanitize=address", "-o", text(&program)].into_iter().chain(objects).collect();
        output("clang++-22", &[&args, link_flags].concat(), "");
        Self { folder }
    }

    /// Its exit status, standard output and standard error.
    fn run(&self, args: &[&str], options: &str) -> (Option<i32>, String, String) {
        let done =
            Command::new(self.folder.path().join("program")).args(args).env("ASAN_OPTIONS", options).output().unwrap();
        let [out, error] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        (done.status.code(), out, error)
    }

    #[track_caller]
    fn clean_output(&self, args: &[&str]) -> String {
        let (status, out, error) = self.run(args, "");
        assert!(status == Some(0) && !error.contains("Sanitizer"), "{status:?}\n{error}");
        out
    }

    #[track_caller]
    fn assert_reports(&self, args: &[&str], options: &str, expected: &[&str]) {
        let (status, _, report) = self.run(args, options);
        for part in expected {
            assert!(
                status == Some(1) && report.contains(part),
                "expected `{part}` with status 1: {status:?}\n{report}"
            );
        }
    }
}

/// `file:line:` of the line that ends in a comment with this name.
fn place(file: &str, bug: &str) -> String {
    let source = std::fs::read_to_string(data(file)).unwrap();
    format!("{file}:{}:", 1 + source.lines().position(|line| line.ends_with(&format!("// {bug}"))).unwrap())
}

#[test]
fn each_kind_of_bug_is_reported_with_its_variable_and_line() {
    for level in LEVELS {
        let module = marked(&data("bugs.c"), level, &[]);
        let program = Program::build(&[&module], "asan<detect-invalid-pointer-pair>", &[]);
        program.clean_output(&[]);
        for (bug, variable) in [
            ("heap-buffer-overflow", "0 bytes after 10-byte region"),
            ("stack-buffer-overflow", "'local' (line 31) <== Memory access"),
            ("global-buffer-overflow", "after global variable 'table'"),
            ("dynamic-stack-buffer-overflow", "in overflow_array"),
            ("heap-use-after-free", "1 bytes inside of 10-byte region"),
            ("stack-use-after-return", "'returned' (line 14) <== Memory access"),
            ("stack-use-after-scope", "'scoped' (line 43) <== Memory access"),
            ("invalid-pointer-pair", "inside of 10-byte region"),
        ] {
            let options = if bug == "invalid-pointer-pair" { "detect_invalid_pointer_pairs=2" } else { "" };
            program.assert_reports(
                &[bug],
                options,
                &[&format!("AddressSanitizer: {bug}"), variable, &place("bugs.c", bug)],
            );
        }
        program.assert_reports(&["leak"], "", &["detected memory leaks", &place("bugs.c", "leak")]);

        let recovering = Program::build(&[&module], "asan<recover>", &[]);
        let (status, _, report) = recovering.run(&["global-buffer-overflow"], "halt_on_error=0");
        assert!(status == Some(0) && report.contains("global-buffer-overflow"), "{status:?}\n{report}");
    }
}

#[test]
fn a_global_that_is_read_before_its_initialiser_is_reported() {
    for level in LEVELS {
        let [first, second] = [["-DOWN=first", "-DOTHER=second"], ["-DOWN=second", "-DOTHER=first"]]
            .map(|names| marked(&data("order.cpp"), level, &names));
        let bug = "initialization-order-fiasco";
        let expected = [bug, "global variable 'second'", &place("order.cpp", bug)];
        Program::build(&[&first, &second], "asan", &[]).assert_reports(&[], "check_initialization_order=1", &expected);
    }
}

#[test]
fn a_wider_access_through_the_same_pointer_is_checked() {
    for level in ["-O0", "-O1", "-O2"] {
        let module = marked(&data("wider-repeat.c"), level, &[]);
        let expected = ["heap-buffer-overflow", "WRITE of size 8", "wider-repeat.c:6:"];
        Program::build(&[&module], "asan", &[]).assert_reports(&[], "", &expected);
        if level == "-O1" {
            Program::build(&[&module], "asan<llvm-exact>", &[]).clean_output(&[]);
        }
    }
}

/// The driver gives the same output as without instrumentation, and bugs that it plants are found within the library.
fn assert_library_works(name: &str, library: &[u8], functions: [&str; 2]) {
    let (file, include) = (format!("{name}.c"), format!("-I{}", text(&real_input("sources"))));
    let program = Program::build(&[library, &marked(&data(&file), "-O0", &[&include])], "asan", &["-lm"]);
    let (plain, source) = (program.folder.path().join("plain"), real_input("sources").join(&file));
    output("clang-22", &["-w", &include, text(&source), text(&data(&file)), "-lm", "-o", text(&plain)], "");
    assert_eq!(program.clean_output(&["1"]), output_text(&plain, &["1"], ""));
    for (bug, function) in ["heap-buffer-overflow", "heap-use-after-free"].into_iter().zip(functions) {
        program.assert_reports(&["1", bug], "", &[bug, &format!(" in {function} "), &place(&file, bug)]);
    }
}

fn real_ir(name: &str) -> Vec<u8> {
    std::fs::read(real_input("ir").join(name)).unwrap()
}

#[test]
fn sqlite_from_bitcode() {
    let library = marked(&real_input("sources/sqlite.c"), "-O0", &["-gline-tables-only"]);
    assert_library_works("sqlite", &library, ["sqlite3StrICmp", "sqlite3_get_autocommit"]);
}

#[test]
fn lua() {
    assert_library_works("lua", &real_ir("lua-O0-g.ll"), ["lua_tointegerx", "lua_gettop"]);
}

#[test]
fn zstd() {
    assert_library_works("zstd", &real_ir("zstd-O0-g.ll"), ["MEM_read32", "ZSTD_CCtx_reset"]);
}

#[test]
fn cpp_with_exceptions_runs_clean() {
    let [unoptimised, optimised] = ["ledger-O0-g.ll", "ledger-O2-g.ll"]
        .map(|name| Program::build(&[&real_ir(name)], "asan", &[]).clean_output(&[]));
    assert!(unoptimised.contains("account=rent"), "{unoptimised}");
    assert_eq!(unoptimised, optimised);
}

#[test]
fn rust_runs_clean() {
    let folder = output_text("rustc", &["--print", "target-libdir"], "");
    let files = std::fs::read_dir(folder.trim()).unwrap().map(|entry| entry.unwrap().path());
    let std = files.into_iter().find(|path| text(path).contains("/libstd-") && text(path).ends_with(".so")).unwrap();
    for level in ["-Copt-level=0", "-Copt-level=2"] {
        let module = output("rustc", &[level, "--emit=llvm-ir", "-o", "-", text(&data("words.rs"))], "");
        let program = Program::build(&[&module], "asan<all>", &[text(&std), &format!("-Wl,-rpath,{}", folder.trim())]);
        assert_eq!(program.clean_output(&[]), "{\"is\": 1, \"of\": 1, \"the\": 3, \"thi\": 2} true\n");
    }
}

//! The command line: statuses, messages, and what happens to files.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::support::{IRENA, output, output_text, run};

const GOOD: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
const BAD: &str = "define i32 @f(i32 %x) {\n  ret i32 %y\n}\n";

fn text_of(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The message of a run that must end with this status.
#[track_caller]
fn failure(status: i32, args: &[&str], input: impl AsRef<[u8]>) -> String {
    let Output { status: found, stderr, .. } = run(IRENA, args, input);
    let message = String::from_utf8_lossy(&stderr).into_owned();
    assert_eq!(found.code(), Some(status), "{message}");
    message
}

#[test]
fn text_and_bitcode_go_through_pipes() {
    let bitcode = output(IRENA, &["opt"], GOOD);
    assert!(bitcode.starts_with(b"BC\xc0\xde"));
    assert_eq!(
        output_text(IRENA, &["opt", "-", "-S"], bitcode),
        format!("; ModuleID = '<stdin>'\nsource_filename = \"<stdin>\"\n\n{GOOD}")
    );
}

#[test]
fn bad_input_shows_place_cause_and_line() {
    let message = failure(1, &["verify"], BAD);
    let lines: Vec<&str> = message.lines().collect();
    assert!(lines[0].starts_with("<stdin>:2:11: error: ") && lines[0].contains("%y"), "{message}");
    let source = lines.iter().position(|line| line.ends_with("ret i32 %y")).expect("the source line is shown");
    assert_eq!(lines[source + 1].find('^'), lines[source].find("%y"), "{message}");
}

#[test]
fn verify_reports_every_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.ll", "b.ll", "c.ll"].map(|name| folder.path().join(name));
    paths.iter().zip([BAD, GOOD, BAD]).for_each(|(path, text)| fs::write(path, text).unwrap());
    let message = failure(1, &["verify", text_of(&paths[0]), text_of(&paths[1]), text_of(&paths[2])], "");
    assert_eq!(["a.ll:", "b.ll:", "c.ll:"].map(|name| message.contains(name)), [true, false, true]);
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("módulo 模块.ll");
    fs::write(&path, BAD).unwrap();
    failure(1, &["opt", text_of(&path), "-o", text_of(&path)], "");
    assert_eq!(fs::read_to_string(&path).unwrap(), BAD);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_output_may_be_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("módulo 模块.ll");
    fs::write(&path, GOOD).unwrap();
    output(IRENA, &["opt", text_of(&path), "-o", text_of(&path)], "");
    let written = fs::read_to_string(&path).unwrap();
    assert!(written.starts_with("; ModuleID") && written.ends_with(GOOD), "{written}");
}

/// A limit on the size of files fails a write halfway, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.ll");
    let large = format!("@a = global [100000 x i8] c\"{}\"\n", "a".repeat(100_000));
    fs::write(&path, &large).unwrap();
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" opt \"$1\" -o \"$1\"";
    let Output { status, stderr, .. } = run("sh", &["-c", script, IRENA, text_of(&path)], "");
    assert_eq!(status.code(), Some(1));
    assert!(String::from_utf8_lossy(&stderr).contains("large.ll: error: "));
    assert_eq!(fs::read_to_string(&path).unwrap(), large);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_written_through() {
    output(IRENA, &["opt", "-o", "/dev/null"], GOOD);
    assert!(!fs::metadata("/dev/null").unwrap().is_file());
    assert!(output_text(IRENA, &["opt", "-S", "-o", "/dev/stdout"], GOOD).ends_with(GOOD));
    assert!(failure(1, &["opt", "-o", "/dev/full"], GOOD).contains("/dev/full"));
}

#[cfg(unix)]
#[test]
fn a_link_and_its_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target.ll"), folder.path().join("link.ll"));
    fs::write(&target, "").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    output(IRENA, &["opt", "-o", text_of(&link)], GOOD);
    assert!(link.is_symlink() && fs::read_to_string(&target).unwrap().ends_with(GOOD));
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_gets_its_target_and_a_circle_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [link, circle] = ["link.ll", "circle.ll"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("target.ll", &link).unwrap();
    output(IRENA, &["opt", "-o", text_of(&link)], GOOD);
    assert!(link.is_symlink() && fs::read_to_string(folder.path().join("target.ll")).unwrap().ends_with(GOOD));
    std::os::unix::fs::symlink("circle.ll", &circle).unwrap();
    assert!(failure(1, &["opt", "-o", text_of(&circle)], GOOD).contains("circle.ll: error: "));
}

#[cfg(not(feature = "jit"))]
#[test]
fn running_without_the_jit_says_how_to_get_it() {
    assert!(failure(2, &["run", "-O2", "prog.ll"], "").contains("--features jit"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.ll");
    fs::write(&path, format!("@a = global [2000000 x i8] c\"{}\"", "a".repeat(2_000_000))).unwrap();
    let mut command = Command::new(IRENA);
    let mut child =
        command.args(["opt", "-S", text_of(&path)]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert_eq!((status.code(), &stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_missing_file_and_a_directory_are_named() {
    let folder = tempfile::tempdir().unwrap();
    assert!(failure(1, &["verify", text_of(&folder.path().join("none.ll"))], "").contains("none.ll: error: "));
    assert!(failure(1, &["verify", text_of(folder.path())], "").contains("directory"));
}

#[test]
fn bad_usage_lists_what_is_valid() {
    assert!(failure(2, &["opt", "-p", "asam"], GOOD).contains("asan"));
    assert!(failure(2, &["opt", "-passes=asan<recovre>"], GOOD).contains("recover"));
    failure(2, &["opt", "-j", "0"], GOOD);
    failure(2, &[], "");
}

#[test]
fn help_has_examples() {
    let overview = output_text(IRENA, &["--help"], "");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let subcommands: Vec<&str> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(subcommands.contains(&"opt"));
    for name in subcommands {
        let help = output_text(IRENA, &[name, "--help"], "");
        assert!(help.contains("Example") && help.contains(&format!("  irena {name} ")), "{help}");
    }
}

#[test]
fn time_prints_a_line_for_each_phase() {
    let Output { stderr, .. } = run(IRENA, &["opt", "--time", "--passes=mem2reg"], GOOD);
    let report = String::from_utf8(stderr).unwrap();
    let phases: Vec<&str> = report.lines().map(|line| line[..16].trim()).collect();
    assert_eq!(phases, ["read", "verify input", "mem2reg", "verify output", "write"]);
}

/// The file is sparse, and reading it would break the cap on memory.
#[cfg(target_os = "linux")]
#[test]
fn an_oversized_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(irena::ir::limits::INPUT_BYTES as u64 + 1).unwrap();
    for command in ["verify", "opt", "link", "wrap --kind cuda --triple x86_64-linux-gnu"] {
        let script = format!("ulimit -v 1000000; exec \"$0\" {command} \"$1\"");
        let Output { status, stderr, .. } = run("bash", &["-c", &script, IRENA, text_of(file.path())], "");
        let expected = format!("{}: error: the input has more than 4294967295 bytes\n", text_of(file.path()));
        assert_eq!((status.code(), String::from_utf8(stderr).unwrap()), (Some(1), expected));
    }
}

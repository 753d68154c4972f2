//! Linking, cloning and the small passes, against LLVM's tools and by running the results.

use std::fs;
use std::path::Path;

use irena::passes::Registry;

use crate::support::{IRENA, output, output_text, real_input, repository, run};

fn text(path: &Path) -> &str {
    path.to_str().expect("the path is UTF-8")
}

/// `opt` only warns of broken debug information.
#[track_caller]
fn assert_llvm_accepts(module: impl AsRef<[u8]>) {
    let verdict = run("opt-22", &["-passes=verify", "-disable-output"], module);
    let complaints = String::from_utf8_lossy(&verdict.stderr[..verdict.stderr.len().min(4000)]);
    assert!(verdict.status.success() && complaints.is_empty(), "{complaints}");
}

/// The globals and other entities of a module, whatever their order and the numbers that tell equal names apart.
fn entities(module: &str) -> Vec<String> {
    let mut plain = module.replace("distinct !{i32", "!{i32");
    for suffix in 0..10 {
        plain =
            [" ", "\n"].iter().fold(plain, |text, end| text.replace(&format!(".{suffix}{end}"), &format!(".N{end}")));
    }
    let joined = plain.replace("\n  ", " ").replace("\n}", " }");
    let mut lines: Vec<String> = joined.lines().skip(2).filter(|line| !line.is_empty()).map(Into::into).collect();
    lines.sort();
    lines
}

#[test]
fn linking_agrees_with_llvm_link() {
    let folder = tempfile::tempdir().unwrap();
    let first_path = folder.path().join("first.ll");
    for case in include_str!("../data/edit/links.txt").split("\n== ").skip(1) {
        let (title, modules) = case.split_once('\n').unwrap();
        let (first, second) = modules.split_once("\n--\n").unwrap();
        fs::write(&first_path, first).unwrap();
        let ours = run(IRENA, &["link", "-S", text(&first_path), "-"], second);
        let theirs = run("llvm-link-22", &["-S", text(&first_path), "-"], second);
        let [ours, theirs] =
            [ours, theirs].map(|ran| (ran.status.success(), entities(&String::from_utf8_lossy(&ran.stdout))));
        assert_eq!(ours, theirs, "{title}");
        assert_eq!(ours.0, !title.contains(" ! "), "{title}");
    }
}

#[test]
fn the_small_passes_agree_with_opt() {
    let (program, tiny) = (repository("tests/data/edit/program.ll"), real_input("ir/tiny-O0-g.ll"));
    let internalize = "internalize<preserve-gv=main>";
    for (passes, input) in
        [("globaldce", &program), (internalize, &program), (&format!("{internalize},globaldce"), &program)]
    {
        let arguments = ["opt", "-S", &format!("-passes={passes}"), text(input)];
        assert_eq!(output_text(IRENA, &arguments, ""), output_text("opt-22", &arguments[1..], ""), "{passes}");
    }
    for input in [tiny, real_input("ir/lua-O2-g.ll")] {
        let ours = output_text(IRENA, &["opt", "-S", "-p", "strip-debug", text(&input)], "");
        let stripped = output("opt-22", &["-strip-debug", text(&input)], "");
        let [ours, theirs] = [ours.as_bytes(), &stripped].map(|module| {
            let module = output_text("opt-22", &["-S"], module);
            module.lines().map(|line| line.split("; preds").next().unwrap().to_owned()).collect::<Vec<_>>()
        });
        assert!(ours == theirs, "{}", input.display());
    }
}

/// Compiles each source to IR in `folder`, and links them all with `irena link`.
fn compile_and_link(folder: &Path, sources: &[impl AsRef<Path>], flags: &[&str]) -> Vec<u8> {
    let mut command = std::process::Command::new("clang-22");
    command.current_dir(folder).args(["-w", "-g", "-S", "-emit-llvm", "-Xclang", "-disable-O0-optnone"]).args(flags);
    assert!(command.args(sources.iter().map(AsRef::as_ref)).status().expect("clang-22 runs").success());
    let modules: Vec<_> =
        sources.iter().map(|source| folder.join(source.as_ref().with_extension("ll").file_name().unwrap())).collect();
    output(IRENA, &["link", "-S"].into_iter().chain(modules.iter().map(|path| text(path))).collect::<Vec<_>>(), "")
}

fn build_and_run(folder: &Path, module: &[u8], input: &str) -> String {
    assert_llvm_accepts(module);
    let program = folder.join("program");
    output("clang++-22", &["-x", "ir", "-", "-o", text(&program), "-lm"], module);
    output_text(program, &[], input)
}

#[test]
fn lua_is_linked_and_promoted_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let lua = entries(&real_input("packages/vendor/lua-src")).find(|path| text(path).contains("lua-5.4.")).unwrap();
    let mut sources: Vec<_> = entries(&lua).filter(|path| text(path).ends_with(".c")).collect();
    sources.sort();
    sources.push(repository("tests/data/edit/run_lua.c"));
    let linked = compile_and_link(folder.path(), &sources, &["-I", text(&lua)]);

    let ours = output_text(IRENA, &["opt", "-S", "-p", "mem2reg"], &linked);
    let theirs = output_text("opt-22", &["-S", "-passes=mem2reg"], &linked);
    for part in [" = alloca ", "#dbg_declare(", "#dbg_value("] {
        assert_eq!(ours.matches(part).count(), theirs.matches(part).count(), "{part}");
    }
    let printed = build_and_run(folder.path(), ours.as_bytes(), include_str!("../data/edit/script.lua"));
    assert_eq!(printed, "6765\tBROWN,FOX,QUICK,THE\t14\t7\t3.142\n");
}

#[test]
fn files_that_share_templates_link_and_run() {
    let folder = tempfile::tempdir().unwrap();
    let sources = ["first.cpp", "second.cpp"].map(|name| repository("tests/data/edit").join(name));
    let linked = compile_and_link(folder.path(), &sources, &[]);
    let [first, second] = ["first.ll", "second.ll"].map(|name| folder.path().join(name));
    let theirs = output_text("llvm-link-22", &["-S", text(&first), text(&second)], "");
    for part in ["\ndefine ", "\ndeclare ", " = comdat ", " = type ", "identifier: ", "!DISubprogram("] {
        assert_eq!(String::from_utf8_lossy(&linked).matches(part).count(), theirs.matches(part).count(), "{part}");
    }
    let reduced = output(IRENA, &["opt", "-S", "-p", "mem2reg,internalize<preserve-gv=main>,globaldce"], &linked);
    for module in [linked, reduced] {
        assert_eq!(build_and_run(folder.path(), &module, ""), "103 133 4 empty\n");
    }
}

fn read(name: &str) -> irena::Module {
    irena::read(&fs::read(real_input(name)).unwrap(), name).unwrap()
}

#[test]
fn every_function_of_sqlite_is_cloned() {
    let mut module = read("ir/sqlite-O2-g.ll");
    let originals: Vec<_> = module.bodies().map(|body| body.id()).collect();
    for &function in &originals {
        let name = module.global_name(function).escape_ascii().to_string();
        module.clone_function(function, name);
    }
    assert_eq!(module.bodies().count(), 2 * originals.len());
    assert_llvm_accepts(irena::bitcode::write(&module).unwrap());
}

#[test]
fn bodies_are_cloned_and_imported_with_their_debug_information() {
    let mut library = read("ir/ledger-O2-g.ll");
    let mut module = irena::Module::new("imported");
    let main = library.find_function("main").unwrap();
    module.import_function(&mut library, main).unwrap();
    for source in module.bodies().map(|body| body.id()).collect::<Vec<_>>() {
        let ty = module.global(source).value_type;
        let target = module.add_function_of_type("copy", ty);
        let args = module.add_body(target).view().args();
        let mut map = module.body(source).unwrap().args().zip(args).collect();
        module.clone_body_into(source, target, &mut map).unwrap();
    }
    Registry::builtin().parse("mem2reg").unwrap().run(&mut module).unwrap();
    assert_llvm_accepts(irena::bitcode::write(&module).unwrap());
}

/// A function of random loads, stores and branches, irreducible and unreachable ones too, that returns a checksum.
fn random_function(number: u64) -> String {
    let mut random = fastrand::Rng::with_seed(number);
    let (blocks, slots) = (random.usize(2..14), random.usize(1..5));
    let mut text = format!("define i32 @f{number}() {{\n%fuel = alloca i32\nstore i32 60, ptr %fuel\n");
    (0..slots).for_each(|slot| text += &format!("%s{slot} = alloca i32\nstore i32 {slot}, ptr %s{slot}\n"));
    text += "br label %b0\n";
    for b in 0..blocks {
        text += &format!(
            "b{b}:\n%old{b} = load i32, ptr %fuel\n%new{b} = sub i32 %old{b}, 1\nstore i32 %new{b}, ptr %fuel\n"
        );
        let mut last = format!("%new{b}");
        for step in 0..random.usize(..4) {
            let (slot, name) = (random.usize(..slots), format!("%v{b}.{step}"));
            text += &match random.u8(..3) {
                0 => format!("store i32 {last}, ptr %s{slot}\n"),
                1 => format!("{name} = load i32, ptr %s{slot}\nstore i32 {name}, ptr %s{}\n", random.usize(..slots)),
                _ => {
                    let previous = std::mem::replace(&mut last, name.clone());
                    format!(
                        "{name}.a = load i32, ptr %s{slot}\n{name}.b = mul i32 {name}.a, 31\n{name} = add i32 {name}.b, {previous}\n"
                    )
                }
            };
        }
        let [x, y, z] = [(); 3].map(|()| random.usize(..blocks));
        text += &format!(
            "%end{b} = icmp eq i32 %new{b}, 0\nbr i1 %end{b}, label %exit, label %on{b}\non{b}:\n%way{b} = urem i32 {last}, 3\n"
        );
        text += &format!("switch i32 %way{b}, label %b{x} [ i32 0, label %b{y}  i32 1, label %b{z} ]\n");
    }
    text + "exit:\n%r = load i32, ptr %s0\nret i32 %r\n}\n"
}

#[test]
fn mem2reg_keeps_the_meaning_of_random_functions() {
    let print = |n| format!("%r{n} = call i32 @f{n}()\ncall i32 (ptr, ...) @printf(ptr @format, i32 %r{n})\n");
    let program = format!(
        "@format = constant [4 x i8] c\"%d \\00\"\ndeclare i32 @printf(ptr, ...)\n{}define i32 @main() {{\n{}ret i32 0\n}}",
        (0..300).map(random_function).collect::<String>(),
        (0..300).map(print).collect::<String>(),
    );
    let ours = output_text(IRENA, &["opt", "-S", "-p", "mem2reg"], &program);
    let theirs = output_text("opt-22", &["-S", "-passes=mem2reg"], &program);
    assert_eq!(
        (ours.matches("alloca").count(), ours.matches(" = phi ").count()),
        (0, theirs.matches(" = phi ").count())
    );
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(build_and_run(folder.path(), ours.as_bytes(), ""), build_and_run(folder.path(), program.as_bytes(), ""));
}

//! `emit::global_init` beside clang.
//!
//! Each case compiles a unit, erases all but its variables and the declarations that the source names, and makes the
//! rest again through the API. The two modules must then be the same, but for what is the front end's own code.

use std::fs;

use irena::analysis::Cfg;
use irena::build::Site;
use irena::emit::global_init::{
    Context, Destructors, Exceptions, GlobalInit, IgnoreList, Language, Options, Sanitizer, Subject, Variable,
};
use irena::ir::{
    AttachmentKind, AttrKind, AttrList, AttrPlace, AttrSet, Attribute, ComdatKind, Field, Linkage, Tables, ThreadLocal,
};
use irena::{Builder, Function, Global, Module, Type, Value};

use crate::support::{output, output_text, run};

const LINUX: &str = "--target=x86_64-linux-gnu";
const DARWIN: &str = "--target=arm64-apple-macosx14";
const MSVC: &str = "--target=x86_64-pc-windows-msvc";
const AIX: &str = "--target=powerpc64-ibm-aix";

const PRELUDE: &str = r#"extern "C" { int f(); void g(int); void use(); }
struct S { S(); ~S(); }; struct D { ~D(); };
"#;

/// The names that the specification gives to blocks and values.
const FIXED_NAMES: [&str; 8] = [
    "guard.uninitialized",
    "init.check",
    "init",
    "init.end",
    "exit",
    "needs_destruct",
    "destruct.call",
    "destruct.end",
];

fn name_of(tables: &Tables, global: impl Into<Global>) -> String {
    String::from_utf8_lossy(tables.global_name(global)).into_owned()
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

fn is_from_source(tables: &Tables, global: Global) -> bool {
    let name = name_of(tables, global);
    match tables.global(global).as_variable() {
        Some(_) => {
            !has_any(&name, &["llvm.", "_ZGV", "_ZGI", "__", "_Init", "$TSS", "$S1"]) || name.contains("_GLOBAL__N")
        }
        None => matches!(&*name, "f" | "g" | "use") || has_any(&name, &["C1Ev", "D1Ev", "??0", "??1"]),
    }
}

fn without(module: &mut Module, function: Function, drops: impl Fn(&Tables, Attribute) -> bool) -> AttrSet {
    let set = module.attrs_at(module.function(function).attributes, AttrPlace::Function);
    let kept: Vec<_> = module.attributes(set).filter(|&attribute| !drops(module, attribute)).collect();
    module.attr_set(kept)
}

fn is_string(tables: &Tables, attribute: Attribute, key: &str) -> bool {
    matches!(attribute, Attribute::String(found, _) if tables.bytes(found) == key.as_bytes())
}

/// The module's text without clang's stack slots, in a fixed order.
fn canonical(text: &[u8]) -> String {
    let text = output("opt-22", &["-S", "-passes=mem2reg,instsimplify,simplifycfg"], text);
    let mut module = irena::text::parse(text, "unit").unwrap();
    let mut globals: Vec<_> = module.globals().collect();
    globals.sort_by_key(|&global| name_of(&module, global));
    for global in globals {
        module.move_global(global, None);
        if has_any(&name_of(&module, global), &["__hip_cuid", "llvm.compiler.used", "llvm.embedded", "llvm.cmdline"]) {
            module.erase_global_unchecked(global);
        }
    }
    for function in module.functions().collect::<Vec<_>>() {
        let is_declaration = module.is_declaration(function);
        let set = without(&mut module, function, |tables, attribute| {
            is_string(tables, attribute, "min-legal-vector-width") || is_declaration && attribute.kind().is_none()
        });
        let old = module.function(function).attributes;
        module.function_mut(function).attributes = module.with_attr_set(old, AttrPlace::Function, set);
        if !is_declaration {
            canonical_body(&mut module, function);
        }
    }
    module.to_string()
}

fn canonical_body(module: &mut Module, function: Function) {
    let mut body = module.body_mut(function);
    let order = Cfg::new(body.view()).reverse_post_order().to_vec();
    body.reorder_blocks(&order);
    let insts: Vec<_> = body.view().all_insts().map(|inst| inst.id()).collect();
    let values = order.iter().map(|&block| Value::from(block)).chain(insts.iter().map(|&inst| inst.into()));
    let names: Vec<_> = values.map(|value| (value, body.view().name(value).to_vec())).collect();
    for (index, (value, name)) in names.iter().enumerate().filter(|(_, (_, name))| !name.is_empty()) {
        let name = str::from_utf8(name).unwrap().trim_end_matches(|it: char| it.is_ascii_digit());
        body.set_name(*value, if FIXED_NAMES.contains(&name) { format!("{name}-{index}") } else { String::new() });
    }
    // Lines within a variable's function come from the front end.
    let scope = body.view().subprogram().filter(|&scope| !body.node(scope).string(Field::Name).is_empty());
    let line_zero = scope.map(|scope| body.di_location(0, 0, scope, None));
    for inst in insts {
        body.set_attachment(inst, AttachmentKind::TBAA, None);
        let (op, callee) = (body.view().inst(inst).op(), body.view().inst(inst).called_function());
        if line_zero.is_some() || op.is_terminator() {
            body.set_location(inst, line_zero);
        }
        if callee.is_some_and(|callee| is_from_source(&body, callee.into())) {
            let site = body.changed_call_site(op.call_site().unwrap(), |_, info| info.attributes = AttrList::EMPTY);
            body.set_op(inst, op.with_call_site(site));
        }
    }
}

/// Stands in for clang.
struct Front {
    module: Module,
    unit: GlobalInit,
}

type Describe = fn(Variable<'_>) -> Variable<'_>;
const PLAIN: Describe = |variable| variable;
const TEMPLATE: Describe = |variable| variable.template_instance();

fn find_variable(tables: &Tables, name: &str) -> Global {
    let (mangled, starts) = (format!("{}{name}", name.len()), [format!("?{name}@"), format!("??${name}@")]);
    let found = tables.variables().filter(|&global| is_from_source(tables, global)).find(|&global| {
        let symbol = name_of(tables, global);
        let stem = symbol.trim_end_matches('E').trim_end_matches("Ii");
        symbol == name || stem.ends_with(&mangled) || starts.iter().any(|start| symbol.starts_with(start))
    });
    found.unwrap_or_else(|| panic!("no variable is called {name}"))
}

fn find_function(tables: &Tables, parts: &[&str]) -> Function {
    tables.functions().find(|&function| has_any(&name_of(tables, function), parts)).unwrap()
}

fn store_f(b: &mut Builder<'_>, global: Global) {
    let f = b.find_function("f").unwrap();
    let value = b.call(f, ());
    let address = if b.global(global).thread_local.is_some() { b.thread_local_address(global) } else { global.into() };
    b.store(value, address);
}

impl Front {
    fn int(&mut self, name: &str, describe: Describe) {
        let global = find_variable(&self.module, name);
        let symbol = name_of(&self.module, global);
        let mut variable = describe(global.into());
        if symbol.starts_with("??$") {
            variable = variable.mangled_name(symbol[1..].trim_end_matches("3HA"));
        }
        self.unit.initialize(&mut self.module, variable, |b, _| store_f(b, global));
    }

    fn object(&mut self, name: &str, describe: Describe) {
        let mut variable = describe(find_variable(&self.module, name).into());
        if self.module.functions().any(|function| has_any(&name_of(&self.module, function), &["SD1Ev", "??1S"])) {
            variable = variable.destructor(find_function(&self.module, &["SD1Ev", "??1S"]));
        }
        let described = self.module.global(find_variable(&self.module, name)).attachments;
        if let Some(node) = self.module.find_attachment(described, AttachmentKind::DBG) {
            let node = self.module.node(node).child(Field::Var).unwrap();
            let (file, line) = (node.child(Field::File).unwrap().id(), node.number(Field::Line) as u32);
            variable = variable.site(Site { scope: None, file, line });
        }
        let constructor = find_function(&self.module, &["SC1Ev", "??0S"]);
        self.unit.initialize(&mut self.module, variable, |b, context| _ = b.call(constructor, [context.object]));
    }

    /// Two of `D`, which has only a destructor.
    fn array(&mut self, name: &str, describe: Describe) {
        let (global, destructor) = (find_variable(&self.module, name), find_function(&self.module, &["DD1Ev", "??1D"]));
        let element = self.module.find_struct("struct.D").unwrap();
        self.unit.register(&mut self.module, describe(global.into()).array_destructor(destructor, element, 2));
    }

    fn constant(&mut self, name: &str, describe: Describe) {
        let global = find_variable(&self.module, name);
        assert_eq!(self.unit.register(&mut self.module, describe(global.into())), None);
    }

    /// Defines `use`, which initialises these statics and passes these thread-local variables to `g`.
    fn user(&mut self, statics: &[(&str, &str)], passed: &[&str]) {
        let is_microsoft = self.module.target().is_msvc();
        let function = self.module.find_function("use").unwrap();
        let mut b = self.module.define(function);
        for &(name, microsoft_guard) in statics {
            let global = find_variable(&b, name);
            let variable = if is_microsoft { Variable::new(global).guard_name(microsoft_guard) } else { global.into() };
            self.unit.local_static(&mut b, variable, |b, _| store_f(b, global));
        }
        for name in passed {
            let (global, g) = (find_variable(&b, name), b.find_function("g").unwrap());
            let address = self.unit.thread_local_address(&mut b, global);
            let value = b.load(Type::I32, address);
            b.call(g, [value]);
        }
        b.ret_void();
        b.finish();
    }
}

/// What clang's flags say.
fn options_for(module: &mut Module, flags: &[&str]) -> Options {
    let mut options = Options::new(module);
    options.optimize = false;
    for &flag in flags {
        match flag {
            "-O1" => options.optimize = true,
            "-g" => options.debug_unit = Some(module.named_metadata("llvm.dbg.cu")[0]),
            "-fno-exceptions" => options.exceptions = Exceptions::Off,
            "-fwasm-exceptions" => options.exceptions = Exceptions::Funclets("__gxx_wasm_personality_v0".into()),
            "-pthread" => options.thread_safe_statics = true,
            "-fno-threadsafe-statics" => options.thread_safe_statics = false,
            "-fno-use-cxa-atexit" => options.destructors = Destructors::AtExit,
            "-fno-c++-static-destructors" => options.destructors = Destructors::Never,
            "-fapple-kext" => options = options.apple_kext(),
            "-fobjc-arc" => options.language = Language::ObjCxxArc,
            "-cl-no-stdinc" => options.language = Language::OpenCl,
            "-fgpu-allow-device-init" => options.language = Language::HipDevice,
            _ => options.sanitizers.extend(flag.strip_prefix("-fsanitize=").and_then(Sanitizer::from_name)),
        }
    }
    let generated = module.bodies().map(|body| body.id()).find(|&function| !is_from_source(module, function.into()));
    if let Some(function) = generated {
        options.attributes = without(module, function, |_, attribute| {
            attribute.kind().is_some_and(|kind| {
                matches!(
                    kind,
                    AttrKind::NoInline | AttrKind::NoUnwind | AttrKind::SafeStack | AttrKind::ShadowCallStack
                ) || kind.keyword().starts_with("sanitize_")
            })
        });
    }
    options
}

fn erase_generated(module: &mut Module) {
    for global in module.globals().collect::<Vec<_>>() {
        if !is_from_source(module, global) {
            module.erase_global_unchecked(global);
        } else if let Some(function) = module.as_function(global) {
            module.remove_body(function);
            module.function_mut(function).personality = None;
        } else if module.target().os.is_darwin()
            && module.global(global).linkage == Linkage::Internal
            && !name_of(module, global).starts_with("_Z")
        {
            module.global_mut(global).linkage = Linkage::External;
        }
    }
    if !module.named_metadata("llvm.linker.options").is_empty() {
        module.named_metadata_mut("llvm.linker.options").clear();
    }
}

#[track_caller]
fn check_file(file: &str, source: &str, flags: &[&str], adjust: impl Fn(&mut Options), declare: impl Fn(&mut Front)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    fs::write(&path, source).unwrap();
    let mut args = vec!["-C", folder.path().to_str().unwrap(), "clang-22"];
    args.extend(["-S", "-emit-llvm", "-fno-discard-value-names", "-fno-sanitize-ignorelist", "-w", "-o", "-"]);
    args.extend(["-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-O0-optnone"]);
    args.extend((!file.ends_with(".clcpp")).then_some("-std=c++20"));
    args.extend(flags.iter().copied().chain([file]));
    let theirs = output("env", &args, "");

    let mut module = irena::text::parse(&theirs, "unit").unwrap();
    let mut options = options_for(&mut module, flags);
    adjust(&mut options);
    erase_generated(&mut module);
    let mut front = Front { unit: GlobalInit::with_options(&mut module, options), module };
    declare(&mut front);
    front.unit.finish(&mut front.module).unwrap();
    front.module.verify().unwrap();

    let (ours, theirs) = (canonical(front.module.to_string().as_bytes()), canonical(&theirs));
    if ours != theirs {
        fs::write(&path, theirs).unwrap();
        let difference = run("diff", &["-U2", path.to_str().unwrap(), "-"], ours).stdout;
        panic!("{flags:?}: clang (-) and irena (+) differ\n{}", String::from_utf8_lossy(&difference));
    }
}

#[track_caller]
fn check(source: &str, flags: &[&str], declare: impl Fn(&mut Front)) {
    check_file("a-b.cpp", &format!("{PRELUDE}{source}"), flags, |_| {}, declare);
}

/// Nearly every kind of variable at once.
#[track_caller]
fn check_whole_unit(flags: &[&str]) {
    let source = "int a = f(); S s; D arr[2]; extern const int k = f();
        S p __attribute__((init_priority(300))), q __attribute__((init_priority(200))), r __attribute__((init_priority(300)));
        template<class T> int v = f(); int *u = &v<int>;
        inline int i = f(); __attribute__((weak)) int w = f();
        thread_local S t; thread_local int c = 1; extern thread_local int x; template<class T> thread_local int tv = f();
        void use() { static int l = f(); g(tv<int>); g(x); g(c); }";
    let guard =
        if flags.contains(&"-fno-threadsafe-statics") { "?$S1@?1??use@@9@4IA" } else { "?$TSS0@?1??use@@9@4HA" };
    check(source, flags, |front| {
        front.int("a", PLAIN);
        front.object("s", PLAIN);
        front.array("arr", PLAIN);
        front.int("k", |k| k.constant());
        front.object("p", |p| p.priority(300));
        front.object("q", |q| q.priority(200));
        front.object("r", |r| r.priority(300));
        front.int("i", PLAIN);
        front.int("w", PLAIN);
        front.object("t", PLAIN);
        front.constant("c", PLAIN);
        front.user(&[("l", guard)], &["tv", "x", "c"]);
        front.int("v", TEMPLATE);
        front.int("tv", TEMPLATE);
    });
}

macro_rules! whole_units {
    ($($name:ident: $($flag:expr),*;)*) => {
        $(#[test]
        fn $name() {
            check_whole_unit(&[$($flag),*]);
        })*
    };
}

whole_units! {
    linux: LINUX;
    linux_32: "--target=i686-linux-gnu";
    darwin: DARWIN;
    msvc: MSVC;
    msvc_32: "--target=i686-pc-windows-msvc";
    mingw: "--target=x86_64-w64-mingw32";
    aix: AIX;
    wasm: "--target=wasm32-unknown-unknown";
    wasm_with_threads: "--target=wasm32-wasi", "-pthread", "-fwasm-exceptions";
    arm: "--target=armv7-linux-gnueabihf";
    aarch64: "--target=aarch64-linux-gnu";
    freebsd: "--target=x86_64-unknown-freebsd", "-fPIE";
    optimised: LINUX, "-O1";
    hidden: LINUX, "-fvisibility=hidden";
    no_exceptions: LINUX, "-fno-exceptions";
    no_locks: LINUX, "-fno-threadsafe-statics";
    msvc_without_locks: MSVC, "-fno-threadsafe-statics";
    plain_atexit: LINUX, "-fno-use-cxa-atexit";
    autorelease_pools: DARWIN, "-xobjective-c++", "-fobjc-arc";
}

#[test]
fn sanitizers() {
    let arm = ["--target=aarch64-linux-android", "-march=armv8-a+memtag"];
    let names = "address kernel-address hwaddress kernel-hwaddress thread safe-stack memory kernel-memory numerical type \
        alloc-token realtime dataflow memtag-stack shadow-call-stack";
    for name in names.split_whitespace() {
        let target = if name.starts_with("memtag") || name.starts_with("shadow") { &arm[..] } else { &[LINUX] };
        let flag = format!("-fsanitize={name}");
        check("int a = f();", &[target, &[&flag]].concat(), |front| front.int("a", PLAIN));
    }
}

#[test]
fn ignore_lists() {
    let folder = tempfile::tempdir().unwrap();
    let (header, list) = (folder.path().join("other.h"), folder.path().join("list"));
    fs::write(&header, "S s; D arr[2];").unwrap();
    let source = format!("{PRELUDE}int a = f();\n#include {header:?}\n");
    let flag = format!("-fsanitize-ignorelist={}", list.display());
    for entries in [
        "fun:*var_init.1",
        "mainfile:*main.cpp",
        "src:*main.cpp",
        "src:*other.h",
        "src:*main.cpp\nsrc:*other.h",
        "global:*s",
        "[thread]\nsrc:*main.cpp",
    ] {
        fs::write(&list, entries).unwrap();
        let is_listed = move |sanitizer, subject: Subject<'_>| {
            let (kind, name) = match subject {
                Subject::Function(name) => ("fun:*", name),
                Subject::MainFile(name) => ("mainfile:*", name),
                Subject::Source(name) => ("src:*", name),
                _ => return false,
            };
            (sanitizer == Sanitizer::Thread || !entries.starts_with("[thread]"))
                && entries.lines().filter_map(|line| line.strip_prefix(kind)).any(|end| name.ends_with(end.as_bytes()))
        };
        let adjust = |options: &mut Options| options.ignore_list = Some(IgnoreList::new(is_listed));
        check_file(
            "main.cpp",
            &source,
            &[LINUX, "-fsanitize=address", "-fno-use-cxa-atexit", &flag],
            adjust,
            |front| {
                front.int("a", PLAIN);
                front.object("s", |s| s.file("other.h"));
                front.array("arr", |arr| arr.file("other.h"));
            },
        );
    }
}

#[test]
fn debug_information() {
    check("int a = f();\nS s;\nthread_local int t = f();", &[LINUX, "-g", "-fno-use-cxa-atexit"], |front| {
        front.int("a", PLAIN);
        front.object("s", PLAIN);
        front.int("t", PLAIN);
    });
}

#[test]
fn late_code_keeps_its_place() {
    // Clang puts off a static variable whose initialiser has no effects until it is used.
    let source = "extern \"C\" __attribute__((const)) int f();
        int a = f(); namespace { int j = f(); template<class T> int v = f(); }
        int b = f(), *p = &j, *q = &v<int>;";
    check(source, &[LINUX], |front| {
        front.int("a", |a| a.position(1));
        front.int("b", |b| b.position(3));
        front.int("j", |j| j.position(2));
        front.int("v", TEMPLATE);
    });
}

#[test]
fn init_seg() {
    let source = "#pragma init_seg(user)\nint u = f();\n#pragma init_seg(compiler)\nint c = f();
        #pragma init_seg(lib)\nint a = f(); inline int i = f();\n#pragma init_seg(\".mine\")\nint b = f(); inline int j = f();";
    check(&format!("__declspec(selectany) int y = f();\n{source}"), &[MSVC], |front| {
        front.int("y", |y| y.select_any());
        front.int("u", |u| u.init_seg(".CRT$XCU"));
        front.int("c", |c| c.init_seg(".CRT$XCC"));
        front.int("a", |a| a.init_seg(".CRT$XCL"));
        front.int("i", |i| i.init_seg(".CRT$XCL"));
        front.int("b", |b| b.init_seg(".mine"));
        front.int("j", |j| j.init_seg(".mine"));
    });
}

#[test]
fn other_thread_locals() {
    let source = "static thread_local int s = f(); inline thread_local int i = f(); constinit thread_local int c = 1;
        __attribute__((weak)) thread_local int w = f(); thread_local D arr[2];
        void use() { static thread_local int l = f(); g(s); g(i); g(c); }";
    for target in [LINUX, DARWIN, AIX, MSVC] {
        check(source, &[target], |front| {
            front.int("s", PLAIN);
            front.int("i", PLAIN);
            front.constant("c", |c| c.constinit());
            front.int("w", PLAIN);
            front.array("arr", PLAIN);
            front.user(&[("l", "?$S1@?1??use@@9@4IA")], &["s", "i", "c"]);
        });
    }
}

#[test]
fn static_of_an_inline_function() {
    let source = "inline void use() { static int l = f(); } auto keep = use;";
    check(source, &[LINUX], |front| front.user(&[("l", "")], &[]));
}

#[test]
fn units_with_little_to_do() {
    for target in [LINUX, AIX] {
        check("int a = 1;", &[target], |front| front.constant("a", PLAIN));
        check("S p __attribute__((init_priority(200)));", &[target], |front| front.object("p", |p| p.priority(200)));
    }
    check_file("é +.x.cpp", &format!("{PRELUDE}int a = f();"), &[LINUX], |_| {}, |front| front.int("a", PLAIN));
}

#[test]
fn clean_ups() {
    let kext = ["--target=x86_64-apple-macosx", "-fapple-kext"];
    for flags in [&kext[..], &[LINUX, "-fno-c++-static-destructors"], &[AIX]] {
        check("S a, b;", flags, |front| ["a", "b"].into_iter().for_each(|name| front.object(name, PLAIN)));
    }
    check("inline S i; template<class T> S v; S *p = &v<int>;", &[AIX], |front| {
        front.object("i", PLAIN);
        front.object("v", TEMPLATE);
    });
}

#[test]
fn modules() {
    let folder = tempfile::tempdir().unwrap();
    let mut flags = vec![LINUX.to_owned()];
    for (name, variable) in [("A.B", "m"), ("C", "n"), ("E:P.Q", "o")] {
        let path = folder.path().join(variable).display().to_string();
        let source = format!("export module {name}; int h{variable}(); int {variable} = h{variable}();");
        output("clang-22", &[LINUX, "-std=c++20", "--precompile", "-xc++-module", "-", "-o", &path], source);
        flags.push(format!("-fmodule-file={name}={path}"));
    }
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let body = format!(
        "extern \"C++\" {{ {PRELUDE} }} int a = f(); S p __attribute__((init_priority(300))), q __attribute__((init_priority(200)));"
    );
    let variables = |front: &mut Front| {
        front.int("a", PLAIN);
        front.object("p", |p| p.priority(300));
        front.object("q", |q| q.priority(200));
    };
    let interface = |name: &'static str| move |options: &mut Options| options.module_interface = Some(name.into());

    let source = format!("export module E; import A.B; export import C; import A.B; import :P.Q; {body}");
    check_file("e.cppm", &source, &flags, interface("E"), |front| {
        ["A.B", "A.B", "E:P.Q"].into_iter().for_each(|name| front.unit.import(name));
        front.unit.reexport("C");
        variables(front);
    });
    check_file("e.cppm", "export module X.Y:Z;", &[LINUX], interface("X.Y:Z"), |_| {});
    for source in ["import A.B;", "module A.B;"] {
        check_file("u.cpp", source, &flags, |_| {}, |front| front.unit.import("A.B"));
    }
    let import_and_define = |front: &mut Front| {
        front.unit.import("C");
        variables(front);
    };
    check_file("u.cpp", &format!("import C; {body}"), &flags, |_| {}, import_and_define);
}

#[test]
fn devices() {
    let declare = |front: &mut Front| front.object("s", PLAIN);
    for target in ["--target=spirv64", "--target=amdgcn-amd-amdhsa"] {
        let flags = [target, "-cl-std=clc++2021", "-cl-no-stdinc", "-nogpulib", "-O0"];
        check_file("k.clcpp", "struct S { S(); ~S(); int x; }; __global S s;", &flags, |_| {}, declare);
    }
    let source = "struct S { __attribute__((device)) S(); }; __attribute__((device)) S s;";
    for arch in ["--offload-arch=gfx900", "--offload-arch=amdgcnspirv"] {
        let flags =
            ["-xhip", "--offload-device-only", arch, "-nogpulib", "-nogpuinc", "-fgpu-allow-device-init", "-O0"];
        check_file("k.hip", source, &flags, |_| {}, declare);
    }
}

/// Each variable holds its name, which `hello` and `bye` print.
fn program_unit(file: &str, names: &[&str]) -> String {
    let mut module = Module::for_target(file, "x86_64-unknown-linux-gnu").unwrap();
    let hello = module.add_function("hello", &[Type::PTR], Type::PTR);
    let bye = module.add_function("bye", &[Type::PTR], Type::VOID);
    let mut unit = GlobalInit::new(&mut module);
    let touch = module.add_function(format!("touch_{file}"), &[], Type::VOID);
    let (mut per_thread, mut statics) = (Vec::new(), Vec::new());
    for &name in names {
        let (null, text) = (module.const_zero(Type::PTR), module.add_global_string("", name));
        let global = module.add_global_variable(name, null);
        let mut variable = Variable::new(global).destructor(bye);
        let build = move |b: &mut Builder<'_>, context: Context<'_>| {
            let text = b.call(hello, [text]);
            b.store(text, context.object);
        };
        if name.contains("shared") {
            module.global_mut(global).linkage = Linkage::LinkOnceOdr;
            module.put_in_own_comdat(global, ComdatKind::Any);
        }
        if name.contains("thread") {
            module.global_mut(global).thread_local = Some(ThreadLocal::GeneralDynamic);
            per_thread.push(global);
        }
        if let Some(priority) = name.strip_prefix('p') {
            variable = variable.priority(priority.parse().unwrap());
        }
        if name == "flaky" {
            statics.push((variable, build));
        } else {
            unit.initialize(&mut module, variable, build);
        }
    }
    let mut b = module.define(touch);
    for global in per_thread {
        unit.thread_local_address(&mut b, global);
    }
    for (variable, build) in statics {
        unit.local_static(&mut b, variable, build);
    }
    b.ret_void();
    b.finish();
    unit.finish(&mut module).unwrap();
    module.verify().unwrap();
    module.to_string()
}

#[test]
fn a_program_of_two_units_runs() {
    let main = r#"extern "C" {
        int printf(const char *, ...), strcmp(const char *, const char *);
        int pthread_create(unsigned long *, void *, void *(*)(void *), void *), pthread_join(unsigned long, void **);
        void touch_a(), touch_b();
        const char *hello(const char *name) {
            static int tries;
            if (!strcmp(name, "flaky") && !tries++) throw 1;
            return printf("+%s ", name), name;
        }
        void bye(const char **name) { printf("-%s ", *name); }
    }
    extern thread_local const char *thread;
    void *work(void *) {
        printf("[%s] ", thread);
        for (int round = 0; round < 3; round++) try { touch_a(), touch_b(); } catch (int) { printf("caught "); }
        return nullptr;
    }
    int main() {
        printf("main ");
        for (int round = 0; round < 2; round++) { unsigned long id; pthread_create(&id, 0, work, 0), pthread_join(id, 0); }
        printf("end ");
    }"#;
    let folder = tempfile::tempdir().unwrap();
    let [a, b, program] = ["a.ll", "b.ll", "program"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&a, program_unit("a", &["shared", "a1", "p300", "a2", "thread", "shared_thread"])).unwrap();
    fs::write(&b, program_unit("b", &["shared", "b1", "p200", "shared_thread", "flaky"])).unwrap();
    output("clang++-22", &["-w", "-pthread", &a, &b, "-xc++", "-", "-o", &program], main);
    assert_eq!(
        output_text(&program, &[], ""),
        "+p200 +p300 +shared +a1 +a2 +b1 main \
         +thread +shared_thread [thread] caught +flaky -shared_thread -thread \
         +thread +shared_thread [thread] -shared_thread -thread \
         end -flaky -b1 -a2 -a1 -shared -p300 -p200 "
    );
}

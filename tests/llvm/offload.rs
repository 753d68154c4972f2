//! Offload wrappers beside LLVM's, and linked with runtimes.

use std::fs;

use irena::Module;
use irena::emit::offload::{self, Container, Entry, EntryFlags, ImageKind, Language, Options, SyclOptions};

use crate::support::{IRENA, llvm_program, llvm_reprint, output, output_text, repository};

const HOSTS: [&str; 3] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-pc-windows-msvc"];
/// The machine that the tests run on, as libomptarget names it.
const HERE: &str = "x86_64-pc-linux-gnu";

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// The file that LLVM packs these images into, each given as its keys and values.
    fn pack(&self, name: &str, images: &[String]) -> String {
        let (path, images) = (self.path(name), images.iter().map(|image| format!("--image={image}")));
        let args: Vec<String> = images.chain(["-o".into(), path.clone()]).collect();
        output("llvm-offload-binary-22", &args.iter().map(String::as_str).collect::<Vec<_>>(), "");
        path
    }

    fn sycl_images(&self) -> String {
        let (first, second) = (self.file("first.o", "SPIR-V"), self.file("second", "other"));
        let images = [
            format!("file={first},kind=sycl,triple=spirv64,arch=,bits=64,symbols=a\nb\r\n\nc\n"),
            format!("file={second},kind=sycl,triple=spirv32"),
            format!("file={second},kind=sycl,triple=spirv64,symbols=b"),
        ];
        self.pack("sycl.bin", &images)
    }
}

fn data(name: &str) -> String {
    repository("tests/data/offload").join(name).display().to_string()
}

#[test]
fn containers_are_llvms_byte_for_byte() {
    let folder = Folder::new();
    let bytes = fs::read(folder.sycl_images()).unwrap();
    let containers = Container::read_all(&bytes).unwrap();
    let [first, _, _] = &containers[..] else { panic!("{containers:?}") };
    assert_eq!((first.kind, first.language, first.image), (ImageKind::OBJECT, Language::SYCL, &b"SPIR-V"[..]));
    assert_eq!(first.string("triple"), Some(&b"spirv64"[..]));
    assert_eq!(containers.iter().flat_map(|container| container.write().unwrap()).collect::<Vec<_>>(), bytes);
}

#[test]
fn the_command_makes_what_llvms_does() {
    let folder = Folder::new();
    let (bare, theirs) = (folder.file("bare", "ABCD"), folder.path("theirs.bc"));
    let packed = folder.pack("packed", &[format!("file={bare},triple={HERE},arch=generic,kind=openmp")]);
    // LLVM's tool sets no layout, and without one an `i64` is aligned to 4.
    let comparable = |bitcode| {
        let text = output_text("llvm-dis-22", &["-o", "-"], bitcode);
        let lines = text.lines().filter(|line| !line.starts_with("target datalayout"));
        let lines =
            lines.map(|line| if line.contains("load i64") { line.replace("align 4", "align 8") } else { line.into() });
        lines.map(|line| line.split(';').next().unwrap().trim_end().to_owned()).collect::<Vec<_>>()
    };
    for triple in HOSTS {
        for inputs in [&["--kind=openmp", &packed, &bare][..], &["--kind=cuda", &bare], &["--kind=hip", &bare]] {
            let args = [&["--triple", triple], inputs].concat();
            output("llvm-offload-wrapper-22", &[&args[..], &["-o", &theirs]].concat(), "");
            let ours = output(IRENA, &[&["wrap"], &args[..]].concat(), "");
            assert_eq!(comparable(ours), comparable(fs::read(&theirs).unwrap()), "{args:?}");
        }
    }
}

#[test]
fn the_library_makes_what_llvms_does() {
    let (folder, oracle) = (Folder::new(), llvm_program("offload"));
    let (bare, sycl) = (folder.file("bare", "ABCD"), folder.sycl_images());
    let packed = folder.pack("packed", &[format!("file={bare},triple={HERE},kind=openmp")]);
    let hosts = HOSTS.into_iter().chain(["x86_64-apple-macosx"]);
    let wrappers = hosts.flat_map(|triple| ["openmp", "cuda", "hip", "sycl", "entry"].map(|kind| (triple, kind)));
    let devices = ["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"].map(|triple| (triple, "entry"));
    for (triple, kind) in wrappers.chain(devices) {
        for (suffix, on) in [("", false), (".tail", true)] {
            let mut module = Module::for_target("<stdin>", triple).unwrap();
            let value = module.const_string("x");
            let [first, second] = ["first", "second"].map(|name| module.add_global_variable(name, value));
            let paths: &[&str] = if kind == "sycl" { &[&sycl] } else { &[&packed, &bare] };
            let args = [&[kind, suffix, if on { "1" } else { "0" }], paths].concat();
            let theirs = output(&oracle, &args, module.to_string());

            let inputs: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
            let mut options = Options::default();
            (options.suffix, options.relocatable, options.surfaces_and_textures) = (suffix, on, on);
            let mut sycl = SyclOptions::default();
            (sycl.compile, sycl.link) = ("-O2", "-lm");
            let (flags, plain) =
                (EntryFlags::MANAGED | EntryFlags::CONSTANT, Entry::variable(Language::HIP, "m", first, 4));
            let result = match kind {
                "openmp" => offload::wrap_openmp(&mut module, &inputs, &options),
                "cuda" => offload::wrap_cuda(&mut module, &inputs[0], &options),
                "hip" => offload::wrap_hip(&mut module, &inputs[0], &options),
                "sycl" => offload::wrap_sycl(&mut module, &inputs, &sycl),
                _ => Entry { flags, data: 8, second_address: second.into(), ..plain }.add_to(&mut module).map(drop),
            };
            result.unwrap();
            let (ours, theirs) = (llvm_reprint(module.to_string()), llvm_reprint(theirs));
            let differing: Vec<_> = ours.lines().zip(theirs.lines()).filter(|(a, b)| a != b).take(3).collect();
            assert!(ours == theirs, "{triple} {args:?}: {differing:#?}");
        }
    }
}

#[test]
fn llvm_compiles_wrappers_for_32_bits() {
    let folder = Folder::new();
    let images = folder.sycl_images();
    for triple in ["i386-unknown-linux-gnu", "armv7-unknown-linux-gnueabihf", "i686-pc-windows-msvc"] {
        for kind in ["openmp", "cuda", "hip", "sycl"] {
            let bitcode = output(IRENA, &["wrap", "--kind", kind, "--triple", triple, &images], "");
            assert!(output_text("llc-22", &["-o", "-"], bitcode).contains("_unreg"), "{triple} {kind}");
        }
    }
}

#[test]
fn libomptarget_runs_a_kernel_from_our_wrapper() {
    let (folder, source) = (Folder::new(), data("openmp.c"));
    let [host, device, library, wrapper, program] =
        ["host.o", "device.o", "device.so", "wrapper.bc", "program"].map(|name| folder.path(name));
    let compile = ["-fopenmp", &format!("-fopenmp-targets={HERE}"), "-fPIC", "-c", &source];
    output("clang-22", &[&compile[..], &["-o", &host]].concat(), "");
    output("clang-22", &[&compile[..], &["--offload-device-only", "-o", &device]].concat(), "");
    output("clang-22", &["-shared", &device, "-o", &library], "");
    let (image, strings) = (&fs::read(&library).unwrap(), vec![(&b"triple"[..], HERE.as_bytes())]);
    let container = Container { kind: ImageKind::OBJECT, language: Language::OPENMP, flags: 0, strings, image };
    let libraries = output_text("llvm-config-22", &["--libdir"], "");
    let search = [format!("-L{}", libraries.trim()), format!("-Wl,-rpath,{}", libraries.trim())];
    for input in [&container.write().unwrap(), image] {
        output(IRENA, &["wrap", "--kind=openmp", "-", "-o", &wrapper], input);
        let link = ["-w", "-fPIC", &host, &wrapper, "-o", &program, &search[0], &search[1], "-lomptarget", "-lomp"];
        output("clang-22", &link, "");
        assert_eq!(output_text("env", &["OMP_TARGET_OFFLOAD=MANDATORY", &program], ""), "r=42 host=0\n");
    }
}

/// What `recorder.c` prints when it is linked with the module and with the command's wrapper.
fn recorded(kind: &str, entries: &Module, options: &[&str]) -> String {
    let folder = Folder::new();
    let (entries, program) = (folder.file("entries.ll", entries.to_string()), folder.path("program"));
    let wrapper =
        folder.file("wrapper.bc", output(IRENA, &[&["wrap", "--kind", kind, "-"], options].concat(), "image\0"));
    let prefix = format!("-DPREFIX=__{kind}");
    output("clang-22", &["-w", "-fPIC", &prefix, &data("recorder.c"), &entries, &wrapper, "-o", &program], "");
    output_text(program, &[], "")
}

#[test]
fn each_kind_of_entry_gets_its_call() {
    use EntryFlags as Is;
    let variables = "kernel handle host.k k k limit=-1 extras=0
variable handle host.v v v extern=1 size=4 constant=0 0
variable handle host.c c c extern=0 size=5000000000 constant=1 0
managed handle pointer host.m m size=12 align=16
";
    let textures = "surface handle host.s s s dim=2 extern=1
texture handle host.t t t dim=3 normalized=1 extern=0
";
    for (kind, language, magic, end) in
        [("cuda", Language::CUDA, "466243b1", "end handle\n"), ("hip", Language::HIP, "48495046", "")]
    {
        let expected =
            |calls: &[&str]| format!("binary {magic} 1 image\n{}{end}main\nunregister handle\n", calls.concat());
        let mut module = Module::for_target("entries", HERE).unwrap();
        assert_eq!(recorded(kind, &module, &[]), expected(&[]));
        let second_address = module.add_global_string("", "pointer").into();
        for (language, name, size, flags, data) in [
            (language, "k", 0, Is::TEXTURE, 0),
            (Language::OPENMP, "foreign", 0, Is::GLOBAL, 0),
            (language, "v", 4, Is::EXTERN, 0),
            (language, "c", 5_000_000_000, Is::CONSTANT, 0),
            (language, "m", 12, Is::MANAGED, 16),
            (language, "unknown", 4, Is(5), 0),
            (language, "s", 4, Is::SURFACE | Is::EXTERN, 2),
            (language, "t", 4, Is::TEXTURE | Is::NORMALIZED, 3),
        ] {
            let address = module.add_global_string("", format!("host.{name}"));
            let entry = Entry { flags, data, second_address, ..Entry::variable(language, name, address, size) };
            entry.add_to(&mut module).unwrap();
        }
        assert_eq!(recorded(kind, &module, &["--surfaces-and-textures=true"]), expected(&[variables, textures]));
        assert_eq!(recorded(kind, &module, &["--surfaces-and-textures=false"]), expected(&[variables]));
    }
}

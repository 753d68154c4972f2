//! Offload wrappers, entries and containers.

use irena::emit::offload::{self, Container, Entry, EntryTable, ImageKind, Language, Options, SyclOptions};
use irena::{Module, Type, Value};

use crate::support::{IRENA, output_text, run};

fn sample() -> Container<'static> {
    let strings: [(&[u8], &[u8]); 4] =
        [(b"triple", b"spirv64"), (b"arch", b""), (b"symbols", b"first\nsecond"), (b"bits", b"64")];
    Container { kind: ImageKind::SPIRV, language: Language::SYCL, flags: 5, strings: strings.into(), image: b"image" }
}

fn module_for(triple: &str) -> Module {
    Module::for_target("wrapper", triple).unwrap()
}

fn host() -> Module {
    module_for("x86_64-unknown-linux-gnu")
}

#[test]
fn containers_come_back_as_written() {
    let containers = [sample(), Container::default(), Container { kind: ImageKind(999), ..sample() }];
    let bytes: Vec<u8> = containers.iter().flat_map(|container| container.write().unwrap()).collect();
    assert_eq!(Container::read_all(&bytes).unwrap(), containers);
    assert_eq!((sample().string("bits"), sample().string("absent")), (Some(&b"64"[..]), None));
    let error = Container { strings: vec![(b"a\0b", b"")], ..sample() }.write().unwrap_err();
    assert_eq!(error.to_string(), r#"the string "a\x00b" has a zero byte"#);
}

#[test]
fn every_truncation_is_an_error_and_changes_nothing() {
    let one = sample().write().unwrap();
    let two = one.repeat(2);
    for end in (0..two.len()).filter(|&end| end != one.len()) {
        let (cut, mut module) = (&two[..end], host());
        let start = if end < one.len() { 0 } else { one.len() };
        let message = Container::read_all(cut).unwrap_err().to_string();
        assert!(message.starts_with(&format!("the offload container at byte {start} ")), "{message}");
        let inputs = [&one[..], cut];
        assert_eq!(offload::wrap_sycl(&mut module, &inputs, &SyclOptions::default()).unwrap_err().input(), Some(1));
        if Container::is_at(cut) {
            assert_eq!(offload::wrap_openmp(&mut module, &inputs, &Options::default()).unwrap_err().input(), Some(1));
        }
        assert_eq!(module.globals().count(), 0);
    }
}

#[test]
fn changed_bytes_give_an_error_or_valid_ir() {
    let (good, mut refused) = (sample().write().unwrap().repeat(2), 0);
    for seed in 0..1000 {
        let (mut rng, mut bytes) = (fastrand::Rng::with_seed(seed), good.clone());
        for _ in 0..rng.usize(1..4) {
            let (at, width) = (rng.usize(..bytes.len()), if rng.u8(..4) == 0 { 8 } else { 1 });
            let byte = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            bytes[at / width * width..][..width].fill(byte);
        }
        let mut module = host();
        let sycl = offload::wrap_sycl(&mut module, &[&bytes], &SyclOptions::default());
        let openmp = offload::wrap_openmp(&mut module, &[&bytes], &Options::default());
        if Container::read_all(&bytes).is_err() {
            assert!(sycl.is_err() && openmp.is_err() == Container::is_at(&bytes), "seed {seed}");
            refused += 1;
        }
        assert!(module.verify().is_ok(), "seed {seed}");
    }
    assert!((100..950).contains(&refused), "{refused}");
}

#[test]
fn each_container_of_an_openmp_input_is_an_image() {
    let (one, mut module) = (sample().write().unwrap(), host());
    offload::wrap_openmp(&mut module, &[one.repeat(2)], &Options::default()).unwrap();
    let (text, second_image) = (module.to_string(), 2 * one.len() - 8);
    assert!(text.contains("%__tgt_bin_desc { i32 2,") && text.contains(&format!("i64 {second_image})")), "{text}");
}

#[test]
fn wrappers_share_a_module_on_any_host() {
    let triples = ["x86_64-unknown-linux-gnu", "i386-unknown-linux-gnu", "i686-pc-windows-msvc", "wasm32-unknown-wasi"];
    for triple in triples {
        let (mut module, image) = (module_for(triple), sample().write().unwrap());
        for suffix in ["", ".again"] {
            let mut options = Options::default();
            options.suffix = suffix;
            offload::wrap_openmp(&mut module, &[&image], &options).unwrap();
            offload::wrap_cuda(&mut module, &image, &options).unwrap();
            offload::wrap_hip(&mut module, &image, &options).unwrap();
            offload::wrap_sycl(&mut module, &[&image], &SyclOptions::default()).unwrap();
        }
        assert!(module.verify().is_ok(), "{module}");
        assert_eq!(module.structors(irena::build::StructorList::Constructors).count(), 8);
        assert_eq!(module.globals().filter(|&global| module.global_name(global).starts_with(b"__start_")).count(), 1);
        assert_eq!(module.to_string().contains("trunc i64 %size to i32"), !triple.starts_with("x86_64"));
    }
}

#[test]
fn entries_leave_no_gaps_in_their_table() {
    for (triple, align) in [("i386-unknown-linux-gnu", 4), ("i686-pc-windows-msvc", 8), ("aarch64-linux-gnu", 8)] {
        let mut module = module_for(triple);
        let entry = Entry::kernel(Language::CUDA, "k", Value::NULL).add_to(&mut module).unwrap();
        assert_eq!(module.global(entry).align.unwrap().bytes(), align, "{triple}");
    }
}

#[test]
fn a_table_can_be_given() {
    let mut module = host();
    let mut options = Options::default();
    options.entries = Some(EntryTable::of_section(&mut module, "mine").unwrap());
    offload::wrap_hip(&mut module, b"image", &options).unwrap();
    let text = module.to_string();
    assert!(text.contains("icmp ne ptr @__start_mine, @__stop_mine") && !text.contains(Entry::SECTION), "{text}");
}

#[test]
fn a_module_that_does_not_suit_is_left_alone() {
    let (mut taken, mut retyped) = (host(), host());
    taken.add_function("atexit", &[], Type::VOID);
    retyped.named_struct_type("fatbin_wrapper", &[Type::I8]);
    for (mut module, message) in [
        (taken, "the module's @atexit is not a function of type i32 (ptr)"),
        (retyped, "the module's type %fatbin_wrapper is not the runtime's"),
        (module_for("amdgcn-amd-amdhsa"), "the target is no host: its globals or functions are not in address space 0"),
        (module_for("msp430-unknown-elf"), "the images take 40000 bytes, and the limit is 32767"),
    ] {
        let before = module.to_string();
        assert_eq!(
            offload::wrap_cuda(&mut module, &[1; 40_000], &Options::default()).unwrap_err().to_string(),
            message
        );
        assert_eq!(module.to_string(), before);
    }
    assert!(Entry::kernel(Language::CUDA, "k", Value::TRUE).add_to(&mut host()).is_err());
}

#[test]
fn long_images_survive_bitcode() {
    for len in 5000..5008 {
        let (mut module, image): (_, Vec<u8>) = (host(), (0..len).map(|index| (index * 7 + 3) as u8).collect());
        offload::wrap_cuda(&mut module, &image, &Options::default()).unwrap();
        let read = irena::read(&irena::bitcode::write(&module).unwrap(), "wrapper").unwrap();
        let value = read.global(read.find_global(".fatbin_image").unwrap()).operands().next().unwrap();
        assert_eq!(read.constant(value), Some(irena::ir::Constant::Data(&image)));
    }
}

#[test]
fn the_command_passes_on_its_options() {
    let cases: [(&[&str], &str); 5] = [
        (&["--kind=openmp", "--relocatable"], "section \".llvm.offloading.relocatable\""),
        (&["--kind=hip", "--suffix=.x"], "@.hip.fatbin_reg.x()"),
        (&["--kind=cuda", "--surfaces-and-textures=true"], "call void @__cudaRegisterTexture"),
        (
            &["--kind=sycl", "--compile-options", "-O2"],
            "opts.compile.0 = internal unnamed_addr constant [4 x i8] c\"-O2",
        ),
        (&["--kind=sycl", "--link-options", "-lm"], "opts.link.0 = internal unnamed_addr constant [4 x i8] c\"-lm"),
    ];
    for (args, expected) in cases {
        let text = output_text(IRENA, &[&["wrap", "-S", "-"], args].concat(), sample().write().unwrap());
        assert!(text.contains(expected) && text.contains("target datalayout"), "{args:?}: {text}");
    }
}

#[test]
fn the_command_tells_bad_input_from_bad_usage() {
    let cases: [(&[&str], i32, &str); 4] = [
        (&["--kind=openmp"], 1, "<stdin>: error: the offload container at byte 0 ends after 40 bytes"),
        (&["--kind=cuda", "second"], 2, "error: cuda and hip take exactly one image"),
        (&["--kind=hip", "--relocatable"], 2, "error: --relocatable is only for openmp"),
        (&["--kind=hip", "--triple=z80"], 2, "error: the triple `z80` names no known architecture"),
    ];
    for (args, status, message) in cases {
        let result = run(IRENA, &[&["wrap", "-"], args].concat(), &sample().write().unwrap()[..40]);
        let said = String::from_utf8_lossy(&result.stderr);
        assert!(result.status.code() == Some(status) && said.starts_with(message), "{args:?}: {said}");
    }
}

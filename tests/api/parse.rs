//! Reading text. `tests/llvm/text.rs` holds the same samples against LLVM.

use irena::Module;
use irena::ir::Constant;
use irena::text::{ParseError, parse};

use crate::support::repository;
use crate::support::samples::{cases_in, files_in};

fn sample(name: &str) -> String {
    std::fs::read_to_string(repository("tests/data/parse/exact").join(name)).unwrap()
}

fn reprint(source: impl AsRef<[u8]>) -> String {
    parse(source, "in").unwrap().to_string()
}

fn refusal(source: impl AsRef<[u8]>) -> ParseError {
    parse(source, "in").unwrap_err()
}

#[test]
fn canonical_text_comes_back_line_for_line() {
    for (name, source) in files_in("tests/data/parse/exact") {
        let module = parse(&source, "in").unwrap();
        assert!(module.verify().is_ok(), "{name}");
        let printed = module.to_string();
        // Printing moves attributes into groups.
        let is_kept =
            |line: &&str| !line.starts_with(';') && !line.contains("strictfp") && !line.contains("declare double");
        for line in source.lines().filter(is_kept) {
            assert!(printed.lines().any(|printed| printed == line), "{name} lost `{line}`:\n{printed}");
        }
        assert_eq!(reprint(&printed), printed, "{name}");
    }
}

#[test]
fn constants_keep_their_bytes_and_bits() {
    let initializer = |module: &Module, name| {
        module.global(module.find_global(name).unwrap()).as_variable().unwrap().initializer.unwrap()
    };
    let module = parse(sample("string-interior-nul.ll"), "in").unwrap();
    assert_eq!(module.constant(initializer(&module, "packed")), Some(Constant::Data(b"k\0v\0\xffz")));
    assert_eq!(module.constant(initializer(&module, "ended")), Some(Constant::Data(b"a\0b\0")));
    let module = parse(sample("float-inexact-decimal.ll"), "in").unwrap();
    assert_eq!(module.constant(initializer(&module, "gain")), Some(Constant::Float(0.3_f32.to_bits().into())));
    let module = parse(sample("datalayout-wasm32.ll"), "in").unwrap();
    assert_eq!(module.alloc_size(module.global(module.find_global("slot").unwrap()).value_type).fixed(), Some(8));
}

#[test]
fn metadata_operands_can_be_walked() {
    let module = parse(sample("metadata-call-operand.ll"), "in").unwrap();
    let body = module.bodies().next().unwrap();
    let strings = body.all_insts().next().unwrap().args().filter_map(|arg| module.as_string(body.as_metadata(arg)?));
    assert_eq!(strings.collect::<Vec<_>>(), [&b"round.upward"[..], b"fpexcept.strict"]);
}

#[test]
fn unsound_modules_are_refused_by_reading_or_verifying() {
    for (name, source) in files_in("tests/data/parse/unsound") {
        match parse(&source, "in") {
            Ok(module) => assert!(name.starts_with("phi") && module.verify().is_err(), "{name}"),
            Err(error) => assert_eq!((name.as_str(), error.line), ("switch-case-constexpr.ll", 6)),
        }
    }
}

/// `UPDATE_EXPECT=1` rewrites the expected messages.
#[test]
fn refusals_give_place_and_cause() {
    let explained = cases_in("tests/data/parse/refused.txt").into_iter().map(|case| {
        let source = case.split("\n; error").next().unwrap().trim_end();
        let ParseError { line, column, message, .. } = refusal(source);
        format!("{source}\n; error at {line}:{column}: {message}\n")
    });
    expect_test::expect_file!["../data/parse/refused.txt"].assert_eq(&explained.collect::<Vec<_>>().join("\n"));
}

/// LLVM's parser lets these pass, or crashes on them.
#[test]
fn what_could_not_be_kept_is_refused() {
    for (source, cause) in [
        ("@4294967296 = global i8 0", "32 bits"),
        ("@a = global double 0x10000000000000000", "64 bits"),
        ("!0 = !{!DIArgList()}", "DIArgList"),
        ("declare cc 1024 void @f()", "1023"),
        ("@a = global <4000000000 x i8> splat (i8 1)", "lanes"),
    ] {
        assert!(refusal(source).message.contains(cause), "{source}");
    }
}

#[test]
fn derived_data_is_not_kept() {
    let module = "@a = global i8 0\n@b = global ptr @a\n@c = global ptr @a\n";
    let derived = "uselistorder ptr @a, { 1, 0 }\n^0 = gv: (name: \"a\", summaries: (variable: (refs: (readonly ^0))))";
    assert_eq!(reprint(format!("{module}{derived}")), reprint(module));
}

#[test]
fn a_layout_is_not_inferred_from_the_triple() {
    let printed = reprint("target triple = \"i386-unknown-linux-gnu\"\ndefine void @f() { alloca ptr ret void }");
    assert!(printed.contains("alloca ptr, align 8"), "{printed}");
}

#[test]
fn how_a_file_was_saved_does_not_matter() {
    for (name, source) in files_in("tests/data/parse/exact") {
        let variants = [
            source.replace('\n', "\r\n"),
            source.replace('\n', "\r"),
            source.replace("  ", "\t").replace(", ", ",\t"),
            source.replace('\n', " \n"),
            format!("\u{feff}{source}"),
            format!("; größe\n{}", source.trim_end()),
        ];
        for variant in variants {
            assert_eq!(reprint(variant), reprint(&source), "{name}");
        }
    }
    assert_eq!(reprint("@\"größe\" = global i8 0"), reprint("@\"gr\\C3\\B6\\C3\\9Fe\" = global i8 0"));
    assert_eq!(refusal("\u{feff}\r\n\r\n@a = global i8 x\r\n").line, 3);
}

#[test]
fn other_kinds_of_file_are_named() {
    let text = "@a = global i8 0\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for (source, what) in [
        (utf16(&format!("\u{feff}{text}"), u16::to_le_bytes), "UTF-16"),
        (utf16(text, u16::to_le_bytes), "UTF-16"),
        (utf16(&format!("; comment\n{text}"), u16::to_be_bytes), "UTF-16"),
        (b"\x7fELF\x02\x01\x01\0".into(), "object file"),
        (b"BC\xc0\xde\x35\x14".into(), "bitcode"),
        (b"\x1f\x8b\x08\0".into(), "compressed"),
        (b"/* main.c */\nstatic int x;\n".into(), "C or C++"),
    ] {
        assert!(refusal(&source).message.contains(what), "{what}");
    }
}

/// What is read must bear being looked at, and what is refused must be refused at a place in the input.
fn read_or_refuse(source: &[u8]) -> bool {
    match parse(source, "in") {
        Ok(module) => {
            drop((module.to_string(), module.verify(), irena::bitcode::write(&module)));
            true
        }
        Err(error) => {
            assert!(error.span.end <= source.len() && !error.message.is_empty(), "{error}");
            false
        }
    }
}

#[test]
fn every_truncation_ends_in_a_module_or_an_error() {
    let source = sample("llvm-22.ll");
    let read = (0..=source.len()).filter(|&len| read_or_refuse(&source.as_bytes()[..len])).count();
    assert!(read > 1 && read < source.len(), "{read} were read");
}

#[test]
fn changed_bytes_end_in_a_module_or_an_error() {
    const CHANGES: usize = 10_000;
    let sample = sample("llvm-22.ll");
    let mut random = fastrand::Rng::with_seed(22);
    let mut read = 0;
    for _ in 0..CHANGES {
        let mut source = sample.clone().into_bytes();
        let at = random.usize(..source.len());
        source[at] = if random.bool() { random.u8(..) } else { source[random.usize(..source.len())] };
        read += usize::from(read_or_refuse(&source));
    }
    assert!(read > 1 && read < CHANGES, "{read} were read");
}

/// The zeros are pages that nothing touches.
#[cfg(target_pointer_width = "64")]
#[test]
fn an_oversized_input_is_refused_in_either_form() {
    let mut input = vec![0; irena::ir::limits::INPUT_BYTES + 1];
    for start in [b"\0\0\0\0", b"; IR", b"BC\xc0\xde"] {
        input[..4].copy_from_slice(start);
        let message = irena::read(&input, "in").unwrap_err().to_string();
        assert!(message.contains("the input has more than 4294967295 bytes"), "{message}");
    }
}

/// LLVM's parser loses them.
#[test]
fn a_phi_with_an_attachment_keeps_its_flags() {
    let text = "define void @f() { a: br label %b  b: %p = phi fast float [ 0.0, %a ], !note !{}  ret void }";
    assert!(irena::text::parse(text, "in").unwrap().to_string().contains("%p = phi fast float"));
}

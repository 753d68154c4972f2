//! Reading bitcode. The samples are LLVM's own, and `tests/llvm` checks that they still are.

use irena::bitcode::{ReadError, read, read_lazy};
use irena::ir::{AttrPlace, BodyState, limits};
use irena::{Module, Type};

const CURRENT: &[u8] = include_bytes!("../data/bitcode_read/current.bc");
const TYPED: &[u8] = include_bytes!("../data/bitcode_read/typed.bc");

/// Each sample with what `llvm-dis-22` makes of it.
const SAMPLES: [(&[u8], &str); 2] = [
    (CURRENT, include_str!("../data/bitcode_read/current.read.ll")),
    (TYPED, include_str!("../data/bitcode_read/typed.read.ll")),
];

/// The order of predecessors is that of LLVM's use lists, which are not kept.
fn without_comments(text: impl ToString) -> Vec<String> {
    text.to_string().lines().map(|line| line.split(';').next().unwrap().trim_end().to_owned()).collect()
}

fn refusal(input: &[u8]) -> ReadError {
    read(input, "in.bc").expect_err("the input is faulty")
}

/// A bitstream, and the width of the number that its entries begin with.
struct Stream(Vec<bool>, u32);

impl Stream {
    fn file(producer: &str) -> Self {
        let mut stream = Self(Vec::new(), 2);
        stream.fixed(u32::from_le_bytes(*b"BC\xc0\xde").into(), 32);
        stream.block(13, |block| block.record(1, &producer.bytes().map(u64::from).collect::<Vec<_>>()));
        stream
    }

    /// A file whose module has the types `void` and `void ()`, and then what `fill` adds.
    fn module(fill: impl FnOnce(&mut Self)) -> Vec<u8> {
        Self::module_with_types(&[], fill)
    }

    /// The records of further types come behind those two.
    fn module_with_types(more: &[(u64, &[u64])], fill: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut stream = Self::file("LLVM22.1.0");
        stream.block(8, |module| {
            module.record(1, &[2]);
            module.block(17, |types| {
                types.record(2, &[]);
                types.record(21, &[0, 0]);
                more.iter().for_each(|(code, operands)| types.record(*code, operands));
            });
            fill(module);
        });
        stream.bytes()
    }

    /// A module with one function of that type.
    fn function(fill: impl FnOnce(&mut Self)) -> Vec<u8> {
        Self::module(|module| {
            module.record(8, &[0, 0, 1, 0, 0, 3, 0, 0, 0]);
            module.block(12, fill);
        })
    }

    fn fixed(&mut self, number: u64, width: u32) {
        self.0.extend((0..width).map(|bit| number >> bit & 1 != 0));
    }

    fn vbr(&mut self, number: u64, width: u32) {
        let rest = number >> (width - 1);
        self.fixed(number, width - 1);
        self.0.push(rest != 0);
        if rest != 0 {
            self.vbr(rest, width);
        }
    }

    fn align(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(32), false);
    }

    fn record(&mut self, code: u64, operands: &[u64]) {
        self.fixed(3, self.1);
        [code, operands.len() as u64].iter().chain(operands).for_each(|&number| self.vbr(number, 6));
    }

    fn block(&mut self, id: u64, fill: impl FnOnce(&mut Self)) {
        self.wide_block(id, 2, fill);
    }

    fn wide_block(&mut self, id: u64, width: u32, fill: impl FnOnce(&mut Self)) {
        let mut content = Self(Vec::new(), width);
        fill(&mut content);
        content.fixed(0, width);
        content.align();
        self.fixed(1, self.1);
        self.vbr(id, 8);
        self.vbr(width.into(), 4);
        self.align();
        self.fixed(content.0.len() as u64 / 32, 32);
        self.0.extend(content.0);
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
    }
}

#[test]
fn the_samples_read_as_in_llvm() {
    for (bitcode, expected) in SAMPLES {
        assert_eq!(without_comments(read(bitcode, "in.bc").unwrap()), without_comments(expected));
    }
}

#[test]
fn what_is_written_reads_back() {
    for (bitcode, expected) in SAMPLES {
        let written = irena::bitcode::write(&read(bitcode, "in.bc").unwrap()).unwrap();
        assert_eq!(without_comments(irena::read(&written, "in.bc").unwrap()), without_comments(expected));
    }
}

#[test]
fn a_wrapper_is_looked_through_and_counts_in_offsets() {
    let wrapped = |bitcode: &[u8]| {
        let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
        [header.as_flattened(), bitcode, b"what follows is not read"].concat()
    };
    assert_eq!(read(&wrapped(CURRENT), "a").unwrap().to_string(), read(CURRENT, "a").unwrap().to_string());
    let faulty = Stream::module(|module| module.record(99, &[]));
    assert_eq!(refusal(&wrapped(&faulty)).bit_offset, refusal(&faulty).bit_offset + 160);
}

#[test]
fn an_error_names_the_input_the_cause_the_place_and_the_producer() {
    let error = refusal(&Stream::function(|body| body.record(99, &[])));
    assert_eq!(
        error.to_string(),
        "in.bc: error: unknown record 99 (function block, at bit 608; written by LLVM22.1.0)"
    );
}

#[test]
fn only_the_producers_that_we_know_the_records_of_are_read() {
    let outcome = |producer| {
        let mut file = Stream::file(producer);
        file.block(8, |module| module.record(1, &[2]));
        read(&file.bytes(), "in.bc").map(drop).map_err(|error| (error.message, error.producer.unwrap()))
    };
    for producer in ["LLVM9.0.0svn", "LLVM22.1.2-rust-1.95.0-stable", "APPLE_1_1403.0.22.14.1_0", "zig 0.14.0"] {
        assert_eq!(outcome(producer), Ok(()));
    }
    for (producer, age) in [("LLVM8.0.1", "older"), ("APPLE_1_1000.10.44.2_0", "older"), ("LLVM23.0.0git", "newer")] {
        let (message, named) = outcome(producer).unwrap_err();
        assert!(message.contains(age) && named == producer, "{message}");
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    let body = |records: &[(u64, &[u64])]| {
        Stream::function(|body| records.iter().for_each(|(code, operands)| body.record(*code, operands)))
    };
    let metadata = |code, operands| Stream::module(|module| module.block(15, |block| block.record(code, operands)));
    let constant = |code, operands| Stream::module(|module| module.block(11, |block| block.record(code, operands)));
    let huge = 1 << 40;
    for (input, cause) in [
        (b"; text".to_vec(), "not LLVM bitcode"),
        ([CURRENT, &CURRENT[4..]].concat(), "several modules"),
        (Stream::module(|module| module.block(30, |_| ())), "unexpected block 30"),
        (body(&[(1, &[1]), (15, &[0, 0])]), "more operands than LLVM 22 knows"),
        (body(&[(1, &[2]), (15, &[])]), "block 1 has no terminator"),
        (body(&[(1, &[huge])]), "cannot have 1099511627776 blocks"),
        (body(&[(1, &[1]), (11, &[0, 0, 1 << 31])]), "value 2147483649 is not defined"),
        (body(&[(1, &[1]), (11, &[0, 0, 0])]), "value 1 is not defined"),
        (metadata(3, &[huge]), "metadata 1099511627775 is not defined"),
        (metadata(3, &[2]), "metadata 1 is not defined"),
        (metadata(35, &[huge, 0]), "longer than their blob"),
        (metadata(22, &[8, 0, 0, 0, 0]), "unknown version of a DILexicalBlock"),
        (constant(10, &[0, 0, 0]), "a constant contains itself"),
    ] {
        let error = refusal(&input);
        assert!(error.message.contains(cause), "expected `{cause}`, found: {error}");
    }
}

#[test]
fn an_abbreviation_cannot_make_long_records_of_no_bits() {
    let input = Stream::module(|module| {
        module.fixed(2, 2);
        module.vbr(257, 5);
    });
    assert!(refusal(&input).to_string().contains("an abbreviation has more than 256 operands"));
}

#[test]
fn short_records_cannot_give_a_function_too_many_operands() {
    let input = Stream::module(|module| {
        module.record(8, &[0, 0, 1, 0, 0, 3, 0, 0, 0]);
        module.wide_block(12, 3, |body| {
            // An abbreviation of literals, for the record that lists the users of block addresses.
            body.fixed(2, 3);
            body.vbr(256, 5);
            for _ in 0..256 {
                body.fixed(1, 1);
                body.vbr(60, 8);
            }
            (0..=limits::FUNCTION_OPERANDS / 255).for_each(|_| body.fixed(4, 3));
        });
    });
    assert_eq!(refusal(&input).message, "a function's records have more than 67108864 operands");
}

#[test]
fn short_records_cannot_make_too_many_places_for_attributes() {
    let input = Stream::module(|module| {
        module.block(10, |groups| groups.record(3, &[1, limits::ATTRIBUTED_PARAMS, 0, 5]));
        module.block(9, |lists| (0..256).for_each(|_| lists.record(2, &[1])));
    });
    assert_eq!(refusal(&input).message, "the attribute lists have more than 16777216 places");
}

#[test]
fn upgrading_every_parameter_makes_few_lists() {
    const COUNT: u64 = 20_000;
    let signature = [&[0, 0][..], &[3; COUNT as usize]].concat();
    let input = Stream::module_with_types(&[(7, &[8]), (8, &[2]), (21, &signature)], |module| {
        // `byval` without a type, and `zeroext`, which does not suit a pointer.
        module.block(10, |groups| (1..=COUNT).for_each(|place| groups.record(3, &[place, place, 0, 3, 0, 34])));
        module.block(9, |lists| lists.record(2, &Vec::from_iter(1..=COUNT)));
        module.record(8, &[0, 0, 4, 0, 1, 0, 1, 0, 0]);
    });
    let module = read(&input, "in.bc").unwrap();
    assert_eq!(module.to_string().matches("ptr byval(i8)").count() as u64, COUNT);
    let last = module.function_attrs(module.functions().next().unwrap(), AttrPlace::Param(COUNT as usize - 1));
    assert_eq!(module.attributes(last).count(), 1);
}

#[test]
fn a_global_has_one_record_of_attachments() {
    let with_function = |in_metadata: usize, in_body: usize| {
        Stream::module(|module| {
            module.record(8, &[0, 0, 1, 0, 0, 3, 0, 0, 0]);
            module.block(22, |kinds| kinds.record(6, &[0, b'k'.into()]));
            module.block(15, |metadata| {
                metadata.record(3, &[]);
                (0..in_metadata).for_each(|_| metadata.record(36, &[0, 0, 0]));
            });
            module.block(12, |body| {
                body.record(1, &[1]);
                body.record(15, &[]);
                (0..in_body).for_each(|_| body.block(16, |attachments| attachments.record(11, &[0, 0])));
            });
        })
    };
    assert!(read(&with_function(1, 1), "in.bc").unwrap().to_string().contains("!k !0 !k !0"));
    assert_eq!(refusal(&with_function(2, 0)).message, "a global has a second record of attachments");
    assert_eq!(refusal(&with_function(0, 2)).message, "a function has a second record of attachments");
}

#[test]
fn a_splat_has_the_limit_that_it_has_in_text() {
    let splat = |lanes: u32, number: u64| {
        Stream::module_with_types(&[(7, &[8]), (12, &[lanes.into(), 2])], |module| {
            module.block(11, |constants| {
                constants.record(1, &[3]);
                constants.record(4, &[number << 1]);
            });
        })
    };
    assert!(read(&splat(1 << 17, 1), "in.bc").is_ok() && read(&splat(u32::MAX, 0), "in.bc").is_ok());
    assert_eq!(refusal(&splat(limits::SPLAT_LANES + 1, 1)).message, "a splat has at most 1048576 lanes");
}

#[test]
fn a_long_chain_of_constants_does_not_overflow_the_stack() {
    let input = Stream::module(|module| {
        module.block(11, |constants| {
            // Each is the product of the next with itself, which takes an instruction.
            (1..100_000).for_each(|next| constants.record(10, &[2, next, next]));
            constants.record(4, &[2]);
        });
    });
    assert_eq!(read(&input, "in.bc").unwrap().globals().count(), 0);
}

#[test]
fn nodes_that_come_twice_become_one() {
    let input = Stream::module(|module| {
        module.block(15, |block| {
            for (code, operands) in [(3, &[3][..]), (3, &[4]), (3, &[]), (3, &[]), (4, &[b'n'.into()]), (10, &[0, 1])] {
                block.record(code, operands);
            }
        });
    });
    for module in [read(&input, "in.bc"), read_lazy(input, "in.bc")] {
        let module = module.unwrap();
        assert_eq!(module.named_metadata("n")[0], module.named_metadata("n")[1]);
    }
}

#[test]
fn a_node_that_was_read_is_found_again() {
    let mut module = read(CURRENT, "in.bc").unwrap();
    let sum = module.body(module.find_function("sum").unwrap()).unwrap();
    let (scope, location) = (sum.subprogram().unwrap(), sum.all_insts().find_map(|inst| inst.location()).unwrap());
    assert_eq!(module.di_location(3, 5, scope, None), location);
}

/// Whatever was read must bear being looked at.
fn exercise(outcome: Result<Module, ReadError>, input: &[u8]) {
    match outcome {
        Ok(module) => drop((module.to_string(), module.verify(), irena::bitcode::write(&module))),
        Err(error) => assert!(error.bit_offset <= input.len() as u64 * 8 && error.name == "in.bc", "{error}"),
    }
}

#[test]
fn every_truncation_is_an_error() {
    for (bitcode, _) in SAMPLES {
        for len in 0..bitcode.len() {
            exercise(Err(refusal(&bitcode[..len])), &bitcode[..len]);
        }
    }
}

#[test]
fn changed_bytes_give_a_module_or_an_error() {
    for seed in 0..10_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut input = [CURRENT, CURRENT, TYPED][seed as usize % 3].to_vec();
        let place = random.usize(..input.len());
        input[place] ^= if random.bool() { 1 << random.u8(..8) } else { random.u8(1..) };
        let survived = std::panic::catch_unwind(|| exercise(read(&input, "in.bc"), &input));
        assert!(survived.is_ok(), "seed {seed}");
    }
}

#[test]
fn a_lazy_module_lists_its_symbols_and_loads_one_body() {
    let mut module = read_lazy(CURRENT, "in.bc").unwrap();
    let [before, jump, variadic] = ["before", "jump", "variadic"].map(|name| module.find_function(name).unwrap());
    assert_eq!(module.globals().count(), read(CURRENT, "in.bc").unwrap().globals().count());
    assert_eq!([before, variadic].map(|f| module.body_state(f)), [BodyState::Unloaded, BodyState::Declaration]);

    module.load(before).unwrap();
    assert_eq!(module.body(before).unwrap().return_type(), Type::PTR);
    assert_eq!([before, jump].map(|f| module.body_state(f)), [BodyState::Loaded, BodyState::Unloaded]);
    assert!(irena::bitcode::write(&module).unwrap_err().to_string().contains("unloaded"));
}

#[test]
fn bodies_load_in_any_order_and_in_clones() {
    for (bitcode, expected) in SAMPLES {
        let lazy = read_lazy(bitcode, "in.bc").unwrap();
        let mut functions: Vec<_> = lazy.functions().filter(|&function| !lazy.is_declaration(function)).collect();
        for seed in 0..8 {
            let mut module = lazy.clone();
            fastrand::Rng::with_seed(seed).shuffle(&mut functions);
            functions.iter().for_each(|&function| module.load(function).unwrap());
            assert_eq!(without_comments(module), without_comments(expected));
        }
    }
}

#[test]
fn a_faulty_body_is_found_when_it_is_loaded_and_stays_unloaded() {
    let mut module = read_lazy(Stream::function(|body| body.record(99, &[])), "in.bc").unwrap();
    let function = module.functions().next().unwrap();
    for _ in 0..2 {
        let error = module.load(function).unwrap_err().into_inner().downcast::<ReadError>().unwrap();
        assert_eq!((&error.message[..], error.block), ("unknown record 99", Some("function")));
        assert_eq!(module.body_state(function), BodyState::Unloaded);
    }
    let spare = module.add_global_variable("spare", irena::Value::NULL);
    let error = module.erase_global(spare).unwrap_err();
    assert_eq!(error.user, irena::edit::User::Unseen(function));
    assert!(error.to_string().contains("may use it, and its body cannot be loaded: "), "{error}");
    assert!(module.contains_global(spare));
}

/// The reader interns only some names, and others drop out of its cache.
#[test]
fn the_names_that_were_read_are_taken() {
    let name = |index: usize| format!("{}{index}.", "v".repeat(1 + index % 30));
    let define = |function: usize| {
        let insts: String =
            (function * 50..function * 50 + 200).map(|at| format!("%{} = alloca i8\n", name(at))).collect();
        format!("define void @f{function}() {{\n{insts}ret void\n}}\n")
    };
    let original = irena::text::parse((0..4).map(define).collect::<String>(), "names").unwrap();
    let mut module = read(&irena::bitcode::write(&original).unwrap(), "names").unwrap();
    assert_eq!(module.to_string(), original.to_string());
    for function in 0..4 {
        let mut body = module.body_mut(module.find_function(format!("f{function}")).unwrap());
        let entry = body.view().entry().unwrap();
        for (suffix, at) in (1..).zip(function * 50..function * 50 + 200) {
            body.set_name(entry, name(at));
            assert_eq!(body.view().name(entry), format!("{}{suffix}", name(at)).as_bytes());
        }
    }
}

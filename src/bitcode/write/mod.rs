//! Writing bitcode for LLVM 22.
//!
//! One walk fills a [`Catalog`] with the numbers of types, attributes, constants and metadata. After that, the
//! module's blocks and each function's are written from it, and none depends on another.

mod abbreviations;
mod attributes;
mod block_addresses;
mod catalog;
mod constants;
mod function;
mod globals;
mod inst;
mod metadata;
mod node;
mod stream;
mod types;

use std::fmt;
use std::ops::Range;

use abbreviations::{PLAIN_ID_BITS, STRING_TABLE};
use catalog::Catalog;
use function::FunctionWriter;
use stream::Stream;

use super::codes::{MAGIC, MODULE_VERSION, WRAPPER_MAGIC, block, identification, module, sole};
use crate::ir::{Arch, Error, Global, Module, ObjectFormat, Triple, ensure, invalid, limits, threads};
use crate::text::Printer;

/// Tools tell the version of a file by what follows `LLVM`.
const PRODUCER: &str = concat!("LLVM22.1.0-irena-", env!("CARGO_PKG_VERSION"));

/// Why a module cannot be written as bitcode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteError {
    global: Option<Global>,
    message: String,
}

impl WriteError {
    /// The function or other global that holds the fault, if it is in one.
    pub fn global(&self) -> Option<Global> {
        self.global
    }

    #[cold]
    fn in_global(module: &Module, global: Global, cause: Error) -> Self {
        Self { global: Some(global), message: format!("{}: {cause}", Printer::new(module).value(None, global)) }
    }

    #[cold]
    fn in_module(cause: Error) -> Self {
        Self { global: None, message: cause.to_string() }
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write bitcode: {}", self.message)
    }
}

impl std::error::Error for WriteError {}

/// The module as bitcode for LLVM 22. The same module gives the same bytes.
///
/// The module is not verified. But what the format cannot express is an error: a value that was erased, a block
/// without a terminator, an instruction that is not well typed, a node that was never defined, an unloaded body.
///
/// As in LLVM, a file for an Apple target is in Darwin's wrapper, and the location of an instruction is never
/// `distinct` in the file.
///
/// ```
/// # use irena::{Module, Type};
/// let mut module = Module::new("demo");
/// module.add_function("exit", &[Type::I32], Type::VOID);
/// let bytes = irena::bitcode::write(&module)?;
/// assert!(bytes.starts_with(b"BC"));
/// # Ok::<(), irena::bitcode::WriteError>(())
/// ```
#[doc(alias = "WriteBitcodeToFile", alias = "llvm-as")]
pub fn write(module: &Module) -> Result<Vec<u8>, WriteError> {
    if let Some(function) = module.first_unloaded() {
        let cause = invalid!("its body is unloaded: call Module::load_all first");
        return Err(WriteError::in_global(module, function.into(), cause));
    }
    let catalog = Catalog::new(module);
    let mut out = catalog.new_stream();
    let triple = module.target();
    let is_wrapped = triple.os.is_darwin() || triple.object_format == ObjectFormat::MachO;
    if is_wrapped {
        out.raw(&[0; WRAPPER_BYTES]);
    }
    out.raw(MAGIC);

    let block = out.enter(block::IDENTIFICATION, PLAIN_ID_BITS);
    out.text_record(identification::PRODUCER, &[], PRODUCER.as_bytes());
    out.record(identification::EPOCH, &[0]);
    out.leave(block);

    let block = out.enter(block::MODULE, PLAIN_ID_BITS);
    let names = catalog.write_module(&mut out)?;
    out.leave(block);

    let block = out.enter(block::STRING_TABLE, PLAIN_ID_BITS + 1);
    out.define(STRING_TABLE);
    out.with_blob(STRING_TABLE, &[], names.len(), |out| out.raw(&names));
    out.leave(block);

    let mut bytes = out.finish();
    if bytes.len() > limits::INPUT_BYTES {
        return Err(WriteError::in_module(invalid!("it takes more than {} bytes", limits::INPUT_BYTES)));
    }
    if is_wrapped {
        fill_wrapper(&mut bytes, triple);
    }
    Ok(bytes)
}

/// The name of a value, a comdat or a struct, which no reader would take with a zero byte.
#[inline]
fn valid_name(name: &[u8]) -> Result<&[u8], Error> {
    ensure!(!name.contains(&0), "the name \"{}\" has a zero byte", name.escape_ascii());
    Ok(name)
}

const WRAPPER_BYTES: usize = 20;

fn fill_wrapper(bytes: &mut Vec<u8>, triple: Triple<'_>) {
    const WIDE: u32 = 1 << 24;
    let cpu = match triple.arch {
        Arch::X86 => 7,
        Arch::X86_64 => 7 | WIDE,
        Arch::Arm | Arch::Thumb => 12,
        Arch::Ppc => 18,
        Arch::Ppc64 => 18 | WIDE,
        _ => u32::MAX,
    };
    let size = (bytes.len() - WRAPPER_BYTES) as u32;
    let header = [u32::from_le_bytes(*WRAPPER_MAGIC), 0, WRAPPER_BYTES as u32, size, cpu];
    bytes[..WRAPPER_BYTES].copy_from_slice(header.map(u32::to_le_bytes).as_flattened());
    bytes.resize(bytes.len().next_multiple_of(16), 0);
}

/// What one thread writes at a time. Each begins and ends at a word boundary of the module's block.
enum Part<'s> {
    Shared(&'s mut Stream),
    Functions(Range<usize>),
}

impl Catalog<'_> {
    fn new_stream(&self) -> Stream {
        Stream::new(PLAIN_ID_BITS, (self.metadata.count() | 1).ilog2() + 1)
    }

    /// Writes the content of the module's block. Returns the string table.
    fn write_module(&self, out: &mut Stream) -> Result<Vec<u8>, WriteError> {
        let bodies: Vec<_> = self.module.bodies().collect();
        let write = |run: Range<usize>, out: &mut Stream| {
            let mut writer = FunctionWriter::new(self, out);
            bodies[run].iter().try_for_each(|&body| writer.write(body))
        };
        let sizes = bodies.iter().map(|body| body.inst_count());
        let count = threads::count_for(sizes.clone().sum());
        if count == 1 {
            let names = self.write_shared(out)?;
            return write(0..bodies.len(), out).map(|()| names);
        }
        let runs = threads::runs(sizes, 16 * count).into_iter().map(Part::Functions);
        let written = threads::map([Part::Shared(out)].into_iter().chain(runs).collect(), |part| match part {
            Part::Shared(out) => self.write_shared(out),
            Part::Functions(run) => {
                let mut own = self.new_stream();
                write(run, &mut own).map(|()| own.finish())
            }
        });
        let mut written = written.into_iter();
        let names = written.next().expect("the shared part comes first")?;
        written.try_for_each(|blocks| blocks.map(|bytes| out.raw(&bytes))).map(|()| names)
    }

    /// Writes all of the module's block but the functions, up to a word boundary. Returns the string table.
    fn write_shared(&self, out: &mut Stream) -> Result<Vec<u8>, WriteError> {
        let source = self.module;
        out.record(module::VERSION, &[MODULE_VERSION]);
        abbreviations::write_block_info(out);
        self.write_types(out).map_err(WriteError::in_module)?;
        self.write_attributes(out).map_err(WriteError::in_module)?;
        let settings = [
            (module::TRIPLE, source.triple()),
            (module::DATA_LAYOUT, source.data_layout().as_str().as_bytes()),
            (module::ASSEMBLY, source.assembly()),
        ];
        for (code, text) in settings.into_iter().filter(|(_, text)| !text.is_empty()) {
            out.text_record(code, &[], text);
        }
        out.text_record(module::SOURCE_FILENAME, &[], source.source_filename());
        let names = self.write_globals(out)?;
        self.write_constants(out).map_err(WriteError::in_module)?;
        self.write_attachment_kinds(out).map_err(WriteError::in_module)?;
        self.write_metadata(out).map_err(WriteError::in_module)?;
        if !self.bundle_tags.is_empty() {
            let block = out.enter(block::BUNDLE_TAGS, PLAIN_ID_BITS);
            self.bundle_tags.iter().for_each(|&tag| out.text_record(sole::BUNDLE_TAG, &[], source.bytes(tag)));
            out.leave(block);
        }
        let block = out.enter(block::SYNC_SCOPES, PLAIN_ID_BITS);
        source.sync_scopes().for_each(|scope| out.text_record(sole::SYNC_SCOPE, &[], source.sync_scope_name(scope)));
        out.leave(block);
        Ok(names)
    }
}

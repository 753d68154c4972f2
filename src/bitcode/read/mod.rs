//! Reading bitcode.
//!
//! The core panics on a caller's mistake, so everything that comes from the input is checked before it gets there.

mod attributes;
mod body;
mod constants;
mod decode;
mod error;
mod expressions;
mod file;
mod globals;
mod lazy;
mod metadata;
mod module;
mod nodes;
mod parts;
mod stream;
mod types;
mod values;

pub use error::ReadError;
use file::File;
pub use lazy::read_lazy;
use stream::{Extent, Record, Stream};

use super::codes::{MAGIC, WRAPPER_MAGIC};
use crate::ir::metadata::NodeBatch;
use crate::ir::storage::{Column, HashMap};
use crate::ir::{AttachmentKind, Error, Function, Module, Str, SyncScope, Tables, invalid};
use crate::upgrade;

/// Whether the input begins with the magic number of bitcode or of its Darwin wrapper.
#[doc(alias = "isBitcode")]
pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(MAGIC) || input.starts_with(WRAPPER_MAGIC)
}

/// Reads a whole module from the bitcode of LLVM 9 to 22, and upgrades it to LLVM 22. It does not verify.
///
/// `name` becomes the module's identifier, and errors name it. With the `parallel` feature, the bodies of a large
/// module are read on the threads of the current rayon pool. The module or the error is the same for any number.
///
/// ```
/// let error = irena::bitcode::read(b"BC\xc0\xde", "empty.bc").unwrap_err();
/// assert_eq!(error.to_string(), "empty.bc: error: the file holds no module (outside all blocks, at bit 32)");
/// ```
#[doc(alias = "parseBitcodeFile")]
pub fn read(input: &[u8], name: &str) -> Result<Module, ReadError> {
    let file = File::open(input, name)?;
    let (mut module, mut ids, functions) = all_but_bodies(&file, input, name)?;
    let runs = parts::runs(&functions, &ids, input.len());
    if runs.len() <= 1 {
        file.read(input, &mut module, &mut ids, |reader| reader.read_bodies(&functions))?;
    } else if parts::read(&file, input, &mut module, &mut ids, &runs).is_none() {
        // What one thread makes of it is what counts, an error too.
        let functions;
        (module, ids, functions) = all_but_bodies(&file, input, name)?;
        file.read(input, &mut module, &mut ids, |reader| reader.read_bodies(&functions))?;
    }
    drop(ids);
    module.finish_batch();
    module.merge_equal_nodes();
    upgrade::bitcode_module(&mut module);
    module.shrink_to_fit();
    Ok(module)
}

/// Begins to read a whole module. Returns also the functions whose bodies are still to be read.
fn all_but_bodies(file: &File, input: &[u8], name: &str) -> Result<(Module, Numbering, Vec<Function>), ReadError> {
    let (mut module, mut ids) = (Module::new(name), Numbering::default());
    ids.metadata.batch = Some(NodeBatch::default());
    ids.scratch.names.strings.start_cache(input.len());
    // More than compilers' output needs, so that the large tables are not copied to grow.
    module.reserve_batch(input.len() / 16, input.len() / 3);
    module.reserve_strings_at_most(input.len() / 16, input.len());
    let functions = file.read(input, &mut module, &mut ids, |reader| reader.read_module(file, input))?;
    Ok((module, ids, functions))
}

/// What the numbers in a file's records stand for. Between bodies it holds only what the module's own blocks made.
#[derive(Clone, Default)]
struct Numbering {
    block_info: stream::BlockInfo,
    types: types::Types,
    attributes: attributes::Attributes,
    values: values::Values,
    expressions: expressions::Expressions,
    metadata: metadata::MetadataIds,
    attachment_kinds: AttachmentKinds,
    bundle_tags: Vec<Str>,
    sync_scopes: Vec<SyncScope>,
    bodies: HashMap<Function, StoredBody>,
    /// Whether other threads read other bodies. `bodies` then has only this one's.
    is_part: bool,
    scratch: body::Scratch,
    /// Kept for its room while no reader has it.
    record: Record,
}

/// A function's block, not yet read.
#[derive(Clone, Copy)]
struct StoredBody {
    extent: Extent,
    /// The number of the function's type.
    ty: u64,
}

/// Attachment kinds by their numbers, which need not be dense.
#[derive(Clone, Default)]
struct AttachmentKinds {
    low: Column<Option<AttachmentKind>>,
    high: HashMap<u64, AttachmentKind>,
}

impl AttachmentKinds {
    const LOW: u64 = 256;

    fn insert(&mut self, id: u64, kind: AttachmentKind) {
        if id < Self::LOW {
            self.low.set(id as usize, Some(kind));
        } else {
            self.high.insert(id, kind);
        }
    }

    #[inline(always)]
    fn get(&self, id: u64) -> Result<AttachmentKind, Error> {
        let kind = if id < Self::LOW { self.low.get(id as usize) } else { self.high.get(&id).copied() };
        kind.ok_or_else(|| undefined("attachment kind", id))
    }
}

/// A file, being read into a module.
struct Reader<'a> {
    stream: Stream<'a>,
    record: Record,
    module: &'a mut Module,
    ids: &'a mut Numbering,
    /// Not in the numbering, which clones of a module may share.
    recent_attachments: body::RecentAttachments,
}

/// The item that a record names by its number.
#[inline(always)]
fn numbered<'t, T>(table: &'t [T], id: u64, what: &str) -> Result<&'t T, Error> {
    usize::try_from(id).ok().and_then(|index| table.get(index)).ok_or_else(|| undefined(what, id))
}

#[cold]
#[inline(never)]
fn undefined(what: &str, id: u64) -> Error {
    invalid!("{what} {id} is not defined")
}

/// Asks for room in the tables often enough that none can overflow, and seldom enough that it costs nothing.
#[derive(Default)]
struct Allowance(usize);

impl Allowance {
    const STEP: usize = 1 << 12;

    /// For a record with this many operands. It makes at most one entry of a table for each, and one for itself.
    #[inline(always)]
    fn spend(&mut self, tables: &Tables, operands: usize) -> Result<(), Error> {
        if operands >= self.0 {
            self.0 = operands + Self::STEP;
            tables.check_room(self.0, 0)?;
        }
        self.0 -= operands + 1;
        Ok(())
    }
}

/// The name of a value, a comdat or a type, which the text form could not give with a zero byte.
#[inline]
fn valid_name(name: &[u8]) -> Result<&[u8], Error> {
    if name.contains(&0) { Err(invalid!("a name has a zero byte")) } else { Ok(name) }
}

/// What a code of a record stands for, if we know it.
#[inline(always)]
fn known<T>(what: &str, code: u64, decode: impl FnOnce(u64) -> Option<T>) -> Result<T, Error> {
    #[cold]
    #[inline(never)]
    fn unknown(what: &str, code: u64) -> Error {
        invalid!("unknown {what} {code}")
    }
    decode(code).ok_or_else(|| unknown(what, code))
}

/// As [`known`], where zero stands for none.
#[inline(always)]
fn known_or_none<T>(what: &str, code: u64, decode: impl FnOnce(u64) -> Option<T>) -> Result<Option<T>, Error> {
    if code == 0 { Ok(None) } else { known(what, code, decode).map(Some) }
}

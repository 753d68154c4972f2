//! Writing the text form, byte for byte as `llvm-dis` does, and for any IR however broken.
//!
//! One walk makes the module's [`Numbering`]. After that, a [`Writer`] can write any function or node by itself.

mod attribute;
mod constant;
mod function;
mod global;
mod inst;
mod locals;
mod metadata;
mod numbering;
mod printer;
mod structs;
mod writer;

use std::ops::Range;
use std::{fmt, io};

use numbering::Numbering;
pub use printer::Printer;
use writer::Writer;

use crate::ir::{BodyState, Function, FunctionRef, Module, threads};

/// How much text is gathered before it is handed on. It stays in the processor's cache.
const PIECE_BYTES: usize = 1 << 17;
/// About as much, in instructions or nodes.
const PIECE_LINES: usize = 1500;

/// Writes a module as `llvm-dis` would. It writes in large pieces, so `out` needs no buffer.
///
/// The module need not be valid. It is an error if a body is unloaded.
///
/// ```
/// # use irena::{Module, Type};
/// let mut module = Module::new("");
/// module.add_function("exit", &[Type::I32], Type::VOID);
/// let mut text = Vec::new();
/// irena::text::write(&module, &mut text)?;
/// assert_eq!(text, b"\ndeclare void @exit(i32)\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[doc(alias = "print", alias = "llvm-dis")]
pub fn write(module: &Module, mut out: impl io::Write) -> io::Result<()> {
    if let Some(function) = module.first_unloaded() {
        let name = module.global_name(function).escape_ascii();
        let message = format!("the body of @{name} is unloaded: call Module::load_all first");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    write_pieces(module, &mut |piece| out.write_all(piece))
}

/// Each piece ends with a line.
fn write_pieces(module: &Module, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let numbering = Numbering::of_module(module);
    let mut pieces = Pieces { writer: Writer::new(module, Some(module), &numbering), take };
    pieces.writer.out.reserve(8192);
    pieces.writer.preamble(module);
    let global = |writer: &mut Writer<'_>, global| {
        writer.global(global, None);
        writer.out.push(b'\n');
    };
    pieces.section(module.variables(), global)?;
    pieces.section(module.aliases(), global)?;
    pieces.section(module.ifuncs(), global)?;
    let functions: Vec<_> = module.functions().map(|function| (function, loaded_body(module, function))).collect();
    let size = |(_, body): &(_, Option<FunctionRef<'_>>)| body.map_or(1, FunctionRef::inst_count);
    pieces.shared(&functions, size, |writer, &(function, body)| {
        writer.out.push(b'\n');
        writer.function(function, body);
    })?;
    pieces.section(&numbering.groups, |writer, &set| writer.group(set))?;
    pieces.section(module.all_named_metadata(), |writer, (name, nodes)| writer.named_metadata(name, nodes))?;
    pieces.writer.out.text_if(!numbering.nodes.is_empty(), "\n");
    let node = |writer: &mut Writer<'_>, &node: &_| {
        writer.node_definition(node);
        writer.out.push(b'\n');
    };
    pieces.shared(&numbering.nodes, |_| 1, node)?;
    pieces.flush()
}

/// The body of a function that is still in the module, if it is at hand.
fn loaded_body(module: &Module, function: Function) -> Option<FunctionRef<'_>> {
    let is_loaded = module.contains_global(function) && module.body_state(function) == BodyState::Loaded;
    is_loaded.then(|| module.body(function))?
}

struct Pieces<'a, 't> {
    writer: Writer<'a>,
    take: &'t mut dyn FnMut(&[u8]) -> io::Result<()>,
}

impl<'a> Pieces<'a, '_> {
    fn flush(&mut self) -> io::Result<()> {
        (self.take)(&self.writer.out)?;
        self.writer.out.truncate(0);
        Ok(())
    }

    fn each<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(&mut Writer<'a>, T)) -> io::Result<()> {
        for item in items {
            write(&mut self.writer, item);
            if self.writer.out.len() >= PIECE_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Writes an empty line and the items, if there are any.
    fn section<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl Fn(&mut Writer<'a>, T)) -> io::Result<()> {
        let mut items = items.into_iter().peekable();
        self.writer.out.text_if(items.peek().is_some(), "\n");
        self.each(items, write)
    }

    /// Writes items of so many lines each, on several threads if that pays.
    fn shared<T: Sync>(
        &mut self,
        items: &[T],
        lines: impl Fn(&T) -> usize + Clone,
        write: impl Fn(&mut Writer<'a>, &T) + Sync,
    ) -> io::Result<()> {
        let lines = items.iter().map(lines);
        let total = lines.clone().sum();
        if threads::count_for(total) == 1 {
            return self.each(items.iter(), write);
        }
        self.flush()?;
        let Writer { tables, module, numbering, .. } = self.writer;
        let piece = |writer: &mut Writer<'a>, run: Range<usize>| {
            writer.out.truncate(0);
            items[run].iter().for_each(|item| write(writer, item));
            writer.out.to_vec()
        };
        let runs = threads::runs(lines, total / PIECE_LINES + 1);
        threads::stream(runs, || Writer::new(tables, module, numbering), piece, |text| (self.take)(&text))
    }
}

/// The module's text. A function whose body is unloaded shows as a `define` without one.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut take = |piece: &[u8]| f.write_str(&String::from_utf8_lossy(piece)).map_err(io::Error::other);
        write_pieces(self, &mut take).map_err(|_| fmt::Error)
    }
}

//! Reading the text form, in one pass and without tokens.
//!
//! Whatever is named before it is defined gets its slot at the first mention, so nothing is patched afterwards but
//! attribute groups. Typing rules are those of `ir`; what only the text form can get wrong is checked here.

#[macro_use]
mod error;

mod attributes;
mod calls;
mod constants;
mod functions;
mod globals;
mod instructions;
mod literals;
mod locals;
mod location;
mod memo;
mod memory;
mod metadata;
mod numbered;
mod parts;
mod room;
mod scan;
mod specialised;
mod summary;
mod symbols;
mod top_level;
mod types;
mod use_lists;

pub use error::ParseError;
use error::{Fault, Parsed};

use scan::Scanner;

use crate::ir::{Module, Str, limits};

/// Reads a module from text, and upgrades older forms as LLVM does. It does not verify.
///
/// `name` becomes the module's identifier, and errors name it. With the `parallel` feature, a large input is read on
/// the threads of the current rayon pool. The module or the error is the same for any number.
///
/// ```
/// let module = irena::text::parse("declare i32 @puts(ptr)", "demo.ll")?;
/// assert!(module.find_function("puts").is_some());
///
/// let error = irena::text::parse("@x = global i32 1.5", "demo.ll").unwrap_err();
/// assert_eq!(error.to_string(), "demo.ll:1:17: a floating-point constant cannot have type i32");
/// # Ok::<(), irena::text::ParseError>(())
/// ```
#[doc(alias = "parseAssembly", alias = "parseAssemblyString", alias = "parseIR")]
pub fn parse(source: impl AsRef<[u8]>, name: &str) -> Result<Module, ParseError> {
    fn parse_bytes(source: &[u8], name: &str) -> Result<Module, ParseError> {
        room::check_input(source).map_err(|fault| fault.in_source(&[], name))?;
        let mut parser = Parser::new(source, Module::new(name));
        let mut result = parser.read_module(Parser::read_in_parts);
        if result.is_err() && parser.has_used_threads {
            // What one thread makes of it is what counts, an error too.
            parser = Parser::new(source, Module::new(name));
            result = parser.read_module(|_| Ok(()));
        }
        result.map(|()| parser.module).map_err(|fault| fault.in_source(source, name))
    }
    parse_bytes(source.as_ref(), name)
}

/// What follows a `%`, `@` or `$`, or precedes a label's colon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Named(Str),
    Numbered(u32),
}

struct Parser<'s> {
    source: &'s [u8],
    scan: Scanner<'s>,
    module: Module,
    /// How deep the type, constant or inline node being read is.
    depth: u16,
    types: types::NamedTypes,
    symbols: symbols::Symbols,
    attributes: attributes::Groups,
    nodes: metadata::Nodes,
    locals: locals::Locals,
    draft: instructions::Draft,
    calls: calls::Calls,
    use_counts: use_lists::UseCounts,
    memos: memo::Memos<'s>,
    /// Where the tables are next checked for room.
    next_check: usize,
    has_used_threads: bool,
    /// Whether what has been read may differ from what is above the cursor.
    is_out_of_order: bool,
}

impl<'s> Parser<'s> {
    fn new(source: &'s [u8], module: Module) -> Self {
        Self {
            source,
            scan: Scanner::new(source),
            module,
            depth: 0,
            types: Default::default(),
            symbols: Default::default(),
            attributes: Default::default(),
            nodes: metadata::Nodes::new(source.len()),
            locals: locals::Locals::new(source.len()),
            draft: Default::default(),
            calls: Default::default(),
            use_counts: Default::default(),
            memos: memo::Memos::new(source.len()),
            next_check: 0,
            has_used_threads: false,
            is_out_of_order: false,
        }
    }

    /// Runs `read` one level deeper. All recursion on the input passes through here.
    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        require!(
            self.depth < limits::NESTING,
            self.scan.at(),
            "types, constants and inline metadata nest more than {} deep",
            limits::NESTING
        );
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads items separated by commas, perhaps none, and the bracket that closes them.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        if self.scan.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            self.check_tables_if_due()?;
            if !self.scan.eat(b',') {
                return self.scan.expect_end_of_list(close);
            }
        }
    }

    /// Reads something in parentheses.
    #[inline]
    fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.scan.expect(b'(')?;
        let inside = read(self)?;
        self.scan.expect(b')')?;
        Ok(inside)
    }

    /// Reads a string in quotes.
    fn string(&mut self) -> Parsed<Str> {
        self.check_tables_if_due()?;
        let bytes = self.scan.string()?;
        Ok(self.module.intern(bytes))
    }

    /// Reads a name, whose sigil is next.
    #[inline(always)]
    fn name(&mut self) -> Parsed<Name> {
        if self.scan.peek_ahead(1).is_ascii_digit()
            && let Some(number) = self.scan.number_after_sigil()
        {
            return Ok(Name::Numbered(number));
        }
        self.spelled_name().map(Name::Named)
    }

    /// Reads a name that must begin with `sigil`.
    #[inline]
    fn name_with(&mut self, sigil: u8, what: &str) -> Parsed<Name> {
        if self.scan.peek() == sigil { self.name() } else { Err(self.scan.expected(what)) }
    }

    /// A name as messages show it.
    fn show(&self, sigil: char, name: Name) -> String {
        match name {
            Name::Numbered(number) => format!("{sigil}{number}"),
            Name::Named(name) => format!("{sigil}{}", String::from_utf8_lossy(self.module.bytes(name))),
        }
    }

    /// Of several names that were never defined, LLVM reports the first in this order.
    fn report_order(&self, name: Name) -> (bool, &[u8], u32) {
        match name {
            Name::Named(name) => (false, self.module.bytes(name), 0),
            Name::Numbered(number) => (true, &[], number),
        }
    }
}

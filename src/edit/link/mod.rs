//! Linking and importing.
//!
//! `plan` and `flags` decide everything, and find every conflict, while the destination is only read. Then `apply`
//! carries it out, which cannot fail.

mod appending;
mod apply;
mod flags;
mod identities;
mod plan;
mod reach;
mod rules;
mod trial;

use std::fmt;

use identities::Identities;
use plan::{Plan, Scope};

use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Comdat, Node, Str};
use crate::{Function, Global, Module};

/// Why two modules cannot be linked. The destination is as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkError {
    symbol: Vec<u8>,
    message: String,
}

impl LinkError {
    /// `what` introduces the symbol, such as `@` or `comdat $`.
    #[cold]
    fn new(what: &str, symbol: &[u8], cause: impl fmt::Display) -> Self {
        Self { symbol: symbol.to_vec(), message: format!("cannot link {what}{}: {cause}", symbol.escape_ascii()) }
    }

    /// The name of the global, comdat, module flag or module at fault.
    pub fn symbol(&self) -> &[u8] {
        &self.symbol
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for LinkError {}

/// Links valid modules into a destination, by LLVM's rules. What it has learnt of the destination serves for all of
/// them, so the cost of each is that of its own size.
///
/// Handles to the destination's globals stay good: a definition takes the place of a declaration or of a weaker one.
///
/// ```
/// use irena::edit::Linker;
///
/// let mut program = irena::read(b"@answer = external global i32", "main")?;
/// let answer = program.find_global("answer").unwrap();
/// let mut linker = Linker::new(&mut program);
/// linker.link(irena::read(b"@answer = global i32 42", "first")?)?;
/// let conflict = linker.link(irena::read(b"@answer = global i32 0", "second")?).unwrap_err();
/// assert_eq!(conflict.to_string(), "cannot link @answer: both modules define it");
/// assert!(!program.is_declaration(answer));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "IRMover")]
pub struct Linker<'m> {
    destination: &'m mut Module,
    identities: Identities,
    /// The globals that have been in each comdat.
    members: Members,
    /// What the named metadata holds.
    listed: HashSet<(Str, Node)>,
    warnings: Vec<String>,
}

type Members = HashMap<Comdat, Vec<Global>>;

fn comdat_members(module: &Module) -> Members {
    let mut members = Members::default();
    for (comdat, global) in module.globals().filter_map(|global| Some((module.comdat_of(global)?, global))) {
        members.entry(comdat).or_default().push(global);
    }
    members
}

impl<'m> Linker<'m> {
    /// A linker into this module.
    pub fn new(destination: &'m mut Module) -> Self {
        let lists = destination
            .all_named_metadata()
            .map(|(name, nodes)| (destination.find_str(name).unwrap_or_default(), nodes));
        Self {
            listed: lists.flat_map(|(name, nodes)| nodes.iter().map(move |&node| (name, node))).collect(),
            members: comdat_members(destination),
            identities: Identities::new(destination),
            warnings: Vec::new(),
            destination,
        }
    }

    /// Adds a whole module. Its declarations and discardable definitions come only if something needs them.
    #[doc(alias = "linkInModule")]
    pub fn link(&mut self, mut source: Module) -> Result<(), LinkError> {
        self.run(&mut source, Scope::Whole).map(drop)
    }

    /// Adds globals of another module, with the definitions that they need and the destination lacks. Returns what
    /// they have become.
    ///
    /// Of a lazily read module, only those bodies are loaded. Module flags are merged as for linking; constructors,
    /// other named metadata and `module asm` do not come. Each call makes its own copy of the local globals that it
    /// needs, so globals that share such state must be imported together.
    #[doc(alias = "FunctionImporter", alias = "LinkOnlyNeeded")]
    #[track_caller]
    pub fn import(&mut self, source: &mut Module, globals: &[Global]) -> Result<Vec<Global>, LinkError> {
        self.run(source, Scope::Needed(globals))
    }

    /// What LLVM would warn of, so far: targets that differ, and module flags.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    #[track_caller]
    fn run(&mut self, source: &mut Module, scope: Scope<'_>) -> Result<Vec<Global>, LinkError> {
        let loaded = self.destination.load_all();
        loaded.map_err(|cause| LinkError::new("into ", self.destination.name(), cause))?;
        let plan = Plan::new(self.destination, &self.members, source, scope)?;
        let warnings = flags::check(self.destination, source)?;
        self.warnings.extend(warnings);
        Ok(self.apply(source, plan))
    }
}

impl Module {
    /// Links a module into this one, as [`Linker::link`] does, and returns the warnings.
    #[doc(alias = "linkModules")]
    pub fn link(&mut self, source: Module) -> Result<Vec<String>, LinkError> {
        let mut linker = Linker::new(self);
        linker.link(source).map(|()| linker.warnings)
    }

    /// Imports one function with what it needs, as [`Linker::import`] does, which also gives warnings.
    ///
    /// The result is a function unless this module has another kind of global that prevails under its name.
    #[track_caller]
    pub fn import_function(&mut self, source: &mut Module, function: Function) -> Result<Global, LinkError> {
        Linker::new(self).import(source, &[function.into()]).map(|globals| globals[0])
    }
}

impl fmt::Debug for Linker<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linker").field("destination", &self.destination).finish_non_exhaustive()
    }
}

//! Compiling IR to machine code with Cranelift, and loading it into this process. It uses the public API only.
//!
//! ```
//! use irena::{Module, Type, jit::Jit};
//!
//! let mut module = Module::new("demo");
//! let square = module.add_function("square", &[Type::I64], Type::I64);
//! let mut b = module.define(square);
//! let product = b.mul(b.arg(0), b.arg(0));
//! b.ret(product);
//! b.finish();
//!
//! let mut jit = Jit::new()?;
//! jit.add(module)?;
//! // SAFETY: the function has this type and touches no memory, and `jit` outlives the call.
//! let square: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(jit.function("square")?) };
//! assert_eq!(square(12), 144);
//! # Ok::<(), irena::jit::Error>(())
//! ```

#![allow(unsafe_code, reason = "it owns the memory that compiled code runs in, and looks symbols up in the process")]

mod batch;
mod compiler;
mod constants;
mod error;
mod host;
mod lower;
mod memory;
mod pages;
mod program;

use compiler::Compiler;
pub use compiler::Effort;
pub use error::Error;
use program::{Program, Symbol, UnitKey};

use crate::ir::{Constant, GlobalKind, Str};
use crate::{Global, Module, Value};

/// How a [`Jit`] works. Start from the default.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard Cranelift tries.
    pub effort: Effort,
    /// Whether a name that neither a module nor [`Jit::define`] gives is looked up in the process, libc and libm
    /// included. It is by default.
    pub process_symbols: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { effort: Effort::default(), process_symbols: true }
    }
}

/// A module that was added to a [`Jit`]. Using it with another, or after [`Jit::remove`], panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId {
    key: UnitKey,
    owner: Str,
}

/// Modules that link to each other and to the host by name, and the code compiled from them so far.
///
/// Asking for an address compiles all that it can reach. After an error nothing has changed. Addresses are good until
/// their module is removed or the `Jit` is dropped.
#[doc(alias = "LLJIT", alias = "ExecutionEngine")]
pub struct Jit {
    program: Program,
    compiler: Compiler,
    /// A handle of a module of its own, and so unlike that of any other `Jit`.
    identity: Str,
}

impl Jit {
    /// One with the default [`Options`]. It fails on hosts other than x86-64 Linux.
    pub fn new() -> Result<Self, Error> {
        Self::with_options(Options::default())
    }

    /// As [`new`](Self::new), with these options.
    pub fn with_options(options: Options) -> Result<Self, Error> {
        let compiler = Compiler::new(options.effort)?;
        Ok(Self { program: Program::new(options.process_symbols), compiler, identity: Module::new("").intern("jit") })
    }

    /// Gives a function or variable of the host to the modules that declare `name`. Code already compiled keeps what
    /// it found.
    #[doc(alias = "absoluteSymbols", alias = "addGlobalMapping")]
    pub fn define(&mut self, name: impl AsRef<[u8]>, address: *const u8) {
        self.program.define(name.as_ref(), address.expose_provenance() as u64);
    }

    /// Verifies a module and makes its names known. Nothing is compiled yet.
    ///
    /// A module without a triple or data layout is taken to be for the host.
    #[doc(alias = "addIRModule")]
    pub fn add(&mut self, module: Module) -> Result<ModuleId, Error> {
        Ok(ModuleId { key: self.program.add(module)?, owner: self.identity })
    }

    /// Forgets a module and its names. Its code and variables are freed once no other module's code refers to them.
    #[doc(alias = "ResourceTracker", alias = "removeModule")]
    #[track_caller]
    pub fn remove(&mut self, module: ModuleId) {
        self.program.remove(self.key(module));
    }

    /// The address of the function that a module exports under this name.
    ///
    /// To call it, transmute it to an `extern "C" fn` of the right type.
    #[doc(alias = "lookup", alias = "getFunctionAddress")]
    pub fn function(&mut self, name: impl AsRef<[u8]>) -> Result<*const u8, Error> {
        let symbol = self.program.exported(name.as_ref())?;
        if !self.program.module(symbol.unit).global(symbol.global).value_type.is_function() {
            return Err(self.misuse(symbol, "is not a function".into()));
        }
        self.address(symbol)
    }

    /// The address of any function, variable or alias of a module, also one that is not exported.
    #[doc(alias = "getPointerToGlobal")]
    #[track_caller]
    pub fn address_of(&mut self, module: ModuleId, global: impl Into<Global>) -> Result<*const u8, Error> {
        self.address(Symbol { unit: self.key(module), global: global.into() })
    }

    /// The bytes that an exported variable holds now.
    pub fn read_global(&mut self, name: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        let (symbol, size, _) = self.variable(name.as_ref())?;
        let address = self.address(symbol)?;
        // SAFETY: the variable has this size and lives as long as its module. Whoever runs code that writes to it on
        // another thread has promised to avoid a race.
        Ok(unsafe { std::slice::from_raw_parts(address, size) }.to_vec())
    }

    /// Replaces all bytes of an exported variable that is not `constant`.
    pub fn write_global(&mut self, name: impl AsRef<[u8]>, bytes: &[u8]) -> Result<(), Error> {
        let (symbol, size, constant) = self.variable(name.as_ref())?;
        if constant {
            return Err(self.misuse(symbol, "is constant".into()));
        }
        if bytes.len() != size {
            return Err(self.misuse(symbol, format!("has {size} bytes, not {}", bytes.len())));
        }
        let address = self.address(symbol)?.cast_mut();
        // SAFETY: as in `read_global`.
        unsafe { std::ptr::copy(bytes.as_ptr(), address, size) };
        Ok(())
    }

    /// The functions of a module's `llvm.global_ctors`, compiled, in the order in which they are to run.
    #[track_caller]
    pub fn constructors(&mut self, module: ModuleId) -> Result<Vec<unsafe extern "C" fn()>, Error> {
        self.listed_functions(self.key(module), "llvm.global_ctors")
    }

    /// As [`constructors`](Self::constructors), for `llvm.global_dtors`.
    #[track_caller]
    pub fn destructors(&mut self, module: ModuleId) -> Result<Vec<unsafe extern "C" fn()>, Error> {
        let mut functions = self.listed_functions(self.key(module), "llvm.global_dtors")?;
        functions.reverse();
        Ok(functions)
    }

    /// Compiles all of a module's [`constructors`](Self::constructors), then calls each.
    ///
    /// # Safety
    ///
    /// They must be sound to run.
    #[doc(alias = "initialize", alias = "runStaticConstructorsDestructors")]
    #[track_caller]
    pub unsafe fn run_constructors(&mut self, module: ModuleId) -> Result<(), Error> {
        for constructor in self.constructors(module)? {
            // SAFETY: the caller vouches for it.
            unsafe { constructor() };
        }
        Ok(())
    }

    #[track_caller]
    fn key(&self, module: ModuleId) -> UnitKey {
        assert!(module.owner == self.identity, "this module was added to another Jit");
        assert!(self.program.units.contains_key(module.key), "this module has been removed");
        module.key
    }

    fn misuse(&self, symbol: Symbol, problem: String) -> Error {
        Error::WrongUse { name: self.program.name(symbol), problem }
    }

    fn address(&mut self, symbol: Symbol) -> Result<*const u8, Error> {
        let addresses = batch::link(&mut self.program, &mut self.compiler, symbol, &[symbol.global.into()])?;
        Ok(std::ptr::with_exposed_provenance(addresses[0] as usize))
    }

    /// An exported variable, its size, and whether it is constant.
    fn variable(&self, name: &[u8]) -> Result<(Symbol, usize, bool), Error> {
        let symbol = self.program.exported(name)?;
        let module = self.program.module(symbol.unit);
        let data = module.global(symbol.global);
        let GlobalKind::Variable(variable) = data.kind else {
            return Err(self.misuse(symbol, "is not a variable".into()));
        };
        Ok((symbol, module.alloc_size(data.value_type).min as usize, variable.constant))
    }

    /// The functions of a list of constructors or destructors, lowest priority first.
    fn listed_functions(&mut self, unit: UnitKey, list: &str) -> Result<Vec<unsafe extern "C" fn()>, Error> {
        let module = self.program.module(unit);
        let Some(global) = module.find_global(list) else { return Ok(Vec::new()) };
        let entries = module.global(global).operands().flat_map(|list| module.constant_operands(list));
        let entry = |&entry: &Value| match module.constant(entry)? {
            Constant::Aggregate(&[priority, function, ..]) => Some((module.as_u64(priority), function)),
            _ => None,
        };
        let mut entries: Vec<_> = entries.filter_map(entry).collect();
        entries.sort_by_key(|&(priority, _)| priority);
        let functions: Vec<Value> = entries.into_iter().map(|(_, function)| function).collect();
        let addresses = batch::link(&mut self.program, &mut self.compiler, Symbol { unit, global }, &functions)?;
        // SAFETY: any address is a valid optional function pointer, and calling this one is unsafe.
        let function = |address| unsafe { std::mem::transmute::<usize, Option<unsafe extern "C" fn()>>(address) };
        Ok(addresses.into_iter().filter_map(|address| function(address as usize)).collect())
    }
}

const _: () = {
    const fn moves_between_threads<T: Send>() {}
    moves_between_threads::<Jit>();
};

impl std::fmt::Debug for Jit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jit").finish_non_exhaustive()
    }
}

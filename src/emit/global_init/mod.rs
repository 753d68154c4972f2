//! The code that initialises and destroys a unit's globals, as clang emits it.
//!
//! A front end adds its variables to the module, and hands each to a [`GlobalInit`] with a closure that builds the
//! initialiser. Functions, guards, their order and the constructor lists follow from the variable and the target.
//!
//! ```
//! use irena::emit::global_init::GlobalInit;
//! use irena::{Module, Type};
//!
//! let mut module = Module::for_target("clock.cpp", "x86_64-unknown-linux-gnu")?;
//! let now = module.add_function("now", &[], Type::I64);
//! let zero = module.const_zero(Type::I64);
//! let start = module.add_global_variable("start", zero);
//!
//! let mut unit = GlobalInit::new(&mut module);
//! unit.initialize(&mut module, start, |b, _| {
//!     let time = b.call(now, ());
//!     b.store(time, start);
//! });
//! unit.finish(&mut module)?;
//! assert!(module.find_function("_GLOBAL__sub_I_clock.cpp").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod collect;
mod destroy;
mod guard;
mod options;
mod runtime;
mod shell;
mod thread_local;
mod unwind;
mod variable;

use std::fmt;

pub use options::{Destructors, Exceptions, IgnoreList, Language, Options, Sanitizer, Subject};
pub use variable::Variable;

use self::collect::Lists;
use self::destroy::CleanUps;
use self::options::Target;
use self::runtime::Runtime;
use self::shell::{Role, Shells};
use self::thread_local::ThreadLocals;
use self::unwind::Handler;
use crate::ir::{self, ComdatKind, Linkage, Position, Tables};
use crate::{Builder, Function, Global, Module, Type, Value};

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// Makes the initialisers and clean-ups of one translation unit. The module is complete only after
/// [`finish`](Self::finish).
#[doc(alias = "CGDeclCXX")]
#[derive(Debug)]
#[must_use = "nothing runs the initialisers until `finish`"]
pub struct GlobalInit {
    options: Options,
    target: Target,
    shells: Shells,
    runtime: Runtime,
    functions: HashMap<Global, Function>,
    lists: Lists,
    clean_ups: CleanUps,
    thread_locals: ThreadLocals,
    /// The first name that the ABI fixes and something else had.
    taken_name: Option<String>,
}

/// What the closure of an initialiser gets beside the builder.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The variable's address, cast to [`Options::object_space`], as a constructor takes it.
    pub object: Value,
    /// For an initialiser that reads a thread-local variable, or has a static of its own.
    pub unit: &'a mut GlobalInit,
}

/// Why a unit could not be completed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The ABI needs this name for a guard, wrapper, alias or module initialiser, and something else has it.
    NameTaken(String),
    /// The module's own `llvm.global_ctors`, `llvm.global_dtors` or `llvm.used` is malformed.
    List(ir::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NameTaken(name) => write!(f, "the ABI needs the name @{name}, which another global has"),
            Self::List(cause) => cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl GlobalInit {
    /// With the [options](Options::new) that suit the module's target.
    pub fn new(module: &mut Module) -> Self {
        let options = Options::new(module);
        Self::with_options(module, options)
    }

    /// With these options.
    pub fn with_options(module: &mut Module, options: Options) -> Self {
        Self {
            target: Target::of(module),
            shells: Shells::new(module, &options),
            options,
            runtime: Runtime::default(),
            functions: HashMap::default(),
            lists: Lists::default(),
            clean_ups: CleanUps::default(),
            thread_locals: ThreadLocals::default(),
            taken_name: None,
        }
    }

    /// Makes the function that initialises a variable and then registers its destructor.
    ///
    /// `build` adds the initialiser, and leaves the builder at the end of a block. The variable's linkage, comdat and
    /// thread-local mode must be set by now. A second call for it only returns the function.
    /// Panics unless the global is a variable's definition.
    #[doc(alias = "EmitCXXGlobalVarDeclInitFunc")]
    #[track_caller]
    pub fn initialize<'a>(
        &mut self,
        module: &mut Module,
        variable: impl Into<Variable<'a>>,
        build: impl FnOnce(&mut Builder<'_>, Context<'_>),
    ) -> Function {
        let variable = variable.into();
        variable.check_definition(module);
        if let Some(&function) = self.functions.get(&variable.global) {
            return function;
        }
        let is_shared = variable.needs_guard(module);
        let function = self.add_initializer(module, &variable, is_shared);
        let mut b = shell::define(module, function);
        let guard = (is_shared && !self.target.is_microsoft).then(|| self.enter_global_guard(&mut b, &variable));
        self.construct(&mut b, &variable, build);
        if let Some(guard) = guard {
            self.leave_guard(&mut b, guard, None);
        }
        b.ret_void();
        if unwind::has_pads(b.view()) {
            self.runtime.needs_personality.push(function);
        }
        b.finish();
        if module.global(variable.global).thread_local.is_some() {
            self.schedule_per_thread(module, &variable, function);
        } else {
            self.schedule(module, &variable, function);
        }
        function
    }

    /// For a variable whose initial value is a constant: registers its destructor, and gives a thread-local one
    /// the wrapper that other units reach it by. Returns the function, if that takes one.
    #[track_caller]
    pub fn register<'a>(&mut self, module: &mut Module, variable: impl Into<Variable<'a>>) -> Option<Function> {
        let variable = variable.into();
        variable.check_definition(module);
        if self.destructor_of(&variable).is_some() {
            return Some(self.initialize(module, variable, |_, _| {}));
        }
        if module.global(variable.global).thread_local.is_some() {
            self.note_constant_per_thread(module, &variable);
        }
        None
    }

    /// Initialises a function's static variable when control first comes here. The builder must be at the end of a
    /// block, outside any funclet. An exception leaves the function, and the next visit tries again.
    #[doc(alias = "EmitCXXGuardedInit")]
    #[track_caller]
    pub fn local_static<'a>(
        &mut self,
        b: &mut Builder<'_>,
        variable: impl Into<Variable<'a>>,
        build: impl FnOnce(&mut Builder<'_>, Context<'_>),
    ) {
        self.guard_in_place(b, &variable.into(), build, None);
    }

    /// As [`local_static`](Self::local_static), within a `try` or a scope that has clean-ups.
    ///
    /// If the initialiser can throw, `unwind` ends the block that the exception reaches. It gets the value of a
    /// `landingpad` with these `clauses`, or else the `cleanuppad`.
    #[track_caller]
    pub fn local_static_in_try<'a>(
        &mut self,
        b: &mut Builder<'_>,
        variable: impl Into<Variable<'a>>,
        build: impl FnOnce(&mut Builder<'_>, Context<'_>),
        clauses: &[Value],
        mut unwind: impl FnMut(&mut Builder<'_>, Value),
    ) {
        self.guard_in_place(b, &variable.into(), build, Some(Handler { clauses, unwind: &mut unwind }));
    }

    /// Adds the collecting functions, destructor stubs, thread-local wrappers and lists.
    ///
    /// Call it when all function bodies are built, and before the `finish` of a `DebugBuilder`.
    #[doc(alias = "EmitCXXGlobalInitFunc", alias = "EmitCXXGlobalCleanUpFunc")]
    pub fn finish(mut self, module: &mut Module) -> Result<(), Error> {
        self.define_stubs(module);
        self.collect_initializers(module);
        self.collect_clean_ups(module);
        self.finish_thread_locals(module);
        self.finish_runtime(module);
        self.write_lists(module).map_err(Error::List)?;
        self.taken_name.map_or(Ok(()), |name| Err(Error::NameTaken(name)))
    }

    fn add_initializer(&mut self, module: &mut Module, variable: &Variable<'_>, is_shared: bool) -> Function {
        let function = if self.target.is_microsoft {
            let name = variable.microsoft_helper(module, "??__E");
            module.add_function(name, &[], Type::VOID)
        } else {
            module.add_function("__cxx_global_var_init", &[], Type::VOID)
        };
        let origin = variable.origin(module);
        self.dress(module, function, Role::Initializer(origin));
        if is_shared && self.target.is_microsoft {
            // In place of a guard, the linker keeps one copy of the function.
            let data = module.global_mut(function);
            (data.linkage, data.dso_local) = (Linkage::LinkOnceOdr, true);
            module.put_in_own_comdat(function, ComdatKind::Any);
        }
        self.functions.insert(variable.global, function);
        function
    }

    #[track_caller]
    fn guard_in_place(
        &mut self,
        b: &mut Builder<'_>,
        variable: &Variable<'_>,
        build: impl FnOnce(&mut Builder<'_>, Context<'_>),
        handler: Option<Handler<'_>>,
    ) {
        variable.check_definition(b);
        assert!(matches!(b.position(), Position::End(_)), "a static is initialised at the end of a block");
        let guard = self.enter_local_guard(b, variable);
        self.construct(b, variable, build);
        self.leave_guard(b, guard, handler);
    }

    #[track_caller]
    fn construct(
        &mut self,
        b: &mut Builder<'_>,
        variable: &Variable<'_>,
        build: impl FnOnce(&mut Builder<'_>, Context<'_>),
    ) {
        let object = b.bit_or_pointer_cast(variable.global, Type::pointer(self.options.object_space));
        build(&mut b.scoped(), Context { object, unit: self });
        if b.is_terminated() {
            let unreached = b.add_block();
            b.switch_to(unreached);
        }
        if let Some(destructor) = self.destructor_of(variable) {
            self.register_destructor(b, variable, destructor);
        } else if variable.is_constant && self.options.optimize {
            let size = b.alloc_size(b.global(variable.global).value_type).min;
            b.invariant_start(variable.global, Some(size));
        }
    }

    /// Makes `finish` fail if the name is in use.
    fn claim(&mut self, tables: &Tables, name: &[u8]) {
        if tables.find_global(name).is_some() {
            self.taken_name.get_or_insert_with(|| name.escape_ascii().to_string());
        }
    }

    /// The declaration of a function whose name and type the ABI fixes.
    fn declare_fixed(&mut self, tables: &mut Tables, name: &[u8], result: Type) -> Function {
        let ty = tables.function_type(&[], result);
        tables.declare_function(name, ty).ok().filter(|&found| tables.is_declaration(found)).unwrap_or_else(|| {
            self.claim(tables, name);
            tables.add_function_of_type(name, ty)
        })
    }
}

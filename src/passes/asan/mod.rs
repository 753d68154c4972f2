//! AddressSanitizer: checks on memory accesses, and redzones around stack variables and globals.
//!
//! ```
//! use irena::passes::asan;
//!
//! let text = r#"
//!     target triple = "x86_64-unknown-linux-gnu"
//!     define void @set(ptr %p) sanitize_address {
//!       store i32 1, ptr %p
//!       ret void
//!     }"#;
//! let mut module = irena::text::parse(text, "demo")?;
//! let report = asan::instrument(&mut module, &asan::Options::default())?;
//! assert_eq!((report.functions_checked, report.checks_added), (1, 1));
//! assert!(module.to_string().contains("call void @__asan_report_store4"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The pass first plans every function without changing it, which finds all errors and how much room each needs. It
//! then declares what the plans share, rewrites the bodies, and ends with the globals.

mod calls;
mod frame;
mod funclets;
mod globals;
mod library;
mod options;
mod plan;
mod report;
mod rewrite;
mod runtime;
mod target;

use std::sync::Mutex;

use calls::Traits;
pub use options::{Functions, Options, UseAfterReturn};
use plan::{Plan, Planner};
pub use report::{Construct, Error, Report};
use runtime::{Runtime, Width};
use target::Target;

use super::{Outcome, Pass, PassError};
use crate::ir::{
    AddressSpace, Align, AttrKind, AttrPlace, DataLayout, FlagBehavior, GlobalData, MemoryEffects, MemoryLocation,
    ModRef, Size, limits,
};
use crate::{Function, Module};

/// The module flag that says that the pass has run.
const INSTRUMENTED: &str = "nosanitize_address";

/// Instruments a valid module. After an error it is as it was, and a second run changes nothing.
#[doc(alias = "AddressSanitizerPass")]
pub fn instrument(module: &mut Module, options: &Options) -> Result<Report, Error> {
    options.check().map_err(Error::Options)?;
    if module.flag(INSTRUMENTED).is_some() {
        return Ok(Report { already_instrumented: true, ..Report::default() });
    }
    if module.triple().is_empty() && !options.llvm_exact {
        return Err(Error::NoTriple);
    }
    module.load_all().map_err(Error::Load)?;
    let defined: Vec<Function> = module.bodies().map(|body| body.id()).collect();
    let is_marked = |&function: &Function| has_attr(module, function, AttrKind::SanitizeAddress);
    if options.functions == Functions::ExpectMarked && !defined.is_empty() && !defined.iter().any(is_marked) {
        return Err(Error::NothingMarked);
    }
    let replaced_layout =
        lacks_layout(module).then(|| DataLayout::for_triple(&module.target())).flatten().map(|usual| {
            let old = module.data_layout().clone();
            module.set_data_layout(usual);
            old
        });
    let work = Work::plan(module, options, defined)
        .inspect_err(|_| replaced_layout.into_iter().for_each(|old| module.set_data_layout(old)))?;
    Ok(work.carry_out(module))
}

/// As a pass, the options run [`instrument`].
impl Pass for Options {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        let report = instrument(module, self)?;
        let mut outcome = Outcome::default();
        if report.already_instrumented {
            outcome.warnings.push(report.to_string());
        } else if self.report {
            outcome.notes.push(report.to_string());
        }
        Ok(outcome)
    }
}

/// What holds for the whole module.
struct Context<'a> {
    options: &'a Options,
    target: Target,
    /// Whether another library may replace what is not `dso_local`.
    semantic_interposition: bool,
    /// By [`Function::index`].
    callees: Vec<Traits>,
    /// If slots that no bug can reach are left out of frames.
    params: Option<plan::Params>,
}

impl<'a> Context<'a> {
    fn new(module: &Module, options: &'a Options) -> Result<Self, Error> {
        let semantic_interposition = module.int_flag("SemanticInterposition").is_some_and(|value| value != 0);
        Ok(Self {
            options,
            target: Target::new(module, options)?,
            semantic_interposition,
            callees: Traits::of_callees(module),
            params: None,
        })
    }

    /// Whether a definition that behaves differently may take this one's place.
    fn is_interposable(&self, global: &GlobalData) -> bool {
        global.linkage.is_interposable() || (self.semantic_interposition && !global.is_dso_local())
    }

    /// Whether accesses to an address space are checked, and its variables padded.
    #[inline]
    fn checks_space(&self, space: AddressSpace) -> bool {
        match &self.options.address_spaces[..] {
            [] => self.target.has_shadow(space),
            listed => listed.contains(&space),
        }
    }

    /// What kind of check an access needs. Without an alignment, it is taken to be aligned.
    #[inline]
    fn width(&self, size: Size, align: Option<Align>) -> Width {
        match size.fixed() {
            Some(bytes @ (1 | 2 | 4 | 8 | 16))
                if align.is_none_or(|it| it >= self.target.granule || it.bytes() >= bytes) =>
            {
                Width::Regular(bytes.ilog2() as u8)
            }
            _ => Width::Odd,
        }
    }

    /// Whether an access of two to this power of bytes can be valid although its shadow is not zero.
    #[inline]
    fn has_slow_path(&self, log2: u8) -> bool {
        log2 < self.target.granule.log2() || self.options.always_slow_path
    }
}

/// All that is to be done to a module.
struct Work<'a> {
    context: Context<'a>,
    /// In module order.
    functions: Vec<Function>,
    /// Each is taken out for its rewrite, and so freed while it is in the cache.
    plans: Vec<Mutex<Plan>>,
    globals: Vec<globals::Padded>,
}

impl<'a> Work<'a> {
    fn plan(module: &mut Module, options: &'a Options, functions: Vec<Function>) -> Result<Self, Error> {
        let mut context = Context::new(module, options)?;
        // The runtime tells pointers into different variables apart by their redzones.
        let compares_pointers = options.pointer_comparisons || options.pointer_differences;
        if options.proves_stack_safety() && options.skip_promotable && !compares_pointers {
            context.params = Some(plan::Params::of(&context, module, &functions));
        }
        globals::check_lists(module)?;
        let plans = module.map_bodies(Planner::default, |planner, body| {
            let name = || String::from_utf8_lossy(body.global_name(body.id())).into_owned();
            let plan = planner.plan(&context, body);
            plan.map(Mutex::new).map_err(|construct| Error::Unsupported { global: name(), construct })
        });
        let plans = plans.into_iter().collect::<Result<_, _>>()?;
        let globals = globals::select(&context, module)?;
        if !has_room([module.global_bound(), module.type_bound()], globals.len(), functions.len()) {
            return Err(Error::ModuleFull);
        }
        Ok(Self { globals, context, functions, plans })
    }

    fn carry_out(self, module: &mut Module) -> Report {
        let Self { context, functions, mut plans, globals } = self;
        let mut report = Report { globals: globals.len(), ..Report::default() };
        let (mut runtime, mut plan_of) = (Runtime::new(), vec![0; module.global_bound()]);
        for (position, (&function, plan)) in functions.iter().zip(&mut plans).enumerate() {
            if context.options.functions == Functions::All {
                module.add_function_attr(function, AttrPlace::Function, AttrKind::SanitizeAddress);
            }
            plan_of[function.index()] = position;
            let plan = plan.get_mut().expect("it has never been locked");
            rewrite::prepare(&context, module, &mut runtime, plan);
            *if plan.sanitized { &mut report.functions_checked } else { &mut report.functions_skipped } += 1;
            report.checks_added += plan.checks_added;
            report.checks_saved += plan.checks_saved;
            report.frames += usize::from(plan.stack.as_ref().is_some_and(|stack| stack.frame.is_some()));
        }
        module.for_each_body_with(
            || rewrite::Scratch::new(runtime.clone()),
            |scratch, body| {
                let place = &plans[plan_of[body.view().id().index()]];
                let plan = std::mem::take(&mut *place.lock().expect("it is locked only once"));
                rewrite::apply(&context, &plan, scratch, body);
            },
        );
        drop(plans);
        forget_memory_effects(module);
        globals::instrument(&context, module, &globals);
        module.set_int_flag(FlagBehavior::Override, INSTRUMENTED, 1);
        report
    }
}

/// For some GPUs, the readers make a few entries out of a missing layout. That is as good as none.
fn lacks_layout(module: &Module) -> bool {
    let (layout, arch) = (module.data_layout(), module.target().arch);
    let is_what_readers_make = || {
        let bare = crate::text::parse([b"target triple = \"", module.triple(), b"\""].concat(), "");
        bare.is_ok_and(|bare| bare.data_layout() == layout)
    };
    layout.as_str().is_empty() || (arch.is_amdgpu() && is_what_readers_make())
}

fn has_attr(module: &Module, function: Function, kind: AttrKind) -> bool {
    module.has_attr(module.function_attrs(function, AttrPlace::Function), kind)
}

fn memory_effects(module: &Module, function: Function) -> MemoryEffects {
    let attributes = module.function_attrs(function, AttrPlace::Function);
    module.int_attr(attributes, AttrKind::Memory).map_or(MemoryEffects::UNKNOWN, MemoryEffects::from_bits)
}

/// Checks read shadow memory, here or in another module, so no function only writes or keeps to its arguments.
fn forget_memory_effects(module: &mut Module) {
    let is_too_narrow = |&function: &Function| {
        let effects = memory_effects(module, function);
        let keeps_to_arguments = effects.with(MemoryLocation::Argument, ModRef::None) == MemoryEffects::NONE;
        effects != MemoryEffects::NONE && (keeps_to_arguments || effects.anywhere() == ModRef::Write)
    };
    for function in module.functions().filter(is_too_narrow).collect::<Vec<_>>() {
        let old = module.function(function).attributes;
        module.function_mut(function).attributes = module.without_attr(old, AttrPlace::Function, AttrKind::Memory);
        // Or the optimiser would infer the effects again, for a library function.
        module.add_function_attr(function, AttrPlace::Function, AttrKind::NoBuiltin);
    }
}

/// Whether a module with this many globals and types can take all that the pass may add for its variables and bodies.
fn has_room([globals, types]: [usize; 2], variables: usize, bodies: usize) -> bool {
    /// The runtime's functions, the lists, and their types.
    const FIXED: usize = 1024;
    // A variable gets a name, an alias, an indicator, a descriptor and a binder; a frame gets a description.
    globals + 5 * variables + bodies + FIXED <= limits::ARENA_LEN
        // Each name, description and frame is an array.
        && types + variables + 2 * bodies + FIXED <= limits::TYPES
}

#[cfg(test)]
#[test]
fn variables_count_with_what_describes_them() {
    assert!(has_room([2_000_000, 10], 2_000_000, 0) && !has_room([3_000_000, 10], 3_000_000, 0));
    assert!(!has_room([10, limits::TYPES - 2000], 0, 1000));
}

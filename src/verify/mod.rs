//! LLVM's rules for a module.
//!
//! [`Module::verify`] says whether LLVM 22 would accept a module, and lists every [`Fault`] if not.
//!
//! ```
//! # use irena::{Module, Type, verify::Rule};
//! let mut module = Module::new("demo");
//! let function = module.add_function("unfinished", &[], Type::VOID);
//! module.add_body(function).add_block();
//!
//! let report = module.verify().unwrap_err();
//! let fault = &report.faults()[0];
//! assert_eq!((fault.rule, fault.function), (Rule::Structure, Some(function)));
//! ```

mod attributes;
mod body;
mod calls;
mod checker;
mod constants;
mod convergence;
mod cycles;
mod debug;
mod exceptions;
mod flow;
mod functions;
mod globals;
mod instructions;
mod intrinsics;
mod lookup;
mod memo;
mod metadata;
mod nesting;
mod report;
mod verdict;

use checker::{Checker, Findings};
pub use report::{Fault, Report, Rule, Severity};

use crate::ir::{BodyState, Function, Module, threads};

impl Module {
    /// Checks the module against LLVM's rules. `Ok` means that LLVM would accept it, and holds any warnings.
    ///
    /// Where LLVM would drop the debug information and go on, the fault is a warning. Debug information that LLVM could
    /// not even read is an error here; [`verify_or_strip`](Self::verify_or_strip) removes it.
    #[doc(alias = "verifyModule")]
    pub fn verify(&self) -> Result<Report, Report> {
        verdict::report(self, verdict::of_module(self), None)
    }

    /// Checks one function, with all the constants and metadata that it refers to.
    ///
    /// Faults of debug information are warnings. The few rules that span functions are left to [`verify`](Self::verify).
    /// Each call clears a few bytes for every node and global of the module, so `verify` is quicker for all functions.
    #[doc(alias = "verifyFunction")]
    #[track_caller]
    pub fn verify_function(&self, function: Function) -> Result<Report, Report> {
        self.function(function);
        let mut checker = Checker::new(self);
        checker.function(function);
        checker.unverified_nodes();
        verdict::report(self, checker.found.faults, Some(function))
    }

    /// As [`verify`](Self::verify), for a module that was just read.
    ///
    /// If all that stands in the way is debug information that LLVM could not read back, that is stripped, and the last
    /// warning says so. Otherwise the module is not changed.
    #[doc(alias = "UpgradeDebugInfo")]
    pub fn verify_or_strip(&mut self) -> Result<Report, Report> {
        let faults = verdict::of_module(self);
        if !faults.iter().any(verdict::is_unreadable) || faults.iter().any(|fault| fault.severity == Severity::Error) {
            return verdict::report(self, faults, None);
        }
        let mut report = verdict::described(self, faults, None);
        self.strip_debug_info();
        let message = "the debug information was removed, since LLVM could not read it back";
        report.faults.push(Fault::new(Rule::DebugForm, message.to_owned()));
        Ok(report)
    }
}

/// Applies every rule to the module as it is.
fn check(module: &Module) -> Findings {
    let functions: Vec<_> = module.functions().collect();
    let mut checker = check_in_threads(module, &functions).unwrap_or_else(|| check_functions(module, &functions));
    checker.data_globals();
    checker.named_metadata();
    checker.deoptimize_conventions();
    checker.debug_info_across_functions();
    checker.unverified_nodes();
    checker.found
}

fn check_functions<'m>(module: &'m Module, functions: &[Function]) -> Checker<'m> {
    let mut checker = Checker::new(module);
    functions.iter().for_each(|&function| checker.function(function));
    checker
}

/// `None` if threads would not pay, or if there is a fault: the report must not depend on how the work was divided.
fn check_in_threads<'m>(module: &'m Module, functions: &[Function]) -> Option<Checker<'m>> {
    let size = |&function: &Function| match module.body_state(function) {
        BodyState::Loaded => module.body(function).map_or(0, |body| body.inst_count()),
        _ => 1,
    };
    let count = Some(threads::count_for(functions.iter().map(size).sum())).filter(|&count| count > 1)?;
    let runs = threads::runs(functions.iter().map(size), count);
    let workers = threads::map(runs, |run| check_functions(module, &functions[run]));
    workers.iter().all(|worker| worker.found.faults.is_empty()).then_some(())?;
    workers.into_iter().reduce(|mut first, other| {
        first.absorb(other);
        first
    })
}

//! The pass trait, and passes in a row.

use std::fmt;

use super::PassError;
use crate::Module;

/// What a pass has to say after its work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// What the user should know.
    pub warnings: Vec<String>,
    /// What the user asked to be told.
    pub notes: Vec<String>,
    /// Whether the module is now, on purpose, no longer valid IR.
    pub leaves_invalid_ir: bool,
}

/// A change to a whole module. A closure of the right type is one.
pub trait Pass {
    /// Changes the module, which is valid and fully loaded.
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError>;
}

impl<F: FnMut(&mut Module) -> Result<Outcome, PassError>> Pass for F {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        self(module)
    }
}

/// Passes to run in order. It is itself a [`Pass`].
#[derive(Default)]
pub struct Pipeline {
    pub(super) passes: Vec<(String, Box<dyn Pass + Send>)>,
}

impl Pipeline {
    /// Adds a pass at the end. Its errors and warnings will carry the name.
    pub fn push(&mut self, name: &str, pass: impl Pass + Send + 'static) {
        self.passes.push((name.to_owned(), Box::new(pass)));
    }

    /// Whether it has no passes.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// Loads all bodies, and runs the passes.
    pub fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        self.run_with(module, |_| {})
    }

    /// As [`run`](Self::run), and calls `after` with the name of each pass when it is done.
    pub fn run_with(&mut self, module: &mut Module, mut after: impl FnMut(&str)) -> Result<Outcome, PassError> {
        module.load_all()?;
        let mut all = Outcome::default();
        for (name, pass) in &mut self.passes {
            if all.leaves_invalid_ir {
                return Err(PassError::new("it cannot follow a pass whose output is not valid IR").in_pass(name));
            }
            let outcome = pass.run(module).map_err(|error| error.in_pass(name))?;
            all.warnings.extend(outcome.warnings.iter().map(|warning| format!("{name}: {warning}")));
            all.notes.extend(outcome.notes.iter().map(|note| format!("{name}: {note}")));
            all.leaves_invalid_ir = outcome.leaves_invalid_ir;
            after(name);
        }
        Ok(all)
    }
}

impl Pass for Pipeline {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        Pipeline::run(self, module)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.passes.iter().map(|(name, _)| name)).finish()
    }
}

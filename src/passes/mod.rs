//! Passes over a module. They use the public API only.

mod pipeline;

pub use pipeline::{Outcome, Params, Pass, PassError, Pipeline, PipelineError, Registry};

impl Registry {
    /// The passes of this crate, under the names that `irena opt` knows them by.
    pub fn builtin() -> Self {
        let registry = Self::default();
        registry
    }
}

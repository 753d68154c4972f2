//! Preparing a module for a SPIR-V back end. Together, [`prepare`] and [`replace_aggregates`] are LLVM's
//! `prepare-functions` pass. `docs/spirv.md` lists where they differ from it.

mod aggregates;
mod annotation;
mod helpers;
mod order;
mod prepare;

pub use aggregates::{Retyped, Site, replace_aggregates};
pub use prepare::{Error, Options, prepare};

use super::{Outcome, Params, Pass, PassError, PipelineError};
use crate::Module;

impl Options {
    pub(super) fn from_params(params: &mut Params<'_>) -> Result<Self, PipelineError> {
        Ok(Self {
            expect_assume: params.flag("expect-assume"),
            unknown_prefixes: params.values("allow-unknown").into_iter().map(str::to_owned).collect(),
        })
    }
}

impl Pass for Options {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        prepare(module, self)?;
        Ok(Outcome::default())
    }
}

pub(super) fn aggregates_pass(module: &mut Module) -> Result<Outcome, PassError> {
    replace_aggregates(module);
    Ok(Outcome { leaves_invalid_ir: true, ..Outcome::default() })
}

//! `strip-debug`

use super::{Outcome, Pass, PassError};
use crate::Module;

/// `strip-debug`: [`Module::strip_debug_info`] as a pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct StripDebug;

impl Pass for StripDebug {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        module.strip_debug_info();
        Ok(Outcome::default())
    }
}

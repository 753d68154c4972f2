//! Passes over a module. They use the public API only.

pub mod asan;
mod error;
mod global_dce;
mod internalize;
mod mem2reg;
mod pipeline;
mod registry;
pub mod spirv;
mod strip_debug;

pub use error::PassError;
pub use global_dce::GlobalDce;
pub use internalize::Internalize;
use mem2reg::is_promotable_use;
pub use mem2reg::{Mem2Reg, is_promotable};
pub use pipeline::{Outcome, Pass, Pipeline};
pub use registry::{Params, PipelineError, Registry};
pub use strip_debug::StripDebug;

impl Registry {
    /// The passes of this crate, under the names that `irena opt` knows them by.
    pub fn builtin() -> Self {
        let mut registry = Self::default();
        registry.add("asan", asan::Options::from_params);
        registry.add("globaldce", |_| Ok(GlobalDce));
        registry.add("internalize", Internalize::from_params);
        registry.add("mem2reg", Mem2Reg::from_params);
        registry.add("spirv-aggregates", |_| Ok(spirv::aggregates_pass));
        registry.add("spirv-prepare", spirv::Options::from_params);
        registry.add("strip-debug", |_| Ok(StripDebug));
        registry
    }
}

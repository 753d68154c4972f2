//! The error of a pass or a pipeline.

use std::error::Error;
use std::fmt;

type Cause = Box<dyn Error + Send + Sync>;

/// Why a pass could not handle a module. That pass has changed nothing; in a pipeline, what earlier ones did stays.
///
/// `?` makes one from a message, and from the errors of making, loading, editing and verifying IR.
///
/// ```
/// use irena::passes::{Registry, asan};
///
/// let mut pipeline = Registry::builtin().parse("asan")?;
/// let error = pipeline.run(&mut irena::Module::new("no triple")).unwrap_err();
/// assert_eq!(error.pass(), Some("asan"));
/// assert!(matches!(error.downcast_ref(), Some(asan::Error::NoTriple)));
/// # Ok::<(), irena::passes::PipelineError>(())
/// ```
#[derive(Debug)]
pub struct PassError {
    /// The pass, then the pipelines around it that are passes themselves.
    names: Vec<String>,
    cause: Cause,
}

impl PassError {
    /// Wraps any error or message.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { names: Vec::new(), cause: cause.into() }
    }

    /// The name of the pass that failed, if a [`Pipeline`](super::Pipeline) ran it.
    pub fn pass(&self) -> Option<&str> {
        self.names.first().map(String::as_str)
    }

    /// The error that the pass gave, if it has this type.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }

    pub(super) fn in_pass(mut self, name: &str) -> Self {
        self.names.push(name.to_owned());
        self
    }
}

impl fmt::Display for PassError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names.iter().rev().try_for_each(|name| write!(f, "{name}: "))?;
        self.cause.fmt(f)
    }
}

impl Error for PassError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.source()
    }
}

macro_rules! caused_by {
    ($($cause:ty),* $(,)?) => {
        $(impl From<$cause> for PassError {
            fn from(cause: $cause) -> Self {
                Self::new(cause)
            }
        })*
    };
}

caused_by!(&str, String, Cause, super::asan::Error, super::spirv::Error);
caused_by!(crate::ir::Error, crate::ir::LoadError, crate::ir::NameTaken);
caused_by!(crate::edit::LinkError, crate::edit::StillUsed, crate::verify::Report);

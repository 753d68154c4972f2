//! Passes by name, and pipelines in LLVM's syntax: `a,b<x;y=1>`.

use std::fmt;
use std::str::FromStr;

use super::{Pass, Pipeline};

/// Why text is not a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineError(String);

impl PipelineError {
    /// An error with this message, for a pass that finds its parameters at odds.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}

/// The parameters between a pass's angle brackets. One that the pass never asks for is an error, which lists those
/// that it did ask for.
#[derive(Debug)]
pub struct Params<'a> {
    unread: Vec<&'a str>,
    known: Vec<String>,
}

impl<'a> Params<'a> {
    fn note(&mut self, form: String) {
        if !self.known.contains(&form) {
            self.known.push(form);
        }
    }

    /// `true` for `name`, `false` for `no-name`, and `None` if neither is given. The last one counts.
    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.note(format!("[no-]{name}"));
        let given = self.unread.extract_if(.., |param| *param == name || param.strip_prefix("no-") == Some(name));
        given.last().map(|param| param == name)
    }

    /// What follows each `name=`, in order.
    pub fn values(&mut self, name: &str) -> Vec<&'a str> {
        self.note(format!("{name}=..."));
        let value = |param: &'a str| param.strip_prefix(name)?.strip_prefix('=');
        self.unread.extract_if(.., |param| value(param).is_some()).filter_map(value).collect()
    }

    /// What follows the last `name=`, parsed.
    pub fn value<T: FromStr<Err: fmt::Display>>(&mut self, name: &str) -> Result<Option<T>, PipelineError> {
        let parse =
            |text: &str| text.parse().map_err(|cause| PipelineError(format!("bad value in '{name}={text}': {cause}")));
        self.values(name).pop().map(parse).transpose()
    }
}

type Constructor = Box<dyn Fn(&mut Params<'_>) -> Result<Box<dyn Pass + Send>, PipelineError> + Send + Sync>;

/// Passes by name. The default has none; [`builtin`](Self::builtin) has ours.
///
/// ```
/// use irena::passes::{Outcome, Registry};
///
/// let mut registry = Registry::builtin();
/// registry.add("rename", |params| {
///     let name: String = params.value("to")?.unwrap_or_default();
///     Ok(move |module: &mut irena::Module| {
///         module.set_source_filename(&name);
///         Ok(Outcome::default())
///     })
/// });
/// let mut module = irena::Module::new("demo");
/// registry.parse("rename<to=a.c>")?.run(&mut module)?;
/// assert_eq!(module.source_filename(), b"a.c");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Registry {
    constructors: Vec<(String, Constructor)>,
}

impl Registry {
    /// Adds a pass, in place of any other with the name.
    pub fn add<P: Pass + Send + 'static>(
        &mut self,
        name: &str,
        construct: impl Fn(&mut Params<'_>) -> Result<P, PipelineError> + Send + Sync + 'static,
    ) {
        self.constructors.retain(|(other, _)| other != name);
        self.constructors.push((name.to_owned(), Box::new(move |params| Ok(Box::new(construct(params)?)))));
    }

    /// The names of the passes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.constructors.iter().map(|(name, _)| name.as_str())
    }

    /// Reads a pipeline. As ours all work on modules, `module(...)` and `function(...)` only group.
    pub fn parse(&self, text: &str) -> Result<Pipeline, PipelineError> {
        let mut pipeline = Pipeline::default();
        let (mut rest, mut depth) = (text.trim(), 0_usize);
        while !rest.is_empty() {
            if let Some(inner) = rest.strip_prefix("module(").or(rest.strip_prefix("function(")) {
                (rest, depth) = (inner.trim_start(), depth + 1);
                continue;
            }
            let (name, mut after) = rest.split_at(rest.find(['<', ',', ')']).unwrap_or(rest.len()));
            let mut params = "";
            if let Some(open) = after.strip_prefix('<') {
                (params, after) = open.split_once('>').ok_or_else(|| PipelineError(format!("'{name}<' has no '>'")))?;
            }
            pipeline.passes.push((name.trim().to_owned(), self.construct(name.trim(), params)?));
            while let Some(outer) = after.trim_start().strip_prefix(')').filter(|_| depth > 0) {
                (after, depth) = (outer, depth - 1);
            }
            rest = match after.trim_start() {
                "" => "",
                more => more.strip_prefix(',').ok_or_else(|| PipelineError(format!("expected ',' before '{more}'")))?,
            }
            .trim_start();
        }
        if depth == 0 { Ok(pipeline) } else { Err(PipelineError("a '(' has no ')'".into())) }
    }

    fn construct(&self, name: &str, params: &str) -> Result<Box<dyn Pass + Send>, PipelineError> {
        let Some((_, construct)) = self.constructors.iter().find(|(other, _)| other == name) else {
            let names = self.names().collect::<Vec<_>>().join(", ");
            return Err(PipelineError(format!("unknown pass '{name}'; the passes are: {names}")));
        };
        let unread = params.split(';').map(str::trim).filter(|param| !param.is_empty()).collect();
        let mut params = Params { unread, known: Vec::new() };
        let pass = construct(&mut params).map_err(|cause| PipelineError(format!("{name}: {cause}")))?;
        match (params.unread.first(), params.known.join(", ").as_str()) {
            (None, _) => Ok(pass),
            (Some(param), "") => Err(PipelineError(format!("{name}: unknown parameter '{param}'; it takes none"))),
            (Some(param), known) => {
                Err(PipelineError(format!("{name}: unknown parameter '{param}'; it takes: {known}")))
            }
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

//! Bodies that stay in the input until they are asked for.

use std::fmt;
use std::sync::Arc;

use super::body::BodySize;
use super::{Function, FunctionMut, Module};

/// Whether a function's instructions are at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyState {
    /// It has none.
    Declaration,
    /// It has some, which [`Module::load`] brings in.
    Unloaded,
    /// It has some, or is being given some.
    Loaded,
}

/// Why a body could not be loaded.
#[derive(Debug)]
pub struct LoadError(pub(crate) Box<dyn std::error::Error + Send + Sync>);

impl LoadError {
    /// The reader's own error, which for bitcode is a [`ReadError`](crate::bitcode::ReadError).
    pub fn into_inner(self) -> Box<dyn std::error::Error + Send + Sync> {
        self.0
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for LoadError {}

/// The source of a module's unloaded bodies. Clones of the module share it.
pub(crate) trait BodyLoader: Send + Sync {
    /// Fills in the body of `function`, through [`Module::body_mut`].
    fn load(&self, module: &mut Module, function: Function) -> Result<(), LoadError>;

    /// Is called when no unloaded body is left, just before the module lets go of the loader.
    fn finish(&self, module: &mut Module);
}

impl Module {
    /// Whether a function's instructions are at hand.
    #[inline]
    #[track_caller]
    pub fn body_state(&self, function: Function) -> BodyState {
        match self.stored_body(function) {
            None => BodyState::Declaration,
            Some(body) if body.loaded => BodyState::Loaded,
            Some(_) => BodyState::Unloaded,
        }
    }

    /// Names the source of unloaded bodies.
    pub(crate) fn set_loader(&mut self, loader: Arc<dyn BodyLoader>) {
        self.loader = Some(loader);
    }

    /// Gives a declaration a body that the loader will fill in.
    #[track_caller]
    pub(crate) fn add_unloaded_body(&mut self, function: Function) {
        self.add_body_with_room(function, BodySize::default()).body.loaded = false;
        self.settled_bodies = self.settled_bodies.min(function.index());
    }

    /// A body that counts as loaded from now on, for a reader to fill it.
    pub(crate) fn begin_loading(&mut self, function: Function) -> FunctionMut<'_> {
        let opened = self.body_mut_in_any_state(function);
        opened.body.loaded = true;
        opened
    }

    /// Brings in a function's body if it is unloaded. After an error it is still unloaded.
    #[doc(alias = "materialize")]
    #[track_caller]
    pub fn load(&mut self, function: Function) -> Result<(), LoadError> {
        if self.body_state(function) != BodyState::Unloaded {
            return Ok(());
        }
        let loader = self.loader.clone().expect("a module with an unloaded body has a loader");
        let unloaded = Box::new(self.body_mut_in_any_state(function).body.clone());
        self.begin_loading(function);
        loader.load(self, function).inspect_err(|_| self.put_body(function, unloaded))?;
        if let Some(after_load) = self.after_load {
            after_load(self, function);
        }
        self.release_idle_loader();
        Ok(())
    }

    fn release_idle_loader(&mut self) {
        let later = self.bodies.iter().skip(self.settled_bodies);
        self.settled_bodies += later.take_while(|body| body.as_ref().is_none_or(|body| body.loaded)).count();
        if let Some(loader) = self.loader.take_if(|_| self.settled_bodies >= self.bodies.len()) {
            loader.finish(self);
        }
    }

    /// Brings in every unloaded body, and lets go of the loader.
    #[doc(alias = "materializeAll")]
    pub fn load_all(&mut self) -> Result<(), LoadError> {
        if self.loader.is_some() {
            for function in self.functions().collect::<Vec<_>>() {
                if self.contains_global(function) {
                    self.load(function)?;
                }
            }
            self.release_idle_loader();
        }
        Ok(())
    }

    /// The first function whose body is unloaded. Such a module cannot be written or verified.
    pub(crate) fn first_unloaded(&self) -> Option<Function> {
        self.functions().find(|&function| self.body_state(function) == BodyState::Unloaded)
    }
}

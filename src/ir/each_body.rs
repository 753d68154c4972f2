//! Work on every body of a module.

use super::{FunctionMut, Module};

impl Module {
    /// Runs `work` on every body and returns its results in module order. Panics at a body that is unloaded.
    ///
    /// The work sees the [`Tables`](super::Tables) as they were before the call, and may add to them. Whether it also
    /// sees what the work on other bodies adds is unspecified, so it should find shared globals by name and not count
    /// on the numbers of handles. Handles to what it adds are valid only while it runs.
    pub fn for_each_body<R: Send>(&mut self, work: impl Fn(FunctionMut<'_>) -> R + Sync) -> Vec<R> {
        self.for_each_body_with(|| (), |(), body| work(body))
    }

    /// As [`for_each_body`](Self::for_each_body), with scratch that is made once for each run of bodies that share a
    /// thread and tables. The scratch may keep handles to what the work has added.
    pub fn for_each_body_with<S, R: Send>(
        &mut self,
        new_scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, FunctionMut<'_>) -> R + Sync,
    ) -> Vec<R> {
        let defined: Vec<_> = self.bodies().map(|body| body.id()).collect();
        let mut scratch = new_scratch();
        defined.into_iter().map(|function| work(&mut scratch, self.body_mut(function))).collect()
    }
}

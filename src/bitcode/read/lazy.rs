//! Reading function bodies on demand.

use std::sync::{Arc, Mutex, PoisonError};

use super::{File, Numbering, ReadError};
use crate::ir::{BodyLoader, BodyState, Function, LoadError, Module};
use crate::upgrade;

/// Reads all of a module but the bodies of its functions, which [`Module::load`] then brings in one by one.
///
/// The module keeps `input` until its last body is loaded. A fault in a body is found when that is loaded, and the
/// error holds a [`ReadError`]. Globals may be added, renamed and changed meanwhile. [`Module::erase_global`] loads
/// all bodies to look for uses; what [`Module::erase_global_unchecked`] erases must have none in an unloaded one.
#[doc(alias = "getLazyBitcodeModule")]
pub fn read_lazy(input: impl AsRef<[u8]> + Send + Sync + 'static, name: &str) -> Result<Module, ReadError> {
    read_shared(Box::new(input), name)
}

type Input = Box<dyn AsRef<[u8]> + Send + Sync>;

fn read_shared(input: Input, name: &str) -> Result<Module, ReadError> {
    let bytes = (*input).as_ref();
    let file = File::open(bytes, name)?;
    let (mut module, mut ids) = (Module::new(name), Numbering::default());
    let defined = file.read(bytes, &mut module, &mut ids, |reader| reader.read_module(&file, bytes))?;
    for &function in &defined {
        if module.body_state(function) == BodyState::Declaration {
            module.add_unloaded_body(function);
        }
    }
    let loader = Loader { upgrade: upgrade::Lazy::begin(&mut module), input, file, ids: Mutex::new(ids) };
    if defined.is_empty() {
        loader.finish(&mut module);
    } else {
        module.set_loader(Arc::new(loader));
    }
    Ok(module)
}

struct Loader {
    input: Input,
    file: File,
    /// Clones of the module share it. A body leaves no trace in it, whether it is read or not.
    ids: Mutex<Numbering>,
    upgrade: upgrade::Lazy,
}

impl BodyLoader for Loader {
    fn load(&self, module: &mut Module, function: Function) -> Result<(), LoadError> {
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        let read = self.file.read((*self.input).as_ref(), module, &mut ids, |reader| reader.read_body(function));
        read.map_err(|cause| LoadError(cause.into()))?;
        drop(ids);
        self.upgrade.body(module, function);
        Ok(())
    }

    /// Equal nodes are merged only now, as the numbering would go on naming those that lose.
    fn finish(&self, module: &mut Module) {
        module.merge_equal_nodes();
        self.upgrade.finish(module);
    }
}

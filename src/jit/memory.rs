//! The memory that code and variables live in, and when it is freed.

use std::alloc::Layout;
use std::ptr::NonNull;

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{Module, ModuleReloc, default_libcall_names};
use slotmap::SlotMap;

use super::{Error, host};

/// Writable memory that starts as zeros and never moves.
pub(super) struct Data {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its allocation, as a `Box` does.
unsafe impl Send for Data {}

impl Data {
    /// `None` if there is not that much memory.
    pub(super) fn new(size: u64, align: u64) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1) as usize, align as usize).ok()?;
        // SAFETY: the size is not zero.
        Some(Self { start: NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?, layout })
    }

    pub(super) fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// A function's machine code, not yet loaded. Its relocations name the others that it is loaded with, by position.
pub(super) struct MachineCode {
    pub bytes: Vec<u8>,
    pub align: u64,
    pub relocations: Vec<ModuleReloc>,
}

/// Functions in executable memory, near enough to each other for direct calls.
pub(super) struct Code(Option<JITModule>);

impl Code {
    /// Returns the address of each function too.
    pub(super) fn load(isa: &OwnedTargetIsa, functions: &[MachineCode]) -> Result<(Self, Vec<u64>), Error> {
        if functions.is_empty() {
            return Ok((Self(None), Vec::new()));
        }
        fn failed(cause: impl std::fmt::Display) -> Error {
            Error::Host(format!("cannot get executable memory: {cause}"))
        }
        let mut builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
        if functions.len() > 1 {
            let size: usize = functions.iter().map(|function| function.bytes.len() + function.align as usize).sum();
            // The arena grows by whole pages for a function that does not fit. What it leaves over is only reserved.
            let arena = ArenaMemoryProvider::new_with_size(2 * size + (16 << 10)).map_err(failed)?;
            builder.memory_provider(Box::new(arena));
        }
        builder.symbol_lookup_fn(Box::new(|name| host::symbol(name.as_bytes()).map(|address| address as *const u8)));
        let mut code = Self(None);
        let module = code.0.insert(JITModule::new(builder));
        let mut ids = Vec::with_capacity(functions.len());
        for function in functions {
            let id = module.declare_anonymous_function(&Signature::new(CallConv::SystemV)).map_err(failed)?;
            module.define_function_bytes(id, function.align, &function.bytes, &function.relocations).map_err(failed)?;
            ids.push(id);
        }
        module.finalize_definitions().map_err(failed)?;
        let addresses = ids.iter().map(|&id| module.get_finalized_function(id).expose_provenance() as u64).collect();
        Ok((code, addresses))
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: no other compiled code refers to it, and whoever calls an address has promised that it is live.
            unsafe { module.free_memory() };
        }
    }
}

slotmap::new_key_type! { pub(super) struct RegionKey; }

/// Memory that is freed as one. It refers only to older regions, so counting its users is enough.
struct Region {
    _code: Option<Code>,
    _data: Vec<Data>,
    needs: Vec<RegionKey>,
    users: usize,
}

#[derive(Default)]
pub(super) struct Regions(SlotMap<RegionKey, Region>);

impl Regions {
    /// A region with one user, the caller.
    pub(super) fn add(&mut self, code: Option<Code>, data: Vec<Data>, needs: Vec<RegionKey>) -> RegionKey {
        needs.iter().for_each(|&needed| self.retain(needed));
        self.0.insert(Region { _code: code, _data: data, needs, users: 1 })
    }

    pub(super) fn retain(&mut self, key: RegionKey) {
        self.0[key].users += 1;
    }

    /// Takes a user from each of these, and frees what has none left.
    pub(super) fn release(&mut self, mut keys: Vec<RegionKey>) {
        while let Some(key) = keys.pop() {
            self.0[key].users -= 1;
            if self.0[key].users == 0 {
                keys.extend(self.0.remove(key).into_iter().flat_map(|region| region.needs));
            }
        }
    }
}

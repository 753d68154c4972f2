//! The memory that code and variables live in, and when it is freed.

use std::alloc::Layout;
use std::io;
use std::ops::Range;
use std::ptr::NonNull;

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Module, ModuleReloc, ModuleResult, default_libcall_names};
use slotmap::SlotMap;

use super::pages::{PageSource, Pages};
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

/// Puts functions in executable memory, near enough to each other for direct calls. Returns the address of each too.
pub(super) fn load(
    isa: &OwnedTargetIsa,
    source: &mut PageSource,
    functions: &[MachineCode],
) -> Result<(Pages, Vec<u64>), Error> {
    if functions.is_empty() {
        return Ok(Default::default());
    }
    fn failed(cause: impl std::fmt::Display) -> Error {
        Error::Host(format!("cannot get executable memory: {cause}"))
    }
    let size = functions.iter().map(|function| function.bytes.len() + function.align as usize).sum();
    let pages = source.take(size).map_err(failed)?;
    let mut builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
    builder.memory_provider(Box::new(Room(pages.addresses())));
    builder.symbol_lookup_fn(Box::new(|name| host::symbol(name.as_bytes()).map(|address| address as *const u8)));
    let mut module = JITModule::new(builder);
    let mut ids = Vec::with_capacity(functions.len());
    for function in functions {
        let id = module.declare_anonymous_function(&Signature::new(CallConv::SystemV)).map_err(failed)?;
        module.define_function_bytes(id, function.align, &function.bytes, &function.relocations).map_err(failed)?;
        ids.push(id);
    }
    module.finalize_definitions().map_err(failed)?;
    pages.make_executable().map_err(failed)?;
    Ok((pages, ids.iter().map(|&id| module.get_finalized_function(id).expose_provenance() as u64).collect()))
}

/// What is left of the pages that Cranelift is loading code into. [`load`] protects them, and its caller frees them.
struct Room(Range<usize>);

impl JITMemoryProvider for Room {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.0.start.next_multiple_of(align as usize);
        if start + size > self.0.end {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.0.start = start + size;
        Ok(std::ptr::with_exposed_provenance_mut(start))
    }

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }

    unsafe fn free_memory(&mut self) {}
}

slotmap::new_key_type! { pub(super) struct RegionKey; }

/// Memory that is freed as one. It refers only to older regions, so counting its users is enough.
struct Region {
    _code: Pages,
    _data: Vec<Data>,
    needs: Vec<RegionKey>,
    users: usize,
}

#[derive(Default)]
pub(super) struct Regions(SlotMap<RegionKey, Region>);

impl Regions {
    /// A region with one user, the caller.
    pub(super) fn add(&mut self, code: Pages, data: Vec<Data>, needs: Vec<RegionKey>) -> RegionKey {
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

//! The modules of a JIT, the names that they export, and where their globals are.

use foldhash::fast::FixedState;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::error::{Outcome, Refusal, refuse, show_name};
use super::memory::{Data, RegionKey, Regions};
use super::pages::{PageSource, Pages};
use super::{Error, host};
use crate::ir::{AddressSpace, Arch, DataLayout, Linkage, Os, Triple, TypeKind};
use crate::{Global, Module, Type};

pub(super) type HashMap<K, V> = hashbrown::HashMap<K, V, FixedState>;

slotmap::new_key_type! { pub(super) struct UnitKey; }

/// A global of one of the modules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Symbol {
    pub unit: UnitKey,
    pub global: Global,
}

/// A module, and the state of its globals.
pub(super) struct Unit {
    /// A function loses its body once it is compiled.
    pub module: Module,
    /// By [`Global::index`].
    pub places: Vec<Place>,
    /// Holds all its variables, so that 32-bit distances between them work.
    pub variables: Option<RegionKey>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// A variable has one from the start, a function once it is compiled.
    pub address: u64,
    /// Once it is compiled or initialised, the region that keeps all that it refers to alive.
    pub region: Option<RegionKey>,
}

/// What a reference to a global means.
pub(super) enum Definition {
    Module(Symbol),
    Host(u64),
}

pub(super) struct Program {
    pub units: SlotMap<UnitKey, Unit>,
    pub regions: Regions,
    pub pages: PageSource,
    /// All definitions of each exported name. The first counts.
    exports: HashMap<Box<[u8]>, SmallVec<[Symbol; 1]>>,
    host_symbols: HashMap<Box<[u8]>, u64>,
    process_symbols: bool,
    host_layout: DataLayout,
}

impl Program {
    pub(super) fn new(process_symbols: bool) -> Self {
        let host_layout = DataLayout::for_triple(&Triple::new("x86_64-unknown-linux-gnu")).expect("x86-64 is known");
        let (units, regions, pages, exports, host_symbols) = Default::default();
        Self { units, regions, pages, exports, host_symbols, process_symbols, host_layout }
    }

    pub(super) fn module(&self, unit: UnitKey) -> &Module {
        &self.units[unit].module
    }

    pub(super) fn name(&self, symbol: Symbol) -> String {
        show_name(self.module(symbol.unit).global_name(symbol.global))
    }

    pub(super) fn place(&self, symbol: Symbol) -> Place {
        self.units[symbol.unit].places[symbol.global.index()]
    }

    pub(super) fn define(&mut self, name: &[u8], address: u64) {
        self.host_symbols.insert(name.into(), address);
    }

    pub(super) fn add(&mut self, mut module: Module) -> Result<UnitKey, Error> {
        module.load_all().map_err(|cause| Error::InvalidModule(cause.to_string()))?;
        if module.data_layout().as_str().is_empty() {
            module.set_data_layout(self.host_layout.clone());
        }
        if !module.named_metadata("llvm.dbg.cu").is_empty() {
            module.strip_debug_info();
        }
        module.verify().map_err(|report| Error::InvalidModule(report.to_string()))?;
        let in_module = |refusal: Refusal| refusal.at(format!("module `{}`", module.name().escape_ascii()));
        check_module(&module).map_err(in_module)?;
        if let Some(global) = exports(&module).find(|&global| self.clashes(&module, global)) {
            return Err(Error::DuplicateSymbol(show_name(module.global_name(global))));
        }
        let mut places = vec![Place::default(); module.global_bound()];
        let variables =
            place_variables(&module, &mut places)?.map(|data| self.regions.add(Pages::default(), vec![data], vec![]));
        let unit = self.units.insert(Unit { module, places, variables });
        let module = &self.units[unit].module;
        for global in exports(module) {
            let definitions = self.exports.entry(module.global_name(global).into()).or_default();
            let position = if module.global(global).linkage.is_weak_for_linker() { definitions.len() } else { 0 };
            definitions.insert(position, Symbol { unit, global });
        }
        Ok(unit)
    }

    /// Whether a new definition can neither give way to the present one nor replace it.
    fn clashes(&self, module: &Module, global: Global) -> bool {
        let Some(present) = self.find(module.global_name(global)) else { return false };
        let other = self.module(present.unit);
        let (new, old) = (module.global(global), other.global(present.global));
        match new.linkage {
            Linkage::Common if old.as_variable().is_some() => {
                module.alloc_size(new.value_type).min > other.alloc_size(old.value_type).min
            }
            linkage if linkage.is_weak_for_linker() => false,
            _ => !old.linkage.is_weak_for_linker() || self.place(present).region.is_some(),
        }
    }

    pub(super) fn remove(&mut self, key: UnitKey) {
        let Some(Unit { module, places, variables }) = self.units.remove(key) else { return };
        for name in module.globals().map(|global| module.global_name(global)) {
            let Some(definitions) = self.exports.get_mut(name) else { continue };
            definitions.retain(|symbol| symbol.unit != key);
            if definitions.is_empty() {
                self.exports.remove(name);
            }
        }
        self.regions.release(places.iter().filter_map(|place| place.region).chain(variables).collect());
    }

    fn find(&self, name: &[u8]) -> Option<Symbol> {
        self.exports.get(name).map(|definitions| definitions[0])
    }

    pub(super) fn exported(&self, name: &[u8]) -> Result<Symbol, Error> {
        self.find(name).ok_or_else(|| Error::MissingSymbol { name: show_name(name), needed_by: None })
    }

    /// Looks in the modules, then among the host's definitions, then in the process.
    pub(super) fn resolve(&self, symbol: Symbol) -> Outcome<Definition> {
        let module = self.module(symbol.unit);
        let (data, name) = (module.global(symbol.global), module.global_name(symbol.global));
        if data.thread_local.is_some() {
            return refuse(format_args!("thread-local variables ({})", show_name(name)));
        }
        if data.address_space != AddressSpace::DEFAULT {
            return refuse(format_args!("globals in address space {} ({})", data.address_space, show_name(name)));
        }
        if is_hidden(module, symbol.global)
            && (self.place(symbol).region.is_some() || is_defined(module, symbol.global))
        {
            return Ok(Definition::Module(symbol));
        }
        if let Some(found) = self.find(name) {
            return match self.module(found.unit).global(found.global).thread_local {
                None => Ok(Definition::Module(found)),
                Some(_) => self.resolve(found),
            };
        }
        let in_process = || if self.process_symbols { host::symbol(name) } else { None };
        let absent = (data.linkage == Linkage::ExternWeak).then_some(0);
        let address = self.host_symbols.get(name).copied().or_else(in_process).or(absent);
        address.map(Definition::Host).ok_or_else(|| Refusal::Missing(show_name(name)))
    }
}

fn is_defined(module: &Module, global: Global) -> bool {
    !module.is_declaration(global) && module.global(global).linkage != Linkage::AvailableExternally
}

fn is_hidden(module: &Module, global: Global) -> bool {
    let linkage = module.global(global).linkage;
    linkage.is_local() || linkage == Linkage::Appending || module.global_name(global).is_empty()
}

fn exports(module: &Module) -> impl Iterator<Item = Global> {
    module.globals().filter(|&global| is_defined(module, global) && !is_hidden(module, global))
}

/// Refuses what would matter even if no function referred to it.
fn check_module(module: &Module) -> Outcome {
    let (target, layout) = (module.target(), module.data_layout());
    let is_host = target.arch == Arch::X86_64 && matches!(target.os, Os::Linux | Os::Unknown);
    if !is_host && !module.triple().is_empty() {
        return refuse(format_args!("the foreign triple `{}`", module.triple().escape_ascii()));
    }
    let pointer = layout.pointer(AddressSpace::DEFAULT);
    if layout.is_big_endian() || pointer.bits != 64 || pointer.index_bits != 64 {
        return refuse(format_args!("the foreign data layout `{}`", layout.as_str()));
    }
    if !module.assembly().is_empty() {
        return refuse("module-level assembly");
    }
    for global in module.variables() {
        let section = module.bytes(module.global(global).section);
        let run_by_loader = [".preinit_array", ".init_array", ".fini_array", ".ctors", ".dtors"];
        if run_by_loader.iter().any(|prefix| section.starts_with(prefix.as_bytes())) {
            let name = show_name(module.global_name(global));
            return refuse(format_args!("variables in the section `{}` ({name})", section.escape_ascii()));
        }
    }
    Ok(())
}

/// Gives each defined variable its address, in one allocation.
fn place_variables(module: &Module, places: &mut [Place]) -> Result<Option<Data>, Error> {
    let variables = module.variables().filter(|&global| is_defined(module, global));
    let no_memory = || Error::Host(format!("no memory for the variables of `{}`", module.name().escape_ascii()));
    let (mut end, mut most_aligned) = (0_u64, 1);
    for global in variables.clone() {
        let data = module.global(global);
        let align = data.align.unwrap_or_else(|| module.preferred_align(data.value_type)).bytes();
        let size = checked_size(module, data.value_type).ok_or_else(no_memory)?;
        let start = end.checked_next_multiple_of(align).ok_or_else(no_memory)?;
        places[global.index()].address = start;
        (end, most_aligned) = (start.checked_add(size.max(1)).ok_or_else(no_memory)?, align.max(most_aligned));
    }
    if end == 0 {
        return Ok(None);
    }
    let data = Data::new(end, most_aligned).ok_or_else(no_memory)?;
    variables.for_each(|global| places[global.index()].address += data.address());
    Ok(Some(data))
}

/// The size of a type, unless that has wrapped around along its outer arrays.
fn checked_size(module: &Module, mut ty: Type) -> Option<u64> {
    let mut count = 1_u64;
    while let TypeKind::Array(element, len) = module.type_kind(ty) {
        (ty, count) = (element, count.checked_mul(len)?);
    }
    module.alloc_size(ty).fixed()?.checked_mul(count)
}

//! Who calls each initialiser, and in what order.

use std::collections::BTreeMap;

use super::guard::{Odds, continue_in, enter_if, is_uninitialized};
use super::shell::{self, Role};
use super::{GlobalInit, Language, Variable, runtime};
use crate::build::{Structor, StructorList, UsedList};
use crate::ir::{self, AddressSpace, Align, AttrKind, AttrPlace, CallingConvention, Comdat, Linkage, ObjectFormat, Os};
use crate::{Function, Global, Intrinsic, Module, Type};

pub(super) const DEFAULT_PRIORITY: u16 = u16::MAX;

const KERNEL_ARGUMENT_LISTS: [&str; 5] = [
    "kernel_arg_addr_space",
    "kernel_arg_access_qual",
    "kernel_arg_type",
    "kernel_arg_base_type",
    "kernel_arg_type_qual",
];

/// Things with their positions in the source.
pub(super) type Ranked<T> = Vec<(u64, T)>;

pub(super) fn in_source_order<T>(mut items: Ranked<T>) -> impl Iterator<Item = T> {
    items.sort_by_key(|&(position, _)| position);
    items.into_iter().map(|(_, item)| item)
}

#[derive(Debug, Default)]
pub(super) struct Lists {
    last_position: u64,
    ordered: Ranked<Function>,
    groups: BTreeMap<u16, Ranked<Function>>,
    unordered: Ranked<Structor>,
    reexports: Vec<String>,
    imports: Vec<String>,
    /// What follows the unordered ones in `llvm.global_ctors`.
    constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    used: Vec<Global>,
}

impl Lists {
    pub fn position_of(&mut self, variable: &Variable<'_>) -> u64 {
        let position = variable.position.unwrap_or(self.last_position);
        self.last_position = self.last_position.max(position);
        position
    }
}

impl GlobalInit {
    /// Has the unit first run the initialiser of a C++20 module or partition: `A.B`, or `A.B:P`.
    ///
    /// An implementation unit imports its own interface. Leave out a module that is known to initialise nothing.
    /// Microsoft's ABI has no module initialisers, so there this does nothing.
    pub fn import(&mut self, name: &str) {
        self.lists.imports.push(name.to_owned());
    }

    /// As [`import`](Self::import), for `export import`. These run before the other imports.
    pub fn reexport(&mut self, name: &str) {
        self.lists.reexports.push(name.to_owned());
    }

    pub(super) fn schedule(&mut self, module: &mut Module, variable: &Variable<'_>, function: Function) {
        let (position, data) = (self.lists.position_of(variable), *module.global(variable.global));
        let key = Some(variable.global).filter(|_| self.target.has_comdats && !data.linkage.is_local());
        match (variable.init_seg, variable.priority) {
            (Some(".CRT$XCC"), _) => self.lists.constructors.push(Structor { priority: 200, function, key }),
            (Some(".CRT$XCL"), _) => self.lists.constructors.push(Structor { priority: 400, function, key }),
            (Some(section), _) => {
                self.add_pointer(module, b"__cxx_init_fn_ptr", Linkage::Private, function, section, data.comdat);
            }
            (None, Some(priority)) => self.lists.groups.entry(priority).or_default().push((position, function)),
            (None, None) if variable.is_unordered(module) => {
                self.lists.unordered.push((position, Structor { key, ..function.into() }));
                // The linker must not drop the variable, and with it the entry, for want of uses.
                if self.target.format == ObjectFormat::Elf || self.target.is_microsoft {
                    self.lists.used.extend(key);
                }
                if key.is_some() && self.target.shares_comdats() {
                    module.global_mut(function).comdat = data.comdat;
                }
            }
            (None, None) => self.lists.ordered.push((position, function)),
        }
    }

    /// Adds a pointer to a function in a section that the C runtime walks.
    pub(super) fn add_pointer(
        &mut self,
        module: &mut Module,
        name: &[u8],
        linkage: Linkage,
        function: Function,
        section: &str,
        comdat: Option<Comdat>,
    ) {
        let (pointer, section) = (module.add_global_constant(name, function), module.intern(section));
        let data = module.global_mut(pointer);
        (data.linkage, data.section, data.comdat) = (linkage, section, comdat);
        self.lists.used.push(pointer);
    }

    pub(super) fn collect_initializers(&mut self, module: &mut Module) {
        let (groups, ordered) = (std::mem::take(&mut self.lists.groups), std::mem::take(&mut self.lists.ordered));
        // The imports go first in whatever runs first.
        let mut members = self.declare_imports(module);
        let function = if let Some(name) = self.options.module_interface.clone().filter(|_| !self.target.is_microsoft) {
            members.extend(groups.into_values().chain([ordered]).flat_map(in_source_order));
            self.add_module_initializer(module, &module_symbol(&name), &members)
        } else {
            let has_groups = !groups.is_empty();
            for (priority, group) in groups {
                members.extend(in_source_order(group));
                let function = self.add_collector(module, &format!("_GLOBAL__I_{priority:06}"));
                self.call_in_order(module, function, &std::mem::take(&mut members), None);
                self.lists.constructors.push(Structor { priority: priority.into(), function, key: None });
            }
            members.extend(in_source_order(ordered));
            if members.is_empty() && (!has_groups || self.target.os == Os::Aix) {
                return;
            }
            let name = unit_symbol(module.source_filename());
            let function = self.add_collector(module, &name);
            self.call_in_order(module, function, &members, None);
            function
        };
        self.make_kernel(module, function);
        self.lists.constructors.push(function.into());
    }

    fn declare_imports(&mut self, module: &mut Module) -> Vec<Function> {
        let mut names = std::mem::take(&mut self.lists.reexports);
        names.append(&mut self.lists.imports);
        let mut seen = std::collections::HashSet::new();
        let mut functions = Vec::new();
        for name in &names {
            if !self.target.is_microsoft && seen.insert(name) {
                let function = self.declare_fixed(module, module_symbol(name).as_bytes(), Type::VOID);
                module.function_mut(function).convention = self.options.convention;
                functions.push(function);
            }
        }
        functions
    }

    fn add_module_initializer(&mut self, module: &mut Module, symbol: &str, members: &[Function]) -> Function {
        self.claim(module, symbol.as_bytes());
        let function = self.add_collector(module, symbol);
        let data = module.global_mut(function);
        (data.linkage, data.dso_local) = (Linkage::External, self.target.format == ObjectFormat::Coff);
        let guard = (!members.is_empty()).then(|| add_byte_guard(module, &format!("{symbol}__in_chrg")));
        self.call_in_order(module, function, members, guard);
        function
    }

    pub(super) fn add_collector(&self, module: &mut Module, name: &str) -> Function {
        let function = module.add_function(name, &[], Type::VOID);
        self.dress(module, function, Role::Collector);
        function
    }

    /// Gives a collecting function its body.
    #[doc(alias = "GenerateCXXGlobalInitFunc")]
    pub(super) fn call_in_order(
        &self,
        module: &mut Module,
        function: Function,
        members: &[Function],
        guard: Option<Global>,
    ) {
        let mut b = shell::define(module, function);
        let exit = guard.map(|guard| {
            let byte = b.load(Type::I8, guard);
            let (unset, exit) = (is_uninitialized(&mut b, byte), b.add_named_block("exit"));
            enter_if(&mut b, unset, "init", exit, Some(Odds::PerThread));
            // A member may come back here, through the wrapper of an earlier variable.
            b.store(1_u8, guard);
            if self.options.optimize {
                b.invariant_start(guard, Some(1));
            }
            exit
        });
        let pool = (self.options.language == Language::ObjCxxArc).then(|| {
            let pool = b.intrinsic(Intrinsic::OBJC_AUTORELEASEPOOLPUSH, ());
            b.add_call_attr(pool, AttrPlace::Function, AttrKind::NoUnwind);
            pool
        });
        for &member in members {
            b.call(member, ());
        }
        if let Some(pool) = pool {
            b.intrinsic(Intrinsic::OBJC_AUTORELEASEPOOLPOP, [pool]);
        }
        if let Some(exit) = exit {
            continue_in(&mut b, exit);
        }
        b.ret_void();
        b.finish();
    }

    /// On a device, the host launches the unit's function.
    fn make_kernel(&self, module: &mut Module, function: Function) {
        let mut convention = CallingConvention::SPIR_KERNEL;
        match self.options.language {
            Language::Cxx | Language::ObjCxxArc => return,
            Language::OpenCl => {
                for name in KERNEL_ARGUMENT_LISTS {
                    let (kind, empty) = (module.attachment_kind(name), module.md_tuple(&[]));
                    module.set_global_attachment(function, kind, Some(empty));
                }
            }
            Language::HipDevice => {
                let mark = module.string_attribute("device-init", "");
                module.add_function_attr(function, AttrPlace::Function, mark);
                if !self.target.arch.is_spirv() {
                    convention = CallingConvention::AMDGPU_KERNEL;
                }
            }
        }
        module.function_mut(function).convention = convention;
    }

    pub(super) fn write_lists(&mut self, module: &mut Module) -> Result<(), ir::Error> {
        let Lists { unordered, constructors, destructors, used, .. } = std::mem::take(&mut self.lists);
        let constructors = in_source_order(unordered).chain(constructors).collect();
        self.write_structors(module, StructorList::Constructors, constructors)?;
        self.write_structors(module, StructorList::Destructors, destructors)?;
        if used.is_empty() { Ok(()) } else { module.add_used(UsedList::Linker, used) }
    }

    /// A list links with another only if it has the same entry type and address space, so these are clang's.
    fn write_structors(
        &self,
        module: &mut Module,
        list: StructorList,
        entries: Vec<Structor>,
    ) -> Result<(), ir::Error> {
        let Some(first) = entries.first() else { return Ok(()) };
        let fields = [Type::I32, module.type_of(first.function), self.void_pointer()];
        let entry = module.struct_type(&fields);
        let empty = module.array_type(entry, 0);
        let old = runtime::variable(module, list.keyword(), empty, |data| data.address_space = AddressSpace::DEFAULT);
        let space = module.global(old).address_space;
        module.add_structors(list, entries)?;
        let new = module.find_global(list.keyword()).expect("the list has entries");
        module.global_mut(new).address_space = space;
        Ok(())
    }
}

pub(super) fn add_byte_guard(module: &mut Module, name: &str) -> Global {
    let zero = module.const_zero(Type::I8);
    let guard = module.add_global_variable(name, zero);
    let data = module.global_mut(guard);
    (data.linkage, data.align) = (Linkage::Internal, Some(Align::ONE));
    guard
}

fn unit_symbol(path: &[u8]) -> String {
    let file = path.rsplit(|&byte| std::path::is_separator(byte.into())).next().unwrap_or_default();
    let spell = |&byte: &u8| if byte.is_ascii_alphanumeric() || byte == b'.' { char::from(byte) } else { '_' };
    "_GLOBAL__sub_I_".chars().chain(file.iter().map(spell)).collect()
}

fn module_symbol(name: &str) -> String {
    let mut symbol = "_ZGI".to_owned();
    for (half, dotted) in name.splitn(2, ':').enumerate() {
        for (index, part) in dotted.split('.').enumerate() {
            let mark = if half == 1 && index == 0 { "WP" } else { "W" };
            symbol += &format!("{mark}{}{part}", part.len());
        }
    }
    symbol
}

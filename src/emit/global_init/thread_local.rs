//! Thread-local variables: the functions that initialise them for each thread, and the way to their addresses.

use super::collect::{Ranked, add_byte_guard, in_source_order};
use super::guard::{continue_in, enter_if};
use super::{GlobalInit, HashMap, Variable, runtime};
use crate::build::Call;
use crate::ir::{
    Arch, AttrKind, AttrList, AttrPlace, AttrSet, CallingConvention, Comdat, ComdatKind, GlobalData, IntPredicate,
    Linkage, Os, Str, Tables, ThreadLocal, Visibility,
};
use crate::{Builder, Function, Global, Module, Type, Value};

/// What has to run before a thread uses a variable that this unit defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Start {
    Nothing,
    /// `__tls_init`
    Ordered,
    Own(Function),
}

#[derive(Debug)]
struct Wrapper {
    variable: Global,
    function: Function,
    /// The `_ZTH` name.
    initializer_name: Vec<u8>,
    is_constinit: bool,
}

#[derive(Debug, Default)]
pub(super) struct ThreadLocals {
    starts: HashMap<Global, Start>,
    ordered: Ranked<Function>,
    /// With Microsoft's ABI, the initialisers of variables in comdats.
    shared: Vec<(Function, Comdat)>,
    wrappers: Vec<Wrapper>,
    wrapper_of: HashMap<Global, Function>,
}

impl GlobalInit {
    /// The address of a thread-local variable, defined here or elsewhere, once this thread has initialised it.
    ///
    /// With Microsoft's ABI this adds blocks, so the builder must be at the end of one.
    /// A function's own static needs only [`Builder::thread_local_address`]. Panics if the global is not thread-local.
    #[doc(alias = "EmitThreadLocalVarDeclLValue")]
    #[track_caller]
    pub fn thread_local_address<'a>(&mut self, b: &mut Builder<'_>, variable: impl Into<Variable<'a>>) -> Value {
        let variable = variable.into();
        let is_ready = match self.thread_locals.starts.get(&variable.global) {
            Some(&start) => start == Start::Nothing,
            None => variable.is_constinit && self.destructor_of(&variable).is_none(),
        };
        if is_ready || b.global(variable.global).thread_local.is_none() {
            return b.thread_local_address(variable.global);
        }
        if self.target.is_microsoft {
            self.initialize_on_demand(b);
            return b.thread_local_address(variable.global);
        }
        let wrapper = self.wrapper(b, &variable);
        b.call(Call::direct(wrapper).convention(self.wrapper_convention()), ())
    }

    /// For threads that began before the DLL was loaded.
    fn initialize_on_demand(&mut self, b: &mut Builder<'_>) {
        let guard = runtime::variable(b, "__tls_guard", Type::I8, |data| {
            (data.thread_local, data.dso_local) = (Some(ThreadLocal::GeneralDynamic), true);
        });
        let byte = b.load(Type::I8, guard);
        let (unset, end) = (b.icmp(IntPredicate::Eq, byte, 0), b.add_named_block("dyntls.continue"));
        enter_if(b, unset, "dyntls.dyn_init", end, None);
        let ty = b.function_type(&[], Type::VOID);
        let call = self.runtime_call(b, "__dyn_tls_on_demand_init", ty, true);
        b.call(call, ());
        continue_in(b, end);
    }

    fn wrapper_convention(&self) -> CallingConvention {
        if self.target.os.is_darwin() { CallingConvention::CXX_FAST_TLS } else { self.options.convention }
    }

    fn wrapper(&mut self, tables: &mut Tables, variable: &Variable<'_>) -> Function {
        if let Some(&function) = self.thread_locals.wrapper_of.get(&variable.global) {
            return function;
        }
        let (name, result) = (variable.itanium_helper(tables, "_ZTW"), tables.type_of(variable.global));
        let function = if variable.symbol(tables).is_empty() {
            tables.add_function(name, &[], result)
        } else {
            self.declare_fixed(tables, &name, result)
        };
        self.thread_locals.wrapper_of.insert(variable.global, function);
        self.thread_locals.wrappers.push(Wrapper {
            variable: variable.global,
            function,
            initializer_name: variable.itanium_helper(tables, "_ZTH"),
            is_constinit: variable.is_constinit,
        });
        function
    }

    pub(super) fn schedule_per_thread(&mut self, module: &mut Module, variable: &Variable<'_>, function: Function) {
        let (position, comdat) = (self.lists.position_of(variable), module.global(variable.global).comdat);
        let mut start = Start::Ordered;
        if let Some(comdat) = comdat.filter(|_| self.target.is_microsoft) {
            self.thread_locals.shared.push((function, comdat));
        } else if variable.is_template_instance && !self.target.is_microsoft {
            module.function_mut(function).convention = self.wrapper_convention();
            start = Start::Own(function);
        } else {
            self.thread_locals.ordered.push((position, function));
        }
        self.thread_locals.starts.insert(variable.global, start);
        self.export(module, variable);
    }

    pub(super) fn note_constant_per_thread(&mut self, module: &mut Module, variable: &Variable<'_>) {
        self.thread_locals.starts.entry(variable.global).or_insert(Start::Nothing);
        self.export(module, variable);
    }

    /// Other units may rely on the wrapper of a variable that only this one defines.
    fn export(&mut self, module: &mut Module, variable: &Variable<'_>) {
        if !self.target.is_microsoft && !module.global(variable.global).linkage.is_discardable() {
            self.wrapper(module, variable);
        }
    }

    pub(super) fn finish_thread_locals(&mut self, module: &mut Module) {
        let ThreadLocals { starts, ordered, shared, wrappers, .. } = std::mem::take(&mut self.thread_locals);
        let members: Vec<_> = in_source_order(ordered).collect();
        let ordered = (!members.is_empty()).then(|| self.add_tls_init(module, &members));
        if self.target.is_microsoft {
            let shared = shared.into_iter().map(|(function, comdat)| (function, Some(comdat)));
            for (function, comdat) in shared.chain(ordered.map(|function| (function, None))) {
                let name = [module.global_name(function), b"$initializer$"].concat();
                self.add_pointer(module, &name, Linkage::Internal, function, ".CRT$XDU", comdat);
            }
            if starts.values().any(|&start| start != Start::Nothing) {
                self.link_tls_callback(module);
            }
        }
        for wrapper in wrappers {
            let start = match starts.get(&wrapper.variable) {
                Some(Start::Ordered) => ordered,
                Some(&Start::Own(function)) => Some(function),
                Some(Start::Nothing) | None => None,
            };
            self.finish_wrapper(module, &wrapper, start);
        }
    }

    fn add_tls_init(&self, module: &mut Module, members: &[Function]) -> Function {
        let function = self.add_collector(module, "__tls_init");
        module.global_mut(function).section = Str::EMPTY;
        if self.target.os.is_darwin() {
            module.function_mut(function).convention = CallingConvention::CXX_FAST_TLS;
            module.add_function_attr(function, AttrPlace::Function, AttrKind::NoUnwind);
        }
        let guard = (!self.target.is_microsoft).then(|| add_byte_guard(module, "__tls_guard"));
        if let Some(guard) = guard {
            module.global_mut(guard).thread_local = Some(ThreadLocal::GeneralDynamic);
        }
        self.call_in_order(module, function, members, guard);
        function
    }

    /// Pulls in the part of the C runtime that walks `.CRT$XDU`.
    fn link_tls_callback(&self, module: &mut Module) {
        let is_x86 = self.target.arch == Arch::X86;
        let option = module.md_string(if is_x86 { "/include:___dyn_tls_init@12" } else { "/include:__dyn_tls_init" });
        let option = module.md_tuple(&[option]);
        module.named_metadata_mut("llvm.linker.options").push(option);
    }

    fn finish_wrapper(&mut self, module: &mut Module, wrapper: &Wrapper, start: Option<Function>) {
        let Wrapper { variable, function, .. } = *wrapper;
        let (is_darwin, is_defined) = (self.target.os.is_darwin(), !module.is_declaration(variable));
        // On Darwin the wrapper is the exported symbol, and only the defining unit has one.
        let has_body = is_defined || !is_darwin;
        module.function_mut(function).attributes = if has_body { self.shells.attributes } else { AttrList::EMPTY };
        module.function_mut(function).convention = self.wrapper_convention();
        module.add_function_attr(function, AttrPlace::Return, AttrKind::NoUndef);
        if is_darwin {
            module.add_function_attr(function, AttrPlace::Function, AttrKind::NoUnwind);
        }
        let model = *module.global(variable);
        let (linkage, visibility) = match model.linkage {
            Linkage::Internal | Linkage::Private => (model.linkage, Visibility::Default),
            _ if !has_body => (Linkage::External, model.visibility),
            Linkage::External | Linkage::Weak if is_darwin => (model.linkage, model.visibility),
            _ if is_defined => (Linkage::WeakOdr, Visibility::Hidden),
            _ => (Linkage::LinkOnceOdr, Visibility::Hidden),
        };
        let data = module.global_mut(function);
        (data.linkage, data.visibility) = (linkage, visibility);
        if linkage.is_weak_for_linker() && self.target.has_comdats {
            module.put_in_own_comdat(function, ComdatKind::Any);
        }
        if !has_body {
            return;
        }
        if is_darwin && model.linkage == Linkage::External && !wrapper.is_constinit {
            let data = module.global_mut(variable);
            (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
        }
        let initializer = self.add_thread_initializer(module, wrapper, start);
        self.define_wrapper(module, wrapper, initializer, is_defined);
    }

    /// Adds the `_ZTH` symbol, and returns it if the wrapper is to call it.
    fn add_thread_initializer(&mut self, module: &mut Module, of: &Wrapper, start: Option<Function>) -> Option<Global> {
        let (name, mut model) = (&of.initializer_name, *module.global(of.variable));
        let (symbol, is_called) = if module.is_declaration(of.variable) {
            model.linkage = Linkage::ExternWeak;
            model.dso_local &= self.target.os != Os::Windows;
            (self.declare_fixed(module, name, Type::VOID).into(), true)
        } else if start.is_none() && self.target.os != Os::Aix {
            return None;
        } else {
            if !model.linkage.is_local() {
                self.claim(module, name);
            }
            match start {
                Some(start) => (module.add_alias(name, start), true),
                None => (add_empty_function(module, name, self.options.attributes), false),
            }
        };
        let GlobalData { linkage, visibility, dso_local, .. } = module.global_mut(symbol);
        (*linkage, *visibility, *dso_local) = (model.linkage, model.visibility, model.dso_local);
        is_called.then_some(symbol)
    }

    fn define_wrapper(&self, module: &mut Module, wrapper: &Wrapper, initializer: Option<Global>, is_defined: bool) {
        let mut b = module.define(wrapper.function);
        if let Some(initializer) = initializer {
            let call = Call::indirect(b.global(initializer).value_type, initializer);
            // The defining unit has no initialiser for a constant, except on AIX.
            let end = (!is_defined && self.target.os != Os::Aix).then(|| {
                let (exists, end) = (b.is_not_null(initializer), b.add_block());
                enter_if(&mut b, exists, "", end, None);
                end
            });
            b.call(call.convention(self.wrapper_convention()), ());
            if let Some(end) = end {
                continue_in(&mut b, end);
            }
        }
        let address = b.thread_local_address(wrapper.variable);
        b.ret(address);
        b.finish();
    }
}

/// AIX's linker does not resolve a missing weak symbol to null, so every variable has an initialiser.
fn add_empty_function(module: &mut Module, name: &[u8], defaults: AttrSet) -> Global {
    let function = module.add_function(name, &[], Type::VOID);
    let for_target: Vec<_> = module.attributes(defaults).filter(|attribute| attribute.kind().is_none()).collect();
    let set = module.attr_set(for_target);
    module.function_mut(function).attributes = module.attr_list(set, AttrSet::EMPTY, &[]);
    let mut b = module.define(function);
    b.ret_void();
    b.finish();
    function.into()
}

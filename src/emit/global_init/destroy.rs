//! Registering destructors, and the functions that stand between them and the runtime.

use std::collections::BTreeMap;

use super::collect::DEFAULT_PRIORITY;
use super::guard::{continue_in, enter_if};
use super::shell::{self, Origin, Role};
use super::variable::Destructor;
use super::{Destructors, GlobalInit, Language, Variable, runtime};
use crate::build::Structor;
use crate::ir::{Arch, AttrKind, AttrPlace, IntPredicate, Linkage, Os, Tables, Visibility};
use crate::{Builder, Function, Global, Module, Type, Value};

/// A call that destroys something. Without an object, the function gets null if it takes anything.
#[derive(Clone, Copy, Debug)]
struct Destruction {
    function: Function,
    object: Option<Global>,
}

/// The body that a declared function is owed. A builder cannot begin a second one, so these wait for the end.
#[derive(Clone, Copy, Debug)]
enum Stub {
    /// Has the type that `__cxa_atexit` calls, and knows its object.
    Helper(Destructor, Global),
    /// Has the type that `atexit` or its kin calls.
    AtExit(Destruction),
    /// On AIX, runs this stub when its library is unloaded, unless `exit` has.
    Finalizer(Function),
}

#[derive(Debug, Default)]
pub(super) struct CleanUps {
    stubs: Vec<(Function, Stub, Origin)>,
    groups: BTreeMap<u16, Vec<Destruction>>,
    plain: Vec<Destruction>,
}

impl Destruction {
    fn call(self, b: &mut Builder<'_>) -> Value {
        let param = b.signature(b.global(self.function).value_type).params.first().copied();
        let argument = param.map(|ty| self.argument(b, ty));
        b.call(self.function, argument.as_slice())
    }

    fn argument(self, b: &mut Builder<'_>, ty: Type) -> Value {
        match self.object {
            Some(object) => b.bit_or_pointer_cast(object, ty),
            None => b.const_zero(ty),
        }
    }
}

impl GlobalInit {
    pub(super) fn destructor_of(&self, variable: &Variable<'_>) -> Option<Destructor> {
        variable.destructor.filter(|_| self.options.destructors != Destructors::Never)
    }

    pub(super) fn register_destructor(&mut self, b: &mut Builder<'_>, variable: &Variable<'_>, how: Destructor) {
        let (origin, per_thread) = (variable.origin(b), b.global(variable.global).thread_local.is_some());
        let (is_microsoft, is_aix) = (self.target.is_microsoft, self.target.os == Os::Aix);
        let takes_object =
            if per_thread { !is_microsoft && !is_aix } else { self.options.destructors == Destructors::CxaAtExit };
        // WebAssembly traps on a call through the wrong type.
        let has_wrong_type = takes_object
            && self.target.arch.is_wasm()
            && !b.signature(b.global(how.function).value_type).result.is_void();
        let mut destruction = Destruction { function: how.function, object: Some(variable.global) };
        if how.elements.is_some() || has_wrong_type {
            let function = b.add_function("__cxx_global_array_dtor", &[self.void_pointer()], Type::VOID);
            self.clean_ups.stubs.push((function, Stub::Helper(how, variable.global), origin));
            destruction = Destruction { function, object: None };
        }
        if takes_object {
            return self.register_with_object(b, destruction, per_thread);
        }
        if !per_thread && self.options.destructors == Destructors::CleanUpList {
            return self.clean_ups.plain.push(destruction);
        }
        let name = match is_microsoft {
            true => variable.microsoft_helper(b, "??__F"),
            false => [b"__dtor_", variable.symbol(b)].concat(),
        };
        let ty = match is_aix && per_thread {
            true => b.variadic_function_type(&[Type::I32], Type::I32),
            false => b.function_type(&[], Type::VOID),
        };
        let stub = b.add_function_of_type(name, ty);
        self.clean_ups.stubs.push((stub, Stub::AtExit(destruction), origin));
        if is_aix && per_thread {
            let ty = b.variadic_function_type(&[Type::I32, Type::PTR], Type::I32);
            let call = self.runtime_call(b, "__pt_atexit_np", ty, false).attributes(runtime::nounwind(b));
            b.call(call, (0, stub));
            return;
        }
        self.call_runtime(b, if per_thread { "__tlregdtor" } else { "atexit" }, &[stub.into()], Type::I32);
        if is_aix {
            self.add_finalizer(b, variable, stub, origin);
        }
    }

    fn register_with_object(&mut self, b: &mut Builder<'_>, mut destruction: Destruction, per_thread: bool) {
        let name = match per_thread {
            true if self.target.os.is_darwin() => "_tlv_atexit",
            true => "__cxa_thread_atexit",
            false => "__cxa_atexit",
        };
        if self.options.language == Language::OpenCl {
            // The runtime takes a private pointer, which nothing else converts to.
            destruction.object = destruction.object.filter(|&object| b.type_of(object) == Type::PTR);
        }
        let object = destruction.argument(b, self.void_pointer());
        let handle = runtime::variable(b, "__dso_handle", Type::I8, |data| data.visibility = Visibility::Hidden);
        self.call_runtime(b, name, &[destruction.function.into(), object, handle.into()], Type::I32);
    }

    fn add_finalizer(&mut self, tables: &mut Tables, variable: &Variable<'_>, stub: Function, origin: Origin) {
        let name = [b"__finalize_", variable.symbol(tables)].concat();
        let function = tables.add_function(name, &[], Type::VOID);
        self.clean_ups.stubs.push((function, Stub::Finalizer(stub), origin));
        let destruction = Destruction { function, object: None };
        if let Some(priority) = variable.priority {
            self.clean_ups.groups.entry(priority).or_default().push(destruction);
        } else if variable.is_template_instance || tables.global(variable.global).linkage == Linkage::LinkOnceOdr {
            self.lists.destructors.push(function.into());
        } else {
            self.clean_ups.plain.push(destruction);
        }
    }

    /// In the order of declaration, so that a callee has its convention before it is called.
    pub(super) fn define_stubs(&mut self, module: &mut Module) {
        for (function, stub, origin) in std::mem::take(&mut self.clean_ups.stubs) {
            let role = if let Stub::Helper(..) = stub { Role::Initializer(origin) } else { Role::Stub(origin) };
            self.dress(module, function, role);
            let signature = module.signature(module.global(function).value_type);
            let (takes_value, returns_int) = (!signature.params.is_empty(), signature.result.is_int());
            for (place, has_value) in [(AttrPlace::Param(0), takes_value), (AttrPlace::Return, returns_int)] {
                if has_value {
                    module.add_function_attr(function, place, AttrKind::NoUndef);
                }
                if returns_int && self.target.arch == Arch::Ppc64 {
                    module.add_function_attr(function, place, AttrKind::SignExt);
                }
            }
            let mut b = shell::define(module, function);
            match stub {
                Stub::Helper(destructor, object) => self.destroy(&mut b, destructor, object),
                Stub::AtExit(destruction) => _ = destruction.call(&mut b),
                Stub::Finalizer(stub) => {
                    let answer = self.call_runtime(&mut b, "unatexit", &[stub.into()], Type::I32);
                    let was_listed = b.named("needs_destruct").icmp(IntPredicate::Eq, answer, 0);
                    let end = b.add_named_block("destruct.end");
                    enter_if(&mut b, was_listed, "destruct.call", end, None);
                    b.call(stub, ());
                    continue_in(&mut b, end);
                }
            }
            _ = if returns_int { b.ret(0) } else { b.ret_void() };
            b.finish();
        }
    }

    fn destroy(&self, b: &mut Builder<'_>, Destructor { function, elements }: Destructor, object: Global) {
        let Some((element, count)) = elements else {
            Destruction { function, object: Some(object) }.call(b);
            return;
        };
        let pointer = b.signature(b.global(function).value_type).params[0];
        let index = b.index_type(self.options.object_space);
        let (count, back) = (b.const_int(index, count as i64), b.const_int(index, -1));
        let start = b.bit_or_pointer_cast(object, pointer);
        let (end, entry) = (b.inbounds_gep(element, start, [count]), b.current_block());
        let (body, done) = (b.add_named_block("arraydestroy.body"), b.add_named_block("arraydestroy.done"));
        continue_in(b, body);
        let past = b.phi(pointer, &[(end, entry)]);
        let current = b.inbounds_gep(element, past, [back]);
        b.add_incoming(past, current, body);
        b.call(function, [current]);
        let is_first = b.icmp(IntPredicate::Eq, current, start);
        b.cond_br(is_first, done, body);
        continue_in(b, done);
    }

    pub(super) fn collect_clean_ups(&mut self, module: &mut Module) {
        let CleanUps { groups, plain, .. } = std::mem::take(&mut self.clean_ups);
        let groups =
            groups.into_iter().map(|(priority, members)| (format!("_GLOBAL__a_{priority:06}"), priority, members));
        let plain = (!plain.is_empty()).then(|| ("_GLOBAL__D_a".to_owned(), DEFAULT_PRIORITY, plain));
        for (name, priority, members) in groups.chain(plain) {
            let function = self.add_collector(module, &name);
            let mut b = shell::define(module, function);
            for member in members.into_iter().rev() {
                member.call(&mut b);
            }
            b.ret_void();
            b.finish();
            self.lists.destructors.push(Structor { priority: priority.into(), function, key: None });
        }
    }
}

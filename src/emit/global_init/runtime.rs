//! Declarations of the C++ runtime. A builder cannot change a global, so they get their attributes at the end.

use smallvec::SmallVec;

use super::{Exceptions, GlobalInit, Language};
use crate::build::Call;
use crate::ir::{AttrKind, AttrList, AttrPlace, GlobalData, ObjectFormat, Tables};
use crate::{Builder, Function, Global, Module, Type, Value};

#[derive(Debug, Default)]
pub(super) struct Runtime {
    /// Those that the front end had not declared, and whether they are `nounwind`.
    declared: Vec<(Function, bool)>,
    pub needs_personality: Vec<Function>,
}

pub(super) fn nounwind(tables: &mut Tables) -> AttrList {
    tables.with_attr(AttrList::EMPTY, AttrPlace::Function, AttrKind::NoUnwind)
}

/// The global with this name. If there is none, a variable is declared as `describe` says.
pub(super) fn variable(tables: &mut Tables, name: &str, ty: Type, describe: impl FnOnce(&mut GlobalData)) -> Global {
    tables.find_global(name).unwrap_or_else(|| {
        let mut data = GlobalData::variable(ty, None);
        data.address_space = tables.data_layout().globals_space();
        describe(&mut data);
        tables.add_global(name, data)
    })
}

impl GlobalInit {
    /// The type of the source language's `void *`.
    pub(super) fn void_pointer(&self) -> Type {
        if self.options.language == Language::OpenCl { Type::PTR } else { Type::pointer(self.options.object_space) }
    }

    /// As in clang, whatever has the name is used, even if the program gave it another type.
    fn runtime_function(&mut self, tables: &mut Tables, name: &str, ty: Type, is_nounwind: bool) -> Global {
        let is_new = tables.find_global(name).is_none();
        match tables.declare_function(name, ty) {
            Ok(function) => {
                self.runtime.declared.extend(is_new.then_some((function, is_nounwind)));
                function.into()
            }
            Err(taken) => taken.by,
        }
    }

    pub(super) fn runtime_call(&mut self, tables: &mut Tables, name: &str, ty: Type, nounwind: bool) -> Call<'static> {
        Call::indirect(ty, self.runtime_function(tables, name, ty, nounwind)).convention(self.options.convention)
    }

    /// Calls a function that takes these arguments and does not throw.
    pub(super) fn call_runtime(&mut self, b: &mut Builder<'_>, name: &str, args: &[Value], result: Type) -> Value {
        self.call_runtime_within(b, None, name, args, result)
    }

    /// As [`call_runtime`](Self::call_runtime), perhaps within a funclet.
    pub(super) fn call_runtime_within(
        &mut self,
        b: &mut Builder<'_>,
        funclet: Option<Value>,
        name: &str,
        args: &[Value],
        result: Type,
    ) -> Value {
        let params: SmallVec<[Type; 3]> = args.iter().map(|&arg| b.type_of(arg)).collect();
        let ty = b.function_type(&params, result);
        let bundle = funclet.as_ref().map(|pad| ("funclet", std::slice::from_ref(pad)));
        let call = self.runtime_call(b, name, ty, true).attributes(nounwind(b));
        b.call(call.bundles(bundle.as_slice()), args)
    }

    pub(super) fn finish_runtime(&mut self, module: &mut Module) {
        if let Exceptions::LandingPads(name) | Exceptions::Funclets(name) = self.options.exceptions.clone() {
            for function in std::mem::take(&mut self.runtime.needs_personality) {
                if module.contains_global(function) && module.function(function).personality.is_none() {
                    let ty = module.variadic_function_type(&[], Type::I32);
                    let personality = self.runtime_function(module, &name, ty, false);
                    module.function_mut(function).personality = Some(personality.into());
                }
            }
        }
        for &(function, is_nounwind) in &self.runtime.declared {
            module.function_mut(function).convention = self.options.convention;
            module.global_mut(function).dso_local = self.target.format == ObjectFormat::Coff;
            if is_nounwind {
                module.add_function_attr(function, AttrPlace::Function, AttrKind::NoUnwind);
            }
        }
    }
}

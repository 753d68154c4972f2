//! Redzones for global variables, and the constructor that tells the runtime of them.

mod demangle;
mod register;
mod select;
mod structors;

pub(super) use select::{Padded, select};
pub(super) use structors::{call, check_lists};

use super::Context;
use crate::ir::{
    Align, CastOp, ConstExpr, Constant, GlobalData, Linkage, ObjectFormat, Op, Sanitizers, Tables, TypeKind,
};
use crate::{Global, Module, Type, Value};

/// Pads the variables, and adds the module's constructor and destructor.
pub(super) fn instrument(context: &Context<'_>, module: &mut Module, padded: &[Padded]) {
    let descriptor = module.struct_type(&[context.target.word; 8]);
    let mut globals = Globals { context, module, descriptor, module_name: None, demangler: Default::default() };
    let registration = context.options.globals.then(|| {
        let described: Vec<_> = padded.iter().map(|padded| globals.pad(padded)).collect();
        let registration = globals.register(&described);
        if context.options.initialization_order {
            globals.guard_initializers();
        }
        registration
    });
    globals.add_structors(&registration.unwrap_or_default());
}

fn new_variable(tables: &Tables, linkage: Linkage, initializer: Value) -> GlobalData {
    let mut data = GlobalData::variable(tables.type_of(initializer), Some(initializer));
    (data.linkage, data.address_space) = (linkage, tables.data_layout().globals_space());
    data
}

/// A padded variable.
struct Described {
    global: Global,
    /// What the runtime is told of it.
    descriptor: Value,
    /// The first field of that.
    address: Value,
}

struct Globals<'a> {
    context: &'a Context<'a>,
    module: &'a mut Module,
    /// The runtime's `__asan_global`.
    descriptor: Type,
    module_name: Option<Value>,
    demangler: demangle::Demangler,
}

impl Globals<'_> {
    /// Pointers have no types, so the variable can change in place and keep its uses.
    fn pad(&mut self, &Padded { global, ty, initializer, size, redzone }: &Padded) -> Described {
        let (options, format) = (self.context.options, self.context.target.format);
        let mut data = *self.module.global(global);
        let variable = data.as_variable_mut().expect("it is a variable");
        let (old, constant, sanitizers) =
            (variable.initializer.replace(initializer), variable.constant, variable.sanitizers);
        if constant && data.linkage == Linkage::Private {
            // Or the linker could merge it with an equal one, and lose the redzone.
            data.linkage = Linkage::Internal;
        }
        if format == ObjectFormat::MachO
            && constant
            && data.section.is_empty()
            && old.is_some_and(|it| self.is_c_string(it))
        {
            data.section = self.module.intern("__TEXT,__asan_cstring,regular");
        }
        (data.value_type, data.align, data.unnamed_addr) = (ty, Some(select::least_redzone(self.context)), None);
        *self.module.global_mut(global) = data;

        let symbol = smallvec::SmallVec::<[u8; 128]>::from_slice(self.module.global_name(global));
        let demangled = self.demangler.demangle(&symbol);
        let name = self
            .module
            .add_global_string("___asan_gen_global", demangled.as_ref().map_or(&symbol[..], String::as_bytes));
        let mut described = global;
        if options.private_aliases && matches!(format, ObjectFormat::Elf | ObjectFormat::MachO | ObjectFormat::Wasm) {
            // The symbol itself may end up bound to a definition without a redzone, in another library.
            described = self.module.add_alias("", global);
            self.module.global_mut(described).linkage = Linkage::Private;
        }
        let indicator = match data.linkage.is_local() {
            true => self.number(u64::MAX),
            false if options.odr_indicators => self.add_odr_indicator(&symbol, &data),
            false => self.number(0),
        };
        let address = self.address(described);
        let fields = [
            address,
            self.number(size),
            self.number(size + redzone),
            self.address(name),
            self.module_name(),
            self.number(sanitizers.contains(Sanitizers::DYNAMIC_INIT).into()),
            self.number(0),
            indicator,
        ];
        Described { global, descriptor: self.module.const_aggregate(self.descriptor, &fields), address }
    }

    fn is_c_string(&self, value: Value) -> bool {
        matches!(self.module.type_kind(self.module.type_of(value)), TypeKind::Array(Type::I8, _))
            && matches!(self.module.constant(value), Some(Constant::Data([text @ .., 0])) if !text.contains(&0))
    }

    /// A byte that the runtime sets on registration. Two definitions of the variable share it.
    fn add_odr_indicator(&mut self, symbol: &[u8], of: &GlobalData) -> Value {
        let zero = self.module.const_int(Type::I8, 0);
        let mut data = new_variable(self.module, of.linkage, zero);
        (data.visibility, data.dll_storage, data.align) = (of.visibility, of.dll_storage, Some(Align::ONE));
        let indicator = self.module.add_global([b"__odr_asan_gen_", symbol].concat(), data);
        self.address(indicator)
    }

    /// The runtime tells modules apart by the address of this string.
    fn module_name(&mut self) -> Value {
        self.module_name.unwrap_or_else(|| {
            let name = self.module.name().to_vec();
            let string = self.module.add_global_string("___asan_gen_module", name);
            self.module.global_mut(string).unnamed_addr = None;
            let address = self.address(string);
            *self.module_name.insert(address)
        })
    }

    fn number(&mut self, number: u64) -> Value {
        self.module.const_int(self.context.target.word, number as i64)
    }

    fn address(&mut self, global: Global) -> Value {
        let op = Op::Cast(CastOp::PtrToInt, self.context.target.word);
        self.module.try_const_expr(ConstExpr::new(op, &[global.into()])).expect("a global is a pointer")
    }
}

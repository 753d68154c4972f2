//! What all wrappers are made of.

use std::ops::Range;

use super::{Container, Error, container};
use crate::build::{Structor, StructorList};
use crate::ir::{AddressSpace, Align, ConstExpr, Flags, GlobalData, Linkage, Op, TypeKind, UnnamedAddr, limits};
use crate::{Builder, Function, Global, Module, Type, Value};

/// Where LLVM's tools look for device images.
pub(super) const IMAGE_SECTION: &str = ".llvm.offloading";
pub(super) const CONTAINER_ALIGN: Align = Align::new(container::ALIGN as u64);
/// The first that is not reserved, so that the program's own constructors can launch kernels.
pub(super) const EARLY_PRIORITY: u32 = 101;
/// Of all images together. It leaves the module's table of strings room for names.
const MOST_BYTES: usize = limits::INPUT_BYTES / 16 * 15;

/// Refuses a module that is not for a host, and images that a module cannot hold.
pub(super) fn check_room(module: &Module, sizes: impl IntoIterator<Item = usize>) -> Result<(), Error> {
    let layout = module.data_layout();
    if [layout.globals_space(), layout.program_space()] != [AddressSpace::DEFAULT; 2] {
        return Err(Error::new("the target is no host: its globals or functions are not in address space 0"));
    }
    let total = sizes.into_iter().fold(0, usize::saturating_add);
    let index_bits = size_type(module).int_width().map_or(64, |bits| bits.min(64));
    let most = (MOST_BYTES as u64).min((1 << (index_bits - 1)) - 1);
    if total as u64 > most {
        return Err(Error::new(format_args!("the images take {total} bytes, and the limit is {most}")));
    }
    Ok(())
}

/// The containers of one of a wrapper's inputs, each with the place of its image.
pub(super) fn containers_in(bytes: &[u8], input: usize) -> Result<Vec<(Container<'_>, Range<usize>)>, Error> {
    Container::locate_all(bytes).map_err(|error| Error { input: Some(input), ..error })
}

/// `size_t`
pub(super) fn size_type(module: &Module) -> Type {
    module.pointer_int_type(AddressSpace::DEFAULT)
}

/// The struct with this name, which is added if need be.
pub(super) fn named_struct(module: &mut Module, name: &str, fields: &[Type]) -> Result<Type, Error> {
    let Some(ty) = module.find_struct(name) else { return Ok(module.named_struct_type(name, fields)) };
    match module.type_kind(ty) {
        TypeKind::Struct(found) if found.opaque => module.set_struct_body(ty, fields),
        TypeKind::Struct(found) if found.fields == fields && !found.packed => {}
        _ => return Err(Error::new(format_args!("the module's type %{name} is not the runtime's"))),
    }
    Ok(ty)
}

/// A function of the runtime. Checking comes apart from declaring, so that a refusal leaves the module as it was.
pub(super) struct Import {
    name: String,
    ty: Type,
}

impl Import {
    pub fn new(module: &mut Module, name: &str, params: &[Type], result: Type) -> Result<Self, Error> {
        let ty = module.function_type(params, result);
        match module.find_global(name).map(|global| module.global(global)) {
            Some(found) if found.value_type != ty || found.as_function().is_none() => {
                Err(Error::new(format_args!("the module's @{name} is not a function of type {}", module.show_type(ty))))
            }
            _ => Ok(Self { name: name.to_owned(), ty }),
        }
    }

    pub fn atexit(module: &mut Module) -> Result<Self, Error> {
        Self::new(module, "atexit", &[Type::PTR], Type::I32)
    }

    pub fn declare(&self, module: &mut Module) -> Function {
        module.declare_function(&self.name, self.ty).expect("the name was checked")
    }
}

pub(super) fn add_startup_function(module: &mut Module, name: &str, params: &[Type]) -> Function {
    let function = module.add_function(name, params, Type::VOID);
    module.global_mut(function).linkage = Linkage::Internal;
    place(module, function.into(), ".text.startup", None);
    function
}

/// Gives a function the body that `fill` makes, and then a return.
pub(super) fn define(module: &mut Module, function: Function, fill: impl FnOnce(&mut Builder<'_>)) {
    let mut b = module.define(function);
    let entry = b.current_block();
    b.set_name(entry, "entry");
    fill(&mut b);
    b.ret_void();
    b.finish();
}

pub(super) fn schedule(
    module: &mut Module,
    list: StructorList,
    priority: u32,
    function: Function,
) -> Result<(), Error> {
    Ok(module.add_structors(list, [Structor { priority, function, key: None }])?)
}

pub(super) fn add_internal_constant(module: &mut Module, name: &str, value: Value) -> Global {
    let global = module.add_global_constant(name, value);
    module.global_mut(global).linkage = Linkage::Internal;
    global
}

/// An internal constant whose address does not matter.
pub(super) fn add_mergeable_constant(module: &mut Module, name: &str, value: Value) -> Global {
    let global = add_internal_constant(module, name, value);
    module.global_mut(global).unnamed_addr = Some(UnnamedAddr::Global);
    global
}

/// A constant that has no value yet.
pub(super) fn add_empty_constant(module: &mut Module, name: &str, ty: Type) -> Global {
    let mut data = GlobalData::variable(ty, None);
    data.as_variable_mut().expect("it is a variable").constant = true;
    module.add_global(name, data)
}

pub(super) fn place(module: &mut Module, global: Global, section: &str, align: Option<Align>) {
    let section = module.intern(section);
    let data = module.global_mut(global);
    (data.section, data.align) = (section, align);
}

/// The addresses of two elements of a global array.
pub(super) fn bounds(module: &mut Module, array: Global, elements: Range<usize>) -> Result<[Value; 2], Error> {
    let (op, size_type) = (Op::Gep(module.global(array).value_type), size_type(module));
    let mut address = |index: usize| {
        let operands = &[array.into(), module.const_int(size_type, 0), module.const_int(size_type, index as i64)];
        module.try_const_expr(ConstExpr { op, flags: Flags::empty(), operands, in_range: None })
    };
    Ok([address(elements.start)?, address(elements.end)?])
}

/// The globals that hold images. They get their bytes last of all: the module keeps those among its strings, and
/// would copy and hash them again whenever later names made that table grow.
#[derive(Default)]
#[must_use]
pub(super) struct Images<'a>(Vec<(Global, &'a [u8])>);

impl<'a> Images<'a> {
    pub fn add(&mut self, module: &mut Module, name: &str, bytes: &'a [u8]) -> Global {
        let ty = module.array_type(Type::I8, bytes.len() as u64);
        let global = add_empty_constant(module, name, ty);
        module.global_mut(global).linkage = Linkage::Internal;
        self.0.push((global, bytes));
        global
    }

    pub fn add_mergeable(&mut self, module: &mut Module, name: &str, bytes: &'a [u8]) -> Global {
        let global = self.add(module, name, bytes);
        module.global_mut(global).unnamed_addr = Some(UnnamedAddr::Global);
        global
    }

    pub fn fill(self, module: &mut Module) {
        for (global, bytes) in self.0 {
            let value = module.const_bytes(bytes);
            module.set_initializer(global, value);
        }
    }
}

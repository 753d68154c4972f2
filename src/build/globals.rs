//! Modules for a target, and their globals.

use crate::ir::{
    Align, AttachmentKind, AttrKind, AttrPlace, Attribute, Comdat, ComdatKind, DataLayout, Error, Function, Global,
    GlobalData, GlobalKind, Linkage, Module, NameTaken, Node, OrPanic, Os, Tables, Triple, Type, UnnamedAddr, Value,
    invalid,
};

impl Module {
    /// An empty module with this triple and its data layout. An error if the architecture is unknown.
    ///
    /// A triple without a vendor, such as `aarch64-linux-android`, gets `unknown` as one.
    pub fn for_target(name: impl AsRef<[u8]>, triple: &str) -> Result<Self, Error> {
        let full = match triple.split_once('-') {
            Some((arch, rest)) if lacks_vendor(triple) => format!("{arch}-unknown-{rest}"),
            _ => triple.to_owned(),
        };
        let layout = DataLayout::for_triple(&Triple::new(&full));
        let layout = layout.ok_or_else(|| invalid!("the triple `{triple}` names no known architecture"))?;
        let mut module = Self::new(name);
        module.set_triple(full);
        module.set_data_layout(layout);
        Ok(module)
    }

    /// Gives a variable its initial value. Panics unless that is a constant of the variable's type.
    #[doc(alias = "setInitializer")]
    #[track_caller]
    pub fn set_initializer(&mut self, variable: Global, value: impl Into<Value>) {
        let value = value.into();
        let (found, expected) = (self.type_of_constant(value).or_panic(), self.global(variable).value_type);
        let show = |ty| self.show_type(ty);
        assert!(found == expected, "the initialiser has type {}, expected {}", show(found), show(expected));
        self.global_mut(variable).as_variable_mut().expect("only a variable has an initialiser").initializer =
            Some(value);
    }

    /// Adds an attribute to a function, its result or one of its parameters.
    #[doc(alias = "addFnAttr", alias = "addParamAttr", alias = "add_attribute")]
    #[track_caller]
    pub fn add_function_attr(&mut self, function: Function, place: AttrPlace, attribute: impl Into<Attribute>) {
        let old = self.function(function).attributes;
        self.function_mut(function).attributes = self.with_attr(old, place, attribute);
    }

    /// Takes the attribute of this kind off a function, its result or one of its parameters.
    #[doc(alias = "removeFnAttr", alias = "removeParamAttr", alias = "remove_enum_attribute")]
    #[track_caller]
    pub fn remove_function_attr(&mut self, function: Function, place: AttrPlace, kind: AttrKind) {
        let old = self.function(function).attributes;
        self.function_mut(function).attributes = self.without_attr(old, place, kind);
    }

    /// Sets or removes a global's metadata of one kind.
    #[doc(alias = "setMetadata")]
    #[track_caller]
    pub fn set_global_attachment(&mut self, global: impl Into<Global>, kind: AttachmentKind, node: Option<Node>) {
        let global = global.into();
        let old = self.global(global).attachments;
        self.global_mut(global).attachments = self.with_attachment(old, kind, node);
    }

    /// Puts a global into the comdat that has its name, which is added with this kind if need be. Panics if the global
    /// has no name.
    #[track_caller]
    pub fn put_in_own_comdat(&mut self, global: impl Into<Global>, kind: ComdatKind) -> Comdat {
        let global = global.into();
        let name = self.global_name(global).to_vec();
        assert!(!name.is_empty(), "a global without a name cannot lead a comdat");
        let comdat = self.declare_comdat(name, kind);
        self.global_mut(global).comdat = Some(comdat);
        comdat
    }
}

/// Whether a system stands where the vendor should.
fn lacks_vendor(triple: &str) -> bool {
    let second = triple.split('-').nth(1).unwrap_or_default();
    let names_system = second == "none" || Triple::new(&format!("--{second}")).os != Os::Unknown;
    names_system && Triple::new(triple).os == Os::Unknown
}

impl Tables {
    /// Adds an external variable with this initial value, in the address space that the layout has for globals. A name
    /// that is taken gets a suffix. [`Module::global_mut`] changes the rest. Panics unless the value is a constant.
    #[doc(alias = "GlobalVariable")]
    #[track_caller]
    pub fn add_global_variable(&mut self, name: impl AsRef<[u8]>, value: impl Into<Value>) -> Global {
        self.add_global(name, self.defined_variable(value.into(), false))
    }

    /// As [`add_global_variable`](Self::add_global_variable), for one that is never written.
    #[track_caller]
    pub fn add_global_constant(&mut self, name: impl AsRef<[u8]>, value: impl Into<Value>) -> Global {
        self.add_global(name, self.defined_variable(value.into(), true))
    }

    /// Adds a private constant that holds the text and a zero, and that the linker may merge with its equals.
    /// The name may be empty.
    #[doc(alias = "CreateGlobalString", alias = "CreateGlobalStringPtr", alias = "build_global_string_ptr")]
    pub fn add_global_string(&mut self, name: impl AsRef<[u8]>, text: impl AsRef<[u8]>) -> Global {
        let value = self.const_string(text);
        let mut data = self.defined_variable(value, true);
        (data.linkage, data.unnamed_addr, data.align) = (Linkage::Private, Some(UnnamedAddr::Global), Some(Align::ONE));
        self.add_global(name, data)
    }

    /// The variable with this name and type, declared if the name is free.
    ///
    /// If something else has the name, the module is unchanged and the error says what.
    #[doc(alias = "getOrInsertGlobal")]
    #[track_caller]
    pub fn declare_global_variable(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Result<Global, NameTaken> {
        match self.find_global(&name) {
            Some(by) if self.global(by).value_type != ty || self.global(by).as_variable().is_none() => {
                Err(NameTaken { by })
            }
            Some(global) => Ok(global),
            None => Ok(self.add_global(name, self.plain_variable(ty, None))),
        }
    }

    /// Adds an external alias of a global.
    #[doc(alias = "GlobalAlias")]
    #[track_caller]
    pub fn add_alias(&mut self, name: impl AsRef<[u8]>, target: impl Into<Global>) -> Global {
        let target = target.into();
        let GlobalData { value_type, address_space, thread_local, .. } = *self.global(target);
        let data = GlobalData::new(value_type, GlobalKind::Alias(target.into()));
        self.add_global(name, GlobalData { address_space, thread_local, ..data })
    }

    /// Adds an external function of this function type, whose address the resolver returns at load time.
    #[doc(alias = "GlobalIFunc")]
    #[track_caller]
    pub fn add_ifunc(&mut self, name: impl AsRef<[u8]>, ty: Type, resolver: Function) -> Global {
        let address_space = self.global(resolver).address_space;
        self.add_global(name, GlobalData { address_space, ..GlobalData::new(ty, GlobalKind::IFunc(resolver.into())) })
    }

    fn plain_variable(&self, ty: Type, value: Option<Value>) -> GlobalData {
        GlobalData { address_space: self.data_layout().globals_space(), ..GlobalData::variable(ty, value) }
    }

    #[track_caller]
    pub(super) fn defined_variable(&self, value: Value, constant: bool) -> GlobalData {
        let mut data = self.plain_variable(self.type_of_constant(value).or_panic(), Some(value));
        data.as_variable_mut().expect("it is a variable").constant = constant;
        data
    }
}

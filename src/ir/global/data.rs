//! What functions, variables, aliases and ifuncs are.

use crate::ir::{
    AddressSpace, Align, Attachments, AttrList, AttrSet, CallingConvention, CodeModel, Comdat, DllStorage, Error,
    Linkage, Str, ThreadLocal, Type, UnnamedAddr, Value, Visibility, ensure,
};

/// All about a global but its name and its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalData {
    /// What only one kind of global has.
    pub kind: GlobalKind,
    /// The type of what is at the address: for a function, its function type.
    pub value_type: Type,
    /// The address space of the address.
    pub address_space: AddressSpace,
    /// Its linkage.
    pub linkage: Linkage,
    /// Its visibility.
    pub visibility: Visibility,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// `thread_local`
    pub thread_local: Option<ThreadLocal>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// `dso_local`, which linkage or visibility may also imply: see [`is_dso_local`](Self::is_dso_local).
    pub dso_local: bool,
    /// The alignment of a function or variable.
    pub align: Option<Align>,
    /// The section of a function or variable; empty for the default.
    pub section: Str,
    /// The partition; empty for the main one.
    pub partition: Str,
    /// The comdat of a function or variable.
    pub comdat: Option<Comdat>,
    /// Its metadata, `!dbg` included.
    pub attachments: Attachments,
}

/// The kinds of global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    /// A function.
    Function(FunctionData),
    /// A variable or constant.
    Variable(VariableData),
    /// Another name for this address.
    Alias(Value),
    /// A function that this resolver chooses at load time.
    IFunc(Value),
}

/// What only a function has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionData {
    /// Its calling convention.
    pub convention: CallingConvention,
    /// The attributes of the function, its result and its parameters.
    pub attributes: AttrList,
    /// The name of its garbage collector; empty for none.
    pub gc: Str,
    /// `prefix` data.
    pub prefix: Option<Value>,
    /// `prologue` data.
    pub prologue: Option<Value>,
    /// Its exception personality.
    pub personality: Option<Value>,
}

/// What only a variable has.
#[doc(alias = "GlobalVariable")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableData {
    /// Its initial value; a declaration has none.
    pub initializer: Option<Value>,
    /// Whether it is `constant` rather than `global`.
    pub constant: bool,
    /// `externally_initialized`
    pub externally_initialized: bool,
    /// `code_model`
    pub code_model: Option<CodeModel>,
    /// What it tells sanitizers.
    pub sanitizers: Sanitizers,
    /// Its attributes.
    pub attributes: AttrSet,
}

keyword_flags! {
    /// What a variable tells sanitizers. The bits are those of bitcode.
    Sanitizers:
    NO_ADDRESS = "no_sanitize_address", 0x1;
    NO_HWADDRESS = "no_sanitize_hwaddress", 0x2;
    MEMTAG = "sanitize_memtag", 0x4;
    DYNAMIC_INIT = "sanitize_address_dyninit", 0x8;
}

impl GlobalData {
    /// An external function of this function type, without attributes.
    #[inline]
    pub fn function(ty: Type) -> Self {
        let function = FunctionData {
            convention: CallingConvention::C,
            attributes: AttrList::EMPTY,
            gc: Str::EMPTY,
            prefix: None,
            prologue: None,
            personality: None,
        };
        Self::new(ty, GlobalKind::Function(function))
    }

    /// An external, writable variable. Without an initialiser it is a declaration.
    pub fn variable(ty: Type, initializer: Option<Value>) -> Self {
        let variable = VariableData {
            initializer,
            constant: false,
            externally_initialized: false,
            code_model: None,
            sanitizers: Sanitizers::empty(),
            attributes: AttrSet::EMPTY,
        };
        Self::new(ty, GlobalKind::Variable(variable))
    }

    /// An external global of any kind, in address space 0.
    #[inline]
    pub fn new(value_type: Type, kind: GlobalKind) -> Self {
        Self {
            kind,
            value_type,
            address_space: AddressSpace::DEFAULT,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            dso_local: false,
            align: None,
            section: Str::EMPTY,
            partition: Str::EMPTY,
            comdat: None,
            attachments: Attachments::EMPTY,
        }
    }

    /// What only a function has, if it is one.
    #[inline]
    pub fn as_function(&self) -> Option<&FunctionData> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// As [`as_function`](Self::as_function), to change it.
    #[inline]
    pub fn as_function_mut(&mut self) -> Option<&mut FunctionData> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    /// What only a variable has, if it is one.
    #[inline]
    pub fn as_variable(&self) -> Option<&VariableData> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// As [`as_variable`](Self::as_variable), to change it.
    #[inline]
    pub fn as_variable_mut(&mut self) -> Option<&mut VariableData> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    /// Whether linkage or visibility make it `dso_local` without the keyword.
    pub(crate) fn implies_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// Whether it is `dso_local`, in so many words or by implication.
    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.implies_dso_local()
    }

    /// Whether it has only those of the common fields that its kind can have.
    pub(crate) fn check_fields(&self) -> Result<(), Error> {
        let is_placed = || self.align.is_some() || !self.section.is_empty() || self.comdat.is_some();
        match self.kind {
            GlobalKind::Variable(_) => {}
            GlobalKind::Function(_) => ensure!(self.thread_local.is_none(), "a function cannot be thread-local"),
            GlobalKind::Alias(_) => ensure!(
                !is_placed() && self.attachments == Attachments::EMPTY,
                "an alias cannot have an alignment, a section, a comdat or metadata"
            ),
            GlobalKind::IFunc(_) => ensure!(!is_placed(), "an ifunc cannot have an alignment, a section or a comdat"),
        }
        Ok(())
    }

    /// The constants that it holds: initialiser, aliasee, resolver, or personality, prefix and prologue.
    pub fn operands(&self) -> impl Iterator<Item = Value> + use<> {
        let mut copy = *self;
        copy.operand_places().map(|place| place.copied()).into_iter().flatten()
    }

    /// As [`operands`](Self::operands), to change them.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operand_places().into_iter().flatten()
    }

    fn operand_places(&mut self) -> [Option<&mut Value>; 3] {
        match &mut self.kind {
            GlobalKind::Function(FunctionData { personality, prefix, prologue, .. }) => {
                [personality.as_mut(), prefix.as_mut(), prologue.as_mut()]
            }
            GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
        }
    }
}

//! The table of globals: adding, naming and finding them.

mod aliases;
mod comdat;
mod data;

use std::fmt;

pub use comdat::{Comdat, ComdatData};
pub use data::{FunctionData, GlobalData, GlobalKind, Sanitizers, VariableData};

use super::fork::Namespace;
use super::storage::{Arena, ArenaKey, Column, HashMap, List, Ref, RefKind, bad_handle};
use super::{AttachmentKind, Intrinsic, Node, Str, Tables, Type, Value};

ref_handle! {
    /// A function, variable, alias or ifunc. As a [`Value`] it is the address.
    #[doc(alias = "GlobalValue")]
    Global: Value; by slot
}

ref_handle! {
    /// A global that is a function.
    Function: Global, Value; by slot
}

impl Function {
    /// The caller knows that the global is a function.
    #[inline(always)]
    pub(crate) fn from_global(global: Global) -> Self {
        Self { raw: global.raw, tag: global.tag }
    }
}

/// The answer of [`Tables::declare_function`] when the name belongs to something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameTaken {
    /// What has the name: a function of another type, or another kind of global.
    pub by: Global,
}

impl fmt::Display for NameTaken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name belongs to a global of another type")
    }
}

impl std::error::Error for NameTaken {}

slotmap::new_key_type! { pub(super) struct GlobalKey; }

impl ArenaKey for GlobalKey {
    const KIND: RefKind = RefKind::Global;
}

#[derive(Clone, Copy)]
pub(crate) struct GlobalSlot {
    pub data: GlobalData,
    pub name: Str,
    /// What the name says, kept so that asking is free.
    pub intrinsic: Option<Intrinsic>,
    /// Mirrors the module's bodies, which the tables do not see.
    pub has_body: bool,
}

#[derive(Clone)]
pub(super) struct GlobalTable {
    pub arena: Arena<GlobalKey, GlobalSlot>,
    /// All kinds in one list. Only the order within a kind shows in output.
    pub order: List,
    /// By `Str::id`.
    by_name: Column<Ref>,
    /// Functions that were lately asked for by name, by `guess_for` that name. A guess is checked, so it may be stale.
    guesses: [Ref; 64],
    last_suffix: u64,
    pub comdats: Vec<ComdatData>,
    comdats_by_name: HashMap<Str, u32>,
}

/// A hash of six bits, from the ends of a name.
#[inline(always)]
fn guess_for(name: &[u8]) -> usize {
    let ends = match (name.first_chunk(), name.last_chunk()) {
        (Some(&first), Some(&last)) => u64::from_le_bytes(first).rotate_left(5) ^ u64::from_be_bytes(last),
        _ => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    ((ends ^ name.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize
}

impl GlobalTable {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            arena: Arena::with_capacity(3),
            order: List::default(),
            by_name: Column::default(),
            guesses: [Ref::NONE; 64],
            last_suffix: 0,
            comdats: Vec::new(),
            comdats_by_name: HashMap::default(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.arena.bytes() + size_of_val(self.by_name.cells()) + size_of_val(&self.comdats[..])
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.arena.shrink();
        self.by_name.shrink_to_fit();
    }
}

impl Tables {
    #[inline(always)]
    #[track_caller]
    pub(super) fn global_slot(&self, global: Global) -> &GlobalSlot {
        match self.globals.arena.get(global.raw) {
            Some(slot) if global.tag == self.tag => slot,
            _ => bad_handle("global", global.tag == self.tag),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn global_slot_mut(&mut self, global: Global) -> &mut GlobalSlot {
        self.holders.note_change(global.raw);
        match self.globals.arena.get_mut(global.raw) {
            Some(slot) if global.tag == self.tag => slot,
            _ => bad_handle("global", global.tag == self.tag),
        }
    }

    /// All about a global but its name and its body.
    #[inline(always)]
    #[track_caller]
    pub fn global(&self, global: impl Into<Global>) -> &GlobalData {
        &self.global_slot(global.into()).data
    }

    /// What only a function has.
    #[inline]
    #[track_caller]
    pub fn function(&self, function: Function) -> &FunctionData {
        self.global(function).as_function().expect("the global is no longer a function")
    }

    /// The function that a value or global is, if it is one.
    #[inline]
    #[track_caller]
    pub fn as_function(&self, value: impl Into<Value>) -> Option<Function> {
        let global = value.into().as_global()?;
        self.global(global).as_function().map(|_| Function::from_global(global))
    }

    /// Whether the global is in this module and has not been erased.
    #[inline]
    pub fn contains_global(&self, global: impl Into<Global>) -> bool {
        let global = global.into();
        global.tag == self.tag && self.globals.arena.get(global.raw).is_some()
    }

    /// A global's name; empty if the text form numbers it.
    #[inline]
    #[track_caller]
    pub fn global_name(&self, global: impl Into<Global>) -> &[u8] {
        self.bytes(self.global_slot(global.into()).name)
    }

    /// A variable's initial value. `None` for a declaration, and for any other kind of global.
    #[doc(alias = "getInitializer")]
    #[track_caller]
    pub fn initializer(&self, variable: Global) -> Option<Value> {
        self.global(variable).as_variable()?.initializer
    }

    /// A global's first metadata of one kind.
    #[doc(alias = "getMetadata")]
    #[inline]
    #[track_caller]
    pub fn global_attachment(&self, global: impl Into<Global>, kind: AttachmentKind) -> Option<Node> {
        self.find_attachment(self.global(global).attachments, kind)
    }

    /// The intrinsic that a function's name makes it, whether or not its type fits.
    #[doc(alias = "getIntrinsicID")]
    #[inline]
    #[track_caller]
    pub fn intrinsic_of(&self, value: impl Into<Value>) -> Option<Intrinsic> {
        let slot = self.global_slot(value.into().as_global()?);
        slot.intrinsic.filter(|_| slot.data.as_function().is_some())
    }

    /// Whether it is a function without a body or a variable without an initialiser. An unloaded body is a body.
    #[inline]
    #[track_caller]
    pub fn is_declaration(&self, global: impl Into<Global>) -> bool {
        let slot = self.global_slot(global.into());
        match &slot.data.kind {
            GlobalKind::Function(_) => !slot.has_body,
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// All globals. Those of one kind come in module order.
    pub fn globals(&self) -> impl Iterator<Item = Global> + Clone {
        self.globals_where(|_| true)
    }

    /// The functions, declared or defined, in module order.
    pub fn functions(&self) -> impl Iterator<Item = Function> + Clone {
        self.globals_where(|kind| matches!(kind, GlobalKind::Function(_))).map(Function::from_global)
    }

    /// The variables, in module order.
    pub fn variables(&self) -> impl Iterator<Item = Global> + Clone {
        self.globals_where(|kind| matches!(kind, GlobalKind::Variable(_)))
    }

    /// The aliases, in module order.
    pub fn aliases(&self) -> impl Iterator<Item = Global> + Clone {
        self.globals_where(|kind| matches!(kind, GlobalKind::Alias(_)))
    }

    /// The ifuncs, in module order.
    pub fn ifuncs(&self) -> impl Iterator<Item = Global> + Clone {
        self.globals_where(|kind| matches!(kind, GlobalKind::IFunc(_)))
    }

    fn globals_where(&self, test: impl Fn(&GlobalKind) -> bool + Clone) -> impl Iterator<Item = Global> + Clone {
        let slots = self.globals.arena.iter(self.globals.order.first);
        slots.filter(move |(_, slot)| test(&slot.data.kind)).map(|(raw, _)| Global { raw, tag: self.tag })
    }

    /// Every [`Global::index`] is below this.
    pub fn global_bound(&self) -> usize {
        self.globals.arena.bound()
    }

    /// The global with this name.
    #[doc(alias = "getNamedValue")]
    #[inline(always)]
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        let found = self.find_str(name.as_ref()).and_then(|name| self.global_named(name));
        self.noting_miss(Namespace::Globals, name.as_ref(), found)
    }

    #[inline(always)]
    pub(crate) fn global_named(&self, name: Str) -> Option<Global> {
        self.globals.by_name.get(name.id as usize).some().map(|raw| Global { raw, tag: self.tag })
    }

    /// The function with this name.
    #[doc(alias = "getFunction")]
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Option<Function> {
        self.as_function(self.find_global(name)?)
    }

    /// Adds a global at the end of the module. As in LLVM, a name that is taken gets a suffix such as `.1`.
    #[inline]
    #[track_caller]
    pub fn add_global(&mut self, name: impl AsRef<[u8]>, data: GlobalData) -> Global {
        let name = self.intern(name);
        self.add_global_named(name, data)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn add_global_named(&mut self, name: Str, data: GlobalData) -> Global {
        let global = self.add_unnamed_global(data);
        self.name_global(global, name);
        global
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn add_unnamed_global(&mut self, data: GlobalData) -> Global {
        self.check_type(data.value_type);
        if data.as_function().is_some() {
            self.signature(data.value_type);
        }
        let slot = GlobalSlot { data, name: Str::EMPTY, intrinsic: None, has_body: false };
        let raw = self.globals.arena.push(&mut self.globals.order, slot);
        self.holders.note_change(raw);
        Global { raw, tag: self.tag }
    }

    /// Adds an external function. It is a declaration until it gets a body. A name that is taken gets a suffix.
    #[doc(alias = "Function::Create")]
    #[inline]
    #[track_caller]
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, params: &[Type], result: Type) -> Function {
        let ty = self.function_type(params, result);
        self.add_function_of_type(name, ty)
    }

    /// As [`add_function`](Self::add_function), from a function type.
    #[inline]
    #[track_caller]
    pub fn add_function_of_type(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Function {
        Function::from_global(self.add_global(name, self.plain_function(ty)))
    }

    #[inline]
    pub(super) fn plain_function(&self, ty: Type) -> GlobalData {
        GlobalData { address_space: self.data_layout.program_space(), ..GlobalData::function(ty) }
    }

    /// The function with this name and function type, declared if the name is free. A hit allocates nothing.
    ///
    /// If something else has the name, the module is unchanged and the error says what.
    ///
    /// ```
    /// # use irena::{Module, Type};
    /// let mut module = Module::new("demo");
    /// let ty = module.function_type(&[Type::PTR], Type::VOID);
    /// let free = module.declare_function("free", ty).unwrap();
    /// assert_eq!(module.declare_function("free", ty), Ok(free));
    /// let other = module.function_type(&[], Type::VOID);
    /// assert_eq!(module.declare_function("free", other).unwrap_err().by, free.into());
    /// ```
    #[doc(alias = "getOrInsertFunction")]
    #[inline(always)]
    #[track_caller]
    pub fn declare_function(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Result<Function, NameTaken> {
        let name = name.as_ref();
        let raw = self.globals.guesses[guess_for(name)];
        match self.globals.arena.get(raw) {
            Some(GlobalSlot { data, name: own, .. })
                if data.value_type == ty && data.as_function().is_some() && self.has_bytes(*own, name) =>
            {
                Ok(Function { raw, tag: self.tag })
            }
            _ => self.declare_function_by_search(name, ty),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn declare_function_by_search(&mut self, name: &[u8], ty: Type) -> Result<Function, NameTaken> {
        self.check_type(ty);
        let function = match self.find_global(name) {
            Some(by) => self.as_function(by).filter(|_| self.global(by).value_type == ty).ok_or(NameTaken { by })?,
            None => self.add_function_of_type(name, ty),
        };
        self.globals.guesses[guess_for(name)] = function.raw;
        Ok(function)
    }

    /// Gives the global the name, or the name with a suffix if that is taken.
    pub(super) fn name_global(&mut self, global: Global, wanted: Str) {
        let old = self.global_slot(global);
        let old_name = old.name;
        if old.intrinsic.is_some() {
            self.intrinsics.clear();
        }
        self.globals.by_name.take(old_name.id as usize);
        let mut name = wanted;
        if self.global_named(name).is_some() {
            let stem = self.bytes(wanted).to_vec();
            // PTX does not allow a dot in a name.
            let separator: &[u8] = if self.triple().starts_with(b"nvptx") { b"" } else { b"." };
            while self.global_named(name).is_some() {
                self.globals.last_suffix += 1;
                name = self.intern_with_suffix(&stem, separator, self.globals.last_suffix);
            }
            self.note_wanted_name(name, wanted);
        }
        self.bind_name(global, name, Intrinsic::from_name(self.bytes(name)));
    }

    #[inline]
    pub(super) fn bind_name(&mut self, global: Global, free_name: Str, intrinsic: Option<Intrinsic>) {
        if !free_name.is_empty() {
            self.globals.by_name.set(free_name.id as usize, global.raw);
        }
        let slot = &mut self.globals.arena[global.raw];
        (slot.name, slot.intrinsic) = (free_name, intrinsic);
    }
}

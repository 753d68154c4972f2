//! The module: its tables, its bodies, and the changes that only their owner may make.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use smallvec::SmallVec;

use super::body::{Body, BodySize};
use super::loading::BodyLoader;
use super::storage::{HashMap, Ref};
use super::{
    Comdat, ComdatKind, DataLayout, Function, FunctionData, FunctionMut, FunctionRef, Global, GlobalData, Node, Str,
    Tables,
};

/// A unit of IR. It owns all that is in it, and dereferences to its [`Tables`].
///
/// A clone shares nothing with the original but keeps its tags: handles taken before the clone work in both.
/// Handles made afterwards must stay with the module that made them, and that is not checked.
#[derive(Clone)]
pub struct Module {
    pub(crate) tables: Tables,
    /// By [`Global::index`].
    pub(super) bodies: Bodies,
    name: SmallVec<[u8; 16]>,
    source_filename: SmallVec<[u8; 16]>,
    assembly: Vec<u8>,
    pub(super) named_metadata: Vec<(Str, Vec<Node>)>,
    named_metadata_positions: HashMap<Str, usize>,
    pub(super) loader: Option<Arc<dyn BodyLoader>>,
    /// None of this many first `bodies` is unloaded.
    pub(super) settled_bodies: usize,
    /// What a change to the whole module still owes each unloaded body.
    pub(crate) after_load: Option<fn(&mut Module, Function) -> bool>,
    /// The room that a new body starts with: that of the last one finished.
    pub(super) body_size: BodySize,
}

type Bodies = SmallVec<[Option<Box<Body>>; 4]>;

#[inline(always)]
fn place_of(bodies: &mut Bodies, function: Function) -> &mut Option<Box<Body>> {
    while bodies.len() <= function.raw.slot() {
        bodies.push(None);
    }
    &mut bodies[function.raw.slot()]
}

impl Module {
    /// An empty module with no target. The name is also its source file name.
    #[inline]
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self::named(name.as_ref())
    }

    /// All that can fail comes first, so that the rest is written in place and not copied there.
    fn named(name: &[u8]) -> Self {
        let (name, source_filename) = (SmallVec::from_slice(name), SmallVec::from_slice(name));
        Self {
            tables: Tables::new(),
            bodies: SmallVec::new(),
            name,
            source_filename,
            assembly: Vec::new(),
            named_metadata: Vec::new(),
            named_metadata_positions: HashMap::default(),
            loader: None,
            settled_bodies: 0,
            after_load: None,
            body_size: BodySize::FIRST,
        }
    }

    /// Its identifier, which is usually the path that it was read from. No file stores it.
    #[doc(alias = "getModuleIdentifier")]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Sets its identifier.
    pub fn set_name(&mut self, name: impl AsRef<[u8]>) {
        self.name = SmallVec::from_slice(name.as_ref());
    }

    /// Its `source_filename`.
    pub fn source_filename(&self) -> &[u8] {
        &self.source_filename
    }

    /// Sets its `source_filename`.
    pub fn set_source_filename(&mut self, name: impl AsRef<[u8]>) {
        self.source_filename = SmallVec::from_slice(name.as_ref());
    }

    /// Sets the target triple, and nothing else.
    pub fn set_triple(&mut self, triple: impl AsRef<[u8]>) {
        self.tables.triple = self.intern(triple);
    }

    /// Sets the data layout. Alignments that instructions already have stay.
    pub fn set_data_layout(&mut self, layout: DataLayout) {
        self.tables.data_layout = layout;
        self.tables.layouts.clear();
    }

    /// Its `module asm`. Every line ends in a newline.
    pub fn assembly(&self) -> &[u8] {
        &self.assembly
    }

    /// Adds lines of `module asm`.
    #[doc(alias = "appendModuleInlineAsm")]
    pub fn append_assembly(&mut self, text: impl AsRef<[u8]>) {
        self.assembly.extend_from_slice(text.as_ref());
        if self.assembly.last().is_some_and(|&last| last != b'\n') {
            self.assembly.push(b'\n');
        }
    }

    /// Removes the `module asm` and returns it.
    pub fn take_assembly(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.assembly)
    }

    /// Each named metadata with its nodes, in module order.
    pub fn all_named_metadata(&self) -> impl ExactSizeIterator<Item = (&[u8], &[Node])> {
        self.named_metadata.iter().map(|(name, nodes)| (self.bytes(*name), &nodes[..]))
    }

    /// The nodes of the named metadata, such as `llvm.module.flags`; none if there is no such name.
    pub fn named_metadata(&self, name: impl AsRef<[u8]>) -> &[Node] {
        let position = self.find_str(name.as_ref()).and_then(|name| self.named_metadata_positions.get(&name));
        position.map_or(&[], |&position| &self.named_metadata[position].1)
    }

    /// The nodes of the named metadata, to change them. The name is added if need be.
    #[doc(alias = "getOrInsertNamedMetadata")]
    pub fn named_metadata_mut(&mut self, name: impl AsRef<[u8]>) -> &mut Vec<Node> {
        let name = self.intern(name);
        let position = *self.named_metadata_positions.entry(name).or_insert_with(|| {
            self.named_metadata.push((name, Vec::new()));
            self.named_metadata.len() - 1
        });
        &mut self.named_metadata[position].1
    }

    /// Removes each named metadata whose name fails the test.
    pub fn retain_named_metadata(&mut self, mut keep: impl FnMut(&[u8]) -> bool) {
        self.named_metadata.retain(|(name, _)| keep(self.tables.bytes(*name)));
        self.named_metadata_positions = self.named_metadata.iter().map(|(name, _)| *name).zip(0..).collect();
    }

    /// A global's properties, to change them. The verifier checks what is put there.
    #[inline]
    #[track_caller]
    pub fn global_mut(&mut self, global: impl Into<Global>) -> &mut GlobalData {
        let global = global.into();
        if self.global_slot(global).intrinsic.is_some() {
            self.tables.intrinsics.clear();
        }
        &mut self.tables.global_slot_mut(global).data
    }

    /// What only a function has, to change it.
    #[track_caller]
    pub fn function_mut(&mut self, function: Function) -> &mut FunctionData {
        self.global_mut(function).as_function_mut().expect("the global is no longer a function")
    }

    /// Renames a global. A name that is taken gets a suffix; an empty one leaves it unnamed.
    #[doc(alias = "setName")]
    #[track_caller]
    pub fn rename_global(&mut self, global: impl Into<Global>, name: impl AsRef<[u8]>) {
        let name = self.intern(name);
        self.tables.name_global(global.into(), name);
    }

    /// Moves a global ahead of another, or to the end.
    #[track_caller]
    pub fn move_global(&mut self, global: impl Into<Global>, before: Option<Global>) {
        let global = global.into();
        self.global_slot(global);
        if let Some(before) = before {
            self.global_slot(before);
        }
        if before != Some(global) {
            let globals = &mut self.tables.globals;
            globals.arena.unlink(&mut globals.order, global.raw);
            globals.arena.link(&mut globals.order, global.raw, before.map_or(Ref::NONE, |before| before.raw));
        }
    }

    /// Erases a global and its body without looking for uses. One that remains is a fault that the verifier reports.
    #[track_caller]
    pub fn erase_global_unchecked(&mut self, global: impl Into<Global>) {
        let global = global.into();
        self.tables.name_global(global, Str::EMPTY);
        self.take_body(global);
        let globals = &mut self.tables.globals;
        globals.arena.unlink(&mut globals.order, global.raw);
        globals.arena.remove(global.raw);
    }

    /// Changes how the linker chooses among comdats of this one's name.
    #[track_caller]
    pub fn set_comdat_kind(&mut self, comdat: Comdat, kind: ComdatKind) {
        self.comdat(comdat);
        self.tables.globals.comdats[comdat.id as usize].kind = kind;
    }

    #[inline]
    #[track_caller]
    pub(super) fn stored_body(&self, function: Function) -> Option<&Body> {
        self.global_slot(function.into());
        self.bodies.get(function.raw.slot())?.as_deref()
    }

    /// A function's instructions, or `None` for a declaration. Panics if they are unloaded.
    #[inline]
    #[track_caller]
    pub fn body(&self, function: Function) -> Option<FunctionRef<'_>> {
        let body = self.stored_body(function)?;
        assert!(body.loaded, "the body of this function is unloaded: call Module::load first");
        Some(FunctionRef::new(&self.tables, body))
    }

    /// The bodies of all defined functions, in module order. Panics at one that is unloaded.
    pub fn bodies(&self) -> impl Iterator<Item = FunctionRef<'_>> + Clone {
        self.functions().filter_map(|function| self.body(function))
    }

    /// A function's instructions, to change them. Panics if it is a declaration or they are unloaded.
    #[inline]
    #[track_caller]
    pub fn body_mut(&mut self, function: Function) -> FunctionMut<'_> {
        assert!(self.body(function).is_some(), "this function is a declaration: call Module::add_body first");
        self.body_mut_in_any_state(function)
    }

    /// For readers, which reserve the blocks that a `blockaddress` names before the body is loaded.
    #[inline]
    pub(crate) fn body_mut_in_any_state(&mut self, function: Function) -> FunctionMut<'_> {
        let body = self.bodies[function.index()].as_deref_mut().expect("the function has a body");
        self.tables.holders.note_change(function.raw);
        FunctionMut::new(&mut self.tables, body, &mut self.body_size)
    }

    /// Gives a declaration a body with no blocks yet. Panics if it has a body.
    #[inline]
    #[track_caller]
    pub fn add_body(&mut self, function: Function) -> FunctionMut<'_> {
        self.add_body_with_room(function, self.body_size)
    }

    #[track_caller]
    pub(crate) fn add_body_with_room(&mut self, function: Function, room: BodySize) -> FunctionMut<'_> {
        let slot = self.tables.global_slot_mut(function.into());
        assert!(!std::mem::replace(&mut slot.has_body, true), "this function already has a body");
        let ty = slot.data.value_type;
        let body = Body::new(function, self.tables.signature(ty), room);
        let body = place_of(&mut self.bodies, function).insert(body);
        FunctionMut::new(&mut self.tables, body, &mut self.body_size)
    }

    /// Takes a function's body away, so that it can get another. Its linkage, personality and metadata stay as they
    /// are: if it is to stay without a body, use [`make_declaration`](Self::make_declaration).
    #[track_caller]
    pub fn remove_body(&mut self, function: Function) {
        self.take_body(function.into());
    }

    #[inline]
    #[track_caller]
    pub(crate) fn take_body(&mut self, global: Global) -> Option<Box<Body>> {
        self.tables.global_slot_mut(global).has_body = false;
        self.bodies.get_mut(global.index())?.take()
    }

    #[inline]
    pub(crate) fn put_body(&mut self, function: Function, mut body: Box<Body>) {
        self.tables.global_slot_mut(function.into()).has_body = true;
        body.function = function;
        *place_of(&mut self.bodies, function) = Some(body);
    }

    /// Gives back the room that the tables hold in reserve.
    ///
    /// In a large module that includes the index of equal nodes, which is rebuilt for each kind that is made again.
    pub fn shrink_to_fit(&mut self) {
        self.tables.shrink_to_fit();
        self.bodies.shrink_to_fit();
    }
}

impl Deref for Module {
    type Target = Tables;

    #[inline(always)]
    fn deref(&self) -> &Tables {
        &self.tables
    }
}

impl DerefMut for Module {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Tables {
        &mut self.tables
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module(\"{}\")", self.name().escape_ascii())
    }
}

const _: () = {
    const fn owned_value<T: Send + Sync + Clone + 'static>() {}
    owned_value::<Module>();
};

//! What all functions of a module share.

use smallvec::SmallVec;

use super::attribute::AttrTable;
use super::constant::ConstantTable;
use super::fork::ForkNotes;
use super::global::GlobalTable;
use super::holders::LazyHolders;
use super::inst::CallTable;
use super::intrinsic::DeclarationCache;
use super::layout::LayoutCache;
use super::metadata::MetadataTable;
use super::storage::{Interner, Item, RefKind, Tag, Tags, bad_handle};
use super::types::TypeTable;
use super::{DataLayout, Error, Type, Value};

/// The part of a module that its functions share: target, types, constants, attributes, metadata and globals.
///
/// [`Module`](super::Module), [`FunctionMut`](super::FunctionMut) and the builder all dereference to it. Its methods
/// add, or complete a struct or a reserved node; changing a global or a node takes the `Module`. That is what lets
/// several bodies be worked on at once, in [`Module::for_each_body`](super::Module::for_each_body).
#[doc(alias = "LLVMContext", alias = "Context")]
#[derive(Clone)]
pub struct Tables {
    pub(crate) tag: Tag,
    pub(super) triple: Str,
    pub(super) data_layout: DataLayout,
    pub(super) layouts: LayoutCache,
    pub(super) strings: Interner<(), u8>,
    /// Whether [`add_loose_name`](Self::add_loose_name) has been used.
    pub(super) has_loose_names: bool,
    pub(super) types: TypeTable,
    pub(super) constants: ConstantTable,
    pub(super) attributes: AttrTable,
    pub(super) calls: CallTable,
    pub(super) sync_scopes: Interner<Str, ()>,
    pub(super) metadata: MetadataTable,
    pub(super) globals: GlobalTable,
    pub(super) holders: LazyHolders,
    pub(super) intrinsics: DeclarationCache,
    /// Only a fork has them.
    pub(super) fork_notes: Option<Box<ForkNotes>>,
}

table_handle! {
    /// Interned bytes: a name, a section, the text of an attribute. They need not be UTF-8.
    Str, fixed = 1
}

impl Str {
    /// No bytes. Where a name is optional, it means none.
    pub const EMPTY: Self = Self::new(0, Tag::UNIVERSAL);

    /// Whether it has no bytes.
    pub const fn is_empty(self) -> bool {
        self.id == 0
    }
}

impl Default for Str {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Tables {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            globals: GlobalTable::new(),
            tag: Tag::fresh(),
            triple: Str::EMPTY,
            data_layout: DataLayout::default(),
            layouts: LayoutCache::default(),
            strings: Interner::default(),
            has_loose_names: false,
            types: TypeTable::default(),
            constants: ConstantTable::default(),
            attributes: AttrTable::default(),
            calls: CallTable::default(),
            sync_scopes: Interner::default(),
            metadata: MetadataTable::default(),
            holders: LazyHolders::default(),
            intrinsics: DeclarationCache::default(),
            fork_notes: None,
        }
    }

    /// The tags for references that are known not to be local.
    #[inline(always)]
    pub(crate) fn tags(&self) -> Tags {
        Tags { module: self.tag, body: self.tag }
    }

    /// The target triple as it was given; empty if there is none.
    pub fn triple(&self) -> &[u8] {
        self.bytes(self.triple)
    }

    /// The data layout.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// The handle for these bytes.
    #[inline]
    pub fn intern(&mut self, bytes: impl AsRef<[u8]>) -> Str {
        match bytes.as_ref() {
            [] => Str::EMPTY,
            bytes => Str::from_entry(self.strings.intern((), bytes), self.tag),
        }
    }

    /// Stores bytes without interning them, so other handles may have the same. Only for a name within a body.
    #[inline(always)]
    pub(crate) fn add_loose_name(&mut self, bytes: &[u8]) -> Str {
        self.has_loose_names = true;
        Str::from_entry(self.strings.add((), bytes), self.tag)
    }

    /// What [`intern`](Self::intern) gives for the bytes of a name that may be loose.
    pub(super) fn intern_name(&mut self, name: Str) -> Str {
        match name.entry(self.tag).filter(|entry| self.strings.unfrozen().contains(entry)) {
            Some(entry) => Str::from_entry(self.strings.make_findable(entry), self.tag),
            None => self.intern(SmallVec::<[u8; 96]>::from_slice(self.bytes(name))),
        }
    }

    /// The handle for these bytes, if they have been interned.
    #[inline(always)]
    pub(crate) fn find_str(&self, bytes: &[u8]) -> Option<Str> {
        match bytes {
            [] => Some(Str::EMPTY),
            bytes => Some(Str::from_entry(self.strings.find((), bytes)?, self.tag)),
        }
    }

    pub(super) fn intern_with_suffix(&mut self, stem: &[u8], separator: &[u8], number: u64) -> Str {
        let mut name = SmallVec::<[u8; 96]>::from_slice(stem);
        name.extend_from_slice(separator);
        name.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        self.intern(name)
    }

    /// The bytes behind a handle.
    #[inline(always)]
    #[track_caller]
    pub fn bytes(&self, string: Str) -> &[u8] {
        string.entry(self.tag).map_or(&[], |entry| self.strings.get(entry).1)
    }

    /// `N` bytes that begin with those of a short string, and its length. Not every short string has them.
    #[inline(always)]
    pub(crate) fn short_bytes<const N: usize>(&self, string: Str) -> Option<(&[u8; N], usize)> {
        self.strings.get_short(string.entry(self.tag)?)
    }

    /// Whether a string of this module is not empty and has these bytes.
    #[inline(always)]
    pub(super) fn has_bytes(&self, string: Str, bytes: &[u8]) -> bool {
        string.id.checked_sub(1).is_some_and(|entry| u8::same_run(self.strings.get(entry).1, bytes))
    }

    /// Every `Str::id` is below this.
    pub(crate) fn str_bound(&self) -> usize {
        self.strings.len() + 1
    }

    /// The type of a constant or global. Panics on the values of a function: ask that.
    #[inline]
    #[track_caller]
    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        let value = value.into();
        match value.raw.kind() {
            RefKind::Immediate => value.immediate_type(),
            RefKind::Constant => self.constant_entry(value).0.ty,
            RefKind::Global => {
                Type::pointer(self.global(super::Global { raw: value.raw, tag: value.tag }).address_space)
            }
            _ if value.tag == self.tag => Type::METADATA,
            _ => bad_handle("value", false),
        }
    }

    /// The type of a value that has to be a constant.
    #[inline]
    #[track_caller]
    pub(crate) fn type_of_constant(&self, value: Value) -> Result<Type, Error> {
        super::ensure!(value.is_constant(), "expected a constant, found a value of a function or metadata");
        Ok(self.type_of(value))
    }

    /// Makes room for this many more strings, of this many bytes in all.
    pub(crate) fn reserve_strings(&mut self, count: usize, bytes: usize) {
        self.strings.reserve(count, bytes);
    }

    /// As [`reserve_strings`](Self::reserve_strings), for a generous guess: only room that is used costs memory.
    pub(crate) fn reserve_strings_at_most(&mut self, count: usize, bytes: usize) {
        self.strings.reserve_unfindable(count, bytes);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.strings.shrink_to_fit();
        self.types.entries.shrink_to_fit();
        self.constants.shrink_to_fit();
        self.attributes.sets.shrink_to_fit();
        self.attributes.lists.shrink_to_fit();
        self.calls.shrink_to_fit();
        self.metadata.shrink_to_fit();
        self.globals.shrink_to_fit();
    }
}

impl std::fmt::Debug for Tables {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tables").finish_non_exhaustive()
    }
}

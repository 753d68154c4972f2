//! The one mapper behind cloning, linking, importing and replacing globals.
//!
//! It carries whatever a body or a global refers to from a source into a target, which may be the same module. Its
//! user says what becomes of globals, and its [`Policy`] what becomes of structs and nodes that have an identity.

mod constants;
mod memo;
mod nodes;
mod types;

pub(super) use memo::Memo;
use smallvec::SmallVec;

use crate::ir::body::Remap;
use crate::ir::storage::{HashMap, Ref, RefKind, Tag};
use crate::ir::{
    Attachment, Attachments, AttrList, AttrSet, Attribute, BundleShape, CallInfo, CallSite, Error, GlobalData,
    GlobalKind, Metadata, Node, NodeKind, Str, SyncScope, Tables,
};
use crate::{Global, Type, Value};

/// The choices that differ between the mapper's users.
pub(super) trait Policy {
    /// Whether source and target are two modules.
    const TRANSLATES: bool;

    /// What becomes of a node that the mapper meets for the first time.
    fn node(&mut self, ends: &mut Ends<'_>, node: Node) -> NodeFate;

    /// Told of a node's copy, which may not have its fields yet.
    fn copied(&mut self, _ends: &mut Ends<'_>, _node: Node, _kind: NodeKind, _copy: Node) {}

    /// Whether copies of such a node have `null` at this position.
    fn drops_field(&self, _kind: NodeKind, _position: usize) -> bool {
        false
    }

    /// The attributes of a call's copy, given the original's as they are in the target.
    fn call_attributes(&self, _target: &mut Tables, list: AttrList) -> AttrList {
        list
    }

    /// The target's type for an identified struct, whose fields have become `fields`.
    fn identified_struct(&mut self, _ends: &mut Ends<'_>, ty: Type, _fields: &[Type]) -> Type {
        ty
    }
}

pub(super) enum NodeFate {
    /// Its fields are mapped. A `distinct` node becomes a new one.
    Copy,
    /// This node of the target stands for it.
    Is(Node),
    /// This node of the target stands for it, and gets its fields.
    Overwrite(Node),
}

/// The policy that changes no node.
pub(super) struct KeepNodes;

impl Policy for KeepNodes {
    const TRANSLATES: bool = false;

    #[inline]
    fn node(&mut self, _: &mut Ends<'_>, node: Node) -> NodeFate {
        NodeFate::Is(node)
    }
}

/// Where a mapper reads and writes.
pub(super) struct Ends<'m> {
    /// `None` if it is the target.
    other_source: Option<&'m Tables>,
    pub target: &'m mut Tables,
    strings: Memo<Str>,
}

impl Ends<'_> {
    #[inline(always)]
    pub(super) fn source(&self) -> &Tables {
        self.other_source.unwrap_or(self.target)
    }

    #[inline]
    pub(super) fn string(&mut self, string: Str) -> Str {
        let Some(source) = self.other_source else { return string };
        let number = string.id as usize;
        self.strings.get(number).unwrap_or_else(|| self.strings.set(number, self.target.intern(source.bytes(string))))
    }
}

/// How much of the source will be mapped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Part,
    Whole,
}

impl Extent {
    pub(super) fn memo<T: Copy>(self, bound: usize) -> Memo<T> {
        if self == Self::Whole { Memo::dense(bound) } else { Memo::default() }
    }
}

pub(super) struct Mapper<'m, P> {
    pub ends: Ends<'m>,
    pub policy: P,
    /// A global that is not here stays within a module, and between two it is lost.
    globals: Memo<(Global, Option<Value>)>,
    /// For `blockaddress`: where the blocks of a function have gone, under the same numbers.
    moved_blocks: HashMap<Global, (Global, Tag)>,
    /// `None` for one that holds a lost global.
    constants: Memo<Option<Value>>,
    types: Memo<Type>,
    attr_sets: Memo<AttrSet>,
    attr_lists: Memo<AttrList>,
    call_sites: Memo<CallSite>,
    attachments: Memo<Attachments>,
    nodes: nodes::Nodes,
    /// The first constant that could not be made. It counts as lost.
    failure: Option<Error>,
}

impl<'m, P: Policy> Mapper<'m, P> {
    pub(super) fn new(source: Option<&'m Tables>, target: &'m mut Tables, extent: Extent, policy: P) -> Self {
        debug_assert_eq!(source.is_some(), P::TRANSLATES);
        let from = source.unwrap_or(target);
        let translated = if P::TRANSLATES { extent } else { Extent::Part };
        Self {
            policy,
            globals: extent.memo(from.global_bound()),
            moved_blocks: HashMap::default(),
            constants: extent.memo(from.constant_bound()),
            types: translated.memo(from.type_bound()),
            attr_sets: translated.memo(from.attr_set_bound()),
            attr_lists: translated.memo(from.attr_list_bound()),
            call_sites: translated.memo(from.call_site_bound()),
            attachments: extent.memo(from.attachments_bound()),
            nodes: nodes::Nodes::new(translated.memo(from.node_bound())),
            failure: None,
            ends: Ends { strings: translated.memo(from.str_bound()), other_source: source, target },
        }
    }

    /// Says what a global becomes, before anything that holds it is mapped. `None` means that it is lost.
    pub(super) fn set_global(&mut self, global: Global, to: Option<Value>) {
        self.globals.set(global.index(), (global, to));
    }

    /// As [`set_global`](Self::set_global), for a global or a constant of the source's table. Others are ignored.
    pub(super) fn set_constant(&mut self, old: Value, new: Option<Value>) {
        if let Some(global) = old.as_global() {
            self.set_global(global, new);
        } else if old.raw.is(RefKind::Constant) {
            self.constants.set(old.raw.index(), new);
        }
    }

    /// Says that the blocks of `function` are now those of a body of `to`, which has this tag.
    pub(super) fn set_moved_blocks(&mut self, function: Global, to: Global, body: Tag) {
        self.moved_blocks.insert(function, (to, body));
    }

    /// The first thing that could not be mapped.
    pub(super) fn finish(self) -> Result<(), Error> {
        self.failure.map_or(Ok(()), Err)
    }

    fn made<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.failure = self.failure.take().or(Some(error))).ok()
    }

    pub(super) fn attr_set(&mut self, set: AttrSet) -> AttrSet {
        if let Some(known) = self.attr_sets.get(set.id as usize) {
            return known;
        }
        let mut attributes: SmallVec<[Attribute; 32]> = self.ends.source().attribute_payloads(set).into();
        for attribute in &mut attributes {
            *attribute = match *attribute {
                Attribute::Flag(_) | Attribute::Int(..) => continue,
                Attribute::Type(kind, ty) => Attribute::Type(kind, self.ty(ty)),
                Attribute::Range(start, end) => Attribute::Range(self.value(start), self.value(end)),
                Attribute::Initializes(ranges) => Attribute::Initializes(self.name(ranges)),
                Attribute::String(key, value) => Attribute::String(self.name(key), self.name(value)),
            };
        }
        // Their order goes by kind and spelling, which are the same in any module.
        let kinds = self.ends.source().attr_kind_bits(set);
        self.attr_sets.set(set.id as usize, self.ends.target.sorted_attr_set(kinds, &attributes))
    }

    pub(super) fn attr_list(&mut self, list: AttrList) -> AttrList {
        if let Some(known) = self.attr_lists.get(list.id as usize) {
            return known;
        }
        let mut sets: SmallVec<[AttrSet; 16]> = self.ends.source().list_entry(list).into();
        sets.iter_mut().for_each(|set| *set = self.attr_set(*set));
        self.attr_lists.set(list.id as usize, self.ends.target.attr_list_by_position(&sets))
    }

    /// A global's properties in the target, without its constants and metadata, which may refer to other globals.
    pub(super) fn bare_global(&mut self, mut data: GlobalData) -> GlobalData {
        data.operands_mut().for_each(|operand| *operand = Value::NULL);
        data.attachments = Attachments::EMPTY;
        data.value_type = self.ty(data.value_type);
        (data.section, data.partition) = (self.name(data.section), self.name(data.partition));
        if let (Some(comdat), Some(source)) = (&mut data.comdat, self.ends.other_source) {
            let group = source.comdat(*comdat);
            *comdat = self.ends.target.declare_comdat(source.bytes(group.name), group.kind);
        }
        match &mut data.kind {
            GlobalKind::Function(function) => {
                (function.attributes, function.gc) = (self.attr_list(function.attributes), self.name(function.gc));
            }
            GlobalKind::Variable(variable) => variable.attributes = self.attr_set(variable.attributes),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
        }
        data
    }

    /// Gives `bare`, which came from [`bare_global`](Self::bare_global), the constants and metadata of `original`.
    pub(super) fn fill_global(&mut self, mut bare: GlobalData, original: &GlobalData) -> GlobalData {
        bare.operands_mut().zip(original.operands()).for_each(|(place, operand)| *place = self.value(operand));
        bare.attachments = self.attachments(original.attachments);
        bare
    }
}

impl<P: Policy> Remap for Mapper<'_, P> {
    const TRANSLATES: bool = P::TRANSLATES;

    /// What holds a lost global becomes `poison`.
    #[inline(always)]
    fn value(&mut self, value: Value) -> Value {
        if value.raw.is_shared() { self.constant(value).unwrap_or_else(|| self.poison_for(value)) } else { value }
    }

    #[inline(always)]
    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        let raw: Ref = match metadata.as_node() {
            Some(node) => self.node(node).raw,
            None => self.leaf(metadata.raw),
        };
        Metadata::from_ref(raw, self.ends.target.tags())
    }

    fn attachments(&mut self, list: Attachments) -> Attachments {
        if let Some(known) = self.attachments.get(list.id as usize) {
            return known;
        }
        let mut all: SmallVec<[Attachment; 8]> = self.ends.source().attachments(list).into();
        for Attachment { kind, node } in &mut all {
            *node = self.node(*node);
            if let Some(source) = self.ends.other_source.filter(|source| kind.entry(source.tag).is_some()) {
                *kind = self.ends.target.attachment_kind(source.attachment_kind_name(*kind));
            }
        }
        self.attachments.set(list.id as usize, self.ends.target.attachment_list(&all))
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) -> Type {
        match ty.index() {
            Some(index) if P::TRANSLATES => self.types.get(index).unwrap_or_else(|| self.new_type(ty)),
            _ => ty,
        }
    }

    fn call_site(&mut self, site: CallSite) -> CallSite {
        if let Some(known) = self.call_sites.get(site.id as usize) {
            return known;
        }
        let CallInfo { ty, attributes, convention, bundles } = self.ends.source().call_info(site);
        let mut bundles: SmallVec<[BundleShape; 4]> = bundles.into();
        bundles.iter_mut().for_each(|bundle| bundle.tag = self.name(bundle.tag));
        let (ty, attributes) = (self.ty(ty), self.attr_list(attributes));
        let attributes = self.policy.call_attributes(self.ends.target, attributes);
        let info = CallInfo { ty, attributes, convention, bundles: &bundles };
        self.call_sites.set(site.id as usize, self.ends.target.call_site(info))
    }

    #[inline]
    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        let Some(source) = self.ends.other_source.filter(|_| scope != SyncScope::SYSTEM) else { return scope };
        let found = self.ends.target.try_sync_scope(source.sync_scope_name(scope));
        self.made(found).unwrap_or(SyncScope::SYSTEM)
    }

    #[inline]
    fn name(&mut self, name: Str) -> Str {
        self.ends.string(name)
    }
}

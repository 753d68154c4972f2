//! What the entries that a fork has added to its tables become when it is merged.

use std::ops::Range;

use super::map::{Ends, Extent, Mapper, NodeFate, Policy};
use crate::ir::body::{Body, Remap};
use crate::ir::fork::{Additions, Namespace};
use crate::ir::storage::{HashMap, Ref, RefKind, Tag};
use crate::ir::{
    Attachments, CallSite, Metadata, Node, OrPanic, Str, StructBody, SyncScope, Tables, TypeKind, threads,
};
use crate::{Type, Value};

/// What was there before the fork stays itself; what the fork added is made again.
pub(super) struct FromFork(Additions);

impl Policy for FromFork {
    const TRANSLATES: bool = true;

    fn node(&mut self, _: &mut Ends<'_>, node: Node) -> NodeFate {
        if self.0.nodes.contains(&node.raw.payload()) { NodeFate::Copy } else { NodeFate::Is(node) }
    }

    fn identified_struct(&mut self, ends: &mut Ends<'_>, ty: Type, fields: &[Type]) -> Type {
        let is_new = ty.index().is_some_and(|index| self.0.types.contains(&(index as u32)));
        let (true, TypeKind::Struct(body)) = (is_new, ends.source().type_kind(ty)) else { return ty };
        let (name, opaque, packed) =
            (ends.source().wanted_name(body.name.unwrap_or_default()).to_vec(), body.opaque, body.packed);
        let was_sought = body.name == Some(&name) && ends.source().has_missed(Namespace::Structs, &name);
        if let Some(same) = was_sought.then(|| ends.target.find_struct(&name)).flatten() {
            return same;
        }
        let copy = ends.target.add_struct(name);
        if !opaque {
            ends.target.try_set_struct_body(copy, StructBody { fields, packed }).or_panic();
        }
        copy
    }
}

/// What the entries from some number on have become.
pub(super) struct Moved<T> {
    first: u32,
    to: Vec<T>,
}

impl<T: Copy> Moved<T> {
    const NOTHING: Self = Self { first: 0, to: Vec::new() };

    pub(super) fn new(numbers: Range<u32>, map: impl FnMut(u32) -> T) -> Self {
        Self { first: numbers.start, to: numbers.map(map).collect() }
    }

    pub(super) fn listed(first: u32, to: Vec<T>) -> Self {
        Self { first, to }
    }

    pub(super) fn set(&mut self, number: u32, to: T) {
        self.to[(number - self.first) as usize] = to;
    }

    #[inline(always)]
    fn get(&self, number: Option<u32>) -> Option<T> {
        self.to.get(number?.wrapping_sub(self.first) as usize).copied()
    }
}

/// What a fork's additions are in the module. It only reads, so threads can share it.
pub(super) struct Renumbering {
    pub globals: HashMap<Ref, Value>,
    pub strings: Moved<Str>,
    types: Moved<Type>,
    constants: Moved<Value>,
    call_sites: Moved<CallSite>,
    sync_scopes: Moved<SyncScope>,
    pub nodes: Moved<Node>,
    pub attachments: Moved<Attachments>,
    tag: Tag,
}

impl Renumbering {
    /// Adds the fork's attachment kinds and types to `tables`. The mapper is to add the rest, once it knows the globals.
    pub(super) fn begin<'m>(
        fork: &'m Tables,
        tables: &'m mut Tables,
        added: &Additions,
    ) -> (Self, Mapper<'m, FromFork>) {
        for kind in fork.attachment_kinds() {
            tables.attachment_kind(fork.attachment_kind_name(kind));
        }
        let mut mapper = Mapper::new(Some(fork), tables, Extent::Part, FromFork(added.clone()));
        let renumbering = Self {
            globals: HashMap::default(),
            strings: Moved::NOTHING,
            types: Moved::new(added.types.clone(), |index| mapper.ty(fork.type_at(index))),
            constants: Moved::NOTHING,
            call_sites: Moved::NOTHING,
            sync_scopes: Moved::NOTHING,
            nodes: Moved::NOTHING,
            attachments: Moved::NOTHING,
            tag: fork.tag,
        };
        (renumbering, mapper)
    }

    /// Adds the constants, call sites and synchronisation scopes.
    pub(super) fn add_operands(&mut self, mapper: &mut Mapper<'_, FromFork>, added: &Additions) {
        let tag = self.tag;
        self.constants = Moved::new(added.constants.clone(), |number| {
            mapper.value(Value { raw: Ref::new(RefKind::Constant, number), tag })
        });
        self.call_sites = Moved::new(added.call_sites.clone(), |id| mapper.call_site(CallSite { id, tag }));
        self.sync_scopes =
            Moved::new(added.sync_scopes.clone(), |entry| mapper.sync_scope(SyncScope::from_entry(entry, tag)));
    }

    /// What a node's field becomes.
    #[inline(always)]
    pub(super) fn field(mut self: &Self, raw: Ref) -> Ref {
        match raw.kind() {
            RefKind::Number | RefKind::Immediate => raw,
            RefKind::Global | RefKind::Constant => self.value(Value { raw, tag: self.tag }).raw,
            _ => self.metadata(Metadata { raw, tag: self.tag }).raw,
        }
    }
}

/// Rewrites each fork's bodies by its renumbering, on all threads.
pub(super) fn renumber_bodies<'a, 'b: 'a>(forks: impl Iterator<Item = (&'a Renumbering, &'a mut [&'b mut Body])>) {
    let jobs = forks.flat_map(|(renumbering, bodies)| bodies.chunks_mut(32).map(move |bodies| (renumbering, bodies)));
    threads::map(jobs.collect(), |(mut map, bodies)| {
        bodies.iter_mut().for_each(|body| body.remap(map.tag, map.tag, &mut map))
    });
}

impl Remap for &Renumbering {
    const TRANSLATES: bool = true;

    #[inline(always)]
    fn value(&mut self, value: Value) -> Value {
        match value.raw.kind() {
            RefKind::Constant => self.constants.get(Some(value.raw.payload())),
            RefKind::Global => self.globals.get(&value.raw).copied(),
            _ => None,
        }
        .unwrap_or(value)
    }

    #[inline(always)]
    fn metadata(&mut self, Metadata { raw, tag }: Metadata) -> Metadata {
        let raw = match raw.kind() {
            RefKind::Node => self.nodes.get(Some(raw.payload())).map_or(raw, |node| node.raw),
            string => Ref::new(string, self.name(Str::new(raw.payload(), tag)).id),
        };
        Metadata { raw, tag }
    }

    #[inline(always)]
    fn attachments(&mut self, list: Attachments) -> Attachments {
        self.attachments.get(list.entry(self.tag)).unwrap_or(list)
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) -> Type {
        self.types.get(ty.index().map(|index| index as u32)).unwrap_or(ty)
    }

    #[inline(always)]
    fn call_site(&mut self, site: CallSite) -> CallSite {
        self.call_sites.get(Some(site.id)).unwrap_or(site)
    }

    #[inline(always)]
    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        self.sync_scopes.get(scope.entry(self.tag)).unwrap_or(scope)
    }

    #[inline(always)]
    fn name(&mut self, name: Str) -> Str {
        self.strings.get(name.entry(self.tag)).unwrap_or(name)
    }
}

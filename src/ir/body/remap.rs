//! One sweep over everything that a body refers to. Cloning, linking, merging and bulk replacement are all this.

use smallvec::{SmallVec, smallvec};

use super::{Body, FunctionMut, FunctionRef};
use crate::ir::storage::{Ref, RefKind, Tag, Tags};
use crate::ir::{Attachments, CallSite, Inst, Metadata, Op, Str, SyncScope, Type, Value};

/// What each thing that a body refers to becomes. The results may be of another module.
pub(crate) trait Remap {
    /// Whether types, call sites, scopes or names can change. If not, the sweep is quicker.
    const TRANSLATES: bool;

    /// Instructions, blocks, arguments, globals and constants.
    fn value(&mut self, value: Value) -> Value;

    /// Nodes and strings.
    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        metadata
    }

    fn attachments(&mut self, attachments: Attachments) -> Attachments {
        attachments
    }

    fn ty(&mut self, ty: Type) -> Type {
        ty
    }

    fn call_site(&mut self, site: CallSite) -> CallSite {
        site
    }

    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        scope
    }

    fn name(&mut self, name: Str) -> Str {
        name
    }
}

#[inline(always)]
fn remap_ref(map: &mut impl Remap, tags: Tags, place: &mut Ref) {
    *place = match place.kind() {
        RefKind::Number | RefKind::Wrapped => *place,
        RefKind::Node | RefKind::String | RefKind::LargeNumber => map.metadata(Metadata::from_ref(*place, tags)).raw,
        _ => map.value(Value::from_ref(*place, tags)).raw,
    };
}

#[inline(always)]
fn remap_op(map: &mut impl Remap, mut op: Op) -> Op {
    match &mut op {
        Op::Call(site, _) | Op::Invoke(site) | Op::CallBr(site) => *site = map.call_site(*site),
        Op::Load(_, access) | Op::Store(access) | Op::AtomicRmw(_, access) => {
            access.scope = map.sync_scope(access.scope)
        }
        Op::CmpXchg(exchange) => exchange.access.scope = map.sync_scope(exchange.access.scope),
        Op::Fence(_, scope) => *scope = map.sync_scope(*scope),
        Op::Gep(ty) => *ty = map.ty(*ty),
        Op::Alloca(alloca) => alloca.ty = map.ty(alloca.ty),
        _ => {}
    }
    op
}

impl Body {
    /// Rewrites a body of the module with tag `from` into one of the module with tag `to`. Checks nothing.
    ///
    /// The sweep goes in slot order, so whatever `map` adds to a module must not show in the order of output.
    pub(crate) fn remap<R: Remap>(&mut self, from: Tag, to: Tag, map: &mut R) {
        let tags = Tags { module: from, body: self.tag };
        self.uses.take();
        for (_, inst) in self.insts.unordered_mut() {
            for operand in inst.operands_mut(&mut self.pool) {
                remap_ref(map, tags, operand);
            }
            remap_ref(map, tags, &mut inst.location);
            if R::TRANSLATES {
                if inst.code.has_detail() {
                    let op = remap_op(map, inst.op(from));
                    inst.set_op(op, &mut self.pool, to);
                }
                inst.ty = map.ty(inst.ty.tagged(from)).raw;
            }
        }
        if R::TRANSLATES {
            for ty in self.params.iter_mut().chain([&mut self.returns]) {
                *ty = map.ty(ty.tagged(from)).raw;
            }
        }
        let Some(side) = &mut self.side else { return };
        for id in side.attachments.cells_mut().iter_mut().filter(|id| **id != 0) {
            *id = map.attachments(Attachments::new(*id, from)).id;
        }
        for place in 0..side.records.all.len() {
            if side.records.all[place].kind.is_some() {
                let extra = side.records.assignment_of(place).map(|at| &mut side.records.assignments[at]);
                for field in side.records.all[place].fields.iter_mut().chain(extra.into_iter().flatten()) {
                    remap_ref(map, tags, field);
                }
            }
        }
        for place in side.wrapped_places() {
            remap_ref(map, tags, &mut side.wrapped[place]);
        }
        if R::TRANSLATES {
            side.names.remap(|id| map.name(Str::new(id, from)).id);
        }
    }
}

impl FunctionRef<'_> {
    /// Shows `visit` the globals, constants and metadata that the body refers to, some of them many times.
    #[inline]
    pub(crate) fn for_each_reference(self, mut visit: impl FnMut(Ref)) {
        let mut visit = |held: Ref| {
            if held.is_shared() {
                visit(held);
            }
        };
        for inst in self.all_insts() {
            inst.operands().refs.iter().copied().for_each(&mut visit);
            inst.location().into_iter().for_each(|location| visit(location.raw));
            self.attachments(inst.attachments()).iter().for_each(|attachment| visit(attachment.node.raw));
        }
        let Some(side) = &self.body.side else { return };
        for (place, record) in side.records.all.iter().enumerate().filter(|(_, record)| record.kind.is_some()) {
            let extra = side.records.assignment_of(place).map(|at| side.records.assignments[at]);
            record.fields.into_iter().chain(extra.into_iter().flatten()).for_each(&mut visit);
        }
        side.wrapped_places().into_iter().for_each(|place| visit(side.wrapped[place]));
    }
}

impl FunctionMut<'_> {
    /// Puts a value in the place of each of these instructions' results, in one sweep and without use lists. That
    /// includes debug records and metadata operands.
    ///
    /// All are replaced at once: a replacement that is itself one of the instructions stays. So do the instructions.
    /// Panics if the types of a pair differ.
    #[track_caller]
    pub fn replace_results(&mut self, replacements: impl IntoIterator<Item = (Inst, Value)>) {
        let view = self.view();
        // By slot, what is replaced and by what. The last entry is for all that has no such slot.
        let mut table: SmallVec<[[Ref; 2]; 64]> = smallvec![[Ref::NONE; 2]; view.inst_bound() + 1];
        let (last, table) = (table.len() - 1, &mut table[..]);
        for (old, new) in replacements {
            let (found, expected) = (view.type_of(new), view.inst(old).ty());
            if found != expected {
                self.bad_replacement(found, expected);
            }
            table[old.raw.slot()] = [old.raw, new.raw];
        }
        let map = |held: Ref| {
            let [old, new] = table[held.slot().min(last)];
            std::hint::select_unpredictable(held == old, new, held)
        };
        // Other words, such as the headers of wrapped values, never equal a reference to an instruction.
        let map_all = |places: &mut [Ref]| places.iter_mut().for_each(|place| *place = map(*place));
        let body = &mut *self.body;
        body.uses.take();
        body.insts.unordered_mut().for_each(|(_, inst)| inst.map_inline_operands(map));
        map_all(&mut body.pool);
        if let Some(side) = &mut body.side {
            side.records.all.iter_mut().for_each(|record| map_all(&mut record.fields[..1]));
            side.records.assignments.iter_mut().for_each(|extra| map_all(&mut extra[1..2]));
            map_all(&mut side.wrapped);
        }
    }

    /// Replaces many values in one sweep, debug records and metadata operands included, without use lists.
    ///
    /// `replacement` is asked about each use, in no particular order. Panics if an answer has another type.
    /// For instructions alone, [`replace_results`](Self::replace_results) is quicker.
    #[track_caller]
    pub fn replace_values(&mut self, mut replacement: impl FnMut(Value) -> Option<Value>) {
        struct Sweep<F>(F);
        impl<F: FnMut(Value) -> Value> Remap for Sweep<F> {
            const TRANSLATES: bool = false;

            #[inline(always)]
            fn value(&mut self, value: Value) -> Value {
                self.0(value)
            }
        }
        let mut made = Vec::with_capacity(self.body.insts.len());
        let mut sweep = Sweep(|old| replacement(old).inspect(|&new| made.push((old, new))).unwrap_or(old));
        self.body.remap(self.tables.tag, self.tables.tag, &mut sweep);
        for (old, new) in made {
            let (view, found) = (self.view(), self.type_of(new));
            let expected = match old.as_inst() {
                Some(old) => self.body.insts.get(old.raw).map(|inst| inst.ty.tagged(self.tables.tag)),
                None => view.contains(old).then(|| view.type_of(old)),
            };
            if let Some(expected) = expected.filter(|&expected| expected != found) {
                self.bad_replacement(found, expected);
            }
        }
    }
}

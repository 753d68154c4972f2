//! Carrying out a plan.

use super::identities::Merging;
use super::plan::{Fate, Plan, Scope, add_private_copy};
use super::rules::{self, Keep};
use super::{Linker, appending, flags};
use crate::edit::declaration::{as_declaration, drop_body};
use crate::edit::map::Mapper;
use crate::ir::body::{Body, Remap};
use crate::ir::storage::Tag;
use crate::ir::{CastOp, ConstExpr, GlobalData, GlobalKind, ModuleFlag, Node, Op, OrPanic, Tables};
use crate::{Function, Global, Module, Type, Value};

const UNITS: &[u8] = b"llvm.dbg.cu";

/// A global of the source that has its place in the destination, and has yet to get its contents.
struct Arrival {
    from: Global,
    to: Global,
    data: GlobalData,
    /// The destination's global of that name.
    old: Option<Global>,
    fate: Fate,
    body: Option<Box<Body>>,
}

impl Linker<'_> {
    /// Returns what the plan's roots have become.
    pub(super) fn apply(&mut self, source: &mut Module, plan: Plan<'_>) -> Vec<Global> {
        self.adopt_target(source);
        self.make_way(source, &plan);
        let is_whole = matches!(plan.scope, Scope::Whole);
        let mut body_of = |global: Global, fate| match (source.as_function(global)?, fate) {
            (_, Fate::Defined(_)) if is_whole => source.take_body(global),
            (function, Fate::Defined(_)) => source.body(function).map(|body| Box::new(body.body.clone())),
            _ => None,
        };
        let bodies: Vec<_> = plan.fates.iter().map(|&(global, fate)| body_of(global, fate)).collect();
        if !source.named_metadata(UNITS).is_empty() {
            self.identities.index_debug_types(self.destination);
        }

        if is_whole {
            // Whatever the two share, the result has about as many as the larger.
            let [nodes, strings] = [Tables::node_bound, Tables::str_bound]
                .map(|bound| bound(source).saturating_sub(bound(self.destination)));
            self.destination.reserve_nodes(nodes, 0);
            self.destination.reserve_strings(strings, 0);
        }
        let (from, to) = (source.tag, self.destination.tag);
        // Their numbers decide the order of output, so they must not come in the order of the sweep.
        source
            .attachment_kinds()
            .for_each(|kind| _ = self.destination.attachment_kind(source.attachment_kind_name(kind)));
        let policy = Merging::new(&mut self.identities, !is_whole);
        let mut mapper = Mapper::new(Some(source), self.destination, plan.scope.extent(), policy);
        let places = plan.fates.iter().zip(bodies);
        let mut arrivals: Vec<_> = places
            .filter_map(|(&(global, fate), body)| place(&mut mapper, source, &plan, global, fate, body))
            .collect();
        for arrival in &mut arrivals {
            if arrival.fate != Fate::Declared || source.is_declaration(arrival.from) {
                arrival.data = mapper.fill_global(arrival.data, source.global(arrival.from));
            }
            arrival.body.iter_mut().for_each(|body| body.remap(from, to, &mut mapper));
        }
        let lists = source.all_named_metadata().filter(|&(name, _)| is_whole || name == ModuleFlag::LIST.as_bytes());
        let mut lists: Vec<(&[u8], Vec<Node>)> =
            lists.map(|(name, nodes)| (name, nodes.iter().map(|&node| mapper.node(node)).collect())).collect();
        let mut roots = Vec::new();
        if let Scope::Needed(globals) = plan.scope {
            lists
                .extend(Some((UNITS, std::mem::take(&mut mapper.policy.units))).filter(|(_, units)| !units.is_empty()));
            for &global in globals {
                let mapped = mapper.value(global.into());
                roots.push(mapper.ends.target.base_global(mapped).expect("every root has a fate"));
            }
        }
        mapper.finish().or_panic();

        arrivals.into_iter().for_each(|arrival| self.settle(source, arrival));
        self.reconcile(source, &plan);
        lists.sort_by_key(|&(name, _)| name == ModuleFlag::LIST.as_bytes());
        lists.into_iter().for_each(|(name, nodes)| self.add_named_metadata(name, nodes));
        if is_whole {
            self.destination.append_assembly(source.assembly());
        }
        self.erase_unused(&plan.dropped);
        self.destination.merge_equal_nodes();
        roots
    }

    fn adopt_target(&mut self, source: &Module) {
        let destination = &mut *self.destination;
        if destination.data_layout().as_str().is_empty() {
            destination.set_data_layout(source.data_layout().clone());
        }
        if destination.triple().is_empty() {
            destination.set_triple(source.triple());
        }
        let (old, new) = (destination.data_layout().as_str(), source.data_layout().as_str());
        if !new.is_empty() && old != new {
            self.warnings.push(format!("the data layout \"{new}\" differs from \"{old}\", which is kept"));
        }
        let [old, new] = [destination.target(), source.target()]
            .map(|triple| (triple.arch, triple.vendor, triple.os, triple.environment));
        if !source.triple().is_empty() && old != new {
            let (old, new) = (destination.triple().escape_ascii(), source.triple().escape_ascii());
            self.warnings.push(format!("the target triple \"{new}\" differs from \"{old}\", which is kept"));
        }
    }

    /// Takes from the destination the names and definitions that the source's prevail over.
    fn make_way(&mut self, source: &Module, plan: &Plan<'_>) {
        let destination = &mut *self.destination;
        for (&new, &(old, _)) in plan.comdats.iter().filter(|(_, (_, keep))| *keep == Keep::Source) {
            destination.set_comdat_kind(old, source.comdat(new).kind);
        }
        plan.displaced.iter().for_each(|&global| _ = add_private_copy(destination, global));
        for &global in
            plan.dropped.iter().filter(|&&global| !destination.global(global).linkage.is_local()).collect::<Vec<_>>()
        {
            destination.make_declaration(global);
        }
        for &(global, fate) in &plan.fates {
            let name = source.global_name(global);
            match fate {
                Fate::Defined(Some(old)) => drop_body(destination, old),
                Fate::Defined(None) | Fate::Declared if !source.global(global).linkage.is_local() => {
                    if let Some(local) = destination.find_global(name) {
                        // While the name is taken, asking for it gives one with a suffix.
                        let stand_in = destination.add_global(name, GlobalData::variable(Type::I8, None));
                        destination.take_global_name(local, stand_in);
                        destination.erase_global_unchecked(stand_in);
                    }
                }
                _ => {}
            }
        }
    }

    fn settle(&mut self, source: &Module, arrival: Arrival) {
        let Arrival { from, to, mut data, old, fate, body } = arrival;
        let destination = &mut *self.destination;
        let mut elements = matches!(fate, Fate::Appended(_)).then(|| appending::elements(destination, to));
        old.into_iter().for_each(|old| rules::reconcile(&mut data, destination.global(old)));
        *destination.global_mut(to) = data;
        body.into_iter().for_each(|body| destination.put_body(Function::from_global(to), body));
        if let Some(elements) = &mut elements {
            elements.extend(appending::elements(destination, to));
            appending::set_elements(destination, to, elements);
        }
        if let Some(old) = old.filter(|&old| old != to) {
            let ty = destination.type_of(old);
            let cast = cast_address(destination, to, ty);
            destination.replace_in_users(&[(old.into(), Some(cast))]);
            destination.take_global_name(to, old);
            destination.erase_global_unchecked(old);
        }
        destination.move_global(to, None);
        if let Some(comdat) = source.comdat_of(from).map(|comdat| source.bytes(source.comdat(comdat).name)) {
            self.members.entry(destination.declare_comdat(comdat, Default::default())).or_default().push(to);
        }
    }

    fn reconcile(&mut self, source: &Module, plan: &Plan<'_>) {
        for &(global, fate) in &plan.fates {
            if let Fate::Yields(old) = fate {
                let mut data = *self.destination.global(old);
                rules::reconcile(&mut data, source.global(global));
                if data != *self.destination.global(old) {
                    *self.destination.global_mut(old) = data;
                }
            }
        }
    }

    fn add_named_metadata(&mut self, name: &[u8], mut nodes: Vec<Node>) {
        if name == ModuleFlag::LIST.as_bytes() {
            return flags::merge(self.destination, &nodes);
        }
        let key = self.destination.intern(name);
        nodes.retain(|&node| self.listed.insert((key, node)));
        self.destination.named_metadata_mut(name).extend(nodes);
    }

    /// Erases those members of comdats that did not prevail which the source has not defined, and nothing uses.
    fn erase_unused(&mut self, dropped: &[Global]) {
        let destination = &mut *self.destination;
        let is_left = |&global: &Global| {
            destination.contains_global(global)
                && (destination.is_declaration(global) || destination.global(global).linkage.is_local())
        };
        let mut left: Vec<Global> = dropped.iter().copied().filter(is_left).collect();
        while let Err(used) = destination.erase_globals(&left) {
            left.retain(|&global| used.value != global.into());
        }
    }
}

/// Gives a global of the source its place in the destination. `None` if it has nothing to bring.
fn place(
    mapper: &mut Mapper<'_, Merging<'_>>,
    source: &Module,
    plan: &Plan<'_>,
    from: Global,
    fate: Fate,
    mut body: Option<Box<Body>>,
) -> Option<Arrival> {
    let (mut data, ty) = (*source.global(from), source.type_of(from));
    let old = match fate {
        Fate::Yields(old) if source.intrinsic_of(from).is_none() => {
            let cast = cast_address(mapper.ends.target, old, ty);
            mapper.set_global(from, Some(cast));
            return None;
        }
        Fate::Yields(_) => None,
        Fate::Declared if !source.is_declaration(from) => {
            data = as_declaration(data);
            None
        }
        Fate::Declared => None,
        Fate::Defined(old) => old,
        Fate::Appended(old) => Some(old),
    };
    let has_lost = |comdat| plan.comdats.get(&comdat).is_some_and(|&(_, keep)| keep == Keep::Destination);
    data.comdat = data.comdat.filter(|&comdat| !(data.linkage.is_local() && has_lost(comdat)));
    let mut data = mapper.bare_global(data);
    let target = &mut *mapper.ends.target;
    if let GlobalKind::Function(function) = &mut data.kind
        && !source.global_name(from).starts_with(b"llvm.")
    {
        function.attributes = rules::allow_callbacks(target, function.attributes);
    }
    let to = match (old, source.intrinsic_of(from)) {
        (Some(old), _) if target.type_of(old) == ty => old,
        (Some(_), _) => target.add_global("", data),
        // Its name spells its types, and those of structs may have changed.
        (None, Some(intrinsic)) => {
            let overloads = target.intrinsic_overloads(intrinsic, target.signature(data.value_type));
            let name = overloads.map(|overloads| target.intrinsic_name(intrinsic, &overloads, data.value_type));
            let name = name.as_deref().unwrap_or(source.global_name(from));
            if let Some(declared) = target.find_global(name) {
                mapper.set_global(from, Some(declared.into()));
                return None;
            }
            target.add_global(name, data)
        }
        (None, None) => target.add_global(source.global_name(from), data),
    };
    mapper.set_global(from, Some(to.into()));
    if let Some(body) = &mut body {
        body.tag = Tag::fresh();
        mapper.set_moved_blocks(from, to, body.tag);
    }
    Some(Arrival { from, to, data, old, fate, body })
}

/// The address of a global, as a pointer of this type.
fn cast_address(tables: &mut Tables, global: Global, ty: Type) -> Value {
    if tables.type_of(global) == ty {
        return global.into();
    }
    let op = Op::Cast(CastOp::AddrSpaceCast, ty);
    tables.try_const_expr(ConstExpr::new(op, &[global.into()])).or_panic()
}

//! Deciding what becomes of each global of the source.

use super::reach::Reach;
use super::rules::{self, Keep, Symbol};
use super::{LinkError, Members, appending, comdat_members};
use crate::edit::map::{Extent, Memo};
use crate::edit::replace::with_replaced;
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Comdat, ComdatKind, GlobalKind, Linkage, Visibility, limits};
use crate::{Global, Module};

/// What of the source is wanted.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    /// All of it. The source is the linker's to take apart.
    Whole,
    /// These, and what they need. The source is only loaded.
    Needed(&'a [Global]),
}

impl Scope<'_> {
    pub(super) fn extent(self) -> Extent {
        if matches!(self, Self::Whole) { Extent::Whole } else { Extent::Part }
    }
}

/// What becomes of a global of the source. One that nothing needs has no fate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// The destination's global of that name stands for it.
    Yields(Global),
    /// The destination gets a declaration.
    Declared,
    /// The destination gets its definition, in the place of this global if there is one.
    Defined(Option<Global>),
    /// Its elements go at the end of the destination's array.
    Appended(Global),
}

pub(super) struct Plan<'a> {
    pub scope: Scope<'a>,
    /// In the source's order.
    pub fates: Vec<(Global, Fate)>,
    /// The choice for each comdat of the source that the destination has too, with the destination's.
    pub comdats: HashMap<Comdat, (Comdat, Keep)>,
    /// The destination's members of comdats in which the source prevails.
    pub dropped: Vec<Global>,
    /// The destination's variables that lose their name, but whose comdat keeps their content.
    pub displaced: Vec<Global>,
}

struct Planner<'a, 'm> {
    plan: Plan<'a>,
    destination: &'m Module,
    source: &'m mut Module,
    /// The source's comdats whose members have not yet been offered together.
    members: Members,
    fates: Memo<Fate>,
    dropped: HashSet<Global>,
    /// Definitions whose contents have yet to be looked at.
    unopened: Vec<Global>,
    reach: Reach,
    /// The source's private copies of what its aliases point at.
    copies: HashMap<Global, Global>,
}

impl<'a> Plan<'a> {
    #[track_caller]
    pub(super) fn new(
        destination: &Module,
        old_members: &Members,
        source: &mut Module,
        scope: Scope<'a>,
    ) -> Result<Self, LinkError> {
        let extent = scope.extent();
        let mut planner = Planner {
            plan: Plan {
                scope,
                fates: Vec::new(),
                comdats: HashMap::default(),
                dropped: Vec::new(),
                displaced: Vec::new(),
            },
            destination,
            members: comdat_members(source),
            fates: extent.memo(source.global_bound()),
            dropped: HashSet::default(),
            unopened: Vec::new(),
            reach: Reach::new(source, extent, extent == Extent::Part),
            copies: HashMap::default(),
            source,
        };
        planner.choose_comdats(old_members)?;
        match scope {
            Scope::Whole => planner.offer_all()?,
            Scope::Needed(roots) => {
                roots.iter().try_for_each(|&root| planner.offer(root).and_then(|()| planner.refer(root)))?
            }
        }
        planner.follow_references()?;
        planner.check_sync_scopes()?;
        let Planner { mut plan, source, fates, .. } = planner;
        plan.fates.extend(source.globals().filter_map(|global| Some((global, fates.get(global.index())?))));
        Ok(plan)
    }
}

impl Planner<'_, '_> {
    fn is_whole(&self) -> bool {
        matches!(self.plan.scope, Scope::Whole)
    }

    fn new_symbol(&self, global: Global) -> Symbol<'_> {
        Symbol { tables: self.source, global }
    }

    fn old_symbol(&self, global: Global) -> Symbol<'_> {
        Symbol { tables: self.destination, global }
    }

    /// The destination's global that has the name, unless either is local.
    fn counterpart(&self, global: Global) -> Option<Global> {
        let old = self.destination.find_global(self.source.global_name(global))?;
        let is_local = self.source.global(global).linkage.is_local() || self.destination.global(old).linkage.is_local();
        (!is_local).then_some(old)
    }

    fn keep(&self, global: Global) -> Keep {
        let choice = self.source.comdat_of(global).and_then(|comdat| self.plan.comdats.get(&comdat));
        choice.map_or(Keep::Source, |&(_, keep)| keep)
    }

    fn choose_comdats(&mut self, old_members: &Members) -> Result<(), LinkError> {
        let (destination, source) = (self.destination, &*self.source);
        for comdat in source.comdats().filter(|comdat| self.members.contains_key(comdat)) {
            let (name, kind) = (source.bytes(source.comdat(comdat).name), source.comdat(comdat).kind);
            let Some(old) = destination.find_comdat(name) else { continue };
            let is_member =
                |&global: &Global| destination.contains_global(global) && destination.comdat_of(global) == Some(old);
            let members = old_members.get(&old).into_iter().flatten().copied().filter(is_member);
            let old_kind = destination.comdat(old).kind;
            let keep = match self.plan.scope {
                _ if members.clone().next().is_none() => Keep::Source,
                Scope::Whole => rules::choose_comdat(name, (destination, old_kind), (source, kind))?,
                Scope::Needed(_) if old_kind == ComdatKind::NoDeduplicate => Keep::Both,
                Scope::Needed(_) => Keep::Destination,
            };
            if keep == Keep::Source {
                self.plan.dropped.extend(members.filter(|&member| self.dropped.insert(member)));
            }
            self.plan.comdats.insert(comdat, (old, keep));
        }
        Ok(())
    }

    fn offer_all(&mut self) -> Result<(), LinkError> {
        let globals: Vec<Global> = self.source.globals().collect();
        for &global in &globals {
            let old = self.counterpart(global);
            if old.is_some() || !self.source.global(global).linkage.is_discardable() {
                self.offer(global)?;
            }
            if let (Some(old), None) = (old, self.fates.get(global.index())) {
                self.fates.set(global.index(), Fate::Yields(old));
            }
        }
        for name in ["llvm.global_ctors", "llvm.global_dtors"] {
            if let Some(list) =
                self.source.find_global(name).filter(|&list| self.source.global(list).linkage == Linkage::Appending)
            {
                self.drop_unwanted_structors(list)?;
            }
        }
        Ok(())
    }

    /// An entry that names the global that it is for comes only with the definition of that global.
    fn drop_unwanted_structors(&mut self, list: Global) -> Result<(), LinkError> {
        appending::check_length(self.new_symbol(list))?;
        let mut kept = Vec::new();
        for entry in appending::elements(self.source, list) {
            let key = self.source.const_member(entry, 2).and_then(|key| self.source.base_global(key));
            key.map(|key| self.refer(key)).transpose()?;
            if key.is_none_or(|key| matches!(self.fates.get(key.index()), Some(Fate::Defined(_)))) {
                kept.push(entry);
            }
        }
        appending::set_elements(self.source, list, &kept);
        Ok(())
    }

    /// Takes a definition if it prevails.
    fn offer(&mut self, global: Global) -> Result<(), LinkError> {
        if self.source.is_declaration(global) || self.fates.get(global.index()).is_some() {
            return Ok(());
        }
        let (keep, old) = (self.keep(global), self.counterpart(global));
        if keep == Keep::Destination {
            return Ok(());
        }
        let Some(old) = old.filter(|old| !self.dropped.contains(old)) else { return self.define(global, old) };
        let (old_symbol, new_symbol) = (self.old_symbol(old), self.new_symbol(global));
        if [old_symbol, new_symbol].iter().any(|symbol| symbol.data().linkage == Linkage::Appending) {
            appending::check(old_symbol, new_symbol)?;
            if !old_symbol.is_undefined() {
                self.fates.set(global.index(), Fate::Appended(old));
                self.unopened.push(global);
                return Ok(());
            }
        }
        let prevails = rules::prevails(old_symbol, new_symbol)?;
        let loser = if prevails { old_symbol } else { new_symbol };
        if keep == Keep::Both && !loser.is_undefined() && self.is_whole() {
            if loser.data().as_variable().is_none() {
                return Err(loser.error("in a nodeduplicate comdat, only a variable can be defined twice"));
            }
            if prevails {
                self.plan.displaced.push(old);
            } else {
                let copy = add_private_copy(self.source, global);
                self.define(copy, None)?;
            }
        }
        if prevails { self.define(global, Some(old)) } else { Ok(()) }
    }

    fn define(&mut self, global: Global, old: Option<Global>) -> Result<(), LinkError> {
        if let Some(function) = self.source.as_function(global) {
            self.source.load(function).map_err(|cause| self.new_symbol(global).error(cause))?;
        }
        self.fates.set(global.index(), Fate::Defined(old));
        self.unopened.push(global);
        Ok(())
    }

    /// Settles the fate of a global that something needs.
    fn refer(&mut self, global: Global) -> Result<(), LinkError> {
        if self.fates.get(global.index()).is_some() {
            return Ok(());
        }
        let (old, linkage) = (self.counterpart(global), self.source.global(global).linkage);
        let is_on_offer = !self.source.is_declaration(global) && (linkage.is_discardable() || !self.is_whole());
        let is_lacking = old.is_none_or(|old| match linkage {
            Linkage::AvailableExternally => self.destination.is_declaration(old),
            _ => self.old_symbol(old).is_undefined(),
        });
        if is_on_offer && is_lacking {
            return self.define(global, old);
        }
        self.fates.set(global.index(), old.map_or(Fate::Declared, Fate::Yields));
        if old.is_none() && self.source.is_declaration(global) {
            self.reach.add_contents(self.source, global);
        }
        Ok(())
    }

    fn follow_references(&mut self) -> Result<(), LinkError> {
        loop {
            if let Some(global) = self.unopened.pop() {
                let members = self.source.comdat_of(global).and_then(|comdat| self.members.remove(&comdat));
                for member in members.unwrap_or_default() {
                    if !self.source.global(member).linkage.is_local() {
                        self.offer(member)?;
                    }
                }
                if self.is_whole() {
                    self.secure_target(global)?;
                }
                self.reach.add_contents(self.source, global);
            } else if let Some(global) = self.reach.next_global(self.source) {
                self.refer(global)?;
            } else {
                return Ok(());
            }
        }
    }

    /// An alias or ifunc stands for the source's own definition. If that does not prevail, it gets a private copy.
    fn secure_target(&mut self, global: Global) -> Result<(), LinkError> {
        let (GlobalKind::Alias(target) | GlobalKind::IFunc(target)) = self.source.global(global).kind else {
            return Ok(());
        };
        let Some(base) = self.source.base_global(target).filter(|&base| !self.source.is_declaration(base)) else {
            return Ok(());
        };
        self.refer(base)?;
        if matches!(self.fates.get(base.index()), Some(Fate::Defined(_))) {
            return Ok(());
        }
        if let Some(function) = self.source.as_function(base) {
            self.source.load(function).map_err(|cause| self.new_symbol(base).error(cause))?;
        }
        let copy = *self.copies.entry(base).or_insert_with(|| add_private_copy(self.source, base));
        self.source.global_mut(copy).comdat = None;
        let target = with_replaced(self.source, target, base, copy.into());
        self.source.global_mut(global).operands_mut().for_each(|operand| *operand = target);
        Ok(())
    }

    fn check_sync_scopes(&self) -> Result<(), LinkError> {
        let names = [self.destination, &*self.source]
            .map(|module| module.sync_scopes().map(|scope| module.sync_scope_name(scope)));
        if names.into_iter().flatten().collect::<HashSet<_>>().len() > limits::SYNC_SCOPES {
            let cause = format_args!("together they have more than {} synchronisation scopes", limits::SYNC_SCOPES);
            return Err(LinkError::new("", self.source.name(), cause));
        }
        Ok(())
    }
}

/// Adds an unnamed copy of a definition that no other module can see.
pub(super) fn add_private_copy(module: &mut Module, global: Global) -> Global {
    let copy = match (module.as_function(global), *module.global(global)) {
        (Some(function), _) => module.clone_function(function, "").into(),
        (None, data) => module.add_global("", data),
    };
    let data = module.global_mut(copy);
    (data.linkage, data.visibility, data.dll_storage) = (Linkage::Private, Visibility::Default, None);
    copy
}

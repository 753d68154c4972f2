//! What the pass asks about every call, worked out once for each callee and each call site.

use super::library;
use crate::Module;
use crate::ir::{AttrKind, AttrList, AttrPlace, CallSite, InstRef, MemoryEffects, Tables};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Traits: u8 {
        const NO_RETURN = 1;
        const RETURNS_TWICE = 1 << 1;
        /// Some argument is `byval`.
        const BY_VALUE = 1 << 2;
        /// It needs `nobuiltin` to be sure to reach the runtime's interceptor.
        const EXPANDABLE = 1 << 3;
    }
}

impl Traits {
    fn of(tables: &Tables, list: AttrList) -> Self {
        let mut traits = Self::empty();
        for (place, set) in tables.attr_sets(list) {
            if place == AttrPlace::Function {
                traits.set(Self::NO_RETURN, tables.has_attr(set, AttrKind::NoReturn));
                traits.set(Self::RETURNS_TWICE, tables.has_attr(set, AttrKind::ReturnsTwice));
            } else if tables.has_attr(set, AttrKind::ByVal) {
                traits |= Self::BY_VALUE;
            }
        }
        traits
    }

    /// By [`Global::index`](crate::Global::index).
    pub fn of_callees(module: &Module) -> Vec<Self> {
        let (mut all, triple) = (vec![Self::empty(); module.global_bound()], module.target());
        for function in module.functions() {
            let is_expandable = !module.global(function).linkage.is_local()
                && library::is_expandable(&triple, module.global_name(function))
                && super::memory_effects(module, function) != MemoryEffects::NONE;
            all[function.index()] = Self::of(module, module.function(function).attributes);
            all[function.index()].set(Self::EXPANDABLE, is_expandable);
        }
        all
    }
}

#[derive(Default)]
pub(super) struct SiteTraits(hashbrown::HashMap<CallSite, Traits, foldhash::fast::FixedState>);

impl SiteTraits {
    /// Those of a call and of its callee. `callees` is from [`Traits::of_callees`].
    #[inline]
    pub fn of(&mut self, callees: &[Traits], call: InstRef<'_>, site: CallSite) -> Traits {
        let tables = call.function().tables();
        let own = *self.0.entry(site).or_insert_with(|| Traits::of(tables, tables.call_info(site).attributes));
        own | call.operand(0).as_global().map_or(Traits::empty(), |callee| callees[callee.index()])
    }
}

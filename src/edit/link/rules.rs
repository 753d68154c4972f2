//! Which of two globals, or comdats, of one name prevails.

use super::LinkError;
use super::trial::Trial;
use crate::ir::{AttrKind, AttrList, AttrPlace, ComdatKind, GlobalData, Linkage, Tables, Visibility};
use crate::{Global, Module};

/// A global with its module.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'m> {
    pub tables: &'m Tables,
    pub global: Global,
}

impl<'m> Symbol<'m> {
    pub(super) fn data(self) -> &'m GlobalData {
        self.tables.global(self.global)
    }

    /// Whether an object file would not define it.
    pub(super) fn is_undefined(self) -> bool {
        self.tables.is_declaration(self.global) || self.data().linkage == Linkage::AvailableExternally
    }

    fn size(self) -> u64 {
        let ty = self.data().value_type;
        if self.tables.is_sized(ty) { self.tables.alloc_size(ty).min } else { 0 }
    }

    pub(super) fn error(self, cause: impl std::fmt::Display) -> LinkError {
        LinkError::new("@", self.tables.global_name(self.global), cause)
    }
}

/// Whether the definition `new` takes the place of `old`.
pub(super) fn prevails(old: Symbol<'_>, new: Symbol<'_>) -> Result<bool, LinkError> {
    use Linkage::*;
    Ok(match (old.data().linkage, new.data().linkage) {
        (_, AvailableExternally) => old.tables.is_declaration(old.global),
        _ if old.is_undefined() => true,
        (LinkOnce | LinkOnceOdr | Weak | WeakOdr, Common) | (LinkOnce | LinkOnceOdr, Weak | WeakOdr) => true,
        (Common, Common) => new.size() > old.size(),
        (_, linkage) if linkage.is_weak_for_linker() => false,
        (linkage, _) if linkage.is_weak_for_linker() => true,
        _ => return Err(new.error("both modules define it")),
    })
}

/// Gives `kept` what holds for both it and `other`, the global of the same name that does not prevail.
pub(super) fn reconcile(kept: &mut GlobalData, other: &GlobalData) {
    let secrecy = |visibility| {
        [Visibility::Default, Visibility::Protected, Visibility::Hidden].iter().position(|&v| v == visibility)
    };
    kept.visibility = std::cmp::max_by_key(kept.visibility, other.visibility, |&visibility| secrecy(visibility));
    kept.unnamed_addr = kept.unnamed_addr.min(other.unnamed_addr);
    if (kept.linkage, other.linkage) == (Linkage::Common, Linkage::Common) {
        kept.align = kept.align.max(other.align);
    }
    if let (Some(kept), Some(other)) = (kept.as_variable_mut(), other.as_variable())
        && kept.initializer.is_none()
        && other.initializer.is_none()
    {
        kept.constant &= other.constant;
    }
}

/// Whose members of a comdat are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    Destination,
    Source,
    Both,
}

/// Chooses between two comdats of one name.
pub(super) fn choose_comdat(
    name: &[u8],
    (destination, old): (&Module, ComdatKind),
    (source, new): (&Module, ComdatKind),
) -> Result<Keep, LinkError> {
    use ComdatKind::*;
    let error = |cause: &str| LinkError::new("comdat $", name, cause);
    let kind = match (old, new) {
        (Any, Largest) | (Largest, Any) => Largest,
        _ if old == new => old,
        _ => return Err(error(&format!("one module selects it by {old} and the other by {new}"))),
    };
    let leaders = || {
        let leaders = [destination, source].map(|module| {
            let global = module.find_global(name).and_then(|global| module.aliased_global(global));
            global
                .filter(|&global| module.global(global).as_variable().is_some())
                .map(|global| Symbol { tables: module, global })
        });
        leaders[0].zip(leaders[1]).ok_or_else(|| error(&format!("selection by {kind} needs a variable of that name")))
    };
    Ok(match kind {
        Any => Keep::Destination,
        NoDeduplicate => Keep::Both,
        Largest if leaders().map(|(old, new)| new.size() > old.size())? => Keep::Source,
        SameSize if leaders().map(|(old, new)| new.size() != old.size())? => return Err(error("the sizes differ")),
        ExactMatch if !leaders().map(|(old, new)| has_same_content(old, new))? => {
            return Err(error("the contents differ"));
        }
        Largest | SameSize | ExactMatch => Keep::Destination,
    })
}

fn has_same_content(old: Symbol<'_>, new: Symbol<'_>) -> bool {
    let mut trial = Trial::new();
    let [old, new] = [old, new].map(|symbol| {
        let initializer = symbol.data().operands().next();
        trial.metadata(symbol.tables, initializer.into_iter().map(Into::into))
    });
    old == new
}

/// `nocallback` says that a callee never enters its caller's module, which need not hold of a larger module.
pub(super) fn allow_callbacks(tables: &mut Tables, list: AttrList) -> AttrList {
    if tables.has_attr(tables.attrs_at(list, AttrPlace::Function), AttrKind::NoCallback) {
        tables.without_attr(list, AttrPlace::Function, AttrKind::NoCallback)
    } else {
        list
    }
}

//! A scratch module in which things of two modules can be compared, with neither changed.

use super::identities::{Identities, Merging};
use super::reach::Reach;
use crate::edit::map::{Extent, Mapper};
use crate::ir::body::Remap;
use crate::ir::{GlobalData, Metadata, Tables};
use crate::{Module, Type};

pub(super) struct Trial {
    pub module: Module,
    identities: Identities,
}

impl Trial {
    pub(super) fn new() -> Self {
        let module = Module::new("");
        Self { identities: Identities::new(&module), module }
    }

    pub(super) fn ty(&mut self, from: &Tables, ty: Type) -> Type {
        Mapper::new(Some(from), &mut self.module, Extent::Part, Merging::new(&mut self.identities, false)).ty(ty)
    }

    /// Globals that are not local become one if they have the same name.
    pub(super) fn metadata(&mut self, from: &Tables, roots: impl Iterator<Item = Metadata> + Clone) -> Vec<Metadata> {
        let mut reach = Reach::new(from, Extent::Part, false);
        roots.clone().for_each(|root| reach.add(root.raw));
        let mut mapper =
            Mapper::new(Some(from), &mut self.module, Extent::Part, Merging::new(&mut self.identities, false));
        while let Some(global) = reach.next_global(from) {
            let (data, target) = (from.global(global), &mut *mapper.ends.target);
            let name = if data.linkage.is_local() { &[] } else { from.global_name(global) };
            let stand_in = GlobalData { address_space: data.address_space, ..GlobalData::variable(Type::I8, None) };
            let same = target.find_global(name).filter(|&same| target.type_of(same) == from.type_of(global));
            let stand_in = same.unwrap_or_else(|| target.add_global(name, stand_in));
            mapper.set_global(global, Some(stand_in.into()));
        }
        roots.map(|root| mapper.metadata(root)).collect()
    }
}

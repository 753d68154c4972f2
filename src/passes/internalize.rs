//! `internalize`: definitions become local to the module.

use std::collections::{HashMap, HashSet};

use super::{Outcome, Params, Pass, PassError, PipelineError};
use crate::build::UsedList;
use crate::ir::{Comdat, ComdatKind, DllStorage, GlobalKind, Linkage, ObjectFormat, Visibility};
use crate::{Global, Module};

/// What code generation refers to by name.
const RUNTIME_NAMES: [&str; 4] = ["__stack_chk_fail", "__stack_chk_guard", "__ssp_canary_word", "__llvm_rpc_client"];

/// Gives `internal` linkage to all definitions but those that it is told to preserve and those in `llvm.used`.
///
/// As in LLVM, `main` is not special.
#[doc(alias = "InternalizePass")]
#[derive(Clone, Debug, Default)]
pub struct Internalize {
    preserved: Vec<Vec<u8>>,
}

impl Internalize {
    /// The pass that leaves the globals with these names as they are.
    pub fn preserving(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { preserved: names.into_iter().map(|name| name.as_ref().to_vec()).collect() }
    }

    pub(super) fn from_params(params: &mut Params<'_>) -> Result<Self, PipelineError> {
        Ok(Self::preserving(params.values("preserve-gv")))
    }
}

impl Pass for Internalize {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        let names = self.preserved.iter().map(Vec::as_slice).chain(RUNTIME_NAMES.map(str::as_bytes));
        let mut preserved: HashSet<Global> = names.filter_map(|name| module.find_global(name)).collect();
        preserved.extend(module.used_globals(UsedList::Linker));
        let stays = |global: Global| {
            let data = module.global(global);
            module.is_declaration(global)
                || matches!(data.linkage, Linkage::AvailableExternally | Linkage::Appending)
                || data.dll_storage == Some(DllStorage::Export)
                || data.as_variable().is_some_and(|variable| variable.externally_initialized)
                || (!data.linkage.is_local() && preserved.contains(&global))
        };

        // A comdat stays whole: how many members it has, and whether one of them stays.
        let mut comdats = HashMap::<Comdat, (usize, bool)>::new();
        let globals: Vec<_> =
            module.globals().map(|global| (global, module.comdat_of(global), stays(global))).collect();
        for &(_, comdat, stays) in &globals {
            if let Some((members, any_stays)) = comdat.map(|comdat| comdats.entry(comdat).or_default()) {
                (*members, *any_stays) = (*members + 1, *any_stays || stays);
            }
        }
        let has_no_deduplicate = module.target().object_format != ObjectFormat::Wasm;
        for (global, comdat, stays) in globals {
            let (members, stays) = comdat.map_or((0, stays), |comdat| comdats[&comdat]);
            if stays {
                continue;
            }
            let data = module.global_mut(global);
            if !data.linkage.is_local() {
                (data.linkage, data.visibility, data.dll_storage) = (Linkage::Internal, Visibility::Default, None);
            }
            match comdat.filter(|_| !matches!(data.kind, GlobalKind::Alias(_))) {
                Some(_) if members == 1 => data.comdat = None,
                // It still ties its members together, but must not be merged with another module's.
                Some(comdat) if has_no_deduplicate => module.set_comdat_kind(comdat, ComdatKind::NoDeduplicate),
                _ => {}
            }
        }
        let missing = self.preserved.iter().filter(|name| module.find_global(name).is_none());
        let warnings = missing.map(|name| format!("there is no @{} to preserve", name.escape_ascii())).collect();
        Ok(Outcome { warnings, ..Outcome::default() })
    }
}

//! `strip-debug`

use super::{Outcome, Pass, PassError};
use crate::Module;
use crate::ir::{Metadata, Node, NodeKind};

/// `strip-debug`: [`Module::strip_debug_info`] as a pass.
///
/// A compile unit that other named metadata leads to stays listed in `!llvm.dbg.cu`, as a valid module needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct StripDebug;

impl Pass for StripDebug {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        module.strip_debug_info();
        let units = units_within_named_metadata(module);
        if !units.is_empty() {
            *module.named_metadata_mut("llvm.dbg.cu") = units;
        }
        Ok(Outcome::default())
    }
}

fn units_within_named_metadata(module: &Module) -> Vec<Node> {
    let mut pending: Vec<Node> = module.all_named_metadata().flat_map(|(_, nodes)| nodes).copied().collect();
    let (mut seen, mut units) = (vec![false; module.node_bound()], Vec::new());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node.index()], true) {
            let node = module.node(node);
            units.extend((node.kind() == NodeKind::CompileUnit).then(|| node.id()));
            pending.extend(node.fields().filter_map(Metadata::as_node));
        }
    }
    units
}

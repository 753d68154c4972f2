//! `globaldce`: globals that nothing needs are erased.

use std::collections::{HashMap, HashSet};

use super::{Outcome, Pass, PassError};
use crate::ir::{AttachmentKind, Comdat, Metadata};
use crate::{Global, Module, Value};

/// Erases the declarations and discardable definitions that no other definition needs, directly or not.
///
/// The members of a comdat stay or go together. Of metadata, only `!associated` and `!implicit.ref` keep
/// a global alive, since they are not valid without it.
#[doc(alias = "GlobalDCEPass")]
#[derive(Clone, Copy, Debug, Default)]
pub struct GlobalDce;

impl Pass for GlobalDce {
    fn run(&mut self, module: &mut Module) -> Result<Outcome, PassError> {
        let mut members = HashMap::<Comdat, Vec<Value>>::new();
        for global in module.globals() {
            module
                .comdat_of(global)
                .into_iter()
                .for_each(|comdat| members.entry(comdat).or_default().push(global.into()));
        }
        let is_root =
            |&global: &Global| !module.is_declaration(global) && !module.global(global).linkage.is_discardable();
        let mut pending: Vec<Value> = module.globals().filter(is_root).map(Value::from).collect();
        let (mut live, mut seen) = (vec![false; module.global_bound()], HashSet::new());
        while let Some(value) = pending.pop() {
            match value.as_global() {
                Some(global) if !std::mem::replace(&mut live[global.index()], true) => {
                    pending.extend(module.global(global).operands());
                    for attachment in module.attachments(module.global(global).attachments) {
                        if [AttachmentKind::ASSOCIATED, AttachmentKind::IMPLICIT_REF].contains(&attachment.kind) {
                            pending.extend(module.node(attachment.node).fields().filter_map(Metadata::as_value));
                        }
                    }
                    pending.extend(
                        module.comdat_of(global).and_then(|comdat| members.remove(&comdat)).unwrap_or_default(),
                    );
                    let body = module.as_function(global).and_then(|function| module.body(function));
                    for inst in body.into_iter().flat_map(|body| body.all_insts()) {
                        pending.extend(inst.operands().filter(|operand| operand.is_constant()));
                    }
                }
                None if !module.constant_operands(value).is_empty() && seen.insert(value) => {
                    pending.extend(module.constant_operands(value));
                }
                _ => {}
            }
        }
        let dead: Vec<Global> = module.globals().filter(|global| !live[global.index()]).collect();
        module.erase_globals(&dead)?;
        Ok(Outcome::default())
    }
}

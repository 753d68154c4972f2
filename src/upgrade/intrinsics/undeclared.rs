//! Calls in text of intrinsics that it does not declare. One name may stand for several overloads.

use super::rule::Old;
use super::{Plan, Successor};
use crate::ir::storage::HashMap;
use crate::ir::{Error, Function, Global, Intrinsic, Module, Type, invalid};
use crate::upgrade::{BadCallee, loaded_functions};

impl Plan {
    /// Points each call of a stand-in at a declaration of the call's type, and erases the stand-ins.
    pub(super) fn declare_called(&mut self, module: &mut Module, undeclared: &[Global]) -> Result<(), BadCallee> {
        if undeclared.is_empty() {
            return Ok(());
        }
        let mut calls: HashMap<Global, Vec<_>> = undeclared.iter().map(|&stand_in| (stand_in, Vec::new())).collect();
        for function in loaded_functions(module) {
            for call in module.body_mut(function).view().all_insts() {
                if let Some(info) = call.call_info()
                    && let Some(list) = call.operand(0).as_global().and_then(|callee| calls.get_mut(&callee))
                {
                    list.push((function, call.id(), info.ty));
                }
            }
        }
        let mut named: Vec<_> =
            undeclared.iter().map(|&global| (module.global_name(global).to_vec(), global)).collect();
        named.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        undeclared.iter().for_each(|&stand_in| module.rename_global(stand_in, ""));
        for (name, stand_in) in named {
            let mut declared = HashMap::default();
            for (function, call, ty) in calls.remove(&stand_in).unwrap_or_default().into_iter().rev() {
                let callee = match declared.get(&ty) {
                    Some(&callee) => callee,
                    None => {
                        self.declare_as(module, &name, ty).map_err(|cause| BadCallee { callee: stand_in, cause })?
                    }
                };
                declared.insert(ty, callee);
                module.body_mut(function).set_operand_unchecked(call, 0, callee);
            }
        }
        undeclared.iter().for_each(|&stand_in| module.erase_global_unchecked(stand_in));
        Ok(())
    }

    /// What a call of this name and type calls: an intrinsic, or a retired declaration that is made for it.
    fn declare_as(&mut self, module: &mut Module, name: &[u8], ty: Type) -> Result<Function, Error> {
        let rank = self.declarations.next_rank();
        let old = Old::new(module, name, ty);
        let declared = match (old.successor(module), old.fitting) {
            (Some(Successor::Renamed(intrinsic, overloads)), _)
            | (None | Some(Successor::Rebuilt(..)), Some((intrinsic, overloads))) => {
                self.declarations.claim(module, intrinsic, &overloads, rank)
            }
            (Some(successor), _) => {
                let function = module.add_function_of_type([name, super::SET_ASIDE].concat(), ty);
                self.retire(module, function, successor, rank);
                Some(function)
            }
            (None, None) => None,
        };
        declared.ok_or_else(|| match Intrinsic::from_name(name) {
            Some(intrinsic) => invalid!("intrinsic {intrinsic} cannot be called as {}", module.show_type(ty)),
            None => invalid!("@{} is not declared, and no intrinsic has that name", name.escape_ascii()),
        })
    }
}

//! Changing a call that is already there.

use smallvec::SmallVec;

use crate::ir::{AttrKind, AttrList, AttrPlace, Attribute, CallInfo, Error, FunctionMut, Tables, invalid};
use crate::{Function, Inst, Value};

impl FunctionMut<'_> {
    /// Makes a `call`, `invoke` or `callbr` call a function, with that function's type and calling convention.
    ///
    /// It is an error if the arguments or the result do not suit that type. The call keeps its attributes.
    #[doc(alias = "setCalledFunction")]
    #[track_caller]
    pub fn set_callee(&mut self, call: Inst, callee: Function) -> Result<(), Error> {
        let view = self.view().inst(call);
        let (op, flags) = (view.op(), view.flags());
        let old_site = op.call_site().ok_or_else(|| invalid!("{} has no callee", op.keyword()))?;
        let (ty, convention) = (self.global(callee).value_type, self.function(callee).convention);
        let old = self.call_info(old_site);
        let (keeps_type, mut site) = (old.ty == ty, old_site);
        if !keeps_type || old.convention != convention {
            site = self.changed_call_site(site, |_, info| *info = CallInfo { ty, convention, ..*info });
        }
        if keeps_type {
            if site != old_site {
                self.set_call_attributes(call, site);
            }
            self.set_operand_unchecked(call, 0, callee);
            return Ok(());
        }
        let mut operands: SmallVec<[Value; 16]> = self.view().inst(call).operands().collect();
        operands[0] = callee.into();
        self.try_rewrite(call, op.with_call_site(site), flags, &operands)
    }

    /// Adds an attribute to a call that is already there. Panics on any other value.
    #[doc(alias = "addFnAttr", alias = "addParamAttr", alias = "addRetAttr")]
    #[track_caller]
    pub fn add_call_attr(&mut self, call: impl Into<Value>, place: AttrPlace, attribute: impl Into<Attribute>) {
        self.change_call_attrs(call.into(), |tables, list| tables.with_attr(list, place, attribute));
    }

    /// Takes an attribute from a call, if it has it. The callee's own attributes stay. Panics on any other value.
    #[doc(alias = "removeFnAttr", alias = "removeParamAttr", alias = "removeRetAttr")]
    #[track_caller]
    pub fn remove_call_attr(&mut self, call: impl Into<Value>, place: AttrPlace, kind: AttrKind) {
        self.change_call_attrs(call.into(), |tables, list| tables.without_attr(list, place, kind));
    }

    #[track_caller]
    fn change_call_attrs(&mut self, call: Value, change: impl FnOnce(&mut Tables, AttrList) -> AttrList) {
        let inst = self.view().definition(call).map(|inst| (inst.id(), inst.op()));
        let Some((inst, op, site)) = inst.and_then(|(inst, op)| Some((inst, op, op.call_site()?))) else {
            panic!("only a call has attributes")
        };
        let site = self.changed_call_site(site, |tables, info| info.attributes = change(tables, info.attributes));
        self.set_op(inst, op.with_call_site(site));
    }
}

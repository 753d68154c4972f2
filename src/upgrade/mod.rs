//! Older forms of IR to LLVM 22's, once for both readers.
//!
//! LLVM makes some upgrades only when it reads bitcode. Text gets those too, unless they would hide a fault that
//! `llvm-as` reports. Nothing here may count on the module being valid.

mod attributes;
mod bodies;
mod flags;
mod intrinsics;
mod layout;
mod metadata;
mod nvvm;
mod objc;

pub(crate) use attributes::{OldAttribute, with_attributes, without_misfits};
use intrinsics::Plan;
pub(crate) use layout::data_layout;
pub(crate) use metadata::has_faulty_weights;

use crate::ir::{BodyState, DataLayout, Error, Function, Global, Module};

/// The form that a module was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Text,
    Bitcode,
}

/// A callee that text never declares, and why it cannot be an intrinsic.
pub(crate) struct BadCallee {
    pub callee: Global,
    pub cause: Error,
}

/// Upgrades a module that was read from text. Equal nodes must have been merged.
///
/// `undeclared` has the stand-ins, of any kind and type, for the `llvm.*` names that are called but never declared.
/// Each has its name and is used only as a callee. On success they are erased.
pub(crate) fn text_module(module: &mut Module, undeclared: &[Global]) -> Result<(), BadCallee> {
    let plan = Plan::for_text(module, undeclared)?;
    whole_module(module, plan, Source::Text);
    objc::category_sections(module);
    // Last, since the alignments that the text leaves out follow from the layout as written.
    let written = module.data_layout().as_str();
    let upgraded = data_layout(written, module.triple());
    if upgraded != written
        && let Ok(layout) = DataLayout::parse(&upgraded)
    {
        module.set_data_layout(layout);
    }
    Ok(())
}

/// Upgrades a module that was read from bitcode, with all its bodies. Equal nodes must have been merged.
pub(crate) fn bitcode_module(module: &mut Module) {
    let plan = Plan::for_bitcode(module);
    whole_module(module, plan, Source::Bitcode);
}

impl Module {
    /// Replaces the string attributes that LLVM retired before version 11, such as `"no-frame-pointer-elim"`.
    ///
    /// As in LLVM, reading bitcode does this, and reading text does not.
    pub fn upgrade_string_attributes(&mut self) {
        if attributes::may_have_old_strings(self) {
            attributes::upgrade_strings(self);
            bodies::upgrade_strings(self);
        }
    }
}

fn whole_module(module: &mut Module, mut plan: Plan, source: Source) {
    all_but_bodies(module, &mut plan, source);
    plan.rewrite_all_calls(module);
    bodies::upgrade_all(module, source);
    plan.erase_retired(module);
}

fn all_but_bodies(module: &mut Module, plan: &mut Plan, source: Source) {
    attributes::upgrade_globals(module, source);
    metadata::move_local_imports(module);
    if source == Source::Bitcode {
        flags::copy_linker_options(module);
    }
    flags::upgrade(module);
    nvvm::annotations(module);
    objc::runtime_calls(module, plan);
    flags::copy_branch_protection(module);
}

/// The functions whose instructions are at hand, in module order.
fn loaded_functions(module: &Module) -> Vec<Function> {
    module.functions().filter(|&function| module.body_state(function) == BodyState::Loaded).collect()
}

/// The upgrade of bitcode whose bodies are loaded on demand.
pub(crate) struct Lazy {
    plan: Plan,
}

impl Lazy {
    /// Upgrades all but the bodies. Retired declarations stay, for the bodies to refer to.
    pub(crate) fn begin(module: &mut Module) -> Self {
        let mut plan = Plan::for_bitcode(module);
        all_but_bodies(module, &mut plan, Source::Bitcode);
        Self { plan }
    }

    /// Upgrades a body that was just loaded.
    pub(crate) fn body(&self, module: &mut Module, function: Function) {
        self.plan.rewrite_calls(module, function);
        bodies::upgrade_one(module, function);
    }

    /// Erases the retired declarations, once every body is loaded.
    pub(crate) fn finish(&self, module: &mut Module) {
        self.plan.erase_retired(module);
    }
}

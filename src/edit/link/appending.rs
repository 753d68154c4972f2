//! Arrays with `appending` linkage, such as the list of constructors.

use super::LinkError;
use super::rules::Symbol;
use super::trial::Trial;
use crate::ir::{Constant, Linkage, Tables, limits};
use crate::{Global, Module, Value};

/// Whether `new` can go at the end of `old`, if either has appending linkage.
pub(super) fn check(old: Symbol<'_>, new: Symbol<'_>) -> Result<(), LinkError> {
    if old.is_undefined() && old.data().as_variable().is_some() {
        return Ok(());
    }
    let (left, right) = (old.data(), new.data());
    let mut trial = Trial::new();
    let mut element =
        |symbol: Symbol<'_>| Some(trial.ty(symbol.tables, symbol.tables.member_type(symbol.data().value_type, 0)?));
    let is_constant = |symbol: Symbol<'_>| symbol.data().as_variable().map(|variable| variable.constant);
    let differences = [
        ("linkage", (left.linkage, right.linkage) != (Linkage::Appending, Linkage::Appending)),
        ("constness", is_constant(old) != is_constant(new)),
        ("alignment", left.align != right.align),
        ("visibility", left.visibility != right.visibility),
        ("unnamed_addr", left.unnamed_addr != right.unnamed_addr),
        ("section", old.tables.bytes(left.section) != new.tables.bytes(right.section)),
        ("address space", left.address_space != right.address_space),
        ("element type", element(old).is_none() || element(old) != element(new)),
    ];
    match differences.iter().find(|(_, differs)| *differs) {
        Some((what, _)) => Err(new.error(format_args!("an appending array must have the same {what} in both modules"))),
        None => check_length(old).and(check_length(new)),
    }
}

/// Whether the elements can be listed. One word, such as `zeroinitializer`, can stand for any number of them.
pub(super) fn check_length(array: Symbol<'_>) -> Result<(), LinkError> {
    let (tables, data, most) = (array.tables, array.data(), limits::FOLDED_MEMBERS);
    let is_one_word =
        |value| matches!(tables.constant(value), Some(Constant::Null | Constant::Undef | Constant::Poison));
    if data.operands().any(is_one_word) && tables.member_count(data.value_type) > Some(most) {
        return Err(array.error(format_args!("an appending array of more than {most} elements must list them")));
    }
    Ok(())
}

/// The elements of a variable that is an array.
pub(super) fn elements(tables: &mut Tables, array: Global) -> Vec<Value> {
    let initializer = tables.global(array).operands().next();
    (0..).map_while(|index| tables.const_member(initializer?, index)).collect()
}

/// Makes a variable that is an array hold these elements.
pub(super) fn set_elements(module: &mut Module, array: Global, elements: &[Value]) {
    let Some(element) = module.member_type(module.global(array).value_type, 0) else { return };
    let ty = module.array_type(element, elements.len() as u64);
    let initializer = module.const_aggregate(ty, elements);
    let data = module.global_mut(array);
    data.value_type = ty;
    data.operands_mut().for_each(|operand| *operand = initializer);
}

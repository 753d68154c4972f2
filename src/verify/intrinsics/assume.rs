//! The operand bundles of `llvm.assume`, each of which states an attribute.

use smallvec::SmallVec;

use crate::ir::{AttrKind, AttrPlaces, AttrShape, Type, Value, ensure, invalid};
use crate::verify::attributes::is_known_string;
use crate::verify::calls::Call;
use crate::verify::checker::Checked;
use crate::verify::lookup;

pub(super) fn check(call: &Call<'_>) -> Checked {
    let body = call.body;
    ensure!(call.info.bundles.is_empty() || call.arg(0) == Value::TRUE, "with bundles, the condition must be true");
    for bundle in call.inst.bundles() {
        let tag = body.bytes(bundle.tag);
        let types: SmallVec<[Type; 4]> = bundle.operands.clone().map(|value| body.type_of(value)).collect();
        let pointer_then_integers = || types[0].is_pointer() && types[1..].iter().all(|ty| ty.is_int());
        let (fits, expected) = match AttrKind::from_keyword(tag) {
            Some(AttrKind::Align) => {
                (matches!(types.len(), 2 | 3) && pointer_then_integers(), "a pointer and one or two integers")
            }
            Some(AttrKind::Dereferenceable) => {
                (types.len() == 2 && pointer_then_integers(), "a pointer and an integer")
            }
            Some(kind) if kind.shape() == AttrShape::Int => {
                let is_constant = bundle.operands.get(1).is_some_and(|value| lookup::is_integer(&body, value));
                (types.len() == 2 && is_constant, "a value and an integer constant")
            }
            Some(kind) if kind.places().contains(AttrPlaces::PARAM) => (types.len() == 1, "one operand"),
            Some(_) => (types.is_empty(), "no operands"),
            None if tag == b"separate_storage" => {
                (types.len() == 2 && types.iter().all(|ty| ty.is_pointer()), "two pointers")
            }
            None if tag == b"ignore" || is_known_string(tag) => (types.len() <= 2, "at most two operands"),
            None => return Err(invalid!("\"{}\" is not an attribute", tag.escape_ascii())),
        };
        ensure!(fits, "a \"{}\" bundle takes {expected}", tag.escape_ascii());
    }
    Ok(())
}

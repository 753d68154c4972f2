//! The string attributes whose values LLVM checks.

use crate::ir::{AttrSet, Attribute, FunctionType, Tables, ensure};
use crate::verify::checker::Checked;

/// At most one of each group may be present.
const EXCLUSIVE: [&[&str]; 3] = [
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_out_za",
        "aarch64_inout_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &[
        "aarch64_new_zt0",
        "aarch64_in_zt0",
        "aarch64_out_zt0",
        "aarch64_inout_zt0",
        "aarch64_preserves_zt0",
        "aarch64_za_state_agnostic",
    ],
];

fn check_value(key: &[u8], value: &[u8], fits: bool) -> Checked {
    ensure!(fits, "\"{}\" cannot have the value \"{}\"", key.escape_ascii(), value.escape_ascii());
    Ok(())
}

/// Whether LLVM lists the key among its attributes.
pub(in crate::verify) fn is_known_string(key: &[u8]) -> bool {
    is_boolean(key) || matches!(key, b"denormal-fp-math" | b"denormal-fp-math-f32")
}

/// These are checked on results and parameters too.
pub(super) fn check_boolean(key: &[u8], value: &[u8]) -> Checked {
    check_value(key, value, matches!(value, b"" | b"true" | b"false") || !is_boolean(key))
}

fn is_boolean(key: &[u8]) -> bool {
    matches!(
        key,
        b"allow_direct_access_in_hot_patch_function"
            | b"less-precise-fpmad"
            | b"loader-replaceable"
            | b"marked_for_windows_hot_patching"
            | b"no-infs-fp-math"
            | b"no-inline-line-tables"
            | b"no-jump-tables"
            | b"no-nans-fp-math"
            | b"no-signed-zeros-fp-math"
            | b"profile-sample-accurate"
            | b"use-sample-profile"
    )
}

pub(super) fn check_function_set(tables: &Tables, set: AttrSet) -> Checked {
    let has = |key: &str| tables.string_attr(set, key).is_some();
    for attribute in tables.attribute_payloads(set) {
        let &Attribute::String(key, value) = attribute else { continue };
        let (key, value) = (tables.bytes(key), tables.bytes(value));
        check_boolean(key, value)?;
        check_value(key, value, value_fits(key, value))?;
        let lacks_scope = key == b"sign-return-address-key" && !has("sign-return-address");
        ensure!(!lacks_scope, "\"sign-return-address-key\" needs \"sign-return-address\"");
        for group in EXCLUSIVE.iter().filter(|_| key.starts_with(b"aarch64_")) {
            let present: Vec<_> = group.iter().filter(|key| has(key)).collect();
            ensure!(present.len() < 2, "{:?} and {:?} exclude each other", present[0], present[1]);
        }
    }
    Ok(())
}

fn value_fits(key: &[u8], value: &[u8]) -> bool {
    match key {
        b"frame-pointer" => matches!(value, b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved"),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => unsigned(value).is_some(),
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => !value.is_empty(),
        b"sign-return-address" => matches!(value, b"none" | b"all" | b"non-leaf"),
        b"sign-return-address-key" => matches!(value, b"a_key" | b"b_key"),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            matches!(value, b"" | b"true" | b"false")
        }
        b"denormal-fp-math" | b"denormal-fp-math-f32" => value
            .splitn(2, |&byte| byte == b',')
            .all(|mode| matches!(mode, b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic")),
        b"target-features" => value.is_empty() || items(value).all(|feature| matches!(feature, [b'+' | b'-', ..])),
        _ => true,
    }
}

pub(super) fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b',')
}

pub(super) fn unsigned(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

pub(super) fn check_modular_format(value: &[u8], signature: FunctionType<'_>) -> Checked {
    ensure!(items(value).count() >= 5, "\"modular-format\" needs at least five items");
    let last = signature.params.len() + usize::from(signature.variadic);
    let first_argument = items(value).nth(2).and_then(unsigned);
    let fits = first_argument.is_some_and(|position| (1..=last).contains(&(position as usize)));
    ensure!(fits, "the third item of \"modular-format\" must be a number from 1 to {last}");
    Ok(())
}

//! The attributes of a function or call as a whole.

use super::{Kinds, strings, vector_abi};
use crate::ir::{
    AllocKind as Allocation, AttrKind, AttrKind::*, AttrPlace, AttrPlaces, AttrSet, Attribute, Function, Tables, Type,
    UnnamedAddr, ensure, invalid,
};
use crate::verify::checker::Checked;
use crate::verify::lookup;

const EXCLUSIVE: &[Kinds] = &[
    Kinds::new(&[NoInline, AlwaysInline]),
    Kinds::new(&[OptimizeNone, OptimizeForDebugging, OptimizeForSize]),
    Kinds::new(&[OptimizeNone, OptimizeForDebugging, MinSize]),
    Kinds::new(&[SanitizeRealtime, SanitizeRealtimeBlocking]),
];

const MODULAR_FORMAT: &[u8] = b"modular-format";
const VECTOR_VARIANT: &[u8] = b"vector-function-abi-variant";
const ZEROED_VARIANT: &[u8] = b"alloc-variant-zeroed";

/// What the text form insists on in a group of attributes. It is all that is asked of those of a variable.
pub(in crate::verify) fn check_form(tables: &Tables, set: AttrSet) -> Checked {
    let is_misplaced = |&kind: &AttrKind| !kind.places().contains(AttrPlaces::FUNCTION) && kind != Align;
    if let Some(kind) = Kinds::of(tables, set).iter().find(is_misplaced) {
        return Err(invalid!("{kind} does not apply to a function or variable as a whole"));
    }
    for &attribute in tables.attribute_payloads(set) {
        match attribute {
            Attribute::Int(AllocKind, 0) => return Err(invalid!("allockind cannot be empty")),
            Attribute::Int(kind, number) => kind.check_number(number)?,
            Attribute::Type(kind, ty) => ensure!(!ty.is_void(), "{kind} cannot have type void"),
            // The rest are strings.
            _ => break,
        }
    }
    let is_twice = halves(tables, set, AllocSize).is_some_and(|(size, count)| size == count);
    ensure!(!is_twice, "allocsize cannot name one parameter twice");
    Ok(())
}

/// The rules that need nothing but the set.
pub(super) fn check_set(tables: &Tables, set: AttrSet) -> Checked {
    let kinds = Kinds::of(tables, set);
    ensure!(!kinds.has(Align), "align does not apply to a function as a whole");
    check_form(tables, set)?;
    kinds.check_exclusive(EXCLUSIVE)?;
    ensure!(!kinds.has(OptimizeNone) || kinds.has(NoInline), "optnone needs noinline");
    if let Some(kind) = allocation_kind(tables, set) {
        let action = kind & (Allocation::ALLOC | Allocation::REALLOC | Allocation::FREE);
        ensure!(action.bits().is_power_of_two(), "allockind needs exactly one of alloc, realloc and free");
        ensure!(action != Allocation::FREE || kind == action, "allockind(\"free\") takes no modifier");
        let both = Allocation::ZEROED | Allocation::UNINITIALIZED;
        ensure!(!kind.contains(both), "allockind cannot be both zeroed and uninitialized");
    }
    if let Some((min, max)) = halves(tables, set, VScaleRange) {
        ensure!(min.is_power_of_two(), "the minimum of vscale_range must be a power of two");
        let fits = max == 0 || (max.is_power_of_two() && max >= min);
        ensure!(fits, "the maximum of vscale_range must be 0, or a power of two not below the minimum");
    }
    strings::check_function_set(tables, set)
}

fn allocation_kind(tables: &Tables, set: AttrSet) -> Option<Allocation> {
    tables.int_attr(set, AllocKind).map(|bits| Allocation::from_bits_truncate(bits as u32))
}

fn halves(tables: &Tables, set: AttrSet, kind: AttrKind) -> Option<(u32, u32)> {
    tables.int_attr(set, kind).map(|both| ((both >> 32) as u32, both as u32))
}

/// Whether [`check_against_type`] has anything to check.
pub(super) fn is_about_type(tables: &Tables, set: AttrSet) -> bool {
    tables.attribute_payloads(set).iter().any(|&attribute| match attribute {
        Attribute::String(key, _) => matches!(tables.bytes(key), MODULAR_FORMAT | VECTOR_VARIANT | ZEROED_VARIANT),
        other => other.kind() == Some(AllocSize),
    })
}

pub(super) fn check_against_type(tables: &Tables, set: AttrSet, ty: Type) -> Checked {
    let signature = tables.signature(ty);
    if let Some((size, count)) = halves(tables, set, AllocSize) {
        for index in [size].into_iter().chain((count != u32::MAX).then_some(count)) {
            let is_integer = signature.params.get(index as usize).is_some_and(|ty| ty.is_int());
            ensure!(is_integer, "allocsize names parameter {index}, which is missing or not an integer");
        }
    }
    if let Some(format) = tables.string_attr(set, MODULAR_FORMAT) {
        strings::check_modular_format(format, signature)?;
    }
    check_zeroed_variant(tables, set, ty)?;
    let variant = tables.string_attr(set, VECTOR_VARIANT);
    variant.map_or(Ok(()), |variant| vector_abi::check(tables, variant, signature))
}

/// `jumptable` is only for a function whose address does not matter.
pub(in crate::verify) fn check_jump_table(kinds: Kinds, address: Option<UnnamedAddr>) -> Checked {
    ensure!(!kinds.has(JumpTable) || address == Some(UnnamedAddr::Global), "jumptable needs an unnamed_addr function");
    Ok(())
}

/// The rules for a function that do not hold for a call.
pub(in crate::verify) fn check_declared(tables: &Tables, function: Function) -> Checked {
    let (data, list) = (tables.global(function), tables.function(function).attributes);
    let set = tables.attrs_at(list, AttrPlace::Function);
    let kinds = Kinds::of(tables, set);
    ensure!(!kinds.has(Builtin), "builtin is only for calls");
    ensure!(!Kinds::of_params(tables, list).has(ElementType), "elementtype is only for calls");
    ensure!(tables.string_attr(set, "aarch64_zt0_undef").is_none(), "\"aarch64_zt0_undef\" is only for calls");
    check_jump_table(kinds, data.unnamed_addr)
}

fn check_zeroed_variant(tables: &Tables, set: AttrSet, ty: Type) -> Checked {
    let variant = tables.string_attr(set, ZEROED_VARIANT).and_then(|name| tables.find_global(name));
    let Some(variant) = variant.and_then(|variant| lookup::function(tables, variant.into())) else { return Ok(()) };
    let other = tables.function_attrs(variant, AttrPlace::Function);
    let family = |set| tables.string_attr(set, "alloc-family");
    let needs = "\"alloc-variant-zeroed\" must name a function";
    ensure!(family(set).is_none() || family(set) == family(other), "{needs} of the same \"alloc-family\"");
    let zeroes = allocation_kind(tables, other).is_some_and(|kind| kind.contains(Allocation::ZEROED));
    ensure!(zeroes, "{needs} with allockind(\"zeroed\")");
    ensure!(tables.global(variant).value_type == ty, "{needs} of the same type");
    Ok(())
}

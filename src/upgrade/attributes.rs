//! Attributes that were renamed, or that have become something else.

use smallvec::SmallVec;

use super::Source;
use crate::ir::{
    AttrKind, AttrList, AttrPlace, AttrSet, Attribute, Function, GlobalKind, MemoryEffects, MemoryLocation, ModRef,
    Module, Tables, Type,
};

/// An attribute that has no [`AttrKind`], or none in this place.
#[derive(Clone, Copy)]
pub(crate) enum OldAttribute {
    /// Only on a function or call as a whole. The intersection of those in one group becomes its `memory`.
    Memory(MemoryEffects),
    /// `nocapture`, which is `captures(none)`.
    NoCapture,
}

const ARGUMENTS: MemoryEffects = MemoryEffects::NONE.with(MemoryLocation::Argument, ModRef::ReadWrite);

const fn and_inaccessible(effects: MemoryEffects) -> OldAttribute {
    OldAttribute::Memory(effects.with(MemoryLocation::Inaccessible, ModRef::ReadWrite))
}

/// Each with its keyword and its number in bitcode.
const OLD_ATTRIBUTES: [(&str, u64, OldAttribute); 7] = [
    ("nocapture", 11, OldAttribute::NoCapture),
    ("readnone", 20, OldAttribute::Memory(MemoryEffects::NONE)),
    ("readonly", 21, OldAttribute::Memory(MemoryEffects::everywhere(ModRef::Read))),
    ("writeonly", 52, OldAttribute::Memory(MemoryEffects::everywhere(ModRef::Write))),
    ("argmemonly", 45, OldAttribute::Memory(ARGUMENTS)),
    ("inaccessiblememonly", 49, and_inaccessible(MemoryEffects::NONE)),
    ("inaccessiblemem_or_argmemonly", 50, and_inaccessible(ARGUMENTS)),
];

impl OldAttribute {
    pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
        OLD_ATTRIBUTES.iter().find(|old| old.0.as_bytes() == word).map(|old| old.2)
    }

    pub(crate) fn from_code(code: u64) -> Option<Self> {
        OLD_ATTRIBUTES.iter().find(|old| old.1 == code).map(|old| old.2)
    }
}

const KEEP_FRAME: &str = "no-frame-pointer-elim";
const KEEP_FRAME_UNLESS_LEAF: &str = "no-frame-pointer-elim-non-leaf";
const NULL_IS_VALID: &str = "null-pointer-is-valid";
const SECTION: &str = "implicit-section-name";

/// Whether the module has any of these strings at all, which spares most modules a search for them.
pub(super) fn mentions(tables: &Tables, strings: &[&str]) -> bool {
    strings.iter().any(|string| tables.find_str(string.as_bytes()).is_some())
}

pub(super) fn may_have_old_strings(tables: &Tables) -> bool {
    mentions(tables, &[KEEP_FRAME, KEEP_FRAME_UNLESS_LEAF, NULL_IS_VALID])
}

/// The set without the string attributes of these keys, and with `added`.
fn edited(tables: &mut Tables, set: AttrSet, removed: &[&str], added: &[Attribute]) -> AttrSet {
    let is_removed = |key| removed.iter().any(|removed| removed.as_bytes() == tables.bytes(key));
    let kept = tables.attributes(set).filter(|old| !matches!(*old, Attribute::String(key, _) if is_removed(key)));
    let all: SmallVec<[Attribute; 32]> = kept.chain(added.iter().copied()).collect();
    tables.attr_set(all)
}

/// The value of a function's own string attribute.
pub(super) fn function_string<'m>(tables: &'m Tables, function: Function, key: &str) -> Option<&'m [u8]> {
    tables.string_attr(tables.function_attrs(function, AttrPlace::Function), key)
}

/// Sets or removes a function's own string attribute.
pub(super) fn set_function_string(module: &mut Module, function: Function, key: &str, value: Option<&str>) {
    let added = value.map(|value| module.string_attribute(key, value));
    let list = module.function(function).attributes;
    let set = module.attrs_at(list, AttrPlace::Function);
    let set = edited(module, set, &[key], added.as_slice());
    module.function_mut(function).attributes = module.with_attr_set(list, AttrPlace::Function, set);
}

fn with_new_strings(tables: &mut Tables, set: AttrSet) -> AttrSet {
    let is_true = |key| tables.string_attr(set, key).map(|value| value == b"true");
    let frame_pointer = match (is_true(KEEP_FRAME), is_true(KEEP_FRAME_UNLESS_LEAF)) {
        (Some(true), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (Some(false), None) => Some("none"),
        (None, None) => None,
    };
    let null_is_valid = is_true(NULL_IS_VALID);
    if frame_pointer.is_none() && null_is_valid.is_none() {
        return set;
    }
    let mut added = Vec::from_iter(frame_pointer.map(|kind| tables.string_attribute("frame-pointer", kind)));
    added.extend((null_is_valid == Some(true)).then_some(Attribute::Flag(AttrKind::NullPointerIsValid)));
    edited(tables, set, &[KEEP_FRAME, KEEP_FRAME_UNLESS_LEAF, NULL_IS_VALID], &added)
}

/// The list with the old string attributes replaced.
pub(super) fn list_with_new_strings(tables: &mut Tables, list: AttrList) -> AttrList {
    let set = with_new_strings(tables, tables.attrs_at(list, AttrPlace::Function));
    tables.with_attr_set(list, AttrPlace::Function, set)
}

/// The places of a list that have an attribute which does not suit the type there. Older verifiers allowed those.
pub(super) fn misfits<'m>(
    tables: &'m Tables,
    list: AttrList,
    result: Type,
    params: &'m [Type],
) -> impl Iterator<Item = (AttrPlace, AttrKind)> + 'm {
    let typed = tables.attr_sets(list).filter_map(move |(place, set)| match place {
        AttrPlace::Function => None,
        AttrPlace::Return => Some((place, set, result)),
        AttrPlace::Param(index) => Some((place, set, *params.get(index)?)),
    });
    typed.flat_map(move |(place, set, ty)| {
        let unsuited = tables.attributes(set).filter(move |&attribute| !tables.attr_suits(attribute, ty));
        unsuited.filter_map(move |attribute| Some((place, attribute.kind()?)))
    })
}

/// The list without its [`misfits`]. The bitcode reader does this for a call with variadic arguments.
pub(crate) fn without_misfits(tables: &mut Tables, list: AttrList, result: Type, params: &[Type]) -> AttrList {
    let misfits: Vec<_> = misfits(tables, list, result, params).collect();
    with_changes(tables, list, &misfits, |set, kind| set.retain(|attribute| attribute.kind() != Some(kind)))
}

/// The list with each attribute added at its place.
pub(crate) fn with_attributes(tables: &mut Tables, list: AttrList, added: &[(AttrPlace, Attribute)]) -> AttrList {
    with_changes(tables, list, added, Vec::push)
}

/// Makes only the last list. One for each change would take time and memory that are quadratic in the parameters.
fn with_changes<Change: Copy>(
    tables: &mut Tables,
    list: AttrList,
    changes: &[(AttrPlace, Change)],
    apply: impl Fn(&mut Vec<Attribute>, Change),
) -> AttrList {
    if changes.is_empty() {
        return list;
    }
    let [mut function, mut result] = [AttrPlace::Function, AttrPlace::Return].map(|place| tables.attrs_at(list, place));
    let mut params = tables.param_attr_sets(list).to_vec();
    for &(place, change) in changes {
        let set = match place {
            AttrPlace::Function => &mut function,
            AttrPlace::Return => &mut result,
            AttrPlace::Param(index) => {
                params.resize(params.len().max(index + 1), AttrSet::EMPTY);
                &mut params[index]
            }
        };
        let mut attributes = tables.attributes(*set).collect();
        apply(&mut attributes, change);
        *set = tables.attr_set(attributes);
    }
    tables.attr_list(function, result, &params)
}

/// Replaces the old string attributes of functions and variables.
pub(super) fn upgrade_strings(module: &mut Module) {
    if may_have_old_strings(module) {
        for global in module.globals().collect::<Vec<_>>() {
            let mut kind = module.global(global).kind;
            match &mut kind {
                GlobalKind::Function(data) => data.attributes = list_with_new_strings(module, data.attributes),
                GlobalKind::Variable(data) => data.attributes = with_new_strings(module, data.attributes),
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
            }
            module.global_mut(global).kind = kind;
        }
    }
}

/// Upgrades the attributes of functions and variables.
pub(super) fn upgrade_globals(module: &mut Module, source: Source) {
    if source == Source::Bitcode {
        upgrade_strings(module);
    }
    if mentions(module, &[SECTION]) {
        for function in module.functions().collect::<Vec<_>>() {
            if let Some(section) = function_string(module, function, SECTION).map(<[u8]>::to_vec) {
                module.global_mut(function).section = module.intern(section);
                set_function_string(module, function, SECTION, None);
            }
        }
    }
    if source == Source::Bitcode {
        drop_misfits(module);
    }
}

fn drop_misfits(module: &mut Module) {
    // By list: the function type with which it was last found to be sound.
    let mut sound_with = vec![None; module.attr_list_bound()];
    let mut faulty = Vec::new();
    for function in module.functions() {
        let (ty, list) = (module.global(function).value_type, module.function(function).attributes);
        if sound_with[list.id as usize] != Some(ty) {
            let signature = module.signature(ty);
            match misfits(module, list, signature.result, signature.params).next() {
                Some(_) => faulty.push((function, list, signature.result, signature.params.to_vec())),
                None => sound_with[list.id as usize] = Some(ty),
            }
        }
    }
    for (function, list, result, params) in faulty {
        module.function_mut(function).attributes = without_misfits(module, list, result, &params);
    }
}

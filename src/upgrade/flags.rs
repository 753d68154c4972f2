//! Module flags that were renamed, or are now merged in another way or stated on each function.

use super::attributes::{function_string, set_function_string};
use crate::ir::{FlagBehavior, Module, ModuleFlag, Node, Tables, Type};

/// Upgrades each flag, and adds those that are now expected beside it.
pub(super) fn upgrade(module: &mut Module) {
    const CLASS_PROPERTIES: &str = "Objective-C Class Properties";
    let mut swift_version = None;
    for (position, old) in module.named_metadata(ModuleFlag::LIST).to_vec().into_iter().enumerate() {
        if let Some(new) = upgraded(module, old, &mut swift_version) {
            module.named_metadata_mut(ModuleFlag::LIST)[position] = new;
        }
    }
    if module.flag("Objective-C Image Info Version").is_some() && module.flag(CLASS_PROPERTIES).is_none() {
        module.set_int_flag(FlagBehavior::Override, CLASS_PROPERTIES, 0);
    }
    if let Some([major, minor, abi]) = swift_version {
        for (key, ty, number) in [
            ("Swift ABI Version", Type::I32, abi),
            ("Swift Major Version", Type::I8, major),
            ("Swift Minor Version", Type::I8, minor),
        ] {
            let value = module.const_int(ty, number.into());
            module.add_flag(FlagBehavior::Error, key, value);
        }
    }
}

/// What was the flag `Linker Options` is now named metadata. The flag stays.
pub(super) fn copy_linker_options(module: &mut Module) {
    const NAME: &str = "llvm.linker.options";
    if let Some(options) = module.flag("Linker Options").and_then(|options| module.as_node(options))
        && module.all_named_metadata().all(|(name, _)| name != NAME.as_bytes())
    {
        let options = options.fields().filter_map(|option| option.as_node()).collect();
        *module.named_metadata_mut(NAME) = options;
    }
}

/// The flag that replaces this one, if any. Swift kept its version in an Objective-C flag: that goes to `swift_version`.
fn upgraded(tables: &mut Tables, node: Node, swift_version: &mut Option<[u8; 3]>) -> Option<Node> {
    use FlagBehavior::{Error, Max, Min};
    let ModuleFlag { mut behavior, key, mut value } = tables.as_module_flag(node)?;
    let mut key = key.to_vec();
    match (&key[..], behavior) {
        (b"PIC Level", Error | Max) => behavior = Min,
        (b"PIE Level", Error) => behavior = Max,
        (key, Error) if key == BRANCH_TARGETS.as_bytes() || key.starts_with(SIGN.as_bytes()) => behavior = Min,
        (b"amdgpu_code_object_version", _) => key = b"amdhsa_code_object_version".to_vec(),
        (b"Objective-C Image Info Section", _) => {
            let mut section = tables.as_string(value).filter(|section| section.contains(&b' '))?.to_vec();
            section.retain(|&byte| byte != b' ');
            value = tables.md_string(section);
        }
        (b"Objective-C Garbage Collection", _) => {
            let packed = tables.as_u64(value.as_value().filter(|&value| tables.type_of(value) != Type::I8)?)?;
            let [version @ .., collection] = (packed as u32).to_be_bytes();
            *swift_version = Some(version).filter(|&version| version != [0; 3]).or(*swift_version);
            (behavior, value) = (Error, tables.const_int(Type::I8, collection.into()).into());
        }
        _ => return None,
    }
    Some(tables.module_flag_node(behavior, key, value))
}

const BRANCH_TARGETS: &str = "branch-target-enforcement";
const SIGN: &str = "sign-return-address";
const SIGN_KEY: &str = "sign-return-address-key";
/// Flags whose function attribute has the same key and no value.
const SWITCHES: [&str; 3] = [BRANCH_TARGETS, "branch-protection-pauth-lr", "guarded-control-stack"];
const SIGNING: [&str; 3] = [SIGN, "sign-return-address-all", "sign-return-address-with-bkey"];
/// The value of a flag that is on and that the functions state too.
const COPIED: u32 = 2;

/// States on each function what Arm's branch protection flags used to imply for it.
pub(super) fn copy_branch_protection(module: &mut Module) {
    let arch = module.target().arch;
    let is_copied = |key| module.int_flag(key) == Some(COPIED.into());
    if !(arch.is_arm() || arch.is_aarch64()) || SWITCHES.into_iter().chain(SIGNING).any(is_copied) {
        return;
    }
    let is_on = |key| module.int_flag(key) == Some(1);
    let (switches, signing) = (SWITCHES.map(is_on), SIGNING.map(|key| is_on(SIGN) && is_on(key)));
    for function in module.functions().filter(|&function| !module.is_declaration(function)).collect::<Vec<_>>() {
        if let [true, all, b_key] = signing {
            let (scope, key) = (if all { "all" } else { "non-leaf" }, if b_key { "b_key" } else { "a_key" });
            for (attribute, value) in [(SIGN, scope), (SIGN_KEY, key)] {
                if function_string(module, function, attribute).is_none() {
                    set_function_string(module, function, attribute, Some(value));
                }
            }
        } else if function_string(module, function, SIGN) == Some(b"none") {
            set_function_string(module, function, SIGN, None);
            set_function_string(module, function, SIGN_KEY, None);
        }
        for (key, is_on) in SWITCHES.into_iter().zip(switches) {
            match (function_string(module, function, key), is_on) {
                (Some(b"true"), _) | (None, true) => set_function_string(module, function, key, Some("")),
                (Some(b"false"), _) => set_function_string(module, function, key, None),
                _ => {}
            }
        }
    }
    let keys = SWITCHES.into_iter().zip(switches).chain(SIGNING.into_iter().zip(signing));
    for (key, _) in keys.filter(|&(_, is_on)| is_on) {
        module.set_int_flag(FlagBehavior::Min, key, COPIED);
    }
}

//! The entries of `!nvvm.annotations` that are now attributes or a calling convention.

use super::attributes::{function_string, set_function_string, with_attributes};
use crate::ir::storage::HashSet;
use crate::ir::{Align, AttrKind, AttrPlace, Attribute, CallingConvention, Function, Metadata, Module, NodeKind};

const ANNOTATIONS: &str = "nvvm.annotations";

/// Each node is a global, then keys and values in turn. What cannot be upgraded stays.
pub(super) fn annotations(module: &mut Module) {
    let mut nodes = module.named_metadata(ANNOTATIONS).to_vec();
    if nodes.is_empty() {
        return;
    }
    let mut seen = HashSet::default();
    nodes.retain(|&node| seen.insert(node));
    let mut remaining = Vec::new();
    for node in nodes {
        let fields: Vec<Metadata> = module.node(node).fields().collect();
        if module.node(node).kind() != NodeKind::Tuple || fields.len().is_multiple_of(2) {
            remaining.push(node);
        } else if let Some(global) = fields[0].as_value().and_then(|value| value.as_global()) {
            let function = module.as_function(global);
            let mut kept = vec![fields[0]];
            for &[key, value] in fields[1..].as_chunks().0 {
                if function.and_then(|function| apply(module, function, key, value)).is_none() {
                    kept.extend([key, value]);
                }
            }
            remaining.extend((kept.len() > 1).then(|| module.md_tuple(&kept)));
        }
    }
    *module.named_metadata_mut(ANNOTATIONS) = remaining;
}

fn apply(module: &mut Module, function: Function, key: Metadata, value: Metadata) -> Option<()> {
    let key = String::from_utf8(module.as_string(key)?.to_vec()).ok()?;
    if key == "grid_constant" {
        let positions = module.as_node(value)?.fields().map(|position| as_int(module, position));
        let places = positions.map(|position| place(module, function, position.filter(|&position| position > 0)?));
        let places = places.collect::<Option<Vec<_>>>()?;
        let attribute = module.string_attribute("nvvm.grid_constant", "");
        add(module, function, &places, attribute);
        return Some(());
    }
    let number = as_int(module, value)?;
    match key.as_str() {
        "kernel" if number == 0 => {}
        "kernel" => module.function_mut(function).convention = CallingConvention::PTX_KERNEL,
        "align" => {
            let (place, align) = (place(module, function, number >> 16)?, Align::try_new(number & 0xffff)?);
            add(module, function, &[place], Attribute::Int(AttrKind::AlignStack, align.bytes()));
        }
        "maxclusterrank" | "cluster_max_blocks" | "minctasm" | "maxnreg" => {
            let name = key.replace("cluster_max_blocks", "maxclusterrank");
            set_function_string(module, function, &format!("nvvm.{name}"), Some(&number.to_string()));
        }
        _ => {
            let (stem, axis) = key.split_at_checked(key.len().checked_sub(1)?)?;
            let attribute = match stem {
                "maxntid" => "nvvm.maxntid",
                "reqntid" => "nvvm.reqntid",
                "cluster_dim_" => "nvvm.cluster_dim",
                _ => return None,
            };
            set_dimension(module, function, attribute, "xyz".find(axis)?, number);
        }
    }
    Some(())
}

fn as_int(module: &Module, metadata: Metadata) -> Option<u64> {
    module.as_u64(metadata.as_value()?)
}

/// Position 0 is the result, and 1 the first parameter.
fn place(module: &Module, function: Function, position: u64) -> Option<AttrPlace> {
    let count = module.signature(module.global(function).value_type).params.len() as u64;
    (position <= count).then(|| (position as usize).checked_sub(1).map_or(AttrPlace::Return, AttrPlace::Param))
}

fn add(module: &mut Module, function: Function, places: &[AttrPlace], attribute: Attribute) {
    let list = module.function(function).attributes;
    let added: Vec<_> = places.iter().map(|&place| (place, attribute)).collect();
    module.function_mut(function).attributes = with_attributes(module, list, &added);
}

/// Sets one of the sizes in an attribute such as `"8,4,2"`. Those ahead of it that are missing are 1.
fn set_dimension(module: &mut Module, function: Function, attribute: &str, axis: usize, size: u64) {
    let old = String::from_utf8_lossy(function_string(module, function, attribute).unwrap_or_default()).into_owned();
    let mut sizes: Vec<&str> = old.split_terminator(',').map(str::trim).take(3).collect();
    let size = size.to_string();
    sizes.resize(sizes.len().max(axis + 1), "1");
    sizes[axis] = &size;
    set_function_string(module, function, attribute, Some(&sizes.join(",")));
}

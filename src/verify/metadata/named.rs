//! Named metadata, module flags among it.

use super::Locations;
use crate::ir::storage::HashMap;
use crate::ir::{FlagBehavior, Metadata, Module, ModuleFlag, Node, NodeKind, ensure, invalid};
use crate::verify::Rule;
use crate::verify::checker::{Checked, Checker};
use crate::verify::lookup::{self, Through};
use crate::verify::memo::{Items, Memos};

impl Checker<'_> {
    pub(in crate::verify) fn named_metadata(&mut self) {
        let module = self.module;
        self.enter(None);
        for (name, nodes) in module.all_named_metadata() {
            let shown = name.escape_ascii();
            self.found.has_debug_info |= name.starts_with(b"llvm.dbg.");
            if name.starts_with(b"llvm.dbg.") && name != b"llvm.dbg.cu" {
                self.fault(Rule::DebugInfo, None, format_args!("LLVM does not know !{shown}"));
            } else if name.is_empty() {
                self.fault(Rule::Metadata, None, "named metadata needs a name");
            } else if name == b"llvm.errno.tbaa" && nodes.is_empty() {
                self.fault(Rule::Metadata, None, "!llvm.errno.tbaa cannot be empty");
            }
            nodes.iter().for_each(|&node| self.named_node(name, node));
        }
        self.module_flags();
    }

    fn named_node(&mut self, name: &[u8], id: Node) {
        let module = self.module;
        let node = module.node(id);
        self.walk(id, Locations::Allowed);
        match name {
            b"llvm.dbg.cu" if node.kind() != NodeKind::CompileUnit => {
                self.fault(Rule::DebugInfo, Some(id), "!llvm.dbg.cu can list only compile units");
            }
            b"llvm.ident" | b"llvm.commandline" if node.len() != 1 || module.as_string(node.field(0)).is_none() => {
                let name = name.escape_ascii();
                self.fault(Rule::Metadata, Some(id), format_args!("each node of !{name} must hold exactly one string"));
            }
            b"llvm.errno.tbaa" => {
                let outcome = self.check_access_tag(node);
                self.note_node(Rule::Metadata, id, outcome);
            }
            _ => {}
        }
    }

    fn module_flags(&mut self) {
        let module = self.module;
        let (mut values, mut requirements) = (HashMap::default(), Vec::new());
        let has_linker_options = module.all_named_metadata().any(|(name, _)| name == b"llvm.linker.options");
        for &node in module.named_metadata(ModuleFlag::LIST) {
            let Some(flag) = module.as_module_flag(node) else {
                self.fault(
                    Rule::ModuleFlag,
                    Some(node),
                    "a flag must be a behaviour from 1 to 8, a string and a value",
                );
                continue;
            };
            self.note_node(Rule::ModuleFlag, node, check_value(module, &self.memos, flag));
            if flag.key == b"Linker Options" && !has_linker_options {
                self.fault(Rule::ModuleFlag, Some(node), "this flag is retired: use !llvm.linker.options");
            }
            if flag.behavior == FlagBehavior::Require {
                requirements.extend(module.as_node(flag.value));
            } else if values.try_insert(flag.key, flag.value).is_err() {
                self.fault(Rule::ModuleFlag, Some(node), "another flag has the same key");
            }
        }
        for pair in requirements {
            if module.as_string(pair.field(0)).is_some_and(|key| values.get(key) != Some(&pair.field(1))) {
                self.fault(
                    Rule::ModuleFlag,
                    Some(pair.id()),
                    "the flag that is required is missing or has another value",
                );
            }
        }
        // To LLVM, all ones is no value.
        let has = |key| module.int_flag(key).is_some_and(|value| value != u64::MAX);
        if has("aarch64-elf-pauthabi-platform") != has("aarch64-elf-pauthabi-version") {
            self.fault(Rule::ModuleFlag, None, "\"aarch64-elf-pauthabi-platform\" and \"-version\" need each other");
        }
    }
}

fn check_value(module: &Module, memos: &Memos, ModuleFlag { behavior, key, value }: ModuleFlag<'_>) -> Checked {
    let (number, node) = (value.as_value().and_then(|value| lookup::integer(module, value)), module.as_node(value));
    let (fits, expected) = match behavior {
        FlagBehavior::Min => {
            (number.as_ref().is_some_and(|number| *number >= 0.into()), "an integer that is not negative")
        }
        FlagBehavior::Max => (number.is_some(), "an integer"),
        FlagBehavior::Append | FlagBehavior::AppendUnique => (node.is_some(), "a node"),
        FlagBehavior::Require => {
            let is_pair = node.is_some_and(|pair| pair.len() == 2 && module.as_string(pair.field(0)).is_some());
            (is_pair, "a node of a key and a value")
        }
        _ => (true, ""),
    };
    ensure!(fits, "the value of a flag with behaviour {behavior} must be {expected}");
    match key {
        b"wchar_size" | b"SemanticInterposition" => ensure!(number.is_some(), "the value must be an integer"),
        b"CG Profile" => {
            let edges = node.ok_or_else(|| invalid!("the value must be a node"))?;
            let fits = memos.all(edges, Items::CallEdges, |edge| is_call_edge(module, memos, edge));
            ensure!(fits, "an edge must be two functions and a count");
        }
        _ => {}
    }
    Ok(())
}

fn is_call_edge(module: &Module, memos: &Memos, edge: Metadata) -> bool {
    let is_function = |end: Metadata| {
        let base = end.as_value().map(|end| Through::Casts.constant(module, memos, end));
        end.is_null() || base.and_then(|base| lookup::function(module, base)).is_some()
    };
    module.as_node(edge).is_some_and(|edge| {
        let count = edge.field(2).as_value().filter(|count| count.as_global().is_none());
        edge.len() == 3
            && edge.fields().take(2).all(is_function)
            && count.is_some_and(|count| module.type_of(count).is_int())
    })
}

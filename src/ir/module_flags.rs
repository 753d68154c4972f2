//! The `!llvm.module.flags`: facts about the whole module, each with a rule for linking.

use super::{Metadata, Module, Node, Tables, Type};

keywords! {
    /// What the linker does when two modules have a flag with the same key.
    #[doc(alias = "ModFlagBehavior")]
    #[non_exhaustive]
    pub enum FlagBehavior {
        Error = "error", 1;
        Warning = "warning", 2;
        Require = "require", 3;
        Override = "override", 4;
        Append = "append", 5;
        AppendUnique = "append-unique", 6;
        Max = "max", 7;
        Min = "min", 8;
    }
}

/// One of a module's flags.
#[doc(alias = "ModuleFlagEntry")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleFlag<'m> {
    /// Its rule for linking.
    pub behavior: FlagBehavior,
    /// Its name.
    pub key: &'m [u8],
    /// What it says.
    pub value: Metadata,
}

impl ModuleFlag<'_> {
    /// The name of the metadata that lists the flags.
    pub(crate) const LIST: &'static str = "llvm.module.flags";
}

impl Tables {
    /// The flag that a node is, if it has the form of one.
    #[track_caller]
    pub(crate) fn as_module_flag(&self, node: Node) -> Option<ModuleFlag<'_>> {
        let node = Some(self.node(node)).filter(|node| node.len() == 3)?;
        let behavior = FlagBehavior::from_code(self.as_u64(node.field(0).as_value()?)?)?;
        Some(ModuleFlag { behavior, key: self.as_string(node.field(1))?, value: node.field(2) })
    }

    /// The node of a flag, which is in no list yet.
    #[track_caller]
    pub(crate) fn module_flag_node(&mut self, behavior: FlagBehavior, key: impl AsRef<[u8]>, value: Metadata) -> Node {
        let fields = [self.const_int(Type::I32, behavior.code() as i64).into(), self.md_string(key), value];
        self.md_tuple(&fields)
    }
}

impl Module {
    /// The flags, in order. Malformed ones, which the verifier reports, are left out.
    #[doc(alias = "getModuleFlagsMetadata")]
    pub fn flags(&self) -> impl Iterator<Item = ModuleFlag<'_>> + Clone {
        self.named_metadata(ModuleFlag::LIST).iter().filter_map(|&node| self.as_module_flag(node))
    }

    /// The value of the first flag with this key.
    #[doc(alias = "getModuleFlag")]
    pub fn flag(&self, key: impl AsRef<[u8]>) -> Option<Metadata> {
        self.find_flag(key.as_ref()).map(|(_, flag)| flag.value)
    }

    /// With its place in the list. Only a node that has the key is read in full.
    fn find_flag(&self, key: &[u8]) -> Option<(usize, ModuleFlag<'_>)> {
        let nodes = self.named_metadata(ModuleFlag::LIST).iter().enumerate();
        let mut with_key = nodes.filter(|&(_, &node)| self.as_string(self.node(node).field(1)) == Some(key));
        with_key.find_map(|(at, &node)| Some((at, self.as_module_flag(node)?)))
    }

    /// The unsigned value of a flag that is an integer.
    pub fn int_flag(&self, key: impl AsRef<[u8]>) -> Option<u64> {
        self.as_u64(self.flag(key)?.as_value()?)
    }

    /// Adds a flag, whether or not there is one with this key.
    #[doc(alias = "addModuleFlag")]
    #[track_caller]
    pub fn add_flag(&mut self, behavior: FlagBehavior, key: impl AsRef<[u8]>, value: impl Into<Metadata>) {
        let node = self.module_flag_node(behavior, key, value.into());
        self.named_metadata_mut(ModuleFlag::LIST).push(node);
    }

    /// Replaces the first flag with this key, or adds one.
    #[doc(alias = "setModuleFlag")]
    #[track_caller]
    pub fn set_flag(&mut self, behavior: FlagBehavior, key: impl AsRef<[u8]>, value: impl Into<Metadata>) {
        match self.find_flag(key.as_ref()) {
            Some((at, _)) => {
                self.named_metadata_mut(ModuleFlag::LIST)[at] = self.module_flag_node(behavior, key, value.into())
            }
            None => self.add_flag(behavior, key, value),
        }
    }

    /// [`set_flag`](Self::set_flag) with an `i32`, which is what most flags hold.
    pub fn set_int_flag(&mut self, behavior: FlagBehavior, key: impl AsRef<[u8]>, value: u32) {
        let value = self.const_int(Type::I32, value.into());
        self.set_flag(behavior, key, value);
    }
}

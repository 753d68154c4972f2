//! Merging module flags.

use super::LinkError;
use super::trial::Trial;
use crate::Module;
use crate::ir::storage::HashSet;
use crate::ir::{FlagBehavior, Metadata, ModuleFlag, Node, Tables};

/// Merges copies of the two modules' flags, and returns the warnings.
pub(super) fn check(destination: &Module, source: &Module) -> Result<Vec<String>, LinkError> {
    if [destination, source].iter().any(|module| module.named_metadata(ModuleFlag::LIST).is_empty()) {
        return Ok(Vec::new());
    }
    let mut trial = Trial::new();
    let [old, new] = [destination, source].map(|module| {
        let copies = trial.metadata(module, module.named_metadata(ModuleFlag::LIST).iter().map(|&node| node.into()));
        copies.into_iter().filter_map(Metadata::as_node).collect::<Vec<_>>()
    });
    let mut merged = Merged { tables: &mut trial.module, flags: old, warnings: Vec::new(), is_trial: true };
    merged.add_all(&new).map(|()| merged.warnings)
}

/// Adds flags that are already of the destination's tables, and have passed [`check`].
pub(super) fn merge(destination: &mut Module, new: &[Node]) {
    if !new.is_empty() {
        let flags = destination.named_metadata(ModuleFlag::LIST).to_vec();
        let mut merged = Merged { tables: destination, flags, warnings: Vec::new(), is_trial: false };
        merged.add_all(new).expect("only a trial finds conflicts");
        *destination.named_metadata_mut(ModuleFlag::LIST) = merged.flags;
    }
}

struct Merged<'m> {
    tables: &'m mut Tables,
    flags: Vec<Node>,
    warnings: Vec<String>,
    is_trial: bool,
}

/// A flag's key is its string's handle.
#[derive(Clone, Copy)]
struct Flag {
    behavior: FlagBehavior,
    key: Metadata,
    value: Metadata,
}

impl Merged<'_> {
    fn read(&self, node: Node) -> Option<Flag> {
        let ModuleFlag { behavior, value, .. } = self.tables.as_module_flag(node)?;
        Some(Flag { behavior, key: self.tables.node(node).field(1), value })
    }

    fn find(&self, flags: &[Node], key: Metadata) -> Option<(usize, Flag)> {
        let mut all = flags.iter().enumerate().filter_map(|(place, &node)| Some((place, self.read(node)?)));
        all.find(|(_, flag)| flag.key == key && flag.behavior != FlagBehavior::Require)
    }

    fn key_name(&self, key: Metadata) -> &[u8] {
        self.tables.as_string(key).unwrap_or_default()
    }

    fn conflict(&self, key: Metadata, cause: impl std::fmt::Display) -> Result<(), LinkError> {
        if self.is_trial { Err(LinkError::new("module flag ", self.key_name(key), cause)) } else { Ok(()) }
    }

    fn set(&mut self, place: usize, flag: Flag) {
        let key = self.key_name(flag.key).to_vec();
        self.flags[place] = self.tables.module_flag_node(flag.behavior, key, flag.value);
    }

    fn add_all(&mut self, new: &[Node]) -> Result<(), LinkError> {
        let old = self.flags.clone();
        if old.is_empty() || new.is_empty() {
            self.flags.extend(new);
            return Ok(());
        }
        for &node in new {
            let Some(flag) = self.read(node) else { continue };
            match self.find(&old, flag.key).filter(|_| flag.behavior != FlagBehavior::Require) {
                Some((place, known)) => self.combine(place, known, flag)?,
                None if self.flags.contains(&node) => {}
                None => self.flags.push(node),
            }
        }
        for place in 0..self.flags.len() {
            // The least of a number and nothing is zero.
            if let Some(flag @ Flag { behavior: FlagBehavior::Min, .. }) = self.read(self.flags[place])
                && self.find(&old, flag.key).and(self.find(new, flag.key)).is_none()
                && let Some(number) = flag.value.as_value()
            {
                let zero = self.tables.const_zero(self.tables.type_of(number));
                self.set(place, Flag { value: zero.into(), ..flag });
            }
        }
        let requirements =
            self.flags.iter().filter_map(|&node| self.read(node)).filter(|flag| flag.behavior == FlagBehavior::Require);
        for pair in requirements.filter_map(|flag| self.tables.as_node(flag.value)) {
            if self.find(&self.flags, pair.field(0)).is_none_or(|(_, flag)| flag.value != pair.field(1)) {
                self.conflict(pair.field(0), "it does not have the value that another flag requires")?;
            }
        }
        Ok(())
    }

    fn combine(&mut self, place: usize, old: Flag, new: Flag) -> Result<(), LinkError> {
        use FlagBehavior::*;
        let differ = old.value != new.value;
        let behavior = match (old.behavior, new.behavior) {
            (Override, Override) | (Error, Error) if differ => return self.conflict(old.key, "its values differ"),
            (Override, _) => return Ok(()),
            (_, Override) => Override,
            (Warning, other @ (Min | Max)) | (other @ (Min | Max), Warning) => other,
            (left, right) if left == right => left,
            (left, right) => {
                return self.conflict(old.key, format_args!("one module merges it by {left} and the other by {right}"));
            }
        };
        if differ && behavior != Override && [old.behavior, new.behavior].contains(&Warning) {
            self.warnings.push(format!("the values of module flag {} differ", self.key_name(old.key).escape_ascii()));
        }
        let number = |flag: Flag| flag.value.as_value().and_then(|value| self.tables.as_u64(value));
        let value = match behavior {
            Override => new.value,
            Max if number(new) > number(old) => new.value,
            Min if number(new) < number(old) => new.value,
            Append | AppendUnique => {
                let lists = [old, new].into_iter().filter_map(|flag| self.tables.as_node(flag.value));
                let mut seen = HashSet::default();
                let items: Vec<_> = lists
                    .flat_map(|list| list.fields())
                    .filter(|&item| behavior == Append || seen.insert(item))
                    .collect();
                self.tables.md_distinct_tuple(&items).into()
            }
            _ => old.value,
        };
        self.set(place, Flag { behavior, key: old.key, value });
        Ok(())
    }
}

//! Putting one value in the place of another.

use smallvec::SmallVec;

use super::map::{Extent, KeepNodes, Mapper};
use crate::ir::body::Remap;
use crate::ir::storage::{HashSet, RefKind};
use crate::ir::{FunctionMut, InstRef, Metadata, MetadataKind, Node, NodeContent, OrPanic, Tables, Use};
use crate::{Function, Global, Inst, Module, Value};

impl FunctionMut<'_> {
    /// Puts `new` in those operands that are `old` and pass the test. Panics if their types differ.
    #[doc(alias = "replaceUsesWithIf")]
    #[track_caller]
    pub fn replace_uses_if(
        &mut self,
        old: impl Into<Value>,
        new: impl Into<Value>,
        mut test: impl FnMut(InstRef<'_>, usize) -> bool,
    ) {
        let (old, new, view) = (old.into(), new.into(), self.view());
        self.expect_replacement(old, new);
        let uses: SmallVec<[Use; 16]> = view.uses(old).filter(|used| test(view.inst(used.user), used.index)).collect();
        uses.into_iter().for_each(|used| self.set_operand_unchecked(used.user, used.index, new));
    }

    /// Puts `new` wherever one instruction has `old`: as an operand, in a metadata operand, or, if `old` is a global
    /// and `new` a constant, inside a constant. Panics if their types differ.
    #[doc(alias = "replaceUsesOfWith")]
    #[track_caller]
    pub fn replace_uses_in(&mut self, user: Inst, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        let replace = |function: &mut FunctionMut<'_>, value: Value| match old.as_global() {
            _ if value == old => new,
            Some(global) if new.is_constant() && value.is_constant() => {
                with_replaced(function.tables, value, global, new)
            }
            _ => value,
        };
        for index in 0..self.view().inst(user).operands().len() {
            let operand = self.view().inst(user).operand(index);
            let values: SmallVec<[Value; 4]> =
                match self.view().as_metadata(operand).map(|held| self.metadata_kind(held)) {
                    Some(MetadataKind::ArgList(list)) => self.view().arg_list(list).collect(),
                    Some(MetadataKind::Value(value)) => [value].into_iter().collect(),
                    _ => [operand].into_iter().collect(),
                };
            let replaced: SmallVec<[Value; 4]> = values.iter().map(|&value| replace(self, value)).collect();
            if replaced != values {
                let operand = match self.view().as_metadata(operand).map(Metadata::as_value) {
                    None => replaced[0],
                    Some(Some(_)) => self.metadata_operand(replaced[0]),
                    Some(None) => {
                        let list = self.add_arg_list(&replaced);
                        self.metadata_operand(list)
                    }
                };
                self.set_operand_unchecked(user, index, operand);
            }
        }
    }
}

/// A constant with another in the place of a global.
#[track_caller]
pub(super) fn with_replaced(tables: &mut Tables, constant: Value, old: Global, new: Value) -> Value {
    let mut mapper = Mapper::new(None, tables, Extent::Part, KeepNodes);
    mapper.set_global(old, Some(new));
    let mapped = mapper.value(constant);
    mapper.finish().map(|()| mapped).or_panic()
}

/// Where to look for the globals that are replaced.
#[derive(Default)]
struct Places {
    globals: Vec<Global>,
    bodies: Vec<Function>,
    nodes: Vec<Node>,
}

impl Module {
    /// Puts a constant wherever the module has a global: in bodies, constants, metadata and debug records.
    ///
    /// The global itself stays. The cost is that of its [`users`](Self::users), with the constants around it, so
    /// [`replace_globals`](Self::replace_globals) is the way for many that are in one table. Panics as that does.
    #[doc(alias = "replaceAllUsesWith", alias = "RAUW")]
    #[track_caller]
    pub fn replace_all_uses(&mut self, old: impl Into<Global>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        self.expect_replacement(old, new);
        self.replace_in_users(&[(old.into(), Some(new))]);
    }

    /// Puts a constant in the place of each of these globals, in one sweep over bodies, constants and metadata.
    ///
    /// All are replaced at once: a replacement that holds one of the globals keeps it. The globals themselves stay.
    /// Panics if a replacement is not a constant of its global's type, or a body is unloaded.
    #[track_caller]
    pub fn replace_globals(&mut self, replacements: &[(Global, Value)]) {
        assert!(self.first_unloaded().is_none(), "the module has unloaded bodies: call Module::load_all first");
        replacements.iter().for_each(|&(old, new)| self.expect_replacement(old, new));
        self.replace_globals_unchecked(replacements);
    }

    /// As [`replace_globals`](Self::replace_globals), whatever the types. Unloaded bodies are not reached.
    #[track_caller]
    pub fn replace_globals_unchecked(&mut self, replacements: &[(Global, Value)]) {
        if replacements.is_empty() {
            return;
        }
        let has_value = |&node: &Node| {
            self.node(node).stored.iter().any(|field| field.is(RefKind::Global) || field.is(RefKind::Constant))
        };
        let places = Places {
            globals: self.globals().collect(),
            bodies: self.functions().filter(|&function| !self.is_declaration(function)).collect(),
            nodes: self.all_nodes().filter(has_value).collect(),
        };
        let replacements: Vec<_> = replacements.iter().map(|&(old, new)| (old.into(), Some(new))).collect();
        self.replace_within(&replacements, Extent::Whole, places, &mut []);
    }

    #[track_caller]
    fn expect_replacement(&self, old: Global, new: Value) {
        let (found, expected) = (self.type_of_constant(new).or_panic(), self.type_of(old));
        if found != expected {
            self.bad_replacement(found, expected);
        }
    }

    /// Goes by the index of holders, and within bodies by their use lists.
    #[track_caller]
    pub(super) fn replace_in_users(&mut self, replacements: &[(Value, Option<Value>)]) {
        let (mut places, mut seen, mut in_bodies) = (Places::default(), HashSet::default(), Vec::new());
        for (held, holder) in replacements.iter().flat_map(|&(old, _)| self.possible_holders(old)) {
            let owner = holder.as_value().and_then(Value::as_global);
            let function = owner.and_then(|owner| self.as_function(owner)).filter(|&owner| !self.is_declaration(owner));
            in_bodies.extend(function.map(|function| (function, held)));
            if seen.insert(holder) {
                places.globals.extend(owner);
                places.nodes.extend(holder.as_node());
            }
        }
        // An outer constant goes first, since it may be what an inner one becomes.
        in_bodies.sort_by_key(|&(_, held)| std::cmp::Reverse(held.raw));
        let mut values: Vec<Value> = in_bodies.iter().map(|&(_, held)| held).collect();
        self.replace_within(replacements, Extent::Part, places, &mut values);
        for ((function, old), new) in in_bodies.into_iter().zip(values) {
            if self.body(function).is_some_and(|body| body.contains(old)) {
                self.body_mut(function).replace_all_uses_unchecked(old, new);
            }
        }
    }

    /// Replaces globals in `places` and in `values`. `None` leaves `null` in nodes, and `poison` elsewhere.
    #[track_caller]
    fn replace_within(
        &mut self,
        replacements: &[(Value, Option<Value>)],
        extent: Extent,
        places: Places,
        values: &mut [Value],
    ) {
        let tag = self.tag;
        let mut bodies: Vec<_> = places.bodies.iter().filter_map(|&f| Some((f, self.take_body(f.into())?))).collect();
        let mut mapper = Mapper::new(None, &mut self.tables, extent, KeepNodes);
        replacements.iter().for_each(|&(old, new)| mapper.set_constant(old, new));
        bodies.iter_mut().for_each(|(_, body)| body.remap(tag, tag, &mut Values(&mut mapper)));
        values.iter_mut().for_each(|value| *value = mapper.value(*value));
        let mut changed_globals = Vec::new();
        for global in places.globals {
            let mut data = *mapper.ends.target.global(global);
            data.operands_mut().for_each(|operand| *operand = mapper.value(*operand));
            changed_globals.extend((data != *mapper.ends.target.global(global)).then_some((global, data)));
        }
        let mut changed_nodes = Vec::new();
        for node in places.nodes {
            let mut fields: SmallVec<[Metadata; 4]> = mapper.ends.target.node(node).fields().collect();
            let (mut changed, mut lost) = (false, false);
            for field in fields.iter_mut().filter(|field| field.as_value().is_some()) {
                let new = mapper.metadata(*field);
                (changed, lost, *field) = (changed || new != *field, lost || new.is_null(), new);
            }
            changed_nodes.extend(changed.then_some((node, fields, lost)));
        }
        let finished = mapper.finish();
        bodies.into_iter().for_each(|(function, body)| self.put_body(function, body));
        changed_globals.into_iter().for_each(|(global, data)| *self.global_mut(global) = data);
        for (node, fields, lost) in changed_nodes {
            // As in LLVM, a node that has lost a field becomes `distinct`, rather than one with others that have.
            let (kind, distinct) = (self.node(node).kind(), self.node(node).is_distinct() || lost);
            self.try_set_node(node, NodeContent { kind, distinct, fields: &fields }).or_panic();
        }
        self.merge_equal_nodes();
        finished.or_panic();
    }

    /// Moves the name of `from` to `to`, and leaves `from` unnamed.
    #[doc(alias = "takeName")]
    #[track_caller]
    pub fn take_global_name(&mut self, to: impl Into<Global>, from: impl Into<Global>) {
        let from = from.into();
        let name = SmallVec::<[u8; 64]>::from_slice(self.global_name(from));
        self.rename_global(from, "");
        self.rename_global(to, name);
    }
}

/// Maps the values of a body, and spends nothing on its metadata.
struct Values<'a, R>(&'a mut R);

impl<R: Remap> Remap for Values<'_, R> {
    const TRANSLATES: bool = false;

    #[inline(always)]
    fn value(&mut self, value: Value) -> Value {
        self.0.value(value)
    }
}

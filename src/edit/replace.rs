//! Putting other constants in the place of globals.

use super::map::{Extent, KeepNodes, Mapper};
use crate::ir::body::Remap;
use crate::ir::storage::RefKind;
use crate::ir::{Metadata, Node, OrPanic};
use crate::{Function, Global, Module, Value};

impl Module {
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
        let globals: Vec<Global> = self.globals().collect();
        let nodes = self.all_nodes().filter(|&node| {
            self.node(node).stored.iter().any(|field| field.is(RefKind::Global) || field.is(RefKind::Constant))
        });
        let nodes: Vec<Node> = nodes.collect();
        let replacements = replacements.iter().map(|&(old, new)| (old, Some(new)));
        self.replace_within(replacements, Extent::Whole, &globals, &nodes);
    }

    #[track_caller]
    fn expect_replacement(&self, old: Global, new: Value) {
        let (found, expected) = (self.type_of_constant(new).or_panic(), self.type_of(old));
        let show = |ty| self.show_type(ty);
        assert!(found == expected, "the replacement has type {}, expected {}", show(found), show(expected));
    }

    /// Replaces globals in the properties and bodies of `holders`, and in the fields of `nodes`.
    #[track_caller]
    fn replace_within(
        &mut self,
        replacements: impl Iterator<Item = (Global, Option<Value>)>,
        extent: Extent,
        holders: &[Global],
        nodes: &[Node],
    ) {
        let tag = self.tag;
        let mut bodies: Vec<_> = holders.iter().filter_map(|&holder| Some((holder, self.take_body(holder)?))).collect();
        let mut mapper = Mapper::new(None, &mut self.tables, extent, KeepNodes);
        replacements.for_each(|(old, new)| mapper.set_global(old, new));
        bodies.iter_mut().for_each(|(_, body)| body.remap(tag, tag, &mut Values(&mut mapper)));
        let changed_globals: Vec<_> = holders
            .iter()
            .filter_map(|&holder| {
                let old = *mapper.ends.target.global(holder);
                let mut new = old;
                new.operands_mut().for_each(|operand| *operand = mapper.value(*operand));
                (new != old).then_some((holder, new))
            })
            .collect();
        let changed_nodes: Vec<_> = nodes
            .iter()
            .filter_map(|&node| {
                let mut fields: Vec<Metadata> = mapper.ends.target.node(node).fields().collect();
                let values = fields.iter_mut().filter(|field| field.as_value().is_some());
                values.for_each(|field| *field = mapper.metadata(*field));
                mapper.ends.target.node(node).fields().ne(fields.iter().copied()).then_some((node, fields))
            })
            .collect();
        let finished = mapper.finish();
        bodies.into_iter().for_each(|(holder, body)| self.put_body(Function::from_global(holder), body));
        changed_globals.into_iter().for_each(|(holder, data)| *self.global_mut(holder) = data);
        for (node, fields) in changed_nodes {
            let (kind, distinct) = (self.node(node).kind(), self.node(node).is_distinct());
            self.try_set_node(node, kind, distinct, &fields).or_panic();
        }
        self.merge_equal_nodes();
        finished.or_panic();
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

//! Metadata: numbered and inline nodes, attachments, operands and debug records.

use super::calls::DebugForm;

use super::numbered::Numbered;
use super::{Parsed, Parser, Scanner};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    Assignment, Attachment, Block, DebugRecord, Function, Global, Inst, Metadata, Module, Node, NodeKind, Position,
    RecordKind, Type, Value,
};

pub(super) struct Nodes {
    by_number: Numbered<Ref>,
    /// The number and first mention of each node that was mentioned before its definition.
    mentions: Vec<(u32, u32)>,
    awaited: usize,
    has_room: bool,
    /// The fields of the nodes being read, the innermost last.
    pub fields: Vec<Ref>,
    /// Instructions that have a node as an operand.
    pub users: Vec<(Function, Inst)>,
}

impl Nodes {
    pub(super) fn new(input_len: usize) -> Self {
        let by_number = Numbered::new(input_len);
        Self { by_number, mentions: Vec::new(), awaited: 0, has_room: false, fields: Vec::new(), users: Vec::new() }
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn find_node(&self, number: u32) -> Option<Node> {
        self.nodes.by_number.get(number).some().map(|raw| Node { raw, tag: self.module.tag })
    }

    /// Passes `!N`, if that is next.
    #[inline(always)]
    pub(super) fn eat_numbered_node(&mut self) -> Option<Node> {
        if self.scan.peek() != b'!' {
            return None;
        }
        let (at, number) = (self.scan.at(), self.scan.number_after_sigil()?);
        Some(self.numbered_node(number, at))
    }

    #[inline(always)]
    pub(super) fn numbered_node(&mut self, number: u32, at: usize) -> Node {
        match self.find_node(number) {
            Some(node) => node,
            None => self.await_node(number, at),
        }
    }

    #[inline(never)]
    fn await_node(&mut self, number: u32, at: usize) -> Node {
        let node = self.module.reserve_node();
        self.nodes.by_number.set(number, node.raw);
        self.nodes.mentions.push((number, at as u32));
        self.nodes.awaited += 1;
        node
    }

    /// Reads a node, by its number or written in place.
    #[inline(always)]
    pub(super) fn node(&mut self) -> Parsed<Node> {
        match self.eat_numbered_node() {
            Some(node) => Ok(node),
            None => self.inline_node(),
        }
    }

    #[inline(never)]
    fn inline_node(&mut self) -> Parsed<Node> {
        const EXPRESSION: &str = "!DIExpression(";
        if !self.scan.sees_text(EXPRESSION) {
            return self.new_inline_node();
        }
        let is_empty = self.scan.peek_ahead(EXPRESSION.len()) == b')';
        let len = |text: &[u8]| Some(1 + if is_empty { EXPRESSION.len() } else { memchr::memchr(b')', text)? });
        self.memoised(|memos| &mut memos.expressions, len, Self::new_inline_node)
    }

    fn new_inline_node(&mut self) -> Parsed<Node> {
        let (at, mut ahead) = (self.scan.at(), self.scan);
        if ahead.eat(b'!') && ahead.peek().is_ascii_digit() {
            self.scan = ahead;
            return self.scan.u32().map(|number| self.numbered_node(number, at));
        }
        self.check_tables_if_due()?;
        let first = self.nodes.fields.len();
        let kind = self.nested(|parser| parser.node_content(false))?;
        let node = self.module.store_node(None, kind, false, &self.nodes.fields[first..]);
        self.nodes.fields.truncate(first);
        Ok(node)
    }

    /// Reads `!{...}` or `!DIKind(...)`, and adds its fields to those being read.
    #[inline]
    fn node_content(&mut self, distinct: bool) -> Parsed<NodeKind> {
        if self.scan.sees_metadata_name() {
            return self.specialised_node(distinct);
        }
        if !self.scan.eat(b'!') {
            return Err(self.scan.expected("a metadata node"));
        }
        self.operand_fields().map(|()| NodeKind::Tuple)
    }

    /// Reads `{...}`, and adds what it holds to the fields being read.
    pub(super) fn operand_fields(&mut self) -> Parsed {
        self.scan.expect(b'{')?;
        self.list(b'}', |parser| parser.field().map(|field| parser.nodes.fields.push(field.raw)))
    }

    /// Reads `null`, or metadata that belongs to no function.
    #[inline]
    pub(super) fn field(&mut self) -> Parsed<Metadata> {
        self.eat_numbered_node().map_or_else(|| self.other_field(), |node| Ok(node.into()))
    }

    #[inline(never)]
    fn other_field(&mut self) -> Parsed<Metadata> {
        if self.scan.eat_word("null") { Ok(Metadata::NULL) } else { self.metadata(Self::constant) }
    }

    /// Reads a node, a string, or a type and what `value` reads.
    #[inline]
    fn metadata(&mut self, value: impl Fn(&mut Self, Type) -> Parsed<Value>) -> Parsed<Metadata> {
        let mut ahead = self.scan;
        if !ahead.eat(b'!') {
            self.wrapped_value(value).map(Metadata::from)
        } else if ahead.peek() == b'"' {
            self.scan = ahead;
            Ok(self.module.md_string(self.scan.string()?))
        } else {
            self.node().map(Metadata::from)
        }
    }

    #[inline]
    fn wrapped_value(&mut self, value: impl Fn(&mut Self, Type) -> Parsed<Value>) -> Parsed<Value> {
        let at = self.scan.at();
        let ty = self.ty()?;
        require!(ty != Type::METADATA, at, "the type `metadata` is not written inside metadata");
        value(self, ty)
    }

    /// Reads metadata that may hold values of the function.
    fn local_metadata(&mut self) -> Parsed<Metadata> {
        if self.scan.peek() != b'!' || !self.scan.eat_word("!DIArgList") {
            return self.metadata(Self::value);
        }
        let mut values = smallvec::SmallVec::<[Value; 4]>::new();
        self.scan.expect(b'(')?;
        self.list(b')', |parser| parser.wrapped_value(Self::value).map(|value| values.push(value)))?;
        let list = self.body().add_arg_list(&values);
        self.check_tables().map(|()| list.into())
    }

    /// Reads metadata as an instruction's next operand.
    pub(super) fn metadata_operand(&mut self) -> Parsed {
        let metadata = self.local_metadata()?;
        let operand = self.body().metadata_operand(metadata);
        self.draft.has_node_operand |= metadata.as_node().is_some();
        self.draft.push(operand, Type::METADATA);
        Ok(())
    }

    /// As in LLVM, the operand `!{constant}` is the constant itself, and `!{null}` is `!{}`.
    pub(super) fn simplify_node_operands(&mut self) {
        for (function, inst) in std::mem::take(&mut self.nodes.users) {
            let mut body = self.module.body_mut(function);
            for index in 0..body.view().inst(inst).operands().len() {
                let operand = body.view().inst(inst).operand(index);
                let node =
                    operand.raw.is(RefKind::Node).then(|| body.node(Node { raw: operand.raw, tag: operand.tag }));
                let Some(node) = node.filter(|node| node.kind() == NodeKind::Tuple && node.len() == 1) else {
                    continue;
                };
                let simpler = match node.field(0) {
                    Metadata::NULL => body.md_tuple(&[]).into(),
                    only if only.as_value().is_some() => only,
                    _ => continue,
                };
                let simpler = body.metadata_operand(simpler);
                body.set_operand_unchecked(inst, index, simpler);
            }
        }
    }

    /// `!kind !N`
    #[inline]
    pub(super) fn attachment(&mut self) -> Parsed<Attachment> {
        let kind = self.module.attachment_kind(self.scan.metadata_name()?);
        Ok(Attachment { kind, node: self.node()? })
    }

    /// `#dbg_kind(...)`
    #[inline(never)]
    pub(super) fn debug_record(&mut self, block: Block) -> Parsed {
        self.check_tables_if_due()?;
        self.note_debug_form(DebugForm::Records, self.scan.at())?;
        self.scan.advance(1);
        let kind = if self.scan.eat_word("dbg_value") {
            RecordKind::Value
        } else {
            self.scan.keyword("a kind of debug record such as `dbg_value`", RecordKind::from_keyword)?
        };
        self.scan.expect(b'(')?;
        let is_label = kind == RecordKind::Label;
        let value = if is_label { Metadata::NULL } else { self.before_comma(Self::local_metadata)? };
        let variable = self.before_comma(Self::node)?;
        let expression = if is_label { Metadata::NULL } else { self.before_comma(Self::node)? };
        let mut assignment = None;
        if kind == RecordKind::Assign {
            assignment = Some(Assignment {
                id: self.before_comma(Self::node)?,
                address: self.before_comma(Self::local_metadata)?,
                address_expression: self.before_comma(Self::node)?,
            });
        }
        let location = self.node()?.into();
        self.scan.expect(b')')?;
        let record = DebugRecord { kind, value, variable, expression, location, assignment };
        self.body().add_record(Position::End(block), record);
        Ok(())
    }

    #[inline(always)]
    fn before_comma<T: Into<Metadata>>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Metadata> {
        let item = read(self)?;
        self.scan.expect(b',').map(|()| item.into())
    }

    /// `!name = !{...}`
    pub(super) fn named_metadata(&mut self) -> Parsed {
        let name = self.scan.metadata_name()?;
        for mark in *b"=!{" {
            self.scan.expect(mark)?;
        }
        let mut nodes = Vec::new();
        self.list(b'}', |parser| {
            let mut ahead = parser.scan;
            if !(ahead.sees_word("!DIExpression") || (ahead.eat(b'!') && ahead.peek().is_ascii_digit())) {
                return Err(parser.scan.expected("the number of a node, such as `!0`"));
            }
            parser.node().map(|node| nodes.push(node))
        })?;
        self.module.named_metadata_mut(name).append(&mut nodes);
        Ok(())
    }

    /// `!N = ...`, as many as follow each other before `end`.
    pub(super) fn node_definitions(&mut self, end: usize) -> Parsed {
        const BYTES_PER_FIELD: usize = 12;
        if !std::mem::replace(&mut self.nodes.has_room, true) {
            self.module.reserve_batch(0, (end - self.scan.at()) / BYTES_PER_FIELD);
        }
        while self.scan.peek() == b'!' && !self.scan.sees_metadata_name() && self.scan.at() < end {
            self.node_definition()?;
            self.check_tables_if_due()?;
        }
        Ok(())
    }

    /// Compilers define all nodes at the end, in the order of their numbers, so the last line tells how many there are.
    pub(super) fn make_room_for_nodes(&mut self) {
        const SHORTEST_USUAL_LINE: usize = 32;
        let text = self.source.trim_ascii_end();
        let last_line = Scanner::new(&text[memchr::memrchr(b'\n', text).unwrap_or(0)..]);
        if last_line.peek() == b'!'
            && let Some((last, _)) = last_line.digits_ahead(1)
        {
            let count = last.saturating_add(1).min((text.len() / SHORTEST_USUAL_LINE) as u64) as usize;
            // Nodes that are written in place have no number.
            self.module.reserve_batch(count + count / 16, 0);
            self.nodes.by_number.reserve(count);
            self.nodes.mentions.reserve_exact(count);
        }
    }

    /// For each node of another parser's module from `first` on: this module's, if it has a number.
    pub(super) fn adopt_nodes(
        &mut self,
        other: Nodes,
        of: &Module,
        first: usize,
        own: impl Fn(Global) -> Global,
    ) -> Vec<Ref> {
        let mut nodes = vec![Ref::NONE; of.node_bound() - first];
        for (number, raw) in other.by_number.into_items().filter(|(_, raw)| !raw.is_none()) {
            let is_defined = !of.node(Node { raw, tag: of.tag }).is_reserved();
            nodes[raw.index() - first] = self.numbered_node(number, 0).raw;
            // One that is defined twice is found when the content follows.
            self.nodes.awaited = self.nodes.awaited.saturating_sub(is_defined.into());
        }
        let users = other.users.into_iter();
        self.nodes.users.extend(users.map(|(function, inst)| (Function::from_global(own(function.into())), inst)));
        nodes
    }

    #[inline]
    fn node_definition(&mut self) -> Parsed {
        let at = self.scan.at();
        let number = match self.scan.number_after_sigil() {
            Some(number) => number,
            None => self.scan.expect(b'!').and_then(|()| self.scan.u32())?,
        };
        self.scan.expect(b'=')?;
        let distinct = self.scan.eat_word("distinct");
        if let Some(fields) = self.eat_usual_location() {
            return self.define_node(number, at, |parser, reserved| {
                parser.module.store_in_batch(reserved, NodeKind::Location, distinct, &fields)
            });
        }
        self.nodes.fields.clear();
        let kind = self.node_content(distinct)?;
        self.define_node(number, at, |parser, reserved| {
            parser.module.store_in_batch(reserved, kind, distinct, &parser.nodes.fields)
        })
    }

    /// Gives a number the node that `store` makes, in the place that earlier mentions got.
    #[inline(always)]
    fn define_node(&mut self, number: u32, at: usize, store: impl FnOnce(&mut Self, Option<Ref>) -> Node) -> Parsed {
        let reserved = self.find_node(number);
        require!(reserved.is_none_or(|node| self.module.node(node).is_reserved()), at, "!{number} is defined twice");
        let node = store(self, reserved.map(|node| node.raw));
        match reserved {
            Some(_) => self.nodes.awaited -= 1,
            None => self.nodes.by_number.set(number, node.raw),
        }
        Ok(())
    }

    pub(super) fn check_nodes_defined(&self) -> Parsed {
        if self.nodes.awaited == 0 {
            return Ok(());
        }
        let is_undefined = |number| self.find_node(number).is_some_and(|node| self.module.node(node).is_reserved());
        let undefined = self.nodes.mentions.iter().filter(|(number, _)| is_undefined(*number));
        let (number, at) = undefined.min().expect("they were counted");
        Err(fault!(*at as usize, "!{number} is never defined"))
    }
}

//! Metadata: mentions of it, and the definitions of nodes.

use super::constant::Sign;
use super::numbering::NodeLabel;
use super::writer::{DANGLING, Kept, Writer, keywords};
use crate::ir::spelling::{Short, write_escape, write_quoted};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    ArgList, Attachments, DebugFlags, Field, FieldSpec, FieldType, Metadata, MetadataKind, Node, NodeKind, NodeRef,
    Str, SubprogramFlags, Value, dwarf,
};

/// `name: ` for each field.
static FIELD_LABELS: [Short<32>; Field::ALL.len()] = {
    let (mut labels, mut field) = ([Short::EMPTY; Field::ALL.len()], 0);
    while field < labels.len() {
        labels[field] = Short::EMPTY.then(Field::ALL[field].keyword()).then(": ");
        field += 1;
    }
    labels
};

/// `!Kind(` for each kind of specialised node.
static OPENINGS: [Short<32>; NodeKind::ALL.len()] = {
    let (mut openings, mut kind) = ([Short::EMPTY; NodeKind::ALL.len()], 0);
    while kind < openings.len() {
        openings[kind] = Short::EMPTY.then("!").then(NodeKind::ALL[kind].keyword()).then("(");
        kind += 1;
    }
    openings
};

/// The flags of a node whose bits make up one choice come first, and the widest reading of them wins.
const WHOLE_DEBUG_FLAGS: [DebugFlags; 3] =
    [DebugFlags::PUBLIC, DebugFlags::VIRTUAL_INHERITANCE, DebugFlags::INDIRECT_VIRTUAL_BASE];

impl Writer<'_> {
    /// Writes what a field, a debug record or an operand holds.
    #[inline]
    pub fn metadata(&mut self, raw: Ref) {
        if raw.is(RefKind::Node) { self.node_label(raw) } else { self.other_metadata(raw) }
    }

    #[inline(never)]
    fn other_metadata(&mut self, raw: Ref) {
        match self.tables.metadata_kind(Metadata::from_ref(raw, self.tables.tags())) {
            MetadataKind::Null => self.out.text("null"),
            MetadataKind::Number(number) => self.out.number(number),
            MetadataKind::String(bytes) => {
                self.out.push(b'!');
                write_quoted(&mut self.out, bytes);
            }
            MetadataKind::Node(_) => self.node_label(raw),
            MetadataKind::Value(_) => self.typed(raw),
            MetadataKind::ArgList(_) => self.wrapped_values(raw),
        }
    }

    fn wrapped_values(&mut self, raw: Ref) {
        let Some(body) = self.function else { return self.out.text(DANGLING) };
        let tag = body.tags().body;
        let is_list = body.as_metadata(Value { raw, tag }).is_some_and(|inner| inner.raw == raw);
        self.out.text_if(is_list, "!DIArgList(");
        self.list(body.arg_list(ArgList { raw, tag }).refs, |this, &value| {
            // Lists within lists are broken IR, and could go on for ever.
            if value.is(RefKind::Wrapped) { this.out.text("metadata ...") } else { this.typed(value) }
        });
        self.out.text_if(is_list, ")");
    }

    #[inline(always)]
    pub fn node_label(&mut self, raw: Ref) {
        match self.numbering.node(raw) {
            NodeLabel::Numbered(number) => {
                self.out.push(b'!');
                self.out.number(number);
            }
            NodeLabel::Expression(key) => self.kept_expression(raw, key),
            NodeLabel::Unknown => self.out.text(DANGLING),
        }
    }

    #[inline(never)]
    fn kept_expression(&mut self, raw: Ref, key: usize) {
        self.kept(Kept::Expression, key, |this| this.expression(this.tables.node(Node { raw, tag: this.tables.tag })));
    }

    /// Writes each attachment behind `lead`, which ends in `!`.
    pub fn attachments(&mut self, list: Attachments, lead: &str) {
        for attachment in self.tables.attachments(list) {
            self.out.text(lead);
            self.identifier(self.tables.attachment_kind_name(attachment.kind));
            self.out.push(b' ');
            self.node_label(attachment.node.raw);
        }
    }

    fn identifier(&mut self, name: &[u8]) {
        self.out.text_if(name.is_empty(), "<empty name> ");
        for (position, &byte) in name.iter().enumerate() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'$' | b'.' | b'_' => self.out.push(byte),
                b'0'..=b'9' if position > 0 => self.out.push(byte),
                _ => write_escape(&mut self.out, byte),
            }
        }
    }

    pub fn named_metadata(&mut self, name: &[u8], nodes: &[Node]) {
        self.out.push(b'!');
        self.identifier(name);
        self.out.text(" = !{");
        self.list(nodes, |this, node| this.node_label(node.raw));
        self.out.text("}\n");
    }

    /// Writes `!N = ` and the node's content, without the newline. An expression has no number.
    #[inline]
    pub fn node_definition(&mut self, node: Node) {
        let node = self.tables.node(node);
        self.node_label(node.id().raw);
        if node.kind() == NodeKind::Expression {
            return;
        }
        self.out.text(" = ");
        self.out.text_if(node.is_distinct(), "distinct ");
        match (node.kind(), node.stored) {
            (NodeKind::Location, &[line, column, scope]) => self.plain_location(node, [line, column, scope, Ref::NONE]),
            (NodeKind::Location, &[line, column, scope, at]) => self.plain_location(node, [line, column, scope, at]),
            (NodeKind::Tuple, fields) => {
                self.out.text_if(node.is_reserved(), "<temporary!> ");
                self.out.text("!{");
                self.list(fields, |this, &field| this.metadata(field));
                self.out.push(b'}');
            }
            _ => self.specialized(node),
        }
    }

    /// A short cut for what most nodes of a module are.
    #[inline]
    fn plain_location(&mut self, node: NodeRef<'_>, [line, column, scope, inlined_at]: [Ref; 4]) {
        if !line.is(RefKind::Number) || !column.is(RefKind::Number) {
            return self.specialized(node);
        }
        self.out.text("!DILocation(line: ");
        self.out.number(line.payload());
        if !column.is_none() {
            self.out.text(", column: ");
            self.out.number(column.payload());
        }
        self.out.text(", scope: ");
        self.metadata(scope);
        if !inlined_at.is_none() {
            self.out.text(", inlinedAt: ");
            self.metadata(inlined_at);
        }
        self.out.push(b')');
    }

    #[inline(never)]
    fn specialized(&mut self, node: NodeRef<'_>) {
        let specs = node.kind().fields();
        self.out.short(&OPENINGS[node.kind() as usize]);
        let (start, forced) = (self.out.len(), forced_fields(node));
        for (position, spec) in specs.iter().enumerate() {
            let raw = node.stored.get(position).copied().unwrap_or(Ref::NONE);
            if raw == const { Ref::new(RefKind::String, 0) } && spec.never_null && !spec.required {
                // Bitcode can hold an empty string where the text form can only leave the field out.
                continue;
            }
            // LLVM leaves out a few required fields when they are empty, and then cannot read its own text.
            if u64::from(raw.bits()) != spec.default
                || spec.always_printed
                || spec.required
                || forced >> position & 1 != 0
            {
                self.out.short(&FIELD_LABELS[spec.field as usize]);
                self.field(node, spec, raw);
                self.out.text(", ");
            }
        }
        if let Some(operands @ [_, ..]) = node.stored.get(specs.len()..) {
            self.out.text("operands: {");
            self.list(operands, |this, &operand| this.metadata(operand));
            self.out.text("}, ");
        }
        self.out.truncate(start.max(self.out.len() - ", ".len()));
        self.out.push(b')');
    }

    #[inline]
    fn field(&mut self, node: NodeRef<'_>, spec: &FieldSpec, raw: Ref) {
        if raw.is(RefKind::Node) && !matches!(spec.ty, FieldType::ExpressionBound) {
            return self.node_label(raw);
        }
        if raw.is(RefKind::String) && matches!(spec.ty, FieldType::String | FieldType::OptionalString) {
            return self.tables.write_interned_quoted(&mut self.out, Str::new(raw.payload(), self.tables.tag));
        }
        match (self.tables.metadata_kind(Metadata::from_ref(raw, self.tables.tags())), spec.ty) {
            (MetadataKind::Null, FieldType::String) => self.out.text("\"\""),
            (MetadataKind::Null, FieldType::Node) => self.out.text("null"),
            (MetadataKind::Null, _) => self.number_field(spec, 0),
            (MetadataKind::Number(number), _) => self.number_field(spec, number),
            (MetadataKind::Value(value), _) => self.constant_field(node, spec, value),
            (MetadataKind::Node(bound), _) => match signed_constant(self.tables.node(bound)) {
                Some(number) => self.out.signed(number),
                None => self.node_label(raw),
            },
            _ => self.metadata(raw),
        }
    }

    #[inline]
    fn number_field(&mut self, spec: &FieldSpec, number: u64) {
        match spec.ty {
            FieldType::Signed => self.out.signed(number as i64),
            FieldType::Bool => self.out.text(if number == 0 { "false" } else { "true" }),
            FieldType::Named(..) | FieldType::Flags | FieldType::SubprogramFlags => {
                let next = self.memory.field_keys.len();
                let key = *self.memory.field_keys.entry((spec.field, number)).or_insert(next);
                self.kept(Kept::Field, key, |this| this.number_as_names(spec.ty, number));
            }
            _ => self.out.number(number),
        }
    }

    fn number_as_names(&mut self, ty: FieldType, number: u64) {
        match ty {
            FieldType::Named(names, _) => self.named(names, number),
            // The API can make flags that do not fit.
            _ if number == 0 || number > u32::MAX.into() => self.out.number(number),
            FieldType::Flags => {
                let mut rest = DebugFlags::from_bits_retain(number as u32);
                let first = WHOLE_DEBUG_FLAGS.map(|whole| {
                    let is_choice = whole != DebugFlags::INDIRECT_VIRTUAL_BASE;
                    let part = if is_choice || rest.contains(whole) { rest & whole } else { DebugFlags::empty() };
                    rest -= part;
                    part
                });
                for part in first.into_iter().filter(|part| !part.is_empty()) {
                    self.out.text(DebugFlags::KEYWORDS.iter().find(|row| row.0 == part).map_or("0", |row| row.1));
                    self.out.text(" | ");
                }
                self.flag_list(DebugFlags::KEYWORDS, rest);
            }
            FieldType::SubprogramFlags => {
                self.flag_list(SubprogramFlags::KEYWORDS, SubprogramFlags::from_bits_retain(number as u32));
            }
            _ => self.out.number(number),
        }
    }

    /// Ends a list of flags that ends in a bar, or is empty so far and has some to come.
    fn flag_list<F: bitflags::Flags<Bits = u32> + Copy>(&mut self, table: &[(F, &str)], flags: F) {
        keywords(table, flags, |word| {
            self.out.text(word);
            self.out.text(" | ");
        });
        match flags.bits() & !F::all().bits() {
            0 => self.out.truncate(self.out.len() - " | ".len()),
            unnamed => self.out.number(unnamed),
        }
    }

    fn named(&mut self, names: &dwarf::Names, number: u64) {
        match names.name(number) {
            Some(name) => self.out.text(name),
            None => self.out.number(number),
        }
    }

    fn constant_field(&mut self, node: NodeRef<'_>, spec: &FieldSpec, value: Value) {
        match (spec.ty, self.tables.as_u64(value)) {
            (FieldType::OptionalEnumKind, Some(number)) => self.named(&dwarf::ENUM_KINDS, number),
            // A bound or size that the text form does not take as a bare number keeps its type.
            (FieldType::Bound, _) if node.kind() != NodeKind::SubrangeType => match self.tables.as_i64(value) {
                Some(bound) if bound >= -1 || spec.field != Field::Count => self.out.signed(bound),
                _ => self.typed(value.raw),
            },
            (FieldType::Size, Some(_)) | (FieldType::Optional, _) => self.int_as_number(value, Sign::Unsigned),
            (FieldType::Integer, _) => {
                let is_signed = match node.kind() {
                    NodeKind::Enumerator => node.number(Field::IsUnsigned) == 0,
                    _ => node.number(Field::Encoding) == dwarf::DW_ATE_signed_fixed,
                };
                self.int_as_number(value, if is_signed { Sign::Signed } else { Sign::Unsigned });
            }
            _ => self.typed(value.raw),
        }
    }

    /// An expression that does not divide into known operations is written as numbers.
    fn expression(&mut self, node: NodeRef<'_>) {
        let elements: smallvec::SmallVec<[u64; 16]> = node.elements().collect();
        self.out.text("!DIExpression(");
        let (start, mut rest) = (self.out.len(), &elements[..]);
        while let [operation, after @ ..] = rest {
            let Some((name, (arguments, after))) =
                dwarf::OPERATIONS.name(*operation).zip(after.split_at_checked(dwarf::argument_count(*operation)))
            else {
                self.out.truncate(start);
                self.list(&elements, |this, &element| this.out.number(element));
                break;
            };
            self.out.text_if(self.out.len() > start, ", ");
            self.out.text(name);
            for (position, &argument) in arguments.iter().enumerate() {
                self.out.text(", ");
                match (*operation, position) {
                    (dwarf::DW_OP_LLVM_convert, 1) => self.named(&dwarf::ENCODINGS, argument),
                    _ => self.out.number(argument),
                }
            }
            rest = after;
        }
        self.out.push(b')');
    }
}

/// The number that a bound of a `DIGenericSubrange` is shown as.
fn signed_constant(bound: NodeRef<'_>) -> Option<i64> {
    let element = |position| bound.elements().nth(position);
    let is_value = element(2) == Some(dwarf::DW_OP_stack_value);
    let is_constant = match bound.len() {
        2 => true,
        3 => is_value,
        6 => is_value && element(3) == Some(dwarf::DW_OP_LLVM_fragment),
        _ => false,
    };
    let is_signed = bound.kind() == NodeKind::Expression && element(0) == Some(dwarf::DW_OP_consts);
    element(1).filter(|_| is_signed && is_constant).map(|number| number as i64)
}

/// A bit for each position whose field is printed even at its default, because of what another field holds.
#[inline]
fn forced_fields(node: NodeRef<'_>) -> u32 {
    let fields: &[Field] = match node.kind() {
        NodeKind::Subprogram => {
            let flags = SubprogramFlags::from_bits_retain(node.number(Field::SpFlags) as u32);
            let is_virtual = flags.intersects(SubprogramFlags::VIRTUAL | SubprogramFlags::PURE_VIRTUAL);
            if is_virtual { &[Field::VirtualIndex] } else { &[] }
        }
        NodeKind::DerivedType if node.number(Field::Tag) == dwarf::DW_TAG_LLVM_ptrauth_type => {
            &[Field::PtrAuthIsAddressDiscriminated, Field::PtrAuthIsaPointer, Field::PtrAuthAuthenticatesNullValues]
        }
        NodeKind::File if node.number(Field::ChecksumKind) != 0 => &[Field::Checksum],
        NodeKind::CompileUnit if node.number(Field::SourceLanguageName) == 0 => &[Field::Language],
        NodeKind::FixedPointType if dwarf::FIXED_POINT_KINDS.name(node.number(Field::Kind)) == Some("Rational") => {
            &[Field::Numerator, Field::Denominator]
        }
        _ => &[],
    };
    fields.iter().filter_map(|&field| node.kind().position(field)).fold(0, |bits, position| bits | 1 << position)
}

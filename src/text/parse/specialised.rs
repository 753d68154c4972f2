//! Specialised nodes such as `!DILocation(...)`, read by their schema.

use num_bigint::Sign;

use super::error::Locate;
use super::literals::Integer;
use super::{Parsed, Parser};
use crate::ir::dwarf::{self, Names};
use crate::ir::storage::Ref;
use crate::ir::{DebugFlags, Field, FieldSpec, FieldType, Metadata, NodeKind, SubprogramFlags, Type};

/// The node being read.
struct Draft {
    kind: NodeKind,
    /// Where its fields begin among those being read.
    first: usize,
    /// A bit for each field that was given, by position. The bits above are for those that the schema does not have.
    given: u64,
    /// The position after the last of those.
    next: usize,
    /// What the fields that `spFlags` replaced add up to.
    old_flags: SubprogramFlags,
    /// An enumerator's value, whose width depends on a field that may follow it.
    enumerated: Option<Integer>,
}

/// What a field's name turned out to be.
enum Label {
    Position(usize),
    /// The `operands` of a `GenericDINode`.
    Operands,
    /// One of those that `spFlags` replaced. Its value has been read too.
    OldFlag,
}

/// The fields that the schema does not have, with their kind of node.
const EXTRA_FIELDS: [(NodeKind, &str); 5] = [
    (NodeKind::Subprogram, "isLocal"),
    (NodeKind::Subprogram, "isDefinition"),
    (NodeKind::Subprogram, "isOptimized"),
    (NodeKind::Subprogram, "virtuality"),
    (NodeKind::Generic, "operands"),
];

/// By field: `name:` as a number, and the mask that cuts it from 16 bytes. That of a longer name matches nothing.
static LABELS: [(u128, u128); Field::ALL.len()] = {
    let mut labels = [(1, 0); Field::ALL.len()];
    let mut index = 0;
    while index < labels.len() {
        let name = Field::ALL[index].keyword().as_bytes();
        if name.len() < 16 {
            let mut text = [0; 16];
            text.split_at_mut(name.len()).0.copy_from_slice(name);
            text[name.len()] = b':';
            labels[index] = (u128::from_le_bytes(text), u128::MAX >> (8 * (15 - name.len())));
        }
        index += 1;
    }
    labels
};

/// By kind: a bit for each field that is required or has a default.
static NOT_NULL_IF_MISSING: [u64; NodeKind::ALL.len()] = {
    let mut masks = [0; NodeKind::ALL.len()];
    let mut kind = 0;
    while kind < masks.len() {
        let mut specs = NodeKind::ALL[kind].fields();
        while let [earlier @ .., spec] = specs {
            masks[kind] |= ((spec.required || spec.default != 0) as u64) << earlier.len();
            specs = earlier;
        }
        kind += 1;
    }
    masks
};

/// LLVM keeps a location's `atomRank` and `atomGroup` in one 64-bit word.
pub(super) const ATOM_RANK_BITS: u32 = 3;

impl Draft {
    fn has(&self, field: Field) -> bool {
        self.kind.position(field).is_some_and(|position| self.given >> position & 1 != 0)
    }

    fn place(&self, field: Field) -> usize {
        self.first + self.kind.position(field).expect("the kind has the field")
    }

    #[inline(always)]
    fn note_given(&mut self, bit: usize, name: &[u8], at: usize) -> Parsed {
        require!(self.given >> bit & 1 == 0, at, "field `{}` is given twice", name.escape_ascii());
        self.given |= 1 << bit;
        Ok(())
    }
}

impl Parser<'_> {
    /// Reads `!DIKind(...)`, and adds its fields to those being read.
    pub(super) fn specialised_node(&mut self, distinct: bool) -> Parsed<NodeKind> {
        let before = self.scan;
        self.scan.advance(1);
        require!(
            !self.scan.sees_word("DIArgList"),
            before.at(),
            "only an operand or a debug record can be a DIArgList"
        );
        let kind = self.scan.eat_keyword(NodeKind::from_keyword);
        let kind = kind.ok_or_else(|| before.expected("a kind of node such as `!DILocation`"))?;
        self.scan.expect(b'(')?;
        if kind == NodeKind::Expression {
            self.list(b')', Self::expression_element)?;
        } else {
            self.named_fields(kind, distinct, before.at())?;
        }
        Ok(kind)
    }

    /// Nodes nest through here, so all that does not recurse is in other functions, to keep its frame small.
    #[inline(never)]
    fn named_fields(&mut self, kind: NodeKind, distinct: bool, at: usize) -> Parsed {
        let (first, specs) = (self.nodes.fields.len(), kind.fields());
        self.nodes.fields.resize(first + specs.len(), Ref::NONE);
        let old_flags = SubprogramFlags::DEFINITION;
        let mut draft = Draft { kind, first, given: 0, next: 0, old_flags, enumerated: None };
        let mut more = self.scan.peek() != b')';

        while more {
            match self.field_label(&mut draft)? {
                Label::Position(position) => self.field_at(position, &specs[position], &mut draft)?,
                Label::Operands => self.operand_fields()?,
                Label::OldFlag => {}
            }

            more = self.scan.eat(b',');
        }
        self.close_node(&draft, distinct, at)
    }

    /// Reads the closing parenthesis, and fills in the fields that were left out.
    #[inline]
    fn close_node(&mut self, draft: &Draft, distinct: bool, at: usize) -> Parsed {
        let (kind, specs, end) = (draft.kind, draft.kind.fields(), self.scan.at());
        self.scan.expect_end_of_list(b')')?;

        let mut missing = NOT_NULL_IF_MISSING[kind as usize] & !draft.given;
        while let Some(spec) = specs.get(missing.trailing_zeros() as usize) {
            require!(!spec.required, end, "{kind} needs the field `{}`", spec.field);
            self.set_field_number(draft, spec.field, spec.default);
            missing &= missing - 1;
        }
        self.settle_fields(draft, distinct, at)
    }

    /// Passes `name:` and returns its position, if that is from `first` on, as in all that LLVM prints.
    #[inline(always)]
    fn eat_later_label(&mut self, specs: &[FieldSpec], first: usize) -> Option<usize> {
        let text = u128::from_le_bytes(*self.scan.rest().first_chunk()?);
        let position = (first..specs.len()).find(|&position| {
            let (label, mask) = LABELS[specs[position].field as usize];
            text & mask == label
        })?;
        self.scan.advance(specs[position].field.keyword().len() + 1);
        Some(position)
    }

    fn expression_element(&mut self) -> Parsed {
        let number = if self.scan.peek() == b'D' {
            let named = |word: &[u8]| dwarf::OPERATIONS.number(word).or_else(|| dwarf::ENCODINGS.number(word));
            self.scan.keyword("a DWARF operation or encoding", named)?
        } else {
            self.scan.u64()?
        };
        self.nodes.fields.push(self.module.md_number(number).raw);
        Ok(())
    }

    #[inline]
    fn field_label(&mut self, draft: &mut Draft) -> Parsed<Label> {
        match self.eat_later_label(draft.kind.fields(), draft.next) {
            Some(position) => Ok(Label::Position(position)),
            None => self.any_label(draft),
        }
    }

    #[inline(never)]
    fn any_label(&mut self, draft: &mut Draft) -> Parsed<Label> {
        let (at, name) = (self.scan.at(), self.scan.peek_word());
        if self.scan.peek_ahead(name.len()) != b':' {
            return Err(self.scan.expected("a field such as `name:`"));
        }
        self.scan.advance(name.len() + 1);
        let Some(position) = Field::from_keyword(name).and_then(|field| draft.kind.position(field)) else {
            return self.extra_field(draft, name, at);
        };
        draft.note_given(position, name, at).map(|()| Label::Position(position))
    }

    /// Reads the value of a field that has not been given yet.
    #[inline(always)]
    fn field_at(&mut self, position: usize, spec: &FieldSpec, draft: &mut Draft) -> Parsed {
        let at = self.scan.at();
        let value = match self.eat_literal_field(spec, draft)? {
            Some(literal) => literal,
            None => self
                .field()
                .map(|field| if matches!(spec.ty, FieldType::Size) { self.plain_size(field) } else { field })?,
        };

        require!(!(spec.never_null && value.is_null()), at, "field `{}` cannot be null or empty", spec.field);
        self.nodes.fields[draft.first + position] = value.raw;
        draft.given |= 1 << position;
        draft.next = draft.next.max(position + 1);
        Ok(())
    }

    /// Passes a field's value, unless that is metadata.
    #[inline]
    fn eat_literal_field(&mut self, spec: &FieldSpec, draft: &mut Draft) -> Parsed<Option<Metadata>> {
        let most = match spec.ty {
            FieldType::Node => return Ok(None),
            FieldType::Size | FieldType::Bound | FieldType::ExpressionBound if !self.scan.sees_integer() => {
                return Ok(None);
            }
            FieldType::Unsigned(most) => most,
            FieldType::Size => u64::MAX,
            _ => return self.rarer_field_value(spec, draft).map(Some),
        };
        Ok(Some(self.module.md_number(self.scan.unsigned_up_to(most)?)))
    }

    /// A size that is written `i64 N` is the number N.
    fn plain_size(&mut self, size: Metadata) -> Metadata {
        let constant = size.as_value().filter(|&value| self.module.type_of(value) == Type::I64);
        constant.and_then(|value| self.module.as_u64(value)).map_or(size, |number| self.module.md_number(number))
    }

    #[inline(never)]
    fn rarer_field_value(&mut self, spec: &FieldSpec, draft: &mut Draft) -> Parsed<Metadata> {
        let number = match spec.ty {
            FieldType::String | FieldType::OptionalString => {
                let text = self.scan.string()?;
                let is_null = text.is_empty() && spec.ty == FieldType::String;
                return Ok(if is_null { Metadata::NULL } else { self.module.md_string(text) });
            }
            FieldType::Signed => self.scan.signed_within(i32::MIN.into(), i32::MAX.into())? as u64,
            FieldType::Bool => self.boolean()?.into(),
            FieldType::Named(names, most) => self.named_number(names, most, spec.field.keyword())?,
            FieldType::Flags => self.flag_set(|word| DebugFlags::from_keyword(word).map(|it| it.bits()))?.into(),
            FieldType::SubprogramFlags => {
                self.flag_set(|word| SubprogramFlags::from_keyword(word).map(|it| it.bits()))?.into()
            }
            FieldType::Bound | FieldType::ExpressionBound => {
                // A count of -1 means that it is not known.
                let is_count = spec.field == Field::Count && draft.kind == NodeKind::Subrange;
                let bound = self.scan.signed_within(if is_count { -1 } else { i64::MIN }, i64::MAX)?;
                return Ok(match spec.ty {
                    FieldType::Bound => self.module.const_int(Type::I64, bound).into(),
                    _ => self.module.di_expression(&[dwarf::DW_OP_consts, bound as u64]).into(),
                });
            }
            FieldType::Integer if draft.kind == NodeKind::Enumerator => {
                draft.enumerated = Some(self.scan.integer()?);
                return Ok(Metadata::NULL);
            }
            FieldType::Integer => {
                let (at, integer) = (self.scan.at(), self.scan.integer()?);
                return self.integer_field(&integer, 0, at);
            }
            FieldType::Optional | FieldType::OptionalEnumKind => {
                let number = match spec.ty {
                    FieldType::Optional => self.scan.u32()?.into(),
                    _ => self.named_number(&dwarf::ENUM_KINDS, dwarf::DW_APPLE_ENUM_KIND_Open, "enumKind")?,
                };
                let is_none = spec.field == Field::DwarfAddressSpace && number == u32::MAX.into();
                return Ok((!is_none).then(|| self.module.const_int(Type::I32, number as i64)).into());
            }
            FieldType::Unsigned(_) | FieldType::Node | FieldType::Size => unreachable!("the caller reads these"),
        };
        Ok(self.module.md_number(number))
    }

    fn boolean(&mut self) -> Parsed<bool> {
        self.scan.one_of("`true` or `false`", &[(true, "true"), (false, "false")])
    }

    fn named_number(&mut self, names: &Names, most: u64, field: &str) -> Parsed<u64> {
        if self.scan.sees_integer() {
            return self.scan.unsigned_up_to(most);
        }
        let number = self.scan.eat_keyword(|word| names.number(word));
        number.ok_or_else(|| self.scan.expected(&format!("a name or number that `{field}` can have")))
    }

    /// Names and numbers with `|` between.
    #[inline]
    fn flag_set(&mut self, meaning: impl Fn(&[u8]) -> Option<u32>) -> Parsed<u32> {
        let mut bits = 0;
        loop {
            bits |= if self.scan.sees_integer() { self.scan.u32()? } else { self.scan.keyword("a flag", &meaning)? };
            if !self.scan.eat(b'|') {
                return Ok(bits);
            }
        }
    }

    /// An integer as wide as it is written, and `extra_bits` more.
    fn integer_field(&mut self, integer: &Integer, extra_bits: u64, at: usize) -> Parsed<Metadata> {
        let ty = Type::try_int(integer.width + extra_bits).ok_or_else(|| fault!(at, "this integer is too wide"))?;
        integer.constant(&mut self.module, ty).map(Metadata::from).at(at)
    }

    #[inline(never)]
    fn extra_field(&mut self, draft: &mut Draft, name: &[u8], at: usize) -> Parsed<Label> {
        let index = EXTRA_FIELDS.iter().position(|&(kind, extra)| kind == draft.kind && extra.as_bytes() == name);
        let index = index.ok_or_else(|| fault!(at, "{} has no field `{}`", draft.kind, name.escape_ascii()))?;
        draft.note_given(u64::BITS as usize - 1 - index, name, at)?;
        match name {
            b"isLocal" => draft.old_flags.set(SubprogramFlags::LOCAL_TO_UNIT, self.boolean()?),
            b"isDefinition" => draft.old_flags.set(SubprogramFlags::DEFINITION, self.boolean()?),
            b"isOptimized" => draft.old_flags.set(SubprogramFlags::OPTIMIZED, self.boolean()?),
            b"virtuality" => {
                let number =
                    self.named_number(&dwarf::VIRTUALITIES, dwarf::DW_VIRTUALITY_pure_virtual, "virtuality")?;
                draft.old_flags |= SubprogramFlags::from_bits_retain(number as u32);
            }
            _ => return Ok(Label::Operands),
        }
        Ok(Label::OldFlag)
    }

    fn field_number(&self, draft: &Draft, field: Field) -> u64 {
        self.module
            .as_number(Metadata::from_ref(self.nodes.fields[draft.place(field)], self.module.tags()))
            .unwrap_or(0)
    }

    fn set_field_number(&mut self, draft: &Draft, field: Field, number: u64) {
        self.nodes.fields[draft.place(field)] = self.module.md_number(number).raw;
    }

    /// Applies the rules that span several fields.
    #[inline]
    fn settle_fields(&mut self, draft: &Draft, distinct: bool, at: usize) -> Parsed {
        match draft.kind {
            NodeKind::Location if draft.has(Field::AtomGroup) || draft.has(Field::AtomRank) => {
                for (field, bits) in [(Field::AtomGroup, u64::BITS - ATOM_RANK_BITS), (Field::AtomRank, ATOM_RANK_BITS)]
                {
                    self.set_field_number(draft, field, self.field_number(draft, field) & ((1 << bits) - 1));
                }
            }

            NodeKind::Subprogram => {
                if !draft.has(Field::SpFlags) {
                    self.set_field_number(draft, Field::SpFlags, draft.old_flags.bits().into());
                }
                let defines = self.field_number(draft, Field::SpFlags) & u64::from(SubprogramFlags::DEFINITION.bits());
                require!(distinct || defines == 0, at, "a DISubprogram that is a definition must be `distinct`");
            }
            NodeKind::DerivedType if self.field_number(draft, Field::PtrAuthKey) == 0 => {
                self.nodes.fields.truncate(draft.place(Field::PtrAuthKey));
            }
            NodeKind::Enumerator => {
                let value = draft.enumerated.as_ref().expect("the field is required");
                let is_unsigned = self.field_number(draft, Field::IsUnsigned) != 0;
                let sign = value.value.sign();
                require!(!is_unsigned || sign != Sign::Minus, at, "an unsigned enumerator cannot be negative");
                let needs_sign_bit = !is_unsigned && sign == Sign::Plus;
                self.nodes.fields[draft.place(Field::Value)] =
                    self.integer_field(value, needs_sign_bit.into(), at)?.raw;
            }
            NodeKind::File => {
                let agree = draft.has(Field::ChecksumKind) == draft.has(Field::Checksum);
                require!(agree, at, "`checksumkind` and `checksum` go together");
            }
            NodeKind::CompileUnit => {
                require!(distinct, at, "a DICompileUnit must be `distinct`");
                let by_name = draft.has(Field::SourceLanguageName);
                let once = draft.has(Field::Language) != by_name;
                require!(once, at, "a DICompileUnit needs either `language` or `sourceLanguageName`");
                let agree = by_name || !draft.has(Field::SourceLanguageVersion);
                require!(agree, at, "`sourceLanguageVersion` needs `sourceLanguageName`");
            }
            NodeKind::AssignId => require!(distinct, at, "a DIAssignID must be `distinct`"),
            _ => {}
        }
        Ok(())
    }
}

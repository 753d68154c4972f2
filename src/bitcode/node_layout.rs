//! The record of each kind of specialised node, in terms of its fields. It drives both reading and writing.
//!
//! A record is a header, whose low bit says `distinct`, and then a word for each [`Slot`]. A tuple has no header:
//! its code says whether it is `distinct`. In a tuple and a `GenericDINode` any number of references follow, and
//! in a `DIExpression` any number of plain numbers.

use crate::ir::{Field, NodeKind};

/// How a record holds a field. A reference is one more than the number of the metadata, or zero for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The field's number as it is. One that is signed is extended to 64 bits.
    Number(Field),
    /// A reference.
    Ref(Field),
    /// The number of the metadata itself, which cannot be missing.
    RequiredRef(Field),
    /// If the header has [`NodeLayout::size_bit`], a reference, where an `i64` constant stands for a number of bits.
    /// Otherwise that number.
    Size(Field),
    /// An optional `i32` as an unsigned number plus `bias`, or `absent`.
    Optional { field: Field, bias: u64, absent: u64 },
    /// Always zero.
    Unused,
    /// `language`, or `sourceLanguageName` together with [`NAMED_LANGUAGE`].
    Language,
    /// The fields of [`PTR_AUTH`] in one word.
    PtrAuth,
    /// The width in bits of an integer constant. Its `Words` come later.
    Width(Field),
    /// The rest of the record: the 64-bit words of an integer's unsigned value, least significant first, each as
    /// `encode_signed` has it. High words that are zero are left out, but there is always one.
    Words(Field),
    /// The count of an integer's words in the high half of a word and its width in the low half, then those words.
    /// No integer is written as zero of width 1.
    CountedWords(Field),
}

/// The record of one kind of node, as LLVM 22 writes it. Older ones end earlier.
#[derive(Clone, Copy, Debug)]
pub struct NodeLayout {
    /// The bits of the header that say which version of the record this is.
    pub version: u64,
    /// The bit of the header that makes [`Slot::Size`] a reference, or zero. It is not part of `version`.
    pub size_bit: u64,
    /// A field that is bit 1 of the header.
    pub header_field: Option<Field>,
    /// The words after the header.
    pub slots: &'static [Slot],
    /// How many slots the record had in LLVM 9, or when it came. A slot that is left out has the field's default.
    pub fewest: usize,
}

/// The bit of [`Slot::Language`] that makes it a `sourceLanguageName`.
pub const NAMED_LANGUAGE: u64 = 1 << 63;

/// The fields of [`Slot::PtrAuth`], each with its lowest bit and its width.
pub const PTR_AUTH: [(Field, u32, u32); 5] = [
    (Field::PtrAuthKey, 0, 4),
    (Field::PtrAuthIsAddressDiscriminated, 4, 1),
    (Field::PtrAuthExtraDiscriminator, 5, 16),
    (Field::PtrAuthIsaPointer, 21, 1),
    (Field::PtrAuthAuthenticatesNullValues, 22, 1),
];

impl NodeLayout {
    const fn new(slots: &'static [Slot]) -> Self {
        Self { version: 0, size_bit: 0, header_field: None, slots, fewest: slots.len() }
    }

    const fn version(self, version: u64) -> Self {
        Self { version, ..self }
    }

    const fn size_bit(self, size_bit: u64) -> Self {
        Self { size_bit, ..self }
    }

    const fn header_field(self, field: Field) -> Self {
        Self { header_field: Some(field), ..self }
    }

    const fn fewest(self, fewest: usize) -> Self {
        Self { fewest, ..self }
    }

    /// The record of this kind of node.
    #[inline]
    pub const fn of(kind: NodeKind) -> &'static Self {
        static LAYOUTS: [NodeLayout; NodeKind::ALL.len()] = {
            let mut layouts = [NodeLayout::new(&[]); NodeKind::ALL.len()];
            let mut kind = 0;
            while kind < layouts.len() {
                layouts[kind] = layout(NodeKind::ALL[kind]);
                kind += 1;
            }
            layouts
        };
        &LAYOUTS[kind as usize]
    }
}

#[rustfmt::skip]
const fn layout(kind: NodeKind) -> NodeLayout {
    use Field::*;
    use Slot::{CountedWords, Number as N, Optional, Ref as R, RequiredRef, Size as S, Unused, Width, Words};
    type L = NodeLayout;
    match kind {
        NodeKind::Tuple | NodeKind::AssignId => L::new(&[]),
        NodeKind::Expression => L::new(&[]).version(6),
        NodeKind::Location => L::new(&[
            N(Line), N(Column), RequiredRef(Scope), R(InlinedAt), N(IsImplicitCode), N(AtomGroup), N(AtomRank),
        ]).fewest(5),
        NodeKind::GlobalVariableExpression => L::new(&[R(Var), R(Expr)]),
        NodeKind::Generic => L::new(&[N(Tag), Unused, R(Header)]).fewest(2),
        NodeKind::Subrange => L::new(&[R(Count), R(LowerBound), R(UpperBound), R(Stride)]).version(4),
        NodeKind::GenericSubrange => L::new(&[R(Count), R(LowerBound), R(UpperBound), R(Stride)]),
        NodeKind::Enumerator => L::new(&[Width(Value), R(Name), Words(Value)]).version(4).header_field(IsUnsigned),
        NodeKind::BasicType => L::new(&[
            N(Tag), R(Name), S(Size), N(Align), N(Encoding), N(Flags), N(NumExtraInhabitants), N(DataSize),
        ]).size_bit(2).fewest(6),
        NodeKind::FixedPointType => L::new(&[
            N(Tag), R(Name), S(Size), N(Align), N(Encoding), N(Flags), N(Kind), N(Factor),
            CountedWords(Numerator), CountedWords(Denominator),
        ]).size_bit(2),
        NodeKind::StringType => L::new(&[
            N(Tag), R(Name), R(StringLength), R(StringLengthExpression), R(StringLocationExpression), S(Size),
            N(Align), N(Encoding),
        ]).size_bit(2),
        NodeKind::DerivedType => L::new(&[
            N(Tag), R(Name), R(File), N(Line), R(Scope), R(BaseType), S(Size), N(Align), S(Offset), N(Flags),
            R(ExtraData), Optional { field: DwarfAddressSpace, bias: 1, absent: 0 }, R(Annotations), Slot::PtrAuth,
        ]).size_bit(2).fewest(12),
        NodeKind::SubrangeType => L::new(&[
            R(Name), R(File), N(Line), R(Scope), S(Size), N(Align), N(Flags), R(BaseType), R(LowerBound),
            R(UpperBound), R(Stride), R(Bias),
        ]).size_bit(2),
        NodeKind::CompositeType => L::new(&[
            N(Tag), R(Name), R(File), N(Line), R(Scope), R(BaseType), S(Size), N(Align), S(Offset), N(Flags),
            R(Elements), N(RuntimeLang), R(VtableHolder), R(TemplateParams), R(Identifier), R(Discriminator),
            R(DataLocation), R(Associated), R(Allocated), R(Rank), R(Annotations), N(NumExtraInhabitants),
            R(Specification), Optional { field: EnumKind, bias: 0, absent: u32::MAX as u64 }, R(BitStride),
        ]).version(2).size_bit(4).fewest(16),
        NodeKind::SubroutineType => L::new(&[N(Flags), R(Types), N(Cc)]).version(2),
        NodeKind::File => L::new(&[R(Filename), R(Directory), N(ChecksumKind), R(Checksum), R(Source)]).fewest(4),
        NodeKind::CompileUnit => L::new(&[
            Slot::Language, R(File), R(Producer), N(IsOptimized), R(Flags), N(RuntimeVersion), R(SplitDebugFilename),
            N(EmissionKind), R(Enums), R(RetainedTypes), Unused, R(Globals), R(Imports), N(DwoId), R(Macros),
            N(SplitDebugInlining), N(DebugInfoForProfiling), N(NameTableKind), N(RangesBaseAddress), R(Sysroot), R(Sdk),
            N(SourceLanguageVersion),
        ]).fewest(18),
        NodeKind::Subprogram => L::new(&[
            R(Scope), R(Name), R(LinkageName), R(File), N(Line), R(Type), N(ScopeLine), R(ContainingType), N(SpFlags),
            N(VirtualIndex), N(Flags), R(Unit), R(TemplateParams), R(Declaration), R(RetainedNodes), N(ThisAdjustment),
            R(ThrownTypes), R(Annotations), R(TargetFuncName), N(KeyInstructions),
        ]).version(6).fewest(17),
        NodeKind::LexicalBlock => L::new(&[R(Scope), R(File), N(Line), N(Column)]),
        NodeKind::LexicalBlockFile => L::new(&[R(Scope), R(File), N(Discriminator)]),
        NodeKind::Namespace => L::new(&[R(Scope), R(Name)]).header_field(ExportSymbols),
        NodeKind::CommonBlock => L::new(&[R(Scope), R(Declaration), R(Name), R(File), N(Line)]),
        NodeKind::Module => L::new(&[
            R(File), R(Scope), R(Name), R(ConfigMacros), R(IncludePath), R(ApiNotes), N(Line), N(IsDecl),
        ]).fewest(7),
        NodeKind::TemplateTypeParameter => L::new(&[R(Name), R(Type), N(Defaulted)]).fewest(2),
        NodeKind::TemplateValueParameter => L::new(&[N(Tag), R(Name), R(Type), N(Defaulted), R(Value)]),
        NodeKind::GlobalVariable => L::new(&[
            R(Scope), R(Name), R(LinkageName), R(File), N(Line), R(Type), N(IsLocal), N(IsDefinition), R(Declaration),
            R(TemplateParams), N(Align), R(Annotations),
        ]).version(4).fewest(11),
        NodeKind::LocalVariable => L::new(&[
            R(Scope), R(Name), R(File), N(Line), R(Type), N(Arg), N(Flags), N(Align), R(Annotations),
        ]).version(2).fewest(8),
        NodeKind::Label => L::new(&[
            R(Scope), R(Name), R(File), N(Line), N(Column), Optional { field: CoroSuspendIdx, bias: 0, absent: u64::MAX },
        ]).header_field(IsArtificial).fewest(4),
        NodeKind::ObjcProperty => L::new(&[R(Name), R(File), N(Line), R(Setter), R(Getter), N(Attributes), R(Type)]),
        NodeKind::ImportedEntity => L::new(&[
            N(Tag), R(Scope), R(Entity), N(Line), R(Name), R(File), R(Elements),
        ]).fewest(6),
        NodeKind::Macro => L::new(&[N(Type), N(Line), R(Name), R(Value)]),
        NodeKind::MacroFile => L::new(&[N(Type), N(Line), R(File), R(Nodes)]),
    }
}

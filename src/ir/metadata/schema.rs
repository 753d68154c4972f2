//! The fields of each kind of node. The readers, the writers and the builder all work from this table.

use FieldType::*;

use super::dwarf::{self, Names};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldType {
    /// Any metadata or `NULL`, as the readers see it. The verifier asks for certain kinds of node.
    Node,
    /// A string. The empty one is `NULL`.
    String,
    /// A string, or `NULL` if there is none. The empty one is a string.
    OptionalString,
    /// A number up to this one.
    Unsigned(u64),
    /// A 32-bit signed number, sign-extended to 64 bits.
    Signed,
    /// The number 0 or 1.
    Bool,
    /// A number up to this one, which the text form gives by name if it has one.
    Named(&'static Names, u64),
    /// The bits of [`DebugFlags`](super::DebugFlags).
    Flags,
    /// The bits of [`SubprogramFlags`](super::SubprogramFlags).
    SubprogramFlags,
    /// A number of bits, or other metadata that gives it.
    Size,
    /// An integer constant (`i64` from text), other metadata that gives the bound, or `NULL`.
    Bound,
    /// As `Bound`, but the constant N is the expression `DW_OP_consts, N`.
    ExpressionBound,
    /// An integer constant of any width.
    Integer,
    /// An `i32` constant, read as unsigned, or `NULL` if there is none.
    Optional,
    /// As `Optional`, named by [`dwarf::ENUM_KINDS`].
    OptionalEnumKind,
}

const U3: FieldType = Unsigned(7);
const U8: FieldType = Unsigned(0xff);
const U16: FieldType = Unsigned(0xffff);
const U32: FieldType = Unsigned(0xffff_ffff);
const U64: FieldType = Unsigned(u64::MAX);
const TAG: FieldType = Named(&dwarf::TAGS, 0xffff);
const ENCODING: FieldType = Named(&dwarf::ENCODINGS, 0xff);
const LANGUAGE: FieldType = Named(&dwarf::LANGUAGES, 0xffff);
const LANGUAGE_NAME: FieldType = Named(&dwarf::LANGUAGE_NAMES, 0xffff_ffff);
const CONVENTION: FieldType = Named(&dwarf::CONVENTIONS, 0xff);
const MACRO_TYPE: FieldType = Named(&dwarf::MACRO_TYPES, 0xff);
const CHECKSUM_KIND: FieldType = Named(&dwarf::CHECKSUM_KINDS, 3);
const EMISSION_KIND: FieldType = Named(&dwarf::EMISSION_KINDS, 3);
const NAME_TABLE_KIND: FieldType = Named(&dwarf::NAME_TABLE_KINDS, 3);
const FIXED_POINT_KIND: FieldType = Named(&dwarf::FIXED_POINT_KINDS, 2);

/// One field of one kind of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FieldSpec {
    /// Its name.
    pub field: Field,
    /// What it holds.
    pub ty: FieldType,
    /// Whether the text form must give it.
    pub required: bool,
    /// Whether the text form may not give it as `null` or as an empty string.
    pub never_null: bool,
    /// Whether it is printed even when it has its default.
    pub always_printed: bool,
    /// The number that it has when the text form leaves it out. Zero is `NULL`.
    pub default: u64,
}

impl FieldSpec {
    const fn new(field: Field, ty: FieldType) -> Self {
        Self { field, ty, required: false, never_null: false, always_printed: false, default: 0 }
    }

    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn never_null(self) -> Self {
        Self { never_null: true, ..self }
    }

    const fn always_printed(self) -> Self {
        Self { always_printed: true, ..self }
    }

    const fn or(self, default: u64) -> Self {
        Self { default, ..self }
    }
}

const ABSENT: u8 = u8::MAX;

/// By kind and field: the field's position, or `ABSENT`.
static POSITIONS: [[u8; Field::ALL.len()]; NodeKind::ALL.len()] = {
    let mut table = [[ABSENT; Field::ALL.len()]; NodeKind::ALL.len()];
    let mut kind = 0;
    while kind < table.len() {
        let fields = NodeKind::ALL[kind].fields();
        let mut position = 0;
        while position < fields.len() {
            table[kind][fields[position].field as usize] = position as u8;
            position += 1;
        }
        kind += 1;
    }
    table
};

impl NodeKind {
    /// Its named fields, in the order of the text form.
    pub fn field_names(self) -> impl ExactSizeIterator<Item = Field> + Clone {
        self.fields().iter().map(|spec| spec.field)
    }

    /// Where a node of this kind has the field.
    #[inline(always)]
    pub const fn position(self, field: Field) -> Option<usize> {
        let position = POSITIONS[self as usize][field as usize];
        if position == ABSENT { None } else { Some(position as usize) }
    }

    /// Whether any number of unnamed fields follow the named ones: a tuple's operands, an expression's elements.
    #[inline(always)]
    pub const fn is_variadic(self) -> bool {
        matches!(self, Self::Tuple | Self::Expression | Self::Generic)
    }
}

/// Rows of `Kind = "keyword", record code { fields in the order of the text form } [operand order]`.
macro_rules! node_kinds {
    ($($kind:ident = $keyword:literal, $code:literal {
        $($field:ident: $ty:ident $(.$modifier:ident($($argument:expr)?))*,)*
    } [$($operand:ident),*])*) => {
        keywords! {
            /// The kinds of metadata node.
            #[non_exhaustive]
            pub enum NodeKind { $($kind = $keyword, $code;)* }
        }

        impl NodeKind {
            /// Its named fields, in the order of the text form.
            #[inline]
            pub(crate) const fn fields(self) -> &'static [FieldSpec] {
                static FIELDS: [&[FieldSpec]; NodeKind::ALL.len()] =
                    [$(&[$(FieldSpec::new(Field::$field, $ty)$(.$modifier($($argument)?))*),*]),*];
                FIELDS[self as usize]
            }

            /// The named fields that LLVM keeps as operands, in its order. Printing numbers nodes in this order.
            #[inline]
            pub(crate) const fn operand_order(self) -> &'static [Field] {
                match self { $(Self::$kind => &[$(Field::$operand),*],)* }
            }
        }
    };
}

node_kinds! {
    Tuple = "!{}", 3 {} []
    Location = "DILocation", 7 {
        Line: U32.always_printed(),
        Column: U16,
        Scope: Node.required().always_printed().never_null(),
        InlinedAt: Node,
        IsImplicitCode: Bool,
        AtomGroup: U64,
        AtomRank: U8,
    } [Scope, InlinedAt]
    Expression = "DIExpression", 29 {} []
    GlobalVariableExpression = "DIGlobalVariableExpression", 37 {
        Var: Node.required(),
        Expr: Node.required(),
    } [Var, Expr]
    Generic = "GenericDINode", 12 {
        Tag: TAG.required().always_printed(),
        Header: String,
    } [Header]
    Subrange = "DISubrange", 13 {
        Count: Bound.never_null(),
        LowerBound: Bound,
        UpperBound: Bound,
        Stride: Bound,
    } [Count, LowerBound, UpperBound, Stride]
    GenericSubrange = "DIGenericSubrange", 45 {
        Count: ExpressionBound,
        LowerBound: ExpressionBound,
        UpperBound: ExpressionBound,
        Stride: ExpressionBound,
    } [Count, LowerBound, UpperBound, Stride]
    Enumerator = "DIEnumerator", 14 {
        Name: String.required().always_printed(),
        Value: Integer.required().always_printed(),
        IsUnsigned: Bool,
    } [Name]
    BasicType = "DIBasicType", 15 {
        Tag: TAG.or(dwarf::DW_TAG_base_type),
        Name: String,
        Size: Size,
        Align: U32,
        DataSize: U32,
        Encoding: ENCODING,
        NumExtraInhabitants: U32,
        Flags: Flags,
    } [Name, Size]
    FixedPointType = "DIFixedPointType", 49 {
        Tag: TAG.or(dwarf::DW_TAG_base_type),
        Name: String,
        Size: Size,
        Align: U32,
        Encoding: ENCODING,
        Flags: Flags,
        Kind: FIXED_POINT_KIND.always_printed(),
        Factor: Signed,
        Numerator: Integer,
        Denominator: Integer,
    } [Name, Size]
    StringType = "DIStringType", 41 {
        Tag: TAG.or(dwarf::DW_TAG_string_type),
        Name: String,
        StringLength: Node,
        StringLengthExpression: Node,
        StringLocationExpression: Node,
        Size: Size,
        Align: U32,
        Encoding: ENCODING,
    } [Name, Size, StringLength, StringLengthExpression, StringLocationExpression]
    DerivedType = "DIDerivedType", 17 {
        Tag: TAG.required().always_printed(),
        Name: String,
        Scope: Node,
        File: Node,
        Line: U32,
        BaseType: Node.required().always_printed(),
        Size: Size,
        Align: U32,
        Offset: Size,
        Flags: Flags,
        ExtraData: Node,
        DwarfAddressSpace: Optional,
        Annotations: Node,
        PtrAuthKey: U3,
        PtrAuthIsAddressDiscriminated: Bool,
        PtrAuthExtraDiscriminator: U16,
        PtrAuthIsaPointer: Bool,
        PtrAuthAuthenticatesNullValues: Bool,
    } [File, Scope, Name, Size, Offset, BaseType, ExtraData, Annotations]
    SubrangeType = "DISubrangeType", 48 {
        Name: String,
        Scope: Node,
        File: Node,
        Line: U32,
        Size: Size,
        Align: U32,
        Flags: Flags,
        BaseType: Node.always_printed(),
        LowerBound: Bound,
        UpperBound: Bound,
        Stride: Bound,
        Bias: Bound,
    } [File, Scope, Name, Size, BaseType, LowerBound, UpperBound, Stride, Bias]
    CompositeType = "DICompositeType", 18 {
        Tag: TAG.required().always_printed(),
        Name: String,
        Scope: Node,
        File: Node,
        Line: U32,
        BaseType: Node,
        Size: Size,
        Align: U32,
        Offset: Size,
        NumExtraInhabitants: U32,
        Flags: Flags,
        Elements: Node,
        RuntimeLang: LANGUAGE,
        VtableHolder: Node,
        TemplateParams: Node,
        Identifier: String,
        Discriminator: Node,
        DataLocation: Node,
        Associated: Node,
        Allocated: Node,
        Rank: Bound,
        Annotations: Node,
        Specification: Node,
        EnumKind: OptionalEnumKind,
        BitStride: Node,
    } [File, Scope, Name, Size, Offset, BaseType, Elements, VtableHolder, TemplateParams, Identifier, Discriminator, DataLocation, Associated, Allocated, Rank, Annotations, Specification, BitStride]
    SubroutineType = "DISubroutineType", 19 {
        Flags: Flags,
        Cc: CONVENTION,
        Types: Node.required().always_printed(),
    } [Types]
    File = "DIFile", 16 {
        Filename: String.required().always_printed(),
        Directory: String.required().always_printed(),
        ChecksumKind: CHECKSUM_KIND,
        Checksum: String,
        Source: OptionalString,
    } [Filename, Directory, Checksum, Source]
    CompileUnit = "DICompileUnit", 20 {
        Language: LANGUAGE,
        SourceLanguageName: LANGUAGE_NAME,
        SourceLanguageVersion: U32,
        File: Node.required().always_printed().never_null(),
        Producer: String,
        IsOptimized: Bool.always_printed(),
        Flags: String,
        RuntimeVersion: U32.always_printed(),
        SplitDebugFilename: String,
        EmissionKind: EMISSION_KIND.always_printed(),
        Enums: Node,
        RetainedTypes: Node,
        Globals: Node,
        Imports: Node,
        Macros: Node,
        DwoId: U64,
        SplitDebugInlining: Bool.or(1),
        DebugInfoForProfiling: Bool,
        NameTableKind: NAME_TABLE_KIND,
        RangesBaseAddress: Bool,
        Sysroot: String,
        Sdk: String,
    } [File, Producer, Flags, SplitDebugFilename, Enums, RetainedTypes, Globals, Imports, Macros, Sysroot, Sdk]
    Subprogram = "DISubprogram", 21 {
        Name: String,
        LinkageName: String,
        Scope: Node.always_printed(),
        File: Node,
        Line: U32,
        Type: Node,
        ScopeLine: U32,
        ContainingType: Node,
        VirtualIndex: U32,
        ThisAdjustment: Signed,
        Flags: Flags,
        SpFlags: SubprogramFlags.always_printed(),
        Unit: Node,
        TemplateParams: Node,
        Declaration: Node,
        RetainedNodes: Node,
        ThrownTypes: Node,
        Annotations: Node,
        TargetFuncName: String,
        KeyInstructions: Bool,
    } [File, Scope, Name, LinkageName, Type, Unit, Declaration, RetainedNodes, ContainingType, TemplateParams, ThrownTypes, Annotations, TargetFuncName]
    LexicalBlock = "DILexicalBlock", 22 {
        Scope: Node.required().always_printed().never_null(),
        File: Node,
        Line: U32,
        Column: U16,
    } [File, Scope]
    LexicalBlockFile = "DILexicalBlockFile", 23 {
        Scope: Node.required().always_printed().never_null(),
        File: Node,
        Discriminator: U32.required().always_printed(),
    } [File, Scope]
    Namespace = "DINamespace", 24 {
        Name: String,
        Scope: Node.required().always_printed(),
        ExportSymbols: Bool,
    } [Scope, Name]
    CommonBlock = "DICommonBlock", 44 {
        Scope: Node.required().always_printed(),
        Declaration: Node.always_printed(),
        Name: String,
        File: Node,
        Line: U32,
    } [Scope, Declaration, Name, File]
    Module = "DIModule", 32 {
        Scope: Node.required().always_printed(),
        Name: String.required(),
        ConfigMacros: String,
        IncludePath: String,
        ApiNotes: String,
        File: Node,
        Line: U32,
        IsDecl: Bool,
    } [File, Scope, Name, ConfigMacros, IncludePath, ApiNotes]
    TemplateTypeParameter = "DITemplateTypeParameter", 25 {
        Name: String,
        Type: Node.required().always_printed(),
        Defaulted: Bool,
    } [Name, Type]
    TemplateValueParameter = "DITemplateValueParameter", 26 {
        Tag: TAG.or(dwarf::DW_TAG_template_value_parameter),
        Name: String,
        Type: Node,
        Defaulted: Bool,
        Value: Node.required().always_printed(),
    } [Name, Type, Value]
    GlobalVariable = "DIGlobalVariable", 27 {
        Name: String.never_null(),
        LinkageName: String,
        Scope: Node.always_printed(),
        File: Node,
        Line: U32,
        Type: Node,
        IsLocal: Bool.always_printed(),
        IsDefinition: Bool.always_printed().or(1),
        Declaration: Node,
        TemplateParams: Node,
        Align: U32,
        Annotations: Node,
    } [Scope, Name, File, Type, LinkageName, Declaration, TemplateParams, Annotations]
    LocalVariable = "DILocalVariable", 28 {
        Name: String,
        Arg: U16,
        Scope: Node.required().always_printed().never_null(),
        File: Node,
        Line: U32,
        Type: Node,
        Flags: Flags,
        Align: U32,
        Annotations: Node,
    } [Scope, Name, File, Type, Annotations]
    Label = "DILabel", 40 {
        Scope: Node.required().always_printed().never_null(),
        Name: String.required(),
        File: Node.required(),
        Line: U32.required().always_printed(),
        Column: U16,
        IsArtificial: Bool,
        CoroSuspendIdx: Optional,
    } [Scope, Name, File]
    ObjcProperty = "DIObjCProperty", 30 {
        Name: String,
        File: Node,
        Line: U32,
        Setter: String,
        Getter: String,
        Attributes: U32,
        Type: Node,
    } [Name, File, Getter, Setter, Type]
    ImportedEntity = "DIImportedEntity", 31 {
        Tag: TAG.required().always_printed(),
        Name: String,
        Scope: Node.required().always_printed(),
        Entity: Node,
        File: Node,
        Line: U32,
        Elements: Node,
    } [Scope, Entity, Name, File, Elements]
    AssignId = "DIAssignID", 47 {} []
    Macro = "DIMacro", 33 {
        Type: MACRO_TYPE.required().always_printed(),
        Line: U32,
        Name: String.required(),
        Value: String,
    } [Name, Value]
    MacroFile = "DIMacroFile", 34 {
        Type: MACRO_TYPE.or(dwarf::DW_MACINFO_start_file),
        Line: U32,
        File: Node.required().always_printed(),
        Nodes: Node,
    } [File, Nodes]
}

keywords! {
    /// The name of a field of a specialised node.
    #[non_exhaustive]
    pub enum Field {
        Align = "align";
        Allocated = "allocated";
        Annotations = "annotations";
        ApiNotes = "apinotes";
        Arg = "arg";
        Associated = "associated";
        AtomGroup = "atomGroup";
        AtomRank = "atomRank";
        Attributes = "attributes";
        BaseType = "baseType";
        Bias = "bias";
        BitStride = "bitStride";
        Cc = "cc";
        Checksum = "checksum";
        ChecksumKind = "checksumkind";
        Column = "column";
        ConfigMacros = "configMacros";
        ContainingType = "containingType";
        CoroSuspendIdx = "coroSuspendIdx";
        Count = "count";
        DataLocation = "dataLocation";
        DataSize = "dataSize";
        DebugInfoForProfiling = "debugInfoForProfiling";
        Declaration = "declaration";
        Defaulted = "defaulted";
        Denominator = "denominator";
        Directory = "directory";
        Discriminator = "discriminator";
        DwarfAddressSpace = "dwarfAddressSpace";
        DwoId = "dwoId";
        Elements = "elements";
        EmissionKind = "emissionKind";
        Encoding = "encoding";
        Entity = "entity";
        EnumKind = "enumKind";
        Enums = "enums";
        ExportSymbols = "exportSymbols";
        Expr = "expr";
        ExtraData = "extraData";
        Factor = "factor";
        File = "file";
        Filename = "filename";
        Flags = "flags";
        Getter = "getter";
        Globals = "globals";
        Header = "header";
        Identifier = "identifier";
        Imports = "imports";
        IncludePath = "includePath";
        InlinedAt = "inlinedAt";
        IsArtificial = "isArtificial";
        IsDecl = "isDecl";
        IsDefinition = "isDefinition";
        IsImplicitCode = "isImplicitCode";
        IsLocal = "isLocal";
        IsOptimized = "isOptimized";
        IsUnsigned = "isUnsigned";
        KeyInstructions = "keyInstructions";
        Kind = "kind";
        Language = "language";
        Line = "line";
        LinkageName = "linkageName";
        LowerBound = "lowerBound";
        Macros = "macros";
        Name = "name";
        NameTableKind = "nameTableKind";
        Nodes = "nodes";
        NumExtraInhabitants = "num_extra_inhabitants";
        Numerator = "numerator";
        Offset = "offset";
        Producer = "producer";
        PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues";
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator";
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated";
        PtrAuthIsaPointer = "ptrAuthIsaPointer";
        PtrAuthKey = "ptrAuthKey";
        RangesBaseAddress = "rangesBaseAddress";
        Rank = "rank";
        RetainedNodes = "retainedNodes";
        RetainedTypes = "retainedTypes";
        RuntimeLang = "runtimeLang";
        RuntimeVersion = "runtimeVersion";
        Scope = "scope";
        ScopeLine = "scopeLine";
        Sdk = "sdk";
        Setter = "setter";
        Size = "size";
        Source = "source";
        SourceLanguageName = "sourceLanguageName";
        SourceLanguageVersion = "sourceLanguageVersion";
        Specification = "specification";
        SpFlags = "spFlags";
        SplitDebugFilename = "splitDebugFilename";
        SplitDebugInlining = "splitDebugInlining";
        Stride = "stride";
        StringLength = "stringLength";
        StringLengthExpression = "stringLengthExpression";
        StringLocationExpression = "stringLocationExpression";
        Sysroot = "sysroot";
        Tag = "tag";
        TargetFuncName = "targetFuncName";
        TemplateParams = "templateParams";
        ThisAdjustment = "thisAdjustment";
        ThrownTypes = "thrownTypes";
        Type = "type";
        Types = "types";
        Unit = "unit";
        UpperBound = "upperBound";
        Value = "value";
        Var = "var";
        VirtualIndex = "virtualIndex";
        VtableHolder = "vtableHolder";
    }
}

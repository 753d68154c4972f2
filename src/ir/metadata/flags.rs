//! The flags of debug information nodes.

keyword_flags! {
    /// The `flags:` of a type, variable or subprogram.
    DebugFlags:
    PRIVATE = "DIFlagPrivate", 0x1;
    PROTECTED = "DIFlagProtected", 0x2;
    PUBLIC = "DIFlagPublic", 0x3;
    FWD_DECL = "DIFlagFwdDecl", 0x4;
    APPLE_BLOCK = "DIFlagAppleBlock", 0x8;
    RESERVED_BIT4 = "DIFlagReservedBit4", 0x10;
    VIRTUAL = "DIFlagVirtual", 0x20;
    ARTIFICIAL = "DIFlagArtificial", 0x40;
    EXPLICIT = "DIFlagExplicit", 0x80;
    PROTOTYPED = "DIFlagPrototyped", 0x100;
    OBJC_CLASS_COMPLETE = "DIFlagObjcClassComplete", 0x200;
    OBJECT_POINTER = "DIFlagObjectPointer", 0x400;
    VECTOR = "DIFlagVector", 0x800;
    STATIC_MEMBER = "DIFlagStaticMember", 0x1000;
    LVALUE_REFERENCE = "DIFlagLValueReference", 0x2000;
    RVALUE_REFERENCE = "DIFlagRValueReference", 0x4000;
    EXPORT_SYMBOLS = "DIFlagExportSymbols", 0x8000;
    SINGLE_INHERITANCE = "DIFlagSingleInheritance", 0x10000;
    MULTIPLE_INHERITANCE = "DIFlagMultipleInheritance", 0x20000;
    VIRTUAL_INHERITANCE = "DIFlagVirtualInheritance", 0x30000;
    INTRODUCED_VIRTUAL = "DIFlagIntroducedVirtual", 0x40000;
    BIT_FIELD = "DIFlagBitField", 0x80000;
    NO_RETURN = "DIFlagNoReturn", 0x100000;
    TYPE_PASS_BY_VALUE = "DIFlagTypePassByValue", 0x400000;
    TYPE_PASS_BY_REFERENCE = "DIFlagTypePassByReference", 0x800000;
    ENUM_CLASS = "DIFlagEnumClass", 0x1000000;
    THUNK = "DIFlagThunk", 0x2000000;
    NON_TRIVIAL = "DIFlagNonTrivial", 0x4000000;
    BIG_ENDIAN = "DIFlagBigEndian", 0x8000000;
    LITTLE_ENDIAN = "DIFlagLittleEndian", 0x10000000;
    ALL_CALLS_DESCRIBED = "DIFlagAllCallsDescribed", 0x20000000;
    NAME_IS_SIMPLIFIED = "DIFlagNameIsSimplified", 0x40000000;
    INDIRECT_VIRTUAL_BASE = "DIFlagIndirectVirtualBase", 0x24;
}

keyword_flags! {
    /// The `spFlags:` of a subprogram.
    SubprogramFlags:
    VIRTUAL = "DISPFlagVirtual", 0x1;
    PURE_VIRTUAL = "DISPFlagPureVirtual", 0x2;
    LOCAL_TO_UNIT = "DISPFlagLocalToUnit", 0x4;
    DEFINITION = "DISPFlagDefinition", 0x8;
    OPTIMIZED = "DISPFlagOptimized", 0x10;
    PURE = "DISPFlagPure", 0x20;
    ELEMENTAL = "DISPFlagElemental", 0x40;
    RECURSIVE = "DISPFlagRecursive", 0x80;
    MAIN_SUBPROGRAM = "DISPFlagMainSubprogram", 0x100;
    DELETED = "DISPFlagDeleted", 0x200;
    OBJC_DIRECT = "DISPFlagObjCDirect", 0x800;
}

//! The attributes that have a keyword.

/// What an attribute carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttrShape {
    /// Nothing.
    Flag,
    /// A type.
    Type,
    /// A number.
    Int,
    /// A range of integers.
    Range,
    /// Ranges of byte offsets.
    RangeList,
}

bitflags::bitflags! {
    /// What an attribute may be put on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct AttrPlaces: u8 {
        /// A function or call as a whole.
        const FUNCTION = 1;
        /// A parameter or argument.
        const PARAM = 1 << 1;
        /// A result.
        const RETURN = 1 << 2;
    }
}

const F: u8 = AttrPlaces::FUNCTION.bits();
const P: u8 = AttrPlaces::PARAM.bits();
const R: u8 = AttrPlaces::RETURN.bits();

macro_rules! attributes {
    ($($variant:ident = $keyword:literal, $code:literal, $shape:ident, $places:expr;)*) => {
        keywords! {
            /// An attribute that has a keyword. They are declared in the order in which LLVM prints them.
            #[non_exhaustive]
            pub enum AttrKind { $($variant = $keyword, $code;)* }
        }

        impl AttrKind {
            /// What it carries.
            pub const fn shape(self) -> AttrShape {
                match self { $(Self::$variant => AttrShape::$shape,)* }
            }

            /// What it may be put on.
            pub(crate) const fn places(self) -> AttrPlaces {
                AttrPlaces::from_bits_retain(match self { $(Self::$variant => $places,)* })
            }
        }
    };
}

attributes! {
    AllocAlign = "allocalign", 80, Flag, P;
    AllocatedPointer = "allocptr", 81, Flag, P;
    AlwaysInline = "alwaysinline", 2, Flag, F;
    Builtin = "builtin", 35, Flag, F;
    Cold = "cold", 36, Flag, F;
    Convergent = "convergent", 43, Flag, F;
    CoroDestroyOnlyWhenComplete = "coro_only_destroy_when_complete", 90, Flag, F;
    CoroElideSafe = "coro_elide_safe", 98, Flag, F;
    DeadOnReturn = "dead_on_return", 103, Flag, P;
    DeadOnUnwind = "dead_on_unwind", 91, Flag, P;
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation", 78, Flag, F;
    FnRetThunkExtern = "fn_ret_thunk_extern", 84, Flag, F;
    Hot = "hot", 72, Flag, F;
    HybridPatchable = "hybrid_patchable", 95, Flag, F;
    ImmArg = "immarg", 60, Flag, P;
    InReg = "inreg", 5, Flag, P | R;
    InlineHint = "inlinehint", 4, Flag, F;
    JumpTable = "jumptable", 40, Flag, F;
    MinSize = "minsize", 6, Flag, F;
    MustProgress = "mustprogress", 70, Flag, F;
    Naked = "naked", 7, Flag, F;
    Nest = "nest", 8, Flag, P;
    NoAlias = "noalias", 9, Flag, P | R;
    NoBuiltin = "nobuiltin", 10, Flag, F;
    NoCallback = "nocallback", 71, Flag, F;
    NoCfCheck = "nocf_check", 56, Flag, F;
    NoCreateUndefOrPoison = "nocreateundeforpoison", 105, Flag, F;
    NoDivergenceSource = "nodivergencesource", 100, Flag, F;
    NoDuplicate = "noduplicate", 12, Flag, F;
    NoExt = "noext", 99, Flag, P | R;
    NoFree = "nofree", 62, Flag, F | P;
    NoImplicitFloat = "noimplicitfloat", 13, Flag, F;
    NoInline = "noinline", 14, Flag, F;
    NoMerge = "nomerge", 66, Flag, F;
    NoProfile = "noprofile", 73, Flag, F;
    NoRecurse = "norecurse", 48, Flag, F;
    NoRedZone = "noredzone", 16, Flag, F;
    NoReturn = "noreturn", 17, Flag, F;
    NoSanitizeBounds = "nosanitize_bounds", 79, Flag, F;
    NoSanitizeCoverage = "nosanitize_coverage", 76, Flag, F;
    NoSync = "nosync", 63, Flag, F;
    NoUndef = "noundef", 68, Flag, P | R;
    NoUnwind = "nounwind", 18, Flag, F;
    NonLazyBind = "nonlazybind", 15, Flag, F;
    NonNull = "nonnull", 39, Flag, P | R;
    NullPointerIsValid = "null_pointer_is_valid", 67, Flag, F;
    OptForFuzzing = "optforfuzzing", 57, Flag, F;
    OptimizeForDebugging = "optdebug", 88, Flag, F;
    OptimizeForSize = "optsize", 19, Flag, F;
    OptimizeNone = "optnone", 37, Flag, F;
    PresplitCoroutine = "presplitcoroutine", 83, Flag, F;
    ReadNone = "readnone", 20, Flag, P;
    ReadOnly = "readonly", 21, Flag, P;
    Returned = "returned", 22, Flag, P;
    ReturnsTwice = "returns_twice", 23, Flag, F;
    SignExt = "signext", 24, Flag, P | R;
    SafeStack = "safestack", 44, Flag, F;
    SanitizeAddress = "sanitize_address", 30, Flag, F;
    SanitizeAllocToken = "sanitize_alloc_token", 104, Flag, F;
    SanitizeHwAddress = "sanitize_hwaddress", 55, Flag, F;
    SanitizeMemTag = "sanitize_memtag", 64, Flag, F;
    SanitizeMemory = "sanitize_memory", 32, Flag, F;
    SanitizeNumericalStability = "sanitize_numerical_stability", 93, Flag, F;
    SanitizeRealtime = "sanitize_realtime", 96, Flag, F;
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking", 97, Flag, F;
    SanitizeThread = "sanitize_thread", 31, Flag, F;
    SanitizeType = "sanitize_type", 101, Flag, F;
    ShadowCallStack = "shadowcallstack", 58, Flag, F;
    SkipProfile = "skipprofile", 85, Flag, F;
    Speculatable = "speculatable", 53, Flag, F;
    SpeculativeLoadHardening = "speculative_load_hardening", 59, Flag, F;
    StackProtect = "ssp", 26, Flag, F;
    StackProtectReq = "sspreq", 27, Flag, F;
    StackProtectStrong = "sspstrong", 28, Flag, F;
    StrictFp = "strictfp", 54, Flag, F;
    SwiftAsync = "swiftasync", 75, Flag, P;
    SwiftError = "swifterror", 47, Flag, P;
    SwiftSelf = "swiftself", 46, Flag, P;
    WillReturn = "willreturn", 61, Flag, F;
    Writable = "writable", 89, Flag, P;
    WriteOnly = "writeonly", 52, Flag, P;
    ZeroExt = "zeroext", 34, Flag, P | R;
    ByRef = "byref", 69, Type, P;
    ByVal = "byval", 3, Type, P;
    ElementType = "elementtype", 77, Type, P;
    InAlloca = "inalloca", 38, Type, P;
    Preallocated = "preallocated", 65, Type, F | P;
    StructRet = "sret", 29, Type, P;
    Align = "align", 1, Int, P | R;
    AllocKind = "allockind", 82, Int, F;
    AllocSize = "allocsize", 51, Int, F;
    Captures = "captures", 102, Int, P;
    Dereferenceable = "dereferenceable", 41, Int, P | R;
    DereferenceableOrNull = "dereferenceable_or_null", 42, Int, P | R;
    Memory = "memory", 86, Int, F;
    NoFpClass = "nofpclass", 87, Int, P | R;
    AlignStack = "alignstack", 25, Int, F | P | R;
    UwTable = "uwtable", 33, Int, F;
    VScaleRange = "vscale_range", 74, Int, F;
    Range = "range", 92, Range, P | R;
    Initializes = "initializes", 94, RangeList, P;
}

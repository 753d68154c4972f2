//! The numbers of blocks and records, and the encodings that reading and writing share.
//!
//! Opcodes, attributes, linkages, node kinds and the like have their numbers in their own tables in `ir`.

use crate::ir::{Align, BinaryOp, CastOp, Flags, Op};

/// What a bitstream of IR begins with.
pub const MAGIC: &[u8; 4] = b"BC\xc0\xde";
/// What Darwin's wrapper begins with. Four words follow: version, offset, size and CPU type.
pub const WRAPPER_MAGIC: &[u8; 4] = b"\xde\xc0\x17\x0b";

/// Defines modules of numbers from rows of `module: type { NAME = number, }`.
macro_rules! numbers {
    ($($(#[$meta:meta])* $module:ident: $ty:ty { $($(#[$row_meta:meta])* $name:ident = $number:expr,)* })*) => {
        $($(#[$meta])* pub mod $module { $($(#[$row_meta])* pub const $name: $ty = $number;)* })*
    };
}

numbers! {
    /// What an entry of a block begins with.
    entry: u32 {
        END_BLOCK = 0,
        ENTER_BLOCK = 1,
        DEFINE_ABBREVIATION = 2,
        UNABBREVIATED = 3,
        FIRST_ABBREVIATION = 4,
    }
    /// How an abbreviation stores an operand that is not a literal.
    encoding: u64 {
        FIXED = 1,
        VBR = 2,
        ARRAY = 3,
        CHAR6 = 4,
        BLOB = 5,
    }
    /// Blocks.
    block: u32 {
        BLOCK_INFO = 0,
        MODULE = 8,
        ATTRIBUTE_LISTS = 9,
        ATTRIBUTE_GROUPS = 10,
        CONSTANTS = 11,
        FUNCTION = 12,
        IDENTIFICATION = 13,
        VALUE_NAMES = 14,
        METADATA = 15,
        ATTACHMENTS = 16,
        TYPES = 17,
        USE_LISTS = 18,
        MODULE_PATHS = 19,
        SUMMARY = 20,
        BUNDLE_TAGS = 21,
        ATTACHMENT_KINDS = 22,
        STRING_TABLE = 23,
        FULL_LTO_SUMMARY = 24,
        SYMBOL_TABLE = 25,
        SYNC_SCOPES = 26,
    }
    /// Records of `block::BLOCK_INFO`.
    block_info: u32 {
        SET_BLOCK = 1,
    }
    /// Records of `block::IDENTIFICATION`.
    identification: u32 {
        PRODUCER = 1,
        EPOCH = 2,
    }
    /// Records of `block::MODULE`.
    module: u32 {
        VERSION = 1,
        TRIPLE = 2,
        DATA_LAYOUT = 3,
        ASSEMBLY = 4,
        SECTION_NAME = 5,
        VARIABLE = 7,
        FUNCTION = 8,
        GC_NAME = 11,
        COMDAT = 12,
        VALUE_NAMES_OFFSET = 13,
        ALIAS = 14,
        SOURCE_FILENAME = 16,
        HASH = 17,
        IFUNC = 18,
    }
    /// The only record of each of these blocks.
    sole: u32 {
        ATTRIBUTE_LIST = 2,
        ATTRIBUTE_GROUP = 3,
        BUNDLE_TAG = 1,
        SYNC_SCOPE = 1,
        STRING_TABLE = 1,
        ATTACHMENT_KIND = 6,
        ATTACHMENT = 11,
    }
    /// What each attribute of a group begins with.
    attribute: u64 {
        FLAG = 0,
        INT = 1,
        KEY = 3,
        KEY_AND_VALUE = 4,
        WITHOUT_TYPE = 5,
        TYPE = 6,
        RANGE = 7,
        RANGE_LIST = 8,
    }
    /// Records of `block::TYPES`. The floating-point ones are `FloatKind::code`.
    types: u32 {
        COUNT = 1,
        VOID = 2,
        LABEL = 5,
        OPAQUE_STRUCT = 6,
        INT = 7,
        TYPED_POINTER = 8,
        ARRAY = 11,
        VECTOR = 12,
        METADATA = 16,
        X86_MMX = 17,
        LITERAL_STRUCT = 18,
        NAME = 19,
        IDENTIFIED_STRUCT = 20,
        FUNCTION = 21,
        TOKEN = 22,
        X86_AMX = 24,
        POINTER = 25,
        TARGET = 26,
    }
    /// Records of `block::VALUE_NAMES`.
    value_name: u32 {
        VALUE = 1,
        BLOCK = 2,
    }
    /// Records of `block::METADATA`. Those of nodes are `NodeKind::code`.
    metadata: u32 {
        VALUE = 2,
        NAME = 4,
        DISTINCT_TUPLE = 5,
        NAMED = 10,
        STRINGS = 35,
        GLOBAL_ATTACHMENT = 36,
        INDEX_OFFSET = 38,
        INDEX = 39,
        ARG_LIST = 46,
    }
    /// Records of `block::CONSTANTS`.
    constant: u32 {
        SET_TYPE = 1,
        NULL = 2,
        UNDEF = 3,
        INT = 4,
        WIDE_INT = 5,
        FLOAT = 6,
        AGGREGATE = 7,
        STRING = 8,
        C_STRING = 9,
        BINARY = 10,
        CAST = 11,
        OLD_GEP = 12,
        SELECT = 13,
        EXTRACT_ELEMENT = 14,
        INSERT_ELEMENT = 15,
        SHUFFLE = 16,
        COMPARE = 17,
        /// A shuffle whose operands have another type than its result.
        RESIZING_SHUFFLE = 19,
        OLD_INBOUNDS_GEP = 20,
        BLOCK_ADDRESS = 21,
        DATA = 22,
        /// Before `unwind`.
        OLDER_INLINE_ASM = 23,
        OLD_IN_RANGE_GEP = 24,
        UNARY = 25,
        POISON = 26,
        DSO_LOCAL_EQUIVALENT = 27,
        /// Without the function type.
        OLD_INLINE_ASM = 28,
        NO_CFI = 29,
        INLINE_ASM = 30,
        IN_RANGE_GEP = 31,
        GEP = 32,
        /// Without the deactivation symbol.
        OLD_PTR_AUTH = 33,
        PTR_AUTH = 34,
    }
    /// Records of `block::FUNCTION`. Those of debug records are `RecordKind::code`, and `SIMPLE_DEBUG_VALUE`.
    function: u32 {
        BLOCK_COUNT = 1,
        BINARY = 2,
        CAST = 3,
        EXTRACT_ELEMENT = 6,
        INSERT_ELEMENT = 7,
        SHUFFLE = 8,
        RET = 10,
        BR = 11,
        SWITCH = 12,
        INVOKE = 13,
        UNREACHABLE = 15,
        PHI = 16,
        ALLOCA = 19,
        LOAD = 20,
        VA_ARG = 23,
        EXTRACT_VALUE = 26,
        INSERT_VALUE = 27,
        COMPARE = 28,
        SELECT = 29,
        INDIRECT_BR = 31,
        SAME_LOCATION = 33,
        CALL = 34,
        LOCATION = 35,
        FENCE = 36,
        /// Without the value's type.
        OLD_ATOMIC_RMW = 38,
        RESUME = 39,
        ATOMIC_LOAD = 41,
        GEP = 43,
        STORE = 44,
        ATOMIC_STORE = 45,
        CMPXCHG = 46,
        LANDING_PAD = 47,
        CLEANUP_RET = 48,
        CATCH_RET = 49,
        CATCH_PAD = 50,
        CLEANUP_PAD = 51,
        CATCH_SWITCH = 52,
        BUNDLE = 55,
        UNARY = 56,
        CALL_BR = 57,
        FREEZE = 58,
        ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60,
        /// A `#dbg_value` whose last operand is a relative value and not metadata.
        SIMPLE_DEBUG_VALUE = 64,
    }
    /// The word of a variable that follows its type.
    variable_bits: u64 {
        CONSTANT = 1,
        /// The type is that of the content, and not a pointer to it.
        EXPLICIT_TYPE = 1 << 1,
        ADDRESS_SPACE_SHIFT = 2,
    }
    /// The word of a `call` or `callbr` that follows the attributes.
    call_bits: u64 {
        TAIL = 1,
        CONVENTION_SHIFT = 1,
        MUST_TAIL = 1 << 14,
        EXPLICIT_TYPE = 1 << 15,
        NO_TAIL = 1 << 16,
        FAST_MATH = 1 << 17,
        /// In an `invoke`, whose convention is not shifted.
        INVOKE_EXPLICIT_TYPE = 1 << 13,
        /// In a bundle: the next operand is the number of metadata.
        BUNDLE_METADATA = 1 << 31,
    }
    /// The last word of an `alloca`. The encoded alignment is split: five low bits, and three from `HIGH_ALIGN_SHIFT`.
    alloca_bits: u64 {
        LOW_ALIGN = 0x1f,
        INALLOCA = 1 << 5,
        EXPLICIT_TYPE = 1 << 6,
        SWIFTERROR = 1 << 7,
        HIGH_ALIGN_SHIFT = 8,
    }
}

/// The module's version: operands are relative, and names are in the string table.
pub const MODULE_VERSION: u64 = 2;

/// In an attribute group, the place of a function's own attributes. The result's is 0, and parameters follow.
pub const FUNCTION_ATTRIBUTES: u64 = u32::MAX as u64;

/// The top byte of a `memory` attribute's number, since it has a place for `errnomem`.
pub const MEMORY_VERSION: u64 = 1 << 56;

/// The characters of the six-bit encoding, in order.
pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Whether [`CHAR6`] has every byte of the text.
#[inline]
pub fn is_char6(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_')
}

/// A signed number as its magnitude, then its sign in the low bit. The least number is "minus zero".
#[inline(always)]
pub const fn encode_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | (number < 0) as u64
}

/// Undoes [`encode_signed`].
#[inline(always)]
pub const fn decode_signed(word: u64) -> i64 {
    match (word >> 1, word & 1) {
        (magnitude, 0) => magnitude as i64,
        (0, _) => i64::MIN,
        (magnitude, _) => -(magnitude as i64),
    }
}

/// An alignment as one more than its logarithm; none as zero.
#[inline(always)]
pub fn encode_align(align: Option<Align>) -> u64 {
    align.map_or(0, |align| u64::from(align.log2()) + 1)
}

/// Undoes [`encode_align`], if the alignment is within bounds.
#[inline(always)]
pub fn decode_align(word: u64) -> Option<Option<Align>> {
    word.checked_sub(1).map_or(Some(None), |log2| Align::from_log2(log2).map(Some))
}

/// The flags that the operation can have, by their bit in its record.
#[inline(always)]
fn flag_bits(op: Op) -> &'static [Flags] {
    use BinaryOp::*;
    match op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc, _) => &[Flags::NUW, Flags::NSW],
        Op::Binary(UDiv | SDiv | LShr | AShr) => &[Flags::EXACT],
        Op::Binary(Or) => &[Flags::DISJOINT],
        Op::Cast(CastOp::ZExt | CastOp::UiToFp, _) => &[Flags::NNEG],
        Op::ICmp(_) => &[Flags::SAMESIGN],
        Op::Gep(_) => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        _ if op.allowed_flags() == Flags::FAST => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        _ => &[],
    }
}

/// The flags of an instruction or constant expression as its record has them.
#[inline]
pub fn encode_flags(op: Op, flags: Flags) -> u64 {
    // The one bit for all fast-math flags is only read.
    let set = flag_bits(op).iter().enumerate().filter(|&(_, &flag)| flag != Flags::FAST && flags.contains(flag));
    set.fold(0, |word, (bit, _)| word | 1 << bit)
}

/// Undoes [`encode_flags`], if the operation has a flag for every bit.
#[inline]
pub fn decode_flags(op: Op, word: u64) -> Option<Flags> {
    let bits = flag_bits(op);
    let set = bits.iter().enumerate().filter(|&(bit, _)| word >> bit & 1 != 0);
    (word >> bits.len() == 0).then(|| set.fold(Flags::empty(), |flags, (_, &flag)| flags | flag))
}

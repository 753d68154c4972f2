//! The bounds on what a module can hold. Readers refuse input beyond them with an error that names the bound.
//!
//! Building or editing a module until it outgrows its arenas or tables is a panic.

/// The widest integer type, in bits. LLVM has the same bound.
pub const INT_WIDTH: u32 = 1 << 23;

/// The highest address space. LLVM has the same bound.
pub const ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// How deep unnamed types, constants, and metadata written inline may nest.
pub const NESTING: u16 = 256;

/// Instructions in a function, blocks in a function, and globals in a module.
pub const ARENA_LEN: usize = (1 << 24) - 1;

/// Struct, array, vector, function and target extension types in a module.
pub const TYPES: usize = 1 << 24;

/// Members and parameters of an unnamed type, with those of the unnamed types among them: what its spelling names.
pub const TYPE_PARTS: u32 = 1 << 24;

/// Members and operands of a constant that is read, with those of the constants and unnamed types among them, and one
/// for every 16 bytes of data. Bitcode can share them, so a short file could hold a constant too long to print.
pub const CONSTANT_PARTS: u32 = 1 << 28;

/// Bytes of one input, text or bitcode.
pub const INPUT_BYTES: usize = u32::MAX as usize;

/// Strings, constants, and metadata nodes in a module that is read.
pub const TABLE_LEN: usize = 1 << 27;

/// Bytes that the strings, the constants, or the nodes of a module that is read take in memory.
pub const TABLE_BYTES: usize = INPUT_BYTES - (1 << 27);

/// Operands of all the records of one function in bitcode, and of the constant expressions that become instructions.
/// In text, operands in its longer instructions and argument lists.
pub const FUNCTION_OPERANDS: usize = 1 << 26;

/// Operands that an abbreviation in bitcode lists. They can take no bits, so this bounds what a short record can make.
pub const ABBREVIATED_OPERANDS: usize = 256;

/// Leading parameters of a function or call that bitcode can give attributes to.
pub const ATTRIBUTED_PARAMS: u64 = 1 << 16;

/// Places in all the attribute lists of a bitcode file: each has its function, its result, and its parameters up to the
/// last with an attribute. Where a list has several groups for one place, their attributes count too.
pub const ATTRIBUTE_PLACES: usize = 1 << 24;

/// Synchronisation scopes in a module. LLVM has the same bound.
pub const SYNC_SCOPES: usize = 256;

/// Members of a vector or aggregate that constant folding writes out. An operation on a longer one is not folded,
/// and a longer appending array that is all zero, `undef` or `poison` is not linked.
pub const FOLDED_MEMBERS: u64 = 1 << 16;

/// Lanes of a fixed vector's `splat`, which is stored lane by lane unless it is zero, `undef` or `poison`.
pub const SPLAT_LANES: u32 = 1 << 20;

//! The abbreviations that the writer uses. They are the same in every file, but for the width of a node's number.

use super::stream::Operand::{Char6, Fixed, Index, Literal, Variable};
use super::stream::{Abbreviation, Stream, Tail};
use crate::bitcode::codes::{block, block_info, constant, function, metadata, sole, types, value_name};
use crate::ir::{NodeKind, RecordKind};

/// Rows of `block { NAME = code, [operands], tail; }`. Each block becomes a module.
macro_rules! abbreviations {
    ($($module:ident = $block:path { $($name:ident = $code:expr, [$($operand:expr),*], $tail:expr;)* })*) => {
        $(pub mod $module {
            use super::*;

            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Place { $($name),* }

            /// The width that numbers them all.
            pub const ID_BITS: u32 = ([$(Place::$name),*].len() + 3).ilog2() + 1;

            $(pub const $name: &Abbreviation<{ [$($operand,)* Variable].len() - 1 }> =
                &Abbreviation { place: Place::$name as u32, code: $code, operands: [$($operand),*], tail: $tail };)*
        })*

        /// Writes the block that defines them all.
        pub fn write_block_info(out: &mut Stream) {
            let info = out.enter(block::BLOCK_INFO, PLAIN_ID_BITS);
            $(out.record(block_info::SET_BLOCK, &[$block.into()]);
            $(out.define($module::$name);)*)*
            out.leave(info);
        }
    };
}

/// The width of abbreviation numbers in a block that has none of its own.
pub const PLAIN_ID_BITS: u32 = 2;

const NUMBERS: Tail = Tail::Array(Variable);
const ASCII: Tail = Tail::Array(Fixed(7));
const BYTES: Tail = Tail::Array(Fixed(8));
const END: Tail = Tail::None;

abbreviations! {
    in_types = block::TYPES {
        NAME = types::NAME, [], BYTES;
    }
    in_constants = block::CONSTANTS {
        SET_TYPE = constant::SET_TYPE, [Variable], END;
        INT = constant::INT, [Variable], END;
        STRING = constant::STRING, [], BYTES;
        ASCII_C_STRING = constant::C_STRING, [], ASCII;
    }
    in_metadata = block::METADATA {
        STRINGS = metadata::STRINGS, [Variable, Variable], Tail::Blob;
        VALUE = metadata::VALUE, [Variable, Variable], END;
        LOCATION = NodeKind::Location.code() as u32,
            [Fixed(1), Variable, Variable, Index, Variable, Literal(0), Literal(0), Literal(0)], END;
        TUPLE = NodeKind::Tuple.code() as u32, [], Tail::Array(Index);
    }
    in_function = block::FUNCTION {
        LOAD = function::LOAD, [Variable, Variable, Fixed(4), Literal(0)], END;
        STORE = function::STORE, [Variable, Variable, Fixed(4), Literal(0)], END;
        GEP = function::GEP, [Fixed(3), Variable], NUMBERS;
        ALLOCA = function::ALLOCA, [Variable, Variable, Variable, Fixed(7)], END;
        BR = function::BR, [Variable], END;
        COND_BR = function::BR, [Variable, Variable, Variable], END;
        UNREACHABLE = function::UNREACHABLE, [], END;
        BINARY = function::BINARY, [Variable, Variable, Fixed(4)], END;
        FLAGGED_BINARY = function::BINARY, [Variable, Variable, Fixed(4), Fixed(8)], END;
        CAST = function::CAST, [Variable, Variable, Fixed(4)], END;
        COMPARE = function::COMPARE, [Variable, Variable, Fixed(6)], END;
        CALL = function::CALL, [Variable, Fixed(16), Variable, Variable], NUMBERS;
        PHI = function::PHI, [Variable], NUMBERS;
        SAME_LOCATION = function::SAME_LOCATION, [], END;
        LOCATION = function::LOCATION, [Variable, Variable, Index, Literal(0), Literal(0), Literal(0), Literal(0)], END;
        INLINED_LOCATION = function::LOCATION,
            [Variable, Variable, Index, Index, Literal(0), Literal(0), Literal(0)], END;
        ATOM_LOCATION = function::LOCATION, [Variable, Variable, Index, Variable, Fixed(1), Variable, Fixed(3)], END;
        DEBUG_VALUE = function::SIMPLE_DEBUG_VALUE, [Index, Index, Variable, Variable], END;
        DEBUG_DECLARE = RecordKind::Declare.code() as u32, [Index, Index, Variable, Variable], END;
    }
    in_names = block::VALUE_NAMES {
        PLAIN_VALUE = value_name::VALUE, [Variable], Tail::Array(Char6);
        PLAIN_BLOCK = value_name::BLOCK, [Variable], Tail::Array(Char6);
        VALUE = value_name::VALUE, [Variable], BYTES;
        BLOCK = value_name::BLOCK, [Variable], BYTES;
    }
    in_attachments = block::ATTACHMENTS {
        ONE = sole::ATTACHMENT, [Variable, Variable, Index], END;
    }
}

/// The only record of the string table, which is outside the module and so defines it itself.
pub const STRING_TABLE: &Abbreviation<0> =
    &Abbreviation { place: 0, code: sole::STRING_TABLE, operands: [], tail: Tail::Blob };

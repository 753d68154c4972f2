//! The error of reading bitcode.

use std::fmt;

use super::stream::Place;
use crate::bitcode::codes::block;

/// Why bitcode is not a module, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadError {
    /// The name that the input was given.
    pub name: String,
    /// The cause.
    pub message: String,
    /// The kind of the innermost block, such as `function`; `None` outside all blocks.
    pub block: Option<&'static str>,
    /// Where the faulty entry begins, in bits from the start of the input.
    pub bit_offset: u64,
    /// What the file says that it was written by, if reading got that far.
    pub producer: Option<String>,
}

impl ReadError {
    /// `start` is the offset of the bitstream in the input, in bytes.
    pub(super) fn new(name: &str, producer: Option<&str>, start: usize, place: Place, cause: impl ToString) -> Self {
        Self {
            name: name.to_owned(),
            message: cause.to_string(),
            block: block_name(place.block),
            bit_offset: start as u64 * 8 + place.bit,
            producer: producer.filter(|name| !name.is_empty()).map(str::to_owned),
        }
    }
}

fn block_name(id: u32) -> Option<&'static str> {
    Some(match id {
        block::BLOCK_INFO => "block information",
        block::MODULE => "module",
        block::ATTRIBUTE_LISTS => "attribute list",
        block::ATTRIBUTE_GROUPS => "attribute group",
        block::CONSTANTS => "constant",
        block::FUNCTION => "function",
        block::IDENTIFICATION => "identification",
        block::VALUE_NAMES => "value name",
        block::METADATA => "metadata",
        block::ATTACHMENTS => "attachment",
        block::TYPES => "type",
        block::BUNDLE_TAGS => "bundle tag",
        block::ATTACHMENT_KINDS => "attachment kind",
        block::STRING_TABLE => "string table",
        block::SYNC_SCOPES => "synchronisation scope",
        _ => return None,
    })
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: error: {} (", self.name, self.message)?;
        match self.block {
            Some(block) => write!(f, "{block} block")?,
            None => f.write_str("outside all blocks")?,
        }
        write!(f, ", at bit {}", self.bit_offset)?;
        if let Some(producer) = &self.producer {
            write!(f, "; written by {producer}")?;
        }
        f.write_str(")")
    }
}

impl std::error::Error for ReadError {}

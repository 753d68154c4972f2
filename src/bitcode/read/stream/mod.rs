//! The bitstream: nested blocks of records. It knows nothing of IR.
//!
//! No length is believed beyond the bits that remain in the block.

mod abbreviation;
mod bits;
mod pair;
mod record;
mod text;

use std::sync::Arc;

use abbreviation::{Abbreviation, Abbreviations, Scalar, Tail};
pub use bits::Bits;
use bits::Overlong;
pub use record::{Record, Words};
use smallvec::SmallVec;
pub use text::{ShortText, Text};

use crate::bitcode::codes::{block, block_info, entry};
use crate::ir::{Error, ensure, invalid};

impl From<Overlong> for Error {
    #[cold]
    fn from(_: Overlong) -> Self {
        invalid!("a number has more than 64 bits")
    }
}

/// Where a block's content is. It can be entered at any later time, or never.
#[derive(Clone, Copy)]
pub struct Extent {
    pub id: u32,
    entry_width: u32,
    start: u64,
    end: u64,
}

impl Extent {
    /// The size of the content.
    pub fn bits(self) -> u64 {
        self.end - self.start
    }

    /// The place of the content's beginning.
    pub fn place(self) -> Place {
        Place { block: self.id, bit: self.start }
    }
}

/// The place of an entry, for errors.
#[derive(Clone, Copy)]
pub struct Place {
    /// `Place::TOP_LEVEL` outside all blocks.
    pub block: u32,
    pub bit: u64,
}

impl Place {
    pub const TOP_LEVEL: u32 = u32::MAX;
}

/// What comes next in a block.
pub enum Entry {
    /// A record with this code.
    Record(u32),
    /// A block, which the stream has passed over.
    Block(Extent),
    /// The block has ended, and the stream is back where it was when the block was entered.
    End,
}

/// The abbreviations that all blocks of a kind start with, by block.
#[derive(Clone, Default)]
pub struct BlockInfo(Arc<[Abbreviations; KNOWN_BLOCKS + 1]>);

/// The last place of a [`BlockInfo`] stays empty, for all other blocks.
const KNOWN_BLOCKS: usize = 31;

#[derive(Clone, Copy)]
struct Scope {
    extent: Extent,
    /// Where the block's own abbreviations begin.
    first_own: usize,
}

pub struct Stream<'a> {
    bits: Bits<'a>,
    scope: Scope,
    /// The enclosing blocks, each with the position to go on from.
    outer: SmallVec<[(Scope, u64); 4]>,
    own: Abbreviations,
    pub info: BlockInfo,
    /// The last entry read. A caller that finds a fault of an earlier entry sets it to that.
    pub place: Place,
}

impl<'a> Stream<'a> {
    /// A stream that stands behind the magic number.
    pub fn new(bytes: &'a [u8], info: BlockInfo) -> Self {
        let extent = Extent { id: Place::TOP_LEVEL, entry_width: 2, start: 32, end: bytes.len() as u64 * 8 };
        let (bits, scope) = (Bits { bytes, position: extent.start }, Scope { extent, first_own: 0 });
        Self { bits, scope, outer: SmallVec::new(), own: Abbreviations::default(), info, place: extent.place() }
    }

    /// How many bits are left in the block.
    #[inline(always)]
    pub fn remaining(&self) -> u64 {
        self.scope.extent.end.saturating_sub(self.bits.position)
    }

    /// The blob of the record just read.
    pub fn take_blob(&self, record: &mut Record) -> &'a [u8] {
        &self.bits.bytes[std::mem::take(&mut record.blob)]
    }

    /// Goes into a block, until [`Entry::End`].
    #[inline]
    pub fn enter(&mut self, extent: Extent) {
        self.outer.push((self.scope, self.bits.position));
        self.scope = Scope { extent, first_own: self.own.len() };
        self.bits.position = extent.start;
    }

    /// The next block outside all others. What is too short to be one is padding.
    pub fn next_top_level(&mut self) -> Result<Option<Extent>, Error> {
        self.place = Place { block: Place::TOP_LEVEL, bit: self.bits.position };
        let rest = self.bits.bytes.get((self.bits.position / 8) as usize..).unwrap_or_default();
        if rest.len() <= 8 || rest.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        ensure!(self.bits.fixed(2) == entry::ENTER_BLOCK.into(), "expected a block");
        self.pass_block().map(Some)
    }

    /// The next entry of the block. A record's operands go into `record`.
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record) -> Result<Entry, Error> {
        loop {
            let (mut bits, extent) = (self.bits, self.scope.extent);
            self.place = Place { block: extent.id, bit: bits.position };
            let id = bits.fixed(extent.entry_width) as u32;
            let code = if id > entry::UNABBREVIATED {
                self.abbreviated(&mut bits, id, record)?
            } else if id == entry::UNABBREVIATED {
                let mut head = [0; 2];
                bits.vbr6_all(&mut head)?;
                let count = self.believable(head[1], &bits, Scalar::VBR6.width)?;
                bits.vbr6_all(record.places(0, count))?;
                head[0]
            } else {
                self.bits = bits;
                match self.structural(id)? {
                    Some(entry) => return Ok(entry),
                    None => continue,
                }
            };
            ensure!(bits.position <= extent.end, "a record runs past the end of its block");
            self.bits.position = bits.position;
            return Ok(Entry::Record(u32::try_from(code).unwrap_or(u32::MAX)));
        }
    }

    /// The code of the next record in a block that holds no others; `None` at its end.
    #[inline(never)]
    pub fn next_record(&mut self, record: &mut Record) -> Result<Option<u32>, Error> {
        match self.next(record)? {
            Entry::Record(code) => Ok(Some(code)),
            Entry::Block(inner) => Err(unknown_block(inner)),
            Entry::End => Ok(None),
        }
    }

    /// As [`next_record`](Self::next_record), where records are a number and then a text.
    #[inline(always)]
    pub fn next_name(&mut self, record: &mut Record, buffer: &mut Vec<u8>) -> Result<Option<(u32, u64, Text)>, Error> {
        let (mut bits, extent) = (self.bits, self.scope.extent);
        let id = bits.fixed(extent.entry_width) as u32;
        if let Some((shape @ Abbreviation { tail: Tail::Array(element), .. }, _)) = self.abbreviation(id)
            && element.is_character()
            && let Ok(code @ ..0x100) = shape.read_code(&mut bits)
            && let Some([number, len]) = shape.read_only_pair(&mut bits)
            && let Ok(len @ 1..) = self.believable(len, &bits, element.width)
        {
            let text = element.read_text(bits, len, buffer);
            let end = bits.position + len as u64 * u64::from(element.width);
            self.place = Place { block: extent.id, bit: std::mem::replace(&mut self.bits.position, end) };
            return Ok(Some((code as u32, number, text)));
        }
        let Some(code) = self.next_record(record)? else { return Ok(None) };
        let mut words = record.words();
        let number = words.next()?;
        buffer.extend(words.text()?);
        Ok(Some((code, number, Text::Other)))
    }

    /// Reads a block of records, and hands each to `read`, which must take all of its operands.
    pub fn each_record(
        &mut self,
        extent: Extent,
        record: &mut Record,
        mut read: impl FnMut(u32, &mut Words<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.enter(extent);
        while let Some(code) = self.next_record(record)? {
            let mut words = record.words();
            read(code, &mut words)?;
            words.end()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn believable(&self, count: u64, bits: &Bits<'_>, each: u32) -> Result<usize, Error> {
        let end = count.saturating_mul(each.into()).saturating_add(bits.position);
        ensure!(end <= self.scope.extent.end, "a record is longer than the rest of its block");
        Ok(count as usize)
    }

    #[inline(always)]
    fn abbreviation(&self, id: u32) -> Option<(&Abbreviation, &Abbreviations)> {
        let index = id.checked_sub(entry::FIRST_ABBREVIATION)? as usize;
        let inherited = &self.info.0[(self.scope.extent.id as usize).min(KNOWN_BLOCKS)];
        inherited.get(index).or_else(|| self.own.get(index - inherited.len() + self.scope.first_own))
    }

    #[inline(always)]
    fn abbreviated(&self, bits: &mut Bits<'a>, id: u32, record: &mut Record) -> Result<u64, Error> {
        let Some((shape, owner)) = self.abbreviation(id) else {
            return Err(invalid!("abbreviation {id} is not defined"));
        };
        let code = shape.read_code(bits)?;
        shape.read_scalars(owner, bits, record)?;
        match &shape.tail {
            Tail::None => {}
            Tail::Array(element) => {
                let count = self.believable(record.pop(), bits, element.width)?;
                bits.position = element.read_all(*bits, record.places(record.words().len(), count))?;
            }
            Tail::Blob => {
                let len = record.pop();
                bits.align();
                let len = self.believable(len, bits, 8)?;
                let start = (bits.position / 8) as usize;
                record.blob = start..start + len;
                bits.position = (bits.position + len as u64 * 8).next_multiple_of(32);
            }
        }
        Ok(code)
    }

    /// An entry that is not a record; `None` for the definition of an abbreviation.
    #[inline(never)]
    fn structural(&mut self, id: u32) -> Result<Option<Entry>, Error> {
        match id {
            entry::END_BLOCK => self.leave().map(|()| Some(Entry::End)),
            entry::ENTER_BLOCK => Ok(Some(Entry::Block(self.pass_block()?))),
            _ => self.own.define(&mut self.bits, self.scope.extent.end).map(|()| None),
        }
    }

    fn leave(&mut self) -> Result<(), Error> {
        self.bits.align();
        ensure!(self.bits.position == self.scope.extent.end, "the block does not end where its length says");
        self.own.truncate(self.scope.first_own);
        (self.scope, self.bits.position) = self.outer.pop().expect("a block was entered");
        Ok(())
    }

    fn pass_block(&mut self) -> Result<Extent, Error> {
        let (id, entry_width) = (self.bits.vbr(8)?, self.bits.vbr(4)?);
        self.bits.align();
        let len = self.bits.fixed(32) * 32;
        ensure!((2..=32).contains(&entry_width), "the entries of a block cannot begin with {entry_width} bits");
        let (start, end) = (self.bits.position, self.bits.position + len);
        let container = if self.outer.is_empty() { "file, which may be truncated" } else { "block around it" };
        ensure!(end <= self.scope.extent.end, "a block of {} bytes runs past the end of the {container}", len / 8);
        self.bits.position = end;
        Ok(Extent { id: id.min(u64::from(Place::TOP_LEVEL) - 1) as u32, entry_width: entry_width as u32, start, end })
    }

    /// Reads the block that defines abbreviations for other blocks.
    pub fn read_block_info(&mut self, extent: Extent, record: &mut Record) -> Result<(), Error> {
        debug_assert!(extent.id == block::BLOCK_INFO);
        self.enter(extent);
        let mut target = None;
        loop {
            let mut ahead = self.bits;
            if ahead.fixed(extent.entry_width) == entry::DEFINE_ABBREVIATION.into() {
                self.place = Place { block: extent.id, bit: self.bits.position };
                let target: u64 = target.ok_or_else(|| invalid!("an abbreviation is for no block"))?;
                ensure!(target < KNOWN_BLOCKS as u64, "an abbreviation is for the unknown block {target}");
                Arc::make_mut(&mut self.info.0)[target as usize].define(&mut ahead, extent.end)?;
                self.bits = ahead;
                continue;
            }
            match self.next_record(record)? {
                Some(block_info::SET_BLOCK) => target = Some(record.words().next()?),
                // The other records give names to blocks and records, for dumps.
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }
}

/// The error for a block that we do not know, or not at this place.
#[cold]
pub fn unknown_block(extent: Extent) -> Error {
    invalid!("unexpected block {}", extent.id)
}

/// The error for a record that we do not know.
#[cold]
pub fn unknown_record(code: u32) -> Error {
    invalid!("unknown record {code}")
}

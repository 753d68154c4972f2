//! What is around the module: the wrapper, the producer's name and the string table.

use std::ops::{Range, RangeInclusive};

use super::stream::{BlockInfo, Extent, Place, Record, Stream, Words, unknown_block, unknown_record};
use super::{Numbering, ReadError, Reader};
use crate::bitcode::codes::{MAGIC, WRAPPER_MAGIC, block, identification, sole};
use crate::ir::{Error, Module, ensure, invalid, limits};

/// The releases of LLVM whose bitcode is read.
const RELEASES: RangeInclusive<u32> = 9..=22;

/// The first of Apple's compilers that is based on LLVM 9.
const FIRST_APPLE_RELEASE: u32 = 1103;

/// Where the parts of an input are.
pub struct File {
    name: String,
    producer: String,
    /// The bytes inside the wrapper, if there is one.
    bitstream: Range<usize>,
    /// Within the bitstream.
    strings: Range<usize>,
    pub module: Extent,
}

impl File {
    pub fn open(input: &[u8], name: &str) -> Result<Self, ReadError> {
        let start = Place { block: Place::TOP_LEVEL, bit: 0 };
        let bitstream = unwrap(input).map_err(|cause| ReadError::new(name, None, 0, start, cause))?;
        let mut stream = Stream::new(&input[bitstream.clone()], BlockInfo::default());
        let mut producer = None;
        match find_blocks(&mut stream, &mut producer) {
            Ok((module, strings)) => {
                let producer = producer.unwrap_or_default();
                Ok(Self { name: name.to_owned(), producer, bitstream, strings, module })
            }
            Err(cause) => Err(ReadError::new(name, producer.as_deref(), bitstream.start, stream.place, cause)),
        }
    }

    /// The string table, which has the names of globals.
    pub fn strings<'a>(&self, input: &'a [u8]) -> &'a [u8] {
        &input[self.bitstream.clone()][self.strings.clone()]
    }

    /// Runs `work` with a reader of this file, and gives its error a place.
    pub fn read<T>(
        &self,
        input: &[u8],
        module: &mut Module,
        ids: &mut Numbering,
        work: impl FnOnce(&mut Reader<'_>) -> Result<T, Error>,
    ) -> Result<T, ReadError> {
        let stream = Stream::new(&input[self.bitstream.clone()], ids.block_info.clone());
        let mut reader = Reader {
            stream,
            record: std::mem::take(&mut ids.record),
            module,
            ids,
            recent_attachments: Default::default(),
        };
        let result = work(&mut reader);
        (reader.ids.block_info, reader.ids.record) = (reader.stream.info, reader.record);
        let place = reader.stream.place;
        result.map_err(|cause| ReadError::new(&self.name, Some(&self.producer), self.bitstream.start, place, cause))
    }
}

/// Where the bitstream is in the input.
fn unwrap(input: &[u8]) -> Result<Range<usize>, Error> {
    ensure!(input.len() <= limits::INPUT_BYTES, "the input has more than {} bytes", limits::INPUT_BYTES);
    let mut range = 0..input.len();
    if input.starts_with(WRAPPER_MAGIC) {
        let &[_, _, offset, size, _, ..] = input.as_chunks().0 else {
            return Err(invalid!("the wrapper is truncated"));
        };
        let [offset, size] = [offset, size].map(|word| u32::from_le_bytes(word) as usize);
        range = offset..offset.saturating_add(size);
        ensure!(range.end <= input.len(), "the wrapper promises more bytes than the file has");
    }
    ensure!(input[range.clone()].starts_with(MAGIC), "this is not LLVM bitcode: the magic number is missing");
    Ok(range)
}

/// The module's block, and the string table.
fn find_blocks(stream: &mut Stream<'_>, producer: &mut Option<String>) -> Result<(Extent, Range<usize>), Error> {
    let (mut module, mut strings, mut record) = (None, None, Record::default());
    while let Some(extent) = stream.next_top_level()? {
        match extent.id {
            block::IDENTIFICATION | block::MODULE if module.is_some() => {
                return Err(invalid!("the file holds several modules; llvm-modextract can split it"));
            }
            block::IDENTIFICATION => identify(stream, extent, &mut record, producer)?,
            block::MODULE => {
                ensure!(
                    producer.is_some(),
                    "the file names no producer: it is a summary alone, or older than LLVM 3.8"
                );
                module = Some(extent);
            }
            block::STRING_TABLE => {
                let only_blob = |code, _: &mut Words<'_>| {
                    if code == sole::STRING_TABLE { Ok(()) } else { Err(unknown_record(code)) }
                };
                stream.each_record(extent, &mut record, only_blob)?;
                strings = strings.or(Some(record.blob.clone()));
            }
            block::SYMBOL_TABLE => {}
            _ => return Err(unknown_block(extent)),
        }
    }
    let module = module.ok_or_else(|| invalid!("the file holds no module"))?;
    Ok((module, strings.unwrap_or_default()))
}

fn identify(
    stream: &mut Stream<'_>,
    extent: Extent,
    record: &mut Record,
    producer: &mut Option<String>,
) -> Result<(), Error> {
    stream.each_record(extent, record, |code, words| match code {
        identification::PRODUCER => check_release(producer.insert(words.text()?.escape_ascii().to_string())),
        identification::EPOCH => {
            let epoch = words.next()?;
            ensure!(epoch == 0, "the format has epoch {epoch}, and only epoch 0 is known");
            Ok(())
        }
        _ => Err(unknown_record(code)),
    })
}

/// A producer that does not say which LLVM it is based on is judged by its records.
fn check_release(producer: &str) -> Result<(), Error> {
    let number_after =
        |prefix| producer.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let (llvm, apple): (Option<u32>, Option<u32>) = (number_after("LLVM"), number_after("APPLE_1_"));
    let (first, last) = RELEASES.into_inner();
    let too_old =
        llvm.is_some_and(|release| release < first) || apple.is_some_and(|release| release < FIRST_APPLE_RELEASE);
    ensure!(!too_old, "the producer is older than LLVM {first}; `opt` of LLVM {last} can rewrite the file");
    ensure!(llvm.is_none_or(|release| release <= last), "the producer is newer than LLVM {last}");
    Ok(())
}

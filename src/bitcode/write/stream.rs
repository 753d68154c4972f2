//! LLVM's bitstream: blocks, records and abbreviations. It knows nothing of IR.

use crate::bitcode::codes::{encoding, entry};

/// How an abbreviation stores one operand.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    /// Always this number, in no bits.
    Literal(u64),
    /// In this many bits, at most 32.
    Fixed(u32),
    /// Fixed, in as many bits as the stream was told that an index needs.
    Index,
    /// Five bits at a time, with a sixth that says whether more follow.
    Variable,
    /// A character of [`CHAR6`](crate::bitcode::codes::CHAR6), as the element of an array.
    Char6,
}

/// What an abbreviation has behind its single operands.
#[derive(Clone, Copy)]
pub(super) enum Tail {
    None,
    Array(Operand),
    Blob,
}

/// A shorter way to write the records of one code that fit it.
pub(super) struct Abbreviation<const N: usize> {
    /// Its place among the abbreviations of its block, which must be defined in that order.
    pub place: u32,
    pub code: u32,
    pub operands: [Operand; N],
    pub tail: Tail,
}

/// A block that has been entered.
#[must_use]
pub(super) struct OpenBlock {
    /// Where its content begins. Its length goes in the word before.
    start: usize,
    outer_id_bits: u32,
}

/// The most bits that one step can write.
const STEP_BITS: u32 = 56;

/// From this many bytes on, a text is worth a loop of its own.
const LONG_TEXT: usize = 4096;

pub(super) struct Stream {
    /// Longer than what has been written, so that each step can store eight bytes without asking how many count.
    bytes: Vec<u8>,
    /// Whole bytes written.
    position: usize,
    /// The bits beyond those, fewer than eight.
    pending: u64,
    pending_bits: u32,
    id_bits: u32,
    index_bits: u32,
}

/// By the logarithm of a number below 2^20: the bits that say "more follows", and the width, of its variable form.
static VARIABLE_SHAPES: [(u32, u32); 32] = {
    let (mut shapes, mut log) = ([(0, 0); 32], 0);
    while log < 20 {
        let full_bits = log as u32 / 5 * 6;
        shapes[log] = (0x82_0820 & ((1 << full_bits) - 1), full_bits + 6);
        log += 1;
    }
    shapes
};

/// Moves the four groups of five bits in a number apart by one bit each.
#[inline(always)]
fn spread(number: u32) -> u32 {
    let halves = number + (number & 0xf_fc00) * 3;
    halves + (halves & 0x3e_03e0)
}

/// The most bytes that [`Stream::try_char6`] takes.
pub(super) const SHORT_TEXT: usize = 32;
/// Most names fit this, and so one vector register.
const HALF: usize = SHORT_TEXT / 2;

/// A window into this is a mask for the first so many bytes.
const KEPT_BYTES: &[u8] = [[u8::MAX; SHORT_TEXT], [0; SHORT_TEXT]].as_flattened();

/// A character's place in [`CHAR6`](crate::bitcode::codes::CHAR6), or 64. It has no branch, so many go at once.
#[inline(always)]
fn char6(byte: u8) -> u8 {
    let run = |first: u8, count: u8, place: u8| {
        let offset = byte.wrapping_sub(first);
        if offset < count { offset.wrapping_add(place ^ 64) } else { 0 }
    };
    (run(b'a', 26, 0) | run(b'A', 26, 26) | run(b'0', 10, 52) | run(b'.', 1, 62) | run(b'_', 1, 63)) ^ 64
}

/// Moves the low six bits of eight bytes together.
#[inline(always)]
fn pack_char6(word: u64) -> u64 {
    let twos = word & 0x003f_003f_003f_003f | (word & 0x3f00_3f00_3f00_3f00) >> 2;
    let fours = twos & 0x0000_0fff_0000_0fff | (twos & 0x0fff_0000_0fff_0000) >> 4;
    fours & 0x00ff_ffff | (fours >> 32) << 24
}

/// Bits that are gathered in a register, since a step of the stream costs several times as much as adding to them.
struct Gathered<'s> {
    stream: &'s mut Stream,
    word: u64,
    count: u32,
}

impl Gathered<'_> {
    #[inline(always)]
    fn flush(&mut self) {
        self.stream.bits(self.word, self.count);
        (self.word, self.count) = (0, 0);
    }

    #[inline(always)]
    fn bits(&mut self, value: u64, bits: u32) {
        if self.count + bits > STEP_BITS {
            self.flush();
        }
        self.word |= value << self.count;
        self.count += bits;
    }

    #[inline(always)]
    fn variable(&mut self, number: u64) {
        if number >> 20 != 0 {
            self.stream.bits_and_large(self.word, self.count, number);
            (self.word, self.count) = (0, 0);
        } else {
            let (more, bits) = VARIABLE_SHAPES[(number as u32 | 1).ilog2() as usize];
            self.bits((spread(number as u32) | more).into(), bits);
        }
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand, number: u64) {
        match operand {
            Operand::Literal(_) => {}
            Operand::Fixed(bits) => self.bits(number, bits),
            Operand::Index => self.bits(number, self.stream.index_bits),
            Operand::Variable => self.variable(number),
            Operand::Char6 => self.bits(char6(number as u8).into(), 6),
        }
    }
}

impl Stream {
    /// A stream that is at a word boundary of a block whose abbreviation numbers have `id_bits`.
    pub fn new(id_bits: u32, index_bits: u32) -> Self {
        Self { bytes: Vec::new(), position: 0, pending: 0, pending_bits: 0, id_bits, index_bits }
    }

    /// What has been written, up to a word boundary.
    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.bytes.truncate(self.position);
        self.bytes
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, bytes: usize) {
        // Zeroing a little at a time leaves the room in the cache.
        self.bytes.resize(self.position + bytes + self.position.clamp(1 << 12, 1 << 15), 0);
    }

    /// `value` must fit `bits`, which is at most [`STEP_BITS`].
    #[inline(always)]
    fn bits(&mut self, value: u64, bits: u32) {
        debug_assert!(bits <= STEP_BITS && value >> bits == 0);
        let (word, count) = (self.pending | value << self.pending_bits, self.pending_bits + bits);
        // The mask changes nothing, but spares the test for overflow.
        let position = self.position & isize::MAX as usize;
        match self.bytes.get_mut(position..position + 8) {
            Some(room) => room.copy_from_slice(&word.to_le_bytes()),
            None => self.store_in_new_room(word),
        }
        self.position = position + (count / 8) as usize;
        self.pending = word >> (count & !7);
        self.pending_bits = count & 7;
    }

    #[cold]
    #[inline(never)]
    fn store_in_new_room(&mut self, word: u64) {
        self.grow(8);
        self.bytes[self.position..][..8].copy_from_slice(&word.to_le_bytes());
    }

    /// Writes a number as [`Operand::Variable`].
    #[inline]
    pub fn variable(&mut self, number: u64) {
        let mut bits = Gathered { stream: self, word: 0, count: 0 };
        bits.variable(number);
        bits.flush();
    }

    #[inline(never)]
    fn bits_and_large(&mut self, value: u64, bits: u32, number: u64) {
        self.bits(value, bits);
        self.in_chunks(number, 6);
    }

    #[inline(never)]
    fn in_chunks(&mut self, mut number: u64, chunk_bits: u32) {
        let more = 1 << (chunk_bits - 1);
        while number >= more {
            self.bits(number & (more - 1) | more, chunk_bits);
            number >>= chunk_bits - 1;
        }
        self.bits(number, chunk_bits);
    }

    fn align(&mut self) {
        let used = (self.position as u32 % 4) * 8 + self.pending_bits;
        self.bits(0, used.wrapping_neg() % 32);
    }

    /// Writes whole bytes at a byte boundary.
    pub fn raw(&mut self, bytes: &[u8]) {
        debug_assert_eq!(self.pending_bits, 0);
        if self.bytes.len() < self.position + bytes.len() {
            self.bytes.truncate(self.position);
            self.bytes.extend_from_slice(bytes);
        } else {
            self.bytes[self.position..][..bytes.len()].copy_from_slice(bytes);
        }
        self.position += bytes.len();
    }

    #[inline(always)]
    fn id(&mut self, id: u32) {
        self.bits(id.into(), self.id_bits);
    }

    pub fn enter(&mut self, block: u32, id_bits: u32) -> OpenBlock {
        self.id(entry::ENTER_BLOCK);
        self.in_chunks(block.into(), 8);
        self.in_chunks(id_bits.into(), 4);
        self.align();
        self.bits(0, 32);
        OpenBlock { start: self.position, outer_id_bits: std::mem::replace(&mut self.id_bits, id_bits) }
    }

    /// The caller sees to it that the whole stream is short enough for the length to fit its word.
    pub fn leave(&mut self, OpenBlock { start, outer_id_bits }: OpenBlock) {
        self.id(entry::END_BLOCK);
        self.align();
        let words = ((self.position - start) / 4) as u32;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        self.id_bits = outer_id_bits;
    }

    /// Begins a record. What is gathered must be flushed.
    #[inline(always)]
    fn begin(&mut self, id: u32) -> Gathered<'_> {
        Gathered { word: id.into(), count: self.id_bits, stream: self }
    }

    #[inline(always)]
    fn unabbreviated(&mut self, code: u32, operands: &[u64], text: &[u8]) {
        let mut record = self.begin(entry::UNABBREVIATED);
        record.variable(code.into());
        record.variable((operands.len() + text.len()) as u64);
        for &operand in operands {
            record.variable(operand);
        }
        for &byte in text {
            record.variable(byte.into());
        }
        record.flush();
    }

    /// Writes a record without an abbreviation.
    #[inline(never)]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.unabbreviated(code, operands, &[]);
    }

    /// Writes a record of some numbers and then an operand for each byte.
    pub fn text_record(&mut self, code: u32, operands: &[u64], text: &[u8]) {
        self.unabbreviated(code, operands, text);
    }

    /// Defines an abbreviation for this block or, in the block of block information, for the one chosen there.
    pub fn define<const N: usize>(&mut self, abbreviation: &Abbreviation<N>) {
        self.define_parts(abbreviation.code, &abbreviation.operands, abbreviation.tail);
    }

    fn define_parts(&mut self, code: u32, operands: &[Operand], tail: Tail) {
        let tail_len = match tail {
            Tail::None => 0,
            Tail::Blob => 1,
            Tail::Array(_) => 2,
        };
        self.id(entry::DEFINE_ABBREVIATION);
        self.in_chunks(1 + operands.len() as u64 + tail_len, 5);
        self.define_operand(Operand::Literal(code.into()));
        operands.iter().for_each(|&operand| self.define_operand(operand));
        match tail {
            Tail::None => {}
            Tail::Blob => self.bits(encoding::BLOB << 1, 4),
            Tail::Array(element) => {
                self.bits(encoding::ARRAY << 1, 4);
                self.define_operand(element);
            }
        }
    }

    fn define_operand(&mut self, operand: Operand) {
        let (encoding, bits) = match operand {
            Operand::Literal(number) => {
                self.bits(1, 1);
                return self.in_chunks(number, 8);
            }
            Operand::Char6 => return self.bits(encoding::CHAR6 << 1, 4),
            Operand::Fixed(bits) => (encoding::FIXED, bits),
            Operand::Index => (encoding::FIXED, self.index_bits),
            Operand::Variable => (encoding::VBR, 6),
        };
        self.bits(encoding << 1, 4);
        self.in_chunks(bits.into(), 5);
    }

    #[inline(always)]
    fn fits(&self, operand: Operand, number: u64) -> bool {
        match operand {
            Operand::Literal(literal) => number == literal,
            Operand::Fixed(bits) => number >> bits == 0,
            Operand::Index => number >> self.index_bits == 0,
            Operand::Variable => true,
            Operand::Char6 => number < 128 && char6(number as u8) < 64,
        }
    }

    /// Writes all of a record but its tail. With a constant abbreviation, inlining leaves straight-line code.
    #[inline(always)]
    fn head<const N: usize>(&mut self, abbreviation: &Abbreviation<N>, operands: &[u64; N]) -> Gathered<'_> {
        let mut record = self.begin(entry::FIRST_ABBREVIATION + abbreviation.place);
        // A loop this large would not be unrolled.
        macro_rules! each {
            ($($position:literal)*) => {
                $(if let (Some(&operand), Some(&number)) = (abbreviation.operands.get($position), operands.get($position)) {
                    record.operand(operand, number);
                })*
            };
        }
        const { assert!(N <= 8) };
        each!(0 1 2 3 4 5 6 7);
        record
    }

    /// Writes a record with an abbreviation if it fits that, and otherwise without one.
    #[inline(always)]
    pub fn abbreviated<const N: usize>(&mut self, abbreviation: &Abbreviation<N>, operands: &[u64]) {
        let Some((head, rest)) = operands.split_first_chunk::<N>() else {
            return self.record(abbreviation.code, operands);
        };
        let mut fits = match abbreviation.tail {
            Tail::Array(Operand::Variable) => true,
            Tail::Array(element) => rest.iter().all(|&number| self.fits(element, number)),
            Tail::None | Tail::Blob => rest.is_empty(),
        };
        for (&operand, &number) in abbreviation.operands.iter().zip(head) {
            fits &= self.fits(operand, number);
        }
        if !fits {
            return self.record(abbreviation.code, operands);
        }
        let mut record = self.head(abbreviation, head);
        if let Tail::Array(element) = abbreviation.tail {
            record.variable(rest.len() as u64);
            for &number in rest {
                record.operand(element, number);
            }
        }
        record.flush();
    }

    /// Writes a record whose tail is an array of seven or eight bits for each byte. All must fit the abbreviation.
    #[inline(always)]
    pub fn with_text<const N: usize>(&mut self, abbreviation: &Abbreviation<N>, operands: &[u64; N], text: &[u8]) {
        let Tail::Array(Operand::Fixed(bits @ (7 | 8))) = abbreviation.tail else { panic!("the tail is not text") };
        self.head(abbreviation, operands).flush();
        self.variable(text.len() as u64);
        let text = if bits == 8 && text.len() >= LONG_TEXT { self.long_text(text) } else { text };
        for chunk in text.chunks((STEP_BITS / bits) as usize) {
            let word = chunk.iter().rfold(0, |word, &byte| word << bits | u64::from(byte));
            self.bits(word, bits * chunk.len() as u32);
        }
    }

    /// Writes bytes as eight bits each, a word at a time, and returns the few that are left.
    #[inline(never)]
    fn long_text<'t>(&mut self, text: &'t [u8]) -> &'t [u8] {
        let ((words, rest), shift) = (text.as_chunks::<8>(), self.pending_bits);
        self.bytes.truncate(self.position);
        // With room for what follows, so that a large text is not copied again.
        self.bytes.reserve(text.len() + text.len() / 8);
        let mut pending = self.pending;
        self.bytes.extend(words.iter().flat_map(|&word| {
            let wide = u128::from(u64::from_le_bytes(word)) << shift;
            (wide as u64 | std::mem::replace(&mut pending, (wide >> 64) as u64)).to_le_bytes()
        }));
        (self.position, self.pending) = (self.bytes.len(), pending);
        rest
    }

    /// Writes a record whose tail is an array of [`Operand::Char6`], from the first `len` bytes of `window`. Writes
    /// nothing, and says so, if one of those is not such a character.
    #[inline(always)]
    pub fn try_char6<const N: usize>(
        &mut self,
        abbreviation: &Abbreviation<N>,
        operands: &[u64; N],
        (window, len): (&[u8; SHORT_TEXT], usize),
    ) -> bool {
        let half = |start: usize| {
            let (bytes, kept) = (&window[start..][..HALF], &KEPT_BYTES[SHORT_TEXT + start - len..][..HALF]);
            let mut codes = [0; HALF];
            for position in 0..HALF {
                codes[position] = char6(bytes[position]) & kept[position];
            }
            u128::from_le_bytes(codes)
        };
        let (first, second) = (half(0), if len > HALF { half(HALF) } else { 0 });
        if (first | second) & u128::from_le_bytes([64; HALF]) != 0 {
            return false;
        }
        let mut record = self.head(abbreviation, operands);
        record.variable(len as u64);
        record.flush();
        // An empty word costs less than a branch that is hard to foresee.
        let mut write = |codes: u128, len: usize| {
            self.bits(pack_char6(codes as u64), 6 * len.min(8) as u32);
            self.bits(pack_char6((codes >> 64) as u64), 6 * len.saturating_sub(8).min(8) as u32);
        };
        write(first, len);
        if len > HALF {
            write(second, len - HALF);
        }
        true
    }

    /// Writes a record whose tail is a blob of `len` bytes, which `fill` writes by [`raw`](Self::raw).
    pub fn with_blob<const N: usize>(
        &mut self,
        abbreviation: &Abbreviation<N>,
        operands: &[u64; N],
        len: usize,
        fill: impl FnOnce(&mut Self),
    ) {
        self.head(abbreviation, operands).flush();
        self.variable(len as u64);
        self.align();
        fill(self);
        self.align();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_variable_form_is_the_plain_one() {
        let (mut quick, mut plain) = (Stream::new(2, 1), Stream::new(2, 1));
        for number in (0..64).flat_map(|log| [(1 << log) - 1, 1 << log, 0xdead_beef_f00d_cafe >> log]) {
            quick.variable(number);
            plain.in_chunks(number, 6);
        }
        assert_eq!(quick.finish(), plain.finish());
    }

    #[test]
    fn six_bit_characters_have_their_places() {
        for byte in 0..=u8::MAX {
            let place = crate::bitcode::codes::CHAR6.iter().position(|&known| known == byte);
            assert_eq!(usize::from(char6(byte)), place.unwrap_or(64));
        }
    }

    #[test]
    fn a_block_has_its_length_and_ends_on_a_word() {
        let mut stream = Stream::new(2, 1);
        let block = stream.enter(8, 3);
        stream.record(1, &[2]);
        stream.leave(block);
        assert_eq!(stream.finish(), [0x21, 0x0c, 0, 0, 1, 0, 0, 0, 0x0b, 0x02, 0x01, 0]);
    }
}

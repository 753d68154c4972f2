//! Bitcode as a list of records, so that a change can be made to one and leave all others readable.
//!
//! Its bitstream code is plain and apart from the library's, whose faults it should not share.

use std::collections::HashMap;

use fastrand::Rng;

use crate::mutate::NUMBERS;

const MAGIC: &[u8] = b"BC\xc0\xde";
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const BLOCK_INFO: u64 = 0;
const BLOB_ENCODING: u64 = 5;
const TOP_LEVEL_WIDTH: usize = 2;
/// The entry width of the blocks that are written.
const WIDTH: usize = 8;
const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone)]
enum Entry {
    Enter(u64),
    End,
    /// The code and the operands, and a blob.
    Record(Vec<u64>, Option<Vec<u8>>),
}

/// Changes, drops or copies a record or an operand. `None` if the input is no bitstream.
pub fn changed(random: &mut Rng, input: &[u8]) -> Option<Vec<u8>> {
    let mut entries = Decoder { bytes: input.strip_prefix(MAGIC)?, position: 0 }.entries()?;
    // Each kind of record is as likely as any other, however many there are of it.
    let (mut blocks, mut kinds) = (Vec::new(), std::collections::BTreeMap::<_, Vec<_>>::new());
    for (index, entry) in entries.iter().enumerate() {
        match entry {
            Entry::Enter(id) => blocks.push(*id),
            Entry::End => drop(blocks.pop()),
            Entry::Record(words, _) => kinds.entry((blocks.last().copied(), words[0])).or_default().push(index),
        }
    }
    let alike = random.choice(kinds.values())?;
    let (index, other) = (*random.choice(alike)?, *random.choice(alike)?);
    match random.u8(..16) {
        0 => drop(entries.remove(index)),
        1 => entries.insert(index + random.usize(..2), entries[other].clone()),
        2 => entries.swap(index, other),
        _ => {
            let Entry::Record(words, _) = &mut entries[index] else { return None };
            change_operand(random, words);
        }
    }
    encode(&entries)
}

fn change_operand(random: &mut Rng, words: &mut Vec<u64>) {
    let at = random.usize(words.len().min(2) - 1..words.len());
    match random.u8(..16) {
        0 => words[0] = random.u64(..70),
        1 => words.truncate(at.max(1)),
        2 => words.insert(at + 1, random.u64(..8)),
        3 => words[at] = words[random.usize(..words.len())],
        4 | 5 => words[at] = NUMBERS[random.usize(..NUMBERS.len())],
        6 | 7 => words[at] ^= 1 << (random.u32(..64) >> random.u32(..4)),
        8..=11 => words[at] = words[at].wrapping_add_signed(random.i64(-3..=3)),
        _ => words[at] = random.u64(..128) >> random.u32(..5),
    }
}

/// An operand of an abbreviation.
#[derive(Clone, Copy)]
enum Form {
    Literal(u64),
    Fixed(usize),
    Vbr(usize),
    Array,
    Char6,
    Blob,
}

struct Decoder<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Decoder<'_> {
    fn fixed(&mut self, width: usize) -> Option<u64> {
        (0..width).try_fold(0, |number, shift| {
            let bit = self.bytes.get(self.position / 8)? >> (self.position % 8) & 1;
            self.position += 1;
            Some(number | u64::from(bit).checked_shl(shift as u32)?)
        })
    }

    fn vbr(&mut self, width: usize) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            number |= self.fixed(width.checked_sub(1)?)?.checked_shl(shift)?;
            if self.fixed(1)? == 0 {
                return Some(number);
            }
            shift += width as u32 - 1;
        }
    }

    /// A count of things that each take a bit or more.
    fn count(&mut self, width: usize) -> Option<usize> {
        usize::try_from(self.vbr(width)?).ok().filter(|&count| count <= self.bytes.len() * 8)
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn form(&mut self) -> Option<Form> {
        if self.fixed(1)? == 1 {
            return self.vbr(8).map(Form::Literal);
        }
        match self.fixed(3)? {
            1 => self.count(5).map(Form::Fixed),
            2 => self.count(5).map(Form::Vbr),
            3 => Some(Form::Array),
            4 => Some(Form::Char6),
            BLOB_ENCODING => Some(Form::Blob),
            _ => None,
        }
    }

    fn scalar(&mut self, form: Form) -> Option<u64> {
        match form {
            Form::Literal(number) => Some(number),
            Form::Fixed(width) => self.fixed(width),
            Form::Vbr(width) => self.vbr(width),
            Form::Char6 => Some(CHAR6[self.fixed(6)? as usize].into()),
            Form::Array | Form::Blob => None,
        }
    }

    fn record(&mut self, forms: &[Form]) -> Option<Entry> {
        let (mut words, mut blob, mut forms) = (Vec::new(), None, forms.iter().copied());
        while let Some(form) = forms.next() {
            match form {
                Form::Array => {
                    let element = forms.next()?;
                    for _ in 0..self.count(6)? {
                        words.push(self.scalar(element)?);
                    }
                }
                Form::Blob => {
                    let len = self.count(6)?;
                    self.align();
                    blob = Some(self.bytes.get(self.position / 8..)?.get(..len)?.to_vec());
                    self.position += len * 8;
                    self.align();
                }
                _ => words.push(self.scalar(form)?),
            }
        }
        (!words.is_empty()).then_some(Entry::Record(words, blob))
    }

    /// All but the block of shared abbreviations, which nothing needs afterwards.
    fn entries(mut self) -> Option<Vec<Entry>> {
        let (mut entries, mut shared, mut target) = (Vec::new(), HashMap::<u64, Vec<Vec<Form>>>::new(), 0);
        let mut open = vec![(u64::MAX, TOP_LEVEL_WIDTH, Vec::new())];
        while open.len() > 1 || self.position + 32 < self.bytes.len() * 8 {
            let (block, width, abbreviations) = open.last_mut()?;
            let is_info = *block == BLOCK_INFO;
            let entry = match self.fixed(*width)? {
                END_BLOCK => {
                    self.align();
                    open.pop();
                    Entry::End
                }
                ENTER_BLOCK => {
                    let (id, width) = (self.vbr(8)?, self.count(4).filter(|&width| width >= 2)?);
                    self.align();
                    self.fixed(32)?;
                    open.push((id, width, shared.get(&id).cloned().unwrap_or_default()));
                    if id == BLOCK_INFO {
                        continue;
                    }
                    Entry::Enter(id)
                }
                DEFINE_ABBREVIATION => {
                    let forms = (0..self.count(5)?).map(|_| self.form()).collect::<Option<_>>()?;
                    if is_info { shared.entry(target).or_default() } else { abbreviations }.push(forms);
                    continue;
                }
                UNABBREVIATED => self.record(&[Form::Vbr(6), Form::Array, Form::Vbr(6)])?,
                id => self.record(abbreviations.get((id - UNABBREVIATED - 1) as usize)?)?,
            };
            match entry {
                Entry::Record(words, _) if is_info => target = *words.last()?,
                _ if is_info => {}
                _ => entries.push(entry),
            }
        }
        Some(entries)
    }
}

#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
    position: usize,
}

impl Encoder {
    fn fixed(&mut self, number: u64, width: usize) {
        for shift in 0..width {
            self.bytes.resize(self.position / 8 + 1, 0);
            self.bytes[self.position / 8] |= ((number >> shift & 1) as u8) << (self.position % 8);
            self.position += 1;
        }
    }

    fn vbr(&mut self, mut number: u64, width: usize) {
        loop {
            self.fixed(number, width - 1);
            number >>= width - 1;
            self.fixed((number != 0).into(), 1);
            if number == 0 {
                return;
            }
        }
    }

    fn align(&mut self) {
        self.fixed(0, self.position.next_multiple_of(32) - self.position);
    }

    /// Only an abbreviated record can have a blob, so it gets an abbreviation of its own, numbered `id`.
    fn blob_record(&mut self, id: u64, words: &[u64], blob: &[u8]) {
        self.fixed(DEFINE_ABBREVIATION, WIDTH);
        self.vbr(words.len() as u64 + 1, 5);
        for &literal in words {
            self.fixed(1, 1);
            self.vbr(literal, 8);
        }
        self.fixed(BLOB_ENCODING << 1, 4);
        self.fixed(id, WIDTH);
        self.vbr(blob.len() as u64, 6);
        self.align();
        blob.iter().for_each(|&byte| self.fixed(byte.into(), 8));
        self.align();
    }
}

fn encode(entries: &[Entry]) -> Option<Vec<u8>> {
    let mut out = Encoder::default();
    // For each open block: where its content starts, and the number of its last abbreviation.
    let mut open = Vec::new();
    for entry in entries {
        let width = if open.is_empty() { TOP_LEVEL_WIDTH } else { WIDTH };
        match entry {
            Entry::Enter(id) => {
                out.fixed(ENTER_BLOCK, width);
                out.vbr(*id, 8);
                out.vbr(WIDTH as u64, 4);
                out.align();
                out.fixed(0, 32);
                open.push((out.bytes.len(), UNABBREVIATED));
            }
            Entry::End => {
                out.fixed(END_BLOCK, width);
                out.align();
                let (start, _) = open.pop()?;
                let words = (out.bytes.len() - start) as u32 / 4;
                out.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
            }
            Entry::Record(words, None) => {
                out.fixed(UNABBREVIATED, width);
                out.vbr(words[0], 6);
                out.vbr(words.len() as u64 - 1, 6);
                words[1..].iter().for_each(|&word| out.vbr(word, 6));
            }
            Entry::Record(words, Some(blob)) => {
                let (_, last_abbreviation) = open.last_mut()?;
                *last_abbreviation += 1;
                out.blob_record(*last_abbreviation, words, blob);
            }
        }
    }
    Some([MAGIC, &out.bytes].concat())
}

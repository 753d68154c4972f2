//! LLVM's container for a device image: a header, a record, pairs of offsets to strings, the strings, the image.

use std::ops::Range;

use super::Error;

const MAGIC: &[u8; 4] = b"\x10\xff\x10\xad";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 32;
const RECORD_BYTES: usize = 40;
const PAIR_BYTES: usize = 16;
/// Of the image within a container, and of a container's size.
pub(super) const ALIGN: usize = 8;

/// The runtime that an image or an entry is for.
#[doc(alias = "OffloadKind")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language(pub u16);

#[expect(missing_docs, reason = "the names say it")]
impl Language {
    pub const NONE: Self = Self(0);
    pub const OPENMP: Self = Self(1);
    pub const CUDA: Self = Self(2);
    pub const HIP: Self = Self(4);
    pub const SYCL: Self = Self(8);
}

/// The file format of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageKind(pub u16);

#[expect(missing_docs, reason = "the names say it")]
impl ImageKind {
    pub const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const BITCODE: Self = Self(2);
    pub const CUBIN: Self = Self(3);
    pub const FAT_BINARY: Self = Self(4);
    pub const PTX: Self = Self(5);
    pub const SPIRV: Self = Self(6);
}

/// A device image and what is known about it, as `llvm-offload-binary` packs them. Reading copies no bytes.
#[doc(alias = "OffloadBinary", alias = "OffloadingImage")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container<'a> {
    /// The image's format.
    pub kind: ImageKind,
    /// The runtime that it is for.
    pub language: Language,
    /// Bits that LLVM gives no meaning.
    pub flags: u32,
    /// Keys and their values: `triple`, `arch`, and for SYCL `symbols`.
    pub strings: Vec<(&'a [u8], &'a [u8])>,
    /// The image.
    pub image: &'a [u8],
}

impl<'a> Container<'a> {
    /// Whether the bytes begin with a container's magic number.
    pub fn is_at(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads one container, or several that follow one another. They must fill the bytes.
    #[doc(alias = "extractOffloadBinaries")]
    pub fn read_all(bytes: &'a [u8]) -> Result<Vec<Self>, Error> {
        Ok(Self::locate_all(bytes)?.into_iter().map(|(container, _)| container).collect())
    }

    /// Each container, with the place of its image in the bytes.
    pub(super) fn locate_all(bytes: &'a [u8]) -> Result<Vec<(Self, Range<usize>)>, Error> {
        let (mut found, mut start) = (Vec::new(), 0);
        while found.is_empty() || start < bytes.len() {
            let (container, image_start, size) = Self::read_first(&bytes[start..])
                .map_err(|cause| Error::new(format_args!("the offload container at byte {start} {cause}")))?;
            let image = start + image_start..start + image_start + container.image.len();
            found.push((container, image));
            start += size;
        }
        Ok(found)
    }

    /// The container, the offset of its image, and its size.
    fn read_first(bytes: &'a [u8]) -> Result<(Self, usize, usize), String> {
        if !Self::is_at(bytes) {
            return Err("does not begin with the magic number".into());
        }
        let mut header = Numbers(part(bytes, "header", 0, HEADER_BYTES as u64)?);
        let [_magic, version, size, record_start, record_size] = [4, 4, 8, 8, 8].map(|width| header.take(width));
        if version != u64::from(VERSION) {
            return Err(format!("has version {version}, expected {VERSION}"));
        }
        if size < (HEADER_BYTES + RECORD_BYTES) as u64 || record_size < RECORD_BYTES as u64 {
            return Err(format!("is too small: it claims {size} bytes, with a record of {record_size}"));
        }
        let bytes = part(bytes, "content", 0, size)?;
        let mut record = Numbers(part(bytes, "record", record_start, record_size)?);
        let [kind, language, flags, pairs_start, pair_count, image_start, image_size] =
            [2, 2, 4, 8, 8, 8, 8].map(|width| record.take(width));
        let pairs = part(bytes, "list of strings", pairs_start, pair_count.saturating_mul(PAIR_BYTES as u64))?;
        let container = Self {
            kind: ImageKind(kind as u16),
            language: Language(language as u16),
            flags: flags as u32,
            strings: read_strings(bytes, pairs)?.as_chunks().0.iter().map(|&[key, value]| (key, value)).collect(),
            image: part(bytes, "image", image_start, image_size)?,
        };
        Ok((container, image_start as usize, bytes.len()))
    }

    /// The value of a key. As in LLVM, the last pair with the key counts.
    #[doc(alias = "getString")]
    pub fn string(&self, key: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        self.strings.iter().rfind(|pair| pair.0 == key.as_ref()).map(|pair| pair.1)
    }

    /// The bytes that LLVM writes for it. An error if a key or a value has a zero byte, which would end it.
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        let strings: Vec<&[u8]> = self.strings.iter().flat_map(|&(key, value)| [key, value]).collect();
        if let Some(bad) = strings.iter().find(|string| string.contains(&0)) {
            return Err(Error::new(format_args!("the string \"{}\" has a zero byte", bad.escape_ascii())));
        }
        let (table, offsets) = string_table(&strings);
        let pairs_start = HEADER_BYTES + RECORD_BYTES;
        let table_start = pairs_start + self.strings.len() * PAIR_BYTES;
        let image_start = (table_start + table.len()).next_multiple_of(ALIGN);
        let size = (image_start + self.image.len()).next_multiple_of(ALIGN);
        let wide = |number: usize| (number as u64).to_le_bytes();

        let mut bytes = Vec::with_capacity(size);
        bytes.extend([*MAGIC, VERSION.to_le_bytes()].as_flattened());
        bytes.extend([size, HEADER_BYTES, RECORD_BYTES].map(wide).as_flattened());
        bytes.extend([self.kind.0, self.language.0].map(u16::to_le_bytes).as_flattened());
        bytes.extend(self.flags.to_le_bytes());
        bytes.extend([pairs_start, self.strings.len(), image_start, self.image.len()].map(wide).as_flattened());
        bytes.extend(offsets.iter().flat_map(|offset| wide(table_start + offset)));
        bytes.extend(table);
        bytes.resize(image_start, 0);
        bytes.extend_from_slice(self.image);
        bytes.resize(size, 0);
        Ok(bytes)
    }
}

/// Little-endian numbers, which the caller knows to be there.
struct Numbers<'a>(&'a [u8]);

impl Numbers<'_> {
    fn take(&mut self, width: usize) -> u64 {
        let mut word = [0; 8];
        word[..width].copy_from_slice(&self.0[..width]);
        self.0 = &self.0[width..];
        u64::from_le_bytes(word)
    }
}

fn part<'a>(bytes: &'a [u8], what: &str, start: u64, size: u64) -> Result<&'a [u8], String> {
    let found = || bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(size).ok()?);
    found().ok_or_else(|| format!("ends after {} bytes, but its {what} takes {size} from byte {start}", bytes.len()))
}

/// The string at each offset. Strings may overlap, so they are taken in order of place and no byte is searched twice.
fn read_strings<'a>(bytes: &'a [u8], offsets: &[u8]) -> Result<Vec<&'a [u8]>, String> {
    let mut starts: Vec<_> = offsets.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).zip(0..).collect();
    starts.sort_unstable();
    let (mut strings, mut searched) = (vec![&bytes[..0]; starts.len()], 0);
    for (offset, index) in starts {
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        searched = searched.max(start);
        let zero = bytes.get(searched..).and_then(|rest| memchr::memchr(0, rest));
        searched += zero.ok_or_else(|| format!("has no whole string at byte {offset}"))?;
        strings[index] = &bytes[start..searched];
    }
    Ok(strings)
}

/// A table in ELF's form, where a string that ends another shares its bytes, and the offset of each string in it.
fn string_table(strings: &[&[u8]]) -> (Vec<u8>, Vec<usize>) {
    let mut order: Vec<usize> = (0..strings.len()).filter(|&index| !strings[index].is_empty()).collect();
    order.sort_unstable_by(|&a, &b| strings[b].iter().rev().cmp(strings[a].iter().rev()));
    let (mut table, mut offsets) = (vec![0], vec![0; strings.len()]);
    for index in order {
        let string = strings[index];
        if !table[..table.len() - 1].ends_with(string) {
            table.extend_from_slice(string);
            table.push(0);
        }
        offsets[index] = table.len() - 1 - string.len();
    }
    (table, offsets)
}

//! Reading a data layout string.

use super::{Align, Aligns, COMMON_INTS, DataLayout, FunctionPointerAlign, Mangling, PointerLayout};
use crate::ir::{AddressSpace, Error, ensure, invalid, limits};

type Parsed<T = ()> = Result<T, Error>;

fn number(text: &str, what: &str, bits: u32) -> Parsed<u32> {
    let number = text.parse::<u32>().ok().filter(|number| number >> bits == 0 && !text.starts_with('+'));
    number.ok_or_else(|| invalid!("{what} must be a {bits}-bit integer"))
}

fn width(text: &str, what: &str) -> Parsed<u32> {
    let bits = number(text, what, 24)?;
    ensure!(bits <= limits::INT_WIDTH, "{what} must be at most {} bits", limits::INT_WIDTH);
    ensure!(bits != 0, "{what} must not be zero");
    Ok(bits)
}

fn address_space(text: &str) -> Parsed<AddressSpace> {
    number(text, "an address space", 24).map(AddressSpace::new)
}

fn alignment(text: &str) -> Parsed<Align> {
    let bits = number(text, "an alignment", 16)?;
    let align = Align::try_new(u64::from(bits / 8)).filter(|_| bits % 8 == 0);
    align.ok_or_else(|| invalid!("an alignment must be 8 times a power of two"))
}

fn aligns(abi: Align, preferred: Option<&&str>) -> Parsed<Aligns> {
    let preferred = preferred.map_or(Ok(abi), |text| alignment(text))?;
    ensure!(preferred >= abi, "the preferred alignment cannot be less than the ABI alignment");
    Ok(Aligns { abi, preferred })
}

fn set<K: PartialEq, V>(entries: &mut Vec<(K, V)>, key: K, value: V) {
    entries.retain(|entry| entry.0 != key);
    entries.push((key, value));
}

impl DataLayout {
    /// Reads the string of a `target datalayout`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        // `ni` marks spaces whose `p` may come later.
        let (late, early): (Vec<_>, Vec<_>) =
            text.split('-').filter(|_| !text.is_empty()).partition(|part| part.starts_with("ni"));
        for part in early.into_iter().chain(late) {
            layout.read_part(part).map_err(|cause| invalid!("invalid data layout at '{part}': {cause}"))?;
        }
        Ok(layout)
    }

    fn read_part(&mut self, part: &str) -> Parsed {
        let mut rest = part.chars();
        let letter = rest.next().ok_or_else(|| invalid!("a specification cannot be empty"))?;
        let rest = rest.as_str();
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('m', ["", style]) => {
                self.mangling =
                    Some(Mangling::from_keyword(style.as_bytes()).ok_or_else(|| invalid!("unknown mangling"))?);
            }
            ('n', ["i", spaces @ ..]) if !spaces.is_empty() => {
                for space in spaces {
                    let space = address_space(space)?;
                    ensure!(space != AddressSpace::DEFAULT, "address space 0 cannot be non-integral");
                    let pointer = PointerLayout { non_integral: true, ..self.pointer(space) };
                    set(&mut self.other_pointers, space, pointer);
                }
            }
            ('n', widths) => {
                for text in widths {
                    self.native_widths.push(width(text, "a size")?);
                }
            }
            ('S', _) => self.stack_align = Some(alignment(rest)?),
            ('F', _) => {
                self.function_pointer_align = Some(match rest.split_at_checked(1) {
                    Some(("i", align)) => FunctionPointerAlign::Independent(alignment(align)?),
                    Some(("n", align)) => FunctionPointerAlign::MultipleOfFunction(alignment(align)?),
                    _ => return Err(invalid!("expected Fi or Fn")),
                });
            }
            ('P', _) => self.program_space = address_space(rest)?,
            ('G', _) => self.globals_space = address_space(rest)?,
            ('A', _) => self.alloca_space = address_space(rest)?,
            ('p', [space, size, abi, more @ ..]) if more.len() <= 2 => self.read_pointer(space, size, abi, more)?,
            ('a', [size, abi, more @ ..]) if more.len() <= 1 => {
                ensure!(size.bytes().all(|digit| digit == b'0'), "the size must be zero");
                let abi = if number(abi, "an alignment", 16)? == 0 { Align::ONE } else { alignment(abi)? };
                self.aggregates = aligns(abi, more.first())?;
            }
            ('i' | 'f' | 'v', [size, abi, more @ ..]) if more.len() <= 1 => {
                let (bits, aligns) = (width(size, "a size")?, aligns(alignment(abi)?, more.first())?);
                ensure!((letter, bits) != ('i', 8) || aligns.abi == Align::ONE, "i8 must be 8-bit aligned");
                match (letter, COMMON_INTS.iter().position(|&common| common == bits)) {
                    ('i', Some(position)) => self.common_ints[position] = aligns,
                    ('i', None) => set(&mut self.other_ints, bits, aligns),
                    ('f', _) => set(&mut self.floats, bits, aligns),
                    _ => set(&mut self.vectors, bits, aligns),
                }
            }
            // Old layouts gave the alignment of stack objects. LLVM ignores it.
            ('s', _) => {}
            _ => return Err(invalid!("unknown or malformed specification")),
        }
        Ok(())
    }

    fn read_pointer(&mut self, space: &str, size: &str, abi: &str, more: &[&str]) -> Parsed {
        let digits = space.trim_start_matches(['u', 'e']);
        let non_integral = digits.len() != space.len();
        let space = if digits.is_empty() { AddressSpace::DEFAULT } else { address_space(digits)? };
        ensure!(!non_integral || space != AddressSpace::DEFAULT, "address space 0 cannot be non-integral");
        let bits = width(size, "a pointer size")?;
        let Aligns { abi, preferred } = aligns(alignment(abi)?, more.first())?;
        let index_bits = more.get(1).map_or(Ok(bits), |text| width(text, "an index size"))?;
        ensure!(index_bits <= bits, "the index size cannot be larger than the pointer size");
        let pointer = PointerLayout { bits, index_bits, abi, preferred, non_integral };
        if space == AddressSpace::DEFAULT {
            self.default_pointer = pointer;
        } else {
            set(&mut self.other_pointers, space, pointer);
        }
        Ok(())
    }
}

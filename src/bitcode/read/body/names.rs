//! The block that names a function's values and blocks.

use std::hash::BuildHasher;

use crate::bitcode::codes::value_name;
use crate::bitcode::read::stream::{Extent, ShortText, Text, unknown_record};
use crate::bitcode::read::{Reader, numbered, valid_name};
use crate::ir::storage::{Column, Hasher};
use crate::ir::{Error, Function, Str, Tables, Value, ensure};

/// What reading names keeps from one function to the next.
#[derive(Clone, Default)]
pub struct Names {
    pub strings: Strings,
    /// The names of one block.
    named: Vec<Named>,
    /// Those that are not short, one after the other.
    other_texts: Vec<u8>,
}

#[derive(Clone)]
struct Named {
    value: Value,
    text: Text,
    /// For a short text, its place in the cache. For any other, where it ends in `other_texts`.
    place: usize,
}

/// Gives names their strings, and tells one that comes twice in a function without a set for each function.
#[derive(Clone, Default)]
pub struct Strings {
    /// A cache of short names. Optimised code has so many that come once that it does not pay to intern them all.
    /// Its length is a power of two, or zero.
    recent: Vec<Recent>,
    /// For the names that are interned, by `Str::id`: the last function that had the name.
    last_use: Column<u32>,
    /// Counts from one.
    function: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Recent {
    text: ShortText,
    /// `Str::id`
    id: u32,
    /// The last function that had the name. The current one's stay, so a search for one of them passes the same places.
    function: u32,
}

impl Strings {
    const INPUT_BYTES_PER_RECENT: usize = 64;
    const MOST_RECENT: usize = 16384;
    const PLACES_SEARCHED: usize = 4;

    /// Only for a reader of one whole module, as the cache holds on to that module's strings.
    pub fn start_cache(&mut self, input_bytes: usize) {
        let len = (input_bytes / Self::INPUT_BYTES_PER_RECENT).min(Self::MOST_RECENT).next_power_of_two();
        self.recent = vec![Recent::default(); len];
    }

    pub fn next_function(&mut self) {
        self.function = self.function.wrapping_add(1);
    }

    /// Where the search for a name begins.
    #[inline(always)]
    fn place_of(&self, text: &ShortText) -> usize {
        Hasher::default().hash_one(text) as usize & self.recent.len().wrapping_sub(1)
    }

    /// Brings these places into the processor's cache. In so short a loop, many are fetched at once.
    #[inline(always)]
    fn fetch(&self, places: impl Iterator<Item = usize>) {
        std::hint::black_box(places.filter_map(|place| self.recent.get(place)).fold(0, |all, recent| all | recent.id));
    }

    /// As [`interned`](Self::interned), by way of the cache.
    #[inline(always)]
    fn cached(&mut self, text: &ShortText, place: usize, tables: &mut Tables) -> (u32, bool) {
        for step in 0..Self::PLACES_SEARCHED {
            let Some(recent) = self.recent.get_mut(place ^ step) else { break };
            let is_current = recent.function == self.function;
            if recent.text != *text {
                if is_current {
                    continue;
                }
                (recent.text, recent.id) = (*text, tables.add_loose_name(text.bytes(&mut [0; _])).id);
            }
            recent.function = self.function;
            return (recent.id, is_current);
        }
        self.interned(text.bytes(&mut [0; _]), tables)
    }

    /// The name's `Str::id`, and whether the function has had the name already.
    #[inline(never)]
    fn interned(&mut self, text: &[u8], tables: &mut Tables) -> (u32, bool) {
        let name = tables.intern(text);
        let is_current = self.last_use.get(name.id as usize) == self.function;
        self.last_use.set(name.id as usize, self.function);
        (name.id, is_current)
    }
}

impl Reader<'_> {
    #[inline(never)]
    pub(super) fn read_names(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (mut body, values, scratch) = (self.module.body_mut(function), &self.ids.values, &mut self.ids.scratch);
        let Names { strings, named, other_texts } = &mut scratch.names;
        named.clear();
        other_texts.clear();
        self.stream.enter(extent);
        while let Some((code, id, text)) = self.stream.next_name(&mut self.record, other_texts)? {
            let value: Value = match code {
                value_name::VALUE => values.operand(id)?.value,
                value_name::BLOCK => (*numbered(&scratch.blocks, id, "block")?).into(),
                _ => return Err(unknown_record(code)),
            };
            ensure!(value.is_local(), "value {id} cannot be named by a function");
            let place = match &text {
                Text::Short(text) => strings.place_of(text),
                Text::Other => other_texts.len(),
            };
            named.push(Named { value, text, place });
        }

        strings.fetch(named.iter().map(|named| named.place));
        let (mut may_clash, mut start) = (scratch.expansion.has_given_names() || body.view().has_names(), 0);
        body.reserve_names();
        for &Named { value, ref text, place } in named.iter() {
            let (id, is_repeated) = match text {
                Text::Short(text) => strings.cached(text, place, &mut body),
                Text::Other => {
                    let text = valid_name(&other_texts[std::mem::replace(&mut start, place)..place])?;
                    // Written in an unusual way, it could equal one in the cache.
                    may_clash |= ShortText::could_hold(text);
                    strings.interned(text, &mut body)
                }
            };
            let name = Str::new(id, body.tag);
            may_clash |= is_repeated;
            if may_clash {
                let text = body.bytes(name).to_vec();
                body.set_name(value, text);
            } else {
                body.set_unique_name(value, name);
            }
        }
        Ok(())
    }
}

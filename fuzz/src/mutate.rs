//! Changes that leave most of an input readable, which libFuzzer's own seldom do.

use std::ops::Range;

use fastrand::Rng;

use crate::records;

pub(crate) const NUMBERS: &[u64] =
    &[0, 1, 2, 3, 7, 8, 33, 64, 128, 255, 256, 65536, (1 << 31) - 1, 1 << 32, 1 << 61, u64::MAX];

/// Changes or exchanges a word, or drops or copies a line.
pub fn text(random: &mut Rng, input: &mut Vec<u8>) {
    let words = runs(input, |byte| byte.is_ascii_alphanumeric() || b"_.%@!#$".contains(&byte));
    let lines = runs(input, |byte| byte != b'\n');
    let (Some(word), Some(line)) = (random.choice(&words).cloned(), random.choice(&lines).cloned()) else { return };
    let (place, new) = match random.u8(..8) {
        0 => (line, Vec::new()),
        1 => (line.start..line.start, [&input[lines[random.usize(..lines.len())].clone()], b"\n"].concat()),
        2 => (word, Vec::new()),
        3 => {
            let numbers = runs(input, |byte| byte.is_ascii_digit());
            (random.choice(numbers).unwrap_or(word), NUMBERS[random.usize(..NUMBERS.len())].to_string().into())
        }
        _ => {
            // A word that stands after the same byte, or begins with it, is likely to be of the same kind.
            let kind = |word: &Range<usize>| (input[word.start], input[word.start.saturating_sub(2)]);
            let by_start = random.bool();
            let is_alike = |other: &&Range<usize>| match (kind(&word), kind(other)) {
                ((ours, _), (theirs, _)) if by_start => ours == theirs,
                ((_, ours), (_, theirs)) => ours == theirs,
            };
            let alike: Vec<_> = words.iter().filter(is_alike).collect();
            let other = input[alike[random.usize(..alike.len())].clone()].to_vec();
            (word, other)
        }
    };
    input.splice(place, new);
}

/// Changes a few neighbouring bits, and moves none.
pub fn bits(random: &mut Rng, input: &mut [u8]) {
    let Some(first) = random.choice(0..input.len() * 8) else { return };
    let more = random.usize(..8);
    for bit in (first..=first + more).take(input.len() * 8 - first).filter(|&bit| bit == first || random.bool()) {
        input[bit / 8] ^= 1 << (bit % 8);
    }
}

/// A change that suits the input's form.
pub fn any(random: &mut Rng, input: &mut Vec<u8>) {
    if !input.contains(&0) {
        return text(random, input);
    }
    match (random.u8(..4) > 0).then(|| records::changed(random, input)).flatten() {
        Some(changed) => *input = changed,
        None => bits(random, input),
    }
}

/// For `fuzz_mutator!`: mostly [`any`], and otherwise libFuzzer's own changes.
pub fn for_libfuzzer(buffer: &mut [u8], len: usize, max_len: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    if random.u8(..3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(buffer, len, max_len);
    }
    let mut input = buffer[..len].to_vec();
    any(&mut random, &mut input);
    input.truncate(max_len);
    buffer[..input.len()].copy_from_slice(&input);
    input.len()
}

/// The longest stretches of bytes that pass a test.
fn runs(input: &[u8], is_inside: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let ranges = input.split(|&byte| !is_inside(byte)).scan(0, |start, run| {
        let range = *start..*start + run.len();
        *start = range.end + 1;
        Some(range)
    });
    ranges.filter(|range| !range.is_empty()).collect()
}

/// Makes [`for_libfuzzer`] a target's mutator.
#[macro_export]
macro_rules! use_mutator {
    () => {
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], len: usize, max_len: usize, seed: u32| {
            $crate::mutate::for_libfuzzer(buffer, len, max_len, seed)
        });
    };
}

//! Hashing and comparing the runs of items in an interner.

use std::hash::{BuildHasher, Hash, Hasher as _};

use super::{Hasher, Ref};

/// What an interner's runs are made of.
pub(crate) trait Item: Copy + Eq + Hash {
    #[inline(always)]
    fn hash_run(run: &[Self], state: &mut impl std::hash::Hasher) {
        run.hash(state);
    }

    #[inline(always)]
    fn same_run(left: &[Self], right: &[Self]) -> bool {
        left == right
    }
}

#[inline(always)]
pub(crate) fn hash_run<H: Hash, T: Item>((head, run): (&H, &[T])) -> u64 {
    let mut state = Hasher::default().build_hasher();
    head.hash(&mut state);
    T::hash_run(run, &mut state);
    state.finish()
}

impl Item for () {}
impl Item for u32 {}
/// Four to a multiplication.
impl Item for Ref {
    #[inline(always)]
    fn hash_run(run: &[Ref], state: &mut impl std::hash::Hasher) {
        let word = |low: Ref, high: Ref| u128::from(u64::from(low.bits()) | u64::from(high.bits()) << 32);
        let (fours, rest) = run.as_chunks();
        for &[a, b, c, d] in fours {
            state.write_u128(word(a, b) | word(c, d) << 64);
        }
        let at = |index: usize| rest.get(index).copied().unwrap_or(Ref::NONE);
        state.write_u128(word(at(0), at(1)) | word(at(2), Ref::from_bits(run.len() as u32)) << 64);
    }
}

/// The first and last `N` bytes, which between them cover a run of `N` to `2 * N`.
#[inline(always)]
fn ends<const N: usize>(run: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*run.first_chunk()?, *run.last_chunk()?))
}

/// Most names are short, and for them a call to `memcmp` or to the hasher's loop costs more than the work.
impl Item for u8 {
    #[inline(always)]
    fn hash_run(run: &[u8], state: &mut impl std::hash::Hasher) {
        match ends::<16>(run) {
            Some((first, last)) if run.len() <= 32 => {
                state.write_u128(u128::from_le_bytes(first).wrapping_add(run.len() as u128));
                state.write_u128(u128::from_le_bytes(last));
            }
            _ => state.write(run),
        }
    }

    #[inline(always)]
    fn same_run(left: &[u8], right: &[u8]) -> bool {
        left.len() == right.len()
            && match left.len() {
                16..=32 => ends::<16>(left) == ends(right),
                8..16 => ends::<8>(left) == ends(right),
                4..8 => ends::<4>(left) == ends(right),
                _ => left == right,
            }
    }
}

//! The containers that IR lives in. They know nothing of LLVM's rules.

#[macro_use]
mod handle;
mod arena;
mod column;
mod columns;
mod interner;
mod item;
mod local_map;
mod reference;
mod store;
mod thin;

pub(crate) use arena::{Arena, ArenaKey, List};
pub(crate) use column::Column;
pub(crate) use columns::Columns;
pub(crate) use handle::{Tag, Tags, bad_handle};
pub(crate) use interner::Interner;
pub(crate) use item::{Item, hash_run};
pub(crate) use local_map::LocalMap;
pub(crate) use reference::{Ref, RefKind};
pub(crate) use store::Inline;
pub(crate) use thin::ThinVec;

/// Makes just the room asked for, but grows by an eighth at least, so that asking again and again stays linear.
#[inline]
pub(crate) fn reserve_tightly<T>(items: &mut Vec<T>, additional: usize) {
    if items.capacity() - items.len() < additional {
        items.reserve_exact(additional.max(items.len() / 8));
    }
}

/// The seed is fixed, since the counter of tags is the only global state. No output depends on hash order.
pub(crate) type Hasher = foldhash::fast::FixedState;
pub(crate) type HashMap<K, V> = hashbrown::HashMap<K, V, Hasher>;
pub(crate) type HashSet<K> = hashbrown::HashSet<K, Hasher>;

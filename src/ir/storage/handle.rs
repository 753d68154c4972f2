//! Tags, which tie a public handle to the module or body that gave it out.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Ref;

/// The owner of a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Tag(NonZeroU32);

impl Tag {
    /// Marks handles that mean the same everywhere, such as `i32` and small integers.
    pub(crate) const UNIVERSAL: Self = Self(NonZeroU32::MIN);

    /// After 2^32 tags they repeat. A foreign handle can then pass for an own one, but no own one is refused.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(2);
        loop {
            match NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)).map(Self) {
                Some(Self::UNIVERSAL) | None => continue,
                Some(tag) => return tag,
            }
        }
    }

    /// Panics unless a handle with this tag may be used with `owner`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(self, owner: Tag, what: &'static str) {
        if self != owner && self != Self::UNIVERSAL {
            bad_handle(what, false)
        }
    }
}

/// What turns a stored reference back into a handle.
#[derive(Clone, Copy)]
pub(crate) struct Tags {
    pub module: Tag,
    pub body: Tag,
}

impl Tags {
    #[inline(always)]
    pub(crate) fn of(self, reference: Ref) -> Tag {
        let owner = if reference.is_shared() { self.module } else { self.body };
        if reference.is_immediate() { Tag::UNIVERSAL } else { owner }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn bad_handle(what: &str, same_owner: bool) -> ! {
    if same_owner {
        panic!("stale handle: this {what} was erased")
    }
    panic!("foreign handle: this {what} belongs to another module or function")
}

/// Defines a public handle that is a number in some table and the tag of the table's owner.
macro_rules! table_handle {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name {
            pub(crate) id: u32,
            pub(crate) tag: $crate::ir::storage::Tag,
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.id)
            }
        }
    };
    // Numbers below `$fixed` mean the same in every module.
    ($(#[$meta:meta])* $name:ident, fixed = $fixed:expr) => {
        table_handle!($(#[$meta])* $name);

        impl $name {
            #[inline(always)]
            pub(crate) const fn new(id: u32, owner: $crate::ir::storage::Tag) -> Self {
                Self { id, tag: if id < $fixed { $crate::ir::storage::Tag::UNIVERSAL } else { owner } }
            }

            /// Where it is in its owner's table, unless it is one of the fixed ones.
            #[inline(always)]
            #[track_caller]
            pub(crate) fn entry(self, owner: $crate::ir::storage::Tag) -> Option<u32> {
                self.tag.check(owner, stringify!($name));
                self.id.checked_sub($fixed)
            }

            #[inline(always)]
            pub(crate) const fn from_entry(entry: u32, owner: $crate::ir::storage::Tag) -> Self {
                Self { id: entry + $fixed, tag: owner }
            }
        }
    };
}

/// Defines a public handle that is a stored reference and the tag of its owner.
macro_rules! ref_handle {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name {
            pub(crate) raw: $crate::ir::storage::Ref,
            pub(crate) tag: $crate::ir::storage::Tag,
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.raw.fmt(f)
            }
        }
    };
    // One kind of reference, which is also a `$general`. `$place` is the method of `Ref` that tells where it is.
    ($(#[$meta:meta])* $name:ident: $($general:ident),*; by $place:ident) => {
        ref_handle!($(#[$meta])* $name);

        impl $name {
            /// A small number that no other live handle of this kind and owner has, for indexing side tables.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.raw.$place()
            }
        }

        $(impl From<$name> for $general {
            #[inline(always)]
            fn from(handle: $name) -> Self {
                Self { raw: handle.raw, tag: handle.tag }
            }
        })*
    };
}

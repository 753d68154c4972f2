//! Where an interner keeps its entries and items.

use std::ops::DerefMut;

use smallvec::SmallVec;

pub(crate) trait Storage: Clone {
    const IS_INLINE: bool;
    type Of<T: Copy>: Store<T>;
}

/// For tables that are large and read often.
#[derive(Clone)]
pub(crate) struct Heap;

/// For tables that nearly every module has a little in, so that a small module need not allocate them.
#[derive(Clone)]
pub(crate) struct Inline<const N: usize>;

impl Storage for Heap {
    const IS_INLINE: bool = false;
    type Of<T: Copy> = Vec<T>;
}

impl<const N: usize> Storage for Inline<N> {
    const IS_INLINE: bool = true;
    type Of<T: Copy> = SmallVec<[T; N]>;
}

/// What `Vec` and `SmallVec` have in common.
pub(crate) trait Store<T>: DerefMut<Target = [T]> + Clone {
    fn new() -> Self;
    fn push(&mut self, item: T);
    fn push_all(&mut self, items: &[T]);
    fn reserve(&mut self, additional: usize);
    fn shrink_to_fit(&mut self);
}

macro_rules! same_methods {
    ($store:ident) => {
        #[inline(always)]
        fn new() -> Self {
            $store::new()
        }

        #[inline(always)]
        fn push(&mut self, item: T) {
            $store::push(self, item);
        }

        fn reserve(&mut self, additional: usize) {
            $store::reserve(self, additional);
        }

        fn shrink_to_fit(&mut self) {
            $store::shrink_to_fit(self);
        }
    };
}

impl<T: Copy> Store<T> for Vec<T> {
    same_methods!(Vec);

    #[inline(always)]
    fn push_all(&mut self, items: &[T]) {
        if self.capacity() == 0 && !items.is_empty() {
            *self = Vec::with_capacity(items.len().max(128 / size_of::<T>().max(1)));
        }
        self.extend_from_slice(items);
    }
}

impl<T: Copy, const N: usize> Store<T> for SmallVec<[T; N]> {
    same_methods!(SmallVec);

    #[inline(always)]
    fn push_all(&mut self, items: &[T]) {
        items.iter().for_each(|&item| SmallVec::push(self, item));
    }
}

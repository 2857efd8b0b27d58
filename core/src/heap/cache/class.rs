//! A size class, as an index that needs no bounds check.

use core::ops::{Index, IndexMut};

/// One of `COUNT` size classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeClass<const COUNT: usize>(usize);

impl<const COUNT: usize> SizeClass<COUNT> {
    #[inline(always)]
    pub fn new(index: usize) -> Option<Self> {
        (index < COUNT).then_some(Self(index))
    }

    /// # Safety
    /// `index < COUNT`.
    #[inline(always)]
    pub unsafe fn new_unchecked(index: usize) -> Self {
        debug_assert!(index < COUNT);
        Self(index)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0
    }
}

/// A [`SizeClass`] whose count generic code cannot name.
pub trait AnyClass: Copy {
    /// Every class, in index order.
    fn all() -> impl Iterator<Item = Self>;

    fn to_index(self) -> usize;
}

impl<const COUNT: usize> AnyClass for SizeClass<COUNT> {
    #[inline(always)]
    fn all() -> impl Iterator<Item = Self> {
        (0..COUNT).map(Self)
    }

    #[inline(always)]
    fn to_index(self) -> usize {
        self.0
    }
}

impl<T, const COUNT: usize> Index<SizeClass<COUNT>> for [T; COUNT] {
    type Output = T;

    #[inline(always)]
    fn index(&self, class: SizeClass<COUNT>) -> &T {
        // SAFETY: every constructor ensures that the index is below `COUNT`.
        unsafe { self.get_unchecked(class.0) }
    }
}

impl<T, const COUNT: usize> IndexMut<SizeClass<COUNT>> for [T; COUNT] {
    #[inline(always)]
    fn index_mut(&mut self, class: SizeClass<COUNT>) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.get_unchecked_mut(class.0) }
    }
}

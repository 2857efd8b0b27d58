//! The type [`Large`], and its cache policy.

use core::alloc::GlobalAlloc;

use super::arenas::Arenas;
use super::backend::Extension;
use super::batch_policy;
use super::size_class::{self, Class};
use crate::heap::cache::backend::{BatchPolicy, CachePolicy};
use crate::heap::cache::bin::{Bin, MissHistory};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Dispatch, Malloc};
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The geometry for heaps of MiB and more: classes to 32 KiB in pages of 32 KiB, and bigger
/// blocks packed between them at a grain of 256 bytes.
///
/// With a [`Source`] and many CPUs, `ARENAS` (at most 32) splits the memory between
/// that many locks, and spreads the caches over them. Regions all go to the first arena.
///
/// ```
/// let heap = hakmem_core::LocalHeap::<hakmem_core::Large>::new();
/// ```
pub struct Large<const ARENAS: usize = 1>;

// SAFETY: the bins are `Bin::EMPTY`.
unsafe impl<const ARENAS: usize> CachePolicy for Large<ARENAS> {
    #[allow(clippy::declare_interior_mutable_const, reason = "it only initialises new caches")]
    const EMPTY_BINS: Self::Bins = [const { Bin::EMPTY }; size_class::COUNT];
    const EMPTY_EXTENSION: Extension = Extension::EMPTY;

    type Class = Class;
    type Bin = Bin;
    type Bins = [Bin; size_class::COUNT];
    type Extension = Extension;
    type Backend<L: Lock> = Arenas<L, ARENAS>;

    #[inline(always)]
    fn class_size(class: Class) -> usize {
        size_class::class_size(class)
    }

    #[inline]
    fn mask_bit(class: Class) -> Option<u32> {
        // A header class has the bit of the round size that it was made for.
        let padding = if size_class::is_header_class(class) { 16 } else { 0 };
        let size = (Self::class_size(class) - padding).max(8);
        (size <= size_class::MAX_TINY_SIZE).then(|| (size - 1).ilog2() - 2)
    }
}

// SAFETY: `batch_policy` keeps within the slots that the slab has for each class.
unsafe impl<const ARENAS: usize> BatchPolicy for Large<ARENAS> {
    const MAX_CACHE_BYTES: usize = batch_policy::MAX_CACHE_BYTES;

    #[inline]
    fn grow_capacity(class: Class, capacity: usize) -> usize {
        batch_policy::grow_capacity(class, capacity)
    }

    #[inline]
    fn refill_count(class: Class, capacity: usize, misses: MissHistory) -> usize {
        batch_policy::refill_count(size_class::info(class), capacity, misses)
    }

    #[inline]
    fn flush_count(len: usize, misses: MissHistory) -> usize {
        batch_policy::flush_count(len, misses)
    }
}

impl<const ARENAS: usize> Dispatch for Large<ARENAS> {
    #[inline(always)]
    fn as_allocator<L: Lock, C: Caches<Self>, S: Source>(
        heap: &CachedHeap<Self, L, C, S>,
    ) -> &(impl GlobalAlloc + Malloc) {
        heap
    }
}

//! The type [`Dense`], and its cache policy.

use core::alloc::GlobalAlloc;

use super::backend::Spans;
use super::bin::LinkedBin;
use super::size_class::{self, Class, GRANULE, MAX_TINY_SIZE, get_class_size};
use crate::heap::cache::backend::{Backend, CachePolicy};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Dispatch, Malloc};
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The geometry for kernels, and that of [`SmpHeap`](crate::heap::SmpHeap).
///
/// Sizes to 4 KiB have fine classes, and caches that together hold at most an eighth of the heap.
/// There are no pages: every block is cut from a region by [`Tlsf`](crate::heap::Tlsf), so memory
/// that one size frees serves any other. A [`Source`] may supply as little as 4 KiB at a time.
///
/// ```
/// let heap = hakmem_core::LocalHeap::<hakmem_core::heap::Dense>::new();
/// ```
pub struct Dense;

pub struct Extension {
    /// The bounds of a permanent region of the general pool, in which `free` can read a prefix
    /// without the lock. A new cache's are empty.
    pub hint_start: usize,
    pub hint_len: usize,
    /// How often the cache's limit has kept a bin from growing. Wraps.
    pub denial_count: u8,
    /// Selects the class whose turn it was last to give up capacity. Wraps.
    pub victim_index: u8,
}

// SAFETY: the bins are `LinkedBin::EMPTY`.
unsafe impl CachePolicy for Dense {
    const EMPTY_BINS: Self::Bins = [LinkedBin::EMPTY; size_class::COUNT];
    const EMPTY_EXTENSION: Extension =
        Extension { hint_start: 0, hint_len: 0, denial_count: 0, victim_index: 0 };

    type Class = Class;
    type Bin = LinkedBin;
    type Bins = [LinkedBin; size_class::COUNT];
    type Extension = Extension;
    type Backend<L: Lock> = Spans<L>;

    #[inline(always)]
    fn class_size(class: Class) -> usize {
        get_class_size(class)
    }

    #[inline]
    fn mask_bit(class: Class) -> Option<u32> {
        let size = get_class_size(class);
        (size <= MAX_TINY_SIZE).then(|| (size - 1).ilog2() - 2)
    }
}

impl<L: Lock> Backend<Dense> for Spans<L> {
    #[inline]
    unsafe fn flush(&self, class: Class, blocks: &[*mut u8]) {
        // SAFETY: the caller gives up blocks of `class`.
        self.with_set(|set| unsafe { set.deallocate(blocks, get_class_size(class)) });
    }

    /// Nothing records an allocated block, so this only checks that `block` is in a span.
    fn is_allocated(&self, _: Class, block: *mut u8) -> bool {
        block.addr().is_multiple_of(GRANULE)
            && self.with_set(|set| set.find_span(block.addr()).is_some())
    }

    fn purge(&self, source: &impl Source, all: bool) -> bool {
        self.free_transfers();
        self.release_freed_blocks(source) | self.release_empty_regions(source, all)
    }
}

impl Dispatch for Dense {
    #[inline(always)]
    fn as_allocator<L: Lock, C: Caches<Self>, S: Source>(
        heap: &CachedHeap<Self, L, C, S>,
    ) -> &(impl GlobalAlloc + Malloc) {
        heap
    }
}

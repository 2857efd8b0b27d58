//! The type [`Small`], and its cache policy.

use core::alloc::GlobalAlloc;
use core::marker::PhantomData;

use super::backing::{Backing, GRANULE};
use super::bin::ListBin;
use super::region::Regions;
use super::size_class::{self, Class};
use super::tlsf::Tlsf;
use crate::heap::cache::backend::{Backend, CachePolicy};
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Dispatch, Malloc};
use crate::heap::cache::local::Caches;
use crate::heap::config::{Adjustable, Config, Gating};
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The geometry for microcontrollers.
///
/// Sizes to 64 bytes, aligned to at most 8, have classes and a cache. There are no pages, which a
/// heap of KiB could not fill: every block is cut from a region by the backing `B`, so memory that
/// one size frees serves any other. `F` can [fix the gates](crate::heap::Fixed) to save flash.
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::{Fixed, Tlsf}};
/// let usual = LocalHeap::<Small>::new();
/// let least_flash = LocalHeap::<Small<Tlsf, Fixed>>::new();
/// ```
pub struct Small<B = Tlsf, F = Adjustable>(PhantomData<(B, F)>);

/// The addresses of a region that is never removed, which lets `free` check a pointer without
/// taking the regions' lock. A new cache's hint is empty.
pub struct RegionHint {
    pub start: usize,
    pub len: usize,
}

// SAFETY: the bins are `ListBin::EMPTY`.
unsafe impl<B: Backing, F: Gating> CachePolicy for Small<B, F> {
    const FIXED: Option<Config> = F::FIXED;
    const DRAINS_INCREMENTALLY: bool = true;
    const EMPTY_BINS: Self::Bins = [ListBin::EMPTY; size_class::COUNT];
    const EMPTY_EXTENSION: RegionHint = RegionHint { start: 0, len: 0 };

    type Class = Class;
    type Bin = ListBin;
    type Bins = [ListBin; size_class::COUNT];
    type Extension = RegionHint;
    type Backend<L: Lock> = Regions<L, B>;

    #[inline(always)]
    fn class_size(class: Class) -> usize {
        size_class::get_request(class).size
    }

    #[inline]
    fn mask_bit(class: Class) -> Option<u32> {
        Some(usize::BITS - class.index().leading_zeros())
    }
}

impl<B: Backing, F: Gating, L: Lock> Backend<Small<B, F>> for Regions<L, B> {
    #[inline(always)]
    unsafe fn flush(&self, class: Class, blocks: &[*mut u8]) {
        for block in blocks {
            // SAFETY: the caller gives up a block of `class`.
            unsafe { self.deallocate(block.addr(), size_class::get_request(class)) };
        }
    }

    /// Nothing records an allocated block, so this only checks that `block` is in a region.
    fn is_allocated(&self, _: Class, block: *mut u8) -> bool {
        block.addr().is_multiple_of(GRANULE) && self.find_region(block.addr()).is_some()
    }

    fn purge(&self, source: &impl Source, _: bool) -> bool {
        self.release_empty_regions(source)
    }
}

impl<B: Backing, F: Gating> Dispatch for Small<B, F> {
    #[inline(always)]
    fn as_allocator<L: Lock, C: Caches<Self>, S: Source>(
        heap: &CachedHeap<Self, L, C, S>,
    ) -> &(impl GlobalAlloc + Malloc) {
        heap
    }
}

//! Memory in a `static`, which a heap can be given without `unsafe`.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::error::RegionError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// `N` bytes for [`SharedHeap::add_static`]. They take RAM, and no flash.
///
/// ```
/// use hakmem_core::{SharedHeap, Small, heap::{RegionError, Spin, StaticRegion}};
///
/// static MEMORY: StaticRegion<4096> = StaticRegion::new();
/// static HEAP: SharedHeap<Small, Spin> = SharedHeap::new();
///
/// assert_eq!(HEAP.add_static(&MEMORY), Ok(()));
/// assert_eq!(HEAP.add_static(&MEMORY), Err(RegionError::Taken));
/// ```
#[repr(C, align(8))]
pub struct StaticRegion<const N: usize> {
    bytes: UnsafeCell<MaybeUninit<[u8; N]>>,
    taken: AtomicBool,
}

// SAFETY: only the one heap that wins `take` ever reaches the bytes.
unsafe impl<const N: usize> Sync for StaticRegion<N> {}

impl<const N: usize> StaticRegion<N> {
    /// A region that no heap has yet.
    pub const fn new() -> Self {
        Self { bytes: UnsafeCell::new(MaybeUninit::uninit()), taken: AtomicBool::new(false) }
    }

    /// The start of the bytes, for the first caller only.
    pub(in crate::heap) fn take(&self) -> Result<*mut u8, RegionError> {
        if self.claim() { Ok(self.bytes.get().cast()) } else { Err(RegionError::Taken) }
    }

    /// True for the first caller only. The flag guards no data: the bytes start out undefined.
    fn claim(&self) -> bool {
        #[cfg(target_has_atomic = "8")]
        return !self.taken.swap(true, Relaxed);
        #[cfg(not(target_has_atomic = "8"))]
        critical_section::with(|_| {
            let was_taken = self.taken.load(Relaxed);
            self.taken.store(true, Relaxed);
            !was_taken
        })
    }
}

impl<const N: usize> Default for StaticRegion<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    /// Gives the heap a [`StaticRegion`], which can be offered only once.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// static BANK: StaticRegion<{ 128 << 10 }> = StaticRegion::new();
    /// assert_eq!(HEAP.add_static(&BANK), Ok(()));
    /// ```
    pub fn add_static<const N: usize>(
        &self,
        region: &'static StaticRegion<N>,
    ) -> Result<(), RegionError> {
        // SAFETY: the bytes last for ever, and no other heap will get them.
        unsafe { self.add_region(region.take()?, N) }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/reference/firmware.md")]
struct Manual;

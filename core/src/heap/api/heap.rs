//! The heap type, its construction and its inspection.

use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::{Caches, OneCache};
use crate::heap::config::Config;
use crate::heap::error::{Corruption, RegionError};
use crate::heap::lock::{Lock, NoLock};
use crate::heap::memory::Memory;
use crate::heap::source::{NoSource, Source};
use crate::heap::stats::Counters;
use crate::heap::sync::{Init, constructor, init};

/// A heap with one owner and no lock. It is `Send` and movable, but not `Sync`.
///
/// ```
/// use core::alloc::{GlobalAlloc, Layout};
/// use hakmem_core::{LocalHeap, Small};
///
/// let mut region = [0u8; 4096];
/// let heap = LocalHeap::<Small>::new();
/// // SAFETY: the region outlives the heap, and only the heap uses it.
/// unsafe {
///     heap.add_region(region.as_mut_ptr(), region.len())?;
///     let block = heap.alloc(Layout::new::<u64>());
///     assert!(!block.is_null());
///     heap.dealloc(block, Layout::new::<u64>());
/// }
/// # Ok::<(), hakmem_core::heap::RegionError>(())
/// ```
/// ```compile_fail
/// static HEAP: hakmem_core::LocalHeap<hakmem_core::Small> = hakmem_core::LocalHeap::new();
/// ```
pub type LocalHeap<G> = SharedHeap<G, NoLock>;

/// A heap of geometry `G` behind the lock `L`: the `no_std` global allocator.
///
/// `C` finds the caller's cache, and may give each CPU its own; `S` supplies memory on demand.
/// Dropping a heap gives nothing back to its source: [`trim`](Self::trim) it first.
///
/// ```
/// use core::alloc::{GlobalAlloc, Layout};
/// use hakmem_core::{Large, SharedHeap, heap::Spin};
///
/// static HEAP: SharedHeap<Large, Spin> = SharedHeap::new();
/// let region = Vec::leak(vec![0u8; 4 << 20]);
/// // SAFETY: the region is leaked, so it is the heap's for good.
/// unsafe { HEAP.add_region(region.as_mut_ptr(), region.len()) }?;
/// let worker = std::thread::spawn(|| !unsafe { HEAP.alloc(Layout::new::<u64>()) }.is_null());
/// assert!(worker.join().unwrap());
/// # Ok::<(), hakmem_core::heap::RegionError>(())
/// ```
#[repr(transparent)]
pub struct SharedHeap<G: Geometry, L: Lock, C = OneCache<G, L>, S = NoSource>(
    pub(super) CachedHeap<G, L, C, S>,
);

impl<G: Geometry, L: Lock, C: Caches<G> + Init> SharedHeap<G, L, C> {
    constructor! {
        /// A heap with no memory yet.
        ///
        /// ```
        /// assert_eq!(hakmem_core::LocalHeap::<hakmem_core::Small>::new().counters().capacity, 0);
        /// ```
        pub fn new() -> Self {
            Self::with_config(Config::DEFAULT)
        }
    }

    constructor! {
        /// A heap with no memory yet, and these gates.
        ///
        /// ```
        /// use hakmem_core::{LocalHeap, Small, heap::Config};
        /// let uncached = Config { fast_lane: false, ..Config::DEFAULT };
        /// assert_eq!(LocalHeap::<Small>::with_config(uncached).config(), uncached);
        /// ```
        pub fn with_config(config: Config) -> Self {
            Self::from_parts(config, init!(C), NoSource)
        }
    }
}

impl<G: Geometry, L: Lock, C: Caches<G> + Init, S: Source> SharedHeap<G, L, C, S> {
    constructor! {
        /// A heap that gets its memory on demand. [`Source`] has an example.
        pub fn with_source(source: S) -> Self {
            Self::from_parts(Config::DEFAULT, init!(C), source)
        }
    }
}

impl<G: Geometry, L: Lock, C: Caches<G> + Init> Default for SharedHeap<G, L, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    constructor! {
        /// A heap with [`Caches`] of your own making, which have an example.
        pub fn from_parts(config: Config, caches: C, source: S) -> Self {
            Self(CachedHeap::new(config, caches, source))
        }
    }

    /// Gives the heap `len` bytes at `start`, of any alignment. Regions may be added at any time.
    ///
    /// # Safety
    /// The bytes are valid for reads and writes, and nothing else uses them for as long as the
    /// heap or any of its blocks is used.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let before = HEAP.counters().capacity;
    /// let bank = Vec::leak(vec![0u8; 256 << 10]);
    /// // SAFETY: the bytes are leaked, so they are the heap's for good.
    /// unsafe { HEAP.add_region(bank.as_mut_ptr(), bank.len()) }.unwrap();
    /// assert!(HEAP.counters().capacity > before);
    /// ```
    pub unsafe fn add_region(&self, start: *mut u8, len: usize) -> Result<(), RegionError> {
        // SAFETY: the caller's contract is the backend's.
        unsafe { self.0.backend.add_region(start, len) }
    }

    /// The source that the heap was made with.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert_eq!(HEAP.source().now_ms(), None);
    /// ```
    pub fn source(&self) -> &S {
        &self.0.source
    }

    /// Reads the counters.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// unsafe { HEAP.alloc(WORD) };
    /// assert_eq!(HEAP.counters().bytes_in_use, 8);
    /// ```
    pub fn counters(&self) -> Counters {
        self.0.read_counters()
    }

    /// The largest size that the heap can serve now without its source, aligned to at most 8. If
    /// nothing else allocates first, asking for it succeeds.
    ///
    /// It drains the caller's cache and searches under the lock, so it is not for a hot path.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let largest = Layout::array::<u8>(HEAP.largest_allocatable()).unwrap();
    /// assert!(!unsafe { HEAP.alloc(largest) }.is_null());
    /// ```
    pub fn largest_allocatable(&self) -> usize {
        self.flush();
        self.0.backend.find_largest_allocatable()
    }

    /// Checks every segment, page and list, and the caller's cache. It is slow: for tests and
    /// post-mortems.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert_eq!(HEAP.check(), Ok(()));
    /// ```
    pub fn check(&self) -> Result<(), Corruption> {
        self.0.check()
    }

    /// Calls `visit` on each lock behind the caches. None is ever taken while another is held.
    /// `hakmem-std` holds them all across `fork`.
    #[doc(hidden)]
    pub fn for_each_lock(&self, visit: impl FnMut(&L)) {
        self.0.for_each_lock(visit);
    }
}

//! The hook through which a heap gets memory on demand and gives it back.

use core::alloc::Layout;
use core::ptr::NonNull;

/// Supplies a heap with memory and takes it back: an OS, or a kernel's frame allocator.
///
/// Every method but [`now_ms`](Self::now_ms) runs with no heap lock held and no cache borrowed,
/// so it may log or allocate. An allocation made inside it does not call the source again: it is
/// served from what the heap has, or refused. "Inside" is judged per cache, so the same goes for
/// other users of that cache while the call lasts, unless [`IS_REENTRANT`](Self::IS_REENTRANT) is set.
///
/// # Safety
/// Memory from `acquire`, `acquire_with` and `remap` must fit the request, and be the heap's alone until it is
/// released, even if the source is moved. [`ZEROED`](Self::ZEROED) and the results of `page_size`
/// and `discard` must be as documented. No method may unwind.
///
/// ```
/// use core::{alloc::{GlobalAlloc, Layout}, ptr::NonNull};
/// use hakmem_core::{Large, SharedHeap, heap::{OneCache, Source, Spin}};
///
/// struct Frames;
/// const FRAME: usize = 1 << 16;
///
/// // SAFETY: the system allocator's blocks are ours until we free them.
/// unsafe impl Source for Frames {
///     fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
///         let frames = Layout::from_size_align(layout.size(), FRAME).ok()?;
///         (layout.align() <= FRAME).then(|| NonNull::new(unsafe { std::alloc::alloc(frames) }))?
///     }
///     unsafe fn release(&self, start: NonNull<u8>, len: usize) {
///         unsafe { std::alloc::dealloc(start.as_ptr(), Layout::from_size_align(len, FRAME).unwrap()) }
///     }
/// }
///
/// static HEAP: SharedHeap<Large, Spin, OneCache<Large, Spin>, Frames> = SharedHeap::with_source(Frames);
///
/// let word = Layout::new::<u64>();
/// unsafe { HEAP.dealloc(HEAP.alloc(word), word) };
/// assert!(HEAP.trim());
/// assert_eq!(HEAP.counters().capacity, 0);
/// ```
pub unsafe trait Source {
    /// The most that the heap asks for ahead of need, a power of two. A block of more than half
    /// of this is acquired on its own, and released once it is freed.
    const STEP: usize = 2 << 20;

    /// Whether acquired memory reads as zeros.
    const ZEROED: bool = false;

    /// Whether the heap should use [`remap`](Self::remap).
    const REMAPS: bool = false;

    /// Whether the heap may call the source while another call from the same cache is in progress.
    /// A call that sleeps or is pre-empted then fails no other caller. Set it unless the source
    /// allocates from the heap and relies on the heap to stop the recursion.
    const IS_REENTRANT: bool = false;

    /// Supplies memory, or refuses.
    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>>;

    /// Replaces `acquire` in a call [that has flags](super::SharedHeap::with_flags). By default it
    /// refuses every zone but zero, and ignores the other flags.
    fn acquire_with(&self, layout: Layout, flags: Flags) -> Option<NonNull<u8>> {
        if flags.zone == 0 { self.acquire(layout) } else { None }
    }

    /// Takes back the whole of one acquisition.
    ///
    /// # Safety
    /// `start` and `len` are those of an acquisition that nothing uses any more.
    unsafe fn release(&self, start: NonNull<u8>, len: usize);

    /// Resizes an acquisition without copying it, perhaps to another 4 KiB-aligned address. On
    /// `None` it is as it was.
    ///
    /// # Safety
    /// `start` and `len` are those of an acquisition that only the caller uses.
    unsafe fn remap(&self, start: NonNull<u8>, len: usize, new_len: usize) -> Option<NonNull<u8>> {
        let _ = (start, len, new_len);
        None
    }

    /// The power of two to which ranges for [`discard`](Self::discard) are aligned, if the source
    /// can discard at all.
    fn page_size(&self) -> Option<usize> {
        None
    }

    /// Drops the contents of a range, which stays usable. `true` if it now reads as zeros.
    ///
    /// # Safety
    /// The range lies in one acquisition, and nothing uses it.
    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        let _ = (start, len);
        false
    }

    /// A hint that a range is likely to be used densely, and is worth huge pages.
    fn expect_use(&self, start: NonNull<u8>, len: usize) {
        let _ = (start, len);
    }

    /// Withdraws [`expect_use`](Self::expect_use) from a whole acquisition.
    fn expect_sparse_use(&self, start: NonNull<u8>, len: usize) {
        let _ = (start, len);
    }

    /// How many bytes of a range are resident. The range may have been released since it was
    /// acquired, so this must not access it. `len` is at most 2 MiB.
    fn count_resident_bytes(&self, start: NonNull<u8>, len: usize) -> usize {
        let _ = start;
        len
    }

    /// Whether memory acquired now would be resident before its first use, as under `mlockall`.
    /// The heap then grows in smaller steps.
    fn is_prefaulted(&self) -> bool {
        false
    }

    /// A cheap, wrapping clock in milliseconds, which must not allocate. With one, idle memory
    /// goes back by itself; without, on [`trim`](super::SharedHeap::trim).
    fn now_ms(&self) -> Option<u32> {
        None
    }
}

/// What a call allows and requires of the memory behind it.
/// [`with_flags`](super::SharedHeap::with_flags) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Flags {
    /// The source may block, for example to reclaim memory.
    pub may_sleep: bool,
    /// The call may use the [heap's reserve](super::SharedHeap::add_reserve), and the source's.
    pub may_use_reserve: bool,
    /// The block must lie in memory that the source supplied for this zone. Zero is the zone of
    /// regions, and of calls without flags.
    pub zone: u8,
    /// The preferred NUMA node.
    pub node: Option<u16>,
}

impl Flags {
    /// The flags of a call that has none.
    pub const NONE: Self = Self { may_sleep: false, may_use_reserve: false, zone: 0, node: None };
}

/// The source of a heap that lives on its regions alone. It is the default of
/// [`SharedHeap`](super::SharedHeap).
///
/// ```
/// use hakmem_core::heap::{NoSource, Source};
/// assert_eq!(NoSource.acquire(core::alloc::Layout::new::<u8>()), None);
/// ```
pub struct NoSource;

// SAFETY: it supplies nothing.
unsafe impl Source for NoSource {
    const STEP: usize = 0;
    const IS_REENTRANT: bool = true;

    fn acquire(&self, _: Layout) -> Option<NonNull<u8>> {
        None
    }

    unsafe fn release(&self, _: NonNull<u8>, _: usize) {}
}

/// Whether `S` can supply anything. Code behind this test costs other heaps no flash.
pub const fn can_supply<S: Source>() -> bool {
    S::STEP != 0
}

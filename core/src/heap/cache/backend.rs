//! What a cache asks of a geometry: the dimensions of its bins, and batches of blocks.

use core::ops::IndexMut;

use super::bin::{Bin, MissHistory};
use super::class::AnyClass;
use super::free_list::FreeList;
use crate::heap::config::Config;
use crate::heap::lock::Lock;
use crate::heap::memory::Memory;
use crate::heap::source::Source;
use crate::heap::sync::Init;

/// A geometry's size classes, and the bins that cache them.
///
/// # Safety
/// The bins of `EMPTY_BINS` are empty, and have no capacity. `Bins` is an array, with a bin for
/// each class in order.
pub(crate) unsafe trait CachePolicy: Sized + 'static {
    /// The configuration, if it is fixed at compile time. Code for other settings is then omitted.
    const FIXED: Option<Config> = None;
    /// Whether a bin is valid in either order and without capacity. If so, a heap with one cache
    /// drains it a block at a time, and releases the cache in between.
    const DRAINS_INCREMENTALLY: bool = false;
    const EMPTY_BINS: Self::Bins;
    /// All zero bytes, as a new cache must be.
    const EMPTY_EXTENSION: Self::Extension;

    type Class: AnyClass;
    type Bin: FreeList;
    type Bins: IndexMut<Self::Class, Output = Self::Bin>;
    /// The geometry's own fields in each cache.
    type Extension;
    type Backend<L: Lock>: Backend<Self> + Memory<L>;

    /// The distance in bytes between the blocks of `class`.
    fn class_size(class: Self::Class) -> usize;

    /// The bit of [`Config::class_mask`] that enables `class`, if it has one.
    fn mask_bit(class: Self::Class) -> Option<u32>;
}

/// The capacities and batch sizes of a geometry whose bins are slot arrays.
///
/// # Safety
/// `grow_capacity` and `refill_count` return values in their documented ranges.
pub(crate) unsafe trait BatchPolicy: CachePolicy<Bin = Bin> {
    /// The limit on [`State::committed_bytes`](super::state::State::committed_bytes).
    const MAX_CACHE_BYTES: usize;

    /// The next capacity of a bin: at least `capacity`, and at most its slot count.
    fn grow_capacity(class: Self::Class, capacity: usize) -> usize;

    /// How many blocks an empty bin requests, in `1..=capacity`. `capacity` is not zero.
    fn refill_count(class: Self::Class, capacity: usize, misses: MissHistory) -> usize;

    /// The most blocks that a full bin of `len` flushes.
    fn flush_count(len: usize, misses: MissHistory) -> usize;
}

/// The memory behind the caches. It has its own locks, and holds none while it calls a source.
pub(crate) trait Backend<G: CachePolicy>: Init {
    /// # Safety
    /// Each of `blocks` is an allocated block of `class`, which is not used again.
    unsafe fn flush(&self, class: G::Class, blocks: &[*mut u8]);

    /// Whether `block` may be a block of `class` that a caller or a cache holds.
    fn is_allocated(&self, class: G::Class, block: *mut u8) -> bool;

    /// Returns to `source` the memory that has been free since the previous purge, or `all` free
    /// memory. The result is whether there was any.
    fn purge(&self, source: &impl Source, all: bool) -> bool;

    /// The bytes by which `blocks` are longer than `class`.
    ///
    /// # Safety
    /// The blocks are in the caller's bin of `class`.
    #[inline(always)]
    unsafe fn count_extra_bytes(
        &self,
        _: G::Class,
        _blocks: impl Iterator<Item = *mut u8>,
    ) -> usize {
        0
    }

    /// Whether the amounts of used and free memory have changed since this last returned `true`.
    #[inline(always)]
    fn take_new_load(&self) -> bool {
        false
    }

    /// Returns to `source` the free memory beyond what the memory in use justifies. The result is
    /// whether the heap has grown or shrunk enough to search for idle caches. `has_reclaimed` is
    /// set for the call after such a search.
    fn enforce_bound(&self, _source: &impl Source, _has_reclaimed: bool) -> bool {
        false
    }

    /// Called as a cache attaches. The registry's lock serialises this and the next two methods.
    fn attach_cache(&self, _extension: &mut G::Extension, _config: Config) {}

    fn detach_cache(&self, _extension: &mut G::Extension) {}

    /// Undoes every `attach_cache`.
    fn forget_caches(&self) {}

    /// # Safety
    /// No bin of the cache has capacity.
    #[inline(always)]
    unsafe fn release_slots(&self, _extension: &mut G::Extension) {}

    /// The bytes that [`BatchBackend::provide_slots`] has allocated for a cache.
    fn slot_bytes(_extension: &G::Extension) -> usize {
        0
    }
}

/// The backend of a geometry whose bins are slot arrays.
///
/// # Safety
/// The methods do as they document.
pub(crate) unsafe trait BatchBackend<G: CachePolicy>: Backend<G> {
    /// Fills `slots` from the back with blocks of `class`, and returns their count.
    fn refill(&self, extension: &G::Extension, class: G::Class, slots: &mut [*mut u8]) -> usize;

    /// The sentinel slot for the bin of `class`, which has no capacity. The slots stay valid until
    /// [`release_slots`](Backend::release_slots). `None` means that there is no memory for them.
    fn provide_slots(&self, extension: &mut G::Extension, class: G::Class) -> Option<*mut *mut u8>;
}

//! Large blocks in caches.
//!
//! A heap with a source can afford to round a large block up to a span class, so that it fits the
//! next request of a similar size. Only frees fill the bin of such a class. A block's actual length
//! gives its class, regardless of the request that produced it.
//!
//! These bins cannot all be full at once, so a cache is charged for the blocks that they hold and
//! not for their capacity.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::arenas::Request;
use super::batch_policy::MAX_CACHE_BYTES;
use super::geometry::Large;
use super::size_class::{Class, SPAN_ALIGN, SPANS, class_size, find_span_class, next_span_class};
use crate::heap::cache::free_list::FreeList;
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::lock::Lock;
use crate::heap::source::{Source, can_supply};
use crate::heap::stats::Event;

/// One in this many frees takes the slow path, so that a thread which only reuses large blocks
/// still synchronises the epoch and purges.
const SLOW_PATH_INTERVAL: u8 = 32;

/// A request may be served from the next three classes too, which wastes up to a third.
const SEARCHED_CLASS_COUNT: usize = 4;

impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> CachedHeap<Large<N>, L, C, S> {
    #[inline(always)]
    fn find_cacheable_class(layout: Layout) -> Option<Class> {
        find_span_class(layout.size()).filter(|_| layout.align() <= SPAN_ALIGN && can_supply::<S>())
    }

    /// A cached block for `request`, zeroed if it asks for that.
    #[inline(always)]
    pub(super) fn pop_large(&self, request: Request) -> Option<NonNull<u8>> {
        let class = Self::find_cacheable_class(request.layout)?;
        // SAFETY: the closure makes no call to the heap, and the class has room for the layout.
        unsafe {
            let block = self.with_fast_state(|state| {
                let class = Self::find_nonempty_bin(state, class);
                let block = state.pop_fast(C::IS_RECLAIMABLE, class)?;
                state.committed_bytes -= class_size(class);
                Some(block)
            })?;
            if request.zeroed {
                block.write_bytes(0, request.layout.size());
            }
            Some(block)
        }
    }

    /// As `pop_large`, if the bins' fast path is disabled only because hits are being counted.
    #[inline(always)]
    pub(super) fn pop_large_counted(
        state: &mut State<Large<N>>,
        layout: Layout,
    ) -> Option<NonNull<u8>> {
        let class = Self::find_cacheable_class(layout).filter(|_| state.config().count_hits)?;
        let class = Self::find_nonempty_bin(state, class);
        state.pop_counted(class).inspect(|_| state.committed_bytes -= class_size(class))
    }

    /// The first searched class from `class` whose bin has a block, or else the last.
    #[inline(always)]
    fn find_nonempty_bin(state: &State<Large<N>>, class: Class) -> Class {
        const LAST_STEP: usize = SEARCHED_CLASS_COUNT - 1;
        // The result is unpredictable, so every bin is read and no branch depends on one.
        let nonempty_mask = (0..LAST_STEP).fold(1 << LAST_STEP, |mask, step| {
            mask | u32::from(state.bin(next_span_class(class, step)).may_have_blocks()) << step
        });
        next_span_class(class, nonempty_mask.trailing_zeros() as usize)
    }

    /// A new block for `request` that a cache could keep, if the arena has room for one.
    #[inline(always)]
    pub(super) fn allocate_cacheable(
        &self,
        arena_index: usize,
        request: Request,
    ) -> Option<NonNull<u8>> {
        let size = class_size(Self::find_cacheable_class(request.layout)?);
        let layout = Layout::from_size_align(size, SPAN_ALIGN).ok()?;
        self.backend.allocate_large(arena_index, Request { layout, ..request })
    }

    /// The span class of the large block at `ptr`, if a cache can keep it.
    ///
    /// # Safety
    /// `ptr` is outside the heap, or in one of the caller's blocks.
    #[inline(always)]
    pub(super) unsafe fn find_cached_class(&self, ptr: *mut u8) -> Option<Class> {
        // SAFETY: the contract is the same.
        can_supply::<S>().then(|| unsafe { self.backend.find_span_class(ptr) })?
    }

    /// # Safety
    /// The caller gives up `block`, a large block with the length of `class`.
    #[inline(always)]
    pub(super) unsafe fn push_large(&self, class: Class, block: NonNull<u8>) {
        // SAFETY: the contract is the same. The closure makes no call to the heap.
        unsafe {
            let is_pushed = self.with_fast_state(|state| {
                let free_count = (state.extension.large_free_count + 1) % SLOW_PATH_INTERVAL;
                let is_pushed = free_count != 0
                    && Self::is_within_limit(state, class)
                    && state.push_fast(C::IS_RECLAIMABLE, class, block);
                if is_pushed {
                    state.extension.large_free_count = free_count;
                    state.committed_bytes += class_size(class);
                }
                is_pushed
            });
            if !is_pushed {
                self.push_large_slow(class, block);
            }
        }
    }

    /// Large blocks may fill only half of a cache, to leave room for the other classes.
    #[inline(always)]
    fn is_within_limit(state: &State<Large<N>>, class: Class) -> bool {
        state.committed_bytes + class_size(class) <= MAX_CACHE_BYTES / 2
    }

    /// # Safety
    /// The caller gives up `block`, a large block with the length of `class`.
    #[cold]
    #[inline(never)]
    unsafe fn push_large_slow(&self, class: Class, block: NonNull<u8>) {
        // SAFETY: `block` goes to either the bin or the backend, and the source is not called.
        unsafe {
            self.with_attached_state(|state, may_keep| {
                state.extension.large_free_count = 0;
                let is_pushed = may_keep
                    && state.is_enabled(class)
                    && self.evict_for(state, class)
                    && state.push_slow(class, block);
                if is_pushed {
                    state.committed_bytes += class_size(class);
                } else {
                    self.backend.flush_blocks(class, &[block.as_ptr()]);
                }
                let is_hit = is_pushed && state.config().count_hits;
                state.count_event(if is_hit { Event::FreeHit } else { Event::FreeClass });
            });
        }
        self.purge_if_due();
    }

    /// Flushes old large blocks until one of `class` fits. Returns whether it does.
    ///
    /// # Safety
    /// `state` is this heap's, and attached.
    unsafe fn evict_for(&self, state: &mut State<Large<N>>, class: Class) -> bool {
        let evict_oldest = |state: &mut State<Large<N>>, class| {
            // SAFETY: the backend is the cache's.
            unsafe { state.flush_bin(&self.backend, class, 1) };
            state.committed_bytes -= class_size(class);
        };
        match state.bin(class).capacity() {
            // SAFETY: the backend is the cache's.
            0 if !unsafe { state.grow_bin(&self.backend, class) } => return false,
            capacity @ 1.. if state.bin(class).len() == capacity => evict_oldest(state, class),
            _ => {}
        }
        while !Self::is_within_limit(state, class) {
            let cached_bytes = |&class: &Class| state.bin(class).len() * class_size(class);
            match SPANS.filter_map(Class::new).max_by_key(cached_bytes) {
                Some(fullest) if state.bin(fullest).len() != 0 => evict_oldest(state, fullest),
                _ => return false,
            }
        }
        true
    }
}

//! The pointer-only interface of [`Large`]: a class from the pagemap, checked by the block's
//! tag or header.

use core::alloc::Layout;
use core::hint::cold_path;
use core::ptr::{NonNull, null_mut};

use super::arenas::Request;
use super::free_tag;
use super::geometry::Large;
use super::header::{self, Status};
use super::size_class::{self, Class, MIN_ALIGN, class_size, is_header_class};
use super::slow_path::allocate_with_headroom;
use crate::heap::cache::backend::Backend;
use crate::heap::cache::free_list::FreeList;
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Malloc, is_aligned_for};
use crate::heap::cache::local::Caches;
use crate::heap::cache::reclaim::Victims;
use crate::heap::cache::state::State;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;
use crate::heap::stats::Event;

// SAFETY: as for `GlobalAlloc`. A usable size excludes the next block's header.
unsafe impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> Malloc
    for CachedHeap<Large<N>, L, C, S>
{
    #[inline(always)]
    fn malloc_fast(&self, layout: Layout) -> Option<NonNull<u8>> {
        (layout.align() <= MIN_ALIGN).then_some(())?;
        // SAFETY: the closure makes no call to the heap, and marks a block of a header class.
        unsafe {
            let block = self.with_fast_state(
                #[inline(always)]
                |state| {
                    if let Some(class) = state.extension.find_headerless_class(layout) {
                        return state.pop_fast(C::IS_RECLAIMABLE, class);
                    }
                    cold_path();
                    if let Some(class) = size_class::find_middle_class(layout) {
                        return state.pop_fast(C::IS_RECLAIMABLE, class);
                    }
                    // Header bins have blocks only while the classifier is `Header`.
                    let class = size_class::find_header_class(layout)?;
                    state
                        .pop_fast(C::IS_RECLAIMABLE, class)
                        .inspect(|&block| header::mark_live(block, class))
                },
            )?;
            free_tag::clear(block);
            Some(block)
        }
    }

    #[inline(never)]
    fn malloc_slow(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        // Size zero gets a block too.
        let Ok(layout) = Layout::from_size_align(layout.size().max(1), layout.align()) else {
            return null_mut();
        };
        if layout.align() > MIN_ALIGN
            && !zeroed
            && let Some(class) = size_class::find_class(layout)
            && let Some(block) = self.pop(class)
            // SAFETY: the block is from the bin for `layout`.
            && let Some(block) = unsafe { self.keep_if_aligned(class, block, layout) }
        {
            // SAFETY: the block is ours.
            unsafe { free_tag::clear(block) };
            return block.as_ptr();
        }
        self.backend.has_pointer_only_blocks.set();
        self.allocate_slow(Request { layout, zeroed, pointer_only: true })
    }

    #[inline(always)]
    unsafe fn free_fast(&self, ptr: *mut u8) -> bool {
        // SAFETY: the closure makes no call to the heap, and the pagemap gives the block's class.
        unsafe {
            self.with_fast_state(
                #[inline(always)]
                |state| {
                    if let Some(class) = state.extension.hint.tiny_class_at(ptr.addr()) {
                        return Self::tag_and_push(state, class, NonNull::new_unchecked(ptr));
                    }
                    cold_path();
                    let Some(class) = state.extension.hint.class_at(ptr.addr()) else {
                        return false;
                    };
                    let block = NonNull::new_unchecked(ptr);
                    if !is_header_class(class) {
                        return Self::tag_and_push(state, class, block);
                    }
                    if !matches!(header::read(block, class), Status::Live) {
                        return false;
                    }
                    header::mark_free(block, class);
                    let is_pushed = Self::tag_and_push(state, class, block);
                    if !is_pushed {
                        header::mark_live(block, class);
                    }
                    is_pushed
                },
            )
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn free_slow(&self, ptr: *mut u8) -> Result<(), PointerError> {
        let Some(block) = NonNull::new(ptr) else { return Ok(()) };
        // SAFETY: the caller gives up any block at `ptr`, whose class the pagemap gives. The
        // closure does not call the source.
        unsafe {
            if let Some(class) = self.find_cached_class(ptr) {
                self.check_tag(class, block)?;
                free_tag::set(block);
                self.push_large(class, block);
                return Ok(());
            }
            let found = self.backend.pagemap.find_class(ptr.addr());
            let tag_check = found.ok().flatten().map_or(Ok(()), |it| self.check_tag(it, block));
            let class = self.with_attached_state(|state, may_keep| {
                let Ok(Some(class)) = found else {
                    state.count_event(Event::FreeClass);
                    return found;
                };
                state.extension.hint = self.backend.pagemap.find_hint(ptr.addr());
                let status = is_header_class(class).then(|| header::read(block, class));
                if let Some(Status::Invalid(error)) = status {
                    state.count_event(Event::FreeHeader);
                    return Err(error);
                }
                tag_check?;
                // The block is marked before another thread can get it.
                free_tag::set(block);
                status.is_some().then(|| header::mark_free(block, class));
                let event = self.free_in_class(state, class, block, may_keep);
                let is_unread = matches!(status, Some(Status::Unread));
                state.count_event(if is_unread { Event::FreePageAligned } else { event });
                found
            })?;
            if class.is_none() {
                self.backend.free_large(&self.guard_source(), ptr)?;
            }
        }
        self.purge_if_due();
        Ok(())
    }

    #[inline]
    unsafe fn usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: the contract is the same.
        Ok(unsafe { self.inspect_block(ptr) }?.1)
    }

    #[inline(always)]
    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the closure makes no call to the heap. Both blocks are tiny, and the caller gives
        // up the old one.
        unsafe {
            let resized = self.with_fast_state(
                #[inline(always)]
                |state| {
                    let class = state.extension.hint.tiny_class_at(ptr.addr())?;
                    let (old, usable_size) = (NonNull::new_unchecked(ptr), class_size(class));
                    (new.align() <= MIN_ALIGN && !free_tag::is_set(old)).then_some(())?;
                    if is_close_fit(ptr, usable_size, new) {
                        return Some((ptr, true));
                    }
                    let block = state
                        .pop_fast(C::IS_RECLAIMABLE, state.extension.find_headerless_class(new)?)?;
                    // This overwrites the tag of `block`.
                    size_class::copy_tiny(ptr, block.as_ptr(), usable_size.min(new.size()));
                    Some((block.as_ptr(), Self::tag_and_push(state, class, old)))
                },
            );
            match resized {
                Some((block, true)) => Ok(block),
                Some((block, false)) => self.free_slow(ptr).map(|()| block),
                None => self.resize_slow(ptr, new),
            }
        }
    }
}

impl<const N: usize, L: Lock, C: Caches<Large<N>>, S: Source> CachedHeap<Large<N>, L, C, S> {
    /// Pushes `block`, unless it has a tag or the bin refuses it.
    ///
    /// # Safety
    /// By the pagemap, a block of `class` starts at `block`. The caller is freeing it.
    #[inline(always)]
    unsafe fn tag_and_push(state: &mut State<Large<N>>, class: Class, block: NonNull<u8>) -> bool {
        // SAFETY: the contract is the same. The tag is set while the block is still the caller's.
        unsafe {
            if free_tag::is_set(block) {
                cold_path();
                return false;
            }
            free_tag::set(block);
            let is_pushed = state.push_fast(C::IS_RECLAIMABLE, class, block);
            if !is_pushed {
                free_tag::clear(block);
            }
            is_pushed
        }
    }

    /// Fails if `block` has a tag, unless a search shows that its owner stored that value.
    ///
    /// # Safety
    /// By the pagemap, a block of `class` starts at `block`. The caller has no cache borrowed.
    #[inline(always)]
    unsafe fn check_tag(&self, class: Class, block: NonNull<u8>) -> Result<(), PointerError> {
        // SAFETY: the contract is the same.
        let is_free =
            unsafe { free_tag::is_set(block) } && !self.is_known_live(class, block.as_ptr());
        if is_free { Err(PointerError::DoubleFree) } else { Ok(()) }
    }

    /// Whether the block at `ptr` is in no cache and is not free in the backend.
    #[cold]
    #[inline(never)]
    fn is_known_live(&self, class: Class, ptr: *mut u8) -> bool {
        // SAFETY: the closure makes no call to the heap.
        let is_in_own_cache =
            unsafe { self.with_state(|it| it.bin(class).blocks().any(|it| it == ptr)) };
        !is_in_own_cache
            && (C::IS_SINGLE || self.reclaim_caches(Victims::All))
            && Backend::<Large<N>>::is_allocated(&self.backend, class, ptr)
    }

    /// The class and the usable size of a block.
    ///
    /// # Safety
    /// As for `usable_size`.
    #[inline(always)]
    unsafe fn inspect_block(&self, ptr: *mut u8) -> Result<(Option<Class>, usize), PointerError> {
        // SAFETY: the closure makes no call to the heap. Any block at `ptr` is the caller's, and
        // the pagemap gives its class.
        unsafe {
            let class =
                match self.with_fast_state(|state| state.extension.hint.class_at(ptr.addr())) {
                    None => self.backend.pagemap.find_class(ptr.addr())?,
                    hinted => hinted,
                };
            let size = match class {
                None => self.backend.find_large_len(ptr)?,
                Some(class) if !is_header_class(class) => class_size(class),
                Some(class) => match header::read(NonNull::new_unchecked(ptr), class) {
                    Status::Invalid(error) => return Err(error),
                    Status::Live | Status::Unread => class_size(class) - 1,
                },
            };
            let block = NonNull::new_unchecked(ptr);
            if let Some(class) = class.or_else(|| self.find_cached_class(ptr)) {
                self.check_tag(class, block)?;
            }
            Ok((class, size))
        }
    }

    /// # Safety
    /// As for `resize`.
    #[inline(never)]
    unsafe fn resize_slow(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the contract is the same.
        let (class, usable_size) = unsafe { self.inspect_block(ptr) }?;
        if class.is_some() && is_close_fit(ptr, usable_size, new) {
            return Ok(ptr);
        }
        if class.is_none() && is_aligned_for(ptr, new) && new.size() > size_class::MAX_SIZE {
            // SAFETY: the block is large, and the caller's.
            if let Some(block) = unsafe { self.resize_large(ptr, None, new) } {
                return Ok(block.as_ptr());
            }
        }
        let target = allocate_with_headroom(usable_size, new, |layout| self.malloc(layout));
        // SAFETY: the contract is the same, and `target` is from `malloc`.
        unsafe {
            // A refusal has drained the caches, so a span may have room to grow.
            if target.is_null() && is_aligned_for(ptr, new) && self.backend.resize_span(ptr, new) {
                return Ok(ptr);
            }
            self.move_block(ptr, usable_size, target, new)
        }
    }
}

/// Whether the block at `ptr` fits `new` and wastes at most half of its `usable_size`.
#[inline(always)]
fn is_close_fit(ptr: *mut u8, usable_size: usize, new: Layout) -> bool {
    new.size() <= usable_size && usable_size <= 2 * new.size().max(16) && is_aligned_for(ptr, new)
}

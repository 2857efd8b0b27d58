//! The pointer-only interface of [`Dense`]: sized blocks whose first granule holds their size.
//!
//! ```text
//! | a bin's link | Prefix | the caller's bytes |      the whole is a sized block, the outer block
//! ```
//!
//! A dedicated acquisition needs no prefix, because its span has its size.

use core::alloc::Layout;
use core::ptr::{NonNull, null_mut};

use super::geometry::{Dense, Extension};
use super::request::{Pool, Request};
use super::size_class::{GRANULE, find_class, find_tiny_class, round_up};
use super::span::Kind;
use super::span_set::SpanSet;
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Malloc, is_aligned_for};
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::{Flags, Source};

#[derive(Clone, Copy)]
#[repr(C)]
struct Prefix {
    /// [`compute_tag`] while the block is live, and its complement once it is freed.
    tag: u32,
    outer_size: u32,
}

/// Ties a prefix to its address, so that stray bytes seldom pass for one.
#[inline(always)]
fn compute_tag(ptr: *mut u8) -> u32 {
    ptr.addr() as u32 ^ 0x9E37_79B9
}

#[inline(always)]
fn get_prefix(ptr: *mut u8) -> *mut Prefix {
    ptr.cast::<Prefix>().wrapping_sub(1)
}

#[inline(always)]
fn compute_outer_size(layout: Layout) -> usize {
    round_up(layout.size().max(1) + GRANULE)
}

/// Writes a prefix, and returns the caller's address.
///
/// # Safety
/// `outer` is the caller's block of `outer_size` bytes, which exceeds a granule and fits 32 bits.
#[inline(always)]
unsafe fn write_prefix(outer: NonNull<u8>, outer_size: usize) -> NonNull<u8> {
    // SAFETY: the prefix lies in the block, and is aligned.
    unsafe {
        let ptr = outer.add(GRANULE);
        let tag = compute_tag(ptr.as_ptr());
        get_prefix(ptr.as_ptr()).write(Prefix { tag, outer_size: outer_size as u32 });
        ptr
    }
}

/// A block whose pointer has been validated.
struct OuterBlock {
    start: NonNull<u8>,
    size: usize,
    /// The distance from `start` to the caller's address: a granule, or zero without a prefix.
    offset: usize,
    pool: Pool,
    /// The bounds of the block's region, if they can be a cache's hint.
    hint: Option<(usize, usize)>,
}

/// # Safety
/// As for `usable_size`.
unsafe fn find_outer_block(set: &SpanSet, ptr: *mut u8) -> Result<OuterBlock, PointerError> {
    let span = set.find_span(ptr.addr()).ok_or(PointerError::NotOwned)?;
    let (offset, size) = match ptr.addr() - span.start {
        0 if span.kind == Kind::Dedicated => (0, span.len),
        distance if distance == 0 || !distance.is_multiple_of(GRANULE) => {
            return Err(PointerError::NotABlock);
        }
        distance => {
            // SAFETY: the prefix is aligned, and lies in the span.
            let Prefix { tag, outer_size } = unsafe { get_prefix(ptr).read() };
            let size = outer_size as usize;
            if tag == !compute_tag(ptr) {
                return Err(PointerError::DoubleFree);
            }
            let is_valid = tag == compute_tag(ptr)
                && (2 * GRANULE..=span.len - distance + GRANULE).contains(&size)
                && round_up(size) == size;
            is_valid.then_some((GRANULE, size)).ok_or(PointerError::NotABlock)?
        }
    };
    let start = NonNull::new(ptr.wrapping_sub(offset)).ok_or(PointerError::NotABlock)?;
    let is_hint = span.kind == Kind::Permanent && span.pool == Pool::GENERAL;
    let hint = is_hint.then_some((span.start + GRANULE, span.len - GRANULE));
    Ok(OuterBlock { start, size, offset, pool: span.pool, hint })
}

// SAFETY: a block is a dedicated acquisition, or the part of a sized block after its first granule.
unsafe impl<L: Lock, C: Caches<Dense>, S: Source> Malloc for CachedHeap<Dense, L, C, S> {
    #[inline(always)]
    fn malloc_fast(&self, layout: Layout) -> Option<NonNull<u8>> {
        let size = (layout.size().max(1) + GRANULE).next_multiple_of(GRANULE);
        let class = find_tiny_class(size).filter(|_| layout.align() <= GRANULE)?;
        // SAFETY: the blocks of `class` have `size` bytes.
        self.pop(class).map(|outer| unsafe { write_prefix(outer, size) })
    }

    #[inline(never)]
    fn malloc_slow(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        let ptr = self.malloc_with(layout, Flags::NONE);
        if zeroed && !ptr.is_null() {
            // SAFETY: the block has room for the layout.
            unsafe { ptr.write_bytes(0, layout.size()) };
        }
        ptr
    }

    #[inline(always)]
    unsafe fn free_fast(&self, ptr: *mut u8) -> bool {
        let prefix = get_prefix(ptr);
        // SAFETY: the hint shows that the prefix is in a region before it is read, and its tag
        // that it belongs to a live block. The closure makes no call to the heap.
        unsafe {
            self.with_state(
                #[inline(always)]
                move |state| {
                    let Extension { hint_start, hint_len, .. } = state.extension;
                    let is_freed = ptr.addr().wrapping_sub(hint_start) < hint_len
                        && ptr.addr().is_multiple_of(GRANULE)
                        && (*prefix).tag == compute_tag(ptr)
                        && find_class((*prefix).outer_size as usize).is_some_and(
                            #[inline(always)]
                            |class| state.push(class, NonNull::new_unchecked(ptr.sub(GRANULE))),
                        );
                    if is_freed {
                        (*prefix).tag = !compute_tag(ptr);
                    }
                    is_freed
                },
            )
        }
    }

    #[inline(never)]
    unsafe fn free_slow(&self, ptr: *mut u8) -> Result<(), PointerError> {
        if ptr.is_null() {
            return Ok(());
        }
        // SAFETY: the caller gives up the outer block. The closure makes no call to the heap.
        unsafe {
            let outer = self.backend.with_set(|set| find_outer_block(set, ptr))?;
            if let Some(hint) = outer.hint {
                self.with_state(|State { extension, .. }| {
                    (extension.hint_start, extension.hint_len) = hint;
                });
            }
            if outer.offset != 0 {
                (*get_prefix(ptr)).tag = !compute_tag(ptr);
                self.dealloc_with(outer.start, outer.size, outer.pool.to_flags());
            } else {
                // In a cache, nothing would show that the block is free.
                self.backend.deallocate(ptr, outer.size);
                self.release_idle_memory();
            }
        }
        Ok(())
    }

    unsafe fn usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: the contract is the same.
        let outer = self.backend.with_set(|set| unsafe { find_outer_block(set, ptr) })?;
        Ok(outer.size - outer.offset)
    }

    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the contract is the same, and the outer block is the caller's.
        unsafe {
            let outer = self.backend.with_set(|set| find_outer_block(set, ptr))?;
            let resize_in_place = || {
                if outer.offset == 0 {
                    return (outer.size / 2..=outer.size).contains(&new.size());
                }
                let (start, size) = (outer.start.addr().get(), compute_outer_size(new));
                let is_resized = size == outer.size
                    || u32::try_from(size).is_ok()
                        && self.backend.with_set(|set| set.resize(start, outer.size, size, false));
                is_resized.then(|| write_prefix(outer.start, size)).is_some()
            };
            if is_aligned_for(ptr, new) && resize_in_place() {
                return Ok(ptr);
            }
            let target = self.malloc_with(new, outer.pool.to_flags());
            // A refusal drains the caches, which may have held the next block.
            if target.is_null() && is_aligned_for(ptr, new) && resize_in_place() {
                return Ok(ptr);
            }
            self.move_block(ptr, outer.size - outer.offset, target, new)
        }
    }
}

impl<L: Lock, C: Caches<Dense>, S: Source> CachedHeap<Dense, L, C, S> {
    pub fn malloc_with(&self, layout: Layout, flags: Flags) -> *mut u8 {
        let outer_size = compute_outer_size(layout);
        // The caller's address is one alignment into the allocation, and the padding is freed.
        let padding = layout.align().saturating_sub(GRANULE);
        let Some(size) = outer_size.checked_add(padding) else { return null_mut() };
        let dedicated_size = layout.size().max(1);
        let request = Request { size, align: layout.align(), dedicated_size, flags };
        let block = match padding {
            0 => self.allocate_slow(request),
            _ => self.allocate_uncached(request),
        };
        let Some(block) = block else { return null_mut() };
        if block.is_dedicated {
            return block.start.as_ptr();
        }
        // SAFETY: the block has `size` bytes, and if it has padding, it is in a region.
        unsafe {
            if padding != 0 {
                self.backend.deallocate(block.start.as_ptr(), padding);
            }
            write_prefix(block.start.add(padding), outer_size).as_ptr()
        }
    }
}

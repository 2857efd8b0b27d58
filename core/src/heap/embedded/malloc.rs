//! The pointer-only interface of [`Small`]: sized blocks that start with their size.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::{NonNull, null_mut};

use super::backing::{Backing, GRANULE, MAX_REGION_SIZE, Request};
use super::geometry::{RegionHint, Small};
use super::region::round_to_granule;
use super::size_class::Class;
use crate::heap::cache::heap::CachedHeap;
use crate::heap::cache::interface::{Malloc, is_aligned_for};
use crate::heap::cache::local::Caches;
use crate::heap::cache::state::State;
use crate::heap::config::Gating;
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// The granule before the address that the caller gets.
///
/// ```text
/// | padding | Prefix | the caller's bytes |      the whole is a sized block, the outer block
/// ```
///
/// Only an over-aligned block has padding, and only on a backing that cannot split it off.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Prefix {
    /// [`compute_tag`] plus the padding's size. It is odd, so the link that a bin writes over it
    /// makes a second free fail.
    tag: u32,
    outer_size: u32,
}

/// Ties a prefix to its address, so that stray bytes seldom pass for one.
#[inline(always)]
fn compute_tag(prefix: *mut Prefix) -> u32 {
    !prefix.addr() as u32
}

#[inline(always)]
fn get_prefix(ptr: *mut u8) -> *mut Prefix {
    ptr.cast::<Prefix>().wrapping_sub(1)
}

/// The size of the outer block for `size` bytes, of which there is at least one.
#[inline(always)]
fn compute_outer_size(size: usize, padding: usize) -> Option<usize> {
    round_to_granule(size.max(1)).checked_add(padding + GRANULE).filter(|&it| it < MAX_REGION_SIZE)
}

/// # Safety
/// `size` is that of an outer block.
#[inline(always)]
unsafe fn get_outer_layout(size: usize) -> Layout {
    // SAFETY: the size is less than a region's.
    unsafe { Layout::from_size_align_unchecked(size, GRANULE) }
}

/// Writes a prefix, and returns the caller's address.
///
/// # Safety
/// `outer` is the caller's block of `outer_size` bytes, which exceeds `padding` and a prefix.
#[inline(always)]
unsafe fn write_prefix(outer: *mut u8, outer_size: usize, padding: usize) -> *mut u8 {
    // SAFETY: the prefix lies in the block, and is aligned.
    unsafe {
        let prefix = outer.add(padding).cast::<Prefix>();
        let tag = compute_tag(prefix).wrapping_add(padding as u32);
        prefix.write(Prefix { tag, outer_size: outer_size as u32 });
        prefix.add(1).cast()
    }
}

/// A block whose prefix has been validated.
struct OuterBlock {
    start: *mut u8,
    size: usize,
    padding: usize,
}

impl OuterBlock {
    fn usable_size(&self) -> usize {
        self.size - self.padding - GRANULE
    }
}

// SAFETY: a block is the part of a sized block that follows its prefix.
unsafe impl<B: Backing, F: Gating, L: Lock, C: Caches<Small<B, F>>, S: Source> Malloc
    for CachedHeap<Small<B, F>, L, C, S>
{
    #[inline(always)]
    fn malloc_fast(&self, layout: Layout) -> Option<NonNull<u8>> {
        let granule_count = layout.size().div_ceil(GRANULE);
        let class = Class::new(granule_count)
            .filter(|_| granule_count != 0 && layout.align() <= GRANULE)?;
        let outer = self.pop(class)?.as_ptr();
        // SAFETY: the class has `granule_count` granules besides the prefix.
        Some(unsafe {
            NonNull::new_unchecked(write_prefix(outer, (granule_count + 1) * GRANULE, 0))
        })
    }

    #[inline(never)]
    fn malloc_slow(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        let max_padding = (layout.align() - 1) & !(GRANULE - 1);
        let Some(mut size) = compute_outer_size(layout.size(), max_padding) else {
            return null_mut();
        };
        // SAFETY: `size` is not zero. The parts that are split off lie outside the outer block.
        unsafe {
            let mut outer = self.alloc(get_outer_layout(size));
            if outer.is_null() {
                return outer;
            }
            let mut padding = (outer.addr() + GRANULE).wrapping_neg() & max_padding;
            if B::SPLITS_BLOCKS && max_padding != 0 {
                size -= max_padding;
                for (offset, size) in [(0, padding), (padding + size, max_padding - padding)] {
                    if size != 0 {
                        self.backend
                            .deallocate(outer.addr() + offset, Request { size, align: GRANULE });
                    }
                }
                (outer, padding) = (outer.add(padding), 0);
            }
            let ptr = write_prefix(outer, size, padding);
            if zeroed {
                ptr.write_bytes(0, layout.size());
            }
            ptr
        }
    }

    #[inline(always)]
    unsafe fn free_fast(&self, ptr: *mut u8) -> bool {
        let prefix = get_prefix(ptr);
        // SAFETY: the hint shows that the prefix is in a region before it is read, and its tag
        // that it starts a live block. The closure makes no call to the heap.
        unsafe {
            self.with_state(
                #[inline(always)]
                move |state| {
                    let RegionHint { start, len } = state.extension;
                    prefix.addr().wrapping_sub(start) < len
                        && prefix.addr().is_multiple_of(GRANULE)
                        && (*prefix).tag == compute_tag(prefix)
                        && Class::new(((*prefix).outer_size as usize / GRANULE).wrapping_sub(1))
                            .is_some_and(
                                #[inline(always)]
                                |class| state.push(class, NonNull::new_unchecked(prefix.cast())),
                            )
                },
            )
        }
    }

    #[inline(never)]
    unsafe fn free_slow(&self, ptr: *mut u8) -> Result<(), PointerError> {
        if ptr.is_null() {
            return Ok(());
        }
        // SAFETY: the caller gives up the outer block. Clearing the tag makes a second free fail.
        unsafe {
            let outer = self.read_prefix(ptr)?;
            (*get_prefix(ptr)).tag = 0;
            self.dealloc(outer.start, get_outer_layout(outer.size));
        }
        Ok(())
    }

    unsafe fn usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        // SAFETY: the contract is the same.
        unsafe { self.read_prefix(ptr) }.map(|outer| outer.usable_size())
    }

    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        // SAFETY: the contract is the same, and the outer block is the caller's.
        unsafe {
            let outer = self.read_prefix(ptr)?;
            let old = Request { size: outer.size, align: GRANULE };
            let resize_in_place = || {
                let size = compute_outer_size(new.size(), outer.padding)?;
                (is_aligned_for(ptr, new)
                    && self.backend.resize(outer.start.addr(), old, size, false))
                .then(|| write_prefix(outer.start, size, outer.padding))
            };
            if let Some(ptr) = resize_in_place() {
                return Ok(ptr);
            }
            let target = self.malloc(new);
            // A refusal drains the cache, which may have held the next block.
            match target.is_null().then(resize_in_place).flatten() {
                Some(ptr) => Ok(ptr),
                None => self.move_block(ptr, outer.usable_size(), target, new),
            }
        }
    }
}

impl<B: Backing, F: Gating, L: Lock, C: Caches<Small<B, F>>, S: Source>
    CachedHeap<Small<B, F>, L, C, S>
{
    /// # Safety
    /// As for `usable_size`.
    unsafe fn read_prefix(&self, ptr: *mut u8) -> Result<OuterBlock, PointerError> {
        let (bounds, is_acquired) =
            self.backend.find_region(ptr.addr()).ok_or(PointerError::NotOwned)?;
        if !is_acquired {
            let hint = RegionHint { start: bounds.start, len: bounds.len() };
            // SAFETY: the closure makes no call to the heap.
            unsafe { self.with_state(|state: &mut State<_>| state.extension = hint) };
        }
        let prefix = get_prefix(ptr);
        if prefix.addr() < bounds.start || !prefix.is_aligned() {
            return Err(PointerError::NotABlock);
        }
        // SAFETY: the prefix is aligned, and lies in a region.
        let Prefix { tag, outer_size } = unsafe { prefix.read() };
        let (padding, size) = (tag.wrapping_sub(compute_tag(prefix)) as usize, outer_size as usize);
        let start = prefix.cast::<u8>().wrapping_sub(padding);
        let is_valid = (padding == 0
            || !B::SPLITS_BLOCKS && padding <= prefix.addr() - bounds.start)
            && (padding | size).is_multiple_of(GRANULE)
            && padding + GRANULE < size
            && size <= bounds.end - start.addr();
        is_valid.then_some(OuterBlock { start, size, padding }).ok_or(PointerError::NotABlock)
    }
}

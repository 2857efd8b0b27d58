//! Large blocks: those without a class. Each is a span of a segment, or else a huge block.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::arena::Arena;
use super::arenas::{Arenas, Request};
use super::huge;
use super::huge_pages::Contents;
use super::pagemap::Entry;
use super::segment::{Segment, Span, pointer};
use super::size_class::{self, Class, span_len};
use crate::heap::error::PointerError;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// Allocates a span for a cache of arena `index`.
    pub(super) fn allocate_large(&self, index: usize, request: Request) -> Option<NonNull<u8>> {
        let len = span_len(request.layout);
        let (address, zero_range) =
            self.allocate_resident_first(index, len, |arena, _, scope| {
                let span = arena.allocate_span(
                    len,
                    request.layout.align(),
                    scope,
                    Contents::LargeBlock,
                )?;
                arena.usage.record_alloc(len);
                let start = span.bytes().start;
                let zero_range = request
                    .zeroed
                    .then(|| span.segment().page_states().find_zero_range(span.bytes()));
                Some((span.address(), zero_range.map(|it| it.start - start..it.end - start)))
            })?;
        // SAFETY: the span is in a segment, and is the caller's now.
        unsafe {
            if let Some(zero_range) = zero_range {
                for dirty in [0..zero_range.start, zero_range.end..len] {
                    pointer(address + dirty.start).write_bytes(0, dirty.len());
                }
            }
            Some(pointer(address))
        }
    }

    /// # Safety
    /// If a large block starts at `ptr`, the caller gives it up.
    pub(super) unsafe fn free_large(
        &self,
        source: &impl Source,
        ptr: *mut u8,
    ) -> Result<(), PointerError> {
        let entry = self.pagemap.get(ptr.addr());
        // SAFETY: the contract is the same, and the entry gives the block's kind.
        unsafe {
            let Some(len) = huge::len_at(entry, ptr) else {
                return self.free_span(entry, ptr.addr());
            };
            self.free_huge(source, ptr, len);
        }
        Ok(())
    }

    /// # Safety
    /// If a large block starts at `address`, the caller gives it up.
    #[inline(always)]
    pub(super) unsafe fn free_span(
        &self,
        entry: Entry,
        address: usize,
    ) -> Result<(), PointerError> {
        self.with_span(entry, address, Arena::free_block)
    }

    /// Resizes a large block to `new`, which is large too, if that is cheaper than allocating,
    /// copying and freeing. `old_size` is the requested size, if the caller knows it.
    ///
    /// # Safety
    /// `ptr` is the caller's large block.
    pub(super) unsafe fn resize_large(
        &self,
        source: &impl Source,
        ptr: *mut u8,
        old_size: Option<usize>,
        new: Layout,
    ) -> Option<NonNull<u8>> {
        let entry = self.pagemap.get(ptr.addr());
        // SAFETY: the block is the caller's.
        let old_len = unsafe { read_len(entry, ptr) }?;
        // A block keeps its headroom unless it shrinks. Without `old_size`, assume a quarter.
        if (old_size.unwrap_or(old_len - old_len / 4)..=old_len).contains(&new.size()) {
            return NonNull::new(ptr);
        }
        if !entry.is_spans() {
            // SAFETY: the huge block is the caller's.
            return unsafe { self.resize_huge(source, ptr, old_len, new) };
        }
        let len = span_len(new);
        // SAFETY: the caller's block keeps its segment alive.
        let is_acquired = unsafe { Segment::at(entry.segment(ptr.addr())) }.acquired;
        if !(old_len < len && is_acquired && huge::should_become_huge(source, len)) {
            // SAFETY: the contract is the same.
            return NonNull::new(ptr).filter(|_| unsafe { self.resize_span(ptr, new) });
        }
        let block = self.allocate_huge(source, Request::sized(new))?;
        // SAFETY: the new block is the longer one, and the span is the caller's.
        unsafe {
            block.as_ptr().copy_from_nonoverlapping(ptr, old_len);
            let _ = self.free_span(entry, ptr.addr());
        }
        Some(block)
    }

    /// Resizes the block at `ptr` in place, if it is a span and its free extent allows.
    ///
    /// # Safety
    /// The block is the caller's, who needs no more than `new.size()` bytes of it.
    pub(super) unsafe fn resize_span(&self, ptr: *mut u8, new: Layout) -> bool {
        let resize = |arena: &mut Arena, span: &'static Span| {
            let old_len = span.bytes().len();
            let is_resized = arena.free_extents.resize(span, span_len(new));
            arena.usage.record_free(old_len);
            arena.usage.record_alloc(span.bytes().len());
            is_resized
        };
        self.with_span(self.pagemap.get(ptr.addr()), ptr.addr(), resize) == Ok(true)
    }

    /// The usable size of a large block.
    ///
    /// # Safety
    /// As for [`read_len`].
    #[inline]
    pub(super) unsafe fn find_large_len(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        let entry = self.pagemap.get(ptr.addr());
        // SAFETY: the contract is the same. Only a search under the lock can classify an error.
        unsafe { read_len(entry, ptr) }.map_or_else(|| self.find_span_len(entry, ptr.addr()), Ok)
    }

    pub(super) fn find_span_len(
        &self,
        entry: Entry,
        address: usize,
    ) -> Result<usize, PointerError> {
        self.with_span(entry, address, |_, span| span.bytes().len())
    }

    /// The span class of the large block at `ptr`, if one starts there and has the size of one.
    ///
    /// # Safety
    /// As for [`read_len`].
    #[inline(always)]
    pub(super) unsafe fn find_span_class(&self, ptr: *mut u8) -> Option<Class> {
        ptr.addr().is_multiple_of(size_class::SPAN_ALIGN).then_some(())?;
        // SAFETY: the contract is the same.
        let len = unsafe { read_len(self.pagemap.get(ptr.addr()), ptr) }?;
        size_class::find_span_class(len).filter(|&class| size_class::class_size(class) == len)
    }

    /// Runs `f` under the lock on the large block at `address`, whose entry was `entry`.
    #[inline(always)]
    fn with_span<R>(
        &self,
        entry: Entry,
        address: usize,
        f: impl FnOnce(&mut Arena, &'static Span) -> R,
    ) -> Result<R, PointerError> {
        if !entry.is_spans() {
            return Err(PointerError::NotOwned);
        }
        self.lock(entry.arena(), |arena| {
            let span = arena.find_large_block(&self.pagemap, entry.arena(), address)?;
            Ok(f(arena, span))
        })
    }
}

/// The length of the span or huge block at `ptr`, read without a lock.
///
/// # Safety
/// `entry` is that of `ptr`. If `ptr` is in a segment, it is in one of the caller's blocks.
#[inline(always)]
unsafe fn read_len(entry: Entry, ptr: *mut u8) -> Option<usize> {
    if !entry.is_spans() {
        return huge::len_at(entry, ptr);
    }
    // SAFETY: the caller's block keeps its segment alive.
    let segment = unsafe { Segment::at(entry.segment(ptr.addr())) };
    segment.block_at(ptr.addr() - segment.address()).map(|span| span.bytes().len())
}

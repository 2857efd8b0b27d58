//! The metadata at the start of a segment.
//!
//! ```text
//! | Segment | a Span for each page | Chunks | spare | span | free | span | span | free |
//! '------------------ span 0 ----------------------'
//! ```
//! A span is memory in use: a run of one class, or a large block. It is at least a page long, so
//! at most one starts in any page, and that page's descriptor is its own. Free memory has no
//! descriptor: it is the free extent after a span. So nothing is ever written into free memory.
//!
//! All of it belongs to one arena, and is touched only under that arena's lock, with one exception:
//! only the owner of a large block changes its start and length, and so may read them at any time.
//! The `'static` references end when the segment is released, which is after its last span has
//! gone.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::{NonNull, with_exposed_provenance_mut};
use core::slice;

use super::page_states::{Chunk, PageStates};
use super::size_class::{GRAIN, INLINE_BITS, PAGE};

/// # Safety
/// `address` is in a segment or a huge block. Their provenance is exposed.
#[inline(always)]
pub unsafe fn pointer(address: usize) -> NonNull<u8> {
    // SAFETY: neither contains address zero.
    unsafe { NonNull::new_unchecked(with_exposed_provenance_mut(address)) }
}

#[repr(C, align(64))]
pub struct Segment {
    pub next: Cell<Option<&'static Segment>>,
    pub pages: usize,
    /// It came from the source, and may go back.
    pub acquired: bool,
    /// Two when pages become idle, and one less after each timed purge.
    pub pending_purges: Cell<u8>,
    /// The source has been advised to use huge pages for some of it.
    pub has_huge_pages: Cell<bool>,
}

/// `len` is zero while no span starts in its page.
#[repr(C, align(64))]
pub struct Span {
    /// From the start of the segment. This and the next two are multiples of the grain.
    /// Once set, it lies in the page that this describes.
    start: Cell<u32>,
    pub len: Cell<u32>,
    /// The free bytes between this span and the next, or the segment's end. The low bit is
    /// [`Span::is_extent_resident`].
    free_len: Cell<u32>,
    /// The page where the span before starts.
    pub before: Cell<u16>,
    /// Of a run: how many bits its bitmap has set.
    pub free_blocks: Cell<u16>,
    /// Its links in the lists of free extents and of runs.
    pub links: [Links; 2],
    /// Of a run with few blocks: its bitmap.
    pub bitmap: [Cell<u64>; INLINE_BITS / 64],
}

pub struct Links {
    pub next: Cell<Option<&'static Span>>,
    pub previous: Cell<Option<&'static Span>>,
}

impl Segment {
    /// Where the spare bytes start, in a segment of `pages` pages.
    pub const fn spare_offset(pages: usize) -> usize {
        let states = (pages.div_ceil(64) * size_of::<Chunk>()).next_multiple_of(64);
        size_of::<Self>() + pages * size_of::<Span>() + states
    }

    /// The length of span 0.
    pub fn overhead(pages: usize, spare: usize) -> usize {
        (Self::spare_offset(pages) + spare).next_multiple_of(GRAIN).max(PAGE)
    }

    /// Makes a segment with only span 0, whose free extent is still to be set.
    ///
    /// # Safety
    /// The pages at `start` are aligned, the heap's, longer than the overhead, and zero if
    /// `zeroed`.
    pub unsafe fn new(
        start: NonNull<u8>,
        pages: usize,
        spare: usize,
        acquired: bool,
        zeroed: bool,
    ) -> &'static Self {
        let (next, pending_purges, has_huge_pages) = Default::default();
        let head = Self { next, pages, acquired, pending_purges, has_huge_pages };
        // SAFETY: the metadata fits, and zeros are valid descriptors and page states.
        let segment = unsafe {
            if !zeroed {
                start.write_bytes(0, Self::spare_offset(pages));
            }
            start.cast().write(head);
            Self::at(start.as_ptr().expose_provenance())
        };
        segment.span(0).len.set(Self::overhead(pages, spare) as u32);
        if !zeroed {
            segment.page_states().mark_dirty(0..segment.len());
        }
        segment
    }

    /// # Safety
    /// A segment starts at `address`, and the caller holds its arena's lock, or a large block in
    /// it.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> &'static Self {
        // SAFETY: the contract is the same.
        unsafe { pointer(address).cast().as_ref() }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.pages * PAGE
    }

    /// The descriptor of `page`, which is below `self.pages`.
    #[inline(always)]
    pub fn span(&self, page: usize) -> &'static Span {
        // SAFETY: a descriptor for each page follows the header.
        let spans: &[Span] = unsafe {
            slice::from_raw_parts(
                pointer(self.address() + size_of::<Self>()).cast().as_ptr(),
                self.pages,
            )
        };
        &spans[page]
    }

    /// Makes the descriptor for `len` bytes at offset `start`, in a page that has no span yet.
    #[inline(always)]
    pub fn create_span(&self, start: usize, len: usize) -> &'static Span {
        let span = self.span(start / PAGE);
        debug_assert!(span.len.get() == 0 && len >= PAGE && start + len <= self.len());
        span.start.set(start as u32);
        span.len.set(len as u32);
        span
    }

    /// The large block that starts at `offset`, in a page that is no run's.
    #[inline(always)]
    pub fn block_at(&self, offset: usize) -> Option<&'static Span> {
        let span = self.span(offset / PAGE);
        (span.len.get() != 0 && span.start.get() as usize == offset && offset != 0).then_some(span)
    }

    pub fn spans(&self) -> impl Iterator<Item = &'static Span> + use<> {
        core::iter::successors(Some(self.span(0)), |span| span.after())
    }

    pub fn is_empty(&self) -> bool {
        self.span(0).after().is_none()
    }

    #[inline(always)]
    pub fn page_states(&self) -> PageStates<'_> {
        let first = self.address() + size_of::<Self>() + self.pages * size_of::<Span>();
        // SAFETY: the chunks follow the descriptors.
        PageStates(unsafe {
            slice::from_raw_parts(pointer(first).cast().as_ptr(), self.pages.div_ceil(64))
        })
    }

    /// As [`PageStates::mark_idle`]. A region's pages cannot be purged, so they are never idle.
    #[inline]
    pub fn mark_idle(&self, bytes: Range<usize>) -> usize {
        self.pending_purges.set(2);
        if self.acquired { self.page_states().mark_idle(bytes) } else { 0 }
    }

    /// Ends a timed purge: what was recent is now old.
    pub fn age(&self) {
        if let Some(due) = self.pending_purges.get().checked_sub(1) {
            self.pending_purges.set(due);
            self.page_states().clear_recent();
        }
    }
}

impl Span {
    #[inline(always)]
    pub fn page(&self) -> usize {
        self.start.get() as usize / PAGE
    }

    #[inline(always)]
    pub fn segment(&self) -> &'static Segment {
        debug_assert!(self.len.get() != 0);
        let first = core::ptr::from_ref(self).addr() - self.page() * size_of::<Self>();
        // SAFETY: the descriptors follow the head, and whoever has one holds the lock.
        unsafe { Segment::at(first - size_of::<Segment>()) }
    }

    /// The bytes in use, from the start of the segment.
    #[inline(always)]
    pub fn bytes(&self) -> Range<usize> {
        self.start.get() as usize..(self.start.get() + self.len.get()) as usize
    }

    /// The free bytes after them.
    #[inline(always)]
    pub fn free_extent(&self) -> Range<usize> {
        self.bytes().end..self.bytes().end + (self.free_len.get() & !1) as usize
    }

    /// Whether the free extent started with resident memory when its length was last set.
    #[inline(always)]
    pub fn is_extent_resident(&self) -> bool {
        self.free_len.get() & 1 != 0
    }

    #[inline(always)]
    pub fn set_free_len(&self, len: usize) {
        let (segment, start) = (self.segment(), self.bytes().end);
        let page = start.div_ceil(PAGE);
        // Only whole pages are ever discarded.
        let is_resident = segment.acquired
            && ((page + 1) * PAGE > start + len || segment.page_states().is_idle(page));
        self.free_len.set(len as u32 | u32::from(is_resident));
    }

    #[inline(always)]
    pub fn last_page(&self) -> usize {
        (self.bytes().end - 1) / PAGE
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.segment().address() + self.start.get() as usize
    }

    #[inline(always)]
    pub fn after(&self) -> Option<&'static Span> {
        let (segment, next) = (self.segment(), self.free_extent().end);
        (next < segment.len()).then(|| segment.span(next / PAGE))
    }
}

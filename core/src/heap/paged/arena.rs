//! An arena: some segments, and the lists of their free extents and runs, under one lock.

use core::iter::successors;

use super::density::Density;
use super::free_extents::FreeExtents;
use super::list::RunList;
use super::pagemap::{Entry, Pagemap};
use super::retention::Load;
use super::segment::{Segment, Span};
use super::size_class::{self, PAGE};
use crate::heap::error::PointerError;
use crate::heap::stats::Usage;

#[repr(C)]
pub struct Arena {
    pub usage: Usage,
    pub first_segment: Option<&'static Segment>,
    /// The bytes of the spans that purges hold.
    pub discarding: usize,
    /// The load that the heap's `Retention` has for this arena.
    pub reported_load: Load,
    pub density: Density,
    pub free_extents: FreeExtents,
    pub runs: [RunList; size_class::COUNT],
}

// SAFETY: the cells that it refers to are in its own segments, and are reached only through it.
unsafe impl Send for Arena {}

impl Arena {
    pub const EMPTY: Self = Self {
        usage: Usage::ZERO,
        first_segment: None,
        discarding: 0,
        reported_load: Load { used_pages: 0, idle_pages: 0 },
        density: Density::EMPTY,
        free_extents: FreeExtents::EMPTY,
        runs: [RunList::EMPTY; size_class::COUNT],
    };

    pub fn segments(&self) -> impl Iterator<Item = &'static Segment> + use<> {
        successors(self.first_segment, |segment| segment.next.get())
    }

    #[inline(always)]
    pub fn get_load(&self) -> Load {
        let used_pages = (self.free_extents.span_bytes - self.discarding) / PAGE;
        Load { used_pages, idle_pages: self.free_extents.idle_pages }
    }

    /// Adds an empty segment, which the pagemap has leaves for.
    pub fn add_segment(&mut self, pagemap: &Pagemap, index: usize, segment: &'static Segment) {
        for page in 0..segment.pages {
            // SAFETY: the page belongs to the segment that the entry describes.
            unsafe { pagemap.set(segment.address() + page * PAGE, Entry::spans(index, page)) };
        }
        let head = segment.span(0);
        self.free_extents.set_free_len(head, segment.len() - head.bytes().end);
        segment.next.set(self.first_segment.replace(segment));
        self.free_extents.idle_pages += segment.page_states().count_idle();
        self.usage.capacity += segment.len();
    }

    /// Removes and returns the first segment that is empty and `is_removable`.
    pub fn remove_segment(
        &mut self,
        pagemap: &Pagemap,
        is_removable: impl Fn(&Segment) -> bool,
    ) -> Option<&'static Segment> {
        let segment =
            self.segments().find(|segment| segment.is_empty() && is_removable(segment))?;
        let is_before =
            |other: &&Segment| other.next.get().is_some_and(|next| core::ptr::eq(next, segment));
        match self.segments().find(is_before) {
            Some(before) => before.next.set(segment.next.get()),
            None => self.first_segment = segment.next.get(),
        }
        self.free_extents.set_free_len(segment.span(0), 0);
        for page in 0..segment.pages {
            // SAFETY: the page is ours, and no allocated block remains in it.
            unsafe { pagemap.set(segment.address() + page * PAGE, Entry::FOREIGN) };
        }
        self.density.advice = None;
        self.free_extents.idle_pages -= segment.page_states().count_idle();
        self.usage.capacity -= segment.len();
        Some(segment)
    }

    #[inline]
    pub fn free_block(&mut self, span: &'static Span) {
        self.usage.record_free(span.bytes().len());
        self.free_extents.free(span);
    }

    /// The large block that starts at `address`, which may be anything.
    #[inline]
    pub fn find_large_block(
        &self,
        pagemap: &Pagemap,
        index: usize,
        address: usize,
    ) -> Result<&'static Span, PointerError> {
        // The entry is stable only under the lock.
        let entry = pagemap.get(address);
        if !entry.is_spans() || entry.arena() != index {
            return Err(PointerError::NotABlock);
        }
        // SAFETY: the entry shows a segment of this arena.
        let segment = unsafe { Segment::at(entry.segment(address)) };
        let offset = address - segment.address();
        if let Some(span) = segment.block_at(offset) {
            return Ok(span);
        }
        let is_free = segment.spans().any(|span| span.free_extent().contains(&offset));
        Err(if is_free { PointerError::DoubleFree } else { PointerError::NotABlock })
    }
}

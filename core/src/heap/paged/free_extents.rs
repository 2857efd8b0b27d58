//! Free memory: free extents in lists by size, cut into spans by good fit and merged as spans go.
//!
//! Extents that start with resident memory have lists of their own, which are searched first.

use core::ops::Range;

use super::list::ExtentList;
use super::segment::Span;
use super::size_class::PAGE;

/// Eight lists to each doubling, from a page to the longest segment.
const LISTS: usize = 128;

/// How many free extents of one list are tried before a list of larger ones is preferred.
const MAX_ATTEMPTS: usize = 4;

/// Which free extents an allocation may use.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Resident,
    All,
}

pub struct FreeExtents {
    /// The count of idle pages in the arena's segments.
    pub idle_pages: usize,
    /// The bytes in spans, except those of metadata.
    pub span_bytes: usize,
    /// Indexed by [`Span::is_extent_resident`].
    sets: [ListSet; 2],
}

struct ListSet {
    /// A bit for each list that has a free extent.
    occupied: u128,
    lists: [ExtentList; LISTS],
}

/// The list for a free extent. One that is shorter than any span has none.
#[inline(always)]
pub fn list_for(bytes: usize) -> Option<usize> {
    let doublings = (bytes / PAGE).checked_ilog2()? as usize;
    Some(doublings * 8 + (bytes >> (PAGE.ilog2() as usize - 3 + doublings) & 7))
}

impl ListSet {
    const EMPTY: Self = Self { occupied: 0, lists: [ExtentList::EMPTY; LISTS] };

    /// A span whose free extent has room, and where in the segment the room starts.
    #[inline]
    fn find(
        &self,
        len: usize,
        align: usize,
        max_attempts: usize,
    ) -> Option<(&'static Span, usize)> {
        let mut candidates = self.occupied & u128::MAX.checked_shl(list_for(len)? as u32)?;
        while candidates != 0 {
            for span in
                self.lists[candidates.trailing_zeros() as usize % LISTS].iter().take(max_attempts)
            {
                let extent = span.free_extent();
                let padding =
                    (span.segment().address() + extent.start).wrapping_neg() & (align - 1);
                if padding.saturating_add(len) <= extent.len() {
                    // In a region, whole pages gather at the top, away from the odd lengths that
                    // would leave fragments between them. Acquired memory is best used from below.
                    let at_top = align == PAGE && !span.segment().acquired;
                    let start = if at_top {
                        (extent.end - len) / PAGE * PAGE
                    } else {
                        extent.start + padding
                    };
                    return Some((span, start));
                }
            }
            candidates &= candidates - 1;
        }
        None
    }
}

impl FreeExtents {
    pub const EMPTY: Self = Self { idle_pages: 0, span_bytes: 0, sets: [ListSet::EMPTY; 2] };

    /// Each list, with its size index and whether it is marked as occupied.
    pub fn lists(&self) -> impl Iterator<Item = (usize, &ExtentList, bool)> {
        self.sets.iter().flat_map(|set| {
            let lists = set.lists.iter().enumerate();
            lists.map(|(index, list)| (index, list, set.occupied >> index & 1 != 0))
        })
    }

    /// Sets the length of the free extent after `span`, whose page states are up to date.
    #[inline]
    pub fn set_free_len(&mut self, span: &'static Span, len: usize) {
        let locate =
            || list_for(span.free_extent().len()).map(|it| (span.is_extent_resident(), it));
        let old = locate();
        span.set_free_len(len);
        let new = locate();
        if old == new {
            return;
        }
        if let Some((is_resident, index)) = old {
            let set = &mut self.sets[usize::from(is_resident)];
            let list = &mut set.lists[index % LISTS];
            list.remove(span);
            set.occupied &= !(u128::from(list.first().is_none()) << (index % LISTS));
        }
        if let Some((is_resident, index)) = new {
            let set = &mut self.sets[usize::from(is_resident)];
            set.lists[index % LISTS].push(span);
            set.occupied |= 1 << (index % LISTS);
        }
    }

    /// A new span of `len` bytes: a multiple of the grain, and at least a page.
    #[inline]
    pub fn allocate(&mut self, len: usize, align: usize, scope: Scope) -> Option<&'static Span> {
        let [other, resident] = &self.sets;
        let (before, start) = match scope {
            Scope::Resident => resident.find(len, align, MAX_ATTEMPTS),
            Scope::All => [MAX_ATTEMPTS, usize::MAX].into_iter().find_map(|max_attempts| {
                [resident, other].into_iter().find_map(|set| set.find(len, align, max_attempts))
            }),
        }?;
        Some(self.cut(before, start, len))
    }

    /// Makes a span of bytes that lie in the free extent after `before`.
    #[inline]
    pub fn cut(&mut self, before: &'static Span, start: usize, len: usize) -> &'static Span {
        let (extent, span) = (before.free_extent(), before.segment().create_span(start, len));
        debug_assert!(extent.start <= start && start + len <= extent.end);
        self.idle_pages -= span.segment().page_states().clear_idle(span.bytes());
        self.span_bytes += len;
        span.before.set(before.page() as u16);
        self.set_free_len(before, start - extent.start);
        self.set_free_len(span, extent.end - start - len);
        if let Some(after) = span.after() {
            after.before.set(span.page() as u16);
        }
        span
    }

    /// Frees a span that has been used.
    #[inline]
    pub fn free(&mut self, span: &'static Span) {
        let start = span.segment().span(span.before.get().into()).bytes().end;
        self.record_freed(span, span.bytes(), start..span.free_extent().end);
        self.merge(span);
    }

    /// Records that `bytes` in the segment of `span` were used, and now lie in the free `extent`.
    #[inline]
    fn record_freed(&mut self, span: &Span, bytes: Range<usize>, extent: Range<usize>) {
        span.segment().page_states().mark_dirty(bytes.clone());
        let start = (bytes.start / PAGE).max(extent.start.div_ceil(PAGE));
        let end = bytes.end.div_ceil(PAGE).min(extent.end / PAGE);
        self.idle_pages += span.segment().mark_idle(start * PAGE..end * PAGE);
    }

    /// Joins a span and its free extent to the free extent before it.
    #[inline]
    pub fn merge(&mut self, span: &'static Span) {
        let before = span.segment().span(span.before.get().into());
        if let Some(after) = span.after() {
            after.before.set(span.before.get());
        }
        let end = span.free_extent().end;
        self.set_free_len(span, 0);
        self.set_free_len(before, end - before.bytes().end);
        self.span_bytes -= span.len.replace(0) as usize;
    }

    /// Moves the end of a span, if its free extent allows.
    pub fn resize(&mut self, span: &'static Span, len: usize) -> bool {
        let (bytes, limit) = (span.bytes(), span.free_extent().end);
        let Some(free_len) = (limit - bytes.start).checked_sub(len) else { return false };
        let end = bytes.start + len;
        if end < bytes.end {
            self.record_freed(span, end..bytes.end, end..limit);
        } else {
            self.idle_pages -= span.segment().page_states().clear_idle(bytes.end..end);
        }
        self.span_bytes = self.span_bytes - bytes.len() + len;
        span.len.set(len as u32);
        self.set_free_len(span, free_len);
        true
    }
}

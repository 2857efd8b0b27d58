//! Returning idle memory to the source: empty segments whole, and idle pages by discarding.

use core::ops::Range;

use super::arena::Arena;
use super::arenas::Arenas;
use super::page_states::CHUNK;
use super::segment::{Segment, Span, pointer};
use super::size_class::PAGE;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// Which idle memory a purge returns.
#[derive(Clone, Copy)]
enum Selection {
    /// What has been idle since before the last timed purge.
    Expired,
    /// Any, up to about this many pages.
    Pages(usize),
}

impl Selection {
    const ALL: Self = Self::Pages(usize::MAX);

    fn get_max_pages(self) -> usize {
        if let Self::Pages(page_count) = self { page_count } else { usize::MAX }
    }

    fn deduct(&mut self, purged_count: usize) {
        if let Self::Pages(page_count) = self {
            *page_count = page_count.saturating_sub(purged_count);
        }
    }
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// As `Backend::purge`.
    pub(super) fn purge_idle(&self, source: &impl Source, all: bool) -> bool {
        let mut has_purged = self.purge_huge(source, all);
        for index in 0..N {
            let selection = if all { Selection::ALL } else { Selection::Expired };
            has_purged |= self.purge_arena(source, index, selection);
            self.inspect(index, |arena| arena.segments().for_each(Segment::age));
        }
        // The history covers two periods.
        (0..=u8::from(all)).for_each(|_| self.retention.start_period());
        has_purged
    }

    /// As `Backend::enforce_bound`.
    pub(super) fn purge_excess<S: Source>(&self, source: &S, has_reclaimed: bool) -> bool {
        let total = self.retention.sum_loads();
        let excess = self.retention.count_excess(total, S::STEP / PAGE);
        if excess != 0 {
            for index in 0..N {
                let idle_pages = self.retention.get_load(index).idle_pages;
                let share = (excess as u64 * idle_pages as u64).div_ceil(total.idle_pages as u64);
                self.purge_arena(source, index, Selection::Pages(share as usize));
            }
        }
        self.retention.take_scan(total, has_reclaimed || excess != 0)
    }

    fn purge_arena(&self, source: &impl Source, index: usize, mut selection: Selection) -> bool {
        if selection.get_max_pages() == 0 || self.inspect(index, |it| it.first_segment.is_none()) {
            return false;
        }
        self.has_purged.set();
        let (page_size, mut has_purged) = (source.page_size(), false);
        let is_selected = |selection, segment: &Segment| match selection {
            Selection::Expired => segment.pending_purges.get() < 2,
            Selection::Pages(0) => false,
            Selection::Pages(page_count) => {
                page_size.is_none() || segment.page_states().count_idle() <= page_count
            }
        };
        while let Some(segment) = self.lock(index, |arena| {
            arena.remove_segment(&self.pagemap, |it| it.acquired && is_selected(selection, it))
        }) {
            selection.deduct(segment.page_states().count_idle());
            let (start, len) = (segment.address(), segment.len());
            // SAFETY: the segment was one acquisition, and neither arena nor pagemap knows it now.
            unsafe { source.release(pointer(start), len) };
            has_purged = true;
        }
        has_purged | self.discard_idle(source, index, page_size, selection)
    }

    /// The source is called with no lock held, so each range is made a span while it is discarded.
    /// That span also serves as the purge's cursor, whatever happens around it.
    ///
    /// Pages that the source cannot discard stop being idle too, or every purge would retry them.
    fn discard_idle(
        &self,
        source: &impl Source,
        index: usize,
        page_size: Option<usize>,
        mut selection: Selection,
    ) -> bool {
        let unit = page_size.unwrap_or(PAGE).max(PAGE);
        let (mut held, mut is_zeroed, mut has_purged) = (None, false, false);
        loop {
            let claimed = self.lock(index, |arena| {
                let idle_pages = arena.free_extents.idle_pages;
                let claimed = arena.claim_idle(held, unit, selection);
                selection.deduct(idle_pages - arena.free_extents.idle_pages);
                held.inspect(|span| arena.release_claim(span, is_zeroed));
                claimed.map(|span| (span, span.segment().has_huge_pages.replace(false)))
            });
            let Some((span, has_huge_pages)) = claimed else { return has_purged };
            let (segment, len) = (span.segment(), span.bytes().len());
            // SAFETY: the span is in an acquired segment, and is nobody's block.
            unsafe {
                // The OS would otherwise refill the range to make a huge page of it.
                if has_huge_pages {
                    source.expect_sparse_use(pointer(segment.address()), segment.len());
                }
                is_zeroed = page_size.is_some() && source.discard(pointer(span.address()), len);
            }
            (held, has_purged) = (Some(span), has_purged | is_zeroed);
        }
    }
}

impl Arena {
    /// Makes a span of the first selected pages after the span `from`, in whole `unit`s.
    fn claim_idle(
        &mut self,
        from: Option<&'static Span>,
        unit: usize,
        selection: Selection,
    ) -> Option<&'static Span> {
        (selection.get_max_pages() != 0).then_some(())?;
        let mut span = from.or(self.first_segment.map(|segment| segment.span(0)))?;
        loop {
            let segment = span.segment();
            if segment.page_states().count_idle() != 0 {
                let mut spans = core::iter::successors(Some(span), |span| span.after());
                let find = |span| Some((span, find_idle_range(span, unit, selection)?));
                if let Some((before, bytes)) = spans.find_map(find) {
                    self.discarding += bytes.len();
                    return Some(self.free_extents.cut(before, bytes.start, bytes.len()));
                }
            }
            span = segment.next.get()?.span(0);
        }
    }

    fn release_claim(&mut self, span: &'static Span, is_zeroed: bool) {
        if is_zeroed {
            span.segment().page_states().mark_zero(span.bytes());
        }
        self.discarding -= span.bytes().len();
        self.free_extents.merge(span);
    }
}

/// The first range of selected units in the free extent after `span`.
fn find_idle_range(span: &Span, unit: usize, selection: Selection) -> Option<Range<usize>> {
    let (states, extent) = (span.segment().page_states(), span.free_extent());
    let first = extent.start + (span.segment().address() + extent.start).wrapping_neg() % unit;
    let is_selected = |start: &usize| {
        (start / PAGE..(start + unit) / PAGE).any(|page| match selection {
            Selection::Expired => states.is_expired(page),
            Selection::Pages(_) => states.is_idle(page),
        })
    };
    let mut units = (first..(extent.end + 1).saturating_sub(unit)).step_by(unit);
    let start = units.find(is_selected)?;
    let unit_count = 1 + units.take_while(is_selected).count();
    // Extents are used from the front, so a partial purge takes the back.
    let kept_count = unit_count.saturating_sub(selection.get_max_pages().div_ceil(unit / PAGE));
    let mut bytes = start + kept_count * unit..start + unit_count * unit;
    // The OS can use a huge page again only where one call has discarded a whole chunk.
    if matches!(selection, Selection::Pages(_))
        && unit <= CHUNK
        && span.segment().address().is_multiple_of(CHUNK)
    {
        let whole_chunks = extent.start.next_multiple_of(CHUNK)..extent.end / CHUNK * CHUNK;
        if whole_chunks.contains(&bytes.start) {
            bytes.start -= bytes.start % CHUNK;
        }
        if whole_chunks.contains(&(bytes.end - 1)) {
            bytes.end = bytes.end.next_multiple_of(CHUNK);
        }
    }
    Some(bytes)
}

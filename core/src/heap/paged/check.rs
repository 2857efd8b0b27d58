//! The consistency check of an arena.

use super::arena::Arena;
use super::free_extents::list_for;
use super::pagemap::{Entry, Pagemap};
use super::run;
use super::segment::{Segment, Span};
use super::size_class::{self, Class, GRAIN, PAGE};
use crate::heap::error::{Corruption, ensure};

/// What a walk over the segments finds, to be held against the lists and the counters.
#[derive(Default)]
struct Found {
    used: usize,
    listed_extents: usize,
    listed_runs: usize,
    idle_pages: usize,
}

impl Arena {
    pub fn check(&self, pagemap: &Pagemap, index: usize) -> Result<(), Corruption> {
        let (here, mut found) = (core::ptr::from_ref(self).addr(), Found::default());
        self.segments().try_for_each(|segment| found.segment(pagemap, index, segment))?;
        ensure(found.used == self.usage.used + self.discarding, "bytes in use add up", here)?;
        let capacity: usize = self.segments().map(Segment::len).sum();
        ensure(capacity == self.usage.capacity, "the capacity adds up", here)?;
        let idle_pages: usize = self.segments().map(|it| it.page_states().count_idle()).sum();
        ensure(idle_pages == self.free_extents.idle_pages, "the idle pages add up", here)?;
        ensure(idle_pages == found.idle_pages, "only free pages are idle", here)?;

        let mut extent_count = 0;
        for (size, list, occupied) in self.free_extents.lists() {
            ensure(list.is_well_linked(), "a list of free extents is well linked", here)?;
            ensure(
                occupied == list.first().is_some(),
                "just the lists with free extents are marked",
                here,
            )?;
            for span in list.iter() {
                let fits = span.len.get() != 0 && list_for(span.free_extent().len()) == Some(size);
                ensure(fits, "a free extent is in the list for its size", span.address())?;
                extent_count += 1;
            }
        }
        ensure(
            extent_count == found.listed_extents,
            "every free extent of a page or more is listed",
            here,
        )?;

        let mut runs = 0;
        for (class, list) in self.runs.iter().enumerate() {
            ensure(list.is_well_linked(), "a list of runs is well linked", here)?;
            for run in list.iter() {
                let fits = pagemap.get(run.address()).class() == Class::new(class)
                    && run.free_blocks.get() != 0;
                ensure(fits, "a listed run has a free block of the list's class", run.address())?;
                runs += 1;
            }
        }
        ensure(runs == found.listed_runs, "every run with a free block is listed", here)
    }
}

impl Found {
    fn segment(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        segment: &Segment,
    ) -> Result<(), Corruption> {
        let (mut before, mut start, mut spans, mut run_pages) = (0, 0, 0, 0);
        while start < segment.len() {
            let (span, at) = (segment.span(start / PAGE), segment.address() + start);
            let (len, extent) = (span.len.get() as usize, span.free_extent().len());
            ensure(span.bytes().start == start, "a span starts where a free extent ends", at)?;
            ensure(usize::from(span.before.get()) == before, "a span knows the one before", at)?;
            let fits =
                len >= PAGE && (len | extent) % GRAIN == 0 && len + extent <= segment.len() - start;
            ensure(fits, "a span is whole grains, at least a page, and in its segment", at)?;
            self.listed_extents += usize::from(list_for(extent).is_some());
            let free_pages = (start + len).div_ceil(PAGE)..(start + len + extent) / PAGE;
            self.idle_pages += free_pages.filter(|&it| segment.page_states().is_idle(it)).count();
            if let Some(class) = pagemap.get(at).class() {
                self.run(pagemap, index, class, span)?;
                run_pages += len / PAGE;
            } else if start != 0 {
                self.used += len;
            }
            (before, start, spans) = (start / PAGE, start + len + extent, spans + 1);
        }
        let (at, pages) = (segment.address(), 0..segment.pages);
        let described = pages.clone().filter(|&page| segment.span(page).len.get() != 0);
        ensure(described.count() == spans, "only spans have descriptors", at)?;
        let plain =
            pages.filter(|&page| pagemap.get(at + page * PAGE) == Entry::spans(index, page));
        ensure(plain.count() + run_pages == segment.pages, "the pagemap knows each page", at)
    }

    fn run(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        class: Class,
        run: &'static Span,
    ) -> Result<(), Corruption> {
        let (info, at) = (size_class::info(class), run.address());
        let whole = at % PAGE == 0 && run.bytes().len() == info.run_bytes();
        let mapped = (0..info.pages.into()).all(|page| {
            pagemap.get(at + page * PAGE) == Entry::run(index, run.page(), page, class)
        });
        ensure(whole && mapped, "a run is whole pages of its class", at)?;
        let mut free = 0;
        // SAFETY: the pagemap shows that `run` is a run of this class.
        for (word, bits) in unsafe { run::bitmap(run, at, info) }.iter().enumerate() {
            ensure(bits.get() & !run::all_blocks(info, word) == 0, "only blocks are free", at)?;
            free += bits.get().count_ones() as u16;
        }
        ensure(free == run.free_blocks.get(), "a run's count matches its bitmap", at)?;
        ensure(free < info.blocks(), "an empty run is freed", at)?;
        self.listed_runs += usize::from(free != 0);
        self.used += usize::from(info.blocks() - free) * info.size();
        Ok(())
    }
}

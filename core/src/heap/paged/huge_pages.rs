//! Huge pages, for arenas whose use of memory is shown to be dense.
//!
//! A huge page is resident as a whole, so it hides how much of it the program touches. An arena
//! therefore hands out small pages first, and asks the source how many became resident. A dense
//! sample earns credit, which large blocks spend on huge pages; the next sample is taken when the
//! credit runs out. If the program turns to sparse use, it wastes at most that credit.
//! Runs of small blocks are dense by their nature, and need no sample.
//!
//! The source is never called under a lock, so an arena only records the work. The slow path does
//! it: sampling before an allocation, and advising after it.

use core::mem::take;
use core::ops::Range;
use core::ptr::NonNull;

use super::arena::Arena;
use super::arenas::Arenas;
use super::density::{BYTES_PER_CREDIT, MIN_SAMPLE_BYTES};
use super::free_extents::Scope;
use super::page_states::CHUNK;
use super::segment::{Span, pointer};
use super::size_class::PAGE;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// A smaller arena gets no huge pages, as the unused part of one would be a large share of it.
const MIN_USED_BYTES: usize = 2 * CHUNK;

/// A refill uses its runs before the source can be called, so runs are advised this far ahead.
const RUN_LOOKAHEAD_BYTES: usize = CHUNK / 4;

/// The blocks of a dense span are so small that using them touches every OS page.
pub const MAX_DENSE_BLOCK_SIZE: usize = 4096;

/// What a span will hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    DenseRun,
    OtherRun,
    LargeBlock,
}

/// Whether most of the last chunk's length of `addresses` is resident.
pub fn is_dense(source: &impl Source, addresses: Range<usize>) -> bool {
    let len = addresses.len().min(CHUNK);
    // SAFETY: the range is or was in a segment or a huge block, and the source only queries it.
    source.count_resident_bytes(unsafe { pointer(addresses.end - len) }, len) >= len / 4 * 3
}

impl Arena {
    /// As [`FreeExtents::allocate`](super::free_extents::FreeExtents::allocate), and plans the
    /// page size for any fresh memory in the span.
    #[inline]
    pub fn allocate_span(
        &mut self,
        len: usize,
        align: usize,
        scope: Scope,
        contents: Contents,
    ) -> Option<&'static Span> {
        let idle_pages = self.free_extents.idle_pages;
        let span = self.free_extents.allocate(len, align, scope)?;
        let addresses = span.address()..span.address() + span.bytes().len();
        self.density.record_span(addresses, contents == Contents::DenseRun);
        if span.segment().acquired && !span.segment().page_states().is_dirty(span.last_page()) {
            self.plan_page_size(span, (idle_pages - self.free_extents.idle_pages) * PAGE, contents);
        }
        Some(span)
    }

    /// `span` ends in fresh memory, and `idle_bytes` of it were idle.
    #[inline(never)]
    fn plan_page_size(&mut self, span: &'static Span, idle_bytes: usize, contents: Contents) {
        let (segment, bytes) = (span.segment(), span.bytes());
        let fresh_len = segment.page_states().find_zero_range(bytes.clone()).len();
        self.density.dense_bytes = self.density.dense_bytes.min(self.usage.used);
        self.density.credit = self.density.credit.min(self.density.get_max_credit());

        let chunks = self.select_chunks(span, contents);
        let mut small_start = bytes.start + idle_bytes;
        if !chunks.is_empty() {
            small_start = small_start.max(chunks.end);
            // The first touch makes the rest of a chunk resident, where a purge has to find it.
            let free_start = chunks.start.max(bytes.end.next_multiple_of(PAGE));
            self.free_extents.idle_pages += segment.mark_idle(free_start..chunks.end);
            self.free_extents.set_free_len(span, span.free_extent().len());
            if contents == Contents::DenseRun {
                let address = segment.address();
                self.density.run_chunks = address + free_start..address + chunks.end;
            }
            self.density.advice = Some((segment, chunks));
        }

        let small_len = bytes.end.saturating_sub(small_start).min(fresh_len);
        // A sample of dense runs would look sparse, as the newest blocks are still in caches.
        if small_len != 0 && contents != Contents::DenseRun {
            let end = segment.address() + bytes.end;
            self.density.extend_sample(end - small_len..end);
        }
        self.density.dense_bytes += fresh_len;
        self.density.credit += match contents {
            Contents::DenseRun => (fresh_len / BYTES_PER_CREDIT) as isize,
            _ => -((fresh_len - small_len) as isize),
        };
    }

    /// The offsets of the fresh chunks, in `span` or just after it, that the credit allows.
    fn select_chunks(&self, span: &Span, contents: Contents) -> Range<usize> {
        let (segment, credit) = (span.segment(), self.density.credit);
        let has_credit = match contents {
            Contents::DenseRun => self.density.run_credit >= 0,
            _ => credit > 0,
        };
        if !has_credit || self.usage.used < MIN_USED_BYTES || segment.address() % CHUNK != 0 {
            return 0..0;
        }
        let (max_count, lookahead) = match contents {
            Contents::DenseRun => (1, RUN_LOOKAHEAD_BYTES),
            Contents::OtherRun => (credit as usize / CHUNK, RUN_LOOKAHEAD_BYTES),
            Contents::LargeBlock => (credit as usize / CHUNK, 0),
        };
        let end = (span.bytes().end + lookahead).min(span.free_extent().end / CHUNK * CHUNK);
        let is_fresh = |&offset: &usize| segment.page_states().is_chunk_fresh(offset);
        let mut offsets = (span.bytes().start.next_multiple_of(CHUNK)..end).step_by(CHUNK);
        offsets.find(is_fresh).map_or(0..0, |start| {
            start..start + max_count.min(1 + offsets.take_while(is_fresh).count()) * CHUNK
        })
    }
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// Evaluates the arena's sample, if it is complete.
    #[cold]
    pub(super) fn sample_density(&self, source: &impl Source, index: usize) {
        let sample = self.update_density(index, |density| {
            (density.sample.len() >= MIN_SAMPLE_BYTES).then(|| take(&mut density.sample))
        });
        if let Some(sample) = sample {
            let is_dense = is_dense(source, sample);
            self.update_density(index, |density| density.record_sample(is_dense));
        }
    }

    /// Gives the arena's advice to the source, if the caller's `block` keeps its segment mapped.
    #[cold]
    pub(super) fn advise_huge_pages(&self, source: &impl Source, index: usize, block: NonNull<u8>) {
        let addresses = self.update_density(index, |density| {
            let (segment, chunks) = density.advice.take()?;
            (block.addr().get().wrapping_sub(segment.address()) < segment.len()).then(|| {
                segment.has_huge_pages.set(true);
                segment.address() + chunks.start..segment.address() + chunks.end
            })
        });
        if let Some(addresses) = addresses {
            // SAFETY: the addresses are in a segment.
            source.expect_use(unsafe { pointer(addresses.start) }, addresses.len());
        }
    }
}

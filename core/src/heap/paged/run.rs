//! Runs: pages of one class, with a bit for each free block. Refill and flush are here.
//!
//! Both move up to 64 blocks for each word of bitmap that they touch, and neither touches a block.

use core::cell::Cell;
use core::ptr::with_exposed_provenance_mut;
use core::slice;

use super::arena::Arena;
use super::free_extents::Scope;
use super::free_tag::{self, RunTagging};
use super::huge_pages::{Contents, MAX_DENSE_BLOCK_SIZE};
use super::pagemap::{Entry, Pagemap};
use super::segment::{Segment, Span, pointer};
use super::size_class::{self, Class, INLINE_BITS, Info, PAGE};

/// How a refill opens runs.
#[derive(Clone, Copy)]
pub struct RunOptions {
    pub scope: Scope,
    pub tagging: RunTagging,
}

/// # Safety
/// `run` starts at `address`, and is a run of the class of `info`.
#[inline(always)]
pub unsafe fn bitmap(run: &'static Span, address: usize, info: &Info) -> &'static [Cell<u64>] {
    let word_count = usize::from(info.end).div_ceil(64);
    let is_inline = usize::from(info.end) <= INLINE_BITS;
    // SAFETY: a bitmap too large for the descriptor lies in blocks that are never allocated.
    unsafe {
        let first = if is_inline { run.bitmap.as_ptr() } else { pointer(address).cast().as_ptr() };
        slice::from_raw_parts(first, word_count)
    }
}

/// Whether the block at `address` is held by a caller or a cache.
///
/// # Safety
/// `entry` is that of `address`, and shows a run of `class` whose arena the caller has locked.
pub unsafe fn is_allocated(entry: Entry, class: Class, address: usize) -> bool {
    let info = size_class::info(class);
    let index = info.index(entry.run_offset(address));
    // SAFETY: the entry locates the run.
    let word = unsafe {
        let run = Segment::at(entry.segment(address)).span(entry.page());
        bitmap(run, run.address(), info).get(index / 64)
    };
    word.is_some_and(|word| (all_blocks(info, index / 64) & !word.get()) >> (index % 64) & 1 != 0)
}

/// The bits of word `word` that stand for blocks which a run hands out.
#[inline(always)]
pub fn all_blocks(info: &Info, word: usize) -> u64 {
    let below = |block: u16| match usize::from(block).saturating_sub(word * 64) {
        bits @ ..64 => (1 << bits) - 1,
        _ => !0u64,
    };
    below(info.end) & !below(info.first.into())
}

/// Moves the lowest blocks of a bitmap word to the back of `slots`, and returns the unfilled front.
#[inline(always)]
fn unpack<'a>(
    word: &Cell<u64>,
    base: usize,
    size: usize,
    slots: &'a mut [*mut u8],
) -> &'a mut [*mut u8] {
    let (mut bits, mut unfilled_count) = (word.get(), slots.len());
    let low = bits.trailing_zeros();
    // A fresh run, or one freed in order, has its blocks in one contiguous range.
    if bits != 0 && bits & bits.wrapping_add(1 << low) == 0 {
        let count = unfilled_count.min((bits.ilog2() + 1 - low) as usize);
        let (front, back) = slots.split_at_mut(unfilled_count - count);
        let mut block = base + (low as usize + count) * size;
        for slot in back {
            block -= size;
            *slot = with_exposed_provenance_mut(block);
        }
        word.set(bits & u64::MAX.checked_shl(low + count as u32).unwrap_or(0));
        return front;
    }
    while bits != 0 && unfilled_count != 0 {
        unfilled_count -= 1;
        slots[unfilled_count] =
            with_exposed_provenance_mut(base + bits.trailing_zeros() as usize * size);
        bits &= bits - 1;
    }
    word.set(bits);
    &mut slots[..unfilled_count]
}

/// The bits of the blocks at the front of `blocks` that lie within `range_len` of `base`, as the
/// first does, and how many they are.
#[inline(always)]
fn gather(blocks: &[*mut u8], base: usize, range_len: usize, info: &Info) -> (u64, usize) {
    let bit = |block: &*mut u8| {
        let distance = block.addr().wrapping_sub(base);
        (distance < range_len).then(|| 1u64 << (info.index(distance) % 64))
    };
    let (mut bits, mut count) = (0, 0);
    // Blocks that are freed in the order that they came in are taken eight at a time.
    for eight in blocks.as_chunks::<8>().0 {
        let Some((low, _)) = bit(&eight[0]).zip(bit(&eight[7])) else { break };
        let mismatches =
            eight.windows(2).map(|pair| pair[1].addr().wrapping_sub(pair[0].addr()) ^ info.size());
        if mismatches.fold(0, |all, mismatch| all | mismatch) != 0 {
            break;
        }
        (bits, count) = (bits | low.wrapping_mul(0xFF), count + 8);
    }
    for bit in blocks[count..].iter().map_while(bit) {
        (bits, count) = (bits | bit, count + 1);
    }
    (bits, count)
}

impl Arena {
    /// As `Backend::refill`, for the arena of index `index`.
    pub fn refill(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        class: Class,
        options: RunOptions,
        slots: &mut [*mut u8],
    ) -> usize {
        let (info, requested_count) = (size_class::info(class), slots.len());
        let mut unfilled = slots;
        while !unfilled.is_empty() {
            let partial = self.runs[class].first();
            let Some(run) = partial.or_else(|| self.open_run(pagemap, index, class, options))
            else {
                break;
            };
            let (address, unfilled_count) = (run.address(), unfilled.len());
            // SAFETY: `run` is a run of `class`.
            for (word, bits) in unsafe { bitmap(run, address, info) }.iter().enumerate() {
                if bits.get() != 0 {
                    unfilled =
                        unpack(bits, address + word * 64 * info.size(), info.size(), unfilled);
                    if unfilled.is_empty() {
                        break;
                    }
                }
            }
            run.free_blocks
                .set(run.free_blocks.get().wrapping_sub((unfilled_count - unfilled.len()) as u16));
            if run.free_blocks.get() == 0 || !unfilled.is_empty() {
                self.runs[class].remove(run);
                run.free_blocks.set(0);
            }
        }
        let filled_count = requested_count - unfilled.len();
        self.usage.record_alloc(filled_count * info.size());
        filled_count
    }

    fn open_run(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        class: Class,
        options: RunOptions,
    ) -> Option<&'static Span> {
        let info = size_class::info(class);
        let is_dense = info.size() <= MAX_DENSE_BLOCK_SIZE;
        let contents = if is_dense { Contents::DenseRun } else { Contents::OtherRun };
        let run = self.allocate_span(info.run_bytes(), PAGE, options.scope, contents)?;
        let address = run.address();
        // SAFETY: `run` is a run of `class`.
        for (word, bits) in unsafe { bitmap(run, address, info) }.iter().enumerate() {
            bits.set(all_blocks(info, word));
        }
        run.free_blocks.set(info.blocks());
        let is_dirty =
            || (run.page()..=run.last_page()).any(|it| run.segment().page_states().is_dirty(it));
        if options.tagging == RunTagging::Always
            || options.tagging == RunTagging::IfDirty && is_dirty()
        {
            for block_index in usize::from(info.first)..info.end.into() {
                // SAFETY: the block is in the run, and free.
                unsafe { free_tag::set(pointer(address + block_index * info.size())) };
            }
        }
        for page in 0..info.pages.into() {
            // SAFETY: the page belongs to the span that the entry describes.
            unsafe {
                pagemap.set(address + page * PAGE, Entry::run(index, run.page(), page, class))
            };
        }
        self.runs[class].push(run);
        Some(run)
    }

    /// Frees the blocks at the front of `blocks` that are in this arena's runs of `class`, and
    /// returns the rest.
    ///
    /// # Safety
    /// As for `Backend::flush`.
    pub unsafe fn flush<'a>(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        class: Class,
        blocks: &'a [*mut u8],
    ) -> &'a [*mut u8] {
        let (info, mut rest) = (size_class::info(class), blocks);
        while let Some(first) = rest.first() {
            let entry = pagemap.get(first.addr());
            if entry.arena() != index || entry.class() != Some(class) {
                break;
            }
            // SAFETY: the block is allocated, so its segment is alive; and it is this arena's.
            let run = unsafe { Segment::at(entry.segment(first.addr())) }.span(entry.page());
            let offset = entry.run_offset(first.addr());
            let (address, block) = (first.addr() - offset, info.index(offset));

            // Neighbours are often freed together: gather all that share the first one's word.
            let word_offset = block / 64 * 64 * info.size();
            let range_len = (64 * info.size()).min(info.run_bytes() - word_offset);
            let (bits, count) = gather(rest, address + word_offset, range_len, info);
            rest = rest.get(count.max(1)..).unwrap_or_default();

            // SAFETY: `run` is a run of `class`.
            if let Some(word) = unsafe { bitmap(run, address, info) }.get(block / 64) {
                word.set(word.get() | bits);
            }
            let old_free_count = run.free_blocks.replace(run.free_blocks.get() + count as u16);
            if run.free_blocks.get() == info.blocks() {
                self.close_run(pagemap, index, class, run, old_free_count != 0);
            } else if old_free_count == 0 {
                self.runs[class].push(run);
            }
        }
        self.usage.record_free((blocks.len() - rest.len()) * info.size());
        rest
    }

    /// Frees an empty run's pages for any use.
    fn close_run(
        &mut self,
        pagemap: &Pagemap,
        index: usize,
        class: Class,
        run: &'static Span,
        is_listed: bool,
    ) {
        if is_listed {
            self.runs[class].remove(run);
        }
        for page in 0..size_class::info(class).pages.into() {
            // SAFETY: the page belongs to the span that the entry describes.
            unsafe {
                pagemap.set(run.address() + page * PAGE, Entry::spans(index, run.page() + page))
            };
        }
        self.free_extents.free(run);
    }
}

//! Huge blocks: each is an acquisition of its own, known only by the entry of its first page.

use core::alloc::Layout;
use core::mem::{replace, take};
use core::ptr::NonNull;

use super::arenas::{Arenas, Request};
use super::growth::SpareLeaf;
use super::huge_cache::HugeCache;
use super::huge_pages::is_dense;
use super::pagemap::Entry;
use super::segment::pointer;
use super::size_class::PAGE;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// Lengths are multiples of this, so that one of up to 2 TiB fits in an entry.
const UNIT: usize = 1 << 20;

/// The length of the huge block at `ptr`, if `entry` shows one.
#[inline]
pub fn len_at(entry: Entry, ptr: *mut u8) -> Option<usize> {
    entry.huge_units(ptr.addr()).map(|units| units * UNIT)
}

/// Whether a block that grows to `len` should leave the segments, before moving it costs much and
/// leaves much behind. From then on it grows by remapping.
#[inline]
pub fn should_become_huge<S: Source>(_: &S, len: usize) -> bool {
    S::REMAPS && len > S::STEP / 4
}

/// Whether a block of `new_len` bytes on huge pages would waste little, if `len` are used.
fn is_small_growth(len: usize, new_len: usize) -> bool {
    new_len <= len + len / 4
}

fn len_for(layout: Layout) -> Option<usize> {
    Some(layout.size().div_ceil(UNIT))
        .filter(|&units| units <= Entry::MAX_UNITS)
        .map(|units| units * UNIT)
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    pub(super) fn allocate_huge<S: Source>(
        &self,
        source: &S,
        request: Request,
    ) -> Option<NonNull<u8>> {
        let len = len_for(request.layout)?;
        if let Some(block) = self.reuse_huge(source, request) {
            return Some(block);
        }
        let align = request.layout.align().max(PAGE);
        let block = source.acquire(Layout::from_size_align(len, align).ok()?)?;
        if !self.ensure_leaf(source, block.addr().get()) {
            // SAFETY: nothing has seen the memory.
            unsafe { source.release(block, len) };
            return None;
        }
        let dense_len = self.huge.with(|huge| take(&mut huge.dense_len));
        if is_small_growth(dense_len, len) && request.layout.size() > S::STEP / 4 {
            source.expect_use(block, len);
        }
        if request.zeroed && !S::ZEROED {
            // SAFETY: the block is at least that long.
            unsafe { block.write_bytes(0, request.layout.size()) };
        }
        // SAFETY: the block is an acquisition that the caller owns, and a leaf covers it.
        unsafe { self.record_huge(block, len) };
        Some(block)
    }

    /// Takes the cached block for `request`, resized if need be, or else releases it.
    fn reuse_huge(&self, source: &impl Source, request: Request) -> Option<NonNull<u8>> {
        let cached = self.huge.with(HugeCache::take_for_request)?;
        let (address, len) = (cached.start, cached.len());
        // SAFETY: the cache held a huge block.
        let block = unsafe { pointer(address) };
        // New memory is cleared only as it is used, if at all.
        if !request.zeroed && address.is_multiple_of(request.layout.align()) {
            // SAFETY: the block is ours, and had an entry before it was cached.
            unsafe {
                self.record_huge(block, len);
                // Trimming it would only make a later, larger request fault those pages in again.
                let size = request.layout.size();
                if size <= len && is_small_growth(size, len) {
                    return Some(block);
                }
                match self.resize_huge(source, block.as_ptr(), len, request.layout) {
                    None => self.erase_huge(block.as_ptr(), len),
                    resized => return resized,
                }
            }
        }
        // SAFETY: the block was one acquisition, and has no pagemap entry.
        unsafe { source.release(block, len) };
        None
    }

    /// # Safety
    /// The caller gives up the huge block of `len` bytes at `ptr`.
    pub(super) unsafe fn free_huge<S: Source>(&self, source: &S, ptr: *mut u8, len: usize) {
        // SAFETY: the block is an acquisition that the caller owns, and a leaf covers it.
        unsafe { self.erase_huge(ptr, len) };
        let is_cacheable = S::REMAPS && len <= S::STEP.max(UNIT);
        let block = ptr.addr()..ptr.addr() + len;
        if let Some(block) = self.huge.with(|huge| huge.offer(block, is_cacheable)) {
            // The last unit may be mostly padding.
            let is_dense = block.len() > UNIT && is_dense(source, block.start..block.end - UNIT);
            self.huge.with(|huge| huge.dense_len = if is_dense { block.len() } else { 0 });
            // SAFETY: the block was one acquisition, and has no pagemap entry.
            unsafe { source.release(pointer(block.start), block.len()) }
        }
    }

    /// Frees a huge block at the next purge.
    ///
    /// # Safety
    /// The caller gives up the huge block at `ptr`.
    pub(super) unsafe fn defer_free_huge(&self, ptr: *mut u8) {
        // SAFETY: the block is ours, and aligned.
        self.huge.with(|huge| unsafe {
            pointer(ptr.addr()).cast().write(replace(&mut huge.first_deferred, ptr.addr()));
        });
    }

    /// Releases the deferred blocks, and the cached one if it has expired or `all` is set. Returns
    /// whether there were any.
    pub(super) fn purge_huge(&self, source: &impl Source, all: bool) -> bool {
        let mut address = self.huge.with(|huge| take(&mut huge.first_deferred));
        let has_deferred = address != 0;
        while address != 0 {
            // SAFETY: the list holds huge blocks that their owners have given up.
            unsafe {
                let block = pointer(address);
                address = block.cast().read();
                let _ = self.free_large(source, block.as_ptr());
            }
        }
        let cached = self.huge.with(|huge| huge.expire(all));
        // SAFETY: the block was one acquisition, and has no pagemap entry.
        cached.map(|block| unsafe { source.release(pointer(block.start), block.len()) }).is_some()
            || has_deferred
    }

    /// # Safety
    /// The huge block of `len` bytes at `ptr` is the caller's.
    pub(super) unsafe fn resize_huge<S: Source>(
        &self,
        source: &S,
        ptr: *mut u8,
        len: usize,
        new: Layout,
    ) -> Option<NonNull<u8>> {
        let (block, new_len) = (NonNull::new(ptr)?, len_for(new)?);
        if new_len == len {
            return Some(block);
        }
        // A move keeps only the alignment of an OS page, and a small block belongs in a segment.
        if !S::REMAPS || new.align() > 4096 || new.size() < S::STEP / 8 {
            return None;
        }
        // A remap cannot be undone, so the fallible step comes first.
        let spare = SpareLeaf::acquire(source)?;
        if !is_small_growth(len, new_len) {
            source.expect_sparse_use(block, len);
        }
        // SAFETY: the block is an acquisition that the caller owns, and a leaf covers it.
        unsafe { self.erase_huge(ptr, len) };
        // SAFETY: the block was one acquisition, and only the caller uses it.
        let moved = unsafe { source.remap(block, len, new_len) };
        let (block, len) = moved.map_or((block, len), |moved| (moved, new_len));
        self.ensure_leaf_with(spare, block.addr().get());
        // SAFETY: the block is an acquisition that the caller owns, and a leaf covers it.
        unsafe { self.record_huge(block, len) };
        moved
    }

    /// # Safety
    /// `block` is an acquisition of `len` bytes that the caller owns, and a leaf covers it.
    unsafe fn record_huge(&self, block: NonNull<u8>, len: usize) {
        let address = block.as_ptr().expose_provenance();
        // SAFETY: the page belongs to the block that the entry describes.
        unsafe { self.pagemap.set(address, Entry::huge(address, len / UNIT)) };
        self.huge.with(|HugeCache { usage, .. }| {
            usage.count_lock();
            usage.record_alloc(len);
            usage.capacity += len;
        });
    }

    /// This precedes a release, after which the address may be another thread's.
    ///
    /// # Safety
    /// The huge block of `len` bytes at `ptr` is the caller's.
    unsafe fn erase_huge(&self, ptr: *mut u8, len: usize) {
        // SAFETY: the page is ours, and no allocated block remains in it.
        unsafe { self.pagemap.set(ptr.addr(), Entry::FOREIGN) };
        self.huge.with(|HugeCache { usage, .. }| {
            usage.count_lock();
            usage.record_free(len);
            usage.capacity -= len;
        });
    }
}

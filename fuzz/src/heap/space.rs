//! Memory between `PROT_NONE` pages. A sanitizer cannot see inside a heap; the MMU can see around it.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut};

use hakmem_core::heap::{Flags, Source};

pub const OS_PAGE: usize = 4096;
/// What memory holds that nobody has written. It looks like a live header.
pub const DIRT: u8 = 0xA3;

const SIZE: usize = 16 << 30;
/// Wider than a window of the page table, so that addresses in it repeat from run to run.
const ALIGN: usize = 128 << 20;

pub fn pointer(address: usize) -> *mut u8 {
    with_exposed_provenance_mut(address)
}

/// A stretch of address space that faults wherever it has not been opened. It is a heap's source.
pub struct Space<const ZEROED: bool> {
    base: usize,
    next: Cell<usize>,
    /// The most that the heap may hold.
    pub quota: Cell<usize>,
    /// The longest acquisition.
    pub max_len: Cell<usize>,
    /// The zone of the last acquisition at each address.
    zones: RefCell<BTreeMap<usize, u8>>,
    pub clock: Cell<u32>,
    /// Whether released addresses are handed out again.
    pub recycles: Cell<bool>,
    pub acquired: RefCell<Vec<Range<usize>>>,
    pub released: RefCell<Vec<Range<usize>>>,
}

impl<const ZEROED: bool> Space<ZEROED> {
    pub fn new() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, wherever the kernel likes.
        let base = unsafe { libc::mmap(null_mut(), SIZE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(base, libc::MAP_FAILED);
        let base = base.expose_provenance();
        let max_len = Cell::new(usize::MAX);
        let (quota, zones, clock, recycles, acquired, released) = Default::default();
        let next = Cell::new(base.next_multiple_of(ALIGN));
        Self { base, next, quota, max_len, zones, clock, recycles, acquired, released }
    }

    /// Fresh pages at `skew` past a multiple of `align`, with a fence at each end.
    pub fn carve(&self, len: usize, align: usize, skew: usize) -> Range<usize> {
        let start = (self.next.get() + OS_PAGE).next_multiple_of(align.max(OS_PAGE)) + skew;
        self.skip_to(start + len.next_multiple_of(OS_PAGE));
        self.open(start..self.next.get())
    }

    /// Goes on near the end of the next window, so that a segment may lie across two.
    pub fn leap(&self, short_by: usize) {
        self.skip_to((self.next.get() + short_by + 1).next_multiple_of(ALIGN / 2) - short_by);
    }

    fn skip_to(&self, address: usize) {
        assert!(address < self.base + SIZE, "the input uses too much address space");
        self.next.set(address);
    }

    pub fn open(&self, pages: Range<usize>) -> Range<usize> {
        self.protect(&pages, libc::PROT_READ | libc::PROT_WRITE);
        pages
    }

    /// Makes pages fault again, and read as zeros once they are opened.
    pub fn close(&self, pages: &Range<usize>) {
        self.protect(pages, libc::PROT_NONE);
        self.zero(pages);
    }

    fn protect(&self, pages: &Range<usize>, access: i32) {
        // SAFETY: the pages are in this mapping, to which no Rust reference points.
        assert_eq!(unsafe { libc::mprotect(pointer(pages.start).cast(), pages.len(), access) }, 0);
    }

    fn zero(&self, pages: &Range<usize>) {
        // SAFETY: as in `protect`.
        let status =
            unsafe { libc::madvise(pointer(pages.start).cast(), pages.len(), libc::MADV_DONTNEED) };
        assert_eq!(status, 0);
    }

    pub fn held(&self) -> usize {
        self.acquired.borrow().iter().map(Range::len).sum()
    }

    /// The zone of the acquisition that contains `address`, or zero.
    pub fn get_zone(&self, address: usize) -> u8 {
        let acquired = self.acquired.borrow();
        let acquisition = acquired.iter().find(|it| it.contains(&address));
        acquisition.map_or(0, |it| self.zones.borrow()[&it.start])
    }

    fn supply(&self, len: usize, align: usize) -> Option<NonNull<u8>> {
        if len > self.quota.get().saturating_sub(self.held()).min(self.max_len.get())
            || align > ALIGN
        {
            return None;
        }
        let mut released = self.released.borrow_mut();
        let fits = |old: &Range<usize>| old.len() == len && old.start.is_multiple_of(align);
        let start = match released.iter().position(fits).filter(|_| self.recycles.get()) {
            Some(old) => self.open(pages_of(&released.swap_remove(old))).start,
            None => self.carve(len, align, 0).start,
        };
        if !ZEROED {
            // SAFETY: the pages were just opened.
            unsafe { pointer(start).write_bytes(DIRT, len) };
        }
        self.acquired.borrow_mut().push(start..start + len);
        self.zones.borrow_mut().insert(start, 0);
        NonNull::new(pointer(start))
    }
}

pub fn pages_of(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / OS_PAGE * OS_PAGE..bytes.end.next_multiple_of(OS_PAGE)
}

// SAFETY: each acquisition has pages of its own, which are zero when they are opened.
unsafe impl<const ZEROED: bool> Source for &Space<ZEROED> {
    const STEP: usize = 256 << 10;
    const IS_REENTRANT: bool = true;
    const REMAPS: bool = true;
    const ZEROED: bool = ZEROED;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.supply(layout.size(), layout.align())
    }

    fn acquire_with(&self, layout: Layout, flags: Flags) -> Option<NonNull<u8>> {
        let start = self.acquire(layout)?;
        self.zones.borrow_mut().insert(start.addr().get(), flags.zone);
        Some(start)
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        let bytes = start.addr().get()..start.addr().get() + len;
        let mut acquired = self.acquired.borrow_mut();
        let index = acquired.iter().position(|held| *held == bytes);
        acquired.swap_remove(index.expect("a release is the whole of one acquisition"));
        self.close(&pages_of(&bytes));
        self.released.borrow_mut().push(bytes);
    }

    unsafe fn remap(&self, start: NonNull<u8>, len: usize, new_len: usize) -> Option<NonNull<u8>> {
        let moved = self.supply(new_len, OS_PAGE)?;
        // SAFETY: both are acquisitions, and only the caller uses the old one.
        unsafe {
            moved.copy_from_nonoverlapping(start, len.min(new_len));
            self.release(start, len);
        }
        Some(moved)
    }

    fn page_size(&self) -> Option<usize> {
        Some(OS_PAGE)
    }

    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        let pages = start.addr().get()..start.addr().get() + len;
        let holds = |held: &Range<usize>| held.start <= pages.start && pages.end <= held.end;
        assert!(self.acquired.borrow().iter().any(holds), "a discard lies in one acquisition");
        match ZEROED {
            true => self.zero(&pages),
            // SAFETY: nothing uses the range.
            false => unsafe { start.write_bytes(DIRT, len) },
        }
        ZEROED
    }

    fn now_ms(&self) -> Option<u32> {
        Some(self.clock.get())
    }
}

impl<const ZEROED: bool> Drop for Space<ZEROED> {
    fn drop(&mut self) {
        // SAFETY: the heap that borrowed the space has gone.
        unsafe { libc::munmap(pointer(self.base).cast(), SIZE) };
    }
}

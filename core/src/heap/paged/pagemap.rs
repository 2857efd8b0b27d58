//! The pagemap: what every page of the address space is to this heap.
//!
//! It is a list of leaves, each a flat table for a range of addresses. Leaves lie outside the
//! memory that can be released, and are never removed. So the pagemap is read without a lock, and a
//! cache's hint cannot become stale: the entries of a released segment are zero.

use core::ptr::{NonNull, null, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::size_class::{self, Class, PAGE};
use crate::heap::error::PointerError;
use crate::heap::sync::{AtomicPtr, AtomicU32, Init, define_init};

/// ```text
///           31         16 15   11 10     8 7         0
/// run      | first page  | arena | pages in | class + 1 |    pages count from the segment's start
/// spans    | page        | arena | 0        | SPANS     |    any other page of a segment
/// huge     | length in units     | 4 KiB in | HUGE      |    the page where a huge block starts
/// foreign  | 0                                          |
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry(u32);

impl Entry {
    pub const FOREIGN: Self = Self(0);
    pub const MAX_ARENAS: usize = 1 << 5;
    pub const MAX_PAGES: usize = 1 << 16;
    pub const MAX_UNITS: usize = (1 << 21) - 1;
    const SPANS: u8 = 0xFE;
    const HUGE: u8 = 0xFF;

    #[inline]
    pub fn spans(arena: usize, page: usize) -> Self {
        Self((page << 16 | arena << 11) as u32 | u32::from(Self::SPANS))
    }

    #[inline]
    pub fn run(arena: usize, first_page: usize, pages_in: usize, class: Class) -> Self {
        Self((first_page << 16 | arena << 11 | pages_in << 8 | (class.index() + 1)) as u32)
    }

    pub fn huge(address: usize, units: usize) -> Self {
        Self((units << 11 | (address % PAGE / 4096) << 8) as u32 | u32::from(Self::HUGE))
    }

    #[inline(always)]
    pub fn class(self) -> Option<Class> {
        Class::new(usize::from(self.0 as u8).wrapping_sub(1))
    }

    /// The class of the block that starts at `address`, if the page is a run's and one does.
    #[inline(always)]
    pub fn class_at(self, address: usize) -> Option<Class> {
        let class = self.class()?;
        size_class::info(class).starts_block(self.run_offset(address)).then_some(class)
    }

    /// Likewise, for tiny classes alone. Their runs are one page, which makes for a shorter test.
    #[inline(always)]
    pub fn tiny_class_at(self, address: usize) -> Option<Class> {
        let tag = self.0 as u8;
        // SAFETY: `starts_tiny` holds only if `tag - 1` is a tiny class.
        size_class::starts_tiny(tag, address)
            .then(|| unsafe { Class::new_unchecked(usize::from(tag) - 1) })
    }

    #[inline]
    pub fn is_spans(self) -> bool {
        self.0 as u8 == Self::SPANS
    }

    /// The length in units of the huge block that starts at `address`, if one does.
    #[inline]
    pub fn huge_units(self, address: usize) -> Option<usize> {
        let starts_here =
            self.0 as u8 == Self::HUGE && address % PAGE == self.inner_offset() * 4096;
        starts_here.then_some(self.0 as usize >> 11)
    }

    #[inline(always)]
    pub fn arena(self) -> usize {
        self.0 as usize >> 11 & (Self::MAX_ARENAS - 1)
    }

    /// The page whose descriptor is the run's, or else this page.
    #[inline(always)]
    pub fn page(self) -> usize {
        self.0 as usize >> 16
    }

    #[inline(always)]
    pub fn run_offset(self, address: usize) -> usize {
        self.inner_offset() * PAGE + address % PAGE
    }

    /// Where the segment that holds `address` starts.
    #[inline(always)]
    pub fn segment(self, address: usize) -> usize {
        address - self.run_offset(address) - self.page() * PAGE
    }

    #[inline(always)]
    fn inner_offset(self) -> usize {
        self.0 as usize >> 8 & 7
    }
}

/// The address range of a leaf, and its table. A cache keeps a copy as its pagemap hint.
#[derive(Clone, Copy)]
pub struct LeafTable {
    first_page: usize,
    pages: usize,
    entries: *const AtomicU32,
}

impl LeafTable {
    pub const EMPTY: Self = Self { first_page: 0, pages: 0, entries: null() };

    #[inline(always)]
    fn slot(&self, address: usize) -> Option<&'static AtomicU32> {
        let page = (address / PAGE).wrapping_sub(self.first_page);
        // SAFETY: the table has `pages` entries, and lasts as long as the heap.
        (page < self.pages).then(|| unsafe { &*self.entries.add(page) })
    }

    /// Relaxed is enough: a page's entry is written before any of its blocks is handed out and
    /// stays until all are back, and it is zeroed before the memory can become anyone else's.
    #[inline(always)]
    fn get(&self, address: usize) -> Option<Entry> {
        self.slot(address).map(|slot| Entry(slot.load(Relaxed)))
    }

    /// As [`Entry::class_at`], if this table covers `address`.
    #[inline(always)]
    pub fn class_at(&self, address: usize) -> Option<Class> {
        self.get(address)?.class_at(address)
    }

    #[inline(always)]
    pub fn tiny_class_at(&self, address: usize) -> Option<Class> {
        self.get(address)?.tiny_class_at(address)
    }
}

/// The head of a leaf. Its table follows it.
#[repr(C, align(64))]
pub struct Leaf {
    table: LeafTable,
    next: AtomicPtr<Leaf>,
}

impl Leaf {
    pub const fn bytes(pages: usize) -> usize {
        size_of::<Self>() + pages * size_of::<AtomicU32>()
    }

    /// Makes a leaf in which `pages` pages from `start` are all foreign.
    ///
    /// # Safety
    /// `memory` is aligned, `Leaf::bytes(pages)` long, and all zero if `zeroed`.
    pub unsafe fn new(
        memory: NonNull<u8>,
        zeroed: bool,
        start: usize,
        pages: usize,
    ) -> NonNull<Self> {
        let leaf = memory.cast::<Self>();
        // SAFETY: the head and the table fit in the memory.
        unsafe {
            let entries = leaf.add(1).cast::<AtomicU32>().as_ptr();
            // Zero bytes are not one of loom's atomics.
            if !zeroed || cfg!(loom) {
                (0..pages).for_each(|page| entries.add(page).write(AtomicU32::new(0)));
            }
            let table = LeafTable { first_page: start / PAGE, pages, entries };
            leaf.write(Self { table, next: AtomicPtr::new(null_mut()) });
        }
        leaf
    }
}

/// A region has a leaf of exactly its size. The source's memory has wide, aligned ones, which
/// may span a region as well; they come last in the list, so the first match is the right one.
#[repr(align(128))]
pub struct Pagemap {
    first: AtomicPtr<Leaf>,
}

impl Init for Pagemap {
    define_init!(Self { first: AtomicPtr::new(null_mut()) });
}

impl Pagemap {
    #[inline(always)]
    fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        // SAFETY: a link is null, or was stored with `Release` after its leaf was made.
        let follow = |link: &AtomicPtr<Leaf>| unsafe { link.load(Acquire).as_ref() };
        let mut link = &self.first;
        core::iter::from_fn(move || follow(link).inspect(|&leaf| link = &leaf.next))
    }

    #[inline]
    pub fn find_table(&self, address: usize) -> Option<LeafTable> {
        self.leaves().map(|leaf| leaf.table).find(|table| table.slot(address).is_some())
    }

    #[inline(always)]
    pub fn get(&self, address: usize) -> Entry {
        self.leaves().find_map(|leaf| leaf.table.get(address)).unwrap_or(Entry::FOREIGN)
    }

    /// The table that covers `address`, or an empty one. It is valid for as long as the heap.
    #[inline]
    pub fn find_hint(&self, address: usize) -> LeafTable {
        self.find_table(address).unwrap_or(LeafTable::EMPTY)
    }

    /// The class of the block at `address`, or `None` if the page is not a run's.
    #[inline]
    pub fn find_class(&self, address: usize) -> Result<Option<Class>, PointerError> {
        let entry = self.get(address);
        entry.class().map(|_| entry.class_at(address).ok_or(PointerError::NotABlock)).transpose()
    }

    /// # Safety
    /// The caller owns the page at `address`, and `entry` describes it: readers trust the entry.
    #[inline]
    pub unsafe fn set(&self, address: usize, entry: Entry) {
        debug_assert!(self.find_table(address).is_some());
        if let Some(slot) = self.leaves().find_map(|leaf| leaf.table.slot(address)) {
            slot.store(entry.0, Relaxed);
        }
    }

    /// # Safety
    /// The leaf is new, and lasts as long as the heap. Calls to this and `push_back` are
    /// serialised.
    pub unsafe fn push_front(&self, leaf: NonNull<Leaf>) {
        // SAFETY: the leaf is made, and still the caller's alone.
        unsafe { leaf.as_ref() }.next.store(self.first.load(Relaxed), Relaxed);
        self.first.store(leaf.as_ptr(), Release);
    }

    /// # Safety
    /// As for `push_front`.
    pub unsafe fn push_back(&self, leaf: NonNull<Leaf>) {
        let link = self.leaves().last().map_or(&self.first, |last| &last.next);
        link.store(leaf.as_ptr(), Release);
    }
}

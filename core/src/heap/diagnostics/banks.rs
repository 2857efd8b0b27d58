//! A heap for each kind of RAM, selected by capabilities.

use core::alloc::{GlobalAlloc, Layout};
use core::mem::replace;
use core::ptr::{NonNull, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

use super::capabilities::Capabilities;
use super::fragmentation::Fragmentation;
use super::pointer_alloc::{PointerAlloc, move_block};
use crate::heap::api::allocator::impl_allocator;
use crate::heap::api::heap::SharedHeap;
use crate::heap::api::static_region::StaticRegion;
use crate::heap::cache::interface::Geometry;
use crate::heap::embedded::Small;
use crate::heap::error::{Corruption, PointerError, RegionError};
use crate::heap::lock::{CriticalSection, Lock, Locked};
use crate::heap::stats::Counters;

/// Up to `N` regions, each with its own heap and [`Capabilities`].
///
/// A fallback order is a list of capability sets. A request tries every bank that satisfies the
/// first set, in the order in which they were added, and then those for the next set. `Banks`
/// allocates with its default order, and a [`Placement`] with another.
pub struct Banks<const N: usize, G: Geometry = Small, L: Lock = CriticalSection> {
    banks: [Bank<G, L>; N],
    is_claimed: Locked<L, [bool; N]>,
    /// `None` stands for `[Capabilities::ANY]`, so that a new `Banks` has no pointer to initialise.
    default_order: Option<&'static [Capabilities]>,
}

/// The heap is never lent out, so all its blocks lie in `start..end`.
struct Bank<G: Geometry, L: Lock> {
    heap: SharedHeap<G, L>,
    capabilities: AtomicU32,
    start: AtomicUsize,
    /// Zero until the bank has its region. Storing it publishes the other fields.
    end: AtomicUsize,
}

impl<G: Geometry, L: Lock> Bank<G, L> {
    const fn new() -> Self {
        Self {
            heap: SharedHeap::new(),
            capabilities: AtomicU32::new(0),
            start: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
        }
    }

    /// `None` until the bank has its region.
    fn capabilities(&self) -> Option<Capabilities> {
        let is_published = self.end.load(Acquire) != 0;
        is_published.then(|| Capabilities::from_bits(self.capabilities.load(Relaxed)))
    }

    fn satisfies(&self, required: Capabilities) -> bool {
        self.capabilities().is_some_and(|capabilities| capabilities.contains(required))
    }

    fn contains(&self, address: usize) -> bool {
        address < self.end.load(Acquire) && address >= self.start.load(Relaxed)
    }
}

/// The state of one bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BankStatus {
    /// The address of the bank's region.
    pub address: usize,
    /// What the region was added with.
    pub capabilities: Capabilities,
    /// The counters of the bank's heap. `failures` includes requests that a later bank served.
    pub counters: Counters,
    /// The fragmentation of the bank's heap.
    pub fragmentation: Fragmentation,
}

impl<const N: usize, G: Geometry, L: Lock> Banks<N, G, L> {
    /// Banks with no memory yet. By default, a request may use any of them.
    pub const fn new() -> Self {
        Self {
            banks: [const { Bank::new() }; N],
            is_claimed: Locked::new([false; N]),
            default_order: None,
        }
    }

    /// Sets the fallback order of requests that are made without a [`Placement`].
    pub const fn with_default_order(mut self, order: &'static [Capabilities]) -> Self {
        self.default_order = Some(order);
        self
    }

    /// Makes a bank of the `len` bytes at `start`.
    ///
    /// # Errors
    /// [`RegionError::NoFreeBank`] if there are `N` banks already, or [`RegionError::TooSmall`].
    ///
    /// # Safety
    /// As for [`SharedHeap::add_region`].
    pub unsafe fn add_region(
        &self,
        start: *mut u8,
        len: usize,
        capabilities: Capabilities,
    ) -> Result<(), RegionError> {
        // SAFETY: the contract is the same.
        unsafe { self.add_bank(capabilities, || Ok((start, len))) }
    }

    /// Makes a bank of `region`.
    ///
    /// # Errors
    /// As for [`add_region`](Self::add_region), or [`RegionError::Taken`]. After `NoFreeBank`,
    /// `region` can still be given to another heap.
    pub fn add_static<const LEN: usize>(
        &self,
        region: &'static StaticRegion<LEN>,
        capabilities: Capabilities,
    ) -> Result<(), RegionError> {
        // SAFETY: the bytes are static, and `take` succeeds once.
        unsafe { self.add_bank(capabilities, || Ok((region.take()?, LEN))) }
    }

    /// An allocator that uses the fallback order `order`. It can free any block of these banks.
    pub const fn select<'a>(&'a self, order: &'a [Capabilities]) -> Placement<'a, G, L> {
        Placement { banks: &self.banks, order }
    }

    /// The capabilities of the bank that contains `pointer`, if one does.
    pub fn capabilities_of<T: ?Sized>(&self, pointer: *const T) -> Option<Capabilities> {
        self.select_default().find_bank(pointer.addr())?.capabilities()
    }

    /// The status of each bank that satisfies `required`.
    pub fn statuses(&self, required: Capabilities) -> impl Iterator<Item = BankStatus> {
        self.banks.iter().filter_map(move |bank| {
            Some(BankStatus {
                capabilities: bank.capabilities().filter(|it| it.contains(required))?,
                address: bank.start.load(Relaxed),
                fragmentation: bank.heap.fragmentation(),
                counters: bank.heap.counters(),
            })
        })
    }

    /// The counters of each bank that satisfies `required`. Unlike [`statuses`](Self::statuses), it
    /// does not flush their caches.
    pub fn counters(&self, required: Capabilities) -> impl Iterator<Item = Counters> {
        let banks = self.banks.iter().filter(move |bank| bank.satisfies(required));
        banks.map(|bank| bank.heap.counters())
    }

    /// Runs [`SharedHeap::check`] on each bank.
    ///
    /// # Errors
    /// The first broken invariant.
    pub fn check(&self) -> Result<(), Corruption> {
        self.banks.iter().try_for_each(|bank| bank.heap.check())
    }

    fn select_default(&self) -> Placement<'_, G, L> {
        self.select(self.default_order.unwrap_or(&[Capabilities::ANY]))
    }

    /// Claims a bank, and only then calls `take_region`.
    ///
    /// # Safety
    /// The start and length from `take_region` meet the contract of [`SharedHeap::add_region`].
    unsafe fn add_bank(
        &self,
        capabilities: Capabilities,
        take_region: impl FnOnce() -> Result<(*mut u8, usize), RegionError>,
    ) -> Result<(), RegionError> {
        let set_claimed = |index: usize, value| {
            self.is_claimed.with(|flags| flags.get_mut(index).map(|it| replace(it, value)))
        };
        let mut banks = self.banks.iter().enumerate();
        let (index, bank) = banks
            .find(|&(index, _)| set_claimed(index, true) == Some(false))
            .ok_or(RegionError::NoFreeBank)?;
        let result = take_region().and_then(|(start, len)| {
            // SAFETY: the caller's contract.
            unsafe { bank.heap.add_region(start, len) }?;
            bank.capabilities.store(capabilities.to_bits(), Relaxed);
            bank.start.store(start.addr(), Relaxed);
            bank.end.store(start.addr().saturating_add(len), Release);
            Ok(())
        });
        result.inspect_err(|_| _ = set_claimed(index, false))
    }
}

impl<const N: usize, G: Geometry, L: Lock> Default for Banks<N, G, L> {
    fn default() -> Self {
        Self::new()
    }
}

// SAFETY: every method forwards to a `Placement` over the same banks.
unsafe impl<const N: usize, G: Geometry, L: Lock> GlobalAlloc for Banks<N, G, L> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.select_default().alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { self.select_default().dealloc(ptr, layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.select_default().realloc(ptr, layout, new_size) }
    }
}

impl_allocator!([const N: usize, G: Geometry, L: Lock] Banks<N, G, L>);

/// An allocator over [`Banks`] with a fallback order of its own. [`Banks::select`] makes one.
///
/// `realloc` first resizes a block within its bank, if the order allows that bank. Otherwise it
/// moves the block to a bank that the order allows.
pub struct Placement<'a, G: Geometry = Small, L: Lock = CriticalSection> {
    banks: &'a [Bank<G, L>],
    order: &'a [Capabilities],
}

impl<G: Geometry, L: Lock> Clone for Placement<'_, G, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G: Geometry, L: Lock> Copy for Placement<'_, G, L> {}

impl<'a, G: Geometry, L: Lock> Placement<'a, G, L> {
    fn find_bank(&self, address: usize) -> Option<&'a Bank<G, L>> {
        self.banks.iter().find(|bank| bank.contains(address))
    }

    /// The index in `order` of the first set that `bank` satisfies.
    fn find_rank(&self, bank: &Bank<G, L>) -> Option<usize> {
        self.order.iter().position(|&required| bank.satisfies(required))
    }

    /// Calls `allocate` on each bank in the fallback order, until it returns a block.
    #[inline]
    fn allocate_with(&self, allocate: impl Fn(&SharedHeap<G, L>) -> *mut u8) -> *mut u8 {
        for rank in 0..self.order.len() {
            // Comparing ranks tries a bank once, even if it satisfies several sets.
            for bank in self.banks.iter().filter(|bank| self.find_rank(bank) == Some(rank)) {
                let block = allocate(&bank.heap);
                if !block.is_null() {
                    return block;
                }
            }
        }
        null_mut()
    }

    /// The fast path of [`PointerAlloc::malloc`]: the first bank's cache, if the order starts there.
    #[doc(hidden)]
    #[inline(always)]
    pub fn malloc_fast(&self, layout: Layout) -> Option<NonNull<u8>> {
        let (bank, &required) = (self.banks.first()?, self.order.first()?);
        // An unpublished bank has an empty cache, so `end` need not be read.
        Capabilities::from_bits(bank.capabilities.load(Relaxed)).contains(required).then_some(())?;
        bank.heap.pointers().alloc_fast(layout)
    }

    /// The fast path of [`PointerAlloc::free`]. Returns whether the first bank's cache took `ptr`.
    ///
    /// # Safety
    /// As for `free`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn free_fast(&self, ptr: *mut u8) -> bool {
        let Some(bank) = self.banks.first() else { return false };
        // SAFETY: `ptr` is a block of this bank, or outside its heap.
        unsafe { bank.heap.pointers().free_fast(ptr) }
    }
}

/// A pointer that is outside every bank is [`PointerError::NotOwned`], and no byte near it is read.
// SAFETY: as for `GlobalAlloc`.
unsafe impl<G: Geometry, L: Lock> PointerAlloc for Placement<'_, G, L> {
    fn malloc(&self, layout: Layout) -> *mut u8 {
        self.allocate_with(|heap| heap.pointers().alloc(layout))
    }

    unsafe fn free(&self, ptr: *mut u8) -> Result<(), PointerError> {
        let bank = self.find_bank(ptr.addr()).ok_or(PointerError::NotOwned)?;
        // SAFETY: the block is this bank's.
        unsafe { bank.heap.pointers().free(ptr) }
    }

    unsafe fn resize(&self, ptr: *mut u8, new: Layout) -> Result<*mut u8, PointerError> {
        let bank = self.find_bank(ptr.addr()).ok_or(PointerError::NotOwned)?;
        // SAFETY: the block is this bank's, and is unchanged after a null.
        unsafe {
            if self.find_rank(bank).is_some() {
                let resized = bank.heap.pointers().realloc(ptr, new)?;
                if !resized.is_null() {
                    return Ok(resized);
                }
            }
            move_block(self, ptr, new)
        }
    }

    unsafe fn get_usable_size(&self, ptr: *mut u8) -> Result<usize, PointerError> {
        let bank = self.find_bank(ptr.addr()).ok_or(PointerError::NotOwned)?;
        // SAFETY: the block is this bank's.
        unsafe { bank.heap.pointers().usable_size(ptr) }
    }
}

// SAFETY: a block is allocated by a published bank, and returns to the bank whose region contains
// it. Regions are disjoint.
unsafe impl<G: Geometry, L: Lock> GlobalAlloc for Placement<'_, G, L> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.allocate_with(|heap| unsafe { heap.alloc(layout) })
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        if let Some(bank) = self.find_bank(ptr.addr()) {
            // SAFETY: the block is this bank's.
            unsafe { bank.heap.dealloc(ptr, layout) }
        }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let Some(bank) = self.find_bank(ptr.addr()) else { return null_mut() };
        // SAFETY: the block is this bank's, and the caller guarantees that `new_size` is valid for
        // the alignment. Both blocks hold the bytes copied.
        unsafe {
            if self.find_rank(bank).is_some() {
                let resized = bank.heap.realloc(ptr, layout, new_size);
                if !resized.is_null() {
                    return resized;
                }
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(ptr, layout.size().min(new_size));
                bank.heap.dealloc(ptr, layout);
            }
            moved
        }
    }
}

impl_allocator!([G: Geometry, L: Lock] Placement<'_, G, L>);

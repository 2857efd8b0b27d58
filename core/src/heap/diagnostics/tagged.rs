//! Quotas for the tasks that share one allocator.

use core::alloc::{GlobalAlloc, Layout};
use core::ptr::null_mut;

use super::banks::{Banks, Placement};
use super::callback::call_without_unwinding;
use super::capabilities::Capabilities;
use super::quota::{Account, Usage};
use crate::heap::api::allocator::impl_allocator;
use crate::heap::cache::interface::Geometry;
use crate::heap::lock::{CriticalSection, Lock};
use crate::heap::memory::restore_provenance;

/// An allocator that charges each block to one of `N` owners, each with a limit and a peak.
///
/// The owner's index is stored in one byte after the block. The block stays with that owner,
/// whichever task resizes or frees it.
pub struct Tagged<'a, H: ?Sized, const N: usize, L = CriticalSection> {
    heap: &'a H,
    get_owner: fn() -> u8,
    accounts: [Account<L>; N],
}

impl<'a, H: ?Sized, const N: usize, L: Lock> Tagged<'a, H, N, L> {
    /// Owners with no limits yet. `get_owner` returns the index of the calling task, and must not
    /// allocate from this allocator. A request is refused if the index is not below `N`.
    pub const fn new(heap: &'a H, get_owner: fn() -> u8) -> Self {
        const { assert!(N <= 256, "N must be at most 256, because a tag is one byte") };
        Self { heap, get_owner, accounts: [const { Account::new(usize::MAX) }; N] }
    }

    /// What `owner` has allocated, tags included, or `None` if `owner` is not below `N`.
    pub fn usage(&self, owner: u8) -> Option<Usage> {
        self.get_account(owner).map(Account::usage)
    }

    /// As [`Quota::set_limit`](super::Quota::set_limit). Returns whether `owner` is below `N`.
    #[must_use]
    pub fn set_limit(&self, owner: u8, limit: usize) -> bool {
        self.get_account(owner).map(|account| account.set_limit(limit)).is_some()
    }

    /// Sets each owner's peak to the bytes that it now has in use.
    pub fn reset_peaks(&self) {
        self.accounts.iter().for_each(Account::reset_peak);
    }

    fn get_account(&self, owner: u8) -> Option<&Account<L>> {
        self.accounts.get(usize::from(owner))
    }

    /// Charges `owner` for a block of `size` bytes and its tag, which replace `old_size` bytes.
    ///
    /// # Safety
    /// `allocate` returns null, or a block of the layout that it is given.
    unsafe fn allocate_for(
        &self,
        owner: u8,
        old_size: usize,
        (size, align): (usize, usize),
        allocate: impl FnOnce(Layout) -> *mut u8,
    ) -> *mut u8 {
        let (Some(account), Ok(tagged)) =
            (self.get_account(owner), Layout::from_size_align(size + 1, align))
        else {
            return null_mut();
        };
        let block = account.charge(old_size, tagged, || allocate(tagged));
        if !block.is_null() {
            block.expose_provenance();
            // SAFETY: the block has `size + 1` bytes.
            unsafe { block.add(size).write(owner) };
        }
        block
    }

    /// `alloc`, with the memory taken from `heap`.
    ///
    /// # Safety
    /// As for `alloc`, and `self.heap` can free the blocks of `heap`.
    unsafe fn alloc_in(&self, heap: &(impl GlobalAlloc + ?Sized), layout: Layout) -> *mut u8 {
        let owner = call_without_unwinding(self.get_owner);
        // SAFETY: the heap gets a layout of non-zero size, and returns a block of it or null.
        unsafe { self.allocate_for(owner, 0, (layout.size(), layout.align()), |it| heap.alloc(it)) }
    }

    /// `realloc`, with the memory taken from `heap`.
    ///
    /// # Safety
    /// As for `realloc`, and `self.heap` and `heap` can free each other's blocks.
    unsafe fn realloc_in(
        &self,
        heap: &(impl GlobalAlloc + ?Sized),
        ptr: *mut u8,
        layout: Layout,
        new_size: usize,
    ) -> *mut u8 {
        // SAFETY: the block is live with this layout, and `new` is a valid layout.
        unsafe {
            let (block, old, owner) = read_tag(ptr, layout);
            self.allocate_for(owner, old.size(), (new_size, layout.align()), |new| {
                heap.realloc(block, old, new.size())
            })
        }
    }
}

impl<const B: usize, G: Geometry, const N: usize, L: Lock> Tagged<'_, Banks<B, G, L>, N, L> {
    /// As [`Banks::select`], with each block charged to its owner.
    pub const fn select<'a>(
        &'a self,
        order: &'a [Capabilities],
    ) -> TaggedPlacement<'a, B, G, N, L> {
        TaggedPlacement { tagged: self, placement: self.heap.select(order) }
    }
}

/// A [`Placement`] that charges the owners of a [`Tagged`]. [`Tagged::select`] makes one.
pub struct TaggedPlacement<'a, const B: usize, G: Geometry, const N: usize, L: Lock> {
    tagged: &'a Tagged<'a, Banks<B, G, L>, N, L>,
    placement: Placement<'a, G, L>,
}

// SAFETY: as for `Tagged`. `Banks` and its placements can free each other's blocks.
unsafe impl<const B: usize, G: Geometry, const N: usize, L: Lock> GlobalAlloc
    for TaggedPlacement<'_, B, G, N, L>
{
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.tagged.alloc_in(&self.placement, layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { self.tagged.dealloc(ptr, layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.tagged.realloc_in(&self.placement, ptr, layout, new_size) }
    }
}

impl_allocator!([const B: usize, G: Geometry, const N: usize, L: Lock] TaggedPlacement<'_, B, G, N, L>);

/// The heap's pointer and layout for a block, and the block's owner.
///
/// # Safety
/// `ptr` is a live block of a [`Tagged`], allocated with `layout`.
unsafe fn read_tag(ptr: *mut u8, layout: Layout) -> (*mut u8, Layout, u8) {
    let block = restore_provenance(ptr);
    // SAFETY: `allocate_for` validated this layout, exposed the block and wrote the tag.
    unsafe {
        let tagged = Layout::from_size_align_unchecked(layout.size() + 1, layout.align());
        (block, tagged, block.add(layout.size()).read())
    }
}

// SAFETY: every block is a prefix of one of the heap's, which is one byte longer.
unsafe impl<H: GlobalAlloc + ?Sized, const N: usize, L: Lock> GlobalAlloc for Tagged<'_, H, N, L> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.alloc_in(self.heap, layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a live block of this layout.
        unsafe {
            let (block, tagged, owner) = read_tag(ptr, layout);
            self.heap.dealloc(block, tagged);
            if let Some(account) = self.get_account(owner) {
                account.credit(tagged);
            }
        }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same.
        unsafe { self.realloc_in(self.heap, ptr, layout, new_size) }
    }
}

impl_allocator!([H: GlobalAlloc + ?Sized, const N: usize, L: Lock] Tagged<'_, H, N, L>);

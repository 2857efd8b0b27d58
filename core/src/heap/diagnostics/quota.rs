//! A limit on the memory of one owner.

use core::alloc::{GlobalAlloc, Layout};
use core::fmt;
use core::ptr::null_mut;

use crate::heap::api::allocator::impl_allocator;
use crate::heap::lock::{CriticalSection, Lock, Locked};

/// Heaps round sizes up to at least this, so charging less would let tiny blocks exceed a quota.
const MIN_CHARGE: usize = 8;

/// What an owner has allocated. A block counts as its size, rounded up to its alignment and to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Usage {
    /// Requests that would take `bytes_in_use` above this are refused.
    pub limit: usize,
    /// Bytes in live blocks.
    pub bytes_in_use: usize,
    /// The maximum of `bytes_in_use` since the start, or since the peak was reset.
    pub peak_bytes: usize,
    /// Live blocks.
    pub block_count: usize,
    /// Requests refused because of `limit`. Those that the heap refused are not counted.
    pub refusal_count: usize,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { limit, bytes_in_use, peak_bytes, block_count, refusal_count } = self;
        write!(f, "{bytes_in_use} of {limit} B in {block_count} blocks, ")?;
        write!(f, "peak {peak_bytes} B, {refusal_count} refusals")
    }
}

/// The usage of one owner, behind its lock.
pub struct Account<L>(Locked<L, Balance>);

struct Balance {
    usage: Usage,
    /// Bytes granted to requests that are still in the heap. They count towards the limit, but
    /// not towards the peak, because the heap may refuse them.
    reserved_bytes: usize,
}

/// The bytes that a block counts as. `size` is 0 for no block.
fn compute_charge(size: usize, align: usize) -> usize {
    let mask = align.max(MIN_CHARGE) - 1;
    (size + mask) & !mask
}

impl<L: Lock> Account<L> {
    pub const fn new(limit: usize) -> Self {
        let usage =
            Usage { limit, bytes_in_use: 0, peak_bytes: 0, block_count: 0, refusal_count: 0 };
        Self(Locked::new(Balance { usage, reserved_bytes: 0 }))
    }

    pub fn usage(&self) -> Usage {
        self.0.with(|balance| balance.usage)
    }

    pub fn set_limit(&self, limit: usize) {
        self.0.with(|balance| balance.usage.limit = limit);
    }

    pub fn reset_peak(&self) {
        self.0.with(|Balance { usage, .. }| usage.peak_bytes = usage.bytes_in_use);
    }

    /// Calls `allocate`, with no lock held, if the limit allows a block to change from `old_size`
    /// to `new`. `old_size` is 0 for a new block.
    pub fn charge(
        &self,
        old_size: usize,
        new: Layout,
        allocate: impl FnOnce() -> *mut u8,
    ) -> *mut u8 {
        let old_charge = compute_charge(old_size, new.align());
        let new_charge = compute_charge(new.size(), new.align());
        let growth = new_charge.saturating_sub(old_charge);
        if growth != 0 && !self.reserve(growth) {
            return null_mut();
        }
        let block = allocate();
        self.0.with(|Balance { usage, reserved_bytes }| {
            *reserved_bytes -= growth;
            if !block.is_null() {
                usage.bytes_in_use = usage.bytes_in_use.saturating_sub(old_charge) + new_charge;
                usage.peak_bytes = usage.peak_bytes.max(usage.bytes_in_use);
                usage.block_count += usize::from(old_size == 0);
            }
        });
        block
    }

    /// Records that a block was freed. It saturates, because an overrun can change a block's tag.
    pub fn credit(&self, layout: Layout) {
        let charge = compute_charge(layout.size(), layout.align());
        self.0.with(|Balance { usage, .. }| {
            usage.bytes_in_use = usage.bytes_in_use.saturating_sub(charge);
            usage.block_count = usage.block_count.saturating_sub(1);
        });
    }

    fn reserve(&self, bytes: usize) -> bool {
        self.0.with(|Balance { usage, reserved_bytes }| {
            let is_allowed =
                bytes <= usage.limit.saturating_sub(usage.bytes_in_use + *reserved_bytes);
            if is_allowed {
                *reserved_bytes += bytes;
            } else {
                usage.refusal_count = usage.refusal_count.saturating_add(1);
            }
            is_allowed
        })
    }
}

/// An allocator that takes at most a set number of bytes from the heap `H`, and records its peak.
///
/// It adds nothing to a block. Give one to each script or subsystem. Where tasks share the global
/// allocator, use [`Tagged`](super::Tagged).
pub struct Quota<'a, H: ?Sized, L = CriticalSection> {
    heap: &'a H,
    account: Account<L>,
}

impl<'a, H: ?Sized, L: Lock> Quota<'a, H, L> {
    /// A quota of `limit` bytes on `heap`. With `usize::MAX`, it only measures.
    pub const fn new(heap: &'a H, limit: usize) -> Self {
        Self { heap, account: Account::new(limit) }
    }

    /// What is allocated through this quota.
    pub fn usage(&self) -> Usage {
        self.account.usage()
    }

    /// Changes the limit. Blocks above a lower `limit` stay valid, and can shrink or be freed.
    pub fn set_limit(&self, limit: usize) {
        self.account.set_limit(limit);
    }

    /// Sets the peak to the bytes now in use.
    pub fn reset_peak(&self) {
        self.account.reset_peak();
    }
}

// SAFETY: every method forwards its arguments to the heap, or returns null.
unsafe impl<H: GlobalAlloc + ?Sized, L: Lock> GlobalAlloc for Quota<'_, H, L> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.account.charge(0, layout, || unsafe { self.heap.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same.
        self.account.charge(0, layout, || unsafe { self.heap.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { self.heap.dealloc(ptr, layout) };
        self.account.credit(layout);
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same, and makes `new_size` valid for the alignment.
        unsafe {
            let new = Layout::from_size_align_unchecked(new_size, layout.align());
            self.account.charge(layout.size(), new, || self.heap.realloc(ptr, layout, new_size))
        }
    }
}

impl_allocator!([H: GlobalAlloc + ?Sized, L: Lock] Quota<'_, H, L>);

//! Canaries, poisoning and a quarantine for freed blocks.

use core::alloc::{GlobalAlloc, Layout};
use core::ops::Range;
use core::ptr::{null_mut, with_exposed_provenance, with_exposed_provenance_mut};
use core::slice;

use super::block_list::{Block, BlockList};
use super::callback::call_without_unwinding;
use super::fault::{Fault, FaultKind};
use crate::heap::api::allocator::impl_allocator;
use crate::heap::lock::{CriticalSection, Lock, Locked};

const UNINITIALISED_BYTE: u8 = 0xCD;
const FREED_BYTE: u8 = 0xDD;

/// An allocator that detects memory errors, and lists its blocks as [`Tracked`](super::Tracked)
/// does. Each block has a header of six words, and one word after it.
///
/// New bytes are filled with `0xCD`. A freed block is filled with `0xDD`, and stays in quarantine
/// for the next `Q` frees, or until the heap refuses a request. The canaries are checked by
/// `dealloc` and `realloc`, and the fill when the block leaves quarantine.
///
/// Detection is for finding bugs, and does not make them defined behaviour.
pub struct Hardened<'a, H: GlobalAlloc + ?Sized, L: Lock = CriticalSection, const Q: usize = 8> {
    blocks: BlockList<'a, H, L, usize>,
    quarantine: Locked<L, Quarantine<Q>>,
    on_fault: fn(Fault),
}

/// A ring of detached, poisoned blocks. It lies outside them, where a stale pointer cannot reach.
struct Quarantine<const Q: usize> {
    slots: [Option<Block>; Q],
    oldest_index: usize,
}

impl<const Q: usize> Quarantine<Q> {
    /// Stores `block`, and returns the block that it evicts.
    fn push(&mut self, block: Block) -> Option<Block> {
        let index = self.oldest_index;
        self.oldest_index = if index + 1 < Q { index + 1 } else { 0 };
        self.slots.get_mut(index).map_or(Some(block), |slot| slot.replace(block))
    }
}

/// # Safety
/// `block` is detached and poisoned, and has not been released.
unsafe fn check_poison(block: Block) -> Result<(), Fault> {
    let Block { address, size, owner, .. } = block;
    // SAFETY: the bytes are allocated and initialised, and any bytes are a valid `usize`.
    let (prefix, words, suffix) = unsafe {
        slice::from_raw_parts(with_exposed_provenance::<u8>(address), size).align_to::<usize>()
    };
    let is_intact = words.iter().all(|&word| word == usize::from_ne_bytes([FREED_BYTE; _]))
        && prefix.iter().chain(suffix).all(|&byte| byte == FREED_BYTE);
    let fault = Fault { kind: FaultKind::WriteAfterFree, address, owner: Some(owner) };
    if is_intact { Ok(()) } else { Err(fault) }
}

impl<'a, H: GlobalAlloc + ?Sized, L: Lock, const Q: usize> Hardened<'a, H, L, Q> {
    /// Checks the blocks that are allocated from `heap` through this allocator.
    ///
    /// `on_fault` runs with no lock held. If it panics, the program aborts. If it returns, the
    /// affected block is never given back to `heap`, and a `realloc` of it fails.
    pub const fn new(heap: &'a H, on_fault: fn(Fault)) -> Self {
        let quarantine = Locked::new(Quarantine { slots: [None; Q], oldest_index: 0 });
        Self { blocks: BlockList::new(heap), quarantine, on_fault }
    }

    /// As [`Tracked::with_owners`](super::Tracked::with_owners). Faults then name the owner.
    pub const fn with_owners(mut self, get_owner: fn() -> u8) -> Self {
        self.blocks.get_owner = Some(get_owner);
        self
    }

    /// As [`Tracked::begin_generation`](super::Tracked::begin_generation).
    pub fn begin_generation(&self) -> u16 {
        self.blocks.begin_generation()
    }

    /// As [`Tracked::walk`](super::Tracked::walk), and checks the canaries of each block.
    ///
    /// # Errors
    /// The first fault, which ends the walk. It is not passed to `on_fault`.
    pub fn walk(&self, visit: impl FnMut(Block)) -> Result<(), Fault> {
        self.blocks.walk(visit)
    }

    /// Checks the canaries of every live block, and the poison of every block in quarantine.
    ///
    /// # Errors
    /// The first fault. It is not passed to `on_fault`.
    pub fn check(&self) -> Result<(), Fault> {
        self.walk(|_| {})?;
        for index in 0..Q {
            // Out of its slot, the block cannot be released by another task while it is read.
            let Some(block) = self.take_quarantined(index) else { continue };
            // SAFETY: the block was in quarantine.
            unsafe { check_poison(block) }?;
            let is_restored = self.quarantine.with(|quarantine| {
                let vacant_slot = quarantine.slots.get_mut(index).filter(|slot| slot.is_none());
                vacant_slot.map(|slot| *slot = Some(block)).is_some()
            });
            if !is_restored {
                // SAFETY: the block is detached, and is in no slot.
                unsafe { self.blocks.release(block) };
            }
        }
        Ok(())
    }

    /// Checks the blocks in quarantine, and gives them to the heap. Returns whether there were any.
    pub fn flush(&self) -> bool {
        let blocks = (0..Q).filter_map(|index| self.take_quarantined(index));
        // SAFETY: each block has just left quarantine.
        blocks.map(|block| unsafe { self.evict(block) }).count() != 0
    }

    fn take_quarantined(&self, index: usize) -> Option<Block> {
        self.quarantine.with(|quarantine| quarantine.slots.get_mut(index)?.take())
    }

    /// # Safety
    /// `block` is detached and poisoned, and is in no slot.
    unsafe fn evict(&self, block: Block) {
        // SAFETY: the caller's contract.
        unsafe {
            match check_poison(block) {
                Ok(()) => self.blocks.release(block),
                Err(fault) => self.report(fault),
            }
        }
    }

    #[cold]
    fn report(&self, fault: Fault) {
        call_without_unwinding(|| (self.on_fault)(fault));
    }

    /// Calls `allocate`, and again after a flush if it returns null. Fills `new_bytes` of the block.
    ///
    /// # Safety
    /// A non-null result of `allocate` is a block that contains `new_bytes`.
    unsafe fn allocate_and_fill(
        &self,
        new_bytes: Range<usize>,
        allocate: impl Fn() -> Result<*mut u8, Fault>,
    ) -> *mut u8 {
        let mut result = allocate();
        if result == Ok(null_mut()) && self.flush() {
            result = allocate();
        }
        let block = result.inspect_err(|&fault| self.report(fault)).unwrap_or_default();
        if !block.is_null() && !new_bytes.is_empty() {
            // SAFETY: the caller's contract.
            unsafe { block.add(new_bytes.start).write_bytes(UNINITIALISED_BYTE, new_bytes.len()) };
        }
        block
    }
}

impl<H: GlobalAlloc + ?Sized, L: Lock, const Q: usize> Drop for Hardened<'_, H, L, Q> {
    fn drop(&mut self) {
        self.flush();
    }
}

// SAFETY: every block lies within one of the heap's, between its canaries and at its alignment.
unsafe impl<H: GlobalAlloc + ?Sized, L: Lock, const Q: usize> GlobalAlloc
    for Hardened<'_, H, L, Q>
{
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the contract is the same, and the block has `layout.size()` bytes.
        unsafe { self.allocate_and_fill(0..layout.size(), || Ok(self.blocks.allocate(layout))) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same. A detached block is this call's until it is pushed.
        unsafe {
            let block = match self.blocks.detach(ptr, layout) {
                Ok(block) => block,
                Err(fault) => return self.report(fault),
            };
            with_exposed_provenance_mut::<u8>(block.address).write_bytes(FREED_BYTE, block.size);
            if let Some(oldest) = self.quarantine.with(|quarantine| quarantine.push(block)) {
                self.evict(oldest);
            }
        }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the contract is the same, and a refusal leaves the block valid for the retry.
        unsafe {
            let resize = || self.blocks.resize(ptr, layout, new_size);
            self.allocate_and_fill(layout.size()..new_size, resize)
        }
    }
}

impl_allocator!([H: GlobalAlloc + ?Sized, L: Lock, const Q: usize] Hardened<'_, H, L, Q>);

//! The tag in the first word of a block that the pointer-only interface has freed.
//!
//! It is written by a free and cleared by an allocation, so a free that finds it is a second free,
//! wherever the block is cached. It depends on the block's address, so a copy of it means nothing.

use core::ptr::NonNull;

/// Odd, so that a tag is not the address of anything aligned. It fits an x86-64 displacement.
const TAG_OFFSET: u64 = 0x6B5D_93C7;

/// Which new runs get a tag in every block. A stale pointer may lead to any block of a run in
/// memory that was used before, and other use or a purge has erased the old tags there.
#[derive(Clone, Copy, PartialEq)]
pub enum RunTagging {
    /// The pointer-only interface has not been used.
    Never,
    /// No memory has been returned to the source.
    IfDirty,
    Always,
}

#[inline(always)]
fn encode(block: NonNull<u8>) -> u64 {
    (block.addr().get() as u64).wrapping_add(TAG_OFFSET)
}

/// # Safety
/// By the pagemap, a block starts at `block`. Every block has eight aligned bytes.
#[inline(always)]
pub unsafe fn is_set(block: NonNull<u8>) -> bool {
    // SAFETY: the word is in the block. The read is volatile, as the owner may have stored padding.
    unsafe { block.cast::<u64>().read_volatile() == encode(block) }
}

/// # Safety
/// `block` is the caller's, who does not need its contents.
#[inline(always)]
pub unsafe fn set(block: NonNull<u8>) {
    // SAFETY: the word is in the block.
    unsafe { block.cast().write(encode(block)) }
}

/// # Safety
/// As for [`set`].
#[inline(always)]
pub unsafe fn clear(block: NonNull<u8>) {
    // SAFETY: the word is in the block.
    unsafe { block.cast().write(0u64) }
}

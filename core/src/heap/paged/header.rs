//! The byte before a header block, and the guard on reading it.
//!
//! The byte is the last of the block before, so blocks keep their 16-byte alignment. Its high
//! nibble says live or free, and its low nibble is the class. Anything can look like one, so it
//! proves nothing about ownership: it is read only once the pagemap has shown a header page.

use core::ptr::NonNull;

use super::size_class::{Class, FIRST_HEADER};
use crate::heap::error::PointerError;

const LIVE: u8 = 0xA0;
const FREE: u8 = 0xD0;

/// The smallest page of any MMU: the byte before such a boundary may not be mapped.
const BOUNDARY: usize = 4096;

/// What the header says of a block.
pub enum Status {
    Live,
    /// The guard forbade the read.
    Unread,
    Invalid(PointerError),
}

#[inline(always)]
fn encode(state: u8, class: Class) -> u8 {
    state | (class.index() - FIRST_HEADER) as u8
}

/// # Safety
/// By the pagemap, a block of the header class `class` starts at `block`.
#[inline(always)]
pub unsafe fn read(block: NonNull<u8>, class: Class) -> Status {
    if block.addr().get().is_multiple_of(BOUNDARY) {
        return Status::Unread;
    }
    // SAFETY: no header block is first in its page, so the byte is in the same page.
    match unsafe { block.sub(1).read() } {
        found if found == encode(LIVE, class) => Status::Live,
        found if found == encode(FREE, class) => Status::Invalid(PointerError::DoubleFree),
        _ => Status::Invalid(PointerError::HeaderOverwritten),
    }
}

/// # Safety
/// `block` is the caller's, and of the header class `class`.
#[inline(always)]
pub unsafe fn mark_live(block: NonNull<u8>, class: Class) {
    // SAFETY: the byte before a header block belongs to it.
    unsafe { block.sub(1).write(encode(LIVE, class)) }
}

/// # Safety
/// As for [`mark_live`].
#[inline(always)]
pub unsafe fn mark_free(block: NonNull<u8>, class: Class) {
    // SAFETY: the byte before a header block belongs to it.
    unsafe { block.sub(1).write(encode(FREE, class)) }
}

//! How many blocks a bin holds, and how many move at a time.
//!
//! Slots are cheap, but blocks that are fetched and never used cost memory. So a bin starts with
//! more capacity than its first refills use. A bin that alternates between empty and full is moved
//! to half full. One that keeps missing in the same direction is streaming, and moves all it can.

use super::size_class::{self, Class, Info};
use crate::heap::cache::bin::MissHistory;

/// A bin grows only while all the bins of its cache could hold no more than this.
pub const MAX_CACHE_BYTES: usize = 12 << 20;

/// Refills start at this many bytes and double, up to `MAX_REFILL_BYTES`.
const FIRST_REFILL_BYTES: usize = 4 << 10;
const MAX_REFILL_BYTES: usize = 64 << 10;

#[inline]
pub fn grow_capacity(class: Class, capacity: usize) -> usize {
    let limit = usize::from(size_class::info(class).max_capacity);
    // The slots of a span class are never refilled, and commit nothing.
    if size_class::is_span_class(class) { limit } else { (capacity * 2).clamp(limit / 4, limit) }
}

#[inline]
pub fn refill_count(info: &Info, capacity: usize, misses: MissHistory) -> usize {
    let bytes = (FIRST_REFILL_BYTES << misses.refill_count().min(8)).min(MAX_REFILL_BYTES);
    let limit = if misses.is_streaming() { capacity } else { capacity / 2 };
    info.index(bytes).min(limit).max(1)
}

#[inline]
pub fn flush_count(len: usize, misses: MissHistory) -> usize {
    if misses.is_streaming() { len } else { len.div_ceil(2) }
}

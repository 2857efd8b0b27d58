//! When to collect, and how much at a time.

/// Whether memory is plentiful enough to trade some for fewer collections.
const IS_HOSTED: bool = usize::BITS >= 64 && !cfg!(target_os = "none");

/// The fewest bytes allocated between collections, while there is room.
pub(super) const MIN_GROWTH: usize = if IS_HOSTED { 2 << 10 } else { 512 };

/// A heap may grow by eight times what is live, up to this many bytes. Beyond that it doubles.
const MAX_FAST_GROWTH: usize = if IS_HOSTED { 64 << 10 } else { 0 };

/// Once this many bytes are live, a hosted heap grows by this or by half, not by all that is live.
const MAX_DOUBLED_SIZE: usize = if IS_HOSTED { 1 << 20 } else { usize::MAX };

/// How many objects a sweep step visits when marking is not incremental.
///
/// On a device, a step frees no more blocks than a small heap caches in a size class. The next
/// allocations then reuse them, and the heap need not merge and split free extents.
pub(super) const SWEEP_STEP: usize = if IS_HOSTED { 2048 } else { 16 };

/// Freeing an object takes about as long as marking this many objects and references.
pub(super) const WORK_PER_SWEPT_OBJECT: usize = 8;

/// Scanning this many slots that hold no new object takes about as long as marking one.
pub(super) const SLOTS_PER_UNIT_OF_WORK: usize = 2;

/// The fuel charged for allocating this many bytes also covers one unit of marking.
///
/// That covers any heap which has room to double, so no call is charged for another's garbage.
pub(super) const BYTES_PER_PREPAID_UNIT: usize = 2;

/// An incremental collection is completed at once if the heap grows by this factor during it.
pub(super) const MAX_GROWTH_FACTOR: usize = 4;

/// How many bytes may be allocated before the next marking, with `live` bytes in use.
///
/// Growth in proportion to `live` makes collection a constant share of allocation. Three quarters of
/// what is left of `capacity` stay free: for the allocator's other users, for what is allocated
/// during an incremental collection, and for the new table of a map.
#[inline]
pub(super) fn compute_growth(live: usize, capacity: usize) -> usize {
    #[allow(clippy::unnecessary_min_or_max, reason = "the limits have no effect on devices")]
    let growth = {
        let fast_growth = live.saturating_mul(8).min(MAX_FAST_GROWTH);
        fast_growth.max(live.min(MAX_DOUBLED_SIZE)).max(live / 2).max(MIN_GROWTH)
    };
    // A `capacity` below `live` was learned from a refusal that no longer holds.
    capacity.checked_sub(live).map_or(growth, |free| growth.min((free / 4).max(live / 8)))
}

//! How much of the heap is in use.

use core::mem::MaybeUninit;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use hakmem_core::heap::Lock;

use super::backend::get_owner_backend;
use super::lock::FirmwareLock;
use super::regions::{HEAP, to_required};
use super::status::hakmem_status::{self, *};

/// The sums over a set of regions. A block counts with its prefix, rounded up to 8 bytes.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct hakmem_statistics {
    /// The bytes that blocks can occupy.
    pub capacity: usize,
    /// The bytes in live blocks.
    pub bytes_in_use: usize,
    /// The bytes in no live block. They need not be contiguous.
    pub bytes_free: usize,
    /// The sum of each region's maximum of live and cached bytes.
    pub peak_bytes: usize,
    /// The requests that returned null, in the whole heap.
    pub failure_count: usize,
}

/// A region's own count includes the requests that a later region served.
static FAILURE_COUNT: AtomicUsize = AtomicUsize::new(0);

#[cold]
pub(super) fn count_failure() {
    // Some targets have no atomic addition.
    FirmwareLock
        .with(|| FAILURE_COUNT.store(FAILURE_COUNT.load(Relaxed).saturating_add(1), Relaxed));
}

/// Reads the statistics of the regions that can serve a request for `capabilities`.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_get_statistics(
    capabilities: u32,
    statistics: Option<&mut MaybeUninit<hakmem_statistics>>,
) -> hakmem_status {
    let Some(statistics) = statistics else { return HAKMEM_ERROR_INVALID_ARGUMENT };
    let sums = statistics.write(hakmem_statistics::default());
    sums.failure_count = FAILURE_COUNT.load(Relaxed);
    for counters in HEAP.counters(to_required(capabilities)) {
        sums.capacity += counters.capacity;
        sums.bytes_in_use += counters.bytes_in_use;
        sums.bytes_free += counters.bytes_free();
        sums.peak_bytes += counters.peak_bytes;
    }
    HAKMEM_OK
}

/// The largest size that `hakmem_allocate(size, 0, capabilities)` can serve now, apart from an
/// owner's limit. It empties the regions' caches.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_get_largest_block(capabilities: u32) -> usize {
    let sizes =
        HEAP.statuses(to_required(capabilities)).map(|it| it.fragmentation.largest_allocatable);
    // The prefix with its padding, and as much again for an owner's tag with its padding.
    let overhead = (2 * size_of::<usize>()) << u8::from(get_owner_backend().is_some());
    sizes.max().unwrap_or(0).saturating_sub(overhead)
}

//! What a heap counts.

use core::fmt;

/// A heap's counters. They wrap at `usize::MAX`.
///
/// The caller's own cache is counted exactly. Other caches report their hits and fallbacks every
/// 256 slow-path calls and when they drain, and the blocks that they hold count as in use.
///
/// ```
/// let counters = hakmem_core::LocalHeap::<hakmem_core::Small>::new().counters();
/// assert_eq!(counters.bytes_in_use, 0);
/// println!("{counters}");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Counters {
    /// Allocations served by a bin, while [`count_hits`](super::Config::count_hits) is on.
    pub alloc_hits: usize,
    /// Frees taken by a bin, while [`count_hits`](super::Config::count_hits) is on.
    pub free_hits: usize,
    /// Allocations that missed the fast path.
    pub alloc_fallbacks: AllocFallbacks,
    /// Frees that missed the fast path.
    pub free_fallbacks: FreeFallbacks,
    /// Batches moved from pages into bins. A small heap has none.
    pub refills: usize,
    /// Batches moved from bins back to their pages. A small heap moves one block at a time.
    pub retires: usize,
    /// Times that a lock over pages and segments was taken to move memory. A small heap counts
    /// none, and its blocks without a class are not fallbacks either.
    pub lock_acquisitions: usize,
    /// Allocations refused.
    pub failures: usize,
    /// Bytes in live blocks, each rounded up to its class.
    pub bytes_in_use: usize,
    /// The most bytes that were in live blocks and caches at once, summed over the arenas.
    pub peak_bytes: usize,
    /// Bytes that the heap manages: its regions, and what it holds from its source.
    pub capacity: usize,
}

impl Counters {
    /// Bytes in no live block. They need not be contiguous: see
    /// [`largest_allocatable`](super::SharedHeap::largest_allocatable).
    ///
    /// ```
    #[doc = examples!(heap)]
    /// let before = HEAP.counters().bytes_free();
    /// unsafe { HEAP.alloc(WORD) };
    /// assert_eq!(HEAP.counters().bytes_free(), before - 8);
    /// ```
    pub fn bytes_free(&self) -> usize {
        self.capacity.saturating_sub(self.bytes_in_use)
    }
}

/// Why allocations missed the fast path.
///
/// ```
#[doc = examples!(heap)]
/// unsafe { HEAP.alloc(WORD) };
/// assert_eq!(HEAP.counters().alloc_fallbacks.refill, 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct AllocFallbacks {
    /// The block is large, and the cache had none for it.
    pub size: usize,
    /// The size fits a class, but no class has the alignment.
    pub class: usize,
    /// The gates disable the fast path for the class.
    pub mask: usize,
    /// The bin was empty.
    pub refill: usize,
}

/// Why frees missed the fast path.
///
/// ```
#[doc = examples!(heap)]
/// let large = Layout::new::<[u8; 100_000]>();
/// unsafe { HEAP.dealloc(HEAP.alloc(large), large) };
/// assert_eq!(HEAP.counters().free_fallbacks.class, 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct FreeFallbacks {
    /// A header block lay on a 4 KiB boundary, so the page table decided.
    pub page_aligned: usize,
    /// The header showed a double free or was overwritten.
    pub header: usize,
    /// The pointer belongs to no class: it is large, or not a block of this heap.
    pub class: usize,
    /// The push failed, because the bin was full.
    pub failure: usize,
    /// The gates disable the fast path for the class, or the cache had no pagemap hint for the
    /// address.
    pub other: usize,
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let AllocFallbacks { size, class, mask, refill } = self.alloc_fallbacks;
        write!(f, "alloc: hits={} size={size} class={class} ", self.alloc_hits)?;
        writeln!(f, "mask={mask} refill={refill} failures={}", self.failures)?;
        let FreeFallbacks { page_aligned, header, class, failure, other } = self.free_fallbacks;
        write!(f, "free: hits={} page_aligned={page_aligned} header={header} ", self.free_hits)?;
        writeln!(f, "class={class} failure={failure} other={other}")?;
        let Self { refills, retires, lock_acquisitions, .. } = self;
        writeln!(f, "batches: refills={refills} retires={retires} locks={lock_acquisitions}")?;
        let Self { bytes_in_use, peak_bytes, capacity, .. } = self;
        write!(f, "bytes: in_use={bytes_in_use} peak={peak_bytes} capacity={capacity}")
    }
}

/// Something that a cache counts.
#[derive(Clone, Copy)]
pub enum Event {
    AllocHit,
    AllocSize,
    AllocClass,
    AllocMask,
    AllocRefill,
    FreeHit,
    FreePageAligned,
    FreeHeader,
    FreeClass,
    FreeFailure,
    FreeOther,
    Refill,
    Flush,
}

/// A count for each [`Event`].
#[derive(Clone, Copy)]
pub struct EventCounts([usize; Event::Flush as usize + 1]);

impl EventCounts {
    pub const ZERO: Self = Self([0; Event::Flush as usize + 1]);

    #[inline]
    pub fn increment(&mut self, event: Event) {
        self.0[event as usize] = self.0[event as usize].wrapping_add(1);
    }

    /// Moves the counts of `other` into this value.
    pub fn merge_from(&mut self, other: &mut Self) {
        for (total, part) in self.0.iter_mut().zip(&mut other.0) {
            *total = total.wrapping_add(core::mem::take(part));
        }
    }

    pub fn to_counters(self, usage: Usage, failures: usize) -> Counters {
        let get_count = |event: Event| self.0[event as usize];
        Counters {
            alloc_hits: get_count(Event::AllocHit),
            free_hits: get_count(Event::FreeHit),
            alloc_fallbacks: AllocFallbacks {
                size: get_count(Event::AllocSize),
                class: get_count(Event::AllocClass),
                mask: get_count(Event::AllocMask),
                refill: get_count(Event::AllocRefill),
            },
            free_fallbacks: FreeFallbacks {
                page_aligned: get_count(Event::FreePageAligned),
                header: get_count(Event::FreeHeader),
                class: get_count(Event::FreeClass),
                failure: get_count(Event::FreeFailure),
                other: get_count(Event::FreeOther),
            },
            refills: get_count(Event::Refill),
            retires: get_count(Event::Flush),
            lock_acquisitions: usage.locks,
            failures,
            bytes_in_use: usage.used,
            peak_bytes: usage.peak,
            capacity: usage.capacity,
        }
    }
}

/// What a backend counts, under its lock.
#[derive(Clone, Copy)]
pub struct Usage {
    /// Bytes handed out, to callers and caches alike.
    pub used: usize,
    pub peak: usize,
    pub capacity: usize,
    pub locks: usize,
}

impl Usage {
    pub const ZERO: Self = Self { used: 0, peak: 0, capacity: 0, locks: 0 };

    #[inline]
    pub fn record_alloc(&mut self, bytes: usize) {
        self.used += bytes;
        self.peak = self.peak.max(self.used);
    }

    #[inline]
    pub fn record_free(&mut self, bytes: usize) {
        self.used -= bytes;
    }

    #[inline]
    pub fn count_lock(&mut self) {
        self.locks = self.locks.wrapping_add(1);
    }

    pub fn combine(self, other: Self) -> Self {
        Self {
            used: self.used + other.used,
            peak: self.peak.saturating_add(other.peak),
            capacity: self.capacity + other.capacity,
            locks: self.locks.wrapping_add(other.locks),
        }
    }
}

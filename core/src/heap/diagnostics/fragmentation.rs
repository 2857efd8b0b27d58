//! How much of a heap's free memory lies outside its largest free block.

use core::fmt;

use crate::heap::api::heap::SharedHeap;
use crate::heap::cache::interface::Geometry;
use crate::heap::cache::local::Caches;
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// A heap's free memory, and the part of it that one request can get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fragmentation {
    /// [`Counters::bytes_free`](crate::heap::Counters::bytes_free).
    pub bytes_free: usize,
    /// [`SharedHeap::largest_allocatable`].
    pub largest_allocatable: usize,
}

impl Fragmentation {
    /// `100 * (1 - largest_allocatable / bytes_free)`, rounded down, or 0 if nothing is free.
    ///
    /// ```
    /// use hakmem_core::heap::diagnostics::Fragmentation;
    /// assert_eq!(Fragmentation { bytes_free: 4000, largest_allocatable: 1000 }.percent(), 75);
    /// ```
    pub fn percent(&self) -> u8 {
        // Seven spare bits let the product fit in a word, so no 64-bit division is linked.
        let shift = 7u32.saturating_sub(self.bytes_free.leading_zeros());
        let scattered = self.bytes_free.saturating_sub(self.largest_allocatable) >> shift;
        (scattered * 100).checked_div(self.bytes_free >> shift).unwrap_or(0) as u8
    }
}

impl fmt::Display for Fragmentation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { bytes_free, largest_allocatable }, percent) = (self, self.percent());
        write!(f, "{percent}% fragmented: {bytes_free} B free, largest {largest_allocatable} B")
    }
}

impl<G: Geometry, L: Lock, C: Caches<G>, S: Source> SharedHeap<G, L, C, S> {
    /// Reads [`largest_allocatable`](Self::largest_allocatable) and then
    /// [`counters`](Self::counters), and costs what they do.
    ///
    /// ```
    #[doc = examples!(heap)]
    /// assert!(HEAP.fragmentation().percent() < 10);
    /// ```
    pub fn fragmentation(&self) -> Fragmentation {
        let largest_allocatable = self.largest_allocatable();
        Fragmentation { bytes_free: self.counters().bytes_free(), largest_allocatable }
    }
}

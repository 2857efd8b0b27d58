//! What a heap reports.

use core::{error::Error, fmt};

/// Why a region was not added. The heap has not touched it.
///
/// ```
/// use hakmem_core::{Large, LocalHeap, heap::RegionError};
/// let mut region = [0; 64];
/// // SAFETY: a region that is refused is not kept.
/// let added = unsafe { LocalHeap::<Large>::new().add_region(region.as_mut_ptr(), 64) };
/// assert_eq!(added, Err(RegionError::TooSmall));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum RegionError {
    /// Nothing would be left after alignment and bookkeeping.
    TooSmall,
    /// The [`StaticRegion`](super::StaticRegion) has been offered to a heap before.
    Taken,
    /// Every bank of the [`Banks`](super::diagnostics::Banks) has a region already.
    NoFreeBank,
}

impl fmt::Display for RegionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooSmall => "the region is too small for this geometry",
            Self::Taken => "the static region has been offered to a heap before",
            Self::NoFreeBank => "every bank has a region already",
        })
    }
}

impl Error for RegionError {}

/// Why `set_cpu_count` failed on an [`SmpHeap`](super::SmpHeap). Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CpuCountError {
    /// The heap has no memory for the caches.
    OutOfMemory,
    /// An earlier call has set the count.
    AlreadySet,
}

impl fmt::Display for CpuCountError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfMemory => "the heap has no memory for the per-CPU caches",
            Self::AlreadySet => "the CPU count is already set",
        })
    }
}

impl Error for CpuCountError {}

/// Why the [pointer-only interface](super::Pointers) refused a pointer. Nothing was changed.
///
/// ```
/// use hakmem_core::{Large, LocalHeap, heap::PointerError};
/// // SAFETY: memory that the heap does not own may be asked about.
/// let freed = unsafe { LocalHeap::<Large>::new().pointers().free(&mut 0) };
/// assert_eq!(freed, Err(PointerError::NotOwned));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PointerError {
    /// The address is outside the heap. No byte near it was read.
    NotOwned,
    /// The address is inside the heap, but no block starts there.
    NotABlock,
    /// The block is already free.
    DoubleFree,
    /// The byte before the block is not its header: most likely the block before it overran.
    HeaderOverwritten,
}

impl fmt::Display for PointerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotOwned => "pointer not owned by the heap",
            Self::NotABlock => "pointer is not the start of a block",
            Self::DoubleFree => "double free",
            Self::HeaderOverwritten => "header overwritten",
        })
    }
}

impl Error for PointerError {}

/// A broken invariant, found by [`check`](super::SharedHeap::check).
///
/// ```
/// if let Err(corruption) = hakmem_core::LocalHeap::<hakmem_core::Small>::new().check() {
///     panic!("{corruption}");
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Corruption {
    /// What should have been true.
    pub invariant: &'static str,
    /// Where it was not.
    pub address: usize,
}

impl fmt::Display for Corruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "heap corrupt at {:#x}: expected that {}", self.address, self.invariant)
    }
}

impl Error for Corruption {}

pub fn ensure(holds: bool, invariant: &'static str, address: usize) -> Result<(), Corruption> {
    if holds { Ok(()) } else { Err(Corruption { invariant, address }) }
}

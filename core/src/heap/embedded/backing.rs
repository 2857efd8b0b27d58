//! What [`Small`](crate::Small) asks of the allocator of one region.

use core::num::NonZero;

use crate::heap::error::Corruption;

/// The unit of block sizes, and the least alignment of a block.
pub const GRANULE: usize = 8;

/// The most bytes in one region, so that a 32-bit offset reaches all of them.
pub const MAX_REGION_SIZE: usize = 1 << 31;

/// The allocator that divides each region of a [`Small`](crate::Small) heap into blocks:
/// [`Tlsf`](crate::heap::Tlsf), [`CheckedTlsf`](crate::heap::CheckedTlsf) or
/// [`FirstFit`](crate::heap::FirstFit).
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::Backing};
/// fn is_idle<B: Backing>(heap: &LocalHeap<Small<B>>) -> bool {
///     heap.counters().bytes_in_use == 0
/// }
/// ```
#[expect(private_bounds, reason = "the supertrait seals this trait and hides its items")]
pub trait Backing: RegionAllocator {}

impl<B: RegionAllocator> Backing for B {}

/// A size and an alignment.
///
/// Invariant: `size` is a non-zero multiple of [`GRANULE`], and `align` is a power of two of at
/// least that. Rounded up to `align`, `size` is at most `1 << (usize::BITS - 1)`.
#[derive(Clone, Copy)]
pub struct Request {
    pub size: usize,
    pub align: usize,
}

/// A handle to the state at the start of a region. Blocks are addresses with exposed provenance.
///
/// # Safety
/// A block lies in the region, satisfies its request, and overlaps no other live block.
pub(crate) unsafe trait RegionAllocator: Sized + 'static {
    /// Whether any granule-aligned part of a block can be passed to `deallocate` by itself.
    const SPLITS_BLOCKS: bool;
    /// Whether freed blocks may wait in a cache, which links them without checks.
    const ALLOWS_CACHING: bool = true;

    /// The bytes of bookkeeping in a region of `len` bytes: a multiple of [`GRANULE`].
    fn compute_overhead(len: usize) -> usize;

    /// Writes the bookkeeping of an empty region.
    ///
    /// # Safety
    /// The `len` bytes at `address` belong to the heap, and their provenance is exposed. Both
    /// values are multiples of [`GRANULE`], and `compute_overhead(len) < len <= MAX_REGION_SIZE`.
    unsafe fn format(address: usize, len: usize);

    /// # Safety
    /// `format` was called for `address`, and no other handle to it is in use.
    unsafe fn open(address: usize) -> Self;

    /// With `is_thorough`, it tries harder before it refuses.
    fn allocate(&mut self, request: Request, is_thorough: bool) -> Option<NonZero<usize>>;

    /// # Safety
    /// The caller gives up `block`, which is of this region and has the given size and alignment.
    unsafe fn deallocate(&mut self, block: usize, old: Request);

    /// Changes the size of `block` without moving it, and returns whether it did. With
    /// `is_last_resort`, a shrink always succeeds.
    ///
    /// # Safety
    /// As for `deallocate`. `new_size` is valid for a [`Request`], and differs from `old.size`.
    unsafe fn resize(
        &mut self,
        block: usize,
        old: Request,
        new_size: usize,
        is_last_resort: bool,
    ) -> bool;

    /// The largest size that a thorough `allocate` serves at the least alignment.
    fn find_largest_size(&mut self) -> usize;

    fn is_empty(&mut self) -> bool;

    fn check(&self) -> Result<(), Corruption> {
        Ok(())
    }
}

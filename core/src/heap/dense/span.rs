//! A contiguous piece of the heap's memory, and its two sort keys.

use core::cell::Cell;
use core::cmp::Ordering;
use core::num::NonZero;
use core::ptr::with_exposed_provenance_mut;

use super::request::{Pool, Request};
use super::size_class::GRANULE;
use super::tree::{Index, Node};
use crate::heap::embedded::{self, RegionAllocator, Tlsf};

/// The bytes that a [`Span`] occupies.
pub const DESCRIPTOR_SIZE: usize = size_of::<Span>().next_multiple_of(GRANULE);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A region that the user added. It is never removed.
    Permanent,
    /// A region that is one acquisition.
    Acquired,
    /// An acquisition that is one block. Its descriptor is a block of some region.
    Dedicated,
}

/// ```text
/// region      | Span | the TLSF's bookkeeping | blocks and free extents ... |
/// dedicated   | one block |
/// ```
///
/// Invariant: in a region, every block and free extent starts and ends at a multiple of
/// [`GRANULE`]. A reference is `'static` only in name: it is used under the heap's lock, and not
/// after the span's removal.
pub struct Span {
    address_node: Node<Self>,
    size_node: Node<Self>,
    pub start: usize,
    pub len: usize,
    pub pool: Pool,
    /// The largest block of a region when it has no other.
    pub capacity: u32,
    /// The largest block that a region can serve, as of its last [`SizeKey`].
    pub largest_size: Cell<u32>,
    pub kind: Kind,
    /// The region has been unused since the previous timed purge.
    pub is_idle: Cell<bool>,
}

impl Span {
    pub fn new(start: usize, len: usize, kind: Kind, pool: Pool, capacity: u32) -> Self {
        let (largest_size, is_idle) = (Cell::new(capacity), Cell::new(false));
        let (address_node, size_node) = (Node::new(), Node::new());
        Self { address_node, size_node, start, len, pool, capacity, largest_size, kind, is_idle }
    }

    /// Moves `self` to `address`.
    ///
    /// # Safety
    /// The [`DESCRIPTOR_SIZE`] bytes at `address` are aligned, exposed and otherwise unused.
    pub unsafe fn store(self, address: usize) -> &'static Self {
        let descriptor = with_exposed_provenance_mut::<Self>(address);
        // SAFETY: the caller's contract.
        unsafe {
            descriptor.write(self);
            &*descriptor
        }
    }

    /// A lower bound on the capacity of a region of `len` bytes.
    pub fn compute_capacity(len: usize) -> usize {
        let Some(len) = len.checked_sub(DESCRIPTOR_SIZE) else { return 0 };
        len.saturating_sub(<Tlsf>::compute_overhead(len).next_multiple_of(GRANULE))
    }

    /// Writes the descriptor and the bookkeeping of an empty region.
    ///
    /// # Safety
    /// The `len` bytes at `start` are the heap's, and exposed. Both values are multiples of
    /// [`GRANULE`], `len` is at most `MAX_REGION_SIZE`, and `compute_capacity(len)` is not zero.
    pub unsafe fn format(start: usize, len: usize, kind: Kind, pool: Pool) -> &'static Self {
        // SAFETY: the caller's contract. The padding is a block of the new region.
        unsafe {
            <Tlsf>::format(start + DESCRIPTOR_SIZE, len - DESCRIPTOR_SIZE);
            let mut tlsf = <Tlsf>::open(start + DESCRIPTOR_SIZE);
            let padding = tlsf.find_largest_size() % GRANULE;
            if padding != 0 {
                tlsf.allocate(to_tlsf_request(padding, 1), true);
            }
            Self::new(start, len, kind, pool, tlsf.find_largest_size() as u32).store(start)
        }
    }

    /// # Safety
    /// The span is a region, and no other handle to it is in use.
    #[inline(always)]
    pub unsafe fn open(&self) -> Region {
        debug_assert!(self.kind != Kind::Dedicated);
        // SAFETY: `format` formatted this address.
        Region(unsafe { Tlsf::open(self.start + DESCRIPTOR_SIZE) })
    }

    #[inline(always)]
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.len
    }
}

/// The allocator of a region. Sizes are non-zero multiples of [`GRANULE`].
pub struct Region(pub Tlsf);

impl Region {
    #[inline]
    pub fn allocate(&mut self, request: Request) -> Option<NonZero<usize>> {
        let block = self.0.allocate(to_tlsf_request(request.size, request.align), true)?;
        debug_assert!(block.get().is_multiple_of(GRANULE));
        Some(block)
    }

    /// # Safety
    /// The caller gives up the `size` bytes at `start`, which lie in blocks of this region.
    #[inline]
    pub unsafe fn deallocate(&mut self, start: usize, size: usize) {
        // SAFETY: the contract is the same.
        unsafe { self.0.deallocate(start, to_tlsf_request(size, 1)) }
    }

    /// # Safety
    /// `block` is the caller's, is in this region, and has `size` bytes. `new_size` differs, and is
    /// at most `MAX_REGION_SIZE`.
    #[inline]
    pub unsafe fn resize(&mut self, block: usize, size: usize, new_size: usize) -> bool {
        // SAFETY: the contract is the same.
        unsafe { self.0.resize(block, to_tlsf_request(size, 1), new_size, true) }
    }
}

/// The invariant of [`Span`] provides alignments up to [`GRANULE`] without a search.
#[inline(always)]
fn to_tlsf_request(size: usize, align: usize) -> embedded::Request {
    embedded::Request { size, align: if align > GRANULE { align } else { embedded::GRANULE } }
}

pub struct ByAddress;

impl Index for ByAddress {
    type Item = Span;
    type Key = usize;

    #[inline(always)]
    fn get_node(span: &Span) -> &Node<Span> {
        &span.address_node
    }

    #[inline(always)]
    fn get_key(span: &Span) -> usize {
        span.start
    }
}

/// Sorts regions for a best-fit search. Those that the source could get back come last, so a
/// search can avoid them and a purge can find them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SizeKey {
    pub is_releasable: bool,
    pub pool: Pool,
    pub largest_size: u32,
    pub start: usize,
}

impl SizeKey {
    pub const FIRST_RELEASABLE: Self =
        Self { is_releasable: true, pool: Pool::GENERAL, largest_size: 0, start: 0 };

    /// The least key above this one.
    pub fn increment(self) -> Self {
        Self { start: self.start + 1, ..self }
    }
}

impl Ord for SizeKey {
    /// The order of the fields, in two comparisons.
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let pack = |key: &Self| {
            let group = u32::from(key.is_releasable) << Pool::BITS | key.pool.to_bits();
            (u64::from(group) << u32::BITS | u64::from(key.largest_size), key.start)
        };
        pack(self).cmp(&pack(other))
    }
}

impl PartialOrd for SizeKey {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub struct BySize;

impl Index for BySize {
    type Item = Span;
    type Key = SizeKey;

    #[inline(always)]
    fn get_node(span: &Span) -> &Node<Span> {
        &span.size_node
    }

    #[inline(always)]
    fn get_key(span: &Span) -> SizeKey {
        let largest_size = span.largest_size.get();
        let is_releasable = span.kind == Kind::Acquired && largest_size == span.capacity;
        SizeKey { is_releasable, pool: span.pool, largest_size, start: span.start }
    }
}

//! What a slow path is asked for, and which memory may serve it.

use core::alloc::Layout;

use super::size_class::{GRANULE, round_up};
use crate::heap::source::Flags;

#[derive(Clone, Copy)]
pub struct Request {
    /// A non-zero multiple of [`GRANULE`].
    pub size: usize,
    pub align: usize,
    /// The size if the block is a whole acquisition, and so needs no prefix. It is not zero.
    pub dedicated_size: usize,
    pub flags: Flags,
}

impl Request {
    /// `layout.size()` is not zero.
    #[inline(always)]
    pub fn new(layout: Layout, flags: Flags) -> Self {
        let size = round_up(layout.size());
        Self { size, align: layout.align(), dedicated_size: size, flags }
    }

    /// The size of a free extent that fits the request wherever it starts.
    #[inline(always)]
    pub fn compute_padded_size(self) -> usize {
        self.size.saturating_add(self.align.saturating_sub(GRANULE))
    }
}

/// Identifies the spans that are interchangeable: those of one zone and node, or the reserve.
///
/// From the lowest bit: 17 bits for the node plus one, 8 for the zone, and one for the reserve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pool(u32);

impl Pool {
    /// The pool of calls without flags, and the only one that refills caches.
    pub const GENERAL: Self = Self(0);
    pub const RESERVE: Self = Self(1 << (Self::BITS - 1));
    pub const BITS: u32 = Self::NODE_BITS + u8::BITS + 1;
    const NODE_BITS: u32 = u16::BITS + 1;

    #[inline(always)]
    pub fn new(flags: Flags) -> Self {
        let node_field = flags.node.map_or(0, |node| u32::from(node) + 1);
        Self(u32::from(flags.zone) << Self::NODE_BITS | node_field)
    }

    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    /// The flags with which a block of this pool is reallocated.
    pub fn to_flags(self) -> Flags {
        Flags {
            may_sleep: false,
            may_use_reserve: self == Self::RESERVE,
            zone: (self.0 >> Self::NODE_BITS) as u8,
            node: (self.0 % (1 << Self::NODE_BITS)).checked_sub(1).map(|node| node as u16),
        }
    }
}

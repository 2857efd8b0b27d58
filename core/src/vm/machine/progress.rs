//! What incremental steps have done on the stack so far.

use crate::vm::memory::Block;
use crate::vm::stack::{Bank, PerBank};
use core::num::NonZero;

/// Every slot that it counts as scanned or copied lies below the innermost frame.
pub(super) struct StackProgress {
    pub(super) barrier: Option<ReturnBarrier>,
    /// How many reference slots the marking in progress has scanned.
    pub(super) scanned_count: usize,
    /// The most scanned slots that one return has invalidated since the last step. That step scans
    /// as many more, so that a large frame cannot keep the marking from finishing.
    pub(super) invalidated_count: usize,
    /// How many reference globals lie below every frame. A running top level has the rest in its own.
    pub(super) global_count: usize,
    /// The reference global that the host has accessed last.
    pub(super) host_global: usize,
    /// Whether an allocation has asked for a step of the stack's move, at the next checkpoint.
    pub(super) is_copy_due: bool,
    pub(super) growth: PerBank<StackGrowth>,
}

pub(super) struct ReturnBarrier {
    /// The index of its frame in the scalar stack.
    pub(super) frame: NonZero<usize>,
    /// The return address that it has replaced.
    pub(super) return_address: u32,
}

/// The state of one array of the stack.
pub(super) struct StackGrowth {
    /// The bytes of its allocation that lie beyond the block that engines see.
    pub(super) hidden_size: usize,
    /// The block that it is moving to, or an empty one.
    pub(super) successor: Block,
    /// The slots between the globals and this offset in bytes are in `successor`.
    pub(super) copied_size: usize,
}

impl StackGrowth {
    /// All zeros, which take less code to initialise than [`Block::EMPTY`].
    pub(super) const NO_SUCCESSOR: Block = Block::new(core::ptr::null_mut(), 0);

    const NONE: Self = Self { hidden_size: 0, successor: Self::NO_SUCCESSOR, copied_size: 0 };
}

impl StackProgress {
    pub(super) const NONE: Self = Self {
        barrier: None,
        scanned_count: 0,
        invalidated_count: 0,
        global_count: 0,
        host_global: 0,
        is_copy_due: false,
        growth: PerBank { scalars: StackGrowth::NONE, refs: StackGrowth::NONE },
    };

    /// Whether some frames are in the successor of an array.
    #[inline(always)]
    pub(super) fn has_copied(&self) -> bool {
        self.growth.scalars.copied_size | self.growth.refs.copied_size != 0
    }

    /// Discards the work on the frame at `offsets`, on its return slot, and on all that lies above.
    pub(super) fn invalidate_from(&mut self, offsets: PerBank<usize>) {
        self.scanned_count = self.scanned_count.min(offsets.refs);
        for bank in Bank::ALL {
            let size = bank.compute_callers_size(offsets);
            self.growth[bank].copied_size = self.growth[bank].copied_size.min(size);
        }
    }
}

//! How much stack a VM keeps between calls.

use crate::bytecode::Function;

/// A stack of at most this many bytes is never worth shrinking.
pub(super) const MAX_IGNORED_SIZE: usize = 512;

/// The most slots of each bank that are reserved beyond the largest frame.
const MAX_CALLER_SLOTS: usize = 64;

/// The room that is kept on the stack, so that a call from the host need not allocate any.
pub(super) struct StackReserve {
    pub(super) scalars: FrameSizes,
    pub(super) refs: FrameSizes,
    /// A stack of at most this many bytes has no excess. Unlimited once resizing it has failed.
    pub(super) ignored_size: usize,
}

/// The frames of all functions but the top level, in slots of one bank.
pub(super) struct FrameSizes {
    max: usize,
    /// No chain of calls without recursion needs more.
    sum: usize,
}

impl FrameSizes {
    const NONE: Self = Self { max: 0, sum: 0 };

    #[inline(always)]
    fn add_frame(&mut self, slot_count: u32) {
        self.max = self.max.max(slot_count as usize);
        self.sum = self.sum.saturating_add(slot_count as usize);
    }

    #[inline(always)]
    pub(super) fn count_slots(&self) -> usize {
        self.sum.min(self.max + MAX_CALLER_SLOTS)
    }
}

impl StackReserve {
    pub(super) const NONE: Self =
        Self { scalars: FrameSizes::NONE, refs: FrameSizes::NONE, ignored_size: MAX_IGNORED_SIZE };

    #[inline(always)]
    pub(super) fn add_function(&mut self, function: Function) {
        // Each frame has a return slot, and the host reads a result from reference slot 0.
        self.scalars.add_frame(function.scalars + 1);
        self.refs.add_frame(function.refs.max(1));
    }
}

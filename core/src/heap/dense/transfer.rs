//! Batches of blocks in transit from one cache to another.
//!
//! When one CPU frees what another allocates, a batch moves between them as a linked list, in
//! constant time under the lock. Otherwise each block would be merged into its region and cut again.

use super::bin::{Batch, MAX_BATCH_LEN};
use super::size_class::{self, Class, get_class_size};

const MAX_BATCH_BYTES: usize = 16 << 10;

/// The length of every batch of `class`, which is half the greatest capacity of its bin.
#[inline]
pub fn get_batch_len(class: Class) -> usize {
    MAX_BATCH_LEN.min(MAX_BATCH_BYTES / get_class_size(class).next_power_of_two())
}

#[inline]
pub fn get_batch_bytes(class: Class) -> usize {
    get_batch_len(class) * get_class_size(class)
}

/// A stack of batches for each class.
pub struct TransferStacks {
    tops: [Option<Batch>; size_class::COUNT],
    byte_count: usize,
}

impl TransferStacks {
    pub const EMPTY: Self = Self { tops: [const { None }; size_class::COUNT], byte_count: 0 };

    pub fn byte_count(&self) -> usize {
        self.byte_count
    }

    /// # Safety
    /// `batch` has [`get_batch_len`] blocks of `class`.
    #[inline]
    pub unsafe fn push(&mut self, class: Class, mut batch: Batch) {
        let top = &mut self.tops[class.index()];
        batch.attach(top.take());
        *top = Some(batch);
        self.byte_count += get_batch_bytes(class);
    }

    /// The result has [`get_batch_len`] blocks.
    #[inline]
    pub fn pop(&mut self, class: Class) -> Option<Batch> {
        let top = &mut self.tops[class.index()];
        let mut batch = top.take()?;
        // SAFETY: `push` attached the rest of the stack.
        *top = unsafe { batch.detach() };
        self.byte_count -= get_batch_bytes(class);
        Some(batch)
    }
}

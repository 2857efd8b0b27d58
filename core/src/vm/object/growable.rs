//! Arrays that move to a larger buffer a part at a time.
//!
//! ```text
//! | Prefix | data -> `capacity` elements | the reserve |
//! ```
//!
//! The array keeps its own buffer until the successor is complete, and meanwhile appends to the
//! reserve. While any element has been copied, the array has its read-only kind: a read costs nothing
//! more, and a write traps, so that the interpreter's driver can repeat it in the successor.

use super::header::{Kind, Ref, Slot, flag};
use super::sequence::{Prefix, SequenceRef};
use crate::vm::memory::{Block, COPY_STEP_SIZE};

/// The capacity, divided by the reserve.
const RESERVE_RATIO: usize = 16;

/// An array that has [`flag::GROWABLE`].
#[derive(Clone, Copy)]
pub(crate) struct GrowableArray(SequenceRef);

impl GrowableArray {
    #[inline(always)]
    pub(crate) fn new(slot: Slot) -> Option<Self> {
        let is_growable = |object: &Ref| object.has_flag(flag::GROWABLE);
        let object = slot.filter(|_| cfg!(feature = "incremental")).filter(is_growable)?;
        // SAFETY: only an array has the flag.
        Some(Self(unsafe { SequenceRef::new_unchecked(object) }))
    }

    /// Whether an array of `kind` with this `capacity` is too large to be copied in one step.
    #[inline]
    pub(crate) fn is_needed(kind: Kind, capacity: usize) -> bool {
        kind.is_mutable_array() && capacity > COPY_STEP_SIZE / kind.element_size()
    }

    /// How many elements of `kind` are as large as the block for `capacity` of them.
    #[inline]
    pub(crate) fn compute_block_len(kind: Kind, capacity: usize) -> usize {
        let prefix_len = size_of::<Prefix>() / kind.element_size();
        capacity.saturating_add(prefix_len + capacity / RESERVE_RATIO)
    }

    /// Makes `block` the buffer of `array`, with room for `capacity` elements and a reserve.
    ///
    /// # Safety
    /// `array` must be mutable, and own only `block`, whose size is from
    /// [`compute_block_len`](Self::compute_block_len). The elements must be at `offset` in it.
    pub(crate) unsafe fn adopt_block(
        array: SequenceRef,
        block: Block,
        offset: usize,
        capacity: usize,
    ) {
        let (object, prefix) = (array.object(), block.start::<Prefix>());
        // SAFETY: `block` has room for the prefix, and for the elements after it.
        unsafe {
            let data = prefix.add(1).cast::<u8>();
            if offset != size_of::<Prefix>() {
                data.copy_from(block.start::<u8>().add(offset), Self(array).compute_size());
            }
            prefix.write(Prefix {
                block_size: block.size(),
                successor: Block::EMPTY,
                copied_size: 0,
            });
            array.set_buffer(data, capacity);
            object.set_flags(object.flags() | flag::GROWABLE);
        }
    }

    #[inline(always)]
    pub(crate) fn sequence(self) -> SequenceRef {
        self.0
    }

    #[inline(always)]
    fn get_element_size(self) -> usize {
        self.0.object().kind().element_size()
    }

    /// The size of the elements in bytes.
    #[inline(always)]
    fn compute_size(self) -> usize {
        self.0.len() * self.get_element_size()
    }

    /// How many elements fit in the block, with the reserve.
    #[inline]
    pub(crate) fn compute_max_len(self) -> usize {
        (self.0.buffer().size() - size_of::<Prefix>()) / self.get_element_size()
    }

    /// Sets the capacity, as far as the length and the block allow.
    #[inline]
    pub(crate) fn set_capacity(self, capacity: usize) {
        let capacity = capacity.min(self.compute_max_len()).max(self.0.len());
        // SAFETY: the block has room for `capacity` elements.
        unsafe { self.0.set_buffer(self.0.data(), capacity) };
    }

    #[inline(always)]
    pub(crate) fn has_successor(self) -> bool {
        // SAFETY: the prefix is initialised.
        unsafe { (*self.0.locate_prefix()).successor.size() != 0 }
    }

    /// # Safety
    /// The array must have no successor, and takes ownership of `block`. That must be larger than
    /// its own, with a size from [`compute_block_len`](Self::compute_block_len).
    #[inline]
    pub(crate) unsafe fn set_successor(self, block: Block) {
        // SAFETY: the prefix is initialised, and `copied_size` is 0 without a successor.
        unsafe { (*self.0.locate_prefix()).successor = block };
    }

    /// Abandons the move. The caller then owns the successor, which may be empty.
    #[inline]
    pub(crate) fn take_successor(self) -> Block {
        self.restart_copy();
        // SAFETY: the prefix is initialised, and the array is complete without its successor.
        unsafe { (&raw mut (*self.0.locate_prefix()).successor).replace(Block::EMPTY) }
    }

    /// Forgets what has been copied, so that the array is mutable.
    #[inline]
    pub(crate) fn restart_copy(self) {
        self.invalidate_from(0);
        // SAFETY: no copy is left for a write to outdate.
        unsafe { self.unprotect() };
    }

    /// Forgets the copies of the elements from `index` on.
    #[inline]
    pub(crate) fn invalidate_from(self, index: usize) {
        // SAFETY: the prefix is initialised, and no other reference to it exists.
        let copied_size = unsafe { &mut (*self.0.locate_prefix()).copied_size };
        *copied_size = index.saturating_mul(self.get_element_size()).min(*copied_size);
    }

    /// Gives the array its mutable kind.
    ///
    /// # Safety
    /// Before the next [`copy_step`](Self::copy_step), every element that has been written since
    /// must be [mirrored](Self::mirror_write) or [invalidated](Self::invalidate_from).
    #[inline(always)]
    pub(crate) unsafe fn unprotect(self) {
        // SAFETY: the array owns its buffer, which is aligned.
        unsafe { (*self.0.as_ptr()).header.kind = self.0.object().kind().to_mutable() };
    }

    /// Copies the bytes of elements from `start` to `end` to the successor.
    ///
    /// # Safety
    /// There must be a successor, and the range must be within the array's block.
    #[inline]
    unsafe fn copy_bytes(self, start: usize, end: usize) {
        // SAFETY: the successor has the same layout, and is larger.
        unsafe {
            let target = (*self.0.locate_prefix()).successor.start::<Prefix>().add(1).cast::<u8>();
            target.add(start).copy_from_nonoverlapping(self.0.data().add(start), end - start);
        }
    }

    /// Updates the copy, if there is one, of the widest value that can be written at `index`.
    pub(crate) fn mirror_write(self, index: usize) {
        let start = index.saturating_mul(self.get_element_size());
        // SAFETY: bytes below `copied_size` are in both blocks.
        unsafe {
            let end = start.saturating_add(size_of::<i64>());
            let end = end.min((*self.0.locate_prefix()).copied_size);
            if start < end {
                self.copy_bytes(start, end);
            }
        }
    }

    /// Copies a step's worth of elements, and enough for the move to end before the reserve does,
    /// as `appended_count` have just taken from it. Returns how many bytes it copied, and the block
    /// to free, which is empty unless the move has ended.
    ///
    /// # Safety
    /// The array must have a successor and be [unprotected](Self::unprotect), and no handle to it
    /// may be in use.
    pub(crate) unsafe fn copy_step(self, appended_count: usize) -> (usize, Block) {
        self.invalidate_from(self.0.len());
        let (prefix, element_size) = (self.0.locate_prefix(), self.get_element_size());
        let max_size = (appended_count * element_size).saturating_mul(RESERVE_RATIO + 2);
        // SAFETY: the range is within the elements. Once all are copied, the successor holds them
        // after room for its prefix.
        unsafe {
            let Prefix { successor, copied_size: start, .. } = *prefix;
            let size = max_size.max(COPY_STEP_SIZE).min(self.compute_size() - start);
            self.copy_bytes(start, start + size);
            if start + size < self.compute_size() {
                (*prefix).copied_size = start + size;
                (*self.0.as_ptr()).header.kind = self.0.object().kind().to_frozen();
                return (size, Block::EMPTY);
            }
            let old_block = self.0.buffer();
            let max_len = (successor.size() - size_of::<Prefix>()) / element_size;
            let capacity = max_len - max_len / (RESERVE_RATIO + 1);
            Self::adopt_block(self.0, successor, size_of::<Prefix>(), capacity);
            (size, old_block)
        }
    }
}

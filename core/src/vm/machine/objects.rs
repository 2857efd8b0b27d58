//! Creating and growing objects.
//!
//! Every function here may collect, unless it only shrinks an object. So each object that is passed
//! in, or whose bytes are, must be in a slot or pinned.

use super::state::Machine;
use crate::vm::hint::for_each_rolled;
use crate::vm::memory::Block;
use crate::vm::object::{
    ArrayMut, GrowableArray, Kind, MAX_LEN, Ref, Sequence, SequenceRef, Slot, Str, UntypedArray,
    flag,
};
use crate::vm::trap::TrapKind;

/// From this length on, a concatenation is built so that appending to it need not copy it.
const APPEND_IN_PLACE_FROM: usize = 128;

/// How many elements of `kind` are as large as the block for `capacity` of them.
#[inline(always)]
fn compute_block_len(kind: Kind, capacity: usize, has_reserve: bool) -> usize {
    if has_reserve { GrowableArray::compute_block_len(kind, capacity) } else { capacity }
}

impl Machine<'_> {
    /// Allocates an object of `size` bytes, and initialises its header at `offset`.
    ///
    /// # Safety
    /// As for [`add_object`](crate::vm::gc::ObjectHeap::add_object).
    #[cfg_attr(not(compact), inline(always))]
    pub(super) unsafe fn new_object(
        &mut self,
        kind: Kind,
        offset: usize,
        size: usize,
    ) -> Result<Ref, TrapKind> {
        // SAFETY: `size` includes the header, which lies at `offset`.
        unsafe {
            let block = self.allocate(size)?;
            self.fuel.charge_bytes(size);
            Ok(self.heap.add_object(block.start::<u8>().add(offset), kind))
        }
    }

    /// Creates a struct whose fields are copies of `scalars` and `refs`.
    ///
    /// # Safety
    /// Each must be a range of at most 255 slots in the frame.
    #[inline]
    pub(crate) unsafe fn new_struct(
        &mut self,
        scalars: *const [i64],
        refs: *const [Slot],
    ) -> Result<Ref, TrapKind> {
        let counts = (scalars.len() as u8, refs.len() as u8);
        let (offset, size) = Ref::struct_extent(counts.0, counts.1);
        // SAFETY: the object has room for these fields, and a collection does not move the slots.
        unsafe {
            let object = self.new_object(Kind::Struct, offset, size)?;
            ((*object.as_ptr()).scalars, (*object.as_ptr()).refs) = counts;
            let (scalars, refs) = (scalars.cast::<i64>(), refs.cast::<Slot>());
            for_each_rolled(counts.0.into(), |index| {
                (*object.scalar_fields().add(index)).0 = *scalars.add(index)
            });
            for_each_rolled(counts.1.into(), |index| {
                *object.ref_field_at(index) = *refs.add(index)
            });
            if self.heap.is_barrier_active() {
                for_each_rolled(counts.1.into(), |index| self.heap.record_store(*refs.add(index)));
            }
            Ok(object)
        }
    }

    /// Allocates an object of `size` bytes that begins with an empty sequence of no capacity.
    ///
    /// # Safety
    /// `kind` must not be `Struct`, and `size` must be that kind's. The caller must initialise any
    /// fields after the sequence before the next allocation.
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) unsafe fn new_sequence(
        &mut self,
        kind: Kind,
        size: usize,
    ) -> Result<SequenceRef, TrapKind> {
        debug_assert!(size >= size_of::<Sequence>());
        // SAFETY: the object has room for a sequence, whose fields this initialises.
        unsafe {
            let sequence = SequenceRef::new_unchecked(self.new_object(kind, 0, size)?);
            sequence.set_len(0);
            sequence.set_buffer(Block::EMPTY.start(), 0);
            Ok(sequence)
        }
    }

    /// Adds a spare to the objects that lend the host's buffers.
    #[cold]
    pub(crate) fn add_loan_object(&mut self) -> Result<(), TrapKind> {
        // SAFETY: a detached array is only a sequence, and this one is new.
        unsafe {
            let object = self.new_sequence(Kind::Detached, size_of::<Sequence>())?;
            self.heap.loans.add_spare(object);
        }
        Ok(())
    }

    /// Reallocates `buffer` to `capacity` elements of `kind`.
    ///
    /// # Safety
    /// As for [`resize`](Self::resize).
    pub(super) unsafe fn resize_buffer(
        &mut self,
        buffer: Block,
        kind: Kind,
        capacity: usize,
    ) -> Result<Block, TrapKind> {
        let size = capacity.checked_mul(kind.element_size());
        let size = size.filter(|_| capacity <= MAX_LEN).ok_or(TrapKind::OutOfMemory)?;
        // SAFETY: the same contract.
        unsafe { self.resize(buffer, size) }
    }

    /// Reallocates the buffer of `sequence` to `capacity` elements.
    ///
    /// # Safety
    /// `sequence` must be a mutable array or a map, and `capacity` must cover its elements.
    pub(super) unsafe fn set_capacity(
        &mut self,
        sequence: SequenceRef,
        capacity: usize,
    ) -> Result<(), TrapKind> {
        let kind = sequence.object().kind();
        debug_assert!(kind.is_mutable_array() || kind == Kind::Map);
        debug_assert!(capacity >= sequence.len());
        let has_reserve = GrowableArray::new(Some(sequence.object())).is_some()
            || self.needs_reserve(kind, capacity);
        self.heap.free_successor(sequence.object());
        // SAFETY: `sequence` owns its buffer, which is replaced by its reallocation.
        unsafe {
            let (old, block_len) =
                (sequence.buffer(), compute_block_len(kind, capacity, has_reserve));
            let offset = sequence.data().addr() - old.start::<u8>().addr();
            let buffer = self.resize_buffer(old, kind, block_len)?;
            sequence.set_buffer(buffer.start(), capacity);
            if has_reserve {
                GrowableArray::adopt_block(sequence, buffer, offset, capacity);
            }
            self.fuel.charge_bytes(buffer.size());
        }
        Ok(())
    }

    /// Creates an empty, pinned array. Until the next allocation, stores to it need no barrier.
    ///
    /// # Safety
    /// `kind` must be an array's.
    pub(crate) unsafe fn new_array(
        &mut self,
        kind: Kind,
        capacity: usize,
    ) -> Result<SequenceRef, TrapKind> {
        // SAFETY: an array is only a sequence, and this one takes ownership of the new buffer. The
        // object is allocated last, so that no marking step has seen it.
        unsafe {
            let has_reserve = self.needs_reserve(kind, capacity);
            let block_len = compute_block_len(kind, capacity, has_reserve);
            let buffer = self.resize_buffer(Block::EMPTY, kind, block_len)?;
            let array = self
                .new_sequence(kind, size_of::<Sequence>())
                .inspect_err(|_| self.heap.free(buffer))?;
            array.set_buffer(buffer.start(), capacity);
            if has_reserve {
                GrowableArray::adopt_block(array, buffer, 0, capacity);
            }
            self.heap.pin(array.object());
            self.fuel.charge_bytes(buffer.size());
            Ok(array)
        }
    }

    /// Creates an empty, pinned array of references.
    #[inline(always)]
    pub(crate) fn new_ref_array(&mut self, capacity: usize) -> Result<ArrayMut<Slot>, TrapKind> {
        // SAFETY: `Refs` is a mutable array of slots.
        unsafe { Ok(ArrayMut::new_unchecked(self.new_array(Kind::Refs, capacity)?.object())) }
    }

    /// Creates a pinned array with a copy of the `len` elements at `source`.
    ///
    /// # Safety
    /// As for [`new_array`](Self::new_array), and `source` must hold `len` elements of `kind`, even
    /// after a collection.
    pub(crate) unsafe fn copy_array(
        &mut self,
        kind: Kind,
        source: *const u8,
        len: usize,
    ) -> Result<Ref, TrapKind> {
        // SAFETY: the new buffer has room for exactly these elements.
        unsafe {
            let array = self.new_array(kind, len)?;
            array.data().copy_from_nonoverlapping(source, len * kind.element_size());
            array.set_len(len);
            Ok(array.object())
        }
    }

    /// The capacity that `array` grows to for `additional` more elements, or 0 if it has room.
    #[inline(always)]
    pub(crate) fn plan_growth(array: UntypedArray, additional: usize) -> usize {
        let (array, len) = (array.sequence(), array.sequence().len());
        let required = len.saturating_add(additional);
        if required <= array.capacity() { 0 } else { required.max(2 * len).max(4) }
    }

    /// Reserves capacity for `additional` more elements.
    ///
    /// # Safety
    /// `array` must be reachable from a root.
    pub(crate) unsafe fn reserve(
        &mut self,
        array: UntypedArray,
        additional: usize,
    ) -> Result<(), TrapKind> {
        let capacity = Self::plan_growth(array, additional);
        let (array, len) = (array.sequence(), array.sequence().len());
        if capacity == 0 {
            return Ok(());
        }
        if array.object().has_flag(flag::LENT) {
            return Err(TrapKind::LentBuffer);
        }
        // Near the end of the budget, an eighth more may fit where double does not.
        // SAFETY: the array is mutable, and both capacities are at least `len`.
        unsafe {
            self.set_capacity(array, capacity)
                .or_else(|_| self.set_capacity(array, len.saturating_add(additional.max(len / 8))))
        }
    }

    /// Appends a new string with a copy of `text`.
    ///
    /// # Safety
    /// `array`, and the object that holds `text` if one does, must be reachable from a root.
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) unsafe fn push_str(
        &mut self,
        array: ArrayMut<Slot>,
        text: &str,
    ) -> Result<(), TrapKind> {
        // Reserve first: the new string would have no root while the array grew.
        if !array.has_spare_capacity() {
            // SAFETY: the caller guarantees the root.
            unsafe { self.reserve(array.untyped(), 1) }?;
        }
        let string = Some(self.new_str(text)?.object());
        self.heap.record_store(string);
        array.push_within_capacity(string);
        Ok(())
    }

    /// Creates an empty string with room to [`append`](Str::append) `capacity` bytes.
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) fn new_str_with_capacity(&mut self, capacity: usize) -> Result<Str, TrapKind> {
        if capacity > MAX_LEN - size_of::<Sequence>() {
            return Err(TrapKind::OutOfMemory);
        }
        // SAFETY: `capacity` bytes follow the sequence.
        unsafe {
            Ok(Str::initialise(
                self.new_sequence(Kind::Str, size_of::<Sequence>() + capacity)?,
                capacity,
            ))
        }
    }

    #[cfg_attr(not(compact), inline(always))]
    pub(crate) fn new_str(&mut self, text: &str) -> Result<Str, TrapKind> {
        let string = self.new_str_with_capacity(text.len())?;
        string.append(text);
        Ok(string)
    }

    /// Returns `left + tail`.
    ///
    /// A long result is a prefix of a hidden owner. Appending to the longest such prefix appends to
    /// the owner, which no shorter prefix can observe, so a loop of `s += x` takes linear time.
    ///
    /// # Safety
    /// `left`, and the object that holds `tail` if one does, must be reachable from a root.
    pub(crate) unsafe fn concat(&mut self, left: Str, tail: &str) -> Result<Str, TrapKind> {
        let head = left.as_str();
        let len = head.len() + tail.len();
        let growing = left.owner().filter(|owner| owner.as_str().len() == head.len());
        self.require_fuel(tail.len() / 8)?;
        if let Some(owner) = growing.filter(|owner| owner.append(tail)) {
            self.fuel.charge_bytes(tail.len());
            return self.new_prefix(owner);
        }
        let spare = if growing.is_some() { len / 2 } else { 0 };
        self.require_allocation(len, spare / 8)?;
        let whole = self.new_str_with_capacity(len.saturating_add(spare));
        let whole = whole.or_else(|_| self.new_str_with_capacity(len))?;
        whole.append(head);
        whole.append(tail);
        if head.len() < APPEND_IN_PLACE_FROM { Ok(whole) } else { self.new_prefix(whole) }
    }

    /// Creates a string that shares all the bytes that `owner` holds now.
    fn new_prefix(&mut self, owner: Str) -> Result<Str, TrapKind> {
        self.heap.pin(owner.object());
        let prefix = self.new_str_with_capacity(size_of::<Slot>())?;
        self.heap.unpin();
        // SAFETY: `prefix` is new and has this capacity, and `concat` passes no prefix as `owner`.
        unsafe { prefix.share_bytes(owner) };
        Ok(prefix)
    }
}

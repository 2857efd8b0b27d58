//! Routines that compare, move or reserve many elements at once.

use super::operands::{Operation, Outcome};
use crate::vm::object::{Kind, MAX_LEN, Map, Ref, SequenceRef, Slot, UntypedArray};
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::trap::TrapKind;
use core::slice::from_raw_parts;

#[inline(always)]
fn compute_size(sequence: SequenceRef, count: usize) -> usize {
    count * sequence.object().kind().element_size()
}

impl Operation<'_> {
    fn read_count(&self, field: Field) -> Result<usize, TrapKind> {
        let count = u64::try_from(self.int(field)).map_err(|_| TrapKind::Range)?;
        Ok(usize::try_from(count).unwrap_or(usize::MAX))
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn compare_arrays(&mut self) -> Outcome {
        let read_bytes = |field| {
            let array =
                SequenceRef::among(self.stack.cursor().object(field), Kind::Frozen, Kind::Scalars)?;
            // SAFETY: its slot keeps the array live, and nothing here modifies it.
            Ok::<_, TrapKind>(unsafe {
                from_raw_parts(array.data(), compute_size(array, array.len()))
            })
        };
        let (left, right) = (read_bytes(B)?, read_bytes(C)?);
        self.consume_fuel(left.len().min(right.len()) / 8)?;
        self.put((left == right).into())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn reserve_elements(&mut self) -> Outcome {
        let (slot, additional) = (self.stack.cursor().object(A), self.read_count(B)?);
        match slot.map(Ref::kind) {
            Some(Kind::Map) if cfg!(feature = "maps") => {
                self.reserve_entries(Map::any(slot)?, additional)
            }
            _ => self.reserve(UntypedArray::new(slot)?, additional),
        }
    }

    fn reserve_entries(&mut self, map: Map, additional: usize) -> Outcome {
        map.invalidate_cursors();
        if additional <= map.sequence().capacity() - map.used() {
            return Ok(());
        }
        // Geometric growth keeps a loop of small reservations linear.
        let capacity = map.len().saturating_add(additional.max(map.len() / 2));
        let size = capacity.checked_mul(Kind::Map.element_size()).filter(|_| capacity <= MAX_LEN);
        self.require_allocation(size.ok_or(TrapKind::OutOfMemory)?, map.used() + capacity)?;
        // SAFETY: `capacity` is at least the length.
        unsafe { self.resize_map(map, capacity) }?;
        if map.sequence().capacity() == capacity { Ok(()) } else { Err(TrapKind::OutOfMemory) }
    }

    #[inline]
    pub(super) fn truncate(&mut self) -> Outcome {
        UntypedArray::new(self.stack.cursor().object(A))?.truncate(self.read_count(B)?)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn extend(&mut self) -> Outcome {
        let array = UntypedArray::new(self.stack.cursor().object(A))?;
        let (target, kind) = (array.sequence(), array.sequence().object().kind());
        let first_kind = if kind == Kind::Bytes { Kind::Str } else { kind.to_frozen() };
        let source = SequenceRef::among(self.stack.cursor().object(B), first_kind, kind)?;
        let (len, count) = (target.len(), source.len());
        self.reserve(array, count)?;
        // SAFETY: both have the same element type, and `target` has room. `source` may be `target`,
        // so its buffer is read after the reservation; the ranges do not overlap even then.
        unsafe {
            let end = target.data().add(compute_size(target, len));
            end.copy_from_nonoverlapping(source.data(), compute_size(target, count));
            target.set_len(len + count);
            self.finish_copy(target, len, count);
        }
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn move_tail(&mut self) -> Outcome {
        let array = UntypedArray::new(self.stack.cursor().object(A))?.sequence();
        let (from, to) = (self.int(B) as u64, self.int(C) as u64);
        let count = (array.len() as u64).checked_sub(from.max(to)).ok_or(TrapKind::Index)? as usize;
        self.require_fuel(compute_size(array, count) / 8)?;
        // SAFETY: `count` elements from either index are inside the array.
        unsafe {
            let locate = |index| array.data().add(compute_size(array, index as usize));
            locate(to).copy_from(locate(from), compute_size(array, count));
            self.finish_copy(array, to as usize, count);
        }
        Ok(())
    }

    /// Charges for `count` elements that were copied to index `start`, and applies the write barrier.
    ///
    /// # Safety
    /// They must be inside `array`, which must be mutable.
    unsafe fn finish_copy(&mut self, array: SequenceRef, start: usize, count: usize) {
        self.fuel.charge_bytes(compute_size(array, count));
        if array.object().kind() == Kind::Refs && self.heap.is_barrier_active() {
            // SAFETY: the elements are initialised slots, and the barrier does not modify them.
            let slots = unsafe { from_raw_parts(array.data().cast::<Slot>().add(start), count) };
            slots.iter().for_each(|&slot| self.heap.record_store(slot));
        }
    }
}

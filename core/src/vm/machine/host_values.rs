//! Creating the objects of the host's values, which are filled in after they have a root.
//!
//! Every function here may collect.

use super::state::Machine;
use crate::vm::memory::Block;
use crate::vm::object::{Cell, HostObject, Key, Kind, Map, Ref, SequenceRef, Slot};
use crate::vm::trap::TrapKind;
use core::ptr::slice_from_raw_parts_mut;

impl Machine<'_> {
    /// Creates a struct whose fields are 0 and `none`.
    #[inline]
    pub(crate) fn new_blank_struct(&mut self, scalars: u8, refs: u8) -> Result<Ref, TrapKind> {
        if !cfg!(feature = "structs") {
            return Err(TrapKind::WrongKind);
        }
        let (offset, size) = Ref::struct_extent(scalars, refs);
        // SAFETY: the object has room for these fields, before and after its header.
        unsafe {
            let object = self.new_object(Kind::Struct, offset, size)?;
            ((*object.as_ptr()).scalars, (*object.as_ptr()).refs) = (scalars, refs);
            object.scalar_fields().write_bytes(0, scalars.into());
            object.as_ptr().cast::<Slot>().sub(refs.into()).write_bytes(0, refs.into());
            Ok(object)
        }
    }

    /// Creates an object that owns `value`.
    #[inline]
    pub(crate) fn new_host_object<T: Send + 'static>(&mut self, value: T) -> Result<Ref, TrapKind> {
        const { assert!(cfg!(feature = "structs"), "a host type needs the `structs` feature") };
        // SAFETY: the object has the size for `T`, and is initialised at once.
        unsafe {
            let sequence = self.new_sequence(Kind::Host, HostObject::compute_size::<T>())?;
            HostObject::initialise(sequence, value);
            Ok(sequence.object())
        }
    }

    /// An array of `kind` that refers to `elements` until the loans are detached.
    ///
    /// # Safety
    /// As for `LoanPool::lend`.
    #[inline(always)]
    pub(crate) unsafe fn lend_slice<T>(
        &mut self,
        kind: Kind,
        elements: *mut [T],
    ) -> Result<Slot, TrapKind> {
        let len = i32::try_from(elements.len()).map_err(|_| TrapKind::Range)?;
        if self.heap.loans.count_spares() == 0 {
            self.add_loan_object()?;
        }
        // SAFETY: the same contract.
        Ok(unsafe { self.heap.loans.lend(kind, elements.cast(), len as usize) }
            .map(SequenceRef::object))
    }

    /// The cell of `key` in `map`. A new entry has the value 0 or `none`.
    ///
    /// # Safety
    /// `key` must be of the map's key type. Both must be reachable from a root, and the map must
    /// not be in an incremental rebuild.
    pub(crate) unsafe fn find_or_insert(
        &mut self,
        map: Map,
        key: Key,
    ) -> Result<*mut Cell, TrapKind> {
        loop {
            // SAFETY: the caller guarantees `key`, and zero bits are a value of either bank.
            unsafe {
                let probe = map.search(key, self.heap.hash_seed(), None);
                self.charge_or_defer(probe.cost);
                match probe.value() {
                    Some(cell) => return Ok(cell),
                    None => self.insert_entry(map, probe, key, Cell { scalar: 0 })?,
                }
            }
            self.heap.record_store(key.object());
        }
    }
}

/// Zeroed slots outside the stack and the memory budget. The reference slots are roots.
pub(crate) struct TemporarySlots<'m, 'a> {
    pub(crate) machine: &'m mut Machine<'a>,
    /// The scalar slots, and then the reference slots.
    block: Block,
    refs: *mut [Slot],
    previous_roots: *const [Slot],
    /// The memory budget, which is extended by the size of `block` meanwhile.
    limit: usize,
}

impl<'m, 'a> TemporarySlots<'m, 'a> {
    pub(crate) fn new(
        machine: &'m mut Machine<'a>,
        scalar_count: usize,
        ref_count: usize,
    ) -> Result<Self, TrapKind> {
        let scalar_size = scalar_count.saturating_mul(size_of::<i64>());
        let size = ref_count.saturating_mul(size_of::<Slot>()).saturating_add(scalar_size);
        let limit = machine.heap.limit();
        machine.heap.set_limit(limit.saturating_add(size));
        // SAFETY: the block is empty.
        let block = unsafe { machine.resize_zeroed(Block::EMPTY, size) };
        let block = block.inspect_err(|_| Self::restore_limit(machine, limit))?;
        let refs = slice_from_raw_parts_mut(
            block.start::<Slot>().wrapping_byte_add(scalar_size),
            ref_count,
        );
        // SAFETY: the slots are `None`, and dropping `self` replaces them before it frees them.
        let previous_roots = unsafe { machine.heap.host_roots.replace_temporary(refs) };
        Ok(Self { machine, block, refs, previous_roots, limit })
    }

    fn restore_limit(machine: &mut Machine<'_>, limit: usize) {
        machine.heap.set_limit(limit);
        machine.heap.clamp_threshold();
    }

    #[inline(always)]
    pub(crate) fn scalars(&self) -> *mut i64 {
        self.block.start()
    }

    #[inline(always)]
    pub(crate) fn refs(&self) -> *mut [Slot] {
        self.refs
    }
}

impl Drop for TemporarySlots<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: the previous roots belong to an enclosing value, and `block` is from this heap.
        unsafe {
            self.machine.heap.host_roots.replace_temporary(self.previous_roots);
            self.machine.heap.free(self.block);
        }
        Self::restore_limit(self.machine, self.limit);
    }
}

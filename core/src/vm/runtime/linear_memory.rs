//! The operations that grow the linear memory, or write a range of it.

use super::operands::{Operation, Outcome};
use crate::bytecode::{ConstantArray, Op};
use crate::vm::linear_memory::UNMETERED_SIZE;
use crate::vm::object::{Kind, SequenceRef};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;

impl Operation<'_> {
    /// Runs `op`, which is one of the linear memory's.
    #[inline(always)]
    pub(super) fn perform_on_memory(&mut self, op: Op) -> Outcome {
        match op {
            Op::MemoryGrow => self.grow_memory(),
            Op::MemoryMap => self.map_constant_data(),
            Op::MemoryInit => self.initialise_memory(),
            Op::MemoryFill => self.fill_memory(),
            _ => {
                let [source, size] = [B, C].map(|field| self.int(field) as u32);
                let source = self.linear_memory.map.locate(source, size)?;
                // SAFETY: `locate` checked the range.
                unsafe { self.copy_to_memory(source, size) }
            }
        }
    }

    /// The `size` bytes at the address in slot `a`. Consumes the fuel for writing them.
    #[inline(always)]
    fn locate_destination(&mut self, size: u32) -> Result<*mut u8, TrapKind> {
        let destination = self.linear_memory.map.locate_mut(self.int(A) as u32, size)?;
        self.consume_fuel((size as usize).saturating_sub(UNMETERED_SIZE) / 8)?;
        Ok(destination)
    }

    /// # Safety
    /// `source` must have `size` readable bytes.
    unsafe fn copy_to_memory(&mut self, source: *const u8, size: u32) -> Outcome {
        // SAFETY: both ranges are valid, and `copy_from` lets them overlap.
        unsafe { self.locate_destination(size)?.copy_from(source, size as usize) };
        Ok(())
    }

    fn fill_memory(&mut self) -> Outcome {
        let (byte, size) = (self.int(B) as u8, self.int(C) as u32);
        // SAFETY: the destination has `size` writable bytes.
        unsafe { self.locate_destination(size)?.write_bytes(byte, size as usize) };
        Ok(())
    }

    fn initialise_memory(&mut self) -> Outcome {
        let source = SequenceRef::among(self.stack.cursor().object(B), Kind::Str, Kind::Bytes)?;
        let [start, size] = self.stack.cursor().pair(C).map(|operand| operand as u32);
        if start.checked_add(size).is_none_or(|end| end as usize > source.len()) {
            return Err(TrapKind::MemoryAccess);
        }
        // SAFETY: the range is inside `source`, whose elements are bytes.
        unsafe { self.copy_to_memory(source.data().add(start as usize), size) }
    }

    fn map_constant_data(&mut self) -> Outcome {
        let (address, array) = (self.int(A) as u32, self.stack.cursor().unsigned(B) as u32);
        let Some(ConstantArray::Packed(_, data)) = self.module.image().array(array) else {
            return Err(TrapKind::WrongKind);
        };
        let data = core::ptr::from_ref(data);
        // Threaded handlers have no slow path, so the image runs in place from now on.
        let threaded_code = self.stack.take_threaded_code();
        // SAFETY: an engine checks for the threaded code after a runtime operation. The image
        // outlives the machine.
        unsafe {
            self.heap.free(threaded_code);
            self.linear_memory.map_constant(address, &*data)
        }
    }

    #[inline(never)]
    fn grow_memory(&mut self) -> Outcome {
        let is_required = self.stack.cursor().unsigned(C) != 0;
        let size = u32::try_from(self.int(B)).or(Err(TrapKind::OutOfMemory));
        match size.and_then(|size| self.extend_memory(size)) {
            Ok(()) => self.put(1),
            Err(TrapKind::OutOfMemory) if !is_required => self.put(0),
            failure => failure,
        }
    }

    fn extend_memory(&mut self, size: u32) -> Outcome {
        let memory = &self.linear_memory;
        let size = size.max(memory.map.size);
        let [old_size, new_size] = [memory.map.size, size].map(|it| memory.compute_buffer_size(it));
        if new_size <= memory.capacity() {
            self.consume_fuel((new_size - old_size) / 8)?;
        } else {
            let block = memory.get_owned_block().ok_or(TrapKind::OutOfMemory)?;
            let available = self.heap.limit().saturating_sub(self.heap.used());
            self.require_allocation(new_size, 0)?;
            // Geometric growth keeps the copying linear. It leaves most of the budget to the stack.
            let spare_size = (old_size / 2).min(available.saturating_sub(new_size - old_size) / 4);
            // SAFETY: `block` is the machine's, and a failed `resize` leaves it unchanged.
            unsafe {
                let block = match self.resize(block, new_size.saturating_add(spare_size)) {
                    Err(_) if spare_size != 0 => self.resize(block, new_size),
                    outcome => outcome,
                }?;
                self.linear_memory.set_owned_block(block);
            }
            self.fuel.charge_bytes(new_size);
        }
        // SAFETY: the capacity is now at least `new_size`.
        unsafe { self.linear_memory.extend(size) };
        Ok(())
    }
}

//! Allocating the tables that an image needs before it runs.

use super::state::{Host, Machine};
use crate::bytecode::reciprocal::Reciprocal;
use crate::bytecode::{ConstantArray, Image, MAX_IMPORT_PARAMETERS, Section, Type};
use crate::vm::host::HostTable;
use crate::vm::object::{Header, Kind, Ref, Sequence, Slot, flag};
use crate::vm::trap::TrapKind;
use core::ptr::NonNull;

impl Machine<'_> {
    /// Replaces the module's image with a copy of `image` in the machine's own memory.
    ///
    /// # Safety
    /// [`allocate_tables`](Self::allocate_tables) must not have been called.
    pub(crate) unsafe fn copy_image(&mut self, image: Image<'_>) -> Result<(), TrapKind> {
        let block = self.allocate_zeroed(image.as_bytes().len() as u32, 1)?;
        // SAFETY: the module is not linked, and `block` has the image's size.
        unsafe { self.module.set_image_copy(image, block) };
        Ok(())
    }

    /// Links the module, and allocates its tables and the host table. Call it once.
    pub(crate) fn allocate_tables(&mut self) -> Result<(), TrapKind> {
        let allocate = |machine: &mut Self, section, element_size| {
            machine.allocate_zeroed(machine.module.image().count(section), element_size)
        };
        let image = self.module.image();
        let constant_count = image.count(Section::Literals) + image.count(Section::Arrays);
        // SAFETY: each block is zeroed, and has an element for each record of its section.
        unsafe {
            let block = self.allocate_zeroed(constant_count, size_of::<Slot>())?;
            self.module.link(block);
            let block = allocate(self, Section::Imports, HostTable::<dyn Host>::SLOT_SIZE)?;
            self.hosts.set_block(block);
            // Without a wide multiplier, dividing is faster than using a reciprocal.
            if usize::BITS == 64 {
                let block = allocate(self, Section::Divisors, size_of::<Reciprocal>())?;
                self.module.set_reciprocals(block);
            }
            self.create_constants(constant_count)
        }
    }

    /// Creates an object for each literal and constant array, so that using one never allocates.
    ///
    /// # Safety
    /// The module must be linked, with `count` slots in its literal cache.
    unsafe fn create_constants(&mut self, count: u32) -> Result<(), TrapKind> {
        self.constants = self.allocate_zeroed(count, size_of::<Sequence>())?;
        let (image, slots) = (self.module.image(), self.module.literal_cache().cast::<Slot>());
        // Derived from the whole image, because `Str::words` reads before the start of a string.
        let locate = |bytes: &[u8]| image.as_bytes().as_ptr().with_addr(bytes.as_ptr().addr());
        for index in 0..count {
            let (kind, data, len) = match index.checked_sub(self.module.literal_count() as u32) {
                None => {
                    // SAFETY: the module has this literal.
                    let text = unsafe { self.module.literal(index) };
                    (Kind::Str, locate(text.as_bytes()), text.len())
                }
                Some(array) => match image.array(array).ok_or(TrapKind::WrongKind)? {
                    ConstantArray::Packed(kind, bytes) => {
                        let kind = Kind::from(kind).to_frozen();
                        (kind, locate(bytes), bytes.len() / kind.element_size())
                    }
                    ConstantArray::Strings(range) => {
                        let first = slots.wrapping_add(range.start as usize);
                        (Kind::FrozenRefs, first.cast_const().cast(), range.len())
                    }
                },
            };
            let header = Header::new(None, kind, flag::MARKED | flag::CONSTANT);
            // SAFETY: both tables have an element `index`. They and the image outlive every object,
            // and an object of a read-only kind and no capacity is never written or freed.
            unsafe {
                let object =
                    NonNull::new_unchecked(self.constants.start::<Sequence>().add(index as usize));
                object.write(Sequence {
                    header,
                    len: len as u32,
                    capacity: 0,
                    data: data.cast_mut(),
                });
                *slots.add(index as usize) = Some(Ref::from_header(object.cast()));
            }
        }
        Ok(())
    }

    /// The bytes that loading has set aside so that calls and constants need not allocate.
    #[cfg(feature = "migrate")]
    pub(crate) fn compute_reserved_size(&self) -> usize {
        let loan_size = self.heap.loans.count_spares() * size_of::<Sequence>();
        let stack_size = self.stack.scalar_block().size() + self.stack.ref_block().size();
        // The stack grows geometrically, so a larger first size also makes its later sizes larger.
        self.constants.size() + loan_size + 2 * stack_size
    }

    /// Reserves what a call from the host needs, so that it need not allocate: room on the stack,
    /// and an object for each array that it can be lent.
    ///
    /// # Safety
    /// [`allocate_tables`](Self::allocate_tables) must have succeeded.
    pub(crate) unsafe fn reserve_for_calls(&mut self) -> Result<(), TrapKind> {
        for index in 1..self.module.image().count_functions() {
            // SAFETY: the module is linked, and has this function.
            let function = unsafe { self.module.function(index as usize) };
            self.stack_reserve.add_function(function);
            let parameters = self.module.image().symbol(function.symbol).parameters();
            let loan_count = parameters.filter(|parameter| is_lendable(*parameter)).count();
            for _ in self.heap.loans.count_spares()..loan_count.min(MAX_IMPORT_PARAMETERS) {
                self.add_loan_object()?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_lendable(parameter: Type) -> bool {
    parameter == Type::Bytes || (parameter as u8).is_ascii_uppercase() && parameter != Type::Strs
}

//! A run of slots in each bank, through which values cross between host and script.

use super::codec::{Position, Reader, Writer};
use super::shape::Layout;
use super::signature::ExactTypes;
use crate::vm::TrapKind;
use crate::vm::machine::Machine;
use crate::vm::object::{Kind, Ref, SequenceRef, Slot, UntypedArray};
#[cfg(feature = "structs")]
use crate::vm::stack::Field;

/// Takes or gives values in order, each from the next slot of its bank.
///
/// It is `pub` only to appear in the sealed traits, which other crates cannot name.
pub struct Slots<'m, 'a> {
    pub(super) machine: &'m mut Machine<'a>,
    pub(super) scalars: *mut i64,
    pub(super) refs: *mut Slot,
    /// The types of the values that have yet to cross.
    exact_types: ExactTypes,
    /// Whether slices and contexts are lent, not copied.
    lending: bool,
    /// Whether a parameter has taken the guest's memory.
    #[cfg(feature = "linear-memory")]
    pub(super) has_lent_memory: bool,
}

/// A number type that crosses bit for bit as an array element.
///
/// # Safety
/// It must have no padding or invalid values, and a size of 1, 2, 4 or 8.
pub(super) unsafe trait Element: Copy {
    const KIND: Kind = Kind::from_element_size(size_of::<Self>());
}

impl<'m, 'a> Slots<'m, 'a> {
    /// # Safety
    /// Each pointer must be to the first of a run of slots in `machine`'s stack, which must not move
    /// while this exists. The collector must count the reference slots as roots.
    #[inline(always)]
    pub(super) unsafe fn new(
        machine: &'m mut Machine<'a>,
        scalars: *mut i64,
        refs: *mut Slot,
        exact_types: ExactTypes,
    ) -> Self {
        Self {
            machine,
            scalars,
            refs,
            exact_types,
            lending: false,
            #[cfg(feature = "linear-memory")]
            has_lent_memory: false,
        }
    }

    /// The window of the `CallHost` at the cursor.
    ///
    /// # Safety
    /// The cursor must be on one. The stack must not move while this exists.
    #[cfg(feature = "structs")]
    #[inline(always)]
    pub(super) unsafe fn open_window(
        machine: &'m mut Machine<'a>,
        exact_types: ExactTypes,
    ) -> Self {
        let cursor = *machine.stack.cursor();
        let (scalars, refs) = (cursor.scalar_slot(Field::A), cursor.ref_slot(Field::B));
        // SAFETY: the window is in the innermost frame.
        unsafe { Self::new(machine, scalars, refs, exact_types) }
    }

    /// The result, which has `layout`, of the call from the host that has just finished.
    ///
    /// # Safety
    /// The cursor must still have the frame of that call. Nothing may collect while this exists.
    #[inline(always)]
    pub(super) unsafe fn open_result(
        machine: &'m mut Machine<'a>,
        layout: Layout,
        exact_types: ExactTypes,
    ) -> Self {
        let cursor = *machine.stack.cursor();
        let scalars = if layout.is_flat() { cursor.scalars() } else { cursor.return_slot() };
        // SAFETY: both runs are in the stack.
        unsafe { Self::new(machine, scalars, cursor.refs(), exact_types) }
    }

    /// Advances past a value that has `layout`, and returns its position.
    #[inline(always)]
    fn take_value(&mut self, layout: Layout) -> Position {
        let position = Position::new(self.scalars, self.refs);
        self.scalars = self.scalars.wrapping_add(layout.scalars as usize);
        self.refs = self.refs.wrapping_add(layout.refs as usize);
        self.exact_types = self.exact_types.skip(1);
        position
    }

    /// # Safety
    /// The run must have the slots of `layout`.
    #[inline(always)]
    pub(super) unsafe fn open_writer(&mut self, layout: Layout) -> Writer<'_, 'a> {
        let position = self.take_value(layout);
        // SAFETY: `new` and `lending` made the same promises.
        unsafe { Writer::new(self.machine, position, self.lending) }
    }

    /// # Safety
    /// The run must have the slots of `layout`.
    #[inline(always)]
    pub(super) unsafe fn open_reader(&mut self, layout: Layout) -> Reader<'_, 'a> {
        let position = self.take_value(layout);
        // SAFETY: every slot of the stack is initialised.
        unsafe { Reader::new(self.machine, position) }
    }

    /// The next reference slot, which is not consumed.
    #[inline(always)]
    pub(super) fn peek_object(&self) -> *mut Slot {
        self.refs
    }

    /// # Safety
    /// Lent buffers must be detached before the values that are stored here are out of scope.
    #[inline(always)]
    pub(super) unsafe fn lending(self) -> Self {
        Self { lending: true, ..self }
    }

    /// Whether the next value has its Rust type in the script, and not `int` or `float`.
    #[inline(always)]
    pub(super) fn is_next_exact(&self) -> bool {
        self.exact_types.is_first_exact()
    }

    /// # Safety
    /// The run must have another scalar slot.
    #[inline(always)]
    pub(super) unsafe fn scalar(&mut self) -> &mut i64 {
        let slot = self.scalars;
        (self.scalars, self.exact_types) = (slot.wrapping_add(1), self.exact_types.skip(1));
        // SAFETY: the caller guarantees the slot.
        unsafe { &mut *slot }
    }

    /// # Safety
    /// The run must have another reference slot. So must it for each `put_` and `get_` method.
    #[inline(always)]
    pub(super) unsafe fn object(&mut self) -> &mut Slot {
        let slot = self.refs;
        (self.refs, self.exact_types) = (slot.wrapping_add(1), self.exact_types.skip(1));
        // SAFETY: the caller guarantees the slot.
        unsafe { &mut *slot }
    }

    #[inline]
    pub(super) unsafe fn put_object(&mut self, object: Ref) -> Result<(), TrapKind> {
        // SAFETY: the caller guarantees the slot.
        *unsafe { self.object() } = Some(object);
        self.machine.heap.unpin();
        Ok(())
    }

    /// Stores a copy of `elements`.
    pub(super) unsafe fn put_array<T: Element>(&mut self, elements: &[T]) -> Result<(), TrapKind> {
        // SAFETY: the elements are the host's, and any bits are valid bytes or scalars.
        unsafe {
            let array =
                self.machine.copy_array(T::KIND, elements.as_ptr().cast(), elements.len())?;
            self.put_object(array)
        }
    }

    /// Lends `elements` as an array of `kind`, or stores a copy where they may not be lent.
    ///
    /// # Safety
    /// `kind` must be `T::KIND` or its read-only kind. `elements` must come from the reference being
    /// stored, a mutable one unless `kind` is read-only.
    #[inline]
    pub(super) unsafe fn put_slice<T: Element>(
        &mut self,
        kind: Kind,
        elements: *mut [T],
    ) -> Result<(), TrapKind> {
        // SAFETY: the caller holds a reference to `elements`, and `lending` was promised a detach
        // before that ends.
        unsafe {
            if !self.lending {
                return self.put_array(&*elements);
            }
            *self.object() = self.machine.lend_slice(kind, elements)?;
        }
        Ok(())
    }

    /// The elements of the next array. The host will read them, so the script is charged for them.
    ///
    /// A constant that is not aligned in the image is replaced by a read-only copy.
    #[inline]
    pub(super) unsafe fn get_elements<T: Element>(&mut self) -> Result<*const [T], TrapKind> {
        // SAFETY: the caller guarantees the slot, and a constant survives any collection.
        unsafe {
            let slot: *mut Slot = self.object();
            let first = if size_of::<T>() == 1 { Kind::Str } else { T::KIND.to_frozen() };
            let mut array = SequenceRef::among(*slot, first, T::KIND)?;
            self.machine.consume_read_fuel(array.len() * size_of::<T>() / 8)?;
            if !array.data().cast::<T>().is_aligned() {
                let copy = self.machine.copy_array(first, array.data(), array.len())?;
                *slot = Some(copy);
                self.machine.heap.unpin();
                array = SequenceRef::new_unchecked(copy);
            }
            Ok(core::ptr::slice_from_raw_parts(array.data().cast(), array.len()))
        }
    }

    /// As [`get_elements`](Self::get_elements), for an array that must be mutable.
    #[inline]
    pub(super) unsafe fn get_elements_mut<T: Element>(&mut self) -> Result<*mut [T], TrapKind> {
        // SAFETY: the caller guarantees the slot.
        unsafe {
            UntypedArray::new_for_host(*self.refs)?;
            self.get_elements().map(<*const [T]>::cast_mut)
        }
    }
}

//! Where the next member of a value is.

use crate::vm::api::shape::Layout;
use crate::vm::object::{Ref, ScalarField, Slot};

/// How deeply objects may nest in a value that is copied. Each level takes native stack.
pub(super) const MAX_DEPTH: u32 = if crate::PREFERS_SIZE { 16 } else { 128 };

/// The next slot of each bank, in the stack or among the fields of a struct.
#[derive(Clone, Copy)]
pub(in crate::vm::api) struct Position {
    pub(super) scalars: *mut ScalarField,
    pub(super) refs: *mut Slot,
    /// -1 in a struct, whose references lie below its header in descending order.
    ref_step: isize,
}

impl Position {
    #[inline(always)]
    pub(in crate::vm::api) fn new(scalars: *mut i64, refs: *mut Slot) -> Self {
        Self { scalars: scalars.cast(), refs, ref_step: 1 }
    }

    #[inline(always)]
    pub(super) fn of_fields(object: Ref) -> Self {
        Self { scalars: object.scalar_fields(), refs: object.ref_field_at(0), ref_step: -1 }
    }

    /// Advances past the slots of `layout`, and returns the position of the first.
    #[inline(always)]
    pub(super) fn take(&mut self, layout: Layout) -> Self {
        let first = *self;
        self.scalars = self.scalars.wrapping_add(layout.scalars as usize);
        self.refs = self.refs.wrapping_offset(self.ref_step * layout.refs as isize);
        first
    }
}

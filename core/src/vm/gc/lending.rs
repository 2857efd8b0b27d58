//! The objects through which a script sees the host's buffers.
//!
//! They are reused from call to call, so that lending allocates nothing. One that the script has
//! stored somewhere is never reused: it stays detached, and the collector frees it.

use crate::bytecode::MAX_IMPORT_PARAMETERS;
use crate::vm::memory::Block;
use crate::vm::object::{Kind, SequenceRef, flag};

/// Arrays that own no buffer. The first `lent_count` are lent, and the rest are detached.
pub(crate) struct LoanPool {
    lent_count: u8,
    objects: heapless::Vec<SequenceRef, MAX_IMPORT_PARAMETERS, u8>,
}

impl LoanPool {
    pub(super) const EMPTY: Self = Self { lent_count: 0, objects: heapless::Vec::new() };

    /// The objects, all of which are roots.
    #[inline(always)]
    pub(super) fn objects(&self) -> &[SequenceRef] {
        &self.objects
    }

    #[inline(always)]
    pub(crate) fn is_lending(&self) -> bool {
        self.lent_count != 0
    }

    #[inline(always)]
    pub(crate) fn count_spares(&self) -> usize {
        self.objects.len() - usize::from(self.lent_count)
    }

    /// Adds `object` as a spare, unless there is one for every parameter that a call can have.
    ///
    /// # Safety
    /// `object` must be new, and of kind `Detached`.
    #[inline]
    pub(crate) unsafe fn add_spare(&mut self, object: SequenceRef) {
        _ = self.objects.push(object);
    }

    /// Points a spare at the host's `len` elements at `data`.
    ///
    /// # Safety
    /// The elements must be numbers that suit the array `kind`, and stay readable, and for a mutable
    /// `kind` writable, until [`detach_all`](Self::detach_all).
    #[inline(always)]
    pub(crate) unsafe fn lend(
        &mut self,
        kind: Kind,
        data: *mut u8,
        len: usize,
    ) -> Option<SequenceRef> {
        let array = *self.objects.get(usize::from(self.lent_count))?;
        self.lent_count += 1;
        // SAFETY: `array` owns no buffer, and is now among those to detach.
        unsafe {
            (*array.as_ptr()).header.kind = kind;
            array.object().set_flags(array.object().flags() | flag::LENT);
            array.set_borrowed(data, len);
        }
        Some(array)
    }

    /// Detaches every lent array from the host's memory. With `has_frames`, the call's slots
    /// outlive the loan, so none is reused.
    #[inline]
    pub(crate) fn detach_all(&mut self, has_frames: bool) {
        while let Some(index) = self.lent_count.checked_sub(1) {
            self.lent_count = index;
            // SAFETY: `index` was lent, so it is a live root. A detached object has no elements.
            unsafe {
                let array = *self.objects.get_unchecked(usize::from(index));
                (*array.as_ptr()).header.kind = Kind::Detached;
                array.set_borrowed(Block::EMPTY.start(), 0);
                if has_frames || array.object().has_flag(flag::ESCAPED) {
                    self.objects.swap_remove_unchecked(index.into());
                }
            }
        }
    }
}

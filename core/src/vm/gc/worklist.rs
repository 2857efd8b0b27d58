//! The objects that are marked but not yet scanned, for marking that can stop and resume.

use super::mark::{count_children, locate_child, mark_object};
use crate::vm::object::{Header, Ref, Slot};
use core::ptr::{self, NonNull};

/// The unit of a link. Every header is aligned to it.
const LINK_UNIT: isize = align_of::<Header>() as isize;

/// A stack of objects, linked through their headers so that it needs no memory.
///
/// An object's `scratch` holds the distance to the next one, or 0 in the last. On a 64-bit target
/// that spans 16 GiB each way; an object beyond it is left off, and `has_overflowed` is set.
pub(super) struct Worklist {
    head: Slot,
    /// The object being scanned, whose children before `child_index` are marked.
    current: Slot,
    child_index: u32,
    has_overflowed: bool,
}

impl Worklist {
    pub(super) const EMPTY: Self =
        Self { head: None, current: None, child_index: 0, has_overflowed: false };

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.head.is_none() && self.current.is_none()
    }

    /// Whether a marked object was left unscanned since the last call.
    #[inline(always)]
    pub(super) fn take_overflow(&mut self) -> bool {
        usize::BITS > 32 && core::mem::take(&mut self.has_overflowed)
    }

    /// Marks `object`, and schedules it to be scanned if it was unmarked.
    ///
    /// # Safety
    /// A marking must be in progress.
    #[cfg_attr(tail_calls, inline(always))]
    pub(super) unsafe fn shade(&mut self, object: Ref) {
        if !mark_object(object) {
            return;
        }
        let next = self.head.unwrap_or(object).as_ptr().expose_provenance();
        let distance = next.wrapping_sub(object.as_ptr().addr()) as isize / LINK_UNIT;
        match i32::try_from(distance) {
            Ok(link) => {
                // SAFETY: this is the marker, and `object` has children, so it is no string.
                unsafe { object.set_scratch(link as u32) };
                self.head = Some(object);
            }
            Err(_) => self.has_overflowed = true,
        }
    }

    /// Scans `object` from its start, if it is being scanned, because its children have moved.
    #[inline(always)]
    pub(super) fn restart_scan(&mut self, object: Ref) {
        if self.current == Some(object) {
            self.child_index = 0;
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Slot {
        let object = self.head?;
        let distance = object.scratch() as i32 as isize * LINK_UNIT;
        let next =
            ptr::with_exposed_provenance_mut(object.as_ptr().addr().wrapping_add_signed(distance));
        // SAFETY: `shade` stored the distance to a live object.
        self.head =
            (distance != 0).then(|| unsafe { Ref::from_header(NonNull::new_unchecked(next)) });
        Some(object)
    }

    /// Visits at most `max_work` objects and references, and returns how many it did.
    ///
    /// # Safety
    /// A marking must be in progress.
    pub(super) unsafe fn scan(&mut self, max_work: usize) -> usize {
        let mut work = 0;
        // Without the feature, no object holds a reference.
        while cfg!(feature = "structs") && work < max_work {
            if self.current.is_none() {
                (self.current, self.child_index) = (self.pop(), 0);
            }
            let Some(object) = self.current else { break };
            let child_count = count_children(object);
            while self.child_index < child_count {
                if work == max_work {
                    return work;
                }
                // SAFETY: `object` is live and has this child.
                unsafe {
                    if let Some(child) = *locate_child(object, self.child_index) {
                        self.shade(child);
                    }
                }
                self.child_index += 1;
                work += 1;
            }
            self.current = None;
            work += 1;
        }
        work
    }
}

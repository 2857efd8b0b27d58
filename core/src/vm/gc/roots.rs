//! The objects that the host keeps alive.

use crate::vm::object::Slot;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
use {
    super::pacing::WORK_PER_SWEPT_OBJECT,
    crate::vm::object::Ref,
    alloc::{boxed::Box, sync::Arc, vec::Vec},
};

/// The roots that are not in the script's stack.
pub(crate) struct HostRoots {
    /// The slots of a value that the host is building.
    temporary: *const [Slot],
    /// The head of the list of closures that the dynamic API keeps.
    #[cfg(feature = "dynamic")]
    pub(crate) callbacks: Slot,
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub(crate) held: HeldValues,
}

impl HostRoots {
    pub(super) const EMPTY: Self = Self {
        temporary: &[],
        #[cfg(feature = "dynamic")]
        callbacks: None,
        #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
        held: HeldValues { owner: None, values: Vec::new(), scanned_count: 0 },
    };

    /// Replaces the temporary roots with `slots`, and returns the previous ones.
    ///
    /// # Safety
    /// Until they are replaced, `slots` must stay valid, and each be `None` or a live object.
    #[inline(always)]
    pub(crate) unsafe fn replace_temporary(&mut self, slots: *const [Slot]) -> *const [Slot] {
        core::mem::replace(&mut self.temporary, slots)
    }

    #[inline(always)]
    pub(super) fn get_temporary(&self) -> &[Slot] {
        // SAFETY: `replace_temporary` was promised valid slots.
        unsafe { &*self.temporary }
    }
}

/// A copy of the slots of a value. Its objects are live while the VM is, and has a clone of it.
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub(crate) struct HeldValue {
    owner: Arc<()>,
    pub(crate) scalars: Box<[i64]>,
    pub(crate) refs: Box<[Slot]>,
}

// SAFETY: it is immutable, and its objects are only accessed through a borrow of their VM.
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
unsafe impl Send for HeldValue {}
// SAFETY: as for `Send`.
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
unsafe impl Sync for HeldValue {}

/// The values that the host has handles to. One whose last handle is dropped stops being a root.
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub(crate) struct HeldValues {
    /// Its address identifies the VM, and cannot be reused while a handle exists.
    owner: Option<Arc<()>>,
    values: Vec<Arc<HeldValue>>,
    /// How many of `values` the marking in progress has visited. A new one comes after them, so
    /// inserting it needs no write barrier.
    scanned_count: usize,
}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
impl HeldValues {
    /// # Safety
    /// Each of `refs` must be `None` or a live object of this heap.
    pub(crate) unsafe fn insert(
        &mut self,
        scalars: Box<[i64]>,
        refs: Box<[Slot]>,
    ) -> Arc<HeldValue> {
        if self.values.len() == self.values.capacity() {
            self.remove_released();
            self.values.reserve(self.values.len());
        }
        let owner = self.owner.get_or_insert_default().clone();
        self.values.push_mut(Arc::new(HeldValue { owner, scalars, refs })).clone()
    }

    /// Whether `value` was inserted here, and so has live objects.
    #[inline]
    pub(crate) fn contains(&self, value: &HeldValue) -> bool {
        self.owner.as_ref().is_some_and(|owner| Arc::ptr_eq(owner, &value.owner))
    }

    /// Passes the objects of the unscanned values to `visit`, and removes the released ones. Returns
    /// the work done, which is below `max_work` only if no value remains.
    pub(super) fn scan(&mut self, max_work: usize, mut visit: impl FnMut(Ref)) -> usize {
        let mut work = 0;
        while let Some(value) = self.values.get(self.scanned_count).filter(|_| work < max_work) {
            if Arc::strong_count(value) > 1 {
                value.refs.iter().flatten().copied().for_each(&mut visit);
                work += 1 + value.refs.len();
                self.scanned_count += 1;
            } else {
                self.values.swap_remove(self.scanned_count);
                work += 2 * WORK_PER_SWEPT_OBJECT;
            }
        }
        work
    }

    #[inline(always)]
    pub(super) fn restart_scan(&mut self) {
        self.scanned_count = 0;
    }

    fn remove_released(&mut self) {
        self.restart_scan();
        self.values.retain(|value| Arc::strong_count(value) > 1);
    }
}

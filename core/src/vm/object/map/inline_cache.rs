//! Looking up a constant key without hashing.
//!
//! A string literal records the index of the entry that it last matched, and becomes that entry's
//! key. The next lookup, in any map with the same order of keys, then compares one pointer.

use super::{Cell, Entry, Key, Map, Probe};
use crate::vm::object::{Str, flag};

impl Map {
    /// The value of the literal `key`, if its inline cache hits.
    ///
    /// # Safety
    /// The map's keys must be strings.
    #[inline(always)]
    pub(crate) unsafe fn find_cached(self, key: Str) -> Option<*mut Cell> {
        let index = key.sequence().capacity();
        let entry = self.locate_entry(index);
        // SAFETY: the first `used` entries are initialised, and the key of a dead one is `None`.
        unsafe {
            (index < self.used() && (*entry).key.object == Some(key.object()))
                .then(|| &raw mut (*entry).value)
        }
    }

    /// Fills the inline cache of `key`, if it is a literal that `probe` found.
    ///
    /// # Safety
    /// `probe` must be for `key` in this map, which has not changed since.
    #[inline(always)]
    pub(crate) unsafe fn cache_probe(self, key: Key, probe: &Probe) {
        // The table of a rebuild has copies of the keys, which only this table keeps alive.
        if !cfg!(compact)
            && let Key::Str(literal) = key
            && literal.object().has_flag(flag::CONSTANT)
            && let Some((_, entry)) = probe.found
            && self.rebuild().is_none()
        {
            // SAFETY: `entry` is live, and its key equals the literal, which is always marked and
            // so needs no barrier. Nothing uses the capacity of a literal as one.
            unsafe {
                (*entry).key = key.to_cell();
                let index = entry.offset_from_unsigned(self.0.data().cast::<Entry>());
                (*literal.sequence().as_ptr()).capacity = index as u32;
            }
        }
    }
}

/// What generated code needs to access an entry.
#[cfg(feature = "jit")]
impl Map {
    pub(crate) const USED_OFFSET: usize = core::mem::offset_of!(super::MapObject, used);
    pub(crate) const VERSION_OFFSET: usize = core::mem::offset_of!(super::MapObject, version);
    pub(crate) const REBUILD_OFFSET: usize = core::mem::offset_of!(super::MapObject, rebuild);
    pub(crate) const KEY_OFFSET: usize = core::mem::offset_of!(Entry, key);
    pub(crate) const VALUE_OFFSET: usize = core::mem::offset_of!(Entry, value);
    pub(crate) const LINK_OFFSET: usize = core::mem::offset_of!(Entry, next);
    pub(crate) const DEAD_LINK: u32 = super::DEAD;
    pub(crate) const ENTRY_SIZE: usize = size_of::<Entry>();

    /// The value of the entry that was inserted last.
    #[inline(always)]
    pub(crate) fn locate_newest_value(self) -> *mut Cell {
        self.locate_entry(self.used() - 1).wrapping_byte_add(Self::VALUE_OFFSET).cast()
    }
}

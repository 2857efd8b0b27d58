//! Iterating over a map from a script. A cursor is 1 plus the index of an entry, or 0 for none.

use super::{Cell, DEAD, Map, Rebuild};
use crate::vm::object::{Slot, flag};
use crate::vm::trap::TrapKind;

impl Map {
    #[inline(always)]
    pub(crate) fn version(self) -> u32 {
        // SAFETY: the object is a live map.
        unsafe { (*self.as_ptr()).version }.0.first().copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn invalidate_cursors(self) {
        // SAFETY: the object is a live map, and no other reference to the field exists.
        let version = unsafe { &mut (*self.as_ptr()).version };
        if let Some(count) = version.0.first_mut() {
            *count = count.wrapping_add(1);
        }
    }

    /// The key or the value at `cursor` in the map in `slot`, as `part` is `STR_KEYS` or
    /// `REF_VALUES`. Fails unless `is_reference` says which bank it is from.
    #[inline(always)]
    pub(crate) fn read_at_cursor(
        slot: Slot,
        cursor: usize,
        part: u8,
        is_reference: bool,
    ) -> Result<Cell, TrapKind> {
        let map = Self::new(slot, part, if is_reference { part } else { 0 })?;
        let index = cursor.wrapping_sub(1);
        // SAFETY: the first `used` entries are initialised.
        match (index < map.used()).then(|| unsafe { *map.locate_entry(index) }) {
            Some(entry) if entry.next != DEAD => {
                Ok(if part == flag::STR_KEYS { entry.key } else { entry.value })
            }
            _ => Err(TrapKind::MapModified),
        }
    }

    /// The cursor that follows `cursor`, and the steps that finding it took. After `max_steps`, it
    /// gives up and returns `None`.
    ///
    /// The first dead entry records how far the search went. So a script that keeps removing the
    /// first key, as a cache does, does not pass the same dead entries again.
    #[inline(always)]
    pub(crate) fn find_next_cursor(
        self,
        cursor: usize,
        max_steps: usize,
    ) -> Option<(usize, usize)> {
        let (mut index, mut step_count) = (cursor, 0);
        // SAFETY: the first `used` entries are initialised. A dead one stays dead until the table
        // is rebuilt, which drops it.
        unsafe {
            while index < self.used() && (*self.locate_entry(index)).next == DEAD {
                index = (index + 1).max((*self.locate_entry(index)).hash as usize);
                step_count += 1;
                if step_count > max_steps {
                    return None;
                }
            }
            // A compaction reuses dead entries.
            if index != cursor && !self.rebuild().is_some_and(Rebuild::is_in_place) {
                (*self.locate_entry(cursor)).hash = index as u32;
            }
        }
        Some((if index < self.used() { index + 1 } else { 0 }, step_count))
    }
}

//! Rebuilding a map a few entries at a time.
//!
//! The map keeps its own table until the new one is complete, so lookups, iteration and marking
//! ignore the rebuild. A change to an entry that has been copied is made in both tables.
//!
//! A map that only needs to drop its dead entries is compacted in place instead, so that one whose
//! keys keep changing does not depend on a second large block being free.

use super::{Cell, DEAD, END, Entry, FREE_STEPS, Key, Map, MapObject};
use crate::vm::memory::Block;
use crate::vm::object::{Header, Kind, Ref, Sequence, Slot, flag};
use core::ptr::NonNull;

/// How many entries one step copies.
const ENTRIES_PER_STEP: usize = 16;

/// How many buckets one step empties.
const BUCKETS_PER_STEP: usize = 128;

#[repr(C)]
struct State {
    /// The new table, as a map that is on no list of the heap. A compaction's has no capacity.
    table: MapObject,
    /// How many entries a compaction has kept. Those from here to `copied_count` are dead.
    kept_count: usize,
    /// How many buckets of `table` are initialised.
    cleared_count: usize,
    /// How many entries of the old table have been visited. Zero until every bucket is initialised.
    copied_count: usize,
}

/// The state of a rebuild, in a block of its own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Rebuild(NonNull<State>);

impl Rebuild {
    pub(crate) const SIZE: usize = size_of::<State>();

    /// The most fuel that [`Map::advance_rebuild`] is worth.
    pub(crate) const STEP_COST: usize = 2 * ENTRIES_PER_STEP;

    #[inline]
    fn table(self) -> Map {
        // SAFETY: the state begins with an initialised map.
        unsafe { Map::new_unchecked(Ref::from_header(self.0.cast())) }
    }

    #[inline]
    pub(crate) fn is_in_place(self) -> bool {
        self.table().0.capacity() == 0
    }

    /// The blocks that it owns.
    #[inline]
    pub(crate) fn blocks(self) -> [Block; 2] {
        [self.table().sequence().buffer(), Block::new(self.0.as_ptr().cast(), Self::SIZE)]
    }
}

impl Map {
    /// Maps of at most this capacity are rebuilt at once, which takes no longer than a step.
    pub(crate) const MAX_SMALL_CAPACITY: usize = ENTRIES_PER_STEP;

    #[inline(always)]
    pub(crate) fn rebuild(self) -> Option<Rebuild> {
        // SAFETY: the object is a live map.
        unsafe { (*self.as_ptr()).rebuild }.filter(|_| cfg!(feature = "incremental"))
    }

    /// Ends the rebuild in progress, if any. The caller then owns its blocks.
    #[inline(always)]
    pub(crate) fn take_rebuild(self) -> Option<Rebuild> {
        self.rebuild()?;
        // SAFETY: the object is a live map, and is complete without its rebuild.
        unsafe { (*self.as_ptr()).rebuild.take() }
    }

    /// The capacity to rebuild with, if a rebuild must begin now to finish before the map is full,
    /// or if most entries are dead. It is 0 for a compaction in place.
    pub(crate) fn plan_rebuild(self) -> Option<usize> {
        let (len, used, capacity) = (self.len(), self.used(), self.0.capacity());
        // A rebuild takes fewer than `used / 8 + 2` steps, and each follows at most one insertion.
        let reserve = used / 8 + 2;
        let is_due = capacity - used <= reserve || len < used / 8;
        let is_in_place = len >= used / 8 && len + len / 4 + reserve <= capacity;
        let new_capacity = if is_in_place { 0 } else { len + len / 2 + reserve + 6 };
        (is_due && capacity > Self::MAX_SMALL_CAPACITY).then_some(new_capacity)
    }

    /// # Safety
    /// No rebuild may be in progress. `state` must be a new block of [`Rebuild::SIZE`] bytes, and
    /// `buffer` one for `capacity` elements, at most `MAX_LEN`. The map takes ownership of both.
    pub(crate) unsafe fn begin_rebuild(self, state: Block, buffer: Block, capacity: usize) {
        let header = Header::new(None, Kind::Map, self.object().flags());
        let sequence = Sequence { header, len: 0, capacity: capacity as u32, data: buffer.start() };
        let table = MapObject { sequence, used: 0, version: Default::default(), rebuild: None };
        // SAFETY: `state` has the size and the alignment of a `State`.
        unsafe {
            let state = NonNull::new_unchecked(state.start());
            state.write(State { table, kept_count: 0, cleared_count: 0, copied_count: 0 });
            (*self.as_ptr()).rebuild = Some(Rebuild(state));
        }
    }

    /// Sets `key` to `value` in the new table, or removes it for `None`, if it has been copied.
    /// Returns the fuel to charge.
    ///
    /// # Safety
    /// `rebuild` must be this map's, and `key` and `value` of its types.
    pub(crate) unsafe fn mirror_change(
        rebuild: Rebuild,
        key: Key,
        value: Option<Cell>,
        hash_seed: u64,
    ) -> usize {
        let table = rebuild.table();
        if table.len() == 0 {
            return 0;
        }
        // SAFETY: a table with entries has initialised buckets, and `probe` is used at once.
        unsafe {
            let probe = table.search(key, hash_seed, None);
            let cost = probe.cost;
            match (probe.value(), value) {
                (Some(cell), Some(value)) => *cell = value,
                _ => _ = table.remove(probe),
            }
            cost
        }
    }

    /// Runs one step of a compaction, and passes each reference that it moves to `record_move`.
    /// Returns whether the compaction has ended, and the fuel for long chains.
    ///
    /// # Safety
    /// `rebuild` must be this map's, and in place. Once it has ended, it must be taken and freed.
    pub(crate) unsafe fn advance_compaction(
        self,
        rebuild: Rebuild,
        mut record_move: impl FnMut(Slot),
    ) -> (bool, usize) {
        let mut cost = 0;
        // SAFETY: only the map refers to its state. The first `used` entries are initialised, each
        // live one is in the chain of its hash, and the flags give the banks of its cells.
        unsafe {
            let State { kept_count, copied_count, .. } = &mut *rebuild.0.as_ptr();
            let end = self.used().min(*copied_count + ENTRIES_PER_STEP);
            for index in core::mem::replace(copied_count, end)..end {
                if (*self.locate_entry(index)).next == DEAD {
                    continue;
                }
                let entry = self.locate_entry(index).replace(Entry::REMOVED);
                let (mut link, mut step_count) = (self.locate_bucket(entry.hash), 0_usize);
                while *link as usize != index {
                    link = &raw mut (*self.locate_entry(*link as usize)).next;
                    step_count += 1;
                }
                cost += step_count.saturating_sub(FREE_STEPS);
                *link = *kept_count as u32;
                *self.locate_entry(*kept_count) = entry;
                *kept_count += 1;
                for (flag, cell) in [(flag::STR_KEYS, entry.key), (flag::REF_VALUES, entry.value)] {
                    if self.object().has_flag(flag) {
                        record_move(cell.object);
                    }
                }
            }
            let has_ended = end == self.used();
            if has_ended {
                (*self.as_ptr()).used = *kept_count as u32;
            }
            (has_ended, cost)
        }
    }

    /// Runs one step, and returns whether the rebuild has ended. It then holds the table to free.
    ///
    /// # Safety
    /// `rebuild` must be this map's, and not in place. Once it has ended, it must be taken and freed.
    pub(crate) unsafe fn advance_rebuild(self, rebuild: Rebuild) -> bool {
        let (table, state) = (rebuild.table(), rebuild.0.as_ptr());
        let capacity = table.0.capacity();
        // SAFETY: the buckets follow the entries. The first `used` entries are initialised and
        // have distinct keys, and each is copied once.
        unsafe {
            let count = (2 * capacity - (*state).cleared_count).min(BUCKETS_PER_STEP);
            let buckets = table.locate_entry(capacity).cast::<u32>();
            buckets.add((*state).cleared_count).write_bytes(END as u8, count);
            (*state).cleared_count += count;
            if (*state).cleared_count < 2 * capacity {
                return false;
            }
            let end = self.used().min((*state).copied_count + ENTRIES_PER_STEP);
            for index in core::mem::replace(&mut (*state).copied_count, end)..end {
                let entry = *self.locate_entry(index);
                if table.is_full() {
                    return true;
                } else if entry.next != DEAD {
                    table.append_entry(entry);
                }
            }
            if end < self.used() {
                return false;
            }
            debug_assert_eq!(table.len(), self.len());
            let (old_data, old_capacity) = (self.0.data(), self.0.capacity());
            self.0.set_buffer(table.0.data(), capacity);
            (*self.as_ptr()).used = table.used() as u32;
            table.0.set_buffer(old_data, old_capacity);
        }
        true
    }
}

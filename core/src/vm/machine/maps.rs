//! Creating and resizing maps.
//!
//! Every function here may collect, unless it only shrinks a map. So each map, key and value that
//! is passed in must be in a slot.

use super::state::Machine;
use crate::vm::memory::Block;
use crate::vm::object::{Cell, Key, Kind, MAX_LEN, Map, Probe, Rebuild};
use crate::vm::trap::TrapKind;

/// The fewest unused entries that a map has after it is rebuilt.
const MIN_SPARE_ENTRIES: usize = 4;

/// The capacity for `len` entries, and half as many again.
#[inline(always)]
fn compute_capacity(len: usize) -> usize {
    len + (len / 2).max(MIN_SPARE_ENTRIES)
}

impl Machine<'_> {
    /// Creates an empty map. Of `flags`, only `STR_KEYS` and `REF_VALUES` count.
    pub(crate) fn new_map(&mut self, flags: u8) -> Result<Map, TrapKind> {
        // SAFETY: the object has a map's size, and is initialised at once.
        unsafe { Ok(Map::initialise(self.new_sequence(Kind::Map, Map::OBJECT_SIZE)?, flags)) }
    }

    /// # Safety
    /// `probe` must be the last one of `map`, for `key`, and have found nothing. `value` must be of
    /// the map's value type.
    #[inline]
    pub(crate) unsafe fn insert_entry(
        &mut self,
        map: Map,
        probe: Probe,
        key: Key,
        value: Cell,
    ) -> Result<(), TrapKind> {
        if map.is_full() {
            self.rebuild_map(map)?;
        }
        // SAFETY: the map is not full, and the caller guarantees the rest.
        unsafe { map.insert_within_capacity(probe, key, value) };
        Ok(())
    }

    /// Removes the entry that `probe` found, if any, and returns its value. Never collects.
    ///
    /// # Safety
    /// `probe` must be of `map`, which has not changed since.
    #[inline]
    pub(crate) unsafe fn remove_entry(&mut self, map: Map, probe: Probe) -> Option<Cell> {
        // SAFETY: the caller guarantees `probe`.
        let value = unsafe { map.remove(probe) }?;
        if self.is_too_sparse(map, map.len()) {
            // The map keeps spare entries even if it cannot shrink, so this cannot fail.
            let _ = self.rebuild_map(map);
        }
        Some(value)
    }

    /// Whether `map` must be rebuilt at once when it has `len` entries, to keep iteration
    /// proportional to its length.
    #[inline(always)]
    pub(crate) fn is_too_sparse(&self, map: Map, len: usize) -> bool {
        len < map.used() / 8
            && (self.get_incremental_hooks().is_none()
                || map.sequence().capacity() <= Map::MAX_SMALL_CAPACITY)
    }

    /// The fuel for rebuilding `map` at once.
    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn compute_rebuild_cost(map: Map) -> usize {
        let entry_cost = 1 + Kind::Map.element_size() / 8;
        compute_capacity(map.len()) * entry_cost + map.used()
    }

    /// Begins or advances the incremental rebuild of `map`, in which `key` has just been set to
    /// `value`, or removed for `None`. Without memory for that, the map is rebuilt when it is full.
    ///
    /// Entries move only if `has_new_len`, so a `for` over the map may assign to its values.
    ///
    /// # Safety
    /// `key` and `value` must be of the map's types, and nothing may have been allocated since the
    /// change. The instruction's result must be in its slot.
    pub(crate) unsafe fn advance_map_rebuild(
        machine: &mut Machine<'_>,
        map: Map,
        key: Key,
        value: Option<Cell>,
        has_new_len: bool,
    ) {
        // SAFETY: the caller guarantees the types. `map` is pinned across the allocations, and the
        // blocks have the sizes that `begin_rebuild` needs.
        unsafe {
            if let Some(rebuild) = map.rebuild() {
                let cost = Map::mirror_change(rebuild, key, value, machine.heap.hash_seed());
                machine.charge_or_defer(cost + Rebuild::STEP_COST);
                if has_new_len && rebuild.is_in_place() {
                    let (has_ended, cost) =
                        map.advance_compaction(rebuild, |slot| machine.heap.record_store(slot));
                    machine.charge_or_defer(cost);
                    if has_ended {
                        machine.heap.free_rebuild(map);
                    }
                } else if has_new_len && map.advance_rebuild(rebuild) {
                    machine.heap.free_rebuild(map);
                    machine.heap.record_reorder(map.object());
                }
            } else if let Some(capacity) = map.plan_rebuild().filter(|&it| it <= MAX_LEN) {
                machine.heap.pin(map.object());
                // At most one collection step, and no whole collection: the next change tries again.
                let size = capacity.saturating_mul(Kind::Map.element_size());
                let state = machine.heap.resize_within_threshold(Block::EMPTY, Rebuild::SIZE);
                let state = state
                    .or_else(|| Machine::step_and_resize(machine, Block::EMPTY, Rebuild::SIZE))
                    .or_else(|| machine.heap.resize_within_limit(Block::EMPTY, Rebuild::SIZE));
                if let Some(state) = state {
                    let buffer = match size {
                        0 => Some(Block::EMPTY),
                        _ => machine.heap.resize_within_limit(Block::EMPTY, size),
                    };
                    match buffer {
                        Some(buffer) => map.begin_rebuild(state, buffer, capacity),
                        None => machine.heap.free(state),
                    }
                }
                machine.heap.unpin();
            }
        }
    }

    pub(crate) fn clear_map(&mut self, map: Map) -> Result<(), TrapKind> {
        self.heap.free_rebuild(map);
        self.invalidate_lookups();
        // SAFETY: the map has no entries, and with no capacity it has no buckets to rehash.
        unsafe {
            map.forget_entries();
            self.set_capacity(map.sequence(), 0)
        }
    }

    /// Drops the removed entries, and resizes `map` for half as many again as it has.
    #[inline(always)]
    fn rebuild_map(&mut self, map: Map) -> Result<(), TrapKind> {
        // SAFETY: the capacity exceeds the length.
        unsafe { self.resize_map(map, compute_capacity(map.len())) }
    }

    /// Drops the removed entries, and resizes `map` to `capacity`. Fails only if it is then full.
    ///
    /// # Safety
    /// `capacity` must be at least the map's length.
    #[cold]
    pub(crate) unsafe fn resize_map(&mut self, map: Map, capacity: usize) -> Result<(), TrapKind> {
        self.fuel.charge(map.used());
        self.heap.free_rebuild(map);
        self.invalidate_lookups();
        // SAFETY: the capacity covers the compacted entries, and `rehash` follows on every path.
        let resized = unsafe {
            map.compact();
            self.heap.record_reorder(map.object());
            let resized = self.set_capacity(map.sequence(), capacity);
            map.rehash();
            resized
        };
        self.fuel.charge(map.sequence().capacity());
        if map.is_full() { resized } else { Ok(()) }
    }
}

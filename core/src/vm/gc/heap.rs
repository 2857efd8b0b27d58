//! The object heap: the list of objects, the memory budget, and the phases of a collection.

use super::lending::LoanPool;
use super::mark::{mark, rescan};
use super::pacing::{
    BYTES_PER_PREPAID_UNIT, MAX_GROWTH_FACTOR, MIN_GROWTH, SLOTS_PER_UNIT_OF_WORK, SWEEP_STEP,
    WORK_PER_SWEPT_OBJECT, compute_growth,
};
use super::roots::HostRoots;
use super::worklist::Worklist;
use crate::vm::memory::{Block, Memory};
use crate::vm::object::{
    GrowableArray, Header, HostObject, Kind, Map, Ref, Sequence, SequenceRef, Slot, UntypedArray,
    flag,
};
use core::alloc::GlobalAlloc;
use core::hint::cold_path;
use core::ptr::NonNull;

/// Every object of a VM, and the accounting for all of its memory.
pub(crate) struct ObjectHeap<'a> {
    memory: Memory<'a>,
    /// An allocation that would take `used` past this collects first. At most [`Memory::MAX`].
    threshold: usize,
    /// The list of objects allocated or swept since the last marking ended.
    swept: Slot,
    /// The list of all other objects. It is empty during a marking.
    unswept: Slot,
    /// The bytes in use when the last marking ended, less those that the sweep has freed.
    surviving_bytes: usize,
    /// The memory budget. At most [`Memory::MAX`].
    limit: usize,
    /// A root for an object under construction, which no slot holds yet.
    pinned: Slot,
    pub(crate) loans: LoanPool,
    pub(crate) host_roots: HostRoots,
    is_marking: bool,
    /// Empty unless `is_marking`.
    worklist: Worklist,
    /// The work of this marking, or of the next, that the script has already paid for.
    prepaid_work: usize,
    /// The work of one step, and the bytes allocated between two. 0 if marking is not incremental.
    step_size: usize,
    /// The `used` beyond which the incremental collection in progress is completed at once.
    overdue_threshold: usize,
    /// Collect before every allocation, to expose a missing root or write barrier.
    collects_always: bool,
    hash_seed: u64,
}

impl<'a> ObjectHeap<'a> {
    #[inline]
    pub(crate) fn new(allocator: &'a dyn GlobalAlloc) -> Self {
        Self {
            memory: Memory::new(allocator),
            threshold: MIN_GROWTH,
            swept: None,
            unswept: None,
            surviving_bytes: 0,
            limit: Memory::MAX,
            pinned: None,
            loans: LoanPool::EMPTY,
            host_roots: HostRoots::EMPTY,
            is_marking: false,
            worklist: Worklist::EMPTY,
            prepaid_work: 0,
            step_size: 0,
            overdue_threshold: usize::MAX,
            collects_always: false,
            hash_seed: 0,
        }
    }

    /// The bytes that the VM holds, garbage included.
    #[inline(always)]
    pub(crate) fn used(&self) -> usize {
        self.memory.used()
    }

    #[inline(always)]
    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    /// Takes effect at the next [`reset_threshold`](Self::reset_threshold).
    #[inline(always)]
    pub(crate) fn set_limit(&mut self, limit: usize) {
        self.limit = limit.min(Memory::MAX);
    }

    #[inline(always)]
    pub(crate) fn set_collects_always(&mut self, collects_always: bool) {
        self.collects_always = collects_always;
    }

    #[inline(always)]
    pub(crate) fn step_size(&self) -> usize {
        if cfg!(feature = "incremental") { self.step_size } else { 0 }
    }

    /// # Safety
    /// Unless `step_size` is 0, every engine must call [`record_store`](Self::record_store).
    #[inline(always)]
    #[cfg_attr(not(feature = "incremental"), allow(dead_code))]
    pub(crate) unsafe fn set_step_size(&mut self, step_size: usize) {
        self.step_size = step_size;
    }

    /// The seed for hashing map keys.
    #[inline(always)]
    pub(crate) fn hash_seed(&self) -> u64 {
        self.hash_seed
    }

    #[inline(always)]
    pub(crate) fn set_hash_seed(&mut self, hash_seed: u64) {
        self.hash_seed = hash_seed;
    }

    /// Reallocates `block` to `size` bytes, unless a collection is due or the allocator refuses.
    ///
    /// # Safety
    /// `block` must be empty or from this heap, and is invalid on success. `size` must not be zero.
    #[inline(always)]
    pub(crate) unsafe fn resize_within_threshold(
        &mut self,
        block: Block,
        size: usize,
    ) -> Option<Block> {
        // SAFETY: the caller guarantees `block` and `size`, and `threshold` is at most `MAX`.
        unsafe { self.memory.resize(block, size, self.threshold) }
    }

    /// Reallocates `block` to `size` bytes, unless the budget or the allocator refuses.
    ///
    /// # Safety
    /// As for [`resize_within_threshold`](Self::resize_within_threshold).
    #[inline(always)]
    pub(crate) unsafe fn resize_within_limit(
        &mut self,
        block: Block,
        size: usize,
    ) -> Option<Block> {
        // SAFETY: the caller guarantees `block` and `size`, and `limit` is at most `MAX`.
        unsafe { self.memory.resize(block, size, self.limit) }
    }

    /// # Safety
    /// `block` must be empty or from this heap, and is invalid afterwards.
    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(crate) unsafe fn free(&mut self, block: Block) {
        // SAFETY: the heap's blocks are its memory's.
        unsafe { self.memory.free(block) };
        if self.is_collecting_incrementally() {
            // Steps follow the bytes allocated, so freeing must not postpone the next one.
            self.threshold = self.threshold.saturating_sub(block.size());
        }
    }

    #[inline(always)]
    fn is_collecting_incrementally(&self) -> bool {
        self.step_size() != 0 && (self.is_marking() || self.unswept.is_some())
    }

    /// Initialises an object's header at `address`, and adds the object to the heap.
    ///
    /// # Safety
    /// `address` must be where the header lies in a new block of this heap, of the size that `kind`
    /// and the other fields imply. The caller must initialise those before the next allocation.
    #[inline(always)]
    pub(crate) unsafe fn add_object(&mut self, address: *mut u8, kind: Kind) -> Ref {
        // SAFETY: `address` is inside an allocation, and aligned to a word.
        let object = unsafe {
            let header = NonNull::new_unchecked(address).cast();
            header.write(Header::new(self.swept, kind, 0));
            Ref::from_header(header)
        };
        self.swept = Some(object);
        object
    }

    /// Keeps `object` live until the next `pin` or [`unpin`](Self::unpin).
    #[inline(always)]
    pub(crate) fn pin(&mut self, object: Ref) {
        self.pinned = Some(object);
    }

    #[inline(always)]
    pub(crate) fn unpin(&mut self) {
        self.pinned = None;
    }

    /// Whether [`record_store`](Self::record_store) can have an effect.
    #[inline(always)]
    pub(crate) fn is_barrier_active(&self) -> bool {
        self.is_marking() | self.loans.is_lending()
    }

    /// The write barrier. Call it for each `value` that is stored in an object or a global.
    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(crate) fn record_store(&mut self, value: Slot) {
        if self.is_barrier_active() {
            cold_path();
            self.apply_barrier(value);
        }
    }

    #[cfg_attr(tail_calls, inline(always))]
    #[cfg_attr(not(any(tail_calls, compact)), inline(never))]
    fn apply_barrier(&mut self, value: Slot) {
        let Some(object) = value else { return };
        // SAFETY: `ESCAPED` only prevents reuse, and `shade` runs during a marking.
        unsafe {
            if object.has_flag(flag::LENT) {
                object.set_flags(object.flags() | flag::ESCAPED);
            }
            if self.is_marking() {
                self.worklist.shade(object);
            }
        }
    }

    /// The write barrier for an `object` whose references have changed their order.
    #[inline(always)]
    pub(crate) fn record_reorder(&mut self, object: Ref) {
        if cfg!(feature = "incremental") {
            self.worklist.restart_scan(object);
        }
    }

    /// Whether an incremental marking is in progress.
    #[inline(always)]
    pub(crate) fn is_marking(&self) -> bool {
        cfg!(feature = "incremental") && self.is_marking
    }

    /// Whether one incremental step is all the collecting that an allocation should do.
    #[inline(always)]
    pub(crate) fn is_step_sufficient(&self) -> bool {
        self.step_size() != 0 && self.used() <= self.overdue_threshold
    }

    /// Schedules the next step, or the next marking if a collection has just ended, after an
    /// allocation that ran a step.
    #[inline]
    pub(crate) fn schedule_after_step(&mut self) {
        if self.is_collecting_incrementally() {
            self.overdue_threshold = match self.overdue_threshold {
                usize::MAX => self.used().saturating_mul(MAX_GROWTH_FACTOR),
                threshold => threshold,
            };
            self.set_threshold(self.used().saturating_add(self.step_size));
        }
    }

    /// Counts every byte in use as live, and schedules the next collection from that.
    pub(crate) fn reset_threshold(&mut self) {
        self.surviving_bytes = self.used();
        self.schedule_next_marking();
    }

    /// Applies a limit that has been lowered, and keeps the schedule otherwise.
    #[inline]
    pub(crate) fn clamp_threshold(&mut self) {
        self.set_threshold(self.threshold);
    }

    fn schedule_next_marking(&mut self) {
        let (live, refused) = (self.surviving_bytes, self.memory.refused_total());
        // Only an incremental collection needs room below the budget.
        let capacity = if self.step_size() == 0 { refused } else { refused.min(self.limit) };
        if cfg!(feature = "incremental") {
            self.overdue_threshold = usize::MAX;
        }
        self.set_threshold(live.saturating_add(compute_growth(live, capacity)));
    }

    fn set_threshold(&mut self, threshold: usize) {
        self.threshold = if self.collects_always { 0 } else { threshold.min(self.limit) };
    }

    /// Begins or continues a marking, with the host's handles and the objects that are marked but
    /// not scanned. Returns the work done, which is below `max_work` only if none of those remain.
    ///
    /// # Safety
    /// The last sweep must be finished.
    #[inline(always)]
    pub(crate) unsafe fn mark_pending(&mut self, max_work: usize) -> usize {
        if !self.is_marking() {
            self.is_marking = true;
            let growth = self.used().saturating_sub(self.surviving_bytes);
            // Unused credit expires as the heap shrinks.
            self.prepaid_work =
                self.prepaid_work.min(self.used()) + growth / BYTES_PER_PREPAID_UNIT;
            #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
            self.host_roots.held.restart_scan();
        }
        // SAFETY: a marking is in progress, and only it has marked any object on the lists.
        unsafe {
            let work = cfg_select! {
                all(feature = "alloc", target_has_atomic = "ptr") => {
                    self.host_roots.held.scan(max_work, |root| self.worklist.shade(root))
                }
                _ => 0,
            };
            if !cfg!(any(feature = "incremental", feature = "alloc")) {
                return work;
            }
            work + self.worklist.scan(max_work.saturating_sub(work))
        }
    }

    /// Marks the objects in as many of `slots` as `max_work` covers, and in `extra_count` more.
    /// Returns how many slots it visited, and the work done.
    ///
    /// # Safety
    /// A marking must be in progress.
    #[inline]
    pub(crate) unsafe fn mark_slots(
        &mut self,
        slots: &[Slot],
        max_work: usize,
        extra_count: usize,
    ) -> (usize, usize) {
        let (mut count, mut cost) = (0, 0);
        while let Some(slot) = slots.get(count)
            && (cost < max_work * SLOTS_PER_UNIT_OF_WORK || count <= extra_count)
        {
            (count, cost) = (count + 1, cost + 1);
            if let Some(root) = slot.filter(|root| !root.has_flag(flag::MARKED)) {
                // SAFETY: a marking is in progress.
                unsafe { self.worklist.shade(root) };
                cost += SLOTS_PER_UNIT_OF_WORK - 1;
            }
        }
        (count, cost / SLOTS_PER_UNIT_OF_WORK)
    }

    /// Marks `slots` and the roots that have no barrier, and then at most `max_work` objects and
    /// references. If none remains, the sweep begins. Returns the work done.
    ///
    /// # Safety
    /// [`mark_pending`](Self::mark_pending) must have just visited every handle, and if `max_work` is
    /// unlimited, every object. No object may be used again unless it is marked or these roots reach it.
    #[inline(always)]
    pub(crate) unsafe fn finish_marking(&mut self, slots: &[Slot], max_work: usize) -> usize {
        // Recursion is faster than the worklist, whose links also have a limited range there.
        let is_recursive = usize::BITS > 32 && max_work == usize::MAX;
        let mut work = slots.len();
        // SAFETY: a marking is in progress, and only it has marked any object on the lists.
        unsafe {
            let mut visit = |root| {
                if is_recursive { work += mark(root) } else { self.worklist.shade(root) }
            };
            for slots in [slots, self.host_roots.get_temporary()] {
                slots.iter().flatten().for_each(|&root| visit(root));
            }
            self.loans.objects().iter().for_each(|root| visit(root.object()));
            #[cfg(feature = "dynamic")]
            self.host_roots.callbacks.map(&mut visit);
            self.pinned.map(visit);
            work += self.worklist.scan(max_work);
            if !cfg!(feature = "incremental") || self.worklist.is_empty() {
                work += self.rescan_after_overflow();
                self.begin_sweep();
            }
        }
        work
    }

    /// The fuel to charge for a marking step that has done `work`.
    #[inline(always)]
    pub(crate) fn deduct_prepaid_work(&mut self, work: usize) -> usize {
        let prepaid = work.min(self.prepaid_work);
        self.prepaid_work -= prepaid;
        work - prepaid
    }

    /// The fuel to charge after a whole marking that has done `work`: what the next needs in advance.
    ///
    /// That one can exceed `work` only by what is allocated meanwhile, which pays for itself. Sweeping
    /// costs no fuel, as each object was charged for when it was allocated or marked.
    #[inline(always)]
    pub(crate) fn prepay_next_marking(&mut self, work: usize) -> usize {
        (2 * work).saturating_sub(core::mem::replace(&mut self.prepaid_work, work))
    }

    /// Scans every marked object, if the worklist could not hold one.
    ///
    /// # Safety
    /// A marking must be in progress, with an empty worklist.
    #[inline(always)]
    unsafe fn rescan_after_overflow(&mut self) -> usize {
        if !self.worklist.take_overflow() {
            return 0;
        }
        let marked = iterate_list(self.swept).filter(|object| object.has_flag(flag::MARKED));
        // SAFETY: the same contract.
        marked.map(|object| unsafe { rescan(object) }).sum()
    }

    fn begin_sweep(&mut self) {
        debug_assert!(self.unswept.is_none());
        self.is_marking = false;
        self.unswept = self.swept.take();
        self.surviving_bytes = self.used();
        match self.unswept {
            Some(_) => self.set_threshold(self.used()),
            None => self.schedule_next_marking(),
        }
    }

    /// Frees or unmarks a step's worth of objects, and raises the threshold. Returns whether any
    /// were unswept.
    pub(crate) fn sweep_step(&mut self) -> bool {
        let (mut next, used) = (self.unswept, self.used());
        if next.is_none() {
            return false;
        }
        let mut remaining_work =
            if self.step_size() == 0 { SWEEP_STEP * WORK_PER_SWEPT_OBJECT } else { self.step_size };
        while let Some(object) = next.filter(|_| remaining_work != 0) {
            next = object.next();
            // SAFETY: `object` is off the unswept list. If it is unmarked, it was unreachable at
            // the marking, and so still is.
            let work = unsafe {
                if object.has_flag(flag::MARKED) {
                    object.set_flags(object.flags() & !flag::MARKED);
                    (*object.as_ptr()).next = self.swept.replace(object);
                    1
                } else {
                    self.free_object(object);
                    WORK_PER_SWEPT_OBJECT
                }
            };
            remaining_work = remaining_work.saturating_sub(work);
        }
        let freed = used - self.used();
        self.unswept = next;
        self.surviving_bytes = self.surviving_bytes.saturating_sub(freed);
        match next {
            // Allow slightly less than `freed`, so that a heap shrinks when its live objects do.
            Some(_) => self.set_threshold(self.threshold.saturating_sub(freed / 8) + SWEEP_STEP),
            None => self.schedule_next_marking(),
        }
        true
    }

    pub(crate) fn finish_sweep(&mut self) {
        while self.sweep_step() {}
    }

    /// Frees the buffer of every empty array, except `kept` and that of the pinned object.
    ///
    /// # Safety
    /// The sweep must be finished, and no caller may rely on the capacity of any other empty array.
    pub(crate) unsafe fn free_empty_buffers(&mut self, kept: Block) {
        for object in iterate_list(self.swept) {
            if let Ok(array) = UntypedArray::new(Some(object)).map(UntypedArray::sequence)
                && array.len() == 0
                && array.buffer().start::<u8>() != kept.start()
                && self.pinned != Some(object)
            {
                // SAFETY: `array` alone owns its buffer, and has no elements to keep.
                unsafe {
                    self.free_successor(object);
                    self.free(array.buffer());
                    if cfg!(feature = "incremental") {
                        object.set_flags(object.flags() & !flag::GROWABLE);
                    }
                    array.set_buffer(Block::EMPTY.start(), 0);
                }
            }
        }
    }

    /// Abandons the move of `object` to a larger buffer, if it is an array that has begun one.
    #[inline(always)]
    pub(crate) fn free_successor(&mut self, object: Ref) {
        if let Some(array) = GrowableArray::new(Some(object)) {
            // SAFETY: `array` alone owned the block.
            unsafe { self.free(array.take_successor()) };
        }
    }

    /// Frees the incremental rebuild of `map`, if it has one.
    #[cfg_attr(not(feature = "incremental"), inline(always))]
    pub(crate) fn free_rebuild(&mut self, map: Map) {
        if let Some(rebuild) = map.take_rebuild() {
            let [buffer, state] = rebuild.blocks();
            // SAFETY: `map` alone owned the blocks.
            unsafe {
                self.free(buffer);
                self.free(state);
            }
        }
    }

    /// # Safety
    /// No object may be used again.
    pub(crate) unsafe fn free_all_objects(&mut self) {
        // The first pass frees or unmarks each object.
        while self.swept.is_some() || self.unswept.is_some() {
            self.finish_sweep();
            self.begin_sweep();
        }
    }

    /// # Safety
    /// `object` must be on neither list, and is invalid afterwards.
    #[inline]
    unsafe fn free_object(&mut self, object: Ref) {
        let (start, kind) = (object.as_ptr().cast::<u8>(), object.kind());
        let block = if cfg!(feature = "structs") && kind == Kind::Struct {
            let (offset, size) =
                Ref::struct_extent(object.scalar_field_count(), object.ref_field_count());
            Block::new(start.wrapping_sub(offset), size)
        } else {
            // SAFETY: `object` is not a struct.
            let buffer = unsafe { SequenceRef::new_unchecked(object) }.buffer();
            let is_host = cfg!(feature = "structs") && kind == Kind::Host;
            if is_host {
                // SAFETY: `object` is freed next.
                unsafe { HostObject::drop_value(object) };
            }
            if kind == Kind::Str || is_host {
                Block::new(start, size_of::<Sequence>() + buffer.size())
            } else {
                self.free_successor(object);
                // SAFETY: `object` alone owns `buffer`.
                unsafe { self.memory.free(buffer) };
                if cfg!(feature = "maps") && kind == Kind::Map {
                    // SAFETY: `object` is a map.
                    self.free_rebuild(unsafe { Map::new_unchecked(object) });
                    Block::new(start, Map::OBJECT_SIZE)
                } else {
                    Block::new(start, size_of::<Sequence>())
                }
            }
        };
        // SAFETY: `object` was allocated as `block`.
        unsafe { self.memory.free(block) };
    }
}

#[inline(always)]
fn iterate_list(first: Slot) -> impl Iterator<Item = Ref> {
    core::iter::successors(first, |object| object.next())
}

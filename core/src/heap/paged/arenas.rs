//! The arenas of a heap behind their locks, and the assignment of caches to them.

use core::alloc::Layout;
use core::sync::atomic::Ordering::Relaxed;

use super::arena::Arena;
use super::density::Density;
use super::free_extents::Scope;
use super::free_tag::RunTagging;
use super::huge_cache::HugeCache;
use super::pagemap::{Entry, Pagemap};
use super::retention::Retention;
use super::size_class::PAGE;
use crate::heap::lock::{Lock, Locked, TryLock};
use crate::heap::sync::{AtomicBool, AtomicU32, Init, define_init, init};

/// An arena with fewer idle bytes does not supply the caches of other arenas.
const MIN_DONOR_BYTES: usize = 1 << 20;

/// An allocation in the slow path.
#[derive(Clone, Copy)]
pub struct Request {
    pub layout: Layout,
    pub zeroed: bool,
    /// The block will be freed by its pointer alone.
    pub pointer_only: bool,
}

impl Request {
    #[inline(always)]
    pub const fn sized(layout: Layout) -> Self {
        Self { layout, zeroed: false, pointer_only: false }
    }
}

/// All the memory of a [`Large`](super::Large) heap.
pub struct Arenas<L, const N: usize> {
    pub(super) pagemap: Pagemap,
    /// An arena has reported its load since the bound on idle memory was enforced.
    has_new_load: AtomicBool,
    /// One more than the index of an arena that had no room for a cache's slots, or zero.
    starved_arena: AtomicU32,
    /// A block has shrunk in place, so a bin may hold one that is longer than its class.
    pub(super) has_shrunk_blocks: Latch,
    /// These two select the [`RunTagging`].
    pub(super) has_pointer_only_blocks: Latch,
    pub(super) has_purged: Latch,
    pub(super) retention: Retention<N>,
    /// Its lock also serialises the addition of pagemap leaves.
    pub(super) huge: Locked<L, HugeCache>,
    /// For each arena, how many caches refill from it. The registry's lock serialises updates.
    cache_counts: [CacheCount; N],
    shards: [Shard<L>; N],
}

/// Aligned so that no two arenas share a cache line or its neighbour.
#[repr(C, align(128))]
struct Shard<L> {
    /// A copy of [`Density::needs_source`] that is read without the lock.
    needs_source: AtomicBool,
    arena: Locked<L, Arena>,
}

impl<L: Lock> Init for Shard<L> {
    define_init!(Self { needs_source: AtomicBool::new(false), arena: Locked::new(Arena::EMPTY) });
}

/// A flag that only changes to `true`.
pub(super) struct Latch(AtomicBool);

impl Latch {
    #[inline(always)]
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Writes only once, so that the cache line stays shared.
    #[inline(always)]
    pub fn set(&self) {
        if !self.get() {
            self.0.store(true, Relaxed);
        }
    }
}

struct CacheCount(AtomicU32);

impl Init for CacheCount {
    define_init!(Self(AtomicU32::new(0)));
}

impl<L: Lock, const N: usize> Init for Arenas<L, N> {
    define_init!({
        assert!(0 < N && N <= Entry::MAX_ARENAS, "`Large` has from 1 to 32 arenas");
        Self {
            pagemap: init!(Pagemap),
            has_new_load: AtomicBool::new(false),
            starved_arena: AtomicU32::new(0),
            has_pointer_only_blocks: Latch(AtomicBool::new(false)),
            has_shrunk_blocks: Latch(AtomicBool::new(false)),
            has_purged: Latch(AtomicBool::new(false)),
            retention: init!(Retention<N>),
            huge: Locked::new(HugeCache::EMPTY),
            cache_counts: init!([CacheCount; N]),
            shards: init!([Shard<L>; N]),
        }
    });
}

impl<L: Lock, const N: usize> Arenas<L, N> {
    /// Locks an arena to move memory.
    #[inline(always)]
    pub(super) fn lock<R>(&self, index: usize, f: impl FnOnce(&mut Arena) -> R) -> R {
        self.inspect(index, |arena| {
            arena.usage.count_lock();
            let result = f(arena);
            if !arena.get_load().is_near(arena.reported_load) {
                arena.reported_load = arena.get_load();
                self.retention.set_load(index, arena.reported_load);
                self.has_new_load.store(true, Relaxed);
            }
            result
        })
    }

    #[inline]
    pub(super) fn get_run_tagging(&self) -> RunTagging {
        match [&self.has_pointer_only_blocks, &self.has_purged].map(Latch::get) {
            [false, _] => RunTagging::Never,
            [true, false] => RunTagging::IfDirty,
            [true, true] => RunTagging::Always,
        }
    }

    #[inline(always)]
    pub(super) fn has_load_report(&self) -> bool {
        self.has_new_load.load(Relaxed)
    }

    /// Whether an arena has reported its load since this last returned `true`.
    #[inline(always)]
    pub(super) fn take_load_report(&self) -> bool {
        let has_new_load = self.has_load_report();
        if has_new_load {
            self.has_new_load.store(false, Relaxed);
        }
        has_new_load
    }

    /// Asks for arena `index` to grow at the end of the slow path, where the source can be called.
    pub(super) fn request_growth(&self, index: usize) {
        self.starved_arena.store(index as u32 + 1, Relaxed);
        self.has_new_load.store(true, Relaxed);
    }

    pub(super) fn take_growth_request(&self) -> Option<usize> {
        let index = self.starved_arena.load(Relaxed).checked_sub(1)?;
        self.starved_arena.store(0, Relaxed);
        Some(index as usize)
    }

    /// Calls `allocate` under an arena's lock until it succeeds: for the resident memory of arena
    /// `index`, then that of the arena with the most, and then for any memory of arena `index`.
    #[inline(always)]
    pub(super) fn allocate_resident_first<R>(
        &self,
        index: usize,
        len: usize,
        mut allocate: impl FnMut(&mut Arena, usize, Scope) -> Option<R>,
    ) -> Option<R> {
        let (mut current, mut scope) = (index, if N > 1 { Scope::Resident } else { Scope::All });
        loop {
            let result = self.lock(current, |arena| {
                let result = allocate(arena, current, scope);
                if arena.density.needs_source() {
                    self.shards[current % N].needs_source.store(true, Relaxed);
                }
                result
            });
            if result.is_some() || scope == Scope::All {
                return result;
            }
            let donor = if current == index { self.find_donor(index, len) } else { None };
            (current, scope) = donor.map_or((index, Scope::All), |donor| (donor, Scope::Resident));
        }
    }

    #[inline(never)]
    fn find_donor(&self, index: usize, len: usize) -> Option<usize> {
        let others = (0..N).filter(|&other| other != index);
        let (idle_pages, donor) =
            others.map(|it| (self.retention.get_load(it).idle_pages, it)).max()?;
        (idle_pages >= len.max(MIN_DONOR_BYTES) / PAGE).then_some(donor)
    }

    /// Whether arena `index` has a sample or advice for the source.
    #[inline(always)]
    pub(super) fn needs_source(&self, index: usize) -> bool {
        self.shards[index % N].needs_source.load(Relaxed)
    }

    pub(super) fn update_density<R>(&self, index: usize, f: impl FnOnce(&mut Density) -> R) -> R {
        self.inspect(index, |arena| {
            let result = f(&mut arena.density);
            self.shards[index % N].needs_source.store(arena.density.needs_source(), Relaxed);
            result
        })
    }

    /// Locks an arena without counting the acquisition.
    #[inline(always)]
    pub(super) fn inspect<R>(&self, index: usize, f: impl FnOnce(&mut Arena) -> R) -> R {
        debug_assert!(index < N);
        self.shards[index % N].arena.with(f)
    }

    pub(super) fn try_lock<R>(&self, index: usize, f: impl FnOnce(&mut Arena) -> R) -> Option<R>
    where
        L: TryLock,
    {
        self.shards[index % N].arena.try_with(f)
    }

    pub(super) fn locks(&self) -> impl Iterator<Item = &L> {
        [&self.huge.lock].into_iter().chain(self.shards.iter().map(|shard| &shard.arena.lock))
    }

    /// The index of the arena that an allocated `block` belongs to.
    #[inline]
    pub(super) fn find_owner(&self, block: *mut u8) -> usize {
        self.pagemap.get(block.addr()).arena()
    }

    /// Picks the arena with the fewest caches, and `preferred_index` among equals.
    pub(super) fn assign_arena(&self, preferred_index: usize) -> usize {
        let get_count = |index: usize| self.cache_counts[index % N].0.load(Relaxed);
        let index = (0..N).min_by_key(|&it| (get_count(it), it != preferred_index)).unwrap_or(0);
        self.cache_counts[index % N].0.store(get_count(index) + 1, Relaxed);
        index
    }

    pub(super) fn unassign_arena(&self, index: usize) {
        let count = &self.cache_counts[index % N].0;
        count.store(count.load(Relaxed) - 1, Relaxed);
    }

    pub(super) fn clear_assignments(&self) {
        self.cache_counts.iter().for_each(|count| count.0.store(0, Relaxed));
    }
}

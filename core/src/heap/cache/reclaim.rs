//! Taking the blocks of other threads' caches, whose owners may be asleep.
//!
//! The reclaimer holds the cache's lock, which excludes the owner's slow path. The fast path takes
//! no lock and has no hardware fence, so each bin uses Dekker's protocol with an asymmetric one:
//!
//! ```text
//! owner's pop                  reclaimer
//! count = count - 1            limit = 0
//! compiler fence               fence on all threads
//! fail if limit is 0           take `count` blocks
//! ```
//! Either the pop sees the limit and fails, or the reclaimer sees the count and leaves that block.
//! A push that is in progress only adds a block above those taken. The reclaimer changes neither
//! the count nor the slots: it records how many blocks it took, and requests a drain, at which the
//! owner forgets them.

use super::backend::{Backend, CachePolicy};
use super::class::AnyClass;
use super::free_list::FreeList;
use super::heap::CachedHeap;
use super::local::{Cache, Caches};
use super::state::{Activity, State};
use crate::heap::lock::Lock;
use crate::heap::source::Source;

/// Which caches to reclaim.
#[derive(Clone, Copy)]
pub enum Victims {
    All,
    /// Those with no slow-path call since the previous search, and at least `min_bytes`.
    Idle {
        min_bytes: usize,
    },
}

impl<G: CachePolicy, L: Lock, C: Caches<G>, S: Source> CachedHeap<G, L, C, S> {
    /// Returns the blocks of `victims` to the backend. The result is `false` if the host could not
    /// reach them all. The caller has no cache borrowed.
    #[inline]
    pub fn reclaim_caches(&self, victims: Victims) -> bool {
        let mut has_fenced = true;
        // SAFETY: `for_each` holds the lock of each of this heap's caches.
        C::IS_RECLAIMABLE
            && self.caches.for_each(|cache| has_fenced &= unsafe { self.reclaim(cache, victims) })
            && has_fenced
    }

    /// Returns `false` if the fence failed.
    ///
    /// # Safety
    /// `cache` is this heap's, and its owner is not in the slow path.
    unsafe fn reclaim(&self, cache: &Cache<G>, victims: Victims) -> bool {
        let state = cache.get_state_pointer();
        // SAFETY: the fast path does not access `activity`, and the bins' methods allow for it.
        unsafe {
            let get_bin = move |class| State::get_bin_pointer(state, class);
            let count_bytes = || -> usize {
                let count =
                    |class| G::Bin::count_reclaimable(get_bin(class)) * G::class_size(class);
                G::Class::all().map(count).sum()
            };
            let is_victim = match (victims, (*state).activity) {
                (Victims::All, _) => count_bytes() != 0,
                (Victims::Idle { min_bytes }, Activity::Idle) => count_bytes() >= min_bytes.max(1),
                (Victims::Idle { .. }, Activity::Active) => {
                    (*state).activity = Activity::Idle;
                    false
                }
                (Victims::Idle { .. }, Activity::Reclaimed) => false,
            };
            if !is_victim {
                return true;
            }
            cache.request_drain();
            G::Class::all().for_each(|class| G::Bin::revoke(get_bin(class)));
            if !self.caches.fence_all_threads() {
                return false;
            }
            for class in G::Class::all() {
                G::Bin::reclaim(get_bin(class), |blocks| self.backend.flush(class, blocks));
            }
            (*state).activity = Activity::Reclaimed;
        }
        true
    }
}

//! The caches of threads, and the list through which one thread reclaims those of the others.
//!
//! A cache is a heap block, not thread-local storage. A thread can start to cache after its last
//! destructor has run, and the list must not point into storage that has gone with the thread.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use hakmem_core::Large;
use hakmem_core::heap::{Cache, Init, Lock};

use super::os::{SleepingLock, ThreadId};

pub type Geometry = Large<16>;

/// The list is searched for exited threads whenever it has doubled, from this length on.
const MIN_REAP_LEN: usize = 8;

#[repr(C, align(64))]
pub struct ThreadCache {
    pub cache: Cache<Geometry>,
    pub lock: SleepingLock,
    owner: ThreadId,
    previous: Cell<Link>,
    next: Cell<Link>,
}

type Link = Option<NonNull<ThreadCache>>;

impl ThreadCache {
    /// An empty cache of the calling thread.
    pub fn new() -> Self {
        let (previous, next) = Default::default();
        let (cache, lock) = (Cache::new(), SleepingLock::INIT);
        Self { cache, lock, owner: ThreadId::get_current(), previous, next }
    }
}

/// All zero bytes are an empty list. Its lock precedes a cache's, which precedes the heap's.
pub struct CacheList {
    pub lock: SleepingLock,
    links: UnsafeCell<Links>,
}

/// Every node is valid until it is removed.
struct Links {
    first: Link,
    len: usize,
    /// The length after the last search for exited threads.
    reaped_len: usize,
}

// SAFETY: the links, and those in the nodes, are accessed only under the lock.
unsafe impl Sync for CacheList {}

impl Links {
    const EMPTY: Self = Self { first: None, len: 0, reaped_len: 0 };

    /// Reads each link before it yields the node, which may then be removed.
    fn iter(&self) -> impl Iterator<Item = NonNull<ThreadCache>> + use<> {
        // SAFETY: the node is in the list.
        std::iter::successors(self.first, |node| unsafe { node.as_ref() }.next.get())
    }

    /// # Safety
    /// `node` is in no list, and stays valid until it is removed.
    unsafe fn push(&mut self, node: NonNull<ThreadCache>) {
        // SAFETY: both nodes are valid.
        unsafe {
            node.as_ref().previous.set(None);
            node.as_ref().next.set(self.first);
            self.first.replace(node).inspect(|next| next.as_ref().previous.set(Some(node)));
        }
        self.len += 1;
    }

    /// # Safety
    /// `node` is in this list.
    unsafe fn remove(&mut self, node: NonNull<ThreadCache>) {
        // SAFETY: the node and its neighbours are valid.
        unsafe {
            let (previous, next) = (node.as_ref().previous.get(), node.as_ref().next.get());
            next.inspect(|next| next.as_ref().previous.set(previous));
            match previous {
                Some(previous) => previous.as_ref().next.set(next),
                None => self.first = next,
            }
        }
        self.len -= 1;
        self.reaped_len = self.reaped_len.min(self.len);
    }
}

impl CacheList {
    pub const fn new() -> Self {
        Self { lock: SleepingLock::INIT, links: UnsafeCell::new(Links::EMPTY) }
    }

    fn with_links<R>(&self, f: impl FnOnce(&mut Links) -> R) -> R {
        // SAFETY: the lock is held, and no `f` re-enters the list while a `fork` allows that.
        self.lock.with(|| f(unsafe { &mut *self.links.get() }))
    }

    /// # Safety
    /// `node` is in no list, and stays valid until it is removed.
    pub unsafe fn insert(&self, node: NonNull<ThreadCache>) {
        // SAFETY: the contract is the same.
        self.with_links(|links| unsafe { links.push(node) });
    }

    /// # Safety
    /// `node` is in this list.
    pub unsafe fn remove(&self, node: NonNull<ThreadCache>) {
        // SAFETY: the contract is the same.
        self.with_links(|links| unsafe { links.remove(node) });
    }

    /// Forgets every node but `kept`.
    ///
    /// # Safety
    /// `kept` is in this list, and no other node is removed later.
    pub unsafe fn retain_only(&self, kept: Link) {
        self.with_links(|links| {
            *links = Links::EMPTY;
            // SAFETY: the node is in no list now.
            kept.inspect(|&node| unsafe { links.push(node) });
        });
    }

    /// Removes the caches whose threads exited without doing so, if a search is due. The caller
    /// owns each node that it passes to `destroy`.
    pub fn remove_orphans(&self, mut destroy: impl FnMut(NonNull<ThreadCache>)) {
        let mut orphans = Links::EMPTY;
        self.with_links(|links| {
            if links.len >= MIN_REAP_LEN.max(2 * links.reaped_len) {
                // SAFETY: each node is valid, and moves from one list to the other.
                unsafe {
                    for node in links.iter().filter(|node| node.as_ref().owner.has_exited()) {
                        links.remove(node);
                        orphans.push(node);
                    }
                }
                links.reaped_len = links.len;
            }
        });
        orphans.iter().for_each(&mut destroy);
    }

    /// As [`Caches::for_each`](hakmem_core::heap::Caches::for_each).
    pub fn for_each(&self, mut visit: impl FnMut(&Cache<Geometry>)) -> bool {
        self.with_links(|links| {
            // In a `fork` handler, a cache's owner may be waiting for a lock that this thread holds.
            if self.lock.is_held_for_fork() {
                return false;
            }
            // SAFETY: the node is in the list.
            for node in links.iter().map(|node| unsafe { node.as_ref() }) {
                node.lock.with(|| visit(&node.cache));
            }
            true
        })
    }
}

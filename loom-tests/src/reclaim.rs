//! A trim that takes the blocks of a cache while its owner is in the fast path.

use std::rc::Rc;

use hakmem_core::Large;
use hakmem_core::heap::{Cache, Caches, Config, Init, Lock, Order};
use loom::sync::atomic::{Ordering::SeqCst, fence};

use crate::platform::{CPU, CPUS, ModelLock};
use crate::switches::Cramped;
use crate::world::{World, explore, on_cpu};

/// Caches as a hosted process has them, with a lock that the fast path does not take.
struct Reclaimable {
    caches: Rc<[Cache<Large>; CPUS]>,
    locks: [ModelLock; CPUS],
}

impl From<Rc<[Cache<Large>; CPUS]>> for Reclaimable {
    fn from(caches: Rc<[Cache<Large>; CPUS]>) -> Self {
        Self { caches, locks: Init::init() }
    }
}

// SAFETY: no two threads of a model are one CPU at once. Under loom, the heap's light fence is a
// full one, so a full fence here stands for one on all threads.
unsafe impl Caches<Large> for Reclaimable {
    const IS_RECLAIMABLE: bool = true;

    fn with<R>(&self, f: impl FnOnce(&Cache<Large>) -> R) -> R {
        self.locks[CPU.with(|cpu| cpu.get())].with(|| self.with_fast(f))
    }

    fn with_fast<R>(&self, f: impl FnOnce(&Cache<Large>) -> R) -> R {
        f(&self.caches[CPU.with(|cpu| cpu.get())])
    }

    fn for_each(&self, mut visit: impl FnMut(&Cache<Large>)) -> bool {
        self.locks.iter().zip(&*self.caches).for_each(|(lock, cache)| lock.with(|| visit(cache)));
        true
    }

    fn fence_all_threads(&self) -> bool {
        fence(SeqCst);
        true
    }
}

type HostedWorld = World<Large, Reclaimable>;

const SIZE: usize = <Large as Cramped>::SIZE;

/// Races `owner` on CPU 1, which has cached blocks, against a trim. The trimmer then allocates all
/// that the heap has, so a block that both threads got is seen twice.
fn race_with_trim(order: Order, owner: fn(&HostedWorld)) {
    let world = HostedWorld::with_region(Config { order, ..Config::DEFAULT }, 1 << 20);
    on_cpu(1, || {
        let blocks = [(); 3].map(|()| world.alloc(SIZE));
        blocks.into_iter().for_each(|block| world.free(block));
        (0..<Large as Cramped>::TURNS).for_each(|_| world.free(world.alloc(SIZE)));
    });
    world.race(&[&|world| _ = world.heap.trim(), &owner]);
    while world.try_alloc(SIZE).is_some() {}
    world.settle();
}

#[test]
fn a_trim_reclaims_a_cache_during_pops() {
    fn pop_twice(world: &HostedWorld) {
        world.alloc(SIZE);
        world.alloc(SIZE);
    }
    explore("reclaim during pops, stack", || race_with_trim(Order::Lifo, pop_twice));
    explore("reclaim during pops, ring", || race_with_trim(Order::Fifo, pop_twice));
}

#[test]
fn a_trim_reclaims_a_cache_during_a_push() {
    fn pop_and_push(world: &HostedWorld) {
        world.free(world.alloc(SIZE));
    }
    explore("reclaim during a push, stack", || race_with_trim(Order::Lifo, pop_and_push));
    explore("reclaim during a push, ring", || race_with_trim(Order::Fifo, pop_and_push));
}

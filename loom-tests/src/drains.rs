//! Memory that one CPU holds and another wants.

use hakmem_core::heap::{Config, Order};
use hakmem_core::{Large, Small};
use loom::sync::atomic::{AtomicBool, Ordering};

use crate::switches::{Cramped, warm};
use crate::world::{World, explore, on_cpu};

/// Two CPUs each want a block of a class of their own, with `room` for only one of the classes.
fn contend<G: Cramped>(room: usize, sizes: [usize; 2]) {
    let world = World::<G>::with_region(Config::DEFAULT, G::REGION);
    world.alloc(world.heap.largest_allocatable() - room);
    let blocks = [(); 2].map(|()| std::cell::Cell::new(None));
    let ask = |world: &World<G>, cpu: usize| blocks[cpu].set(world.try_alloc(sizes[cpu]));
    world.race(&[&|world| ask(world, 0), &|world| ask(world, 1)]);
    assert_eq!(blocks.iter().filter_map(|block| block.get()).count(), 1, "one of them gets it");
    world.settle();
    for size in sizes {
        world.free(world.alloc(size));
    }
}

#[test]
fn two_caches_want_the_last_page() {
    explore("two_caches_want_the_last_page, Small", || contend::<Small>(64, [64, 48]));
    explore("two_caches_want_the_last_page, Large", || contend::<Large>(32 << 10, [64, 1024]));
}

#[test]
fn a_drain_is_asked_of_another_cpu() {
    explore("a_drain_is_asked_of_another_cpu", || {
        let world = warm::<Large>(Order::Fifo);
        let ask = |world: &World<Large>| world.caches[1].request_drain();
        world.race(&[&ask, &|world| (0..2).for_each(|_| world.heap.poll()), &ask]);
        on_cpu(1, || world.heap.poll());
        assert_eq!(world.heap.counters().bytes_in_use, 0, "the request was not lost");
        world.settle();
    });
}

#[test]
fn a_cpu_that_is_gone_is_drained_for_it() {
    explore("a_cpu_that_is_gone_is_drained_for_it", || {
        let world = warm::<Small>(Order::Fifo);
        let offline = AtomicBool::new(false);
        world.race(&[
            &|world| {
                if offline.load(Ordering::Acquire) {
                    // SAFETY: the owner's last use came before its store.
                    unsafe { world.heap.drain_gone(&world.caches[1]) };
                    assert_eq!(world.heap.counters().bytes_in_use, 0);
                }
            },
            &|world| {
                world.heap.poll();
                world.free(world.alloc(Small::SIZE));
                offline.store(true, Ordering::Release);
            },
            &|world| world.heap.set_order(Order::Lifo),
        ]);
        world.settle();
    });
}

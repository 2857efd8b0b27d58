//! The order switch and the publication of the gates, against all that another CPU can be doing.

use hakmem_core::heap::{Classifier, Config, Geometry, Order};
use hakmem_core::{Large, Small};

use crate::platform::{CPUS, EXITING};
use crate::world::{World, explore, on_cpu};

/// A class whose bins are short, so that a few calls reach a refill or a retire.
pub trait Cramped: Geometry {
    const SIZE: usize;
    const REGION: usize;
    /// More blocks than a bin holds.
    const TOO_MANY: usize;
    /// So many allocations and frees bring a ring's blocks across its end.
    const TURNS: usize;
}

impl Cramped for Small {
    const SIZE: usize = 64;
    const REGION: usize = 8 << 10;
    const TOO_MANY: usize = 17;
    const TURNS: usize = 9;
}

impl Cramped for Large {
    const SIZE: usize = 32 << 10;
    const REGION: usize = 2 << 20;
    const TOO_MANY: usize = 9;
    const TURNS: usize = 3;
}

/// A heap whose CPU 1 has blocks in its cache. If that is a ring, they lie across its end.
pub fn warm<G: Cramped>(order: Order) -> World<G> {
    let world = World::with_region(Config { order, ..Config::DEFAULT }, G::REGION);
    on_cpu(1, || {
        let blocks = [(); 3].map(|()| world.alloc(G::SIZE));
        blocks.into_iter().for_each(|block| world.free(block));
        (0..G::TURNS).for_each(|_| world.free(world.alloc(G::SIZE)));
    });
    world
}

fn opposite(order: Order) -> Order {
    if order == Order::Lifo { Order::Fifo } else { Order::Lifo }
}

/// Settles the heap, and checks that each cache then pops in `order`.
fn settle_in<G: Cramped>(world: &World<G>, order: Order) {
    world.settle();
    for cpu in 0..CPUS {
        on_cpu(cpu, || {
            let [older, newer] = [(); 2].map(|()| world.alloc(G::SIZE));
            world.heap.flush();
            world.free(older);
            world.free(newer);
            let expected = if order == Order::Lifo { newer } else { older };
            assert_eq!(world.alloc(G::SIZE).address, expected.address, "CPU {cpu} is {order:?}");
        });
    }
}

/// Makes a test of each model, on both geometries and from both orders.
macro_rules! from_every_start {
    ($($model:ident),*) => {
        mod every_start {
            use super::*;
            $(#[test]
            fn $model() {
                for order in [Order::Lifo, Order::Fifo] {
                    let name = format!("{}, from {order:?}", stringify!($model));
                    explore(&format!("{name}, Small"), move || super::$model::<Small>(order));
                    explore(&format!("{name}, Large"), move || super::$model::<Large>(order));
                }
            })*
        }
    };
}
from_every_start!(
    there_and_back_against_alloc_and_free,
    against_a_refill,
    against_cross_thread_frees_and_a_retire,
    against_a_second_switch,
    against_thread_exit
);

fn there_and_back_against_alloc_and_free<G: Cramped>(order: Order) {
    let world = warm::<G>(order);
    world.race(&[
        &|world| {
            world.heap.set_order(opposite(order));
            world.heap.set_order(order);
        },
        &|world| {
            let block = world.alloc(G::SIZE);
            world.heap.poll();
            world.free(block);
            world.alloc(G::SIZE);
        },
    ]);
    settle_in(&world, order);
}

fn against_a_refill<G: Cramped>(order: Order) {
    let world = warm::<G>(order);
    world.race(&[
        &|world| {
            world.heap.set_order(opposite(order));
            world.alloc(G::SIZE);
        },
        &|world| (0..G::TOO_MANY / 2 + 1).for_each(|_| _ = world.alloc(G::SIZE)),
    ]);
    settle_in(&world, opposite(order));
}

fn against_cross_thread_frees_and_a_retire<G: Cramped>(order: Order) {
    let world = warm::<G>(order);
    let blocks = Vec::from_iter((0..G::TOO_MANY).map(|_| world.alloc(G::SIZE)));
    world.race(&[&|world| world.heap.set_order(opposite(order)), &|world| {
        blocks.iter().for_each(|&block| world.free(block));
    }]);
    settle_in(&world, opposite(order));
}

fn against_a_second_switch<G: Cramped>(order: Order) {
    let world = warm::<G>(order);
    let switch = |world: &World<G>, order| {
        world.heap.set_order(order);
        world.alloc(G::SIZE);
    };
    world.race(&[&|world| switch(world, Order::Fifo), &|world| switch(world, Order::Lifo)]);
    settle_in(&world, world.heap.config().order);
}

/// A destructor that runs after the thread's last drain frees a block.
fn against_thread_exit<G: Cramped>(order: Order) {
    let world = warm::<G>(order);
    let block = world.alloc(G::SIZE);
    world.race(&[&|world| world.heap.set_order(opposite(order)), &|world| {
        EXITING.with(|exiting| exiting.set(true));
        world.heap.flush();
        world.free(block);
    }]);
    assert_eq!(world.heap.caches_behind(), 0, "nobody waits for a thread that has gone");
    assert_eq!(world.heap.counters().bytes_in_use, 0, "its cache kept nothing");
    settle_in(&world, opposite(order));
}

#[test]
fn gates_are_published_whole() {
    explore("gates_are_published_whole", || {
        let new = Config { order: Order::Fifo, classifier: Classifier::Header, ..Config::DEFAULT };
        let world = warm::<Large>(Order::Lifo);
        let has_header = |world: &World<Large>| world.usable_size(world.malloc(20)) == 31;
        world.race(&[&|world| world.heap.configure(new), &|world| {
            let seen = world.heap.config();
            assert!(seen == new || seen == Config::DEFAULT);
            world.heap.poll();
            let header = has_header(world);
            assert!(header || seen != new, "a poll after the switch obeys it");
            assert!(!header || world.heap.cache_order() == Order::Fifo, "gates come together");
        }]);
        settle_in(&world, Order::Fifo);
    });
}

#[test]
fn no_cache_behind_means_that_all_have_drained() {
    explore("no_cache_behind_means_that_all_have_drained", || {
        let world = warm::<Large>(Order::Fifo);
        world.race(&[
            &|world| {
                world.heap.configure(Config { fast_lane: false, ..Config::DEFAULT });
                if world.heap.caches_behind() == 0 {
                    assert_eq!(world.heap.counters().bytes_in_use, 0);
                }
            },
            &|world| world.heap.poll(),
            &|world| world.heap.request_drain(),
        ]);
        world.settle();
    });
}

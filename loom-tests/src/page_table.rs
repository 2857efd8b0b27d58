//! The header guard and the page table, while pages and segments change hands.
//!
//! Released memory faults, and so does the page before each piece of foreign memory.

use std::alloc::Layout;

use hakmem_core::Large;
use hakmem_core::heap::{Classifier, Config, PointerError, Source};

use crate::space::{DIRT, OS_PAGE, pointer};
use crate::world::{World, explore, on_cpu};

const HEADERS: Config = Config { classifier: Classifier::Header, ..Config::DEFAULT };
/// Caches keep nothing, so that each free reaches its page at once.
const UNCACHED: Config = Config { fast_lane: false, ..HEADERS };
const SEGMENT: usize = 128 << 10;

fn assert_foreign(world: &World<Large>, address: usize) {
    // SAFETY: the address is outside the heap.
    let freed = unsafe { world.heap.pointers().free(pointer(address)) };
    assert_eq!(freed, Err(PointerError::NotOwned));
}

/// The start of a page that is not the heap's, beside what the source gives out next.
fn foreign_page(world: &World<Large>) -> usize {
    world.heap.source().with(|space| space.carve(OS_PAGE, OS_PAGE, 0).start)
}

#[test]
fn a_page_is_freed_and_reused_for_another_class() {
    for (name, config) in [("cached", HEADERS), ("uncached", UNCACHED)] {
        explore(&format!("a_page_is_freed_and_reused_for_another_class, {name}"), move || {
            let world = World::<Large>::with_region(config, 512 << 10);
            let blocks = [0, 1].map(|cpu| on_cpu(cpu, || world.malloc(1000)));
            let reuse = |world: &World<Large>, cpu: usize, size: usize| {
                world.free(blocks[cpu]);
                world.heap.flush();
                let block = world.malloc(size);
                assert_eq!(world.usable_size(block), size);
            };
            world.race(&[&|world| reuse(world, 0, 527), &|world| reuse(world, 1, 2048)]);
            world.settle();
        });
    }
}

#[test]
fn a_pagemap_hint_does_not_outlive_its_segment() {
    explore("a_pagemap_hint_does_not_outlive_its_segment", || {
        let world = World::<Large>::with_source(UNCACHED);
        let block = on_cpu(1, || world.malloc(100));
        let segment = world.heap.source().with(|space| {
            space.acquired.borrow().iter().find(|held| held.contains(&block.address)).cloned()
        });
        let segment = segment.expect("the block came from the source");
        on_cpu(1, || world.free(block));
        let reused = std::cell::Cell::new(false);
        // Another allocator is given the segment's addresses, and its data looks like headers.
        let squat = |world: &World<Large>| {
            let layout = Layout::from_size_align(segment.len(), OS_PAGE).unwrap();
            let memory = world.heap.source().acquire(layout).unwrap().addr().get();
            reused.set(reused.get() || memory == segment.start);
            let address = memory + (block.address - segment.start);
            // SAFETY: the memory was just acquired.
            unsafe { pointer(address - 1).write(DIRT) };
            assert_foreign(world, address);
        };
        world.race(&[&|world| _ = world.heap.trim(), &squat]);
        on_cpu(1, || squat(&world));
        assert!(reused.get(), "the segment was released");
        world.settle();
    });
}

#[test]
fn a_segment_is_released_while_another_cpu_needs_one() {
    explore("a_segment_is_released_while_another_cpu_needs_one", || {
        let world = World::<Large>::with_source(UNCACHED);
        world.free(world.malloc(100));
        world.race(&[&|world| _ = world.heap.trim(), &|world| {
            assert_eq!(world.usable_size(world.malloc(100)), 111);
        }]);
        world.settle();
    });
}

#[test]
fn a_segment_is_added_during_a_look_up() {
    explore("a_segment_is_added_during_a_look_up", || {
        let world = World::<Large>::with_source(UNCACHED);
        let foreign = foreign_page(&world);
        world.race(&[&|world| _ = world.malloc(100), &|world| assert_foreign(world, foreign)]);
        world.settle();
    });
}

#[test]
fn a_region_is_added_during_a_look_up() {
    explore("a_region_is_added_during_a_look_up", || {
        let world = World::<Large>::with_region(UNCACHED, SEGMENT);
        let (block, foreign) = (world.malloc(100), foreign_page(&world));
        world.race(&[&|world| world.add_region(SEGMENT), &|world| {
            assert_foreign(world, foreign);
            world.free(block);
        }]);
        world.settle();
    });
}

#[test]
fn two_cpus_add_the_same_pagemap_leaf() {
    explore("two_cpus_add_the_same_pagemap_leaf", || {
        let world = World::<Large<2>>::with_source(UNCACHED);
        let grow = |world: &World<Large<2>>| _ = world.malloc(100);
        world.race(&[&grow, &grow]);
        world.settle();
    });
}

#[test]
fn a_cached_huge_block_is_requested_during_a_purge() {
    explore("a_cached_huge_block_is_requested_during_a_purge", || {
        let world = World::<Large>::with_source(HEADERS);
        (0..2).for_each(|_| world.free(world.malloc(1 << 20)));
        assert!(world.heap.counters().capacity >= 1 << 20, "the second block is kept");
        world.race(&[&|world| _ = world.heap.trim(), &|world| _ = world.malloc(1 << 20)]);
        world.settle();
    });
}

#[test]
fn a_huge_block_changes_hands() {
    explore("a_huge_block_changes_hands", || {
        let world = World::<Large>::with_source(HEADERS);
        let block = world.malloc(1 << 20);
        world.race(&[&|world| world.free(block), &|world| _ = world.malloc(1 << 20)]);
        world.settle();
    });
}

//! What a kernel heap adds: drains through an IPI, and the release of acquisitions.

use std::rc::Rc;

use hakmem_core::Small;
use hakmem_core::heap::{Config, Dense, Geometry};
use loom::sync::mpsc::channel;

use crate::platform::SEND_IPI;
use crate::world::{World, explore, on_cpu};

const BLOCK_SIZE: usize = 64;

/// The last free block is in the cache of CPU 1, which may drain it before the IPI or because of it.
fn request_the_cached_block<G: Geometry>() {
    let world = World::<G>::with_region(Config::DEFAULT, 8 << 10);
    let block = on_cpu(1, || world.alloc(BLOCK_SIZE));
    on_cpu(1, || world.heap.flush());
    while let size @ 1.. = world.heap.largest_allocatable() {
        world.alloc(size);
    }
    let used_bytes = world.heap.counters().bytes_in_use;
    on_cpu(1, || world.free(block));
    assert_eq!(world.heap.counters().bytes_in_use, used_bytes, "CPU 1 caches the block");

    // `true` is an IPI, and `false` ends CPU 1.
    let (sender, receiver) = channel();
    let (ack_sender, ack_receiver) = channel();
    let (sender, ack_receiver) = (Rc::new(sender), Rc::new(ack_receiver));
    let request_block = |world: &World<G>| {
        let (ipi_sender, ack_receiver) = (sender.clone(), ack_receiver.clone());
        let send_ipi = move || {
            ipi_sender.send(true).unwrap();
            ack_receiver.recv().unwrap()
        };
        SEND_IPI.with(|hook| hook.replace(Some(Box::new(send_ipi))));
        let block = world.try_alloc(BLOCK_SIZE);
        SEND_IPI.with(|hook| hook.take());
        sender.send(false).unwrap();
        assert!(block.is_some(), "the request was refused while a block was free");
    };
    let handle_ipis = |world: &World<G>| {
        world.heap.poll();
        while receiver.recv().unwrap() {
            world.heap.poll();
            ack_sender.send(()).unwrap();
        }
    };
    world.race(&[&request_block, &handle_ipis, &|world| world.heap.request_drain()]);
    world.settle();
}

#[test]
fn a_request_gets_the_block_in_another_cache() {
    explore("a_request_gets_the_block_in_another_cache, Small", request_the_cached_block::<Small>);
    explore("a_request_gets_the_block_in_another_cache, Dense", request_the_cached_block::<Dense>);
}

#[test]
fn a_region_is_released_while_another_cpu_needs_one() {
    explore("a_region_is_released_while_another_cpu_needs_one", || {
        let world = World::<Dense>::with_source(Config::DEFAULT);
        let dedicated = world.malloc(1 << 20);
        let free_and_trim = |world: &World<Dense>| {
            world.free(dedicated);
            world.heap.trim();
        };
        world.race(&[&free_and_trim, &|world| _ = world.alloc(BLOCK_SIZE)]);
        world.settle();
    });
}

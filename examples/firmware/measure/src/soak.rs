//! A million calls of four kinds of client that share a heap, held at a constant load.

use core::alloc::{GlobalAlloc, Layout};

use board::println;
use checks::Random;

use crate::heaps::{Contender, RAM};

const CALL_COUNT: u32 = 1_000_000;

const STRINGS: usize = 0;
const VECTORS: usize = 1;
const PACKETS: usize = 2;
const OBJECTS: usize = 3;

/// A client's blocks, oldest first, except that a removal moves the newest into the gap.
#[derive(Clone, Copy)]
struct Client {
    blocks: [(*mut u8, usize); 1024],
    block_count: usize,
    live_bytes: usize,
}

struct Soak<'a> {
    heap: &'a dyn GlobalAlloc,
    clients: [Client; 4],
    /// Each client has a quarter of the load.
    client_quota: usize,
    random: Random,
    call_count: u32,
    refusal_count: u32,
}

fn get_layout(size: usize) -> Layout {
    Layout::from_size_align(size, 4).expect("a small size")
}

impl Soak<'_> {
    fn free_block(&mut self, kind: usize, index: usize) {
        let client = &mut self.clients[kind];
        let (block, size) = client.blocks[index];
        client.block_count -= 1;
        client.live_bytes -= size;
        match kind {
            PACKETS => client.blocks.copy_within(index + 1..=client.block_count, index),
            _ => client.blocks[index] = client.blocks[client.block_count],
        }
        self.call_count += 1;
        // SAFETY: the block was live, and has left its list.
        unsafe { self.heap.dealloc(block, get_layout(size)) };
    }

    /// Frees blocks as that kind of client does, until `size` more bytes are within its quota.
    fn make_room(&mut self, kind: usize, size: usize) {
        while self.clients[kind].live_bytes + size > self.client_quota {
            let block_count = self.clients[kind].block_count;
            match kind {
                PACKETS => self.free_block(kind, 0),
                // A collection frees about a third of the objects.
                OBJECTS => (0..block_count).rev().for_each(|index| {
                    if self.random.below(3) == 0 {
                        self.free_block(kind, index);
                    }
                }),
                _ => {
                    let index = self.random.below(block_count);
                    self.free_block(kind, index);
                }
            }
        }
    }

    fn allocate_block(&mut self, kind: usize, size: usize) {
        self.make_room(kind, size);
        // SAFETY: no client has a size of zero.
        let block = unsafe { self.heap.alloc(get_layout(size)) };
        self.call_count += 1;
        self.refusal_count += u32::from(block.is_null());
        if !block.is_null() {
            let client = &mut self.clients[kind];
            client.blocks[client.block_count] = (block, size);
            client.block_count += 1;
            client.live_bytes += size;
        }
    }

    /// Grows a random block to `compute_size(size)`, unless that exceeds `max_size`.
    fn grow_block(&mut self, kind: usize, max_size: usize, compute_size: impl Fn(usize) -> usize) {
        self.make_room(kind, max_size / 2);
        let client = &mut self.clients[kind];
        let index = self.random.below(client.block_count);
        let Some(&(block, size)) = client.blocks[..client.block_count].get(index) else { return };
        let new_size = compute_size(size);
        if new_size > max_size {
            return;
        }
        // SAFETY: the block is live, and its entry is replaced if it moves.
        let block = unsafe { self.heap.realloc(block, get_layout(size), new_size) };
        self.call_count += 1;
        self.refusal_count += u32::from(block.is_null());
        if !block.is_null() {
            client.blocks[index] = (block, new_size);
            client.live_bytes += new_size - size;
        }
    }

    fn run_step(&mut self) {
        let size = 4 + self.random.size(120);
        match self.random.below(16) {
            0..3 => self.allocate_block(STRINGS, size),
            3 => self.grow_block(STRINGS, 400, |old_size| old_size + size),
            4 => self.allocate_block(VECTORS, 16 * (1 + size % 4)),
            5..9 => self.grow_block(VECTORS, 3072, |old_size| 2 * old_size),
            9..11 => {
                let sizes = [60, 60, 590, 1514, 60 + self.random.below(1455)];
                let size = sizes[self.random.below(sizes.len())];
                self.allocate_block(PACKETS, size);
            }
            _ => self.allocate_block(OBJECTS, [16, 24, 24, 32, 40, 56, 88][size % 7]),
        }
    }
}

pub fn report_refusals<H: Contender>(name: &str) {
    for load_percent in [50, 65, 75] {
        H::with_fresh(|heap| {
            let client =
                Client { blocks: [(core::ptr::null_mut(), 0); _], block_count: 0, live_bytes: 0 };
            let mut soak = Soak {
                heap,
                clients: [client; _],
                client_quota: RAM * load_percent / 100 / 4,
                random: Random(7),
                call_count: 0,
                refusal_count: 0,
            };
            while soak.call_count < CALL_COUNT {
                soak.run_step();
            }
            println!("figure: {name} soak-{load_percent} {}", soak.refusal_count);
        });
    }
}

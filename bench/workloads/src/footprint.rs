//! Programs for which allocators tend to hold more memory than is live.

use std::alloc::GlobalAlloc;
use std::hint::black_box;
use std::sync::{Arc, Barrier, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::block::{Block, free_all};
use crate::random::Random;

const MIB: usize = 1 << 20;

/// Blocks of `total` bytes in all, with every OS page written.
fn allocate_blocks<H: GlobalAlloc>(
    heap: &H,
    total: usize,
    mut draw_size: impl FnMut() -> usize,
) -> Vec<Block<H>> {
    let (mut blocks, mut allocated) = (Vec::new(), 0);
    while allocated < total {
        let mut block = Block::new(heap, draw_size());
        block.touch_pages();
        allocated += block.size();
        blocks.push(block);
    }
    blocks
}

/// Runs `job` on a new thread, which then sleeps for good.
fn spawn_pool_thread<T: Send + 'static>(
    job: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        sender.send(job()).expect("the main thread waits for the result");
        loop {
            thread::park();
        }
    });
    receiver
}

fn receive<T>(receiver: mpsc::Receiver<T>) -> T {
    receiver.recv().expect("a pool thread panicked")
}

/// 64 threads each allocate and free `bytes` of 16 B to 32 KiB, `concurrency` of them at a time.
pub fn run_pool<H: GlobalAlloc + Sync>(heap: &'static H, bytes: usize, concurrency: usize) -> u64 {
    let run_group = |group: usize| -> u64 {
        let barrier = Arc::new(Barrier::new(concurrency));
        let receivers = Vec::from_iter((0..concurrency).map(|index| {
            let barrier = barrier.clone();
            let mut random = Random((1 + group * concurrency + index) as u64);
            spawn_pool_thread(move || {
                let blocks = allocate_blocks(heap, bytes, || random.across(16, 11));
                barrier.wait();
                free_all(heap, blocks)
            })
        }));
        receivers.into_iter().map(receive).sum()
    };
    (0..64 / concurrency).map(run_group).sum()
}

/// 16 threads in turn allocate `bytes`, which the main thread frees.
pub fn hand_over<H: GlobalAlloc + Sync>(heap: &'static H, bytes: usize) -> u64 {
    let allocate = move || allocate_blocks(heap, bytes, || 2000);
    (0..16).map(|_| free_all(heap, receive(spawn_pool_thread(allocate)))).sum()
}

/// Allocates and frees `bytes` in blocks of `min_size` to 64 times that, three times.
pub fn run_spikes<H: GlobalAlloc>(heap: &H, bytes: usize, min_size: usize) -> u64 {
    let mut random = Random(1);
    (0..3)
        .map(|_| free_all(heap, allocate_blocks(heap, bytes, || random.across(min_size, 6))))
        .sum()
}

/// Keeps `count` buffers of 1 MiB with one byte written, and a zeroed table of half their total
/// size with one byte written in every 2 MiB.
pub fn keep_sparse_tables<H: GlobalAlloc>(heap: &H, count: usize) -> u64 {
    let buffers = Vec::from_iter((0..count).map(|_| Block::new(heap, MIB)));
    let table = vec![0u8; count * MIB / 2].leak();
    table.iter_mut().step_by(2 * MIB).for_each(|byte| *byte = 1);
    black_box(table);
    buffers.leak().len() as u64
}

/// Grows 20 buffers in turn to `len` bytes, by `realloc` in steps of an eighth.
pub fn grow_buffers(len: usize) -> u64 {
    let mut buffers = vec![vec![1u8; 4096]; 20];
    while buffers[0].len() < len {
        for buffer in &mut buffers {
            let new_len = len.min(buffer.len() + buffer.len() / 8);
            buffer.reserve_exact(new_len - buffer.len());
            buffer.resize(new_len, 1);
        }
    }
    black_box(buffers).iter().map(|buffer| buffer.len() as u64).sum()
}

/// Keeps 20 blocks of 5 to 25 MiB. Each step replaces one, and writes all of it once.
pub fn write_once(steps: usize) -> u64 {
    let (mut random, mut buffers) = (Random(1), vec![Vec::new(); 20]);
    probe::time(steps, || {
        for _ in 0..steps {
            let (index, len) = (random.below(20), random.within(&(5 * MIB..=25 * MIB)));
            buffers[index] = black_box(vec![1u8; len]);
        }
    });
    buffers.iter().map(|buffer| buffer.len() as u64).sum()
}

/// Goes on for three seconds with a few small blocks, and reports the resident memory.
pub fn report_settled_rss<H: GlobalAlloc>(heap: &H) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(3) {
        (0..1000).for_each(|index| Block::new(heap, 32 + index % 8 * 40).free(heap));
        thread::sleep(Duration::from_millis(2));
    }
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux has this file");
    let kib = status.split_once("VmRSS:").and_then(|(_, rest)| rest.split_whitespace().next());
    let kib: f64 = kib.and_then(|kib| kib.parse().ok()).expect("VmRSS is a number");
    probe::report("settled", kib / 1024.0);
}

//! Every CPU at the heap at once, and then the heap at the end of its memory.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use board::{CPUS, println};
use checks::{Block, Churn, Random};
use hakmem_core::heap::Order;
use spin::mutex::SpinMutex;

use crate::memory::{HEAP, Heap, JOURNAL};

const STEPS: usize = 20_000;
const STEPS_PER_SWITCH: usize = 1_000;

/// Blocks that one CPU leaves for any other to free. Each is marked with its CPU's number.
static EXCHANGE: [SpinMutex<Option<Block<Heap>>>; 256] = [const { SpinMutex::new(None) }; 256];
static ARRIVED: AtomicUsize = AtomicUsize::new(0);
static CROSSED: AtomicUsize = AtomicUsize::new(0);

fn work() {
    let cpu = board::cpu();
    let mut churn = Churn::<_, 256>::new(&HEAP, 50_000, cpu as u32);
    let mut random = Random(!cpu as u32);
    ARRIVED.fetch_add(1, Relaxed);
    while ARRIVED.load(Relaxed) < CPUS {
        core::hint::spin_loop();
    }
    for step in 0..STEPS {
        if step % 16 == 0 {
            churn.step();
        }
        let block = Block::new(&HEAP, random.size(1024), 8, cpu as u8).expect("RAM is ample");
        let found = EXCHANGE[random.below(EXCHANGE.len())].lock().replace(block);
        if let Some(block) = found {
            CROSSED.fetch_add(usize::from(block.mark() != cpu as u8), Relaxed);
            block.free();
        }
        if step % STEPS_PER_SWITCH == 0 {
            HEAP.set_order([Order::Lifo, Order::Fifo][step / STEPS_PER_SWITCH % 2]);
            HEAP.cache(random.below(CPUS)).expect("each CPU has one").request_drain();
        }
    }
    churn.finish();
}

pub fn run() {
    board::on_every_cpu(work);
    EXCHANGE.iter().filter_map(|slot| slot.lock().take()).for_each(Block::free);
    HEAP.set_order(Order::Lifo);
    // SAFETY: the other CPUs are offline, and `on_every_cpu` waited for them.
    (1..).map_while(|cpu| HEAP.cache(cpu)).for_each(|cache| unsafe { HEAP.drain_gone(cache) });
    assert_eq!(HEAP.caches_behind(), 0);
    let crossed = CROSSED.load(Relaxed);
    assert_eq!(crossed > 0, CPUS > 1);
    let switches = CPUS * STEPS / STEPS_PER_SWITCH;
    println!("heap: {CPUS} CPUs, {crossed} frees on another CPU, {switches} order switches");

    let (got, ram) = (checks::exhaust(&HEAP, 8192), board::spare_ram().len());
    assert!(got > ram / 10 * 9, "refused at {got} bytes of {ram}");
    HEAP.trim();
    let journal = core::mem::take(&mut *JOURNAL.lock());
    let released = journal.iter().filter(|&&bytes| bytes < 0).count();
    println!("heap: refused at {} MiB; gave back {released} runs of frames", got >> 20);
    assert!(released > 0);
    drop(journal);
    assert_eq!(HEAP.counters().bytes_in_use, 0);
    HEAP.check().expect("the heap is sound");
}

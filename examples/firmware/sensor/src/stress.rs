//! The heaps from the main loop and from interrupts at once, and then at the end of their memory.

use core::cell::RefCell;
use core::hint::black_box;

use board::println;
use checks::{Block, Churn};
use critical_section::Mutex;

use crate::{DMA, HEAP, Heap, free, malloc};

static IN_HANDLER: Mutex<RefCell<Churn<Heap, 8>>> =
    Mutex::new(RefCell::new(Churn::new(&HEAP, 200, 2)));

fn on_timer() {
    critical_section::with(|masked| IN_HANDLER.borrow_ref_mut(masked).step());
}

fn churn() {
    let mut main = Churn::<_, 48>::new(&HEAP, 2048, 1);
    let mut dma = Churn::<_, 8>::new(&DMA, 512, 3);
    board::with_timer(997, on_timer, || {
        for size in (0..100).cycle().take(10_000) {
            let for_driver = black_box(malloc(size));
            main.step();
            dma.step();
            // SAFETY: it is null, or live.
            unsafe { free(for_driver) };
        }
    });
    main.finish();
    dma.finish();
    let in_handler = critical_section::with(|masked| {
        let mut churn = IN_HANDLER.borrow_ref_mut(masked);
        churn.finish();
        churn.served
    });
    assert!(in_handler > 100 && dma.served > 100);
    println!("heap: {} blocks, {in_handler} more in a timer interrupt", main.served + dma.served);
}

/// Of these machines, only `mps2-an386` has a source of non-maskable interrupts.
#[cfg(all(target_arch = "arm", target_has_atomic = "32"))]
fn churn_under_nmi() {
    use core::alloc::Layout;
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static SERVED: AtomicUsize = AtomicUsize::new(0);
    static REFUSED: AtomicUsize = AtomicUsize::new(0);

    fn on_nmi() {
        let record = Layout::new::<[u8; 24]>();
        let Some(block) = HEAP.try_alloc(record) else {
            REFUSED.fetch_add(1, Relaxed);
            return;
        };
        SERVED.fetch_add(1, Relaxed);
        // SAFETY: the block is live, and has this layout. Writing it would expose an overlap.
        unsafe {
            block.cast().write_volatile([0xEE_u8; 24]);
            assert!(HEAP.try_dealloc(block, record), "nothing has run since the allocation");
        }
    }

    board::with_nmi(1499, on_nmi, churn);
    let (served, refused) = (SERVED.load(Relaxed), REFUSED.load(Relaxed));
    assert!(served > 0 && refused > 0);
    println!("heap: {served} served and {refused} refused in an NMI");
}

#[inline(never)]
pub fn run() {
    #[cfg(all(target_arch = "arm", target_has_atomic = "32"))]
    let churn = churn_under_nmi;
    churn();
    HEAP.check().expect("the heap is sound");

    let (got, counters) = (checks::exhaust(&HEAP, 16), HEAP.counters());
    assert!(got > counters.capacity / 20 * 19 && counters.failures > 0, "{got} of {counters:?}");
    let largest = HEAP.largest_allocatable();
    assert!(largest > 4096 / 10 * 9, "{largest}");
    Block::new(&HEAP, largest, 8, 1).expect("the largest size is served").free();
    assert_eq!(DMA.0.counters().bytes_in_use, 0);
}

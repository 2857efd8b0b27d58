//! Each of the heap's diagnostics, on a microcontroller with two kinds of RAM.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{boxed::Box, vec::Vec};
use core::alloc::{GlobalAlloc, Layout};
use core::cell::RefCell;
use core::hint::black_box;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use board::println;
use checks::Churn;
use critical_section::Mutex;
use hakmem_core::heap::StaticRegion;
use hakmem_core::heap::diagnostics::{
    Banks, Capabilities, Event, FaultKind, Hardened, Hooked, Quota, Tagged, Tracked,
};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};

const INTERNAL_DMA: Capabilities = Capabilities::INTERNAL.union(Capabilities::DMA);
const MAIN_TASK: u8 = 0;
const NETWORK_TASK: u8 = 1;

static SRAM: StaticRegion<2048> = StaticRegion::new();
static PSRAM: StaticRegion<5120> = StaticRegion::new();
/// Internal RAM comes last by default, which keeps it for DMA.
static BANKS: Banks<2> =
    Banks::new().with_default_order(&[Capabilities::EXTERNAL, Capabilities::INTERNAL]);

type Tasks = Tagged<'static, Banks<2>, 2>;
type Heap = Hardened<'static, Tasks>;

static TASKS: Tasks = Tagged::new(&BANKS, get_current_task);
#[global_allocator]
static HEAP: Heap = Hardened::new(&TASKS, |fault| panic!("{fault}")).with_owners(get_current_task);

/// Stands in for a scheduler.
static CURRENT_TASK: AtomicU8 = AtomicU8::new(MAIN_TASK);

fn get_current_task() -> u8 {
    CURRENT_TASK.load(Relaxed)
}

board::entry!(main);

fn main() {
    BANKS.add_static(&SRAM, INTERNAL_DMA).expect("the region is new");
    BANKS.add_static(&PSRAM, Capabilities::EXTERNAL).expect("the region is new");
    place_buffers();
    limit_script();
    limit_task();
    check_during_interrupts();
    report_leak();
    detect_overrun();
    for bank in BANKS.statuses(Capabilities::ANY) {
        println!("bank: {:?}, {}", bank.capabilities, bank.fragmentation);
    }
}

fn place_buffers() {
    let packet = Box::new_in([0u8; 128], BANKS.select(&[Capabilities::DMA]));
    assert_eq!(BANKS.capabilities_of(&*packet), Some(INTERNAL_DMA));
    let frames = [4000, 1200].map(|size| Vec::<u8, _>::with_capacity_in(size, &BANKS));
    let placements = frames.each_ref().map(|frame| BANKS.capabilities_of(frame.as_ptr()));
    assert_eq!(placements, [Some(Capabilities::EXTERNAL), Some(INTERNAL_DMA)]);
}

fn limit_script() {
    static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runaway.cyb"));
    let quota: Quota<_> = Quota::new(&BANKS, 1024);
    let logged = Hooked::new(&quota, |event| {
        if let Event::Refused { size, .. } = event {
            println!("hook: refused {size} B");
        }
    });
    let image = Image::new(IMAGE).expect("the image is intact");
    let result = Vm::builder(image, &logged).load().expect("the script fits").run();
    assert!(matches!(result, Err(Error::Trap(trap)) if trap.kind() == TrapKind::OutOfMemory));
    let usage = quota.usage();
    assert!(usage.peak_bytes <= 1024 && usage.refusal_count > 0 && usage.bytes_in_use == 0);
    println!("heap: a script stopped at {} of {} B", usage.peak_bytes, usage.limit);
}

fn limit_task() {
    assert!(TASKS.set_limit(NETWORK_TASK, 512));
    let allocate = || {
        let mut buffer = Vec::<u8>::new();
        black_box(&mut buffer).try_reserve(1000).is_ok()
    };
    CURRENT_TASK.store(NETWORK_TASK, Relaxed);
    assert!(!allocate());
    CURRENT_TASK.store(MAIN_TASK, Relaxed);
    assert!(allocate());
}

fn check_during_interrupts() {
    static IN_HANDLER: Mutex<RefCell<Churn<Heap, 8>>> =
        Mutex::new(RefCell::new(Churn::new(&HEAP, 100, 2)));
    let on_timer = || critical_section::with(|masked| IN_HANDLER.borrow_ref_mut(masked).step());
    let mut churn = Churn::<_, 16>::new(&HEAP, 300, 1);
    board::with_timer(997, on_timer, || {
        for _ in 0..1000 {
            churn.step();
            HEAP.check().expect("no block is damaged");
        }
    });
    churn.finish();
    let handler_count = critical_section::with(|masked| {
        let mut churn = IN_HANDLER.borrow_ref_mut(masked);
        churn.finish();
        churn.served
    });
    assert!(handler_count > 100);
    println!("heap: 1000 checks while an interrupt allocated {handler_count} blocks");
}

fn report_leak() {
    let tracked: Tracked<_> = Tracked::new(&BANKS);
    let _settings = Box::new_in([0u8; 64], &tracked);
    let generation = tracked.begin_generation();
    core::mem::forget(Box::new_in([0u8; 24], &tracked));
    let mut leaked_bytes = 0;
    tracked.walk(|block| {
        if block.generation == generation {
            println!("leak: {block}");
            leaked_bytes += block.size;
        }
    });
    assert_eq!(leaked_bytes, 24);
}

fn detect_overrun() {
    // SAFETY: this is the bug to detect. The sixth byte is the first of the canary.
    unsafe { HEAP.alloc(Layout::new::<[u8; 5]>()).copy_from(c"hello".as_ptr().cast(), 6) };
    let fault = HEAP.check().expect_err("the canary is overwritten");
    assert_eq!((fault.kind, fault.owner), (FaultKind::Overrun, Some(MAIN_TASK)));
    println!("fault: {fault}");
}

//! One 32-bit hart with no atomics: its critical section and its timer interrupt.

use core::arch::{asm, global_asm};
use core::cell::Cell;

use critical_section::Mutex;

use super::{CLINT, mask, read_csr, restore, unexpected_trap};

const DEADLINE: *mut u64 = (CLINT + 0x4000) as _;
const TIME: *const u64 = (CLINT + 0xBFF8) as _;
const TICKS_PER_US: u32 = 10;
/// In `mie`, and in `mcause` below the top bit.
const TIMER: usize = 7;

#[derive(Clone, Copy)]
struct Timer {
    period_us: u32,
    handler: fn(),
}

static RUNNING: Mutex<Cell<Option<Timer>>> = Mutex::new(Cell::new(None));

struct SingleHart;
critical_section::set_impl!(SingleHart);

// SAFETY: with one hart, only an interrupt can come between two instructions.
unsafe impl critical_section::Impl for SingleHart {
    unsafe fn acquire() -> bool {
        mask()
    }

    unsafe fn release(were_on: bool) {
        // SAFETY: sections nest, so this is the state from before the matching `acquire`.
        unsafe { restore(were_on) }
    }
}

global_asm!(
    ".macro caller_saved op",
    "    .set offset, 0",
    "    .irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7",
    "        \\op \\register, offset(sp)",
    "        .set offset, offset + 4",
    "    .endr",
    ".endm",
    ".text",
    ".balign 4",
    ".global trap_entry",
    "trap_entry:",
    "    addi sp, sp, -64",
    "    caller_saved sw",
    "    call {trap}",
    "    caller_saved lw",
    "    addi sp, sp, 64",
    "    mret",
    trap = sym trap,
);

pub(super) extern "C" fn start() -> ! {
    crate::run()
}

extern "C" fn trap() {
    match critical_section::with(|masked| RUNNING.borrow(masked).get()) {
        Some(timer) if read_csr!("mcause") == 1 << 31 | TIMER => {
            (timer.handler)();
            arm(timer);
        }
        _ => unexpected_trap(),
    }
}

fn arm(timer: Timer) {
    // SAFETY: the machine has these registers. A run is too short for the low half to wrap.
    unsafe {
        DEADLINE.write_volatile(TIME.read_volatile() + u64::from(timer.period_us * TICKS_PER_US));
    }
}

/// Runs `work` while a timer interrupt calls `handler` every `period_us`.
pub fn with_timer(period_us: u32, handler: fn(), work: impl FnOnce()) {
    let timer = Timer { period_us, handler };
    critical_section::with(|masked| RUNNING.borrow(masked).set(Some(timer)));
    arm(timer);
    // SAFETY: `trap` handles the interrupt. The images call this outside any critical section.
    unsafe {
        asm!("csrs mie, {}", in(reg) 1 << TIMER);
        restore(true);
    }
    work();
    mask();
}

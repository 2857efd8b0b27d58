//! The Cortex-M4 of `mps2-an386` and the Cortex-M0 of `microbit`, with a semihosting console.

#[cfg(target_has_atomic = "32")]
#[path = "watchdog.rs"]
mod watchdog;

use core::cell::Cell;

use cortex_m::interrupt::{self, Mutex};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::{debug, export};
#[cfg(target_has_atomic = "32")]
pub use watchdog::with_nmi;

const TICKS_PER_US: u32 = if cfg!(target_has_atomic = "32") { 25 } else { 16 };

type Handler = Mutex<Cell<Option<fn()>>>;

static ON_TIMER: Handler = Mutex::new(Cell::new(None));

#[entry]
fn start() -> ! {
    crate::run()
}

#[exception]
fn SysTick() {
    if let Some(handler) = interrupt::free(|masked| ON_TIMER.borrow(masked).get()) {
        handler();
    }
}

pub(crate) fn write(text: &str) {
    export::hstdout_str(text);
}

/// Ends QEMU.
pub fn exit(passed: bool) -> ! {
    loop {
        debug::exit(if passed { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

fn start_systick(ticks: u32) -> SYST {
    // SAFETY: only this module uses SysTick, and only from the main thread.
    let mut systick = unsafe { cortex_m::Peripherals::steal() }.SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(ticks);
    systick.clear_current();
    systick.enable_counter();
    systick
}

/// Runs `work` while a timer interrupt calls `handler` every `period_us`.
pub fn with_timer(period_us: u32, handler: fn(), work: impl FnOnce()) {
    interrupt::free(|masked| ON_TIMER.borrow(masked).set(Some(handler)));
    let mut systick = start_systick(period_us * TICKS_PER_US);
    systick.enable_interrupt();
    work();
    systick.disable_interrupt();
}

//! The watchdog of `mps2-an386`, which is wired to the non-maskable interrupt.

use core::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use cortex_m_rt::exception;

const LOAD: *mut u32 = 0x4000_8000 as _;
const CONTROL: *mut u32 = 0x4000_8008 as _;
const CLEAR: *mut u32 = 0x4000_800C as _;
/// In `CONTROL`. The bit that would reset the machine stays off.
const INTERRUPT: u32 = 1;

/// A `fn()`, from before the watchdog starts.
static ON_NMI: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

#[exception]
unsafe fn NonMaskableInt() {
    // SAFETY: only the watchdog raises this interrupt, and `with_nmi` has set the handler.
    unsafe {
        CLEAR.write_volatile(1);
        core::mem::transmute::<*mut (), fn()>(ON_NMI.load(SeqCst))();
    }
}

/// Runs `work` while `handler` is called every `period_us`, even inside critical sections.
pub fn with_nmi(period_us: u32, handler: fn(), work: impl FnOnce()) {
    ON_NMI.store(handler as *mut (), SeqCst);
    // SAFETY: the machine has these registers, and nothing else uses them.
    unsafe {
        LOAD.write_volatile(period_us * super::TICKS_PER_US);
        CONTROL.write_volatile(INTERRUPT);
        work();
        CONTROL.write_volatile(0);
    }
}

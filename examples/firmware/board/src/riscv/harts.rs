//! Four 64-bit harts, of which three sleep until they are given work.

use core::arch::{asm, global_asm};
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use super::{CLINT, read_csr, unexpected_trap};

/// How many CPUs the machine has.
pub const CPUS: usize = 4;

/// A word for each hart.
const SOFTWARE_INTERRUPTS: *mut u32 = CLINT as _;
/// In `mie`.
const SOFTWARE: usize = 1 << 3;

static WORK: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());
static FINISHED: AtomicUsize = AtomicUsize::new(0);

global_asm!(".text", ".balign 4", ".global trap_entry", "trap_entry: tail {}", sym unexpected_trap);

pub(super) extern "C" fn start(hart: usize) -> ! {
    if hart == 0 {
        crate::run();
    }
    // SAFETY: interrupts stay masked, so a pending one only ends `wfi`. `WORK` is null or a `fn()`.
    unsafe {
        asm!("csrs mie, {}", in(reg) SOFTWARE);
        while WORK.load(Acquire).is_null() {
            asm!("wfi");
        }
        core::mem::transmute::<*mut (), fn()>(WORK.load(Acquire))();
        FINISHED.fetch_add(1, Release);
        asm!("csrc mie, {}", in(reg) SOFTWARE);
        loop {
            asm!("wfi");
        }
    }
}

/// The number of the CPU that calls it, below [`CPUS`].
#[inline]
pub fn cpu() -> usize {
    read_csr!("mhartid")
}

/// Runs `work` on every CPU at once. When it returns, the other CPUs are offline for good.
pub fn on_every_cpu(work: fn()) {
    WORK.store(work as *mut (), Release);
    // SAFETY: the machine has these registers. The fence orders memory before the device.
    unsafe {
        asm!("fence w, o");
        (1..CPUS).for_each(|hart| SOFTWARE_INTERRUPTS.add(hart).write_volatile(1));
    }
    work();
    while FINISHED.load(Acquire) < CPUS - 1 {
        core::hint::spin_loop();
    }
}

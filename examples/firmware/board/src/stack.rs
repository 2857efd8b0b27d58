//! Measures the high-water mark of the stack.

use core::arch::asm;
use core::hint::black_box;

const WINDOW_WORDS: usize = (48 << 10) / size_of::<u32>();
const FILL_PATTERN: u32 = 0x57AC_C0DE;

/// The bytes of stack that `work` uses below this function's frame.
///
/// # Safety
/// 48 KiB of stack are unused, and no interrupt handler runs.
///
/// # Panics
/// If `work` uses all 48 KiB.
#[inline(never)]
pub unsafe fn measure_usage(work: &mut dyn FnMut()) -> usize {
    let top: *mut u32;
    // SAFETY: the caller guarantees the window below the stack pointer. `while` loops call no
    // iterator method, whose frame would lie in that window.
    unsafe {
        cfg_select! {
            target_arch = "arm" => asm!("mov {}, sp", out(reg) top, options(nomem)),
            _ => asm!("mv {}, sp", out(reg) top, options(nomem)),
        };
        let mut depth = 1;
        while depth <= WINDOW_WORDS {
            top.sub(depth).write_volatile(FILL_PATTERN);
            depth += 1;
        }
        black_box(work)();
        depth = WINDOW_WORDS;
        while top.sub(depth).read_volatile() == FILL_PATTERN && depth > 1 {
            depth -= 1;
        }
        assert!(depth < WINDOW_WORDS, "stack usage exceeds {WINDOW_WORDS} words");
        depth * size_of::<u32>()
    }
}

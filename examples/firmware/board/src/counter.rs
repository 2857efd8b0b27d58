//! Counts instructions under QEMU's `-icount`: `shift=7` on Cortex-M, and `shift=0` on RISC-V.

use core::arch::asm;

/// A reading of the counter.
#[derive(Clone, Copy)]
pub struct Timestamp(u32);

impl Timestamp {
    /// Reads the counter, which [`start`] must have started.
    #[inline(always)]
    pub fn now() -> Self {
        Self(clock::read_ticks())
    }

    /// The instructions from `earlier` to `self`, including a few that read the counter.
    /// The interval must be shorter than a billion instructions.
    #[inline(never)]
    pub fn count_since(self, earlier: Self) -> u32 {
        let (ticks, instructions) = clock::TICKS_TO_INSTRUCTIONS;
        let elapsed = u64::from(self.0.wrapping_sub(earlier.0));
        ((elapsed * instructions + ticks / 2) / ticks) as u32
    }
}

/// Starts the counter.
///
/// # Panics
/// If it miscounts a known sequence, as it does under any other `-icount` setting.
pub fn start() {
    clock::start();
    let measured = count_instructions(execute_200_nops);
    assert!((200..210).contains(&measured), "counted {measured} instructions for 200 and a call");
}

/// Out of line, because LLVM underestimates the size of `.rept` when it places literal pools.
#[inline(never)]
fn execute_200_nops() {
    // SAFETY: `nop` has no effect.
    unsafe { asm!(".rept 200", "nop", ".endr") }
}

/// The instructions that `work` executes.
#[inline(always)]
pub fn count_instructions(work: impl FnOnce()) -> u32 {
    let calibration = Timestamp::now();
    let before = Timestamp::now();
    work();
    let after = Timestamp::now();
    after.count_since(before).saturating_sub(before.count_since(calibration))
}

cfg_select! {
    all(target_arch = "arm", target_has_atomic = "32") => {
        /// Timer 0 of `mps2-an386`. SysTick's 24 bits would wrap after five million instructions.
        mod clock {
            const CONTROL: *mut u32 = 0x4000_0000 as _;
            const VALUE: *mut u32 = 0x4000_0004 as _;
            const RELOAD: *mut u32 = 0x4000_0008 as _;
            /// A tick is 40 ns, and an instruction 128 ns.
            pub const TICKS_TO_INSTRUCTIONS: (u64, u64) = (16, 5);

            pub fn start() {
                // SAFETY: the machine has these registers, and only this module uses them.
                unsafe {
                    RELOAD.write_volatile(u32::MAX);
                    CONTROL.write_volatile(1);
                }
            }

            #[inline(always)]
            pub fn read_ticks() -> u32 {
                // SAFETY: as in `start`. The timer counts down.
                !unsafe { VALUE.read_volatile() }
            }
        }
    }
    target_arch = "arm" => {
        /// `TIMER0` of the nRF51.
        mod clock {
            const TASKS_START: *mut u32 = 0x4000_8000 as _;
            const TASKS_CAPTURE: *mut u32 = 0x4000_8040 as _;
            const BITMODE: *mut u32 = 0x4000_8508 as _;
            const PRESCALER: *mut u32 = 0x4000_8510 as _;
            const CAPTURED: *mut u32 = 0x4000_8540 as _;
            const BITMODE_32: u32 = 3;
            /// A tick is 62.5 ns, and an instruction 128 ns.
            pub const TICKS_TO_INSTRUCTIONS: (u64, u64) = (256, 125);

            pub fn start() {
                // SAFETY: the machine has these registers, and only this module uses them.
                unsafe {
                    BITMODE.write_volatile(BITMODE_32);
                    PRESCALER.write_volatile(0);
                    TASKS_START.write_volatile(1);
                }
            }

            #[inline(always)]
            pub fn read_ticks() -> u32 {
                // SAFETY: as in `start`.
                unsafe {
                    TASKS_CAPTURE.write_volatile(1);
                    CAPTURED.read_volatile()
                }
            }
        }
    }
    _ => {
        /// `minstret`, which always runs.
        mod clock {
            pub const TICKS_TO_INSTRUCTIONS: (u64, u64) = (1, 1);

            pub fn start() {}

            #[inline(always)]
            pub fn read_ticks() -> u32 {
                let ticks: usize;
                // SAFETY: machine mode may read `minstret`.
                unsafe { core::arch::asm!("csrr {}, minstret", out(reg) ticks, options(nostack)) };
                ticks as u32
            }
        }
    }
}

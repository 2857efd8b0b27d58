//! UART 0 of `mps2-an386`, polled.

use hakmem_core::vm::debugger::Transport;

const DATA: *mut u32 = 0x4000_4000 as _;
const STATE: *mut u32 = 0x4000_4004 as _;
const CONTROL: *mut u32 = 0x4000_4008 as _;
const BAUD_DIVIDER: *mut u32 = 0x4000_4010 as _;

/// The bits of `STATE`, which in `CONTROL` enable each direction.
const TRANSMIT: u32 = 1;
const RECEIVE: u32 = 2;

pub struct Uart(());

impl Uart {
    pub fn enable() -> Self {
        // SAFETY: the machine has these registers, and only this module uses them.
        unsafe {
            BAUD_DIVIDER.write_volatile(25_000_000 / 115_200);
            CONTROL.write_volatile(TRANSMIT | RECEIVE);
        }
        Self(())
    }
}

impl Transport for Uart {
    fn read_byte(&mut self) -> Option<u8> {
        // SAFETY: as in `enable`.
        unsafe { (STATE.read_volatile() & RECEIVE != 0).then(|| DATA.read_volatile() as u8) }
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            // SAFETY: as in `enable`.
            unsafe {
                while STATE.read_volatile() & TRANSMIT != 0 {}
                DATA.write_volatile(byte.into());
            }
        }
    }
}

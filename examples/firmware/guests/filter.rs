//! The Rust guest. It decides the fate of each IPv4 packet that the host copies into its memory.

#![no_std]

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn is_listening(port: i32) -> bool;
    fn log(text: *const u8, size: usize);
}

const TCP: u8 = 6;
const UDP: u8 = 17;
const SYN: u8 = 0x02;
const MAX_SYN_COUNT: u8 = 20;

static mut PACKET: [u8; 64] = [0; 64];
/// Connection attempts, by the last byte of the source address.
static SYN_COUNTS: [AtomicU8; 256] = [const { AtomicU8::new(0) }; 256];

#[unsafe(no_mangle)]
extern "C" fn get_packet_buffer() -> *mut [u8; 64] {
    &raw mut PACKET
}

/// A packet that is too short needs no check here: indexing past its end traps, and drops it.
#[unsafe(no_mangle)]
extern "C" fn accept(size: usize) -> bool {
    // SAFETY: the host writes the buffer only between calls.
    let packet = &unsafe { &*get_packet_buffer() }[..size];
    let read_word = |offset: usize| u16::from_be_bytes([packet[offset], packet[offset + 1]]);
    let header_size = usize::from(packet[0] & 0x0F) * 4;
    let sum: u32 = (0..header_size / 2).map(|word| u32::from(read_word(2 * word))).sum();
    if packet[0] >> 4 != 4 || !sum.is_multiple_of(0xFFFF) || !matches!(packet[9], TCP | UDP) {
        return false;
    }
    if packet[9] == TCP && packet[header_size + 13] == SYN {
        let counter = &SYN_COUNTS[usize::from(packet[15])];
        let count = counter.load(Relaxed).saturating_add(1);
        counter.store(count, Relaxed);
        if count == MAX_SYN_COUNT + 1 {
            let text = "a source is flooding";
            // SAFETY: the host checks the range, and only reads it.
            unsafe { log(text.as_ptr(), text.len()) };
        }
        if count > MAX_SYN_COUNT {
            return false;
        }
    }
    is_listening(read_word(header_size + 2).into())
}

#[panic_handler]
fn handle_panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

//! The heap's regions, and their capabilities.

use core::ffi::c_void;

use hakmem_core::Small;
use hakmem_core::heap::diagnostics::{Banks, Capabilities};
use hakmem_core::heap::{Fixed, Tlsf};

use super::lock::FirmwareLock;
use super::status::hakmem_status::{self, *};

/// In a request: the regions that `hakmem_malloc` uses. In `hakmem_add_region`: no capability.
pub const HAKMEM_CAP_DEFAULT: u32 = 0;
/// On-chip RAM.
pub const HAKMEM_CAP_INTERNAL: u32 = 1 << 0;
/// Off-chip RAM, such as PSRAM or SDRAM.
pub const HAKMEM_CAP_EXTERNAL: u32 = 1 << 1;
/// Memory that the DMA controller can address.
pub const HAKMEM_CAP_DMA: u32 = 1 << 2;
/// Memory that the CPU can fetch instructions from.
pub const HAKMEM_CAP_EXECUTABLE: u32 = 1 << 3;
/// The region serves only requests that name a capability, so `hakmem_malloc` never uses it.
pub const HAKMEM_CAP_RESERVED: u32 = 1 << 14;
/// The first of 16 bits that the application defines.
pub const HAKMEM_CAP_CUSTOM: u32 = 1 << 16;

/// The capability of each region that is not reserved.
const UNRESERVED: u32 = 1 << 15;

pub(super) const MAX_REGIONS: usize = parse_limit(option_env!("HAKMEM_MAX_REGIONS"), 4);

pub(super) type Heap = Banks<MAX_REGIONS, Small<Tlsf, Fixed>, FirmwareLock>;

pub(super) static HEAP: Heap = Banks::new();

/// The number in a build-time environment variable, or `default`.
pub(super) const fn parse_limit(variable: Option<&str>, default: usize) -> usize {
    let Some(text) = variable else { return default };
    match usize::from_str_radix(text, 10) {
        Ok(limit @ 1..) => limit,
        _ => panic!("HAKMEM_MAX_REGIONS and HAKMEM_MAX_OWNERS must be positive numbers"),
    }
}

/// What a region needs in order to serve a request for `capabilities`.
#[inline(always)]
pub(super) const fn to_required(capabilities: u32) -> Capabilities {
    Capabilities::from_bits(if capabilities == 0 { UNRESERVED } else { capabilities })
}

/// Gives the heap `size` bytes at `start`, of any alignment, which nothing else may use afterwards.
/// A request tries the regions in the order in which they were added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hakmem_add_region(
    start: *mut c_void,
    size: usize,
    capabilities: u32,
) -> hakmem_status {
    if start.is_null() || start.addr().checked_add(size).is_none() || capabilities & UNRESERVED != 0
    {
        return HAKMEM_ERROR_INVALID_ARGUMENT;
    }
    let unreserved = if capabilities & HAKMEM_CAP_RESERVED == 0 { UNRESERVED } else { 0 };
    let capabilities = Capabilities::from_bits(capabilities | unreserved);
    // SAFETY: the caller gives up the bytes.
    unsafe { HEAP.add_region(start.cast(), size, capabilities) }
        .map_or_else(Into::into, |()| HAKMEM_OK)
}

/// The capabilities that the region of `pointer` was added with, or 0 if it is in no region.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_get_capabilities(pointer: *const c_void) -> u32 {
    HEAP.capabilities_of(pointer).map_or(0, |it| it.to_bits() & !UNRESERVED)
}

/// Checks the free lists of every region. It holds the lock for a time linear in a region's size.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_check_heap() -> hakmem_status {
    HEAP.check().map_or(HAKMEM_ERROR_CORRUPT, |()| HAKMEM_OK)
}

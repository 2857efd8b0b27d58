//! The result codes of the heap.

use core::ffi::c_char;

use hakmem_core::heap::{PointerError, RegionError};

/// The result of a call. A code keeps its number in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum hakmem_status {
    /// The call succeeded.
    HAKMEM_OK = 0,
    /// A pointer is null, or a number is outside its range.
    HAKMEM_ERROR_INVALID_ARGUMENT = 1,
    /// The region has no room beside its bookkeeping.
    HAKMEM_ERROR_REGION_TOO_SMALL = 2,
    /// The heap has as many regions as the library was built for.
    HAKMEM_ERROR_TOO_MANY_REGIONS = 3,
    /// The pointer is outside every region.
    HAKMEM_ERROR_NOT_OWNED = 4,
    /// The pointer is not the start of a live block: a second free, or an overwritten prefix.
    HAKMEM_ERROR_NOT_A_BLOCK = 5,
    /// The heap's own data has been overwritten.
    HAKMEM_ERROR_CORRUPT = 6,
    /// `hakmem_enable_owners` was not called before the first `hakmem_add_region`.
    HAKMEM_ERROR_OWNERS_DISABLED = 7,
}

use hakmem_status::*;

impl From<RegionError> for hakmem_status {
    fn from(error: RegionError) -> Self {
        match error {
            RegionError::NoFreeBank => HAKMEM_ERROR_TOO_MANY_REGIONS,
            _ => HAKMEM_ERROR_REGION_TOO_SMALL,
        }
    }
}

impl From<PointerError> for hakmem_status {
    fn from(error: PointerError) -> Self {
        match error {
            PointerError::NotOwned => HAKMEM_ERROR_NOT_OWNED,
            _ => HAKMEM_ERROR_NOT_A_BLOCK,
        }
    }
}

/// A static description of `status`.
#[unsafe(no_mangle)]
pub extern "C" fn hakmem_get_status_message(status: i32) -> *const c_char {
    const MESSAGES: &[(hakmem_status, &core::ffi::CStr)] = &[
        (HAKMEM_OK, c"success"),
        (HAKMEM_ERROR_INVALID_ARGUMENT, c"null pointer, or number out of range"),
        (HAKMEM_ERROR_REGION_TOO_SMALL, c"region too small"),
        (HAKMEM_ERROR_TOO_MANY_REGIONS, c"too many regions"),
        (HAKMEM_ERROR_NOT_OWNED, c"pointer outside the heap"),
        (HAKMEM_ERROR_NOT_A_BLOCK, c"pointer is not a live block"),
        (HAKMEM_ERROR_CORRUPT, c"heap corrupt"),
        (HAKMEM_ERROR_OWNERS_DISABLED, c"owners were not enabled before the first region"),
    ];
    crate::find_message(MESSAGES, |code| code as i32 == status)
}

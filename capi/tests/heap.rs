//! hakmem_embedded.h with no owners.

#[path = "support/lock.rs"]
mod lock;
#[path = "support/scenarios.rs"]
mod scenarios;

use std::ffi::CStr;

use hakmem_embedded::heap::hakmem_status::*;
use hakmem_embedded::heap::*;

#[test]
fn c_heap_serves_requests_without_owners() {
    scenarios::run_all();

    extern "C" fn get_owner() -> u8 {
        0
    }
    // SAFETY: the function is valid.
    assert_eq!(unsafe { hakmem_enable_owners(Some(get_owner)) }, HAKMEM_ERROR_OWNERS_DISABLED);
    assert_eq!(hakmem_set_owner_limit(0, 1), HAKMEM_ERROR_OWNERS_DISABLED);
}

#[test]
fn c_heap_statuses_have_messages() {
    // SAFETY: a message is a static string.
    let get_message = |status| unsafe { CStr::from_ptr(hakmem_get_status_message(status)) };
    let last = HAKMEM_ERROR_OWNERS_DISABLED as i32;
    for status in -1..=last + 1 {
        assert_eq!(get_message(status) == c"unknown status", !(0..=last).contains(&status));
    }
}

//! hakmem_embedded.h with owners.

#[path = "support/lock.rs"]
mod lock;
#[path = "support/scenarios.rs"]
mod scenarios;

use std::cell::Cell;
use std::mem::MaybeUninit;

use hakmem_embedded::heap::hakmem_status::*;
use hakmem_embedded::heap::*;

thread_local!(static CURRENT_OWNER: Cell<u8> = const { Cell::new(0) });

extern "C" fn get_owner() -> u8 {
    CURRENT_OWNER.get()
}

fn get_usage(owner: u8) -> hakmem_owner_usage {
    let mut usage = MaybeUninit::uninit();
    assert_eq!(hakmem_get_owner_usage(owner, Some(&mut usage)), HAKMEM_OK);
    // SAFETY: the call succeeded.
    unsafe { usage.assume_init() }
}

#[test]
fn c_heap_charges_owners() {
    // SAFETY: the function is valid, and each call gets the block's current address.
    unsafe {
        assert_eq!(hakmem_enable_owners(None), HAKMEM_ERROR_INVALID_ARGUMENT);
        assert_eq!(hakmem_enable_owners(Some(get_owner)), HAKMEM_OK);
        scenarios::run_all();
        assert_eq!((get_usage(0).bytes_in_use, get_usage(0).block_count), (0, 0));

        assert_eq!(hakmem_set_owner_limit(3, 1000), HAKMEM_OK);
        CURRENT_OWNER.set(3);
        let block = hakmem_allocate(600, 0, HAKMEM_CAP_DMA);
        assert!(!block.is_null() && hakmem_malloc(600).is_null());

        // The block stays with its owner, whichever task resizes or frees it.
        CURRENT_OWNER.set(1);
        assert!(hakmem_realloc(block, 1000).is_null());
        let block = hakmem_realloc(block, 800);
        assert!((800..850).contains(&get_usage(3).bytes_in_use));
        assert_eq!(hakmem_free(block), HAKMEM_OK);
    }
    assert_eq!(
        (get_usage(3).bytes_in_use, get_usage(3).refusal_count, get_usage(1).peak_bytes),
        (0, 2, 0)
    );

    CURRENT_OWNER.set(8);
    assert!(hakmem_malloc(1).is_null());
    assert_eq!(hakmem_set_owner_limit(8, 1), HAKMEM_ERROR_INVALID_ARGUMENT);
    assert_eq!(hakmem_get_owner_usage(0, None), HAKMEM_ERROR_INVALID_ARGUMENT);
}

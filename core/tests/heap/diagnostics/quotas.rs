//! `Quota` and `Tagged`.

use hakmem_core::heap::Spin;

use super::*;

fn summarise(usage: Usage) -> [usize; 4] {
    [usage.bytes_in_use, usage.peak_bytes, usage.block_count, usage.refusal_count]
}

#[test]
fn a_quota_is_exact_and_charges_for_padding() {
    let quota = Quota::<_, NoLock>::new(&System, 80);
    let aligned = Layout::from_size_align(1, 64).unwrap();
    let block = quota.allocate(aligned).unwrap();
    let boxes = [(); 2].map(|()| Box::new_in(0u8, &quota));
    assert!(alloc(&quota, 1).is_null());
    assert_eq!(summarise(quota.usage()), [80, 80, 3, 1]);
    // SAFETY: the block is live, and has this layout.
    unsafe { quota.deallocate(block.cast(), aligned) };
    assert_eq!(summarise(quota.usage()), [16, 80, 2, 1]);
    quota.reset_peak();
    drop(boxes);
    assert_eq!(summarise(quota.usage()), [0, 16, 0, 1]);
}

#[test]
fn a_resize_is_charged_the_difference_and_a_shrink_is_always_allowed() {
    let quota = Quota::<_, NoLock>::new(&System, 1000);
    let mut buffer = Vec::<u8, _>::with_capacity_in(800, &quota);
    assert!(buffer.try_reserve_exact(1000).is_ok());
    assert!(buffer.try_reserve_exact(1001).is_err());
    quota.set_limit(0);
    buffer.shrink_to(400);
    assert_eq!(summarise(quota.usage()), [400, 1000, 1, 1]);
}

#[test]
fn a_refusal_by_the_heap_is_not_charged() {
    let heap = local::<Small>(Config::DEFAULT, 4 * KIB);
    let quota = Quota::<_, NoLock>::new(&heap, 8 * KIB);
    assert!(alloc(&quota, 8 * KIB).is_null());
    assert_eq!(summarise(quota.usage()), [0; 4]);
    assert!(!alloc(&quota, KIB).is_null());
}

#[test]
fn a_request_in_progress_counts_towards_the_limit() {
    static HEAP: Hooked<System> = Hooked::new(&System, |event| {
        if let Event::Allocated { size: 64, .. } = event {
            assert!(alloc(&QUOTA, 48).is_null());
        }
    });
    static QUOTA: Quota<Hooked<System>, Spin> = Quota::new(&HEAP, 100);
    free(&QUOTA, alloc(&QUOTA, 64), 64);
    assert_eq!(summarise(QUOTA.usage()), [0, 64, 0, 1]);
}

#[test]
fn a_block_stays_with_the_owner_that_allocated_it() {
    let tagged = Tagged::<_, 2, NoLock>::new(&System, get_owner);
    let get_usages = || [0, 1].map(|owner| summarise(tagged.usage(owner).unwrap()));
    assert!(tagged.set_limit(1, 256));
    CURRENT_OWNER.set(1);
    let mut message = Vec::<u8, _>::with_capacity_in(63, &tagged);
    assert!(alloc(&tagged, 200).is_null());

    CURRENT_OWNER.set(0);
    drop(Box::new_in([0u8; 999], &tagged));
    assert!(message.try_reserve_exact(256).is_err());
    message.resize(255, 0);
    assert_eq!(get_usages(), [[0, 1000, 0, 0], [256, 256, 1, 2]]);
    drop(message);
    tagged.reset_peaks();
    assert_eq!(get_usages(), [[0, 0, 0, 0], [0, 0, 0, 2]]);
}

#[test]
fn an_owner_out_of_range_is_refused() {
    let tagged = Tagged::<_, 2, NoLock>::new(&System, || 2);
    assert!(alloc(&tagged, 8).is_null());
    assert_eq!((tagged.usage(2), tagged.set_limit(2, 0)), (None, false));
}

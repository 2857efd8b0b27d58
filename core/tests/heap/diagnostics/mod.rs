//! The wrappers of `heap::diagnostics`: what they have in common here, and each in its own file.

mod banks;
mod hardened;
mod pointers;
mod quotas;
mod tracked;

use std::alloc::{Allocator, GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use hakmem_core::heap::diagnostics::*;
use hakmem_core::heap::{Config, Init, Lock, NoLock};
use hakmem_core::{Large, Small};

use crate::support::*;

thread_local! {
    static CURRENT_OWNER: Cell<u8> = const { Cell::new(0) };
    static IS_LOCKED: Cell<bool> = const { Cell::new(false) };
    static LOCK_COUNT: Cell<usize> = const { Cell::new(0) };
}

fn get_owner() -> u8 {
    CURRENT_OWNER.get()
}

fn reject_fault(fault: Fault) {
    panic!("unexpected {fault}");
}

/// A lock that counts its critical sections, and aborts if two are nested.
struct CountingLock(NoLock);

impl Init for CountingLock {
    const INIT: Self = Self(NoLock::INIT);
}

// SAFETY: the type is `!Sync`.
unsafe impl Lock for CountingLock {
    fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        if IS_LOCKED.replace(true) {
            std::process::abort();
        }
        LOCK_COUNT.set(LOCK_COUNT.get() + 1);
        (self.0.with(work), IS_LOCKED.set(false)).0
    }
}

/// Runs `$test` on each wrapper over `$heap`, and on a stack of them.
macro_rules! for_each_wrapper {
    ($heap:expr, $test:ident) => {{
        let quota = Quota::<_, CountingLock>::new($heap, usize::MAX);
        let tagged = Tagged::<_, 1, CountingLock>::new(&quota, get_owner);
        let tracked = Tracked::<_, CountingLock>::new(&tagged);
        let hooked = Hooked::new(&tracked, |_| assert!(!IS_LOCKED.get()));
        $test(&quota);
        $test(&Tagged::<_, 1, CountingLock>::new($heap, get_owner));
        $test(&Tracked::<_, CountingLock>::new($heap));
        $test(&Hooked::new($heap, |_| {}));
        $test(&Hardened::<_, CountingLock>::new($heap, reject_fault));
        $test(&Hardened::<_, CountingLock, 0>::new(&hooked, reject_fault));
        assert_eq!((quota.usage().bytes_in_use, quota.usage().block_count), (0, 0));
    }};
}
use for_each_wrapper;

#[test]
fn wrappers_keep_contents_and_alignment_and_return_all_memory() {
    fn use_collections(heap: &(impl Allocator + GlobalAlloc)) {
        let mut numbers = Vec::new_in(heap);
        (0..100u32).for_each(|number| numbers.push(number));
        numbers.truncate(9);
        numbers.shrink_to_fit();
        assert!(numbers.iter().copied().eq(0..9));
        drop(Box::new_in([1u8; 3], heap));
        for align in [1, 8, 64, 512] {
            let layout = Layout::from_size_align(13, align).unwrap();
            let block = heap.allocate_zeroed(layout).unwrap();
            // SAFETY: the block is initialised, and is freed with its layout.
            unsafe {
                assert_eq!((block.addr().get() % align, block.as_ref()), (0, &[0; 13][..]));
                heap.deallocate(block.cast(), layout);
            }
        }
    }
    let heap = local::<Small>(Config::DEFAULT, 16 * KIB);
    for_each_wrapper!(&heap, use_collections);
    assert_eq!(heap.counters().bytes_in_use, 0);
}

#[test]
fn wrappers_refuse_the_largest_layouts_and_keep_the_block() {
    fn request_too_much(heap: &impl GlobalAlloc) {
        let block = alloc(heap, 5);
        // SAFETY: each size is valid at alignment 1, and the block stays live until it is freed.
        unsafe {
            block.write(7);
            for size in [MIB, isize::MAX as usize - 20, isize::MAX as usize] {
                assert!(alloc(heap, size).is_null());
                assert!(heap.realloc(block, bytes(5), size).is_null());
            }
            assert!(heap.alloc(Layout::from_size_align(1, 1 << 30).unwrap()).is_null());
            assert_eq!(block.read(), 7);
        }
        free(heap, block, 5);
    }
    let heap = local::<Small>(Config::DEFAULT, 4 * KIB);
    for_each_wrapper!(&heap, request_too_much);
}

#[test]
fn wrappers_resize_in_place() {
    fn grow_and_shrink(heap: &impl GlobalAlloc) {
        let block = alloc(heap, 40 * KIB);
        // SAFETY: the block is resized with its current layout.
        unsafe {
            let grown = heap.realloc(block, bytes(40 * KIB), 80 * KIB);
            let shrunk = heap.realloc(grown, bytes(80 * KIB), 50 * KIB);
            assert_eq!([grown, shrunk], [block; 2]);
            free(heap, shrunk, 50 * KIB);
        }
    }
    let heap = local::<Large>(Config::DEFAULT, MIB);
    for_each_wrapper!(&heap, grow_and_shrink);

    let banks = Banks::<1, Large, NoLock>::new();
    // SAFETY: the region is leaked.
    unsafe { banks.add_region(leak_region(0, MIB), MIB, Capabilities::ANY) }.unwrap();
    grow_and_shrink(&banks);
}

#[test]
fn a_hook_sees_every_call() {
    let (heap, events) = (local::<Small>(Config::DEFAULT, 4 * KIB), RefCell::new(Vec::new()));
    let hooked = Hooked::new(&heap, |event| events.borrow_mut().push(event));
    let mut buffer = Vec::<u16, _>::with_capacity_in(5, &hooked);
    let old_address = buffer.as_ptr().addr();
    buffer.reserve_exact(100);
    let address = buffer.as_ptr().addr();
    assert!(buffer.try_reserve_exact(MIB).is_err());
    drop(buffer);
    assert!(hooked.allocate_zeroed(bytes(MIB)).is_err());
    let expected = [
        Event::Allocated { address: old_address, size: 10, align: 2 },
        Event::Resized { old_address, old_size: 10, address, size: 200 },
        Event::Refused { size: 2 * MIB, align: 2 },
        Event::Freed { address, size: 200 },
        Event::Refused { size: MIB, align: 1 },
    ];
    assert_eq!(events.take(), expected);
}

#[test]
#[cfg_attr(miri, ignore = "Miri cannot start a process")]
fn a_panic_in_a_hook_aborts_instead_of_unwinding() {
    const CHILD_VARIABLE: &str = "HAKMEM_TEST_PANICKING_HOOK";
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        let hooked = Hooked::new(&System, |_| panic!("in the hook"));
        _ = std::panic::catch_unwind(|| hooked.allocate(bytes(1)).is_ok());
        return;
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["a_panic_in_a_hook_aborts", "--nocapture"])
        .env(CHILD_VARIABLE, "1")
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot unwind"));
}

#[test]
fn fragmentation_is_the_share_outside_the_largest_block() {
    let cases =
        [(0, 0, 0), (10, 20, 0), (10, 0, 100), (3, 1, 66), (usize::MAX, usize::MAX / 4, 75)];
    for (bytes_free, largest_allocatable, expected) in cases {
        assert_eq!(Fragmentation { bytes_free, largest_allocatable }.percent(), expected);
    }

    let heap = local::<Small>(Config::DEFAULT, 16 * KIB);
    let blocks = Vec::from_iter((0..14).map(|_| alloc(&heap, KIB)));
    blocks.iter().step_by(2).for_each(|&block| free(&heap, block, KIB));
    assert!(heap.fragmentation().percent() > 70, "{}", heap.fragmentation());
    blocks.iter().skip(1).step_by(2).for_each(|&block| free(&heap, block, KIB));
    assert!(heap.fragmentation().percent() < 7, "{}", heap.fragmentation());
}

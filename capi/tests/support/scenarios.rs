//! The heap's behaviour with and without owners. A process has one heap, so these run in sequence.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;

use hakmem_embedded::heap::hakmem_status::*;
use hakmem_embedded::heap::*;

const DMA_MEMORY: u32 = HAKMEM_CAP_DMA | HAKMEM_CAP_RESERVED;

/// Adds a region of `size` bytes at an odd address.
fn add_region(size: usize, capabilities: u32) -> hakmem_status {
    static REGIONS: Mutex<Vec<AtomicPtr<c_void>>> = Mutex::new(Vec::new());
    let start = Box::into_raw(vec![0_u8; size + 1].into_boxed_slice()).cast::<c_void>();
    // Miri reports a region as leaked unless a static points to it.
    REGIONS.lock().unwrap().push(start.into());
    // SAFETY: the bytes are never freed or used otherwise.
    unsafe { hakmem_add_region(start.add(1), size, capabilities) }
}

fn get_statistics(capabilities: u32) -> hakmem_statistics {
    let mut statistics = MaybeUninit::uninit();
    assert_eq!(hakmem_get_statistics(capabilities, Some(&mut statistics)), HAKMEM_OK);
    // SAFETY: the call succeeded.
    unsafe { statistics.assume_init() }
}

pub fn run_all() {
    assert!(hakmem_malloc(1).is_null());
    add_regions();
    for scenario in [place_blocks, refuse_requests, report_invalid_pointers, use_from_threads] {
        scenario();
        assert_eq!(hakmem_check_heap(), HAKMEM_OK);
        for capabilities in [HAKMEM_CAP_DEFAULT, HAKMEM_CAP_DMA] {
            assert_eq!(get_statistics(capabilities).bytes_in_use, 0);
        }
    }
}

fn add_regions() {
    // SAFETY: a region that is refused is not accessed.
    unsafe {
        assert_eq!(hakmem_add_region(null_mut(), 4096, 0), HAKMEM_ERROR_INVALID_ARGUMENT);
        let start = std::ptr::dangling_mut::<u64>().cast();
        assert_eq!(hakmem_add_region(start, usize::MAX, 0), HAKMEM_ERROR_INVALID_ARGUMENT);
    }
    assert_eq!(add_region(16, 0), HAKMEM_ERROR_REGION_TOO_SMALL);
    assert_eq!(add_region(4096, HAKMEM_CAP_INTERNAL), HAKMEM_OK);
    assert_eq!(add_region(4096, DMA_MEMORY), HAKMEM_OK);
    assert_eq!(add_region(32 << 10, HAKMEM_CAP_EXTERNAL), HAKMEM_OK);
    assert_eq!(add_region(1024, HAKMEM_CAP_CUSTOM), HAKMEM_OK);
    assert_eq!(add_region(4096, 0), HAKMEM_ERROR_TOO_MANY_REGIONS);
}

fn place_blocks() {
    // SAFETY: each call gets the block's current address.
    unsafe {
        let block = hakmem_calloc(3, 8);
        assert_eq!(hakmem_get_capabilities(block), HAKMEM_CAP_INTERNAL);
        assert_eq!(block.cast::<[u64; 3]>().replace([1, 2, 3]), [0; 3]);
        let block = hakmem_realloc(block, 5000);
        assert_eq!(hakmem_get_capabilities(block), HAKMEM_CAP_EXTERNAL);
        assert!(get_statistics(HAKMEM_CAP_EXTERNAL).bytes_in_use >= 5000);
        let block = hakmem_reallocate(block, 24, 64, HAKMEM_CAP_DMA);
        assert_eq!((hakmem_get_capabilities(block), block.addr() % 64), (DMA_MEMORY, 0));
        assert_eq!(block.cast::<[u64; 3]>().read(), [1, 2, 3]);
        assert_eq!(hakmem_free(block), HAKMEM_OK);

        let capabilities = std::ptr::without_provenance_mut(HAKMEM_CAP_DMA as usize);
        let sized = hakmem_resize_sized(capabilities, null_mut(), 0, 10);
        let sized = hakmem_resize_sized(capabilities, sized, 10, 100);
        assert_eq!(hakmem_get_capabilities(sized), DMA_MEMORY);
        assert!(hakmem_resize_sized(capabilities, sized, 100, 0).is_null());
    }
}

fn refuse_requests() {
    let failure_count = get_statistics(0).failure_count;
    let mut blocks = Vec::new();
    while let size @ 1.. = hakmem_get_largest_block(HAKMEM_CAP_DEFAULT) {
        blocks.push(hakmem_malloc(size));
        assert_eq!(hakmem_get_capabilities(blocks[blocks.len() - 1]) & HAKMEM_CAP_DMA, 0);
    }
    assert!(blocks.len() >= 3 && !blocks.contains(&null_mut()));
    assert!(hakmem_malloc(100).is_null() && get_statistics(HAKMEM_CAP_DMA).bytes_free > 3000);
    // SAFETY: the blocks are live.
    unsafe {
        assert!(hakmem_realloc(blocks[0], usize::MAX).is_null());
        blocks.into_iter().for_each(|block| assert_eq!(hakmem_free(block), HAKMEM_OK));
    }
    assert!(
        hakmem_malloc(usize::MAX).is_null() && hakmem_malloc(isize::MAX as usize - 15).is_null()
    );
    assert!(hakmem_calloc(usize::MAX / 2 + 2, 2).is_null());
    assert!(
        hakmem_allocate(8, 24, 0).is_null()
            && hakmem_allocate(8, 0, HAKMEM_CAP_EXECUTABLE).is_null()
    );
    assert_eq!(get_statistics(0).failure_count, failure_count + 7);
    assert_eq!(hakmem_get_statistics(0, None), HAKMEM_ERROR_INVALID_ARGUMENT);
}

fn report_invalid_pointers() {
    static FAULTS: Mutex<Vec<hakmem_status>> = Mutex::new(Vec::new());
    extern "C" fn record_fault(status: hakmem_status, _: *mut c_void) {
        FAULTS.lock().unwrap().push(status);
    }
    let (block, foreign) = (hakmem_calloc(1, 48), &mut 0_u64 as *mut u64 as *mut c_void);
    // SAFETY: the heap validates each pointer before it changes anything.
    unsafe {
        hakmem_set_fault_handler(Some(record_fault));
        assert_eq!(hakmem_free(null_mut()), HAKMEM_OK);
        assert_eq!(hakmem_free(foreign), HAKMEM_ERROR_NOT_OWNED);
        assert!(hakmem_realloc(foreign, 8).is_null());
        assert_eq!(hakmem_get_usable_size(block.add(32)), 0);
        assert_eq!(hakmem_free(block.add(1)), HAKMEM_ERROR_NOT_A_BLOCK);
        assert_eq!(hakmem_free(block), HAKMEM_OK);
        assert_eq!(hakmem_free(block), HAKMEM_ERROR_NOT_A_BLOCK);
    }
    assert_eq!(
        FAULTS.lock().unwrap()[..],
        [[HAKMEM_ERROR_NOT_OWNED; 2].as_slice(), &[HAKMEM_ERROR_NOT_A_BLOCK; 3]].concat()
    );
}

fn use_from_threads() {
    let replace_blocks = |seed: u8| {
        let (mut random, mut blocks) =
            (fastrand::Rng::with_seed(seed.into()), [(null_mut(), 0); 8]);
        // SAFETY: each block is this thread's, and `size` of its bytes are initialised.
        unsafe {
            for _ in 0..if cfg!(miri) { 30 } else { 20_000 } {
                let (block, size): &mut (*mut c_void, usize) = &mut blocks[random.usize(..8)];
                assert!((0..*size).all(|index| *block.cast::<u8>().add(index) == seed));
                *size = random.usize(..200);
                if random.bool() {
                    *block = hakmem_realloc(*block, *size);
                } else {
                    assert_eq!(hakmem_free(*block), HAKMEM_OK);
                    *block = hakmem_malloc(*size);
                }
                assert!(hakmem_get_usable_size(*block) >= *size && !block.is_null());
                assert!(block.addr().is_multiple_of(2 * size_of::<usize>()));
                block.cast::<u8>().write_bytes(seed, *size);
            }
            blocks.into_iter().for_each(|(block, _)| assert_eq!(hakmem_free(block), HAKMEM_OK));
        }
    };
    std::thread::scope(|scope| {
        (1..4).for_each(|seed| drop(scope.spawn(move || replace_blocks(seed))))
    });
}

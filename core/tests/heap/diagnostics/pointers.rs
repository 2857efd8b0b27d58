//! `PointerAlloc`, on `Placement` and on `Prefixed`.

use hakmem_core::heap::PointerError;

use super::banks::{DMA, EXTERNAL, create_banks};
use super::*;

fn resize_and_free(heap: &impl PointerAlloc) {
    for (size, align) in [(0, 1), (13, 1), (13, 64), (200, 8)] {
        let block = heap.malloc(Layout::from_size_align(size, align).unwrap());
        assert!(!block.is_null() && block.addr().is_multiple_of(align));
        // SAFETY: each call gets the block's current address.
        unsafe {
            assert!(heap.get_usable_size(block).unwrap() >= size);
            block.write_bytes(7, size);
            for size in [MIB, isize::MAX as usize] {
                assert_eq!(heap.resize(block, bytes(size)), Ok(std::ptr::null_mut()));
            }
            let grown = heap.resize(block, bytes(300)).unwrap();
            let aligned = heap.resize(grown, Layout::from_size_align(250, 256).unwrap()).unwrap();
            assert!(aligned.addr().is_multiple_of(256));
            assert!(std::slice::from_raw_parts(aligned, size).iter().all(|&byte| byte == 7));
            assert_eq!(heap.free(aligned), Ok(()));
        }
    }
}

#[test]
fn blocks_keep_their_contents_and_are_all_returned() {
    fn use_prefixed(heap: &impl GlobalAlloc) {
        resize_and_free(&Prefixed::new(heap));
    }
    let heap = local::<Small>(Config::DEFAULT, 16 * KIB);
    for_each_wrapper!(&heap, use_prefixed);
    assert_eq!(heap.counters().bytes_in_use, 0);

    let banks = create_banks(&[]);
    resize_and_free(&banks.select(&[Capabilities::ANY]));
    assert!(banks.counters(Capabilities::ANY).map(|bank| bank.bytes_in_use).eq([0; 3]));
    assert_eq!(banks.check(), Ok(()));
}

#[test]
fn a_second_free_and_an_overwritten_prefix_are_errors() {
    let heap = local::<Small>(Config::DEFAULT, 4 * KIB);
    let prefixed = Prefixed::new(&heap);
    let [freed, damaged] = [(); 2].map(|()| prefixed.malloc(bytes(24)));
    // SAFETY: the region is leaked, so the bytes before each block stay readable.
    unsafe {
        assert_eq!(prefixed.free(freed), Ok(()));
        assert_eq!(prefixed.free(freed), Err(PointerError::NotABlock));
        *damaged.cast::<usize>().sub(1) += 1;
        assert_eq!(prefixed.free(damaged), Err(PointerError::NotABlock));
    }
}

#[test]
fn resize_moves_a_block_into_the_fallback_order() {
    let banks = create_banks(&[]);
    let block = banks.select(&[EXTERNAL]).malloc(bytes(24));
    // SAFETY: the block is live, and the other pointer is outside every bank.
    unsafe {
        let moved = banks.select(&[DMA]).resize(block, bytes(24)).unwrap();
        assert!(banks.capabilities_of(moved).unwrap().contains(DMA));
        assert_eq!(banks.select(&[]).free(moved), Ok(()));
        assert_eq!(banks.select(&[]).free(&mut 0), Err(PointerError::NotOwned));
    }
}

#[test]
fn a_tagged_placement_places_and_charges() {
    let banks = create_banks(&[EXTERNAL]);
    let tagged = Tagged::<_, 1, NoLock>::new(&banks, get_owner);
    let mut buffer = Vec::<u8, _>::with_capacity_in(7, tagged.select(&[DMA]));
    buffer.reserve_exact(599);
    assert!(banks.capabilities_of(buffer.as_ptr()).unwrap().contains(DMA));
    assert_eq!(tagged.usage(0).unwrap().bytes_in_use, 600);
    drop(buffer);
    assert_eq!(tagged.usage(0).unwrap().bytes_in_use, 0);
}

//! What the pointer-only interface refuses, and by what name.

use hakmem_core::heap::{Classifier, Config, PointerError};
use hakmem_core::{Large, LocalHeap};

use crate::support::*;

fn heap(classifier: Classifier) -> LocalHeap<Large> {
    local(Config { classifier, ..Config::DEFAULT }, 8 * MIB)
}

fn malloc(heap: &LocalHeap<Large>, size: usize) -> *mut u8 {
    heap.pointers().alloc(bytes(size))
}

fn try_free(heap: &LocalHeap<Large>, ptr: *mut u8) -> Result<(), PointerError> {
    // SAFETY: the tests only pass pointers that are valid, or whose fault the heap documents.
    unsafe { heap.pointers().free(ptr) }
}

#[test]
fn a_foreign_pointer_is_refused_unread() {
    for classifier in [Classifier::PageTable, Classifier::Header] {
        let heap = heap(classifier);
        let mut forged = [0xA2u8; 64];
        try_free(&heap, malloc(&heap, 40)).unwrap();
        assert_eq!(try_free(&heap, &raw mut forged[32]), Err(PointerError::NotOwned));
        assert_eq!(try_free(&heap, std::ptr::null_mut()), Ok(()));
        for unmapped in [1, 16, 4096, usize::MAX - 15] {
            let ptr = std::ptr::without_provenance_mut(unmapped);
            assert_eq!(try_free(&heap, ptr), Err(PointerError::NotOwned));
        }
    }
}

#[test]
fn a_pointer_into_a_block_is_refused() {
    for classifier in [Classifier::PageTable, Classifier::Header] {
        let heap = heap(classifier);
        for size in [40, 1000, 5000, 100 * KIB] {
            let block = malloc(&heap, size);
            assert_eq!(try_free(&heap, block.wrapping_add(16)), Err(PointerError::NotABlock));
            try_free(&heap, block).unwrap();
        }
        heap.check().unwrap();
    }
}

#[test]
fn an_immediate_double_free_is_named_in_any_mode() {
    for fast_lane in [true, false] {
        let heap = local(Config { fast_lane, ..Config::DEFAULT }, 8 * MIB);
        for size in [0, 40, 5000, 100 * KIB] {
            for _neighbour in 0..2 {
                let block = malloc(&heap, size);
                try_free(&heap, block).unwrap();
                assert_eq!(try_free(&heap, block), Err(PointerError::DoubleFree), "size {size}");
                malloc(&heap, size);
            }
        }
        heap.check().unwrap();
    }
}

#[test]
fn every_double_free_is_named_wherever_the_block_is() {
    for size in [8, 40, 1000, 5000] {
        let heap = heap(Classifier::PageTable);
        let blocks = Vec::from_iter((0..scale(1200, 40)).map(|_| malloc(&heap, size)));
        // The blocks that stay live keep the runs open.
        let freed = || blocks.iter().enumerate().filter(|(index, _)| index % 7 != 0);
        freed().for_each(|(_, &block)| try_free(&heap, block).unwrap());
        for (index, &block) in freed() {
            assert_eq!(try_free(&heap, block), Err(PointerError::DoubleFree), "{size} {index}");
        }
        heap.check().unwrap();
    }
}

#[test]
fn a_live_block_that_holds_the_tag_of_a_free_one_is_freed() {
    let heap = heap(Classifier::PageTable);
    let block = malloc(&heap, 40);
    try_free(&heap, block).unwrap();
    // SAFETY: the region is leaked, and the block is live again when it is written.
    unsafe {
        let tag = std::ptr::with_exposed_provenance::<u64>(block.addr()).read();
        assert_eq!(malloc(&heap, 40), block);
        block.cast::<u64>().write(tag);
    }
    assert_eq!(try_free(&heap, block), Ok(()));
    assert_eq!(try_free(&heap, block), Err(PointerError::DoubleFree));
}

#[test]
fn headers_name_every_double_free_even_on_page_boundaries() {
    let heap = heap(Classifier::Header);
    let blocks: Vec<_> = (0..scale(5000, 200)).map(|_| malloc(&heap, 31)).collect();
    let on_boundaries = blocks.iter().filter(|block| block.addr() % 4096 == 0).count();
    blocks.iter().for_each(|&block| try_free(&heap, block).unwrap());
    assert!(on_boundaries > 0);
    assert_eq!(heap.counters().free_fallbacks.page_aligned, on_boundaries);
    for block in blocks {
        assert_eq!(try_free(&heap, block), Err(PointerError::DoubleFree));
    }
    heap.check().unwrap();
}

#[test]
fn an_overrun_into_a_header_is_reported_not_obeyed() {
    let heap = heap(Classifier::Header);
    let (first, second) = (malloc(&heap, 47), malloc(&heap, 47));
    // SAFETY: the byte past the first block is the second's header, which is put back.
    unsafe {
        assert_eq!((heap.pointers().usable_size(first), first.add(48)), (Ok(47), second));
        let header = *first.add(47);
        assert_eq!(header >> 4, 0xA);
        for stray in [0, header + 1] {
            *first.add(47) = stray;
            assert_eq!(try_free(&heap, second), Err(PointerError::HeaderOverwritten));
        }
        *first.add(47) = header;
    }
    assert_eq!((try_free(&heap, second), heap.counters().free_fallbacks.header), (Ok(()), 2));
}

#[test]
fn the_check_finds_a_block_freed_twice() {
    let heap = heap(Classifier::PageTable);
    let block = alloc(&heap, 64);
    (0..2).for_each(|_| free(&heap, block, 64));
    assert_eq!(heap.check().unwrap_err().address, block.addr());
}

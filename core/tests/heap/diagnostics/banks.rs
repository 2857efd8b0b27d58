//! `Banks` and `Placement`.

use hakmem_core::heap::{RegionError, StaticRegion};

use super::*;

pub const DMA: Capabilities = Capabilities::DMA;
const INTERNAL: Capabilities = Capabilities::INTERNAL;
pub const EXTERNAL: Capabilities = Capabilities::EXTERNAL;
const INTERNAL_DMA: Capabilities = INTERNAL.union(DMA);

/// Three adjacent banks of 4 KiB, each of which holds one block of 3 KiB.
pub fn create_banks(default_order: &'static [Capabilities]) -> Banks<4, Small, NoLock> {
    let banks = Banks::new().with_default_order(default_order);
    let memory = leak_region(0, 12 * KIB);
    for (index, capabilities) in [(1, EXTERNAL), (2, INTERNAL), (0, INTERNAL_DMA)] {
        // SAFETY: the regions are leaked and disjoint.
        unsafe { banks.add_region(memory.add(index * 4 * KIB), 4 * KIB, capabilities) }.unwrap();
    }
    banks
}

#[test]
fn requests_follow_the_fallback_order() {
    let banks = create_banks(&[INTERNAL, Capabilities::ANY]);
    let blocks = [(); 4].map(|()| alloc(&banks, 3 * KIB));
    let expected = [Some(INTERNAL), Some(INTERNAL_DMA), Some(EXTERNAL), None];
    assert_eq!(blocks.map(|block| banks.capabilities_of(block)), expected);
    // The internal banks satisfy both sets, and each request still tried them once.
    let failures = Vec::from_iter(banks.statuses(INTERNAL).map(|bank| bank.counters.failures));
    assert_eq!(failures, [3, 2]);

    blocks[..3].iter().for_each(|&block| free(&banks.select(&[]), block, 3 * KIB));
    assert!(banks.statuses(Capabilities::ANY).map(|bank| bank.counters.bytes_in_use).eq([0; 3]));
}

#[test]
fn a_request_needs_every_capability_of_a_set() {
    let banks = create_banks(&[]);
    assert!(alloc(&banks, 8).is_null());
    assert!(alloc(&banks.select(&[EXTERNAL | DMA]), 8).is_null());
    assert!(alloc(&banks.select(&[Capabilities::custom::<15>()]), 8).is_null());
    assert_eq!(banks.capabilities_of(alloc(&banks.select(&[INTERNAL_DMA]), 8)), Some(INTERNAL_DMA));
}

#[test]
fn a_resized_block_moves_only_to_banks_that_the_order_allows() {
    let banks = create_banks(&[DMA, EXTERNAL]);
    let (dma, internal) = (banks.select(&[DMA]), banks.select(&[INTERNAL]));
    let (block, _filler) = (alloc(&dma, 100), alloc(&dma, 2 * KIB));
    // SAFETY: the block is used within its size, and resized with its current layout.
    unsafe {
        block.write_bytes(7, 100);
        assert!(dma.realloc(block, bytes(100), 3 * KIB).is_null());
        let block = banks.realloc(block, bytes(100), 3 * KIB);
        assert_eq!(banks.capabilities_of(block), Some(EXTERNAL));
        let block = internal.realloc(block, bytes(3 * KIB), 50);
        assert_eq!(banks.capabilities_of(block), Some(INTERNAL));
        assert_eq!(*block.cast::<[u8; 50]>(), [7; 50]);
    }
    assert_eq!(banks.statuses(EXTERNAL).next().unwrap().counters.bytes_in_use, 0);
}

#[test]
fn a_refused_region_takes_no_bank() {
    static TINY: StaticRegion<1> = StaticRegion::new();
    static REGIONS: [StaticRegion<4096>; 2] = [const { StaticRegion::new() }; 2];
    let [banks, others] = [(); 2].map(|()| Banks::<1, Small, NoLock>::new());
    assert_eq!(banks.add_static(&TINY, DMA), Err(RegionError::TooSmall));
    assert_eq!(banks.add_static(&REGIONS[0], DMA), Ok(()));
    assert_eq!(banks.add_static(&REGIONS[1], DMA), Err(RegionError::NoFreeBank));
    assert_eq!(others.add_static(&REGIONS[0], DMA), Err(RegionError::Taken));
    assert_eq!(others.add_static(&REGIONS[1], DMA), Ok(()));
}

//! `Hakmem` through the `Allocator` traits.

use hakmem_std::Hakmem;

use crate::{MIB, alone};

#[test]
fn a_vector_grows_shrinks_and_frees() {
    alone(&[], || {
        let mut numbers = Vec::new_in(Hakmem);
        numbers.extend(0..1_000_000u32);
        assert!(Hakmem.counters().bytes_in_use > 3 * MIB);
        numbers.truncate(10);
        numbers.shrink_to_fit();
        assert!(numbers.iter().copied().eq(0..10));
        drop(numbers);
        assert!(Hakmem.counters().bytes_in_use < MIB);
    });
}

#[cfg(feature = "allocator-api2")]
#[test]
fn allocator_api2_returns_zeroed_blocks() {
    use allocator_api2::alloc::{Allocator, Layout};

    let layout = Layout::new::<[u64; 8]>();
    let block = Hakmem.allocate_zeroed(layout).unwrap();
    // SAFETY: the block is initialised, has this layout, and is not used after it is freed.
    unsafe {
        assert_eq!(block.as_ref(), [0; 64]);
        Hakmem.deallocate(block.cast(), layout);
    }
}

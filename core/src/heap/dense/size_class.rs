//! Block sizes: steps of 16 bytes to 1 KiB, then 32 classes for each doubling to 4 KiB.

use crate::heap::cache::class::SizeClass;

/// The unit of block sizes, and the least alignment of a block.
pub const GRANULE: usize = 16;
pub const MAX_TINY_SIZE: usize = 1 << 10;
pub const MAX_CLASS_SIZE: usize = 4 << 10;
pub const COUNT: usize = compute_index(MAX_CLASS_SIZE - 1) + 1;

const CLASSES_PER_DOUBLING: usize = 32;

pub type Class = SizeClass<COUNT>;

/// The base-2 logarithm of the distance between the classes around `size`.
#[inline(always)]
const fn compute_shift(size: usize) -> u32 {
    (size | (CLASSES_PER_DOUBLING * GRANULE)).ilog2() - CLASSES_PER_DOUBLING.ilog2()
}

#[inline(always)]
const fn compute_index(last_offset: usize) -> usize {
    let shift = compute_shift(last_offset);
    (last_offset >> shift) + (shift - GRANULE.ilog2()) as usize * CLASSES_PER_DOUBLING
}

/// A shorter [`find_class`] for sizes in `1..=MAX_TINY_SIZE`.
#[inline(always)]
pub fn find_tiny_class(size: usize) -> Option<Class> {
    let last_offset = size.wrapping_sub(1);
    if last_offset < MAX_TINY_SIZE { Class::new(last_offset / GRANULE) } else { None }
}

#[inline(always)]
pub fn find_class(size: usize) -> Option<Class> {
    Class::new(compute_index(size.wrapping_sub(1)))
}

#[inline(always)]
pub fn get_class_size(class: Class) -> usize {
    let doubling_count = (class.index() / CLASSES_PER_DOUBLING).saturating_sub(1);
    (class.index() + 1 - doubling_count * CLASSES_PER_DOUBLING) * (GRANULE << doubling_count)
}

#[inline(always)]
fn compute_step(size: usize) -> usize {
    if size < MAX_CLASS_SIZE { 1 << compute_shift(size) } else { GRANULE }
}

/// The size of the block for `size` bytes, which is not zero and at most that of a `Layout` plus a
/// granule. It does not depend on the alignment, so any block of a class can go to its bin.
#[inline(always)]
pub fn round_up(size: usize) -> usize {
    ((size - 1) | (compute_step(size - 1) - 1)) + 1
}

/// The largest block size that is at most `size`.
pub fn round_down(size: usize) -> usize {
    size & !(compute_step(size) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_and_rounding_agree() {
        for size in 1..=2 * MAX_CLASS_SIZE {
            let block_size = round_up(size);
            assert!(block_size - size < GRANULE.max(size / CLASSES_PER_DOUBLING + 1));
            assert_eq!(round_down(block_size), block_size);
            assert!(round_down(block_size - 1) < size);
            let expected = (size <= MAX_CLASS_SIZE).then_some(block_size);
            assert_eq!(find_class(size).map(get_class_size), expected);
            assert_eq!(find_tiny_class(size), find_class(size).filter(|_| size <= MAX_TINY_SIZE));
        }
        assert_eq!([0, usize::MAX].map(find_class), [None; 2]);
    }
}

//! Maps a size to its free list, and a list to its bit in a 32-bit mask.

use crate::heap::embedded::backing::GRANULE;

/// List indexes start above this, because each is also a word index into a region's header.
pub const RESERVED_WORD_COUNT: usize = 8;

/// Each doubling of the size has `1 << SUBDIVISION_BITS` lists.
const SUBDIVISION_BITS: u32 = 2;

/// Whether one instruction counts leading zeros. ARMv6-M and the base RISC-V have none.
const HAS_CLZ: bool = !cfg!(any(
    all(target_arch = "arm", not(target_has_atomic = "8")),
    all(any(target_arch = "riscv32", target_arch = "riscv64"), not(target_feature = "zbb")),
));

/// Without that instruction, a build for speed looks the common cases up.
const USES_TABLES: bool = !HAS_CLZ && !cfg!(compact);

/// The index of the list for extents of `size` bytes. It is monotonic, and below 120.
#[inline(always)]
pub fn get_list_index(size: usize) -> usize {
    const TABLE: [u8; 512] = {
        let (mut table, mut granule_count) = ([0; _], 0);
        while granule_count < table.len() {
            table[granule_count] = compute_list_index((granule_count * GRANULE) as u32) as u8;
            granule_count += 1;
        }
        table
    };
    match TABLE.get(size / GRANULE) {
        Some(&index) if USES_TABLES => index.into(),
        _ => compute_list_index(size.try_into().unwrap_or(u32::MAX)),
    }
}

#[inline(always)]
const fn compute_list_index(size: u32) -> usize {
    let shift = (size | (GRANULE as u32) << SUBDIVISION_BITS).ilog2() - SUBDIVISION_BITS;
    let doubling_count = shift - GRANULE.ilog2();
    RESERVED_WORD_COUNT + ((doubling_count << SUBDIVISION_BITS) + (size >> shift)) as usize
}

/// Bit `index % 32` of a mask. Bits are numbered from the end that is cheaper to search from.
#[inline(always)]
pub fn get_bit(index: usize) -> u32 {
    if HAS_CLZ { (1u32 << 31).rotate_right(index as u32) } else { 1u32.wrapping_shl(index as u32) }
}

/// The distance from bit `index % 32` of `mask` to the first set bit at or after it.
#[inline(always)]
pub fn find_next_bit(mask: u32, index: usize) -> Option<usize> {
    let rest =
        if HAS_CLZ { mask.wrapping_shl(index as u32) } else { mask.wrapping_shr(index as u32) };
    const TRAILING_ZEROS: [u8; 256] = {
        let (mut table, mut byte) = ([0; _], 0);
        while byte < table.len() {
            table[byte] = (byte as u8).trailing_zeros() as u8;
            byte += 1;
        }
        table
    };
    if USES_TABLES && rest as u8 != 0 {
        return Some(TRAILING_ZEROS[usize::from(rest as u8)].into());
    }
    (rest != 0).then(|| if HAS_CLZ { rest.leading_zeros() } else { rest.trailing_zeros() } as usize)
}

/// The index of the last set bit of `mask`.
pub fn find_last_bit(mask: u32) -> Option<usize> {
    (mask != 0)
        .then(|| 31 - if HAS_CLZ { mask.trailing_zeros() } else { mask.leading_zeros() } as usize)
}

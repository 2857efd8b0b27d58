//! CRC-32, with tables of 64 bytes to 16 KiB according to how short flash is.

use crate::PREFERS_SIZE;

/// How many bits index a table.
const BITS: u32 = if cfg!(compact) { 4 } else { 8 };
/// How many bytes are looked up side by side.
const STRIDE: usize = if PREFERS_SIZE { 1 } else { 16 };
const POLYNOMIAL: u32 = 0xEDB8_8320;

/// Table `n` has the remainder of each index when `n` zero bytes follow it.
static TABLES: [[u32; 1 << BITS]; STRIDE] = {
    let mut tables = [[0; 1 << BITS]; STRIDE];
    let mut index = 0;
    while index < 1 << BITS {
        let (mut crc, mut bit) = (index as u32, 0);
        while bit < BITS * STRIDE as u32 {
            crc = (crc >> 1) ^ (POLYNOMIAL * (crc & 1));
            tables[(bit / BITS) as usize][index] = crc;
            bit += 1;
        }
        index += 1;
    }
    tables
};

/// The CRC-32 of `bytes`, as zlib and Ethernet compute it.
///
/// ```
/// use hakmem_core::bytecode::checksum;
///
/// assert_eq!(checksum(b"123456789"), 0xCBF4_3926);
/// assert_eq!(checksum(b"The quick brown fox jumps over the lazy dog"), 0x414F_A339);
/// ```
pub fn checksum(bytes: &[u8]) -> u32 {
    let look_up = |table: &[u32; 1 << BITS], index: u32| table[index as usize % table.len()];
    let (strides, rest) = if STRIDE > 1 { bytes.as_chunks::<STRIDE>() } else { (&[][..], bytes) };
    let mut crc = u32::MAX;
    for stride in strides {
        let carried = crc.to_le_bytes().into_iter().chain(core::iter::repeat(0));
        let indexes = stride.iter().zip(carried).map(|(byte, carried)| byte ^ carried);
        let terms = TABLES.iter().rev().zip(indexes).map(|(table, at)| look_up(table, at.into()));
        crc = terms.fold(0, |sum, term| sum ^ term);
    }
    for &byte in rest {
        crc ^= u32::from(byte);
        for _ in 0..8 / BITS {
            crc = (crc >> BITS) ^ look_up(&TABLES[0], crc);
        }
    }
    !crc
}

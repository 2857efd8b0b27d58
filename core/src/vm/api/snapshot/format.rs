//! The stored format of a snapshot, which `docs/reference/image.md` specifies. Every field is little-endian.

use crate::bytecode::{Header, Record as _, checksum};
use crate::vm::error::SnapshotError;

const MAGIC: [u8; 4] = *b"\xC7cys";
const VERSION: u32 = 1;
/// The magic number, the version, the size and the checksum, placed as in an image.
const HEADER_SIZE: usize = Header::CHECKED_FROM;

/// The first byte of a record. That of an array of numbers is the size of an element: 1, 2, 4 or 8.
pub(super) mod tag {
    pub(crate) const STR: u8 = 0;
    pub(crate) const REFS: u8 = 3;
    pub(crate) const STRUCT: u8 = 5;
    /// The name of a global, a colon, and the key of its type. Its `SLOTS` follow.
    pub(crate) const GLOBAL: u8 = 6;
    pub(crate) const SLOTS: u8 = 7;
    /// Plus `STR_KEYS` and `REF_VALUES`, where they apply.
    pub(crate) const MAP: u8 = 16;
    pub(crate) const STR_KEYS: u8 = 1;
    pub(crate) const REF_VALUES: u8 = 2;
}

/// Writes a snapshot as far as `buffer` goes, and counts all of its bytes.
pub(super) struct Output<'b> {
    buffer: &'b mut [u8],
    size: usize,
}

impl<'b> Output<'b> {
    pub(super) fn new(buffer: &'b mut [u8]) -> Self {
        let mut output = Self { buffer, size: 0 };
        output.write(&MAGIC);
        output.write_word(VERSION);
        output.size = HEADER_SIZE;
        output
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        let end = self.size.saturating_add(bytes.len());
        if let Some(target) = self.buffer.get_mut(self.size..end) {
            target.iter_mut().zip(bytes).for_each(|(target, &byte)| *target = byte);
        }
        self.size = end;
    }

    pub(super) fn write_word(&mut self, word: u32) {
        self.write(&word.to_le_bytes());
    }

    /// Starts a record. `data_size` bytes and `ref_count` object numbers must follow.
    pub(super) fn begin_record(&mut self, tag: u8, data_size: usize, ref_count: usize) {
        self.write(&[tag]);
        self.write_word(data_size as u32);
        self.write_word(ref_count as u32);
    }

    /// Completes the header if the buffer holds the whole snapshot, and returns its size.
    pub(super) fn finish(self) -> Result<usize, SnapshotError> {
        u32::try_from(self.size).map_err(|_| SnapshotError::TooLarge)?;
        self.buffer.get_mut(..self.size).map(crate::bytecode::seal);
        Ok(self.size)
    }
}

/// An object, or a part of a global.
#[derive(Clone, Copy)]
pub(super) struct Record<'b> {
    pub(super) tag: u8,
    pub(super) data: &'b [u8],
    /// 0 is `none`, and `n` is object `n`, counted from 1.
    pub(super) refs: &'b [[u8; 4]],
}

/// The records of a snapshot whose header has been checked.
#[derive(Clone)]
pub(super) struct Records<'b>(&'b [u8]);

impl<'b> Records<'b> {
    /// Checks the snapshot at the start of `bytes`, and that its records fill it.
    pub(super) fn new(bytes: &'b [u8]) -> Result<Self, SnapshotError> {
        let read_word = |index: usize| u32::read(bytes.get(4 * index..).unwrap_or_default());
        if read_word(0) != u32::from_le_bytes(MAGIC) {
            return Err(SnapshotError::NotASnapshot);
        }
        if read_word(1) != VERSION {
            return Err(SnapshotError::Version(read_word(1)));
        }
        let body = bytes.get(HEADER_SIZE..read_word(2) as usize).ok_or(SnapshotError::Damaged)?;
        let mut rest = Self(body);
        while rest.next().is_some() {}
        let is_valid = rest.0.is_empty() && checksum(body) == read_word(3);
        is_valid.then_some(Self(body)).ok_or(SnapshotError::Damaged)
    }

    /// The records of objects, in the order of their numbers.
    pub(super) fn list_objects(&self) -> impl Iterator<Item = Record<'b>> + use<'b> {
        self.clone().filter(|record| !matches!(record.tag, tag::GLOBAL | tag::SLOTS))
    }
}

impl<'b> Iterator for Records<'b> {
    type Item = Record<'b>;

    #[cfg_attr(compact, inline(never))]
    fn next(&mut self) -> Option<Record<'b>> {
        let (&[tag, ref sizes @ ..], rest) = self.0.split_first_chunk::<9>()?;
        let (data, rest) = rest.split_at_checked(u32::read(sizes) as usize)?;
        let (refs, rest) =
            rest.split_at_checked((u32::read(&sizes[4..]) as usize).checked_mul(4)?)?;
        self.0 = rest;
        Some(Record { tag, data, refs: refs.as_chunks().0 })
    }
}

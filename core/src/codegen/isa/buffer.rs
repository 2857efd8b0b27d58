//! The code buffer, with labels and relocations.

use crate::codegen::error::Error;
use crate::codegen::fallible::{AllocationStatus, NoMemory, with_capacity};
use alloc::vec::Vec;

/// A code offset, which a jump may refer to before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(u32);

impl Label {
    /// The label `index` positions after this one, in a run from [`Buffer::labels`].
    pub(crate) fn nth(self, index: u32) -> Self {
        Self(self.0 + index)
    }
}

const UNBOUND: u32 = u32::MAX;

/// Machine code, with its labels and the relocations that refer to them.
pub(crate) struct Buffer {
    pub(crate) bytes: Vec<u8>,
    /// Indexed by [`Label`].
    offsets: Vec<u32>,
    /// Where each four bytes start that are to hold the distance to a label.
    relocations: Vec<(u32, Label)>,
    pub(crate) allocation_status: AllocationStatus,
}

impl Buffer {
    /// A buffer that seldom has to grow for this many steps.
    pub(crate) fn for_steps(steps: usize) -> Result<Self, NoMemory> {
        Ok(Self {
            bytes: with_capacity(256 + 16 * steps)?,
            offsets: with_capacity(steps)?,
            relocations: with_capacity(steps)?,
            allocation_status: AllocationStatus::default(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        let reservation = self.bytes.try_reserve(N).map_err(NoMemory::from);
        self.allocation_status.record(reservation.map(|()| self.bytes.extend_from_slice(&bytes)));
    }

    pub(crate) fn label(&mut self) -> Label {
        self.labels(1)
    }

    /// The first of `count` new labels.
    pub(crate) fn labels(&mut self, count: usize) -> Label {
        let first = self.offsets.len();
        let reservation = self.offsets.try_reserve(count).map_err(NoMemory::from);
        self.allocation_status
            .record(reservation.map(|()| self.offsets.resize(first + count, UNBOUND)));
        Label(first as u32)
    }

    pub(crate) fn bind_label(&mut self, label: Label) {
        if let Some(offset) = self.offsets.get_mut(label.0 as usize) {
            *offset = self.bytes.len() as u32;
        }
    }

    /// Appends four bytes, into which [`finish`](Self::finish) will put the distance to `label`.
    pub(crate) fn put_relocation(&mut self, word: u32, label: Label) {
        self.allocation_status.push(&mut self.relocations, (self.bytes.len() as u32, label));
        self.put(word.to_le_bytes());
    }

    /// Applies each relocation with `link`, and takes the code out of the buffer.
    pub(crate) fn finish(&mut self, link: fn(u32, i32) -> Option<u32>) -> Result<Vec<u8>, Error> {
        self.allocation_status.check()?;
        self.apply_relocations(link).ok_or(Error::CodeTooLong)?;
        Ok(core::mem::take(&mut self.bytes))
    }

    /// Returns `None` if a label is unbound or out of range.
    fn apply_relocations(&mut self, link: fn(u32, i32) -> Option<u32>) -> Option<()> {
        for &(site, label) in &self.relocations {
            let target = Some(self.offsets[label.0 as usize]).filter(|&it| it != UNBOUND)?;
            let word = self.bytes[site as usize..].first_chunk_mut()?;
            let distance = i32::try_from(i64::from(target) - i64::from(site)).ok()?;
            *word = link(u32::from_le_bytes(*word), distance)?.to_le_bytes();
        }
        Some(())
    }
}

//! The memory errors that [`Hardened`](super::Hardened) detects.

use core::{error::Error, fmt};

/// A memory error, and the block that it affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Fault {
    /// What was detected.
    pub kind: FaultKind,
    /// The address of the block.
    pub address: usize,
    /// The owner that allocated the block, unless the header cannot be trusted.
    pub owner: Option<u8>,
}

/// The kind of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FaultKind {
    /// The canary after the block was overwritten.
    Overrun,
    /// A canary before the block was overwritten, or the pointer is not a block.
    HeaderOverwritten,
    /// The block was freed or resized after it had been freed.
    DoubleFree,
    /// The block was freed or resized with a layout other than its own.
    LayoutMismatch,
    /// The block was written after it had been freed.
    WriteAfterFree,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            FaultKind::Overrun => "buffer overrun",
            FaultKind::HeaderOverwritten => "header overwritten",
            FaultKind::DoubleFree => "double free",
            FaultKind::LayoutMismatch => "layout mismatch",
            FaultKind::WriteAfterFree => "write after free",
        };
        write!(f, "{kind} in the block at {:#x}", self.address)?;
        self.owner.map_or(Ok(()), |owner| write!(f, " of owner {owner}"))
    }
}

impl Error for Fault {}

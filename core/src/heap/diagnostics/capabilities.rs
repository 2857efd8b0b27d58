//! What a region of memory can be used for.

use core::fmt;
use core::ops::BitOr;

/// A set of properties that a bank of [`Banks`](super::Banks) has, or that a request needs.
///
/// ```
/// use hakmem_core::heap::diagnostics::Capabilities;
///
/// const RETAINED: Capabilities = Capabilities::custom::<0>();
/// let sram = Capabilities::INTERNAL | Capabilities::DMA;
/// assert!(sram.contains(Capabilities::DMA) && !sram.contains(RETAINED));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Capabilities(u32);

impl Capabilities {
    /// The empty set, which every bank satisfies.
    pub const ANY: Self = Self(0);
    /// On-chip RAM.
    pub const INTERNAL: Self = Self(1 << 0);
    /// Off-chip RAM, such as PSRAM or SDRAM.
    pub const EXTERNAL: Self = Self(1 << 1);
    /// Memory that the DMA controller can address.
    pub const DMA: Self = Self(1 << 2);
    /// Memory that the CPU can fetch instructions from.
    pub const EXECUTABLE: Self = Self(1 << 3);

    /// One of 16 capabilities that the application defines. `INDEX` is checked at compile time.
    pub const fn custom<const INDEX: u32>() -> Self {
        const { assert!(INDEX < 16, "INDEX must be below 16") };
        Self(1 << (16 + INDEX))
    }

    /// The set with these bits. Bits 16 to 31 are the [custom](Self::custom) capabilities.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The inverse of [`from_bits`](Self::from_bits).
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// `self | other`, for constants.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `self` has every capability in `required`.
    pub const fn contains(self, required: Self) -> bool {
        self.0 & required.0 == required.0
    }
}

impl BitOr for Capabilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl fmt::Debug for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Capabilities({:#b})", self.0)
    }
}

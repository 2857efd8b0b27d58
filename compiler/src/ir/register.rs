//! Registers, and the pseudo-registers that represent memory.

use cranelift_entity::entity_impl;

/// A register, or a [`Role::Memory`] that stands for a part of the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u32);
entity_impl!(Reg);

impl Reg {
    /// Writing it changes every [`Role::Memory`].
    pub const HEAP: Self = Self(0);
    /// Changes wherever the VM may suspend: at a jump back, a call or a runtime operation. The host
    /// may then set a mutable global, and takes back the buffers that it lent.
    pub const HOST: Self = Self(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Scalar,
    Ref,
}

impl Bank {
    pub const BOTH: [Self; 2] = [Self::Scalar, Self::Ref];

    /// Numbers one more value of this bank, of which there are `counts` so far.
    pub fn next_number(self, counts: &mut [u32; 2]) -> u32 {
        counts[self as usize] += 1;
        counts[self as usize] - 1
    }

    /// Picks between the two banks' forms of something.
    pub fn pick<T>(self, scalar: T, reference: T) -> T {
        if self == Self::Scalar { scalar } else { reference }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A local or a temporary.
    Local,
    /// A local that a debugger may read, so that no store to it is dead. The passes never see one.
    Watched,
    /// A local that arrives in this slot.
    Parameter(u32),
    /// A member of a window.
    Argument,
    /// A value that a `ReturnMany` moves to this slot.
    ReturnValue(u32),
    /// A global that the top level holds in this slot.
    Global { slot: u32, mutable: bool },
    /// No slot: all the fields, elements or lengths of one type, which may alias one another.
    Memory,
    /// No slot: a mutable global, or the elements of all arrays of a type that the host may lend.
    HostMemory,
    /// No slot: [`Reg::HEAP`] or [`Reg::HOST`].
    Epoch,
}

impl Role {
    /// The register that must also be unchanged for this one to be.
    pub fn epoch(self) -> Option<Reg> {
        match self {
            Self::Memory => Some(Reg::HEAP),
            Self::HostMemory | Self::Global { mutable: true, .. } => Some(Reg::HOST),
            _ => None,
        }
    }

    /// Whether only this function's own instructions can see the register.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Local | Self::Parameter(_) | Self::Argument | Self::ReturnValue(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub bank: Bank,
    pub role: Role,
}

//! The host's access to the linear memory of a WebAssembly guest.

use super::builder::Builder;
use super::host::Reborrow;
use super::slots::Slots;
use super::values::Load;
use super::vm::Vm;
use crate::bytecode::Type;
use crate::vm::TrapKind;
use crate::vm::linear_memory::{AddressMap, LinearMemory};
use crate::vm::machine::Machine;
use core::marker::PhantomData;
use core::slice;

/// The linear memory of a WebAssembly guest, with checked access.
///
/// [`Vm::guest_memory`] returns it between calls. A host function may take it as one of its
/// parameters, for which the guest passes nothing. A script's memory is empty.
///
/// ```
/// # use hakmem_core::vm::{Error, GuestMemory, Image, Vm};
/// # let bytes = crowny_compiler::compile("extern fn log(address: u32, size: u32); log(0, 4);").unwrap();
/// # let builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
/// fn log(memory: GuestMemory, address: u32, size: u32) -> Result<(), &'static str> {
///     println!("{}", memory.get(address, size).ok_or("invalid pointer")?.escape_ascii());
///     Ok(())
/// }
///
/// let error = builder.bind("log", log).load()?.run().unwrap_err();
/// assert!(matches!(error, Error::Trap(trap) if trap.message() == Some("invalid pointer")));
/// # Ok::<(), Error>(())
/// ```
pub struct GuestMemory<'v> {
    map: AddressMap,
    marker: PhantomData<&'v mut [u8]>,
}

impl<'v> GuestMemory<'v> {
    pub(super) fn new(machine: &'v mut Machine<'_>) -> Self {
        Self { map: machine.linear_memory.map, marker: PhantomData }
    }

    /// The size in bytes.
    pub fn size(&self) -> u32 {
        self.map.size
    }

    /// The `size` bytes at `address`. `None` if they are out of bounds, or cross an end of the
    /// read-only data that stays in the image.
    pub fn get(&self, address: u32, size: u32) -> Option<&[u8]> {
        // SAFETY: `locate` checked the range, and the guest does not run while `self` exists.
        Some(unsafe { slice::from_raw_parts(self.map.locate(address, size).ok()?, size as usize) })
    }

    /// The `size` bytes at `address`. `None` if any is out of bounds or read-only.
    pub fn get_mut(&mut self, address: u32, size: u32) -> Option<&mut [u8]> {
        let start = self.map.locate_mut(address, size).ok()?;
        // SAFETY: as in `get`, and `self` is the memory's only view.
        Some(unsafe { slice::from_raw_parts_mut(start, size as usize) })
    }
}

impl Reborrow for GuestMemory<'_> {
    type Borrowed<'v> = GuestMemory<'v>;
}

impl<'v> Load<'v> for GuestMemory<'v> {
    const TYPE: Type = Type::Unit;

    #[inline(always)]
    unsafe fn load(from: &mut Slots<'_, '_>) -> Result<Self, TrapKind> {
        if core::mem::replace(&mut from.has_lent_memory, true) {
            return Err(TrapKind::Aliased);
        }
        Ok(Self { map: from.machine.linear_memory.map, marker: PhantomData })
    }
}

impl<A, T> Vm<'_, A, T> {
    /// The guest's linear memory. It is empty until [`run`](Self::run) has instantiated the module.
    pub fn guest_memory(&mut self) -> GuestMemory<'_> {
        GuestMemory::new(&mut self.instance.machine)
    }
}

impl<'a, A, T> Builder<'a, A, T> {
    /// Keeps the guest's linear memory in `buffer`, outside the allocator and the memory budget.
    ///
    /// The memory can grow to the size of `buffer`, and each byte is zeroed before the guest sees
    /// it. If the initial memory is larger, [`Vm::run`] traps with [`TrapKind::OutOfMemory`].
    pub fn guest_memory_buffer(mut self, buffer: &'a mut [u8]) -> Self {
        // SAFETY: the VM borrows `buffer` exclusively for `'a`.
        self.instance.machine.linear_memory = unsafe { LinearMemory::borrow(buffer) };
        self
    }
}

//! The calling convention between generated code and the VM.
//!
//! Generated code carries four values everywhere: the [`Context`], the two addresses of its frame,
//! and the fuel. Fuel is never negative while code runs, so a negative fuel that comes back from
//! any call means "take your exit". In that way each native frame in turn saves its slots, and the
//! interpreter finds the frames that it would have made itself.

/// A slice of fuel, which fits a register.
pub type FuelWord = cfg_select! { target_pointer_width = "64" => i64, _ => i32 };

/// Runs a region from one of its entries.
pub type EntryFn = unsafe extern "C" fn(
    context: *mut Context,
    scalars: *mut i64,
    refs: *mut usize,
    fuel: FuelWord,
) -> Outcome;

/// Runs the instruction at `position` in the runtime, and returns the fuel. It never unwinds.
pub type RuntimeFn = unsafe extern "C" fn(
    context: *mut Context,
    scalars: *mut i64,
    refs: *mut usize,
    fuel: FuelWord,
    position: u32,
) -> FuelWord;

/// What an [`EntryFn`] returns; on a 64-bit target, in two registers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Outcome {
    /// What the entry's routine returned. After an exit, anything.
    pub value: i64,
    /// The fuel that is left after a return, or any negative number after an exit.
    pub fuel: FuelWord,
}

/// The state that generated code shares with the VM. Take offsets with `offset_of!`.
///
/// The fields from `frame` on are as wide as a pointer, so their offsets on any target follow.
#[derive(Debug)]
#[repr(C)]
pub struct Context {
    /// Written by an exit: its number. Before code that runs in place, how deep its calls may nest.
    pub exit: u64,
    /// Written by an exit: the fuel, as the step that took the exit left it.
    pub fuel: i64,
    /// How many globals have had their `let`.
    pub(crate) defined: u64,
    pub(crate) defined_refs: u64,
    /// Written by an exit: the address of its frame's scalar slot 0.
    pub frame: *mut i64,
    /// Where the next [`JournalEntry`] goes during differential validation. Otherwise null, from entry to exit.
    /// If it is not null, its address is greater than the fuel, so one comparison of the two tests it.
    pub journal: *mut JournalEntry,
    /// The VM's table of functions, for code that runs in place.
    pub(crate) services: *const (),
    /// No callee's frame may end above these.
    pub(crate) scalar_limit: usize,
    pub(crate) ref_limit: usize,
    /// Where the globals start.
    pub(crate) globals: *mut u8,
    pub(crate) ref_globals: *mut u8,
    /// For each literal, its string or null.
    pub(crate) literals: *mut u8,
    pub(crate) memory: MemoryBounds,
}

/// A copy of the linear memory's bounds, which is renewed after each operation that can change them.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct MemoryBounds {
    pub(crate) base: *mut u8,
    pub(crate) direct_size: usize,
    pub(crate) size: u32,
}

impl MemoryBounds {
    #[inline]
    pub(crate) fn of(_machine: &crate::vm::machine::Machine<'_>) -> Self {
        cfg_select! {
            feature = "linear-memory" => {
                let map = &_machine.linear_memory.map;
                Self { base: map.base, direct_size: map.direct_size, size: map.size }
            }
            _ => Self::default(),
        }
    }
}

/// The record that undoes one store of a validation run.
///
/// Before a journaled store, if [`Context::journal`] is not null, generated code writes an entry
/// there and increments the pointer. The run's fuel bounds the entry count. An entry may be written
/// early, for a store that an exit then skips.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct JournalEntry {
    /// The bytes that were there, zero-extended.
    pub old: u64,
    /// How many there are.
    pub width: u64,
    /// Where the store goes.
    pub address: *mut u8,
}

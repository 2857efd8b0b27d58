//! The state of a VM, which every engine operates on.

use super::progress::StackProgress;
use super::stack_reserve::StackReserve;
use crate::bytecode::Image;
use crate::vm::fuel::Fuel;
use crate::vm::gc::ObjectHeap;
use crate::vm::host::HostTable;
#[cfg(feature = "linear-memory")]
use crate::vm::linear_memory::LinearMemory;
use crate::vm::memory::Block;
use crate::vm::module::Module;
use crate::vm::object::{Cell, Key, Map, SubstringCache};
use crate::vm::stack::{Bank, Stack};
use crate::vm::text_buffer::TextBuffer;
use crate::vm::trap::TrapKind;
use core::alloc::GlobalAlloc;

/// Why an engine stopped. The stack's cursor says where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// The fuel slice is negative; the cursor is on the next instruction to run.
    Checkpoint,
    /// The call at the cursor needs a larger stack, and has had no effect.
    StackFull,
    /// The host function at the cursor is pending, and is to be called again.
    Waiting,
    /// The top level has halted, or the function that the host called has returned.
    Finished,
    /// The instruction at the cursor has trapped.
    Trap(TrapKind),
}

impl From<TrapKind> for Exit {
    #[inline(always)]
    fn from(kind: TrapKind) -> Self {
        Self::Trap(kind)
    }
}

/// A bound host function, with its types erased.
pub(crate) trait Host: Send {
    /// Runs the instruction at the cursor.
    ///
    /// # Safety
    /// That must be a `CallHost` of the import that this function is bound to, and the host table
    /// must point to the VM's state.
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit>;
}

/// A reason to run a [`Debugger`].
#[cfg(feature = "debugger")]
#[derive(Clone, Copy)]
pub(crate) enum Event<'e> {
    /// The cursor is on a stop point of a debug build.
    StopPoint,
    /// The script is about to print this line.
    Output(&'e [u8]),
    /// The instruction at the cursor has trapped, and its frames have not been unwound.
    Trap(&'e crate::vm::trap::Trap),
    /// The script is not running.
    Poll,
}

#[cfg(feature = "debugger")]
pub(crate) trait Debugger: Send {
    /// It neither runs `machine` nor allocates from it.
    fn handle_event(&mut self, machine: &mut Machine<'_>, event: Event<'_>);
}

/// The fuel that the instruction at the cursor is waiting for.
pub(crate) struct Prepayment {
    /// 0 unless the instruction is waiting.
    pub(super) required: usize,
    /// What has been set aside for it, less any deferred charge.
    pub(super) saved: i64,
    /// What the arguments of the current host function have cost so far.
    pub(crate) read_cost: usize,
    /// The steps that a suspended sort has done. It is the one operation that pays as it goes.
    pub(crate) sort_progress: usize,
}

impl Prepayment {
    pub(super) const NONE: Self = Self { required: 0, saved: 0, read_cost: 0, sort_progress: 0 };
}

/// Returns the array of a bank, reallocated for this size, with new bytes zeroed.
pub(super) type ResizeStackBlock =
    unsafe fn(&mut Machine<'_>, Bank, usize) -> Result<Block, TrapKind>;

/// The incremental collector and growth. Firmware that sets no step size links neither.
pub(crate) struct IncrementalHooks {
    pub(crate) step_and_resize: unsafe fn(&mut Machine<'_>, Block, usize) -> Option<Block>,
    pub(crate) grow_stack_block: ResizeStackBlock,
    pub(crate) fit_stack_block: ResizeStackBlock,
    pub(crate) intercept_exit: unsafe fn(&mut Machine<'_>, Exit) -> Exit,
    pub(crate) advance_map_rebuild: unsafe fn(&mut Machine<'_>, Map, Key, Option<Cell>, bool),
}

/// A loaded script and all its state. It holds no pointer into itself, and every block that its
/// parts own is from `heap`.
///
/// The most used parts come first, where the shortest load instructions reach them.
#[repr(C)]
pub(crate) struct Machine<'a> {
    pub(crate) fuel: Fuel,
    pub(crate) stack: Stack,
    pub(crate) module: Module<'a>,
    #[cfg(feature = "linear-memory")]
    pub(crate) linear_memory: LinearMemory,
    pub(crate) heap: ObjectHeap<'a>,
    pub(crate) text: TextBuffer,
    pub(crate) hosts: HostTable<dyn Host + 'a>,
    /// The object of each literal and constant array. They are always marked, and on no list.
    pub(super) constants: Block,
    pub(super) stack_reserve: StackReserve,
    pub(super) progress: StackProgress,
    pub(crate) prepayment: Prepayment,
    pub(crate) incremental: Option<&'static IncrementalHooks>,
    /// Set by a host function that calls back into the VM, as it makes the engine exit. It runs
    /// that function, and then the engine again.
    #[cfg(feature = "structs")]
    pub(crate) reentry: Option<unsafe fn(*mut Machine<'_>) -> Exit>,
    pub(crate) substrings: SubstringCache,
    /// An exclusive borrow, as a pointer so that the machine stays covariant.
    #[cfg(feature = "debugger")]
    pub(crate) debugger: Option<core::ptr::NonNull<dyn Debugger + 'a>>,
    #[cfg(feature = "jit")]
    pub(crate) lookups: super::lookup_cache::LookupCache,
}

impl<'a> Machine<'a> {
    /// A machine that owns no memory yet. [`allocate_tables`](Self::allocate_tables) comes next.
    pub(crate) fn new(image: Image<'a>, allocator: &'a dyn GlobalAlloc) -> Self {
        Self {
            fuel: Fuel::ZERO,
            stack: Stack::EMPTY,
            module: Module::new(image),
            #[cfg(feature = "linear-memory")]
            linear_memory: LinearMemory::EMPTY,
            heap: ObjectHeap::new(allocator),
            text: TextBuffer::EMPTY,
            hosts: HostTable::new(),
            constants: Block::EMPTY,
            stack_reserve: StackReserve::NONE,
            progress: StackProgress::NONE,
            prepayment: Prepayment::NONE,
            incremental: None,
            #[cfg(feature = "structs")]
            reentry: None,
            substrings: SubstringCache::EMPTY,
            #[cfg(feature = "debugger")]
            debugger: None,
            #[cfg(feature = "jit")]
            lookups: super::lookup_cache::LookupCache::EMPTY,
        }
    }

    /// The hooks of a VM that has a collection step size.
    #[inline(always)]
    pub(crate) fn get_incremental_hooks(&self) -> Option<&'static IncrementalHooks> {
        self.incremental.filter(|_| cfg!(feature = "incremental"))
    }

    /// Call it before an object may be freed, or a map's entries may move.
    #[inline(always)]
    pub(super) fn invalidate_lookups(&mut self) {
        #[cfg(feature = "jit")]
        self.lookups.invalidate();
    }

    /// The index in the code section of the instruction at the cursor.
    #[cfg(any(feature = "jit", feature = "aot"))]
    #[inline(always)]
    pub(crate) fn instruction_index(&self) -> u32 {
        self.module.index_of(self.stack.cursor().instruction())
    }

    /// Drops the host function that is bound to import `index`, and frees its block.
    ///
    /// # Safety
    /// The host table must have a slot `index`, which must be bound again before the script runs.
    pub(crate) unsafe fn unbind(&mut self, index: usize) {
        // SAFETY: the slot owned the function, in a block of its size, and is now empty.
        unsafe {
            let Some(host) = self.hosts.replace(index, None) else { return };
            let size = size_of_val(host.as_ref());
            host.drop_in_place();
            self.heap.free(Block::new(host.as_ptr().cast(), size));
        }
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        // SAFETY: every object and block is from this heap, and is not used again.
        unsafe {
            self.heap.free_all_objects();
            (0..self.hosts.slots().len()).for_each(|index| self.unbind(index));
            let [reciprocals, literal_cache, image_copy] = self.module.blocks();
            self.heap.free(self.get_whole_stack_block(Bank::Scalars));
            self.heap.free(self.get_whole_stack_block(Bank::Refs));
            if cfg!(feature = "incremental") {
                self.free_stack_successor(Bank::Scalars);
                self.free_stack_successor(Bank::Refs);
            }
            if cfg!(tail_calls) {
                self.heap.free(self.stack.take_threaded_code());
            }
            #[cfg(feature = "linear-memory")]
            self.heap.free(self.linear_memory.get_owned_block().unwrap_or(Block::EMPTY));
            // One call each is less code than a loop over an array.
            self.heap.free(reciprocals);
            self.heap.free(literal_cache);
            self.heap.free(image_copy);
            self.heap.free(self.hosts.block());
            self.heap.free(self.text.block());
            self.heap.free(self.constants);
        }
        debug_assert_eq!(self.heap.used(), 0);
    }
}

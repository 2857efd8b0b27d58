//! The driver's loop when there is native code: enter it wherever it has an entry, and interpret
//! elsewhere.

use super::section::NativeSection;
use super::services::SERVICES;
use crate::activation::Activation;
use crate::activation::abi::MemoryBounds;
use crate::bytecode::{NativeEntry, Reason};
use crate::vm::interpreter::run_slice;
use crate::vm::machine::{Exit, Machine};

/// The interpreter stops at each jump back and each call, until this many of them in a row have had
/// no entry. From then on it gets longer slices, so that the search does not slow the bytecode.
const SHORT_SLICE_COUNT: u32 = 8;
const LONG_SLICE: i64 = 251;

/// What is to happen at an entry.
#[cfg_attr(not(feature = "jit"), expect(dead_code, reason = "only validation refuses an entry"))]
pub(super) enum Decision {
    Enter,
    Interpret,
    Leave(Exit),
}

/// Runs until the host is needed. Before each entry, `decide` gets its index, and how deep its calls
/// may nest.
///
/// # Safety
/// As for [`interpreter::run`](crate::vm::interpreter::run). `section` is of the machine's image.
#[inline(always)]
pub(super) unsafe fn run(
    machine: &mut Machine<'_>,
    section: NativeSection,
    mut decide: impl FnMut(&mut Machine<'_>, usize, u32) -> Decision,
) -> Exit {
    let mut miss_count = 0_u32;
    while machine.fuel.total() >= 0 {
        let (position, entries) = (machine.instruction_index(), section.entries());
        let index = entries.binary_search_by_key(&position, |entry| entry.position).ok();
        // The code has no write barrier.
        if let Some(index) = index
            && let Some(entry) = entries.get(index)
            && !machine.needs_barriers()
            && MemoryBounds::of(machine).direct_size >= section.header().min_memory_size as usize
        {
            let max_calls = machine.stack.remaining_depth().min(entry.max_calls);
            match decide(machine, index, max_calls) {
                Decision::Leave(exit) => return exit,
                Decision::Interpret => {}
                Decision::Enter => {
                    miss_count = 0;
                    // SAFETY: the entry is for the machine's position.
                    match unsafe { enter(machine, section, entry, max_calls) } {
                        Some(exit) => return exit,
                        None if machine.fuel.slice() < 0 => continue,
                        None => {}
                    }
                }
            }
        }
        miss_count = miss_count.saturating_add(1);
        let slice = if miss_count <= SHORT_SLICE_COUNT { 0 } else { LONG_SLICE };
        // SAFETY: the call stays in progress until there is an exit.
        if let Some(exit) = unsafe { run_slice(machine, slice) } {
            return exit;
        }
    }
    Exit::Checkpoint
}

/// Runs the code with all the fuel, and returns the exit if the host must see it.
///
/// # Safety
/// As for [`run`], and `entry` is the section's for the machine's position.
#[inline(always)]
unsafe fn enter(
    machine: &mut Machine<'_>,
    section: NativeSection,
    entry: &NativeEntry,
    max_calls: u32,
) -> Option<Exit> {
    // No incremental work is in progress, and only the interpreter's driver can pass a barrier.
    machine.remove_return_barrier();
    machine.fuel.take_slice(i64::MAX);
    let mut activation = Activation::new(machine);
    activation.context.services = (&raw const SERVICES).cast();
    activation.context.exit = max_calls.into();
    // SAFETY: trusted code keeps to the convention, so it takes one of the section's exits, and
    // leaves frames that lead back to its entry.
    unsafe {
        activation.enter(section.get_function(entry), usize::MAX).unwrap_or_else(|start| {
            let exit = section.exits().get_unchecked(activation.context.exit as usize);
            activation.leave(start, exit.position, Reason::decode(exit.reason)).unwrap_unchecked()
        })
    }
}

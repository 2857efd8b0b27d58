//! The functions that the host has called lately, so that calling one again checks nothing.

use super::callee::Function;
use super::signature::{ExactTypes, HostSignature};
use crate::vm::module::InstructionPointer;
use core::ptr;

/// A build for size keeps one entry, which takes no code to select.
const ENTRY_COUNT: usize = if cfg!(compact) { 1 } else { 4 };

/// What it takes to begin a call that has been checked.
#[derive(Clone, Copy)]
pub(super) struct CheckedCall {
    pub(super) entry: InstructionPointer,
    pub(super) entry_cost: u32,
    pub(super) exact_types: ExactTypes,
}

#[derive(Clone, Copy)]
struct Entry {
    callee: Function,
    /// Compared by address, and null in an empty entry.
    host: *const HostSignature,
    call: CheckedCall,
}

/// A direct-mapped cache. No entry becomes invalid: the stack never shrinks below a function's frame.
pub(super) struct CallCache([Entry; ENTRY_COUNT]);

impl CallCache {
    pub(super) const EMPTY: Self = {
        let call = CheckedCall { entry: ptr::null(), entry_cost: 0, exact_types: ExactTypes::NONE };
        Self([Entry { callee: Function::NONE, host: ptr::null(), call }; ENTRY_COUNT])
    };

    #[inline(always)]
    pub(super) fn contains(&self, callee: Function, host: &'static HostSignature) -> bool {
        let entry = &self.0[callee.index as usize % ENTRY_COUNT];
        entry.callee == callee && ptr::eq(entry.host, host)
    }

    /// The call in the entry of `callee`, which is another's unless it [has](Self::contains) `callee`.
    #[inline(always)]
    pub(super) fn get(&self, callee: Function) -> CheckedCall {
        self.0[callee.index as usize % ENTRY_COUNT].call
    }

    #[inline(always)]
    pub(super) fn insert(
        &mut self,
        callee: Function,
        host: &'static HostSignature,
        call: CheckedCall,
    ) {
        self.0[callee.index as usize % ENTRY_COUNT] = Entry { callee, host, call };
    }
}

//! Comparing native code with the interpreter on the device, the first times that each entry runs.

use super::executor::{self, Decision};
use super::section::{Fallback, NativeSection};
use super::services::SERVICES;
use crate::bytecode::{ExactSlots, Reason, Record};
use crate::codegen::fallible::{NoMemory, boxed, collect, filled};
use crate::codegen::lower::SideExit;
use crate::jit::entry_point::EntryPoint;
use crate::jit::validation::validate;
use crate::vm::Builder;
use crate::vm::api::{Executor, Instance};
use crate::vm::interpreter;
use crate::vm::machine::{Exit, Machine};
use alloc::vec::Vec;
use core::any::Any;

/// How many times each entry is validated.
const VALIDATION_COUNT: u8 = 2;

pub(super) struct Validator {
    section: NativeSection,
    side_exits: Vec<SideExit>,
    /// For each entry.
    pending_counts: Vec<u8>,
    /// After an error, only the bytecode runs.
    pub(super) status: Result<(), Fallback>,
}

impl<A, T> Builder<'_, A, T> {
    /// After [`trust_native_code`](Self::trust_native_code), runs each entry of the code against the
    /// interpreter the first two times that the script reaches it. If they disagree, the
    /// interpreter's result stands and only the bytecode runs from then on.
    ///
    /// This finds faults of the C compiler, and does not make untrusted code safe. The image must
    /// have been built with `--validate`. It needs the `jit` feature and the global allocator, and
    /// the collector then marks in one step.
    pub fn validate_native_code(mut self) -> Self {
        if let Some(code) = self.instance.native_code.take() {
            // SAFETY: `trust_native_code` found the section.
            let section = unsafe { NativeSection::new(code.section) };
            let (side_exits, pending_counts) = Default::default();
            let mut validator = Validator { section, side_exits, pending_counts, status: Ok(()) };
            validator.status = match section.header().validated_len {
                0 => Err(Fallback::NotBuiltForValidation),
                _ => validator.read_tables().map_err(|NoMemory| Fallback::OutOfMemory),
            };
            self.instance.executor = boxed(validator).ok().map(|validator| validator as _);
        }
        self
    }
}

pub(super) fn find_validator<'i>(instance: &'i Instance<'_>) -> Option<&'i Validator> {
    (instance.executor.as_deref()? as &dyn Any).downcast_ref()
}

impl Validator {
    fn read_tables(&mut self) -> Result<(), NoMemory> {
        let slots =
            self.section.get_validation_table().chunks(ExactSlots::SIZE).map(ExactSlots::read);
        let exits = self.section.exits().iter().zip(slots);
        self.side_exits = collect(exits.map(|(exit, slots)| {
            SideExit::new(exit.position, Reason::decode(exit.reason), slots)
        }))?;
        self.pending_counts = filled(VALIDATION_COUNT, self.section.entries().len())?;
        Ok(())
    }

    /// # Safety
    /// Entry `index` of the section is for the machine's position.
    unsafe fn decide(
        &mut self,
        machine: &mut Machine<'_>,
        index: usize,
        max_calls: u32,
    ) -> Decision {
        if self.status.is_err() {
            return Decision::Interpret;
        } else if self.pending_counts[index] == 0 {
            return Decision::Enter;
        }
        let entry_point = EntryPoint {
            function: self.section.get_function(&self.section.entries()[index]),
            side_exits: &self.side_exits,
            max_extent: usize::MAX,
            in_place: Some(((&raw const SERVICES).cast(), max_calls)),
        };
        let len = self.section.header().validated_len as usize;
        // SAFETY: the contract is the same.
        let Ok(verdict) = (unsafe { validate(machine, entry_point, len) }) else {
            self.status = Err(Fallback::OutOfMemory);
            return Decision::Interpret;
        };
        self.pending_counts[index] -= 1;
        if verdict.mismatch.is_some() {
            self.status = Err(Fallback::Mismatch);
        }
        let otherwise = if self.status.is_ok() { Decision::Enter } else { Decision::Interpret };
        verdict.exit.map_or(otherwise, Decision::Leave)
    }
}

impl Executor for Validator {
    unsafe fn run(&mut self, machine: &mut Machine<'_>) -> Exit {
        // SAFETY: the contract is the same, and `executor::run` passes the entry for the position.
        unsafe {
            if self.status.is_err() {
                return interpreter::run(machine);
            }
            executor::run(machine, self.section, |machine, index, max_calls| {
                self.decide(machine, index, max_calls)
            })
        }
    }
}

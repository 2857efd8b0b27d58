//! Running one instruction at a time, for a profiler.

use super::builder::Builder;
use super::executor::Executor;
use super::vm::Vm;
use crate::bytecode::{Function, Image, Section};
use crate::vm::interpreter;
use crate::vm::machine::{Exit, Machine};
use alloc::boxed::Box;
use core::any::Any;

/// An instruction that has run or trapped.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Its index in the code section.
    pub position: u32,
    /// The index of the next instruction to run.
    pub next_position: u32,
    /// 1 if it entered a function, -1 if it returned to a script function, and otherwise 0.
    pub depth_change: i32,
    /// The fuel that it consumed.
    pub fuel: u64,
}

/// Receives every event of a VM that consumes fuel.
pub trait Observer: Send + 'static {
    /// The top level or a call from the host begins, and has consumed `function.len` units of fuel.
    fn begin_call(&mut self, image: Image<'_>, function: Function);

    /// Called after each instruction.
    fn record_step(&mut self, image: Image<'_>, step: Step);
}

struct Stepper<O> {
    observer: O,
    is_in_call: bool,
}

impl<O: Observer> Executor for Stepper<O> {
    unsafe fn run(&mut self, machine: &mut Machine<'_>) -> Exit {
        let mut position = machine.instruction_index();
        let image = machine.module.image();
        if !core::mem::replace(&mut self.is_in_call, true)
            && let Some(index) = image.last_from(Section::Functions, position)
            && let Some(function) = image.record(Section::Functions, index)
        {
            self.observer.begin_call(image, function);
        }
        while machine.fuel.total() >= 0 {
            machine.fuel.take_slice(i64::MAX);
            let (fuel, remaining_depth) = (machine.fuel.total(), machine.stack.remaining_depth());
            // SAFETY: a call is in progress, and `StackFull` leaves the cursor on a call. A VM with
            // an executor marks in one pause, so it has no return barrier.
            let outcome = unsafe {
                match interpreter::step(machine) {
                    Err(Exit::StackFull) => machine.reserve_callee_frame().map_err(Exit::Trap),
                    Err(Exit::Checkpoint) => Ok(()),
                    outcome => outcome,
                }
            };
            let step = Step {
                position,
                next_position: machine.instruction_index(),
                depth_change: remaining_depth.wrapping_sub(machine.stack.remaining_depth()) as i32,
                fuel: fuel.abs_diff(machine.fuel.total()),
            };
            self.observer.record_step(machine.module.image(), step);
            position = step.next_position;
            if let Err(exit) = outcome {
                self.is_in_call = exit != Exit::Finished;
                return exit;
            }
        }
        Exit::Checkpoint
    }
}

impl<A, T> Builder<'_, A, T> {
    /// Reports each instruction to `observer`, in place of any JIT. A call that follows a trap or
    /// a cancellation is reported as a continuation of the one before.
    #[doc(hidden)]
    pub fn observe(mut self, observer: impl Observer) -> Self {
        self.instance.executor = Some(Box::new(Stepper { observer, is_in_call: false }));
        self
    }
}

impl<A, T> Vm<'_, A, T> {
    /// What [`Builder::observe`] was given, if it is an `O`.
    #[doc(hidden)]
    pub fn get_observer<O: Observer>(&self) -> Option<&O> {
        let executor: &dyn Any = self.instance.executor.as_deref()?;
        executor.downcast_ref::<Stepper<O>>().map(|stepper| &stepper.observer)
    }
}

//! The JIT as an embedder meets it. The script tests in `cli` cover each instruction.

#![cfg(unix)]

mod arrays;
#[path = "../../../core/tests/vm/assembler.rs"]
mod assembler;
mod boundary;
mod budgets;
mod compiler;
mod extensions;
mod hosts;
mod instructions;
mod objects;
mod policy;
mod sharing;
mod validation;

use hakmem_core::jit::{Jit, Status};
use hakmem_core::vm::{Builder, Error, Image, Vm};
use hakmem_std::jit::Engine;
use std::alloc::System;

const JITS: [Engine; 2] = [Engine::Native, Engine::Cc];

fn builder(source: &str, jit: impl Into<Jit>) -> Builder<'static, System> {
    let bytes = crowny_compiler::compile(source).unwrap();
    Vm::builder_with_copy(Image::new(&bytes).unwrap(), &System).jit(jit)
}

/// A VM whose top level has run.
fn run(source: &str, jit: impl Into<Jit>) -> Vm<'static, System> {
    let mut vm = builder(source, jit).load().unwrap();
    vm.run().unwrap();
    vm
}

fn statuses(vm: &Vm<'_, System>) -> Vec<Status> {
    vm.jit_report().into_iter().map(|region| region.status).collect()
}

/// Runs an endless loop for a while, after leaving the core to any compiler that is at work.
fn give_turn(vm: &mut Vm<'_, System>) {
    if statuses(vm).contains(&Status::Compiling) {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    vm.set_fuel(1 << 19);
    assert_eq!(vm.run(), Err(Error::OutOfFuel));
}

#[track_caller]
fn assert_all_adopted(vm: &Vm<'_, System>) {
    let report = vm.jit_report();
    assert!(!report.is_empty(), "nothing became hot");
    assert!(report.iter().all(|it| it.status == Status::Adopted && it.entries > 0), "{report:#?}");
}

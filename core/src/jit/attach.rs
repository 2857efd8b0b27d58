//! The methods that attach a JIT to a VM and read its reports. They are here because `vm` does not
//! import `jit`.

use super::engine::Engine;
use super::example::example;
use super::report::Report;
use super::settings::Jit;
#[cfg(target_has_atomic = "ptr")]
use super::shared::{SharedEngine, SharedJit};
use crate::codegen::fallible::{boxed, push};
use crate::vm::{Builder, Vm};
use alloc::vec::Vec;
use core::any::Any;

impl<A, T> Builder<'_, A, T> {
    /// Compiles the script's hot regions with `jit`.
    ///
    /// The script's results, traps, fuel and memory stay just as they are in the interpreter. The
    /// JIT's own memory comes from the global allocator, outside the VM's budget; what it is
    /// refused memory for stays interpreted. On a target that is not 64-bit and little-endian,
    /// this does nothing.
    ///
    #[doc = example!()]
    /// let bytes = crowny_compiler::compile("let mut n = 0; while n < 100_000 { n += 1; }")?;
    /// let builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
    /// let mut vm = builder.jit(Engine::Native).load()?;
    /// vm.run()?;
    /// assert_eq!(vm.global::<i64>("n")?, 100_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn jit(mut self, jit: impl Into<Jit>) -> Self {
        let jit = jit.into();
        let engine = jit.can_compile().then(|| boxed(Engine::new(jit))).and_then(Result::ok);
        self.instance.executor = engine.map(|engine| engine as _);
        self
    }

    /// As [`jit`](Self::jit), with the profile and the code that other VMs of the image have.
    /// A VM of another image than that of `jit` gets a JIT of its own.
    #[cfg(target_has_atomic = "ptr")]
    pub fn shared_jit(mut self, jit: &SharedJit) -> Self {
        let Some(executor) = jit.create_executor(self.instance.machine.module.image()) else {
            return self.jit(jit.create_jit());
        };
        self.instance.executor = boxed(executor).ok().map(|executor| executor as _);
        self
    }
}

impl<A, T> Vm<'_, A, T> {
    /// What became of each hot region, in the order that they became hot. If memory runs out, the
    /// list ends early. For a shared JIT, it is empty while another VM runs the same code.
    ///
    #[doc = example!()]
    /// let bytes = crowny_compiler::compile("let mut n = 0; while n < 100_000 { n += 1; }")?;
    /// let builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
    /// let mut vm = builder.jit(Engine::Native).load()?;
    /// vm.run()?;
    /// assert!(vm.jit_report()[0].to_string().starts_with("loop in the top level, line 1: adopted"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn jit_report(&self) -> Vec<Report> {
        let mut list = Vec::new();
        let Some(executor) = self.instance.executor.as_deref() else { return list };
        #[cfg_attr(not(target_has_atomic = "ptr"), expect(unused_mut))]
        let mut collect = |engine: &Engine| {
            _ = engine.reports(self.image()).try_for_each(|report| push(&mut list, report?));
        };
        #[cfg(target_has_atomic = "ptr")]
        if let Some(shared) = (executor as &dyn Any).downcast_ref::<SharedEngine>() {
            shared.inspect_engine(&mut collect);
        }
        (executor as &dyn Any).downcast_ref().map(collect);
        list
    }
}

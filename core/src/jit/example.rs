//! The hidden start of this module's examples.

/// Opens an example in which `report_of(source, jit)` runs a script and gives its `jit_report`.
macro_rules! example {
    () => {
        "```
# use hakmem_core::jit::native::{ExecutableMemory, Native};
# use hakmem_core::jit::*;
# use hakmem_core::vm::{Image, Vm};
# use hakmem_std::jit::{Cc, Engine, Pages};
# fn report_of(source: &str, jit: impl Into<Jit>) -> Vec<Report> {
#     let bytes = crowny_compiler::compile(source).unwrap();
#     let builder = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System);
#     let mut vm = builder.jit(jit).load().unwrap();
#     vm.run().unwrap();
#     vm.jit_report()
# }"
    };
}

pub(super) use example;

//! The hidden start of this module's examples.

/// Opens an example in which `status(jit)` says what becomes of a short hot loop.
macro_rules! example {
    () => {
        "```
# use hakmem_core::jit::Jit;
# use hakmem_core::vm::{Image, Vm};
# use hakmem_std::jit::*;
# fn status(jit: Jit) -> String {
#     let bytes = crowny_compiler::compile(\"for _ in 0..100_000 {}\").unwrap();
#     let builder = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System);
#     let mut vm = builder.jit(jit).load().unwrap();
#     vm.run().unwrap();
#     vm.jit_report()[0].status.to_string()
# }"
    };
}

pub(super) use example;

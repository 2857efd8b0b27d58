//! The cc back end in a process that ignores SIGCHLD. The disposition is process-wide, so this test
//! has its own executable.

#![cfg(all(unix, feature = "jit"))]

use hakmem_core::jit::{Jit, Status};
use hakmem_core::vm::{Image, Vm};
use hakmem_std::jit::Cc;

fn compile_loop(cc: Cc) -> Status {
    let bytes = crowny_compiler::compile("for _ in 0..1000 {}").unwrap();
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System);
    let mut vm = builder.jit(Jit::new().tier(cc).eager()).load().unwrap();
    vm.run().unwrap();
    vm.jit_report().remove(0).status
}

#[test]
fn success_and_failure_are_detected_without_an_exit_status() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
    assert_eq!(compile_loop(Cc::new()), Status::Adopted);
    let status = compile_loop(Cc::new().command(["false"]));
    assert_eq!(status.to_string(), "failed (`false` failed: it did not write region.so)");
}

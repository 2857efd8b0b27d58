//! Whole scripts, through the JIT and differential validation.

use crate::memory::LoggingMemory;
use hakmem_core::jit::native::Native;
use hakmem_core::jit::{Jit, Status};
use hakmem_core::vm::{Image, Vm};

const SCRIPT: &str = "
    fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    let mut total = 0;
    for n in 0..20 { total += fib(n); }
";

/// Runs the script on `backend`, checks its answer, and gives what became of its regions.
fn statuses(backend: Native) -> Vec<Status> {
    let bytes = crowny_compiler::compile(SCRIPT).unwrap();
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System);
    let mut vm = builder.jit(Jit::new().tier(backend).eager()).load().unwrap();
    vm.set_fuel(10_000_000);
    vm.run().unwrap();
    assert_eq!(vm.global::<i64>("total").unwrap(), 10_945);
    let statuses: Vec<_> = vm.jit_report().into_iter().map(|region| region.status).collect();
    assert!(!statuses.is_empty());
    statuses
}

#[test]
fn dropping_the_vm_releases_its_code() {
    let memory = LoggingMemory::default();
    assert!(statuses(Native::new(memory.clone())).contains(&Status::Adopted));
    let count = |entry| memory.log().iter().filter(|it| *it == entry).count();
    assert_eq!(count("release r-x"), count("allocate rw-"));
}

#[test]
fn a_refusal_leaves_the_script_interpreted() {
    let refusing = ["allocate", "seal"].map(|call| Native::new(LoggingMemory::refusing(call)));
    for backend in refusing.into_iter().chain([Native::new(LoggingMemory::default()).limit(0)]) {
        let statuses = statuses(backend);
        assert!(matches!(statuses[0], Status::Failed(_)), "{statuses:?}");
        assert!(!statuses.contains(&Status::Adopted), "{statuses:?}");
    }
}

//! Many VMs of one image with one JIT.

use crate::{assert_all_adopted, statuses};
use hakmem_core::jit::SharedJit;
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use hakmem_std::jit::Engine;
use std::alloc::System;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SUM: &str =
    "let mut total = 0; fn add_up(n: int) -> int { for i in 0..n { total += i; } total }";

fn start<'a>(bytes: &'a [u8], jit: &SharedJit) -> Vm<'a, System> {
    let mut vm = Vm::builder(Image::new(bytes).unwrap(), &System).shared_jit(jit).load().unwrap();
    vm.run().unwrap();
    vm
}

#[test]
fn threads_run_many_vms_with_an_engine_each() {
    let (bytes, engine_count) =
        (crowny_compiler::compile(SUM).unwrap(), Arc::new(AtomicUsize::new(0)));
    let counter = engine_count.clone();
    let jit = SharedJit::new(Image::new(&bytes).unwrap(), 2, move || {
        counter.fetch_add(1, Relaxed);
        Engine::Native.jit().foreground()
    });
    let run_many = || {
        for n in 5000..5100 {
            assert_eq!(start(&bytes, &jit).call("add_up", (n,)), Ok(n * (n - 1) / 2_i64));
        }
    };
    run_many();
    assert_eq!(engine_count.load(Relaxed), 1);
    assert_all_adopted(&start(&bytes, &jit));
    std::thread::scope(|scope| _ = [(); 3].map(|()| scope.spawn(run_many)));
    assert!(engine_count.load(Relaxed) <= 2);
}

#[test]
fn shared_code_checks_that_a_global_is_defined() {
    let source = "
        extern fn is_early() -> bool;
        fn read() -> int { let mut sum = 0; for _ in 0..10 { sum += late; } sum }
        assert(!is_early());
        let mut late = 1;";
    let bytes = crowny_compiler::compile(source).unwrap();
    let image = Image::new(&bytes).unwrap();
    let jit = SharedJit::new(image, 1, || Engine::Native.jit().eager());
    let outcomes = [false, true].map(|is_early| {
        let builder = Vm::builder(image, &System).shared_jit(&jit);
        let mut vm = builder.bind("is_early", move || is_early).load().unwrap();
        assert_eq!(vm.run().is_err(), is_early);
        vm.call::<i64>("read", ())
    });
    assert!(
        matches!(outcomes, [Ok(10), Err(Error::Trap(trap))] if trap.kind() == TrapKind::UndefinedGlobal)
    );
}

#[test]
fn another_image_gets_its_own_code() {
    let [bytes, other] =
        [SUM, &SUM.replace("+=", "-=")].map(|it| crowny_compiler::compile(it).unwrap());
    let jit = SharedJit::new(Image::new(&bytes).unwrap(), 1, || Engine::Native.jit().eager());
    assert_eq!(start(&bytes, &jit).call("add_up", (100,)), Ok(4950));
    let mut vm = start(&other, &jit);
    assert_eq!(vm.call("add_up", (100,)), Ok(-4950));
    assert!(!statuses(&vm).is_empty());
}

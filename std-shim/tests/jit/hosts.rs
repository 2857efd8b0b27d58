//! Generated code between a host's calls and its functions.

use crate::{JITS, assert_all_adopted, builder, run};
use hakmem_core::jit::{Jit, Unwinding};
use hakmem_core::vm::{Error, TrapKind};
use hakmem_std::jit::{Cc, Engine};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Poll;

const SAMPLING: &str = "
    extern fn sample(i: int) -> int;
    let mut sum = 0;
    for i in 0..100 { sum += sample(i); }
    fn double(n: int) -> int { 2 * n }
";

#[test]
fn a_host_function_may_wait() {
    for engine in JITS {
        let mut asked = 0;
        let sample = move |i: i64| {
            let is_second_try = std::mem::replace(&mut asked, i) == i;
            if is_second_try || i % 10 != 0 { Poll::Ready(i) } else { Poll::Pending }
        };
        let mut vm = builder(SAMPLING, engine.jit().eager()).bind("sample", sample).load().unwrap();
        let waits =
            std::iter::from_fn(|| vm.run().err()).inspect(|it| assert_eq!(*it, Error::Waiting));
        assert_eq!(waits.count(), 9);
        assert_eq!(vm.global::<i64>("sum"), Ok(4950));
        assert_all_adopted(&vm);
    }
}

#[test]
fn a_host_function_may_panic() {
    let cannot_catch = Jit::new().tier(Cc::new());
    for jit in JITS.map(|engine| engine.jit()).into_iter().chain([cannot_catch]) {
        let sample = |i: i64| if i == 50 { std::panic::resume_unwind(Box::new(i)) } else { i };
        let mut vm = builder(SAMPLING, jit.eager()).bind("sample", sample).load().unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| vm.run())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&50_i64));
        assert_eq!(vm.global::<i64>("sum"), Ok(1225));
        assert_eq!(vm.call::<i64>("double", (21,)), Ok(42));
        assert_all_adopted(&vm);
    }
}

#[test]
fn host_function_runs_once_however_often_catch_invokes_its_callback() {
    fn invoke_repeatedly<const COUNT: usize>() -> Unwinding {
        Unwinding {
            catch: |callback| {
                (0..COUNT).for_each(|_| callback());
                Ok(())
            },
            resume: std::panic::resume_unwind,
        }
    }
    let source = "extern fn f() -> int; let mut s = 0; for i in 0..100 { s = f() + 30000; }";
    for engine in JITS {
        for unwinding in [invoke_repeatedly::<0>(), invoke_repeatedly::<2>()] {
            let mut call_count = 0_i64;
            let count_call = move || {
                call_count += 1;
                call_count
            };
            let jit = engine.jit().eager().unwinding(unwinding);
            let mut vm = builder(source, jit).bind("f", count_call).load().unwrap();
            assert_eq!(vm.run(), Ok(()));
            assert_eq!(vm.global::<i64>("s"), Ok(30_100));
            assert_all_adopted(&vm);
        }
    }
}

#[test]
fn a_function_is_hot_after_so_many_calls() {
    for engine in JITS {
        let source = "fn sum(data: bytes) -> int { let mut n = 0; for i in 0..data.len() { n += data[i]; } n }";
        let mut vm = run(source, engine.jit().foreground().hot_at(100));
        for calls in 1..=120_u8 {
            assert_eq!(vm.call::<i64>("sum", (&[calls],)), Ok(calls.into()));
            assert_eq!(vm.jit_report().len(), usize::from(calls >= 100));
        }
        let region = vm.jit_report().remove(0);
        assert_eq!((&*region.function, region.is_loop, region.entries), ("sum", false, 21));
    }
}

#[test]
fn host_calls_make_a_function_without_a_loop_hot() {
    let body = "y = (y * 3 + n) % 1001;".repeat(10);
    let mut vm =
        run(&format!("fn mix(n: int) -> int {{ let mut y = 1; {body} y }}"), Engine::Native);
    (0..20_000).for_each(|n| assert!(vm.call::<i64>("mix", (n,)).is_ok()));
    assert_all_adopted(&vm);
}

#[test]
fn a_nan_with_a_payload_passes_validation() {
    let source = "
        extern fn sensor(i: int) -> float;
        fn blend(x: float, samples: [float]) -> float {
            let mut y = sensor(0);
            for i in 0..samples.len() { samples[i] = x * samples[i] + y; y = samples[i] * y + x; }
            y
        }
    ";
    let nan = |payload: i64| f64::from_bits(((-1 << 52) + payload + 1) as u64);
    for engine in JITS {
        let mut vm = builder(source, engine.jit().eager()).bind("sensor", nan).load().unwrap();
        vm.run().unwrap();
        let blended = vm.call::<f64>("blend", (nan(7), &[nan(20), nan(1 << 51), 1.0][..]));
        assert!(blended.unwrap().is_nan());
        assert_all_adopted(&vm);
    }
}

#[test]
fn a_lent_buffer_is_lost_with_a_suspension() {
    for engine in JITS {
        let source = "fn fill(data: bytes) { for i in 0..data.len() { data[i] = 1; } }";
        let mut vm = run(source, engine.jit().eager());
        let mut data = [0_u8; 5000];
        vm.set_fuel(2000);
        assert_eq!(vm.call::<()>("fill", (&mut data[..],)), Err(Error::OutOfFuel));
        let before = data;
        vm.set_fuel(1 << 20);
        assert!(matches!(vm.run(), Err(Error::Trap(it)) if it.kind() == TrapKind::StaleBuffer));
        assert!(data == before && data[0] == 1);
        assert_all_adopted(&vm);
    }
}

//! Suspending, resuming and cancelling.

use crate::support::{builder, started, vm};
use hakmem_core::vm::Error;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

const WORK: &str = r#"
    fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    fn work() -> str { let mut s = ""; for i in 0..15 { s += f"{fib(i)} "; } s }
"#;
const RESULT: &str = "0 1 1 2 3 5 8 13 21 34 55 89 144 233 377 ";

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn the_size_of_the_instalments_changes_neither_result_nor_cost() {
    let cost = |instalment: u64| {
        let mut vm = vm(WORK);
        vm.set_fuel(0);
        let (mut outcome, mut paid) = (vm.call::<String>("work", ()), 0);
        while outcome == Err(Error::OutOfFuel) {
            vm.add_fuel(instalment);
            paid += instalment as i64;
            outcome = vm.resume();
        }
        assert_eq!(outcome.unwrap(), RESULT);
        paid - vm.fuel()
    };
    assert_eq!([1, 7, 5000].map(cost), [cost(1 << 40); 3]);
}

#[test]
fn a_suspended_call_moves_between_threads_and_can_be_cancelled() {
    let mut vm = vm("let mut n = 0; fn spin() { loop { n += 1; } } fn count() -> int { n }");
    vm.set_fuel(1000);
    assert_eq!(vm.call::<()>("spin", ()), Err(Error::OutOfFuel));
    assert_eq!(vm.call::<i64>("count", ()), Err(Error::Busy));
    assert!(matches!(vm.resume::<i64>(), Err(Error::Mismatch { .. })));
    let before: i64 = vm.global("n").unwrap();

    let elsewhere = std::thread::spawn(move || {
        vm.set_fuel(1000);
        assert_eq!(vm.run(), Err(Error::OutOfFuel));
        vm
    });
    let mut vm = elsewhere.join().unwrap();
    vm.cancel();
    assert_eq!(vm.run(), Err(Error::Idle));
    vm.set_fuel(1000);
    assert!(before > 0 && vm.call::<i64>("count", ()).unwrap() > before);
}

#[test]
fn a_waiting_host_function_is_asked_again() {
    let mut asked = 0;
    let receive = move |from: &str| {
        asked += 1;
        if asked < 3 { Poll::Pending } else { Poll::Ready(format!("{from}{asked}")) }
    };
    let source =
        r#"extern fn receive(from: str) -> str; fn next() -> str { receive("a" + "b") + "!" }"#;
    let mut vm = started(builder(source).bind("receive", receive));
    assert_eq!(vm.call::<&str>("next", ()), Err(Error::Waiting));
    vm.collect();
    assert_eq!(vm.resume::<&str>(), Err(Error::Waiting));
    assert_eq!(vm.resume(), Ok("ab3!"));
}

struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// The future's output and how often it was pending, each time of which it must have been woken.
fn complete<T>(future: impl Future<Output = T> + Send) -> (T, usize) {
    let wakes = Arc::new(Wakes(AtomicUsize::new(0)));
    let (waker, mut future) = (Waker::from(Arc::clone(&wakes)), pin!(future));
    for pending in 0.. {
        assert_eq!(wakes.0.load(Relaxed), pending);
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return (output, pending);
        }
    }
    unreachable!()
}

#[test]
fn a_future_yields_and_keeps_to_the_budget() {
    let mut vm = vm(WORK);
    vm.start("work", ()).unwrap();
    vm.set_fuel(1000);
    let (outcome, pending) = complete(vm.finish::<String>(100));
    assert_eq!(outcome, Err(Error::OutOfFuel));
    assert!((3..=10).contains(&pending), "{pending}");

    vm.set_fuel(u64::MAX);
    assert_eq!(complete(vm.finish(100)).0, Ok(RESULT));
}

#[test]
fn a_host_function_gets_the_waker_of_the_task() {
    let mut is_ready = false;
    let pause = move |waker: &Waker, value: i64| {
        if std::mem::replace(&mut is_ready, true) {
            return Poll::Ready(value);
        }
        waker.wake_by_ref();
        Poll::Pending
    };
    let source = "extern fn pause(value: int) -> int; let got = pause(5);";
    let mut vm = builder(source).bind("pause", pause).load().unwrap();
    assert_eq!(complete(vm.finish(u64::MAX)), (Ok(()), 1));
    assert_eq!(vm.global("got"), Ok(5));
}

#[test]
fn a_resumed_loop_sees_what_the_host_wrote() {
    let wait = "while !stop && mode == 0 { spins += 1; }";
    let globals = "let mut stop = false; let mut mode = 0; let mut spins = 0; let table = [1];";
    for source in [format!("{globals} {wait}"), format!("{globals} fn wait() {{ {wait} }} wait();")]
    {
        let mut vm = builder(&source).load().unwrap();
        vm.set_fuel(1000);
        assert_eq!(vm.run(), Err(Error::OutOfFuel));
        assert_eq!(vm.global::<&mut [i64]>("table"), Err(Error::Busy));
        vm.set_global("mode", 1).unwrap();
        vm.set_fuel(1000);
        assert_eq!(vm.run(), Ok(()), "{source}");
    }
}

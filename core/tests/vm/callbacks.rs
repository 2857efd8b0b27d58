//! Host functions that call back into their VM, and values that the host holds.

use crate::support::{builder, scale_count, started, trap_kind, vm};
use hakmem_core::vm::{Caller, Error, Handle, TrapKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll, Waker};

fn relay(caller: &mut Caller, name: String, n: i64) -> Result<i64, Error> {
    caller.call(name.as_str(), (n,))
}

const RELAY: &str = r#"
    extern fn relay(name: str, n: int) -> int;
    let mut calls = 0;
    fn depth(n: int) -> int { if n == 0 { 0 } else { depth(n - 1) + 1 } }
    fn spin(n: int) -> int { loop {} }
    fn nest(n: int) -> int { if n == 0 { 0 } else { relay("nest", n - 1) + 1 } }
    fn count(n: int) -> int { calls += 1; f"{n}".len() }
    fn outer(name: str, n: int) -> str {
        let kept = [n, n];
        f"{kept[0]} {calls} {relay(name, n)} {calls} {kept[1]}"
    }
"#;

#[test]
fn a_nested_call_leaves_the_outer_frames_intact() {
    let source =
        format!(r#"{RELAY} let before = calls; relay("count", 0); let after = calls - before;"#);
    let mut vm = started(builder(&source).collect_always(true).bind("relay", relay));
    assert_eq!(vm.global("after"), Ok(1));
    assert_eq!(vm.call("outer", ("count", 123)), Ok("123 1 3 2 123"));
    // The stack moves meanwhile.
    assert_eq!(vm.call("outer", ("depth", 300)), Ok("300 2 300 2 300"));
    assert_eq!(vm.call("nest", (16,)), Ok(16));
}

#[test]
fn nested_calls_share_the_budgets() {
    let fuel = scale_count(100_000, 3_000);
    let mut vm = started(builder(RELAY).fuel_per_call(fuel).depth(50).bind("relay", relay));
    for (name, n, expected) in [
        ("spin", 0, "out of fuel"),
        ("depth", 200, "call depth exceeded"),
        ("nest", 17, "call depth exceeded"),
    ] {
        let error = vm.call::<&str>("outer", (name, n)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(vm.call("outer", ("depth", 3)), Ok("3 0 3 0 3"));
}

#[test]
fn a_host_function_may_recover_from_a_nested_trap_or_panic() {
    let source = "
        extern fn attempt(name: str) -> bool; extern fn explode(); extern fn wait();
        fn divide() { let zero = 0; 1 / zero; } fn panics() { explode(); } fn waits() { wait(); } fn passes() {}
        fn run(name: str) -> str { f\"{name} {attempt(name)}\" }";
    let attempt = |caller: &mut Caller<u32>, name: String| {
        *caller.state_mut() += 1;
        catch_unwind(AssertUnwindSafe(|| caller.call(name.as_str(), ()) == Ok(()))).unwrap_or(false)
    };
    let builder = builder(source).state(0).bind("attempt", attempt);
    let explode = || -> () { std::panic::resume_unwind(Box::new(())) };
    let mut vm =
        builder.bind("explode", explode).bind("wait", || Poll::<()>::Pending).load().unwrap();
    vm.run().unwrap();
    for name in ["divide", "panics", "waits", "missing", "passes"] {
        assert_eq!(vm.call("run", (name,)), Ok(format!("{name} {}", name == "passes")));
    }
    assert_eq!(*vm.state(), 5);
}

#[test]
fn a_nested_call_may_outlast_a_poll() {
    let mut vm = started(builder(RELAY).bind("relay", relay));
    vm.set_fuel(100_000);
    vm.start("outer", ("depth", 100)).unwrap();
    let mut context = Context::from_waker(Waker::noop());
    let mut future = Box::pin(vm.finish::<String>(40));
    let result = std::iter::repeat_with(|| future.as_mut().poll(&mut context)).find(Poll::is_ready);
    assert_eq!(result, Some(Poll::Ready(Ok("100 0 100 0 100".to_owned()))));
    drop(future);
    assert!((90_000..99_800).contains(&vm.fuel()));
}

const LOGS: &str = "
    fn open(size: int) -> bytes { bytes(size) }
    fn mark(log: bytes) -> bytes { log[0] += 1; log }";

#[test]
fn a_handle_keeps_its_object_until_it_is_dropped() {
    let mut vm = started(builder(LOGS).collect_always(true));
    let log: Handle<Vec<u8>> = vm.call("open", (1000,)).unwrap();
    let clone = log.clone();
    drop(log);
    vm.collect();
    vm.call::<()>("mark", (&clone,)).unwrap();
    assert_eq!(clone.get(&mut vm).unwrap()[..2], [1, 0]);
    let used = vm.memory_used();
    std::thread::spawn(move || drop(clone)).join().unwrap();
    vm.collect();
    assert!(vm.memory_used() + 1000 <= used);
}

#[test]
fn a_handle_serves_only_its_own_vm() {
    let mut other = vm(LOGS);
    let _other_log: Handle<Vec<u8>> = other.call("open", (1,)).unwrap();
    let log: Handle<Vec<u8>> = vm(LOGS).call("open", (1,)).unwrap();
    assert_eq!(trap_kind(log.get(&mut other)), TrapKind::ForeignHandle);
    assert_eq!(trap_kind(other.call::<()>("mark", (log,))), TrapKind::ForeignHandle);
}

#[test]
fn a_handle_to_a_lent_buffer_goes_stale() {
    let source = "extern fn keep(data: bytes); fn pass(data: bytes) { keep(data); }";
    let keep = |kept: &mut Vec<Handle<Vec<u8>>>, data: Handle<Vec<u8>>| kept.push(data);
    let mut vm = builder(source).state(Vec::new()).bind("keep", keep).load().unwrap();
    vm.run().unwrap();
    vm.call::<()>("pass", (&[1_u8],)).unwrap();
    let stale = vm.state()[0].clone();
    assert_eq!(trap_kind(stale.get(&mut vm)), TrapKind::StaleBuffer);
}

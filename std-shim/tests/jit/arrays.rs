//! Packed, read-only and lent arrays in generated code.

use crate::{JITS, assert_all_adopted, run};
use hakmem_core::jit::Jit;
use hakmem_core::vm::{Error, TrapKind};

fn get_trap_kind<T>(outcome: Result<T, Error>) -> Option<TrapKind> {
    if let Err(Error::Trap(trap)) = outcome { Some(trap.kind()) } else { None }
}

#[test]
fn constant_tables_of_every_width_are_read_without_an_exit() {
    // The odd length of the first table leaves the others unaligned in the image.
    let source = r#"
        const A: [i8] = [1, -2, 3];
        const B: [i16] = [100, -200, 300];
        const C: [u32] = [70_000, 80_000, 4_000_000_000];
        const D: [int] = [1 << 40, -5, 6];
        const E: [f32] = [0.5, -1.5, 2.0];
        const F: [str] = ["a", "bc", "def"];
        fn sum(count: int) -> int {
            let mut total = 0;
            for i in 0..count {
                let k = i % 3;
                total += A[k] as int + B[k] as int + C[k] as int + D[k];
                total += (E[k] * 2.0) as int + F[k].len();
            }
            total
        }
    "#;
    let period_sum = 2 + 200 + 4_000_150_000 + (1 << 40) + 1 + 2 + 6;
    for engine in JITS {
        let mut vm = run(source, engine.jit().foreground().hot_at(10));
        assert_eq!(vm.call::<i64>("sum", (300_000,)), Ok(100_000 * period_sum));
        assert_all_adopted(&vm);
        assert!(vm.jit_report()[0].entries < 100, "{:?}", vm.jit_report());
    }
}

#[test]
fn a_loop_that_may_write_an_array_still_reads_a_read_only_one() {
    let source = "
        fn clamp_and_sum(items: [i32], limit: i32) -> int {
            let mut total = 0;
            for i in 0..items.len() {
                if items[i] > limit { items[i] = limit; }
                total += items[i] as int;
            }
            total
        }
    ";
    let items = Vec::from_iter(0..100_i32);
    let write_trap =
        get_trap_kind(run(source, Jit::new()).call::<i64>("clamp_and_sum", (&items[..], 50)));
    assert!(write_trap.is_some());
    for engine in JITS {
        let mut vm = run(source, engine.jit().eager());
        assert_eq!(vm.call::<i64>("clamp_and_sum", (&mut items.clone()[..], 1)), Ok(99));
        assert_eq!(vm.call::<i64>("clamp_and_sum", (&items[..], 100)), Ok(4950));
        assert_eq!(get_trap_kind(vm.call::<i64>("clamp_and_sum", (&items[..], 50))), write_trap);
        assert_all_adopted(&vm);
    }
}

#[test]
fn a_stored_buffer_does_not_alias_a_later_one() {
    for (store, load) in [
        ("kept = data", "kept"),
        ("list[0] = data", "list[0]"),
        ("holder.data = data", "holder.data"),
        ("list.pop(); list.push(data)", "list[0]"),
    ] {
        let source = format!(
            "struct Holder {{ data: [u16] }}
            let mut kept: [u16] = [1];
            let list = [kept];
            let holder = Holder {{ data: kept }};
            fn keep(data: [u16]) {{ {store}; }}
            fn peek(data: [u16]) -> u16 {{ {load}[0] }}"
        );
        for engine in JITS {
            let mut vm = run(&source, engine.jit().eager());
            // The first calls are validation runs.
            for _ in 0..5 {
                vm.call::<()>("keep", (&[7_u16][..],)).unwrap();
                assert!(
                    get_trap_kind(vm.call::<u16>("peek", (&[8_u16][..],))).is_some(),
                    "{store}"
                );
            }
            assert_all_adopted(&vm);
        }
    }
}

#[test]
fn a_lent_array_cannot_be_popped() {
    let source = "fn shorten(items: [u16]) -> u16 { items.pop() }";
    for engine in JITS {
        let mut vm = run(source, engine.jit().eager());
        for _ in 0..5 {
            assert!(get_trap_kind(vm.call::<u16>("shorten", (&mut [1_u16, 2][..],))).is_some());
        }
        assert_all_adopted(&vm);
    }
}

#[test]
fn an_unrolled_loop_stops_wherever_the_interpreter_would() {
    let source = "
        let (source, target) = ([1.5; 23], [0.0; 21]);
        fn accumulate(from: int, to: int) {
            let (source, target) = (source, target);
            for i in from..to { target[i] += 2.0 * source[i]; }
        }
        fn compute_digest() -> float { target.fold(0.0, |digest, it| digest * 1.25 + it) }
    ";
    let record_trace = |jit: Jit| {
        let mut vm = run(source, jit);
        let mut trace = Vec::new();
        for range in [(0, 21), (0, 20), (3, 6), (3, 7), (0, 22), (19, 99), (-2, 9), (0, i64::MAX)] {
            for fuel in (0..40).chain([1000]) {
                vm.set_fuel(fuel);
                let mut outcome = vm.call::<()>("accumulate", range);
                while outcome == Err(Error::OutOfFuel) {
                    trace.push((Ok(0.0), vm.fuel()));
                    vm.set_fuel(fuel);
                    outcome = vm.resume();
                }
                trace.push((outcome.map(|()| 0.0), vm.fuel()));
                vm.set_fuel(1000);
                trace.push((vm.call::<f64>("compute_digest", ()), 0));
            }
        }
        trace
    };
    let expected = record_trace(Jit::new());
    JITS.into_iter().for_each(|it| assert!(record_trace(it.jit().eager()) == expected, "{it:?}"));
}
